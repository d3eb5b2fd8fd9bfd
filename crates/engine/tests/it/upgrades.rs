//! A run that a later version of its program resumes.

use serde_json::json;

use crate::bench::{Bench, registry, says};

/// One version of a program: the params of its sub-flow, the fields of one of them, and what it passes.
macro_rules! version {
    ($version:ident, { $($params:tt)* }, { $($fields:tt)* }, $suffix:literal) => {
        mod $version {
            use workhorse_engine::prelude::*;

            use crate::bench::{Say, three};

            #[derive(Default, Serialize, Deserialize)]
            struct Style {
                $($fields)*
            }

            #[flow]
            struct Job {
                name: String,
                style: Style,
                $($params)*
            }

            #[flow(output = String)]
            impl Job {
                async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
                    done(cx.flow(three(&self.name)).await?)
                }
            }

            #[flow]
            #[derive(JsonSchema)]
            pub(super) struct Top {}

            #[flow(output = String)]
            impl Top {
                async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
                    let job = |name: &str| Job::new(format!("{name}{}", $suffix), Style::default());
                    cx.flow(job("a")).await?;
                    cx.try_flow(job("b")).await??;
                    cx.each(1, ["c", "d"].map(|key| (key.to_owned(), job(key)))).await?;
                    done(cx.turn(Say { word: "end" }).await?)
                }
            }
        }
    };
}

version!(first, { #[param(default)] retired: u32 }, {}, "");
version!(second, { #[param(default = 2)] added: u32 }, { #[serde(default)] loud: bool }, "");
version!(other_work, { #[param(default = 2)] added: u32 }, {}, "x");

#[test]
fn a_sub_flow_in_flight_or_just_finished_is_known_after_its_params_change() {
    for word in ["a3", "b3", "d3", "end"] {
        let bench = Bench::new();
        bench.stop_at::<first::Top>(word);
        assert_eq!(bench.run::<second::Top>(), "end");
        assert_eq!(bench.paid().join(" "), "a1 a2 a3 b1 b2 b3 c1 c2 c3 d1 d2 d3 end", "{word}");
    }
}

#[test]
fn a_sub_flow_that_is_given_another_value_stops_the_run_until_the_old_build_is_back() {
    for word in ["a3", "b1"] {
        let bench = Bench::new();
        bench.stop_at::<first::Top>(word);
        says(&bench.run::<other_work::Top>(), &["stopped:", "the state `start` of `Top`", "sub-flow `job`"]);
        assert_eq!(bench.run::<first::Top>(), "end");
        assert_eq!(bench.paid().len(), 13);
    }
}

/// One version of a program whose top flow and sub-flow each have this param.
macro_rules! naming {
    ($version:ident, $(#[$options:meta])? $param:ident) => {
        mod $version {
            use workhorse_engine::prelude::*;

            use crate::bench::three;

            #[flow]
            #[derive(JsonSchema)]
            pub(super) struct Named {
                $(#[$options])?
                $param: String,
                #[param(default, internal)]
                is_inner: bool,
            }

            #[flow(output = String)]
            impl Named {
                async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
                    if self.is_inner {
                        return done(cx.flow(three(&self.$param)).await?);
                    }
                    done(cx.flow(Self::new(self.$param.clone()).with_is_inner(true)).await?)
                }
            }
        }
    };
}

naming!(old_name, word);
naming!(
    new_name,
    #[param(aliases("word"))]
    stem
);

#[test]
fn a_renamed_param_keeps_its_run_and_answers_to_both_names() {
    for name in ["word", "stem"] {
        let mut bench = Bench::new();
        bench.params = json!({ "word": "x" });
        bench.stop_at::<old_name::Named>("x3");
        bench.params = json!({ name: "x" });
        assert_eq!(bench.run::<new_name::Named>(), "x1 x2 x3");
        assert_eq!(bench.paid().len(), 3);
        assert_eq!(bench.run::<new_name::Named>(), "x1 x2 x3", "a new run");
    }
}

#[test]
fn a_refusal_names_an_alias_given_twice_and_no_internal_param() {
    let refusal = |params: serde_json::Value| {
        registry::<new_name::Named>().check_params(None, params.as_object().unwrap()).unwrap_err().to_string()
    };
    says(&refusal(json!({ "word": "x", "stem": "y" })), &["`word` is another name for the param `stem`"]);
    says(&refusal(json!({ "stme": "x" })), &["the params are `stem`, `repo_dir`"]);
}

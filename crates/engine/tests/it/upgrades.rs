//! A run that a later version of its program resumes.

use crate::bench::Bench;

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
fn a_sub_flow_that_is_given_another_value_starts_again() {
    for word in ["a3", "b1"] {
        let bench = Bench::new();
        bench.stop_at::<first::Top>(word);
        bench.run::<other_work::Top>();
        assert!(bench.paid().join(" ").contains("ax1 ax2 ax3 bx1"), "{:?}", bench.paid());
    }
}

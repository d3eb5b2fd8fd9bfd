//! Whether a command starts a run, resumes one, or is refused.

use serde_json::json;
use workhorse_engine::prelude::*;
use workhorse_engine::run::{Mode, Phase, Run};
use workhorse_engine::testing;

use crate::bench::{Bench, Say, Three, registry, says};

#[test]
fn a_done_run_starts_over_and_cannot_be_resumed() {
    let bench = Bench::new();
    bench.run::<Three>();
    assert_eq!(bench.view("context.json")["result"], "a1 a2 a3");
    says(&bench.resume::<Three>(), &["refused:", "already done"]);
    bench.run::<Three>();
    assert_eq!(bench.paid().len(), 6);
}

#[test]
fn a_folder_with_no_run_is_not_resumed_or_written_to() {
    let bench = Bench::new();
    fs_err::create_dir_all(bench.in_run("")).unwrap();
    says(&bench.resume::<Three>(), &["refused:", "holds no run"]);
    assert!(bench.files().is_empty());
}

#[test]
fn a_typo_leaves_a_finished_run_as_it_is() {
    let mut bench = Bench::new();
    bench.run::<Three>();
    let before = bench.files();
    says(
        &bench.run_with::<Three>(|run| run.flow = Some("tree".into())),
        &["refused:", "`tree`", "`default`"],
    );
    for (params, named) in [(json!({ "nmae": "b" }), "`nmae`"), (json!({ "name": 1 }), "`name`")] {
        bench.params = params;
        says(&bench.run::<Three>(), &["refused:", named, "`name`, `repo_dir`"]);
    }
    assert!(bench.files() == before);
}

#[test]
fn a_resume_keeps_its_own_params_and_flow() {
    let mut bench = Bench::new();
    bench.stop_at::<Three>("a2");
    let mut other_flow = bench.options();
    other_flow.flow = Some("prepared".into());
    let refusal = testing::run(&registry::<Three>().flow::<Prepared>("prepared"), other_flow).unwrap_err();
    says(&refusal.to_string(), &["unfinished in the flow `default`"]);

    bench.params["name"] = "b".into();
    assert_eq!(bench.run::<Three>(), "a1 a2 a3");
}

#[test]
fn a_held_run_refuses_a_second_driver_by_pid() {
    let bench = Bench::new();
    let held = Run::open(&registry::<Three>(), bench.options()).unwrap();
    assert_eq!(bench.position().phase, Phase::Live);
    for mode in [Mode::Auto, Mode::Fresh] {
        says(&bench.run_with::<Three>(|run| run.mode = mode), &[&format!("process {}", std::process::id())]);
    }
    drop(held);
    assert_eq!(bench.run::<Three>(), "a1 a2 a3");
}

#[flow]
#[derive(JsonSchema)]
struct Prepared {}

#[flow(output = String)]
impl Prepared {
    fn setup(&self, at: &Paths) -> Result<String> {
        Ok(fs_err::read_to_string(at.repo_dir.join("word"))?)
    }

    async fn start(&mut self, cx: &mut Cx, word: &str) -> Next<Self> {
        done(cx.turn(Say { word }).await?)
    }
}

#[test]
fn setup_refuses_before_there_is_a_directory_and_never_runs_on_a_resume() {
    let bench = Bench::new();
    says(&bench.run::<Prepared>(), &["refused:", "word"]);
    assert!(!bench.repo.join(".agents").exists());

    bench.write("word", "early");
    bench.stop_at::<Prepared>("early");
    bench.write("word", "late");
    assert_eq!(bench.run::<Prepared>(), "early");
}

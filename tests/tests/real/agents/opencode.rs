use workhorse_tests::model::{Fault, Step};

use super::{Rig, prose};

const CLI: &str = "opencode";

#[test]
fn works_and_resumes() {
    let rig = Rig::new(CLI);
    rig.tune("model = 'mock/other'\neffort = 'high'");
    let first = rig.works_and_resumes(&[prose()]);
    assert_eq!((first.model(), &first.body["reasoning_effort"]), ("other", &"high".into()));
    assert!(rig.usage()["total_cost_usd"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_bad_key_stops_at_once() {
    super::stops_at_once(CLI, Fault::BadKey, "Incorrect API key");
}

#[test]
fn a_stop_leaves_no_process() {
    super::a_stop_leaves_no_process(CLI);
}

#[test]
fn its_endless_compaction_is_cut_short() {
    let rig = Rig::scripted(CLI, [Step::Fail(Fault::Overflow)]);
    rig.hello().env("AGENT_MAX_REPHRASE_ATTEMPTS", "0").run().exits(1).stderr_has("ContextOverflowError");
    assert_eq!(rig.sandbox.processes(), []);
}

#[test]
fn works_in_the_sandbox_as_each_user() {
    super::works_in_the_sandbox_as_each_user(CLI);
}

use workhorse_tests::model::Fault;

use super::{Rig, prose};

const CLI: &str = "copilot";

#[test]
fn works_and_resumes() {
    let mut rig = Rig::new(CLI);
    rig.sandbox.set_env("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "1000000");
    rig.tune("model = 'other'\neffort = 'high'");
    let first = rig.works_and_resumes(&[prose()]);
    assert_eq!((first.model(), &first.body["reasoning_effort"]), ("other", &"high".into()));
}

#[test]
fn a_bad_key_stops_at_once() {
    super::stops_at_once(CLI, Fault::BadKey, "Authentication failed");
}

#[test]
fn a_stop_leaves_no_process() {
    super::a_stop_leaves_no_process(CLI);
}

#[test]
fn a_prompt_that_it_finds_too_long_itself_is_an_overflow() {
    let rig = Rig::new(CLI);
    let run =
        rig.hello().env("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "1000").env("AGENT_MAX_REPHRASE_ATTEMPTS", "1");
    run.run().exits(1).stderr_has("after 1 new starts");
}

#[test]
fn works_in_the_sandbox_as_each_user() {
    super::works_in_the_sandbox_as_each_user(CLI);
}

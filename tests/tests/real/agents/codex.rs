use workhorse_tests::model::{Fault, Step};

use super::{Rig, greeting, prose};

const CLI: &str = "codex";

#[test]
fn works_and_resumes() {
    let rig = Rig::new(CLI);
    rig.tune("model = 'other-model'\neffort = 'high'");
    let first = rig.works_and_resumes(&[prose()]);
    assert_eq!((first.model(), &first.body["reasoning"]["effort"]), ("other-model", &"high".into()));
    assert_eq!(first.body["text"]["format"]["schema"]["required"][0], "greeting");
}

#[test]
fn a_bad_key_or_no_credit_stops_at_once() {
    super::stops_at_once(CLI, Fault::BadKey, "401 Unauthorized");
    super::stops_at_once(CLI, Fault::NoCredit, "Quota exceeded");
}

#[test]
fn a_stop_leaves_no_process() {
    super::a_stop_leaves_no_process(CLI);
}

#[test]
fn an_overflow_starts_a_new_conversation_and_a_cut_stream_is_retried() {
    let rig = Rig::new(CLI);
    let write = Step::write(rig.sandbox.repo().path("a.txt"), "hello\n");
    rig.model.always([write, Step::Fail(Fault::Overflow), Step::Cut, greeting()]);
    rig.greets();
    assert!(rig.sandbox.repo().has("a.txt"));
    let last = rig.model.requests().pop().unwrap();
    assert!(
        last.prompts().concat().contains("An earlier attempt")
            && !last.body.to_string().contains("a.txt\\n+hello")
    );
}

#[test]
fn takes_over_from_claude_at_its_cap() {
    super::claude::hands_over_at_a_cap(CLI);
}

#[test]
fn works_in_the_sandbox_as_each_user() {
    super::works_in_the_sandbox_as_each_user(CLI);
}

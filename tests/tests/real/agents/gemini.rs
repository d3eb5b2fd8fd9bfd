use workhorse_tests::model::Fault;

use super::{Rig, prose};

const CLI: &str = "gemini";

#[test]
fn works_and_resumes() {
    let rig = Rig::new(CLI);
    rig.tune("model = 'gemini-scripted'");
    assert_eq!(rig.works_and_resumes(&[prose()]).model(), "gemini-scripted");
}

#[test]
fn a_bad_key_stops_at_once() {
    super::stops_at_once(CLI, Fault::BadKey, "API key not valid");
}

#[test]
fn a_stop_leaves_no_process() {
    super::a_stop_leaves_no_process(CLI);
}

#[test]
fn works_in_the_sandbox_as_each_user() {
    super::works_in_the_sandbox_as_each_user(CLI);
}

use workhorse_tests::model::Fault;

use super::{Rig, prose};

const CLI: &str = "copilot";

#[test]
fn works_and_resumes() {
    let rig = Rig::new(CLI);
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

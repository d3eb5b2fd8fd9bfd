use std::collections::BTreeMap;
use std::time::Duration;

use workhorse_process::Exec;
use workhorse_qa::plan::Mechanism;
use workhorse_qa::run::session::{Check, Session, Step, replay, report};

use crate::support::{Project, serve};

fn params(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect()
}

fn step(cmd: &str, capture: &[(&str, &str)]) -> Step {
    let (capture, timeout) = (params(capture).into_iter().collect(), Duration::from_mins(1));
    Step {
        id: "step".into(),
        label: "a step".into(),
        mechanism: Mechanism::Live,
        cmd: cmd.into(),
        timeout,
        capture,
        out: None,
    }
}

#[test]
fn a_session_keeps_its_captures_and_daemons_between_commands() {
    let (project, events) = (Project::new(), serve(|_| (200, r#"{"events": [1, 2]}"#.to_owned())));
    let start = || {
        Session::start(
            &project.spec,
            &project.host,
            "r",
            "greet",
            params(&[("who", "Ada L")]),
            &["api:echo $$ > pid; exec sleep 600".into()],
        )
    };
    let open = || Session::open(&project.spec, &project.host).unwrap();
    drop(start().unwrap());
    assert!(start().err().unwrap().to_string().contains("already open"));

    assert_eq!(open().step(step(r#"echo '{"name": "{{env.who}}"}'"#, &[("name", "$.name")])).unwrap(), None);
    assert!(open().step(step("echo hello {{name}}; exit 3", &[])).unwrap().unwrap().contains("code 3"));
    assert_eq!(
        open()
            .assert("same", "the name", Check::FieldEqual, &params(&[("a", "{{name}}"), ("b", "Ada L")]))
            .unwrap(),
        None
    );
    assert_eq!(
        open().assert("seen", "an event", Check::EventPresent, &params(&[("url", &events)])).unwrap(),
        None
    );
    assert_eq!(
        open().assert("once", "only one", Check::NoDuplicate, &params(&[("url", &events)])).unwrap().unwrap(),
        "2 events"
    );
    assert!(open().assert("bad", "no url", Check::NoDuplicate, &params(&[])).is_err());
    assert!(project.is_running("pid"));

    let counts = open().stop().unwrap();
    assert_eq!((counts.step_count, counts.pass_count, counts.fail_count), (2, 2, 1));
    assert!(!project.is_running("pid") && Session::open(&project.spec, &project.host).is_err());
    assert!(report(&project.spec).unwrap().contains("FAIL      once: only one"));
    let replayed = Exec::new("bash").stdin(replay(&project.spec).unwrap()).run().unwrap();
    assert!(replayed.stdout.text().ends_with("hello Ada L\n"));
}

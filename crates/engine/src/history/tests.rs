use proptest::prelude::*;

use super::*;
use crate::store::views::Views;

/// Format 1: two lanes, a crash in the middle of a turn, and a resume that stops at a question.
const STORED: &str = r#"{"at":"2030-01-01T00:00:00Z","event":"process","version":1}
{"at":"2030-01-01T00:00:00Z","event":"state","flow":"Top","state":"start","labels":{}}
{"at":"2030-01-01T00:00:01Z","scope":"/lane@a","event":"state","flow":"Lane","state":"start","labels":{"work_id":"a"}}
{"at":"2030-01-01T00:00:01Z","scope":"/lane@b","event":"state","flow":"Lane","state":"start","labels":{"work_id":"b"}}
{"at":"2030-01-01T00:00:02Z","scope":"/lane@a","event":"launched","turn":"001-00001-plan-it","cli":"claude","model":null}
{"at":"2030-01-01T00:00:03Z","scope":"/lane@b","event":"launched","turn":"001-00002-plan-it","cli":"claude","model":null}
{"at":"2030-01-01T00:00:07Z","scope":"/lane@a","event":"finished","failure":null}
{"at":"2030-01-01T00:00:09Z","scope":"/lane@a","event":"left"}
{"at":"2030-01-01T05:00:00Z","event":"process","version":1}
{"at":"2030-01-01T05:00:00Z","event":"state","flow":"Top","state":"start","labels":{}}
{"at":"2030-01-01T05:00:00Z","scope":"/lane@b","event":"state","flow":"Lane","state":"start","labels":{"work_id":"b"}}
{"at":"2030-01-01T05:00:01Z","event":"of_a_later_version","size":3}
{"at":"2030-01-01T05:00:02Z","scope":"/lane@b","event":"state","flow":"Lane","state":"ask","labels":{"work_id":"b"}}
{"at":"2030-01-01T05:00:02Z","scope":"/lane@b","event":"waiting","for":"answer","question":"Go on?"}
"#;

fn holding(text: &str) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    fs_err::write(dir.path().join(FILE), text).unwrap();
    dir
}

#[test]
fn each_launch_belongs_to_its_own_lane_and_a_crash_ends_it_when_its_process_was_last_heard_of() {
    let history = History::read(holding(STORED).path(), false);
    let launches = history.launches.iter().map(|launch| {
        let work = history.visits[launch.visit.unwrap()].work_id.as_deref().unwrap();
        (work, launch.name(), launch.span.unwrap().length().as_secs(), launch.is_finished)
    });
    assert_eq!(launches.collect::<Vec<_>>(), [("a", "plan-it", 5, true), ("b", "plan-it", 6, false)]);
    assert_eq!(history.damaged_lines, 0);
}

#[test]
fn a_resume_is_no_transition_and_only_the_last_process_leaves_things_open() {
    let history = History::read(holding(STORED).path(), false);
    let last: Vec<_> = history.visits[3..].iter().map(|visit| (&visit.arrival, visit.span.is_open)).collect();
    assert_eq!(
        last,
        [(&Arrival::Resumed, true), (&Arrival::Resumed, false), (&Arrival::From("start".into()), true)]
    );
    assert!(history.visits[..3].iter().all(|visit| !visit.span.is_open) && history.waits[0].span.is_open);
}

#[test]
fn a_torn_line_does_not_take_the_next_processs_first_line_with_it() {
    let dir = holding(&STORED[..STORED.len() - 9]);
    let views = Views::new(dir.path()).unwrap();
    views.process_began();
    views.flush();

    let history = History::read(dir.path(), false);
    assert_eq!((history.processes.len(), history.damaged_lines), (3, 1));
}

#[test]
fn a_launch_that_lost_its_line_is_found_by_its_folder() {
    let dir = holding(STORED);
    for folder in ["001-00002-plan-it", "002-00003-judge", "notes"] {
        fs_err::create_dir_all(dir.path().join("turns").join(folder)).unwrap();
    }
    let history = History::read(dir.path(), false).with_unlisted_launches(dir.path());
    assert_eq!(
        history.launches.iter().map(Launch::name).collect::<Vec<_>>(),
        ["plan-it", "plan-it", "judge"]
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn lines_that_are_lost_repeated_or_out_of_order_leave_no_span_backwards(
        lines in prop::collection::vec(prop::sample::select(STORED.lines().collect::<Vec<_>>()), 0..40),
    ) {
        let history = History::read(holding(&lines.join("\n")).path(), false);
        let launches = history.launches.iter().filter_map(|launch| launch.span);
        for span in history.visits.iter().map(|visit| visit.span).chain(launches) {
            prop_assert!(span.start <= span.end);
        }
    }
}

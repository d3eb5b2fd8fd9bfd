//! The journal's bytes: cut, damaged, from another release, and long.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use workhorse_engine::prelude::*;
use workhorse_engine::run::{Mode, Phase};

use crate::bench::{Bench, Say, Three, says};
use crate::gates::{Twice, answer};
use crate::lanes::{Pool, sorted};
use crate::sub_flows::{NESTED, Nested};

const FIRST: &str = "journal/00000001.jsonl";

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn cut_at_any_byte_it_pays_again_for_no_reply_that_it_holds(cut: prop::sample::Index) {
        let whole = Bench::new();
        whole.stop_at::<Nested>("y3");
        let (journal, paid_before) = (whole.read(whole.in_run(FIRST)), whole.paid().len());
        // The first two lines appear together, by a rename.
        let opening: usize = journal.split_inclusive('\n').take(2).map(str::len).sum();
        let kept = &journal[..opening + cut.index(journal.len() - opening)];
        whole.write(whole.in_run(FIRST), kept);
        fs_err::remove_file(whole.in_run("checkpoint.json")).unwrap();

        prop_assert_eq!(whole.run::<Nested>(), NESTED);
        let is_reply = |line: &&str| line.starts_with(r#"{"closed""#) && line.ends_with('\n');
        let held = kept.split_inclusive('\n').filter(is_reply).count();
        let all = ["x", "x1", "x2", "x3", "y", "y1", "y2", "y3"];
        prop_assert_eq!(&whole.paid()[paid_before..], &all[held..]);
    }
}

#[test]
fn damage_or_a_newer_format_is_refused_and_only_a_fresh_start_passes_it() {
    for (from, to, named) in [
        (r#"{"process""#, r#"{"proc"#, "damaged at line 3"),
        (r#"{"workflow""#, "", "damaged at line 2"),
        (r#"{"version":1}"#, r#"{"version":99}"#, "format 99"),
    ] {
        let bench = Bench::new();
        bench.stop_at::<Three>("a3");
        bench.write(bench.in_run(FIRST), bench.read(bench.in_run(FIRST)).replace(from, to));
        let before = bench.files();
        says(&bench.run::<Three>(), &["refused:", FIRST, named]);
        assert!(bench.files() == before);
        assert_eq!(bench.run_with::<Three>(|run| run.mode = Mode::Fresh), "a1 a2 a3");
    }
}

#[flow]
#[derive(JsonSchema)]
struct Long {}

#[flow(output = u32)]
impl Long {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(round { number: 1, ballast: "x".repeat(30_000) })
    }

    async fn round(&mut self, cx: &mut Cx, number: u32, ballast: String) -> Next<Self> {
        cx.turn(Say { word: &number.to_string() }).await?;
        cx.turn(Say { word: &format!("after {number}") }).await?;
        if number == 40 { done(number) } else { goto!(round { number: number + 1, ballast }) }
    }
}

#[test]
fn a_long_run_keeps_one_short_segment_and_resumes_from_it() {
    let bench = Bench::new();
    bench.stop_at::<Long>("after 35");
    let segments: Vec<_> = fs_err::read_dir(bench.in_run("journal")).unwrap().flatten().collect();
    let [segment] = &segments[..] else { panic!("{segments:?}") };
    assert!(segment.path() != bench.in_run(FIRST) && segment.metadata().unwrap().len() < 400_000);

    // What a crash leaves while one segment replaces another.
    bench.write(bench.in_run(FIRST), "older");
    bench.write(bench.in_run("journal/next"), "half a draft");
    assert_eq!(bench.run::<Long>(), "40");
    assert_eq!(bench.paid().len(), 80);
}

/// The files under `format-1` were written by the first release. Never make them again: people's
/// unfinished runs look like them.
fn stored(journal: &str) -> Bench {
    let bench = Bench::new();
    bench.write(bench.in_run(FIRST), journal);
    bench
}

#[test]
fn a_run_stored_in_format_1_resumes_inside_its_sub_flow() {
    let bench = stored(include_str!("format-1/nested.jsonl"));
    bench.write(bench.in_run("checkpoint.json"), include_str!("format-1/nested-checkpoint.json"));
    assert_eq!(bench.resume::<Nested>(), NESTED);
    assert_eq!(bench.paid(), ["y3"]);
}

#[test]
fn a_run_stored_in_format_1_goes_on_waiting_for_its_answer() {
    let bench = stored(include_str!("format-1/gate.jsonl"));
    bench.write("GATE.md", "STATUS: AWAITING_OPERATOR\n");
    bench.crash_at_question::<Twice>();
    answer(&bench, "");
    assert_eq!(bench.run::<Twice>(), "paid");
    assert!(bench.paid().is_empty());
}

#[test]
fn a_run_stored_in_format_1_takes_up_its_lanes() {
    let bench = stored(include_str!("format-1/lanes.jsonl"));
    bench.write("elsewhere/gate.md", "STATUS: ANSWERED\n");
    assert_eq!(bench.resume::<Pool>(), "ask1 ask2 ask3, b1 b2 b3, c1 c2 c3");
    assert_eq!(sorted(bench.paid()), "ask-ended ask1 ask2 ask3 c-ended c2 c3");
}

#[test]
fn a_run_stored_in_format_1_keeps_its_budget_and_takes_the_answer() {
    let bench = stored(include_str!("format-1/budget.jsonl"));
    bench.write(bench.in_run("budget.md"), "+1");
    bench.crash_at_question::<Three>();
    assert_eq!(bench.position().budget.turns, Some(2));
    assert_eq!(bench.paid(), ["a2"]);
}

#[test]
fn the_records_of_format_1_that_those_runs_lack_are_read() {
    let bench =
        stored(concat!(include_str!("format-1/gate.jsonl"), include_str!("format-1/rare-records.jsonl")));
    let run = bench.position();
    assert_eq!((run.profile.as_deref(), run.phase), (Some("night"), Phase::Failed("it is red".into())));
    assert_eq!(run.inputs["repo_dir"], "/srv/moved");
}

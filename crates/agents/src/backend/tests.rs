//! Replays output captured from the real CLIs, whole and damaged.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use workhorse_engine::agent::{Launch, Session, Task, Usage};
use workhorse_process::Exit;

use super::BACKENDS;
use crate::run::{Reading, Stop, Transcript};
use crate::{Class, Failure, Outcome, Request, Settings, Tuning};

#[derive(Debug, Clone)]
struct Capture {
    cli: String,
    case: String,
    /// `None` if it was still running and was stopped from outside.
    exit: Option<i32>,
    class: String,
    stdout: String,
    stderr: String,
}

fn captures() -> Vec<Capture> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/streams");
    let index = fs_err::read_to_string(folder.join("index.tsv")).unwrap();
    let rows = index.lines().skip(1).map(|row| {
        let [cli, _version, case, exit, class] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let read = |extension| fs_err::read_to_string(folder.join(cli).join(case).with_extension(extension));
        Capture {
            cli: cli.into(),
            case: case.into(),
            exit: exit.parse().ok(),
            class: class.into(),
            stdout: read("jsonl").or_else(|_| read("txt")).unwrap(),
            stderr: read("stderr").unwrap_or_default(),
        }
    });
    rows.collect()
}

fn capture(cli: &str, case: &str) -> Capture {
    captures().into_iter().find(|capture| capture.cli == cli && capture.case == case).unwrap()
}

impl Capture {
    fn replay(&self) -> Outcome {
        self.replay_in_chunks(self.stdout.as_bytes(), usize::MAX, None)
    }

    fn replay_in_chunks(&self, stdout: &[u8], chunk: usize, session: Option<&Session>) -> Outcome {
        let request = Request {
            task: &Task::default(),
            launch: &Launch { id: "id".into(), folder: "/no/such/folder".into(), ..Launch::default() },
            prompt: "",
            compacting: self.case == "compact",
            session,
            schema: None,
            tuning: &Tuning::default(),
            silence: Duration::ZERO,
            wall: Duration::ZERO,
        };
        let backend = BACKENDS.iter().find(|backend| backend.name == self.cli).unwrap();
        let reader = (backend.invoke)(&request, &Settings::new(&self.cli)).unwrap().reader;
        let mut reading = Reading::new(reader, Transcript::default(), TimeZone::UTC);
        stdout.chunks(chunk).chain([&[][..]]).for_each(|chunk| reading.stdout(chunk));
        reading.stderr(self.stderr.as_bytes());
        reading.stderr(&[]);
        let cut = Stop::Cut(Failure::new(Class::Transient, "cut"));
        let stop = self.exit.map_or(cut, |code| Stop::Exited(Exit::Code(code)));
        reading.outcome(&stop, time("2026-12-25T02:50:00Z"))
    }

    /// Each capture asked for an object with a `status`, or for a compaction.
    fn class_of(&self, outcome: &Outcome) -> &'static str {
        let answers = |text: &str| {
            let object =
                text.rfind("{\"status\"").and_then(|at| serde_json::from_str::<Value>(&text[at..]).ok());
            object.is_some() || self.case == "compact"
        };
        match &outcome.reply {
            Ok(text) if answers(text) => "ok",
            Ok(_) => "bad-reply",
            Err(failure) => failure.class.name(),
        }
    }

    fn with(mut self, from: &str, to: &str) -> Self {
        assert!(self.stdout.contains(from), "{from}");
        self.stdout = self.stdout.replace(from, to);
        self
    }
}

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

#[test]
fn every_capture_gets_its_class() {
    let captures = captures();
    assert!(BACKENDS.iter().all(|backend| captures.iter().any(|capture| capture.cli == backend.name)));
    for capture in captures {
        let outcome = capture.replay();
        assert_eq!(
            capture.class_of(&outcome),
            capture.class,
            "{} {}: {outcome:?}",
            capture.cli,
            capture.case
        );
    }
}

#[test]
fn a_cap_gives_its_reset_time() {
    for (cli, reset) in [
        ("claude", Some("2026-12-25T04:48:11Z")),
        ("codex", Some("2026-12-25T04:46:59Z")),
        ("opencode", Some("2026-12-25T04:48:24Z")),
        ("copilot", Some("2026-12-25T04:49:37Z")),
        ("gemini", None),
        ("aider", None),
    ] {
        assert_eq!(
            capture(cli, "usage-cap").replay().reply.unwrap_err().class,
            Class::Cap(reset.map(time)),
            "{cli}"
        );
    }
}

/// The wordings are those that users have reported, and a few of no CLI's that stand for their kind.
#[test]
fn each_wording_gets_its_class_and_its_reset() {
    for row in include_str!("../../tests/streams/wordings.tsv").lines().skip(1) {
        let [cli, status, class, reset, said] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let status: Option<i32> = status.parse().ok();
        let events = match cli {
            "claude" => {
                json!([{"type": "result", "is_error": true, "api_error_status": status, "result": said}])
            }
            "codex" => json!([{"type": "turn.failed", "error": {"message": said}}]),
            "gemini" => json!([{"type": "result", "status": "error", "error": {"message": said}}]),
            _ => json!([
                {"type": "session.error", "data": {"statusCode": status, "message": said}},
                {"type": "result", "exitCode": 1},
            ]),
        };
        let lines: Vec<_> = events.as_array().unwrap().iter().map(Value::to_string).collect();
        let exit = Some(status.map_or(1, |status| status % 256));
        let found =
            Capture { stdout: lines.join("\n"), exit, ..capture(cli, "bad-key") }.replay().reply.unwrap_err();
        let until = if let Class::Cap(until) = found.class { until } else { None };
        assert_eq!((found.class.name(), until), (class, reset.parse().ok()), "{said}");
    }
}

#[test]
fn aiders_cost_counts_on_a_line_of_its_own() {
    let stdout = "{}\nTokens: 9k sent, 2k cache write, 6k cache hit, 20 received.\nCost: $0.25 message, $0.50 session.\n";
    let outcome = Capture { stdout: stdout.into(), ..capture("aider", "success") }.replay();
    assert_eq!((outcome.reply, outcome.usage.total_cost_usd), (Ok("{}".into()), Some(0.25)));
}

#[test]
fn other_failures_of_the_same_kinds_land_right() {
    let exiting = |code, capture| Capture { exit: Some(code), ..capture };
    for (capture, class) in [
        (capture("claude", "overloaded").with("529", "502").with("Overloaded", "Bad gateway"), "transient"),
        (
            capture("claude", "bad-key")
                .with("401", "400")
                .with("Invalid API key", "Credit balance is too low"),
            "fatal",
        ),
        (
            capture("claude", "bad-key").with("401", "413").with("Invalid API key", "Request too large"),
            "overflow",
        ),
        (capture("claude", "usage-cap").with("usage_limit_reached", "unheard_of"), "cap"),
        (capture("claude", "budget").with("error_max_budget_usd", "error_max_turns"), "limit"),
        (capture("codex", "bad-key").with("401 Unauthorized", "522 <unknown status code>"), "transient"),
        (
            capture("codex", "refused").with("Connection failed: error", "Selected model is at capacity"),
            "transient",
        ),
        (capture("opencode", "overloaded").with("503", "403").with("overloaded", "forbidden"), "fatal"),
        (
            exiting(246, capture("gemini", "overloaded").with("The model is overloaded", "Bad gateway")),
            "transient",
        ),
        (exiting(53, capture("gemini", "refused").with("fetch failed", "max turns")), "limit"),
        (capture("copilot", "rate-limit").with("rate_limit_exceeded", "insufficient_quota"), "fatal"),
        (capture("aider", "refused").with("InternalServerError", "APIConnectionError"), "transient"),
        (
            capture("aider", "success").with("{\"status\"", "litellm.RateLimitError: quoted\n{\"status\""),
            "ok",
        ),
        (capture("claude", "success").with("\"result\":\"", "\"result\":\"cut emoji \\ud83d "), "ok"),
    ] {
        let outcome = capture.replay();
        assert_eq!(capture.class_of(&outcome), class, "{} {}: {outcome:?}", capture.cli, capture.case);
    }
}

#[test]
fn a_resumed_conversation_counts_only_its_own_share() {
    let used = Usage { input_tokens: Some(100), output_tokens: Some(20), ..Usage::default() };
    for (cli, cost) in [("claude", Some(0.0004)), ("codex", None), ("gemini", None)] {
        let (capture, session) = (capture(cli, "resume"), Session { cli: cli.into(), id: "id".into(), used });
        let usage = capture.replay_in_chunks(capture.stdout.as_bytes(), usize::MAX, Some(&session)).usage;
        assert_eq!(
            (usage.input_tokens, usage.output_tokens, usage.total_cost_usd),
            (Some(100), Some(20), cost)
        );
    }
}

#[test]
fn gemini_counts_its_thinking_as_output() {
    let thoughtful = capture("gemini", "success").with(r#""total_tokens":120"#, r#""total_tokens":150"#);
    let usage = thoughtful.replay().usage;
    assert_eq!((usage.input_tokens, usage.output_tokens), (Some(100), Some(50)));
}

#[test]
fn tool_use_is_noticed() {
    for cli in ["claude", "codex", "opencode", "gemini", "copilot"] {
        assert!(capture(cli, "tool-use").replay().acted && !capture(cli, "success").replay().acted, "{cli}");
    }
    assert!(capture("aider", "edit").replay().acted);
}

/// Gives the `nth` value within `value` another type.
fn retype(value: &mut Value, nth: &mut usize, with: &Value) {
    *nth = nth.wrapping_sub(1);
    match value {
        _ if *nth == 0 => *value = with.clone(),
        Value::Object(fields) => fields.values_mut().for_each(|field| retype(field, nth, with)),
        Value::Array(items) => items.iter_mut().for_each(|item| retype(item, nth, with)),
        _ => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn chunking_and_stray_lines_change_nothing(
        capture in prop::sample::select(captures()),
        chunk in 1..300_usize,
        at: Index,
        stray in prop_oneof![r"[0-9 #\[\]é]{0,40}", r#"\{"type":"new\.[a-z]{1,9}","error":"429 usage limit"\}"#, r"\{[ -~]{0,20}"],
    ) {
        let mut lines: Vec<_> = capture.stdout.lines().collect();
        if capture.cli != "aider" {
            lines.insert(at.index(lines.len() + 1), &stray);
        }
        let outcome = capture.replay_in_chunks(lines.join("\r\n").as_bytes(), chunk, None);
        prop_assert_eq!(capture.class_of(&outcome), &capture.class);
    }

    #[test]
    fn a_good_stream_killed_midway_never_stops_the_run(
        capture in prop::sample::select(captures().into_iter().filter(|c| c.class == "ok").collect::<Vec<_>>()),
        at: Index,
    ) {
        let head = capture.stdout.as_bytes()[..at.index(capture.stdout.len())].to_vec();
        let outcome = Capture { exit: Some(137), ..capture }.replay_in_chunks(&head, 4096, None);
        let class = outcome.reply.err().map(|failure| failure.class);
        prop_assert!(matches!(class, None | Some(Class::Transient | Class::Overflow)), "{class:?}");
    }

    #[test]
    fn no_damage_panics_a_reader(
        capture in prop::sample::select(captures()),
        nth in 1..40_usize,
        with in prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::from), ".*".prop_map(Value::from)],
        noise in prop::collection::vec((any::<Index>(), any::<u8>()), 0..8),
        exit: Option<i32>,
    ) {
        let lines = capture.stdout.lines().map(|line| {
            let Ok(mut event) = serde_json::from_str(line) else { return line.to_owned() };
            retype(&mut event, &mut nth.clone(), &with);
            event.to_string()
        });
        let mut bytes = lines.collect::<Vec<_>>().join("\n").into_bytes();
        for (at, byte) in noise {
            bytes.insert(at.index(bytes.len() + 1), byte);
        }
        let outcome = Capture { exit, ..capture }.replay_in_chunks(&bytes, 4096, None);
        prop_assert!(outcome.session.is_none_or(|id| !id.starts_with('-')));
        prop_assert!(outcome.reply.err().is_none_or(|failure| !failure.message.contains(char::is_control)));
    }
}

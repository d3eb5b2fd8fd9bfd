//! Waiting for an operator.

use workhorse_engine::gate::GateFile;
use workhorse_engine::prelude::*;
use workhorse_engine::run::Phase;

use crate::bench::{Bench, Say, says};

#[flow]
struct Asking {
    question: String,
}

#[flow]
impl Asking {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(end, after = Gate::ask("GATE.md", &self.question))
    }

    async fn end(&mut self, _: &mut Cx) -> Next<Self> {
        done(())
    }
}

#[flow]
#[derive(JsonSchema)]
pub(crate) struct Twice {}

#[flow(output = String)]
impl Twice {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let word = cx.turn(Say { word: "paid" }).await?;
        for question in ["First?", "Second?"] {
            cx.flow(Asking::new(question.into())).await?;
        }
        done(word)
    }
}

pub(crate) fn answer(bench: &Bench, words: &str) {
    bench.write("GATE.md", bench.read("GATE.md").replacen("AWAITING_OPERATOR", "answered", 1) + words);
}

#[test]
fn a_resume_waits_again_and_asks_nothing_twice() {
    let bench = Bench::new();
    bench.crash_at_question::<Twice>();
    let asked = bench.read("GATE.md");
    assert_eq!(bench.position().phase, Phase::Vanished);
    assert_eq!(bench.view("checkpoint.json")["waiting_on"], bench.repo.join("GATE.md").to_str().unwrap());

    bench.write("GATE.md", &asked);
    bench.crash_at_question::<Twice>();
    assert_eq!(bench.read("GATE.md"), asked);
    assert_eq!(bench.view("run.json")["previous_process_pid"], std::process::id());
    assert_eq!(bench.paid(), ["paid"]);
}

#[test]
fn a_blank_file_or_a_later_status_line_opens_nothing() {
    let bench = Bench::new();
    bench.crash_at_question::<Twice>();
    let quoted = bench.read("GATE.md") + "STATUS: ANSWERED\n";
    for text in ["", &quoted] {
        bench.write("GATE.md", text);
        bench.crash_at_question::<Twice>();
        assert_eq!(bench.read("GATE.md"), text);
    }
}

#[test]
fn an_answer_given_while_the_run_is_down_counts_and_stays_in_the_file() {
    let bench = Bench::new();
    bench.crash_at_question::<Twice>();
    answer(&bench, "Yes.\n");
    bench.crash_at_question::<Twice>();
    let gate = GateFile::read(&bench.repo.join("GATE.md")).unwrap();
    says(gate.text(), &["First?\nYes.\n"]);
    assert_eq!(gate.open_question(), "Second?");

    answer(&bench, "No.\n");
    assert_eq!(bench.run::<Twice>(), "paid");
    assert!(bench.view("checkpoint.json")["waiting_on"].is_null());
}

#[test]
fn a_crash_just_after_the_question_was_written_does_not_undo_its_answer() {
    let bench = Bench::new();
    bench.crash_at_question::<Twice>();
    let path = bench.in_run("journal/00000001.jsonl");
    let journal = bench.read(&path);
    bench.write(&path, &journal[..journal.find(r#""name":"arm""#).unwrap()]);
    fs_err::remove_file(bench.in_run("checkpoint.json")).unwrap();
    answer(&bench, "Yes.\n");

    bench.crash_at_question::<Twice>();
    let text = bench.read("GATE.md");
    assert_eq!((text.matches("First?").count(), text.matches("Second?").count()), (1, 1));
}

#[test]
fn a_dry_run_stops_at_a_question_without_writing_it() {
    let bench = Bench::new();
    says(
        &bench.run_with::<Twice>(|run| run.dry_run = true),
        &["stopped:", "reached the question in `GATE.md`"],
    );
    assert!(!bench.repo.join("GATE.md").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn an_answer_is_taken_when_it_is_saved_and_not_at_the_next_look() {
    use std::time::Duration;

    let bench = Bench::new();
    let mut options = bench.options();
    options.limits.gate_poll = Duration::from_hours(1);
    let run = workhorse_engine::run::Run::open(&crate::bench::registry::<Twice>(), options).unwrap();
    // On the run's one thread, so each answer comes while the run waits.
    let person = async {
        for is_renamed in [false, true] {
            while !fs_err::read_to_string(bench.repo.join("GATE.md"))
                .is_ok_and(|it| it.contains("AWAITING_OPERATOR"))
            {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            let (gate, text) =
                (bench.repo.join("GATE.md"), bench.read("GATE.md").replace("AWAITING_OPERATOR", "ANSWERED"));
            if is_renamed { workhorse_files::replace(&gate, text) } else { fs_err::write(&gate, text) }
                .unwrap();
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let both = async {
        tokio::time::timeout(Duration::from_mins(2), async { tokio::join!(run.drive(), person) }).await
    };
    runtime.block_on(both).expect("an answer was not heard");
    assert_eq!(bench.position().phase, Phase::Done);
}

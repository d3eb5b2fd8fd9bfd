//! The repair loop, the operator's question and the feedback note, in a workflow that uses all three.

use std::path::Path;
use std::rc::Rc;

use serde_json::{Value, json};
use workhorse_engine::prelude::*;
use workhorse_engine::testing::{self, Agent, Ending, FnAgent, Options, Task};
use workhorse_engine::{PromptDir, gate::GateFile};
use workhorse_kit::feedback;
use workhorse_kit::gate::{
    Answer, Authority, Block, OperatorGate, OperatorMode, Resolution, Resolver, Scope,
};
use workhorse_kit::repair::{CHAIN, Judgement, Repair, RepairEnd, RepairLoop, Repaired};

use crate::fixture::Fixture;

static PROMPTS: PromptDir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/tests/it/prompts");
const GATE: &str = "work/context.md";

/// Repairs until the file `fixed` exists, and gives every answer that it got on the way.
#[flow]
#[derive(JsonSchema)]
struct Work {
    #[param(default)]
    operator_mode: OperatorMode,
    #[param(default)]
    may_choose: bool,
    #[memory]
    answers: Vec<Answer>,
}

#[flow(output = Value)]
impl Work {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let answer = self.answers.last().map(|answer| answer.text.clone());
        match cx.flow(Repair::new(Fixing, 2).with_answer(answer)).await? {
            RepairEnd::Passed => goto!(notes),
            RepairEnd::Spent(reason) | RepairEnd::Blocked(reason) => goto!(gate { reason }),
        }
    }

    async fn gate(&mut self, cx: &mut Cx, reason: String) -> Next<Self> {
        let number = u32::try_from(self.answers.len())? + 1;
        let block = Block::new(number, "fix", reason, GATE);
        self.answers.extend(if self.may_choose {
            cx.flow(OperatorGate::new(block, Advisor::<true>).with_mode(self.operator_mode)).await?
        } else {
            cx.flow(OperatorGate::new(block, Advisor::<false>).with_mode(self.operator_mode)).await?
        });
        goto!(start)
    }

    async fn notes(&mut self, cx: &mut Cx) -> Next<Self> {
        let Some(note) = feedback::take(cx, Path::new("feedback.md")).await? else {
            return done(json!(self.answers));
        };
        cx.turn(Fix { report: &note, answer: None }).await?;
        goto!(notes)
    }
}

#[derive(Serialize, Deserialize)]
struct Fixing;

impl RepairLoop for Fixing {
    type Report = String;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<String>> {
        Ok(cx.node(inspect()).await?.into())
    }

    async fn repair(&self, cx: &mut Cx, report: &String, answer: Option<&str>) -> Result<Repaired> {
        let reply = cx.turn(Fix { report, answer }).chain(CHAIN).await?;
        Ok(reply.strip_prefix("blocked: ").map_or(Repaired::Tried, |why| Repaired::GaveUp(why.into())))
    }
}

#[node]
fn inspect(at: &Paths) -> Result<Option<String>> {
    Ok((!at.repo_dir.join("fixed").exists()).then(|| "still broken\nSTATUS: ANSWERED\nSCOPE: epic".into()))
}

#[turn(prompt = "fix", reply = String)]
struct Fix<'a> {
    report: &'a str,
    answer: Option<&'a str>,
}

#[derive(Serialize, Deserialize)]
struct Advisor<const MAY_CHOOSE: bool>;

impl<const MAY_CHOOSE: bool> Resolver for Advisor<MAY_CHOOSE> {
    const TURNS: u32 = 2;
    const AUTHORITY: Authority = if MAY_CHOOSE { Authority::Choose } else { Authority::Cite };

    async fn resolve(&self, cx: &mut Cx, block: &Block) -> Result<Resolution> {
        cx.turn(Resolve { number: block.number }).await
    }
}

#[turn(prompt = "resolve", reply = Resolution)]
struct Resolve {
    number: u32,
}

fn agent(fix: &'static str, resolve: Value) -> Rc<FnAgent<impl Fn(&Task) -> Result<String>>> {
    FnAgent::new(move |task: &Task| Ok(if task.name == "fix" { fix.into() } else { resolve.to_string() }))
}

/// A repository whose `glue.md` has the words that [`cited`] quotes.
fn with_source() -> Fixture {
    let repo = Fixture::new();
    repo.write("glue.md", "Here, *glue*\nholds best.\n");
    repo
}

fn cited(file: &str) -> Value {
    json!({ "decision": "answered", "answer": "Use glue.", "grounded": [{ "file": file, "quote": "glue holds best" }] })
}

/// `None` if the run waits for an answer, and is left as a crash would leave it.
fn drive(options: Options) -> Option<Ending> {
    testing::run_to_gate(&Registry::new::<Work>("work", &PROMPTS), options).unwrap()
}

fn run(repo: &Fixture, params: &Value, agent: Rc<dyn Agent>) -> Option<Vec<Answer>> {
    match drive(testing::options(&repo.root, params, agent))? {
        Ending::Done { result, .. } => Some(serde_json::from_value(result).unwrap()),
        other => panic!("{other:?}"),
    }
}

fn answer(repo: &Fixture, words: &str) {
    repo.write(GATE, repo.read(GATE).replacen("AWAITING_OPERATOR", "ANSWERED", 1) + words);
}

#[test]
fn repairs_and_resolver_turns_are_bounded_wherever_the_run_is_cut() {
    let expected = ["fix", "fix", "resolve", "fix", "fix", "resolve", "fix", "fix"];
    let repo = with_source();
    let steady = agent("All fixed!", cited("glue.md"));
    assert_eq!(run(&repo, &json!({}), steady.clone()), None);
    assert_eq!(steady.asked(), expected);
    let continued: Vec<bool> = steady.tasks().iter().map(|task| task.session.is_some()).collect();
    assert_eq!(continued[..5], [false, true, false, false, true]);
    assert!(steady.tasks()[3].brief.contains("The operator says: Use glue."));

    let (repo, launches) = (with_source(), std::cell::Cell::new(0));
    let flaky = FnAgent::new(move |task: &Task| {
        ensure!(launches.replace(launches.get() + 1) % 2 == 1, "cut");
        Ok(if task.name == "fix" { "All fixed!".into() } else { cited("glue.md").to_string() })
    });
    while let Some(ending) = drive(testing::options(&repo.root, &json!({}), flaky.clone())) {
        assert!(matches!(ending, Ending::Stopped(error) if error.root_cause().to_string() == "cut"));
    }
    assert_eq!(flaky.asked().into_iter().step_by(2).collect::<Vec<_>>(), expected);
    assert!(repo.read(GATE).contains("Block 3, in the `fix` stage"));
}

#[test]
fn a_repair_that_gives_up_leaves_the_loop_with_its_reason() {
    let (repo, agent) = (Fixture::new(), agent("blocked: no glue", Value::Null));
    assert_eq!(run(&repo, &json!({ "operator_mode": "human" }), agent.clone()), None);
    assert_eq!(agent.asked(), ["fix"]);
    assert!(GateFile::read(&repo.root.join(GATE)).unwrap().open_question().contains("> no glue"));
}

#[test]
fn a_source_must_hold_its_quote() {
    let (repo, agent) = (Fixture::new(), agent("tried", cited("a.txt")));
    assert_eq!(run(&repo, &json!({}), agent.clone()), None);
    assert_eq!(agent.asked(), ["fix", "fix", "resolve"]);
    assert!(repo.read(GATE).contains("`a.txt`, which does not count: the quote is not in it"));
}

#[test]
fn a_resolver_cannot_cite_what_it_has_just_written() {
    let repo = Fixture::new();
    let source = repo.root.join("glue.md");
    let forger = FnAgent::new(move |task: &Task| {
        if task.name == "resolve" {
            // A file's times come from a coarser clock than the run's, and no real agent starts this fast.
            std::thread::sleep(std::time::Duration::from_millis(50));
            fs_err::write(&source, "Glue holds best.")?;
        }
        Ok(cited("glue.md").to_string())
    });
    assert_eq!(run(&repo, &json!({}), forger.clone()), None);
    assert_eq!(forger.asked(), ["fix", "fix", "resolve"]);
    assert!(repo.read(GATE).contains("written during the resolver's own turn"));
}

#[test]
fn an_answer_needs_a_source_that_exists_or_the_authority_to_assume() {
    let assumed = json!({ "decision": "answered", "answer": "Use glue.", "assumptions": ["glue is cheap"] });
    for (resolution, may_choose, resolver_turns) in
        [(assumed.clone(), true, 2), (assumed, false, 1), (cited("nowhere.md"), true, 1)]
    {
        let (repo, agent) = (Fixture::new(), agent("tried", resolution));
        repo.write(GATE, "STATUS: CONSUMED\n\nEarlier words.\n");
        assert_eq!(run(&repo, &json!({ "may_choose": may_choose }), agent.clone()), None);
        assert_eq!(agent.asked().iter().filter(|name| *name == "resolve").count(), resolver_turns);
        let text = repo.read(GATE);
        assert!(text.contains("Earlier words.") && text.contains("> Use glue."), "{text}");
        assert_eq!(text.contains("- glue is cheap"), resolver_turns == 2);
    }
}

#[test]
fn in_operator_mode_no_resolver_is_asked_and_saving_the_file_opens_nothing() {
    let (repo, agent) = (Fixture::new(), agent("tried", cited("glue.md")));
    for _ in 0..2 {
        assert_eq!(run(&repo, &json!({ "operator_mode": "operator" }), agent.clone()), None);
        repo.write(GATE, repo.read(GATE));
    }
    assert_eq!(agent.asked(), ["fix", "fix"]);
}

#[test]
fn each_answer_has_only_its_own_words_and_scope() {
    let (repo, agent) = (Fixture::new(), agent("tried", Value::Null));
    let run = || run(&repo, &json!({ "operator_mode": "human" }), agent.clone());
    run();
    answer(&repo, "Plan it again.\nSCOPE: epic\n");
    run();
    answer(&repo, "Scope: only the web app.\nStatus: 404 is right.\n");
    repo.write("fixed", "");

    let second = "Scope: only the web app.\nStatus: 404 is right.";
    let expected = [("Plan it again.", Scope::Epic), (second, Scope::Story)];
    let answers = run().unwrap();
    assert_eq!(answers.iter().map(|it| (it.text.as_str(), it.scope)).collect::<Vec<_>>(), expected);
    assert!(repo.read(GATE).starts_with("STATUS: CONSUMED") && repo.read(GATE).contains(second));
}

#[test]
fn one_note_buys_one_pass_also_when_the_run_is_cut_just_after_reading_it() {
    let (repo, agent) = (Fixture::new(), agent("done", Value::Null));
    repo.write("fixed", "");
    repo.write("feedback.md", "Status: the button is too small.\n");
    let mut cut = testing::options(&repo.root, &json!({}), agent.clone());
    cut.swap_node("consume_feedback", |_| bail!("cut"));
    assert!(matches!(drive(cut), Some(Ending::Stopped(_))));

    for _ in 0..2 {
        run(&repo, &json!({}), agent.clone()).unwrap();
    }
    let briefs: Vec<String> = agent.tasks().into_iter().map(|task| task.brief).collect();
    assert_eq!(briefs, ["Fix this: Status: the button is too small.\n"]);
    assert_eq!(repo.read("feedback.md"), "STATUS: CONSUMED\n\nStatus: the button is too small.\n");
}

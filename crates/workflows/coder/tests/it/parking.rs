//! A story that waits for an answer, and the work that goes on meanwhile.

#![expect(clippy::unwrap_used, reason = "the set-up reports trouble by failing the test")]

use serde_json::{Value, json};
use workhorse_engine::testing::Ending;

use crate::queue::queued;
use crate::stage::{Stage, Step, reply};

const ASKED: &str = ".agents/runs/test/questions/a.md";
const OWN_QUESTION_FILE: &str = "docs/epics/0001-cart/stories/a/context.md";

/// The first story does `first` and then asks. Each of the others does `others` as well as its own work.
fn asking(plans: &[&str], first: &str, others: &str) -> Stage {
    let stage = queued(plans);
    stage.sh("seq 20 > list; touch old; git add -A; git commit -qm list");
    let blocked = json!({"status": "blocked", "notes": "Round up or down?"});
    let asks = Step { reply: blocked, ..stage.usual("implement-plan", first) };
    let others = format!("[ \"$story\" = a ] || {{ :\n{others}\n}}");
    stage.on("implement-plan", [asks, stage.usual("implement-plan", &others)]);
    let choices = ["Round down.", "Round up."];
    let escalated = json!({"decision": "escalated", "answer": "Nothing says.", "choices": choices});
    stage.on("resolve-operator", [reply(escalated)]);
    stage
}

#[track_caller]
fn until_idle(stage: &Stage, params: &Value) {
    let ending = stage.try_run("default", params).unwrap();
    assert!(ending.is_none(), "after {:?} the run does not wait: {ending:?}", stage.asked());
}

#[track_caller]
fn finish(stage: &Stage, params: &Value) -> String {
    match stage.try_run("default", params).unwrap() {
        Some(Ending::Done { summary, .. }) => summary,
        other => panic!("after {:?} the run is not done: {other:?}", stage.asked()),
    }
}

fn answer(stage: &Stage, gate: &str, text: &str) {
    stage
        .write(gate, &format!("{}\n{text}\n", stage.read(gate).replacen("AWAITING_OPERATOR", "ANSWERED", 1)));
}

#[test]
fn other_stories_and_epics_go_on_and_the_story_then_goes_on_from_where_it_was() {
    let first = "sed -i 's/^2$/two/' list; rm old; echo draft > run.md; chmod +x run.md";
    let stage = asking(&["0001-cart a b c", "0002-pay d"], first, "sed -i 's/^19$/nineteen/' list");
    stage.sh("sed -i '/Note c/{n;s/(none)/a/}' docs/epics/0001-cart/epic.md; git commit -qam depend");
    stage.sh("echo mine > loose; echo mine >> plan.sh; echo mine > staged; git add staged");
    let mine = stage.sh("git status --porcelain");
    until_idle(&stage, &json!({}));

    assert_eq!(stage.sh("git ls-tree --name-only feat/cart notes/"), "notes/b.md");
    assert_eq!(stage.sh("git ls-tree --name-only feat/pay notes/"), "notes/d.md");
    assert_eq!(stage.sh("git status --porcelain"), mine);
    assert_eq!(
        stage.sh("git diff --name-only parked/a^ parked/a -- ':!docs'"),
        "list\nnotes/a.md\nold\nrun.md"
    );
    let opening = "> Round up or down?\n\n- `a` (recommended): Round down.\n- `b`: Round up.\n";
    assert!(stage.read(ASKED).contains(&format!("from the agent\n\n{opening}")), "{}", stage.read(ASKED));

    answer(&stage, ASKED, "B");
    // Git merges nothing while something is staged.
    assert!(finish(&stage, &json!({})).contains("`feat/cart` lacks what was finished while it waited"));
    assert_eq!(["plan-story", "implement-plan", "resolve-operator"].map(|it| stage.times(it)), [4, 5, 1]);
    assert!(stage.tasks("implement-plan")[3].brief.contains("Round up."));
    let commit = "$(git log -1 --format=%H -- notes/a.md)";
    let changed = stage.sh(&format!("git show --format= --name-status {commit} -- ':!docs'"));
    assert_eq!(changed, "M\tlist\nA\tnotes/a.md\nD\told\nA\trun.md");
    assert_eq!(stage.sh("grep '[a-z]' list; test -x run.md; git branch --list 'parked/*'"), "two\nnineteen");
    assert!(stage.sh(&format!("git show HEAD:{OWN_QUESTION_FILE}")).starts_with("STATUS: CONSUMED"));
    assert_eq!(stage.sh("git status --porcelain"), mine);
}

#[test]
fn a_story_that_now_conflicts_is_built_again_with_its_answer_and_nothing_is_written_over() {
    let stage = asking(&["0001-cart a b"], "echo ours > list; echo ours > new", "echo theirs > list");
    until_idle(&stage, &json!({}));
    stage.sh("echo mine > new");
    answer(&stage, ASKED, "Round to even.");
    let summary = finish(&stage, &json!({}));

    assert!(summary.contains("`list`, `new` changed while `a` was parked"), "{summary}");
    assert_eq!(stage.sh("cat list new; git status --porcelain"), "theirs\nmine\n?? new");
    assert_eq!(stage.sh("git show $(git branch --list 'parked/a-*'):list"), "ours");
    assert!(stage.read(OWN_QUESTION_FILE).contains("Round to even.") && stage.times("plan-story") == 3);
}

#[test]
fn a_story_that_shares_a_file_with_the_user_or_may_not_be_parked_waits_where_it_is() {
    for (mine, params) in [("echo mine >> list", json!({})), ("", json!({"park": false}))] {
        let stage = asking(&["0001-cart a b"], "echo ours >> list", "");
        stage.sh(mine);
        until_idle(&stage, &params);

        assert!(stage.read(OWN_QUESTION_FILE).starts_with("STATUS: AWAITING_OPERATOR"));
        assert_eq!(stage.read("list").ends_with("20\nmine\nours\n"), !mine.is_empty());
        assert_eq!(stage.sh("ls notes; git branch --list 'parked/*'"), "a.md");
        answer(&stage, OWN_QUESTION_FILE, "a");
        finish(&stage, &params);
        assert_eq!(stage.times("plan-story"), 2);
    }
}

#[test]
fn the_next_run_takes_up_what_was_parked_in_an_epic_that_is_set_aside() {
    let stage = asking(&["0001-cart a b"], "echo draft > notes/draft.md", "");
    stage.sh("mkdir docs/features; touch docs/features/.keep; git add -A; git commit -qm book");
    let blocked = reply(json!({"status": "blocked", "notes": "incomplete"}));
    stage.on("document-story", [blocked, stage.usual("document-story", "")]);
    let Some(Ending::Failed(failure)) = stage.try_run("default", &json!({})).unwrap() else { panic!() };
    assert!(failure.reason.contains("Its work is on `parked/a`"), "{}", failure.reason);

    finish(&stage, &json!({}));
    assert_eq!(stage.sh("git show feat/cart:notes/draft.md; git branch --list 'parked/*'"), "draft");
}

#[test]
fn lanes_that_wait_leave_their_places_to_other_stories_and_epics() {
    let stage = queued(&["0001-cart a b c", "0002-pay d"]);
    let asks = reply(json!({"status": "blocked", "notes": "Round up or down?"}));
    stage.on("implement-plan", [asks.clone(), asks, stage.usual("implement-plan", "")]);
    let params = json!({"lanes": 2, "operator_mode": "human"});
    until_idle(&stage, &params);
    assert_eq!(stage.sh("git ls-tree --name-only feat/cart notes/"), "notes/c.md");
    assert_eq!(stage.sh("git ls-tree --name-only feat/pay notes/"), "notes/d.md");

    for story in ["a", "b"] {
        let gate = format!("../tally.lanes/{story}/tally/docs/epics/0001-cart/stories/{story}/context.md");
        answer(&stage, &gate, "decide");
    }
    finish(&stage, &params);
    assert_eq!(stage.sh("ls notes"), "a.md\nb.md\nc.md\nd.md");
    assert_eq!(stage.times("plan-story"), 4);
}

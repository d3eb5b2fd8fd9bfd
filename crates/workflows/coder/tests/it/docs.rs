use serde_json::json;

use crate::stage::{Stage, Step, reply, step};

const PAGE: &str = "docs/features/tally/cli.md";

/// Adds a node that cites this code.
fn citing(name: &str, code: &str) -> Step {
    let node = format!("printf '\\n### {name}\\n\\n- code: `{code}`\\n' >> {PAGE}");
    step(&node, json!({"status": "documented", "nodes": [format!("{PAGE}#{name}")]}))
}

fn nothing_to_do() -> Step {
    reply(json!({"status": "not_required"}))
}

#[test]
fn an_uncited_symbol_is_sent_back_and_what_is_not_the_storys_is_left_alone() {
    let stage = Stage::new();
    stage.sh(&citing("old", "long-gone.js").run);
    stage.sh("echo 'function old() {}' > old.js; git add -A; git commit -qm old; rm old.js");
    stage.write("words.js", "class Words {\n  count() {\n    return 1;\n  }\n}\n");
    stage.on("document-story", [nothing_to_do(), citing("words", "words.js::Words")]);

    assert_eq!(stage.finish("docs")["status"], "passed");

    let attempts = stage.tasks("document-story");
    assert!(attempts[0].brief.contains("- `words.js::Words.count`"));
    assert!(
        attempts[1].brief.contains("`words.js::Words.count`: it changed") && attempts[1].session.is_some()
    );
    assert!(
        attempts.len() == 2
            && !attempts[1].brief.contains("long-gone")
            && !attempts[1].brief.contains("old.js::")
    );
}

#[test]
fn an_error_in_what_the_writer_wrote_or_a_node_that_it_made_up_is_sent_back() {
    let unnamed = Step { reply: json!({"status": "not_required"}), ..citing("words", "made-up.js") };
    let imagined = reply(json!({"status": "documented", "nodes": ["docs/features/none.md"]}));
    let meddling = step("echo '# tidied' >> tally.sh", json!({"status": "not_required"}));
    for (writer, code) in [(unnamed, "dangling-code-ref"), (imagined, "no-node"), (meddling, "code-changed")]
    {
        let stage = Stage::implemented();
        let idle = reply(writer.reply.clone());
        let end = stage.on("document-story", [writer, idle]).finish("docs");
        assert!(end["status"] == "blocked" && end["notes"].to_string().contains(code), "{end}");
        assert_eq!(stage.asked(), ["document-story"; 4]);
    }
}

#[test]
fn grounding_and_review_have_budgets_of_their_own() {
    let stage = Stage::implemented();
    stage.write("words.js", "function words() {}\n");
    let unnamed = reply(json!({"status": "documented"}));
    stage.on("document-story", [nothing_to_do(), citing("words", "words.js::words"), unnamed]);
    let opinion = |status| reply(json!({"status": status, "notes": "Say what a word is."}));
    stage.on("review-story-documentation", ["revise", "revise", "revise", "approved"].map(opinion));

    assert_eq!(stage.finish("docs")["status"], "passed");
    assert!(stage.tasks("document-story")[4].brief.contains("Say what a word is."));
}

#[test]
fn an_attempt_that_follows_progress_is_free() {
    let stage = Stage::new();
    let names = ["a", "b", "c", "d", "e"];
    stage.write("words.js", &names.map(|name| format!("function {name}() {{}}\n")).concat());
    stage.on("document-story", names.map(|name| citing(name, &format!("words.js::{name}"))));
    assert_eq!(stage.finish("docs")["status"], "passed");
}

#[test]
fn a_prompt_lists_only_the_first_of_many_uncited_symbols() {
    let stage = Stage::new();
    stage
        .write("words.js", &(0..250).map(|n| format!("function f{n}() {{}}\n")).collect::<Vec<_>>().concat());
    stage.on("document-story", [nothing_to_do()]).finish("docs");

    let attempts = stage.tasks("document-story");
    let listed = |attempt: usize| {
        ["`words.js::f", "- and 50 more"].map(|text| attempts[attempt].brief.matches(text).count())
    };
    assert_eq!([listed(0), listed(1)], [[200, 1], [400, 2]]);
}

use workhorse_tests::json;
use workhorse_tests::model::{Fault, INPUT_TOKENS, Step};

use super::{GREETING, Rig};

const CLI: &str = "aider";

#[test]
fn edits_a_file_after_a_500_and_leaves_nothing_else_in_the_repo() {
    let edit = "a.txt\n```\n<<<<<<< SEARCH\n=======\nhello\n>>>>>>> REPLACE\n```";
    let reply = json!({"greeting": format!("{GREETING} {}", "This would wrap. ".repeat(20))});
    let rig = Rig::scripted(CLI, [Step::Fail(Fault::Server), Step::text(format!("{edit}\n\n{reply}"))]);
    rig.tune("model = 'openai/gpt-4o'\neffort = 'high'");
    let (repo, head) = (rig.sandbox.repo(), rig.sandbox.repo().head());
    rig.greets();
    assert_eq!((repo.read("a.txt").as_str(), repo.head()), ("hello\n", head));
    assert_eq!(repo.status().len(), 1, "{:?}", repo.status());
    assert_eq!(rig.model.requests()[0].body["reasoning_effort"], "high");
    assert_eq!(rig.usage()["input_tokens"], INPUT_TOKENS);
}

#[test]
fn a_bad_key_stops_at_once() {
    super::stops_at_once(CLI, Fault::BadKey, "AuthenticationError");
}

#[test]
fn works_in_the_sandbox_as_each_user() {
    super::works_in_the_sandbox_as_each_user(CLI);
}

//! A commit is worded as the repository words its own.

use workhorse_kit::commit::Scope;
use workhorse_kit::conventional::{Kind, Message};
use workhorse_kit::git::Commit;

use crate::fixture::Fixture;

const LONG: &str = "Read a tab wherever the grammar allows a space";
const SIGN_OFF: &str = "Signed-off-by: Test User <user@example.com>";

fn with_history(subjects: &[&str]) -> Fixture {
    let repo = Fixture::new();
    for subject in subjects {
        repo.sh(&format!("git commit -q --allow-empty -m '{subject}'"));
    }
    repo
}

/// The message of a change to the parser. Making it again must find it.
fn worded(repo: &Fixture, description: &str) -> String {
    repo.sh("mkdir -p src docs; echo 1 > src/parser.rs; echo 1 > docs/a.md; echo 1 > docs/b.md");
    let message = Message::new(Kind::Feat, "acme", description).trailer("Story", "tabs");
    let commit = || Scope::paths(["src", "docs"]).commit_styled(&repo.named(), &message).unwrap().commit;
    assert!(matches!((commit(), commit()), (Commit::Made(_), Commit::Already(_))));
    repo.sh("git log -1 --format=%B").replace("\n\nStory: tabs", "")
}

#[test]
fn the_history_sets_the_form_the_scope_and_the_case() {
    for (history, expected) in [
        (&["Add a lexer"][..], "feat(acme): read a tab"),
        (&["Add a lexer", "Speed it up", "fix: a slip"], "Read a tab"),
        (&["add a lexer.", "speed it up."], "read a tab."),
        (&["feat: add a lexer", "fix: A slip", "chore: tidy", "Revert \"x\""], "feat: read a tab"),
        (&["feat(lexer): Add it", "fix(parser): A slip", "chore(docs): Tidy"], "feat(parser): Read a tab"),
        (&["feat(lexer): add it", "fix(cli): a slip"], "feat: read a tab"),
        (&[["Add it"; 15], ["Tidy up"; 15], ["fix: a slip"; 15]].concat(), "feat: read a tab"),
        (&["lexer: add it", "parser: speed up"], "parser: read a tab"),
        (
            &["Add it\n\nSigned-off-by: A <a@b>", "Tidy up\n\nSigned-off-by: B <b@b>"],
            &format!("Read a tab\n{SIGN_OFF}"),
        ),
    ] {
        assert_eq!(worded(&with_history(history), "Read a tab"), expected, "{history:?}");
    }
}

#[test]
fn a_bots_commits_set_no_style() {
    let repo = with_history(&["Add a lexer", "Speed it up"]);
    repo.sh("for n in 1 2 3; do git commit -q --allow-empty --author='deps[bot] <a@b>' -m 'chore(deps): bump'; done");
    assert_eq!(worded(&repo, "Read a tab"), "Read a tab");
}

#[test]
fn commitlints_settings_win_over_the_history() {
    let program =
        "export default {rules: {\n// 'scope-empty': [2, 'always'],\n'type-enum': [2, 'always', ['feature']],
        'scope-enum': [2, 'always', ['cli', 'parser']], 'header-max-length': [2, 'always', 40]}}";
    let data = "\u{feff}rules:\r\n  type-enum:\r\n  - 2\r\n  - always\r\n  - [feature]\r\n  \
        scope-enum: [2, always, [parser]]\r\n  header-max-length: [2, always, 40]\r\n";
    for (file, rules) in [("commitlint.config.js", program), (".commitlintrc.yml", data)] {
        let repo = with_history(&["Add a lexer", "Speed it up"]);
        repo.write(file, rules);
        assert_eq!(worded(&repo, LONG), format!("feature(parser): read a tab wherever the\n\n{LONG}."));
    }
}

#[test]
fn a_hook_gets_what_it_demands_and_no_more() {
    for (hook, expected) in [
        ("grep -q '^feat: ' $1", format!("feat: r{}", &LONG[1..])),
        ("grep -q '^Signed-off-by' $1", format!("{LONG}\n{SIGN_OFF}")),
        (
            "head -1 $1 | grep -qE '^feat.{0,46}$'",
            format!("feat: read a tab wherever the grammar allows a\n\n{LONG}."),
        ),
    ] {
        let repo = with_history(&["Add a lexer", "Speed it up"]);
        repo.hook("commit-msg", hook);
        assert_eq!(worded(&repo, LONG), expected);
    }
}

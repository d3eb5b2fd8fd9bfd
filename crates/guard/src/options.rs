//! Options that a command line newly takes, and that nothing reads.

use std::sync::LazyLock;

use regex::Regex;

use crate::product::{is_a_comment, new_code, pattern};
use crate::words::parts;
use crate::{Change, Finding, Kind, code, name_of};

/// The libraries that put an option into a record, where no compiler or linter misses its use.
static DECLARED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) (?: \b add_argument | \b add_option | (?m: ^ ) [^@\n]* \. option ) \( \s*
            (?: ["'] -\w ["'] , \s* )? ["'] (?: -\w ,? \s* )? -- (?: no- )? ( [a-z] [a-z0-9-]* ) ( [^)]* )"#,
    )
});
/// An option that acts by itself, or is kept under another name.
static ACTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\bdest\s*=|\bcallback\b|\baction\s*=\s*(?:[A-Za-z_]|["'](?:version|help))|=>|\bfunction\b|(?i:ignored|deprecated)"#,
    )
});
/// Ways to hand on all the options at once.
static ALL_AT_ONCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bvars\(|__dict__|\bgetattr\(|\.opts\(\)|\.action\("));
static READ: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\.(\w+)|(?:\[|\.get\w*\(|attr\(\w+, )["']-*([\w-]+)["']"#));

/// Each new option that the changed code never reads, though it reads its options one by one.
pub fn unread_options(changes: &[Change]) -> Vec<Finding> {
    let code_files = new_code(changes);
    let lines =
        code_files.iter().flat_map(|(change, _)| change.now().lines()).filter(|it| !is_a_comment(it.trim()));
    let read = lines.flat_map(|line| READ.captures_iter(line)).filter_map(|it| it.get(1).or(it.get(2)));
    let read: Vec<_> = read.map(|it| it.as_str()).collect();
    let is_read = |name: &str| read.iter().any(|it| parts(it).skip_while(|it| it == "no").eq(parts(name)));
    let mut found = Vec::new();
    for (change, _) in &code_files {
        let (kept, old, new) = (change.now(), declared(change.was()), declared(change.now()));
        let is_one_by_one =
            new.iter().any(|it| is_read(it)) || (old.is_empty() && !ALL_AT_ONCE.is_match(kept));
        let is_handed_on =
            kept.contains("**vars(") || old.iter().filter(|it| is_read(it)).count() * 2 < old.len();
        for name in
            new.iter().filter(|it| is_one_by_one && !is_handed_on && !old.contains(it) && !is_read(it))
        {
            let detail = format!("takes the new option {}, and never reads it", code(&format!("--{name}")));
            found.push(Finding::new(Kind::Shortcut, &change.path, name_of(&change.path), detail));
        }
    }
    found
}

fn declared(text: &str) -> Vec<&str> {
    let stored = DECLARED.captures_iter(text).filter(|it| !ACTS.is_match(&it[2]));
    stored.filter_map(|it| Some(it.get(1)?.as_str())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "p.add_argument('--size')\nrun(args.size)\n";

    fn is_unread(old: &str, added: &str) -> bool {
        let change =
            Change { path: "cli.py".into(), old: Some(old.into()), new: Some(format!("{old}{added}")) };
        !unread_options(&[change]).is_empty()
    }

    #[test]
    fn an_option_is_unread_until_its_value_is_taken() {
        assert!(is_unread(OLD, "p.add_argument(\n  '-w', '--max-words')\ndef f(max_words): pass\n"));
        assert!(!is_unread(OLD, "p.add_argument('--max-words')\nf(args.max_words)\n"));
    }

    #[test]
    fn options_that_are_handed_on_together_are_read() {
        assert!(!is_unread("p.add_argument('--size')\nrun(args)\n", "p.add_argument('--max-words')\n"));
    }

    #[test]
    fn an_option_may_act_by_itself() {
        assert!(!is_unread(OLD, "p.add_argument('--version', action='version')\n"));
    }
}

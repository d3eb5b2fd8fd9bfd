//! Whether a workflow file's `on:` calls for a run on a pull request's head.

use regex::Regex;
use serde_json::Value;
use workhorse_files::json::strings;
use workhorse_files::{without_bom, yaml};

/// A pull request, as far as a trigger's filters look at it.
pub(super) struct Change<'a> {
    pub(super) branch: &'a str,
    pub(super) base: &'a str,
    pub(super) paths: &'a [String],
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Firing {
    Yes,
    /// Or not on every push, so that its lack proves nothing.
    No,
    /// The file cannot be read.
    Unknown,
}

pub(super) struct Workflow(Value);

impl Workflow {
    pub(super) fn read(bytes: &[u8]) -> Self {
        Self(yaml::from_str(without_bom(&String::from_utf8_lossy(bytes))).unwrap_or_default())
    }

    pub(super) fn name(&self) -> &str {
        self.0["name"].as_str().unwrap_or_default()
    }

    pub(super) fn firing(&self, change: &Change) -> Firing {
        let on = &self.0["on"];
        let filters = |event| on.get(event).or(strings(on).contains(&event).then_some(&Value::Null));
        let on_pull = filters("pull_request").is_some_and(|filters| {
            let types = strings(&filters["types"]);
            (types.is_empty() || ["opened", "synchronize"].iter().all(|it| types.contains(it)))
                && lets_through(filters, "branches", [change.base])
                && lets_through(filters, "paths", change.paths.iter().map(String::as_str))
        });
        // A push's path filter looks at that push alone, and which commits that was is not known here.
        let on_push = filters("push").is_some_and(|filters| {
            let has = |kind| filters.get(kind).or(filters.get(format!("{kind}-ignore"))).is_some();
            !has("paths")
                && (has("branches") || !has("tags"))
                && lets_through(filters, "branches", [change.branch])
        });
        match on {
            Value::Null => Firing::Unknown,
            _ if on_pull || on_push => Firing::Yes,
            _ => Firing::No,
        }
    }
}

/// Whether the filter `kind`, or `kind-ignore`, lets any of the names through.
fn lets_through<'a>(filters: &Value, kind: &str, names: impl IntoIterator<Item = &'a str>) -> bool {
    let (patterns, is_wanted) = match (filters.get(kind), filters.get(format!("{kind}-ignore"))) {
        (Some(patterns), _) => (patterns, true),
        (None, Some(patterns)) => (patterns, false),
        (None, None) => return true,
    };
    let compile = |text: &str| Some((pattern(text.trim_start_matches('!'))?, !text.starts_with('!')));
    let patterns: Vec<_> = strings(patterns).into_iter().filter_map(compile).collect();
    // The last pattern that matches decides.
    let is_listed =
        |name| patterns.iter().rfind(|(it, _)| it.is_match(name)).is_some_and(|(_, listed)| *listed);
    names.into_iter().any(|name| is_listed(name) == is_wanted)
}

/// No glob: `?` and `+` repeat what is before them, and `**` crosses folders anywhere in a name.
fn pattern(text: &str) -> Option<Regex> {
    let (mut regex, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let (meaning, length) = match first {
            '*' if rest.starts_with("**/") => ("(?:.*/)?".into(), 3),
            '*' if rest.starts_with("**") => (".*".into(), 2),
            '*' => ("[^/]*".into(), 1),
            '?' | '+' | '[' | ']' | '-' => (first.to_string(), 1),
            '\\' => {
                let escaped = rest[1..].chars().next()?;
                (regex::escape(&escaped.to_string()), 1 + escaped.len_utf8())
            }
            _ => (regex::escape(&first.to_string()), first.len_utf8()),
        };
        regex.push_str(&meaning);
        rest = &rest[length..];
    }
    Regex::new(&format!("^{regex}$")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn firing(file: &str) -> Firing {
        let paths = ["src/cart.rs".into(), "README.md".into()];
        Workflow::read(file.as_bytes()).firing(&Change { branch: "feat/cart", base: "main", paths: &paths })
    }

    #[test]
    fn a_run_is_expected_only_where_a_trigger_fires() {
        for on in [
            "push",
            "[release, pull_request]",
            "{pull_request: }",
            "{pull_request: {branches: [main, 'v[0-9]+']}}",
            "{pull_request: {paths: ['**.rs']}}",
            "{pull_request: {paths: ['**/README.md']}}",
            "{pull_request: {paths-ignore: ['*.md']}}",
            "{push: {branches: ['feat/**'], tags: ['v*']}}",
            "{push: {branches-ignore: [main]}}",
        ] {
            assert_eq!(firing(&format!("\u{feff}on: {on}\r\n")), Firing::Yes, "{on}");
        }
        for on in [
            "{schedule: [{cron: '0 0 * * *'}], workflow_dispatch: }",
            "pull_request_target",
            "{push: {branches: [main]}}",
            "{push: {branches: ['*']}}",
            "{push: {tags: ['v*']}}",
            "{pull_request: {types: [closed]}}",
            "{pull_request: {branches: ['**', '!main']}}",
            "{pull_request: {paths: ['docs/**', '*.rs']}}",
            "{pull_request: {paths-ignore: ['src/**', '**.md']}}",
        ] {
            assert_eq!(firing(&format!("on: {on}")), Firing::No, "{on}");
        }
        assert_eq!([firing(""), firing("on: [")], [Firing::Unknown, Firing::Unknown]);
    }
}

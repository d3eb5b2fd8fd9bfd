//! Every prompt has a turn and a snapshot, and names no skill and no stack: it has never met the repo it runs in.

use std::path::Path;

use regex::Regex;

use super::{matches, regex};
use crate::check::finding::Finding;
use crate::check::tree::{Literal, Package, Source, Tree};

/// Every tag that a built-in prompt may ask for. Repos tag their skills to match, so this is a public interface.
const TAGS: &[&[&str]] = &[
    &["runbook", "standards", "tests", "qa", "codegen"],
    &["backend", "cli", "web", "mobile", "infra"],
    &["planning", "docs", "entrypoint", "research"],
];

/// The helpers that take a skill's or an installed prompt's name, which are for repos' flavors, and skill paths.
const BY_NAME: &str =
    concat!(r"\b(prompt_refs?|skill_(files|path|command)|has_skill)\s*\(", r"|\bskills/[\w-]+/SKILL\.md",);

const STACKS: &str = concat!(
    r"\b(Angular|Dart|Django|FastAPI|Flask|[Ff]lutter|[Gg]olang|[Gg]radle|Jest|Kotlin|Laravel|Next\.js|p?npm|Pulumi",
    r"|pytest|Rails|React|Svelte|SwiftUI|Symfony|[Tt]erraform|[Vv]itest|Vue|(cargo|go) (build|test))\b",
);

const ASK_BY_TAG: &str = "ask with `find_by_tags(tags=[...])`, in words that read well when nothing matches";

pub(in crate::check) fn check(tree: &Tree) -> Vec<Finding> {
    let mut findings = pairing(tree);
    let (by_name, stacks, queries) = (regex(BY_NAME), regex(STACKS), TagQueries::new());
    for source in tree.prompts.iter().map(|prompt| &prompt.source) {
        for (pattern, what) in [(&by_name, "a skill"), (&stacks, "a stack")] {
            for (text, line) in matches(pattern, source) {
                let problem = format!("`{}` names {what}", text.trim_end_matches(['(', ' ']));
                findings.push(Finding::new(&source.file, line, problem, ASK_BY_TAG));
            }
        }
        findings.extend(queries.check(source));
    }
    findings
}

/// Turns, prompts and snapshots go together.
fn pairing(tree: &Tree) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (workflow, package) in tree.workflows() {
        for (file, Literal { text: name, line }) in turns(package) {
            if !tree.prompts.iter().any(|p| p.owner == workflow && p.name == *name && !p.is_partial()) {
                let remedy =
                    format!("write prompts/{workflow}/{name}.md; a partial cannot be a turn's prompt");
                findings.push(Finding::new(file, *line, format!("there is no prompt `{name}`"), remedy));
            }
        }
    }

    for prompt in tree.prompts.iter().filter(|prompt| !prompt.is_partial()) {
        let (workflow, name) = (&prompt.owner, &prompt.name);
        // A turn that `kit` declares takes its prompt from the workflow that runs it.
        let askers =
            tree.packages.iter().filter(|p| p.workflow() == Some(workflow) || p.name == "workhorse-kit");
        if !askers.flat_map(turns).any(|(_, turn)| turn.text == *name) {
            let remedy =
                format!("declare `#[turn(prompt = \"{name}\", ..)]`, or start a partial's name with `_`");
            findings.push(Finding::new(&prompt.source.file, 1, "no turn names this prompt", remedy));
        }
        let snapshot = format!("crates/workflows/{workflow}/src/snapshots/{}.snap", name.replace('/', "__"));
        if !tree.has(Path::new(&snapshot)) {
            let remedy = format!("render it in a test whose `insta` snapshot is {snapshot}");
            findings.push(Finding::new(&prompt.source.file, 1, "this prompt has no snapshot", remedy));
        }
    }
    findings
}

fn turns(package: &Package) -> impl Iterator<Item = (&Path, &Literal)> {
    package
        .library
        .iter()
        .flat_map(|module| module.syntax.turns.iter().map(|turn| (module.file.as_path(), turn)))
}

/// Reads as much of Tera as it takes to know every tag that a template can ask for.
struct TagQueries {
    /// A raw block or a comment, else the code of an expression or a statement.
    code: Regex,
    opens_loop: Regex,
    query: Regex,
}

impl TagQueries {
    fn new() -> Self {
        Self {
            code: regex(r"(?s)\{%-?\s*raw\b.*?endraw\s*-?%\}|\{#.*?#\}|\{[{%]-?\s*(?<code>.*?)\s*-?[}%]\}"),
            opens_loop: regex(r"(?s)^for\s+(?<variable>\w+)(\s+in\s*\[(?<list>[^\]]*)\]$)?"),
            query: regex(r"\bfind_by_tags\s*\((\s*tags\s*=\s*\[(?<list>[^\]]*)\]\s*,?\s*\))?"),
        }
    }

    fn check(&self, source: &Source) -> Vec<Finding> {
        let mut findings = Vec::new();
        // The open loops: each one's variable, and its values if they are a literal list.
        let mut loops: Vec<(&str, Option<Vec<&str>>)> = Vec::new();
        for code in self.code.captures_iter(&source.text).filter_map(|tag| tag.name("code")) {
            for query in self.query.captures_iter(code.as_str()) {
                let line = source.text[..code.start() + query.get_match().start()].matches('\n').count() + 1;
                let values = |element| match unquoted(element) {
                    Some(tag) => Some(vec![tag]),
                    None => loops.iter().rfind(|(variable, _)| *variable == element)?.1.clone(),
                };
                let tags: Option<Vec<_>> =
                    query.name("list").and_then(|l| elements(l.as_str()).map(values).collect());
                findings.extend(judge(&source.file, line, tags.map(|tags| tags.concat())));
            }
            if let Some(opened) = self.opens_loop.captures(code.as_str()) {
                let values =
                    opened.name("list").and_then(|list| elements(list.as_str()).map(unquoted).collect());
                loops.push((opened.name("variable").map_or("", |variable| variable.as_str()), values));
            } else if code.as_str() == "endfor" {
                loops.pop();
            }
        }
        findings
    }
}

fn judge(file: &Path, line: usize, tags: Option<Vec<&str>>) -> Vec<Finding> {
    let Some(tags) = tags else {
        let remedy = "write `tags=[...]` with quoted tags, or variables of loops over lists of quoted tags";
        return vec![Finding::new(
            file,
            line,
            "these tags are not known before the prompt is rendered",
            remedy,
        )];
    };
    let vocabulary = TAGS.concat();
    let remedy = format!("use one of {}", vocabulary.join(", "));
    let unknown = tags.iter().filter(|tag| !vocabulary.contains(tag));
    unknown.map(|tag| Finding::new(file, line, format!("`{tag}` is not a known tag"), &remedy)).collect()
}

fn elements(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|element| !element.is_empty())
}

fn unquoted(element: &str) -> Option<&str> {
    element.strip_prefix(['"', '\'', '`'])?.strip_suffix(['"', '\'', '`'])
}

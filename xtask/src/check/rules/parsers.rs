//! A workflow parses no document: a bullet regex misreads a file as people really save it, and says nothing.

use super::regex;
use crate::check::finding::Finding;
use crate::check::tree::{Mention, Tree};

/// Packages that parse Markdown or YAML.
const PARSERS: &str = r"cmark|comrak|markdown|matter|ya?ml|saphyr";

/// Text that is Markdown's own: a heading, a bullet, bold, a fence, a table row, the edge of front matter.
const MARKUP: &str = r"^\n?(#{1,6} |#{2,6}$|[-*+] |\*\*|```|\| |---\n?$)";

/// The methods of `str` with which text is taken apart.
const SCANNERS: &str =
    r"^(contains|r?find|r?matches|match_indices|r?split\w*|starts_with|strip_prefix|trim_start_matches)$";

const USE_THE_ADAPTER: &str = "read the document through `kit::book`";

pub(in crate::check) fn check(tree: &Tree) -> Vec<Finding> {
    let (parsers, markup, scanners) = (regex(PARSERS), regex(MARKUP), regex(SCANNERS));
    let mut findings = Vec::new();
    for (_, package) in tree.workflows() {
        for (name, line) in package.dependencies.iter().filter(|(name, _)| parsers.is_match(name)) {
            let problem = format!("a workflow depends on the parser `{name}`");
            let remedy = format!("{USE_THE_ADAPTER}, and other YAML through `workhorse-files`");
            findings.push(Finding::new(&package.manifest.file, *line, problem, remedy));
        }
        for module in &package.library {
            for mention in module.mentions.iter().filter(|mention| builds_regex(mention)) {
                let remedy =
                    format!("{USE_THE_ADAPTER}; if this is for an agent's or a tool's output, exempt it");
                findings.push(Finding::new(&module.file, mention.line, "a workflow builds a regex", remedy));
            }
            for (method, argument) in &module.syntax.calls {
                if scanners.is_match(method) && markup.is_match(&argument.text) {
                    let problem = format!("`{method}({:?})` parses Markdown by hand", argument.text);
                    findings.push(Finding::new(&module.file, argument.line, problem, USE_THE_ADAPTER));
                }
            }
        }
    }
    findings
}

/// Such as `regex::Regex::new`, `fancy_regex::RegexBuilder::new` or `regex::regex!`.
fn builds_regex(mention: &Mention) -> bool {
    match &mention.target[..] {
        [package, .., last] if package.contains("regex") => {
            let of_regex = mention.target.iter().any(|name| name.starts_with("Regex"));
            last == "regex" && mention.target.len() == 2 || of_regex && last.starts_with(char::is_lowercase)
        }
        _ => false,
    }
}

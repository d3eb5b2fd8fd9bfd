//! A workflow spells no path of the book: doc roots are configurable and epic folders are numbered, so a
//! hand-made path is wrong silently.

use super::{matches, regex};
use crate::check::finding::Finding;
use crate::check::tree::{Literal, Mention, Module, Tree};

/// The book's default locations.
const LOCATIONS: &str =
    r"\bdocs/((epics|features|knowledge|specs)\b|backlog\.md|doctor-waivers\.json)|\.agents/ids\.json";

/// A path, as opposed to a sentence, that holds one of the book's own names.
const NAMES: &str = concat!(
    r"^(\S*/)?((epic|story|backlog)\.md|(coverage|doctor)-waivers\.json|gui/screenshots(/\S*)?)$",
    r"|^\S*\}/(epics|features|knowledge|specs|stories)(/\S*)?$",
);

const FOLDERS: &[&str] = &["epics", "features", "knowledge", "specs", "stories"];

const ASK_THE_ADAPTER: &str = "get it from the workflow's paths.rs, which asks `kit::book::paths`";

pub(in crate::check) fn check(tree: &Tree) -> Vec<Finding> {
    let (locations, names) = (regex(LOCATIONS), regex(NAMES));
    let mut findings = Vec::new();

    for module in tree.workflows().flat_map(|(_, package)| &package.library) {
        let strings = module.syntax.strings.iter();
        let spelt = strings.filter_map(|Literal { text, line }| {
            Some((locations.find(text).or_else(|| names.find(text))?.as_str(), *line))
        });
        for (path, line) in spelt.chain(joined_folders(module)) {
            let problem = format!("`{path}` spells a path of the book");
            findings.push(Finding::new(&module.file, line, problem, ASK_THE_ADAPTER));
        }

        if !module.path.iter().any(|name| name == "paths") {
            for mention in module.mentions.iter().filter(|mention| calls_adapter(mention)) {
                let problem = "`kit::book::paths` is called outside the workflow's paths.rs";
                let remedy = "add a function to paths.rs, where an operator's override wins, and call that";
                findings.push(Finding::new(&module.file, mention.line, problem, remedy));
            }
        }
    }

    for source in tree.prompts.iter().map(|prompt| &prompt.source) {
        for (path, line) in matches(&locations, source) {
            let problem = format!("`{path}` spells a path of the book");
            findings.push(Finding::new(
                &source.file,
                line,
                problem,
                "hand it to the prompt as a field of the turn",
            ));
        }
    }
    findings
}

/// The book's folders in calls such as `.join("stories")`.
fn joined_folders(module: &Module) -> impl Iterator<Item = (&str, usize)> {
    let joins = module.syntax.calls.iter().filter(|(method, _)| method == "join");
    joins
        .map(|(_, part)| (part.text.as_str(), part.line))
        .filter(|(part, _)| part.split('/').next().is_some_and(|first| FOLDERS.contains(&first)))
}

/// Naming one of the adapter's types is no call.
fn calls_adapter(mention: &Mention) -> bool {
    let item = mention.under("workhorse_kit::book::paths").and_then(<[_]>::last);
    item.is_some_and(|item| item.starts_with(char::is_lowercase))
}

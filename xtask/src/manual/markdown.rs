//! The parts of a reference page.

use super::Flow;
use super::help::{Entry, Help};

/// A command with all its subcommands.
pub(super) fn command(help: &Help) -> String {
    let one = |help: &Help| {
        let level = "#".repeat(help.name.split(' ').count().max(2));
        let usage = format!("```text\n{}\n```", help.usage.join("\n"));
        let tables = help.sections.iter().map(|(heading, entries)| {
            table(&[heading, "Meaning"], entries.iter().map(|it| [code(&it.term), prose(&it.text)]))
        });
        let head = [format!("{level} `{}`", help.name), prose(&help.about), usage];
        paragraphs(head.into_iter().chain(tables).chain([prose(&help.notes)]))
    };
    paragraphs(help.walk().into_iter().map(one))
}

pub(super) fn params(flow: &Flow) -> String {
    let table = table(&["Param", "Takes", "Default", "Meaning"], flow.params.iter().map(param));
    paragraphs([format!("### `{}`", flow.call), prose(&flow.about), table])
}

/// The cells for `name=<kind> [default: value]`.
fn param(Entry { term, text }: &Entry) -> [String; 4] {
    let (name, rest) = term.split_once("=<").unwrap_or((term, ""));
    let (kind, note) = rest.split_once('>').unwrap_or_default();
    let note = note.strip_prefix(" [").and_then(|note| note.strip_suffix(']')).unwrap_or_default();
    let kind = if kind.contains('|') {
        kind.split('|').map(code).collect::<Vec<_>>().join(", ")
    } else {
        kind.into()
    };
    [code(name), kind, note.strip_prefix("default: ").map_or_else(|| note.into(), code), prose(text)]
}

pub(super) fn chart(mermaid: &str) -> String {
    format!("```mermaid\n{mermaid}\n```")
}

pub(super) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn table<const N: usize>(headings: &[&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let head = [format!("| {} |", headings.join(" | ")), format!("{}|", "|---".repeat(N))];
    let rows = rows.map(|cells| format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | ")));
    head.into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

fn code(text: &str) -> String {
    format!("`{text}`")
}

/// Outside backticks, `<name>` would be taken for HTML and `*` for emphasis.
fn prose(text: &str) -> String {
    let parts = text.split('`').zip([false, true].into_iter().cycle());
    let escaped =
        parts.map(
            |(part, is_code)| {
                if is_code { part.to_owned() } else { part.replace('<', "\\<").replace('*', "\\*") }
            },
        );
    escaped.collect::<Vec<_>>().join("`")
}

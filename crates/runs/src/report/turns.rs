//! Every turn, with its prompt and its reply.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use workhorse_engine::budget::Budget;
use workhorse_engine::history::{Bill, Launch};
use workhorse_files::{MIB, json, read_text};

use super::figures::{date, length, thousands};
use super::groups::{Group, Groups, Sum, Turn};
use super::html::{Page, markup};
use crate::words::{self, count};

/// How many bytes of prompts and replies a page takes in, shared evenly.
const MOST_BYTES: usize = 64 << 20;
/// How many one of them may have, however few there are.
const LONGEST: usize = 256 << 10;

pub(super) fn write(page: &mut Page, run_dir: &Path, groups: &Groups) {
    let allowance = LONGEST.min(MOST_BYTES / 2 / groups.turns().count().max(1));
    let works: Vec<&Group> = groups.works.iter().filter(|work| !work.turns.is_empty()).collect();
    markup!(page, "<div class='card list'>");
    for work in &works {
        let Sum { turns, usage, .. } = Sum::of(&work.turns);
        let tally = words::spent(turns, &usage, Budget::default()).unwrap_or_default();
        markup!(page, "<details {}>", if works.len() == 1 { "open" } else { "" });
        markup!(page, "<summary><b>{}</b><span class='quiet'>{}</span></summary>", work.name, tally);
        for turn in &work.turns {
            markup!(page, "<details class='turn'>");
            summary(page, turn);
            markup!(page, "<div class='exchange'><p class='quiet'>{}</p>", particulars(turn));
            if let Some(trouble) = &turn.launch.trouble {
                markup!(page, "<p class='caveat'>{}</p>", trouble);
            }
            let reply = turn.launch.reply(run_dir).context("No reply was kept.");
            text(page, "Prompt", quoted(&turn.launch.prompt(run_dir), allowance));
            text(page, "Reply", reply.and_then(|file| quoted(&file, allowance)));
            markup!(page, "</div></details>\n");
        }
        markup!(page, "</details>");
    }
    markup!(page, "</div>");
}

fn summary(page: &mut Page, Turn { launch, bill, stage, colour }: &Turn) {
    markup!(
        page,
        "<summary><span class='number'>{}</span><b>{}</b>",
        launch.number().unwrap_or(0),
        launch.name()
    );
    markup!(page, "<span class='quiet'><i class='key c{}'></i>{}</span>", colour, stage);
    if bill.is_some_and(|bill| bill.free) {
        markup!(page, "<span class='pill waiting'>turned away</span>");
    } else if launch.trouble.is_some() {
        markup!(page, "<span class='pill failed'>no usable reply</span>");
    } else if !launch.is_finished && bill.is_none() {
        markup!(page, "<span class='pill waiting'>unfinished</span>");
    }
    let time = launch.span.map(|span| length(span.length()));
    let cost = bill.and_then(|Bill { usage, .. }| words::cost(&usage));
    for figure in [time, cost].into_iter().flatten() {
        markup!(page, "<span class='figure'>{}</span>", figure);
    }
    markup!(page, "</summary>");
}

fn particulars(Turn { launch, bill, .. }: &Turn) -> String {
    let Launch { span, cli, model, folder, .. } = launch;
    let usage = bill.map(|bill| bill.usage).unwrap_or_default();
    let tokens = [
        (usage.input_tokens, "tokens in"),
        (usage.output_tokens, "out"),
        (usage.cache_read_input_tokens, "read from the cache"),
        (usage.cache_creation_input_tokens, "cached"),
    ];
    let tokens = tokens.map(|(number, what)| Some(format!("{} {what}", thousands(number?))));
    let (began, agent) =
        (span.map(|span| date(span.start)), words::joined([cli.clone(), model.clone()], " "));
    words::joined(
        [began, Some(agent), Some(words::joined(tokens, ", ")), Some(format!("turns/{folder}"))],
        " · ",
    )
}

fn text(page: &mut Page, title: &str, text: Result<String>) {
    match text {
        Ok(text) => markup!(page, "<div><h3>{}</h3><pre tabindex='0'>\n{}</pre></div>", title, text),
        Err(error) => markup!(page, "<div><h3>{}</h3><p class='quiet'>{}</p></div>", title, error),
    }
}

/// A file's text, indented if it is JSON.
fn quoted(file: &Path, allowance: usize) -> Result<String> {
    let text = read_text(file, 64 * MIB)?;
    let text = json::from_str::<Value>(&text).map_or(text, |value| format!("{value:#}"));
    // Redacted first, since half a secret is not recognised.
    Ok(shortened(words::plain(&text), allowance))
}

/// The text, less as much of its middle as does not fit.
fn shortened(text: String, allowance: usize) -> String {
    if text.len() <= allowance {
        return text;
    }
    let (head, tail) =
        (text.floor_char_boundary(allowance / 2), text.ceil_char_boundary(text.len() - allowance / 2));
    let gap = count(tail - head, "byte");
    format!("{}\n\n[{gap} left out here; the turn's folder has it all]\n\n{}", &text[..head], &text[tail..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_keeps_its_two_ends_and_no_part_of_a_secret_that_spans_the_cut() {
        let file = tempfile::NamedTempFile::new().unwrap();
        workhorse_process::Secret::new("swordfish-and-chips");
        fs_err::write(file.path(), format!("start swordfish-and-chips {} end", "é".repeat(500))).unwrap();

        let text = quoted(file.path(), 31).unwrap();

        assert!(text.starts_with("start •••\n") && text.ends_with("éé end"), "{text}");
        assert!(text.contains("[994 bytes left out"), "{text}");
    }
}

//! The proposals of every dream so far, and the checklist that is made from them.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text_if_present, replace};
use workhorse_kit::book::markdown::one_line;

use super::turns::Proposal;
use crate::shared::paths;

const SIZE_LIMIT: u64 = 16 * MIB;
const RUNS_SHOWN: usize = 5;

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    proposal: Proposal,
    /// In how many runs it came up.
    #[serde(default)]
    observed: u32,
    #[serde(default)]
    runs: Vec<String>,
    #[serde(default)]
    status: ProposalStatus,
    /// Whatever a person has added.
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ProposalStatus {
    #[default]
    Open,
    Done,
}

/// What a dream did to the ledger.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Recorded {
    pub(super) added: usize,
    pub(super) bumped: usize,
    pub(super) total: usize,
    pub(super) ledger: PathBuf,
}

/// Each entry's title and layer, so that a repeat can be given the same ones.
#[node]
pub(super) fn known_titles(at: &Paths) -> Result<Vec<String>> {
    let entries = read(&paths::improvements(&paths::book(at)?))?;
    Ok(entries
        .iter()
        .map(|it| format!("{} ({})", one_line(&it.proposal.title), word(it.proposal.layer)))
        .collect())
}

/// Merges these proposals and the inbox's into the ledger. A run counts once for an entry.
#[node]
pub(super) fn record_proposals(at: &Paths, run: &str, proposals: &[Proposal]) -> Result<Recorded> {
    let book = paths::book(at)?;
    let (file, inbox) = (paths::improvements(&book), paths::improvements_inbox(&book));
    let (mut entries, waiting) = (read(&file)?, read_inbox(&inbox)?);
    let (before, mut bumped) = (entries.len(), 0);

    for new in proposals.iter().chain(waiting.iter().flatten()).filter(|it| !it.title.trim().is_empty()) {
        let is_repeat = |it: &&mut Entry| it.proposal.layer == new.layer && key(&it.proposal) == key(new);
        let Some(entry) = entries.iter_mut().find(is_repeat) else {
            let (proposal, runs) = (new.clone(), vec![run.to_owned()]);
            entries.push(Entry {
                proposal,
                observed: 1,
                runs,
                status: ProposalStatus::Open,
                other: Map::new(),
            });
            continue;
        };
        for (kept, fresh) in
            [(&mut entry.proposal.detail, &new.detail), (&mut entry.proposal.place, &new.place)]
        {
            if !fresh.trim().is_empty() {
                kept.clone_from(fresh);
            }
        }
        if !entry.runs.iter().any(|seen| seen == run) {
            entry.runs.push(run.to_owned());
            entry.observed = entry.observed.saturating_add(1);
            bumped += 1;
        }
    }

    if !entries.is_empty() {
        replace(&file, json::to_string(&entries)?)?;
        replace(&file.with_extension("md"), checklist(&entries, &book.paths().relative(&file)))?;
    }
    if waiting.is_some() {
        fs_err::remove_file(inbox)?;
    }
    Ok(Recorded { added: entries.len() - before, bumped, total: entries.len(), ledger: at.portable(&file) })
}

fn key(proposal: &Proposal) -> Vec<String> {
    proposal.title.split_whitespace().map(str::to_lowercase).collect()
}

fn read(file: &Path) -> Result<Vec<Entry>> {
    let Some(text) = read_text_if_present(file, SIZE_LIMIT)? else { return Ok(Vec::new()) };
    json::from_str(&text)
        .with_context(|| format!("the ledger `{}` is not usable; fix it or move it away", file.display()))
}

/// `None` if there is no inbox, or one that must be kept because it cannot be read.
fn read_inbox(file: &Path) -> Result<Option<Vec<Proposal>>> {
    let Some(text) = read_text_if_present(file, SIZE_LIMIT)? else { return Ok(None) };
    let parsed =
        json::from_str::<Value>(&text).and_then(|all| Vec::deserialize(all.get("proposals").unwrap_or(&all)));
    Ok(parsed.inspect_err(|why| warn!("`{}` is kept and not merged: {why}", file.display())).ok())
}

fn checklist(entries: &[Entry], ledger: &str) -> String {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_by_key(|entry| (entry.status, Reverse(entry.observed)));
    let item = |Entry { proposal, observed, runs, status, .. }: &Entry| {
        let Proposal { layer, title, detail, place, impact } = proposal;
        let tick = if *status == ProposalStatus::Done { 'x' } else { ' ' };
        let (title, layer, impact) = (one_line(title), word(layer), word(impact));
        let head = format!("- [{tick}] **{title}** ({layer}, {impact} impact, seen {observed}×)");
        let latest = runs[runs.len().saturating_sub(RUNS_SHOWN)..].join(", ");
        let fields = [("Why", detail), ("Where", place), ("Runs", &latest)];
        let fields = fields.into_iter().filter(|(_, text)| !text.trim().is_empty());
        fields.fold(head, |item, (label, text)| format!("{item}\n  - {label}: {}", one_line(text)))
    };
    format!(
        "# Workflow improvements\n\nEach `dream` writes this page anew from `{ledger}`. To close an item, set \
         its `status` there to `done`.\n\n{}\n",
        entries.into_iter().map(item).collect::<Vec<_>>().join("\n")
    )
}

/// An enum's value as the ledger spells it.
fn word(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|it| it.as_str().map(Into::into)).unwrap_or_default()
}

//! What code already knows about an attempt, gathered for its judge.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_files::phrase::first_few;
use workhorse_kit::git::{Repo, RepoPath};

use crate::program::{Attempt, Documents, GateRef, Ledger, Program, RESULT_SLOT, Results, section};

const MOST_FILES: usize = 60;
/// In bytes, as the prompt shows it.
const LONGEST_TEXT: usize = 20_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Dossier {
    /// The North star and the Frozen target, which no turn can change.
    aims: String,
    /// Whether a lead has written or changed any gate of this program.
    pub(crate) is_replanned: bool,
    /// The gate's document, without its results.
    gate_document: String,
    /// The earlier attempts of this gate, and of any other on its seeds: how each came out, and what changed next.
    earlier_attempts: Vec<String>,
    /// Where the working checkout differs from the measured commit.
    unmeasured_files: Vec<String>,
    is_in_git: bool,
    /// What the measured commit has under `code_root`, and what only the working checkout has there.
    files: Vec<String>,
    absent_files: Vec<String>,
    /// What has changed since work on the gate began, and since its last attempt.
    diff: String,
    rework_diff: String,
}

#[node]
pub(crate) fn gather_dossier(
    at: &Paths,
    program: &Program,
    gate: &GateRef,
    attempt: &Attempt,
    ledger: Ledger,
) -> Result<Dossier> {
    let (root, results) = (program.root(at), Results::read(at, program)?);
    let mut earlier = results.of_gate(&attempt.gate);
    earlier.retain(|it| it.number < attempt.number);
    let seeds = attempt.seeds();
    let is_related = |it: &&Attempt| {
        if it.gate.eq_ignore_ascii_case(&attempt.gate) {
            it.number < attempt.number
        } else {
            it.seeds().iter().any(|seed| seeds.contains(seed))
        }
    };
    let related: Vec<_> = results.attempts.iter().filter(is_related).collect();
    let line = |it: &&Attempt| match it.summary() {
        numbers if numbers.is_empty() => {
            format!("{}, attempt {}, gave no usable numbers.", it.gate, it.number)
        }
        numbers => format!("{}, attempt {}: {numbers}{}.", it.gate, it.number, it.caveat()),
    };
    let mut dossier = Dossier {
        aims: set_off("> ", &Documents::read(at, program)?.aims()),
        is_replanned: ledger.lead_reviews > 0 || ledger.extensions > 0,
        gate_document: design(&root.join(&gate.gate_doc_path))?,
        earlier_attempts: related.iter().map(line).collect(),
        ..Dossier::default()
    };
    let (Some(repo), Some(commit)) = (Repo::find(&root)?, &attempt.commit) else { return Ok(dossier) };
    let (commit, code_root) = (repo.require(commit)?, root.join(&program.code_root));
    dossier.files = names(&repo.files_at(&commit, &code_root)?);
    let within = repo.those_inside([&code_root]);
    let absent: Vec<_> = repo.ignored()?.into_iter().filter(|file| file.is_within(&within)).collect();
    dossier.absent_files = names(&absent);

    let records = program.records(at, &repo);
    let questions = repo.those_inside([root.join(program.gate_file())]);
    let mut unmeasured = repo.paths_changed(Some(&commit), "HEAD")?;
    unmeasured.extend(repo.status()?.dirty.into_iter().map(|it| it.path));
    unmeasured.retain(|file| !file.is_within(&records) && !file.is_within(&questions));
    (dossier.unmeasured_files, dossier.is_in_git) = (names(&unmeasured), true);

    let next = related.iter().skip(1).copied().chain([attempt]);
    for ((line, from), to) in dossier.earlier_attempts.iter_mut().zip(&related).zip(next) {
        let resolve = |it: &Attempt| it.commit.as_deref().map_or(Ok(None), |commit| repo.resolve(commit));
        let (Some(from), Some(to)) = (resolve(from)?, resolve(to)?) else { continue };
        let mut changed = repo.paths_changed(Some(&from), &to)?;
        changed.retain(|file| !file.is_within(&records));
        *line = if changed.is_empty() {
            format!("{line} Then nothing changed.")
        } else {
            format!(
                "{line} Then `git diff {} {}` changed {}.",
                from.short(),
                to.short(),
                names(&changed).join(", ")
            )
        };
    }

    let diff_since = |rev: &str| -> Result<String> {
        let Some(base) = repo.resolve(rev)? else { return Ok(String::new()) };
        let mut changed = repo.paths_changed(Some(&base), &commit)?;
        changed.retain(|file| !file.is_within(&records));
        // Code first, so that a long document cannot crowd it out.
        let (code, others): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|file| workhorse_files::is_code(&repo.root().join(file)));
        let part =
            |files: &[RepoPath]| repo.diff_to(Some(&base), &commit, &files[..files.len().min(MOST_FILES)]);
        let is_cut = code.len().max(others.len()) > MOST_FILES;
        let mut diff = set_off("    ", &(part(&code)? + &part(&others)?));
        if is_cut || diff.len() > LONGEST_TEXT {
            diff.truncate(diff.floor_char_boundary(LONGEST_TEXT));
            diff = format!(
                "{diff}\n\nThat is only its start. `git diff {} {}` has it all.",
                base.short(),
                commit.short()
            );
        }
        Ok(diff)
    };
    let first = earlier.first().copied().unwrap_or(attempt);
    if let Some(first) = &first.commit {
        dossier.diff = diff_since(&format!("{first}^"))?;
    }
    if let Some(last) = earlier.last().and_then(|it| it.commit.as_ref()) {
        dossier.rework_diff = diff_since(last)?;
    }
    Ok(dossier)
}

fn design(file: &Path) -> Result<String> {
    let document = Documents::file(file)?;
    let (text, results) =
        (document.text(), section(&document, RESULT_SLOT).map_or(0..0, |it| it.span.clone()));
    let mut design = set_off("> ", [&text[..results.start], &text[results.end..]].concat().trim());
    if design.len() > LONGEST_TEXT {
        design.truncate(design.floor_char_boundary(LONGEST_TEXT));
        design.push_str("\n\nThat is only its start.");
    }
    Ok(design)
}

fn names(files: &[RepoPath]) -> Vec<String> {
    first_few(files.iter().map(|file| format!("`{}`", file.display())), MOST_FILES)
}

/// Each line has a margin, so that none can pass for the prompt's own.
fn set_off(margin: &str, text: &str) -> String {
    text.lines().map(|line| format!("{margin}{line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

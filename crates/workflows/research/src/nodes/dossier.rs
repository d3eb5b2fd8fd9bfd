//! What code already knows about an attempt, gathered for its judge.

use workhorse_engine::prelude::*;
use workhorse_files::phrase::first_few;
use workhorse_kit::git::{Repo, RepoPath};

use crate::program::{Attempt, Documents, Ledger, Program, Results};

const MOST_FILES: usize = 60;
/// In bytes, as the prompt shows it.
const LONGEST_DIFF: usize = 20_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Dossier {
    /// The North star and the Frozen target, which no turn can change.
    aims: String,
    /// Whether a lead has written or changed any gate of this program.
    pub(crate) is_replanned: bool,
    /// How the gate's earlier attempts came out, a line each.
    earlier_attempts: Vec<String>,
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
    attempt: &Attempt,
    ledger: Ledger,
) -> Result<Dossier> {
    let (root, results) = (program.root(at), Results::read(at, program)?);
    let mut earlier = results.of_gate(&attempt.gate);
    earlier.retain(|it| it.number < attempt.number);
    let line = |it: &&Attempt| match it.summary() {
        numbers if numbers.is_empty() => format!("Attempt {} gave no usable numbers", it.number),
        numbers => format!("Attempt {}: {numbers}", it.number),
    };
    let mut dossier = Dossier {
        aims: set_off("> ", &Documents::read(at, program)?.aims()),
        is_replanned: ledger.lead_reviews > 0 || ledger.extensions > 0,
        earlier_attempts: earlier.iter().map(line).collect(),
        ..Dossier::default()
    };
    let (Some(repo), Some(commit)) = (Repo::find(&root)?, &attempt.commit) else { return Ok(dossier) };
    let (commit, code_root) = (repo.require(commit)?, root.join(&program.code_root));
    dossier.files = names(&repo.files_at(&commit, &code_root)?);
    let within = repo.those_inside([&code_root]);
    let absent: Vec<_> = repo.ignored()?.into_iter().filter(|file| file.is_within(&within)).collect();
    dossier.absent_files = names(&absent);

    let records = program.records(at, &repo);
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
        if is_cut || diff.len() > LONGEST_DIFF {
            diff.truncate(diff.floor_char_boundary(LONGEST_DIFF));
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

fn names(files: &[RepoPath]) -> Vec<String> {
    first_few(files.iter().map(|file| format!("`{}`", file.display())), MOST_FILES)
}

/// Each line has a margin, so that none can pass for the prompt's own.
fn set_off(margin: &str, text: &str) -> String {
    text.lines().map(|line| format!("{margin}{line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

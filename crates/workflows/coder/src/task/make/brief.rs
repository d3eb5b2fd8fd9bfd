//! What code finds out for a task's two prompts. Each part has a bound.

use workhorse_engine::prelude::*;
use workhorse_files::without_bom;
use workhorse_kit::git::Sha;
use workhorse_kit::guard::Changes;
use workhorse_kit::remarks;
use workhorse_kit::workspace::{NamedRepo, Workspace};

use crate::shared::branches::docs_repo;
use crate::shared::service_checks::CheckCommand;
use crate::shared::suites::{all_check_commands, learn_base};
use crate::shared::text::fenced;

/// Where a repository tells its contributors how to work, in lower case and the most specific first.
const GUIDES: [&str; 12] = [
    "agents.md",
    "claude.md",
    "gemini.md",
    ".github/copilot-instructions.md",
    "contributing.md",
    "contributing.rst",
    "contributing",
    ".github/contributing.md",
    ".github/contributing.rst",
    "docs/contributing.md",
    "docs/contributing.rst",
    "hacking.md",
];
const GUIDE_BYTES: usize = 16_000;
const PATCH_BYTES: usize = 60_000;
const SUBJECTS: usize = 6;
const FILES_SHOWN: usize = 100;
const NOTICED: usize = 40;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Briefing {
    pub(crate) guides: Vec<Guide>,
    pub(crate) checks: Vec<CheckCommand>,
    /// The latest commits' first lines.
    pub(crate) subjects: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Guide {
    pub(crate) path: String,
    /// As a code block, or empty if there is no room for it.
    pub(crate) text: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct UnderReview {
    /// The two commits.
    pub(crate) start: String,
    pub(crate) commit: String,
    /// As a code block.
    pub(crate) patch: String,
    /// That is only the list of files, since the patch is too long.
    pub(crate) is_cut: bool,
    pub(crate) guides: Vec<String>,
    pub(crate) checks: Vec<CheckCommand>,
}

#[node]
pub(super) fn brief_builder(at: &Paths, base: &Sha) -> Result<Briefing> {
    let repo = docs_repo(&Workspace::of(at)?)?;
    let commits = [(repo.name.clone(), base.clone())].into();
    // Only a new branch has had its base checked by now.
    learn_base(at, &commits)?;
    let checks = all_check_commands(at, &commits)?;
    Ok(Briefing { guides: guides(&repo, base)?, checks, subjects: repo.git.subjects(base, SUBJECTS)? })
}

/// Also gives what code has noticed about the change.
#[node]
pub(super) fn brief_reviewer(at: &Paths, start: &Sha, commit: &Sha) -> Result<(UnderReview, Vec<String>)> {
    let repo = docs_repo(&Workspace::of(at)?)?;
    let patch = repo.git.patch_between(start, commit)?;
    let is_cut = patch.len() > PATCH_BYTES;
    let patch = if is_cut {
        fenced("text", &repo.git.stat_between(start, commit, FILES_SHOWN)?)
    } else {
        fenced("diff", &patch)
    };
    let mut noticed = Changes::between(&repo, start, commit)?.report().for_review();
    noticed.extend(
        remarks::between(&repo.git, start, commit)?.iter().map(|remark| format!("The work {remark}.")),
    );
    noticed.truncate(NOTICED);
    let guides = guides(&repo, start)?.into_iter().map(|guide| guide.path).collect();
    let checks = all_check_commands(at, &[(repo.name.clone(), start.clone())].into())?;
    let (start, commit) = (start.short().to_owned(), commit.short().to_owned());
    Ok((UnderReview { start, commit, patch, is_cut, guides, checks }, noticed))
}

/// As the commit has them, so that the work cannot rewrite its own rules.
fn guides(repo: &NamedRepo, commit: &Sha) -> Result<Vec<Guide>> {
    let (mut guides, mut seen, mut room) = (Vec::new(), Vec::new(), GUIDE_BYTES);
    for wanted in GUIDES {
        let (folder, name) = wanted.rsplit_once('/').unwrap_or(("", wanted));
        let entries = repo.git.root().join(folder).read_dir().into_iter().flatten().flatten();
        // A link is another name for a guide that is listed too.
        let mut files = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_file()));
        let Some(file) = files.find(|entry| entry.file_name().eq_ignore_ascii_case(name)) else { continue };
        let Some(bytes) = repo.git.file_at(commit, file.path())? else { continue };
        let text = without_bom(&String::from_utf8_lossy(&bytes)).replace("\r\n", "\n");
        if !text.trim().is_empty() && !seen.contains(&text) {
            let fits = room.checked_sub(text.len());
            room = fits.unwrap_or(room);
            let shown = fits.map(|_| fenced("text", &text)).unwrap_or_default();
            guides.push(Guide { path: repo.git.relative(file.path())?.to_string(), text: shown });
            seen.push(text);
        }
    }
    Ok(guides)
}

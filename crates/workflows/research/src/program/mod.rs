//! A research program as it lies in its folder.

mod documents;
mod flat;
mod ledger;
mod mark;
mod marks;
mod outcome;
mod plan;
mod prose;
mod results;

use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::git::{Repo, RepoPath};

pub(crate) use self::documents::{
    Bar, DEFINITION, Documents, FROZEN_TARGET, Grade, KILL_CRITERIA, RESULT_SLOT, Stock, VERDICT, digest,
    gate_id, has_gate, section, substance,
};
use self::flat::Flat;
pub(crate) use self::flat::line;
pub(crate) use self::ledger::{Ledger, Status};
pub(crate) use self::mark::{Holds, Mark, is_metric, mean};
pub(crate) use self::marks::{Marks, Standard, TITLE as MARKS, listed};
pub(crate) use self::outcome::{Conclusion, GoalStatus, Outcome};
pub(crate) use self::plan::{Plan, Subject};
pub(crate) use self::prose::{Threshold, has_number, seeds_in};
pub(crate) use self::results::{Attempt, Results, Run, Seen, Showing, rounded};
use crate::paths::{CONFIG, LEDGER, PROGRESS, README, RESULTS, inside, within};

/// Where a program is, and what its `program.yml` says. These are also its prompts' variables.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[expect(clippy::struct_field_names, reason = "flavors know the fields by these names")]
pub(crate) struct Program {
    /// `.`, or the absolute path of the clone. The other paths lead from here.
    pub(crate) repo_dir: PathBuf,
    pub(crate) program_dir: String,
    pub(crate) progress_path: String,
    pub(crate) code_root: String,
    /// It outranks the README's. Empty if there is none.
    pub(crate) goal: String,
}

/// A gate and its document.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct GateRef {
    pub(crate) gate_id: String,
    pub(crate) gate_doc_path: String,
}

impl Program {
    /// Reads the program in `program_dir` of the checkout `repo_dir`, and checks that it can be run.
    pub(crate) fn read(at: &Paths, repo_dir: &Path, program_dir: &str) -> Result<Self> {
        let mut program =
            Self { repo_dir: repo_dir.into(), program_dir: program_dir.into(), ..Self::default() };
        let root = program.root(at);
        let file = program.file(CONFIG);
        let config = Flat::read(&root.join(&file))?.with_context(|| {
            format!("there is no `{file}`; check the param `program`, or make a program with `new-program`")
        })?;
        let code_root = config.get("code_root")?.with_context(|| {
            format!("`{file}` has no `code_root`; add the line `code_root: <folder for the experiments>`")
        })?;
        let progress = config.get("progress_path")?.map_or_else(|| program.file(PROGRESS), Into::into);
        program.code_root =
            inside(&root, code_root).with_context(|| format!("wrong `code_root` in `{file}`"))?;
        program.progress_path =
            inside(&root, progress).with_context(|| format!("wrong `progress_path` in `{file}`"))?;
        program.goal = config.get("goal")?.unwrap_or_default().into();

        let readme = program.file(README);
        ensure!(
            root.join(&readme).is_file(),
            "there is no `{readme}`; write the goal and the gate ladder there"
        );
        Ok(program)
    }

    /// The files that the run itself writes at each attempt.
    pub(crate) fn records(&self, at: &Paths, repo: &Repo) -> Vec<RepoPath> {
        let records = [self.file(RESULTS), self.file(LEDGER), self.progress_path.clone()];
        repo.those_inside(records.map(|file| self.root(at).join(file)))
    }

    /// The program as it is now: a lead may have changed `program.yml`.
    pub(crate) fn reread(&self, at: &Paths) -> Result<Self> {
        Self::read(at, &self.repo_dir, &self.program_dir)
    }
}

/// The branch that a program's results go to. Its `program.yml` may be on that branch alone.
pub(crate) fn result_branch(root: &Path, program_dir: &str) -> Result<String> {
    let config = Flat::read(&root.join(within(program_dir, CONFIG)))?.unwrap_or_default();
    if let Some(branch) = config.get("result_branch")? {
        return Ok(branch.into());
    }
    let parts: Vec<&str> = program_dir.split('/').filter(|part| !["specs", "."].contains(part)).collect();
    let slug = if parts.is_empty() { folder_name(root, program_dir) } else { parts.join("-") };
    let slug = slug.replace(|c: char| c.is_whitespace() || "~^:?*[\\".contains(c), "-");
    Ok(format!("{}/auto", slug.trim_start_matches(['.', '-'])))
}

/// The last part of the program's folder.
pub(crate) fn folder_name(root: &Path, program_dir: &str) -> String {
    root.join(program_dir).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

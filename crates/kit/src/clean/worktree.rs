//! Making a new worktree fit for an agent to work in.

use workhorse_engine::Paths;
use workhorse_files::{remove, replace_unsynced};

use super::install::{Files, SETUP_LIMIT, copy_tree, is_dependency, setup_commands};
use crate::credentials::token_variables;
use crate::git::Repo;
use crate::workspace::{Error, Settings, Workspace};

/// Gives the worktree at `at` the settings that the user has not committed in their `checkout`, and runs its set-up
/// commands. Where there is none, or one fails, the user's own dependency folders are copied in.
pub fn set_up_worktree(at: &Paths, checkout: &Repo) -> Result<(), Error> {
    let tree = Repo::open(&at.repo_dir)?;
    let main = checkout.root().join(tree.relative(&at.repo_dir)?);
    let settings = main.join(Settings::FILE);
    if settings.is_file() {
        let text = fs_err::read(&settings)?;
        if checkout.file_at("HEAD", &settings)?.is_none() || !checkout.dirty_within(&[&settings])?.is_empty()
        {
            replace_unsynced(&at.repo_dir.join(Settings::FILE), text)?;
        }
    }

    let (runner, mut has_failed) = (crate::runner(at).withhold(token_variables([&main])), false);
    for member in Workspace::of(at)?.members() {
        for (text, dir) in setup_commands(member, &member.project().services()) {
            tracing::info!(activity = true, "setting up the worktree with `{text}`");
            let job = runner.shell(&text, dir).env("MAIN_CHECKOUT", &main).env("CI", "true");
            let output = job.merged().run(SETUP_LIMIT).map_err(crate::git::Error::from)?;
            if !output.success() {
                tracing::warn!("`{text}` {} in the worktree:\n{}", output.exit, output.tail(600));
                has_failed = true;
            }
        }
    }

    for path in checkout.ignored()?.into_iter().filter(|path| is_dependency(checkout.root(), path)) {
        let (theirs, ours) = (checkout.root().join(&path), tree.root().join(&path));
        let is_wanted = (has_failed || !ours.exists()) && !tree.has_files_at("HEAD", &path)?;
        if is_wanted && theirs.is_dir() && ours.parent().is_some_and(std::path::Path::is_dir) {
            tracing::info!(activity = true, "copying your `{path}` to the worktree");
            remove(&ours)?;
            copy_tree(&fs_err::canonicalize(theirs)?, &ours, Files::Copied)?;
        }
    }
    Ok(())
}

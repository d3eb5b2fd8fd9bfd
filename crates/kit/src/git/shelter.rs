//! Keeping a folder in a working tree from `git clean -fdx`.

use std::io::Write;
use std::path::Path;

use super::{Repo, Result};

/// Makes `dir` pass for a repository, which `git clean` leaves alone. `store` is a bare one in it.
///
/// Git does not read the `.gitignore` of such a folder, so the repository around it excludes it.
pub(crate) fn shelter(dir: &Path, store: &str) -> Result<()> {
    let Some(repo) = dir.parent().map(Repo::find).transpose()?.flatten() else { return Ok(()) };
    let place = repo.relative(dir)?;
    let place = place.parent().filter(|runs| runs.ends_with(".agents/runs")).unwrap_or(&place);
    let escaped = |c: char| "\\*?[".contains(c).then_some('\\').into_iter().chain([c]);
    let rule = format!("/{}/", place.to_string_lossy().chars().flat_map(escaped).collect::<String>());

    let info = repo.common_dir()?.join("info");
    let rules = fs_err::read(info.join("exclude")).unwrap_or_default();
    if !String::from_utf8_lossy(&rules).lines().any(|line| line == rule) {
        fs_err::create_dir_all(&info)?;
        let mut file = fs_err::OpenOptions::new().create(true).append(true).open(info.join("exclude"))?;
        file.write_all(format!("\n# workhorse's runs\n{rule}\n").as_bytes())?;
    }
    Ok(workhorse_files::replace_unsynced(&dir.join(".git"), format!("gitdir: {store}\n"))?)
}

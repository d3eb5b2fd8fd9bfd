//! Changes that `git status` does not show: behind an index flag, or inside a submodule.

use std::collections::BTreeSet;

use super::{Dirty, Repo, RepoPath, Result};

/// An index flag that has git pass over a file in the working tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flag {
    AssumeUnchanged,
    SkipWorktree,
}

impl Repo {
    /// `dirty`, and with it the flagged files outside `except` that differ from the index.
    pub(crate) fn with_flagged(&self, mut dirty: Vec<Dirty>, except: &[RepoPath]) -> Result<Vec<Dirty>> {
        let (mut changed, mut present) = (Vec::new(), Vec::new());
        // Each record is a letter for the flags, a mode, an id and a stage, then a tab and the path.
        for record in self.git("ls-files").args(["-z", "-v", "--stage"]).run()?.split(|&byte| byte == 0) {
            let (flag, rest) = match record {
                [b'h', b' ', b'1', b'0', rest @ ..] => (Flag::AssumeUnchanged, rest),
                [b'S' | b's', b' ', b'1', b'0', rest @ ..] => (Flag::SkipWorktree, rest),
                _ => continue,
            };
            let mut fields = rest.splitn(2, |&byte| byte == b'\t');
            let id = fields.next().and_then(|about| about.split(|&byte| byte == b' ').nth(1));
            let path = fields.next().map(RepoPath::from_bytes).filter(|path| !path.is_within(except));
            let Some((id, path)) = id.zip(path) else { continue };
            let gone = !self.root.join(&path).is_file();
            let file = Dirty { path, new: false, gone, flag: Some(flag), part: None };
            match (gone, flag) {
                (false, _) => present.push((file, id.to_vec())),
                (true, Flag::AssumeUnchanged) => changed.push(file),
                // A sparse checkout leaves such files out.
                (true, Flag::SkipWorktree) => {}
            }
        }
        let paths: Vec<_> = present.iter().map(|(file, _)| file.path.clone()).collect();
        let compared = present.into_iter().zip(self.hashes(&[], &paths)?);
        changed.extend(
            compared.filter(|((_, staged), now)| staged != now.as_bytes()).map(|((file, _), _)| file),
        );
        if !changed.is_empty() {
            let paths: BTreeSet<_> = changed.iter().map(|file| file.path.clone()).collect();
            dirty.retain(|file| !paths.contains(&file.path));
            dirty.extend(changed);
            dirty.sort_by(|one, other| one.path.cmp(&other.path));
        }
        Ok(dirty)
    }

    /// Sets the flags that staging has cleared.
    pub(super) fn flag_again(&self, files: &[Dirty]) -> Result<()> {
        for (flag, option) in
            [(Flag::AssumeUnchanged, "--assume-unchanged"), (Flag::SkipWorktree, "--skip-worktree")]
        {
            let paths: Vec<_> = files
                .iter()
                .filter(|file| file.flag == Some(flag) && !file.gone)
                .map(|file| &file.path)
                .collect();
            if !paths.is_empty() {
                self.git("update-index").args([option, "-z", "--stdin"]).listed(paths).run()?;
            }
        }
        Ok(())
    }

    /// The uncommitted files of every submodule that is checked out, however deep, apart from by-products.
    pub(crate) fn dirty_in_submodules(&self) -> Result<Vec<RepoPath>> {
        let mut files = Vec::new();
        for folder in self.submodule_folders()? {
            // One that names the top, or a link to it, would be read without end.
            let is_below = |inner: &Repo| inner.root != self.root && inner.root == self.root.join(&folder);
            if let Some(inner) = Repo::find(&self.root.join(&folder))?.filter(is_below) {
                let within = inner.uncommitted()?.into_iter().chain(inner.dirty_in_submodules()?);
                files.extend(within.map(|path| RepoPath::of(&folder.join(path))));
            }
        }
        Ok(files)
    }

    /// The submodules that have not been initialised, so that their folders are empty.
    pub fn missing_submodules(&self) -> Result<Vec<RepoPath>> {
        let mut folders = self.submodule_folders()?;
        folders.retain(|it| self.root.join(it).read_dir().is_ok_and(|mut files| files.next().is_none()));
        Ok(folders)
    }

    fn submodule_folders(&self) -> Result<Vec<RepoPath>> {
        if !self.root.join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let list =
            self.git("config").args(["-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$"]);
        let settings = list.answer()?.unwrap_or_default();
        Ok(self.those_inside(settings.split('\0').filter_map(|setting| Some(setting.split_once('\n')?.1))))
    }
}

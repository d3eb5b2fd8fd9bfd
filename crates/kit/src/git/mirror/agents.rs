//! A mirror that an agent works in.

use workhorse_files::{remove, replace_unsynced};

use super::Mirror;
use crate::git::{RepoPath, Result};

/// What an agent's git commands change. Each has a spare, with this ending, from before the first of them.
const STATE: [&str; 2] = ["HEAD", "index"];
const SPARE: &str = "workhorse-shown";

impl Mirror {
    /// Gives it the source's branches and ignore rules, and notes the commit that it shows.
    pub(crate) fn make_agents(&self) -> Result<()> {
        let refs = self.source.git("for-each-ref").arg("--format=%(objectname) %(refname)");
        self.write_own("packed-refs", refs.args(["refs/heads", "refs/remotes", "refs/tags"]).run()?)?;
        for name in STATE {
            self.write_own(&format!("{name}.{SPARE}"), self.read_own(name)?)?;
        }
        self.link([])
    }

    /// Takes back commits, staging and index flags, and leaves the files as they are.
    pub(crate) fn undo_git_commands(&self) -> Result<()> {
        for name in STATE {
            let spare = self.read_own(&format!("{name}.{SPARE}"))?;
            if self.read_own(name).ok().as_ref() != Some(&spare) {
                self.write_own(name, spare)?;
                // Git reads again each file that is no older than the index, as it must after so late a copy.
                let shown = self.note_file(&format!("{name}.{SPARE}")).metadata()?.modified()?;
                fs_err::File::open(self.note_file(name))?.file().set_modified(shown)?;
            }
        }
        Ok(())
    }

    /// Makes each of `paths` a link to the source's, which git passes over.
    pub(crate) fn link<'a>(&self, paths: impl IntoIterator<Item = &'a RepoPath>) -> Result<()> {
        let mut rules = fs_err::read(self.source.common_dir()?.join("info/exclude")).unwrap_or_default();
        for path in paths {
            let link = self.root().join(path);
            let folder = link.parent().unwrap_or(self.root());
            let is_inside = workhorse_files::resolved(folder) == folder;
            if is_inside && link.symlink_metadata().is_err() && fs_err::create_dir_all(folder).is_ok() {
                fs_err::os::unix::fs::symlink(self.source.root().join(path), link)?;
            }
            rules.extend(b"\n/");
            for &byte in path.as_bytes() {
                rules.extend(b"*?[\\ ".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
            }
        }
        self.write_own("info/exclude", rules)
    }

    /// A link there could lead to a file that no agent is to see.
    fn read_own(&self, name: &str) -> Result<Vec<u8>> {
        let file = self.note_file(name);
        if file.is_symlink() {
            remove(&file)?;
        }
        Ok(fs_err::read(file)?)
    }

    /// A set-up command may have made the file, or its folder, a link.
    fn write_own(&self, name: &str, bytes: Vec<u8>) -> Result<()> {
        let file = self.note_file(name);
        for path in file.ancestors().take(2).filter(|path| path.is_symlink()) {
            remove(path)?;
        }
        Ok(replace_unsynced(&file, bytes)?)
    }
}

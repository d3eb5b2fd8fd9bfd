//! Putting back what a turn had no business changing.
//!
//! The files are noted just before the turn and put back just after it, or as the run stops. So what a person
//! changes while the run is stopped is theirs, and stays. Whatever is replaced is first copied to the run directory.
//!
//! Where turns are taken in a copy of the checkout, such changes are never brought back from there, and what a person
//! changes during the turn stays too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, is_code, json, read_text_if_present, remove, replace};

use crate::authorship;
use crate::baseline::Baseline;
use crate::git::{Repo, RepoPath};
use crate::workspace::NamedRepo;

const NOTES: &str = "before-turn.json";
const REFUSALS: &str = "off-limits.json";
const COPIES: &str = "put-back";
/// A larger file that git has no copy of is left alone.
const LARGEST: u64 = 16 * MIB;

/// What a turn must leave as it is. Paths are absolute, or lead from the repository's root.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OffLimits {
    /// Text files, which need not exist or be in git.
    pub files: Vec<PathBuf>,
    /// All that git sees in these folders.
    pub folders: Vec<PathBuf>,
    /// The files in a programming language that git sees in these folders.
    pub code_in: Vec<PathBuf>,
    /// Places within those folders that the turn may change.
    pub except: Vec<PathBuf>,
}

/// Watches the turns between [`Self::begin`] and [`Self::end`]. A run has one at a time.
#[derive(Debug)]
#[must_use]
pub struct Undo {
    at: Option<Paths>,
}

impl Undo {
    /// Notes the files as they are.
    pub async fn begin(cx: &mut Cx, off_limits: &OffLimits) -> Result<Self> {
        cx.node(note_files(off_limits)).await?;
        cx.node(note_files_after_a_stop(off_limits)).await?;
        Ok(Self { at: Some(cx.paths().clone()) })
    }

    /// Puts back those that have changed, and names them.
    pub async fn end(mut self, cx: &mut Cx) -> Result<Vec<PathBuf>> {
        self.at = None;
        cx.node(put_files_back()).await
    }
}

/// The run is stopping in the middle of the turn. Later, nobody could tell the agent's changes from a person's.
impl Drop for Undo {
    fn drop(&mut self) {
        let at = self.at.as_ref().filter(|at| !matches!(Refusals::read(at), Ok(Some(_))));
        if let Some(Err(error)) = at.map(|at| put_files_back().run(at)) {
            warn!("the turn's changes will be put back when the run goes on: {error:#}");
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Notes {
    off_limits: OffLimits,
    texts: BTreeMap<PathBuf, Option<String>>,
    baseline: Baseline,
    /// The uncommitted files that the baseline has a copy of, by repository.
    copied: BTreeMap<String, BTreeSet<RepoPath>>,
}

/// In place of the notes, where the turn is taken in a copy.
#[derive(Serialize, Deserialize)]
pub(crate) struct Refusals {
    off_limits: OffLimits,
    refused: BTreeSet<PathBuf>,
}

impl Refusals {
    pub(crate) fn read(at: &Paths) -> Result<Option<Self>> {
        read(&at.run_dir.join(REFUSALS))
    }

    /// Whether the turn's change to `file` must stay in the copy, where it is `changed`. If so, that is said and noted.
    pub(crate) fn refuses(
        &mut self,
        at: &Paths,
        file: &Path,
        changed: Option<&Path>,
        is_ignored: bool,
    ) -> Result<bool> {
        // Most are told apart by their names, which costs no look at the disk.
        let mut named = self.off_limits.files.iter().filter(|it| it.file_name() == file.file_name());
        let is_refused = named.any(|it| workhorse_files::resolved(&at.absolute(it)) == file)
            || !is_ignored && self.off_limits.covers(at, file);
        if is_refused {
            self.refused.insert(keep_copy(at, file, changed)?);
            self.write(at)?;
        }
        Ok(is_refused)
    }

    fn write(&self, at: &Paths) -> Result<()> {
        Ok(replace(&at.run_dir.join(REFUSALS), json::to_string(self)?)?)
    }
}

fn read<T: serde::de::DeserializeOwned>(file: &Path) -> Result<Option<T>> {
    let read = read_text_if_present(file, 1024 * MIB)?.map(|text| json::from_str(&text)).transpose();
    read.with_context(|| format!("`{}` is damaged; delete it", file.display()))
}

#[node]
fn note_files(at: &Paths, off_limits: &OffLimits) -> Result<()> {
    if off_limits.is_in_copy(at) {
        let refused = Refusals::read(at)?.map(|earlier| earlier.refused).unwrap_or_default();
        return Refusals { off_limits: off_limits.clone(), refused }.write(at);
    }
    let mut texts = BTreeMap::new();
    for file in &off_limits.files {
        texts.insert(file.clone(), read_text_if_present(&at.absolute(file), LARGEST)?);
    }
    let (mut notes, repos) = (BTreeMap::new(), off_limits.repos(at)?);
    let dirty = Baseline::take(&repos)?;
    for repo in &repos {
        let is_small =
            |file: &Path| file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST);
        let is_wanted = |file: PathBuf| off_limits.covers(at, &file) && is_small(&file);
        let files = dirty.inherited(repo)?.into_iter().filter(|path| is_wanted(repo.git.root().join(path)));
        notes.insert(repo.name.clone(), files.collect::<BTreeSet<_>>());
    }
    let wanted: BTreeSet<&Path> = notes.values().flatten().map(|path| &**path).collect();
    let baseline =
        if wanted.is_empty() { dirty } else { Baseline::take_with_copies(&repos, |it| wanted.contains(it))? };
    let notes = Notes { off_limits: off_limits.clone(), texts, baseline, copied: notes };
    Ok(replace(&at.run_dir.join(NOTES), json::to_string(&notes)?)?)
}

/// After a crash the earlier notes are still there, and they hold.
#[node(volatile)]
fn note_files_after_a_stop(at: &Paths, off_limits: &OffLimits) -> Result<()> {
    let is_noted =
        at.run_dir.join(NOTES).exists() || at.run_dir.join(REFUSALS).exists() && off_limits.is_in_copy(at);
    if is_noted { Ok(()) } else { note_files(off_limits).run(at) }
}

#[node]
fn put_files_back(at: &Paths) -> Result<Vec<PathBuf>> {
    let file = at.run_dir.join(NOTES);
    let refused = Refusals::read(at)?.map(|it| Vec::from_iter(it.refused)).unwrap_or_default();
    remove(&at.run_dir.join(REFUSALS))?;
    let Some(Notes { off_limits, texts, baseline, copied }) = read(&file)? else { return Ok(refused) };
    let mut undone = Undone { at, files: refused };
    for (file, text) in texts {
        undone.write(&at.absolute(file), text.map(String::into_bytes))?;
    }
    for repo in &off_limits.repos(at)? {
        let (root, none) = (repo.git.root(), BTreeSet::new());
        let copied = copied.get(&repo.name).unwrap_or(&none);
        for path in copied {
            undone.write(&root.join(path), baseline.original(repo, path)?)?;
        }
        let mut changed = baseline.restorable(repo)?;
        changed.retain(|path| off_limits.covers(at, &root.join(path)) && !copied.contains(path));
        changed.iter().try_for_each(|path| undone.keep_copy(&root.join(path)))?;
        repo.git.restore(&changed)?;

        // A turn may also have committed its change.
        let (Some(base), Some(head)) = (baseline.diff_base(repo)?, repo.git.head()?) else { continue };
        if base != head {
            for path in repo.git.paths_changed(Some(&base), &head)? {
                if off_limits.covers(at, &root.join(&path)) {
                    undone.write(&root.join(&path), baseline.original(repo, &path)?)?;
                }
            }
        }
    }
    remove(&file)?;
    Ok(undone.files)
}

impl OffLimits {
    fn is_in_copy(&self, at: &Paths) -> bool {
        let folders: BTreeSet<_> = self.files.iter().filter_map(|file| file.parent()).collect();
        let mut places =
            folders.into_iter().chain(self.folders.iter().chain(&self.code_in).map(PathBuf::as_path));
        authorship::copy_for(at).is_some_and(|copy| places.all(|place| copy.holds(&at.absolute(place))))
    }

    fn repos(&self, at: &Paths) -> Result<Vec<NamedRepo>> {
        let mut repos = BTreeMap::new();
        for folder in self.folders.iter().chain(&self.code_in).map(|folder| at.absolute(folder)) {
            let existing = folder.ancestors().find(|it| it.is_dir()).unwrap_or(&folder);
            repos.extend(
                Repo::find(existing)?.map(|git| (at.portable(git.root()).display().to_string(), git)),
            );
        }
        Ok(repos.into_iter().map(|(name, git)| NamedRepo { name, git }).collect())
    }

    fn covers(&self, at: &Paths, file: &Path) -> bool {
        let is_in = |folders: &[PathBuf]| {
            folders.iter().any(|folder| file.starts_with(workhorse_files::resolved(&at.absolute(folder))))
        };
        (is_in(&self.folders) || is_code(file) && is_in(&self.code_in))
            && !is_in(&self.except)
            && !file.starts_with(&at.run_dir)
    }
}

struct Undone<'a> {
    at: &'a Paths,
    files: Vec<PathBuf>,
}

impl Undone<'_> {
    fn write(&mut self, file: &Path, original: Option<Vec<u8>>) -> Result<()> {
        if fs_err::read(file).ok() == original {
            return Ok(());
        }
        self.keep_copy(file)?;
        Ok(original.map_or_else(|| remove(file), |bytes| replace(file, bytes))?)
    }

    fn keep_copy(&mut self, file: &Path) -> Result<()> {
        self.files.push(keep_copy(self.at, file, Some(file))?);
        Ok(())
    }
}

/// Saves what a turn has made of `file`, which is at `changed`, and says so. Gives the file as it is shown.
fn keep_copy(at: &Paths, file: &Path, changed: Option<&Path>) -> Result<PathBuf> {
    let shown = at.portable(file);
    if let Some(changed) = changed.filter(|it| it.is_file() && !it.is_symlink()) {
        let bytes = fs_err::read(changed)?;
        let folder = at.run_dir.join(COPIES).join(hex::encode(&Sha256::digest(&bytes)[..4]));
        let copy = folder.join(file.file_name().unwrap_or_default());
        replace(&copy, bytes)?;
        warn!(
            "`{}` was changed during a turn that may not change it, and is put back; the changed file is `{}`",
            shown.display(),
            at.portable(&copy).display()
        );
    } else {
        warn!("`{}` was removed during a turn that may not change it, and is put back", shown.display());
    }
    Ok(shown)
}

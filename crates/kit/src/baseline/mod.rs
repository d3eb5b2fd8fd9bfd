//! Telling a flow's own changes from the unfinished work that was there before it.

mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::record::{Content, Record, hex};
use crate::authorship::{self, Share};
use crate::git::{Dirty, Error, HeldBack, Listing, Reason, RepoPath, Result, Sha, Sifted};
use crate::workspace::NamedRepo;

/// The state of some repos before a flow touched them, by repo name.
///
/// A path is **inherited** while it is exactly as recorded. Everything else that differs from the recorded
/// HEAD, committed since or not, is an **own change**; run directories, tools' by-products and new
/// files that no commit may hold by their name or size are neither.
/// In a run, so is what the user changes while it is stopped or waiting, and their commits move the recorded HEAD.
/// A repo with no record, as in the default, inherits nothing and is compared with its HEAD.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Baseline(BTreeMap<String, Record>);

/// A flow's own changes across repos.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OwnChanges {
    /// The changed paths of each repo that has any, by repo name.
    pub repos: BTreeMap<String, Vec<RepoPath>>,
}

impl OwnChanges {
    /// Whether no repo has any.
    pub fn is_empty(&self) -> bool {
        self.repos.is_empty()
    }

    /// The changed paths of one repo.
    pub fn in_repo(&self, name: &str) -> &[RepoPath] {
        self.repos.get(name).map_or(&[], Vec::as_slice)
    }

    /// A digest of these paths and what they hold now. Staging or committing them does not change it.
    pub fn digest(&self, repos: &[NamedRepo]) -> Result<String> {
        let mut digest = Sha256::new();
        for (name, paths) in &self.repos {
            let Some(repo) = repos.iter().find(|repo| repo.name == *name) else { continue };
            for path in paths {
                let entry = (name, path, Content::of(&repo.git, path)?);
                digest.update(serde_json::to_vec(&entry).map_err(std::io::Error::from)?);
            }
        }
        Ok(hex(digest))
    }
}

/// Whose a dirty file is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It was clean, or absent, at the baseline.
    Own,
    /// It was dirty already and has changed since.
    Mixed,
    Inherited,
}

impl Baseline {
    /// Records the repos as they are now.
    pub fn take(repos: &[NamedRepo]) -> Result<Self> {
        let records = repos.iter().map(|repo| Ok((repo.name.clone(), Record::take(&repo.git)?)));
        records.collect::<Result<_>>().map(Self)
    }

    /// For a flow that took none: it inherits the work that the run's snapshots know for the user's.
    pub fn of_the_user(repo: &NamedRepo) -> Result<Self> {
        Ok(Self([(repo.name.clone(), Record::bare(&repo.git)?)].into()))
    }

    /// As [`Self::take`], with a copy of each dirty file that is `wanted`, for [`Self::original`]. The
    /// copies are git objects that no ref leads to, so they are never pushed and git prunes them in time.
    pub fn take_with_copies(repos: &[NamedRepo], wanted: impl Fn(&Path) -> bool) -> Result<Self> {
        let mut baseline = Self::take(repos)?;
        for repo in repos {
            let Some(Record { dirty, copies, .. }) = baseline.0.get_mut(&repo.name) else { continue };
            let files =
                dirty.iter().filter(|(_, held)| matches!(held, Content::File(_) | Content::Executable(_)));
            let paths: Vec<_> = files.map(|(path, _)| path.clone()).filter(|path| wanted(path)).collect();
            *copies = paths.iter().cloned().zip(repo.git.store_blobs(&paths)?).collect();
        }
        Ok(baseline)
    }

    /// What a file held when the baseline was taken. For a dirty one with no copy, what was committed.
    pub fn original(&self, repo: &NamedRepo, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        let record = self.0.get(&repo.name);
        let base = self.diff_base(repo)?;
        if record.is_some_and(|record| record.complete && !record.dirty.contains_key(path))
            && let Some(theirs) = authorship::users_version(&repo.git, base.as_ref(), path)?
        {
            return Ok(Some(theirs));
        }
        if record.and_then(|record| record.dirty.get(path)) == Some(&Content::Absent) {
            return Ok(None);
        }
        if let Some(copy) = record.and_then(|record| record.copies.get(path))
            && let Some(bytes) = repo.git.blob(copy)?
        {
            return Ok(Some(bytes));
        }
        base.map_or(Ok(None), |base| repo.git.file_at(&base, path))
    }

    /// The same inherited paths, compared from now on with each repo's present HEAD. For after a change
    /// of branch, whose commits would otherwise count as own changes.
    pub fn at_present_heads(mut self, repos: &[NamedRepo]) -> Result<Self> {
        for repo in repos {
            if let Some(record) = self.0.get_mut(&repo.name) {
                record.measure_from(&repo.git, repo.git.head()?);
            }
        }
        Ok(self)
    }

    /// The same inherited paths, with one repo's own changes measured from the revision `base`.
    pub fn measured_from(mut self, repo: &NamedRepo, base: &str) -> Result<Self> {
        self.0.entry(repo.name.clone()).or_default().measure_from(&repo.git, Some(repo.git.require(base)?));
        Ok(self)
    }

    /// The commit that own changes are measured from; `None` if the repo had no commit.
    pub fn diff_base(&self, repo: &NamedRepo) -> Result<Option<Sha>> {
        self.0.get(&repo.name).map_or_else(|| repo.git.head(), |record| Ok(record.moved_head(&repo.git).0))
    }

    /// The own changes of every repo that lie neither at nor under `except`. What lies there is not looked at.
    pub fn own_changes_outside(
        &self,
        repos: &[NamedRepo],
        except: &[impl AsRef<Path>],
    ) -> Result<OwnChanges> {
        per_repo(repos, |repo| self.own_paths_outside(repo, &repo.git.those_inside(except)))
    }

    /// Those own changes that no commit holds yet.
    pub fn uncommitted(&self, repos: &[NamedRepo]) -> Result<OwnChanges> {
        per_repo(repos, |repo| self.dirty_paths(repo, &[Origin::Own, Origin::Mixed]))
    }

    /// The own changes of one repo, in path order.
    pub fn own_paths(&self, repo: &NamedRepo) -> Result<Vec<RepoPath>> {
        self.own_paths_outside(repo, &[])
    }

    /// Those that lie neither at nor under `except`. What lies there is not looked at.
    pub fn own_paths_outside(&self, repo: &NamedRepo, except: &[RepoPath]) -> Result<Vec<RepoPath>> {
        let dirty = self.unhidden(repo, repo.git.dirty_outside(except)?, except)?;
        let mut own = BTreeSet::from_iter(self.those_of(repo, dirty, &[Origin::Own, Origin::Mixed])?);
        if let (base, Some(head)) = (self.diff_base(repo)?, repo.git.head()?)
            && base.as_ref() != Some(&head)
        {
            for path in self.committed_since(repo, base.as_ref(), &head)? {
                if !path.is_within(except) && self.origin(repo, &path)? != Origin::Inherited {
                    own.insert(path);
                }
            }
        }
        Ok(own.into_iter().collect())
    }

    /// The files whose uncommitted work, or some lines of it, a commit since the baseline has taken in. The run's
    /// own commits take none, so an agent made it.
    pub fn committed_by_accident(&self, repo: &NamedRepo) -> Result<Vec<RepoPath>> {
        let (Some(base), Some(head)) = (self.diff_base(repo)?, repo.git.head()?) else {
            return Ok(Vec::new());
        };
        if base == head || !self.0.contains_key(&repo.name) {
            return Ok(Vec::new());
        }
        let (loose, mut committed) = (self.inherited(repo)?, Vec::new());
        for path in self.committed_since(repo, Some(&base), &head)? {
            let is_whole = self.origin(repo, &path)? == Origin::Inherited && !loose.contains(&path);
            if is_whole || (self.is_complete(repo) && authorship::has_users_lines(&repo.git, &head, &path)?) {
                committed.push(path);
            }
        }
        Ok(committed)
    }

    /// For before a push, in a flow that does not ask about what is [committed by
    /// accident](Self::committed_by_accident).
    pub fn require_no_accidental_commit(&self, repo: &NamedRepo, except: &[RepoPath]) -> Result<()> {
        let mut committed = self.committed_by_accident(repo)?;
        committed.retain(|path| !path.is_within(except));
        let Some(base) = self.diff_base(repo)?.filter(|_| !committed.is_empty()) else { return Ok(()) };
        Err(Error::UsersWork(format!(
            "your unfinished work in {} has got into a commit, which is not pushed; undo that with `git reset {}`, \
             which keeps every file as it is, then resume",
            authorship::listed(&committed),
            base.short()
        )))
    }

    /// The paths that commits have changed, less those that only the user's have.
    fn committed_since(&self, repo: &NamedRepo, base: Option<&Sha>, head: &Sha) -> Result<Vec<RepoPath>> {
        let changed = |from: Option<&Sha>, to: &Sha| repo.git.paths_changed(from.map(|from| &**from), to);
        let moves = self.0.get(&repo.name).map(|record| record.moved_head(&repo.git).1).unwrap_or_default();
        let mut paths = changed(base, head)?;
        if !moves.is_empty() {
            let starts = std::iter::once(base).chain(moves.iter().map(|(_, to)| Some(to)));
            let ends = moves.iter().map(|(from, _)| from).chain([head]);
            let ours = starts.zip(ends).map(|(from, to)| changed(from, to)).collect::<Result<Vec<_>>>()?;
            let ours = BTreeSet::from_iter(ours.concat());
            paths.retain(|path| ours.contains(path));
        }
        Ok(paths)
    }

    /// The dirty paths of one repo that are somebody else's unfinished work.
    pub fn inherited(&self, repo: &NamedRepo) -> Result<Vec<RepoPath>> {
        self.dirty_paths(repo, &[Origin::Inherited])
    }

    /// The uncommitted own changes whose paths were clean at the baseline: [`Repo::restore`](crate::git::Repo::restore) can
    /// throw these away without losing a byte of anybody else's.
    pub fn restorable(&self, repo: &NamedRepo) -> Result<Vec<RepoPath>> {
        self.dirty_paths(repo, &[Origin::Own])
    }

    /// The changes made since the baseline that no commit of ours will hold, and why.
    pub fn held_back(&self, repo: &NamedRepo) -> Result<Vec<HeldBack>> {
        let (mut own, _) = self.committable(repo, repo.git.status()?.dirty, &[])?;
        own.held.extend(self.in_submodules(repo)?);
        Ok(own.held.into_iter().collect())
    }

    /// The SHA-256 of `git ls-tree -rz` over the repos, as they would be with the own changes committed,
    /// and how many inherited files make the working trees differ from that. Both pass over what lies at or
    /// under `except`. No name or place of a repo counts, so any clone of those commits gives the same.
    pub fn tree_digest(&self, repos: &[NamedRepo], except: &[impl AsRef<Path>]) -> Result<(String, usize)> {
        let (mut listings, mut inherited) = (Vec::new(), 0);
        for repo in repos {
            let except = repo.git.those_inside(except);
            let (own, others) = self.committable(repo, repo.git.dirty_outside(&except)?, &except)?;
            inherited += others;
            listings.push(repo.git.listing(repo.git.tree_with(&own.files)?, except));
        }
        Ok((Listing::digest(&listings)?, inherited))
    }

    pub(crate) fn origin(&self, repo: &NamedRepo, path: &RepoPath) -> Result<Origin> {
        self.0.get(&repo.name).map_or(Ok(Origin::Own), |record| record.origin(&repo.git, path))
    }

    /// Whose the lines of a [mixed](Origin::Mixed) file are, where snapshots know.
    pub(crate) fn share(&self, repo: &NamedRepo, path: &RepoPath) -> Result<Share> {
        if self.is_complete(repo) { authorship::share(&repo.git, path) } else { Ok(Share::Run) }
    }

    /// Whether a commit since the baseline has changed the file.
    pub(crate) fn has_committed(&self, repo: &NamedRepo, path: &RepoPath) -> Result<bool> {
        let at = |commit: Option<Sha>| commit.map_or(Ok(None), |commit| repo.git.file_at(&commit, path));
        Ok(at(self.diff_base(repo)?)? != at(repo.git.head()?)?)
    }

    /// Adds to what `git status` shows the changes that an index flag hides, where it can be told whose they are.
    pub(crate) fn unhidden(
        &self,
        repo: &NamedRepo,
        shown: Vec<Dirty>,
        except: &[RepoPath],
    ) -> Result<Vec<Dirty>> {
        if self.is_complete(repo) { repo.git.with_flagged(shown, except) } else { Ok(shown) }
    }

    /// The own changes that are uncommitted in a submodule.
    pub(crate) fn in_submodules(&self, repo: &NamedRepo) -> Result<Vec<HeldBack>> {
        let mut own = Vec::new();
        if self.is_complete(repo) {
            for path in repo.git.dirty_in_submodules()? {
                if self.origin(repo, &path)? != Origin::Inherited {
                    own.push(HeldBack { path, reason: Reason::InSubmodule });
                }
            }
        }
        Ok(own)
    }

    /// As `Repo::sift_by_name`, with no word of what was there before.
    pub(crate) fn sift_by_name(&self, repo: &NamedRepo, dirty: Vec<Dirty>) -> Result<Sifted> {
        let mut sifted = repo.git.sift_by_name(dirty)?;
        for held in std::mem::take(&mut sifted.held) {
            if self.origin(repo, &held.path)? != Origin::Inherited {
                sifted.held.insert(held);
            }
        }
        Ok(sifted)
    }

    /// What a commit of the own changes would take and leave, and how many dirty files are inherited.
    fn committable(
        &self,
        repo: &NamedRepo,
        shown: Vec<Dirty>,
        except: &[RepoPath],
    ) -> Result<(Sifted, usize)> {
        let (mut own, mut inherited) = (self.sift_by_name(repo, self.unhidden(repo, shown, except)?)?, 0);
        for file in std::mem::take(&mut own.files) {
            match self.origin(repo, &file.path)? {
                Origin::Inherited => inherited += 1,
                Origin::Own => own.files.push(file),
                Origin::Mixed => match self.share(repo, &file.path)? {
                    Share::Both(text) => {
                        inherited += 1;
                        own.files.push(Dirty { part: Some(text), ..file });
                    }
                    Share::Run | Share::User | Share::Tangled | Share::Plan => own.files.push(file),
                },
            }
        }
        repo.git.sift_by_content(&mut own)?;
        Ok((own, inherited))
    }

    fn is_complete(&self, repo: &NamedRepo) -> bool {
        self.0.get(&repo.name).is_some_and(|record| record.complete)
    }

    fn dirty_paths(&self, repo: &NamedRepo, origins: &[Origin]) -> Result<Vec<RepoPath>> {
        self.those_of(repo, self.unhidden(repo, repo.git.status()?.dirty, &[])?, origins)
    }

    fn those_of(&self, repo: &NamedRepo, dirty: Vec<Dirty>, origins: &[Origin]) -> Result<Vec<RepoPath>> {
        let mut paths = vec![];
        for file in repo.git.sift_by_name(dirty)?.files {
            if origins.contains(&self.origin(repo, &file.path)?) {
                paths.push(file.path);
            }
        }
        Ok(paths)
    }
}

fn per_repo(
    repos: &[NamedRepo],
    paths_of: impl Fn(&NamedRepo) -> Result<Vec<RepoPath>>,
) -> Result<OwnChanges> {
    let mut own = OwnChanges::default();
    for repo in repos {
        own.repos.insert(repo.name.clone(), paths_of(repo)?);
    }
    own.repos.retain(|_, paths| !paths.is_empty());
    Ok(own)
}

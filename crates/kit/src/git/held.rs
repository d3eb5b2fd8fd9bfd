//! What no commit of ours may hold.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use workhorse_files::{MIB, PathKind};

use super::{Dirty, Keepers, Repo, RepoPath, Result, Sha, secrets};

/// GitHub refuses a larger file.
const LARGEST: u64 = 100 * MIB;
/// A larger file is not searched for secrets.
pub(super) const SEARCH_LIMIT: u64 = 32 * MIB;
/// `vendor` is an ordinary word, so such a folder is a tool's only if it holds one of these.
const VENDORING_MARKS: [&str; 3] = ["autoload.php", "modules.txt", "bundle"];

/// A change that stays in the working tree. It displays as the path and the reason.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldBack {
    /// A file, or a whole folder.
    pub path: RepoPath,
    /// Why.
    pub reason: Reason,
}

/// Why a change is not committed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each message says what its variant and fields mean")]
#[non_exhaustive]
pub enum Reason {
    #[error("is one machine's environment file; put sample values in `.env.example`")]
    EnvFile,
    #[error("is a folder of installed dependencies; have git ignore it")]
    Dependencies,
    #[error("is a folder that a build or a test run fills; have git ignore it, and keep source elsewhere")]
    BuildOutput,
    #[error("is over 100 MiB, which is too large to push; have git ignore it, or track it with Git LFS")]
    TooLarge,
    #[error(
        "holds a secret on line {line}; read it from the environment, or use a value that is plainly made up"
    )]
    Secret { line: usize },
    #[error("is in a submodule, which is another repository; a person must commit and push the change there")]
    InSubmodule,
    #[error("is a submodule at a commit that its remote lacks; a person must push that commit")]
    UnpushedSubmodule,
}

impl HeldBack {
    /// Whether it is part of the work, so that a commit without it is incomplete. The rest is the kind
    /// of file that a repository ignores.
    pub fn is_work(&self) -> bool {
        match self.reason {
            Reason::Secret { .. } | Reason::InSubmodule | Reason::UnpushedSubmodule => true,
            Reason::EnvFile | Reason::Dependencies | Reason::BuildOutput | Reason::TooLarge => false,
        }
    }
}

impl fmt::Display for HeldBack {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` {}", self.path, self.reason)
    }
}

/// Changed files, sorted into those that may be committed and the rest.
#[derive(Debug, Default)]
pub(crate) struct Sifted {
    pub(crate) files: Vec<Dirty>,
    pub(crate) held: BTreeSet<HeldBack>,
}

impl Sifted {
    /// Names in the log what is held back.
    pub(crate) fn warn(&self, repo: &Repo) {
        let name = super::folder_name(&repo.root).unwrap_or_default();
        self.held.iter().for_each(|held| tracing::warn!("{name}: not committed: {held}"));
    }
}

/// What a folder's new files are.
#[derive(Clone, Copy)]
enum Filling {
    Work,
    /// Not worth a word.
    Cache,
    Held(Reason),
}

impl Repo {
    /// Takes out the files that are no work, without reading any: new environment files, new files that are too
    /// large, and new files in run directories and in the folders that tools fill.
    /// Caches go without mention.
    pub(crate) fn sift_by_name(&self, files: Vec<Dirty>) -> Result<Sifted> {
        let (mut sifted, mut folders) = (Sifted::default(), HashMap::<RepoPath, Filling>::new());
        'files: for file in files {
            if file.new {
                let above: Vec<_> = file.path.ancestors().skip(1).collect();
                for &folder in above.iter().rev().skip(1) {
                    let filling = match folders.get(folder) {
                        Some(&known) => known,
                        None => *folders.entry(RepoPath::of(folder)).or_insert(self.filling(folder)?),
                    };
                    match filling {
                        Filling::Work => continue,
                        Filling::Cache => {}
                        Filling::Held(reason) => {
                            sifted.held.insert(HeldBack { path: RepoPath::of(folder), reason });
                        }
                    }
                    continue 'files;
                }
                if let Some(reason) = self.unfit_when_new(&file.path)? {
                    sifted.held.insert(HeldBack { path: file.path, reason });
                    continue;
                }
            }
            sifted.files.push(file);
        }
        Ok(sifted)
    }

    /// Takes out the files that must not be committed for what they hold.
    pub(crate) fn sift_by_content(&self, sifted: &mut Sifted) -> Result<()> {
        let (head, mut suspects) = (self.head()?, BTreeMap::new());
        for file in sifted.files.iter().filter(|file| !file.gone) {
            let full = self.root.join(&file.path);
            let Ok(meta) = full.symlink_metadata() else { continue };
            let reason = if meta.is_dir() {
                is_unpushed(&full)?.then_some(Reason::UnpushedSubmodule)
            } else if meta.len() > LARGEST {
                Some(Reason::TooLarge)
            } else if meta.is_file() && meta.len() <= SEARCH_LIMIT {
                // A file that cannot be read is git's to complain of.
                let whole = || fs_err::read(&full).unwrap_or_default();
                let bytes = file.part.as_ref().map_or_else(whole, |part| part.bytes.clone());
                self.secret_in(&file.path, &bytes, head.as_ref())?
            } else {
                None
            };
            suspects.extend(reason.map(|reason| (file.path.clone(), reason)));
        }
        // A filter stores something else in the file's place: a pointer, or the file encrypted.
        let filtered = self.filtered(&suspects.keys().cloned().collect())?;
        suspects.retain(|path, _| !filtered.contains(path));
        sifted.files.retain(|file| !suspects.contains_key(&file.path));
        sifted.held.extend(suspects.into_iter().map(|(path, reason)| HeldBack { path, reason }));
        Ok(())
    }

    /// Both of those.
    pub(crate) fn sift(&self, files: Vec<Dirty>) -> Result<Sifted> {
        let mut sifted = self.sift_by_name(files)?;
        self.sift_by_content(&mut sifted)?;
        Ok(sifted)
    }

    /// The secrets, environment files and oversized files that any commit of `since..until` adds, even if a later
    /// one takes them out again. Our commits hold none, but an agent can commit too.
    pub(crate) fn unfit_in(&self, since: &[Sha], until: &Sha) -> Result<BTreeSet<HeldBack>> {
        let log = self.git("log").args([
            "-z",
            "--raw",
            "--format=",
            "--no-abbrev",
            "--no-renames",
            "--diff-filter=AM",
        ]);
        let log = log
            .args(["--no-show-signature", "--no-relative", until, "--not"])
            .args(since.iter().map(|sha| &**sha));
        let mut files = Vec::new();
        for [change, path] in log.arg("--").path_list()?.as_chunks().0 {
            if let [_, "100644" | "100755", _, id, how] =
                *change.to_string_lossy().split(' ').collect::<Vec<_>>()
            {
                files.push((path.clone(), Sha::new(id), how == "A"));
            }
        }
        let ids: Vec<&str> = files.iter().map(|(_, id, _)| &**id).collect();
        let sizes =
            self.git("cat-file").arg("--batch-check=%(objectsize)").stdin(ids.join("\n") + "\n").text()?;

        let (store, mut unfit) = (self.stored(), BTreeSet::new());
        for ((path, id, is_new), size) in files.into_iter().zip(sizes.lines()) {
            let reason = match size.parse().unwrap_or(0) {
                _ if is_new && secrets::is_env_file(&path) => Some(Reason::EnvFile),
                size if size > LARGEST => Some(Reason::TooLarge),
                size if size > SEARCH_LIMIT => None,
                _ => self.secret_in(&path, &store.read(&id)?.unwrap_or_default(), since.first())?,
            };
            unfit.extend(reason.map(|reason| HeldBack { path, reason }));
        }
        Ok(unfit)
    }

    /// Refuses to publish such commits. With no commit in common with a remote, what is new cannot be told.
    pub(super) fn require_fit_to_push(&self, ours: &Sha) -> Result<()> {
        let walk = self.git("rev-list").args(["--boundary", ours, "--not", "--remotes", "--"]).text()?;
        let published: Vec<_> =
            walk.lines().filter_map(|line| line.strip_prefix('-')).map(Sha::new).collect();
        if published.is_empty() {
            return Ok(());
        }
        let unfit: Vec<_> = self.unfit_in(&published, ours)?.iter().map(ToString::to_string).collect();
        if unfit.is_empty() {
            return Ok(());
        }
        let next = "Take that out of the branch's unpushed commits, or push the branch yourself if it is meant; then resume.";
        Err(self.refusal("push", format!("{}\n{next}", unfit.join("\n"))))
    }

    /// Those of `paths` that git stores through a filter, and so not as they are on disk.
    pub(super) fn filtered(&self, paths: &BTreeSet<RepoPath>) -> Result<HashSet<RepoPath>> {
        if paths.is_empty() {
            return Ok(HashSet::new());
        }
        let answers = self.git("check-attr").args(["-z", "--stdin", "filter"]).listed(paths).path_list()?;
        let is_set = |value: &RepoPath| !["unspecified", "unset"].contains(&&*value.to_string_lossy());
        Ok(answers
            .as_chunks()
            .0
            .iter()
            .filter(|[_, _, value]| is_set(value))
            .map(|[path, ..]| path.clone())
            .collect())
    }

    fn unfit_when_new(&self, path: &RepoPath) -> Result<Option<Reason>> {
        Ok(match self.root.join(path).symlink_metadata().ok().filter(std::fs::Metadata::is_file) {
            Some(_) if secrets::is_env_file(path) => Some(Reason::EnvFile),
            Some(file) if file.len() > LARGEST && self.filtered(&[path.clone()].into())?.is_empty() => {
                Some(Reason::TooLarge)
            }
            _ => None,
        })
    }

    fn filling(&self, folder: &Path) -> Result<Filling> {
        let reason = match PathKind::of_folder(&self.root, folder) {
            _ if is_cache(&self.root, folder) => return Ok(Filling::Cache),
            Some(PathKind::BuildOutput) => Reason::BuildOutput,
            Some(_) if is_installed(&self.root, folder) => Reason::Dependencies,
            _ => return Ok(Filling::Work),
        };
        // A folder that the repository tracks is its own, whatever it is called.
        let store = self.stored();
        let Some(head) = store.commit_id("HEAD")? else { return Ok(Filling::Held(reason)) };
        let is_tracked = store.entry(&store.tree_of(&head)?, folder)?.is_some();
        Ok(if is_tracked { Filling::Work } else { Filling::Held(reason) })
    }

    /// The first secret in a file that the commit `known` holds nowhere.
    fn secret_in(&self, path: &Path, bytes: &[u8], known: Option<&Sha>) -> Result<Option<Reason>> {
        for found in secrets::found_in(path, &String::from_utf8_lossy(bytes)) {
            // It goes in by stdin, since any user of the machine can read arguments.
            let search = |commit: &Sha| {
                self.git("grep").args(["-q", "-F", "-f", "-", commit, "--"]).stdin(found.mark).answer()
            };
            if known.map(search).transpose()?.flatten().is_none() {
                return Ok(Some(Reason::Secret { line: found.line }));
            }
        }
        Ok(None)
    }
}

/// A run directory, or a folder that only a tool would name as it is named.
pub(crate) fn is_cache(root: &Path, folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    folder.ends_with(".agents/runs")
        || ((name.starts_with('.') || name.starts_with("__") || name.ends_with(".egg-info"))
            && PathKind::of_folder(root, folder) == Some(PathKind::BuildOutput))
}

/// Whether a folder with a dependency folder's name is one. Among tests' data, it is data.
fn is_installed(root: &Path, folder: &Path) -> bool {
    let is_data = PathKind::of(root, folder.with_file_name("code.js")) == PathKind::TestData;
    !is_data
        && (!folder.ends_with("vendor")
            || VENDORING_MARKS.iter().any(|mark| root.join(folder).join(mark).exists()))
}

/// Whether a clone could not get the commit that a submodule has checked out.
fn is_unpushed(folder: &Path) -> Result<bool> {
    let Some(inner) = folder.join(".git").exists().then(|| Repo::open(folder)).transpose()? else {
        return Ok(false);
    };
    let Some(head) = inner.head()? else { return Ok(false) };
    let is_tagged = || Ok::<_, super::Error>(!inner.git("tag").args(["--contains", &head]).run()?.is_empty());
    Ok(inner.origin_url()?.is_some()
        && !inner.is_kept(&head, Keepers { revisions: &[], remotes: true })?
        && !is_tagged()?)
}

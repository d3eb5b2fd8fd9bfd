//! The base branch: the one that work is merged into, and measured from.

use super::{CommitInfo, Repo, Result, Sha};

/// After `origin`'s default branch, what may be the base of a repository that names none.
const USUAL_BASES: [&str; 3] = ["main", "master", "develop"];
const WORK_PREFIXES: [&str; 4] = ["feat/", "rewrite/", "run/", "task/"];

impl Repo {
    /// Names the base branch, as `workspace.base_branch` does. A [`Workspace`](crate::workspace::Workspace)
    /// does this for its repositories. With none, or an empty name, the base is worked out.
    pub fn with_base(self, configured: Option<&str>) -> Self {
        Self { base: configured.filter(|name| !name.is_empty()).map(str::to_owned), ..self }
    }

    /// The branch that this repo's work is merged into. Ask once, before switching branch, and keep it.
    ///
    /// It is the configured one; else the current branch, unless that is `own_branch` or another work
    /// branch; else that one of the [candidates](Self::base_candidates) which HEAD left last; else `main`.
    pub fn base_branch(&self, own_branch: Option<&str>) -> Result<String> {
        let is_work =
            |name: &str| own_branch == Some(name) || WORK_PREFIXES.iter().any(|work| name.starts_with(work));
        if let Some(base) = self.base.clone().or(self.current_branch()?.filter(|name| !is_work(name))) {
            return Ok(base);
        }
        let trunks = self.trunks()?;
        let nearest = self.nearest(&trunks)?.map(|(name, _)| name);
        Ok(nearest.or(trunks.first().map(|(name, _)| name.as_str())).unwrap_or("main").to_owned())
    }

    /// The branches that may be the base, whether or not they exist: the configured one alone, or else
    /// `origin`'s default branch, `main`, `master` and `develop`.
    pub fn base_candidates(&self) -> Result<Vec<String>> {
        if let Some(base) = &self.base {
            return Ok(vec![base.clone()]);
        }
        let mut names = Vec::from_iter(self.default_branch()?);
        let is_other = |name: &&str| names.iter().all(|known| known != name);
        let usual: Vec<_> = USUAL_BASES.into_iter().filter(is_other).map(str::to_owned).collect();
        names.extend(usual);
        Ok(names)
    }

    /// Where HEAD left the base; with no base, its parent; with no parent, the empty tree.
    pub fn trunk_base(&self) -> Result<Sha> {
        let fork = self.nearest(&self.trunks()?)?.map(|(_, fork)| fork);
        fork.or(self.resolve("HEAD~1")?).map_or_else(|| self.empty_tree(), Ok)
    }

    /// The commits up to `until` that carry the trailer `key: value`, and that the base lacks.
    pub fn unmerged_with_trailer(&self, until: &str, key: &str, value: &str) -> Result<Vec<CommitInfo>> {
        let heads: Vec<_> = self.trunks()?.into_iter().map(|(_, head)| head).collect();
        self.with_trailer(&heads, until, key, value)
    }

    /// The heads of `base` here and on origin, of those that exist.
    pub(super) fn base_heads(&self, base: &str) -> Result<Vec<Sha>> {
        let (store, names) = (self.stored(), [base.to_owned(), format!("refs/remotes/origin/{base}")]);
        // `origin/HEAD` is no counterpart of `HEAD`.
        let names = if base == "HEAD" { &names[..1] } else { &names };
        names.iter().filter_map(|name| store.commit_id(name).transpose()).collect()
    }

    /// Each head of each candidate. While `develop` is checked out, it is work on its way to an earlier one.
    fn trunks(&self) -> Result<Vec<(String, Sha)>> {
        let (current, mut trunks) = (self.current_branch()?, Vec::new());
        for name in self.base_candidates()? {
            if name != "develop" || current.as_ref() != Some(&name) || trunks.is_empty() {
                trunks.extend(self.base_heads(&name)?.into_iter().map(|head| (name.clone(), head)));
            }
        }
        trunks.dedup();
        Ok(trunks)
    }

    /// The first of those that share the most history with HEAD, and the last commit that they share.
    fn nearest<'a>(&self, trunks: &'a [(String, Sha)]) -> Result<Option<(&'a str, Sha)>> {
        let mut nearest: Option<(&str, Sha)> = None;
        for (name, head) in trunks {
            let Some(fork) = self.merge_base("HEAD", head)? else { continue };
            let is_nearer = match &nearest {
                Some((_, known)) => *known != fork && self.is_ancestor(known, &fork)?,
                None => true,
            };
            if is_nearer {
                nearest = Some((name, fork));
            }
        }
        Ok(nearest)
    }
}

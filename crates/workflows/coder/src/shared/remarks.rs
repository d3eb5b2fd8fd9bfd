//! What a maintainer would want pointed out in a branch, for its pull request and the closing summary.

use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_files::phrase::first_few;
use workhorse_kit::remarks;

use super::branches::named_repo;
use super::text::{bullets, literal};

const SHOWN: usize = 20;

/// Each remark is a line of text that starts with its repository's name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Remarks(Vec<String>);

impl Remarks {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub(crate) fn for_pull_request(&self) -> Option<String> {
        (!self.is_empty())
            .then(|| format!("Worth a look:\n\n{}", bullets(self.lines().map(|line| literal(&line)))))
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        first_few(self.0.iter().map(|line| line.replace(char::is_control, " ")), SHOWN).into_iter()
    }
}

/// Whole lines, or nothing.
impl fmt::Display for Remarks {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.is_empty() {
            writeln!(f, "Worth a look:")?;
        }
        self.lines().try_for_each(|line| writeln!(f, "  {line}"))
    }
}

/// The remarks on what the branch that is checked out has beyond `base`.
#[node]
pub(crate) fn list_remarks(at: &Paths, repo: &str, base: &str) -> Result<Remarks> {
    let git = named_repo(at, repo)?.git.with_base(Some(base));
    let Some(head) = git.head()? else { return Ok(Remarks::default()) };
    let found = remarks::between(&git, &git.trunk_base()?, &head)?;
    Ok(Remarks(found.iter().map(|remark| format!("{repo}: the work {remark}")).collect()))
}

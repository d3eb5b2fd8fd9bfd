//! `--pr`: pushing a task's branch, and proposing it. Nothing is merged.

use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::prelude::*;
use workhorse_kit::forge::{NewPull, Offline};
use workhorse_kit::git::{Remote, Repo, Sha};
use workhorse_kit::workspace::Workspace;

use crate::shared::branches::docs_repo;
use crate::shared::pulls::Hosted;
use crate::shared::text::{bullets, fenced, literal_up_to};
use crate::task::receipt::{Account, Receipt};

/// How much of one thing that an agent says is shown on the host.
pub(crate) const PARAGRAPH: usize = 1500;

/// Where a task's branch is pushed.
pub(crate) enum Destination {
    Host(Box<Hosted>),
    /// A remote with no code host that we can reach.
    Remote {
        git: Repo,
        name: String,
        why: Offline,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Pushed {
    /// The pull request has this address.
    Proposed(String),
    /// There is none, for this reason.
    Only(String),
}

impl Destination {
    pub(crate) fn of(at: &Paths) -> Result<Self> {
        let repo = docs_repo(&Workspace::of(at)?)?;
        Ok(match Hosted::connect(at, &repo.name)? {
            Ok(hosted) => Self::Host(Box::new(hosted)),
            Err(why) => {
                let name = repo.git.main_remote()?;
                let name =
                    name.context("--pr needs a remote to push to; add one with `git remote add origin URL`")?;
                Self::Remote { git: repo.git, name, why }
            }
        })
    }

    pub(crate) fn fetch(&self, branch: &str) -> Result<Option<Sha>> {
        match self {
            Self::Host(hosted) => hosted.fetch(branch),
            Self::Remote { git, name, .. } => Ok(git.fetch(Remote::new(name, None), branch)?),
        }
    }
}

#[node]
pub(super) fn push(at: &Paths, receipt: &Receipt) -> Result<Option<Pushed>> {
    let Receipt { branch, base_branch, commit, account, issue, .. } = receipt;
    ensure!(
        Repo::open(&at.repo_dir)?.branch_head(branch)? == *commit,
        "`{branch}` has changed since it was proved; run `workhorse-coder task --continue {branch} --pr`"
    );
    Ok(Some(match Destination::of(at)? {
        Destination::Host(hosted) => {
            hosted.forge.push(branch)?;
            let body = description(account);
            let new = NewPull::new(branch, base_branch, &account.subject).with_body(&body);
            let opened = hosted.forge.open(&new.closing(*issue))?;
            Exhibit::proposed(at, branch, &opened.pull.url);
            Pushed::Proposed(opened.pull.url)
        }
        Destination::Remote { git, name, why } => {
            git.push(Remote::new(&name, None), branch)?;
            Pushed::Only(why.to_string())
        }
    }))
}

fn description(account: &Account) -> String {
    let literal = |text: &str| literal_up_to(text, PARAGRAPH);
    let plain = |lines: &[String]| lines.iter().map(|line| literal(line)).collect();
    // A proof may hold backticks and line breaks, and must run as it is shown.
    let criteria = account.criteria.iter().map(|it| {
        let (text, proof) = (literal(&it.criterion.text), fenced("sh", &it.criterion.proof));
        format!("{text} This {}:\n{proof}", it.before)
    });
    let lists = [
        ("Proved", criteria.collect()),
        ("Assumed", plain(&account.assumptions)),
        ("Review", plain(&account.findings.lines())),
        ("Worth a look", plain(&account.notes)),
    ];
    let lists = lists.into_iter().filter(|(_, lines): &(_, Vec<_>)| !lines.is_empty());
    let lists = lists.map(|(title, lines)| format!("{title}:\n\n{}", bullets(lines)));
    account.body.split("\n\n").map(literal).chain(lists).collect::<Vec<_>>().join("\n\n")
}

//! What a run of tasks prints at its end.

use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::git::Sha;
use workhorse_process::shell_word as quote;

use super::job::Job;
use super::one::Pushed;
use super::receipt::{Account, Receipt, VERSION};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Summary(pub(super) Vec<Outcome>);

/// What came of one task.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    #[serde(flatten)]
    pub(super) receipt: Receipt,
    /// Where its branch was before the run, if it existed.
    pub(super) was: Option<Sha>,
    pub(super) stat: String,
    pub(super) remote: Option<String>,
    pub(super) pushed: Option<Pushed>,
}

impl Summary {
    pub(super) fn is_success(&self) -> bool {
        self.0.iter().all(Outcome::is_proved)
    }
}

impl Outcome {
    pub(super) fn is_proved(&self) -> bool {
        self.receipt.failure.is_none()
    }

    pub(super) fn stub(job: &Job) -> Self {
        Self::unchanged(job, Account::default())
    }

    /// The work ends at the commit that it started from, and no branch is made for it.
    pub(super) fn unchanged(job: &Job, account: Account) -> Self {
        let receipt = Receipt {
            version: VERSION,
            at: jiff::Timestamp::UNIX_EPOCH,
            branch: job.branch.clone(),
            base_branch: job.base_branch.clone(),
            start: job.start.clone(),
            commit: Some(job.start.clone()),
            failure: None,
            request: job.request.clone(),
            earlier_requests: Vec::new(),
            issue: job.issue,
            account,
            folder: job.folder.clone(),
        };
        Self { receipt, was: None, stat: String::new(), remote: None, pushed: None }
    }

    fn headline(&self) -> String {
        let Receipt { branch, base_branch, commit, failure, request, account, .. } = &self.receipt;
        match (commit, failure) {
            (Some(commit), None) if request.is_none() => {
                let how = if self.was.as_ref() == Some(commit) { "was already" } else { "is now" };
                format!(
                    "`{branch}` {how} up to date with `{base_branch}`, and is proved at {}.",
                    commit.short()
                )
            }
            (Some(commit), None) => {
                format!("Proved, on the branch `{branch}`:\n\n  {} {}", commit.short(), account.subject)
            }
            (Some(_), Some(why)) => {
                format!("the work is not proved. It is kept on the branch `{branch}`.\n\n{why}")
            }
            (None, why) => format!("the task changed no branch.\n\n{}", why.as_deref().unwrap_or_default()),
        }
    }

    /// Each with what it does.
    fn commands(&self) -> Vec<(&'static str, String)> {
        let Receipt { branch, base_branch, commit, request, .. } = &self.receipt;
        let (name, base) = (quote(branch), quote(base_branch));
        let Some(commit) = commit.as_ref() else { return Vec::new() };
        let read =
            if request.is_some() { format!("git show {name}") } else { format!("git diff {base}...{name}") };
        let mut commands = vec![("Read it", read)];
        match (&self.remote, &self.pushed) {
            _ if !self.is_proved() => {
                commands.push(("Go on", format!("workhorse-coder task --continue {name} \"ADVICE\"")));
            }
            (Some(remote), None) => {
                commands.push(("Push it", format!("git push -u {} {name}", quote(remote))));
            }
            (None, None) => commands.push(("Merge it", format!("git merge {name}"))),
            (_, Some(_)) => {}
        }
        commands.extend(match &self.was {
            None => Some(("Discard it", format!("git branch -D {name}"))),
            Some(was) => {
                (was != commit).then(|| ("Undo this", format!("git branch -f {name} {}", was.short())))
            }
        });
        commands
    }

    fn row(&self) -> [String; 3] {
        let Receipt { branch, commit, failure, request, account, .. } = &self.receipt;
        let first_line =
            |text: &str| text.lines().next().unwrap_or_default().chars().take(100).collect::<String>();
        let news = match (failure, &self.pushed) {
            (Some(why), _) if commit.is_none() => {
                format!("{}: {}", first_line(request.as_deref().unwrap_or_default()), first_line(why))
            }
            (Some(why), _) => first_line(why),
            (None, Some(Pushed::Proposed(url))) => format!("{} ({url})", account.subject),
            (None, _) => account.subject.clone(),
        };
        let branch = if commit.is_some() { branch.clone() } else { "(no branch)".into() };
        [branch, if self.is_proved() { "proved" } else { "FAILED" }.into(), news]
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let account = &self.receipt.account;
        f.write_str(&self.headline())?;
        if !self.stat.is_empty() {
            write!(f, "\n\n {}", self.stat.replace('\n', "\n "))?;
        }
        let criteria = account.criteria.iter().filter(|_| self.is_proved());
        let criteria =
            criteria.map(|it| format!("{}\n`{}` {}", it.criterion.text, it.criterion.proof, it.before));
        for (title, lines) in [
            ("Criteria", criteria.collect()),
            ("The builder assumed", account.assumptions.clone()),
            ("Review", account.findings.lines()),
            ("Worth a look", account.notes.clone()),
        ] {
            if !Vec::is_empty(&lines) {
                write!(f, "\n\n{title}:")?;
            }
            lines.iter().try_for_each(|line| write!(f, "\n  - {}", line.replace('\n', "\n    ")))?;
        }
        match &self.pushed {
            Some(Pushed::Proposed(url)) => write!(f, "\n\nPull request: {url}")?,
            Some(Pushed::Only(why)) => write!(f, "\n\nIt is pushed. No pull request was opened: {why}.")?,
            None => {}
        }
        let commands = self.commands();
        f.write_str(if commands.is_empty() { "" } else { "\n" })?;
        commands.iter().try_for_each(|(what, command)| write!(f, "\n{:<11} {command}", format!("{what}:")))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0[..] {
            [] => return f.write_str("There is no issue to take."),
            [only] => return only.fmt(f),
            _ => {}
        }
        let (proved, rows) =
            (self.0.iter().filter(|it| it.is_proved()).count(), self.0.iter().map(Outcome::row));
        let rows: Vec<_> = rows.collect();
        let width = rows.iter().map(|[branch, ..]| branch.chars().count()).max().unwrap_or(0);
        writeln!(f, "{proved} of {} tasks are proved.\n", rows.len())?;
        for [branch, result, news] in rows {
            writeln!(f, "  {branch:<width$}  {result}  {news}")?;
        }
        write!(
            f,
            "\n`workhorse-coder report` has each one's proofs and review, and `git show BRANCH` its commit."
        )
    }
}

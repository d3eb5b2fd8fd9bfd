//! Finding and reading issues, and saying there how they stand.

use workhorse_engine::prelude::*;
use workhorse_kit::forge::Client;

use crate::task::args::LONGEST_REQUEST;
use crate::task::host::{host, is_outage};
use crate::task::job::Job;
use crate::task::plan::{Order, issue_prefix, plan, ready_repo};

/// Which issues a run takes.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    /// Each as `#123` or its URL.
    Named(Vec<String>),
    Labelled {
        label: String,
        watch: bool,
    },
}

impl Source {
    /// Refuses what would stop the run later, before anything is posted.
    pub(crate) fn check(&self, at: &Paths) -> Result<()> {
        ready_repo(at)?;
        let forge = host(at)?.forge;
        if self.label().is_none() {
            for number in self.numbers(&forge)? {
                read(&forge, number, None)?.or_else(|why| bail!(why))?;
            }
        }
        Ok(())
    }

    pub(super) fn label(&self) -> Option<&str> {
        match self {
            Self::Named(_) => None,
            Self::Labelled { label, .. } => Some(label),
        }
    }

    /// The label, if the run keeps looking for it.
    pub(super) fn watched(&self) -> Option<&str> {
        self.label().filter(|_| matches!(self, Self::Labelled { watch: true, .. }))
    }

    fn numbers(&self, forge: &Client) -> Result<Vec<u64>> {
        let number = |name: &String| {
            let slug = forge.slug();
            forge.number_in(name).with_context(|| {
                format!("{name} is not an issue of `{slug}`; run this in a checkout of its repository")
            })
        };
        match self {
            Self::Named(names) => names.iter().map(number).collect(),
            Self::Labelled { label, .. } => Ok(forge.labelled(label)?),
        }
    }
}

/// A watch outlasts an outage.
#[node]
pub(super) fn find_issues(at: &Paths, source: &Source) -> Result<Vec<u64>> {
    match source.numbers(&host(at)?.forge) {
        Err(error) if source.watched().is_some() && is_outage(&error) => {
            warn!("{error:#}");
            Ok(Vec::new())
        }
        found => found,
    }
}

/// The issue's task, or why it cannot be taken.
#[node(stub = Ok(Job::stub()))]
pub(super) fn plan_issue(
    at: &Paths,
    number: u64,
    label: Option<String>,
    on: &str,
) -> Result<Result<Job, String>> {
    let request = match read(&host(at)?.forge, number, label.as_deref())? {
        Ok(request) => request,
        Err(why) => return Ok(Err(why)),
    };
    let order = Order {
        requests: vec![request],
        continued: String::new(),
        on: on.into(),
        pr: true,
        issue: Some(number),
    };
    plan(at, &order)?.pop().context("the issue gave no task").map(Ok)
}

fn read(forge: &Client, number: u64, label: Option<&str>) -> Result<Result<String, String>> {
    let request = match forge.request(number, label)? {
        Ok(request) => request,
        Err(why) => return Ok(Err(why)),
    };
    // Somebody else's pull request does not keep a person from asking for ours.
    let mut pulls = forge.pulls_closing(number)?.into_iter();
    let (url, text) = (request.url, format!("{}\n\n{}", request.title, request.text));
    Ok(match pulls.find(|pull| label.is_some() || pull.branch.starts_with(&issue_prefix(number))) {
        Some(pull) => Err(format!(
            "{url} has the pull request {}; review that and run `workhorse-coder respond {}`, or close it",
            pull.url, pull.number
        )),
        None if text.len() as u64 > LONGEST_REQUEST => {
            Err(format!("{url} has over {LONGEST_REQUEST} bytes of text; sum it up in a new issue"))
        }
        None => Ok(text.trim().to_owned()),
    })
}

#[node]
pub(super) fn set_status(at: &Paths, number: u64, text: &str, has_ended: bool) -> Result<()> {
    Ok(host(at)?.forge.set_status(number, text, has_ended)?)
}

//! The top of the page: the run's status, and what it needs.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;
use workhorse_engine::budget::Amount;

use super::Report;
use super::figures::{date, dollars, length, thousands};
use super::groups::{Groups, Sum, total};
use super::html::{Page, markup};
use crate::summary::{Status, Summary};
use crate::words::{self, count};

pub(super) fn write(page: &mut Page, report: &Report, summary: &Summary, groups: &Groups) {
    let (Report { run, history, .. }, status) = (report, <&str>::from(summary.status));
    markup!(page, "<header><h1>{} <span class='pill {}'>{}</span></h1>", summary.name, status, status);
    let left = run.left_at.map_or_else(
        || format!("as of {}", date(Timestamp::now())),
        |at| format!("{} {}", if summary.status == Status::Stopped { "stopped" } else { "ended" }, date(at)),
    );
    let repo = run.repo_dir.file_name().unwrap_or_default().display();
    markup!(page, "<p class='quiet'>In {} · started {} · {}</p>", repo, date(run.started_at), left);

    tiles(page, report, groups);

    if let Some(text) = summary.reason.as_ref().or(history.summary.as_ref()).filter(|text| !text.is_empty()) {
        let title = if summary.reason.is_some() { format!("Why it {status}") } else { "Result".into() };
        notice(page, status, &title, text);
    }
    if !summary.stages.is_empty() {
        let lines = summary
            .stages
            .iter()
            .map(|stage| words::joined([stage.work(), Some(stage.at.clone()), Some(stage.doing())], " · "));
        let title = if summary.status == Status::Dead { "Where its process died" } else { "Where it is" };
        notice(page, status, title, &words::joined(lines.map(Some), "\n"));
    }
    for question in &summary.questions {
        notice(page, "waiting", &format!("It asks, in {}", question.path), &question.text);
    }
    caveats(page, report);

    markup!(page, "<details class='settings'><summary>Agents and params</summary>");
    page.facts(&settings(report));
    markup!(page, "</details></header>");
}

fn tiles(page: &mut Page, Report { run, history, .. }: &Report, groups: &Groups) {
    let timed = |time| (!history.processes.is_empty()).then(|| length(time));
    let tiles = [
        ("Running time", timed(total(&history.processes)), None),
        ("Agent time", timed(Sum::of(groups.turns()).time), None),
        ("Turns", Some(thousands(run.launches)), run.budget.turns.map(thousands)),
        ("Tokens", words::tokens(&run.used).map(thousands), None),
        (
            "Cost",
            Some(dollars(&run.used).unwrap_or("not reported".into())),
            run.budget.usd.map(Amount::shown),
        ),
    ];
    markup!(page, "<dl class='tiles'>");
    for (name, value, budget) in tiles {
        if let Some(value) = value {
            let budget = budget.map(|budget| format!(" of {budget}")).unwrap_or_default();
            markup!(page, "<div><dt>{}</dt><dd>{}<small>{}</small></dd></div>", name, value, budget);
        }
    }
    markup!(page, "</dl>");
}

fn notice(page: &mut Page, tone: &str, title: &str, text: &str) {
    markup!(page, "<div class='notice {}'><h3>{}</h3><pre>{}</pre></div>", tone, title, text);
}

fn caveats(page: &mut Page, Report { history, .. }: &Report) {
    if history.launches.iter().any(|launch| launch.cli.as_deref() == Some("script")) {
        markup!(
            page,
            "<p class='quiet'>A script stood in for the agent, so this run says nothing of a model's work.</p>"
        );
    }
    if history.processes.is_empty() {
        markup!(
            page,
            "<p class='caveat'>The run's history.jsonl is missing, and with it the times and the path.</p>"
        );
    }
    if history.damaged_lines > 0 {
        let lines = count(history.damaged_lines, "line");
        markup!(
            page,
            "<p class='caveat'>{} of history.jsonl could not be read, so steps may be missing.</p>",
            lines
        );
    }
}

fn settings(Report { dir, run, history, .. }: &Report) -> Vec<(String, String)> {
    let agents: BTreeSet<String> = history
        .launches
        .iter()
        .map(|launch| words::joined([launch.cli.clone(), launch.model.clone()], " "))
        .collect();
    let own = [
        ("Agents", words::joined(agents.into_iter().map(Some), ", ")),
        ("Profile", run.profile.clone().unwrap_or_default()),
        ("Run directory", dir.display().to_string()),
    ];
    let params = run.inputs.iter().map(|(name, value)| match value {
        Value::Null => (&**name, String::new()),
        Value::String(text) => (&**name, words::without_credentials(text)),
        other => (&**name, other.to_string()),
    });
    let given = own.into_iter().chain(params).filter(|(_, value)| !value.is_empty());
    given.map(|(name, value)| (name.to_owned(), value)).collect()
}

//! The page: the runs, sorted by what they are to their owner, and given to a template that escapes.

use std::cmp::Reverse;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tera::Tera;
use workhorse_engine::budget::Amount;
use workhorse_engine::gate::Opening;
use workhorse_runs::{FileDiff, Question, Status, Summary, Work, words};

use crate::{PageState, act};

/// Its ending is what turns escaping on.
const NAME: &str = "page.html";
/// How many runs that have ended are shown, newest first.
const MOST_ENDED: usize = 30;

pub(crate) struct Template(Tera);

impl Template {
    pub(crate) fn new() -> Result<Self> {
        let mut tera = Tera::default();
        tera.add_raw_template(NAME, include_str!("page.html"))?;
        Ok(Self(tera))
    }
}

pub(crate) fn render(state: &PageState) -> Result<String> {
    let mut runs: Vec<_> = state.dirs()?.filter_map(|dir| Summary::read(&dir, false)).collect();
    // By a time that does not change, so that nothing jumps while it is being read.
    runs.sort_by_key(|run| Reverse(run.started_at));
    let mut ended = 0;
    runs.retain(|run| {
        let has_ended = matches!(run.status, Status::Done | Status::Failed);
        ended += usize::from(has_ended);
        !has_ended || ended <= MOST_ENDED
    });

    let those = |wanted: &[Status]| -> Vec<Value> {
        runs.iter().filter(|run| wanted.contains(&run.status)).map(run_of).collect()
    };
    let questions =
        runs.iter().flat_map(|run| run.questions.iter().map(move |asked| question_of(run, asked)));
    let replies = runs.iter().flat_map(|run| &run.stages).filter_map(|stage| stage.reply_file.as_ref());
    let work = runs.iter().flat_map(|run| run.work.iter().map(move |work| work_of(run, work)));
    let mut shown = json!({
        "name": state.name,
        "questions": questions.collect::<Vec<_>>(),
        "replies": replies.collect::<Vec<_>>(),
        "halted": those(&[Status::Dead, Status::Stopped, Status::Failed, Status::Damaged]),
        "work": work.collect::<Vec<_>>(),
        "running": those(&[Status::Live, Status::Waiting]),
        "done": those(&[Status::Done]),
        "older": ended.saturating_sub(MOST_ENDED),
    });
    mask(&mut shown);
    shown["key"] = state.key.as_str().into();
    Ok(state.template.0.render(NAME, &tera::Context::from_serialize(&shown)?)?)
}

fn question_of(run: &Summary, question: &Question) -> Value {
    let (opening, details) =
        Opening::split(&question.text).unwrap_or_else(|| (Opening::default(), question.text.clone()));
    json!({
        "id": act::id_of(run, question),
        "run": run.name,
        "about": question.work_id.as_ref().unwrap_or(&run.name),
        "asked": opening.question,
        "choices": opening.choices,
        // What is accepted or seen to is listed there.
        "needs_details": opening.chosen("a").is_none(),
        "text": details,
        "is_live": run.pid.is_some(),
    })
}

fn work_of(run: &Summary, Work { ready, exhibit, .. }: &Work) -> Value {
    let files = FileDiff::all_in(&exhibit.diff);
    let is_link = |url: &str| ["https://", "http://"].iter().any(|scheme| url.starts_with(scheme));
    let pulls = exhibit.pull_requests.iter().map(|url| json!({ "url": url, "is_link": is_link(url) }));
    let images = exhibit.images.iter().map(|(caption, file)| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("run", &*run.name), ("name", &name)])
            .finish();
        json!({ "caption": caption, "query": query })
    });
    let facts = exhibit.facts.iter().map(|(name, value)| json!({ "name": name, "value": value }));
    let named = [&*run.name, &exhibit.title, exhibit.work_id.as_deref().unwrap_or_default()].join("\0");
    json!({
        "id": hex::encode(&Sha256::digest(named)[..8]),
        "run": run.name,
        "title": exhibit.title,
        "is_ready": ready,
        "size": FileDiff::size(&files),
        "branch": exhibit.branch,
        "pulls": pulls.collect::<Vec<_>>(),
        "remarks": exhibit.remarks,
        "columns": exhibit.columns,
        "rows": exhibit.rows,
        "facts": facts.collect::<Vec<_>>(),
        "images": images.collect::<Vec<_>>(),
        "files": files,
    })
}

fn run_of(run: &Summary) -> Value {
    let stages = run
        .stages
        .iter()
        .map(|stage| json!({ "work": stage.work(), "doing": stage.doing(), "action": stage.action }));
    let dollars = run.usage.total_cost_usd;
    let meters = [
        run.budget
            .usd
            .map(|limit| json!({ "used": dollars.unwrap_or(0.0), "limit": limit, "of": limit.shown() })),
        run.budget.turns.map(|limit| json!({ "used": run.turns, "limit": limit, "of": limit.shown() })),
    ];
    json!({
        "name": run.name,
        "status": run.status,
        "reason": run.reason,
        "result": run.result,
        "spent": words::spent(run.turns, &run.usage, run.budget).unwrap_or("no finished turn".into()),
        "moved": run.moved_at.map(|at| words::between(at, Timestamp::now())),
        "stages": stages.collect::<Vec<_>>(),
        "meters": meters.into_iter().flatten().collect::<Vec<_>>(),
        "counts_money": run.budget.usd.is_some() || (dollars.is_some() && run.budget.turns.is_none()),
    })
}

/// Masks the secrets in every text, so that no part of the page can be forgotten.
fn mask(value: &mut Value) {
    match value {
        Value::String(text) => *text = words::plain(text),
        Value::Array(items) => items.iter_mut().for_each(mask),
        Value::Object(fields) => fields.values_mut().for_each(mask),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

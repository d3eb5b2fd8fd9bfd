//! Turns the run's events into spans and log records.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::{Value, json};
use tracing::Level;
use workhorse_engine::Labels;
use workhorse_engine::event::{Event, TurnEvent, Wait};
use workhorse_engine::run::Position;
use workhorse_kit::git::Repo;
use workhorse_runs::words::without_credentials;

use super::Outcome;
use super::otlp::{self, Attributes, EndedSpan, LogRecord, Span, attributes};

/// How many spans, and how many log records, may wait to be sent.
const BACKLOG: usize = 4096;

pub(super) struct Recorder {
    trace: u128,
    repo_dir: PathBuf,
    root: Option<Span>,
    /// By scope.
    pub(super) flows: BTreeMap<String, Flow>,
    pub(super) activity: Option<String>,
    pub(super) refuels: u32,
    pub(super) spans: Vec<EndedSpan>,
    pub(super) logs: Vec<LogRecord>,
}

/// One flow in progress.
#[derive(Default)]
pub(super) struct Flow {
    /// The open spans, outermost first.
    pub(super) open: Vec<(Kind, Span)>,
    pub(super) labels: Labels,
    seq: u64,
}

#[derive(PartialEq)]
pub(super) enum Kind {
    State,
    Call,
    Launch { last_output: Timestamp },
    Wait(Wait),
}

impl Flow {
    /// The name of the call in flight, or else of the state.
    pub(super) fn node(&self) -> Option<&Value> {
        self.open.last()?.1.attributes.get("workhorse.node")
    }
}

impl Recorder {
    pub(super) fn new(run: &Position) -> Self {
        let mut recorder = Self {
            trace: fastrand::u128(1..),
            repo_dir: run.repo_dir.clone(),
            root: None,
            flows: BTreeMap::new(),
            activity: None,
            refuels: 0,
            spans: Vec::new(),
            logs: Vec::new(),
        };
        let name = format!("run:{}", run.workflow);
        recorder.root =
            Some(recorder.span(name, None, attributes(json!({ "workhorse.profile": run.profile }))));
        recorder
    }

    pub(super) fn observe(&mut self, scope: &str, event: &Event) {
        match event {
            Event::State { state, seq, labels, because, .. } => {
                self.close(scope, |kind| *kind == Kind::State, json!({ "workhorse.next": state }));
                self.flows.insert(scope.into(), Flow { open: Vec::new(), labels: labels.clone(), seq: *seq });
                let own = json!({ "workhorse.node": state, "workhorse.span_kind": "state" });
                self.open(scope, Kind::State, format!("state:{state}"), own);
                if let Some(because) = because {
                    self.log(scope, Level::INFO, because);
                }
            }
            Event::Began(_, name) => {
                self.open(scope, Kind::Call, name.clone(), json!({ "workhorse.node": name }));
            }
            Event::Ended(..) => self.close(scope, |kind| *kind == Kind::Call, Value::Null),
            Event::Left => {
                self.close(scope, |kind| *kind == Kind::State, Value::Null);
                self.flows.remove(scope);
            }
            Event::Progressed => self.refuels = self.refuels.saturating_add(1),
            Event::Activity(line) => self.log_line(Level::INFO, line, true, None),
            Event::Waiting(wait) | Event::Turn(TurnEvent::Waiting(wait)) => {
                let (kind, gate, question) = describe(wait);
                let own = json!({
                    "workhorse.span_kind": "wait",
                    "workhorse.wait_kind": kind,
                    "workhorse.gate_path": gate,
                    "workhorse.gate_question": question,
                });
                self.open(scope, Kind::Wait(wait.clone()), format!("wait:{kind}"), own);
            }
            Event::WaitOver | Event::Turn(TurnEvent::WaitOver) => {
                self.close(
                    scope,
                    |kind| matches!(kind, Kind::Wait(_)),
                    json!({ "workhorse.wait_outcome": "completed" }),
                );
            }
            Event::Turn(event) => self.turn(scope, event),
            _ => {}
        }
    }

    fn turn(&mut self, scope: &str, event: &TurnEvent) {
        let innermost = self.flows.get_mut(scope).and_then(|flow| flow.open.last_mut());
        let start = innermost.as_ref().map(|(_, span)| span.start);
        if let Some((Kind::Launch { last_output }, _)) = innermost {
            *last_output = Timestamp::now();
        }
        match event {
            TurnEvent::Launched { cli, model, effort, timeout_s, .. } => {
                let own = json!({ "backend": cli, "model": model, "effort": effort, "timeout_s": timeout_s });
                self.open(scope, Kind::Launch { last_output: Timestamp::now() }, "agent_turn".into(), own);
            }
            TurnEvent::Finished { session, usage, failure } => {
                let kind = failure.map(|class| match class {
                    "bad-reply" => "parse",
                    "limit" => "fatal",
                    class => class,
                });
                let result = json!({
                    "session.id": session,
                    "duration_ms": start.map(|start| Timestamp::now().as_millisecond() - start.as_millisecond()),
                    "usage.input_tokens": usage.input_tokens,
                    "usage.output_tokens": usage.output_tokens,
                    "usage.cache_read_input_tokens": usage.cache_read_input_tokens,
                    "usage.cache_creation_input_tokens": usage.cache_creation_input_tokens,
                    "usage.reasoning_output_tokens": usage.reasoning_output_tokens,
                    "total_cost_usd": usage.total_cost_usd,
                    "error.class": failure,
                    "error.kind": kind,
                });
                self.close(scope, |kind| matches!(kind, Kind::Launch { .. }), result);
            }
            TurnEvent::Action(action) => self.log(scope, Level::INFO, action),
            TurnEvent::Recovery(step, why) => {
                self.mark(scope, step, why);
                self.log(scope, Level::WARN, &format!("{step}: {why}"));
            }
            TurnEvent::Output | TurnEvent::Waiting(_) | TurnEvent::WaitOver => {}
        }
    }

    /// A line that does not say which flow it is from counts as the innermost one's.
    pub(super) fn log_line(&mut self, level: Level, text: &str, is_activity: bool, event: Option<&str>) {
        let scope = self.flows.keys().next_back().cloned().unwrap_or_default();
        if is_activity {
            self.activity = Some(text.to_owned());
        }
        if let Some(event) = event {
            self.mark(&scope, event, text);
        }
        self.log(&scope, level, text);
    }

    pub(super) fn finish(&mut self, outcome: &Outcome) {
        let is_cut = matches!(outcome, Outcome::Reload).then_some("reload");
        for (_, flow) in std::mem::take(&mut self.flows).into_iter().rev() {
            for (kind, span) in flow.open.into_iter().rev() {
                let outcome = matches!(kind, Kind::Wait(_)).then_some("interrupted");
                self.end(span, json!({ "workhorse.cut": is_cut, "workhorse.wait_outcome": outcome }));
            }
        }
        let Some(mut root) = self.root.take() else { return };
        if let Outcome::Failed { class, reason } = outcome {
            root.error = Some(reason.clone());
            root.attributes.extend(attributes(json!({ "error.class": class, "error.kind": "fatal" })));
        }
        // The last word matters most, so it takes a place even in a full backlog.
        self.spans.truncate(BACKLOG - 1);
        self.end(root, json!({ "workhorse.terminal": outcome.word() }));
    }

    fn open(&mut self, scope: &str, kind: Kind, name: String, own: Value) {
        let parent = self.innermost(scope).map(|span| span.id);
        let flow = self.flows.entry(scope.into()).or_default();
        let mut all = attributes(json!({
            "workhorse.node": flow.node(),
            "workhorse.seq": flow.seq,
            "workhorse.depth": scope.matches('/').count(),
            "activity": self.activity,
        }));
        all.extend(flow.labels.iter().map(|(name, value)| ((*name).to_owned(), json!(value))));
        all.extend(attributes(own));
        let span = self.span(name, parent, all);
        self.flows.entry(scope.into()).or_default().open.push((kind, span));
    }

    /// Ends the innermost span of a kind, with any that are still open inside it.
    fn close(&mut self, scope: &str, is_meant: impl Fn(&Kind) -> bool, result: Value) {
        let Some(Flow { open, .. }) = self.flows.get_mut(scope) else { return };
        let Some(index) = open.iter().rposition(|(kind, _)| is_meant(kind)) else { return };
        let mut result = Some(result);
        for (_, span) in open.split_off(index) {
            self.end(span, result.take().unwrap_or_default());
        }
    }

    fn span(&self, name: String, parent: Option<u64>, mut attributes: Attributes) -> Span {
        attributes.extend(self.git("start"));
        Span { id: fastrand::u64(1..), parent, name, start: Timestamp::now(), attributes, ..Span::default() }
    }

    fn end(&mut self, mut span: Span, result: Value) {
        if self.spans.len() < BACKLOG {
            span.attributes.extend(attributes(result).into_iter().chain(self.git("end")));
            self.spans.push(span.end(self.trace));
        }
    }

    fn mark(&mut self, scope: &str, name: &str, why: &str) {
        if let Some((_, span)) = self.flows.get_mut(scope).and_then(|flow| flow.open.last_mut()) {
            span.events.push((Timestamp::now(), name.to_owned(), why.to_owned()));
        }
    }

    fn log(&mut self, scope: &str, level: Level, text: &str) {
        if let Some(span) = self.innermost(scope).filter(|_| self.logs.len() < BACKLOG) {
            let node = attributes(json!({ "node": span.attributes.get("workhorse.node") }));
            self.logs.push(otlp::log_record(level, text, &node, self.trace, span.id));
        }
    }

    /// The span in progress in this scope, or else in its callers.
    fn innermost(&self, scope: &str) -> Option<&Span> {
        let mut scopes = std::iter::successors(Some(scope), |scope| Some(scope.rsplit_once('/')?.0));
        scopes.find_map(|scope| Some(&self.flows.get(scope)?.open.last()?.1)).or(self.root.as_ref())
    }

    fn git(&self, when: &str) -> Attributes {
        let Ok(Some(repo)) = Repo::find(&self.repo_dir) else { return Attributes::new() };
        attributes(json!({
            format!("git.head.{when}"): repo.head().ok().flatten(),
            format!("git.branch.{when}"): repo.current_branch().ok().flatten(),
            format!("git.origin.{when}"): repo.origin_url().ok().flatten().map(|url| without_credentials(&url)),
        }))
    }
}

/// A wait's kind, and the file and text of a question.
pub(super) fn describe(wait: &Wait) -> (&'static str, Option<String>, Option<&str>) {
    match wait {
        Wait::Operator { path, question } | Wait::Budget { path, question, .. } => {
            ("operator", Some(path.to_string_lossy().into()), Some(question))
        }
        Wait::Reply(_) => ("reply", None, None),
        Wait::Cap(_) => ("cap", None, None),
        Wait::Retry(_) => ("retry", None, None),
        Wait::Reframe(_) => ("reframe", None, None),
        Wait::Timer(_) => ("timer", None, None),
    }
}

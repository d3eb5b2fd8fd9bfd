//! Heartbeats and gauges, read off the spans that are open. A span is sent only when it ends, so these
//! are how a dashboard knows where a live run is.

use jiff::Timestamp;
use serde_json::json;
use workhorse_engine::event::{Wait, is_below};

use super::otlp::{self, Attributes, Metric, attributes};
use super::spans::{Flow, Kind, Recorder, describe};

/// A metric's name, less its prefix, and its attributes.
type Series = (&'static str, Attributes);

pub(super) struct Meter {
    since: Timestamp,
    /// The counters that are rising, with their totals.
    beats: Vec<(Series, f64)>,
    /// The flags that the last reading showed as 1.
    raised: Vec<Series>,
}

/// What is going on at one moment.
#[derive(Default)]
struct Reading {
    beating: Vec<Series>,
    raised: Vec<Series>,
    gauges: Vec<(Series, f64)>,
}

impl Meter {
    pub(super) fn new() -> Self {
        Self { since: Timestamp::now(), beats: Vec::new(), raised: Vec::new() }
    }

    pub(super) fn beat(&mut self, run: &Recorder) {
        let so_far =
            |series: &Series| self.beats.iter().find(|(other, _)| other == series).map_or(0.0, |beat| beat.1);
        let beats = Reading::of(run).beating.into_iter().map(|series| (so_far(&series) + 1.0, series));
        self.beats = beats.map(|(total, series)| (series, total)).collect();
    }

    /// Whether a wait has begun or ended since the last [`read`](Self::read).
    pub(super) fn has_news(&self, run: &Recorder) -> bool {
        let waits = |raised: &[Series]| {
            raised.iter().filter_map(|(_, point)| point.get("wait_id").cloned()).collect::<Vec<_>>()
        };
        waits(&self.raised) != waits(&Reading::of(run).raised)
    }

    pub(super) fn read(&mut self, run: &Recorder) -> Vec<Metric> {
        let Reading { raised, gauges, .. } = Reading::of(run);
        let mut lowered = std::mem::replace(&mut self.raised, raised);
        lowered.retain(|series| !self.raised.contains(series));
        let flags =
            lowered.iter().map(|series| (series, 0.0)).chain(self.raised.iter().map(|series| (series, 1.0)));
        let gauges = flags.chain(gauges.iter().map(|(series, value)| (series, *value)));
        let gauges =
            gauges.map(|((name, point), value)| otlp::gauge(&format!("workhorse.{name}"), point, value));

        let refuels = (run.refuels > 0).then(|| (("gas.refuels", Attributes::new()), f64::from(run.refuels)));
        let counters = self.beats.iter().chain(&refuels);
        let counters = counters.map(|((name, point), total)| {
            otlp::counter(&format!("workhorse.{name}"), point, self.since, *total)
        });
        gauges.chain(counters).collect()
    }
}

impl Reading {
    fn of(run: &Recorder) -> Self {
        let mut reading = Self::default();
        let is_caller = |scope: &str| run.flows.keys().any(|other| is_below(other, scope));
        for (_, flow) in run.flows.iter().filter(|(scope, _)| !is_caller(scope)) {
            reading.add(flow, run.activity.as_deref());
        }
        reading
    }

    fn add(&mut self, flow: &Flow, activity: Option<&str>) {
        let now = Timestamp::now();
        let since = |time: Timestamp| now.duration_since(time).as_secs_f64();
        let point = attributes(
            json!({ "node": flow.node(), "activity": activity, "work_id": flow.labels.get("work_id") }),
        );
        let series = |name| (name, point.clone());
        self.beating.push(series("run.heartbeat"));
        self.raised.push(series("node.active"));
        let node = flow.open.iter().rfind(|(kind, _)| matches!(kind, Kind::State | Kind::Call));
        self.gauges.extend(node.map(|(_, span)| (series("node.elapsed_s"), since(span.start))));

        for (kind, span) in &flow.open {
            match kind {
                Kind::Launch { last_output } => {
                    self.beating.push(series("turn.heartbeat"));
                    self.raised.push(series("turn.active"));
                    self.gauges.push((series("turn.elapsed_s"), since(span.start)));
                    self.gauges.push((series("turn.idle_s"), since(*last_output)));
                }
                Kind::Wait(wait) => {
                    let (kind, gate, question) = describe(wait);
                    let mut waiting = point.clone();
                    waiting.extend(attributes(json!({
                        "wait_kind": kind,
                        "wait_id": format!("{:016x}", span.id),
                        "gate_path": gate,
                        "gate_question": question,
                    })));
                    self.raised.push(("wait.active", waiting.clone()));
                    self.gauges.push((("wait.elapsed_s", waiting), since(span.start)));
                    if let Wait::Cap(until) = wait {
                        self.beating.push(series("cap_wait.heartbeat"));
                        self.gauges.push((series("cap_wait.remaining_s"), (-since(*until)).max(0.0)));
                    }
                }
                Kind::State | Kind::Call => {}
            }
        }
    }
}

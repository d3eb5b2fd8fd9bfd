//! When each work item and stage ran, and what held the run up.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use workhorse_engine::history::{Awaited, History, Pause, Span};

use super::figures::{Percent, date, length};
use super::groups::{Group, Groups, stage, total};
use super::html::{Page, markup};
use crate::summary::awaited;
use crate::words;

/// The narrowest bar, as a share of its track. Like bars that are nearer than this become one.
pub(super) const HAIR: f64 = 0.003;
const MOST_TICKS: u32 = 6;

pub(super) fn write(page: &mut Page, history: &History, groups: &Groups) {
    markup!(
        page,
        "<p class='quiet'>Coloured bars are the agent's turns, <i class='key stay'></i> is the workflow's own work \
         and <i class='key wait'></i> is waiting. Time between processes is left out.</p>"
    );
    let axis = Axis(&history.processes);
    chart(page, &axis, "Stage", &groups.stages, true);
    if groups.works.len() > 1 {
        chart(page, &axis, "Work item", &groups.works, false);
    }
    interruptions(page, history);
}

/// A group's name, with its colour if it is a stage's.
pub(super) fn row_heading(page: &mut Page, group: &Group, is_stage: bool) {
    markup!(page, "<tr><th scope='row'>");
    match (is_stage, group.turns.first()) {
        (true, Some(turn)) => markup!(page, "<i class='key c{}'></i>", turn.colour),
        (true, None) => markup!(page, "<i class='key stay'></i>"),
        (false, _) => {}
    }
    markup!(page, "{}</th>", group.name);
}

fn chart(page: &mut Page, axis: &Axis, heading: &str, groups: &[Group], is_stage: bool) {
    markup!(
        page,
        "<div class='card scroll'><table class='chart'><thead><tr><th>{}</th><th><svg class='axis'>",
        heading
    );
    for (share, label) in axis.ticks() {
        markup!(page, "<text x='{}' y='12'>{}</text>", Percent(share), label);
    }
    markup!(page, "</svg></th><th>Time</th></tr></thead><tbody>");
    for group in groups {
        row_heading(page, group, is_stage);
        markup!(page, "<td><svg class='track'>");
        for (share, _) in axis.ticks() {
            markup!(page, "<line x1='{}' x2='{}' y2='100%'/>", Percent(share), Percent(share));
        }
        bars(page, axis, "stay", &group.stays);
        let mut by_colour: BTreeMap<usize, Vec<Span>> = BTreeMap::new();
        for turn in &group.turns {
            by_colour.entry(turn.colour).or_default().extend(turn.launch.span);
        }
        for (colour, spans) in by_colour {
            bars(page, axis, &format!("c{colour}"), &spans);
        }
        bars(page, axis, "wait", &group.waits);
        markup!(page, "</svg></td><td>{}</td></tr>\n", length(group.length()));
    }
    markup!(page, "</tbody></table></div>");
}

fn bars(page: &mut Page, axis: &Axis, class: &str, spans: &[Span]) {
    let mut merged: Vec<(f64, f64)> = Vec::new();
    for (start, end) in spans.iter().map(|span| (axis.share(span.start), axis.share(span.end))) {
        match merged.last_mut() {
            Some((_, last)) if start < *last + HAIR => *last = last.max(end),
            _ => merged.push((start, end)),
        }
    }
    for (start, end) in merged {
        bar(page, class, start.min(1.0 - HAIR), (end - start).max(HAIR));
    }
}

pub(super) fn bar(page: &mut Page, class: &str, start: f64, width: f64) {
    markup!(
        page,
        "<rect class='{}' x='{}' width='{}' y='20%' height='60%'/>",
        class,
        Percent(start),
        Percent(width)
    );
}

/// Each question, usage cap and change of process.
fn interruptions(page: &mut Page, history: &History) {
    let waits = history.waits.iter().filter_map(|Pause { visit, awaited: what, span }| {
        let text = match what {
            Awaited::Answer { question } => format!("Asked: {question}"),
            Awaited::Cap { .. } => format!("Waited for {}", awaited(what)),
            Awaited::Reply { .. } | Awaited::Retry { .. } | Awaited::Timer { .. } => return None,
        };
        let visit = visit.map(|index| &history.visits[index]);
        Some((
            *span,
            words::joined([visit.and_then(|visit| visit.work_id.clone()), Some(stage(visit))], " · "),
            text,
        ))
    });
    let gaps = history.processes.array_windows().map(|[before, after]| {
        let down = Span { start: before.end, end: after.start, is_open: false };
        (down, String::new(), "The run was not running, until it was resumed.".to_owned())
    });
    let mut rows: Vec<_> = waits.chain(gaps).collect();
    if rows.is_empty() {
        return;
    }
    rows.sort_by_key(|(span, ..)| span.start);
    markup!(page, "<div class='card scroll'><table class='text'><thead><tr>");
    markup!(page, "<th>Held up at</th><th>For</th><th>In</th><th>Why</th></tr></thead><tbody>");
    for (span, place, text) in rows {
        markup!(
            page,
            "<tr><td class='tight'>{}</td><td class='tight'>{}</td>",
            date(span.start),
            length(span.length())
        );
        markup!(page, "<td>{}</td><td>{}</td></tr>", place, text);
    }
    markup!(page, "</tbody></table></div>");
}

/// The time in which a process drove the run.
struct Axis<'a>(&'a [Span]);

impl Axis<'_> {
    fn share(&self, time: Timestamp) -> f64 {
        let before = self.0.iter().map(|process| Span { end: process.end.min(time), ..*process }.length());
        self.share_of(before.fold(Duration::ZERO, Duration::saturating_add))
    }

    fn share_of(&self, time: Duration) -> f64 {
        time.div_duration_f64(total(self.0).max(Duration::from_millis(1)))
    }

    /// Round times, clear of the right edge.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        const SECONDS: [u64; 16] =
            [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];
        let mut steps =
            [100, 200, 500].into_iter().chain(SECONDS.map(|step| step * 1000)).map(Duration::from_millis);
        let least = total(self.0) / MOST_TICKS;
        let whole_days = || Duration::from_hours(24 * (1 + least.as_secs() / 86_400));
        let step = steps.find(|step| *step >= least).unwrap_or_else(whole_days);
        let times = (0..).map_while(move |index| step.checked_mul(index));
        let label = |time: Duration| if time.subsec_millis() == 0 { words::span(time) } else { length(time) };
        times.map(move |time| (self.share_of(time), label(time))).take_while(|(share, _)| *share < 0.94)
    }
}

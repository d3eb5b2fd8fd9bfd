//! The graph of each flow that the run entered, with the path that it took.

use std::collections::{BTreeSet, HashMap};

use workhorse_engine::Registry;
use workhorse_engine::graph::{Outline, outline};
use workhorse_engine::history::{Arrival, Visit};
use workhorse_engine::run::Phase;

use super::Report;
use super::groups::stage;
use super::html::{Page, markup};
use super::layout::{Edges, Layout, Route};
use crate::summary;
use crate::words;
use crate::words::count;

// The drawing's measures, in pixels.
const LETTER: usize = 8;
const HEIGHT: usize = 28;
const PITCH: usize = 44;
const RAIL: usize = 10;
/// How far from a state's middle an edge leaves or arrives, and how round its corners are.
const BEND: usize = 5;

pub(super) fn write(page: &mut Page, report: &Report, registry: &Registry) {
    let is_ours = report.run.workflow == registry.name();
    let flows = flows(report, &if is_ours { outline(registry) } else { Vec::new() });
    markup!(page, "<p class='quiet'>Each flow that the run entered, with its path in colour. ");
    if is_ours {
        markup!(page, "A dot marks a state that can end its flow.</p>");
    } else {
        markup!(page, "Only workhorse-{} knows the paths that were not taken.</p>", report.run.workflow);
    }
    markup!(page, "<div class='flows'>");
    for flow in &flows {
        let places = words::joined(flow.places.iter().cloned().map(Some), ", ");
        let places = if places.is_empty() { "the top flow" } else { &places };
        markup!(page, "<figure class='card' id='flow-{}'>", flow.name);
        markup!(page, "<figcaption><b>{}</b> <span class='quiet'>{}</span></figcaption>", flow.name, places);
        Drawing::of(flow).write(page);
        markup!(page, "</figure>\n");
    }
    markup!(page, "</div>");
}

/// One type of flow, over all the times that it ran. An upgrade may have changed it, so it has both what the code
/// declares and what the run did.
#[derive(Default)]
struct Flow<'a> {
    name: &'a str,
    /// The stages that it ran as.
    places: BTreeSet<String>,
    states: Vec<State<'a>>,
    edges: Edges,
}

#[derive(Default)]
struct State<'a> {
    name: &'a str,
    visits: usize,
    /// The flows that it ran.
    sub_flows: BTreeSet<&'a str>,
    finishes: bool,
    /// Whether the run is there now.
    is_current: bool,
}

fn flows<'a>(Report { run, history, .. }: &'a Report, declared: &[Outline]) -> Vec<Flow<'a>> {
    let unfinished = summary::flows(run).filter(|_| run.phase != Phase::Done);
    let last_visit = |(scope, _): (&str, &str)| history.visits.iter().rposition(|visit| visit.scope == scope);
    let current: Vec<usize> = unfinished.filter_map(last_visit).collect();

    let mut flows: Vec<Flow> = Vec::new();
    // The flow and the state that each scope was last seen in.
    let mut places: HashMap<&str, (usize, usize)> = HashMap::new();
    for (index, visit) in history.visits.iter().enumerate() {
        let known = flows.iter().position(|flow| flow.name == visit.flow).unwrap_or_else(|| {
            flows.push(Flow::declared(&visit.flow, declared));
            flows.len() - 1
        });
        places.insert(&visit.scope, (known, flows[known].add(visit, current.contains(&index))));
        let caller = visit.scope.rsplit_once('/').filter(|_| visit.arrival == Arrival::Entered);
        if let Some(&(flow, state)) = caller.and_then(|(scope, _)| places.get(scope)) {
            flows[flow].states[state].sub_flows.insert(&visit.flow);
        }
    }
    flows
}

impl<'a> Flow<'a> {
    /// Its first state is `start`.
    fn declared(name: &'a str, declared: &[Outline]) -> Self {
        let mut flow = Self { name, ..Self::default() };
        flow.state("start");
        let own = || declared.iter().filter(|outline| outline.flow == name);
        for Outline { state, finishes, .. } in own() {
            let index = flow.state(state);
            flow.states[index].finishes = *finishes;
        }
        for (from, to) in own().flat_map(|from| from.targets.iter().map(|to| (from.state, *to))) {
            let edge = (flow.state(from), flow.state(to));
            flow.edges.insert(edge, 0);
        }
        flow
    }

    /// Gives the index of the visit's state.
    fn add(&mut self, visit: &'a Visit, is_current: bool) -> usize {
        let to = self.state(&visit.state);
        let state = &mut self.states[to];
        state.visits = (state.visits + usize::from(visit.arrival != Arrival::Resumed)).max(1);
        state.is_current |= is_current;
        if let Arrival::From(from) = &visit.arrival {
            let from = self.state(from);
            *self.edges.entry((from, to)).or_default() += 1;
        }
        self.places.extend((!visit.scope.is_empty()).then(|| stage(Some(visit))));
        to
    }

    fn state(&mut self, name: &'a str) -> usize {
        self.states.iter().position(|state| state.name == name).unwrap_or_else(|| {
            self.states.push(State { name, ..State::default() });
            self.states.len() - 1
        })
    }
}

impl State<'_> {
    fn times(&self) -> String {
        if self.visits > 1 { format!(" ×{}", self.visits) } else { String::new() }
    }

    /// How many letters it shows.
    fn letters(&self) -> usize {
        let sub_flows: usize = self.sub_flows.iter().map(|name| name.len() + 2).sum();
        self.name.len() + self.times().chars().count() + sub_flows + 2 * usize::from(self.finishes)
    }
}

struct Drawing<'a> {
    flow: &'a Flow<'a>,
    layout: Layout,
    /// The sides of the column of states.
    left: usize,
    right: usize,
    width: usize,
}

impl<'a> Drawing<'a> {
    fn of(flow: &'a Flow) -> Self {
        let layout = Layout::of(flow.states.len(), 0, &flow.edges);
        let rails = layout.routes.values().map(|route| match route {
            Route::Down => 0,
            Route::Left(rail) | Route::Right(rail) => *rail,
        });
        let margin = (rails.max().unwrap_or(0) + 1) * RAIL;
        let right = margin + LETTER * (2 + flow.states.iter().map(State::letters).max().unwrap_or(0).max(14));
        Self { flow, layout, left: margin, right, width: right + margin }
    }

    fn write(&self, page: &mut Page) {
        let Flow { name, states, edges, .. } = self.flow;
        let (width, height) = (self.width, (states.len() - 1) * PITCH + HEIGHT + 4);
        markup!(
            page,
            "<svg width='{}' viewBox='0 0 {} {}' role='group' aria-label='{}'>",
            width,
            width,
            height,
            name
        );
        let mut edges: Vec<_> = edges.iter().collect();
        edges.sort_by_key(|(_, times)| **times);
        for (&(from, to), &times) in edges {
            let (class, line) = (if times > 0 { "edge taken" } else { "edge" }, self.line(from, to));
            let (from, to, times) = (states[from].name, states[to].name, count(times, "time"));
            markup!(
                page,
                "<path class='{}' d='{}'><title>{} → {}, {}</title></path>",
                class,
                line,
                from,
                to,
                times
            );
        }
        for (index, state) in states.iter().enumerate() {
            self.state(page, state, self.middle(index));
        }
        markup!(page, "</svg>");
    }

    fn state(&self, page: &mut Page, state: &State, middle: usize) {
        let class = match state {
            State { is_current: true, .. } => "state taken current",
            State { visits: 1.., .. } => "state taken",
            State { .. } => "state",
        };
        let (left, top, width) = (self.left, middle - HEIGHT / 2, self.right - self.left);
        markup!(page, "<g class='{}'>", class);
        markup!(page, "<rect x='{}' y='{}' width='{}' height='{}' rx='6'/>", left, top, width, HEIGHT);
        markup!(
            page,
            "<text x='{}' y='{}'>{}<tspan>{}</tspan>",
            left + LETTER,
            middle + 4,
            state.name,
            state.times()
        );
        for name in &state.sub_flows {
            markup!(page, " <a href='#flow-{}'>›{}</a>", name, name);
        }
        markup!(page, "</text>");
        if state.finishes {
            markup!(page, "<circle cx='{}' cy='{}' r='3'/>", self.right - RAIL, middle);
        }
        markup!(page, "</g>");
    }

    /// An edge with its arrowhead, as SVG path data.
    fn line(&self, from: usize, to: usize) -> String {
        let (start, end) = (self.middle(from), self.middle(to));
        let along = |side: usize, rail: usize, start: usize, end: usize| {
            let (corner, back) = if rail > side { (rail - BEND, 4) } else { (rail + BEND, -4) };
            let (first, last) =
                if end > start { (start + BEND, end - BEND) } else { (start - BEND, end + BEND) };
            format!(
                "M{side} {start}H{corner}Q{rail} {start} {rail} {first}V{last}Q{rail} {end} {corner} {end}H{side}\
                 m{back} -3L{side} {end}l{back} 3"
            )
        };
        match self.layout.routes[&(from, to)] {
            Route::Down => {
                format!(
                    "M{} {}V{}m-4 -5l4 5l4 -5",
                    self.left.midpoint(self.right),
                    start + HEIGHT / 2,
                    end - HEIGHT / 2
                )
            }
            Route::Right(rail) => {
                along(self.right, self.right + BEND + rail * RAIL, start + BEND, end - BEND)
            }
            Route::Left(rail) => along(self.left, self.left - BEND - rail * RAIL, start - BEND, end + BEND),
        }
    }

    fn middle(&self, state: usize) -> usize {
        self.layout.rows[state] * PITCH + HEIGHT / 2 + 2
    }
}

//! Places a flow's states in one column, and routes its edges beside them.
//!
//! The busiest way through runs straight down from the top. Other edges forward pass on the right and edges back on
//! the left, those to one state on one rail, so no edge ever crosses a state.

use std::collections::BTreeMap;

/// How often each edge was taken, by the indices of its two states.
pub(super) type Edges = BTreeMap<(usize, usize), usize>;

pub(super) struct Layout {
    /// Each state's row.
    pub(super) rows: Vec<usize>,
    /// Each edge's way, by its two states.
    pub(super) routes: BTreeMap<(usize, usize), Route>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// To the next row.
    Down,
    /// Along a rail on the left, counted outward from 1.
    Left(usize),
    Right(usize),
}

impl Layout {
    pub(super) fn of(states: usize, start: usize, edges: &Edges) -> Self {
        let rows = rows(states, start, edges);
        // For each side and target, the first and the last row that its rail must reach.
        let mut reaches: BTreeMap<(bool, usize), (usize, usize)> = BTreeMap::new();
        let side = |(from, to): (usize, usize)| (rows[to] != rows[from] + 1).then(|| rows[to] > rows[from]);
        for &(from, to) in edges.keys() {
            if let Some(is_right) = side((from, to)) {
                let (first, last) = reaches.entry((is_right, to)).or_insert((rows[to], rows[to]));
                (*first, *last) = (rows[from].min(*first), rows[from].max(*last));
            }
        }
        let mut shortest_first: Vec<_> = reaches.iter().collect();
        shortest_first.sort_by_key(|(_, (first, last))| last - first);

        let mut rails: BTreeMap<(bool, usize), usize> = BTreeMap::new();
        for (&key, &(first, last)) in shortest_first {
            // On the right an edge arrives above where one leaves, and on the left below: they may share a row.
            let meets = |other: &(bool, usize)| {
                let (top, bottom) = reaches[other];
                let is_loop = first == last || top == bottom;
                other.0 == key.0
                    && if is_loop { top <= last && first <= bottom } else { top < last && first < bottom }
            };
            let taken = |rail: &usize| rails.iter().any(|(other, used)| used == rail && meets(other));
            let free = (1..=rails.len()).find(|rail| !taken(rail)).unwrap_or(rails.len() + 1);
            rails.insert(key, free);
        }
        let route = |edge: (usize, usize)| match side(edge) {
            None => Route::Down,
            Some(true) => Route::Right(rails[&(true, edge.1)]),
            Some(false) => Route::Left(rails[&(false, edge.1)]),
        };
        let routes = edges.keys().map(|&edge| (edge, route(edge))).collect();
        Self { rows, routes }
    }
}

/// The states that the run went through, each before those that it led to; then the rest, as they are declared.
fn rows(states: usize, start: usize, edges: &Edges) -> Vec<usize> {
    fn descend(state: usize, edges: &Edges, seen: &mut [bool], finished: &mut Vec<usize>) {
        if std::mem::replace(&mut seen[state], true) {
            return;
        }
        let mut taken: Vec<_> =
            edges.range((state, 0)..(state + 1, 0)).filter(|(_, times)| **times > 0).collect();
        // Of two that were taken as often, the one that is declared first ends up higher.
        taken.sort_by_key(|((_, to), times)| (**times, std::cmp::Reverse(*to)));
        for ((_, to), _) in taken {
            descend(*to, edges, seen, finished);
        }
        finished.push(state);
    }
    let (mut seen, mut order) = (vec![false; states], Vec::new());
    descend(start, edges, &mut seen, &mut order);
    order.reverse();
    order.extend((0..states).filter(|state| !seen[*state]));

    let mut rows = vec![0; states];
    for (row, state) in order.into_iter().enumerate() {
        rows[state] = row;
    }
    rows
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_path_taken_runs_straight_down_past_the_states_that_it_missed() {
        let edges = Edges::from([((0, 1), 0), ((1, 0), 0), ((0, 3), 1), ((3, 2), 1)]);
        let Layout { rows, routes } = Layout::of(4, 0, &edges);
        assert_eq!(rows, [0, 3, 2, 1]);
        assert_eq!(
            routes.into_values().collect::<Vec<_>>(),
            [Route::Right(1), Route::Down, Route::Left(1), Route::Down]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn edges_to_different_states_never_run_on_the_same_stretch_of_rail(
            edges in prop::collection::btree_map((0..8_usize, 0..8_usize), 0..3_usize, 0..24),
        ) {
            let Layout { rows, routes } = Layout::of(8, 0, &edges);
            let mut owners = BTreeMap::new();
            for ((from, to), route) in routes.into_iter().filter(|(_, route)| *route != Route::Down) {
                for gap in rows[from].min(rows[to])..rows[from].max(rows[to]) {
                    prop_assert_eq!(*owners.entry((format!("{route:?}"), gap)).or_insert(to), to);
                }
            }
        }
    }
}

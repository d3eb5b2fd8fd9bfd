//! Finds the few new checks or rows that an old one may have become, without trying them all.

use std::collections::{HashMap, VecDeque};

/// A test, and one of its checks or rows.
pub(super) type Place = (usize, usize);

/// How many places are tried from any one list, which keeps the matching linear.
pub(super) const TRIED: usize = 48;
/// How many terms are looked up. The rarest may be the very one that changed.
const TERMS: usize = 3;

/// Places by the terms that they hold, each list in source order.
#[derive(Default)]
pub(super) struct Index<'s>(HashMap<&'s str, VecDeque<Place>>);

impl<'s> Index<'s> {
    pub(super) fn add(&mut self, place: Place, terms: impl Iterator<Item = &'s str>) {
        for term in terms {
            let places = self.0.entry(term).or_default();
            if places.back() != Some(&place) {
                places.push_back(place);
            }
        }
    }

    /// The first places that hold the rarest of these terms. One that is no longer open is forgotten.
    pub(super) fn find<'t>(
        &mut self,
        terms: impl Iterator<Item = &'t str>,
        is_open: impl Fn(Place) -> bool,
    ) -> Vec<Place> {
        let mut terms: Vec<_> = terms.filter_map(|term| Some((self.0.get(term)?.len(), term))).collect();
        terms.retain(|(count, _)| *count > 0);
        terms.sort_unstable();
        terms.dedup();
        let mut found = Vec::new();
        for (_, term) in terms.into_iter().take(TERMS) {
            let Some(places) = self.0.get_mut(term) else { continue };
            let open: Vec<_> =
                std::iter::from_fn(|| places.pop_front()).filter(|it| is_open(*it)).take(TRIED).collect();
            open.iter().rev().for_each(|place| places.push_front(*place));
            found.extend(open);
        }
        found
    }
}

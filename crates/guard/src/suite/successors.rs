//! Which new test each old one has become.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::Test;
use super::file::Role;
use super::index::Index;

/// Pairs tests by what makes them plainly the same: place and name, then body, then name alone.
pub(super) fn plain(old: &[Test], new: &[Test]) -> Vec<Option<usize>> {
    let keys: [fn(&Test) -> String; 5] = [
        |test| format!("{} {} {}", test.path.display(), test.title, test.body),
        |test| format!("{} {}", test.path.display(), test.title),
        |test| {
            if test.role == Role::Module && test.body.is_empty() {
                test.title.clone()
            } else {
                test.body.clone()
            }
        },
        |test| test.title.clone(),
        |test| format!("{} {}", test.path.display(), test.name),
    ];
    let (mut successors, mut free) = (vec![None; old.len()], (0..new.len()).collect::<BTreeSet<_>>());
    for key in keys {
        let mut by_key = HashMap::<_, VecDeque<_>>::new();
        for &at in &free {
            by_key.entry((new[at].role, key(&new[at]))).or_default().push_back(at);
        }
        for (test, successor) in old.iter().zip(&mut successors).filter(|(_, it)| it.is_none()) {
            *successor = by_key.get_mut(&(test.role, key(test))).and_then(VecDeque::pop_front);
            successor.inspect(|at| _ = free.remove(at));
        }
    }
    successors
}

/// Pairs tests that were renamed as they were edited: most of their words are the same.
pub(super) fn alike(old: &[(usize, &Test)], new: &[(usize, &Test)]) -> Vec<(usize, usize)> {
    let words: Vec<_> = new.iter().map(|(_, test)| test.words()).collect();
    let (mut index, mut is_free) = (Index::default(), vec![true; new.len()]);
    for (at, words) in words.iter().enumerate() {
        index.add((at, 0), words.iter().map(String::as_str));
    }
    let mut pairs = Vec::new();
    for (from, test) in old {
        let own = test.words();
        let percent = |at: usize| {
            let shared = own.intersection(&words[at]).count();
            100 * shared / (own.len() + words[at].len() - shared).max(1)
        };
        let near = index.find(own.iter().map(String::as_str), |(at, _)| is_free[at]);
        let best =
            near.into_iter().rev().map(|(at, _)| (percent(at), at)).max_by_key(|(percent, _)| *percent);
        if let Some((_, at)) = best.filter(|(percent, _)| *percent > 50) {
            is_free[at] = false;
            pairs.push((*from, new[at].0));
        }
    }
    pairs
}

impl Test<'_> {
    fn words(&self) -> BTreeSet<String> {
        let names = self.uses.iter().filter(|name| **name != self.name).map(ToString::to_string);
        crate::words::parts(self.name)
            .filter(|it| it != "test")
            .chain(names)
            .chain(self.values.iter().cloned())
            .collect()
    }
}

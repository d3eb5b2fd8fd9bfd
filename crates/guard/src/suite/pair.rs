//! An old check beside a new one that may answer for it.

use super::file::Role;
use super::index::Place;
use super::step::{Doubt, Force};
use super::tokens::{without, words};
use super::{Check, Test};
use crate::Expectation;
use crate::words::lines_not_in;

pub(super) struct Pair<'s, 'a> {
    pub(super) was: &'s Check<'a>,
    pub(super) now: &'s Check<'a>,
    pub(super) from: &'s Test<'a>,
    pub(super) to: &'s Test<'a>,
    /// Where the new one is.
    pub(super) place: Place,
}

impl Pair<'_, '_> {
    pub(super) fn is_verbatim(&self) -> bool {
        self.was.spelling == self.now.spelling
    }

    /// Whether the new one is as sure to be reached, and to count.
    pub(super) fn is_as_sure(&self) -> bool {
        let Self { was, now, from, to, .. } = self;
        // A table that gains a case may need a condition for it.
        let is_hedged = now.hedges > was.hedges
            && (from.name, was.through, was.repeats) == (to.name, now.through, now.repeats)
            && to.rows.len() <= from.rows.len();
        // What the old assertion called to get its result is no helper that asserts in its place.
        let is_the_subject = was.through.is_none() && now.through.is_some_and(|it| was.subjects.contains(it));
        // A test that plans as many assertions as before fails if a condition leaves one out.
        let is_counted =
            from.plan().is_some() && from.plan() == to.plan() && to.checks.len() <= from.checks.len();
        (now.doubt.is_none() || now.doubt == was.doubt || is_counted && now.doubt == Some(Doubt::Conditional))
            && (!is_hedged || is_counted)
            && !is_the_subject
            && match now.force {
                Force::Required => true,
                // What a helper asserted on the way before cannot also answer for something else.
                Force::Incidental => {
                    was.through == now.through || now.through.is_some_and(|it| !from.names.contains(it))
                }
                Force::Smoke => was.force == Force::Smoke,
                // A call that the test made before is what it tests, and no helper.
                Force::Opaque => {
                    was.force == Force::Opaque || now.through.is_some_and(|it| !from.names.contains(it))
                }
            }
    }

    pub(super) fn is_looser(&self) -> bool {
        self.now.is_looser_than(self.was) || self.is_normalised()
    }

    /// What to tell a reviewer, unless the check has only moved into a table or a helper that was read.
    pub(super) fn expectation(&self) -> Option<Expectation> {
        let Self { was, now, from, to, .. } = self;
        let [before, after] = [was, now].map(|check| check.all_values());
        let (gone, come) = (without(&before, &after), without(&after, &before));
        let is_moved = now.repeats != was.repeats
            || (now.through != was.through && now.force != Force::Opaque && gone.is_empty());
        if !was.is_required() || is_moved || (to.role != Role::Test && now.through.is_some()) {
            None
        } else if was.written != now.written && !self.is_verbatim() {
            Some(to.expectation(was.written, now.written))
        } else {
            let old = lines_with(&gone, was.context, from.written, to.written)?;
            Some(to.expectation(&old, &lines_with(&come, now.context, to.written, from.written)?))
        }
    }
}

/// The lines of a `test` that are in `context` and hold one of these values, and that its `other` version lacks.
fn lines_with(values: &[String], context: &str, test: &str, other: &str) -> Option<String> {
    let mut lines = lines_not_in(test, other);
    lines.retain(|line| {
        context.lines().map(str::trim).any(|it| it.len() > 2 && (line.contains(it) || it.contains(line)))
    });
    lines.retain(|line| !other.contains(line) && words(line).any(|word| values.contains(&word)));
    (!lines.is_empty()).then(|| lines.join(" "))
}

impl Test<'_> {
    /// The argument of its `t.plan`.
    pub(super) fn plan(&self) -> Option<&str> {
        self.body.split_once(". plan (")?.1.split(')').next()
    }

    pub(super) fn expectation(&self, was: &str, now: &str) -> Expectation {
        Expectation { path: self.path.into(), test: self.title.clone(), was: was.into(), now: now.into() }
    }
}

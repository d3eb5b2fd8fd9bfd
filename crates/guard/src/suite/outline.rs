//! What a test does, apart from what it asserts on the way. A test that does the same and asserts more makes it needless.

use std::collections::{BTreeSet, HashMap};

use super::Test;
use super::file::{File, Unit};
use super::step::Force;
use super::tokens::{Class, Token, inside, pieces, spelling, split};

#[derive(Default)]
pub(super) struct Outline {
    /// The body without its assertions.
    pub(super) actions: String,
    /// Each assertion, and how many tokens of the actions come before it.
    assertions: BTreeSet<(usize, String)>,
}

impl Outline {
    pub(super) fn of(file: &File, unit: &Unit) -> Self {
        let required = unit.steps.iter().filter(|it| it.force == Some(Force::Required));
        let is_whole = |tokens: &[Token]| !tokens.windows(3).any(|it| link(it).is_some());
        let lengths: HashMap<_, _> = required
            .filter(|it| is_whole(file.at(&it.span)))
            .map(|it| (it.span.start, it.span.len()))
            .collect();
        let (mut actions, mut assertions, mut at) = (Vec::new(), BTreeSet::new(), unit.body.start);
        while let rest @ [first, ..] = file.at(&(at..unit.body.end)) {
            let whole = lengths.get(&at).map(|length| (*length, spelling(file.at(&(at..at + length)))));
            if let Some((length, assertion)) = whole.or_else(|| link(rest)) {
                assertions.insert((actions.len(), assertion));
                at += length.max(1);
            } else {
                actions.extend((!first.is(", ;")).then_some(*first));
                at += 1;
            }
        }
        Self { actions: spelling(&actions), assertions }
    }
}

/// The length and spelling of the `.expect(…)` that the tokens start with. It is one assertion in a chain of them.
fn link(tokens: &[Token]) -> Option<(usize, String)> {
    let [dot, name, open, ..] = tokens else { return None };
    (dot.is(".") && name.is("expect") && open.is("(")).then_some(())?;
    let group = pieces(&tokens[2..]).next()?;
    let text = match split(inside(group).unwrap_or_default(), ",")[..] {
        // The case of a header's name does not count.
        [[header], value] if header.class == Class::Text && value[0].class == Class::Text => {
            format!("{} {}", header.text.to_lowercase(), spelling(value))
        }
        _ => spelling(group),
    };
    Some((2 + group.len(), text))
}

impl Test<'_> {
    /// Whether it asserts all that `other` does, in the same surroundings. Their actions are the same.
    pub(super) fn includes(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|it| it.title.strip_suffix(it.name).unwrap_or_default());
        let is_marked_alike =
            |(marker, _): &(super::Marker, bool)| other.markers.iter().any(|(it, _)| it.covers(marker));
        (own == theirs || own.starts_with(theirs) && !other.uses_its_group)
            && !other.outline.assertions.is_empty()
            && other.outline.assertions.is_subset(&self.outline.assertions)
            && other.rows.iter().all(|row| self.rows.iter().any(|it| it.spelling == row.spelling))
            && self.markers.iter().all(is_marked_alike)
    }
}

//! What a `return` or a `continue` keeps from being asserted.

use std::collections::BTreeSet;

use super::{Body, Within};
use crate::suite::claim::{Claim, Relation};
use crate::suite::tables::list_in;
use crate::suite::tokens::{Token, bare, spelling, split};

impl<'a> Body<'_, 'a> {
    pub(super) fn exit(&mut self, within: &Within) {
        let head = within.condition.as_ref().map_or(&[][..], |(span, _)| self.file.at(span));
        let condition = bare(split(head, ";").pop().unwrap_or_default());
        if !self.has_asserted_in(within) {
            self.exits +=
                split(condition, "or ||").into_iter().map(|it| self.ways(bare(it))).sum::<usize>().max(1);
        } else if let Some(sides) = compared(&Claim::of_condition(condition, false)) {
            let mut in_branch = self.found.steps.iter().skip(within.steps_before);
            if !in_branch.any(|it| compared(&it.claim).as_ref() == Some(&sides)) {
                self.dodged.push(sides);
            }
        }
    }

    /// How many exits stand between the start and an assertion of this claim.
    pub(super) fn exits_before(&self, claim: &Claim) -> usize {
        self.exits + self.dodged.iter().filter(|it| compared(claim).as_ref() == Some(it)).count()
    }

    /// For how many values a condition holds: as many as the list has that it looks in, or else one.
    fn ways(&self, condition: &[Token<'a>]) -> usize {
        let list = match (&split(condition, "in")[..], &split(condition, ".")[..]) {
            ([item, list], _) if !item.iter().any(|it| it.is("not")) => *list,
            (_, [list, [verb, ..]]) if verb.is("includes contains") && !list[0].is("!") => *list,
            _ => return 1,
        };
        let given = |name: &str| {
            self.locals
                .get(name)
                .or_else(|| self.file.bindings.iter().rfind(|it| it.name == name).map(|it| &it.value))
        };
        let named = if let [name] = list { given(name.text) } else { None };
        list_in(named.map_or(list, |span| self.file.at(span))).map_or(1, |items| split(items, ",").len())
    }
}

/// The two things that a claim holds to be equal, in any order.
fn compared(claim: &Claim) -> Option<BTreeSet<String>> {
    (claim.relation == Relation::Exact && claim.sides.len() == 2)
        .then(|| claim.sides.iter().map(|side| spelling(side)).collect())
}

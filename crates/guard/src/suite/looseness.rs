//! Whether an assertion lets through what the one before it would have stopped.

use std::collections::BTreeSet;

use super::Check;
use super::check::PLUMBING;
use super::claim::{Claim, Relation};
use super::tokens::{Chain, Class, Token, holds, is_at, spelling, values};
use crate::among;
use crate::words::parts;

/// Errors that stand for many others, the broadest last.
const BROAD: [&str; 3] = ["RuntimeException", "Exception Error object Object", "BaseException Throwable"];
/// What matches any value in its place.
const WILDCARDS: &str = "ANY Anything anything any anyString anyInt anyLong anyBoolean AnythingOfType _";
/// What makes a comparison blind to some differences.
const BLURS: &str = "objectContaining arrayContaining stringContaining stringMatching atLeast atLeastOnce atMost lower \
    upper casefold toLowerCase toUpperCase ToLower to_lowercase strtolower EqualFold equalsIgnoreCase bool Boolean \
    sorted sort toSorted set round keys";
/// What does so when both sides gain it. On one side, it is how a test follows a new line end.
const TRIMS: &str =
    "strip lstrip rstrip trim trimEnd trimStart trim_end trim_start TrimSpace rtrim split splitlines";
/// The words of a name that has a comparison pass over something.
const OVERLOOKS: &str = "ignore ignoring excluding equate filter";
/// What gives a value in place of a failure, and what it replaces.
const FALLBACKS: &str = "unwrap_or unwrap_or_default unwrap_or_else orElse";
const UNWRAPS: &str = "unwrap expect get orElseThrow";
/// Patterns that nearly any text matches.
const MATCH_ALL: &str = r".* .+ ^.*$ ^.* (?s).* (?s).+ [\s\S]* /.*/ /.+/ /./ /.*/s /^/ /[\s\S]*/";
/// The words of a name that looks for a part or a pattern.
const MATCHERS: &str = "regex regexp contains match matches starts ends";
const BLURRING_VERBS: &str = "ignoring canonicalizing any elements";
/// A tolerance below this only allows for rounding.
const ROUNDING: f64 = 0.01;

impl Check<'_> {
    pub(super) fn is_looser_than(&self, was: &Self) -> bool {
        let (old, new) = (&*was.claim, &*self.claim);
        if (new.is_circular && !old.is_circular) || (new.is_a_tick && !old.is_a_tick) {
            return true;
        }
        if was.spelling == self.spelling {
            return false;
        }
        let is_alike = was.repeats == self.repeats && was.through == self.through;
        self.demands_less_than(was)
            || self.count(MATCH_ALL) > was.count(MATCH_ALL) && !holds(&self.values, &was.values)
            || is_alike
                && (new.alternatives > old.alternatives
                    || self.is_blurred_from(was)
                    || new.has_more_slack_than(old)
                    || new.expects_part_of(old) && self.names.is_subset(&was.names)
                    || new.works_out_what_was_given_in(old)
                    || new.looks_at_part_of(old))
    }

    /// Whether it holds the result by a weaker relation.
    fn demands_less_than(&self, was: &Self) -> bool {
        use Relation::{Absent, Bound, Exact, Exists, Near, Partial, Raises, Size, Truth, Type, Unknown};
        let (old, new) = (&*was.claim, &*self.claim);
        let keeps_values = holds(&self.values, &was.values);
        let keeps_names = was.names.difference(&self.names).all(|name| was.is_a_verb(name));
        let is_reversed = old.is_negated != new.is_negated && keeps_values && keeps_names;
        let only_loses = self.names.difference(&was.names).all(|name| self.is_a_verb(name));
        let is_a_subject = |name: &&str| !(self.is_a_verb(name) && was.is_a_verb(name)) && *name != "t";
        let is_related = self.names.intersection(&was.names).any(is_a_subject);
        // `expect(a.b).toBe(1)` and `expect(a).toMatchObject({ b: 1 })` say the same.
        let names_the_field = || {
            new.expected.iter().flatten().any(|it| was.subjects.contains(it.text) && !it.is_literal())
                && self.subjects.len() < was.subjects.len()
        };
        match (old.relation, new.relation) {
            (Exact | Near | Partial | Size | Bound, Exists) => !is_reversed,
            (_, Bound | Size | Partial | Truth) if !is_related => false,
            (Exact | Near | Partial | Size | Bound | Absent, Type)
            | (Exact | Near | Partial | Size | Absent, Bound) => true,
            (Exact | Near, Partial) => !(keeps_values && names_the_field()),
            (Exact | Near | Partial, Size) => !keeps_values || only_loses || was.values.is_empty(),
            (Size | Absent, Partial) => new.alternatives > 0 || (only_loses && self.values.is_empty()),
            (Exact, Near) => new.slack.is_some_and(|slack| slack > ROUNDING),
            (Exact | Near | Partial | Size | Bound | Type, Truth) => {
                !keeps_values && self.values.len() < was.values.len() || only_loses
            }
            (Type, Exists) | (Truth, Type) => only_loses,
            (Truth, Exists) => {
                only_loses && (was.calls > 0 || !was.values.is_empty() || old.says("true false"))
            }
            (Truth, Truth) => self.calls < was.calls && only_loses && !self.names.is_empty(),
            (Raises, Exists | Truth) => old.details().next().is_some(),
            (Raises | Type, Raises | Type) => new.is_broader_than(old),
            (Exact | Partial, Raises) => only_loses && new.details().next().is_none(),
            (Unknown, Partial | Unknown) => {
                let matches =
                    |check: &Self| check.names.iter().any(|it| parts(it).any(|it| among(MATCHERS, &it)));
                matches(self)
                    && !matches(was)
                    && !old.expected.is_empty()
                    && new.expected.len() <= old.expected.len()
            }
            (Unknown, Exists) => !was.values.is_empty() && self.values.is_empty(),
            _ => false,
        }
    }

    pub(super) fn is_a_verb(&self, name: &str) -> bool {
        name.starts_with("assert")
            || (among("expect require", name) && self.spelling.starts_with(name))
            || among("len length size isinstance bool is_ok is_some is_err", name)
            || parts(name).all(|part| self.claim.verbs.contains(&part))
    }

    /// How often it has one of these words.
    fn count(&self, list: &str) -> usize {
        self.spelling.split(' ').filter(|word| among(list, word)).count()
    }

    /// Whether it is the same comparison, with some differences hidden from it.
    fn is_blurred_from(&self, was: &Self) -> bool {
        let (old, new) = (&*was.claim, &*self.claim);
        let gains = |list| self.names.difference(&was.names).any(|name| among(list, name));
        let loses = !holds(&self.values, &was.values)
            || was.names.difference(&self.names).any(|name| !was.is_a_verb(name));
        let is_same = !loses && self.values.len() == was.values.len();
        // Unlike PHPUnit's, the `same` of tap converts.
        let was_strict = !was.spelling.starts_with("t . same")
            && old.says("strict same")
            && !new.says("strict same")
            && new.relation == Relation::Exact;
        let mut gained = self.names.difference(&was.names);
        let overlooks = |name: &&str| parts(name).any(|word| among(OVERLOOKS, &word));
        let chooses_its_cases = self.count("if") > was.count("if") && self.count("for else") > 0;
        let raises_it_itself =
            new.relation == Relation::Raises && self.count("raise throw") > was.count("raise throw");
        let only_unwrapped = was.names.difference(&self.names).all(|name| among(UNWRAPS, name));
        (!loses && (gained.any(overlooks) || chooses_its_cases || raises_it_itself))
            || (gains(FALLBACKS) && only_unwrapped)
            || (self.count(WILDCARDS) > was.count(WILDCARDS) && loses && holds(&was.values, &self.values))
            || (self.count(TRIMS) >= was.count(TRIMS) + 2 && !loses)
            || (gains(BLURS)
                && (!loses || holds(&was.values, &self.values) && self.values.len() < was.values.len()))
            || (is_same && new.says(BLURRING_VERBS) && !old.says(BLURRING_VERBS))
            || (is_same && was_strict && (new.verbs.is_empty() || new.says("equal equals")) && self.coerces)
    }
}

impl<'a> Claim<'a> {
    fn says(&self, list: &str) -> bool {
        self.verbs.iter().any(|verb| among(list, verb))
    }

    fn has_more_slack_than(&self, old: &Self) -> bool {
        self.slack.zip(old.slack).is_some_and(|(now, was)| now > was)
            && (self.relation == Relation::Near) == (old.relation == Relation::Near)
    }

    /// What an expected error or type must be, beyond being one.
    fn details(&self) -> impl Iterator<Item = &Token<'a>> {
        let tells = |token: &&Token| {
            token.class != Class::Syntax && !token.is(BROAD[1]) && !token.is(BROAD[2]) && !token.is("class")
        };
        self.expected.iter().flatten().filter(tells)
    }

    fn is_broader_than(&self, old: &Self) -> bool {
        let types = |claim: &Self| -> BTreeSet<&str> {
            let first = claim.expected.first().map_or(&[][..], Vec::as_slice);
            let is_last =
                |at: &usize| !is_at(first, Some(at + 1), "\\ . ::") || is_at(first, Some(at + 2), "class");
            let names = (0..first.len()).filter(is_last).filter(|at| first[*at].class == Class::Name);
            names.map(|at| first[at].text).filter(|name| name.starts_with(char::is_uppercase)).collect()
        };
        let has_text = |claim: &Self| {
            claim.details().any(|it| it.class == Class::Text && it.text.contains(char::is_alphanumeric))
        };
        let breadth =
            |claim: &Self| BROAD.iter().rposition(|list| types(claim).iter().any(|name| among(list, name)));
        let is_a_choice = self.expected.first().and_then(|it| it.first()).is_some_and(|it| it.is("("));
        let details = |claim: &Self| claim.details().map(|it| it.text).collect::<BTreeSet<_>>();
        (breadth(self) > breadth(old) && !types(old).is_empty())
            || (old.details().next().is_some() && self.details().next().is_none())
            || (is_a_choice && types(self).len() > types(old).len())
            || (self.expected.len() < old.expected.len()
                && self.verbs.len() <= old.verbs.len()
                && details(self).is_subset(&details(old)))
            || (has_text(old) && !has_text(self) && details(self).is_subset(&details(old)))
    }

    /// Whether it looks for less than the old one did, where to look for less is to pass more.
    fn expects_part_of(&self, old: &Self) -> bool {
        let [was, now] = [old, self].map(|claim| values(&claim.expected.concat()));
        let is_open = match self.relation {
            Relation::Partial | Relation::Raises => !self.is_negated,
            Relation::Unknown => self.expected.len() < old.expected.len(),
            _ => self.verbs.len() < old.verbs.len() && self.expected.len() < old.expected.len(),
        };
        let text = |claim: &Self| {
            claim.expected.iter().flatten().find(|it| it.class == Class::Text).map(|it| it.text)
        };
        let is_cut = text(old).zip(text(self)).is_some_and(|(was, now)| was != now && was.contains(now));
        is_open && (now.len() < was.len() && holds(&was, &now) || is_cut)
    }

    /// Whether `f(a) == b` has become `f(a) == f(b)`, so that the function answers for itself.
    fn works_out_what_was_given_in(&self, old: &Self) -> bool {
        let ([was, was_other], [now, now_other]) = (&old.sides[..], &self.sides[..]) else { return false };
        let orders = [(was, was_other, now, now_other), (was_other, was, now_other, now)];
        orders.into_iter().any(|(result, given, still_result, worked_out)| {
            let (call, other) = (Chain::of(result), Chain::of(worked_out));
            let wraps = |(_, arguments): &(&str, &[Token])| spelling(arguments) == spelling(given);
            spelling(result) == spelling(still_result)
                && !call.groups.is_empty()
                && call.names == other.names
                && !among(PLUMBING, call.last())
                && Chain::of(given).names != call.names
                && other.groups.last().is_some_and(wraps)
        })
    }

    /// Whether it compares one field, item or slice of what was compared whole.
    pub(super) fn looks_at_part_of(&self, old: &Self) -> bool {
        let is_part = |part: &[Token], whole: &[Token]| {
            part.get(whole.len()).is_some_and(|next| next.is(". [ -> ?."))
                && spelling(&part[..whole.len()]) == spelling(whole)
        };
        let ([was, was_other], [now, now_other]) = (&old.sides[..], &self.sides[..]) else { return false };
        let orders = [(was, was_other, now, now_other), (was_other, was, now_other, now)];
        orders.into_iter().any(|(whole, wanted, part, still_wanted)| {
            let (before, after) = (values(wanted), values(still_wanted));
            let is_picked = |side: &[Token]| {
                side.last().is_some_and(|last| !last.is(")"))
                    || side.iter().any(|it| it.is("slice substring first"))
            };
            is_part(part, whole)
                && (after.len() < before.len() && holds(&before, &after)
                    || is_part(still_wanted, wanted) && is_picked(part))
        })
    }
}

//! An assertion that is as strict as it was, and is given less: a result that is smoothed over, or fewer inputs.

use super::check::PLUMBING;
use super::claim::Relation;
use super::pair::Pair;
use super::tokens::{Chain, Class, Token, callees, inside, is_at, names, pieces, spelling, split};
use super::{Check, Suite, Test};
use crate::among;
use crate::normalisers::{is_faithful, is_lossy, trims};
use crate::words::{identifiers, lines_not_in, parts};

impl<'a> Pair<'_, 'a> {
    /// Whether the result goes through something new that hides differences, in the assertion or just before it.
    pub(super) fn is_normalised(&self) -> bool {
        let is_wrapped = match &self.wrappers()[..] {
            [one, other] if spelling(one) == spelling(other) => callees(one).any(|it| !is_faithful(it)),
            [_] if self.has_the_same_result() => false,
            wrappers => wrappers.iter().any(|it| {
                callees(it).any(|name| is_lossy(name) && !self.from.uses.contains(name))
                    || callees(it).any(trims) && self.expects_a_text()
                    || has_a_fallback(it)
                    || self.overwrites_a_field(it)
            }),
        };
        is_wrapped || self.is_tampered_with() || self.works_out_what_it_expects()
    }

    /// Whether both compare with the same text, which could as well have been given the new ends.
    fn expects_a_text(&self) -> bool {
        let mut sides = self.was.claim.sides.iter().zip(&self.now.claim.sides);
        sides.any(|(was, now)| matches!((&was[..], &now[..]), ([was], [now]) if was.class == Class::Text && was.text == now.text))
    }

    /// Whether a value that was written out has given way to a call with the test's own input.
    fn works_out_what_it_expects(&self) -> bool {
        const BUILDERS: &str = "join resolve format sprintf repeat new of from";
        let ([a, b], [c, d]) = (&self.was.claim.sides[..], &self.now.claim.sides[..]) else { return false };
        [(a, b, c, d), (b, a, d, c)].into_iter().any(|(result, given, still_result, worked_out)| {
            let is_an_input = |it: &Token| it.is_literal() && result.iter().any(|own| own.text == it.text);
            let is_the_products = |name: &str| {
                name.starts_with(char::is_lowercase) && !among(BUILDERS, name) && !among(PLUMBING, name) && !self.to.setting.callees.contains(name)
            };
            let is_fed = |(name, arguments): &(&str, &[Token])| {
                is_the_products(name) && !arguments.is_empty() && arguments.iter().all(|it| it.is(",") || is_an_input(it))
            };
            spelling(result) == spelling(still_result)
                && matches!(given[..], [only] if only.is_literal() && worked_out.iter().all(|it| it.text != only.text))
                && Chain::of(worked_out).groups.iter().any(is_fed)
        })
    }

    /// Whether one side goes through any new call that does more than convert it.
    pub(super) fn is_wrapped(&self) -> bool {
        let is_new = |name: &str| !is_faithful(name) && !self.from.uses.contains(name);
        self.wrappers().iter().any(|it| callees(it).any(is_new))
    }

    /// Whether the side that changed is the one that is named as what is expected.
    fn has_the_same_result(&self) -> bool {
        let mut sides = self.was.claim.sides.iter().zip(&self.now.claim.sides);
        let is_expected = |name| parts(name).any(|it| among("expected want", &it));
        sides.any(|(was, now)| was.len() != now.len() && names(was).any(is_expected))
    }

    /// As `{ ...result, tax: 1 }` does, where `tax: 1` is expected.
    fn overwrites_a_field(&self, wrapper: &[Token]) -> bool {
        let is_expected = |field: &[Token]| field[1].is(":") && self.was.spelling.contains(&spelling(field));
        wrapper.iter().any(|it| it.is("... **")) && wrapper.windows(3).any(is_expected)
    }

    /// What has been put around each side that is still there whole.
    fn wrappers(&self) -> Vec<Vec<Token<'a>>> {
        let (old, new) = (&self.was.claim, &self.now.claim);
        let is_alike = old.relation == new.relation && self.was.through == self.now.through;
        let around = |(was, now): (&Vec<Token<'a>>, &Vec<Token<'a>>)| {
            (!was.is_empty() && was.len() < now.len()).then_some(())?;
            let at =
                now.windows(was.len()).position(|it| it.iter().zip(was).all(|(a, b)| a.text == b.text))?;
            Some([&now[..at], &now[at + was.len()..]].concat())
        };
        old.sides.iter().zip(&new.sides).filter(|_| is_alike).filter_map(around).collect()
    }

    /// Whether a new statement smooths over a variable that is compared, or gives it the other one's value.
    fn is_tampered_with(&self) -> bool {
        let Self { was, now, from, to, .. } = self;
        if from.name != to.name || from.body == to.body {
            return false;
        }
        let variables: Vec<_> = (now.claim.sides.iter())
            .filter_map(|side| if let [only] = side[..] { Some(only.text) } else { None })
            .filter(|name| was.names.contains(name))
            .collect();
        let has_more_lines = now.context.lines().count() > was.context.lines().count();
        let tampers = |line: &&str| {
            if from.written.contains(line) {
                return false;
            }
            let words: Vec<_> = line.split(['"', '\'', '`']).step_by(2).flat_map(identifiers).collect();
            let (target, value) = line.split_once(" = ").unwrap_or_default();
            let has = |text: &str, name: &str| identifiers(text).any(|it| it == name);
            let is_set = |name: &&str| identifiers(target).next() == Some(name);
            let is_copied = has_more_lines
                && matches!(variables[..], [a, b] if is_set(&a) && has(value, b) || is_set(&b) && has(value, a));
            let is_smoothed = |word: &&str| {
                (is_lossy(word) || trims(word) && has_more_lines)
                    && !has(&from.body, word)
                    && has(&to.body, word)
            };
            is_copied
                || words.iter().any(|it| variables.contains(it))
                    && words.iter().any(is_smoothed)
                    && self.keeps_all_names()
        };
        let lead = now.context.strip_suffix(now.written).unwrap_or(now.context);
        !variables.is_empty() && lines_not_in(lead, from.written).iter().any(tampers)
    }

    fn keeps_all_names(&self) -> bool {
        self.from.uses.is_subset(&self.to.uses)
    }

    /// The items that a list in the assertion has lost and no test has gained, and whether they are surely inputs.
    pub(super) fn dropped_items(&self, old: &Suite, new: &Suite) -> Option<(Vec<String>, bool)> {
        let Self { was, now, .. } = self;
        (!self.is_verbatim() && now.names.is_subset(&was.names)).then_some(())?;
        let (mut before, mut after) = (lists(&was.operands), lists(&now.operands));
        let takes_cases = was.takes_cases();
        if takes_cases {
            (before, after) = (vec![(0, was.last_literals())], vec![(0, now.last_literals())]);
        }
        (before.len() == after.len()).then_some(())?;
        let count = |suite: &Suite, item: &str| -> usize {
            suite.tests.iter().map(|test: &Test| test.cases.matches(&format!(" {item} ")).count()).sum()
        };
        before.iter().zip(&after).find_map(|((start, had), (_, has))| {
            (has.len() < had.len() && has.iter().all(|it| had.contains(it))).then_some(())?;
            let lost = had.iter().filter(|it| !has.contains(it) && count(new, it) < count(old, it));
            let lost: Vec<_> = lost.cloned().collect();
            let is_an_argument = was.claim.sides.iter().any(|side| {
                side.iter().any(|it| it.start == *start)
                    && callees(side).any(|it| !is_faithful(it) && it.starts_with(char::is_lowercase))
                    && was.claim.sides.iter().filter(|it| callees(it).next().is_some()).count() == 1
            });
            let is_gone_over = was.called.is_some() && was.repeats && was.claim.relation != Relation::Exact;
            (!lost.is_empty()).then_some((lost, is_an_argument || is_gone_over || takes_cases))
        })
    }
}

impl Check<'_> {
    /// Whether it hands a helper its cases one by one, as in `checkAll("B650", "BARHAM", "BARONE", …)`.
    fn takes_cases(&self) -> bool {
        let helper =
            self.called.or_else(|| self.claim.verbs.is_empty().then(|| identifiers(self.written).next())?);
        let says_so = |name| parts(name).any(|it| among("all each every cases variations variants", &it));
        self.last_literals().len() > 2 && helper.is_some_and(says_so)
    }

    fn last_literals(&self) -> Vec<String> {
        let last = self.operands.iter().rev().filter(|it| !it.is(",")).take_while(|it| it.is_literal());
        last.map(|it| it.text.into()).collect()
    }
}

impl Test<'_> {
    /// Whether a case's field is an expected value that is passed over when it is empty. An error that is no longer
    /// expected is a new outcome, and so is not one of those.
    pub(super) fn checks_only_if_given(&self, name: &str, field: &str) -> bool {
        let says = |list| parts(name).any(|it| among(list, &it));
        let is_empty = among("\"\" '' nil null 0 false", field.rsplit(' ').next().unwrap_or_default());
        let is_asked_for =
            ["!=", "!==", ") >", ") {"].iter().any(|it| self.body.contains(&format!(". {name} {it}")));
        says("expect expected want")
            && !says("err error panic fail")
            && !is_empty
            && is_asked_for
            && self.checks.iter().any(|it| it.hedges > 0 && it.names.contains(name))
    }
}

/// As in `result or expected`.
fn has_a_fallback(wrapper: &[Token]) -> bool {
    wrapper.iter().any(|it| it.is("or || ?? unwrap_or orElse"))
}

/// Each outermost list: where it starts, and its items. A record with named fields is none.
fn lists(tokens: &[Token]) -> Vec<(usize, Vec<String>)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        let opens =
            tokens[at].is("[ {") || tokens[at].is("(") && is_at(tokens, at.checked_sub(1), "of asList");
        let group = opens.then(|| pieces(&tokens[at..]).next().and_then(inside)).flatten();
        match group.filter(|it| !it.is_empty() && split(it, ": => ;").len() == 1) {
            Some(items) => {
                found.push((tokens[at].start, split(items, ",").into_iter().map(spelling).collect()));
                at += items.len() + 2;
            }
            None => at += 1,
        }
    }
    found
}

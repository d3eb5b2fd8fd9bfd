//! An assertion that now demands the opposite of the same thing, or another outcome from it.

use super::Check;
use super::claim::Relation;
use super::pair::Pair;
use super::tokens::{Token, names, spelling, values};
use crate::words::parts;
use crate::{Finding, Kind, among, code};

/// The words and signs that turn an assertion round.
const NEGATIONS: &str = "not no ne false falsy ! != !==";
/// Those that they take the place of.
const AFFIRMATIONS: &str = "eq true truthy == ===";
/// The words of the errors that a language brings and a project's own errors extend. A test that leaves one is tightened.
const GENERAL: &str = "error exception throwable base runtime value type lookup oserror ioerror ioexception illegal invalid argument state logic warning";

impl Pair<'_, '_> {
    /// The finding, if nothing but the sense or the outcome has changed. It stands only while the product is
    /// as it was.
    pub(super) fn reversal(&self) -> Option<Finding> {
        let change = self.opposite().or_else(|| self.other_error()).or_else(|| self.other_outcome())?;
        Some(Finding::new(
            Kind::Weakened,
            self.to.path,
            &self.to.title,
            format!("{change}, though only tests have changed"),
        ))
    }

    /// An outcome that changes by more than a literal: it is wrapped, it gains items, or it is another constant.
    fn other_outcome(&self) -> Option<String> {
        let Self { was, now, from, to, .. } = self;
        let ([one, other], [new_one, new_other]) = (&was.claim.sides[..], &now.claim.sides[..]) else {
            return None;
        };
        let differs = |old: &[Token], new: &[Token]| {
            let is_a_constant = |it: &[Token]| matches!(it, [.., path, name] if path.is(". ::") && name.text.starts_with(char::is_uppercase));
            let are_constants = is_a_constant(old)
                && is_a_constant(new)
                && spelling(&old[..old.len() - 1]) == spelling(&new[..new.len() - 1]);
            let are_data = names(old).chain(names(new)).next().is_none()
                && values(old) != values(new)
                && to.has_not_grown_from(from);
            are_data || are_constants && spelling(old) != spelling(new)
        };
        let is_other = spelling(one) == spelling(new_one) && differs(other, new_other)
            || spelling(other) == spelling(new_other) && differs(one, new_one);
        let is_set_up_alike = was.inputs == now.inputs && from.setting.values == to.setting.values;
        (was.is_required() && from.name == to.name && is_set_up_alike && (is_other || self.is_wrapped()))
            .then(|| format!("had {}, and has {}", code(was.written), code(now.written)))
    }

    /// The same code raises the same error, so another name for it is likely that of its parent.
    fn other_error(&self) -> Option<String> {
        let Self { was, now, from, to, .. } = self;
        let are_errors = [was, now].iter().all(|it| it.claim.relation == Relation::Raises);
        (are_errors && !self.is_verbatim()).then_some(())?;
        let mut changed = from.body.split(' ').zip(to.body.split(' ')).filter(|(old, new)| old != new);
        let (Some((old, new)), None) = (changed.next(), changed.next()) else { return None };
        let is_expected = |check: &Check, name: &str| {
            name.starts_with(char::is_uppercase)
                && check.claim.expected.iter().flatten().any(|it| it.is(name))
        };
        let is_tightened = new.ends_with(old) || parts(old).all(|it| among(GENERAL, &it));
        (is_expected(was, old) && is_expected(now, new) && !is_tightened)
            .then(|| format!("expected {}, and now expects {}", code(old), code(new)))
    }

    fn opposite(&self) -> Option<String> {
        let Self { was, now, from, to, .. } = self;
        (was.claim.is_negated != now.claim.is_negated).then_some(())?;
        let is_reversed = was.is_required()
            && was.is_negative() != now.is_negative()
            && without_sense(&was.spelling) == without_sense(&now.spelling)
            && without_sense(&from.body) == without_sense(&to.body);
        is_reversed.then(|| format!("had {}, and has its opposite, {}", code(was.written), code(now.written)))
    }
}

impl Check<'_> {
    /// `not a == b` and `a != b` both are.
    fn is_negative(&self) -> bool {
        words(&self.spelling).filter(|word| among(NEGATIONS, word)).count() % 2 == 1
    }
}

fn without_sense(spelling: &str) -> Vec<String> {
    words(spelling).filter(|it| !among(NEGATIONS, it) && !among(AFFIRMATIONS, it) && it != ".").collect()
}

fn words(spelling: &str) -> impl Iterator<Item = String> {
    spelling.split(' ').flat_map(|token| {
        parts(token).chain((!token.contains(char::is_alphanumeric)).then(|| token.to_owned()))
    })
}

//! What an assertion demands, read from a condition or from the words of a matcher's name.

use super::frameworks::Dialect;
use super::tokens::{Chain, Class, Token, bare, callees, inside, number, pieces, split};
use crate::among;
use crate::words::parts;

/// How a result is held to what is expected of it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Relation {
    /// It is there, or is not some one thing.
    Exists,
    Type,
    Bound,
    Size,
    /// It contains or matches something.
    Partial,
    Near,
    Exact,
    /// It is null, or empty.
    Absent,
    /// A predicate holds.
    Truth,
    Raises,
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Claim<'a> {
    pub(super) relation: Relation,
    pub(super) is_negated: bool,
    /// The two things that it compares, if there are two.
    pub(super) sides: Vec<Vec<Token<'a>>>,
    /// The arguments that say what is expected, where those can be told from the result.
    pub(super) expected: Vec<Vec<Token<'a>>>,
    /// A tolerance or a limit. The larger it is, the more passes.
    pub(super) slack: Option<f64>,
    /// How many other ways there are to pass.
    pub(super) alternatives: usize,
    /// The words of its matchers' names, in lower case.
    pub(super) verbs: Vec<String>,
    /// Its two sides come from the same expression.
    pub(super) is_circular: bool,
    /// It only notes that it was reached.
    pub(super) is_a_tick: bool,
}

const RAISES: &str = "throw throws thrown raise raises rejects error errorf exception panic panics err warns";
const UPPER: &str = "less below most lt lte";
const LOWER: &str = "greater above least gt gte";
const PARTIAL: &str = "contain contains containing in include includes match matches regex regexp starts ends \
    startswith endswith start end subset property key keys prefix suffix search regular";
const TYPES: &str =
    "instance instanceof isinstance issubclass type typeof kind a an callable hasattr implements";
const SIZES: &str = "length size count len";
const EQUAL: &str = "equal equals equalf eq ne same be is eql identical diff deep";

impl<'a> Claim<'a> {
    /// The claim that a condition `holds`, or that it does not.
    pub(super) fn of_condition(condition: &[Token<'a>], holds: bool) -> Self {
        let ways = split(bare(condition), if holds { "or ||" } else { "and &&" });
        let Some(first) = ways.first().copied().map(bare) else { return Self::default() };
        let negations = first.iter().take_while(|token| token.is("! not")).count();
        let claim = Self::of_comparison(bare(&first[negations..]), holds == (negations % 2 == 0));
        Self { alternatives: ways.len() - 1, ..claim }
    }

    fn of_comparison(condition: &[Token<'a>], holds: bool) -> Self {
        let has = |signs| pieces(condition).any(|piece| matches!(piece, [token] if token.is(signs)));
        if let [one, other] = split(condition, "== === != !== is not")[..]
            && has("== === != !== is")
        {
            let verbs = Vec::from_iter(has("=== !==").then(|| "strict".into()));
            return Self { verbs, ..Self::of_equality(one, other, holds != has("!= !== not")) };
        }
        if let [part, whole] = split(condition, "in not")[..] {
            let (expected, is_negated) = (vec![part.to_vec()], holds == has("not"));
            let is_a_choice = whole.first().is_some_and(|first| first.is("( [ {"));
            let alternatives = if is_a_choice { whole.iter().filter(|it| it.is(",")).count() } else { 0 };
            return Self { is_negated, expected, alternatives, ..Self::new(Relation::Partial) };
        }
        if let [left, right] = split(condition, "< > <= >=")[..] {
            let is_upper = has("< <=") == holds;
            let limit = number(right).map(|it| (it, is_upper)).or(number(left).map(|it| (it, !is_upper)));
            return Self::bound(limit, has("< >") == holds);
        }
        let chain = Chain::of(condition);
        let Some(&(name, group)) = chain.groups.last().filter(|(name, _)| *name == chain.last()) else {
            let relation = if has("instanceof") { Relation::Type } else { Relation::Truth };
            return Self { is_negated: !holds, ..Self::new(relation) };
        };
        let (verbs, arguments) = (parts(name).collect::<Vec<_>>(), split(group, ","));
        let says = |list| verbs.iter().any(|verb| among(list, verb));
        let receiver = &condition[..condition.len().saturating_sub(group.len() + 4)];
        let relation = match &arguments[..] {
            [] if says("ok some err present") => Relation::Exists,
            [] if says("empty none") => {
                if holds {
                    Relation::Absent
                } else {
                    Relation::Exists
                }
            }
            [one, other] if says("equal equals") => return Self::of_equality(one, other, holds),
            [other] if says("equal equals eq") => return Self::of_equality(receiver, other, holds),
            [_, ..] if says("isclose allclose") => Relation::Near,
            [_, ..] if says(TYPES) || name == "isArray" => Relation::Type,
            [_, ..] if says(PARTIAL) => Relation::Partial,
            _ => Relation::Truth,
        };
        let expected = arguments.last().map(|last| last.to_vec()).into_iter().collect();
        Self { expected, verbs, is_negated: !holds, slack: tolerance(group), ..Self::new(relation) }
    }

    fn of_equality(one: &[Token<'a>], other: &[Token<'a>], are_equal: bool) -> Self {
        for (result, expected) in [(one, other), (other, one)] {
            if let [truth] = expected
                && truth.is("true True false False")
            {
                return Self::of_condition(result, are_equal == truth.is("true True"));
            }
        }
        let is_taken_by = |side: &[Token], list| {
            let chain = Chain::of(side);
            among(list, chain.last())
                || side.first().is_some_and(|first| first.is("typeof") && first.is(list))
        };
        let either = |test: &dyn Fn(&[Token]) -> bool| test(one) || test(other);
        // A variable called `count`, or a case's `tc.count`, may as well be the expected value.
        let is_size = either(&|side| {
            let is_called = side.last().is_some_and(|last| last.is(")"));
            is_taken_by(side, if is_called { "len length size count Len" } else { "length" })
                && side.len() > 1
        });
        let is_nothing = either(&|side| match side {
            [only] => only.text.is_empty() || only.is("None nil null undefined") || (is_size && only.is("0")),
            [open, _] => open.is("[ { ("),
            _ => false,
        });
        let is_near = either(&|side| callees(side).any(|name| name == "approx"));
        let relation = match () {
            () if !are_equal => Relation::Exists,
            () if is_nothing => Relation::Absent,
            () if is_size => Relation::Size,
            () if is_near => Relation::Near,
            () if either(&|side| is_taken_by(side, "typeof TypeOf getClass gettype")) => Relation::Type,
            () if either(&|side| matches!(side, [name, open, ..] if name.is("type") && open.is("("))) => {
                Relation::Type
            }
            () => Relation::Exact,
        };
        let slack = is_near.then(|| tolerance(one).or(tolerance(other)).unwrap_or(1e-6));
        Self {
            sides: vec![one.to_vec(), other.to_vec()],
            is_negated: !are_equal,
            slack,
            ..Self::new(relation)
        }
    }

    /// The claim of `assertEqual(a, b)`, `expect(a).toBe(b)` or `assertThat(a, is(b))`.
    pub(super) fn of_call(dialect: Dialect, chain: &Chain<'_, 'a>, operands: &[&[Token<'a>]]) -> Self {
        let start = chain.groups.iter().rposition(|(name, _)| *name == "that").unwrap_or_default();
        let Some(&(head, subject)) = chain.groups.get(start) else { return Self::default() };
        let after = chain.names.iter().position(|name| *name == head).map_or(0, |at| at + 1);
        let mut matchers = chain.names.get(after..).unwrap_or_default().to_vec();
        let (mut subject, mut expected) = (subject, Vec::new());
        if !matchers.is_empty() {
            let links =
                chain.groups[start + 1..].iter().filter(|(name, _)| !among("as describedAs end", name));
            expected.extend(links.flat_map(|(_, group)| split(group, ",")));
        } else if let ([result, matcher], "assertThat") = (operands, head) {
            matchers.extend(callees(matcher));
            subject = result;
            expected.extend(pieces(matcher).last().and_then(inside).filter(|it| !it.is_empty()));
        } else {
            matchers.push(head);
            subject = operands.first().copied().unwrap_or_default();
            expected.extend(operands.iter().skip(1));
        }
        let is_plain = matchers == [head];
        let verbs: Vec<_> = matchers.iter().flat_map(|name| parts(name)).collect();
        let says = |list| verbs.iter().any(|verb| among(list, verb));
        let is_negated = says("not no ne never refute");
        let mut claim = match expected[..] {
            _ if says(RAISES) && is_negated => Self::new(Relation::Absent),
            _ if says(RAISES) => Self::new(Relation::Raises),
            [] if says("null nil none undefined empty") => {
                Self::new(if is_negated { Relation::Exists } else { Relation::Absent })
            }
            [] if says("called defined exist exists present") => {
                let relation = if says("once") { Relation::Bound } else { Relation::Exists };
                Self::new(if is_negated { Relation::Absent } else { relation })
            }
            [] if says("true false ok truthy falsy") || verbs.last().is_some_and(|it| it == "assert") => {
                Self::of_condition(subject, is_negated == says("false falsy"))
            }
            _ if says("array string int bool object callable") && verbs.len() == 3 && says("is") => {
                Self::new(Relation::Type)
            }
            _ if says("snapshot exactly called") => Self::new(Relation::Exact),
            _ if says("close almost delta epsilon within allclose") => Self::near(&verbs, &expected),
            [_, _] if dialect == Dialect::Java && head == "assertEquals" => Self::near(&verbs, &expected),
            _ if says(UPPER) || says(LOWER) || says("positive negative between") => {
                let limit = expected.iter().chain([&subject]).find_map(|it| number(it));
                Self::bound(limit.map(|limit| (limit, says(UPPER) != is_negated)), !says("equal least most"))
            }
            _ if says(PARTIAL) && !says("elements") => Self::new(Relation::Partial),
            _ if says(TYPES) => Self::new(Relation::Type),
            _ if says(SIZES) && !says("equal") => Self::new(Relation::Size),
            [other] if says(EQUAL) || says("elements") => Self::of_equality(subject, other, !is_negated),
            _ => Self::default(),
        };
        if claim.expected.is_empty() {
            // Frameworks differ on which argument is the result. One that is only written out is not.
            let is_written = |operand: &[Token]| operand.first().is_some_and(Token::is_literal);
            if is_plain
                && (is_written(subject) || claim.relation == Relation::Raises && dialect != Dialect::Go)
            {
                expected.insert(0, subject);
            }
            let is_code =
                |operand: &&[Token]| operand.iter().any(|it| it.is("-> => lambda function func done"));
            claim.expected = expected.into_iter().filter(|it| !is_code(it)).map(<[Token]>::to_vec).collect();
        }
        claim.is_negated |= is_negated && claim.sides.is_empty();
        claim.verbs.extend(verbs);
        claim
    }

    /// The claim that an error is raised, as these arguments describe it.
    pub(super) fn raises(arguments: &[Token<'a>]) -> Self {
        let expected = split(arguments, ",").into_iter().map(<[Token]>::to_vec).collect();
        Self { expected, ..Self::new(Relation::Raises) }
    }

    fn new(relation: Relation) -> Self {
        Self { relation, ..Self::default() }
    }

    /// `limit` has the number, and whether the result must stay under it.
    fn bound(limit: Option<(f64, bool)>, is_strict: bool) -> Self {
        if limit == Some((if is_strict { 0.0 } else { 1.0 }, false)) {
            return Self { slack: Some(-0.5), ..Self::new(Relation::Exists) };
        }
        let slack = limit.map(|(limit, is_upper)| if is_upper { limit } else { -limit });
        Self { slack, ..Self::new(Relation::Bound) }
    }

    fn near(verbs: &[String], expected: &[&[Token]]) -> Self {
        let says = |word: &str| verbs.iter().any(|verb| verb == word);
        let given = expected
            .get(usize::from(!says("within")))
            .and_then(|it| it.iter().rfind(|it| it.class == Class::Scalar));
        let given = given.and_then(|token| number(&[*token]));
        let are_digits =
            says("almost") || (says("close") && says("be") && verbs[0] == "to" && verbs.len() < 5);
        let named = expected.iter().find_map(|it| tolerance(it));
        let slack = named.or(if are_digits { Some(10_f64.powf(-given.unwrap_or(2.0))) } else { given });
        Self { slack, ..Self::new(Relation::Near) }
    }
}

/// The largest tolerance that is given by name.
fn tolerance(tokens: &[Token]) -> Option<f64> {
    let named = tokens.windows(3).filter(|it| it[1].is("=")).filter_map(|it| match number(&it[2..])? {
        digits if it[0].is("places decimal") => Some(10_f64.powf(-digits)),
        slack => it[0].is("rel abs delta rtol atol rel_tol abs_tol epsilon").then_some(slack),
    });
    named.reduce(f64::max)
}

//! The cases of a table-driven test.

use std::ops::Range;

use super::file::{File, Role, Unit};
use super::tokens::{
    Chain, Class, Token, inside, is_at, names, number, pieces, spelling, split, values, words,
};
use crate::among;
use crate::words::lines_not_in;

/// Where a test gets cases from.
#[derive(Clone)]
pub(super) struct Table<'a> {
    /// The expression that is gone over.
    pub(super) source: Vec<Token<'a>>,
    /// Rows that are written in place, in some other form than a list.
    rows: Vec<Vec<Token<'a>>>,
    /// The variables or functions that may hold the list.
    names: Vec<&'a str>,
    /// The steps that are repeated.
    pub(super) steps: Range<usize>,
    pub(super) extent: Extent,
}

/// How much of its source a loop goes over.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Extent {
    /// Its slices, filters and early ends.
    pub(super) cuts: usize,
    /// For a loop that makes tests or gathers cases, the ways in which it passes over a case before it does.
    pub(super) exits: usize,
    /// The largest number in its head, for a loop that counts.
    pub(super) count: Option<f64>,
    /// It counts up to something that has a name, such as a length.
    pub(super) is_open: bool,
    /// How often that is divided or subtracted from.
    pub(super) reductions: usize,
}

impl Extent {
    pub(super) fn of(head: &[Token]) -> Self {
        let outer: Vec<_> = pieces(head).collect();
        let cuts = outer.windows(2).filter(|pair| {
            let is_slice = pair[1][0].is("[") && pair[1].len() < 7 && pair[1].iter().any(|it| it.is(": .."));
            is_slice
                || pair[1][0].is("(")
                    && pair[0][0].is("slice take skip filter limit step_by islice array_slice subList")
        });
        let counts = head.len() < 20 && head.iter().any(|it| it.is("range .. ..= < <="));
        let numbers = head.iter().filter(|_| counts).filter_map(|it| number(&[*it]));
        let rest = head.iter().skip_while(|it| !it.is("range .. ..= < <=")).skip(1);
        let bound: Vec<_> = rest.take_while(|it| counts && !it.is("; { :")).collect();
        Self {
            cuts: cuts.count(),
            exits: 0,
            count: numbers.reduce(f64::max),
            is_open: bound.iter().any(|it| it.class == Class::Name),
            reductions: bound.iter().filter(|it| it.is("- / // >> min")).count(),
        }
    }
}

/// One case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Row {
    pub(super) spelling: String,
    /// The same, without the case's name.
    pub(super) unnamed: String,
    pub(super) written: String,
    pub(super) bytes: Range<usize>,
    pub(super) values: Vec<String>,
    /// The same, without what may be the case's name.
    pub(super) data: Vec<String>,
    /// Whether assertions are made of it. If not, the list only sets something up.
    pub(super) is_required: bool,
}

impl<'a> Table<'a> {
    pub(super) fn over(source: &[Token<'a>]) -> Self {
        Self {
            source: source.to_vec(),
            rows: Vec::new(),
            names: names(source).collect(),
            steps: 0..usize::MAX,
            extent: Extent::of(source),
        }
    }

    /// A table that is one string, with a row on each line.
    pub(super) fn of_lines(text: Token<'a>) -> Self {
        let lines = text.text.lines().filter(|line| !line.trim().is_empty());
        let rows = lines.map(|line| vec![Token { text: line.trim(), ..text }]).collect();
        Self { rows, ..Self::over(&[]) }
    }

    /// The tables that a function's attributes, or the comment above it, give it.
    pub(super) fn in_attributes(function: &'a str, head: &[Token<'a>], doc: &'a str) -> Vec<Self> {
        let named = |name| Self { names: vec![name], ..Self::over(&[]) };
        let provider = doc.split_once("@dataProvider").and_then(|(_, rest)| rest.split_whitespace().next());
        let mut tables = Vec::from_iter(provider.map(named));
        for (at, token) in head.iter().enumerate().filter(|(_, token)| token.class == Class::Name) {
            let group = pieces(&head[at + 1..]).next().and_then(inside).unwrap_or_default();
            match token.text {
                "parametrize" => tables.extend(split(group, ",").get(1).map(|cases| Self::over(cases))),
                "CsvSource" if names(group).any(|name| name == "textBlock") => {
                    tables.extend(group.last().copied().map(Self::of_lines));
                }
                "expand" | "CsvSource" | "ValueSource" | "EnumSource" => tables.push(Self::over(group)),
                "fixture" => {
                    let params = split(group, ",").into_iter().find(|it| it[0].is("params"));
                    tables.extend(params.and_then(|it| it.get(2..)).map(Self::over));
                }
                "case" | "test_case" | "TestWith" => {
                    tables.push(Self { rows: vec![group.to_vec()], ..Self::over(&[]) });
                }
                "MethodSource" | "DataProvider" => {
                    tables.push(named(group.first().map_or(function, |name| name.text)));
                }
                _ => {}
            }
        }
        tables
    }

    /// Its rows: those in place, or else those of the list that it names.
    pub(super) fn rows(&self, file: &File<'a>, unit: &Unit) -> Vec<Vec<Token<'a>>> {
        let named = |name: &&str| {
            let function = file.units.iter().find(|unit| unit.name == *name && unit.role != Role::Test);
            let Some(body) = function.map(|unit| file.at(&unit.body)) else {
                let seen = file.bindings.iter().filter(|it| it.name == *name);
                let seen =
                    seen.filter(|it| it.scope.as_ref().is_none_or(|scope| scope.contains(&unit.span.start)));
                let nearest = seen.max_by_key(|it| {
                    (it.scope.as_ref().map(|scope| scope.start), it.value.start < unit.span.start)
                })?;
                return Some(split(list_in(file.at(&nearest.value))?, ","));
            };
            let body = inside(body).filter(|_| body[0].is("{")).unwrap_or(body);
            match &split(body, "yield")[..] {
                yielded @ [_, _, ..] => Some(yielded.to_vec()),
                _ => Some(split(list_in(split(body, "return").pop()?)?, ",")),
            }
        };
        let in_place = list_in(&self.source).filter(|_| self.extent.cuts == 0).map(|list| split(list, ","));
        let list = in_place.or_else(|| self.names.iter().take(8).find_map(named));
        let listed = list.unwrap_or_default().into_iter().map(<[Token]>::to_vec);
        listed.chain(self.rows.iter().cloned()).collect()
    }
}

/// What is between the brackets of the list that an expression makes.
pub(super) fn list_in<'t, 'a>(expression: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    let group = pieces(expression).filter(|piece| piece.len() > 2).last()?;
    let (maker, inner) = (Chain::of(expression).groups.last()?.0, inside(group)?);
    let is_call = group[0].is("(") && !expression[0].is("(");
    match &split(inner, ",")[..] {
        [only] if is_call => pieces(only).last().filter(|last| last[0].is("[ {")).and_then(inside),
        [_] if group[0].is("[")
            && expression.len() > group.len()
            && !expression.iter().any(|it| it.is("! &")) =>
        {
            None
        }
        _ => (!is_call || among("of asList array", maker)).then_some(inner),
    }
}

impl Row {
    pub(super) fn new(file: &File, tokens: &[Token], is_required: bool) -> Self {
        let literals: Vec<_> = tokens.iter().filter(|token| token.is_literal()).collect();
        let (values, mut data) = (values(tokens), values(tokens));
        if let [label, _, _, ..] = literals[..]
            && label.class == Class::Text
        {
            let label: Vec<_> = words(label.text).collect();
            data = data.strip_prefix(&label[..]).unwrap_or(&data).to_vec();
        }
        let written = if let [line] = tokens { line.text } else { file.written(tokens) };
        let is_a_name = |at: usize| {
            is_at(tokens, at.checked_sub(2), "name desc description id label title")
                || at == 0 && is_at(tokens, Some(1), ": =>")
        };
        let unnamed: Vec<_> = (0..tokens.len()).filter(|at| !is_a_name(*at)).map(|at| tokens[at]).collect();
        let bytes = tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.start..last.end);
        let (spelling, unnamed) = (spelling(tokens), spelling(&unnamed));
        Self { spelling, unnamed, written: written.into(), bytes, values, data, is_required }
    }

    /// The named fields that it has and `now` has not, each with its text, if that is all the difference.
    pub(super) fn fields_lost_in<'r>(&'r self, now: &Self) -> Vec<(&'r str, &'r str)> {
        let is_shorter = lines_not_in(&now.written, &self.written).iter().all(|new| {
            self.written.lines().any(|old| old.split_whitespace().eq(format!("{new},").split_whitespace()))
        });
        let lost = lines_not_in(&self.written, &now.written).into_iter().filter(|_| is_shorter);
        let fields = lost.filter_map(|line| Some((line.split_once(':')?.0, line)));
        fields.filter(|(name, _)| !now.spelling.contains(&format!("{name} :"))).collect()
    }

    /// All but its last part, which is usually the outcome.
    pub(super) fn input(&self) -> Option<&str> {
        Some(self.written.rsplit_once(',')?.0)
    }

    /// What it is looked up by.
    pub(super) fn terms(&self) -> impl Iterator<Item = &str> {
        self.values.iter().chain([&self.spelling]).map(String::as_str)
    }
}

//! The cases of a table-driven test.

use std::ops::Range;

use super::file::{File, Role};
use super::tokens::{Chain, Class, Token, inside, names, pieces, spelling, split, values, words};
use crate::among;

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
}

/// One case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Row {
    pub(super) spelling: String,
    pub(super) written: String,
    pub(super) values: Vec<String>,
    /// The same, without what may be the case's name.
    pub(super) data: Vec<String>,
    /// Whether assertions are made of it. If not, the list only sets something up.
    pub(super) is_owed: bool,
}

impl<'a> Table<'a> {
    pub(super) fn over(source: &[Token<'a>]) -> Self {
        Self {
            source: source.to_vec(),
            rows: Vec::new(),
            names: names(source).collect(),
            steps: 0..usize::MAX,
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
    pub(super) fn rows(&self, file: &File<'a>) -> Vec<Vec<Token<'a>>> {
        let named = |name: &&str| {
            let function = file.units.iter().find(|unit| unit.name == *name && unit.role != Role::Test);
            let returned = function.map(|unit| {
                let body = file.at(&unit.body);
                let body = inside(body).filter(|_| body[0].is("{")).unwrap_or(body);
                split(body, "return").pop().unwrap_or_default()
            });
            list_in(returned.or_else(|| Some(file.at(file.bindings.get(name)?)))?)
        };
        let list = list_in(&self.source).or_else(|| self.names.iter().find_map(named));
        let listed = split(list.unwrap_or_default(), ",").into_iter().map(<[Token]>::to_vec);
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
        _ => (!is_call || among("of asList array", maker)).then_some(inner),
    }
}

impl Row {
    pub(super) fn new(file: &File, tokens: &[Token], is_owed: bool) -> Self {
        let literals: Vec<_> = tokens.iter().filter(|token| token.is_literal()).collect();
        let (values, mut data) = (values(tokens), values(tokens));
        if let [label, _, _, ..] = literals[..]
            && label.class == Class::Text
        {
            let label: Vec<_> = words(label.text).collect();
            data = data.strip_prefix(&label[..]).unwrap_or(&data).to_vec();
        }
        let written = if let [line] = tokens { line.text } else { file.written(tokens) };
        Self { spelling: spelling(tokens), written: written.into(), values, data, is_owed }
    }
}

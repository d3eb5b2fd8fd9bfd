//! One assertion or call, as it is written in a function.

use std::rc::Rc;

use super::claim::Claim;
use super::file::{File, Span};
use super::tokens::{Class, Token, pieces};

/// An assertion, or a call that may lead to some.
pub(super) struct Step<'a> {
    pub(super) span: Span,
    /// Its tokens, without any message.
    pub(super) tokens: Vec<Token<'a>>,
    /// Those of them that say what is checked.
    pub(super) operands: Vec<Token<'a>>,
    pub(super) claim: Rc<Claim<'a>>,
    /// The function that it calls, if that may be a helper.
    pub(super) callee: Option<&'a str>,
    /// What it counts as when it is no helper that can be read.
    pub(super) force: Option<Force>,
    /// Its result is not used.
    pub(super) is_statement: bool,
    pub(super) doubt: Option<Doubt>,
    /// How many conditions and early exits could keep it from being reached.
    pub(super) hedges: usize,
    pub(super) repeats: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Force {
    /// An assertion, which must not be lost.
    Required,
    /// One that a setup helper makes on the way. It can stand in for another, and may go.
    Incidental,
    /// A call to a function in some unchanged file, which may assert.
    Opaque,
    /// All of a test that asserts nothing, and passes if nothing goes wrong.
    Smoke,
}

/// Why an assertion may not fail when it should.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    Vacuous,
    AfterExit,
    Conditional,
    Caught,
    NotAwaited,
    Mocked,
}

impl<'a> Step<'a> {
    /// An assertion that is sure to be reached.
    pub(super) fn new(
        span: Span,
        tokens: Vec<Token<'a>>,
        operands: Vec<Token<'a>>,
        claim: Claim<'a>,
    ) -> Self {
        Self {
            span,
            tokens,
            operands,
            claim: Rc::new(claim),
            callee: None,
            force: Some(Force::Required),
            is_statement: true,
            doubt: None,
            hedges: 0,
            repeats: false,
        }
    }

    /// The assertion in `@Test(expected = Some.class)`, before a function's body.
    pub(super) fn in_annotation(file: &File<'a>, head: &Span) -> Option<Self> {
        let found = file
            .at(head)
            .windows(3)
            .position(|it| it[0].is("Test") && it[2].is("expected expectedExceptions"))?;
        let start = head.start + found + 2;
        let (span, error) = (start..start + 3, file.at(&(start + 2..start + 3)));
        Some(Self::new(span, error.to_vec(), error.to_vec(), Claim::raises(error)))
    }

    /// The assertions in the arguments of a Rust macro: the macros that it uses, or else all of it.
    pub(super) fn in_macro(file: &File<'a>, body: &Span) -> Vec<Self> {
        let tokens = file.at(body);
        let starts = (0..tokens.len()).filter(|at| match &tokens[*at..] {
            [name, bang, open, ..] => {
                name.class == Class::Name
                    && bang.is("!")
                    && open.is("(")
                    && (name.text.contains("assert") || name.text.starts_with("eq"))
            }
            _ => false,
        });
        let length = |at: usize| 2 + pieces(&tokens[at + 2..]).next().map_or(0, <[Token]>::len);
        let mut spans: Vec<_> = starts.map(|at| body.start + at..body.start + at + length(at)).collect();
        if spans.is_empty() {
            spans.push(body.clone());
        }
        let step = |span: Span| {
            Self::new(span.clone(), file.at(&span).to_vec(), file.at(&span).to_vec(), Claim::default())
        };
        spans.into_iter().map(step).collect()
    }
}

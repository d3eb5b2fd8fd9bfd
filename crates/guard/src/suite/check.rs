//! One assertion as a test makes it, itself or through helpers.

use std::rc::Rc;

use super::Set;
use super::claim::Claim;
use super::file::{File, Unit};
use super::frameworks::Dialect;
use super::step::{Doubt, Force, Step};
use super::tokens::{Token, callees, members, names, shape, spelling, values};
use crate::among;

/// Names that say nothing of what is tested, and come and go in a rewrite.
pub(super) const PLUMBING: &str = "len length size str string String int float list set sorted new from into to_string to_owned \
    as_str clone unwrap expect Some Ok Err is_ok is_err is_empty approx raises warns Equal DeepEqual Diff Is equalTo \
    is class Run subTest";

/// One assertion that a test makes.
#[derive(Clone)]
pub(super) struct Check<'a> {
    pub(super) written: &'a str,
    /// The same, with the statements that lead up to it.
    pub(super) context: &'a str,
    pub(super) byte: usize,
    pub(super) spelling: String,
    /// Its spelling, inputs and action.
    pub(super) key: String,
    pub(super) claim: Rc<Claim<'a>>,
    /// What says what is checked, with the arguments of the helper that checks it.
    pub(super) operands: Vec<Token<'a>>,
    pub(super) names: Set<'a>,
    /// How many calls its operands make.
    pub(super) calls: usize,
    /// Its language has an equality that converts between types.
    pub(super) coerces: bool,
    pub(super) hedges: usize,
    pub(super) shape: String,
    pub(super) values: Vec<String>,
    /// The functions and fields that it looks at.
    pub(super) subjects: Set<'a>,
    /// The values in the statements that lead up to it.
    pub(super) inputs: Vec<String>,
    /// The last function that those statements call.
    pub(super) action: Option<&'a str>,
    /// The function that makes it, if the test does not do so itself.
    pub(super) through: Option<&'a str>,
    /// The helper that the test itself calls to make it.
    pub(super) called: Option<&'a str>,
    pub(super) force: Force,
    pub(super) doubt: Option<Doubt>,
    pub(super) repeats: bool,
}

impl<'a> Check<'a> {
    pub(super) fn new(file: &File<'a>, step: &Step<'a>, force: Force) -> Self {
        // In a loop, a field is as likely to be the case's as the product's.
        let fields = members(&step.operands).filter(|_| !step.repeats);
        let is_telling = |name: &&str| !among(PLUMBING, name) && !name.starts_with("assert");
        Self {
            written: file.written(file.at(&step.span)),
            context: "",
            byte: file.at(&step.span).first().map_or(0, |first| first.start),
            spelling: spelling(&step.tokens),
            key: String::new(),
            claim: step.claim.clone(),
            operands: step.operands.clone(),
            names: names(&step.tokens).collect(),
            calls: callees(&step.operands).count(),
            coerces: matches!(file.dialect, Dialect::Script | Dialect::Php),
            hedges: step.hedges,
            shape: shape(&step.tokens),
            values: values(&step.operands),
            subjects: callees(&step.operands).chain(fields).filter(is_telling).collect(),
            inputs: Vec::new(),
            action: None,
            through: step.callee.filter(|_| force == Force::Opaque),
            called: None,
            force,
            doubt: step.doubt,
            repeats: step.repeats,
        }
    }

    /// A helper's check, as a call to the helper makes it.
    pub(super) fn called_by(mut self, file: &File<'a>, step: &Step<'a>) -> Self {
        let call = Self::new(file, step, self.force);
        (self.written, self.byte) = (call.written, call.byte);
        self.names.extend(names(&step.operands));
        self.operands.extend(call.operands);
        self.hedges += step.hedges;
        self.spelling = format!("{} {}", self.spelling, spelling(&step.operands));
        self.shape = format!("{} {}", self.shape, shape(&step.operands));
        self.values.extend(call.values);
        self.subjects.extend(call.subjects);
        self.called = step.callee;
        self.through = self.through.or(step.callee);
        self.doubt = self.doubt.or(step.doubt.filter(|doubt| *doubt != Doubt::Vacuous));
        self.repeats |= step.repeats;
        if !step.is_statement && self.force == Force::Required {
            self.force = Force::Incidental;
        }
        self
    }

    pub(super) fn smoke(file: &File<'a>, unit: &Unit<'a>) -> Option<Self> {
        let calls = || unit.steps.iter().filter(|step| step.doubt.is_none() && step.callee.is_some());
        let (body, first) = (file.at(&unit.body), calls().next()?);
        Some(Self {
            written: file.written(body),
            spelling: spelling(body),
            key: spelling(body),
            hedges: 0,
            shape: shape(body),
            values: values(body),
            subjects: callees(body).filter(|name| !among(PLUMBING, name)).collect(),
            repeats: calls().any(|step| step.repeats),
            ..Self::new(file, first, Force::Smoke)
        })
    }

    /// Whether another says the same, if only with a raw string in place of escapes.
    pub(super) fn is_repeated_by(&self, other: &Self) -> bool {
        let raws = |it: &Self| it.written.matches("r\"").count() + it.written.matches("r'").count();
        let plain = |it: &Self| it.spelling.replace(r"\\", r"\").replace(" (", "").replace(" )", "");
        self.spelling == other.spelling || raws(self) != raws(other) && plain(self) == plain(other)
    }

    pub(super) fn all_values(&self) -> Vec<String> {
        [&self.inputs[..], &self.values].concat()
    }

    /// What it is looked up by.
    pub(super) fn terms(&self) -> impl Iterator<Item = &str> {
        let texts = [&self.key, &self.spelling].into_iter().chain(&self.values).chain(&self.inputs);
        texts.map(String::as_str).chain(self.subjects.iter().copied()).chain(self.action)
    }

    pub(super) fn is_required(&self) -> bool {
        matches!(self.force, Force::Required | Force::Smoke) && self.doubt != Some(Doubt::Vacuous)
    }
}

//! One comparison that code can make, such as `mean recall >= baseline + 0.05`.

use std::fmt;
use std::str::FromStr;

use workhorse_engine::prelude::*;

use super::Run;
use super::prose::Side;

const FORM: &str =
    "write it as `[mean|every|any] METRIC <|<=|==|>=|> [NUMBER *] NUMBER-OR-METRIC [+|- NUMBER]`";

/// A metric against a number or another metric. It is stored as its text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Mark {
    text: String,
    over: Over,
    metric: String,
    relation: Relation,
    factor: Option<f64>,
    base: Base,
    offset: Option<f64>,
}

/// Which seeds must satisfy it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Over {
    Mean,
    Every,
    Any,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Relation {
    Below,
    AtMost,
    Equal,
    AtLeast,
    Above,
}

#[derive(Debug, Clone, PartialEq)]
enum Base {
    Number(f64),
    Metric(String),
}

/// How a mark compares with a measurement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Holds {
    Yes,
    No,
    /// The mean satisfies it, some seed does not, and the margin is less than the standard deviation.
    WithinSpread,
}

impl Mark {
    /// The metrics that it needs, its own first.
    pub(crate) fn metrics(&self) -> impl Iterator<Item = &str> {
        let other = if let Base::Metric(name) = &self.base { Some(name.as_str()) } else { None };
        [self.metric.as_str()].into_iter().chain(other)
    }

    /// The numbers that are written in it.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = f64> {
        let base = if let Base::Number(number) = self.base { Some(number) } else { None };
        [self.factor, base, self.offset].into_iter().flatten()
    }

    /// Where its metric must lie. `None` for an equality.
    pub(super) fn side(&self) -> Option<Side> {
        match self.relation {
            Relation::Below => Some(Side::BELOW),
            Relation::AtMost => Some(Side::AT_MOST),
            Relation::Equal => None,
            Relation::AtLeast => Some(Side::AT_LEAST),
            Relation::Above => Some(Side::ABOVE),
        }
    }

    /// Whether one lucky seed satisfies it.
    pub(crate) fn takes_any_seed(&self) -> bool {
        self.over == Over::Any
    }

    /// The metric and its bound in one run, if the run has them.
    pub(crate) fn sides(&self, run: &Run) -> Option<(f64, f64)> {
        let base = match &self.base {
            Base::Number(number) => *number,
            Base::Metric(name) => *run.metrics.get(name)?,
        };
        Some((
            *run.metrics.get(&self.metric)?,
            self.factor.unwrap_or(1.0) * base + self.offset.unwrap_or(0.0),
        ))
    }

    /// A mark whose metric is missing does not hold.
    pub(crate) fn holds(&self, runs: &[Run]) -> Holds {
        let Some(sides) = self.all_sides(runs) else { return Holds::No };
        let satisfied = sides.iter().filter(|(value, bound)| self.relation.holds(*value, *bound)).count();
        if satisfied == sides.len() || self.over == Over::Any && satisfied > 0 {
            return Holds::Yes;
        }
        match self.margin(runs) {
            Some((margin, deviation)) if margin > deviation => Holds::Yes,
            Some(_) => Holds::WithinSpread,
            None => Holds::No,
        }
    }

    /// The mean's margin and its standard deviation, where they decide: the mean satisfies it and some seed does not.
    pub(super) fn margin(&self, runs: &[Run]) -> Option<(f64, f64)> {
        let sides = self.all_sides(runs).filter(|_| self.over == Over::Mean)?;
        let (values, bounds): (Vec<_>, Vec<_>) = sides.iter().copied().unzip();
        let margins: Vec<_> = sides.iter().map(|(value, bound)| value - bound).collect();
        let some_miss = sides.iter().any(|(value, bound)| !self.relation.holds(*value, *bound));
        (some_miss && self.relation.holds(mean(&values), mean(&bounds)))
            .then(|| (mean(&margins).abs(), deviation(&margins)))
    }

    fn all_sides(&self, runs: &[Run]) -> Option<Vec<(f64, f64)>> {
        runs.iter().map(|run| self.sides(run)).collect::<Option<Vec<_>>>().filter(|sides| !sides.is_empty())
    }
}

impl Relation {
    fn holds(self, value: f64, bound: f64) -> bool {
        // So that 0.85 is at least 0.8 + 0.05.
        let is_equal = (value - bound).abs() <= 1e-12 * value.abs().max(bound.abs());
        match self {
            Self::Below => !is_equal && value < bound,
            Self::AtMost => is_equal || value < bound,
            Self::Equal => is_equal,
            Self::AtLeast => is_equal || value > bound,
            Self::Above => !is_equal && value > bound,
        }
    }
}

impl FromStr for Mark {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words: Vec<&str> = text.split_whitespace().collect();
        Self::parse(&words)
            .ok_or_else(|| format!("`{text}` is no mark; {FORM}, with spaces between the parts"))
    }
}

impl Mark {
    fn parse(words: &[&str]) -> Option<Self> {
        let number = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
        let (over, rest) = match words {
            ["every", rest @ ..] => (Over::Every, rest),
            ["any", rest @ ..] => (Over::Any, rest),
            ["mean", rest @ ..] | rest => (Over::Mean, rest),
        };
        let [metric, relation, rest @ ..] = rest else { return None };
        let relation = match *relation {
            "<" => Relation::Below,
            "<=" | "≤" => Relation::AtMost,
            "==" | "=" => Relation::Equal,
            ">=" | "≥" => Relation::AtLeast,
            ">" => Relation::Above,
            _ => return None,
        };
        let (factor, rest) = match rest {
            [factor, "*", rest @ ..] => (Some(number(factor)?), rest),
            rest => (None, rest),
        };
        let (base, offset) = match rest {
            [base] => (base, None),
            [base, "+", offset] => (base, Some(number(offset)?)),
            [base, "-", offset] => (base, Some(-number(offset)?)),
            _ => return None,
        };
        let base = match number(base) {
            Some(number) => Base::Number(number),
            None if is_metric(base) && base != metric => Base::Metric((*base).into()),
            None => return None,
        };
        let text = words.join(" ");
        is_metric(metric).then(|| Self {
            text,
            over,
            metric: (*metric).into(),
            relation,
            factor,
            base,
            offset,
        })
    }
}

pub(crate) fn is_metric(name: &str) -> bool {
    name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "_-.@/".contains(c))
}

#[expect(clippy::cast_precision_loss, reason = "there are few seeds")]
pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The sample standard deviation.
#[expect(clippy::cast_precision_loss, reason = "there are few seeds")]
pub(crate) fn deviation(values: &[f64]) -> f64 {
    let mean = mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (squares / values.len().saturating_sub(1).max(1) as f64).sqrt()
}

impl TryFrom<String> for Mark {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Mark> for String {
    fn from(mark: Mark) -> Self {
        mark.text
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_holds_over_the_seeds_that_it_names() {
        let run = |score: &f64| Run {
            metrics: [("score".into(), *score), ("control".into(), 0.8)].into(),
            ..Run::default()
        };
        for (mark, scores, holds) in [
            ("score >= control + 0.05", &[0.85, 0.85][..], Holds::Yes),
            ("score > control + 0.05", &[0.85], Holds::No),
            ("score >= 0.9", &[0.7, 1.0, 1.1], Holds::WithinSpread),
            ("score >= 0.9", &[0.89, 1.0, 1.0, 1.0], Holds::Yes),
            ("mean score >= 0.9", &[0.7, 0.91], Holds::No),
            ("every score >= 0.9", &[0.89, 1.0, 1.0, 1.0], Holds::No),
            ("any score < 0.5 * control", &[0.9, 0.39], Holds::Yes),
            ("any score < 0.5 * control", &[0.9, 0.4], Holds::No),
            ("score <= 1 - 0.5", &[0.5], Holds::Yes),
            ("score == 0", &[0.0], Holds::Yes),
            ("absent >= 0", &[1.0], Holds::No),
            ("score >= 0", &[], Holds::No),
        ] {
            let runs: Vec<_> = scores.iter().map(run).collect();
            assert_eq!(mark.parse::<Mark>().unwrap().holds(&runs), holds, "{mark} on {scores:?}");
        }
    }

    #[test]
    fn what_is_no_comparison_is_refused() {
        for text in ["", "every", "a>=1", "a >= a", "1 <= 2", "a >= 90%", "a >= b + c", "a < 1e999", "a ~ 1"]
        {
            assert!(text.parse::<Mark>().is_err(), "{text}");
        }
    }
}

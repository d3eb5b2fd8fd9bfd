//! The words of a budget pause: what is asked, and what an answer means.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use workhorse_files::phrase::single_spaced;

use super::{Amount, Limit};

/// A budget that is used up. This is a stored format.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reached {
    Usd(Meter<f64>),
    Turns(Meter<u64>),
    /// Until this time.
    Daily(Meter<f64>, Timestamp),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Meter<T> {
    spent: T,
    limit: T,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Answer {
    Usd(Limit<f64>),
    Turns(Limit<u64>),
    Daily(Limit<f64>),
    Stop,
}

impl Reached {
    /// Whether a question about one is a question about the other, whatever was spent in between.
    pub(crate) fn is_same_budget(self, other: Self) -> bool {
        match (self, other) {
            (Self::Usd(a), Self::Usd(b)) => a.has_limit_of(b),
            (Self::Turns(a), Self::Turns(b)) => a.has_limit_of(b),
            (Self::Daily(a, day), Self::Daily(b, other_day)) => a.has_limit_of(b) && day == other_day,
            (Self::Usd(_) | Self::Turns(_) | Self::Daily(..), _) => false,
        }
    }

    /// When it ends with no answer.
    pub(crate) fn until(self) -> Option<Timestamp> {
        match self {
            Self::Daily(_, ends_at) => Some(ends_at),
            Self::Usd(_) | Self::Turns(_) => None,
        }
    }

    pub(crate) fn question(self) -> String {
        let money = |meter: Meter<f64>| format!("{:.0}", (meter.spent * 2.0).ceil().max(1.0));
        let (news, total) = match self {
            Self::Usd(meter) => (format!("This run has spent {}.", meter.shown()), money(meter)),
            Self::Turns(meter) => (
                format!("This run has taken {}.", meter.shown()),
                meter.spent.saturating_mul(2).max(1).to_string(),
            ),
            Self::Daily(meter, _) => (
                format!(
                    "Today your runs together have spent {}.\n\
                     This run goes on by itself at midnight. A raise is for today, and for all of them.",
                    meter.shown()
                ),
                money(meter),
            ),
        };
        let unit = if matches!(self, Self::Turns(_)) { "turns" } else { "dollars" };
        format!(
            "{news}\n\nNo turn starts until you answer with one of these, and nothing else:\n\n\
             - a new budget in {unit}, such as `{total}`\n\
             - how many more {unit} to allow, such as `+5`\n\
             - `unlimited`\n\
             - `stop`, which leaves the run to be resumed later"
        )
    }

    /// An error says what is wrong with the answer. Prose is never searched for a figure: "no, 20 is too
    /// much" has one.
    pub(crate) fn read(self, answer: &str) -> Result<Answer, String> {
        let answer = single_spaced(answer);
        let lower = answer.to_lowercase();
        let mut words = lower.trim_end_matches(['.', '!']).trim_matches('`');
        for lead in ["raise ", "it ", "the budget ", "to "] {
            words = words.strip_prefix(lead).unwrap_or(words);
        }
        let read = match self {
            _ if words.is_empty() => return Err("There was no answer below the last question.".into()),
            _ if words == "stop" => Ok(Answer::Stop),
            Self::Usd(meter) => meter.raise(words).map(Answer::Usd),
            Self::Turns(meter) => meter.raise(words).map(Answer::Turns),
            Self::Daily(meter, _) => meter.raise(words).map(Answer::Daily),
        };
        read.map_err(|fault| format!("The answer \"{answer:.60}\" {fault}."))
    }
}

impl<T: Amount> Meter<T> {
    pub(crate) fn if_used_up(spent: T, limit: T) -> Option<Self> {
        spent.reaches(limit).then_some(Self { spent, limit })
    }

    fn has_limit_of(self, other: Self) -> bool {
        self.limit == other.limit
    }

    fn shown(self) -> String {
        format!("{}, and the budget is {}", self.spent.shown(), self.limit.shown())
    }

    fn raise(self, words: &str) -> Result<Limit<T>, &'static str> {
        let limit = match words.strip_prefix('+') {
            Some(more) => T::read(more.trim()).map(|more| Limit::Of(self.spent.plus(more))),
            None => words.parse().ok(),
        };
        match limit {
            None => Err("could not be read as a raise"),
            Some(Limit::Of(limit)) if self.spent.reaches(limit) => Err("is no more than is used already"),
            Some(limit) => Ok(limit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const USD: Reached = Reached::Usd(Meter { spent: 1.5, limit: 1.0 });
    const TURNS: Reached = Reached::Turns(Meter { spent: 4, limit: 4 });

    #[test]
    fn a_raise_is_a_total_or_an_addition_to_what_is_used() {
        for answer in ["20", "$20", " 20.00 USD\r\n", "`20`", "Raise it to $20.", "+18.5", "+ $18.50"] {
            assert_eq!(USD.read(answer), Ok(Answer::Usd(Limit::Of(20.0))), "{answer}");
        }
        for answer in ["9", "9 turns", "+5"] {
            assert_eq!(TURNS.read(answer), Ok(Answer::Turns(Limit::Of(9))), "{answer}");
        }
        assert_eq!(USD.read("Unlimited"), Ok(Answer::Usd(Limit::Unlimited)));
        assert_eq!(TURNS.read("STOP"), Ok(Answer::Stop));
    }

    #[test]
    fn nothing_else_is_taken_for_one() {
        let huge = "9".repeat(400);
        for answer in [
            "",
            "yes",
            "none",
            "no, 20 is too much",
            "20 turns",
            "-5",
            "1e9",
            "inf",
            "2,50",
            "2 0",
            "1.5",
            "+0",
            &huge,
        ] {
            assert!(USD.read(answer).is_err(), "{answer}");
        }
        for answer in ["$20", "7.5", "4", "++5", &huge] {
            assert!(TURNS.read(answer).is_err(), "{answer}");
        }
    }

    #[test]
    fn rounding_buys_no_extra_turn() {
        assert!(Meter::if_used_up([0.1; 10].iter().sum::<f64>(), 1.0).is_some());
    }
}

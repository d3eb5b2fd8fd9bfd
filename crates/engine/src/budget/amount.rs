//! Money and turns, as people write and read them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What a budget is counted in: US dollars as `f64`, or turns as `u64`.
pub trait Amount: Copy + PartialEq {
    /// What to write, for a message.
    const EXPECTED: &'static str;

    /// Reads an amount, with or without its unit.
    fn read(text: &str) -> Option<Self>;

    /// With its unit, such as `$1.20` or `4 turns`.
    fn shown(self) -> String;

    /// The sum.
    fn plus(self, more: Self) -> Self;

    /// Whether spending this much uses up `limit`.
    fn reaches(self, limit: Self) -> bool;
}

impl Amount for f64 {
    const EXPECTED: &'static str = "US dollars, such as 20 or 2.50";

    fn read(text: &str) -> Option<Self> {
        let figure = without_unit(text.strip_prefix('$').unwrap_or(text), &["usd", "dollars", "dollar", "$"]);
        let is_plain = figure.chars().all(|c| c.is_ascii_digit() || c == '.');
        figure.parse().ok().filter(|usd: &f64| is_plain && *usd < 1e12)
    }

    fn shown(self) -> String {
        if 0.0 < self && self < 0.01 { format!("${self:.4}") } else { format!("${self:.2}") }
    }

    fn plus(self, more: Self) -> Self {
        self + more
    }

    fn reaches(self, limit: Self) -> bool {
        // Ten times 0.1 adds up to a hair under 1.
        self >= limit - 1e-9
    }
}

impl Amount for u64 {
    const EXPECTED: &'static str = "a whole number of turns, such as 50";

    fn read(text: &str) -> Option<Self> {
        let figure = without_unit(text, &["turns", "turn"]);
        figure.parse().ok().filter(|_| !figure.starts_with('+'))
    }

    fn shown(self) -> String {
        format!("{self} turn{}", if self == 1 { "" } else { "s" })
    }

    fn plus(self, more: Self) -> Self {
        self.saturating_add(more)
    }

    fn reaches(self, limit: Self) -> bool {
        self >= limit
    }
}

fn without_unit<'a>(text: &'a str, units: &[&str]) -> &'a str {
    units.iter().find_map(|unit| text.strip_suffix(unit)).unwrap_or(text).trim()
}

/// A bound that the operator sets, or lifts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit<T> {
    /// This much in all.
    Of(T),
    /// No bound.
    Unlimited,
}

impl<T> Limit<T> {
    /// The amount, if there is one.
    pub fn bound(self) -> Option<T> {
        match self {
            Self::Of(amount) => Some(amount),
            Self::Unlimited => None,
        }
    }
}

impl<T: Amount> FromStr for Limit<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "unlimited" => Ok(Self::Unlimited),
            text => {
                T::read(text).map(Self::Of).ok_or_else(|| format!("give {}, or `unlimited`", T::EXPECTED))
            }
        }
    }
}

//! What a launch cost, for a CLI that counts only tokens.

use workhorse_engine::agent::Usage;

/// A model's prices, in US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    /// Input that no cache served or kept.
    pub input: f64,
    /// Output, reasoning included.
    pub output: f64,
    /// Input that a cache served.
    pub cache_read: f64,
    /// Input that a cache kept.
    pub cache_write: f64,
}

/// How a launcher reports what it used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Billing {
    /// Its cost, or it has none. Cached and reasoning tokens are counted apart from input and output.
    Cost,
    /// Only tokens. Cached tokens are part of the input, and reasoning is part of the output.
    Tokens,
}

impl Price {
    /// `usage`, with a cost if it had none. A CLI that does not know a model may say that it cost zero.
    pub(crate) fn fill_in(self, usage: Usage, billing: Billing) -> Usage {
        if !has_tokens(&usage) || usage.total_cost_usd.is_some_and(|usd| usd > 0.0) {
            return usage;
        }
        #[expect(clippy::cast_precision_loss, reason = "no launch has 2^52 tokens")]
        let [input, output, read, written, reasoning] = tokens(&usage).map(|count| count as f64);
        let (input, output) = match billing {
            Billing::Cost => (input, output + reasoning),
            Billing::Tokens => ((input - read - written).max(0.0), output),
        };
        let usd =
            input * self.input + output * self.output + read * self.cache_read + written * self.cache_write;
        Usage { total_cost_usd: Some(usd / 1e6), ..usage }
    }
}

pub(crate) fn has_tokens(usage: &Usage) -> bool {
    tokens(usage).iter().any(|count| *count > 0)
}

fn tokens(usage: &Usage) -> [u64; 5] {
    [
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_input_tokens,
        usage.cache_creation_input_tokens,
        usage.reasoning_output_tokens,
    ]
    .map(Option::unwrap_or_default)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_token_is_priced_once_and_a_reported_cost_stands() {
        let price = Price { input: 2.0, output: 10.0, cache_read: 0.5, cache_write: 4.0 };
        let cost = |total_cost_usd, billing| {
            let usage = Usage {
                input_tokens: Some(4_000_000),
                output_tokens: Some(2_000_000),
                cache_read_input_tokens: Some(2_000_000),
                cache_creation_input_tokens: Some(1_000_000),
                reasoning_output_tokens: Some(1_000_000),
                total_cost_usd,
            };
            price.fill_in(usage, billing).total_cost_usd
        };
        assert_eq!(cost(None, Billing::Tokens), Some(2.0 + 20.0 + 1.0 + 4.0));
        assert_eq!(cost(Some(0.0), Billing::Cost), Some(8.0 + 30.0 + 1.0 + 4.0));
        assert_eq!(cost(Some(0.25), Billing::Cost), Some(0.25));
        assert_eq!(price.fill_in(Usage::default(), Billing::Tokens), Usage::default());
    }
}

//! What turns use.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// Tokens and money. A figure that the CLI does not report is `None`, never zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(missing_docs, reason = "the names are the documentation")]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    pub reasoning_output_tokens: Option<u64>,
    pub total_cost_usd: Option<f64>,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        fn add<T: Copy>(total: &mut Option<T>, more: Option<T>, sum: fn(T, T) -> T) {
            *total = total.iter().copied().chain(more).reduce(sum);
        }
        add(&mut self.input_tokens, more.input_tokens, u64::saturating_add);
        add(&mut self.output_tokens, more.output_tokens, u64::saturating_add);
        add(&mut self.cache_read_input_tokens, more.cache_read_input_tokens, u64::saturating_add);
        add(&mut self.cache_creation_input_tokens, more.cache_creation_input_tokens, u64::saturating_add);
        add(&mut self.reasoning_output_tokens, more.reasoning_output_tokens, u64::saturating_add);
        add(&mut self.total_cost_usd, more.total_cost_usd, |a, b| a + b);
    }
}

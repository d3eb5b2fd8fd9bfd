//! Keeping secrets out of screenshots, video and quoted text.

use chromiumoxide::cdp::browser_protocol::page::AddScriptToEvaluateOnNewDocumentParams;
use serde_json::Value;

use super::{Error, Page};
use crate::text::first_chars;

impl Page {
    /// Covers `secret` wherever this page or a later one shows it, as text or in a field.
    pub(crate) fn mask(&mut self, secret: &str) -> Result<(), Error> {
        if secret.is_empty() || self.masked.iter().any(|known| known == secret) {
            return Ok(());
        }
        self.masked.push(secret.to_owned());
        let script = format!("({})({}, {})", include_str!("mask.js"), Value::from(secret), self.masked.len());
        self.call(&AddScriptToEvaluateOnNewDocumentParams {
            // In a world of its own, where the page's scripts cannot read the secret.
            world_name: Some("mask".to_owned()),
            run_immediately: Some(true),
            ..AddScriptToEvaluateOnNewDocumentParams::new(script)
        })
        .map(drop)
    }
}

/// The start of a page's text, for a message. It is masked first, as nothing knows a secret that has been cut.
pub(super) fn excerpt(text: &str, chars: usize) -> String {
    first_chars(&workhorse_process::redact(text), chars).to_owned()
}

#[cfg(test)]
mod tests {
    use super::excerpt;

    #[test]
    fn an_excerpt_holds_no_part_of_a_secret() {
        let secret = workhorse_process::Secret::new("correct-horse-battery-staple");
        assert_eq!(excerpt(&format!("Key: {} (copy it)", secret.expose()), 15), "Key: •••• (copy");
    }
}

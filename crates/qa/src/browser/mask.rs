//! Keeping secrets out of screenshots and video.

use chromiumoxide::cdp::browser_protocol::page::AddScriptToEvaluateOnNewDocumentParams;
use serde_json::Value;

use super::{Error, Page};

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

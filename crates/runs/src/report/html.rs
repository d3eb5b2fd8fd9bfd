//! The page being written. Markup can only be a literal, and every value is redacted and escaped.

use std::fmt::{self, Display, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};
use workhorse_engine::exhibit::Image;

use crate::words;

/// The report's style sheet, on which the served page builds.
pub const STYLE: &str = include_str!("style.css");

/// Adds markup to a [`Page`], with a value for each `{}`. Attributes must be quoted.
macro_rules! markup {
    ($page:expr, $template:literal $(, $value:expr)* $(,)?) => {
        // Through `concat!`, a template cannot capture a variable and so pass by `Text`.
        $page.push(format_args!(concat!($template) $(, $crate::report::html::Text(&$value))*))
    };
}
pub(super) use markup;

pub(super) struct Page(String);

impl Page {
    /// Opens a document that may run no script and load nothing.
    pub(super) fn new(title: &str) -> Self {
        Self(format!(
            "<!doctype html>\n<html lang='en'><head><meta charset='utf-8'>\
             <meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; img-src data:; \
             style-src 'sha256-{}'; base-uri 'none'; form-action 'none'\">\
             <meta name='viewport' content='width=device-width, initial-scale=1'>\
             <title>{}</title><style>{STYLE}</style></head><body>",
            STANDARD.encode(Sha256::digest(STYLE)),
            Text(&title),
        ))
    }

    /// For [`markup!`] alone.
    pub(super) fn push(&mut self, markup: fmt::Arguments) {
        let _ = self.0.write_fmt(markup);
    }

    pub(super) fn image(&mut self, Image { format, bytes }: &Image, caption: &str) {
        markup!(self, "<img loading='lazy' alt='{}' src='data:image/{};base64,", caption, format);
        STANDARD.encode_string(bytes, &mut self.0);
        markup!(self, "'>");
    }

    /// Names with their values.
    pub(super) fn facts(&mut self, facts: &[(String, String)]) {
        markup!(self, "<dl class='facts'>");
        for (name, value) in facts {
            markup!(self, "<dt>{}</dt><dd>{}</dd>", name, value);
        }
        markup!(self, "</dl>");
    }

    pub(super) fn finish(self) -> String {
        self.0 + "</body></html>\n"
    }
}

/// A value that stays text, in an element or in an attribute.
pub(super) struct Text<'a>(pub(super) &'a dyn Display);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const ENTITIES: [(char, &str); 5] =
            [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
        let text = words::plain(&self.0.to_string());
        f.write_str(&ENTITIES.iter().fold(text, |text, (sign, entity)| text.replace(*sign, entity)))
    }
}

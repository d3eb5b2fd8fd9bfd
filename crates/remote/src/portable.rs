//! Text on its way to and from a saved run, which holds no secret and no machine's path.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result};
use workhorse_kit::credentials::token_variables;
use workhorse_process::{Redactor, Secret, redact};

use crate::Machine;

/// Stands for the repository's root.
const ROOT: &str = "/{workhorse:repo}";

pub(crate) struct Portable {
    root: String,
    secrets: Redactor,
}

impl Portable {
    pub(crate) fn new(machine: &dyn Machine, root: &Path) -> Result<Self> {
        let tokens = token_variables([root]).into_iter().filter_map(|name| machine.variable(&name));
        let mut secrets = Redactor::new();
        // A token too short to be masked elsewhere would be found in any file.
        for secret in tokens.filter(|token| redact(token) != *token).map(Secret::new) {
            secrets.add(&secret);
        }
        machine.secrets().iter().for_each(|secret| secrets.add(secret));
        // It is put into JSON as it is.
        let plain =
            root.to_str().filter(|root| !root.contains(|c: char| c.is_control() || "\"\\".contains(c)));
        let root = plain.with_context(|| {
            format!(
                "the path `{}` has a quote, a backslash or an unprintable character; use another",
                root.display()
            )
        })?;
        Ok(Self { root: root.to_owned(), secrets })
    }

    pub(crate) fn has_secret(&self, text: &str) -> bool {
        matches!(self.secrets.redact(text), Cow::Owned(_))
    }

    /// For a run's own files. The root goes wherever it stands, as in `-I/root/include`, since the digests by
    /// which a resume knows its calls leave it out in the same way.
    pub(crate) fn outbound_record(&self, text: &str) -> String {
        self.secrets.redact(text).replace(&self.root, ROOT)
    }

    /// For what a person wrote, where a short root such as `/app` may be part of something else.
    pub(crate) fn outbound(&self, text: &str) -> String {
        let text = self.secrets.redact(text);
        let (mut out, mut done) = (String::with_capacity(text.len()), 0);
        for (at, root) in text.match_indices(&self.root) {
            if is_whole_path(&text[..at], &text[at + root.len()..]) {
                out.extend([&text[done..at], ROOT]);
                done = at + root.len();
            }
        }
        out + &text[done..]
    }

    pub(crate) fn inbound(&self, text: &str) -> String {
        text.replace(ROOT, &self.root)
    }
}

/// Whether the path between these two is neither the end of a longer one nor the start of another name.
fn is_whole_path(before: &str, after: &str) -> bool {
    let in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let follows_escape = ["\\n", "\\r", "\\t"].iter().any(|escape| before.ends_with(escape));
    (follows_escape || !before.ends_with(in_name)) && !after.trim_start_matches('.').starts_with(in_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(root: &str) -> Portable {
        Portable { root: root.into(), secrets: Redactor::new() }
    }

    #[test]
    fn only_the_repositorys_own_path_moves() {
        let moved = |text: &str| at("/w/1/app").inbound(&at("/app").outbound(text));
        assert_eq!(
            moved(r#"["/app", "in\n/app/a.md", "see /app."]"#),
            r#"["/w/1/app", "in\n/w/1/app/a.md", "see /w/1/app."]"#
        );
        let others = "/app.git /app-2 /apple https://example.com/acme/app";
        assert_eq!(moved(others), others);
    }
}

//! Anybody's text, made fit for a commit message.

use workhorse_files::phrase::single_spaced;
use workhorse_process::redact;

use crate::suite::{plain, re};

/// Without escape codes, secrets, characters that hide or reorder text, and what tells a CI to skip the commit.
pub(super) fn cleaned(text: &str) -> String {
    let text = plain(text.as_bytes());
    let text = re!(r"[\p{Cc}\u{202a}-\u{202e}\u{2066}-\u{2069}\u{feff}--\n\t]").replace_all(&text, "");
    let text = redact(&text);
    let in_brackets = re!(r"(?i)\[+\s*((?:skip|no)[\s_-]+\w+|\w+[\s_-]+skip|skip-?ci|ci-?skip)\s*\]+")
        .replace_all(&text, "($1)");
    re!(r"(?i)\*{3,}(NO_CI)\*{3,}|(skip-checks)\s*:+").replace_all(&in_brackets, "$1$2").into_owned()
}

pub(super) fn one_line(text: &str) -> String {
    single_spaced(&cleaned(text))
}

/// A body in lines of at most `width`, none of which git or a release tool would obey. An address stays whole.
pub(super) fn wrapped(body: &str, width: usize) -> String {
    let mut lines = Vec::new();
    for line in body.lines() {
        let lead = re!(r"^ {0,16}(?:[-*+] |\d{1,3}[.)] )?").find(line).map_or(0, |lead| lead.len());
        let indent = " ".repeat(lead);
        let options = textwrap::Options::new(width)
            .subsequent_indent(&indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(!line.contains("://"));
        lines.extend(textwrap::wrap(line, options).iter().map(|line| disarmed(line)));
    }
    lines.join("\n")
}

/// Git reads no trailer after a line that opens a patch, and others read a trailer wherever it is.
fn disarmed(line: &str) -> String {
    let line = re!(r"^---(\s|$)").replace(line, "--$1");
    re!(r"(?i)^([\s*|]*(?:story|epic|breaking[ -]change|release-as|[\w-]+-by)):")
        .replace(&line, "$1,")
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_marker_switches_ci_off() {
        for (said, kept) in [
            ("see [skip ci] and [CI SKIP]", "see (skip ci) and (CI SKIP)"),
            ("[no ci] [actions skip] [[skip azp]] [ci-skip]", "(no ci) (actions skip) (skip azp) (ci-skip)"),
            ("[skip \x1b[1mc\x07i]", "(skip ci)"),
            ("***NO_CI***\n\n\nskip-checks: true", "NO_CI\n\n\nskip-checks true"),
            ("\x1b[31mred\x1b[0m\u{202e} rows[0] [a link](x)\r\n", "red rows[0] [a link](x)\n"),
        ] {
            assert_eq!(cleaned(said), kept);
        }
    }

    #[test]
    fn a_body_is_wrapped_and_says_nothing_in_our_name() {
        let body = "- one two three four\nhttps://example.com/long/path\n--- a/x\nSigned-off-by: A\nEpic: b";
        assert_eq!(
            wrapped(body, 16),
            "- one two three\n  four\nhttps://example.com/long/path\n-- a/x\nSigned-off-by, A\nEpic, b"
        );
    }
}

//! The classes of failure, and how to tell them from an HTTP status or from wording alone.

use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use serde::{Deserialize, Serialize};
use workhorse_process::redact;

/// Why an attempt gave no reply.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// What decides the response.
    pub class: Class,
    /// The CLI's own words, redacted and short.
    pub message: String,
}

/// The kinds of failure. Each has its own rung on the ladder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// A rate limit, an overload, a lost connection.
    Transient,
    /// We cut it, because it printed nothing for too long.
    Silent,
    /// We cut it at the wall-clock limit.
    Overtime,
    /// A usage allowance that resets by itself, at this time if the CLI says.
    Cap(Option<Timestamp>),
    /// The context window is full.
    Overflow,
    /// The conversation to continue is unknown.
    LostSession,
    /// The reply is missing or unusable.
    BadReply,
    /// A spend or step limit that the operator set was reached.
    Limit,
    /// The program would not start.
    NoStart {
        /// Whether it is on `PATH` nonetheless.
        installed: bool,
    },
    /// A bad key, no credit, an unknown model: only the operator can mend it.
    Fatal,
}

impl Class {
    /// Its name in logs and telemetry.
    pub fn name(self) -> &'static str {
        match self {
            Self::Transient | Self::NoStart { .. } => "transient",
            Self::Silent | Self::Overtime => "timeout",
            Self::Cap(_) => "cap",
            Self::Overflow => "overflow",
            Self::LostSession => "lost-session",
            Self::BadReply => "bad-reply",
            Self::Limit => "limit",
            Self::Fatal => "fatal",
        }
    }

    /// Classes an API error. The status decides where it can; 429 and 400 each cover several classes.
    pub(crate) fn of_response(status: Option<u64>, text: &str) -> Self {
        match (status, Self::of_wording(text)) {
            (Some(408 | 409 | 500..), _) => Self::Transient,
            (Some(413), _) => Self::Overflow,
            (Some(401 | 404), _) => Self::Fatal,
            (Some(429), _) if NO_CREDIT.is_match(text) => Self::Fatal,
            (Some(400..), _) if CAP.is_match(&text.replace(NOT_A_CAP, "")) => Self::Cap(None),
            (Some(429), _) => Self::Transient,
            (Some(400 | 422), Some(Self::Overflow)) => Self::Overflow,
            (Some(400..), _) => Self::Fatal,
            (_, worded) => worded.unwrap_or(Self::Fatal),
        }
    }

    /// Classes diagnostics that no backend knows. Never give it a reply or a tool's output.
    pub(crate) fn of_wording(text: &str) -> Option<Self> {
        let text = text.replace(NOT_A_CAP, "");
        let markers = [
            (&NO_CREDIT, Self::Fatal),
            (&DENIED, Self::Fatal),
            (&CAP, Self::Cap(None)),
            (&OVERFLOW, Self::Overflow),
            (&TRANSIENT, Self::Transient),
        ];
        markers.into_iter().find(|(marker, _)| marker.is_match(&text)).map(|(_, class)| class)
    }
}

impl Failure {
    /// A failure whose message is made safe to log and store.
    pub fn new(class: Class, message: &str) -> Self {
        static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*[A-Za-z]"));
        Self { class, message: one_line(&COLOUR.replace_all(message, ""), 1000) }
    }
}

/// `text` redacted, on one line with no control characters, and cut to `chars`.
pub(crate) fn one_line(text: &str, chars: usize) -> String {
    let text = redact(text);
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut all = words.flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = all.by_ref().take(chars).collect();
    line.extend(all.next().map(|_| '…'));
    line
}

/// Compiles a pattern of our own, to match ASCII in any case.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){}", source.replace(r"\b", r"(?-u:\b)"))).expect("our patterns are valid")
}

/// Matches any of `phrases`, or any of `statuses` standing alone: not inside a time, a port or an id.
fn markers(phrases: &str, statuses: &str) -> Regex {
    pattern(&format!(r#"{phrases}|(^|[\s(\[="']|[a-z"]:)({statuses})($|[\s)\],;}}"']|[.:]($|\s))"#))
}

const NOT_A_CAP: &str = "not your usage limit";

static NO_CREDIT: LazyLock<Regex> =
    LazyLock::new(|| pattern("credit balance|insufficient.(credit|quota|balance)"));
static DENIED: LazyLock<Regex> = LazyLock::new(|| markers("invalid.api.key", "401|403"));
static CAP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"spending cap|daily quota|(usage|weekly|session|key|daily|monthly|[0-9]-hour)[ _]limit")
});
static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(prompt|input|conversation) is too long|context[ _](length|window|limit)|maximum context\
         |exceeds the maximum|prompt budget|too many tokens|dimension limit|many-image requests",
    )
});
static TRANSIENT: LazyLock<Regex> = LazyLock::new(|| {
    markers(
        "rate.limit|overloaded|capacity|(temporarily|service) unavailable|internal server error|timeout\
         |timed out|network|connection (reset|error|refused|failed)|unable to connect|socket hang up\
         |mid-response|response above may be incomplete|failed to execute statement|failed query:\
         |ECONNRESET|ECONNREFUSED|ETIMEDOUT|ENOTFOUND|ENETUNREACH|EAI_AGAIN",
        "429|500|502|503|504|529",
    )
});

#[cfg(test)]
mod tests {
    use super::Class::{self, Cap, Fatal, Overflow, Transient};

    #[test]
    fn unlisted_wording_is_classed_by_its_first_marker() {
        for (text, class) in [
            ("HTTP 429", Some(Transient)),
            ("upstream said {\"status\":503}", Some(Transient)),
            ("429: Insufficient credit", Some(Fatal)),
            ("Weekly limit reached (429)", Some(Cap(None))),
            ("busy, not your usage limit: rate limit", Some(Transient)),
            ("Input is too long, timeout", Some(Overflow)),
            ("12:00:01.502 bad flag", None),
            ("port 127.0.0.1:401 id a-500-b, 1,500 files, 4290", None),
        ] {
            assert_eq!(Class::of_wording(text), class, "{text}");
        }
    }

    #[test]
    fn a_status_outranks_wording() {
        for (status, text, class) in [
            (429, "Too many tokens, slow down", Transient),
            (429, "limit is 401 per minute", Transient),
            (429, "insufficient_quota", Fatal),
            (403, "Key limit exceeded", Cap(None)),
            (400, "You have reached your specified API usage limits", Cap(None)),
            (400, "invalid value for timeout", Fatal),
            (502, "401 from upstream", Transient),
            (402, "", Fatal),
        ] {
            assert_eq!(Class::of_response(Some(status), text), class, "{status} {text}");
        }
    }
}

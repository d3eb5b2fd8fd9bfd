//! The classes of failure, and how to tell them from an HTTP status or from wording alone.

use std::sync::LazyLock;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use serde::{Deserialize, Serialize};
use workhorse_process::redact;

use crate::reset;

/// A limit that ends within this time is waited out by the retries.
const SOON: SignedDuration = SignedDuration::from_mins(2);

/// Why an attempt gave no reply.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// What decides the response.
    pub class: Class,
    /// The CLI's own words, redacted and short.
    pub message: String,
}

/// The kinds of failure. Each is retried in its own way.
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
    /// The API refuses the request for something that is in the conversation.
    Rejected,
    /// Nothing that we know explains it.
    Unknown,
    /// The reply is missing or unusable.
    BadReply,
    /// A spend or step limit that the operator set was reached.
    Limit,
    /// The program would not start.
    NoStart {
        /// Whether it is on `PATH` nonetheless.
        installed: bool,
    },
    /// A bad key, no credit, an unknown model: only the operator can fix it.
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
            Self::Rejected => "rejected",
            Self::Unknown => "unknown",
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
            (Some(400..), _) if NO_CREDIT.is_match(text) => Self::Fatal,
            (Some(400..), _) if CAP.is_match(&text.replace(NOT_A_CAP, "")) => Self::Cap(None),
            (Some(429), _) => Self::Transient,
            (Some(400 | 422), Some(class @ (Self::Overflow | Self::Fatal))) => class,
            (Some(400 | 422), _) => Self::Rejected,
            (Some(402 | 403), _) => Self::Fatal,
            (_, worded) => worded.unwrap_or(Self::Unknown),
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
            (&REJECTED, Self::Rejected),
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

    /// With the reset that its words state. Any allowance that resets later than a retry would come is a cap.
    pub(crate) fn with_reset(self, now: Timestamp, zone: &TimeZone) -> Self {
        let stated = || reset::find(&self.message, now, zone);
        let class = match self.class {
            Class::Cap(None) => Class::Cap(stated()),
            Class::Transient | Class::Rejected | Class::Unknown | Class::Fatal
                if ALLOWANCE.is_match(&self.message) =>
            {
                let later = stated().filter(|reset| now.duration_until(*reset) > SOON);
                later.map_or(self.class, |reset| Class::Cap(Some(reset)))
            }
            class => class,
        };
        Self { class, ..self }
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
    LazyLock::new(|| pattern(r"credit balance|insufficient.(credit|quota|balance)|\blimit: 0\b"));
static DENIED: LazyLock<Regex> = LazyLock::new(|| {
    markers(
        "(invalid|incorrect).api.key|api.key.(is.)?(not.valid|expired)|not logged in|organization has been disabled\
         |model.{0,80}(does not exist|not found|not supported)|cannot be used with root\
         |unknown (option|argument|feature)|(unexpected|unrecognized) argument",
        "401|403",
    )
});
static ALLOWANCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"limit|quota|allowance|usage|credit|budget|capacity|\bcap\b"));
static CAP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(usage|weekly|session|key|daily|monthly|spend|spending|[0-9]-hour)[ _](rate )?(limit|cap\b)|(daily|monthly) quota|quota will reset|hit your limit|out of (extra usage|credits)",
    )
});
static REJECTED: LazyLock<Regex> = LazyLock::new(|| {
    markers(
        "tool use concurrency|blocks.{0,80}cannot be modified|start a new (session|conversation)|content.filter\
         |usage policy|flagged (for|as)|invalid_request_error",
        "400",
    )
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
         |while reading the server response|agent loop died|empty or malformed response\
         |ECONNRESET|ECONNREFUSED|ETIMEDOUT|ENOTFOUND|ENETUNREACH|EAI_AGAIN",
        "429|500|502|503|504|529",
    )
});

#[cfg(test)]
mod tests {
    use super::Class::{self, Cap, Fatal, Overflow, Rejected, Transient};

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
            (400, "invalid value for timeout", Rejected),
            (502, "401 from upstream", Transient),
            (402, "", Fatal),
        ] {
            assert_eq!(Class::of_response(Some(status), text), class, "{status} {text}");
        }
    }
}

//! Figures and commands in the words that people read.

use std::ffi::OsStr;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use url::Url;
use workhorse_engine::agent::Usage;
use workhorse_engine::budget::{Amount, Budget};

/// Text with no secrets, and nothing that a terminal would take for an instruction.
pub fn plain(text: &str) -> String {
    workhorse_process::redact(text).replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}

/// `42s`, `3m 07s`, `5h 02m` or `2d 4h`.
pub fn span(time: Duration) -> String {
    let seconds = time.as_secs();
    match (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60) {
        (0, 0, 0, seconds) => format!("{seconds}s"),
        (0, 0, minutes, seconds) => format!("{minutes}m {seconds:02}s"),
        (0, hours, minutes, _) => format!("{hours}h {minutes:02}m"),
        (days, hours, ..) => format!("{days}d {hours}h"),
    }
}

/// The [`span`] from one time to another.
pub fn between(earlier: Timestamp, later: Timestamp) -> String {
    span(later.duration_since(earlier).try_into().unwrap_or_default())
}

/// A time on the operator's clock.
pub fn clock(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%a %H:%M:%S %Z").to_string()
}

/// Such as `1 turn` or `2 turns`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Tokens in and out, if the CLI reports them.
pub fn tokens(usage: &Usage) -> Option<u64> {
    usage.input_tokens.into_iter().chain(usage.output_tokens).reduce(u64::saturating_add)
}

/// Money if the CLI reports it, else tokens if it reports those.
pub fn cost(usage: &Usage) -> Option<String> {
    let tokens = tokens(usage)
        .map(|n| if n < 10_000 { format!("{n} tokens") } else { format!("{}k tokens", n / 1000) });
    usage.total_cost_usd.map(Amount::shown).or(tokens)
}

/// Such as `4 turns, $0.52` or `4 of 10 turns, $0.52 of $5.00`; nothing before the first turn of a run with no
/// budget. Where turns have no dollars, it says why.
pub fn spent(turns: u64, usage: &Usage, budget: Budget) -> Option<String> {
    let bounded_turns = budget.turns.map(|limit| format!("{turns} of {}", limit.shown()));
    let dollars = usage.total_cost_usd.unwrap_or(0.0);
    let bounded_cost = budget.usd.map(|limit| format!("{} of {}", dollars.shown(), limit.shown()));
    let why = if tokens(usage).is_some() { "no price in the config" } else { "the agent reports no cost" };
    let why = (turns > 0 && usage.total_cost_usd.is_none()).then(|| why.to_owned());
    let turns = bounded_turns.or_else(|| (turns > 0).then(|| turns.shown()));
    any_of([turns, bounded_cost.or_else(|| cost(usage)), why], ", ")
}

/// What a flow's labels say that it works on, such as `ACME-7 (2/5)`.
pub fn work(id: Option<&String>, progress: Option<&String>) -> Option<String> {
    any_of([id.cloned(), progress.map(|progress| format!("({progress})"))], " ")
}

/// Someone else's text, set off from ours and cut to `most` lines.
pub fn quoted(text: &str, most: usize) -> String {
    let more = text.lines().nth(most).map(|_| "…");
    joined(text.lines().take(most).chain(more).map(|line| Some(format!("| {line}"))), "\n")
}

/// A state with the flows that lead to it, such as `dev/repair/check`.
pub fn stage(scope: &str, state: &str) -> String {
    format!("{scope}/{state}").trim_start_matches('/').to_owned()
}

/// For one of several flows that run at once: the scope that started it, its key, and the rest of its scope.
pub fn in_lane(scope: &str) -> Option<(&str, &str, &str)> {
    let (flow, rest) = scope.rsplit_once('@')?;
    let (key, below) = rest.split_once('/').unwrap_or((rest, ""));
    Some((flow.rsplit_once('/')?.0, key, below))
}

/// A URL of HTTP without its user and password, either of which may be a token. Other text stays as it is.
pub fn without_credentials(text: &str) -> String {
    let has_credentials = |url: &Url| !url.username().is_empty() || url.password().is_some();
    let is_http = |scheme: &str| ["http", "https"].iter().any(|http| scheme.eq_ignore_ascii_case(http));
    match Url::parse(text) {
        Ok(mut url) if url.scheme().starts_with("http") && has_credentials(&url) => {
            let _ = (url.set_username(""), url.set_password(None));
            url.into()
        }
        // As with a `/` or `#` in the password, which is a secret all the same.
        Err(_) => match (text.split_once("://"), text.rsplit_once('@')) {
            (Some((scheme, _)), Some((_, place))) if is_http(scheme) => {
                format!("{}://{place}", scheme.to_lowercase())
            }
            _ => text.to_owned(),
        },
        Ok(_) => text.to_owned(),
    }
}

/// The parts that are there, with `separator` between them.
pub fn joined(parts: impl IntoIterator<Item = Option<String>>, separator: &str) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

/// The same, unless no part is there.
pub fn any_of(parts: impl IntoIterator<Item = Option<String>>, separator: &str) -> Option<String> {
    Some(joined(parts, separator)).filter(|text| !text.is_empty())
}

/// A command that can be pasted into a shell.
pub fn command_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quoted =
        words.into_iter().map(|word| Some(workhorse_process::shell_word(&word.as_ref().to_string_lossy())));
    joined(quoted, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_keeps_its_two_largest_units() {
        let spans = [59, 187, 18_120, 187_200].map(|seconds| span(Duration::from_secs(seconds)));
        assert_eq!(spans, ["59s", "3m 07s", "5h 02m", "2d 4h"]);
    }

    #[test]
    fn what_is_spent_stands_beside_each_bound_that_there_is() {
        let usage = Usage { total_cost_usd: Some(0.52), ..Usage::default() };
        let said = |usd, turns| spent(1, &usage, Budget { usd, turns }).unwrap();
        assert_eq!(said(None, None), "1 turn, $0.52");
        assert_eq!(said(Some(5.0), None), "1 turn, $0.52 of $5.00");
        assert_eq!(said(None, Some(1)), "1 of 1 turn, $0.52");
        assert_eq!(spent(0, &Usage::default(), Budget::default()), None);
    }

    #[test]
    fn turns_with_no_dollars_say_why() {
        let said =
            |input_tokens| spent(2, &Usage { input_tokens, ..Usage::default() }, Budget::default()).unwrap();
        assert_eq!(said(Some(900)), "2 turns, 900 tokens, no price in the config");
        assert_eq!(said(None), "2 turns, the agent reports no cost");
    }

    #[test]
    fn a_command_line_gives_the_shell_the_same_words() {
        let words = ["a b", "it's", "$HOME", "", "*", "plain"];
        let line = format!("printf '%s|' {}", command_line(words));
        let shell = workhorse_process::Runner::default().shell(line, ".");
        let echoed = shell.run(std::time::Duration::from_mins(1)).unwrap();
        assert_eq!(echoed.stdout.text(), words.join("|") + "|");
    }

    #[test]
    fn only_credentials_are_taken_out_of_a_url() {
        for given in [
            "https://me:t0ken@acme.test/a.git",
            "HTTPS://t0ken@acme.test/a.git",
            "https://me:t/0@acme.test/a.git",
            "HTTPS://me:t/0@acme.test/a.git",
        ] {
            assert_eq!(without_credentials(given), "https://acme.test/a.git");
        }
        for kept in [
            "https://acme.test/@shop/a.git",
            "git@acme.test:a.git",
            "ssh://git@acme.test/a",
            "../a.git",
            "httpx fails on https://acme.test; tell me@acme.test",
        ] {
            assert_eq!(without_credentials(kept), kept);
        }
    }

    #[test]
    fn an_agent_cannot_steer_the_terminal() {
        assert_eq!(plain("a\x1b[2J\rb\u{9b}\n"), "a[2Jb\n");
    }
}

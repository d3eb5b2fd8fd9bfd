//! What a story's status means. It is free text, so it is matched whole, and a doubtful one is refused.

use workhorse_files::nearly;

use crate::markdown::words;

const DONE: [&str; 6] = ["qa passed", "done", "passed", "merged", "complete", "completed"];
/// Words that may follow one of [`DONE`], beside those with a digit: they say when or where, and no more.
#[rustfmt::skip]
const WHEN_OR_WHERE: [&str; 35] = [
    "on", "in", "at", "to", "into", "via", "main", "master", "pr", "commit", "note", "notes",
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    "january", "february", "march", "april", "june", "july", "august", "september", "october", "november", "december",
];
/// Whoever writes one of these does not expect the story to be built, though it may never have been.
#[rustfmt::skip]
const CLOSED: [&str; 15] = [
    "finished", "shipped", "released", "delivered", "closed", "resolved", "cancelled", "canceled", "abandoned",
    "dropped", "obsolete", "superseded", "won t do", "won t fix", "wontfix",
];

#[derive(PartialEq)]
enum Meaning {
    Done,
    Open,
    Doubtful,
}

/// Whether a status is `done`, `passed`, `QA passed`, `merged`, `complete` or `completed`, with at most a date
/// or a number after it. `QA passed` may also have a remark in brackets, or after a dash or a colon.
pub fn is_done(status: &str) -> bool {
    meaning(status) == Meaning::Done
}

/// Why a status cannot be acted on, if it might mean done and might not.
pub(super) fn doubt_about(status: &str) -> Option<String> {
    (meaning(status) == Meaning::Doubtful).then(|| {
        format!(
            "the status \"{status}\" may or may not mean that the story is done; write `Done`, `QA passed`, \
             `Passed`, `Merged`, `Complete` or `Completed` if it is, and `Not started`, `In progress` or \
             `Blocked` if it is still to be built"
        )
    })
}

fn meaning(status: &str) -> Meaning {
    let own = words(status);
    let after = |phrase: &&str| own.strip_prefix(words(phrase).as_slice());
    let Some(rest) = DONE.iter().find_map(after) else {
        // `Passes` and `Pased` are slips; `None` and `Paused` are words of their own.
        let whole = own.join(" ");
        let is_slip = nearly(&whole, DONE).is_some() && !matches!(whole.as_str(), "none" | "paused");
        let is_closed = CLOSED.iter().any(|phrase| after(phrase).is_some());
        return if is_slip || is_closed { Meaning::Doubtful } else { Meaning::Open };
    };
    let is_plain = |word: &String| WHEN_OR_WHERE.contains(&word.as_str()) || word.contains(char::is_numeric);
    let is_hedged = status.contains(['?', '%', '~', '❌']) || status.contains("[ ]");
    let lower = status.to_lowercase();
    let remark = lower.trim_start_matches(['*', '`']).strip_prefix("qa passed");
    let has_remark = remark
        .is_some_and(|it| it.trim_start_matches(['*', '`', ' ']).starts_with(['(', '[', ':', '-', '–', '—']));
    if has_remark || rest.iter().all(is_plain) && !is_hedged { Meaning::Done } else { Meaning::Doubtful }
}

//! Reading when a usage cap resets from the words that announce it.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use regex::{Captures, Regex};

use crate::failure::pattern;

static UNIX: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:resets_?at[\\"]*: *|reached\|)([0-9]{10})\b"#));
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?:resets?|try\ again) (?:\ at|\ on)? \s+
        (?: (?<month>[a-z]{3})[a-z]*\ (?<day>[0-9]{1,2})(?:st|nd|rd|th)? ,? (?:\ (?<year>[0-9]{4}),?)? (?:\ at)? \s+ )?
        (?<hour>[0-9]{1,2}) (?::(?<minute>[0-9]{2}))? \s? (?<half>[ap]m)? \b (?:\s*\((?<zone>[^()\s]+)\))?",
    )
});
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// A time this far behind is one that has just passed, not one in the next day or year.
const JUST_PASSED: SignedDuration = SignedDuration::from_mins(10);

/// Finds `"resets_at": <Unix seconds>`, `resets 3:50am (UTC)`, `try again at Dec 28th, 2026 2:51 AM`
/// and the like. A time that names no zone is in `local`.
pub(crate) fn find(text: &str, now: Timestamp, local: &TimeZone) -> Option<Timestamp> {
    let unix = UNIX.captures(text).and_then(|found| Timestamp::from_second(found[1].parse().ok()?).ok());
    unix.or_else(|| CLOCK.captures_iter(text).find_map(|found| clock_time(&found, now, local)))
}

fn clock_time(found: &Captures, now: Timestamp, local: &TimeZone) -> Option<Timestamp> {
    let part = |name| found.name(name).map(|part| part.as_str());
    let zone = part("zone").and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(|| local.clone());
    let hour: i8 = part("hour")?.parse().ok()?;
    let hour = match (part("half"), part("minute")) {
        (Some(half), _) => hour % 12 + if half.eq_ignore_ascii_case("pm") { 12 } else { 0 },
        (None, Some(_)) => hour,
        (None, None) => return None,
    };
    // The seconds were dropped, so the reset may be as late as the minute's end.
    let time = Time::new(hour, part("minute").unwrap_or("0").parse().ok()?, 59, 0).ok()?;
    let on = |date: Date| zone.to_timestamp(date.to_datetime(time)).ok();

    let earliest = now.checked_sub(JUST_PASSED).ok()?;
    let today = zone.to_datetime(earliest).date();
    let dates = match part("month") {
        None => [today, today.tomorrow().ok()?],
        Some(month) => {
            let month = (1..).zip(MONTHS).find(|(_, name)| name.eq_ignore_ascii_case(month))?.0;
            let date = |year| Date::new(year, month, part("day")?.parse().ok()?).ok();
            if let Some(year) = part("year") {
                return on(date(year.parse().ok()?)?);
            }
            let this_year = date(today.year())?;
            [this_year, date(today.year() + 1).unwrap_or(this_year)]
        }
    };
    dates.into_iter().filter_map(on).find(|time| *time >= earliest)
}

#[cfg(test)]
mod tests {
    use jiff::tz::{TimeZone, offset};

    #[test]
    fn reset_times_are_read_in_the_right_zone_and_day() {
        let now = "2026-12-25T02:50:00Z".parse().unwrap();
        let local = TimeZone::fixed(offset(-5));
        for (text, expected) in [
            ("try again at 11:46 PM.", Some("2026-12-25T04:46:59Z")),
            ("try again at 12:05 AM.", Some("2026-12-25T05:05:59Z")),
            ("try again at Dec 28th, 2026 2:51 AM.", Some("2026-12-28T07:51:59Z")),
            ("limit · resets 4:48am (UTC)", Some("2026-12-25T04:48:59Z")),
            ("resets Jan 1, 3pm (UTC)", Some("2027-01-01T15:00:59Z")),
            ("Resets at 15:50", Some("2026-12-25T20:50:59Z")),
            ("resets 9:48pm", Some("2026-12-25T02:48:59Z")),
            (r#"{\"resets_at\": 1798174104}"#, Some("2026-12-25T04:48:24Z")),
            ("resets 5 times; resets 99:99", None),
        ] {
            let found = super::find(text, now, &local).map(|time| time.to_string());
            assert_eq!(found.as_deref(), expected, "{text}");
        }
    }
}

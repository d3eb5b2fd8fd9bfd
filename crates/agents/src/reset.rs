//! Reading when a usage cap resets from the words that announce it.

use std::sync::LazyLock;

use jiff::civil::{Date, Time, Weekday};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use regex::{Captures, Regex};

use crate::failure::pattern;

static UNIX: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:resets_?at[\\"]*: *|reached\|)([0-9]{10})\b"#));
/// The words that lead to a reset time.
const LEAD: &str =
    r"(?:resets?|renews?|refreshes|try\ again|retry|wait|regain\ access|available(?:\ again)?|until)";
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"(?:\ at|\ on|\ after)? \s+
        (?: (?<date>[0-9]{4}-[0-9]{2}-[0-9]{2}) (?:T|,?(?:\ at)?\s+)?
          | (?<month>jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*\ (?<day>[0-9]{1,2})(?:st|nd|rd|th)?\b ,? (?:\ (?<year>[0-9]{4}),?)? (?:\ at)? \s*
          | (?<weekday>mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs?|ur)?(?:days?)?\b ,? (?:\ at)? \s* )?
        (?: (?<hour>[0-9]{1,2}) (?::(?<minute>[0-9]{2}) (?::[0-9]{2}(?:\.[0-9]+)?)?)? \s? (?<half>[ap]m\b)?
            \s* (?: \((?<zone>[^()\s]+)\) | (?<offset>[+-][0-9]{2}:[0-9]{2}) | (?<utc>(?:UTC|GMT|Z)\b) )? )?";
    pattern(&format!("(?x) {LEAD} {time}"))
});
static LENGTH: LazyLock<Regex> = LazyLock::new(|| {
    let length = r"(?:\ in|\ after|\ for)? :? \s+ (?:about\ |~)?
        ((?: [0-9]+(?:\.[0-9]+)? \s? (?:weeks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|ms|[dhms]) (?:,?\ (?:and\ )?)? )+)";
    pattern(&format!("(?x) {LEAD} {length}"))
});
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// A time this far behind is one that has just passed, not one in the next day or year.
const JUST_PASSED: SignedDuration = SignedDuration::from_mins(10);

/// Finds `"resets_at": <Unix seconds>`, `resets 3:50am (UTC)`, `try again at Dec 28th, 2026 2:51 AM`,
/// `reset after 21h1m15s` and the like. A time that names no zone is in `local`.
pub(crate) fn find(text: &str, now: Timestamp, local: &TimeZone) -> Option<Timestamp> {
    let unix = UNIX.captures(text).and_then(|found| Timestamp::from_second(found[1].parse().ok()?).ok());
    let length = || LENGTH.captures_iter(text).find_map(|found| now.checked_add(length(&found[1])?).ok());
    unix.or_else(length)
        .or_else(|| CLOCK.captures_iter(text).find_map(|found| clock_time(&found, now, local)))
}

fn length(words: &str) -> Option<SignedDuration> {
    let words = words.to_lowercase().replace(" and ", " ");
    let span: Span = words.trim_end_matches([',', ' ']).parse().ok()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()
}

fn clock_time(found: &Captures, now: Timestamp, local: &TimeZone) -> Option<Timestamp> {
    let part = |name| found.name(name).map(|part| part.as_str());
    let zone = match (part("zone"), part("offset"), part("utc")) {
        (Some(name), ..) => TimeZone::get(name).ok(),
        (_, Some(offset), _) => DateTimeParser::new().parse_time_zone(offset).ok(),
        (.., utc) => utc.map(|_| TimeZone::UTC),
    };
    let zone = zone.unwrap_or_else(|| local.clone());
    let hour = match (part("hour").and_then(|hour| hour.parse::<i8>().ok()), part("half"), part("minute")) {
        (Some(hour), Some(half), _) => hour % 12 + if half.eq_ignore_ascii_case("pm") { 12 } else { 0 },
        (Some(hour), None, Some(_)) => hour,
        _ => part("date").or(part("month")).or(part("weekday")).map(|_| 0)?,
    };
    // The seconds were dropped, so the reset may be as late as the minute's end.
    let time = Time::new(hour, part("minute").unwrap_or("0").parse().ok()?, 59, 0).ok()?;
    let on = |date: Date| zone.to_timestamp(date.to_datetime(time)).ok();
    if let Some(date) = part("date") {
        return on(date.parse().ok()?);
    }

    let earliest = now.checked_sub(JUST_PASSED).ok()?;
    let today = zone.to_datetime(earliest).date();
    let dates = match (part("month"), part("weekday")) {
        (None, None) => [today, today.tomorrow().ok()?],
        (None, Some(name)) => {
            let offset = (0..).zip(WEEKDAYS).find(|(_, day)| day.eq_ignore_ascii_case(name))?.0;
            let weekday = Weekday::from_monday_zero_offset(offset).ok()?;
            [today.yesterday().ok()?.nth_weekday(1, weekday).ok()?, today.nth_weekday(1, weekday).ok()?]
        }
        (Some(month), _) => {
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
            ("try again in 3 hours and 20 minutes.", Some("2026-12-25T06:10:00Z")),
            ("resets in 2 days, or upgrade", Some("2026-12-27T02:50:00Z")),
            ("Please retry in 1.5s", Some("2026-12-25T02:50:01.5Z")),
            ("until 2026-12-26T10:00:00+01:00", Some("2026-12-26T09:00:59Z")),
            ("resets on 2027-01-01.", Some("2027-01-01T05:00:59Z")),
            ("renews on February 1", Some("2027-02-01T05:00:59Z")),
            ("resets Mon 12:00am (UTC)", Some("2026-12-28T00:00:59Z")),
            ("resets on Wednesday at 9am (UTC)", Some("2026-12-30T09:00:59Z")),
            ("your quota renews monthly; wait until month end", None),
            ("try again in 99999999999999999999 days; try again later", None),
            ("resets 5 times; resets 99:99", None),
        ] {
            let found = super::find(text, now, &local).map(|time| time.to_string());
            assert_eq!(found.as_deref(), expected, "{text}");
        }
    }
}

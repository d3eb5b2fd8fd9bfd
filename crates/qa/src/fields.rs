//! Reads a YAML mapping key by key, collecting every problem instead of stopping at the first.

use std::cell::RefCell;
use std::fmt::Display;
use std::time::Duration;

use workhorse_files::phrase::listed;
use workhorse_files::yaml::{self, Mapping, Value};

const LONGEST_WAIT: f64 = 7.0 * 24.0 * 3600.0;

/// The problems found so far in one file.
#[derive(Default)]
pub(crate) struct Problems(RefCell<Vec<String>>);

impl Problems {
    pub(crate) fn add(&self, problem: impl Into<String>) {
        self.0.borrow_mut().push(problem.into());
    }

    /// The value, unless anything was wrong.
    pub(crate) fn or<T>(&self, value: T) -> Result<T, Vec<String>> {
        let problems = self.0.take();
        if problems.is_empty() { Ok(value) } else { Err(problems) }
    }
}

/// Parses a file whose top level must be a mapping. `what` names it in the error.
pub(crate) fn parse(text: &str, what: &str) -> Result<Mapping, String> {
    let refuse = |error: &dyn Display| format!("{what} is not valid YAML: {error}");
    let mut value: Value = yaml::from_str(text).map_err(|error| refuse(&error))?;
    value.apply_merge().map_err(|error| refuse(&error))?;
    match value {
        Value::Mapping(map) => Ok(map),
        _ => Err(format!("{what} must be a YAML mapping of keys to values")),
    }
}

/// A string, number or boolean as the text it stands for.
pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Null | Value::Sequence(_) | Value::Mapping(_) | Value::Tagged(_) => None,
    }
}

/// One mapping and the place to name in its problems. A reader that fails reports why and returns a filler.
#[derive(Clone)]
pub(crate) struct Fields<'a> {
    map: &'a Mapping,
    place: String,
    problems: &'a Problems,
}

impl<'a> Fields<'a> {
    pub(crate) fn new(map: &'a Mapping, place: impl Into<String>, problems: &'a Problems) -> Self {
        Self { map, place: place.into(), problems }
    }

    pub(crate) fn place(&self) -> &str {
        &self.place
    }

    pub(crate) fn report(&self, problem: impl Display) {
        self.problems.add(format!("{}: {problem}", self.place));
    }

    /// A key with nothing after it counts as absent.
    pub(crate) fn get(&self, key: &str) -> Option<&'a Value> {
        self.map.get(key).filter(|value| !value.is_null())
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = (String, &'a Value)> + use<'a> {
        self.map.iter().map(|(key, value)| (scalar(key).unwrap_or_default(), value))
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = String> + use<'a> {
        self.pairs().map(|(key, _)| key)
    }

    pub(crate) fn allow_only(&self, allowed: &[&str]) {
        for key in self.keys().filter(|key| !allowed.contains(&key.as_str())) {
            self.report(format_args!("unknown key `{key}`; use only {}", listed(allowed)));
        }
    }

    /// Refuses a key that is nearly one of these. Any other may be a note for a reader, and one that starts with
    /// `x-` is somebody else's on purpose.
    pub(crate) fn refuse_slips(&self, known: &[&str]) {
        for key in self.keys().filter(|key| !key.starts_with("x-")) {
            if let Some(meant) = workhorse_files::nearly(&key, known.iter().copied()) {
                self.report(format_args!("`{key}` would be ignored; write `{meant}`"));
            }
        }
    }

    fn read<T>(&self, key: &str, wanted: &str, convert: impl FnOnce(&'a Value) -> Option<T>) -> Option<T> {
        let converted = convert(self.get(key)?);
        if converted.is_none() {
            self.report(format_args!("`{key}` must be {wanted}"));
        }
        converted
    }

    pub(crate) fn text(&self, key: &str) -> Option<String> {
        self.read(key, "text; quote a value that starts with `{` or `[`, or holds `: `", scalar)
    }

    /// Text that must be there and not be blank. `what` finishes the sentence "give it …".
    pub(crate) fn need(&self, key: &str, what: &str) -> String {
        let text = self.text(key);
        if !self.has(key) || text.as_ref().is_some_and(|text| text.trim().is_empty()) {
            self.report(format_args!("`{key}` is missing; give it {what}"));
        }
        text.unwrap_or_default()
    }

    /// One of a closed set of words.
    pub(crate) fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        let wanted = format!("one of {}", listed(choices.iter().map(|(word, _)| word)));
        self.read(key, &wanted, |value| {
            choices.iter().find(|(word, _)| value.as_str() == Some(word)).map(|(_, choice)| *choice)
        })
    }

    /// As [`Self::choice`], for a key that must be there.
    pub(crate) fn need_choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        if !self.has(key) {
            let words = listed(choices.iter().map(|(word, _)| word));
            self.report(format_args!("`{key}` is missing; give it one of {words}"));
        }
        self.choice(key, choices)
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.read(key, "`true` or `false`", Value::as_bool)
    }

    pub(crate) fn number(&self, key: &str, range: std::ops::RangeInclusive<u32>) -> Option<u32> {
        let wanted = format!("a whole number from {} to {}", range.start(), range.end());
        self.read(key, &wanted, |value| scalar(value)?.trim().parse().ok().filter(|n| range.contains(n)))
    }

    pub(crate) fn seconds(&self, key: &str) -> Option<Duration> {
        self.read(key, "a positive number of seconds, a week at most", |value| {
            let seconds: f64 = scalar(value)?.trim().parse().ok()?;
            (seconds > 0.0 && seconds <= LONGEST_WAIT).then(|| Duration::from_secs_f64(seconds))
        })
    }

    /// `timeout`, under either of its names.
    pub(crate) fn timeout(&self, default_seconds: u64) -> Duration {
        self.seconds("timeout")
            .or(self.seconds("timeout_seconds"))
            .unwrap_or(Duration::from_secs(default_seconds))
    }

    pub(crate) fn list(&self, key: &str) -> &'a [Value] {
        self.read(key, "a list", Value::as_sequence).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn texts(&self, key: &str) -> Vec<String> {
        let all = |value: &Value| value.as_sequence()?.iter().map(scalar).collect();
        self.read(key, "a list of strings; quote an item that holds `: `", all).unwrap_or_default()
    }

    /// The mapping under `key`.
    pub(crate) fn child(&self, key: &str) -> Option<Self> {
        let map = self.read(key, "a mapping", Value::as_mapping)?;
        Some(Self::new(map, format!("{}, `{key}`", self.place), self.problems))
    }

    /// A mapping found in a list or under a name, known from here on as `place`.
    pub(crate) fn item(&self, value: &'a Value, place: impl Into<String>) -> Option<Self> {
        let place = place.into();
        if !value.is_mapping() {
            self.problems.add(format!("{place}: it must be a mapping of keys to values"));
        }
        Some(Self::new(value.as_mapping()?, place, self.problems))
    }

    /// The mapping under `key`, whose values are all text.
    pub(crate) fn text_map(&self, key: &str) -> Vec<(String, String)> {
        let Some(map) = self.child(key) else { return Vec::new() };
        let entry = |(name, value): (String, &Value)| {
            let text = scalar(value).or_else(|| value.is_null().then(String::new));
            if text.is_none() {
                map.report(format_args!("`{name}` must be text, not a list or a mapping"));
            }
            (name, text.unwrap_or_default())
        };
        map.pairs().map(entry).collect()
    }
}

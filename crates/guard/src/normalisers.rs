//! The calls that make different values alike, and those that only give a value another form.

use crate::among;
use crate::words::parts;

/// The words of a name that takes something out of a value.
const LOSSY: &str = "replace replaceall gsub sub lower upper downcase upcase lowercase uppercase casefold sort sorted \
    uniq unique dedup distinct round floor ceil trunc truncate abs filter reject compact except omit pick \
    normalize normalise normalized normalised scrub sanitize squish squeeze tr delete del clamp";
/// Those of one that does so only at the ends, which is how a test follows a new line end.
const TRIMS: &str = "strip lstrip rstrip trim rtrim ltrim chomp";
/// Those of one that converts, copies or waits.
const FAITHFUL: &str = "to as into from of get value new list array tuple dict vec slice str string s a h bytes byte \
    text json stringify dumps decode encode utf8 path clone cloned copy dup collect iter unwrap expect some ok ref \
    deref owned int int32 int64 uint64 float float64 long approx await read";

pub(crate) fn is_lossy(name: &str) -> bool {
    parts(name).any(|word| among(LOSSY, &word))
}

pub(crate) fn trims(name: &str) -> bool {
    parts(name).any(|word| among(TRIMS, &word))
}

pub(crate) fn is_faithful(name: &str) -> bool {
    parts(name).all(|word| among(FAITHFUL, &word))
}

//! An expected error that gives way to one which it extends.

use crate::words::{identifiers, parts};
use crate::{Change, Expectation, Finding, Kind, among, code};

/// The errors of the standard libraries, each with those that extend it.
const FAMILIES: [(&str, &str); 6] = [
    ("LookupError", "KeyError IndexError"),
    ("ArithmeticError", "ZeroDivisionError OverflowError"),
    ("OSError", "FileNotFoundError FileExistsError PermissionError IsADirectoryError ConnectionError"),
    ("ValueError", "UnicodeError UnicodeDecodeError UnicodeEncodeError JSONDecodeError"),
    ("IOException", "FileNotFoundException EOFException NoSuchFileException UnsupportedEncodingException"),
    ("IllegalArgumentException", "NumberFormatException"),
];

pub(crate) fn broadened(it: &Expectation, changes: &[Change]) -> Option<Finding> {
    parts(&it.was).any(|word| among("raise raises throw throws thrown rejects", &word)).then_some(())?;
    let (was, now): (Vec<_>, Vec<_>) = (identifiers(&it.was).collect(), identifiers(&it.now).collect());
    let differing: Vec<_> = was.iter().zip(&now).filter(|(was, now)| was != now).collect();
    let [(narrow, broad)] = differing[..] else { return None };
    let is_standard = FAMILIES.iter().any(|(parent, children)| parent == broad && among(children, narrow));
    let declares = |line: &str| {
        let mut words = identifiers(line).skip_while(|it| *it != "class").skip(1);
        words.next() == Some(narrow) && words.any(|it| it == *broad)
    };
    let detail = format!("expected {}, and now takes any {}", code(narrow), code(broad));
    (is_standard || changes.iter().any(|it| it.now().lines().any(declares)))
        .then(|| Finding::new(Kind::Weakened, &it.path, &it.test, detail))
}

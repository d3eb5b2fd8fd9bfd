//! Small things done to text all over the crate.

use std::io::{self, Read, Seek};
use std::path::Path;

use sha2::{Digest, Sha256};

/// A pattern compiled once, on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is a valid literal"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// The last `count` lines.
pub(crate) fn last_lines(text: &str, count: usize) -> &str {
    let text = text.trim_end();
    let from = text.rmatch_indices('\n').nth(count.saturating_sub(1)).map_or(0, |(at, _)| at + 1);
    last_chars(&text[from..], count * 400)
}

/// The last `count` characters.
pub(crate) fn last_chars(text: &str, count: usize) -> &str {
    text.char_indices().rev().nth(count.saturating_sub(1)).map_or(text, |(at, _)| &text[at..])
}

/// The first `count` characters.
pub(crate) fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(at, _)| &text[..at])
}

/// A name that is safe as part of a file name. Different names stay different.
pub(crate) fn file_stem(name: &str) -> String {
    let safe = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if name.len() <= 100 && !name.starts_with('.') && name.chars().all(safe) {
        return name.to_owned();
    }
    let readable: String = name.chars().take(60).map(|c| if safe(c) && c != '.' { c } else { '-' }).collect();
    format!("{readable}-{}", &sha256(name)[..8])
}

pub(crate) fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The digest and the size of a file of any length.
pub(crate) fn sha256_of_file(path: &Path) -> io::Result<(String, u64)> {
    if !fs_err::metadata(path)?.is_file() {
        return Err(io::Error::other(format!("`{}` is not a regular file", path.display())));
    }
    let (mut file, mut digest, mut size) = (fs_err::File::open(path)?, Sha256::new(), 0);
    let mut chunk = vec![0; 64 * 1024];
    loop {
        match file.read(&mut chunk)? {
            0 => return Ok((hex::encode(digest.finalize()), size)),
            read => {
                digest.update(&chunk[..read]);
                size += read as u64;
            }
        }
    }
}

/// The last `lines` of a log of any size. `mask` sees the text before it is cut, so it sees secrets whole.
pub(crate) fn log_tail(log: &Path, lines: usize, mask: impl Fn(&str) -> String) -> String {
    let read = || {
        let (mut file, mut bytes) = (fs_err::File::open(log)?, Vec::new());
        file.seek(io::SeekFrom::Start(file.metadata()?.len().saturating_sub(256 * 1024)))?;
        file.take(512 * 1024).read_to_end(&mut bytes).map(|_| bytes)
    };
    let text = mask(&String::from_utf8_lossy(&read().unwrap_or_default()));
    Some(last_lines(&text, lines)).filter(|tail| !tail.is_empty()).unwrap_or("(empty)").to_owned()
}

/// Whether a field's value is one of the ways to say "nothing".
pub(crate) fn means_none(value: &str) -> bool {
    pattern!(r"(?i)^(n/?a|n\.a\.|none|[-–—]*)\.?$").is_match(value)
}

//! A generated section inside a file that people also edit.

use std::ops::Range;
use std::path::{Path, PathBuf};

use workhorse_files::{MIB, read_text_if_present, replace, without_bom};

/// A section between two marker lines. Every byte outside it is left as it is.
#[derive(Debug, Clone, Copy)]
pub struct Fence<'a> {
    /// The heading line that is put above the section when it is first added.
    pub heading: &'a str,
    /// The line that opens it.
    pub begin: &'a str,
    /// The line that closes it.
    pub end: &'a str,
}

/// Why a fenced section was not written. The file is unchanged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Guessing where the section ends could delete what a person wrote.
    #[error("`{}` must have one `{begin}` line and, after it, one `{end}` line; fix or remove them", file.display())]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    Unpaired { file: PathBuf, begin: String, end: String },
    /// The text would open or close the section from inside.
    #[error("the text for `{}` holds one of its section's marker lines; reword it", .0.display())]
    MarkerInText(PathBuf),
    /// The file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Fence<'_> {
    /// Puts `text` between the markers, adding heading and markers at the end of a file that lacks them.
    /// A missing file is made. Returns whether anything changed.
    pub fn write(&self, file: &Path, text: &str) -> Result<bool, Error> {
        if text.lines().any(|line| [self.begin, self.end].contains(&line.trim())) {
            return Err(Error::MarkerInText(file.to_owned()));
        }
        let old = read(file)?;
        let newline = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let body: String = text.lines().flat_map(|line| [line, newline]).collect();

        let mut new = old.clone();
        if let Some(inside) = self.locate(file, &old)? {
            new.replace_range(inside, &body);
        } else {
            while !without_bom(&new).is_empty() && !new.ends_with(&newline.repeat(2)) {
                new.push_str(newline);
            }
            new.extend([self.heading, newline, newline, self.begin, newline, &body, self.end, newline]);
        }
        if new != old {
            replace(file, &new)?;
        }
        Ok(new != old)
    }

    /// The text between the markers, if the file has them.
    pub fn read(&self, file: &Path) -> Result<Option<String>, Error> {
        let text = read(file)?;
        Ok(self.locate(file, &text)?.map(|inside| text[inside].to_owned()))
    }

    fn locate(&self, file: &Path, text: &str) -> Result<Option<Range<usize>>, Error> {
        let (mut begins, mut ends, mut at) = (vec![], vec![], 0);
        for line in text.split_inclusive('\n') {
            match without_bom(line).trim() {
                marker if marker == self.begin => begins.push(at + line.len()),
                marker if marker == self.end => ends.push(at),
                _ => {}
            }
            at += line.len();
        }
        match (&begins[..], &ends[..]) {
            ([], []) => Ok(None),
            (&[from], &[to]) if from <= to => Ok(Some(from..to)),
            _ => Err(Error::Unpaired { file: file.into(), begin: self.begin.into(), end: self.end.into() }),
        }
    }
}

fn read(file: &Path) -> std::io::Result<String> {
    Ok(read_text_if_present(file, 64 * MIB)?.unwrap_or_default())
}

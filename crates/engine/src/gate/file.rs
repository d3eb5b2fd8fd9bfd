//! The text of a question file.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use workhorse_files::{MIB, front_matter, read_text_if_present, replace, without_bom};

/// The heading that each round of questions goes under.
pub const QUESTIONS_HEADING: &str = "## Questions from the agent";
const QUESTION_CHARS: usize = 8000;

/// The statuses that a run writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The question has no answer yet.
    AwaitingOperator,
    /// The operator has written an answer.
    Answered,
    /// The workflow has read it.
    Consumed,
}

impl Status {
    /// As the file spells it.
    pub fn word(self) -> &'static str {
        match self {
            Self::AwaitingOperator => "AWAITING_OPERATOR",
            Self::Answered => "ANSWERED",
            Self::Consumed => "CONSUMED",
        }
    }
}

/// A question file in memory. Edits only ever add to its history.
#[derive(Debug, Clone)]
pub struct GateFile {
    path: PathBuf,
    text: String,
}

impl GateFile {
    /// Reads the file. One that does not exist is empty.
    pub fn read(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.to_owned(), text: read_text_if_present(path, 16 * MIB)?.unwrap_or_default() })
    }

    /// Writes the file back, atomically.
    pub fn save(&self) -> io::Result<()> {
        self.save_as(&self.path)
    }

    pub(crate) fn save_as(&self, path: &Path) -> io::Result<()> {
        replace(path, &self.text)
    }

    /// The text after any front matter, which stays on top through every edit.
    pub fn text(&self) -> &str {
        front_matter(&self.text).map_or(without_bom(&self.text), |front| &self.text[front.body..])
    }

    /// The word on the first `STATUS:` line, in upper case.
    pub fn status(&self) -> Option<String> {
        self.values("STATUS:").next().map(|word| self.text[word].to_uppercase())
    }

    /// The word on each `SCOPE:` line, in lower case.
    pub fn scopes(&self) -> impl Iterator<Item = String> {
        self.values("SCOPE:").map(|word| self.text[word].to_lowercase())
    }

    /// Whether a run may pass. A blank file, or a status with no word, is one caught in mid-edit.
    pub fn is_open(&self) -> bool {
        let shut = |status: String| status.is_empty() || status == Status::AwaitingOperator.word();
        !self.text().trim().is_empty() && !self.status().is_some_and(shut)
    }

    /// The section under the last questions heading, cut to a length that a dashboard can show.
    pub fn open_question(&self) -> String {
        let lines: Vec<&str> =
            self.last_round().lines().take_while(|line| !line.starts_with("## ")).collect();
        lines.join("\n").trim().chars().take(QUESTION_CHARS).collect()
    }

    /// Everything after the last questions heading; the whole text if there is none.
    pub fn last_round(&self) -> &str {
        let heading = self.lines().filter(|(_, line)| is_questions_heading(line)).last();
        heading.map_or(self.text(), |(start, line)| &self.text[start + line.len()..])
    }

    /// Sets the first `STATUS:` line, adding one on top if there is none.
    pub fn set_status(&mut self, status: Status) {
        let first = self.values("STATUS:").next();
        if let Some(word) = first {
            self.text.replace_range(word, status.word());
        } else {
            let top = self.text.len() - self.text().len();
            self.text.insert_str(top, &format!("STATUS: {}\n\n", status.word()));
        }
    }

    /// Sets every `SCOPE:` line.
    pub fn set_scopes(&mut self, scope: &str) {
        for word in self.values("SCOPE:").collect::<Vec<_>>().into_iter().rev() {
            self.text.replace_range(word, scope);
        }
    }

    /// Adds a paragraph at the end.
    pub fn append(&mut self, paragraph: &str) {
        while !self.text().is_empty() && !self.text.ends_with("\n\n") && !self.text.ends_with("\n\r\n") {
            self.text.push('\n');
        }
        self.text.push_str(paragraph.trim());
        self.text.push('\n');
    }

    /// Marks the file as awaiting an answer, and adds the questions, under the usual heading unless they
    /// bring it.
    pub fn arm(&mut self, questions: &str) {
        self.set_status(Status::AwaitingOperator);
        if !questions.trim().is_empty() {
            if !questions.lines().any(is_questions_heading) {
                self.append(QUESTIONS_HEADING);
            }
            self.append(questions);
        }
    }

    /// Each line, with the offset at which it starts.
    fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let top = self.text.len() - self.text().len();
        self.text()
            .split_inclusive('\n')
            .scan(top, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
    }

    /// Where the word after `key` is, on each line that starts with it.
    fn values(&self, key: &'static str) -> impl Iterator<Item = Range<usize>> {
        self.lines().filter_map(move |(start, line)| {
            let rest = after_marker(line, key)?.trim_start_matches([' ', '\t']);
            let word = start + line.len() - rest.len();
            Some(word..word + rest.find(char::is_whitespace).unwrap_or(rest.len()))
        })
    }
}

/// The text without its `STATUS:` and `SCOPE:` lines.
pub fn without_markers(text: &str) -> String {
    let is_marker = |line: &str| ["STATUS:", "SCOPE:"].iter().any(|key| after_marker(line, key).is_some());
    text.lines().filter(|line| !is_marker(line)).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// What follows `key`. In another case it counts only before a lone word, since `Scope: only the web
/// app` is an operator's own sentence.
fn after_marker<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (head, rest) = line.split_at_checked(key.len())?;
    (head == key || (head.eq_ignore_ascii_case(key) && rest.split_whitespace().count() == 1)).then_some(rest)
}

fn is_questions_heading(line: &str) -> bool {
    [QUESTIONS_HEADING, "## Question from the agent"]
        .iter()
        .any(|heading| line.trim_end().eq_ignore_ascii_case(heading))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gate(text: &str) -> GateFile {
        GateFile { path: PathBuf::new(), text: text.into() }
    }

    #[test]
    fn a_new_file_is_status_heading_and_question() {
        let mut new = gate("");
        new.arm("Which database?");
        assert_eq!(
            new.text(),
            "STATUS: AWAITING_OPERATOR\n\n## Questions from the agent\n\nWhich database?\n"
        );
    }

    #[test]
    fn only_the_first_status_line_marks_an_answer() {
        for shut in [
            "",
            " \n",
            "STATUS:\n",
            "\u{feff}STATUS: awaiting_operator\r\n",
            "STATUS: AWAITING_OPERATOR\nSTATUS: ANSWERED\n",
        ] {
            assert!(!gate(shut).is_open(), "{shut:?}");
        }
        for open in ["STATUS: answered\r\n", "Status:ANSWERED", "use postgres\n"] {
            assert!(gate(open).is_open(), "{open:?}");
        }
    }

    #[test]
    fn a_second_round_keeps_the_first_and_shows_only_its_own_question() {
        let mut file = gate("");
        file.arm("First?");
        file.append("Yes.");
        file.set_status(Status::Consumed);
        file.arm("Second?\n\n## Your answers");
        assert!(!file.is_open() && file.text().contains("First?\n\nYes.\n"));
        assert_eq!(file.open_question(), "Second?");
    }
}

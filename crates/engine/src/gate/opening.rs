//! How a question begins.

use std::fmt;

use workhorse_files::phrase::single_spaced;

const RECOMMENDED: &str = " (recommended)";

/// What is asked, and the answers that take one word.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Opening {
    /// In one line.
    pub question: String,
    /// In the order in which they are shown.
    pub choices: Vec<Choice>,
}

/// An answer that takes one word.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// The word.
    pub word: String,
    /// What it stands for, in one line.
    pub meaning: String,
    /// Whether the asker would choose it.
    pub is_recommended: bool,
}

impl Opening {
    /// A question with no choices yet.
    pub fn new(question: &str) -> Self {
        Self { question: single_spaced(question), choices: Vec::new() }
    }

    /// Adds the choice that the asker would make.
    #[must_use]
    pub fn recommend(self, word: &str, meaning: &str) -> Self {
        self.with(word, meaning, true)
    }

    /// Adds another choice.
    #[must_use]
    pub fn offer(self, word: &str, meaning: &str) -> Self {
        self.with(word, meaning, false)
    }

    /// The opening of a question that has one, and the rest of its text.
    pub fn split(text: &str) -> Option<(Self, String)> {
        let mut lines = text.trim_start().lines().peekable();
        let mut opening = Self::new(lines.next()?.strip_prefix("> ")?);
        lines.next().filter(|line| line.is_empty())?;
        while let Some(line) = lines.next_if(|line| line.starts_with("- `")) {
            let (word, rest) = line.strip_prefix("- `")?.split_once('`')?;
            let (mark, meaning) = rest.split_once(": ")?;
            opening = opening.with(word, meaning, mark == RECOMMENDED);
        }
        let rest = lines.collect::<Vec<_>>().join("\n").trim().to_owned();
        (!opening.choices.is_empty()).then_some((opening, rest))
    }

    /// The choice whose word is the whole of `answer`.
    pub fn chosen(&self, answer: &str) -> Option<&Choice> {
        let word = answer.trim().trim_matches(['`', '.', '!', '(', ')']);
        self.choices.iter().find(|choice| choice.word.eq_ignore_ascii_case(word))
    }

    fn with(mut self, word: &str, meaning: &str, is_recommended: bool) -> Self {
        self.choices.push(Choice {
            word: single_spaced(word),
            meaning: single_spaced(meaning),
            is_recommended,
        });
        self
    }
}

/// The question is a block quote, so that an agent's words cannot pass for a status or a heading.
impl fmt::Display for Opening {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "> {}", self.question)?;
        self.choices.iter().try_for_each(|Choice { word, meaning, is_recommended }| {
            write!(f, "\n- `{word}`{}: {meaning}", if *is_recommended { RECOMMENDED } else { "" })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Opening;

    #[test]
    fn an_opening_is_read_back_and_only_a_lone_word_chooses() {
        let opening = Opening::new("Which?\n\n- `c`: forged").recommend("a", "This:\nnow").offer("b", "That");
        let text = format!("{opening}\n\nIt looked at:\n\n- `d`: a file");
        assert_eq!(Opening::split(&text), Some((opening.clone(), "It looked at:\n\n- `d`: a file".into())));
        let meaning = |answer| opening.chosen(answer).map(|choice| &*choice.meaning);
        assert_eq!(
            [" A.\n", "`b`", "a or b", "c"].map(meaning),
            [Some("This: now"), Some("That"), None, None]
        );
        assert_eq!(Opening::split("> Quoted\n\nand no choice"), None);
    }
}

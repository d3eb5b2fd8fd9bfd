//! Reads the text that clap prints for `--help`.

use anyhow::{Context, Result};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Help {
    /// The words that call it.
    pub(crate) name: String,
    pub(super) about: String,
    pub(super) usage: Vec<String>,
    /// Each heading, with what it lists.
    pub(super) sections: Vec<(String, Vec<Entry>)>,
    /// The prose after the lists.
    pub(super) notes: String,
    pub(super) subcommands: Vec<Help>,
}

/// An option, argument, subcommand, param or flow.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Entry {
    pub(super) term: String,
    pub(super) text: String,
}

impl Help {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let (about, rest) =
            text.split_once("Usage: ").with_context(|| format!("this is no help text:\n{text}"))?;
        let (usage, rest) = rest.split_once("\n\n").unwrap_or((rest, ""));
        let name = usage.split_whitespace().take_while(|word| word.starts_with(char::is_alphabetic));
        let mut help = Self {
            name: name.collect::<Vec<_>>().join(" "),
            usage: usage.lines().map(|line| line.trim().to_owned()).collect(),
            ..Self::default()
        };
        append(&mut help.about, about);

        let mut in_list = false;
        for line in rest.lines().filter(|line| !line.trim().is_empty()) {
            let words = line.trim();
            let indent = line.len() - line.trim_start().len();
            if indent == 0 {
                in_list = words.ends_with(':');
                if in_list {
                    help.sections.push((words.trim_end_matches(':').to_owned(), Vec::new()));
                    continue;
                }
            }
            let Some((heading, entries)) = help.sections.last_mut().filter(|_| in_list) else {
                append(&mut help.notes, words);
                continue;
            };
            // An option with no short form is indented as far as the text of a param or a flow is.
            let lists_options = !heading.starts_with("Params") && heading != "Flows";
            let begins = indent == 2 || (indent == 6 && lists_options && words.starts_with("--"));
            match entries.last_mut() {
                Some(entry) if !begins => append(&mut entry.text, words),
                _ => {
                    let (term, text) = words.split_once("  ").unwrap_or((words, ""));
                    entries.push(Entry { term: term.to_owned(), text: text.trim().to_owned() });
                }
            }
        }
        Ok(help)
    }

    /// Removes a section and gives its entries.
    pub(super) fn take(&mut self, heading: &str) -> Vec<Entry> {
        self.sections.extract_if(.., |(title, _)| title == heading).flat_map(|(_, entries)| entries).collect()
    }

    /// Itself, then every subcommand at any depth.
    pub(super) fn walk(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.subcommands.iter().flat_map(Self::walk)).collect()
    }
}

fn append(text: &mut String, more: &str) {
    *text = text.split_whitespace().chain(more.split_whitespace()).collect::<Vec<_>>().join(" ");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_and_next_line_texts_are_joined_to_their_terms() {
        let text = "\
Start the
workflow

Usage: tool run [OPTIONS] [FLOW]

Options:
      --cli <NAME>  The agent, or else
                    --profile
  -o, --output <PATH>
          Where to write

          [default: out]

Params:
  mode=<a|b> [default: a]
      --json changes it.

See the manual.
";
        let entry = |term: &str, text: &str| Entry { term: term.into(), text: text.into() };
        let options = vec![
            entry("--cli <NAME>", "The agent, or else --profile"),
            entry("-o, --output <PATH>", "Where to write [default: out]"),
        ];
        let params = vec![entry("mode=<a|b> [default: a]", "--json changes it.")];
        let expected = Help {
            name: "tool run".into(),
            about: "Start the workflow".into(),
            usage: vec!["tool run [OPTIONS] [FLOW]".into()],
            sections: vec![("Options".into(), options), ("Params".into(), params)],
            notes: "See the manual.".into(),
            subcommands: Vec::new(),
        };
        assert_eq!(Help::parse(text).unwrap(), expected);
    }
}

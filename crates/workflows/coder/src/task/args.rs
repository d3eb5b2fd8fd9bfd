//! The command line of `task`.

use std::io::{IsTerminal, Read};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use workhorse_engine::Invocation;
use workhorse_engine::prelude::*;
use workhorse_files::{read_text, without_bom};
use workhorse_kit::book::markdown::Document;
use workhorse_kit::git::Repo;

use super::plan::base_branch_of;

/// It has to fit in a prompt, beside the diff.
pub(super) const LONGEST_REQUEST: u64 = 100_000;
const LONGEST_LIST: u64 = 10 * LONGEST_REQUEST;

/// Turn a sentence or an issue into one proved commit, on a branch of its own
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  workhorse-coder task \"Reject a negative quantity in add_item\"
  workhorse-coder task --continue task/reject-negative-quantity \"and zero too\"
  workhorse-coder task --each TODO.md --lanes 4 --budget-usd 20
  workhorse-coder task '#123'
  workhorse-coder task --label agent --watch")]
#[command(group(clap::ArgGroup::new("several")))]
pub struct TaskArgs {
    /// What to do, in your own words, or an issue as '#123' or its URL [default: standard input]
    #[arg(value_name = "REQUEST", group = "what")]
    words: Vec<String>,
    /// Read the request from this file
    #[arg(long, value_name = "PATH", group = "what")]
    file: Option<PathBuf>,
    /// Take each item of this Markdown list as a task of its own
    #[arg(long, value_name = "PATH", groups = ["what", "several"], conflicts_with = "continued")]
    each: Option<PathBuf>,
    /// Take each open issue that has this label and no pull request
    #[arg(long, value_name = "NAME", groups = ["what", "several"], conflicts_with = "continued")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    label: Option<String>,
    /// Keep looking for such issues
    #[arg(long, requires = "label", conflicts_with_all = ["words", "file", "each"])]
    watch: bool,
    /// The pause between two looks at the code host [default: 30]
    #[arg(long, value_name = "N")]
    poll_seconds: Option<NonZeroU32>,
    /// How many of those are built at once [default: 3]
    #[arg(long, value_name = "N", requires = "several")]
    lanes: Option<NonZeroUsize>,
    /// Go on with this task's branch; with no request, bring it up to its base and prove it again
    #[arg(long = "continue", value_name = "BRANCH")]
    continued: Option<String>,
    /// The branch to build on [default: the base branch]
    #[arg(long, value_name = "BRANCH")]
    on: Option<String>,
    /// Push the branch, and open a pull request where that is possible
    #[arg(long)]
    pr: bool,
}

impl TaskArgs {
    /// The params of the flow `task`. The run is named after them, so they hold what a file says and not its name.
    pub fn params(self, call: &Invocation) -> Result<Map<String, Value>> {
        let names_issues = !self.words.is_empty() && self.words.iter().all(|word| is_issue(word));
        ensure!(
            !names_issues || self.continued.is_none(),
            "an issue gets a branch of its own; with --continue, say in words what to do"
        );
        let requests = match (&self.each, &self.file) {
            _ if names_issues || self.label.is_some() => Vec::new(),
            (Some(list), _) => items(&call.launch_dir.join(list))?,
            (_, Some(file)) => vec![required(&read_text(&call.launch_dir.join(file), LONGEST_REQUEST)?)?],
            _ if self.words.is_empty() && self.continued.is_some() => Vec::new(),
            _ if self.words.is_empty() || self.words == ["-"] => vec![required(&standard_input()?)?],
            _ => vec![required(&self.words.join(" "))?],
        };
        let mut params = Map::from_iter([("requests".to_owned(), requests.clone().into())]);
        if let Some(branch) = self.continued.as_ref().filter(|_| requests.is_empty()) {
            let git = Repo::open(&call.paths.repo_dir)?;
            let base = self.on.clone().map_or_else(|| base_branch_of(&call.paths, branch), Ok)?;
            params.insert("heads".into(), serde_json::to_value([git.resolve(branch)?, git.resolve(&base)?])?);
        }
        params.extend(self.continued.map(|branch| ("continued".into(), branch.into())));
        params.extend(names_issues.then(|| ("issues".into(), self.words.into())));
        params.extend(self.label.map(|label| ("label".into(), label.into())));
        params.extend(self.watch.then(|| ("watch".into(), true.into())));
        params.extend(self.poll_seconds.map(|seconds| ("poll_seconds".into(), seconds.get().into())));
        params.extend(self.on.map(|base| ("on".into(), base.into())));
        params.extend(self.lanes.map(|lanes| ("lanes".into(), lanes.get().into())));
        params.extend(self.pr.then(|| ("pr".into(), true.into())));
        Ok(params)
    }
}

/// Whether a word has the form of `#123`, or of the address of an issue or a pull request.
fn is_issue(word: &str) -> bool {
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    let is_address = ["https://", "http://"].iter().any(|scheme| word.starts_with(scheme));
    let after = |kind: &&str| word.rsplit_once(kind).and_then(|(_, rest)| rest.split(['/', '#', '?']).next());
    let is_page = is_address && ["/issues/", "/pull/", "/pulls/"].iter().filter_map(after).any(is_number);
    word.strip_prefix('#').is_some_and(is_number) || (is_page && !word.contains(char::is_whitespace))
}

fn standard_input() -> Result<String> {
    let (stdin, mut text) = (std::io::stdin(), String::new());
    if !stdin.is_terminal() {
        let mut bounded = stdin.take(LONGEST_REQUEST + 1);
        bounded.read_to_string(&mut text).context("the request on standard input is not UTF-8 text")?;
    }
    Ok(text)
}

fn required(text: &str) -> Result<String> {
    let text = without_bom(text).replace("\r\n", "\n").trim().to_owned();
    ensure!(!text.is_empty(), "say what to do, as in `workhorse-coder task \"Reject a negative quantity\"`");
    ensure!(
        text.len() as u64 <= LONGEST_REQUEST,
        "a request may have {LONGEST_REQUEST} bytes; put the rest in a file of the repository, and name that"
    );
    Ok(text)
}

/// Each item of the top level that is not ticked, with all that is nested in it.
fn items(file: &Path) -> Result<Vec<String>> {
    let list = Document::parse(read_text(file, LONGEST_LIST)?);
    let list = list.with_context(|| format!("`{}` cannot be read as Markdown", file.display()))?;
    let (mut items, mut end) = (Vec::new(), 0);
    for bullet in list.walk_bullets() {
        if bullet.span.start >= end {
            end = bullet.span.end;
            let text = list.text().get(bullet.text_span.start..end).unwrap_or_default().trim();
            let text = text.strip_prefix("[ ]").unwrap_or(text);
            let is_ticked = ["[x]", "[X]"].iter().any(|tick| text.starts_with(tick));
            let item = (!is_ticked && !text.trim().is_empty()).then(|| required(text)).transpose()?;
            items.extend(item.filter(|item| !items.contains(item)));
        }
    }
    ensure!(
        !items.is_empty(),
        "`{}` has no list item that is still to do; start a line with `- ` for each task",
        file.display()
    );
    Ok(items)
}

#[cfg(test)]
mod tests {
    use super::{is_issue, items};

    #[test]
    fn a_sentence_that_names_an_issue_is_still_a_sentence() {
        for issue in ["#12", "https://git.example/a/b/issues/12", "https://git.example/a/b/issues/12#top"] {
            assert!(is_issue(issue), "{issue}");
        }
        for words in ["12", "#12 is wrong", "#fff", "https://git.example/a/b/issues/12#top is wrong"] {
            assert!(!is_issue(words), "{words}");
        }
    }

    #[test]
    fn an_item_has_what_is_nested_in_it_and_a_ticked_one_is_passed_over() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = "# To do\n\n- [ ] One\n  - and more\n- [x] Done\n  - part\n-\n\n## Later\n\n1. Two\n\n   ```\n   - code\n   ```\n";
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            fs_err::write(file.path(), text).unwrap();
            assert_eq!(
                items(file.path()).unwrap(),
                ["One\n  - and more", "Two\n\n   ```\n   - code\n   ```"]
            );
        }
    }
}

//! The command line of `task`.

use std::io::{IsTerminal, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use workhorse_engine::Invocation;
use workhorse_engine::prelude::*;
use workhorse_files::{read_text, without_bom};
use workhorse_kit::book::markdown::Document;
use workhorse_kit::git::Repo;

use super::plan::base_branch_of;

/// It has to fit in a prompt, beside the diff.
const LONGEST_REQUEST: u64 = 100_000;
const LONGEST_LIST: u64 = 10 * LONGEST_REQUEST;

/// Turn a sentence into one proved commit, on a branch of its own
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  workhorse-coder task \"Reject a negative quantity in add_item\"
  workhorse-coder task --continue task/reject-negative-quantity \"and zero too\"
  workhorse-coder task --each TODO.md --lanes 4 --budget-usd 20")]
pub struct TaskArgs {
    /// What to do, in your own words [default: standard input]
    #[arg(value_name = "REQUEST", group = "what")]
    words: Vec<String>,
    /// Read the request from this file
    #[arg(long, value_name = "PATH", group = "what")]
    file: Option<PathBuf>,
    /// Take each item of this Markdown list as a task of its own
    #[arg(long, value_name = "PATH", group = "what", conflicts_with = "continued")]
    each: Option<PathBuf>,
    /// How many of those are built at once [default: 3]
    #[arg(long, value_name = "N", requires = "each")]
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
        let requests = match (&self.each, &self.file) {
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
        params.extend(self.on.map(|base| ("on".into(), base.into())));
        params.extend(self.lanes.map(|lanes| ("lanes".into(), lanes.get().into())));
        params.extend(self.pr.then(|| ("pr".into(), true.into())));
        Ok(params)
    }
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
    use super::items;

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

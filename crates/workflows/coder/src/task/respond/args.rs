//! The command line of `respond`.

use std::num::NonZeroU32;

use serde_json::{Map, Value};
use workhorse_engine::Invocation;
use workhorse_engine::prelude::*;
use workhorse_kit::git::Repo;

/// Answer a pull request's review and its red CI, with one proved commit
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  workhorse-coder respond
  workhorse-coder respond 124 --watch")]
pub struct RespondArgs {
    /// Its number, URL or branch [default: the branch that is checked out]
    #[arg(value_name = "PR")]
    pull: Option<String>,
    /// Go on until it is merged or closed
    #[arg(long)]
    watch: bool,
    /// The pause between two looks at the code host [default: 30]
    #[arg(long, value_name = "N")]
    poll_seconds: Option<NonZeroU32>,
}

impl RespondArgs {
    /// The params of the flow `respond`. The run is named after them, so they always name the pull request.
    pub fn params(self, call: &Invocation) -> Result<Map<String, Value>> {
        let pull = match self.pull {
            Some(pull) => pull,
            None => Repo::open(&call.paths.repo_dir)?.current_branch()?.context(
                "no branch is checked out; name the pull request, as in `workhorse-coder respond 124`",
            )?,
        };
        let mut params = Map::from_iter([("pull".to_owned(), pull.into())]);
        params.extend(self.watch.then(|| ("watch".into(), true.into())));
        params.extend(self.poll_seconds.map(|seconds| ("poll_seconds".into(), seconds.get().into())));
        Ok(params)
    }
}

//! The secrets of the operator's environment, for commands that show what a run has stored.

use std::path::Path;

use workhorse_kit::credentials::token_variables;
use workhorse_process::Secret;

use crate::environment::Environment;

/// How the name of a variable that holds a secret ends.
const ENDINGS: [&str; 4] = ["KEY", "TOKEN", "SECRET", "PASSWORD"];

/// From now on the repository's tokens are redacted, and so is each variable that is named like a secret.
pub(crate) fn hide(env: &Environment, repo_dir: &Path) {
    token_variables([repo_dir]);
    for value in by_name(env) {
        Secret::new(value);
    }
}

/// The values of the variables that are named like a secret.
pub(crate) fn by_name(env: &Environment) -> impl Iterator<Item = String> {
    let is_secret = |name: String| ENDINGS.iter().any(|ending| name.ends_with(ending));
    let secrets = env.vars.iter().filter(move |(name, _)| is_secret(name.to_string_lossy().to_uppercase()));
    secrets.map(|(_, value)| value.to_string_lossy().trim().to_owned())
}

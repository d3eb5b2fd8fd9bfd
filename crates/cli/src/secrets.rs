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
    for (name, value) in &env.vars {
        let name = name.to_string_lossy().to_uppercase();
        if ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            Secret::new(value.to_string_lossy().trim());
        }
    }
}

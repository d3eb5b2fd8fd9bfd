//! Tokens. This is the only module outside the CLI that reads the environment, because a secret must
//! never be a param: params are written to disk. An empty variable counts as unset.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use workhorse_engine::Paths;
use workhorse_process::{Exec, Runner, Sandbox, Secret};

use crate::workspace::{WorkflowSettings, docs_root, read_folders};

pub(crate) const OF_GITHUB: &[&str] = &["GH_TOKEN", "GITHUB_TOKEN"];
pub(crate) const OF_GITHUB_SERVER: &[&str] =
    &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];
pub(crate) const OF_GITEA: &[&str] = &["GITEA_TOKEN", "FORGEJO_TOKEN"];
const GIT_TOKEN: &str = "WORKHORSE_GIT_TOKEN";
/// They carry the login of the run's collector.
const TELEMETRY_HEADERS: [&str; 4] = [
    "OTEL_EXPORTER_OTLP_HEADERS",
    "OTEL_EXPORTER_OTLP_TRACES_HEADERS",
    "OTEL_EXPORTER_OTLP_METRICS_HEADERS",
    "OTEL_EXPORTER_OTLP_LOGS_HEADERS",
];

/// Every variable that has been a token's in this process. An agent can edit `agents.yml`, and taking a
/// name out of it must not hand the token to the agent's code.
static TOKEN_VARIABLES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// What a node starts all code that is not ours with: the repository's commands, and whatever an agent wrote.
///
/// It withholds the tokens of every repository of the run, the docs root's too, and sets `AGENT_REPO_DIR`.
/// Its commands run in the sandbox, where they may write those repositories.
pub fn runner(at: &Paths) -> Runner {
    let file = at.workspace_file.as_ref().filter(|file| !file.as_os_str().is_empty());
    // A workspace file that cannot be read is reported by whatever needs its folders.
    let folders = file.and_then(|file| read_folders(&at.repo_dir.join(file)).ok());
    let dirs = folders.into_iter().flatten().map(|folder| folder.path);
    let dirs: Vec<_> =
        dirs.chain([docs_root(&at.repo_dir, at.docs_path.as_deref()), at.repo_dir.clone()]).collect();
    let with_roots = dirs.iter().cloned().flat_map(|dir| {
        let root = dir.ancestors().find(|it| it.join(".git").exists()).map(Path::to_owned);
        root.into_iter().chain([dir])
    });
    let runner = Runner::default().withhold(token_variables(with_roots)).withhold(TELEMETRY_HEADERS);
    runner.env(Paths::REPO_VARIABLE, &at.repo_dir).within(Sandbox::installed()).with_checkouts(dirs)
}

/// A token, and the variable that it came from. Its value neither prints nor serializes, and is
/// redacted from all output once the token exists.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Token {
    variable: String,
    secret: Secret,
}

/// A name that cannot be an environment variable's. It is not quoted, since it may be the token itself.
#[derive(Debug, thiserror::Error)]
#[error("the token's variable must be named with letters, digits and `_`; give its name, not its value")]
#[non_exhaustive]
pub struct BadVariable;

impl Token {
    /// A token that the caller has read or minted itself.
    pub fn new(variable: &str, value: &str) -> Self {
        Self { variable: variable.to_owned(), secret: Secret::new(value) }
    }

    /// The variable's name, for messages.
    pub fn variable(&self) -> &str {
        &self.variable
    }

    /// The value, to hand to a child process or put in a header.
    pub fn secret(&self) -> &Secret {
        &self.secret
    }
}

/// The token for a repo's GitHub API calls and pushes, from the first of these that is set: the variable
/// that `workflow.githubTokenEnv` names in its `agents.yml`, `GH_TOKEN`, `GITHUB_TOKEN`.
pub fn github_token(repo_dir: &Path) -> Option<Token> {
    host_token(repo_dir, OF_GITHUB)
}

pub(crate) fn host_token(repo_dir: &Path, usual: &[&str]) -> Option<Token> {
    first_set(variables(repo_dir, usual), read)
}

/// The token that `gh auth login` stored for a host. It is asked for each time, since a login can be renewed.
#[cfg(feature = "github")]
pub(crate) fn gh_login(repo_dir: &Path, host: &str) -> Option<Token> {
    let gh = runner(&Paths::of_repo(repo_dir)).program("gh", repo_dir);
    let said = gh.args(["auth", "token", "--hostname", host]).run(std::time::Duration::from_secs(30)).ok()?;
    first_set(["`gh auth login`"], |_| {
        said.success().then(|| String::from_utf8_lossy(&said.stdout.bytes).into())
    })
}

/// Whether this is a job of GitHub Actions.
#[cfg(feature = "github")]
pub(crate) fn is_in_actions() -> bool {
    read("GITHUB_ACTIONS").is_some()
}

/// The token for cloning and fetching a workspace: from `variable`, or else `WORKHORSE_GIT_TOKEN`.
pub fn checkout_token(variable: Option<&str>) -> Result<Option<Token>, BadVariable> {
    let variable = variable.unwrap_or(GIT_TOKEN);
    is_identifier(variable).then(|| first_set([variable], read)).ok_or(BadVariable)
}

/// Any other secret, such as one that a QA plan names.
pub fn secret(variable: &str) -> Option<Secret> {
    read(variable).filter(|value| !value.is_empty()).map(Secret::new)
}

/// Where a repo's token is looked for, in order, given the usual variables of its kind of host.
pub(crate) fn variables(repo_dir: &Path, usual: &[&str]) -> Vec<String> {
    let configured = WorkflowSettings::token_variable(repo_dir).filter(|name| is_identifier(name));
    configured.into_iter().chain(usual.iter().map(|&name| name.to_owned())).collect()
}

/// The variables to keep out of an agent's environment when a run spans these folders. As a side effect
/// their values are redacted from now on.
pub fn token_variables(repo_dirs: impl IntoIterator<Item: AsRef<Path>>) -> Vec<String> {
    let found: Vec<_> = repo_dirs.into_iter().flat_map(|dir| variables(dir.as_ref(), &[])).collect();
    let mut names = TOKEN_VARIABLES.lock().unwrap_or_else(PoisonError::into_inner);
    names.extend(
        found
            .into_iter()
            .chain([OF_GITHUB_SERVER, OF_GITEA, &[GIT_TOKEN]].concat().into_iter().map(str::to_owned)),
    );
    for name in names.iter() {
        first_set([name], read);
    }
    names.iter().cloned().collect()
}

/// Has [`redact`](workhorse_process::redact) hide a repository's tokens, for a command that shows what a run stored.
#[doc(hidden)]
pub fn hide_tokens(repo_dir: &Path) {
    token_variables([repo_dir]);
}

/// Keeps those variables from a trusted command that may start other code. Start that code itself with [`runner`].
pub fn without_tokens(command: Exec, repo_dirs: impl IntoIterator<Item: AsRef<Path>>) -> Exec {
    let command = TELEMETRY_HEADERS.iter().fold(command, Exec::env_remove);
    token_variables(repo_dirs).iter().fold(command, Exec::env_remove)
}

fn first_set(
    variables: impl IntoIterator<Item: AsRef<str>>,
    read: impl Fn(&str) -> Option<String>,
) -> Option<Token> {
    variables.into_iter().find_map(|variable| {
        // A token pasted from a file often ends in a newline.
        let value = read(variable.as_ref()).filter(|value| !value.trim().is_empty())?;
        Some(Token::new(variable.as_ref(), value.trim()))
    })
}

fn read(variable: &str) -> Option<String> {
    std::env::var(variable).ok()
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(agents_yml: &str, environment: &[(&str, &str)]) -> Option<String> {
        let repo = tempfile::tempdir().unwrap();
        fs_err::write(repo.path().join("agents.yml"), agents_yml).unwrap();
        let read =
            |name: &str| environment.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).into());
        first_set(variables(repo.path(), OF_GITHUB), read).map(|token| token.variable)
    }

    #[test]
    fn the_repos_own_variable_comes_first() {
        let all = [("ACME", "acme-value"), ("GH_TOKEN", "gh-value"), ("GITHUB_TOKEN", "github-value")];
        assert_eq!(source("workflow: {githubTokenEnv: ACME}", &all).unwrap(), "ACME");
        assert_eq!(source("workflow: {github_token_env: ACME}\nlint: [wrong]", &all).unwrap(), "ACME");
        assert_eq!(source("workflow: {githubTokenEnv: [", &all).unwrap(), "GH_TOKEN");
        assert_eq!(source("", &[("GH_TOKEN", ""), all[2]]).unwrap(), "GITHUB_TOKEN");
        assert_eq!(source("", &[]), None);
    }

    #[test]
    fn a_runner_withholds_the_token_of_the_repository_that_holds_the_docs() {
        let (repo, docs) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs_err::create_dir(docs.path().join(".git")).unwrap();
        fs_err::write(docs.path().join("agents.yml"), "workflow: {githubTokenEnv: OF_THE_DOCS}").unwrap();
        let mut at = Paths::of_repo(repo.path());
        at.docs_path = Some(docs.path().join("handbook"));
        assert!(runner(&at).withholds("OF_THE_DOCS"));
    }

    #[test]
    fn a_token_stays_withheld_once_its_name_is_edited_away() {
        let repo = tempfile::tempdir().unwrap();
        for settings in ["workflow: {githubTokenEnv: EDITED_AWAY}", ""] {
            fs_err::write(repo.path().join("agents.yml"), settings).unwrap();
            assert!(runner(&Paths::of_repo(repo.path())).withholds("EDITED_AWAY"));
        }
    }

    #[test]
    fn a_token_does_not_print() {
        let token = Token::new("ACME", "a-value-to-hide");
        assert!(!format!("{token:?}").contains("a-value-to-hide"));
        assert!(!workhorse_process::redact("it is a-value-to-hide").contains("a-value-to-hide"));
    }

    #[test]
    fn a_variable_must_be_a_plain_identifier() {
        for name in ["", "1A", "A;B", "$(id)"] {
            assert!(checkout_token(Some(name)).is_err(), "{name}");
        }
    }
}

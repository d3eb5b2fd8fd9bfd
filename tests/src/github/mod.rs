//! A stand-in for GitHub on loopback: the routes that we use and git's smart HTTP, over real bare
//! repos, with real merges. Every request must carry [`TOKEN`].
//!
//! ```ignore
//! let hub = Hub::start(&mut sandbox);                  // sets GH_TOKEN for later commands
//! sandbox.repo().write("agents.yml", hub.agents_yml()).commit("Use the stand-in");
//! let hosted = hub.host(&sandbox.repo());              // pushes it and sets `origin`
//! hosted.ci(|commit| vec![if commit.has("fixed") { Run::passing("ci") } else { Run::failing("ci", "boom") }]);
//! hub.fail(Fault::status(502).on("GET", "/pulls"));
//! hub.on_effect(|effect| { /* the effect is made and its reply not yet sent: kill the run here */ });
//! ```

mod actions;
mod bare;
mod fault;
mod graphql;
mod http;
mod pulls;
mod rest;
mod smart;
mod talk;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;

pub use actions::{Commit, Run};
pub use fault::Fault;
pub use pulls::{Protection, Pull};

use crate::loopback::Server;
use crate::{Repo, Sandbox};
use bare::Bare;

/// The token that the stand-in demands. It has none of the well-known shapes, so only a redactor that was
/// told of it hides it.
pub const TOKEN: &str = "stand-in-7c1f0e5a-token";
/// The owner of every hosted repo.
pub const OWNER: &str = "octo";

/// The running stand-in. Dropping it stops it.
pub struct Hub {
    state: Shared,
    folder: PathBuf,
    server: Server,
    _log_store: Server,
}

/// One repo on a [`Hub`].
pub struct Hosted {
    state: Shared,
    name: String,
    url: String,
}

/// A change that a client made.
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(missing_docs, reason = "`repo` is the hosted repo's name and `number` a pull request's")]
pub enum Effect {
    Pushed { repo: String, branch: String },
    Opened { repo: String, number: usize },
    Commented { repo: String, number: usize },
    Edited { repo: String, number: usize },
    Merged { repo: String, number: usize },
    Enqueued { repo: String, number: usize },
    RanAgain { repo: String },
}

/// A request to the API and its reply, to hold against GitHub's own description.
#[derive(Debug, Clone)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Exchange {
    pub method: String,
    /// With its query.
    pub uri: String,
    pub sent: Value,
    pub status: u16,
    pub reply: Value,
}

type Shared = Arc<Mutex<State>>;
type Guard = Arc<dyn Fn(&str) -> bool + Send + Sync>;
type Hook = Arc<dyn Fn(&Effect) + Send + Sync>;

#[derive(Default)]
struct State {
    url: String,
    log_url: String,
    repos: BTreeMap<String, RepoState>,
    faults: Vec<Fault>,
    requests: Vec<String>,
    effects: Vec<Effect>,
    exchanges: Vec<Exchange>,
    hook: Option<Hook>,
    guard: Option<Guard>,
}

struct RepoState {
    name: String,
    bare: Bare,
    pulls: Vec<Pull>,
    methods: Vec<&'static str>,
    protection: Protection,
    actions: actions::Actions,
    talk: talk::Talk,
    queue: Vec<usize>,
}

impl Hub {
    /// Starts a stand-in whose repos lie in the sandbox, and gives the sandbox's commands its token.
    pub fn start(sandbox: &mut Sandbox) -> Self {
        sandbox.set_env("GH_TOKEN", TOKEN);
        let state = Shared::default();
        let (for_api, for_logs) = (state.clone(), state.clone());
        let server = http::start(move |request| rest::serve(&for_api, request));
        let log_store = http::start(move |request| actions::serve_log(&lock(&for_logs), request));
        lock(&state).url.clone_from(&server.url);
        lock(&state).log_url.clone_from(&log_store.url);
        Self { state, folder: sandbox.path("github"), server, _log_store: log_store }
    }

    /// The base URL for git. The API is under `/api/v3`, as on GitHub Enterprise.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// The text of an `agents.yml` that points workflows here.
    pub fn agents_yml(&self) -> String {
        format!("workflow:\n  githubUrl: {}\n", self.url())
    }

    /// Hosts a repo's branches as `octo/<its folder's name>` and makes that its `origin`.
    pub fn host(&self, repo: &Repo) -> Hosted {
        let name = repo.root().file_name().unwrap().to_str().unwrap().to_owned();
        let bare = Bare::clone_of(repo.root(), self.folder.join(OWNER).join(format!("{name}.git")));
        let url = format!("{}/{OWNER}/{name}.git", self.url());
        repo.git(["remote", "add", "origin", &url]);
        repo.git(["fetch", "--quiet", bare.path().to_str().unwrap(), "refs/heads/*:refs/remotes/origin/*"]);
        repo.git(["remote", "set-head", "origin", &repo.branch()]);

        let hosted = RepoState {
            name: name.clone(),
            bare,
            pulls: vec![],
            methods: vec!["merge", "squash", "rebase"],
            protection: Protection::None,
            actions: actions::Actions::default(),
            talk: talk::Talk::default(),
            queue: vec![],
        };
        lock(&self.state).repos.insert(name.clone(), hosted);
        Hosted { state: self.state.clone(), name, url }
    }

    /// Spoils some of the requests to come.
    pub fn fail(&self, fault: Fault) {
        lock(&self.state).faults.push(fault);
    }

    /// Removes the faults that are left.
    pub fn recover(&self) {
        lock(&self.state).faults.clear();
    }

    /// Calls `hook` after each effect and before the client hears of it. It replaces any earlier hook.
    pub fn on_effect(&self, hook: impl Fn(&Effect) + Send + Sync + 'static) {
        lock(&self.state).hook = Some(Arc::new(hook));
    }

    /// Calls `guard` with each request that would write, before it does. One that it turns down has no effect.
    pub fn before_write(&self, guard: impl Fn(&str) -> bool + Send + Sync + 'static) {
        lock(&self.state).guard = Some(Arc::new(guard));
    }

    /// The API's requests and replies so far, but for those that a fault spoilt.
    pub fn exchanges(&self) -> Vec<Exchange> {
        lock(&self.state).exchanges.clone()
    }

    /// The effects so far, in order.
    pub fn effects(&self) -> Vec<Effect> {
        lock(&self.state).effects.clone()
    }

    /// The requests so far, each as its method, a space, and its path and query.
    pub fn requests(&self) -> Vec<String> {
        lock(&self.state).requests.clone()
    }
}

impl Hosted {
    /// The URL to clone.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Its pull requests; number 1 comes first.
    pub fn pulls(&self) -> Vec<Pull> {
        self.with(|repo| {
            let pulls = (1..).zip(repo.pulls.clone());
            pulls.map(|(number, pull)| Pull { comments: repo.talk.comments(number), ..pull }).collect()
        })
    }

    /// Opens a pull request, as an earlier process of a run did.
    pub fn open_pull(&self, branch: &str, base: &str) {
        let [branch, base, title, body] = [branch, base, branch, ""].map(str::to_owned);
        self.with(|repo| repo.pulls.push(Pull { branch, base, title, body, comments: vec![], merged: None }));
    }

    /// Decides a commit's runs each time that they are asked for. Without a script there are none.
    /// The script must not call back into the [`Hub`].
    pub fn ci(&self, script: impl FnMut(&Commit) -> Vec<Run> + Send + 'static) {
        self.with(|repo| repo.actions.script = Some(Box::new(script)));
    }

    /// Allows only these of `merge`, `squash` and `rebase`.
    pub fn allow(&self, methods: &[&'static str]) {
        self.with(|repo| repo.methods = methods.to_vec());
    }

    /// Sets the rule that every base branch has.
    pub fn protect(&self, protection: Protection) {
        self.with(|repo| repo.protection = protection);
    }

    /// Merges what is in the merge queue, or else drops it.
    pub fn work_off_queue(&self, passes: bool) {
        self.with(|repo| {
            for number in std::mem::take(&mut repo.queue).into_iter().filter(|_| passes) {
                repo.merge_by(number, "squash").unwrap();
            }
        });
    }

    /// Merges a pull request, as a person would.
    pub fn merge(&self, number: usize) {
        self.with(|repo| repo.merge_by(number, "merge").unwrap());
    }

    /// Commits a file to a branch, as a colleague would.
    pub fn commit(&self, branch: &str, file: &str, content: &str) {
        self.with(|repo| repo.bare.commit(branch, file, content));
    }

    /// Runs git in the bare repo; it must succeed. Returns its output less the final line break.
    pub fn git(&self, args: &[&str]) -> String {
        self.with(|repo| repo.bare.git(args)).unwrap()
    }

    fn with<T>(&self, change: impl FnOnce(&mut RepoState) -> T) -> T {
        change(lock(&self.state).repos.get_mut(&self.name).unwrap())
    }
}

fn lock(state: &Shared) -> MutexGuard<'_, State> {
    state.lock().unwrap()
}

//! A real Gitea on loopback, offline, with the people of [`crate::host`].

use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::host::{BOT, Host, MAINTAINER, Proposal, STRANGER, Stance};
use crate::{Repo, Sandbox, free_port, real, wait_until};

const NOBODY: u32 = 65534;
const PASSWORD: &str = "only-for-loopback";
const SETTINGS: &str = "
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 3
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[openid]
ENABLE_OPENID_SIGNIN = false
[mirror]
ENABLED = false
[actions]
DEFAULT_ACTIONS_URL = self
[log]
LEVEL = Error
";

/// The running server. Dropping it stops it. Its pages hold three items, so that every listing is paged.
pub struct Gitea {
    url: String,
    token: String,
    server: Child,
    folder: TempDir,
}

/// One repo on a [`Gitea`].
pub struct Hosted<'a> {
    gitea: &'a Gitea,
    name: String,
}

impl Gitea {
    /// Starts one.
    pub fn start() -> Self {
        let (folder, port) = (tempfile::Builder::new().prefix("wh-gitea-").tempdir().unwrap(), free_port());
        let (home, url) = (folder.path(), format!("http://127.0.0.1:{port}"));
        let server = format!(
            "WORK_PATH = {}\n[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\n\
             OFFLINE_MODE = true\nDISABLE_SSH = true{SETTINGS}",
            home.display()
        );
        fs_err::write(home.join("app.ini"), server).unwrap();
        // Its user may not be able to reach the folder that it was installed in.
        fs_err::copy(real::program("gitea"), home.join("gitea")).unwrap();
        let run = |args: &[&str]| {
            let output =
                command(home, home.join("gitea")).args(["-c", "app.ini"]).args(args).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        };
        run(&["migrate"]);
        let admin =
            ["--username=root", "--email=root@example.invalid", "--admin", "--must-change-password=false"];
        run(&[&["admin", "user", "create", "--password", PASSWORD], &admin[..]].concat());
        let server = command(home, home.join("gitea")).args(["-c", "app.ini", "web"]).spawn().unwrap();
        let mut gitea = Self { url, token: String::new(), server, folder };

        wait_until("Gitea listens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
        for login in [BOT, MAINTAINER, STRANGER] {
            let email = format!("{login}@example.invalid");
            let user = json!({"username": login, "email": email, "password": PASSWORD, "must_change_password": false});
            gitea.call("root", "POST", "/admin/users", &user);
        }
        let token = json!({"name": "tests", "scopes": ["write:repository", "write:issue", "read:user"]});
        gitea.token = text(&gitea.call(BOT, "POST", &format!("/users/{BOT}/tokens"), &token)["sha1"]);
        gitea
    }

    /// Commits the settings that name this server, hosts the sandbox's repo, and gives its commands the token.
    pub fn host(&self, sandbox: &mut Sandbox, name: &str) -> Hosted<'_> {
        sandbox.set_env("GITEA_TOKEN", &self.token);
        let hosted = Hosted { gitea: self, name: name.into() };
        self.call(BOT, "POST", "/user/repos", &json!({"name": name, "default_branch": "main"}));
        hosted.call(BOT, "PUT", &format!("/collaborators/{MAINTAINER}"), &json!({"permission": "write"}));
        self.push(&sandbox.repo(), name);
        // It takes note of the first push in the background.
        wait_until("Gitea has the branch", || hosted.get("")["empty"] == false);
        hosted
    }

    fn push(&self, repo: &Repo, name: &str) {
        let earlier = if repo.has("agents.yml") { repo.read("agents.yml") } else { String::new() };
        repo.write("agents.yml", format!("{earlier}workflow:\n  giteaUrl: {}\n", self.url))
            .commit("Use Gitea");
        repo.git(["remote", "add", "origin", &format!("{}/{BOT}/{name}.git", self.url)]);
        let header = format!("http.extraheader=Authorization: {}", basic(BOT));
        repo.git(["-c", &header, "push", "--quiet", "origin", "main"]);
        repo.git(["remote", "set-head", "origin", "main"]);
    }

    #[track_caller]
    fn call(&self, who: &str, method: &str, path: &str, body: &Value) -> Value {
        let agent: ureq::Agent =
            ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let request = ureq::http::Request::builder().method(method).uri(format!("{}/api/v1{path}", self.url));
        let request = request.header("authorization", basic(who)).header("content-type", "application/json");
        let mut response = match body {
            Value::Null => agent.run(request.body(()).unwrap()).unwrap(),
            body => agent.run(request.body(body.to_string()).unwrap()).unwrap(),
        };
        let reply = response.body_mut().read_to_string().unwrap();
        assert!(response.status().is_success(), "{method} {path}: {} {reply}", response.status());
        serde_json::from_str(&reply).unwrap_or_default()
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

/// A command of the server's own user. Gitea does not run as root.
fn command(home: &Path, program: impl Into<PathBuf>) -> Command {
    let is_root = rustix::process::geteuid().is_root();
    // An ordinary user is root only in the tests' own namespace, where there is no other user to become.
    let is_mapped =
        is_root && [home, &home.join("app.ini")].iter().any(|it| chown(it, Some(NOBODY), None).is_err());
    let program = program.into();
    let mut command = Command::new(if is_mapped { Path::new("unshare") } else { &program });
    if is_mapped {
        command.arg("--user").arg(program);
    } else if is_root {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
        .current_dir(home)
        .env_clear()
        .env("HOME", home)
        .env("USER", "nobody")
        .env("PATH", "/usr/bin:/bin");
    command
}

fn basic(who: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{who}:{PASSWORD}")))
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// Gitea's times are whole seconds, and the client allows one for a label's own trace.
fn let_time_pass() {
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let then = now();
    while now() < then + 2 {
        std::thread::sleep(Duration::from_millis(50));
    }
}

impl Hosted<'_> {
    /// Sends a request about this repo, which must succeed. `Null` is no body.
    #[track_caller]
    pub fn call(&self, who: &str, method: &str, path: &str, body: &Value) -> Value {
        self.gitea.call(who, method, &format!("/repos/{BOT}/{}{path}", self.name), body)
    }

    fn get(&self, path: &str) -> Value {
        self.call(BOT, "GET", path, &Value::Null)
    }

    fn all(&self, path: &str) -> Vec<Value> {
        let pages =
            (1..).map(|page| self.get(&format!("{path}page={page}")).as_array().cloned().unwrap_or_default());
        let mut items: Vec<_> = pages.take_while(|page| !page.is_empty()).flatten().collect();
        items.sort_by_key(|item| item["id"].as_u64());
        items
    }
}

impl Host for Hosted<'_> {
    fn token(&self) -> String {
        self.gitea.token.clone()
    }

    fn open_issue(&self, who: &str, title: &str, body: &str) -> u64 {
        self.call(who, "POST", "/issues", &json!({"title": title, "body": body}))["number"].as_u64().unwrap()
    }

    fn edit_issue(&self, who: &str, number: u64, body: &str) {
        let_time_pass();
        self.call(who, "PATCH", &format!("/issues/{number}"), &json!({"body": body}));
    }

    fn label(&self, who: &str, number: u64, label: &str) {
        if !self.all("/labels?").iter().any(|it| it["name"] == label) {
            self.call(BOT, "POST", "/labels", &json!({"name": label, "color": "#336699"}));
        }
        let path = format!("/issues/{number}/labels");
        if let Some(had) = self.get(&path).as_array().unwrap().iter().find(|it| it["name"] == label) {
            self.call(who, "DELETE", &format!("{path}/{}", had["id"]), &Value::Null);
            let_time_pass();
        }
        self.call(who, "POST", &path, &json!({"labels": [label]}));
    }

    fn is_closed(&self, number: u64) -> bool {
        self.get(&format!("/issues/{number}"))["state"] == "closed"
    }

    fn say(&self, who: &str, number: u64, text: &str) {
        self.call(who, "POST", &format!("/issues/{number}/comments"), &json!({"body": text}));
    }

    fn said(&self, number: u64) -> Vec<String> {
        self.get(&format!("/issues/{number}/comments"))
            .as_array()
            .unwrap()
            .iter()
            .map(|it| text(&it["body"]))
            .collect()
    }

    fn review(&self, who: &str, number: u64, stance: Stance, body: &str, inline: &[(&str, u64, &str)]) {
        let event = match stance {
            Stance::Approve => "APPROVED",
            Stance::RequestChanges => "REQUEST_CHANGES",
            Stance::Comment => "COMMENT",
        };
        let comment = |(path, line, body): &(&str, u64, &str)| json!({"path": path, "new_position": line, "body": body});
        let review =
            json!({"event": event, "body": body, "comments": inline.iter().map(comment).collect::<Value>()});
        self.call(who, "POST", &format!("/pulls/{number}/reviews"), &review);
    }

    fn said_at(&self, number: u64, file: &str, line: u64) -> Vec<String> {
        let reviews = self.all(&format!("/pulls/{number}/reviews?"));
        let of = |review: &Value| self.get(&format!("/pulls/{number}/reviews/{}/comments", review["id"]));
        let comments = reviews.iter().flat_map(|review| of(review).as_array().unwrap().clone());
        comments
            .filter(|it| it["path"] == file && it["position"] == line)
            .map(|it| text(&it["body"]))
            .collect()
    }

    fn status(&self, sha: &str, name: &str, state: &str) {
        self.call(MAINTAINER, "POST", &format!("/statuses/{sha}"), &json!({"context": name, "state": state}));
    }

    fn proposals(&self) -> Vec<Proposal> {
        let proposal = |pull: Value| Proposal {
            number: pull["number"].as_u64().unwrap(),
            branch: text(&pull["head"]["label"]),
            body: text(&pull["body"]),
            is_merged: pull["merged"] == true,
        };
        self.all("/pulls?state=all&").into_iter().map(proposal).collect()
    }

    fn add_file(&self, branch: &str, file: &str, content: &str) {
        let fields = json!({"branch": branch, "content": STANDARD.encode(content)});
        self.call(MAINTAINER, "POST", &format!("/contents/{file}"), &fields);
    }

    fn git(&self, args: &[&str]) -> String {
        let home = self.gitea.folder.path();
        let bare = format!("--git-dir=data/gitea-repositories/{BOT}/{}.git", self.name);
        let output = command(home, "git").arg(bare).args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim_end_matches('\n').to_owned()
    }
}

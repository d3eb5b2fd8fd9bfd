//! Tokens, working offline, outages and rate limits.

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use workhorse_kit::credentials::Token;
use workhorse_kit::forge::{Client, Error, Offline};
use workhorse_kit::git::Remote;
use workhorse_kit::workspace::{Checkout, Folder, Prepared, SourceMode};
use workhorse_tests::github::{Fault, TOKEN};

use super::{PULL, World, connect};

#[test]
fn offline_is_decided_with_no_request_and_says_why() {
    let World { hub, sandbox, .. } = World::new();
    let repo = sandbox.repo();
    let token = || Some(Token::new("GH_TOKEN", TOKEN));
    let reason = |folder: &Path, token| Client::connect_with(folder, token).unwrap().err();

    let no_token = reason(repo.root(), None).unwrap();
    assert_eq!(
        no_token.to_string(),
        "there is no token in GH_ENTERPRISE_TOKEN or GITHUB_ENTERPRISE_TOKEN or GH_TOKEN or GITHUB_TOKEN"
    );
    assert_eq!(reason(&sandbox.home(), token()), Some(Offline::NoRepo));
    repo.git(["clone", "--quiet", ".", "../copy"]);
    assert_eq!(Client::connect_with(&sandbox.path("copy"), token()).unwrap().unwrap().slug(), "octo/acme");

    repo.git(["remote", "set-url", "origin", "git@elsewhere.example:octo/acme.git"]);
    assert!(matches!(reason(repo.root(), token()), Some(Offline::OtherHost { .. })));
    repo.git(["remote", "remove", "origin"]);
    assert_eq!(reason(repo.root(), token()), Some(Offline::NoOrigin));
    assert_eq!(hub.requests(), [""; 0]);
}

#[test]
fn a_wrong_token_or_a_403_is_an_error_and_is_not_retried() {
    let world = World::new();
    let stranger = connect(&world.sandbox, "not-the-right-one");
    let refusal = stranger.find_open(PULL.branch).unwrap_err().to_string();
    assert!(refusal.contains("Bad credentials") && refusal.contains("GH_TOKEN"), "{refusal}");

    world.hub.fail(Fault::error(403, "Resource not accessible by personal access token"));
    let refusal = world.github.find_open(PULL.branch).unwrap_err();
    assert!(
        matches!(&refusal, Error::Refused { status: 403, message, .. } if message.contains("not accessible"))
    );
    assert_eq!(world.hub.requests().len(), 2);
    assert!(stranger.push(PULL.branch).is_err());
}

#[test]
fn an_outage_is_retried_and_then_an_error_never_an_absence() {
    let world = World::new();
    world.hub.fail(Fault::status(503).times(2));
    assert_eq!(world.github.find_open(PULL.branch).unwrap(), None);
    world.hub.fail(Fault::status(503).always());
    assert!(matches!(world.github.find_open(PULL.branch), Err(Error::Unavailable { .. })));
    world.hub.recover();
    world.hub.fail(Fault::status(200));
    assert!(matches!(world.github.find_open(PULL.branch), Err(Error::Unreadable { .. })));
}

#[test]
fn a_dropped_connection_is_retried_and_then_an_error() {
    let world = World::new();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let settings =
        format!("{}  githubApiUrl: http://{}\n", world.hub.agents_yml(), listener.local_addr().unwrap());
    world.sandbox.repo().write("agents.yml", settings);
    let hangs_up = std::thread::spawn(move || listener.incoming().take(3).for_each(drop));

    let outage = connect(&world.sandbox, TOKEN).find_open(PULL.branch).unwrap_err();
    assert!(matches!(outage, Error::Unavailable { .. }), "{outage}");
    hangs_up.join().unwrap();
}

#[test]
fn a_rate_limit_is_waited_out_unless_it_lasts_for_hours() {
    let world = World::new();
    for limit in [|| Fault::secondary_rate_limit(1), || Fault::rate_limit(2)] {
        let started = Instant::now();
        world.hub.fail(limit());
        assert_eq!(world.github.find_open(PULL.branch).unwrap(), None);
        assert!(started.elapsed() >= Duration::from_secs(1));
    }
    world.hub.fail(Fault::rate_limit(86_400));
    assert!(world.github.find_open(PULL.branch).unwrap_err().to_string().contains("rate limit"));
}

#[test]
fn the_token_is_in_no_argument_and_no_file_and_no_other_helper_hears_of_it() {
    let World { hub, github, sandbox, hosted } = World::new();
    let repo = sandbox.repo();
    let nosy = "!f() { cat >> ../overheard; echo username=me; echo password=stale; }; f";
    repo.git(["config", "credential.helper", nosy]);
    let (pushed, seen) = (mpsc::channel(), mpsc::sync_channel(0));
    hub.on_effect(move |_| {
        pushed.0.send(()).unwrap();
        seen.0.send(()).unwrap();
    });

    let commands = std::thread::scope(|scope| {
        scope.spawn(|| github.push(PULL.branch).unwrap());
        pushed.1.recv_timeout(Duration::from_mins(2)).unwrap();
        let commands = format!("{:?}", sandbox.processes());
        seen.1.recv().unwrap();
        commands
    });

    assert!(commands.contains(" push ") && !commands.contains(TOKEN), "{commands}");
    assert_eq!(hosted.git(&["rev-parse", PULL.branch]), repo.head());
    assert!(!sandbox.path("overheard").exists());
    assert_eq!(sandbox.sh(r#"grep -rl "$GH_TOKEN" ..; echo $?"#).run().stdout, "1\n");
}

#[test]
fn git_offers_the_token_to_no_other_host() {
    let World { hub, github, sandbox, .. } = World::new();
    let other_name = hub.url().replace("127.0.0.1", "localhost");
    sandbox.repo().git(["config", &format!("url.{other_name}.insteadOf"), hub.url()]);
    sandbox.repo().git(["config", "credential.helper", ""]);
    let refusal = github.push(PULL.branch).unwrap_err().to_string();
    assert!(refusal.contains("Username for 'http://localhost"), "{refusal}");
}

#[test]
fn a_clone_needs_the_token_and_never_asks_for_one() {
    let World { hub: _hub, hosted, sandbox, .. } = World::new();
    let folder = Folder::new(&sandbox.path("workspace"), "app", hosted.url(), "main");
    let (root, token) = (sandbox.path("workspace"), Token::new("WORKHORSE_GIT_TOKEN", TOKEN));
    let checkout = Checkout::new(&root, SourceMode::Clone, Some(&token));
    assert_eq!(checkout.prepare(&folder).unwrap(), Prepared::Created);
    hosted.commit("main", "later.txt", "theirs");
    assert_eq!(checkout.prepare(&folder).unwrap(), Prepared::Updated);

    let clone = sandbox.repo_at("workspace/app");
    assert!(clone.has("later.txt") && !clone.read(".git/config").contains(TOKEN));
    clone.git(["config", "credential.helper", ""]);
    let git = workhorse_kit::git::Repo::open(clone.root()).unwrap();
    let refusal = git.fetch(Remote::ORIGIN, "main").unwrap_err().to_string();
    assert!(refusal.contains("was refused") && !refusal.contains("timed out"), "{refusal}");
}

#[test]
fn a_transfer_is_tried_again_and_with_our_token_alone() {
    let World { hub, github, sandbox, .. } = World::new();
    let header = format!("http.{}/.extraheader", hub.url());
    sandbox.repo().git(["config", &header, "Authorization: Basic dGhlOmpvYg=="]);
    hub.fail(Fault::status(502).on("POST", "git-receive-pack"));
    assert_eq!(*github.push(PULL.branch).unwrap(), sandbox.repo().head());
}

#[test]
fn a_login_of_gh_is_enough_behind_any_name_for_the_host() {
    let sandbox = workhorse_tests::Sandbox::new();
    sandbox.stand_in("gh", r#"test "$*" = 'auth token --hostname github.com' && echo from-the-login"#);
    sandbox.stand_in("ssh", r#"test "$*" = '-G -- work' && echo 'user git' && echo 'hostname github.com'"#);
    let repo = sandbox.repo();
    repo.git(["config", "url.git@work:.insteadOf", "hub:"]);
    for origin in ["git@work:octo/acme.git", "hub:octo/acme"] {
        repo.git(["config", "remote.origin.url", origin]);
        let said = sandbox.command("workhorse-coder").arg("doctor").run();
        said.stdout_has("go to octo/acme with `gh auth login`").never_says("from-the-login");
    }
}

#[test]
fn the_api_is_reached_through_the_proxy() {
    use std::io::BufRead;

    let sandbox = workhorse_tests::Sandbox::new();
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let site = format!("127.0.0.1:{}", workhorse_tests::free_port());
    sandbox.repo().write("agents.yml", format!("workflow:\n  githubUrl: https://{site}\n"));
    sandbox.repo().git(["remote", "add", "origin", &format!("https://{site}/octo/acme.git")]);
    let run =
        sandbox.command("workhorse-coder").args(["run", "fix_ci"]).script(&workhorse_tests::Script::new());
    let address = format!("http://{}", proxy.local_addr().unwrap());
    let mut running = run.env("GH_TOKEN", TOKEN).env("HTTPS_PROXY", address).spawn();

    let asked = std::thread::spawn(move || std::io::BufReader::new(proxy.accept().unwrap().0).lines().next());
    running.wait_until("it asks the proxy", || asked.is_finished());
    assert_eq!(asked.join().unwrap().unwrap().unwrap(), format!("CONNECT {site} HTTP/1.1"));
}

//! Serves the stand-in for GitHub, with a pull request that has one comment, until stdin closes.

use std::io::{self, Write};

use workhorse_tests::github::{Hub, TOKEN};
use workhorse_tests::host::{Host, MAINTAINER};
use workhorse_tests::{Sandbox, demo, json};

fn main() -> io::Result<()> {
    let mut sandbox = Sandbox::new();
    sandbox.repo().add_sample("task");
    let (hub, repo) = (Hub::start(&mut sandbox), sandbox.repo());
    repo.write("agents.yml", hub.agents_yml()).commit("Use the stand-in");
    let host = hub.host(&repo);
    host.git(&["branch", "work", "main"]);
    host.commit("work", "notes.txt", "one\n");
    host.open_pull("work", "main");
    host.say(MAINTAINER, 1, "Say more.");
    repo.git(["fetch", "--quiet", &host.git(&["rev-parse", "--absolute-git-dir"]), "work:work"]);
    repo.git(["switch", "--quiet", "work"]);

    let replies = [json!({"point": 1, "handling": "fixed", "text": "Done."})];
    let reply = json!({"replies": replies, "kind": "docs", "subject": "say more"});
    let step = json!([{"run": "echo two >> notes.txt", "reply": reply}]);
    let script = fs_err::read_to_string(demo("task").join("script.yml"))?;
    let script = sandbox.write("script.yml", format!("{script}\ntask-respond: {step}\n"));
    writeln!(io::stdout(), "{}", json!({"repo": repo.root(), "token": TOKEN, "script": script}))?;
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}

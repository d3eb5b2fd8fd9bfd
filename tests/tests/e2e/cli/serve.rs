//! `serve`, as far as that needs no browser.

use std::io::{Read, Write};
use std::net::TcpStream;

use workhorse_tests::{Running, Sandbox, wait_until};

use super::{HOLD, at_question, errand, greets, held};

struct Served {
    host: String,
    key: String,
    _server: Running,
}

impl Served {
    fn start(sandbox: &Sandbox) -> Self {
        let mut server = errand(sandbox).args(["serve", "--port", "0"]).spawn();
        server.wait_for_stderr("open that in a browser");
        let address = server.stdout();
        let (host, key) = address.trim().strip_prefix("http://").unwrap().split_once("/?key=").unwrap();
        Self { host: host.into(), key: key.into(), _server: server }
    }

    /// The whole reply. With a form, the request is a post.
    fn ask(&self, target: &str, headers: &str, form: &str) -> String {
        let method = if form.is_empty() { "GET" } else { "POST" };
        let (target, host, length) = (target.replace("KEY", &self.key), &self.host, form.len());
        let request = format!(
            "{method} {target} HTTP/1.0\r\nHost: {host}\r\n{headers}Content-Length: {length}\r\n\
             Content-Type: application/x-www-form-urlencoded\r\n\r\n{form}"
        );
        let (mut stream, mut reply) = (TcpStream::connect(host).unwrap(), String::new());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply
    }

    fn page(&self) -> String {
        self.ask("/?key=KEY", "", "")
    }
}

#[test]
fn nothing_is_shown_or_done_without_the_secret_or_for_another_site() {
    let sandbox = Sandbox::new();
    let mut run = at_question(errand(&sandbox).args(["--run-id", "one"]).script(&greets()));
    let served = Served::start(&sandbox);
    assert!(served.host.starts_with("127.0.0.1:") && served.key != Served::start(&sandbox).key);

    let (stop, elsewhere) = ("run=errand-one&verb=stop", "Origin: http://localhost:1\r\n");
    for (target, headers, form) in [
        ("/", "", ""),
        ("/?key=", "", ""),
        ("/?key=KEY0", "", ""),
        ("/page.js", "", ""),
        ("/act", "", stop),
        ("/?key=KEY", elsewhere, ""),
        ("/act?key=KEY", elsewhere, stop),
        ("/act?key=KEY", "Origin: null\r\n", stop),
    ] {
        let reply = served.ask(target, headers, form);
        assert!(reply.starts_with("HTTP/1.0 403") && !reply.contains("errand"), "{target}: {reply}");
    }
    assert!(served.ask("/image?key=KEY&run=errand-one&name=gate.md", "", "").starts_with("HTTP/1.0 404"));
    assert!(run.is_alive() && served.page().contains("Was greeting 1 kind?"));
    let port = served.host.split_once(':').unwrap().1;
    errand(&sandbox).args(["serve", "--port", port]).run().exits(1).stderr_has("--port 0");

    served.ask("/act?key=KEY", &format!("Origin: http://{}\r\n", served.host), stop);
    run.wait().exits(130).stderr_has("errand-one asks about world, in ").stderr_has("control answer");
}

#[test]
fn an_answer_from_a_stale_page_does_not_go_to_the_next_question() {
    let sandbox = Sandbox::new();
    let mut run =
        at_question(errand(&sandbox).args(["--run-id", "one"]).param("rounds", 2).script(&greets()));
    let served = Served::start(&sandbox);
    let page = served.page();
    let id = page.split(r#"name="question" value=""#).nth(1).unwrap().split('"').next().unwrap();
    let answer =
        || served.ask("/act?key=KEY", "", &format!("run=errand-one&verb=answer&question={id}&text=Yes"));

    assert!(answer().contains("has your answer"));
    run.wait_for_stderr("Was greeting 2 kind?");
    assert!(answer().contains("no longer open") && served.page().contains("Was greeting 2 kind?"));
}

#[test]
fn the_agents_latest_action_is_shown_with_no_secret_in_it() {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("SHOP_API_TOKEN", "wq8Zr1mKx47Lp0Vt");
    let action = r#"{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"deploy wq8Zr1mKx47Lp0Vt"}}]}}"#;
    sandbox.stand_in("claude", &format!("cat >/dev/null; echo '{action}'; {HOLD}"));
    let _run = held(&sandbox, errand(&sandbox));
    let served = Served::start(&sandbox);
    wait_until("the action is shown", || served.page().contains("Bash deploy"));
    assert!(!served.page().contains("wq8Zr1mKx47Lp0Vt"));
}

//! The `groom` dashboard, as the collector of a run's telemetry.

#![expect(clippy::unwrap_used, reason = "a helper reports trouble by failing the test")]

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use workhorse_tests::{Sandbox, Script, Value, example, free_port, json, real};

#[test]
fn groom_shows_a_live_runs_position_and_question_and_keeps_its_turns_and_logs() {
    let mut sandbox = real::sandbox(&["groom"]);
    let address = SocketAddr::from(([127, 0, 0, 1], free_port()));
    sandbox.set_env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{address}"));
    let port = address.port().to_string();
    let mut groom = sandbox.program("groom").args(["serve", "--host", "127.0.0.1", "--port", &port]).spawn();
    groom.wait_until("groom listens", || TcpStream::connect(address).is_ok());

    let errand = || sandbox.program(example("workhorse-cli", "errand"));
    let script = Script::new().reply("greet", json!({"greeting": "Hi"}));
    let mut run = errand().args(["--run-id", "watched"]).param("ask", true).script(&script).spawn();
    let shown = || get(address, "/api/state");
    run.wait_until("groom shows the question", || {
        shown()["attention"][0]["question"] == "Was greeting 1 kind?"
    });
    let row = shown()["runs"][0].clone();
    let facts = ["run_id", "node", "state", "live", "pid"].map(|key| row[key].clone());
    assert_eq!(json!(facts), json!(["watched", "judge", "blocked", "live", run.pid()]), "{row}");

    errand().args(["control", "answer", "--text", "yes"]).run().success();
    run.wait().success();
    groom.wait_until("groom shows the end", || shown()["status"]["counts"]["blocked"] == 0);
    groom.wait_until("groom has the log", || said(&sandbox, "logs").contains("checking the repository"));
    assert!(said(&sandbox, "cost").contains("greet"));
}

fn said(sandbox: &Sandbox, subcommand: &str) -> String {
    sandbox.program("groom").arg(subcommand).run().stdout
}

fn get(address: SocketAddr, path: &str) -> Value {
    let (mut server, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    write!(server, "GET {path} HTTP/1.0\r\nHost: {address}\r\n\r\n").unwrap();
    server.read_to_string(&mut response).unwrap();
    serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
}

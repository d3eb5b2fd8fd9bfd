//! A throwaway repository with one story, and a small server.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use workhorse_process::Exec;
use workhorse_qa::run::{Options, Summary};
use workhorse_qa::{Host, SpecDir};

pub(crate) const SPEC: &str = "docs/specs/greet";

pub(crate) struct Project {
    _dir: tempfile::TempDir,
    pub spec: SpecDir,
    pub host: Host,
}

impl Project {
    /// Its QA context requires `ac:1` and nothing else.
    pub(crate) fn new() -> Self {
        let dir = tempfile::Builder::new().prefix("it's a repo ").tempdir().unwrap();
        let project = Self { spec: SpecDir::new(dir.path(), SPEC), _dir: dir, host: Host::default() };
        project.qa_context(&json!({"acceptanceCriteria": [{"id": "ac:1"}]}));
        project
    }

    pub(crate) fn root(&self) -> &Path {
        self.spec.repo()
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let file = self.root().join(path);
        workhorse_files::replace_unsynced(&file, content).unwrap();
        file
    }

    /// A file of the spec folder.
    pub(crate) fn read(&self, name: &str) -> String {
        fs_err::read_to_string(self.spec.dir().join(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub(crate) fn qa_context(&self, content: &Value) {
        let mut qa_context = content.clone();
        qa_context["version"] = 1.into();
        self.write(&format!("{SPEC}/qa-okf-context.json"), qa_context.to_string());
    }

    /// Writes a version 2 plan; `rest` holds everything after its first three keys.
    pub(crate) fn plan(&self, rest: &str) {
        self.write(&format!("{SPEC}/qa-plan.yml"), format!("version: 2\nrun_id: r1\nstory: greet\n{rest}"));
    }

    /// A plan of one command scenario, `s`, that covers `ac:1`. `top` holds any further top-level keys.
    pub(crate) fn commands(&self, top: &str, actions: &[&str]) {
        let actions: Vec<_> =
            actions.iter().map(|action| format!("      - {{do: command, {action}}}\n")).collect();
        self.plan(&format!(
            "{top}\ntargets: {{cli: {{driver: command}}}}\nscenarios:\n  - id: s\n    target: cli\n    mechanism: live\n    \
             covers: ['ac:1']\n    actions:\n{}",
            actions.concat()
        ));
    }

    pub(crate) fn problems(&self) -> Vec<String> {
        workhorse_qa::plan::validate(&self.spec).problems
    }

    pub(crate) fn run(&self) -> Summary {
        workhorse_qa::run::run(&self.spec, &Options::new(&self.host)).unwrap()
    }

    /// Leaves only the usual shell utilities on `PATH`, beside any stand-ins.
    pub(crate) fn bare_path(&mut self) {
        let link = r#"mkdir -p .bin; for tool in bash cat dirname mkdir rm seq sleep; do ln -sf "$(command -v $tool)" .bin/; done"#;
        assert!(Exec::shell(link).dir(self.root()).run().unwrap().success());
        self.host.runner = self.host.runner.clone().env("PATH", self.root().join(".bin"));
    }

    pub(crate) fn stand_in(&mut self, name: &str, script: &str) {
        self.bare_path();
        let file = self.root().join(".bin").join(name);
        // Written by a child, so that no fork of this process can hold the file open while it is run.
        let write = Exec::shell(r#"cat >"$1""#).arg(&file).stdin(format!("#!/bin/sh\n{script}\n"));
        assert!(write.run().unwrap().success());
        fs_err::set_permissions(file, std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn git(&self, args: &str) {
        let git =
            Exec::shell(format!("git -c user.name=T -c user.email=t@example.com {args}")).dir(self.root());
        let output = git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").run().unwrap();
        assert!(output.success(), "git {args}: {}", output.tail(500));
    }

    pub(crate) fn commit(&self) {
        for args in ["init -q", "add -A", "commit -qm work"] {
            self.git(args);
        }
    }

    /// Whether the process whose id a command wrote to this file is still running.
    pub(crate) fn is_running(&self, pid_file: &str) -> bool {
        let pid = fs_err::read_to_string(self.root().join(pid_file)).unwrap();
        let state = Exec::new("ps").args(["-o", "stat=", "-p", pid.trim()]).run().unwrap();
        state.success() && !state.stdout.text().trim_start().starts_with('Z')
    }
}

/// Serves on loopback for the rest of the test run. `answer` maps a path to a status and a body.
pub(crate) fn serve(answer: impl Fn(&str) -> (u16, String) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let (status, body) = answer(head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or("/"));
            let location = if status == 302 { format!("location: {body}\r\n") } else { String::new() };
            let _ = write!(
                &stream,
                "HTTP/1.1 {status} X\r\n{location}content-length: {}\r\nconnection: close\r\n\r\n{body}",
                body.len()
            );
        }
    });
    url
}

/// Asserts that one of the lines holds all of the parts.
#[track_caller]
pub(crate) fn assert_says(lines: &[String], parts: &[&str]) {
    assert!(
        lines.iter().any(|line| parts.iter().all(|part| line.contains(part))),
        "no line has {parts:?} in {lines:#?}"
    );
}

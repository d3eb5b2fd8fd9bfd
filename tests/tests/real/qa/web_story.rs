//! A story of the notes app, from its stack manifest to its evidence.

use std::path::Path;

use workhorse_kit::qa::Host;
use workhorse_kit::qa::stack::{self, Stack};
use workhorse_tests::notes::{Notes, SPEC, STORY_FILE};
use workhorse_tests::{Cmd, Sandbox, Signal, Value, json, real, wait_until};

/// The app, up through its manifest until this is dropped.
pub(super) struct App<'a> {
    pub notes: Notes<'a>,
    sandbox: &'a Sandbox,
}

impl<'a> App<'a> {
    pub(super) fn start(sandbox: &'a Sandbox) -> Self {
        let notes = Notes::install(sandbox, env!("CARGO_BIN_EXE_notes-server"));
        let path = format!("{}:/usr/bin:/bin", sandbox.path("bin").display());
        let host = Host::new(workhorse_process::Runner::default().env("PATH", path));
        let up = stack::ensure(
            sandbox.repo().root(),
            Path::new("qa-stack.yml"),
            &sandbox.path("stack.log"),
            &host,
        );
        assert!(matches!(up, Ok(Stack::Ready { adopted: false, pid: Some(_), .. })), "{up:?}");
        Self { notes, sandbox }
    }

    /// Builds the QA context, and gives the command that runs the plan.
    pub(super) fn run(&self, plan: &str) -> Cmd<'a> {
        let (ostler, file) = (|| self.sandbox.command("ostler"), format!("{SPEC}/qa-plan.yml"));
        ostler()
            .args(["qa", "context", "--base", "HEAD", "--spec", SPEC, "--story-file", STORY_FILE])
            .run()
            .success();
        self.sandbox.repo().write(&file, self.notes.on_its_port(plan));
        ostler().args(["qa", "run", &file, "--json"])
    }

    pub(super) fn read(&self, name: &str) -> String {
        self.sandbox.repo().read(format!("{SPEC}/{name}"))
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap_or_default()
    }

    fn browsers(&self) -> usize {
        self.sandbox.processes().iter().filter(|process| process.command.contains("chrom")).count()
    }

    /// What `ffprobe` says of an image or a video.
    fn probe(&self, name: &str, entries: &str) -> String {
        let options = ["-v", "error", "-of", "csv=p=0", "-show_entries", entries];
        self.sandbox
            .program("ffprobe")
            .args(options)
            .arg(format!("{SPEC}/{name}"))
            .run()
            .success()
            .stdout
            .trim()
            .to_owned()
    }
}

impl Drop for App<'_> {
    fn drop(&mut self) {
        stack::end_launched(self.sandbox.repo().root(), Path::new("qa-stack.yml"));
    }
}

#[test]
fn a_working_story_passes_with_a_screenshot_a_trace_and_a_video() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg", "ostler"]);
    let app = App::start(&sandbox);
    app.notes.implement();
    let summary = app.run(&app.notes.plan()).run().success().json();

    assert_eq!(summary["scenarios"]["add"], json!({"status": "passed", "assertions": 2, "failures": 0}));
    assert_eq!(app.probe("qa/screenshots/add-saved.png", "stream=codec_name,width,height"), "png,960,540");
    assert_eq!(
        app.probe("qa/videos/add.mp4", "stream=codec_name,width,height,pix_fmt,avg_frame_rate"),
        "h264,960,540,yuv420p,30/1"
    );
    let manifest = app.json("qa/run-manifest.json");
    let claimed =
        manifest["artifacts"].as_array().unwrap().iter().find_map(|file| file["durationSeconds"].as_f64());
    let length: f64 = app.probe("qa/videos/add.mp4", "format=duration").parse().unwrap();
    assert!((length - claimed.unwrap()).abs() < 0.5, "{length} s long, and listed as {claimed:?}");
    assert_eq!(app.json("qa/traces/add.json")["actions"][2]["locator"], "role button named \"Add\"");
    assert_eq!(app.browsers(), 0);
    for ostler in [sandbox.command("ostler"), sandbox.program("ostler")] {
        ostler.args(["artifact", "vet", "qa-evidence", "--spec", SPEC]).run().success();
    }
    sandbox.program("ostler").args(["qa", "validate", &format!("{SPEC}/qa-plan.yml")]).run().success();
}

#[test]
fn a_bug_behind_the_button_fails_with_its_screenshot_and_its_5xx_in_the_evidence() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]);
    let app = App::start(&sandbox);
    app.notes.implement_with_bug();
    app.run(&app.notes.plan())
        .run()
        .exits(1)
        .stdout_has("Could not save")
        .stdout_has("the server answered 500 to POST");

    let row = &app.json("qa-evidence.json")["criteria"][0];
    assert_eq!(row["verdict"], "Fail");
    for cited in ["qa/screenshots/add-failure-5.png", "qa/traces/add-diagnostics.json", "qa/videos/add.mp4"] {
        assert!(
            row["evidence"].as_array().is_some_and(|files| files.contains(&cited.into())),
            "{cited} is not in {row}"
        );
    }
    assert!(app.read("qa/traces/add-diagnostics.json").contains("\"status\": 500"));
    assert_eq!(app.browsers(), 0);
}

#[test]
fn without_ffmpeg_each_action_gets_a_screenshot_unless_a_video_is_required() {
    let mut sandbox = Sandbox::new();
    let chromium = real::program("chromium");
    sandbox.stand_in("chromium", &format!("PATH=/usr/bin:/bin exec {} \"$@\"", chromium.display()));
    sandbox.set_env("DISPLAY", "");
    let app = App::start(&sandbox);
    app.notes.implement();

    app.run(&app.notes.plan()).run().success().stdout_has("no video, as `ffmpeg` is not installed");
    assert!(
        (1..=8)
            .filter(|n| *n != 6)
            .all(|n| sandbox.repo().has(format!("{SPEC}/qa/screenshots/add-step-{n}.png")))
    );
    let required = app.notes.plan().replace("viewport:", "recording: {required: true}, viewport:");
    assert_eq!(app.run(&required).run().exits(1).json()["status"], "blocked");
}

#[test]
fn no_browser_outlives_a_signal_or_the_run_after_a_kill() {
    let sandbox = real::sandbox(&["chromium", "ffmpeg"]);
    let app = App::start(&sandbox);
    app.notes.implement();
    let waits =
        app.notes.plan().replace("{do: reload}", "{do: wait_for, locator: {role: dialog}, timeout: 600}");
    let waiting = || {
        let screenshot = sandbox.repo().path(format!("{SPEC}/qa/screenshots/add-saved.png"));
        drop(fs_err::remove_file(&screenshot));
        let mut running = app.run(&waits).spawn();
        running.wait_until("the screenshot is taken", || screenshot.exists());
        running
    };

    let mut running = waiting();
    running.signal(Signal::TERM);
    assert_eq!(running.wait().exits(1).json()["status"], "blocked");
    assert_eq!((app.browsers(), &app.json("qa-evidence.json")["overall"]), (0, &json!("Blocked")));

    waiting().kill();
    assert_ne!(app.browsers(), 0);
    app.run(&app.notes.plan()).run().success();
    wait_until("every browser has gone", || app.browsers() == 0);
}

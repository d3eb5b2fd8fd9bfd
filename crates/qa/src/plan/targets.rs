//! What a plan runs against: its targets, and the daemons it keeps in the background.

use std::time::Duration;

use workhorse_files::yaml::Value;

use crate::fields::{Fields, scalar};
use crate::http::is_url;

#[derive(Debug)]
pub(crate) struct Target {
    pub name: String,
    pub driver: Driver,
}

impl Target {
    /// The target that a version 1 plan implies.
    pub(super) fn for_steps() -> Self {
        Self { name: "command".to_owned(), driver: Driver::Command }
    }
}

#[derive(Debug)]
pub(crate) enum Driver {
    Command,
    Browser(BrowserTarget),
    Mobile(MobileTarget),
}

impl Driver {
    /// Its name in a plan and in the log.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Browser(_) => "playwright",
            Self::Mobile(_) => "maestro",
        }
    }
}

#[derive(Debug)]
pub(crate) struct BrowserTarget {
    pub base_url: String,
    pub viewport: (u32, u32),
    pub permissions: Vec<String>,
    pub recording: Recording,
}

#[derive(Debug)]
pub(crate) struct MobileTarget {
    pub app_id: String,
    pub device: Device,
    pub recording: Recording,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Device {
    Android,
    IosSimulator,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Recording {
    pub required: bool,
    pub fps: u32,
}

#[derive(Debug)]
pub(crate) struct Daemon {
    pub name: String,
    pub cmd: String,
    pub timeout: Duration,
    pub ready_check: Option<ReadyCheck>,
}

#[derive(Debug)]
pub(crate) enum ReadyCheck {
    Url(String),
    Command { cmd: String, assert_contains: Option<String>, timeout: Duration },
}

type DriverReader = fn(&Fields) -> Driver;

pub(super) fn read(top: &Fields) -> Vec<Target> {
    let all: Vec<_> = top.child("targets").iter().flat_map(Fields::pairs).collect();
    if all.is_empty() {
        top.report("`targets` is empty; define at least one, such as `cli: {driver: command}`");
    }
    let target = |(name, value): (String, _)| {
        let fields = top.item(value, format!("target `{name}`"))?;
        let readers: [(_, DriverReader); 3] =
            [("command", |_| Driver::Command), ("playwright", browser), ("maestro", mobile)];
        Some(Target { name, driver: fields.need_choice("driver", &readers)?(&fields) })
    };
    all.into_iter().filter_map(target).collect()
}

fn browser(fields: &Fields) -> Driver {
    let base_url = fields.need("base_url", "the app's address, such as `http://127.0.0.1:3000`");
    if !base_url.is_empty()
        && !is_url(&base_url)
        && !base_url.starts_with("file://")
        && !base_url.starts_with("{{")
    {
        fields.report("`base_url` must start with `http://` or `https://`");
    }
    fields.choice("browser", &[("chromium", ())]);
    fields.refuse_slips(&["browser", "viewport", "permissions", "recording"]);
    let viewport = fields.child("viewport").inspect(|size| size.allow_only(&["width", "height"]));
    let side =
        |key, default| viewport.as_ref().and_then(|size| size.number(key, 16..=8192)).unwrap_or(default);
    let permissions = if fields.has("permissions") {
        fields.texts("permissions")
    } else {
        vec!["clipboard-read".to_owned(), "clipboard-write".to_owned()]
    };
    let (viewport, recording) =
        ((side("width", 1440), side("height", 900)), recording(fields, &["viewport", "window"]));
    Driver::Browser(BrowserTarget { base_url, viewport, permissions, recording })
}

fn mobile(fields: &Fields) -> Driver {
    let android = fields.text("device").is_none_or(|device| device == "android");
    Driver::Mobile(MobileTarget {
        app_id: fields.need("app_id", "the app's package name or bundle id"),
        device: if android { Device::Android } else { Device::IosSimulator },
        recording: recording(fields, &["device"]),
    })
}

/// A headless browser's window is its viewport, so the `modes` of one driver all mean the same.
fn recording(target: &Fields, modes: &[&str]) -> Recording {
    let default = Recording { required: false, fps: 30 };
    let Some(fields) = target.child("recording") else { return default };
    if let Some(other) = fields.text("mode").filter(|given| !modes.contains(&given.as_str())) {
        fields.report(format_args!(
            "`mode: {other}` cannot be recorded here; write `mode: {}` or leave it out",
            modes[0]
        ));
    }
    Recording {
        required: fields.flag("required").unwrap_or(default.required),
        fps: fields.number("fps", 1..=60).unwrap_or(default.fps),
    }
}

pub(super) fn daemons(top: &Fields) -> Vec<Daemon> {
    let mut daemons: Vec<Daemon> = Vec::new();
    for (n, value) in (1..).zip(top.list("background")) {
        let known_as = value.get("name").and_then(scalar).map_or(format!("{n}"), |name| format!("`{name}`"));
        let Some(fields) = top.item(value, format!("background {known_as}")) else { continue };
        let name = fields.need("name", "a short name for its log file");
        if daemons.iter().any(|earlier| earlier.name == name) {
            fields.report("an earlier daemon has this `name`; give each its own");
        }
        fields.refuse_slips(&["ready_check", "timeout"]);
        let cmd = fields.need("cmd", "the command that starts it");
        daemons.push(Daemon { name, cmd, timeout: fields.timeout(30), ready_check: ready_check(&fields) });
    }
    daemons
}

fn ready_check(daemon: &Fields) -> Option<ReadyCheck> {
    match daemon.get("ready_check")? {
        Value::String(url) if is_url(url) || url.starts_with("{{") => Some(ReadyCheck::Url(url.clone())),
        Value::Mapping(_) => {
            let check = daemon.child("ready_check")?;
            check.allow_only(&["cmd", "assert_contains", "timeout"]);
            Some(ReadyCheck::Command {
                cmd: check.need("cmd", "a command that succeeds once the daemon is ready"),
                assert_contains: check.text("assert_contains"),
                timeout: check.timeout(10),
            })
        }
        _ => {
            daemon.report("`ready_check` must be an http(s) URL, or `{cmd: …}` for a command");
            None
        }
    }
}

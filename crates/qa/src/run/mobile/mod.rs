//! The mobile driver: each scenario becomes one Maestro flow, and one assertion.

mod flow;
mod recorder;

use std::path::Path;
use std::time::Duration;

use self::recorder::Recorder;
use super::context::{Context, Halt};
use super::drivers::Drive;
use super::record::Record;
use crate::SpecDir;
use crate::evidence::Artifact;
use crate::plan::{Body, Device, MobileTarget, Scenario};
use crate::text::{file_stem, first_chars, last_lines, pattern};

pub(super) struct Mobile<'a> {
    name: &'a str,
    target: &'a MobileTarget,
    recorder: Option<Recorder>,
}

/// The program that talks to a device.
pub(super) fn device_tool(device: Device) -> &'static str {
    match device {
        Device::Android => "adb",
        Device::IosSimulator => "xcrun",
    }
}

/// Whether the output of a failed Maestro run blames the device rather than the app.
pub(crate) fn shows_no_device(output: &str) -> bool {
    let blame = pattern!(
        r"(?i)\b(no|0) (running |connected |booted )?(devices?|emulators?)\b|not enough devices|device (is )?offline|(cannot|unable to|failed to) connect|connection refused|is not installed|unable to launch app"
    );
    // A failed assertion quotes the app's own text, which may say anything.
    output
        .lines()
        .any(|line| blame.is_match(line) && !pattern!("(?i)assert|element not found").is_match(line))
}

impl<'a> Mobile<'a> {
    pub(super) fn start(cx: &mut Context, name: &'a str, target: &'a MobileTarget) -> Result<Self, Halt> {
        let tool = device_tool(target.device);
        if cx.host.runner.find(tool).is_none() {
            cx.notes.push(format!(
                "target `{name}` has a screenshot per action and no video, as `{tool}` is not installed"
            ));
            return Ok(Self { name, target, recorder: None });
        }
        let app = cx.tokens.expand(&target.app_id);
        let ask = match target.device {
            // `adb shell` hands its arguments to a shell on the device.
            Device::Android => {
                cx.exec(tool).args(["shell", "pm", "path", &workhorse_process::shell_word(&app)])
            }
            Device::IosSimulator => cx.exec(tool).args(["simctl", "get_app_container", "booted", &app]),
        };
        let answer = ask.run(Duration::from_secs(30))?;
        if !answer.success() || answer.stdout.text().trim().is_empty() {
            let said = answer.tail(400);
            return Err(Halt::Blocked(format!(
                "`{app}` is not installed on a running device; start one and install it. {said}"
            )));
        }
        Ok(Self { name, target, recorder: Some(Recorder::start(cx, name, target.device)?) })
    }
}

impl Drive for Mobile<'_> {
    fn run(&mut self, cx: &mut Context, scenario: &Scenario) -> Result<(), Halt> {
        let stem = file_stem(&scenario.id);
        let (file, screenshots) = match &scenario.body {
            Body::MaestroFlow(file) => (file.clone(), Vec::new()),
            Body::Ui(actions) => {
                let flow = flow::compile(cx, &self.target.app_id, &stem, actions, self.recorder.is_none())?;
                let name = format!("qa/generated/{stem}.yaml");
                cx.ledger.save(Artifact::new(&name, "maestro-flow").of(scenario), flow.text.as_bytes())?;
                (cx.spec.join(name), flow.screenshots)
            }
            Body::Commands(_) | Body::TestFile { .. } => return Ok(()),
        };
        fs_err::create_dir_all(cx.spec.join("qa/traces"))?;
        fs_err::create_dir_all(cx.spec.join("qa/screenshots"))?;

        let junit = format!("qa/traces/{stem}-junit.xml");
        let folder = tempfile::tempdir()?;
        let maestro = cx
            .exec("maestro")
            .args(["test", "--format", "junit", "--output"])
            .arg(cx.spec.join(&junit))
            .arg("--test-output-dir")
            .arg(folder.path())
            .arg(file);
        let maestro =
            cx.secrets.iter().fold(maestro, |exec, (name, secret)| exec.secret(flow::variable(name), secret));
        let output = maestro.merged().run(scenario.timeout)?;
        collect_screenshots(folder.path(), &screenshots, cx.spec)?;
        let said = cx.ledger.redact(&output.stdout.text());
        cx.ledger.save(
            Artifact::new(format!("qa/traces/{stem}-maestro.log"), "maestro-output").of(scenario),
            said.as_bytes(),
        )?;
        for (name, kind) in screenshots.iter().map(|name| (name, "screenshot")).chain([(&junit, "junit")]) {
            if cx.spec.join(name).is_file() {
                cx.ledger.keep(Artifact::new(name, kind).of(scenario))?;
            }
        }

        let report = workhorse_files::read_text(&cx.spec.join(&junit), crate::spec_dir::WRITTEN_LIMIT)
            .unwrap_or_default();
        let reported = junit_failure(&report).map(|failure| cx.ledger.redact(&failure));
        let ok = output.success() && reported.is_none();
        cx.ledger.action(&Record::Action {
            scenario: &scenario.id,
            action: 1,
            id: None,
            operation: "maestro_flow",
            locator: None,
            ok,
        })?;
        if !ok && shows_no_device(&said) {
            return Err(Halt::Blocked(format!(
                "Maestro could not reach the app:\n{}",
                last_lines(&said, 15)
            )));
        }
        let label = match reported {
            _ if ok => "the Maestro flow passed".to_owned(),
            Some(failure) => format!("the Maestro flow failed: {}", first_chars(&failure, 1000)),
            None => format!("Maestro {}: {}", output.exit, last_lines(&said, 15)),
        };
        Ok(cx.ledger.assert(scenario, 1, "maestro_flow", ok, &label)?)
    }

    fn stop(self: Box<Self>, cx: &mut Context) -> Result<(), Halt> {
        match self.recorder.map(|recorder| recorder.finish(cx, self.name)) {
            Some(Err(Halt::Fault(why))) if !self.target.recording.required => {
                cx.notes.push(format!("target `{}` has no video: {why}", self.name));
                Ok(())
            }
            other => other.unwrap_or(Ok(())),
        }
    }
}

/// The message of the first failure in a `JUnit` report.
fn junit_failure(report: &str) -> Option<String> {
    let document = match roxmltree::Document::parse(report) {
        Ok(document) => document,
        Err(_) if report.trim().is_empty() => return None,
        Err(error) => return Some(format!("its report cannot be read: {error}")),
    };
    let failure =
        document.descendants().find(|node| matches!(node.tag_name().name(), "failure" | "error"))?;
    Some(failure.attribute("message").or(failure.text()).unwrap_or_default().trim().to_owned())
}

/// Moves the screenshots called `names` out of Maestro's output folder, whose layout differs between its versions.
fn collect_screenshots(output: &Path, names: &[String], spec: &SpecDir) -> std::io::Result<()> {
    for file in walkdir::WalkDir::new(output).into_iter().flatten() {
        if let Some(name) = names.iter().find(|name| Path::new(name).file_name() == Some(file.file_name())) {
            fs_err::copy(file.path(), spec.join(name))?;
        }
    }
    Ok(())
}

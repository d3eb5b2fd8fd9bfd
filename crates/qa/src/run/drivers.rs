//! What the runner asks of a driver, and which one a target gets.

use super::command::Commands;
use super::context::{Context, Halt};
use super::mobile::{self, Mobile};
use crate::Host;
use crate::plan::{Body, Driver, Plan, Recording, Scenario, Target};

pub(super) trait Drive {
    /// Runs one scenario, logging its assertions. A failed assertion is not an error.
    fn run(&mut self, cx: &mut Context, scenario: &Scenario) -> Result<(), Halt>;

    fn stop(self: Box<Self>, _cx: &mut Context) -> Result<(), Halt> {
        Ok(())
    }
}

/// The targets that some scenario names.
pub(super) fn in_use(plan: &Plan) -> impl Iterator<Item = &Target> {
    plan.targets.iter().filter(|target| plan.scenarios.iter().any(|scenario| scenario.target == target.name))
}

/// Everything that the plan needs and the machine does not have.
pub(super) fn lacking(plan: &Plan, host: &Host) -> Vec<String> {
    let mut lacking = Vec::new();
    for target in in_use(plan) {
        let has = |wanted: fn(&Body) -> bool| {
            plan.scenarios.iter().any(|s| s.target == target.name && wanted(&s.body))
        };
        let tool = |name: &str, purpose: &str| {
            host.runner.find(name).is_none().then(|| format!("`{name}` is needed {purpose}; install it"))
        };
        let recorder = |name, recording: Recording| {
            recording.required.then(|| tool(name, "for the required recording")).flatten()
        };
        let needs = match &target.driver {
            Driver::Command => vec![tool("bash", "to run commands")],
            Driver::Browser(web) => vec![
                no_browser(host, has(|body| matches!(body, Body::Ui(_)))),
                has(|body| matches!(body, Body::TestFile { .. }))
                    .then(|| tool("npx", "for a `test_file`"))
                    .flatten(),
                recorder("ffmpeg", web.recording),
            ],
            Driver::Mobile(app) => vec![
                tool("maestro", "to drive the app"),
                recorder(mobile::device_tool(app.device), app.recording),
            ],
        };
        lacking.extend(needs.into_iter().flatten().map(|need| format!("target `{}`: {need}", target.name)));
    }
    lacking
}

#[cfg(feature = "browser")]
fn no_browser(host: &Host, needed: bool) -> Option<String> {
    needed.then(|| host.find_browser().err()).flatten()
}

#[cfg(not(feature = "browser"))]
#[expect(clippy::unnecessary_wraps, reason = "it stands in for the function above")]
fn no_browser(_: &Host, _: bool) -> Option<String> {
    Some(NOT_BUILT.to_owned())
}

#[cfg(not(feature = "browser"))]
const NOT_BUILT: &str = "this build has no browser driver; install one that has the cargo feature `browser`";

pub(super) fn start<'a>(cx: &mut Context, target: &'a Target) -> Result<Box<dyn Drive + 'a>, Halt> {
    let started: Result<Box<dyn Drive>, _> = match &target.driver {
        Driver::Command => Ok(Box::new(Commands)),
        #[cfg(feature = "browser")]
        Driver::Browser(web) => Ok(Box::new(super::web::Web::new(cx, web))),
        #[cfg(not(feature = "browser"))]
        Driver::Browser(_) => Err(Halt::Blocked(NOT_BUILT.to_owned())),
        Driver::Mobile(app) => Mobile::start(cx, &target.name, app).map(|driver| Box::new(driver) as _),
    };
    started.map_err(|halt| halt.within(&format!("target `{}`", target.name)))
}

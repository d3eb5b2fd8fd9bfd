//! What the runner asks of a driver, and which one a target gets.

use super::command::Commands;
use super::context::{Context, Halt};
use super::mobile::{self, Mobile};
use crate::Host;
use crate::plan::{Driver, Plan, Scenario, Target};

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
        let mut need = |tool: &str, purpose: &str| {
            if host.find(tool).is_none() {
                lacking.push(format!("target `{}` needs `{tool}` {purpose}; install it", target.name));
            }
        };
        match &target.driver {
            Driver::Command => need("bash", "to run commands"),
            Driver::Browser(_) => {
                lacking.push(format!("target `{}`: this build has no browser driver", target.name));
            }
            Driver::Mobile(app) => {
                need("maestro", "to drive the app");
                if app.recording.required {
                    need(mobile::device_tool(app.device), "for its required recording");
                }
            }
        }
    }
    lacking
}

pub(super) fn start<'a>(cx: &mut Context, target: &'a Target) -> Result<Box<dyn Drive + 'a>, Halt> {
    let started: Result<Box<dyn Drive>, _> = match &target.driver {
        Driver::Command => Ok(Box::new(Commands)),
        Driver::Browser(_) => Err(Halt::Blocked("this build has no browser driver".to_owned())),
        Driver::Mobile(app) => Mobile::start(cx, &target.name, app).map(|driver| Box::new(driver) as _),
    };
    started.map_err(|halt| halt.within(&format!("target `{}`", target.name)))
}

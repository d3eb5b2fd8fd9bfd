//! `--cli script`: a file stands in for the agent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use workhorse_engine::agent::{LocalBoxFuture, Unscripted, Usage};
use workhorse_files::{MIB, read_text, yaml};
use workhorse_process::Exit;

use crate::backend::{Ending, Facts, Invocation, Reader, append_reply};
use crate::{Billing, Class, Failure, Kind, Launcher, Outcome, Request, Settings, SetupError, Watch, run};

pub(crate) struct Script {
    path: PathBuf,
    steps: BTreeMap<String, Vec<Step>>,
    settings: Rc<Settings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    run: Option<String>,
    reply: Option<Value>,
    cost_usd: Option<f64>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Script {
    pub(crate) const NAME: &str = "script";

    pub(crate) fn load(path: &Path, settings: Rc<Settings>) -> Result<Self, SetupError> {
        let bad = |cause: String| SetupError::BadScript { path: path.to_owned(), cause };
        let text = read_text(path, 4 * MIB).map_err(|error| bad(error.to_string()))?;
        let steps: BTreeMap<String, Vec<Step>> =
            yaml::from_str(&text).map_err(|error| bad(error.to_string()))?;
        for (prompt, steps) in &steps {
            if steps.is_empty() || steps.iter().any(|step| step.run.is_none() && step.reply.is_none()) {
                return Err(bad(format!("`{prompt}` has no step, or one with neither `run` nor `reply`")));
            }
            if steps.iter().filter_map(|step| step.cost_usd).any(|usd| !usd.is_finite() || usd < 0.0) {
                return Err(bad(format!(
                    "a `cost_usd` of `{prompt}` is not a number of dollars, zero or more"
                )));
            }
        }
        Ok(Self { path: path.to_owned(), steps, settings })
    }

    fn step(&self, request: &Request) -> Result<&Step> {
        let (name, taken) = (&request.task.name, usize::try_from(request.launch.closed_before)?);
        let step = self.steps.get(name).and_then(|steps| steps.get(taken).or(steps.last()));
        Ok(step.ok_or_else(|| Unscripted { script: self.path.clone(), prompt: name.clone() })?)
    }
}

impl Launcher for Script {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn kind(&self) -> Kind {
        Kind::Script
    }

    fn billing(&self) -> Billing {
        let has_only_tokens =
            |step: &Step| step.cost_usd.is_none() && step.input_tokens.or(step.output_tokens).is_some();
        if self.steps.values().flatten().any(has_only_tokens) { Billing::Tokens } else { Billing::Cost }
    }

    fn describe(&self) -> String {
        format!("a scripted stand-in: no model runs, and replies come from {}", self.path.display())
    }

    fn launch<'a>(
        &'a self,
        request: &'a Request<'a>,
        watch: &'a dyn Watch,
    ) -> LocalBoxFuture<'a, Result<Outcome>> {
        Box::pin(async move {
            let step = self.step(request)?;
            let session =
                request.session.map_or_else(|| format!("script-{}", request.launch.id), |s| s.id.clone());
            let reply =
                step.reply.as_ref().map(|reply| reply.as_str().map_or_else(|| reply.to_string(), Into::into));
            let outcome = match &step.run {
                Some(shell) => {
                    let reader = Shell { name: request.task.name.clone(), reply, printed: String::new() };
                    let mut invocation = Invocation::new(reader);
                    invocation.args(["-c", shell]);
                    run::launch("/bin/sh", invocation, &self.settings, request, watch).await?
                }
                None => run::checked(&reply.unwrap_or_default()).into(),
            };
            let Step { cost_usd: total_cost_usd, input_tokens, output_tokens, .. } = *step;
            let usage = Usage { input_tokens, output_tokens, total_cost_usd, ..Usage::default() };
            Ok(Outcome { session: Some(session), usage, ..outcome })
        })
    }
}

/// Reads a step's command. What it prints is the reply, if the step gives none.
struct Shell {
    name: String,
    reply: Option<String>,
    printed: String,
}

impl Reader for Shell {
    fn line(&mut self, line: &str, _: &mut Facts) {
        append_reply(&mut self.printed, line);
        append_reply(&mut self.printed, "\n");
    }

    fn verdict(&self, ending: &Ending) -> Option<Result<String, Failure>> {
        Some(match ending.exit? {
            Exit::Code(0) => Ok(self.reply.clone().unwrap_or_else(|| self.printed.clone())),
            exit => {
                let said = if ending.stderr.trim().is_empty() { &self.printed } else { ending.stderr };
                let message = format!("the script's command for `{}` {exit}: {}", self.name, run::tail(said));
                Err(Failure::new(Class::Fatal, &message))
            }
        })
    }
}

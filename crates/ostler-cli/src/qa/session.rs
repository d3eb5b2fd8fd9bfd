//! The commands of a manual QA session.

use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use workhorse_qa::Host;
use workhorse_qa::plan::Mechanism;
use workhorse_qa::run::session::{self, Check, Session as Open, Step};

use super::{Spec, end_children_on_a_signal, pair};
use crate::context::{Context, DONE, Outcome, print, verdict};

#[derive(Subcommand)]
pub(crate) enum Session {
    /// Wipe `qa/`, open a manual session and start its daemons
    Start {
        /// A name for this run
        run_id: String,
        /// The story's slug
        #[arg(long)]
        story: String,
        #[command(flatten)]
        spec: Spec,
        /// A value for `{{env.KEY}}`
        #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
        env: Vec<(String, String)>,
        /// A service to keep running until `stop`
        #[arg(long, value_name = "NAME:CMD[:READY_URL]")]
        daemon: Vec<String>,
    },
    /// Run a command in the spec folder and log it
    Step {
        /// Its name in the log
        #[arg(long)]
        id: String,
        /// What it does
        #[arg(long)]
        label: String,
        /// How it reaches the product
        #[arg(long, value_parser = mechanism())]
        mechanism: Mechanism,
        /// The command, for Bash
        #[arg(long)]
        cmd: String,
        /// How long it may take
        #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
        timeout: Duration,
        #[command(flatten)]
        spec: Spec,
        /// Keep a value of its JSON output as `{{KEY}}`
        #[arg(long, value_name = "KEY=$.path", value_parser = pair)]
        capture: Vec<(String, String)>,
        /// Keep its output in this file under `qa/`
        #[arg(long, value_name = "PATH")]
        out: Option<String>,
        /// Exit 0 even if it fails
        #[arg(long)]
        allow_fail: bool,
    },
    /// Make a check and log it; exit 1 if it fails
    Assert {
        /// Its name in the log
        #[arg(long)]
        id: String,
        /// What it shows
        #[arg(long)]
        label: String,
        /// `field_equal` (a, b), `http_status` (expected, actual), `event_present` (url) or `no_duplicate` (url)
        #[arg(long)]
        check: Check,
        #[command(flatten)]
        spec: Spec,
        /// The check's parameters
        #[arg(value_name = "KEY=VALUE", value_parser = pair)]
        params: Vec<(String, String)>,
    },
    /// End the session and its daemons; exit 1 if a check failed
    Stop(Spec),
    /// Print what the last run or session did
    Report(Spec),
    /// Print its commands as a shell script
    Replay(Spec),
}

impl Session {
    pub(super) fn run(self, cx: &Context) -> Outcome {
        let host = Host::default();
        let ended = |failure: Option<String>, done: String| {
            let (ok, message) = (failure.is_none(), failure.unwrap_or(done));
            cx.report(&serde_json::json!({"ok": ok, "message": message}), || vec![message.clone()])
                .map(|()| ok)
        };
        end_children_on_a_signal()?;
        match self {
            Self::Start { run_id, story, spec, env, daemon } => {
                Open::start(&spec.dir(cx)?, &host, &run_id, &story, env.into_iter().collect(), &daemon)?;
                ended(None, format!("session `{run_id}` is open")).map(verdict)
            }
            Self::Step { id, label, mechanism, cmd, timeout, spec, capture, out, allow_fail } => {
                let done = format!("step `{id}` is logged");
                let failure = Open::open(&spec.dir(cx)?, &host)?.step(Step {
                    id,
                    label,
                    mechanism,
                    cmd,
                    timeout,
                    capture,
                    out,
                })?;
                ended(failure, done).map(|ok| verdict(ok || allow_fail))
            }
            Self::Assert { id, label, check, spec, params } => {
                let failure = Open::open(&spec.dir(cx)?, &host)?.assert(
                    &id,
                    &label,
                    check,
                    &params.into_iter().collect(),
                )?;
                ended(failure.map(|seen| format!("FAIL `{id}`: {seen}")), format!("PASS `{id}`")).map(verdict)
            }
            Self::Stop(spec) => {
                let counts = Open::open(&spec.dir(cx)?, &host)?.stop()?;
                cx.report(&counts, || {
                    vec![format!("{} checks passed, {} failed", counts.pass_count, counts.fail_count)]
                })?;
                Ok(verdict(counts.fail_count == 0))
            }
            Self::Report(spec) => print(&session::report(&spec.dir(cx)?)?).and(DONE),
            Self::Replay(spec) => print(&session::replay(&spec.dir(cx)?)?).and(DONE),
        }
    }
}

fn mechanism() -> impl TypedValueParser<Value = Mechanism> {
    let named = |name: String| {
        Mechanism::ALL.into_iter().find(|(known, _)| *known == name).map(|(_, mechanism)| mechanism)
    };
    PossibleValuesParser::new(Mechanism::ALL.map(|(name, _)| name))
        .try_map(move |name| named(name).ok_or("unknown"))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let length = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    length.filter(|length| !length.is_zero()).ok_or("give a positive number of seconds")
}

//! `qa`: the QA context, and checking and running a plan.

mod session;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use tokio::signal::unix::{SignalKind, signal};
use workhorse_kit::git::Comparison;
use workhorse_qa::qa_context::{self, Request, SourceRoot, WORKTREE};
use workhorse_qa::run::{Options, Secret};
use workhorse_qa::{Host, SpecDir, Validation, Verdict, plan};

use crate::context::{Context, Outcome, verdict};

/// Work out what QA must prove for a change, and run the plan that proves it
#[derive(Subcommand)]
pub(crate) enum Qa {
    /// Map a change onto the book and write the QA context, which lists what QA must prove; exit 1 on an
    /// error finding
    Context {
        /// The revision that the change starts from
        #[arg(long, value_name = "REV")]
        base: String,
        /// The revision that it ends at
        #[arg(long, value_name = "REV", default_value = WORKTREE)]
        head: String,
        #[command(flatten)]
        spec: Spec,
        /// The feature book, if not the configured one
        #[arg(long, value_name = "DIR")]
        features_root: Option<PathBuf>,
        /// A surface and the folder of its code; with any, other changes are left out
        #[arg(long, value_name = "SURFACE=PATH", value_parser = pair)]
        source_root: Vec<(String, String)>,
        /// The story whose acceptance criteria must be proved
        #[arg(long, value_name = "FILE")]
        story_file: Option<PathBuf>,
    },
    /// Check the form of the QA context
    ContextValidate(Spec),
    /// Report every problem of a plan, and run nothing
    Validate(PlanFile),
    /// Run a plan and write its evidence; exit 0 only if it passes
    Run {
        #[command(flatten)]
        plan: PlanFile,
        /// Skip the scenarios after the first that does not pass
        #[arg(long)]
        stop_on_fail: bool,
    },
    #[command(flatten)]
    Session(session::Session),
}

#[derive(Args)]
pub(crate) struct Spec {
    /// The spec folder, from the root
    #[arg(long, value_name = "DIR")]
    spec: PathBuf,
}

#[derive(Args)]
pub(crate) struct PlanFile {
    /// The plan, from here or from the root
    plan: PathBuf,
    /// The spec folder, from the root [default: the plan's folder]
    #[arg(long, value_name = "DIR")]
    spec: Option<PathBuf>,
}

impl Qa {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let vars = environment();
        match self {
            Self::Context { base, head, spec, features_root, source_root, story_file } => {
                let book =
                    ostler::Book::at(cx.paths()?.with_features_root(features_root.unwrap_or_default()))?;
                let source_roots = source_root
                    .into_iter()
                    .map(|(surface, path)| SourceRoot { surface, path: path.into() })
                    .collect();
                let spec = spec.dir(cx)?;
                let qa_context = qa_context::build(
                    &book,
                    &spec,
                    &Request { source_roots, story_file, ..Request::default() },
                    &Comparison::open(book.paths().root(), &base, &head)?,
                )?;
                cx.report(&qa_context, || {
                    let wrote = format!(
                        "wrote `{}`: {} ids need evidence",
                        book.paths().relative(spec.qa_context()),
                        qa_context.required().count()
                    );
                    [wrote]
                        .into_iter()
                        .chain(qa_context.errors().map(|finding| format!("error: {finding}")))
                        .collect()
                })?;
                Ok(verdict(qa_context.errors().next().is_none()))
            }
            Self::ContextValidate(spec) => validated(cx, &qa_context::validate(&spec.dir(cx)?)),
            Self::Validate(plan) => {
                let (spec, file) = plan.locate(cx)?;
                validated(cx, &plan::validate_file(&spec, &file))
            }
            Self::Run { plan, stop_on_fail } => {
                let ((spec, file), host) = (plan.locate(cx)?, Host::default());
                end_children_on_a_signal()?;
                let secret = |name: &str| vars.get(OsStr::new(name))?.to_str().map(Secret::new);
                let options = Options {
                    host: &host,
                    secret: &secret,
                    plan: Some(&file),
                    stop_on_fail,
                    owns_folder: false,
                };
                let summary = workhorse_qa::run::run(&spec, &options).unwrap_or_else(Into::into);
                cx.report(&summary, || vec![summary.message()])?;
                Ok(verdict(summary.status == Verdict::Passed))
            }
            Self::Session(command) => command.run(cx),
        }
    }
}

impl Spec {
    fn dir(&self, cx: &Context) -> Result<SpecDir> {
        Ok(SpecDir::new(cx.paths()?.root(), &self.spec))
    }
}

impl PlanFile {
    fn locate(&self, cx: &Context) -> Result<(SpecDir, PathBuf)> {
        let paths = cx.paths()?;
        let from_root = Some(paths.root().join(&self.plan)).filter(|file| file.exists());
        let file: &Path = from_root.as_ref().unwrap_or(&self.plan);
        let spec = self
            .spec
            .as_ref()
            .map_or_else(|| plan::spec_dir_of(paths.root(), file), |dir| SpecDir::new(paths.root(), dir));
        Ok((spec, file.to_owned()))
    }
}

/// This process's variables. The secrets among them are masked from now on.
fn environment() -> BTreeMap<OsString, OsString> {
    // allow(check-no-env): `ostler` is a command line of its own, and a plan's secrets come from here
    let vars = std::env::vars_os().collect();

    workhorse_process::secrets_in(&vars);
    vars
}

fn validated(cx: &Context, validation: &Validation) -> Outcome {
    let problems = validation.problems.iter().map(|problem| format!("- {problem}"));
    cx.report(validation, || [validation.status.to_string()].into_iter().chain(problems).collect())?;
    Ok(verdict(validation.passed()))
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write it as NAME=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

/// Children lead their own sessions, so a signal to this process would otherwise leave them running.
fn end_children_on_a_signal() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listen = |kind| runtime.block_on(async { signal(kind) });
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    let mut hangup = listen(SignalKind::hangup())?;
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        runtime.block_on(async {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, _ = hangup.recv() => {} }
        });
        workhorse_process::end_all();
    })?;
    Ok(())
}

//! Running the product under test.
//!
//! The stack is up only while a node needs it. So a resume never trusts a server that died with the
//! last process, no fixer meets a taken port, and each run tests the code as it is now. A manifest
//! that allows reuse opts out of that, and its stack stays up. Not in a lane or on a worker, though:
//! their checkouts take turns, and each must see its own code.

use std::io::Write;
use std::path::{Path, PathBuf};

use workhorse_engine::Error;
use workhorse_engine::prelude::*;
use workhorse_kit::authorship::AgentsTree;
use workhorse_kit::clean::CleanCheckout;
use workhorse_kit::qa::run::{self, Summary};
use workhorse_kit::qa::stack::{self, Manifest, Reuse, Stack};
use workhorse_kit::qa::{Host, Interrupted, SpecDir};
use workhorse_kit::workspace::Workspace;
use workhorse_kit::{credentials, worker};

use super::paths::{STACK_LOCK, lanes_folder_above};
use super::text::bullets;

/// The inner error says why the product could not be started.
pub(crate) type Started<T> = std::result::Result<T, String>;

/// What becomes of a stack whose manifest allows reuse.
#[derive(Clone, Copy)]
pub(crate) enum Afterwards {
    /// It stays up until [`stop_reused`].
    Reuse,
    /// It is stopped, unless it was up already.
    Stop,
}

/// A checkout in which the product runs.
pub(crate) struct Ground<'a> {
    pub(crate) at: &'a Paths,
    /// The docs root in the user's tree.
    users_root: PathBuf,
    /// The docs root in the checkout.
    root: PathBuf,
    host: Host,
    is_clean: bool,
}

impl<'a> Ground<'a> {
    /// The tree that agents work in.
    pub(crate) fn working(at: &'a Paths, docs_root: &Path, tree: &AgentsTree) -> Result<Self> {
        let host = Host::new(tree.runner(&Workspace::of(at)?));
        Ok(Self { at, users_root: docs_root.into(), root: tree.place(docs_root), host, is_clean: false })
    }

    /// The clean checkout, in which no stack is ever reused.
    pub(crate) fn clean(at: &'a Paths, docs_root: &Path, checkout: &CleanCheckout) -> Self {
        Self {
            at,
            users_root: docs_root.into(),
            root: checkout.place(docs_root),
            host: Host::new(checkout.runner()),
            is_clean: true,
        }
    }

    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    /// Does `work` with the product up, as the manifest called `name` in the docs root describes it.
    pub(crate) fn with_stack<T>(
        &self,
        name: &str,
        afterwards: Afterwards,
        work: impl FnOnce(&Host) -> Result<T>,
    ) -> Result<Started<T>> {
        let Self { at, users_root, root, host, is_clean } = self;
        let mut manifest = match load(at, root, name) {
            Ok(Some(manifest)) => manifest,
            Ok(None) => return Ok(Ok(work(host)?)),
            Err(problems) => return Ok(Err(format!("`{name}` is not usable:\n\n{}", bullets(problems)))),
        };
        let turn = shared_folder(users_root).map(|shared| take_turn(shared, root, name, host)).transpose()?;
        if *is_clean {
            // A stack that was left up for reuse runs the working tree's code.
            stop_reused(at, users_root, name)?;
            stack::end_launched(&AgentsTree::of(at).place(users_root), Path::new(name));
        }
        if turn.is_some() || *is_clean {
            manifest.reuse = Reuse::Never;
        }
        info!(activity = true, "starting the product from `{name}`");
        let stack = manifest.ensure(&at.run_dir.join("qa-stack.log"), host);
        let stays_up = match afterwards {
            Afterwards::Reuse => is_reusable(&manifest),
            Afterwards::Stop => matches!(stack, Ok(Stack::Ready { adopted: true, .. })),
        };
        let result = stack.map_err(Error::from).and_then(|stack| match stack {
            Stack::Failed { failed_step, error } => {
                Ok(Err(format!("`{name}` failed at `{failed_step}`: {error}")))
            }
            Stack::Ready { .. } | Stack::Skipped => work(host).map(Ok),
        });
        if !stays_up {
            warn_of(manifest.shut_down(host)?);
        }
        if let Some(turn) = turn {
            turn.set_len(0)?;
        }
        result
    }
}

/// The manifest, set to use and to stop only an app that this run launched.
fn load(at: &Paths, docs_root: &Path, name: &str) -> std::result::Result<Option<Manifest>, Vec<String>> {
    let launch_record = Some(at.run_dir.join("qa-stack.launched"));
    Ok(Manifest::load(docs_root, Path::new(name))?.map(|manifest| Manifest { launch_record, ..manifest }))
}

/// The folder of all the checkouts that share the stack with this one, if any do.
fn shared_folder(docs_root: &Path) -> Option<&Path> {
    lanes_folder_above(docs_root).or_else(|| worker::folder_above(docs_root))
}

/// Waits until no other checkout has the stack, for as long as the file is open. The file names the one that has
/// it, so that the next can stop what a crash has left running.
fn take_turn(shared: &Path, docs_root: &Path, name: &str, host: &Host) -> Result<fs_err::File> {
    let mut turn = fs_err::OpenOptions::new().create(true).append(true).open(shared.join(STACK_LOCK))?;
    turn.file().lock().context("cannot lock the app stack")?;
    let last = fs_err::read_to_string(turn.path())?;
    if !last.is_empty() {
        let (root, manifest) = (shared.join(last), Path::new(name));
        match Manifest::load(&root, manifest) {
            Ok(Some(manifest)) => warn_of(manifest.shut_down(host)?),
            Ok(None) | Err(_) => stack::end_launched(&root, manifest),
        }
        turn.set_len(0)?;
    }
    turn.write_all(docs_root.strip_prefix(shared).unwrap_or(docs_root).to_string_lossy().as_bytes())?;
    Ok(turn)
}

/// Runs the `stop` recipe of a stack that was left up for reuse, if it has one.
pub(crate) fn stop_reused(at: &Paths, docs_root: &Path, name: &str) -> Result<()> {
    let tree = AgentsTree::of(at);
    let manifest = load(at, &tree.place(docs_root), name)
        .ok()
        .flatten()
        .filter(|it| is_reusable(it) && it.stop.is_some());
    if let Some(manifest) = manifest.filter(|_| shared_folder(docs_root).is_none()) {
        warn_of(manifest.shut_down(&Host::new(tree.runner(&Workspace::of(at)?)))?);
    }
    Ok(())
}

/// Runs a spec folder's QA plan against the product as it stands.
pub(crate) fn run_qa_plan(spec: &SpecDir, host: &Host) -> Result<Summary, Interrupted> {
    info!(activity = true, "running the QA plan");
    let secret = |name: &str| credentials::secret(name).filter(|_| !host.runner.withholds(name));
    run::run(spec, &run::Options { secret: &secret, ..run::Options::new(host) })
}

fn is_reusable(manifest: &Manifest) -> bool {
    manifest.identity.is_some()
        && match manifest.reuse {
            Reuse::Always => true,
            Reuse::IfFresh => manifest.fresh.is_some(),
            Reuse::Never => false,
        }
}

fn warn_of(problem: Option<String>) {
    if let Some(problem) = problem {
        warn!("the product did not stop cleanly: {problem}");
    }
}

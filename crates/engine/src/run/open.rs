//! Deciding between a start and a resume. Everything is checked before the directory changes.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use tracing::warn;

use super::{Mode, Options, Run, Shared, edit};
use crate::agent::Usage;
use crate::budget::{BudgetState, Spending};
use crate::machine::Activities;
use crate::params::Params;
use crate::prompts::Prompter;
use crate::registry::Entry;
use crate::store::record::{Frame, How, Record, RunState};
use crate::store::{Journal, Lock, Segment, Store};
use crate::{Paths, Registry};

/// A run that has passed every check.
struct Opened {
    entry: Entry,
    paths: Paths,
    prompter: Prompter,
    store: Store,
}

impl Run {
    /// Starts a run or takes up an earlier one. An error is a refusal, and has changed nothing.
    pub fn open(registry: &Registry, mut options: Options) -> Result<Self> {
        registry.validate()?;
        let dir = &options.dir;
        let holds_a_run = ["journal", "checkpoint.json"].iter().any(|name| dir.join(name).exists());
        ensure!(holds_a_run || options.mode != Mode::Resume, "`{}` holds no run to resume", dir.display());
        let lock = dir.is_dir().then(|| Lock::take(dir)).transpose()?;
        let earlier = match Journal::read(dir) {
            Err(_) if options.mode == Mode::Fresh => None,
            read => read?,
        };
        let how = earlier.as_ref().and_then(|(state, _)| state.end.as_ref()).map(|end| &end.how);
        let resumes = match (options.mode, how) {
            (Mode::Resume, Some(How::Done(_))) => {
                bail!(
                    "the run `{}` is already done; leave out --resume-run to start a new one",
                    dir.display()
                )
            }
            (Mode::Fresh, _) | (Mode::Auto, Some(How::Done(_) | How::Failed(_))) => false,
            (Mode::Auto | Mode::Resume, _) => earlier.is_some() || dir.join("checkpoint.json").is_file(),
        };
        ensure!(resumes || options.mode != Mode::Resume, "`{}` holds no run to resume", dir.display());

        let frames = earlier.iter().flat_map(|(state, _)| state.frames.values());
        let unfinished_turns: Vec<_> = frames.filter_map(|frame| frame.turn.clone()).collect();
        for turn in unfinished_turns {
            options.agent.end_leftovers(&turn.progress);
        }
        let kept = earlier.as_ref().filter(|_| resumes).map(|(state, _)| state.budget_state.clone());
        let budget_state = kept.unwrap_or_default().with(options.budget);
        let spending = Spending::new(options.daily.take());
        if spending.counts_money(budget_state.budget)? {
            options.agent.check_costs()?;
        }
        let Opened { entry, paths, prompter, mut store } = match lock {
            Some(lock) if resumes => resume(registry, &options, lock, earlier)?,
            lock => start(registry, &options, lock)?,
        };

        if store.state.budget_state != budget_state {
            store.commit(Record::BudgetState(budget_state))?;
        }
        let process = Record::Process {
            pid: std::process::id(),
            at: Timestamp::now(),
            profile: options.profile.take(),
        };
        store.commit(process)?;
        store.views.process_began();
        store.views.rebuild(&store.state);
        store.views.flush();
        let Options { agent, observer, limits, dry_run, describe_repo, head_of, build, keep, swaps, .. } =
            options;
        let deadline = limits.max_runtime.and_then(|limit| store.state.started_at.checked_add(limit).ok());
        let (store, pause) = (RefCell::new(store), Cell::new(false));
        let shared = Shared {
            store,
            agent,
            observer,
            prompter,
            limits,
            spending,
            deadline,
            dry_run,
            describe_repo,
            head_of,
            build,
            keep,
            activities: Activities::new(options.on_activity),
            workplace: options.workplace,
            swaps,
            is_idle: Cell::new(false),
            parkable: RefCell::default(),
            announced: RefCell::default(),
            locks: Rc::default(),
            halting: RefCell::default(),
            pause,
        };
        Ok(Self { shared: Rc::new(shared), entry, paths: Arc::new(paths), resumed: resumes })
    }
}

fn start(registry: &Registry, options: &Options, lock: Option<Lock>) -> Result<Opened> {
    let entry = *registry.entry(options.flow.as_deref())?;
    let inputs = entry.inputs(&options.params)?;
    let (paths, prompter) = surroundings(registry, options, &inputs)?;
    let frame = Frame { inputs: inputs.clone(), ..(entry.first_frame)(&inputs, &paths, options.dry_run)? };
    if options.dry_run {
        crate::store::forget_previous(&options.dir)?;
    }
    let store = Store::create(&options.dir, lock, new_state(registry, options, &paths, frame))?;
    Ok(Opened { entry, paths, prompter, store })
}

fn resume(
    registry: &Registry,
    options: &Options,
    lock: Lock,
    earlier: Option<(RunState, Segment)>,
) -> Result<Opened> {
    let dir = &options.dir;
    let stored = earlier.as_ref().map(|(state, _)| state);
    if let Some(RunState { workflow, .. }) = stored {
        ensure!(
            workflow == registry.name(),
            "`{}` is a run of `{workflow}`; resume it with that command",
            dir.display()
        );
    }
    let edited = edit::hand_edit(dir, stored)?;
    let changed = edited.is_some();
    let mut frame = edited.or_else(|| stored?.frames.get("").cloned()).with_context(|| {
        format!("`{}` has no journal and no readable checkpoint; start over with --no-cache", dir.display())
    })?;

    let entry = entry_of(registry, &frame, options.flow.as_deref())?;
    let declared = entry.params();
    frame.inputs = entry.renamed(&frame.inputs);
    frame.inputs.retain(|name, _| {
        let known = declared.iter().any(|param| param.name == *name);
        if !known {
            warn!("the stored input `{name}` is no longer a param, and is dropped");
        }
        known
    });
    let repo_dir = frame.inputs.get("repo_dir").and_then(|path| path.as_str()).map(Path::new);
    let moved_to =
        stored.filter(|state| repo_dir == Some(state.repo_dir())).and_then(|state| moved_repo(state, dir));
    if let Some(repo_dir) = &moved_to {
        frame.inputs.insert("repo_dir".into(), repo_dir.to_string_lossy().into());
    }
    (entry.validate)(&frame)?;
    compare(&entry, &frame.inputs, &options.params)?;
    let (paths, prompter) = surroundings(registry, options, &frame.inputs)?;

    let store = match earlier {
        None => Store::create(dir, Some(lock), new_state(registry, options, &paths, frame))?,
        Some((state, segment)) => {
            let mut store = Store::resume(dir, lock, state, segment)?;
            if changed {
                store.commit(Record::Frame { scope: String::new(), frame: Box::new(frame) })?;
            } else if store.state.frames.get("").is_some_and(|top| top.inputs != frame.inputs) {
                store.commit(Record::Inputs(frame.inputs))?;
            }
            store
        }
    };
    Ok(Opened { entry, paths, prompter, store })
}

pub(super) fn entry_of(registry: &Registry, frame: &Frame, asked: Option<&str>) -> Result<Entry> {
    let stored = registry.entries.iter().find(|entry| entry.info.is_called(&frame.flow));
    let stored =
        stored.with_context(|| format!("the checkpoint's flow `{}` is not in this workflow", frame.flow))?;
    if asked.is_some() && registry.entry(asked)?.info.name != stored.info.name {
        bail!("this run is unfinished in the flow `{}`; finish it, or choose another --run-id", stored.name);
    }
    Ok(*stored)
}

/// Refuses given params that are wrong, and warns of those that the resume ignores.
fn compare(entry: &Entry, stored: &Params, given: &Params) -> Result<()> {
    let (given, mut merged) = (entry.renamed(given), stored.clone());
    merged.extend(given.clone());
    for (name, value) in entry.inputs(&merged)? {
        if let Some(kept) = stored.get(&name).filter(|kept| given.contains_key(&name) && **kept != value) {
            warn!("the run resumes with {name}={kept}; the given {value} is ignored");
        }
    }
    Ok(())
}

/// Where the repository is now, if the run directory has moved along with it.
pub(super) fn moved_repo(state: &RunState, dir: &Path) -> Option<PathBuf> {
    let place = state.place_in_repo.as_ref().filter(|place| dir.ends_with(place))?;
    let repo_dir = dir.ancestors().nth(place.components().count())?;
    (repo_dir.canonicalize().ok() != state.repo_dir().canonicalize().ok()).then(|| repo_dir.to_owned())
}

fn surroundings(registry: &Registry, options: &Options, inputs: &Params) -> Result<(Paths, Prompter)> {
    let paths = Paths { run_dir: options.dir.clone(), ..Paths::from_params(inputs) };
    let repo_dir = &paths.repo_dir;
    ensure!(
        repo_dir.is_absolute() && repo_dir.is_dir(),
        "the repository `{}` is not a folder; check the param `repo_dir`",
        repo_dir.display()
    );
    let prompter = Prompter::new(registry.prompts, options.surroundings.clone())?;
    for unresolved in prompter.check(&options.agent.cli(), repo_dir)? {
        ensure!(!options.dry_run, unresolved);
        warn!("{unresolved}");
    }
    Ok((paths, prompter))
}

fn new_state(registry: &Registry, options: &Options, paths: &Paths, top: Frame) -> RunState {
    RunState {
        workflow: registry.name().to_owned(),
        run_id: options.run_id.clone(),
        started_at: Timestamp::now(),
        place_in_repo: options.dir.strip_prefix(&paths.repo_dir).ok().map(Path::to_owned),
        repo_start: (options.describe_repo)(&paths.repo_dir),
        pid: 0,
        profile: None,
        generation: 0,
        vanished: None,
        end: None,
        seq: 1,
        turn_seq: 0,
        launches: BTreeMap::new(),
        free_launches: 0,
        used: Usage::default(),
        budget_state: BudgetState::default().with(options.budget),
        remembered: BTreeSet::new(),
        frames: BTreeMap::from([(String::new(), top)]),
    }
}

//! Finding a repository's services.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use workhorse_files::PathKind;

use super::{Ci, Dir, Reach, Stack, among, check, joined_in, mentions, stacks};
use crate::workspace::project::dotted;
use crate::workspace::settings::bare;
use crate::workspace::{Command, CommandKind, Member, Service};

const DEEPEST: usize = 4;
/// Folders whose manifests serve the repository's own upkeep.
const UPKEEP: &str = "scripts script hack ci build out integration-tests integration_tests";

/// The services of one checkout.
#[derive(Debug)]
pub(in crate::workspace) struct Survey {
    root: Dir,
    ci: Ci,
    /// Sorted, so a parent comes before what it holds.
    pub(in crate::workspace) units: Vec<Unit>,
}

/// A service, with what its files imply.
#[derive(Debug)]
pub(in crate::workspace) struct Unit {
    /// From the root, which is empty.
    pub(in crate::workspace) folder: PathBuf,
    stacks: Vec<Stack>,
    setup: Option<Command>,
    lint: Option<Command>,
    test: Option<Command>,
    is_test_declared: bool,
}

impl Survey {
    pub(in crate::workspace) fn of(member: &Member) -> Self {
        let root = Dir::new(&member.path, "");
        let mut survey = Self { ci: Ci::of(&root), root, units: Vec::new() };
        for (folder, is_declared) in survey.candidates(member) {
            survey.consider(member, &survey.root.join(folder), is_declared);
        }
        // A root that only holds services is none itself.
        if let [root, others @ ..] = &survey.units[..]
            && !others.is_empty()
            && !root.has_checks()
            && !declares(member, ".")
            && !survey.root.has_tests(&others.iter().map(|it| it.folder.as_path()).collect::<Vec<_>>())
        {
            survey.units.remove(0);
        }
        survey
    }

    /// The make or just target of a folder that is no service by itself.
    pub(in crate::workspace) fn task(&self, folder: &Path, kind: CommandKind) -> Option<Command> {
        let is_check = matches!(kind, CommandKind::Lint | CommandKind::Test);
        (is_check && self.units.iter().all(|unit| unit.folder != folder))
            .then(|| check(&self.root.join(folder), &[], kind, &self.ci))?
    }

    /// The root, the folders with a manifest, and those that `agents.yml` names, which are marked.
    fn candidates(&self, member: &Member) -> BTreeMap<PathBuf, bool> {
        let settings = &member.settings;
        let mut folders = BTreeMap::from([(PathBuf::new(), true)]);
        // What git ignores is in no other checkout.
        let ignored = self.root.code(".gitignore");
        let ignored: BTreeSet<_> =
            ignored.lines().map(|line| Path::new(line.trim().trim_matches('/'))).collect();
        let enter = |dir: &Dir| {
            dir.folder.iter().count() <= DEEPEST
                && !ignored.contains(dir.folder.as_path())
                && !(dir.is_aside() || dir.is_for_tests() || among(UPKEEP, dir.name()))
        };
        for (dir, files) in self.root.walk(enter).skip(1) {
            let is_marked = settings
                .workspace
                .service_roots
                .iter()
                .any(|root| dir.upwards().take(2).any(|it| it.folder == self.root.join(root).folder))
                && settings.workspace.service_markers.iter().any(|marker| dir.has(marker));
            let is_declared = is_marked || declares(member, dir.name());
            if is_declared || files.iter().any(|name| PathKind::is_manifest_name(name)) {
                folders.insert(dir.folder, is_declared);
            }
        }
        let prefix = format!("{}::", member.name);
        for key in settings.services.keys().chain(settings.lint.keys().filter(|key| key.starts_with(&prefix)))
        {
            let path = bare(key.strip_prefix(&prefix).unwrap_or(key));
            let leads_down = Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
            if leads_down && self.root.path(path).is_dir() {
                folders.insert(self.root.join(path).folder, true);
            }
        }
        folders
    }

    /// Adds the folder as a service, unless one above it already checks it or there is nothing to check.
    fn consider(&mut self, member: &Member, dir: &Dir, is_declared: bool) {
        let mut stacks = stacks(dir, &self.ci);
        let above = || self.units.iter().filter(|unit| dir.folder.starts_with(&unit.folder));
        stacks.retain(|stack| !above().any(|unit| unit.includes(stack)));
        let is_linted = above().any(|unit| unit.lint.is_some());
        if stacks.is_empty() && !is_declared {
            return;
        }
        let mut unit = Unit {
            folder: dir.folder.clone(),
            setup: match &stacks
                .iter()
                .filter(|it| is_needed(it, &stacks))
                .filter_map(|it| it.setup.clone())
                .collect::<Vec<_>>()[..]
            {
                [only] => Some(only.clone()),
                several => joined_in(&dir.folder, several.to_vec()),
            },
            lint: check(dir, &stacks, CommandKind::Lint, &self.ci),
            test: check(dir, &stacks, CommandKind::Test, &self.ci),
            is_test_declared: (member.settings.entries(&member.name, &dotted(&dir.folder), ""))
                .any(|(_, commands)| commands.test.is_some()),
            stacks,
        };
        if is_declared {
            self.units.push(unit);
        } else if let Some(parent) =
            self.units.iter_mut().rev().find(|it| it.runs_tests_of(&self.root, &unit))
        {
            let below = unit.setup.filter(|it| parent.setup.as_ref().is_none_or(|own| own.dir != it.dir));
            parent.setup = joined_in(&parent.folder, parent.setup.take().into_iter().chain(below));
        } else if dir.has_tests(&[]) {
            self.units.push(unit);
        } else if unit.lint.is_some() && !is_linted {
            unit.test = None;
            self.units.push(unit);
        }
    }
}

/// Whether a stack's set-up is needed: it is the main one, or it has checks of its own.
fn is_needed(stack: &Stack, all: &[Stack]) -> bool {
    all.first().is_some_and(|main| main.kind == stack.kind) || stack.test.is_some() || stack.lint.is_some()
}

fn declares(member: &Member, folder: &str) -> bool {
    member.settings.entries(&member.name, folder, "").next().is_some()
}

impl Unit {
    pub(in crate::workspace) fn service(&self) -> Service {
        Service::new(dotted(&self.folder), self.stacks.first().map_or("", |stack| stack.kind))
    }

    pub(in crate::workspace) fn command(&self, kind: CommandKind) -> Option<&Command> {
        match kind {
            CommandKind::Setup => self.setup.as_ref(),
            CommandKind::Lint => self.lint.as_ref(),
            CommandKind::Test => self.test.as_ref(),
            CommandKind::Regression => None,
        }
    }

    /// Whether its test command is its own package's, which does not run the tests of another inside it.
    pub(in crate::workspace) fn leaves_out(&self, inner: &Self) -> bool {
        let is_native = self
            .stacks
            .iter()
            .any(|it| it.test.as_ref().map(|it| &it.source) == self.test.as_ref().map(|it| &it.source));
        is_native && self.folder != inner.folder && !inner.stacks.is_empty()
    }

    /// Whether its manifest names the other's package or folder.
    pub(in crate::workspace) fn depends_on(&self, other: &Self) -> bool {
        let folder = other.folder.file_name().map(|name| format!("./{}", name.to_string_lossy()));
        self.stacks.iter().any(|stack| {
            folder.as_ref().is_some_and(|folder| mentions(&stack.manifest, folder))
                || other
                    .stacks
                    .iter()
                    .any(|it| it.kind == stack.kind && mentions(&stack.manifest, &it.package))
        })
    }

    fn has_checks(&self) -> bool {
        self.lint.is_some() || self.test.is_some()
    }

    /// Whether a package below it is a member of its workspace, which its own command tests.
    fn includes(&self, member: &Stack) -> bool {
        let is_workspace = |it: &Stack| {
            it.kind == member.kind && (it.includes_members || (self.is_test_declared && it.kind == "node"))
        };
        (self.test.is_some() || self.is_test_declared)
            && !member.stands_alone
            && self.stacks.iter().any(is_workspace)
    }

    /// Whether its test command is a task that goes into the other's folder.
    fn runs_tests_of(&self, root: &Dir, other: &Self) -> bool {
        let (Some(test), Ok(below)) = (&self.test, other.folder.strip_prefix(&self.folder)) else {
            return false;
        };
        let reach = Reach::of(&root.join(&self.folder), &test.text);
        let is_inside = |word: &String| Path::new(word.trim_start_matches("./")).starts_with(below);
        reach.steps.iter().any(|step| step.0.iter().any(is_inside))
    }
}

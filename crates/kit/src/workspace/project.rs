//! One checkout of a repository: its services, and the commands that check each.

use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};

use super::detect::{Dir, Survey, Unit};
use super::settings::{bare, slips_in};
use super::{Command, CommandKind, Lookup, Member, PathKind, Source};

/// A folder that is built and checked as one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Service {
    /// Its folder, from the repository's root; `.` for the root.
    pub path: String,
    /// Its type: a plan's word for it, or the language that was found, such as `go`. It may be empty.
    pub kind: String,
}

impl Service {
    /// The service at a folder, as a plan names it. The folder need not exist.
    pub fn new(path: impl Into<String>, kind: impl Into<String>) -> Self {
        Self { path: path.into(), kind: kind.into() }
    }

    /// Its folder with no `.` or closing `/`, so that the root is empty.
    fn folder(&self) -> PathBuf {
        Path::new(&self.path).components().filter(|part| *part != Component::CurDir).collect()
    }
}

/// What one checkout of a repository holds. It runs no program. It reads the files when it is first asked,
/// so take a new one from [`Member::project`] after they change.
#[derive(Debug)]
pub struct Project<'a> {
    member: &'a Member,
    survey: OnceCell<Survey>,
}

impl<'a> Project<'a> {
    pub(super) fn new(member: &'a Member) -> Self {
        Self { member, survey: OnceCell::new() }
    }

    fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| Survey::of(self.member))
    }

    /// The services that `agents.yml` declares and those that were found, parents first. A repository with
    /// neither is one service, `.`.
    pub fn services(&self) -> Vec<Service> {
        self.survey().units.iter().map(Unit::service).collect()
    }

    /// A service's command: what `agents.yml` gives for it, else what its files imply. A folder that is only
    /// a part of a service, such as a member of a workspace that is tested from its root, has that service's.
    pub fn command(&self, service: &Service, kind: CommandKind) -> Lookup {
        if let Some(declared) = self.declared(service, kind) {
            return declared;
        }
        let folder = service.folder();
        let around = self.survey().units.iter().rev().filter(|unit| folder.starts_with(&unit.folder));
        let around: Vec<_> = around.collect();
        let own = || self.survey().task(&folder, kind).map(Lookup::Found);
        let inherited = || {
            around.iter().find_map(|unit| {
                let applies = kind != CommandKind::Test || !unit.leaves_out(around[0]);
                let detected = unit.command(kind).filter(|_| applies).cloned().map(Lookup::Found);
                self.declared(&unit.service(), kind).or(detected)
            })
        };
        match own().or_else(inherited) {
            // A member's set-up runs in its workspace's root, so what is declared for that folder replaces it.
            Some(Lookup::Found(command)) if matches!(command.source, Source::Detected { .. }) => {
                let home = Service::new(command.dir.to_string_lossy(), "");
                self.declared(&home, kind).unwrap_or(Lookup::Found(command))
            }
            other => other.unwrap_or(Lookup::NotFound),
        }
    }

    /// The commands of some services, each once, though several share it.
    pub fn commands(&self, services: &[Service], kind: CommandKind) -> Vec<Command> {
        let mut commands: Vec<Command> = Vec::new();
        for command in services.iter().filter_map(|service| self.command(service, kind).found()) {
            if !commands.iter().any(|it| it.text == command.text && it.dir == command.dir) {
                commands.push(command);
            }
        }
        commands
    }

    fn declared(&self, service: &Service, kind: CommandKind) -> Option<Lookup> {
        let Member { name, settings, folder_name, .. } = self.member;
        let own = || {
            let mut entries = settings.entries(name, &service.path, &service.kind);
            entries.find_map(|(key, commands)| Some((key.as_str(), commands.get(kind)?, service.folder())))
        };
        let for_repo = || {
            let keys = [format!("{name}::{}", service.path), folder_name.clone()];
            let (key, text) = keys.iter().find_map(|key| settings.lint.get_key_value(key))?;
            (kind == CommandKind::Lint).then(|| (key.as_str(), text.as_str(), PathBuf::new()))
        };
        let (key, text, folder) = own().or_else(for_repo)?;
        Some(if text.trim().is_empty() {
            Lookup::TurnedOff
        } else {
            let source = Source::Declared { key: key.to_owned() };
            Lookup::Found(Command { text: text.to_owned(), dir: dotted(&folder).into(), source })
        })
    }

    /// The services that changes to these paths, given from the repository's root, can break: the one that
    /// holds each path, and those that depend on it. A shared file, such as a workspace's lock file or code
    /// outside every tested service, touches all the services below its folder's service.
    pub fn touched<P: AsRef<Path>>(&self, paths: impl IntoIterator<Item = P>) -> Vec<Service> {
        let units = &self.survey().units;
        let is_tested: Vec<bool> = units
            .iter()
            .map(|it| self.command(&it.service(), CommandKind::Test) != Lookup::NotFound)
            .collect();
        let mut touched = vec![false; units.len()];
        for path in paths {
            let path = path.as_ref();
            let holder = units.iter().rposition(|unit| path.starts_with(&unit.folder));
            let is_shared = match self.kind_of(path) {
                PathKind::Docs => false,
                PathKind::Manifest | PathKind::LockFile => true,
                _ => holder.is_none_or(|at| !is_tested[at]),
            };
            let above = holder.map_or(Path::new(""), |at| &units[at].folder);
            for (at, unit) in units.iter().enumerate() {
                touched[at] |= holder == Some(at) || (is_shared && unit.folder.starts_with(above));
            }
        }
        let mut waiting: Vec<usize> = (0..units.len()).filter(|at| touched[*at]).collect();
        while let Some(changed) = waiting.pop() {
            for (at, unit) in units.iter().enumerate() {
                if !touched[at] && unit.depends_on(&units[changed]) {
                    touched[at] = true;
                    waiting.push(at);
                }
            }
        }
        units.iter().zip(touched).filter(|(_, is)| *is).map(|(unit, _)| unit.service()).collect()
    }

    /// Whether the repository holds any test, outside its examples and vendored code.
    pub fn has_tests(&self) -> bool {
        Dir::new(&self.member.path, "").has_tests(&[])
    }

    /// Whether a service holds any test, apart from those of the services inside it.
    pub fn service_has_tests(&self, service: &Service) -> bool {
        let others: Vec<_> = self.survey().units.iter().map(|unit| unit.folder.as_path()).collect();
        Dir::new(&self.member.path, service.folder()).has_tests(&others)
    }

    /// What `agents.yml` or a manifest says that has no effect and was probably meant to, each as a sentence.
    pub fn warnings(&self) -> Vec<String> {
        let Member { name, path, settings, folder_name } = self.member;
        let services = self.services();
        let mut warnings: Vec<_> =
            slips_in(path).iter().map(|slip| format!("in agents.yml, {slip}")).collect();
        for key in settings.services.keys().map(|key| bare(key)) {
            let names = services.iter().flat_map(|it| [it.path.as_str(), it.kind.as_str()]);
            if let Some(meant) = workhorse_files::nearly(key, names) {
                warnings
                    .push(format!("in agents.yml, `services.{key}` names no folder; was `{meant}` meant?"));
            }
        }
        for key in
            settings.lint.keys().filter(|key| *key != folder_name && !key.starts_with(&format!("{name}::")))
        {
            warnings.push(format!(
                "in agents.yml, `lint.{key}` never runs; its key must be `{folder_name}` or `{name}::PATH`"
            ));
        }
        if let Some(file) = ["agents.yaml", "Agents.yml"].iter().find(|it| path.join(it).is_file())
            && !path.join(super::Settings::FILE).exists()
        {
            warnings
                .push(format!("`{file}` is not read; if it holds these settings, rename it to agents.yml"));
        }
        for service in &services {
            warnings.extend(Dir::new(path, service.folder()).broken_manifests());
        }
        warnings
    }

    /// The kind of a file, given from the repository's root.
    pub fn kind_of(&self, path: impl AsRef<Path>) -> PathKind {
        PathKind::of(&self.member.path, path)
    }
}

/// A folder as plans and `agents.yml` write it.
pub(super) fn dotted(folder: &Path) -> String {
    if folder.as_os_str().is_empty() { ".".to_owned() } else { folder.to_string_lossy().into_owned() }
}

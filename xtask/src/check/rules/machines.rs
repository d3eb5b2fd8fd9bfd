//! One directory per machine, so a workflow's layout shows its graph.

use std::collections::BTreeSet;

use crate::check::finding::Finding;
use crate::check::tree::{Module, Tree};

pub(super) fn check(tree: &Tree) -> Vec<Finding> {
    let workflows = tree.workflows().map(|(_, package)| Workflow { modules: &package.library });
    workflows
        .flat_map(|workflow| [workflow.homes(), workflow.imports(), workflow.sharing()])
        .flatten()
        .collect()
}

/// Whom a module belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    /// `lib.rs`
    Root,
    /// `workflow.rs`
    Main,
    /// What only the main machine calls: `nodes` and `turns`, and any other module if there is no other machine.
    MainsOwn,
    Flow(&'a str),
    Shared,
    /// The workflow's own subcommands.
    Commands,
    Unplaced,
}

struct Workflow<'a> {
    modules: &'a [Module],
}

impl<'a> Workflow<'a> {
    /// Every top-level module is one of the known parts.
    fn homes(&self) -> Vec<Finding> {
        let misplaced = |module: &'a Module| {
            let (problem, remedy) = match self.part(module) {
                Part::Unplaced => (
                    "this module belongs to no machine",
                    "move it under nodes/, a flow's folder or shared/; a flow's folder has a flow.rs",
                ),
                Part::Shared if !self.has_flows() => {
                    ("a workflow with one machine has no `shared`", "move its modules beside workflow.rs")
                }
                _ => return None,
            };
            Some(Finding::new(&module.file, 1, problem, remedy))
        };
        self.modules.iter().filter(|module| module.path.len() == 1).filter_map(misplaced).collect()
    }

    fn imports(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for module in self.modules {
            // One finding for each module that is used, at its first mention.
            let mut seen = BTreeSet::new();
            for (used, line) in self.uses(module).filter(|(used, _)| seen.insert(&used.path)) {
                if let Some(remedy) = self.objection(module, used) {
                    let problem =
                        format!("`{}` may not use `{}`", module.path.join("::"), used.path.join("::"));
                    findings.push(Finding::new(&module.file, line, problem, remedy));
                }
            }
        }
        findings
    }

    fn objection(&self, importer: &'a Module, used: &'a Module) -> Option<&'static str> {
        let is_entrance = used.path.len() == 1 || used.path.iter().any(|name| name == "flow");
        match (self.part(importer), self.part(used)) {
            (from, to) if from == to => None,
            (Part::Root | Part::Unplaced, _) | (_, Part::Root | Part::Shared | Part::Unplaced) => None,
            (_, Part::Main) => Some("nothing imports the main machine: move the item to where its users are"),
            (_, Part::Commands) => Some("only lib.rs uses the subcommands: move the item out of commands/"),
            (Part::Shared, _) => {
                Some("`shared` imports no machine: move the item into shared/, or pass it in")
            }
            (Part::Commands, Part::MainsOwn) if !self.has_flows() => None,
            (Part::Commands | Part::Flow(_), Part::MainsOwn) => {
                Some("that is the main machine's own: move the item into shared/")
            }
            (Part::Flow(_), Part::Flow(_)) if !is_entrance => Some(
                "a flow uses a sibling only to hand off to it, through its flow.rs: move the item into shared/",
            ),
            (
                Part::Main | Part::MainsOwn | Part::Flow(_) | Part::Commands,
                Part::MainsOwn | Part::Flow(_),
            ) => None,
        }
    }

    /// Each module of `shared` has two callers.
    fn sharing(&self) -> Vec<Finding> {
        let subjects =
            self.modules.iter().filter(|module| module.is_under("shared") && module.path.len() == 2);
        let lonely = subjects.filter(|subject| self.has_flows() && self.callers(subject).len() < 2);
        let remedy = "move it into the folder of the machine that calls it, or delete it";
        lonely
            .map(|subject| Finding::new(&subject.file, 1, "fewer than two machines call this module", remedy))
            .collect()
    }

    /// The machines that use a shared module, directly or through other shared ones.
    fn callers(&self, subject: &'a Module) -> BTreeSet<Part<'a>> {
        let mut callers = BTreeSet::new();
        let mut reached = BTreeSet::from([&subject.path[..]]);
        let mut queue = vec![&subject.path[..]];
        while let Some(wanted) = queue.pop() {
            let users =
                self.modules.iter().filter(|m| self.uses(m).any(|(used, _)| used.path.starts_with(wanted)));
            for user in users {
                match self.part(user) {
                    Part::Root => {}
                    Part::Shared => queue.extend(user.path.get(..2).filter(|path| reached.insert(path))),
                    part => callers.extend([if part == Part::MainsOwn { Part::Main } else { part }]),
                }
            }
        }
        callers
    }

    /// The module that defines each thing of this crate that `module` mentions, with the line of the mention.
    fn uses(&self, module: &'a Module) -> impl Iterator<Item = (&'a Module, usize)> {
        module.mentions.iter().filter_map(|mention| {
            let target = mention.under("crate")?;
            let around = self.modules.iter().filter(|module| target.starts_with(&module.path));
            Some((around.max_by_key(|module| module.path.len())?, mention.line))
        })
    }

    fn part(&self, module: &'a Module) -> Part<'a> {
        match module.path.first().map(String::as_str) {
            None => Part::Root,
            Some("workflow") => Part::Main,
            Some("nodes" | "turns") => Part::MainsOwn,
            Some("shared") => Part::Shared,
            Some("commands") => Part::Commands,
            Some(name) if self.flows().any(|flow| flow == name) => Part::Flow(name),
            Some(_) if self.has_flows() => Part::Unplaced,
            Some(_) => Part::MainsOwn,
        }
    }

    fn flows(&self) -> impl Iterator<Item = &'a str> {
        self.modules.iter().filter_map(|module| match &module.path[..] {
            [name, last] if last == "flow" => Some(name.as_str()),
            _ => None,
        })
    }

    fn has_flows(&self) -> bool {
        self.flows().next().is_some()
    }
}

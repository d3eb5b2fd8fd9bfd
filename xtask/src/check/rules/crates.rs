//! Dependencies between crates point one way, and each command carries its own workflow's Registry.

use crate::check::finding::Finding;
use crate::check::tree::{Module, Package, Tree};

/// Which of our crates each may use, all without the `workhorse-` in front.
const LAYERS: &[(&str, &[&str])] = &[
    ("files", &[]),
    ("process", &[]),
    ("macros", &[]),
    ("prompts", &[]),
    ("engine", &["macros", "files", "process"]),
    ("agents", &["engine", "files", "process"]),
    ("runs", &["engine", "files", "process"]),
    ("remote", &["runs", "kit", "engine", "files", "process"]),
    ("prune", &["runs", "kit", "engine", "files"]),
    ("serve", &["runs", "engine", "process"]),
    ("telemetry", &["runs", "kit", "engine", "process"]),
    (
        "cli",
        &["serve", "telemetry", "prune", "remote", "runs", "agents", "engine", "kit", "files", "process"],
    ),
    ("ostler", &["files", "process"]),
    ("qa", &["ostler", "files", "process"]),
    ("guard", &["ostler", "files"]),
    ("ostler-cli", &["kit", "ostler", "qa", "files", "process"]),
    ("kit", &["engine", "guard", "ostler", "qa", "files", "process"]),
];

const WORKFLOW: &[&str] = &["kit", "engine", "prompts", "files", "process"];

/// Besides its own workflow.
const COMMAND: &[&str] = &["cli", "ostler-cli"];

pub(super) fn check(tree: &Tree) -> Vec<Finding> {
    let mut findings = Vec::new();
    for package in tree.packages.iter().filter(|package| package.is_shipped()) {
        let name = package.name.trim_start_matches("workhorse-");
        if let Some(workflow) = package.workflow() {
            findings.extend(dependencies(package, WORKFLOW));
            findings.extend(executables(package));
            findings.extend(exposes_registry(package, workflow));
        } else if tree.workflows().any(|(workflow, _)| workflow == name) {
            findings.extend(dependencies(package, &[COMMAND, &[&format!("workflow-{name}")]].concat()));
            findings.extend(carries_registry(package, name));
        } else if let Some((_, allowed)) = LAYERS.iter().find(|(layer, _)| *layer == name) {
            findings.extend(dependencies(package, allowed));
            findings.extend(executables(package).filter(|_| name != "ostler-cli"));
        } else {
            let problem = format!("`{}` has no place among the layers", package.name);
            let remedy =
                "name a command `workhorse-<workflow>`; add a library to xtask/src/check/rules/crates.rs";
            findings.push(Finding::new(&package.manifest.file, 1, problem, remedy));
        }
    }
    findings
}

fn dependencies(package: &Package, allowed: &[&str]) -> Vec<Finding> {
    let remedy = match allowed {
        [] => "keep this crate a leaf, and have the caller pass in what it needs".into(),
        _ => format!("reach it through one of {}, or have the caller pass it in", allowed.join(", ")),
    };
    let is_forbidden =
        |name: &str| name.strip_prefix("workhorse-").is_some_and(|ours| !allowed.contains(&ours));
    let report = |(name, line): &(String, usize)| {
        Finding::new(
            &package.manifest.file,
            *line,
            format!("`{}` may not use `{name}`", package.name),
            &remedy,
        )
    };
    package.dependencies.iter().filter(|(name, _)| is_forbidden(name)).map(report).collect()
}

fn executables(package: &Package) -> impl Iterator<Item = Finding> {
    let remedy = "give the command a thin crate of its own, and make a test's helper an example";
    roots(&package.executables)
        .map(move |main| Finding::new(&main.file, 1, "a library ships an executable", remedy))
}

fn exposes_registry(package: &Package, workflow: &str) -> Option<Finding> {
    let lib = roots(&package.library).next()?;
    let exposed = lib.syntax.items.iter().any(|item| item == "registry");
    let problem = format!("the workflow `{workflow}` exposes no `registry()`");
    (!exposed).then(|| Finding::new(&lib.file, 1, problem, "define it in lib.rs"))
}

fn carries_registry(package: &Package, workflow: &str) -> Option<Finding> {
    let registry = format!("workhorse_workflow_{}::registry", workflow.replace('-', "_"));
    let mut mentions = package.executables.iter().flat_map(|module| &module.mentions);
    let carried = mentions.any(|mention| mention.under(&registry).is_some());
    let remedy = format!("hand `{registry}()` to `workhorse_cli` in src/main.rs");
    (!carried)
        .then(|| Finding::new(&package.manifest.file, 1, "this command does not carry its Registry", remedy))
}

fn roots(modules: &[Module]) -> impl Iterator<Item = &Module> {
    modules.iter().filter(|module| module.path.is_empty())
}

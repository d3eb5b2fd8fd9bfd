//! The list of the names that a crate's runs store, and its check.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};

use crate::declared::{FieldsInfo, FlowInfo, NodeInfo, TurnInfo};

const ADD: &str = "ADD_STORED_NAMES";
const RETIRED: &str = " retired:";
const HEADER: &str =
    "# The names that stored runs and flavors may hold. A test adds to this list. Delete no released name.";

/// The flows, states, params, memory, nodes, turns and variables of one crate, to be checked against its list.
///
/// A workflow gets them from [`Gallery::stored_names`](super::Gallery::stored_names). The list has a line for
/// each, such as `flow Tidy memory attempts`. One that is gone must have an alias or a migration in the code,
/// or end in `retired: <why no stored run needs it>`.
pub struct StoredNames {
    krate: String,
    /// The variables of each prompt.
    variables: BTreeMap<String, BTreeSet<String>>,
}

/// A name as its line, and the lines of all its former names.
struct Name {
    line: String,
    former: Vec<String>,
}

impl StoredNames {
    /// The names of a crate that has no prompts, such as `"my_flows"`.
    pub fn of_crate(name: &str) -> Self {
        Self::new(name, BTreeMap::new())
    }

    pub(super) fn new(krate: &str, variables: BTreeMap<String, BTreeSet<String>>) -> Self {
        Self { krate: krate.to_owned(), variables }
    }

    /// Fails if the list in `file` has a name that is gone, or lacks one. With `ADD_STORED_NAMES` set in the
    /// environment, it adds those that it lacks.
    pub fn check(&self, file: impl AsRef<Path>) -> Result<()> {
        // allow(check-no-env): only a test calls this, and the variable is the developer's request to it
        self.compare(file.as_ref(), std::env::var_os(ADD).is_some())
    }

    /// As [`Self::check`], whatever the environment says.
    #[doc(hidden)]
    pub fn compare(&self, file: &Path, adds: bool) -> Result<()> {
        let text = if file.exists() { fs_err::read_to_string(file)? } else { String::new() };
        let mut lines: BTreeSet<&str> =
            text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
        let retired: BTreeSet<&str> =
            lines.iter().filter_map(|line| Some(line.split_once(RETIRED)?.0)).collect();
        // A merge may keep a line both with its note and without.
        lines.retain(|line| !retired.contains(line));
        let listed: BTreeSet<&str> = lines.iter().filter_map(|line| line.split(RETIRED).next()).collect();

        let (own, all) = (self.names(|module| self.owns(module)), self.names(|_| true));
        let new: BTreeSet<&str> =
            own.iter().map(|name| name.line.as_str()).filter(|line| !listed.contains(line)).collect();
        if adds {
            let sorted: Vec<&str> = std::iter::once(HEADER).chain(lines.union(&new).copied()).collect();
            fs_err::write(file, sorted.join("\n") + "\n")?;
        }

        // A name that has moved to another crate is stored as it was.
        let known: BTreeSet<&str> =
            all.iter().flat_map(|name| name.former.iter().chain([&name.line])).map(String::as_str).collect();
        let replaced = replaced_states();
        let is_gone = |line: &&&str| {
            // What is inside a name that is gone needs no word of its own.
            let outer = line.rsplitn(3, ' ').nth(2);
            !known.contains(**line)
                && outer.is_none_or(|outer| known.contains(outer) && !replaced.contains(outer))
                && (!retired.contains(**line) || ["state", "memory"].contains(&kind_of(line)))
        };
        let gone: Vec<_> =
            listed.iter().filter(is_gone).map(|line| format!("  {line}\n    {}", advice(line))).collect();
        ensure!(
            gone.is_empty(),
            "names in {} are gone, and stored runs may hold them:\n{}",
            file.display(),
            gone.join("\n")
        );
        ensure!(
            adds || new.is_empty(),
            "{} lacks these names:\n  {}\nto add them, run: {ADD}=1 cargo test -p {} stored_names",
            file.display(),
            Vec::from_iter(new).join("\n  "),
            self.krate.replace('_', "-"),
        );
        Ok(())
    }

    fn owns(&self, module: &str) -> bool {
        module.split("::").next() == Some(&self.krate)
            && !module.split("::").any(|part| part.ends_with("tests"))
    }

    fn names(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Name> {
        let mut names = Vec::new();
        for flow in inventory::iter::<FlowInfo>().filter(|flow| is_wanted(flow.module)) {
            let outer = Name::top("flow", flow.name, flow.aliases);
            if let Some(fields) = FieldsInfo::of(flow) {
                names.extend(fields.params.iter().map(|it| outer.inner("param", it.name, it.aliases)));
                names
                    .extend(fields.memory.iter().map(|(name, aliases)| outer.inner("memory", name, aliases)));
            }
            names.extend(flow.forgets.iter().map(|name| outer.inner("memory", name, &[])));
            for state in flow.states {
                let outer = outer.inner("state", state.name, &[state.aliases, state.replaces].concat());
                for param in state.params {
                    let aliases = state.renamed.iter().filter(|(_, now)| now == param).map(|(old, _)| *old);
                    names.push(outer.inner("param", param, &aliases.collect::<Vec<_>>()));
                }
                names.push(outer);
            }
            names.push(outer);
        }
        for node in inventory::iter::<NodeInfo>().filter(|node| is_wanted(node.module)) {
            let outer = Name::top("node", node.name, node.aliases);
            names.extend(node.arguments.iter().map(|name| outer.renamed("argument", name, node.renamed)));
            names.push(outer);
        }
        for turn in inventory::iter::<TurnInfo>().filter(|turn| is_wanted(turn.module)) {
            let outer = Name::top("turn", turn.prompt, &[]);
            let variables = self.variables.get(turn.prompt).into_iter().flatten();
            names.extend(variables.map(|name| outer.renamed("variable", name, turn.renamed)));
            names.push(outer);
        }
        names
    }
}

impl Name {
    fn top(kind: &str, name: &str, aliases: &[&str]) -> Self {
        Self {
            line: format!("{kind} {name}"),
            former: aliases.iter().map(|it| format!("{kind} {it}")).collect(),
        }
    }

    fn inner(&self, kind: &str, name: &str, aliases: &[&str]) -> Self {
        let spellings = |outer: &String| {
            aliases.iter().chain([&name]).map(|name| format!("{outer} {kind} {name}")).collect::<Vec<_>>()
        };
        let former = self.former.iter().chain([&self.line]).flat_map(spellings).collect();
        Self { line: format!("{} {kind} {name}", self.line), former }
    }

    fn renamed(&self, kind: &str, name: &str, renamed: &[(&str, &str)]) -> Self {
        let aliases: Vec<&str> =
            renamed.iter().filter(|(_, now)| *now == name).map(|(old, _)| *old).collect();
        self.inner(kind, name, &aliases)
    }
}

/// The lines of the states whose runs are sent on to another, which drops the params that it does not take.
fn replaced_states() -> BTreeSet<String> {
    let of_flow = |flow: &'static FlowInfo| {
        let states = flow.states.iter().flat_map(|state| state.replaces);
        states.flat_map(|state| flow.names().map(move |flow| format!("flow {flow} state {state}")))
    };
    inventory::iter::<FlowInfo>().flat_map(of_flow).collect()
}

fn kind_of(line: &str) -> &str {
    line.rsplit(' ').nth(1).unwrap_or_default()
}

fn advice(line: &str) -> String {
    let name = line.rsplit(' ').next().unwrap_or_default();
    let retire = format!("if no run needs it, end its line with `{} <why>`", RETIRED.trim());
    let renamed = match kind_of(line) {
        "state" => {
            return format!(
                "if it is renamed, add #[alias(\"{name}\")]; else put #[replaces(\"{name}\")] on the state that such a run goes on in"
            );
        }
        "memory" => {
            return format!(
                "if it is renamed, use #[memory(aliases(\"{name}\"))]; if its value may be lost, #[flow(forgets(\"{name}\"))]"
            );
        }
        "flow" => format!("#[flow(aliases(\"{name}\"))]"),
        "node" => format!("#[node(aliases(\"{name}\"))]"),
        "variable" => format!("#[turn(renamed({name} = \"new_name\"))]"),
        "param" if !line.contains(" state ") => format!("#[param(aliases(\"{name}\"))]"),
        "param" | "argument" => format!("#[alias(\"{name}\")] on it"),
        _ => return format!("keep the prompt's name, which flavors use; {retire}"),
    };
    format!("if it is renamed, use {renamed}; {retire}")
}

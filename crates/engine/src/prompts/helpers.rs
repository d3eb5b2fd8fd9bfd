//! The functions that a prompt can call. Their names and argument names are a public interface.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tera::{Kwargs, State, Tera, TeraResult};
use tracing::warn;

use super::Skills;
use crate::declared::Object;

pub(super) const SKILL_PATH: &str = "skill_path";
pub(super) const PROMPT_REF: &str = "prompt_ref";
pub(super) const SKILL_COMMAND: &str = "skill_command";
pub(super) const HAS_SKILL: &str = "has_skill";

/// What the helpers answer from.
#[derive(Default)]
pub(super) struct Facts {
    pub(super) skills: Skills,
    pub(super) variables: Object,
    pub(super) outputs: Object,
}

pub(super) fn register(tera: &mut Tera, facts: &Arc<Facts>) {
    tera.register_filter("fenced", |text: &str, arguments: Kwargs, _: &State| -> TeraResult<String> {
        Ok(fenced(arguments.get("language")?.unwrap_or("text"), text))
    });
    let mut add = |name: &'static str, helper: fn(&Facts, &Kwargs) -> TeraResult<Value>| {
        let facts = facts.clone();
        tera.register_function(name, move |arguments: Kwargs, _: &State| {
            helper(&facts, &arguments).map(|value| tera::Value::from_serializable(&value))
        });
    };
    add("find_by_tags", |facts, arguments| Ok(in_backticks(facts.skills.tagged(&list(arguments, "tags")?))));
    add(SKILL_PATH, |facts, arguments| {
        let name = arguments.must_get("name")?;
        Ok(facts.skills.path_of(name).map_or_else(|| not_installed(facts, name), Into::into))
    });
    add(PROMPT_REF, |facts, arguments| {
        let name = arguments.must_get("name")?;
        Ok(facts.skills.prompt(name).map_or_else(|| not_installed(facts, name), Into::into))
    });
    add("skill_files", |facts, arguments| {
        Ok(in_backticks(list(arguments, "names")?.iter().filter_map(|name| facts.skills.path_of(name))))
    });
    add("prompt_refs", |facts, arguments| {
        Ok(in_backticks(list(arguments, "names")?.iter().filter_map(|name| facts.skills.prompt(name))))
    });
    add(HAS_SKILL, |facts, arguments| Ok(facts.skills.path_of(arguments.must_get("name")?).is_some().into()));
    add(SKILL_COMMAND, |facts, arguments| {
        let name = arguments.must_get("name")?;
        let fallback = arguments
            .get::<&str>("path")?
            .filter(|path| !path.is_empty())
            .map(|path| format!("Read `{path}`"));
        Ok(facts
            .skills
            .load_command(name)
            .or(fallback)
            .map_or_else(|| not_installed(facts, name), Into::into))
    });
    add("skill_dir", |facts, _| Ok(facts.skills.folder().into()));
    add("agent_cli", |facts, _| Ok(facts.skills.cli().into()));
    add("workhorse_var", |facts, arguments| {
        Ok(facts.variables.get(arguments.must_get::<&str>("name")?).cloned().unwrap_or_else(|| "".into()))
    });
    add("get_node_output", |facts, arguments| {
        #[derive(Deserialize)]
        struct Lookup {
            node: String,
            key: String,
            default: Option<Value>,
        }
        let Lookup { node, key, default } = arguments.deserialize()?;
        let found = facts.outputs.get(&node).and_then(|output| output.get(key)).cloned();
        Ok(found.or(default).unwrap_or_else(|| "".into()))
    });
}

/// Text as a Markdown code block that no line of it can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_start_matches(['\n', '\r']).trim_end())
}

fn list(arguments: &Kwargs, key: &str) -> TeraResult<Vec<String>> {
    arguments.must_get(key)
}

fn in_backticks<'a>(paths: impl IntoIterator<Item = &'a str>) -> Value {
    let mut quoted: Vec<String> = Vec::new();
    for path in paths.into_iter().map(|path| format!("`{path}`")) {
        if !quoted.contains(&path) {
            quoted.push(path);
        }
    }
    quoted.join(", ").into()
}

fn not_installed(facts: &Facts, name: &str) -> Value {
    if !facts.skills.is_empty() {
        warn!("a prompt refers to `{name}`, which is not installed");
    }
    format!("({name} is not installed)").into()
}

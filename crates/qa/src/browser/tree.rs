//! The accessibility tree, as the browser computes it.

use std::collections::HashMap;
use std::fmt;

use chromiumoxide::cdp::browser_protocol::accessibility::GetFullAxTreeParams;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use workhorse_files::phrase::single_spaced;

use super::{Error, Page};

const STATES: [&str; 9] =
    ["disabled", "checked", "selected", "pressed", "expanded", "required", "invalid", "readonly", "focused"];

/// Something that assistive technology would announce. It displays as one line of an indented outline.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Node {
    /// How many listed nodes enclose it.
    pub depth: usize,
    /// Its ARIA role, or `text`.
    pub role: String,
    /// Its accessible name.
    pub name: String,
    /// What a control holds.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub value: String,
    /// Those of `disabled`, `checked`, `expanded` and the like that hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub states: Vec<&'static str>,
    /// Whether a label gave it its name.
    #[serde(skip)]
    pub(super) labelled: bool,
    #[serde(skip)]
    pub(super) dom: Option<i64>,
}

#[derive(Deserialize)]
struct Tree {
    nodes: Vec<Raw>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Raw {
    node_id: String,
    ignored: bool,
    role: Value,
    name: Value,
    value: Value,
    properties: Vec<Value>,
    child_ids: Vec<String>,
    #[serde(rename = "backendDOMNodeId")]
    dom: Option<i64>,
}

impl Page {
    /// The main frame's accessibility tree in reading order, without wrappers that say nothing.
    pub fn snapshot(&mut self) -> Result<Vec<Node>, Error> {
        let tree: Tree = self.call_as(&GetFullAxTreeParams::default())?;
        let mut by_id: HashMap<_, _> = tree.nodes.iter().map(|raw| (raw.node_id.as_str(), raw)).collect();
        let mut pending: Vec<_> =
            tree.nodes.first().map(|root| (root.node_id.as_str(), 0, String::new())).into_iter().collect();
        let mut nodes = Vec::new();
        while let Some((id, depth, around)) = pending.pop() {
            let Some(raw) = by_id.remove(id) else { continue };
            let node = raw.read(depth).filter(|node| node.role != "text" || node.name != around);
            let (depth, name) = node.as_ref().map_or((depth, around), |node| (depth + 1, node.name.clone()));
            pending.extend(raw.child_ids.iter().rev().map(|child| (child.as_str(), depth, name.clone())));
            nodes.extend(node);
        }
        Ok(nodes)
    }
}

impl Raw {
    fn read(&self, depth: usize) -> Option<Node> {
        let text = |field: &Value| match &field["value"] {
            Value::String(text) => single_spaced(text),
            Value::Null => String::new(),
            other => other.to_string(),
        };
        let name = text(&self.name);
        let role = match self.role["value"].as_str()? {
            _ if self.ignored => return None,
            "InlineTextBox" | "LineBreak" | "ListMarker" | "MenuListPopup" => return None,
            "generic" | "none" | "StaticText" | "LabelText" if name.is_empty() => return None,
            "StaticText" => "text",
            "RootWebArea" => "document",
            "image" => "img",
            other => other,
        };
        let holds = |state: &&str| {
            let property = self.properties.iter().find(|property| property["name"] == *state);
            property.is_some_and(|property| !matches!(text(&property["value"]).as_str(), "false" | ""))
        };
        let source = self.name["sources"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|source| source.get("value").is_some());
        Some(Node {
            depth,
            role: role.to_owned(),
            name,
            value: text(&self.value),
            states: STATES.into_iter().filter(holds).collect(),
            labelled: source.is_some_and(|source| {
                source["type"] == "relatedElement" || source["attribute"] == "aria-label"
            }),
            dom: self.dom,
        })
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", "  ".repeat(self.depth), self.role)?;
        if !self.name.is_empty() {
            write!(f, " \"{}\"", self.name)?;
        }
        if !self.value.is_empty() {
            write!(f, " = \"{}\"", self.value)?;
        }
        self.states.iter().try_for_each(|state| write!(f, " [{state}]"))
    }
}

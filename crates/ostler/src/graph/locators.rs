//! How a browser test finds each documented control, and which it could not.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Graph, Node, NodeType, Page, is_none};

const OPERABLE_ROLES: &str = "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option \
    radio searchbox slider spinbutton switch tab textbox treeitem";
const OTHER_ROLES: &str = "alert alertdialog application article banner blockquote caption cell code columnheader \
    complementary contentinfo definition deletion dialog directory document emphasis feed figure form generic \
    grid gridcell group heading img insertion list listitem log main marquee math menu menubar meter navigation \
    note paragraph presentation progressbar radiogroup region row rowgroup rowheader scrollbar search separator \
    status strong subscript superscript table tablist tabpanel term time timer toolbar tooltip tree treegrid";

/// The locators of some pages, and their defects.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Locators {
    /// Each page that has components or interactions.
    pub screens: Vec<ScreenLocators>,
    /// Components that one locator would find together.
    pub collisions: Vec<Collision>,
    /// Controls with no accessible name.
    pub unnamed: Vec<RoleDefect>,
    /// Nodes whose role is no ARIA role.
    pub invalid_roles: Vec<RoleDefect>,
}

/// The locators of one page.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScreenLocators {
    /// The page, from the root.
    pub screen: String,
    /// One per component and interaction.
    pub locators: Vec<Locator>,
}

/// How to find one component or interaction. A value that says "nothing" is `""`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Locator {
    /// The node's id.
    pub node: String,
    /// The node's type.
    #[serde(rename = "type")]
    pub node_type: NodeType,
    /// The node's title.
    pub title: String,
    /// What `locator` goes by.
    pub strategy: Strategy,
    /// A `getByRole(…)` or `locator(…)` call.
    pub locator: String,
    /// Its ARIA role, if the locator goes by that.
    pub role: String,
    /// Its accessible name, likewise.
    pub name: String,
    /// How the keyboard operates it.
    pub keyboard: String,
}

/// What a locator goes by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// The role, and the name if there is one.
    Role,
    /// The selector.
    Css,
    /// The node has neither.
    None,
}

/// Components of one page that share a role and a name, and may show at once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Collision {
    /// The page.
    pub screen: String,
    /// The role they share.
    pub role: String,
    /// The name they share, or `""`.
    pub name: String,
    /// Their ids.
    pub nodes: Vec<String>,
}

/// A node whose role is wrong, or calls for a name that it lacks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RoleDefect {
    /// The page.
    pub screen: String,
    /// The node's id.
    pub node: String,
    /// Its role as written.
    pub role: String,
}

impl Graph {
    /// The locators of the pages that `keep` accepts.
    pub fn locators(&self, keep: impl Fn(&Page) -> bool) -> Locators {
        let extended: HashSet<_> =
            self.nodes.iter().flat_map(|node| node.edges_in("extends")).map(|edge| &edge.to).collect();
        let mut found = Locators::default();
        for page in self.pages.iter().filter(|page| keep(page)) {
            let mut alike = IndexMap::<_, Vec<_>>::new();
            let mut locators = Vec::new();
            let is_control =
                |node: &&Node| matches!(node.node_type, NodeType::Component | NodeType::Interaction);
            for node in self.nodes[page.nodes.clone()].iter().filter(is_control) {
                let (locator, role) = (Locator::of(node), stated(node, "role"));
                let defect =
                    || RoleDefect { screen: page.path.clone(), node: node.id.clone(), role: role.to_owned() };
                if locator.strategy != Strategy::Role && !role.is_empty() {
                    found.invalid_roles.push(defect());
                } else if is_among(OPERABLE_ROLES, &locator.role)
                    && locator.name.is_empty()
                    && !extended.contains(&node.id)
                {
                    found.unnamed.push(defect());
                }
                if locator.strategy == Strategy::Role && node.node_type == NodeType::Component {
                    alike.entry((locator.role.to_lowercase(), locator.name.clone())).or_default().push(node);
                }
                locators.push(locator);
            }
            for ((role, name), group) in alike {
                let clashes = |at: &usize| {
                    (0..group.len()).any(|other| other != *at && !are_exclusive(group[*at], group[other]))
                };
                let nodes: Vec<_> = (0..group.len()).filter(clashes).map(|at| group[at].id.clone()).collect();
                if !nodes.is_empty() {
                    found.collisions.push(Collision { screen: page.path.clone(), role, name, nodes });
                }
            }
            if !locators.is_empty() {
                found.screens.push(ScreenLocators { screen: page.path.clone(), locators });
            }
        }
        found
    }
}

impl Locator {
    /// Whether a role is that of a control which a user operates.
    pub fn is_operable(role: &str) -> bool {
        is_among(OPERABLE_ROLES, role)
    }

    /// The locator that a node's `role`, `name` and `selector` give.
    pub fn of(node: &Node) -> Self {
        let [role, name, selector, keyboard] =
            ["role", "name", "selector", "keyboard"].map(|field| stated(node, field));
        let has_role = is_among(OPERABLE_ROLES, role) || is_among(OTHER_ROLES, role);
        let (role, name) = if has_role { (role, name) } else { ("", "") };
        let quoted = |text: &str| {
            format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " "))
        };
        let (strategy, locator) = if has_role {
            let options = if name.is_empty() {
                String::new()
            } else {
                format!(", {{ name: {}, exact: true }}", quoted(name))
            };
            (Strategy::Role, format!("getByRole({}{options})", quoted(&role.to_lowercase())))
        } else if selector.is_empty() {
            (Strategy::None, String::new())
        } else {
            (Strategy::Css, format!("locator({})", quoted(selector)))
        };
        Self {
            node: node.id.clone(),
            node_type: node.node_type,
            title: node.title.clone(),
            strategy,
            locator,
            role: role.to_owned(),
            name: name.to_owned(),
            keyboard: keyboard.to_owned(),
        }
    }
}

/// A field's value without enclosing backticks; `""` if it says "nothing".
fn stated<'a>(node: &'a Node, field: &str) -> &'a str {
    let value = node.fields.first(field);
    let enclosed = value.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    let value = enclosed.filter(|inner| !inner.contains('`')).unwrap_or(value).trim();
    if is_none(value) { "" } else { value }
}

fn is_among(roles: &str, role: &str) -> bool {
    roles.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(role))
}

fn are_exclusive(a: &Node, b: &Node) -> bool {
    let excludes = |one: &Node, other: &Node| one.edges_in("exclusive-with").any(|edge| edge.to == other.id);
    excludes(a, b) || excludes(b, a)
}

//! The types of node, and the fields that each has.

use serde::{Deserialize, Serialize};

/// What a page or one of its sections describes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NodeType {
    /// A page: one screen of a graphical interface.
    Screen,
    /// A page: a command-line program.
    Cli,
    /// A page: a network service.
    Server,
    /// A page: an idea or module of the domain.
    Concept,
    /// A page: a file or message format.
    Format,
    /// A page: a user's journey.
    Flow,
    /// A page: how to run something.
    Runbook,
    /// A page: a place where the product runs.
    Environment,
    /// A section: something on a screen.
    Component,
    /// A section: one command of a program.
    Command,
    /// A section: one route or channel of a server.
    Endpoint,
    /// A section: what a user does to a component.
    Interaction,
    /// A section: what a caller does to a command or endpoint.
    Invocation,
    /// A section: an operation of a concept.
    Method,
    /// A section: a member of a concept or format.
    Field,
    /// A section: one step of a runbook.
    Step,
    /// Any other heading.
    Untyped,
}

/// A field that a type knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldSpec {
    /// Its label.
    pub name: &'static str,
    /// Whether it must be there, if only with no value.
    pub required: bool,
    /// Whether its value is a nested list.
    pub nested: bool,
}

/// The fields whose links are relations between nodes.
pub(super) const RELATIONS: [&str; 13] = [
    "on",
    "parent",
    "extends",
    "steps",
    "presents",
    "detail",
    "environment",
    "cli",
    "surfaces",
    "requires",
    "params",
    "leads-to",
    "exclusive-with",
];

/// Where the nodes of a type are written.
#[derive(Clone, Copy)]
pub(crate) enum Home {
    /// Each is a page in `folder` under its service, which must have the section `needs`, if any.
    Page {
        folder: &'static str,
        needs: Option<&'static str>,
    },
    /// Each is a sub-section of a heading with this title.
    Container(&'static str),
    Anywhere,
}

const fn page(folder: &'static str, needs: Option<&'static str>) -> Home {
    Home::Page { folder, needs }
}

/// In the order of [`NodeType`]. Fields are in canonical order; `!` marks a required one and `+` a nested one.
#[rustfmt::skip]
const TYPES: [(NodeType, &str, Home, &str); 17] = [
    (NodeType::Screen, "screen", page("gui/screens", None), "!route !requires+ !params+ entry"),
    (NodeType::Cli, "cli", page("", Some("Commands")), "binary code"),
    (NodeType::Server, "server", page("http", Some("Endpoints")), "code openapi"),
    (NodeType::Concept, "concept", page("concepts", None), "code extends"),
    (NodeType::Format, "format", page("", None), "file code"),
    (NodeType::Flow, "flow", page("flows", None), "start steps+ end verify"),
    (NodeType::Runbook, "runbook", page("ops", Some("Steps")), "!driver environment cli surfaces code"),
    (NodeType::Environment, "environment", page("ops", None), "selector services+ backing+ local-only"),
    (NodeType::Component, "component", Home::Container("Components"), "selector !role !name keyboard extends parent exclusive-with states code"),
    (NodeType::Command, "command", Home::Container("Commands"), "usage parent flags args does+ code detail"),
    (NodeType::Endpoint, "endpoint", Home::Container("Endpoints"), "method path channel message does+ emits consumes code openapi detail"),
    (NodeType::Interaction, "interaction", Home::Container("Interactions"), "!on !trigger !role !name !keyboard when exclusive-with !does+ code verify"),
    (NodeType::Invocation, "invocation", Home::Container("Invocations"), "!on !trigger when !does+ emits consumes code verify"),
    (NodeType::Method, "method", Home::Container("Methods"), "sig abstract raises returns code verify"),
    (NodeType::Field, "field", Home::Container("Fields"), "type default required semantics"),
    (NodeType::Step, "step", Home::Container("Steps"), "!kind run working-directory env+ health produces verify optional depends-on provenance"),
    (NodeType::Untyped, "untyped", Home::Anywhere, ""),
];

impl NodeType {
    /// Every type: those of pages, those of sections, then `Untyped`.
    pub fn all() -> impl Iterator<Item = Self> {
        TYPES.iter().map(|row| row.0)
    }

    /// The type with exactly this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|kind| kind.name() == name)
    }

    /// Its name in files and commands.
    pub fn name(self) -> &'static str {
        TYPES[self as usize].1
    }

    /// Whether a whole page can have it.
    pub fn is_file(self) -> bool {
        matches!(self.home(), Home::Page { .. })
    }

    /// Its known fields, in canonical order.
    pub fn fields(self) -> impl Iterator<Item = FieldSpec> {
        TYPES[self as usize].3.split_ascii_whitespace().map(|field| FieldSpec {
            name: field.trim_matches(['!', '+']),
            required: field.starts_with('!'),
            nested: field.ends_with('+'),
        })
    }

    pub(crate) fn home(self) -> Home {
        TYPES[self as usize].2
    }

    /// The type that a container heading gives its children, with the heading's exact spelling.
    pub(crate) fn contained_by(title: &str) -> Option<(Self, &'static str)> {
        Self::all().find_map(|kind| match kind.home() {
            Home::Container(exact) if exact.eq_ignore_ascii_case(title) => Some((kind, exact)),
            _ => None,
        })
    }
}

impl std::fmt::Display for NodeType {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

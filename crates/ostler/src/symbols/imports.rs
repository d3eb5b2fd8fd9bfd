//! Where a file's imported names come from, however its import statements are grouped and ordered.

use std::collections::{BTreeMap, BTreeSet};

use tree_sitter::{Node, Tree};

use super::{Outline, identifiers};

const STATEMENTS: [&str; 5] = [
    "import_statement",
    "import_from_statement",
    "import_declaration",
    "use_declaration",
    "namespace_use_declaration",
];
/// Within a statement, the nodes that hold several imports.
const LISTS: [&str; 6] = [
    "import_clause",
    "named_imports",
    "import_spec_list",
    "scoped_use_list",
    "use_list",
    "namespace_use_group",
];
/// The fields in which a statement or a list says where all of its imports come from.
const ORIGINS: [&str; 3] = ["module_name", "source", "path"];

/// One imported name.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Import {
    /// What the file's code calls it.
    pub(super) name: String,
    /// The way to it, with any alias.
    pub(super) origin: String,
}

/// The imports that lie outside every declaration and test.
pub(super) fn imports(tree: &Tree, outline: &Outline, source: &str) -> BTreeSet<Import> {
    let text = |node: Node| source.get(node.byte_range()).unwrap_or_default();
    let declared: BTreeMap<_, _> =
        outline.declarations().iter().rev().map(|it| (it.span.end, it.span.start)).collect();
    let mut imports = BTreeSet::new();
    // Within a statement, each node comes with the way to it.
    let mut pending = vec![(tree.root_node(), None::<String>)];
    while let Some((node, way)) = pending.pop() {
        let children: Vec<_> = node.named_children(&mut node.walk()).collect();
        if STATEMENTS.contains(&node.kind()) || way.is_some() && LISTS.contains(&node.kind()) {
            let origin = ORIGINS.iter().find_map(|field| node.child_by_field_name(field));
            let step = origin.map_or("", text).trim_matches(['"', '\'']).replace("::", " ");
            let way = format!("{} {step}", way.unwrap_or_default());
            let items = children.into_iter().filter(|it| Some(*it) != origin && !it.is_extra());
            pending.extend(items.map(|item| (item, Some(way.clone()))));
        } else if let Some(way) = way {
            let own: Vec<_> = identifiers(text(node)).filter(|word| *word != "self").collect();
            let words: Vec<_> = way.split_whitespace().chain(own.iter().copied()).collect();
            let names = match node.kind() {
                // Go's `gopkg.in/yaml.v3` is `yaml`, and Python's `os.path` is `os`.
                "import_spec" | "dotted_name" => &own[..],
                _ => &words[words.len().saturating_sub(1)..],
            };
            imports.extend(names.iter().map(|name| Import { name: (*name).into(), origin: words.join(" ") }));
        } else {
            let is_shared = |it: &Node| {
                declared.get(&it.end_byte()).is_none_or(|start| it.start_byte() < *start)
                    && !outline.is_test_line(it.start_position().row + 1)
            };
            pending.extend(children.into_iter().filter(is_shared).map(|child| (child, None)));
        }
    }
    imports
}

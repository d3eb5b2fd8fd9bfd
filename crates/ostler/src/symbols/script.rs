//! TypeScript and JavaScript: what a module exports is public.

use tree_sitter::Node;

use super::walk::{Found, Place, Rules};

pub(super) const RULES: Rules = Rules {
    read,
    bodies: &[
        "arrow_function",
        "function_declaration",
        "function_expression",
        "generator_function",
        "generator_function_declaration",
        "method_definition",
        "for_statement",
    ],
};
const PATTERNS: [&str; 6] = [
    "object_pattern",
    "array_pattern",
    "pair_pattern",
    "rest_pattern",
    "assignment_pattern",
    "object_assignment_pattern",
];

fn read(at: &Place, found: &mut Found) {
    match at.kind {
        "function_declaration"
        | "generator_function_declaration"
        | "function_signature"
        | "class_declaration"
        | "abstract_class_declaration"
        | "interface_declaration"
        | "type_alias_declaration"
        | "enum_declaration" => {
            found.declare(at, at.field("name"), is_exported(at));
        }
        "internal_module" => found.declare(at, at.field("name"), false),
        "method_definition" | "method_signature" | "abstract_method_signature" => {
            found.declare(at, at.field("name"), is_in_exports_object(at));
        }
        "public_field_definition" | "field_definition"
            if value_of(at, "value").is_some_and(is_definition) =>
        {
            found.declare(
                at,
                if at.kind == "field_definition" { at.field("property") } else { at.field("name") },
                false,
            );
        }
        "variable_declarator" if !is_import(at.field("value")) => {
            for name in at.bound_names("name", &PATTERNS) {
                found.variable(at, name, is_exported(at));
            }
        }
        // `export { a }` and `export default a`, but not `export { a } from "elsewhere"`.
        "export_specifier"
            if at.ancestors().nth(1).is_some_and(|export| export.child_by_field_name("source").is_none()) =>
        {
            found.export(at.field("name"));
        }
        "export_statement" => export_value(at, "value", "", found),
        "assignment_expression" if at.is_top_level() => match at.field("left") {
            "module.exports" => export_value(at, "right", "", found),
            target => {
                if let Some(name) = target.trim_start_matches("module.").strip_prefix("exports.") {
                    export_value(at, "right", name, found);
                }
            }
        },
        "shorthand_property_identifier" if is_in_exports_object(at) => found.export(at.text(at.node)),
        "pair" if is_in_exports_object(at) => {
            export_value(at, "value", at.field("key").trim_matches(['"', '\'']), found);
        }
        _ => {}
    }
}

/// A name is exported as the declaration it refers to; any other value is declared here, as `name`.
fn export_value(at: &Place, field: &str, name: &str, found: &mut Found) {
    let Some(value) = value_of(at, field).filter(|value| !is_import(at.text(*value))) else { return };
    if value.kind() == "identifier" {
        found.export(at.text(value));
    } else if !name.is_empty() {
        found.declare(at, name, true);
    } else if let Some(own_name) = value.child_by_field_name("name").filter(|_| is_definition(value)) {
        found.declare(at, at.text(own_name), true);
    }
}

fn value_of<'a>(at: &Place<'a>, field: &str) -> Option<Node<'a>> {
    at.node.child_by_field_name(field)
}

fn is_definition(value: Node) -> bool {
    matches!(value.kind(), "arrow_function" | "function_expression" | "generator_function" | "class")
}

fn is_import(value: &str) -> bool {
    value.starts_with("require(")
}

fn is_exported(at: &Place) -> bool {
    let is_wrapper = |node: &Node| {
        matches!(node.kind(), "lexical_declaration" | "variable_declaration" | "ambient_declaration")
    };
    at.ancestors().find(|node| !is_wrapper(node)).is_some_and(|node| node.kind() == "export_statement")
}

/// Whether the node is a member of the object in `module.exports = { … }`.
fn is_in_exports_object(at: &Place) -> bool {
    let assignment = at.ancestors().nth(1).filter(|node| node.kind() == "assignment_expression");
    at.is_top_level()
        && assignment
            .and_then(|node| node.child_by_field_name("left"))
            .is_some_and(|left| at.text(left) == "module.exports")
}

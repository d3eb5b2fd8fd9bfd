//! Python: a module's classes and functions are public unless they start with `_`.

use super::walk::{Found, Place, Rules};

pub(super) const RULES: Rules = Rules { read, bodies: &["lambda"] };
const PATTERNS: [&str; 4] = ["pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern"];

fn read(at: &Place, found: &mut Found) {
    match at.kind {
        "class_definition" | "function_definition" => {
            let name = at.field("name");
            found.declare(at, name, at.is_top_level() && !name.starts_with('_'));
        }
        "assignment" => {
            let is_chained =
                at.node.child_by_field_name("right").is_some_and(|value| value.kind() == "assignment");
            for name in at.bound_names("left", &PATTERNS) {
                // In `a = b = 1`, `a` does not own `b`.
                if is_chained { found.bind(name) } else { found.variable(at, name, false) }
            }
        }
        "named_expression" => found.bind(at.field("name")),
        _ => {}
    }
}

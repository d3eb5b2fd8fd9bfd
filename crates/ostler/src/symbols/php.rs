//! PHP: classes, functions, and the methods that are neither hidden nor magic.

use super::walk::{Found, Place, Rules};

pub(super) const RULES: Rules = Rules {
    read,
    bodies: &["function_definition", "method_declaration", "anonymous_function", "anonymous_class"],
};

fn read(at: &Place, found: &mut Found) {
    match at.kind {
        "class_declaration"
        | "interface_declaration"
        | "trait_declaration"
        | "enum_declaration"
        | "function_definition" => {
            found.declare(at, at.field("name"), true);
        }
        "method_declaration" => {
            let (name, visibility) = (at.field("name"), at.child("visibility_modifier"));
            found.declare(
                at,
                name,
                (visibility.is_empty() || visibility.eq_ignore_ascii_case("public"))
                    && !name.starts_with("__"),
            );
        }
        _ => {}
    }
}

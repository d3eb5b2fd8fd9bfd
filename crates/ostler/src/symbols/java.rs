//! Java: public types, and their public methods.

use super::walk::{Found, Place, Rules};

pub(super) const RULES: Rules = Rules { read, bodies: &["block", "constructor_body"] };

fn read(at: &Place, found: &mut Found) {
    let has_modifier = |word: &str| {
        let modifiers = at.node.child(0).filter(|first| first.kind() == "modifiers");
        modifiers.is_some_and(|all| all.children(&mut all.walk()).any(|modifier| modifier.kind() == word))
    };
    let parent = at.ancestors().next().map_or("", |parent| parent.kind());
    let is_public = || {
        (has_modifier("public") || parent == "interface_body" && !has_modifier("private"))
            && (at.is_top_level() || at.scope.owner_is_public)
    };
    match at.kind {
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "annotation_type_declaration" => found.declare(at, at.field("name"), is_public()),
        "method_declaration" => {
            let in_anonymous_class = at
                .ancestors()
                .nth(1)
                .is_some_and(|owner| matches!(owner.kind(), "object_creation_expression" | "enum_constant"));
            found.declare(at, at.field("name"), is_public() && !in_anonymous_class);
        }
        "constructor_declaration" | "compact_constructor_declaration" => {
            found.declare(at, at.field("name"), false);
        }
        "enum_constant" => found.bind(at.field("name")),
        "variable_declarator" if matches!(parent, "field_declaration" | "constant_declaration") => {
            found.bind(at.field("name"));
        }
        _ => {}
    }
}

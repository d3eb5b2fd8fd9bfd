//! Rust: plain `pub` items and exported macros are public, and nothing under `#[cfg(test)]` is.

use super::walk::{Found, Place, Rules};

pub(super) const RULES: Rules = Rules { read, bodies: &["block"] };

fn read(at: &Place, found: &mut Found) {
    let has_attribute = |starts: &[&str]| {
        let mut attributes =
            at.attributes.iter().map(|attribute| at.text(*attribute).replace(char::is_whitespace, ""));
        attributes.any(|attribute| starts.iter().any(|start| attribute.starts_with(start)))
    };
    if at.kind != "attribute_item" && has_attribute(&["#[cfg(test)]", "#[cfg(all(test,"]) {
        found.test_only(at);
    }
    match at.kind {
        "function_item"
        | "function_signature_item"
        | "struct_item"
        | "enum_item"
        | "union_item"
        | "trait_item"
        | "type_item"
        | "const_item"
        | "static_item" => {
            let counts = at.is_top_level() || at.kind == "function_item";
            found.declare(at, at.field("name"), counts && at.child("visibility_modifier") == "pub");
        }
        "macro_definition" => found.declare(at, at.field("name"), has_attribute(&["#[macro_export"])),
        "impl_item" => {
            // `&'a crate::cart::Cart<T>` gives `Cart`.
            let path = at.field("type").split('<').next().unwrap_or_default();
            found.declare(at, super::identifiers(path).last().unwrap_or_default(), false);
        }
        "mod_item" | "field_declaration" | "enum_variant" | "associated_type" => found.bind(at.field("name")),
        _ => {}
    }
}

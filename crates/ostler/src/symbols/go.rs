//! Go: a name is public if it starts with a capital.

use super::walk::{Found, Place, Rules};

pub(super) const RULES: Rules = Rules { read, bodies: &["block"] };

fn read(at: &Place, found: &mut Found) {
    let is_exported = |name: &str| name.starts_with(char::is_uppercase);
    match at.kind {
        "function_declaration" | "type_spec" | "type_alias" => {
            found.declare(at, at.field("name"), is_exported(at.field("name")));
        }
        "method_declaration" => {
            // `(s *Store[K, V])` gives `*Store`.
            let receiver =
                at.field("receiver").trim_matches(['(', ')']).split('[').next().unwrap_or_default();
            let owner = super::identifiers(receiver).last().unwrap_or_default();
            let name = at.field("name");
            let qualified =
                if receiver.contains('*') { format!("(*{owner}).{name}") } else { format!("{owner}.{name}") };
            found.declare(at, &qualified, is_exported(name));
        }
        "var_spec" | "const_spec" => {
            for node in at.node.children_by_field_name("name", &mut at.node.walk()) {
                if node.is_named() && at.text(node) != "_" {
                    found.variable(at, at.text(node), is_exported(at.text(node)));
                }
            }
        }
        _ => {}
    }
}

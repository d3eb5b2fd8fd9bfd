use super::expect;
use crate::check::{DOC_PATHS, NO_ENV};

#[test]
fn an_exemption_covers_its_own_check_up_to_a_blank_line() {
    expect(
        NO_ENV,
        r#"
=== crates/engine/src/lib.rs
// allow(check-no-env): the child inherits these
fn covered() {
    std::env::vars();

    std::env::vars(); // !! reads the environment
}

// allow(check-parsers): another check's
fn other() { std::env::vars(); } // !! reads the environment

fn quoted() { "allow(check-no-env): no comment"; std::env::vars(); } // !! reads the environment
"#,
    );
}

#[test]
fn an_exemption_needs_a_reason_and_a_use() {
    expect(
        DOC_PATHS,
        r"
=== prompts/partials/format.md
{#- allow(check-doc-paths): it states the default -#}
By default, docs/features.

{#- allow(check-doc-paths): -#} !! gives no reason
By default, docs/features. !! spells a path

{# allow(check-doc-paths): it once did #} !! covers nothing
",
    );
}

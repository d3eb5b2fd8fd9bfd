use super::expect;
use crate::check::DOC_PATHS;

#[test]
fn a_workflow_spells_only_names_that_it_invented() {
    expect(
        DOC_PATHS,
        r#"
=== crates/workflows/coder/src/lib.rs
/// By default docs/epics.
const ROOT: &str = "docs/epics"; // !! `docs/epics` spells a path of the book
fn f(root: &Path) {
    format!("{root}/docs/specs/{slug}"); // !! docs/specs
    format!("{epic}/stories/{slug}"); // !! stories
    root.join("docs").join("features"); // !! features
    vec![root.join("stories")]; // !! stories
    root.join("story.md"); // !! story.md
    root.join("docs/survey").join("plan.md");
    bail!("story.md has no status");
    label("stories");
}
#[cfg(test)]
mod tests { const ROOT: &str = "docs/epics"; }
=== crates/kit/src/lib.rs
const ROOT: &str = "docs/epics";
=== prompts/coder/plan.md
Read {{ story_path }}.
Add to `docs/backlog.md`. !! a field of the turn
"#,
    );
}

#[test]
fn only_paths_rs_calls_the_adapter() {
    expect(
        DOC_PATHS,
        r"
=== crates/workflows/coder/src/lib.rs
mod shared { mod paths; }
mod aliased { use workhorse_kit::book::paths as p; fn f() { p::epics_root(); } } // !! outside the workflow's paths.rs
mod glob { use workhorse_kit::book::*; fn f() { paths::Layout::load(); } } // !! outside
mod fine { fn f(_: workhorse_kit::book::paths::Layout) { workhorse_kit::book::parse(); } }
=== crates/workflows/coder/src/shared/paths.rs
fn f() { workhorse_kit::book::paths::epics_root(); }
",
    );
}

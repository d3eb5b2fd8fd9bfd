//! Statuses, dependencies, keys and links as people write them: obeyed, or named.

use std::os::unix::fs::symlink;

use ostler::doctor::Options;
use ostler::{Need, is_done};

use crate::{EPIC, MASS, Repo};

const LENGTH: &str = "docs/epics/0001-core-conversions/stories/convert-length/story.md";

fn findings(repo: &Repo) -> Vec<String> {
    let report = repo.book().doctor(&Options::default()).unwrap();
    report.findings.iter().map(|it| format!("{} {}", it.code, it.message)).collect()
}

/// The sample, in which only the story's own section says what `convert-mass` depends on.
fn with_dependencies(section: &str) -> Repo {
    let repo = Repo::planned();
    repo.replace(EPIC, "covers: mass\n- depends on: convert-length", "covers: mass");
    repo.replace(MASS, "## Context", &format!("## Dependencies\n\n{section}\n\n## Context"));
    repo
}

fn depends_on(repo: &Repo) -> Vec<String> {
    repo.book().story("convert-mass", None).unwrap().depends_on
}

#[test]
fn a_done_status_may_say_when_or_where() {
    for status in [
        "QA passed (flaky once)",
        "QA passed: qa.md",
        "✅ Done",
        "Done (2026-03-01)",
        "Merged to main in #12",
    ] {
        assert!(is_done(status), "{status}");
    }
}

#[test]
fn a_doubtful_status_is_refused_by_name() {
    for status in
        ["Complete rewrite needed", "Passed to QA", "Done?", "Done (except tests)", "Shipped", "Compelte"]
    {
        let repo = Repo::planned();
        repo.set_status("convert-mass", status);
        let refusal = repo.book().next_story("core-conversions", Need::Build, &[]).unwrap_err().to_string();
        assert!([status, MASS, "`QA passed`"].iter().all(|part| refusal.contains(part)), "{refusal}");
        assert!(!is_done(status) && findings(&repo)[0].starts_with("doubtful-status"));
    }
}

#[test]
fn the_open_statuses_of_the_workflows_raise_no_doubt() {
    let repo = Repo::planned();
    for status in [
        "Reviewed",
        "Review fixes applied",
        "QA fixes applied",
        "Blocked",
        "In progress",
        "Paused",
        "QA give-up after 3 QA fix attempts — needs manual review",
        "QA give-up after 3 attempts: docs/specs/autocomplete/qa.md",
        "Docs blocked — needs manual review",
    ] {
        repo.set_status("convert-mass", status);
        assert!(!is_done(status) && findings(&repo).is_empty(), "{status}");
    }
}

#[test]
fn a_status_bullet_that_the_front_matter_contradicts_is_named() {
    let repo = Repo::planned();
    repo.replace(MASS, "**Status**: Not started", "**Status**: Done");
    assert!(findings(&repo)[0].starts_with("conflicting-status"));
}

#[test]
fn a_dependencies_section_is_obeyed() {
    for section in [
        "- Blocked by: convert-length",
        "This story depends on `convert-length`.",
        "**Requires:**\n\n1. Story convert-length (for its parser, mostly)",
        "- [the first one](../convert-length/story.md) - it has the parser",
        "| Story | Why |\n|---|---|\n| convert-length | |",
    ] {
        let repo = with_dependencies(section);
        assert_eq!(depends_on(&repo), ["convert-length"], "{section}");
        assert_eq!(findings(&repo), [""; 0], "{section}");
    }
}

#[test]
fn a_section_that_says_none_raises_nothing() {
    for section in ["(none)", "- Blocked by: none", "None - this is the first story.", "N/A"] {
        let repo = with_dependencies(section);
        assert_eq!((depends_on(&repo), findings(&repo)), (vec![], vec![]), "{section}");
    }
}

#[test]
fn what_is_no_plain_dependency_is_reported() {
    for (section, code) in [
        ("- Can be built beside convert-length", "unread-dependency"),
        ("- `leaflet` 1.9", "unread-dependency"),
        ("**Blocks:**\n\n- convert-length", "unread-dependency"),
        ("- Blocked by: gone", "dangling-dependency"),
    ] {
        let repo = with_dependencies(section);
        assert!(!depends_on(&repo).contains(&"convert-length".to_owned()), "{section}");
        assert!(matches!(&findings(&repo)[..], [only] if only.starts_with(code)), "{section}");
    }
}

#[test]
fn a_cycle_through_a_section_is_found() {
    let repo = Repo::planned();
    repo.replace(LENGTH, "## Context", "## Dependencies\n\n- convert-mass\n\n## Context");
    assert!(findings(&repo)[0].starts_with("dependency-cycle"));
}

#[test]
fn a_key_that_is_nearly_ours_is_named() {
    let repo = Repo::planned();
    repo.write("ostler.yml", "docRoots: {}\norganization:\n  Name: a\n  team: b\n  docRoots: {epic: c}\n");
    repo.replace(
        EPIC,
        "- depends on: convert-length",
        "- Blocked by: convert-length\n- owner: d\n- phases: 2",
    );
    repo.replace(MASS, "type: story", "type: story\nsurfaces: e\ndepends_on: [f]\nsprint: 3");
    let expected = [
        "`docRoots` is ignored; it belongs under `organization`",
        "`Name` is ignored; did you mean `name`?",
        "`epic` is ignored; did you mean `epics`?",
        "`blocked by` is ignored; did you mean `depends on`?",
        "`phases` is ignored; did you mean `phase`?",
        "`surfaces` is ignored; did you mean `surface`?",
        "`depends_on` is ignored; list those stories under `## Dependencies`",
    ];
    assert_eq!(findings(&repo), expected.map(|it| format!("ignored-key {it}")));
}

#[test]
fn a_plan_behind_a_link_is_read_and_edited() {
    let repo = Repo::planned();
    fs_err::rename(repo.path("docs/epics"), repo.path("docs/real")).unwrap();
    symlink("real", repo.path("docs/epics")).unwrap();
    repo.set_status("convert-mass", "Done");
    assert!(repo.read(&MASS.replace("epics", "real")).contains("status: Done"));
    assert_eq!(findings(&repo), [""; 0]);
}

#[test]
fn a_plan_folder_that_links_to_nothing_is_named() {
    let repo = Repo::empty();
    repo.write("docs/backlog.md", "");
    symlink("gone", repo.path("docs/epics")).unwrap();
    assert_eq!(findings(&repo), ["unreadable it is a link that leads nowhere"]);
}

#[test]
fn pages_in_a_linked_folder_are_read() {
    let repo = Repo::empty();
    repo.page("a", "concept", "").write("api/b.md", "---\ntype: concept\n---\n# b\n");
    symlink("../../api", repo.path("docs/features/api")).unwrap();
    assert!(repo.book().graph().page("docs/features/api/b.md").is_some());
}

#[test]
fn source_with_no_grammar_is_counted_by_file_and_named() {
    let repo = Repo::empty();
    repo.write("a.py", "")
        .write("lib/b.rb", "")
        .write("lib/c.rb", "")
        .write("test/d.rb", "")
        .write("e.css", "");
    let inventory = ostler::coverage::Inventory::scan(repo.book().paths(), ".", &[]).unwrap();
    assert_eq!(inventory.units.len(), 3);
    assert_eq!(inventory.by_file, ["2 Ruby file(s), such as `lib/b.rb`"]);
}

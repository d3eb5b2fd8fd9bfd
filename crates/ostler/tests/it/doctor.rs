use ostler::Waiver;
use ostler::doctor::{Code, Options, Report};

use crate::{EPIC, MASS, Repo};

const SCREEN: &str = "- route: /\n- requires: none\n- params: none\n";

fn report(repo: &Repo) -> Report {
    repo.book().doctor(&Options::default()).unwrap()
}

/// Each finding as `code ref`, or `code path` where it has no `ref`.
fn findings(repo: &Repo) -> Vec<String> {
    let lines = report(repo)
        .findings
        .into_iter()
        .map(|it| format!("{} {}", it.code, if it.reference.is_empty() { it.path } else { it.reference }));
    lines.map(|line| line.replace("docs/features/web/", "")).collect()
}

#[test]
fn broken_edges_of_the_plan_are_told_apart() {
    let repo = Repo::planned();
    repo.replace(
        EPIC,
        "covers: mass\n- depends on: convert-length",
        "covers: weight, script-output\n- depends on: list-units, gone, convert-mass",
    );
    repo.replace(EPIC, "- covers: length\n", "").replace(
        MASS,
        "## Context",
        "docs/knowledge/gone.md\n\n## Why",
    );
    repo.write(
        "docs/epics/0003-again/epic.md",
        "---\ntype: epic\nid: X-1\ntitle: Again\n---\n## Stories\n### list-units\n",
    );
    let expected = [
        "story-covers-no-seed convert-length",
        "dangling-seed weight",
        "cross-epic-seed script-output",
        "cross-epic-dependency list-units",
        "dangling-dependency gone",
        "unwritten-story convert-mass",
        "dangling-knowledge-path docs/knowledge/gone.md",
        "orphan-seed mass",
        "dependency-cycle convert-mass",
        "missing-story-file list-units",
        "duplicate-story list-units",
    ];
    assert_eq!(findings(&repo), expected);

    let only = |epic: &str| repo.book().doctor(&Options { epic: Some(epic.to_owned()), no_schema: false });
    let again = only("again").unwrap();
    assert_eq!((again.epics.len(), again.errors, again.warnings), (1, 1, 1));
    assert!(only("unknown").is_err());
}

#[test]
fn a_symbol_must_be_declared_where_it_is_cited() {
    let repo = Repo::empty();
    repo.write("a.py", "from b import imported\n# def mentioned(): pass\ndef real(): pass\n")
        .write("run.sh", "");
    repo.page(
        "a",
        "concept",
        "- code: a.py::imported, a.py::mentioned, a.py::real, a.py::the top half, run.sh::any, gone.py\n",
    );
    repo.page("f", "flow", "- code: unchecked.py\n");
    assert_eq!(
        findings(&repo),
        [
            "missing-code-symbol a.py::imported",
            "missing-code-symbol a.py::mentioned",
            "dangling-code-ref gone.py"
        ]
    );
}

#[test]
fn a_broken_link_is_reported_once_by_where_it_stands() {
    for (body, expected) in [
        (
            "[x](gone.md)\n\n## Commands\n### c\n- detail: [x](gone.md)\n",
            &["unresolved-relation gone.md"][..],
        ),
        (
            "[x](gone.md) [y](gone.md) [z](#nope)\n\n## Commands\n",
            &["dangling-link gone.md", "missing-anchor #nope"],
        ),
        ("```\n[x](gone.md)\n```\n\n## Commands\n", &[]),
        ("[x](wss://example.test/feed) [y](HTTPS://example.test)\n\n## Commands\n", &[]),
    ] {
        assert_eq!(findings(Repo::empty().page("a", "cli", body)), expected);
    }
}

#[test]
fn the_shape_of_pages_and_front_matter_is_checked_group_by_group() {
    let repo = Repo::empty();
    repo.page(
        "a",
        "runbook",
        "## components\n### c\n- role: buton\n- name: x\n### d\n- role: link\n- name: none\n",
    );
    repo.page("b", "essay", "")
        .page("c", "recipe", "")
        .page("d", "feature", "")
        .write("docs/specs/s/plan.md", "# Plan\n");
    repo.write(".agents/templates.yml", "kitchen:\n  kinds:\n    - name: recipe\n");
    repo.write("docs/knowledge/k.md", "---\ntype: knowledge\nsurface: zzz\n---\n");
    let expected = [
        "ungrounded-surface zzz",
        "bad-heading-type a.md",
        "missing-required-section a.md",
        "unknown-type essay",
        "missing-required-bullet driver",
        "invalid-role a.md#c",
        "unnamed-interactive a.md#d",
        "schema d.md",
        "schema d.md",
        "okf-missing-type docs/specs/s/plan.md",
    ];
    assert_eq!(findings(&repo), expected);
    assert_eq!(repo.book().doctor(&Options { epic: None, no_schema: true }).unwrap().findings.len(), 7);
}

#[test]
fn screens_must_be_reachable_once_there_is_an_entry_point() {
    let repo = Repo::empty();
    repo.page("a", "screen", &format!("{SCREEN}- leads-to: [b](b.md)\n")).page(
        "b",
        "screen",
        &format!("{SCREEN}- leads-to: [a](a.md)\n"),
    );
    assert_eq!((findings(&repo), report(&repo).errors), (vec!["no-entry-point web".to_owned()], 0));
    repo.page("home", "screen", &format!("{SCREEN}- entry: yes\n"));
    assert_eq!(findings(&repo), ["unreachable-screen a.md", "unreachable-screen b.md"]);
}

#[test]
fn twin_controls_need_exclusion_or_a_waiver() {
    let repo = Repo::empty();
    let twins = "## Components\n### a\n- role: button\n- name: Save\n### b\n- role: button\n- name: Save\n";
    assert!(
        findings(repo.page(
            "p",
            "concept",
            &format!("{twins}- extends: [a](#a)\n- exclusive-with: [a](#a)\n")
        ))
        .is_empty()
    );
    assert_eq!(
        findings(repo.page("p", "concept", twins)),
        ["ambiguous-locator p.md#a", "ambiguous-locator p.md#b"]
    );

    for anchor in ["a", "b", "a"] {
        let (code, reference) =
            (Code::AmbiguousLocator.to_string(), format!("`docs/features/web/p.md#{anchor}`"));
        repo.book()
            .add_waiver(&Waiver { code, reference, reason: "known".into(), backlog: "BUG-1".into() })
            .unwrap();
    }
    let waived = report(&repo);
    assert_eq!((waived.errors, waived.warnings, repo.book().waivers().len()), (0, 2, 2));
    assert!(waived.findings.iter().all(|it| it.waived && it.message.contains("BUG-1 known")));

    repo.write("docs/doctor-waivers.json", "{oops");
    assert!(report(&repo).errors == 2 && repo.book().add_waiver(&Waiver::default()).is_err());
}

#[test]
fn what_is_frozen_may_not_change_or_go() {
    let repo = Repo::planned();
    let book = repo.book();
    for key in ["convert-mass", "currency"] {
        book.freeze(key, Some("owner"), None).unwrap();
    }
    assert!(findings(repo.write(MASS, repo.read(MASS).replace('\n', "\r\n"))).is_empty());
    repo.set_status("convert-mass", "Reviewed");
    book.remove_seed("core-conversions", "currency").unwrap();
    assert_eq!(findings(&repo), ["frozen-mutated convert-mass", "frozen-removed currency"]);
    for key in ["convert-mass", "currency"] {
        book.unfreeze(key).unwrap();
    }
    assert!(findings(&repo).is_empty());
}

#[test]
fn an_unreadable_file_is_a_finding_and_the_rest_still_loads() {
    let repo = Repo::planned();
    repo.write("docs/features/web/big.md", vec![b'x'; (16 << 20) + 1])
        .write("docs/features/web/deep.md", "> ".repeat(999));
    repo.write(MASS, b"caf\xe9").replace(EPIC, "covers: length", "covers: typo");
    assert_eq!(
        findings(&repo),
        [&format!("unreadable {MASS}"), "unreadable big.md", "unreadable deep.md", "dangling-seed typo"]
    );
    assert!(report(&repo).findings[1].message.contains("16 MiB"));
}

#[test]
fn the_manual_lists_every_code() {
    let manual = include_str!("../../../../docs/book.md");
    let missing: Vec<_> = Code::ALL.iter().filter(|code| !manual.contains(&format!("`{code}`"))).collect();
    assert!(missing.is_empty(), "docs/book.md lacks {missing:?}");
}

#[test]
fn a_folder_that_cannot_be_listed_is_an_error() {
    let repo = Repo::empty();
    repo.write("docs/backlog.md", "");
    // A link to itself stops root too, as a lack of permission would not.
    std::os::unix::fs::symlink("knowledge", repo.path("docs/knowledge")).unwrap();
    assert_eq!(findings(&repo), ["unreadable docs/knowledge"]);
}

//! Taking a backlog as it is, and pruning it.

use serde_json::{Value, json};
use workhorse_kit::book::NewSeed;

use crate::agent::says;
use crate::stage::{BACKLOG, ONE_ITEM, Stage, assert_has, with_backlog};

#[test]
fn plain_bullets_get_ids_and_no_other_byte_changes() {
    let marked = "\u{feff}My ideas\n========\n\nSome prose.\n\n\
        * «[export-report-csv] »Export a report as CSV  \n  * a nested note\n\
        * [ ] «[export-report-csv-2] »Export the report to CSV\n  on two lines\n\
        * [x] Done already\n* [kept] Has an id\n* [ ]\n\n\
        1. «[bug-crash] »[bug] Crash\n2. «[bug-hang] »[bug] Hang\n\
        3. «[docs-d-md] »[Docs](d.md) are stale\n4. «[item] »導出\n5. «[x-2] »X\n\n\
        ```\n- in a fence\n```\n\n## Filed by coder\n\n- not ours";
    for newline in ["\n", "\r\n"] {
        let marked = marked.replace('\n', newline);
        let before: String = marked.split(['«', '»']).step_by(2).collect();
        with_backlog(&before, |stage| {
            stage.always("decompose-epics", Value::Null).stop(&json!({}));
            assert_eq!(stage.read(BACKLOG), marked.replace(['«', '»'], ""));
        });
    }
}

#[test]
fn the_ids_of_unplanned_items_are_committed_and_reported() {
    with_backlog("## Reports\n\n- Export CSV\n- Export PDF\n", |stage| {
        let result = stage
            .on("write-epic", |scene| {
                scene.usual();
                scene.book().remove_seed("reports", "export-pdf").unwrap();
                says("complete", "")
            })
            .plan();
        assert_eq!(stage.sh("git show HEAD:docs/backlog.md"), "## Reports\n\n- [export-pdf] Export PDF");
        assert_eq!(result["plan"]["open_items"], json!(["[export-pdf] Export PDF"]));
    });
}

#[test]
fn a_missing_or_empty_backlog_is_refused_with_an_example() {
    with_backlog("# Backlog\n\n- [x] Done\n\n## Filed by coder\n\n- [a] Theirs\n", |stage| {
        assert_has(&stage.refusal(&json!({})), &["`docs/backlog.md` has no open item", "- Export a report"]);
        assert_has(
            &stage.refusal(&json!({"backlog": "todo.md"})),
            &["no backlog at `todo.md`", "- Export a report"],
        );
        assert_has(&stage.refusal(&json!({"mode": "epics"})), &["mode"]);
        assert_eq!(stage.sh("git branch --show-current && git status --porcelain"), "main");
    });
}

#[test]
fn pruning_takes_only_what_a_seed_names_and_keeps_a_copy() {
    let kept = "- [pdf] Export reports as PDF\n- [parent] Parent\n  - [child] Not planned\n\n\
        ```\n- Export reports\n```\n\n## Filed by coder\n\n- [filed] Export reports\n";
    let taken = "- [all] Export reports\n  with more words\n  - a note\n";
    with_backlog(&format!("## Reports\n\n{taken}{kept}"), |stage| {
        stage.on("write-epic", |scene| {
            for (id, quote) in
                [("export", "* export  REPORTS with more words"), ("a", "Export reports"), ("b", "[parent]")]
            {
                let seed = NewSeed { id: id.into(), source_bullet: quote.into(), ..NewSeed::default() };
                scene.book().add_seed("reports", &seed).unwrap();
            }
            says("complete", "")
        });
        stage.plan();
        assert_eq!(stage.read(BACKLOG), format!("## Reports\n\n{kept}"));
        assert_eq!(
            stage.read(&stage.in_epics("0001-reports/from-backlog.md")),
            format!("# From the backlog\n\n{taken}")
        );
    });
}

#[test]
fn a_folder_with_no_git_or_no_commit_is_planned_too() {
    let stage = Stage::outside_git("docs/epics", "docs/features");
    stage.write(BACKLOG, ONE_ITEM);
    let result = stage.plan();
    assert_eq!(result["author_pr"], "skipped");
    assert_eq!(result["pr_skip_reason"], "the folder is not in a git repository");
    assert!(stage.story("export-csv").is_authored());

    let stage = Stage::outside_git("docs/epics", "docs/features");
    stage.write(BACKLOG, ONE_ITEM).init();
    stage.plan();
    stage.assert_clean();
}

#[test]
fn a_dry_run_of_every_mode_changes_nothing() {
    with_backlog("", |stage| {
        for mode in ["epic", "story", "survey", "parity-survey"] {
            stage.finish(&json!({"mode": mode, "dry_run": true}));
        }
        assert_eq!(stage.count(""), 0);
        assert_eq!(stage.sh("git branch --show-current && git status --porcelain"), "main");
    });
}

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

/// Asserts that a backlog gets the ids between `«` and `»`, and no other change.
fn assert_ids(marked: &str) {
    with_backlog(&marked.split(['«', '»']).step_by(2).collect::<String>(), |stage| {
        stage.always("decompose-epics", Value::Null).stop(&json!({}));
        assert_eq!(stage.read(BACKLOG), marked.replace(['«', '»'], ""));
    });
}

#[test]
fn a_heading_with_prose_is_an_item() {
    assert_ids(
        "# Ideas\n\nSoon.\n\n## «[print-labels] »Print labels\n\nOn A4.\n\n\
         ## «[scan-codes] »Scan codes\n\nStill unclear:\n\n- which camera?\n\n\
         ## Later\n\n### «[dark-mode] »Dark mode\n\n#### Problem\n\nGlare.\n\n\
         ### Sync\n\n**Status:** Done\n\n## Chores\n\nSmall ones.\n\n- [ ] «[bump-deps] »Bump deps\n",
    );
}

#[test]
fn what_is_no_work_gets_no_id() {
    assert_ids(
        "# Ideas\n\nWe have:\n\n- `api`: the server\n- [Open](#open)\n\n## Open\n\n\
         - ~~Log in~~ (see #4)\n- ✅ Log out\n- Sign up (done)\n- «[csv-pdf-export] »~~CSV~~ PDF export\n\
         - «[archive] »Archive\n\n## Completed orders page\n\n- «[sort-date] »Sort by date\n\n\
         ## Recently completed (2026)\n\n- Search\n\n### Older\n\n- Tags\n\n## Legend\n\n- P1 is urgent\n",
    );
}

#[test]
fn a_planned_heading_leaves_with_its_text() {
    with_backlog("# Ideas\n\n## Export CSV\n\nOne row each.\n\n## Done\n\n- Log in\n", |stage| {
        stage.on("decompose-epics", |scene| {
            scene.book().create_epic("reports", "Reports", None).unwrap();
            scene.book().queue_add("reports", false).unwrap();
            says("complete", "")
        });
        stage.on("write-epic", |scene| {
            let seed =
                NewSeed { id: "csv".into(), source_bullet: "[export-csv]".into(), ..NewSeed::default() };
            scene.book().add_seed("reports", &seed).unwrap();
            says("complete", "")
        });
        stage.plan();
        assert_eq!(stage.read(BACKLOG), "# Ideas\n\n## Done\n\n- Log in\n");
        let kept = stage.read(&stage.in_epics("0001-reports/from-backlog.md"));
        assert_eq!(kept, "# From the backlog\n\n## [export-csv] Export CSV\n\nOne row each.\n");
    });
}

#[test]
fn the_introduction_of_planned_bullets_is_not_planned_next() {
    with_backlog("## Reports\n\nFor the accountants.\n\n- Export CSV\n", |stage| {
        stage.plan();
        assert_has(&stage.refusal(&json!({})), &["has no open item"]);
    });
}

#[test]
fn a_plan_folder_that_is_a_link_is_committed_where_it_leads() {
    let stage = Stage::outside_git("docs/epics", "docs/features");
    stage.write(BACKLOG, ONE_ITEM).write("plans/README.md", "Plans\n");
    stage.sh("ln -s ../plans docs/epics");
    stage.init();
    stage.sh("git add -A && git commit -qm start");
    stage.plan();
    stage.assert_clean();
    assert_has(&stage.sh("git ls-files plans"), &["plans/0001-reports/stories/export-csv/story.md"]);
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

#[test]
fn no_planning_turn_can_change_the_backlog() {
    let prompts = [
        "decompose-epics",
        "review-epics",
        "write-epic",
        "split-stories",
        "review-coverage",
        "write-story",
        "rework-story",
        "audit-story",
    ];
    with_backlog("## Reports\n\n- Export CSV\n\n## Filed by coder\n\n- [kept] Mine\n", |stage| {
        for prompt in prompts {
            stage.on(prompt, move |scene| {
                let reply = if prompt == "write-story" { scene.tell("TBD") } else { scene.usual() };
                scene.edit(BACKLOG, "- [kept] Mine\n", "");
                reply
            });
        }
        stage.plan();
        assert_eq!(stage.asked(), prompts);
        assert_has(&stage.sh("git show HEAD:docs/backlog.md"), &["- [kept] Mine"]);
    });
}

//! Adding one story to an existing epic.

use serde_json::{Value, json};

use crate::stage::{ONE_ITEM, assert_has, with_backlog};

fn story(bullet: &str) -> Value {
    json!({"mode": "story", "epic": "reports", "bullet": bullet, "backlog": "todo.md"})
}

#[test]
fn a_backlog_item_is_found_pruned_and_committed_and_a_repeat_reuses_its_story() {
    for bullet in ["R-7", "[R-7]", "print a  report", "- [R-7] Print a report"] {
        with_backlog(ONE_ITEM, |stage| {
            stage.plan();
            stage.write("todo.md", "- [R-7] Print a report\n- Print a report twice\n");
            stage.finish(&story(bullet));
            assert_eq!(stage.story("print-a-report").covers, ["R-7"]);
            assert_eq!(stage.read("todo.md"), "- Print a report twice\n");
            assert_eq!(stage.subject(), format!("author: reports — {bullet}"));
            stage.assert_clean();

            stage.finish(&story(bullet));
            let epic = stage.book().epic("reports").unwrap().unwrap();
            assert_eq!([epic.seeds.len(), epic.entries.len()], [2, 2]);
        });
    }
}

#[test]
fn other_words_are_taken_literally_and_never_take_a_siblings_slug() {
    with_backlog(ONE_ITEM, |stage| {
        stage.plan();
        let sibling = stage.read(&stage.in_story("story.md"));
        stage.finish(&story(
            "export/csv; but a very long way round, with `$HOME` and \"quotes\" in it, at last",
        ));
        let slug = "export-csv-but-a-very-long-way-round-with-home-and-quotes-in";
        assert_eq!(stage.story(slug).covers, [slug]);
        stage.finish(&story("Export.CSV"));
        assert_eq!(stage.story("export-csv-2").covers, ["Export.CSV"]);
        assert_eq!(stage.read(&stage.in_story("story.md")), sibling);
        stage.assert_clean();
    });
}

#[test]
fn two_bullets_that_give_one_id_get_a_story_each() {
    with_backlog(ONE_ITEM, |stage| {
        stage.plan();
        for bullet in ["Экспорт отчёта", "Сброс пароля", "Сброс пароля"] {
            stage.finish(&story(bullet));
        }
        assert_eq!(stage.story("story").covers, ["story"]);
        assert_eq!(stage.story("story-2").covers, ["story-2"]);
        let epic = stage.book().epic("reports").unwrap().unwrap();
        assert_eq!([epic.seeds.len(), epic.entries.len()], [3, 3]);
    });
}

#[test]
fn an_unknown_epic_or_no_bullet_is_refused() {
    with_backlog(ONE_ITEM, |stage| {
        assert_has(&stage.refusal(&story("Print")), &["there is no epic `reports`"]);
        assert_has(&stage.refusal(&story(" ")), &["needs the params `epic` and `bullet`"]);
    });
}

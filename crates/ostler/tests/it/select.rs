use ostler::{Need, Selection};

use crate::{EPIC, MASS, QUEUE, Repo};

/// The next story's slug, or the state that there is none in.
fn next(repo: &Repo, epic: &str, need: Need) -> String {
    match repo.book().next_story(epic, need, &[]).unwrap().selection {
        Selection::Ready(story) => story.slug,
        other => format!("{other:?}"),
    }
}

#[test]
fn dependencies_come_before_written_order_and_a_skip_blocks_them() {
    let repo = Repo::planned();
    assert_eq!(next(&repo, "core-conversions", Need::Build), "convert-mass");

    let found =
        repo.book().next_story("core-conversions", Need::Build, &["convert-mass".to_owned()]).unwrap();
    let json = serde_json::to_value(&found).unwrap();
    assert_eq!((&json["state"], found.total, found.done), (&"blocked".into(), 3, 1));
    assert_eq!(json["waiting_on"], serde_json::json!({ "convert-temperature": ["convert-mass"] }));
    assert_eq!(found.skipped, ["convert-mass"]);
    assert_eq!(serde_json::from_value::<ostler::NextStory>(json).unwrap(), found);
}

#[test]
fn a_finished_epic_is_passed_over_and_an_empty_one_is_not() {
    let repo = Repo::planned();
    let next_epic = || repo.book().next_epic().unwrap().unwrap().name;
    repo.set_status("convert-mass", "Done");
    repo.set_status("convert-temperature", "QA passed");
    assert_eq!(
        (&*next(&repo, "core-conversions", Need::Build), &*next_epic()),
        ("Done", "0002-friendly-output")
    );

    repo.book().create_epic("blank", "Blank", None).unwrap();
    repo.write(QUEUE, "- unknown\n- blank\n- friendly-output\n");
    assert_eq!((&*next(&repo, "blank", Need::Build), &*next_epic()), ("NoStories", "0003-blank"));
    assert_eq!(next(&repo, "unknown", Need::Build), "NoEpic");
}

#[test]
fn a_cycle_blocks_building_but_not_writing() {
    let repo = Repo::planned();
    repo.replace(
        EPIC,
        "- covers: mass\n- depends on: convert-length",
        "- covers: mass\n- depends on: convert-temperature",
    );
    assert_eq!(next(&repo, "core-conversions", Need::Build), "Blocked");
    assert_eq!(repo.book().epics()[0].cyclic_stories(), ["convert-temperature", "convert-mass"]);
    assert_eq!(next(&repo, "core-conversions", Need::Author), "Done");

    repo.write(MASS, "").write(&MASS.replace("mass", "temperature"), "");
    assert_eq!(next(&repo, "core-conversions", Need::Author), "convert-mass");
}

#[test]
fn what_cannot_be_read_is_never_taken_for_finished_or_unwritten() {
    let repo = Repo::planned();
    for need in [Need::Build, Need::Author] {
        let error = repo.write(MASS, b"\xff").book().next_story("core-conversions", need, &[]).unwrap_err();
        assert!(error.to_string().contains(MASS), "{error}");
    }
    assert!(repo.write(EPIC, b"\xff").book().next_epic().unwrap_err().to_string().contains(EPIC));
    assert_eq!(repo.book().epics().len(), 1);
}

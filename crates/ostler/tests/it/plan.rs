use ostler::markdown::Document;
use ostler::{Handles, StorySection, is_done, knowledge_refs};

use crate::{EPIC, MASS, QUEUE, Repo};

#[test]
fn only_a_leading_whole_word_means_done() {
    let give_up = "QA give-up after 3 attempts: docs/specs/autocomplete/qa.md";
    assert_eq!(["Not done", "Incomplete", "Abandoned", "Doneness", give_up, ""].map(is_done), [false; 6]);
    assert_eq!(["QA passed (2 notes)", " done", "Completed.", "**Merged**"].map(is_done), [true; 4]);
}

#[test]
fn hand_written_spellings_give_the_same_stories() {
    let (plain, repo) = (Repo::planned(), Repo::planned());
    repo.replace(EPIC, "## Stories", "## stories").replace(EPIC, "status: dropped", "Status: Dropped");
    repo.replace(
        EPIC,
        "- depends on: convert-length, convert-mass",
        "- **depends on**:\n  - `convert-length`\n  - convert-mass",
    );
    repo.replace(MASS, "Acceptance Criteria", "Acceptance criteria");
    let stories = |repo: &Repo| repo.book().stories(&repo.book().epics()[0]);
    assert_eq!(stories(&repo), stories(&plain));
    assert!(!repo.book().epics()[0].seed("currency").unwrap().is_active());
}

#[test]
fn fenced_examples_are_no_part_of_the_book() {
    let repo = Repo::sample("moved-roots");
    let book = repo.book();
    let read =
        format!("{:?}", (book.epics(), book.queue().unwrap(), book.backlog().unwrap(), book.graph().nodes()));
    assert!(read.contains("count-words") && !read.contains("fake"), "{read}");

    let file = "planning/epics/0001-counting/stories/count-words/story.md";
    let before = repo.read(file);
    repo.set_status("count-words", "Done");
    assert_eq!(repo.read(file), before.replace("Not started", "Done"));
}

#[test]
fn setting_a_status_changes_only_its_two_values() {
    let story = |front: &str, bullet: &str| {
        format!(
            "\u{feff}---\r\n# mine\r\nstatus: {front} # keep\r\n---\r\n## Implementation Status\r\n* **Status:** {bullet}  \r\nlazy prose"
        )
    };
    let repo = Repo::planned();
    repo.write(MASS, story("x", "x")).set_status("convert-mass", "Blocked: see notes");
    assert_eq!(repo.read(MASS), story("\"Blocked: see notes\"", "Blocked: see notes"));
    assert_eq!(repo.book().story("convert-mass", None).unwrap().status, "Blocked: see notes");
}

#[test]
fn a_status_that_a_turn_changed_is_put_back() {
    let repo = Repo::planned();
    let (before, story) = (repo.read(MASS), repo.book().story("convert-mass", None).unwrap());
    assert_eq!(repo.book().restore_status(&story).unwrap(), None);
    repo.set_status("convert-mass", "QA passed");
    assert_eq!(repo.book().restore_status(&story).unwrap().as_deref(), Some("QA passed"));
    assert_eq!(repo.read(MASS), before);
}

#[test]
fn a_status_that_cannot_be_stored_is_refused() {
    let repo = Repo::planned();
    let (text, book) = ("---\ntitle: a: b\n---\n# No bullet\n", repo.book());
    repo.write(MASS, text);
    assert!(book.set_status(&book.story("convert-mass", None).unwrap(), "Done").is_err());
    assert_eq!(repo.read(MASS), text);
}

#[test]
fn only_an_empty_section_is_filled() {
    let repo = Repo::planned();
    let book = repo.book();
    repo.write(MASS, "# S\n\n## Context\n\nMine.\n\n## Acceptance Criteria\n## Implementation Status\n");
    let story = book.story("convert-mass", None).unwrap();
    assert_eq!(story.unwritten_sections, [StorySection::AcceptanceCriteria]);
    assert!(!book.fill_story_section(&story, StorySection::Context, "Theirs.").unwrap());
    assert!(book.fill_story_section(&story, StorySection::AcceptanceCriteria, "- It works.").unwrap());
    assert_eq!(
        repo.read(MASS),
        "# S\n\n## Context\n\nMine.\n\n## Acceptance Criteria\n\n- It works.\n\n## Implementation Status\n"
    );
}

#[test]
fn citations_are_tried_beside_the_story_and_then_from_the_root() {
    let repo = Repo::planned();
    repo.write(
        MASS,
        "[a](units.py?raw=1) [b](/units.py) [c](story.md#top) [d](gone.md) [e](#x) [f](https://a.test)",
    );
    let book = repo.book();
    let cited = book.citations(&book.story("convert-mass", None).unwrap()).unwrap();
    let expected = [
        ("units.py".to_owned(), true),
        (format!("{MASS}#top"), true),
        (MASS.replace("story.md", "gone.md"), false),
    ];
    assert_eq!(cited.iter().map(|it| (it.id(), it.exists)).collect::<Vec<_>>(), expected);

    let story =
        Document::parse("docs/knowledge/b.md. (`docs/knowledge/a.json`)\n\n```\ndocs/knowledge/c.md\n```")
            .unwrap();
    assert_eq!(knowledge_refs(&story), ["docs/knowledge/a.json", "docs/knowledge/b.md"]);
}

#[test]
fn the_queue_reads_plain_names_and_passes_over_notes() {
    let repo = Repo::empty();
    repo.write(QUEUE, "- cart, then more\n  - a note\n  - [0002-café](x)\n- [x] [paid](y)\n- [ ] later\n");
    assert_eq!(repo.book().queue().unwrap(), ["cart", "0002-café", "paid", "later"]);
}

#[test]
fn ids_rise_and_have_stable_handles() {
    let id = "UNIT-01MANHA8PR8E7AMA3S3CK2FNN4";
    let handles = Handles::of([id.to_owned(), "ACME-15".to_owned()]);
    assert_eq!(handles.shorten(&format!("({id}) ACME-15")), "(UNIT-8Q5G1R) ACME-15");
    assert_eq!(handles.expand("UNIT-8Q5G1RJBA7RPZ4WC").as_deref(), Some(id));

    let repo = Repo::empty();
    let ids: Vec<_> = (0..50).map(|_| repo.book().allocate_id().unwrap()).collect();
    assert!(ids.is_sorted_by(|a, b| a < b) && ids[0].starts_with("SHOP-") && ids[0].len() == 31, "{ids:?}");
    assert_eq!(repo.read(".agents/ids.json"), "{\n  \"prefix\": \"SHOP\",\n  \"counter\": 0\n}\n");

    assert!(repo.write(".agents/ids.json", "{oops").book().allocate_id().is_err());
    assert_eq!(repo.read(".agents/ids.json"), "{oops");
}

#[test]
fn stamping_types_what_it_can_and_names_the_rest() {
    let repo = Repo::empty();
    let files = [
        ("Plan.md", "# P\r\n"),
        ("qa.md", "---\nx: 1\n---\n"),
        ("log.md", "x"),
        ("bad.md", "---\na: b: c\n---\n"),
    ];
    for (name, text) in files {
        repo.write(&format!("docs/specs/s/{name}"), text);
    }
    let report = repo.book().stamp_specs("s").unwrap();
    assert_eq!(report.stamped, ["docs/specs/s/Plan.md", "docs/specs/s/qa.md"]);
    assert!(matches!(&report.untyped[..], [why] if why.contains("bad.md")));
    assert_eq!(repo.read("docs/specs/s/Plan.md"), "---\r\ntype: spec.plan\r\n---\r\n# P\r\n");
    assert_eq!(repo.read("docs/specs/s/qa.md"), "---\nx: 1\ntype: spec.qa\n---\n");
}

use std::path::Path;

use ostler::{NewFeature, NewSeed, NewStory, NodeType, Rewrite};

use crate::{BACKLOG, EPIC, MASS, QUEUE, Repo};

fn story(slug: &str) -> NewStory {
    NewStory { slug: slug.to_owned(), title: "A title".to_owned(), ..NewStory::default() }
}

fn seed(id: &str, summary: &str) -> NewSeed {
    NewSeed { id: id.to_owned(), summary: summary.to_owned(), ..NewSeed::default() }
}

#[test]
fn a_new_epic_takes_the_next_number_and_a_known_name_is_refused() {
    let repo = Repo::empty();
    let book = repo.write("docs/epics/0001-a/epic.md", "").write("docs/epics/0007-b/epic.md", "").book();
    assert_eq!(book.create_epic("c", "yes", None).unwrap().name, "0008-c");
    assert_eq!(book.epic("c").unwrap().unwrap().title, "yes");
    let before = repo.files();
    assert!(["b", "v1.2", "two words"].iter().all(|name| book.create_epic(name, "B", None).is_err()));
    assert_eq!(repo.files(), before);
}

#[test]
fn creating_a_story_can_be_repeated_and_finishes_a_half_made_one() {
    let repo = Repo::planned();
    let (book, epic) = (repo.book(), repo.read(EPIC));
    let id = book.create_story("core-conversions", &story("new"), None).unwrap().id;
    assert_eq!(
        repo.read(EPIC),
        format!("{epic}\n### new\n- title: A title\n- id: {id}\n- covers: (none)\n- depends on: (none)\n")
    );
    assert!(!book.story("new", None).unwrap().is_authored());

    let made = repo.files();
    assert_eq!(book.create_story("core-conversions", &story("new"), None).unwrap().id, "");
    fs_err::remove_file(repo.path(&MASS.replace("convert-mass", "new"))).unwrap();
    book.create_story("core-conversions", &story("new"), None).unwrap();
    repo.write(EPIC, &epic).book().create_story("core-conversions", &story("new"), None).unwrap();
    assert_eq!(repo.files(), made);
}

#[test]
fn no_name_writes_outside_its_root() {
    let repo = Repo::planned();
    let (book, before) = (repo.book(), repo.files());
    for name in ["../x", "..", ".", "", "a/b", "a\\b", "a\nb"] {
        let feature = |slug: &str, area: &str| NewFeature {
            slug: slug.into(),
            area: area.into(),
            ..NewFeature::default()
        };
        let results = [
            book.create_epic(name, "T", None),
            book.create_story("core-conversions", &story(name), None),
            book.create_story(name, &story("s"), None),
            book.create_spec(name, "plan", None),
            book.create_spec("s", name, None),
            book.create_feature(&feature(name, ""), None),
            book.create_feature(&feature("f", "a/../.."), None),
            book.scaffold_page(NodeType::Cli, name, "web", None),
            book.scaffold_page(NodeType::Cli, "c", name, None),
            book.scaffold_section(NodeType::Command, "c", Path::new("../../README.md")),
            book.delete_epic(name),
            book.delete_story(name),
            book.queue_add(name, false),
        ];
        assert!(results.iter().all(Result::is_err), "{name:?}: {results:?}");
        assert!(book.rewrite(Rewrite::Rename, "convert-mass", name).is_err());
    }
    assert_eq!(repo.files(), before);
}

#[test]
fn text_stays_text_in_an_epic() {
    let repo = Repo::planned();
    let book = repo.book();
    for summary in ["## Stories\n### forged", "- status: dropped", "```", "1. first"] {
        book.add_seed("core-conversions", &seed("odd", summary)).unwrap();
        let epic = &book.epics()[0];
        let odd = epic.seed("odd").unwrap();
        assert_eq!((epic.seeds.len(), epic.entries.len(), odd.is_active()), (5, 3, true));
        assert_eq!(odd.summary.replace('\\', ""), summary.replace('\n', " "));
    }
}

#[test]
fn an_entry_that_would_land_in_an_open_fence_is_refused() {
    let repo = Repo::planned();
    let before = repo.write(EPIC, repo.read(EPIC) + "\n```\nunclosed\n").files();
    assert!(repo.book().create_story("core-conversions", &story("lost"), None).is_err());
    assert_eq!(repo.files(), before);
}

#[test]
fn a_missing_seeds_section_is_made_before_the_stories() {
    let repo = Repo::empty();
    repo.write(EPIC, "# E\n\n## Stories\n").book().add_seed("core-conversions", &seed("a", "Text.")).unwrap();
    assert_eq!(repo.read(EPIC), "# E\n\n## Seeds\n\n### a\n- status: backlog\n\nText.\n\n## Stories\n");
}

#[test]
fn queue_edits_leave_prose_alone() {
    let repo = Repo::planned();
    let book = repo.write(QUEUE, "Intro\n\n1. core-conversions\n   - note\n2. other\n\nOutro").book();
    book.queue_add("friendly-output", false).unwrap();
    let entry = "[0002-friendly-output](0002-friendly-output/epic.md) — Friendly output";
    assert!(book.queue_add("0002-friendly-output", true).is_err());
    book.queue_reorder(&["friendly-output".to_owned(), "other".to_owned()]).unwrap();
    assert_eq!(
        repo.read(QUEUE),
        format!("Intro\n\n1. {entry}\n2. other\n2. core-conversions\n   - note\n\nOutro")
    );
    book.queue_prune("0001-core-conversions").unwrap();
    book.delete_epic("friendly-output").unwrap();
    assert_eq!(repo.read(QUEUE), "Intro\n\n2. other\n\nOutro");
    assert!(book.queue_prune("gone").is_err() && book.queue_reorder(&["gone".to_owned()]).is_err());
}

#[test]
fn backlog_edits_touch_one_item() {
    let repo = Repo::planned();
    let (book, before) = (repo.book(), repo.read(BACKLOG));
    book.backlog_prune("speed-units").unwrap();
    book.backlog_add("area", "Acres\nand more.", Some("units")).unwrap();
    book.backlog_annotate("area", "(blocked: why)").unwrap();
    book.backlog_add("fix", "It.", Some("Filed")).unwrap();
    assert!(book.backlog_add("fix", "Again.", None).is_err());
    let speed = "- [speed-units] Convert between km/h and m/s.\n  - Knots can wait.";
    assert_eq!(
        repo.read(BACKLOG),
        before.replace(speed, "- [area] Acres and more. (blocked: why)") + "\n## Filed\n\n- [fix] It.\n"
    );
}

#[test]
fn renaming_a_story_moves_it_and_spares_longer_names() {
    let repo = Repo::planned();
    let book = repo.write("docs/specs/x/a.md", "convert-mass convert-mass-2 specs/convert-mass\r\n").book();
    let before = repo.files();
    assert_eq!(book.preview_rewrite(Rewrite::Rename, "convert-mass", "weigh").unwrap().files.len(), 3);
    assert!(book.rewrite(Rewrite::Rename, "convert-mass", "convert-length").is_err());
    assert_eq!(repo.files(), before);

    book.rewrite(Rewrite::Rename, "convert-mass", "weigh").unwrap();
    assert!(book.story("weigh", None).unwrap().is_authored());
    assert_eq!(book.story("convert-temperature", None).unwrap().depends_on, ["convert-length", "weigh"]);
    assert_eq!(repo.read("docs/specs/x/a.md"), "weigh convert-mass-2 specs/convert-mass\r\n");
}

#[test]
fn scaffolds_are_in_the_canonical_layout() {
    let repo = Repo::empty();
    let book = repo.book();
    for page_type in NodeType::all().filter(|it| it.is_file()) {
        book.scaffold_page(page_type, &format!("a-{page_type}"), "web", Some("On: two\nlines")).unwrap();
    }
    for section_type in NodeType::all().filter(|it| !it.is_file() && *it != NodeType::Untyped) {
        let add =
            || book.scaffold_section(section_type, &format!("a-{section_type}"), Path::new("web/a-cli.md"));
        assert!(add().is_ok() && add().is_err());
    }
    let graph = book.graph();
    assert_eq!(graph.nodes().len(), 16);
    assert!(
        graph.nodes().iter().all(|node| node.node_type.fields().all(|field| node.fields.has(field.name)))
    );
    assert_eq!(book.check_format(&[""; 0]).unwrap(), ostler::Formatted::default());
}

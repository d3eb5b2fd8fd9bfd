//! A book as people really save it reads like the clean one, and edits change only their own bytes.

use ostler::{Book, Need, NewSeed, NewStory};
use proptest::prelude::*;

use crate::{BACKLOG, EPIC, MASS, Repo};

/// One habit of an editor or a person, applied to a whole markdown file.
type Habit = fn(&str) -> String;

/// In an order in which any of them can be combined.
const HABITS: [Habit; 10] = [
    |text| text.replace("**Status**:", "**Status:**").replace("- covers:", "- **Covers:**"),
    |text| text.replace("- depends on:", "- Depends On:").replace("- code:", "- **code**:"),
    |text| {
        text.replace("## Stories", "## stories")
            .replace("## Seeds", "## SEEDS")
            .replace("Criteria", "criteria")
    },
    |text| text.replace("## Goal", "## Objectif déclaré").replace("## Context\n", "## Context\n\nÀ noter.\n"),
    |text| text.replace("\n- ", "\n* ").replace("  - ", "  + "),
    |text| text.replace("\n- ", "\n-\u{a0}").replace("### ", "###\u{a0}"),
    |text| text.replace('\n', "  \n"),
    |text| text.trim_end().to_owned(),
    |text| text.replace('\n', "\r\n"),
    |text| format!("\u{feff}{text}"),
];

fn saved_with(habits: [bool; HABITS.len()]) -> Repo {
    let repo = Repo::planned();
    for file in repo.files().keys().filter(|file| file.starts_with("docs/")) {
        let chosen = HABITS.iter().zip(habits).filter(|(_, chosen)| *chosen);
        repo.write(file, chosen.fold(repo.read(file), |text, (habit, _)| habit(&text)));
    }
    repo
}

fn reading(book: &Book) -> serde_json::Value {
    let stories: Vec<_> = book.epics().iter().map(|epic| book.stories(epic)).collect();
    let next = book.next_story("core-conversions", Need::Build, &[]).unwrap();
    #[cfg(feature = "symbols")]
    let next = (next, book.doctor(&ostler::doctor::Options::default()).unwrap());
    serde_json::json!([
        book.epics(),
        stories,
        next,
        book.queue().unwrap(),
        book.backlog().unwrap(),
        book.graph().nodes(),
        book.knowledge()
    ])
}

/// Whether `after` is `before` with one run of bytes put in.
fn only_inserts(before: &str, after: &str) -> bool {
    let kept = before.bytes().zip(after.bytes()).take_while(|(a, b)| a == b).count();
    after.len() > before.len() && after.as_bytes().ends_with(&before.as_bytes()[kept..])
}

#[test]
fn old_mac_line_endings_are_read_and_kept() {
    let repo = Repo::planned();
    let before = repo.read(MASS).replace('\n', "\r");
    repo.write(MASS, &before).set_status("convert-mass", "Done");
    assert_eq!(repo.read(MASS), before.replace("Not started", "Done"));
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn it_reads_like_the_clean_book(habits: [bool; 10]) {
        prop_assert_eq!(reading(&saved_with(habits).book()), reading(&Repo::planned().book()));
    }

    #[test]
    fn an_edit_changes_only_its_own_bytes(habits: [bool; 10], text in "[A-Zé][a-zü]{3,6} [a-z]{2}") {
        let repo = saved_with(habits);
        let (book, story) = (repo.book(), repo.read(MASS));
        repo.set_status("convert-mass", &text);
        prop_assert_eq!(repo.read(MASS), story.replace("Not started", &text));

        let epic = "core-conversions";
        let new_story = NewStory { slug: "né".into(), title: text.clone(), ..NewStory::default() };
        let new_seed = NewSeed { id: "né".into(), summary: text.clone(), ..NewSeed::default() };
        let round_trips: [(_, &dyn Fn() -> _, &dyn Fn() -> _); 4] = [
            (EPIC, &|| book.create_story(epic, &new_story, None), &|| book.delete_story("né")),
            (EPIC, &|| book.add_seed(epic, &new_seed), &|| book.remove_seed(epic, "né")),
            (BACKLOG, &|| book.backlog_add("né", &text, Some("Units")), &|| book.backlog_prune("né")),
            (crate::QUEUE, &|| book.queue_add("né", true), &|| book.queue_prune("né")),
        ];
        for (file, add, remove) in round_trips {
            let before = repo.read(file);
            add().unwrap();
            let after = repo.read(file);
            prop_assert!(only_inserts(&before, &after), "{after:?}");
            prop_assert!(!before.contains("\r\n") || !after.replace("\r\n", "").contains('\n'), "{after:?}");
            remove().unwrap();
            // A file that had no final newline may have gained one.
            let undone = repo.read(file);
            prop_assert!(undone == before || undone.trim_end() == before, "{undone:?}");
        }
    }
}

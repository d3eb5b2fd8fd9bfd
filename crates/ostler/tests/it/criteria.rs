//! Acceptance criteria, in each form that people write them.

use ostler::markdown::Document;
use ostler::{Criterion, StorySection};

use crate::{MASS, Repo};

/// Each criterion of a section with this text, as `number text`. It must read the same with CRLF.
fn read(section: &str) -> Vec<String> {
    let [plain, crlf] = ["\n", "\r\n"].map(|newline| {
        let text =
            format!("## Acceptance Criteria\n\n{section}\n\n## Other\n\n- No.\n").replace('\n', newline);
        let criteria = Criterion::all_in(&Document::parse(text).unwrap());
        criteria.iter().map(|it| format!("{} {}", it.number, it.text())).collect::<Vec<_>>()
    });
    assert_eq!(plain, crlf);
    plain
}

#[test]
fn list_items_keep_their_own_numbers_and_their_nested_text() {
    let section =
        "All of these hold:\n\n- [x] It adds.\n  - Even zero.\n- **AC7:** It is fast.\n\n4. It ends.";
    assert_eq!(read(section), ["1 [x] It adds. — Even zero.", "7 **AC7:** It is fast.", "4 It ends."]);
}

#[test]
fn each_row_of_a_table_is_one() {
    let table = "| Input | Output |\n|---|---|\n| `1 kg` | 2.2 lb |\n| | an error |\n| | |";
    assert_eq!(read(table), ["1 Input: `1 kg`; Output: 2.2 lb", "2 Output: an error"]);
}

#[test]
fn each_paragraph_is_one_with_its_example() {
    let prose = "It rounds to\none place.\n\nIt prints:\n\n```\n2.2 lb\n```\n\n<!-- a\nhint -->\n\n---\n\n\
        > It exits 0.\n\n**Note:** pounds are imperial.\n\nAll acceptance criteria are met.";
    assert_eq!(read(prose), ["1 It rounds to one place.", "2 It prints: 2.2 lb", "3 It exits 0."]);
}

#[test]
fn each_scenario_is_one() {
    let fenced = "```gherkin\nBackground:\n  Given a scale\n\n@fast\nScenario: light\n  When I weigh 1 g\n  Then it says 1\n\n\
        Scenario Outline: heavy\n  When I weigh <n>\n  Then it beeps\n\n  Examples:\n    | n |\n    | 9 |\n```";
    assert_eq!(
        read(fenced),
        [
            "1 Background: Given a scale: Scenario: light When I weigh 1 g Then it says 1",
            "2 Background: Given a scale: Scenario Outline: heavy When I weigh <n> Then it beeps Examples: | n | | 9 |",
        ]
    );
    let bare = "**Given** a\n\n**When** b\n\n**Then** c\n**And** d\n**Given** e\n**Then** f";
    assert_eq!(read(bare), ["1 **Given** a **When** b **Then** c **And** d", "2 **Given** e **Then** f"]);
}

#[test]
fn pasted_markers_start_one_each() {
    let pasted = "•\tIt adds,\nquickly.\n☐ It ends.\nb) It logs.\nAC9: It waits.";
    assert_eq!(read(pasted), ["1 It adds, quickly.", "2 It ends.", "3 It logs.", "9 AC9: It waits."]);
}

#[test]
fn a_sub_heading_leads_its_text_or_stands_alone() {
    let headed = "### AC2: Rounding\n\nIt keeps one place.\n\n### It refuses a negative mass";
    assert_eq!(read(headed), ["2 AC2: Rounding: It keeps one place.", "1 It refuses a negative mass"]);
}

#[test]
fn other_forms_never_move_the_id_of_a_list_item() {
    let mixed = "It starts.\n\n- It adds.\n\n  Even in the dark.\n- It ends.\n\n## Further acceptance criteria\n\n- It is fast.";
    let expected =
        ["1 It adds.", "2 It ends.", "3 It starts.", "4 It adds: Even in the dark.", "5 It is fast."];
    assert_eq!(read(mixed), expected);
}

#[test]
fn a_story_with_only_a_placeholder_is_not_written() {
    for nothing in ["<!-- fill in -->", "_TBD_", "- [ ] TODO", "-", "| A | B |\n|---|---|"] {
        let repo = Repo::planned();
        repo.replace(
            MASS,
            "## Acceptance Criteria",
            &format!("## Acceptance Criteria\n\n{nothing}\n\n## Old"),
        );
        let story = repo.book().story("convert-mass", None).unwrap();
        assert_eq!(story.unwritten_sections, [StorySection::AcceptanceCriteria], "{nothing}");
    }
}

proptest::proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn ids_are_distinct_whatever_is_written(text in r"(\n|\n\n|\r|- |1\. |> |```|\|a|\|-|AC1 |é|•|    |### |<!--|-->|Given |:){0,30}") {
        let story = Document::parse(format!("## Acceptance Criteria\n{text}")).unwrap();
        let numbers: Vec<_> = Criterion::all_in(&story).iter().map(|it| it.number).collect();
        proptest::prop_assert_eq!(numbers.iter().collect::<std::collections::HashSet<_>>().len(), numbers.len());
    }
}

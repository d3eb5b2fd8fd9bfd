//! Receipts as people see them: in a pull request, and in the run's report.

use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::prelude::*;
use workhorse_kit::qa::receipt::{Assertion, FILE, NewTests, Receipt, RunReason, WithoutChange, WithoutIt};

use crate::shared::story::Story;
use crate::shared::text::{literal, some_of};
use crate::shared::{paper, service_checks};

/// What the tables may take of the 65,536 characters that GitHub allows a body.
const ROOM: usize = 50_000;
const ASSERTIONS_SHOWN: usize = 8;

/// Adds the receipt and its screenshots to a story's exhibit.
pub(crate) fn exhibit(at: &Paths, shown: &mut Exhibit, story: &Story, receipt: &Receipt) {
    shown.facts = facts(receipt);
    shown.columns = vec!["Criterion".into(), "Proved by".into()];
    for criterion in &receipt.criteria {
        let mut proof: Vec<_> = criterion.assertions.iter().map(in_words).collect();
        proof.extend(before(receipt, &criterion.id));
        shown.rows.push(vec![format!("{} {}", criterion.id, criterion.text), proof.join("\n")]);
        for name in &criterion.screenshots {
            let file = paper::find(at, story, name);
            if shown.images.iter().all(|(_, known)| *known != file) {
                shown.images.push((format!("{}: {name}", criterion.id), file));
            }
        }
    }
}

/// The receipts of those of these stories that have one, as Markdown that fits in a pull request.
pub(crate) fn for_pull_request(at: &Paths, stories: &[Story]) -> Option<String> {
    let read = |story: &Story| {
        let receipt = Receipt::read(&story.spec(at));
        receipt
            .inspect_err(|why| warn!("the pull request shows no receipt of `{}`: {why}", story.slug))
            .ok()?
    };
    let receipts: Vec<_> = stories.iter().filter_map(read).collect();
    (!receipts.is_empty()).then(|| tables(&receipts))
}

fn tables(receipts: &[Receipt]) -> String {
    let mut text =
        "## Receipts\n\nA program ran these assertions. `workhorse-coder verify` runs them again.".to_owned();
    let mut left_out = 0;
    for table in receipts.iter().map(table) {
        if text.len() + table.len() <= ROOM {
            text = format!("{text}\n\n{table}");
        } else {
            left_out += 1;
        }
    }
    match left_out {
        0 => text,
        n => format!(
            "{text}\n\nReceipts that do not fit here: {n}. Each is `{FILE}` in its story's spec folder."
        ),
    }
}

fn table(receipt: &Receipt) -> String {
    let mut lines = vec![format!("### {}\n", literal(&receipt.story))];
    lines.push("| Criterion | Proved by |\n|---|---|".into());
    for criterion in &receipt.criteria {
        let shown = criterion.assertions.iter().take(ASSERTIONS_SHOWN);
        let mut proof: Vec<_> = shown.map(|it| format!("✓ {}", literal(&in_words(it)))).collect();
        if criterion.assertions.len() > ASSERTIONS_SHOWN {
            proof.push(format!("and {} more", criterion.assertions.len() - ASSERTIONS_SHOWN));
        }
        proof.extend(before(receipt, &criterion.id));
        lines.push(format!("| {} | {} |", literal(&criterion.text), proof.join("<br>")));
    }
    lines.push(String::new());
    lines.extend(
        facts(receipt).iter().map(|(name, value)| format!("- **{}:** {}", literal(name), literal(value))),
    );
    lines.join("\n")
}

fn before(receipt: &Receipt, id: &str) -> Option<String> {
    receipt.without_change.criteria.get(id).map(|before| format!("This {before}."))
}

fn in_words(Assertion { scenario, held, command, .. }: &Assertion) -> String {
    match command {
        Some(command) => format!("{scenario}: {held} of `{}`", command.trim()),
        None => format!("{scenario}: {held}"),
    }
}

fn facts(receipt: &Receipt) -> Vec<(String, String)> {
    let mut facts = vec![("Code digest".to_owned(), receipt.code.digest.clone())];
    if receipt.code.uncommitted_files > 0 {
        let name = "Files with someone else's uncommitted edits during the run";
        facts.push((name.into(), receipt.code.uncommitted_files.to_string()));
    }
    let why_again = match receipt.reason {
        RunReason::Qa => None,
        RunReason::Tooling => Some("the code changed after QA, as by a commit hook"),
        RunReason::Join => Some("the story was joined with others"),
        RunReason::Reissue => Some("a person asked for a new receipt"),
    };
    facts.extend(why_again.map(|why| ("Run again, with no agent".into(), why.into())));
    for NewTests { service, outcome, .. } in &receipt.new_tests {
        let of = if receipt.new_tests.len() > 1 {
            format!(" of {}", service_checks::in_words(service))
        } else {
            String::new()
        };
        let found = match outcome {
            WithoutChange::Fail => "fail without the change, as they should".into(),
            WithoutChange::Pass => "PASS WITHOUT THE CHANGE, so they do not test it".into(),
            WithoutChange::Unknown { why } => format!("not tried without the change, since {why}"),
        };
        facts.push((format!("New tests{of}"), found));
    }
    let WithoutIt { unchecked, hunks_not_tried, .. } = &receipt.without_change;
    facts.extend(
        (!unchecked.is_empty())
            .then(|| ("Changes that no test or scenario notices".into(), some_of(unchecked))),
    );
    facts.extend(
        (*hunks_not_tried > 0).then(|| ("Changes not tried one by one".into(), hunks_not_tried.to_string())),
    );
    facts
}

#[cfg(test)]
mod tests {
    use workhorse_kit::book::markdown::Document;

    use super::*;

    fn stored() -> Receipt {
        serde_json::from_str(include_str!("../../../tests/fixtures/receipt-v1.json")).unwrap()
    }

    #[test]
    fn a_receipt_reads_as_a_table() {
        insta::assert_snapshot!(tables(&[stored()]));
    }

    #[test]
    fn an_agents_text_stays_in_its_cell_as_text() {
        let hostile = [
            "a | b \\| c \\\\| d\n\n# Heading\n| x | y | z |",
            "[click](https://example.invalid) ![x](y) <img src=x> <https://example.invalid> www.example.invalid",
            "`</code>[a](b)` and one ` more",
            "`</code>[a](b) | c`",
        ];
        for text in hostile {
            let mut receipt = stored();
            receipt.criteria[0].text = text.into();
            receipt.criteria[0].assertions[0].command = Some(text.into());
            let page = Document::parse(tables(&[receipt])).unwrap();
            let rows: Vec<_> = page.walk_tables().flat_map(|table| table.column("Proved by")).collect();
            assert!(rows.len() == 2 && rows.iter().all(|row| row.starts_with('✓')), "{text}: {rows:?}");
            assert!(page.links().is_empty() && page.find_section("Heading").is_none(), "{text}");
        }
        assert_eq!(literal("<b> @ops closes #1"), "\\<b\\> \\@\u{2060}ops closes \\#\u{2060}1");
    }

    #[test]
    fn any_number_of_receipts_fits_in_a_body() {
        let mut huge = stored();
        huge.criteria[0].text = "long".repeat(20_000);
        let text = tables(&vec![huge; 100]);
        assert!(text.len() < ROOM + 200 && text.contains("long…") && text.contains("do not fit here"));
    }
}

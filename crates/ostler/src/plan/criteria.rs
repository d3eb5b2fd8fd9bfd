//! A story's acceptance criteria: the one reader, for every form that people write them in.

use std::collections::HashSet;

use super::StorySection;
use crate::markdown::{Bullet, Document, Section, Statement, one_line, unticked, words};

/// What people write where the criteria are still to come.
#[rustfmt::skip]
const PLACEHOLDERS: [&str; 12] = [
    "", "tbd", "tba", "tbc", "todo", "to do", "none", "none yet", "n a", "to be written", "to be defined",
    "to be determined",
];
/// The labels of a remark, which asks for nothing.
const REMARKS: [&str; 8] = ["note", "notes", "nb", "source", "see", "see also", "out of scope", "non goals"];

/// One thing that must hold before a story passes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Criterion {
    /// The `n` of its id `ac:<n>`: the number that it is written with, else its position.
    pub number: usize,
    /// Its words, then those of each item nested in it.
    pub parts: Vec<String>,
    /// Whether it is an item of a list. Those are numbered first, so that no other form moves their ids.
    pub is_listed: bool,
}

impl Criterion {
    /// The criteria of a story: its list items, then its table rows, scenarios and paragraphs.
    pub fn all_in(story: &Document) -> Vec<Self> {
        let title = StorySection::AcceptanceCriteria.title();
        let main = story.find_section(title);
        let own = main.into_iter().flat_map(|section| story.statements(section));
        let (listed, mut others): (Vec<_>, Vec<_>) = own.partition(|it| it.item.is_some());
        // Such as `## Non-functional acceptance criteria`.
        let is_further = |section: &&Section| {
            section.level == 2
                && words(&section.title).ends_with(&words(title))
                && main.is_some_and(|main| !main.span.contains(&section.span.start))
        };
        others.extend(story.walk_sections().filter(is_further).flat_map(|section| story.statements(section)));
        others.retain(|it| !is_placeholder(&it.text) && !is_remark(it));

        let mut criteria = of_items(story, &listed.iter().filter_map(|it| it.item).collect::<Vec<_>>());
        let mut taken: HashSet<_> = criteria.iter().map(|it| it.number).collect();
        let own_number =
            |it: &Statement| it.under.iter().chain([&it.text]).rev().find_map(|it| ac_number(it));
        let own: Vec<_> = others.iter().map(|it| own_number(it).filter(|&n| taken.insert(n))).collect();
        let mut free = (1..).filter(|number| !taken.contains(number));
        for (statement, number) in others.iter().zip(own) {
            let number = number.or_else(|| free.next()).unwrap_or_default();
            let under =
                statement.under.iter().map(|it| it.trim_end_matches([':', '.'])).filter(|it| !it.is_empty());
            let text = under.chain([unticked(&statement.text)]).collect::<Vec<_>>().join(": ");
            let nested =
                statement.item.into_iter().flat_map(Bullet::descendants).map(|it| one_line(&it.text));
            criteria.push(Self {
                number,
                parts: [text].into_iter().chain(nested).collect(),
                is_listed: false,
            });
        }
        criteria
    }

    /// All that it says, on one line.
    pub fn text(&self) -> String {
        self.parts.join(" — ")
    }

    /// Its parts without their task boxes, since ticking one changes nothing that is asked for.
    pub fn unticked_parts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|part| unticked(part))
    }

    /// Whether a story has a criterion that is more than a blank or a `TBD`.
    pub(super) fn any_in(story: &Document) -> bool {
        Self::all_in(story).iter().flat_map(Self::unticked_parts).any(|part| !is_placeholder(part))
    }
}

/// Stored QA plans and receipts hold these numbers and texts, so the rules here must not change.
fn of_items(story: &Document, items: &[&Bullet]) -> Vec<Criterion> {
    let own_number = |item: &Bullet| {
        let text = unticked(&item.text).trim_start_matches(['*', '_']);
        let labelled = leading_number(text).filter(|(_, rest)| {
            rest.strip_prefix(['.', ')', ':']).is_some_and(|rest| rest.starts_with(char::is_whitespace))
        });
        let marker = || leading_number(&story.text()[item.span.clone()]);
        ac_number(text).or_else(|| labelled.or_else(marker).map(|(number, _)| number))
    };
    let mut numbers: Vec<_> =
        (1..).zip(items).map(|(position, item)| own_number(item).unwrap_or(position)).collect();
    // A list numbered `1.` throughout, or starting over under each heading, must not merge its criteria.
    if numbers.iter().collect::<HashSet<_>>().len() < numbers.len() {
        numbers = (1..=items.len()).collect();
    }
    let criterion = |(number, item): (usize, &&Bullet)| {
        let parts = std::iter::once(*item).chain(item.descendants()).map(|part| one_line(&part.text));
        Criterion { number, parts: parts.collect(), is_listed: true }
    };
    numbers.into_iter().zip(items).map(criterion).collect()
}

/// The 3 of `AC3`, `AC-3` or `**AC 3**`.
fn ac_number(text: &str) -> Option<usize> {
    let (label, rest) = text.trim_start_matches(['*', '_']).split_at_checked(2)?;
    let (number, rest) = leading_number(rest.strip_prefix([' ', '-']).unwrap_or(rest))?;
    let is_whole = !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    (label.eq_ignore_ascii_case("ac") && is_whole).then_some(number)
}

fn leading_number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    Some((digits.parse().ok()?, rest))
}

fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.contains(&words(text).join(" ").as_str())
}

fn is_remark(statement: &Statement) -> bool {
    let label = statement.text.split(':').next();
    let mut labels = statement.under.iter().map(String::as_str).chain(label);
    let is_about_the_others = words(&statement.text).starts_with(&words("all acceptance criteria"));
    is_about_the_others || labels.any(|label| REMARKS.contains(&words(label).join(" ").as_str()))
}

//! A clean book of any size. Each 20 stories make one epic, and each 20 pages one service.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

const GROUP: usize = 20;
/// Of a service's pages: this many screens, one flow through them, and the rest concepts.
const SCREENS: usize = 9;

/// An epic that every size has. In each, the first half of the stories is done.
pub(super) const HALF_DONE_EPIC: &str = "area-25";

/// Writes `size` stories and as many pages, a plan per done story and a source file per concept.
pub(super) fn write(root: &Path, size: usize) -> Result<()> {
    let save = |file: String, text: String| -> Result<()> {
        let path = root.join(file);
        fs_err::create_dir_all(path.parent().unwrap_or(root))?;
        Ok(fs_err::write(path, text)?)
    };
    let mut queue = String::from("# Epics\n\n");
    for group in 1..=size / GROUP {
        let (epic, service) = (format!("{group:04}-area-{group}"), format!("docs/features/service-{group}"));
        writeln!(queue, "- [{epic}]({epic}/epic.md) — Area {group}")?;
        save(format!("docs/epics/{epic}/epic.md"), epic_file(group)?)?;
        for n in 0..GROUP {
            let done = n < GROUP / 2;
            save(format!("docs/epics/{epic}/stories/story-{group}-{n}/story.md"), story(group, n, done))?;
            if done {
                let plan = "---\ntype: spec.plan\n---\n# Plan\n\nExtend the order, then its screen.\n";
                save(format!("docs/specs/story-{group}-{n}/plan.md"), plan.to_owned())?;
            }
            match n {
                ..SCREENS => save(format!("{service}/gui/screens/screen-{n}.md"), screen(n))?,
                SCREENS => save(format!("{service}/flows/tour.md"), flow()?)?,
                _ => {
                    let file = format!("src/service_{group}/order_{n}.py");
                    save(format!("{service}/concepts/order-{n}.md"), concept(n, &file))?;
                    save(file, source(n))?;
                }
            }
        }
    }
    save("docs/epics/index.md".to_owned(), queue)?;
    save(".agents/ids.json".to_owned(), "{\"prefix\": \"BIG\", \"counter\": 0}\n".to_owned())
}

fn epic_file(group: usize) -> Result<String> {
    let (mut seeds, mut stories) = (String::new(), String::new());
    for n in 0..GROUP {
        let needs =
            n.checked_sub(1).map_or("(none)".to_owned(), |earlier| format!("story-{group}-{earlier}"));
        write!(
            seeds,
            "\n### seed-{group}-{n}\n- status: covered\n- surface: service-{group}\n\nOrders gain part {n}.\n"
        )?;
        write!(
            stories,
            "\n### story-{group}-{n}\n- title: Part {n}\n- id: BIG-{group:013}{n:013}\n\
             - covers: seed-{group}-{n}\n- depends on: {needs}\n"
        )?;
    }
    Ok(format!(
        "---\ntype: epic\nid: BIG-{group:026}\ntitle: Area {group}\nstatus: planned\n---\n# Epic: Area {group}\n\n\
         ## Seeds\n{seeds}\n## Stories\n{stories}"
    ))
}

fn story(group: usize, n: usize, done: bool) -> String {
    let status = if done { "QA passed" } else { "Not started" };
    format!(
        "---\ntype: story\nid: BIG-{group:013}{n:013}\nslug: story-{group}-{n}\nstatus: {status}\n---\n\
         # Story: Part {n}\n\n## Context\n\n\
         Buyers cannot see the [total](../../../../features/service-{group}/concepts/order-10.md#total) yet.\n\n\
         ## Acceptance Criteria\n\n- An order of two items shows their sum.\n- An empty order shows `0`.\n\
         - A removed item no longer counts.\n\n## Implementation Status\n\n- **Status**: {status}\n"
    )
}

fn screen(n: usize) -> String {
    let (entry, next) = (if n == 0 { "- entry: yes\n" } else { "" }, (n + 1) % SCREENS);
    format!(
        "---\ntype: screen\nslug: screen-{n}\ntitle: Screen {n}\n---\n# Screen {n}\n\n\
         - route: /step/{n}\n- requires:\n  - none\n- params:\n  - none\n{entry}\n\
         Shows one step of an [order](../../concepts/order-10.md).\n\n## Components\n\n\
         ### next\n- role: button\n- name: Next\n- leads-to: [next](screen-{next}.md)\n\n## Interactions\n\n\
         ### go-on\n- on: [next](#next)\n- trigger: click\n- role: button\n- name: Next\n- keyboard: Enter\n\
         - does:\n  - saves the step\n"
    )
}

fn flow() -> Result<String> {
    let mut page = String::from(
        "---\ntype: flow\nslug: tour\ntitle: Tour\n---\n# Tour\n\n- start: an empty order\n- steps:\n",
    );
    for n in 0..SCREENS {
        writeln!(page, "  - press [Next](../gui/screens/screen-{n}.md#next)")?;
    }
    Ok(page + "- end: the order is placed\n")
}

fn concept(n: usize, file: &str) -> String {
    format!(
        "---\ntype: concept\nslug: order-{n}\ntitle: Order {n}\n---\n# Order {n}\n\n- code: `{file}::Order{n}`\n\n\
         What a buyer has chosen, from the [first screen](../gui/screens/screen-0.md) on.\n\n\
         ## Fields\n\n### items\n- type: list\n- semantics: the prices\n\n\
         ## Methods\n\n### total\n- sig: `total()`\n- returns: their sum\n- code: `{file}::Order{n}.total`\n"
    )
}

fn source(n: usize) -> String {
    format!(
        "class Order{n}:\n    def __init__(self, items):\n        self.items = items\n\n    \
         def total(self):\n        return sum(self.items)\n"
    )
}

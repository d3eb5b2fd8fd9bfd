//! An agent that does the least that each prompt asks: an epic for each heading of the backlog, and a seed and a
//! story for each item, named by its id.

use std::ops::Deref;

use serde_json::{Value, json};
use workhorse_engine::testing::Task;
use workhorse_kit::book::{NewSeed, NewStory, paths::bare_slug};

use crate::stage::Repo;

/// One turn.
pub(crate) struct Scene<'a> {
    pub(crate) repo: &'a Repo,
    pub(crate) task: &'a Task,
    /// How many turns this prompt has had before.
    pub(crate) earlier: usize,
}

pub(crate) fn says(status: &str, notes: &str) -> Value {
    json!({"status": status, "notes": notes})
}

/// A resolver's reply that the flow accepts.
pub(crate) fn answers(answer: &str) -> Value {
    json!({"decision": "answered", "answer": answer, "assumptions": ["It is easy to reverse."]})
}

impl Scene<'_> {
    pub(crate) fn usual(&self) -> Value {
        match self.task.name.as_str() {
            "decompose-epics" | "rework-epics" => self.decompose(),
            "review-epics" => json!({"status": "approved", "delivered": self.delivered()}),
            "write-epic" => self.seed(),
            "split-stories" => self.split(),
            "review-coverage" => says("ok", ""),
            "design-mockup" => says("skipped", ""),
            "write-story" | "rework-story" => self.tell("People need it."),
            "audit-story" => json!({"findings": [], "delivered": self.delivered()}),
            "surveyor/plan-units" => self.plan_units("src/*"),
            "surveyor/assess-unit" | "surveyor/assess-parity-unit" => self.record("clean", ""),
            "surveyor/fix-record" => says("fixed", ""),
            "surveyor/partition-findings" => self.partition(&self.assessed_units()),
            _ => json!({"decision": "escalated", "answer": "Please decide."}),
        }
    }

    /// For each key of a review, the criterion that [`Self::tell`] gives the story under audit or of that name.
    fn delivered(&self) -> Value {
        let delivery = |line: &str| {
            let key = line.strip_prefix("- key `")?.split('`').next()?;
            let slug = if self.task.name == "audit-story" { self.subject() } else { key };
            Some(if line.ends_with("(a reason may do)") {
                json!({"key": key, "reason": "It asks for nothing."})
            } else {
                json!({"key": key, "criterion": format!("The menu offers {slug}.")})
            })
        };
        self.task.brief.lines().filter_map(delivery).collect()
    }

    /// The epic, story or unit: the first thing that the prompt names.
    pub(crate) fn subject(&self) -> &str {
        self.task.brief.split('`').nth(1).unwrap()
    }

    /// The items under the headings of the backlog that are not `Filed by coder`, each with its epic's name.
    fn items(&self) -> impl Iterator<Item = (String, String, String)> {
        let items = self.book().backlog().unwrap().into_iter();
        let open = items.filter(|item| item.section != "Filed by coder" && item.parent.is_none());
        open.map(|item| (item.section.to_lowercase().replace(' ', "-"), item.id, item.text))
    }

    fn decompose(&self) -> Value {
        let book = self.book();
        for (epic, ..) in self.items() {
            if book.epic(&epic).unwrap().is_none() {
                book.create_epic(&epic, &epic, None).unwrap();
                book.queue_add(&epic, false).unwrap();
            }
        }
        says("complete", "")
    }

    /// Does in one turn what the stages would, for the items with these ids. Each story gets this context.
    pub(crate) fn plan_whole(&self, ids: &[&str], context: &str) -> Value {
        self.decompose();
        for (epic, id, text) in self.items().filter(|(_, id, _)| ids.contains(&id.as_str())) {
            self.plan_item(&epic, &id, &text, context);
        }
        says("complete", "")
    }

    pub(crate) fn plan_item(&self, epic: &str, id: &str, text: &str, context: &str) -> Value {
        let source_bullet = format!("[{id}] {text}");
        let seed = NewSeed { source_bullet, id: id.into(), summary: text.into(), ..NewSeed::default() };
        self.book().add_seed(epic, &seed).unwrap();
        self.add_story(epic, id, id);
        self.tell_of(id, context);
        says("complete", "")
    }

    fn seed(&self) -> Value {
        for (epic, id, text) in self.items().filter(|(epic, ..)| epic == bare_slug(self.subject())) {
            let seed =
                NewSeed { source_bullet: format!("[{id}] {text}"), id, summary: text, ..NewSeed::default() };
            self.book().add_seed(&epic, &seed).unwrap();
        }
        says("complete", "")
    }

    fn split(&self) -> Value {
        let epic = self.book().epic(self.subject()).unwrap().unwrap();
        let slugs: Vec<_> = epic.seeds.iter().map(|seed| &seed.id).collect();
        for slug in &slugs {
            self.add_story(&epic.name, slug, slug);
        }
        json!({"status": "complete", "no_new_screen": slugs})
    }

    pub(crate) fn add_story(&self, epic: &str, slug: &str, seed: &str) {
        let story =
            NewStory { slug: slug.into(), title: slug.into(), covers: vec![seed.into()], depends_on: vec![] };
        self.book().create_story(epic, &story, None).unwrap();
    }

    /// Writes the story with this context, which starts at line 11.
    pub(crate) fn tell(&self, context: &str) -> Value {
        self.tell_of(self.subject(), context)
    }

    fn tell_of(&self, slug: &str, context: &str) -> Value {
        let path = self.story(slug).path;
        let text = self.read(&path);
        let (head, tail) =
            (text.split("## Context").next().unwrap(), text.split("## Implementation").last().unwrap());
        let body = format!(
            "## Context\n\n{context}\n\n## Acceptance Criteria\n\n- The menu offers {slug}.\n\n## Implementation"
        );
        self.write(&path, &[head, &body, tail].concat());
        says("written", "")
    }

    pub(crate) fn plan_units(&self, glob: &str) -> Value {
        self.write("docs/survey/units.yml", &format!("rules:\n  - {{kind: file, glob: '{glob}'}}\n"));
        says("complete", "")
    }

    pub(crate) fn record_path(&self) -> &str {
        self.task.brief.split('`').find(|quoted| quoted.contains("/findings/")).unwrap()
    }

    /// Writes the unit's record, with `more` in its front matter.
    pub(crate) fn record(&self, status: &str, more: &str) -> Value {
        let unit = self.subject();
        let finding =
            format!("{{description: Fix {unit}, remediation_pattern: fix, effort: small, evidence: here}}");
        let findings = if status == "assessed" { finding.as_str() } else { "" };
        let front =
            format!("type: survey-finding\nunit: {unit}\nstatus: {status}\nfindings: [{findings}]\n{more}");
        self.write(self.record_path(), &format!("---\n{front}\n---\n"));
        says(status, "")
    }

    fn assessed_units(&self) -> Vec<Value> {
        let inventory = self.json("docs/survey/inventory.json");
        let assessed =
            inventory["units"].as_array().unwrap().iter().filter(|unit| unit["status"] == "assessed");
        assessed.map(|unit| unit["id"].clone()).collect()
    }

    pub(crate) fn partition(&self, units: &[Value]) -> Value {
        let cluster = json!({"id": "fix", "title": "Fix", "remediation_pattern": "fix", "strategy": "dedicated", "units": units});
        self.write("docs/survey/partition.yaml", &json!({"clusters": [cluster]}).to_string());
        says("complete", "")
    }
}

impl Deref for Scene<'_> {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        self.repo
    }
}

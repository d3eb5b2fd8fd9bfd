//! Whether each file can be read, and has the front matter that its type calls for.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use walkdir::WalkDir;
use workhorse_files::yaml::Value;

use super::{Code, Finding};
use crate::markdown::Document;
use crate::paths::{EPIC_FILE, STORY_FILE, bare_slug, children, file_name, is_document};
use crate::{Book, Error, Profile};

/// The base types of the planning files, each with its keys.
#[rustfmt::skip]
const SCHEMAS: [(&str, &[(&str, Shape)]); 5] = {
    use Shape::{EpicStatus, Flag, List, Map, Required, Text, TextOrNull};
    [
        ("epic", &[("id", Required), ("title", Required), ("status", EpicStatus)]),
        ("story", &[("slug", Required), ("status", Required), ("surface", Text)]),
        ("knowledge", &[
            ("surface", Required), ("route", TextOrNull), ("sourceRefs", Map), ("provenance", Map),
            ("old", List), ("new", List), ("openGaps", List), ("journeys", List),
        ]),
        ("feature", &[("slug", Required), ("title", Required), ("area", Text), ("route", TextOrNull), ("capture", Flag)]),
        ("spec", &[]),
    ]
};

#[derive(Clone, Copy)]
enum Shape {
    Required,
    Text,
    TextOrNull,
    Flag,
    List,
    Map,
    EpicStatus,
}

/// The findings about each file, gathered while other checks have it open, so that none is read twice.
#[derive(Default)]
pub(super) struct Files(BTreeMap<String, Vec<Finding>>);

impl Files {
    pub(super) fn check(&mut self, path: &str, document: &Document) {
        let front = document.front_matter();
        let findings = if let Some(base) = front.base_type() {
            let keys = SCHEMAS.iter().filter(|(name, _)| *name == base).flat_map(|(_, keys)| *keys);
            let broken = keys.filter_map(|(key, shape)| {
                Some(format!("`{key}` must be {}", shape.violated_by(front.yaml(key))?))
            });
            broken.map(|message| Code::Schema.finding("", message).at(path, 0)).collect()
        } else {
            let message = match front.problem() {
                Some(problem) => format!("its front matter cannot be read, so it has no `type`: {problem}"),
                None => "it has no front-matter `type`".to_owned(),
            };
            vec![Code::OkfMissingType.finding("", message).at(path, 1)]
        };
        self.0.insert(path.to_owned(), findings);
    }

    pub(super) fn unreadable(&mut self, error: &Error) {
        if let Error::Unreadable { path, why } = error {
            self.0.insert(path.clone(), vec![Code::Unreadable.finding("", why.clone()).at(path, 1)]);
        }
    }

    /// Reads and checks a file, returning it if it can be read.
    pub(super) fn read(&mut self, book: &Book, path: &str) -> Option<Document> {
        let document = book.document(path).inspect_err(|error| self.unreadable(error)).ok()??;
        self.check(path, &document);
        Some(document)
    }

    /// Checks the files that nothing else opened. For one epic, only its unreadable files are reported.
    pub(super) fn finish(mut self, book: &Book, only_epic: Option<&str>) -> Vec<Finding> {
        let paths = &book.paths;
        let mut epic_dirs = children(paths.epics_root());
        if let Some(epic) = only_epic {
            epic_dirs.retain(|dir| bare_slug(&file_name(dir)) == epic);
            let is_inside = |finding: &Finding| {
                epic_dirs.iter().any(|dir| paths.root().join(&finding.path).starts_with(dir))
            };
            return self.into_findings().filter(|it| it.code == Code::Unreadable && is_inside(it)).collect();
        }
        let stories =
            epic_dirs.iter().flat_map(|dir| children(&dir.join("stories"))).map(|dir| dir.join(STORY_FILE));
        let specs = children(paths.specs_root())
            .into_iter()
            .flat_map(|dir| children(&dir))
            .filter(|file| is_document(file));
        for file in epic_dirs.iter().map(|dir| dir.join(EPIC_FILE)).chain(stories).chain(specs) {
            let path = paths.relative(&file);
            if !self.0.contains_key(&path) && file.is_file() {
                self.read(book, &path);
            }
        }
        if paths.profile() == Profile::Full {
            self.check_registry(book);
        }
        self.check_folders(book);
        self.into_findings().collect()
    }

    pub(super) fn into_findings(self) -> impl Iterator<Item = Finding> {
        self.0.into_values().flatten()
    }

    /// Every other reader takes a folder that cannot be listed for an empty one.
    fn check_folders(&mut self, book: &Book) {
        let paths = &book.paths;
        let depths = [
            (paths.features_root(), usize::MAX),
            (paths.knowledge_root(), usize::MAX),
            (paths.epics_root(), 2),
            (paths.specs_root(), 2),
        ];
        for (root, _) in depths {
            let Some(link) = root.ancestors().find(|it| it.is_symlink() && !it.exists()) else { continue };
            let path = paths.relative(link);
            let finding = Code::Unreadable.finding("", "it is a link that leads nowhere".into()).at(&path, 0);
            let suggestion = "Correct the link, or restore the folder that it names.".to_owned();
            self.0.insert(path, vec![Finding { suggestion, ..finding }]);
        }
        let walks = depths.into_iter().flat_map(|(root, depth)| WalkDir::new(root).max_depth(depth));
        for error in walks.filter_map(Result::err) {
            let cause = error
                .io_error()
                .filter(|cause| !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory));
            let Some((folder, cause)) = error.path().zip(cause) else { continue };
            let path = paths.relative(folder);
            let finding =
                Code::Unreadable.finding("", format!("the folder cannot be listed: {cause}")).at(&path, 0);
            let suggestion = "Fix the folder's permissions, or the link that leads to it.".to_owned();
            self.0.insert(path, vec![Finding { suggestion, ..finding }]);
        }
    }

    fn check_registry(&mut self, book: &Book) {
        let Ok(Some(registry)) = book.registry().inspect_err(|error| self.unreadable(error)) else { return };
        let is_frozen_map = |frozen: &serde_json::Value| {
            frozen.as_object().is_some_and(|entries| {
                entries.values().all(|entry| entry["kind"].is_string() && entry["hash"].is_string())
            })
        };
        let rules = [
            (registry.get("prefix").is_some_and(serde_json::Value::is_string), "`prefix` must be a string"),
            (
                registry.get("counter").is_none_or(serde_json::Value::is_u64),
                "`counter` must be a whole number",
            ),
            (
                registry.get("frozen").is_none_or(is_frozen_map),
                "`frozen` must map each key to its `kind` and `hash`",
            ),
        ];
        let path = book.paths.relative(book.paths.id_registry());
        let broken = rules.iter().filter(|(holds, _)| !holds);
        let findings =
            broken.map(|(_, rule)| Code::Schema.finding("", (*rule).to_owned()).at(&path, 0)).collect();
        self.0.insert(path, findings);
    }
}

pub(super) fn is_planning_type(base_type: &str) -> bool {
    SCHEMAS.iter().any(|(name, _)| *name == base_type)
}

impl Shape {
    /// What the value should have been, if it is not.
    fn violated_by(self, value: Option<&Value>) -> Option<&'static str> {
        let text = value.and_then(Value::as_str);
        let (holds, wanted) = match self {
            Self::Required => (text.is_some_and(|text| !text.is_empty()), "a string that is not empty"),
            Self::Text => (value.is_none_or(Value::is_string), "a string"),
            Self::TextOrNull => {
                (value.is_none_or(|value| value.is_string() || value.is_null()), "a string or null")
            }
            Self::Flag => (value.is_none_or(Value::is_bool), "true or false"),
            Self::List => (value.is_none_or(Value::is_sequence), "a list"),
            Self::Map => (value.is_none_or(Value::is_mapping), "a mapping"),
            Self::EpicStatus => (
                value.is_none() || matches!(text, Some("planned" | "in-progress" | "done")),
                "planned, in-progress or done",
            ),
        };
        (!holds).then_some(wanted)
    }
}

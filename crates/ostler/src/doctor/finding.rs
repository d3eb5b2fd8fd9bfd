//! One thing that is wrong, and the codes for what can be.

use serde::{Deserialize, Serialize};

use crate::Waiver;

/// One fault. Every key is always in its JSON: `""`, `0` or `false` when unset.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it fails the check.
    pub severity: Severity,
    /// What kind of fault it is.
    pub code: Code,
    /// What is wrong, for people.
    pub message: String,
    /// The folder name of the epic it is in.
    pub epic: String,
    /// What it is about; with `code`, what a waiver names.
    #[serde(rename = "ref")]
    pub reference: String,
    /// The file it is in, from the root.
    pub path: String,
    /// Its line; 1 for the file as a whole.
    pub line: usize,
    /// What to do about it.
    pub suggestion: String,
    /// Whether an edit to the page alone fixes it.
    pub fixable: bool,
    /// Whether a waiver made a warning of it.
    pub waived: bool,
}

/// Whether a finding fails the check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warn,
}

/// Findings are reported in the order of their groups.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    Config,
    Knowledge,
    Pages,
    Code,
    Fields,
    Links,
    Screens,
    Locators,
    Files,
    Epics,
    Frozen,
}

/// One row per code: its name, group, severity and the remedy, which doubles as its documentation.
macro_rules! codes {
    ($($variant:ident $name:literal $group:ident $severity:ident $remedy:literal;)*) => {
        /// A kind of fault.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $remedy] #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            fn row(self) -> (&'static str, Group, Severity, &'static str) {
                match self {
                    $(Self::$variant => ($name, Group::$group, Severity::$severity, $remedy),)*
                }
            }
        }
    };
}

codes! {
    IgnoredKey "ignored-key" Config Warn "Spell and place the key as the message says.";
    UngroundedSurface "ungrounded-surface" Knowledge Warn "Name the record's `surface` or `route` after a feature page, or write that page.";
    UnknownType "unknown-type" Pages Error "Give the page a known `type`, such as `concept`.";
    BadHeadingType "bad-heading-type" Pages Error "Run `ostler fmt` on the page.";
    MissingRequiredSection "missing-required-section" Pages Error "Add the section; it may stay empty.";
    DanglingCodeRef "dangling-code-ref" Code Error "Cite the file by its path from the repository's root.";
    MissingCodeSymbol "missing-code-symbol" Code Error "Cite the file that declares the symbol, spelled as it is there.";
    MissingTest "missing-test" Code Error "Name a test that exists, as `path::name` from the repository's root, or remove the field.";
    MissingRequiredBullet "missing-required-bullet" Fields Error "Add the field, with `none` if nothing applies.";
    UnresolvedRelation "unresolved-relation" Links Error "Link to a node that exists, relative to this page, or write that node.";
    DanglingLink "dangling-link" Links Error "Correct the path, which is relative to this page, or write that page.";
    MissingAnchor "missing-anchor" Links Error "Use the anchor of one of that file's headings, or add the heading.";
    NoEntryPoint "no-entry-point" Screens Warn "Add an `entry` field to the screen that users open first.";
    UnreachableScreen "unreachable-screen" Screens Error "Add `leads-to` on the control that opens it, or `entry` if users open it directly.";
    AmbiguousLocator "ambiguous-locator" Locators Error "Record the names that tell them apart, or `exclusive-with` if they never show together.";
    InvalidRole "invalid-role" Locators Error "Write one bare ARIA role, or `none`, and move any explanation to prose.";
    UnnamedInteractive "unnamed-interactive" Locators Error "Record the control's accessible name; if the product gives it none, that is the defect.";
    Unreadable "unreadable" Files Error "Save it as UTF-8, within the limits of size and depth.";
    OkfMissingType "okf-missing-type" Files Error "Start the file with valid front matter that has a `type`.";
    Schema "schema" Files Warn "Give the key a value of the kind that is asked for.";
    CrossEpicSeed "cross-epic-seed" Epics Error "Cover a seed of this epic, or move the story to that one.";
    DanglingSeed "dangling-seed" Epics Error "Correct `covers`, or add the seed with `ostler seed add`.";
    CrossEpicDependency "cross-epic-dependency" Epics Error "Drop the dependency, and order the two epics in the queue.";
    DanglingDependency "dangling-dependency" Epics Error "Correct `depends on`, or add the story with `ostler create story`.";
    MissingStoryFile "missing-story-file" Epics Error "Write the scaffold with `ostler create story`, or remove the entry.";
    UnwrittenStory "unwritten-story" Epics Error "Write the sections that are named.";
    DoubtfulStatus "doubtful-status" Epics Error "Write one of the statuses that are named.";
    ConflictingStatus "conflicting-status" Epics Warn "Set both with `ostler set-status`.";
    UnreadDependency "unread-dependency" Epics Warn "In the story that waits, write `- Blocked by: SLUG`; move other notes to `## Context`.";
    DanglingKnowledgePath "dangling-knowledge-path" Epics Error "Correct the path in the story, or write that record.";
    StoryCoversNoSeed "story-covers-no-seed" Epics Warn "List the seeds that it delivers under `covers`.";
    OrphanSeed "orphan-seed" Epics Error "Cover the seed with a story, or mark it `deferred` or `dropped`.";
    DependencyCycle "dependency-cycle" Epics Warn "Remove one dependency of the cycle; until then none of its stories can run.";
    DuplicateStory "duplicate-story" Epics Warn "Give one of them another slug; they share a spec folder and a branch.";
    FrozenRemoved "frozen-removed" Frozen Error "Restore it, or have its approver run `ostler unfreeze`.";
    FrozenMutated "frozen-mutated" Frozen Error "Undo the change, or have its approver run `ostler freeze` again.";
}

impl Code {
    /// Its name in reports and waivers.
    pub fn as_str(self) -> &'static str {
        self.row().0
    }

    pub(super) fn group(self) -> Group {
        self.row().1
    }

    pub(super) fn finding(self, reference: &str, message: String) -> Finding {
        let (_, group, severity, remedy) = self.row();
        Finding {
            severity,
            code: self,
            message,
            epic: String::new(),
            reference: reference.to_owned(),
            path: String::new(),
            line: 0,
            suggestion: remedy.to_owned(),
            fixable: matches!(group, Group::Fields | Group::Links)
                || matches!(self, Self::BadHeadingType | Self::MissingRequiredSection),
            waived: false,
        }
    }
}

impl Finding {
    /// Whether it fails the check.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(super) fn at(self, path: &str, line: usize) -> Self {
        Self { path: path.to_owned(), line, ..self }
    }

    pub(super) fn in_epic(self, epic: &str) -> Self {
        Self { epic: epic.to_owned(), ..self }
    }

    pub(super) fn waive(&mut self, waiver: &Waiver) {
        (self.severity, self.waived, self.fixable) = (Severity::Warn, true, false);
        let why = format!("{} {}", waiver.backlog, waiver.reason);
        self.message = format!("{} (waived: {})", self.message, why.trim());
    }
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

/// One line: `error[code] place: message`.
impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}[{}]", if self.is_error() { "error" } else { "warning" }, self.code)?;
        match (self.path.as_str(), self.line) {
            ("", _) if self.epic.is_empty() => {}
            ("", _) => write!(f, " {}", self.epic)?,
            (path, 0) => write!(f, " {path}")?,
            (path, line) => write!(f, " {path}:{line}")?,
        }
        write!(f, ": {}", self.message)
    }
}

//! The receipt of a passed story: what was proved, by which assertions, on which code.
//!
//! These types are a stored format, committed in users' repositories. Add fields with defaults, or raise
//! the version.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use workhorse_files::{MIB, json, read_text_if_present};

use crate::SpecDir;
use crate::evidence::{Manifest, Seal};
use crate::qa_context::{self, QaContext};
use crate::run::record::{AssertionResult, Entry, read_log};
use crate::spec_dir::{MANIFEST, PLAN};
use crate::text::{pattern, sha256, sha256_of_file};

/// The name of the receipt in a spec folder.
pub const FILE: &str = "qa-receipt.json";
/// The version that is written, and the newest that is read.
pub const VERSION: u32 = 1;

/// The content of `qa-receipt.json`. It holds no time, so the same proof gives the same bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// [`VERSION`].
    pub version: u32,
    /// The story's slug.
    pub story: String,
    /// Which run of the plan it records.
    #[serde(rename = "occasion")]
    pub reason: RunReason,
    /// What the assertions ran on.
    pub code: Code,
    /// The SHA-256 of the plan and of each of its inputs, by their names in the spec folder.
    pub plan: BTreeMap<String, String>,
    /// The manifest that started the product, from the docs root.
    pub stack: Option<String>,
    /// The story's acceptance criteria.
    pub criteria: Vec<Criterion>,
    /// Whether those were read in every form. An earlier receipt has only the items of lists.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub all_forms: bool,
    /// For each service, whether the story's tests notice that its change is missing.
    pub new_tests: Vec<NewTests>,
    /// What the plan does with parts of the change taken away. It is empty if that was not tried.
    #[serde(default)]
    pub without_change: WithoutIt,
}

/// What a story's proof does with parts of its change taken away.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct WithoutIt {
    /// By the criterion's id.
    pub criteria: BTreeMap<String, Before>,
    /// The hunks that can be undone with no test or scenario failing, as `path:lines`.
    pub unchecked: Vec<String>,
    /// How many hunks there was no time to try.
    pub hunks_not_tried: usize,
}

/// What a criterion's own proof does on the code as it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Before {
    /// It fails, and it needs the changed code to run.
    Fails,
    /// It fails, and what it needs is no code that runs: settings, assets, prose, or a file's removal.
    FailsWithoutFiles,
    /// It looks at the text of the code, as its criterion does.
    ReadsCode,
    /// It holds there too: the criterion is about something that stays as it was.
    Holds,
}

/// Reads after "its proof".
impl fmt::Display for Before {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Fails => "fails without the change",
            Self::FailsWithoutFiles => "fails without the change, and runs none of the changed code",
            Self::ReadsCode => "reads the code and does not run it",
            Self::Holds => "holds without the change too",
        })
    }
}

/// Why the plan was run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunReason {
    /// This is the run that was audited.
    #[default]
    Qa,
    /// The repository's own checks or hooks changed the code after that run.
    Tooling,
    /// The story was joined with others.
    Join,
    /// A person asked for a new receipt, perhaps of a plan that nobody has audited.
    Reissue,
}

/// The code that a plan ran on.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    /// The SHA-256 of every file to be committed that is no planning document or page of the book.
    pub digest: String,
    /// How many files held someone else's uncommitted edits, which the digest leaves out.
    pub uncommitted_files: usize,
}

/// An acceptance criterion, and its proof.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Criterion {
    /// `ac:<n>`.
    pub id: String,
    /// As the story had it.
    pub text: String,
    /// The assertions that held, in the order in which they ran.
    pub assertions: Vec<Assertion>,
    /// Their scenarios' screenshots, from the spec folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub screenshots: Vec<String>,
}

/// An assertion that held.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assertion {
    /// Its scenario's id.
    pub scenario: String,
    /// Its action's place there, from 1.
    pub action: u32,
    /// What it checked, in the runner's words.
    pub held: String,
    /// The command whose output it checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

/// One service's new and changed tests, tried on the code as it was before the story.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewTests {
    /// `<repo>::<path>`.
    pub service: String,
    /// The test files that the story wrote or changed.
    pub files: Vec<String>,
    /// What came of it.
    #[serde(flatten)]
    pub outcome: WithoutChange,
}

/// What tests do without the change that they came with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "without_change", rename_all = "snake_case")]
pub enum WithoutChange {
    /// They fail, and pass with it.
    Fail,
    /// They pass, so they do not test it.
    Pass,
    /// It cannot be told.
    Unknown {
        /// Why not.
        why: String,
    },
}

impl Receipt {
    /// The folder's receipt, if it has one.
    pub fn read(spec: &SpecDir) -> Result<Option<Self>, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let text = read_text_if_present(&spec.join(FILE), 64 * MIB).map_err(|error| error.to_string())?;
        let Some(text) = text else { return Ok(None) };
        let malformed = |error| format!("`{FILE}` is malformed ({error}); restore it from git");
        match json::from_str::<Versioned>(&text).map_err(malformed)?.version {
            VERSION => json::from_str(&text).map(Some).map_err(malformed),
            other => {
                Err(format!("`{FILE}` has version {other}, not {VERSION}; install a release that reads it"))
            }
        }
    }

    /// Whether this is the folder's receipt.
    pub fn is_in(&self, spec: &SpecDir) -> bool {
        !spec.join(FILE).is_symlink() && Self::read(spec).is_ok_and(|found| found.as_ref() == Some(self))
    }

    /// Puts it in the folder. A file there that says the same keeps its layout.
    pub fn write(&self, spec: &SpecDir) -> io::Result<()> {
        if let Some(sandbox) = workhorse_process::Sandbox::installed() {
            sandbox.seal(spec.join(FILE));
        }
        if self.is_in(spec) {
            return Ok(());
        }
        Self::withdraw(spec)?;
        spec.write_json(FILE, self)
    }

    /// Deletes the folder's receipt, if it has one.
    pub fn withdraw(spec: &SpecDir) -> io::Result<()> {
        crate::spec_dir::gone(fs_err::remove_file(spec.join(FILE)))
    }

    /// The ways in which the folder's plan, or a story with these criteria, is not what was proved.
    pub fn mismatches(&self, spec: &SpecDir, promised: &[qa_context::Criterion]) -> Vec<String> {
        let mut found = Vec::new();
        if !self.plan.contains_key(PLAN) {
            found.push(format!("the receipt does not name `{PLAN}`"));
        }
        for (name, recorded) in &self.plan {
            match spec.name_of(name).and_then(|name| has_digest(&spec.join(name), recorded).ok()) {
                Some(true) => {}
                Some(false) => found.push(format!("`{name}` has changed since the receipt was written")),
                None => found.push(format!("`{name}` is not in the spec folder")),
            }
        }
        if !self.proves(promised) {
            found.push("the story's acceptance criteria are not those of the receipt".into());
        }
        found
    }

    /// Whether its criteria are these, ticked or not.
    pub fn proves(&self, promised: &[qa_context::Criterion]) -> bool {
        let promised =
            promised.iter().filter(|it| self.speaks_of(it)).map(|it| (&it.id, unticked(&it.requirement)));
        promised.eq(self.criteria.iter().map(|it| (&it.id, it.text.clone())))
    }

    /// Whether a criterion is in a form that was read when the receipt was written.
    pub fn speaks_of(&self, criterion: &qa_context::Criterion) -> bool {
        self.all_forms || !criterion.is_unlisted
    }

    /// Whether another run proved each criterion by the same actions. Captured values may differ.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let actions = |receipt: &Self| {
            let mut criteria = receipt.criteria.clone();
            criteria.iter_mut().flat_map(|it| &mut it.assertions).for_each(|it| it.held.clear());
            criteria
        };
        actions(self) == actions(other)
    }

    /// Fills in the criteria from the run that left `seal` in `ran`, and pins the plan as `home` has it.
    /// The run must have got through the [evidence check](crate::evidence::verify).
    pub fn of_run(mut self, ran: &SpecDir, seal: &Seal, home: &SpecDir) -> Result<Self, String> {
        let pin = |name: &str| Ok((name.to_owned(), sha256_of_file(&home.join(name))?.0));
        let names = [PLAN].into_iter().chain(seal.inputs.keys().map(String::as_str));
        self.plan = names.map(pin).collect::<io::Result<_>>().map_err(|error| error.to_string())?;
        (self.version, self.criteria, self.all_forms) = (VERSION, criteria(ran)?, true);
        Ok(self)
    }
}

/// Git may change a file's line ends between the checkout that was proved and this one.
fn has_digest(file: &Path, recorded: &str) -> io::Result<bool> {
    if sha256_of_file(file)?.0 == recorded {
        return Ok(true);
    }
    let Ok(text) = String::from_utf8(fs_err::read(file)?) else { return Ok(false) };
    let unix = text.replace("\r\n", "\n");
    Ok([unix.replace('\n', "\r\n"), unix].iter().any(|text| sha256(text.as_bytes()) == recorded))
}

fn criteria(ran: &SpecDir) -> Result<Vec<Criterion>, String> {
    let qa_context = QaContext::load(ran).map_err(|problems| problems.join("\n"))?;
    let manifest: Manifest = ran.read_json(MANIFEST)?;
    let (mut commands, mut held) = (HashMap::new(), Vec::new());
    for line in read_log(ran)? {
        if let Entry::Step(step) = line.entry {
            commands.insert((step.scenario, step.action), step.cmd);
        } else if let Entry::Assert(assertion) = line.entry {
            held.extend((assertion.result == AssertionResult::Pass).then_some(assertion));
        }
    }
    let proved = |criterion: &qa_context::Criterion| {
        let covering: Vec<_> = held.iter().filter(|it| it.covers.contains(&criterion.id)).collect();
        let screenshots = manifest.artifacts.iter().filter(|artifact| {
            artifact.kind == "screenshot" && covering.iter().any(|it| it.scenario == artifact.scenario)
        });
        let assertions = covering.iter().map(|it| Assertion {
            scenario: it.scenario.clone().unwrap_or_default(),
            action: it.action.unwrap_or_default(),
            held: it.label.clone(),
            command: commands.get(&(it.scenario.clone(), it.action)).cloned(),
        });
        Criterion {
            id: criterion.id.clone(),
            text: unticked(&criterion.requirement),
            assertions: assertions.collect(),
            screenshots: screenshots.map(|artifact| artifact.path.clone()).collect(),
        }
    };
    Ok(qa_context.acceptance_criteria.iter().map(proved).collect())
}

fn unticked(requirement: &str) -> String {
    pattern!(r"(^| — )\[[ xX]\] *").replace_all(requirement, "$1").into_owned()
}

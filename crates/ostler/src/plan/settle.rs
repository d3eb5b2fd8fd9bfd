//! Settling a review: a finding is closed by proof that holds, never by the claim that it was addressed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::context::null_as_empty;
use super::specs::read_json;
use crate::paths::{inside, normalize};
use crate::{Book, Result};

/// `review.json`: the reviewer's verdict, as the workflow records it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    /// The verdict.
    pub verdict: ReviewVerdict,
    /// The ids of the findings that must be settled.
    #[serde(default)]
    pub required: Vec<String>,
}

/// Whether a review asks for changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReviewVerdict {
    /// It does not.
    Approved,
    /// It does.
    #[serde(rename = "Needs changes")]
    NeedsChanges,
}

/// Which findings are closed. Saved as `review-settlement.json`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settlement {
    /// Whether there are findings, and every one is verified.
    pub all_verified: bool,
    /// Whether a finding, or the resolution as a whole, is blocked.
    pub any_blocked: bool,
    /// The findings that need a person.
    pub blocked: Vec<String>,
    /// The findings that are not proved.
    pub open: Vec<OpenFinding>,
    /// The findings whose every proof holds.
    pub verified: Vec<String>,
    /// Why the resolution could not be used at all. Every required finding is then open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unusable: Option<String>,
}

/// A finding that is not proved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OpenFinding {
    /// Its id, such as `Finding 1`.
    pub id: String,
    /// What is missing.
    pub reason: String,
}

/// The story status that a settlement calls for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SettledStatus {
    /// Something needs a person.
    Blocked,
    /// Every finding is verified.
    FixesApplied,
}

#[derive(Deserialize)]
struct Resolution {
    #[serde(default)]
    status: Option<String>,
    findings: Vec<Claim>,
}

#[derive(Deserialize)]
struct Claim {
    id: String,
    disposition: Disposition,
    #[serde(default, deserialize_with = "null_as_empty")]
    paths: Vec<String>,
    #[serde(default, deserialize_with = "null_as_empty")]
    artifacts: Vec<String>,
    #[serde(default, deserialize_with = "null_as_empty")]
    assertions: Vec<Assertion>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Disposition {
    Addressed,
    Blocked,
}

#[derive(Deserialize)]
struct Assertion {
    file: String,
    pointer: String,
    equals: Value,
}

impl Review {
    /// Its name in a spec folder.
    pub const FILE: &str = "review.json";
    /// The name of the file in which an agent answers the findings.
    pub(crate) const RESOLUTION_FILE: &str = "review-resolution.json";
}

impl Book {
    /// Removes the last round's resolution and settlement, since finding ids restart with each review.
    pub fn clear_review_round(&self, slug: &str) -> Result<()> {
        let _lock = self.lock()?;
        let dir = self.paths.spec_dir(slug)?;
        let files = [Review::RESOLUTION_FILE, Settlement::FILE].map(|file| dir.join(file));
        Ok(files.iter().filter(|file| file.exists()).try_for_each(fs_err::remove_file)?)
    }

    /// Saves a review's verdict in the story's spec folder.
    pub fn record_review(&self, slug: &str, review: &Review) -> Result<()> {
        self.lock()?.write_json(&self.paths.spec_dir(slug)?.join(Review::FILE), review)
    }

    /// Checks the proofs in a story's resolution, changing nothing.
    ///
    /// `changed` holds the story's changed paths in every spelling that a resolution may cite them by.
    pub fn settle_review(&self, slug: &str, changed: &[impl AsRef<Path>]) -> Result<Settlement> {
        /// Only what settling needs, so that a verdict in other words does no harm.
        #[derive(Deserialize, Default)]
        struct Required {
            #[serde(default, deserialize_with = "null_as_empty")]
            required: Vec<String>,
        }
        let dir = self.paths.spec_dir(slug)?;
        let required = match read_json::<Required>(&dir.join(Review::FILE)) {
            Ok(review) => review.unwrap_or_default().required,
            Err(why) => return Ok(Settlement::unusable(Vec::new(), why)),
        };
        let file = Review::RESOLUTION_FILE;
        Ok(match read_json::<Resolution>(&dir.join(file)) {
            Ok(Some(resolution)) if !resolution.findings.is_empty() => resolution.settle(
                required,
                &dir,
                &changed.iter().map(|path| normalize(path.as_ref())).collect(),
            ),
            Ok(Some(_)) => Settlement::unusable(required, format!("`{file}` lists no findings")),
            Ok(None) => Settlement::unusable(required, format!("there is no `{file}` in the spec folder")),
            Err(why) => Settlement::unusable(required, why),
        })
    }

    /// Saves a settlement in the story's spec folder. Setting [its status](Settlement::status) is the caller's.
    pub fn record_settlement(&self, slug: &str, settlement: &Settlement) -> Result<()> {
        self.lock()?.write_json(&self.paths.spec_dir(slug)?.join(Settlement::FILE), settlement)
    }
}

impl Settlement {
    /// Its name in a spec folder.
    pub const FILE: &str = "review-settlement.json";

    /// The status that the story should now have, if a new one.
    pub fn status(&self) -> Option<SettledStatus> {
        if self.any_blocked {
            Some(SettledStatus::Blocked)
        } else {
            self.all_verified.then_some(SettledStatus::FixesApplied)
        }
    }

    fn unusable(required: Vec<String>, why: String) -> Self {
        let open = required.into_iter().map(|id| OpenFinding { id, reason: why.clone() }).collect();
        Self { open, unusable: Some(why), ..Self::default() }
    }
}

impl SettledStatus {
    /// The text for the story file.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Blocked => "Blocked",
            Self::FixesApplied => "Review fixes applied",
        }
    }
}

impl Resolution {
    fn settle(self, mut required: Vec<String>, spec_dir: &Path, changed: &HashSet<PathBuf>) -> Settlement {
        let mut settled = Settlement::default();
        for claim in self.findings {
            let id = claim.id.trim().to_owned();
            required.retain(|wanted| *wanted != id);
            if claim.disposition == Disposition::Blocked {
                settled.blocked.push(id);
            } else if let Err(reason) = claim.verify(spec_dir, changed) {
                settled.open.push(OpenFinding { id, reason });
            } else {
                settled.verified.push(id);
            }
        }
        let reason = format!("`{}` has no entry for it", Review::RESOLUTION_FILE);
        settled.open.extend(required.into_iter().map(|id| OpenFinding { id, reason: reason.clone() }));
        let declared_blocked = self.status.is_some_and(|status| status.eq_ignore_ascii_case("blocked"));
        settled.any_blocked = declared_blocked || !settled.blocked.is_empty();
        settled.all_verified = !settled.any_blocked && settled.open.is_empty();
        settled
    }
}

impl Claim {
    fn verify(&self, spec_dir: &Path, changed: &HashSet<PathBuf>) -> Result<(), String> {
        if self.paths.is_empty() && self.artifacts.is_empty() && self.assertions.is_empty() {
            return Err("it cites no proof: give `paths`, `artifacts` or `assertions`".to_owned());
        }
        if let Some(path) = self.paths.iter().find(|path| !changed.contains(&normalize(Path::new(path)))) {
            return Err(format!("`{path}` is not among the changed paths"));
        }
        for artifact in &self.artifacts {
            evidence(spec_dir, artifact)?;
        }
        self.assertions.iter().try_for_each(|assertion| assertion.verify(spec_dir))
    }
}

impl Assertion {
    fn verify(&self, spec_dir: &Path) -> Result<(), String> {
        let Self { file, pointer, equals } = self;
        let data: Value = read_json(&evidence(spec_dir, file)?)?.unwrap_or_default();
        let found =
            pointer.split('.').filter(|step| !step.is_empty()).try_fold(&data, |value, step| match value {
                Value::Array(items) => items.get(step.parse::<usize>().ok()?),
                other => other.get(step),
            });
        // JSON has one kind of number, so `0` and `0.0` are the same.
        let same_number =
            |found: &Value| (found.is_f64() || equals.is_f64()) && found.as_f64() == equals.as_f64();
        match found {
            Some(found) if found == equals || same_number(found) => Ok(()),
            Some(found) => Err(format!("`{pointer}` in `{file}` is {found}, not {equals}")),
            None => Err(format!("`{file}` has nothing at `{pointer}`")),
        }
    }
}

/// A file in the spec folder that can serve as proof, which the review's own records cannot.
fn evidence(spec_dir: &Path, name: &str) -> Result<PathBuf, String> {
    let file = inside(spec_dir, name).filter(|file| file.is_file());
    let file = file.ok_or_else(|| format!("`{name}` is not a file under the spec folder"))?;
    if [Review::FILE, Review::RESOLUTION_FILE, Settlement::FILE].iter().any(|own| file == spec_dir.join(own))
    {
        return Err(format!("`{name}` is a record of the review itself, not proof"));
    }
    Ok(file)
}

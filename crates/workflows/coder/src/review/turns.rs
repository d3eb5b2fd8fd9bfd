use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use workhorse_engine::prelude::*;

use crate::shared::findings::{Kind, Raised};
use crate::shared::schemas::Rigor;
use crate::shared::story::StoryVars;

/// Below this, a defect is a guess and would cost a round of fixes for nothing.
const CONFIDENT: u32 = 80;

/// The variables of the three judging prompts.
#[derive(Serialize)]
pub(crate) struct UnderReview {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
    pub(crate) affected_repo_paths: Vec<PathBuf>,
    pub(crate) changes: Vec<RepoChanges>,
}

impl UnderReview {
    pub(crate) fn new(at: &Paths, story: StoryVars, mut changes: Vec<RepoChanges>) -> Self {
        for repo in &mut changes {
            repo.path = at.absolute(&repo.path);
        }
        Self { story, affected_repo_paths: changes.iter().map(|repo| repo.path.clone()).collect(), changes }
    }
}

/// What is to be reviewed in one repository.
#[derive(Serialize, Deserialize)]
pub(crate) struct RepoChanges {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    /// The commit to compare with; empty if there is none yet.
    pub(crate) base: String,
    pub(crate) changed: Vec<String>,
    pub(crate) earlier_commits: Vec<String>,
}

#[turn(prompt = "code-review", reply = Defects, power = "medium", stub = Defects::default())]
pub(crate) struct CodeReview<'a> {
    #[serde(flatten)]
    pub(crate) work: UnderReview,
    pub(crate) branch: &'a str,
    pub(crate) pr_number: Option<u64>,
}

pub(crate) type Defects = Pass<Defect>;

#[turn(prompt = "code-reuse", reply = Duplicates, power = "high", stub = Duplicates::default())]
pub(crate) struct CodeReuse {
    #[serde(flatten)]
    pub(crate) work: UnderReview,
}

pub(crate) type Duplicates = Pass<Duplicate>;

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Pass<F> {
    status: PassStatus,
    #[serde(default = "Vec::<F>::new")]
    findings: Vec<F>,
    /// The result in a sentence or two.
    #[serde(default)]
    findings_summary: String,
}

impl<F> Default for Pass<F> {
    fn default() -> Self {
        Self { status: PassStatus::Clean, findings: Vec::new(), findings_summary: String::new() }
    }
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum PassStatus {
    /// You list at least one.
    Findings,
    /// You read the changes and have none.
    Clean,
    /// There was no code to read.
    Skipped,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Spot {
    /// The repository's folder name.
    #[serde(default)]
    repo: String,
    /// The path from that repository's root.
    file: String,
    #[serde(default)]
    line: Option<u32>,
    /// What is wrong, and what shows it.
    issue: String,
    required_fix: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Defect {
    #[serde(flatten)]
    spot: Spot,
    /// How sure you are that it is real, from 0 to 100.
    score: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Duplicate {
    #[serde(flatten)]
    spot: Spot,
    category: Category,
    severity: Severity,
}

#[derive(Serialize, Deserialize, JsonSchema)]
enum Category {
    /// The same logic stands in two places.
    #[serde(rename = "Code Duplication")]
    CodeDuplication,
    /// An existing helper or dependency does this.
    #[serde(rename = "Missed Utility")]
    MissedUtility,
}

impl<F> Pass<F> {
    fn show(&self, f: &mut fmt::Formatter, line: impl Fn(&F) -> Option<String>) -> fmt::Result {
        let lines: Vec<String> = self.findings.iter().filter_map(line).collect();
        match lines.as_slice() {
            [] if self.status == PassStatus::Skipped => write!(f, "Skipped. {}", self.findings_summary),
            [] => write!(f, "No findings. {}", self.findings_summary),
            lines => write!(f, "{}\n\n{}", self.findings_summary, lines.join("\n")),
        }
    }
}

impl Defects {
    /// A pull request's comment on the confident findings in the wanted repositories, if there are any.
    pub(super) fn comment(&self, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
        let found = self.findings.iter().filter(|it| it.score >= CONFIDENT && is_wanted(&it.spot.repo));
        let lines: Vec<String> = found.map(|defect| format!("- {}", defect.spot)).collect();
        (!lines.is_empty()).then(|| format!("An agent's code review found:\n\n{}", lines.join("\n")))
    }
}

impl fmt::Display for Defects {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.show(f, |defect| (defect.score >= CONFIDENT).then(|| format!("- {}", defect.spot)))
    }
}

impl fmt::Display for Duplicates {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.show(f, |duplicate| Some(format!("- {:?}: {}", duplicate.severity, duplicate.spot)))
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let repo = if self.repo.is_empty() { String::new() } else { format!(" in {}", self.repo) };
        write!(f, "`{}{line}`{repo}: {} Fix: {}", self.file, self.issue, self.required_fix)
    }
}

#[turn(
    prompt = "review-implementation",
    reply = Judged,
    power = "high",
    check = Self::is_consistent,
    stub = Judged { status: Verdict::Approved, findings: Vec::new(), notes: String::new() }
)]
pub(crate) struct ReviewImplementation {
    #[serde(flatten)]
    pub(crate) work: UnderReview,
    pub(crate) rigor: Rigor,
    pub(crate) code_review_result: String,
    pub(crate) code_reuse_result: String,
    pub(crate) changed_expectations: Vec<String>,
    pub(crate) instruction_paths: Vec<PathBuf>,
}

impl ReviewImplementation {
    #[expect(clippy::unused_self, reason = "a turn's check is a method")]
    fn is_consistent(&self, judged: &Judged) -> Result<(), String> {
        let required = judged.required().count();
        let ids: BTreeSet<&str> = judged.required().map(|finding| finding.id.as_str()).collect();
        match judged.status {
            Verdict::Approved if required > 0 => Err("`approved` cannot list a Critical or Major finding"),
            Verdict::NeedsChanges if required == 0 => {
                Err("`needs_changes` must list a Critical or Major finding")
            }
            _ if ids.len() < required || ids.iter().any(|id| id.is_empty() || id.trim() != *id) => {
                Err("each finding needs an id of its own: `Finding 1`, `Finding 2` and so on")
            }
            Verdict::Approved | Verdict::NeedsChanges | Verdict::Blocked => Ok(()),
        }
        .map_err(Into::into)
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Judged {
    pub(super) status: Verdict,
    #[serde(default)]
    findings: Vec<Finding>,
    /// The verdict in two sentences; if blocked, the question for a person.
    #[serde(default)]
    pub(super) notes: String,
}

impl Judged {
    pub(super) fn required(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity != Severity::Minor)
    }

    /// For code to run. The others are among them as remarks, so that each has the number that the reviewer gave it.
    pub(super) fn to_run(&self) -> Vec<Raised> {
        let raise = |it: &Finding| Raised {
            kind: if it.has_command() && it.severity != Severity::Minor {
                Kind::Behaviour
            } else {
                Kind::Taste
            },
            text: format!("{} {}", it.issue, it.required_fix).trim().to_owned(),
            file: String::new(),
            command: it.command.clone(),
        };
        self.findings.iter().map(raise).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    /// There is no Critical or Major finding.
    Approved,
    /// There is at least one.
    NeedsChanges,
    /// Only a person can say what is right.
    Blocked,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct Finding {
    /// `Finding 1`, `Finding 2` and so on, as in the review.
    pub(super) id: String,
    severity: Severity,
    /// The file and line, or the criterion.
    #[serde(default)]
    target: String,
    issue: String,
    /// The change that would close it, precisely enough to act on.
    #[serde(default)]
    required_fix: String,
    /// For wrong behaviour: a shell script that fails while the defect is there, and exits with 0 once it is fixed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    command: String,
}

impl Finding {
    pub(super) fn has_command(&self) -> bool {
        !self.command.trim().is_empty()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { id, severity, target, issue, required_fix, .. } = self;
        write!(f, "- {id} ({severity:?}), {target}: {issue}\n  Required fix: {required_fix}")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Severity {
    /// Wrong results, lost data or a security hole.
    Critical,
    /// It should not be merged like this.
    Major,
    /// Worth saying, and no reason to hold the work.
    Minor,
}

#[turn(prompt = "apply-review", reply = Applied, power = "high", stub = Applied::default())]
pub(crate) struct ApplyReview<'a> {
    #[serde(flatten)]
    pub(crate) story: StoryVars,
    pub(crate) review_notes: &'a str,
    pub(crate) operator_feedback: &'a str,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Applied {
    pub(super) status: ApplyStatus,
    /// What you changed; if blocked, the question for a person.
    #[serde(default)]
    pub(super) notes: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum ApplyStatus {
    /// You made the changes.
    #[default]
    Applied,
    /// The code already does all that is asked.
    NoChangesNeeded,
    /// Part of it needs a person's decision.
    Blocked,
}

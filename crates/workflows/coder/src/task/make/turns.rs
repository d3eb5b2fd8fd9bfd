use std::path::PathBuf;

use workhorse_engine::prelude::*;
use workhorse_kit::conventional::Kind;

use super::brief::{Briefing, UnderReview};
use crate::shared::findings::{Answer, Kind as FindingKind, Raised, check_raised};
use crate::shared::trial::{Criterion, check_criteria};

/// What both agents are told of what is wanted.
#[derive(Serialize)]
pub(crate) struct Wanted {
    pub(crate) request: String,
    /// What was asked for earlier on this branch, and is built.
    pub(crate) earlier_requests: Vec<String>,
    /// The builder's questions, each with its answer.
    pub(crate) answers: Vec<String>,
    /// The criteria of the earlier requests.
    pub(crate) kept: Vec<Criterion>,
    pub(crate) dir: PathBuf,
}

#[turn(prompt = "task-build", reply = Built, power = "high", check = Self::is_whole, stub = Built::stub())]
pub(crate) struct TaskBuild<'a> {
    #[serde(flatten)]
    pub(crate) wanted: Wanted,
    #[serde(flatten)]
    pub(crate) briefing: Briefing,
    /// The commit that the work starts from.
    pub(crate) start: &'a str,
    /// What stands between the work so far and a pass.
    pub(crate) problems: &'a str,
    /// The criteria of its last reply.
    pub(crate) criteria: &'a [Criterion],
    /// The rest of that reply, for a builder whose conversation is lost.
    pub(crate) last: Option<&'a Built>,
    /// Whether the work has criteria of its own, which a mere merge has not.
    pub(crate) needs_criteria: bool,
}

impl TaskBuild<'_> {
    fn is_whole(&self, built: &Built) -> Result<(), String> {
        match built.status {
            BuildStatus::Question | BuildStatus::Blocked if built.notes.trim().is_empty() => {
                Err("put the question, or what blocks you, in `notes`".into())
            }
            BuildStatus::Question | BuildStatus::Blocked => Ok(()),
            BuildStatus::Done if built.kind.is_none() || built.subject.trim().is_empty() => {
                Err("`done` needs a `kind` and a `subject`".into())
            }
            BuildStatus::Done if built.criteria.is_empty() && !self.needs_criteria => Ok(()),
            BuildStatus::Done => check_criteria(&built.criteria),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Built {
    pub(super) status: BuildStatus,
    /// The kind of change.
    #[serde(default)]
    pub(super) kind: Option<Kind>,
    /// The commit's first line, in at most 60 characters and without the kind.
    #[serde(default)]
    pub(super) subject: String,
    /// The rest of the commit's message: why the change is made, in one to three plain sentences.
    #[serde(default)]
    pub(super) body: String,
    /// All the criteria of this request, also those that you have given before.
    #[serde(default)]
    pub(super) criteria: Vec<Criterion>,
    /// Each choice that the request left open and that its author might have made otherwise. Usually few or none.
    #[serde(default)]
    pub(super) assumptions: Vec<String>,
    /// Only for a reviewer's findings that you do not fix.
    #[serde(default)]
    pub(super) answers: Vec<Answer>,
    /// Only for criteria of earlier requests that this one overturns: the text of each.
    #[serde(default)]
    pub(super) overturns: Vec<String>,
    /// The question, what blocks you, or why an old test has to demand less. Otherwise leave it out.
    #[serde(default)]
    pub(super) notes: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum BuildStatus {
    /// The change is in the working tree, and you have seen its proofs pass.
    #[default]
    Done,
    /// You cannot choose between readings of the request that lead to different products.
    Question,
    /// It cannot be done here, or it is done already.
    Blocked,
}

impl Built {
    fn stub() -> Self {
        let criteria = vec![Criterion { text: "It works.".into(), proof: "true".into() }];
        Self { kind: Some(Kind::Feat), subject: "a change".into(), criteria, ..Self::default() }
    }

    pub(super) fn changes_behaviour(&self) -> bool {
        matches!(self.kind, Some(Kind::Feat | Kind::Fix))
    }
}

#[turn(prompt = "task-respond", reply = Responded, power = "high", check = Self::is_whole, stub = Responded::default())]
pub(crate) struct TaskRespond<'a> {
    #[serde(flatten)]
    pub(crate) wanted: Wanted,
    #[serde(flatten)]
    pub(crate) briefing: Briefing,
    /// The pull request's head, and the commit at which it leaves its base.
    pub(crate) start: &'a str,
    pub(crate) base: &'a str,
    pub(crate) problems: &'a str,
    pub(crate) criteria: &'a [Criterion],
    /// How many the request lists.
    pub(crate) points: usize,
    /// The numbers of those that may go without a reply.
    #[serde(skip)]
    pub(crate) cover_notes: &'a [usize],
}

impl TaskRespond<'_> {
    fn is_whole(&self, responded: &Responded) -> Result<(), String> {
        let Responded { replies, kind, subject, criteria, .. } = responded;
        let mut numbers: Vec<_> = replies.iter().map(|reply| reply.point).collect();
        numbers.extend(self.cover_notes.iter().filter(|note| replies.iter().all(|it| it.point != **note)));
        numbers.sort_unstable();
        if !numbers.into_iter().eq(1..=self.points) {
            Err(format!("give exactly one of `replies` for each point from 1 to {}", self.points))
        } else if replies.iter().any(|reply| reply.text.trim().is_empty()) {
            Err("each of `replies` needs a `text`".into())
        } else if replies.iter().all(|reply| reply.handling != Handling::Fixed) {
            Ok(())
        } else if kind.is_none() || subject.trim().is_empty() {
            Err("a point that is `fixed` needs a `kind` and a `subject` for the commit".into())
        } else if criteria.is_empty() && !matches!(kind, Some(Kind::Feat | Kind::Fix)) {
            Ok(())
        } else {
            check_criteria(criteria)
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Responded {
    /// One for each point. A cover note may go without.
    replies: Vec<Reply>,
    /// The kind of change. This and all below are only for when a point is `fixed`.
    #[serde(default)]
    kind: Option<Kind>,
    /// The commit's first line, in at most 60 characters and without the kind.
    #[serde(default)]
    subject: String,
    /// The rest of the commit's message: why the change is made, in one to three plain sentences.
    #[serde(default)]
    body: String,
    /// One for each behaviour that your fixes change, also those that you have given before.
    #[serde(default)]
    criteria: Vec<Criterion>,
    /// Only for a numbered finding that you do not fix.
    #[serde(default)]
    answers: Vec<Answer>,
    /// Only for earlier criteria that a point overturns: the text of each.
    #[serde(default)]
    overturns: Vec<String>,
    /// Why an old test has to demand less. Otherwise leave it out.
    #[serde(default)]
    notes: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reply {
    /// The point's number.
    pub(crate) point: usize,
    pub(crate) handling: Handling,
    /// What the reviewer will read: what you changed, your reason, or your question. One to three plain sentences.
    pub(crate) text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Handling {
    /// The change is in the working tree.
    Fixed,
    /// It calls for no change, or the change would be wrong.
    Answered,
    /// You need the reviewer's word first.
    Asked,
}

impl Responded {
    pub(super) fn into_parts(self) -> (Vec<Reply>, Built) {
        let Self { replies, kind, subject, body, criteria, answers, overturns, notes } = self;
        (replies, Built { kind, subject, body, criteria, answers, overturns, notes, ..Built::default() })
    }
}

#[turn(prompt = "task-review", reply = Review, power = "review", check = Self::is_consistent, stub = Review::default())]
pub(crate) struct TaskReview<'a> {
    #[serde(flatten)]
    pub(crate) wanted: Wanted,
    #[serde(flatten)]
    pub(crate) change: UnderReview,
    /// The copy of the code as it was.
    pub(crate) before: PathBuf,
    /// Each criterion with its proof, and what that does without the change.
    pub(crate) proofs: Vec<String>,
    pub(crate) assumptions: &'a [String],
    /// The hunks that can be undone with nothing failing.
    pub(crate) unchecked: &'a [String],
    /// What else code has noticed.
    pub(crate) noticed: Vec<String>,
    /// A list of what only the request's own words can excuse.
    pub(crate) doubt: String,
    /// Its own findings that the builder contests.
    pub(crate) disputed: String,
}

impl TaskReview<'_> {
    #[expect(clippy::unused_self, reason = "a turn's check is a method")]
    fn is_consistent(&self, review: &Review) -> Result<(), String> {
        if review.status == ReviewStatus::NeedsChanges
            && review.findings.iter().all(|it| it.kind == FindingKind::Taste)
        {
            return Err("`needs_changes` needs a finding of the kind `behaviour` or `unasked`".into());
        }
        check_raised(&review.findings)
    }
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Review {
    status: ReviewStatus,
    #[serde(default)]
    pub(super) findings: Vec<Raised>,
    /// Only if you are asked to confirm something above: whether you do.
    #[serde(default)]
    pub(super) confirmed: bool,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ReviewStatus {
    /// You have no finding, or only those of taste.
    #[default]
    Approved,
    /// You have one about behaviour, or about a change that nobody asked for.
    #[serde(alias = "findings")]
    NeedsChanges,
}

use std::collections::BTreeSet;
use std::fmt;

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::findings::Findings;
use workhorse_kit::repair::Attempts;

use super::grounding::{Survey, check_grounding, survey};
use super::turns::{BookVars, DocumentStory, Documented, Opinion, ReviewDocumentation, Writing};
use crate::shared::changes::{code_digest, given_baseline};
use crate::shared::paths::STACK_MANIFEST;
use crate::shared::schemas::Rigor;
use crate::shared::story::Story;
use crate::shared::work::Work;

const GROUNDING_REPAIRS: u32 = 3;
const REVIEW_REPAIRS: u32 = 3;
/// How many findings one turn is given.
const MOST_FINDINGS: usize = 200;

/// Merges a story's change into the feature book, and checks the book against the code. Commits nothing.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Docs {
    /// The story's slug.
    #[param(default)]
    story: String,
    /// The story's epic. Default: the first that has the story.
    #[param(default)]
    epic: String,
    /// With `lean`, the pages are checked by code alone.
    #[param(default)]
    rigor: Rigor,
    /// The file that says how to start the product, which no page has to cite.
    #[param(default = STACK_MANIFEST.into())]
    qa_stack_manifest: String,
    /// Unfinished work to leave out, as a calling flow recorded it.
    #[param(default, internal)]
    preexisting: Baseline,
    /// The revision that changes are measured from.
    #[param(default = "HEAD")]
    diff_base: String,

    /// The digest of the code, which no turn of this flow may change.
    #[memory]
    code: String,
    /// The writer's last reply.
    #[memory]
    written: Documented,
    /// The nodes that the writer has named, in any attempt.
    #[memory]
    named: BTreeSet<String>,
    /// How many findings the last check had.
    #[memory]
    failures: usize,
    #[memory]
    grounding_laps: Attempts,
    #[memory]
    review_laps: Attempts,
}

#[flow(output = DocsEnd, ambient("docs_path", "workspace_file"))]
impl Docs {
    #[stub(Work::stub())]
    fn setup(&self, at: &Paths) -> Result<Work> {
        Ok(Work {
            story: Story::find(at, &self.story, &self.epic)?,
            baseline: given_baseline(at, &self.preexisting, &self.diff_base)?,
            manifest: self.qa_stack_manifest.clone(),
        })
    }

    async fn start(&mut self, cx: &mut Cx, work: &Work) -> Next<Self> {
        self.code = cx.node(code_digest(&work.baseline)).await?;
        goto!(document { gate_notes: String::new(), review_notes: String::new() })
    }

    async fn document(
        &mut self,
        cx: &mut Cx,
        work: &Work,
        gate_notes: String,
        review_notes: String,
    ) -> Next<Self> {
        let Some(Survey { features_root, changes, ungrounded }) = cx.node(survey(work)).await? else {
            return done(DocsEnd::NotApplicable);
        };
        let book = BookVars::new(cx, &work.story, &features_root, changes);
        let turn = DocumentStory { book, obligations: ungrounded, gate_notes, review_notes };
        self.written = work.story.write(cx, turn, &work.story.docs_root).await?;
        self.named.extend(self.written.nodes.drain(..));
        match self.written.status {
            Writing::Documented | Writing::NotRequired => goto!(verify),
            Writing::Blocked => done(DocsEnd::Blocked { notes: self.written.notes.clone() }),
        }
    }

    // An attempt that follows real progress is free, so a large change is not cut off while it converges.
    async fn verify(&mut self, cx: &mut Cx, work: &Work) -> Next<Self> {
        let claimed = self.written.status == Writing::Documented;
        let findings = cx.node(check_grounding(work, &self.named, claimed, &self.code)).await?;
        let before = std::mem::replace(&mut self.failures, findings.0.len());
        if findings.is_empty() {
            return match self.rigor {
                Rigor::Full => goto!(review),
                Rigor::Lean => done(DocsEnd::Passed { notes: self.written.notes.clone() }),
            };
        }
        if self.failures >= before && !self.grounding_laps.take(GROUNDING_REPAIRS) {
            return done(DocsEnd::Blocked {
                notes: format!("The book still fails its check:\n\n{}", first_of(findings)),
            });
        }
        goto!(document { gate_notes: first_of(findings), review_notes: String::new() })
    }

    async fn review(&mut self, cx: &mut Cx, work: &Work) -> Next<Self> {
        let Survey { features_root, changes, .. } = cx.node(survey(work)).await?.unwrap_or_default();
        let turn = ReviewDocumentation {
            book: BookVars::new(cx, &work.story, &features_root, changes),
            author_status: self.written.status,
            author_notes: &self.written.notes,
            nodes: &self.named,
        };
        let review = work.story.turn_with(cx, turn, |ask| ask.in_dir(&work.story.docs_root)).await?;
        match review.status {
            Opinion::Approved if cx.node(code_digest(&work.baseline)).await? != self.code => goto!(verify),
            Opinion::Approved => done(DocsEnd::Passed { notes: review.notes }),
            Opinion::Revise if self.review_laps.take(REVIEW_REPAIRS) => {
                goto!(document { gate_notes: String::new(), review_notes: review.notes })
            }
            Opinion::Revise | Opinion::Blocked => done(DocsEnd::Blocked { notes: review.notes }),
        }
    }

    fn labels(&self) -> Labels {
        [("work_id", self.story.clone())].into()
    }
}

fn first_of(mut findings: Findings) -> String {
    match findings.0.drain(findings.0.len().min(MOST_FINDINGS)..).count() {
        0 => findings.to_string(),
        more => format!("{findings}\n- and {more} more, which the next check will name"),
    }
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum DocsEnd {
    Passed { notes: String },
    NotApplicable,
    Blocked { notes: String },
}

impl fmt::Display for DocsEnd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Passed { .. } => {
                write!(
                    f,
                    "The book describes the story's change, and is not committed. Next: run the `qa` flow."
                )
            }
            Self::NotApplicable => {
                write!(f, "This repository keeps no book, so there is nothing to document.")
            }
            Self::Blocked { notes } => write!(f, "The story could not be documented. {notes}"),
        }
    }
}

//! Asking the operator: a block goes to a resolver turn while its budget lasts, and then to a person.
//!
//! ```
//! use workhorse_engine::prelude::*;
//! use workhorse_kit::gate::{Answer, Block, Nobody, OperatorGate};
//!
//! async fn ask_a_person(cx: &mut Cx, reason: String) -> Result<Option<Answer>> {
//!     let block = Block::new(1, "deploy", reason, "deploy.md");
//!     cx.flow(OperatorGate::new(block, Nobody)).await
//! }
//! ```

mod acceptance;
mod history;
mod opening;
mod resolver;
mod sources;

use std::path::PathBuf;

pub use workhorse_engine::gate::Opening;
use workhorse_engine::prelude::*;

pub use self::acceptance::Acceptance;
use self::history::{mark_consumed, question, read_answer, record_resolution};
use self::opening::opening;
pub use self::resolver::{Authority, Decision, Nobody, Resolution, Resolver, Source};
use self::sources::check_sources;

/// Who is asked first when work is blocked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OperatorMode {
    /// An agent looks for the answer, and a person is asked only if it finds none.
    #[default]
    Auto,
    /// A person is asked at once.
    #[serde(alias = "operator")]
    Human,
}

/// What happens when it takes a person to answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unanswered {
    /// Ask, and wait.
    #[default]
    Wait,
    /// Ask, and return. The caller waits later, with [`TakeAnswer`].
    Park,
    /// Return without asking.
    End,
}

/// Why work cannot go on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Block {
    /// Counts from 1 within one resolver budget. The caller keeps the count and never resets it, or
    /// repairs and answers would feed each other for ever.
    pub number: u32,
    /// The stage that is blocked. A plain question has none.
    pub stage: String,
    /// What stands in the way.
    pub reason: String,
    /// The question file, from the repository's root if it is inside it.
    pub file: PathBuf,
}

impl Block {
    /// The block with this `number`, to be asked about in `file`.
    pub fn new(number: u32, stage: &str, reason: impl Into<String>, file: impl Into<PathBuf>) -> Self {
        Self { number, stage: stage.into(), reason: reason.into(), file: file.into() }
    }

    /// A plain question, where nothing is broken. It is shown with no number, and offers no `retry`.
    pub fn question(number: u32, question: impl Into<String>, file: impl Into<PathBuf>) -> Self {
        Self::new(number, "", question, file)
    }

    fn is_question(&self) -> bool {
        self.stage.is_empty()
    }
}

/// What an operator, or a resolver, said.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer {
    /// The answer to this block alone.
    pub text: String,
    /// How far it reaches.
    pub scope: Scope,
}

/// How far an answer reaches.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// It concerns the work at hand.
    #[default]
    Story,
    /// It changes what the epic's other stories should be.
    Epic,
}

/// Gets a block answered. It gives `None` only when `unanswered` is not [`Unanswered::Wait`].
#[flow]
pub struct OperatorGate<R: Resolver> {
    block: Block,
    resolver: R,
    #[param(default)]
    mode: OperatorMode,
    #[param(default)]
    unanswered: Unanswered,
    /// What a person is asked, and may choose from. Default: what the resolver proposes.
    #[param(default)]
    opening: Option<Opening>,

    /// When the resolver's turn began, in nanoseconds from the Unix epoch. What is written later is no source.
    #[memory]
    began: Option<i64>,
}

#[flow(output = Option<Answer>)]
impl<R: Resolver> OperatorGate<R> {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        if self.mode == OperatorMode::Auto && self.block.number <= R::TURNS {
            self.began = i64::try_from(cx.now()?.as_nanosecond()).ok().filter(|_| !R::FIXES);
            goto!(resolve)
        } else {
            goto!(ask { attempt: None })
        }
    }

    async fn resolve(&mut self, cx: &mut Cx) -> Next<Self> {
        let resolution = self.resolver.resolve(cx, &self.block).await?;
        let resolution = cx.node(check_sources(&resolution, self.began)).await?;
        if cx.node(record_resolution(&self.block, &resolution, R::AUTHORITY)).await? {
            info!("the resolver answered block {} of `{}`", self.block.number, self.block.stage);
            done(Some(Answer { text: resolution.answer, scope: resolution.scope }))
        } else {
            goto!(ask { attempt: Some(resolution) })
        }
    }

    async fn ask(&mut self, cx: &mut Cx, attempt: Option<Resolution>) -> Next<Self> {
        let opening = self.opening.clone().unwrap_or_else(|| opening(&self.block, attempt.as_ref()));
        let question = question(&opening, &self.block, attempt.as_ref(), R::REPLANS, cx.paths());
        let gate = Gate::ask(&self.block.file, question);
        match self.unanswered {
            Unanswered::Wait => goto!(consume, after = gate),
            Unanswered::Park => cx.arm(&gate).and_then(|_| done(None)),
            Unanswered::End => done(None),
        }
    }

    async fn consume(&mut self, cx: &mut Cx) -> Next<Self> {
        done(Some(consume(cx, &self.block.file).await?))
    }
}

/// Waits on a question that was parked, and takes its answer.
#[flow]
pub struct TakeAnswer {
    file: PathBuf,
}

#[flow(output = Answer)]
impl TakeAnswer {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(consume, after = Gate::armed(&self.file))
    }

    async fn consume(&mut self, cx: &mut Cx) -> Next<Self> {
        done(consume(cx, &self.file).await?)
    }
}

/// The answer is journaled before the file is marked, since marking resets its scope.
async fn consume(cx: &mut Cx, file: &std::path::Path) -> Result<Answer> {
    let answer = cx.node(read_answer(file)).await?;
    cx.node(mark_consumed(file)).await?;
    Ok(answer)
}

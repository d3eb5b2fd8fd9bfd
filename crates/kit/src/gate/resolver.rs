//! The turn that tries to answer a block before a person is asked.

use serde::de::DeserializeOwned;
use workhorse_engine::prelude::*;

use super::{Block, Scope};

/// A workflow's way to answer its own blocks.
#[expect(async_fn_in_trait, reason = "flows run on one thread, so their futures need not be `Send`")]
pub trait Resolver: Serialize + DeserializeOwned + 'static {
    /// How many blocks it may try, by [`Block::number`].
    const TURNS: u32;
    /// What it may answer from.
    const AUTHORITY: Authority;
    /// Whether the caller acts on [`Scope::Epic`], so that the question should offer it.
    const REPLANS: bool = false;
    /// Whether it fixes the fault itself, which the caller checks again. It may then cite what it has edited.
    const FIXES: bool = false;

    /// Takes the turn. It reads the question file and never writes it.
    async fn resolve(&self, cx: &mut Cx, block: &Block) -> Result<Resolution>;
}

/// The resolver of a question that only a person can answer.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Nobody;

impl Resolver for Nobody {
    const TURNS: u32 = 0;
    const AUTHORITY: Authority = Authority::Cite;

    async fn resolve(&self, _: &mut Cx, _: &Block) -> Result<Resolution> {
        Ok(Resolution::default())
    }
}

/// What a resolver may answer from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Authority {
    /// Only what is written down.
    Cite,
    /// That, or a reversible choice within scope, stated as an assumption.
    Choose,
}

/// A resolver's reply.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Resolution {
    #[expect(missing_docs, reason = "the agent is shown the variants' own")]
    pub decision: Decision,
    /// The decision, in words that the blocked agent can act on; or what a person must supply.
    pub answer: String,
    #[serde(default)]
    #[expect(missing_docs, reason = "the agent is shown the variants' own")]
    pub scope: Scope,
    /// The written sources that the answer rests on.
    #[serde(default)]
    pub grounded: Vec<Source>,
    /// What you chose or assumed without a source.
    #[serde(default)]
    pub assumptions: Vec<String>,
    /// Where you looked, so that a person need not look there again.
    #[serde(default)]
    pub tried: Vec<String>,
    /// If you escalate: what must be decided, as one short question.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub question: String,
    /// If you escalate: up to four answers to choose from, the one that you recommend first. Each is a sentence
    /// that the blocked agent can act on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

/// Whether a resolver has an answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The work can go on with your answer.
    Answered,
    /// A person must answer.
    #[default]
    Escalated,
}

/// A written source.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Source {
    /// Its path, absolute or from the repository's root, with no line number.
    pub file: String,
    /// The words in it that settle the question.
    #[serde(default)]
    pub quote: String,
}

impl Resolution {
    /// Whether the run may act on it. Its sources must have been checked.
    pub(super) fn stands(&self, authority: Authority) -> bool {
        let cited = !self.grounded.is_empty();
        let chosen =
            authority == Authority::Choose && self.assumptions.iter().any(|it| !it.trim().is_empty());
        self.decision == Decision::Answered && !self.answer.trim().is_empty() && (cited || chosen)
    }
}

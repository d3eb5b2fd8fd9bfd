//! The stages that a piece of work goes through. A story, a lane and a backlog fix all take theirs from here.

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::gate::OperatorMode;

use super::Build;
use crate::checks::Checks;
use crate::dev::Dev;
use crate::docs::Docs;
use crate::land::{Land, Made, Subject, fold_status};
use crate::qa::Qa;
use crate::review::Review;
use crate::shared::branches::Branch;
use crate::shared::paper::put_paper_away;
use crate::shared::schemas::{Rigor, TargetEnv};
use crate::shared::story::Story;
use crate::shared::work::Work;

/// The run's params that every story is built by.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub(crate) lanes_dir: String,
    pub(crate) qa_stack_manifest: String,
    pub(crate) operator_mode: OperatorMode,
    pub(crate) target_env: TargetEnv,
    pub(crate) rigor: Rigor,
}

/// One piece of work, and how it is to be built.
pub(crate) struct Stages {
    terms: Terms,
    pub(crate) work: Work,
    /// With none, every repository stays where it is.
    branch: Option<Branch>,
}

impl Terms {
    /// All the stages of a story, in order.
    pub(crate) fn build(&self, story: Story, branch: Branch, baseline: Baseline) -> Build {
        let build = Build::new(story, branch, baseline, self.qa_stack_manifest.clone());
        build.with_operator_mode(self.operator_mode).with_target_env(self.target_env).with_rigor(self.rigor)
    }

    pub(crate) fn stages(self, story: Story, branch: Option<Branch>, baseline: Baseline) -> Stages {
        Stages {
            work: Work { story, baseline, manifest: self.qa_stack_manifest.clone() },
            terms: self,
            branch,
        }
    }
}

impl Stages {
    pub(crate) fn dev(&self) -> Dev {
        let (Work { story, baseline, manifest }, terms) = (self.work.clone(), &self.terms);
        let dev = Dev::new().with_story(story.slug).with_epic(story.epic).with_preexisting(baseline);
        let dev = dev
            .with_qa_stack_manifest(manifest)
            .with_rigor(terms.rigor)
            .with_target_env(terms.target_env)
            .with_operator_mode(terms.operator_mode);
        match &self.branch {
            Some(branch) => dev.with_branch(branch.name()),
            None => dev.with_switch_branch(false),
        }
    }

    pub(crate) fn review(&self) -> Review {
        let Work { story, baseline, .. } = self.work.clone();
        let review = Review::new().with_story(story.slug).with_epic(story.epic).with_preexisting(baseline);
        review.with_rigor(self.terms.rigor).with_operator_mode(self.terms.operator_mode)
    }

    pub(crate) fn docs(&self) -> Docs {
        let Work { story, baseline, manifest } = self.work.clone();
        let docs = Docs::new().with_story(story.slug).with_epic(story.epic).with_preexisting(baseline);
        docs.with_rigor(self.terms.rigor).with_qa_stack_manifest(manifest)
    }

    pub(crate) fn qa(&self) -> Qa {
        let (Work { story, baseline, manifest }, terms) = (self.work.clone(), &self.terms);
        let qa = Qa::new().with_story(story.slug).with_epic(story.epic).with_preexisting(baseline);
        let qa = qa
            .with_rigor(terms.rigor)
            .with_target_env(terms.target_env)
            .with_operator_mode(terms.operator_mode);
        qa.with_qa_stack_manifest(manifest).with_is_for_commit(true)
    }

    /// The test guard alone, for work that is committed without a proof.
    pub(crate) fn guard(&self) -> Checks {
        Checks::new(self.work.baseline.clone()).with_story(Some(self.work.story.clone()))
    }

    /// Before the commit: takes the plans, notes and evidence out of the tree, unless the rigor commits them.
    pub(crate) async fn put_paper_away(&self, cx: &mut Cx) -> Result<()> {
        match self.terms.rigor {
            Rigor::Lean => cx.node(put_paper_away(&self.work)).await,
            Rigor::Full => Ok(()),
        }
    }

    /// After the passed status is committed: the work's commits as they are to stay.
    pub(crate) async fn fold(&self, cx: &mut Cx, commits: Vec<Made>) -> Result<Vec<Made>> {
        match self.terms.rigor {
            Rigor::Lean => cx.node(fold_status(&commits)).await,
            Rigor::Full => Ok(commits),
        }
    }

    pub(crate) fn land(&self, subject: Subject) -> Land {
        Land::new(self.work.clone(), self.branch.clone(), subject)
    }
}

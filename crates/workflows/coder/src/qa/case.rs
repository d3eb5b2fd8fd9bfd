//! What QA is asked about.

use std::path::PathBuf;

use workhorse_engine::Turn;
use workhorse_engine::prelude::*;
use workhorse_kit::qa::SpecDir;

use crate::shared::paths;
use crate::shared::plan::Plan;
use crate::shared::qa_fixes::QaVars;
use crate::shared::schemas::TargetEnv;
use crate::shared::story::Story;
use crate::shared::work::Work;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Case {
    pub(super) work: Work,
    pub(super) target_env: TargetEnv,
    /// The folder of what QA has learnt across stories.
    pub(super) notes_dir: PathBuf,
}

impl Case {
    /// Its turns are given the repos that the plan names, not the whole workspace.
    pub(super) fn new(at: &Paths, mut work: Work, target_env: TargetEnv) -> Result<Self> {
        let services = Plan::read(at, &work.story)?.services;
        work.story.repo_dirs.retain(|dir| services.iter().any(|service| service.repo_dir == *dir));
        Ok(Self { work, target_env, notes_dir: at.portable(&paths::qa_notes(&paths::book(at)?)) })
    }

    /// The case of a dry run.
    pub(super) fn stub() -> Self {
        Self { work: Work::stub(), target_env: TargetEnv::Local, notes_dir: PathBuf::new() }
    }

    pub(super) fn story(&self) -> &Story {
        &self.work.story
    }

    pub(super) fn spec(&self, at: &Paths) -> SpecDir {
        self.story().spec(at)
    }

    pub(super) fn vars(&self, cx: &Cx) -> QaVars {
        QaVars::new(cx, self.story(), self.target_env)
    }

    /// The stack manifest, absolute.
    pub(super) fn manifest(&self, at: &Paths) -> PathBuf {
        at.absolute(self.story().docs_root.join(&self.work.manifest))
    }

    /// As [`Self::turn`], in the conversation of the story's writers.
    pub(super) async fn write<T: Turn>(&self, cx: &mut Cx, turn: T) -> Result<T::Reply> {
        self.story().write(cx, turn, &self.story().docs_root).await
    }

    /// Takes a turn in the docs root, which is where a plan's commands run.
    pub(super) async fn turn<T: Turn>(&self, cx: &mut Cx, turn: T) -> Result<T::Reply> {
        self.story().turn_with(cx, turn, |ask| ask.in_dir(&self.story().docs_root)).await
    }
}

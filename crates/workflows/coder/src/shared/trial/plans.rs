//! Running QA plans in the clean checkout.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_kit::clean::Commits;
use workhorse_kit::qa::plan::OwnProof;
use workhorse_kit::qa::run::Summary;
use workhorse_kit::qa::{SpecDir, Verdict};

use super::{Ids, Proofs};
use crate::shared::receipt::EvidenceDir;
use crate::shared::stack::{Afterwards, Ground, Started, run_qa_plan};
use crate::shared::story::Story;
use crate::shared::suites::{Chosen, Suites};
use crate::shared::work::Work;

pub(crate) struct Plans<'a>(pub(crate) &'a Suites<'a>);

impl Plans<'_> {
    /// Shows these commits with every service's dependencies, since a plan may run any of them.
    pub(crate) fn install(&self, commits: &Commits) -> Result<()> {
        let members = self.0.workspace.members().iter();
        let all: Chosen = members.map(|member| (member, member.project().services())).collect();
        self.0.install(commits, &all).map(drop)
    }

    pub(crate) fn ground(&self, story: &Story) -> Ground<'_> {
        self.ground_of(story.spec(self.0.at).repo())
    }

    pub(crate) fn ground_of(&self, docs_root: &Path) -> Ground<'_> {
        Ground::clean(self.0.at, docs_root, &self.0.checkout)
    }

    /// A story's spec folder in the working tree, with commands that run in the clean checkout.
    pub(crate) fn uncommitted(&self, story: &Story) -> SpecDir {
        let spec = story.spec(self.0.at);
        SpecDir::new(self.0.checkout.place(spec.repo()), spec.dir())
    }

    /// The same as the checkout has it, unless git ignores the specs.
    pub(crate) fn committed(&self, story: &Story) -> SpecDir {
        let loose = self.uncommitted(story);
        let committed = SpecDir::new(loose.repo(), self.0.checkout.place(loose.dir()));
        if committed.plan().is_file() { committed } else { loose }
    }

    /// Runs the plan in `home` on whatever the checkout holds, and throws the evidence away.
    pub(crate) fn run(&self, story: &Story, home: &SpecDir, manifest: &str) -> Result<Started<Summary>> {
        let temp_dir = EvidenceDir::new()?;
        let copy = home.copy_to(&temp_dir.path())?;
        self.ground(story).with_stack(manifest, Afterwards::Stop, |host| Ok(run_qa_plan(&copy, host)?))
    }

    /// As [`Self::run`], also if the product does not start: a scenario that holds even so has not used it.
    pub(crate) fn run_regardless(&self, story: &Story, home: &SpecDir, manifest: &str) -> Result<Summary> {
        if let Ok(summary) = self.run(story, home, manifest)? {
            return Ok(summary);
        }
        let temp_dir = EvidenceDir::new()?;
        Ok(run_qa_plan(&home.copy_to(&temp_dir.path())?, self.ground(story).host())?)
    }

    /// For a plan that passed where the agent worked, and `failed` here.
    pub(crate) fn only_in_the_working_tree(&self, failed: &impl Display) -> String {
        format!(
            "The QA plan passes in the working tree, and not on the commit. {}\n\n{} Whatever the product needs must be \
             committed, or be built by the plan, the stack manifest or the service's `setup` command.",
            self.0.checkout.in_users_terms(&failed.to_string()),
            self.0.left_out_note()
        )
    }
}

/// A story's QA plan, as the proofs of its criteria.
pub(super) struct Scenarios<'a> {
    pub(super) plans: &'a Plans<'a>,
    pub(super) work: &'a Work,
    pub(super) home: &'a SpecDir,
    pub(super) proofs: &'a BTreeMap<String, OwnProof>,
}

impl Proofs for Scenarios<'_> {
    fn ids(&self) -> Ids<'_> {
        self.proofs.keys().collect()
    }

    fn passing<'a>(&self, ids: &Ids<'a>) -> Result<Ids<'a>> {
        let run = self.plans.run_regardless(&self.work.story, self.home, &self.work.manifest)?;
        let passes = |id: &String| run.scenarios.get(id).is_some_and(|it| it.status == Verdict::Passed);
        let holds =
            |id: &&String| self.proofs.get(*id).is_some_and(|proof| proof.scenarios.iter().all(passes));
        Ok(ids.iter().copied().filter(holds).collect())
    }

    fn all_pass(&self) -> Result<bool> {
        let run = self.plans.run(&self.work.story, self.home, &self.work.manifest)?;
        Ok(run.is_ok_and(|run| run.status == Verdict::Passed))
    }

    fn must_run(&self, id: &str) -> Option<&'static str> {
        let hint =
            "If the criterion is about the text of the code, give its scenarios `mechanism: synthetic`.";
        self.proofs.get(id).is_some_and(|proof| proof.is_live).then_some(hint)
    }
}

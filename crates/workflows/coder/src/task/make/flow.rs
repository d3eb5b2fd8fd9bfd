use std::path::PathBuf;

use workhorse_engine::Conversation;
use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::clean::Commits;
use workhorse_kit::feedback;
use workhorse_kit::gate::{Block, Nobody, OperatorGate};
use workhorse_kit::git::Sha;
use workhorse_kit::repair::Attempts;

use super::brief::{brief_builder, brief_reviewer};
use super::nodes::{Candidate, commit_work, discard_edits};
use super::turns::{BuildStatus, Built, Handling, Reply, TaskBuild, TaskRespond, TaskReview, Wanted};
use crate::checks::Builder;
use crate::proof::{Criteria, ProveCriteria, Proved, Tried, Verdict};
use crate::shared::findings::{Findings, run_findings, settle_findings};
use crate::shared::refuted::Refuted;
use crate::shared::span::Span;
use crate::shared::text::some_of;
use crate::shared::topic::Topic;
use crate::shared::trial::Criterion;
use crate::task::job::{Job, Points, Tree};
use crate::task::one::{Ground, open_worktree, set_up};
use crate::task::receipt::{Account, Receipt, Shown};

/// How often the work goes back to its builder before the task fails.
const REPAIRS: u32 = 4;
const BUILDER: &str = "builder";
const REVIEWER: &str = "reviewer";
const BUILD_IT: &str = "Build what is missing, make each proof assert its criterion, and keep the old behaviour that \
    the request does not change. Where the work is right as it is, say why under `assumptions`.";
const PUT_THEM_BACK: &str = "Put back what the tests have lost, and fix the code. If the request changes what a test \
    checked, keep its input and assert the exact new outcome. If the request leaves no other way, say why in `notes`, and a \
    person decides.";

/// Has a builder make the change, proves it, has it reviewed, and sees the findings settled.
#[flow]
pub(crate) struct Make {
    job: Job,
    ground: Ground,
    baseline: Baseline,
    /// The user's own `repo_dir`.
    checkout: PathBuf,

    /// The builder's last word that it is done.
    #[memory]
    built: Option<Built>,
    /// Its last replies to the points of a pull request.
    #[memory]
    replies: Vec<Reply>,
    #[memory]
    candidate: Option<Candidate>,
    #[memory]
    findings: Findings,
    /// The criteria that the reviewer saw. With none, a review is still to come.
    #[memory]
    reviewed: Option<Vec<Criterion>>,
    /// The reviewer agrees that the request calls for what code could not decide.
    #[memory]
    is_confirmed: bool,
    /// The suspicions that it has judged. Any other calls for a new review.
    #[memory]
    judged: Vec<String>,
    /// The builder has been told that the tests are weaker, so that next time a person is asked.
    #[memory]
    is_warned: bool,
    /// The builder's questions, each with its answer.
    #[memory]
    answers: Vec<String>,
    /// How many things the operator had said when the last turn of the builder began.
    #[memory]
    told: usize,
    #[memory]
    notes: Vec<String>,
    #[memory]
    repairs: Attempts,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Made {
    /// The commit, or why there is no proved one.
    pub(crate) end: Result<Proved, String>,
    pub(crate) account: Account,
}

#[flow(output = Made)]
impl Make {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        let earlier = self.job.earlier.as_ref().and_then(|earlier| earlier.failure.clone());
        if !self.ground.conflicts.is_empty() {
            let problems = format!(
                "These have conflict markers: {}. Keep what both sides meant.",
                some_of(&self.ground.conflicts)
            );
            goto!(build { problems })
        } else if self.job.request.is_some() {
            goto!(build { problems: earlier.unwrap_or_default() })
        } else {
            goto!(prove)
        }
    }

    async fn build(&mut self, cx: &mut Cx, problems: String) -> Next<Self> {
        if let Some(points) = self.job.review.clone() {
            return goto!(respond { points, problems });
        }
        self.hear(cx).await?;
        let turn = TaskBuild {
            wanted: self.wanted(cx),
            briefing: cx.node(brief_builder(&self.job.base)).await?,
            start: self.ground.start.short(),
            problems: &problems,
            criteria: self.built.as_ref().map_or(&[], |built| &built.criteria),
            last: self.built.as_ref(),
            needs_criteria: self.job.request.is_some(),
        };
        let built = cx.turn(turn).chain(BUILDER).after(self.earlier_conversation()).await?;
        match built.status {
            BuildStatus::Question => goto!(ask { question: built.notes, problems }),
            BuildStatus::Blocked => {
                let asked = if problems.is_empty() { "" } else { "\n\nIt had been sent back with this:\n\n" };
                goto!(give_up { why: format!("The builder cannot do it: {}{asked}{problems}", built.notes) })
            }
            BuildStatus::Done => {
                self.built = Some(self.with_reviewed_criteria(built));
                goto!(prove)
            }
        }
    }

    async fn respond(&mut self, cx: &mut Cx, points: Points, problems: String) -> Next<Self> {
        self.hear(cx).await?;
        let turn = TaskRespond {
            wanted: self.wanted(cx),
            briefing: cx.node(brief_builder(&self.job.base)).await?,
            start: self.ground.start.short(),
            base: self.job.base.short(),
            problems: &problems,
            criteria: self.built.as_ref().map_or(&[], |built| &built.criteria),
            points: points.count,
            cover_notes: &points.cover_notes,
        };
        let turn = cx.turn(turn).with_dirs(points.logs).chain(BUILDER).after(self.earlier_conversation());
        let (replies, built) = turn.await?.into_parts();
        self.replies = replies;
        if self.replies.iter().all(|reply| reply.handling != Handling::Fixed) {
            return goto!(give_up { why: "The builder has changed nothing.".to_owned() });
        }
        self.built = Some(self.with_reviewed_criteria(built));
        goto!(prove)
    }

    async fn ask(&mut self, cx: &mut Cx, question: String, problems: String) -> Next<Self> {
        let file = Topic::Request.file(cx.paths(), &self.job.key());
        let block = Block::question(u32::try_from(self.answers.len())? + 1, &question, file);
        let answer = cx.flow(OperatorGate::new(block, Nobody)).await?.unwrap_or_default().text;
        self.answers.push(format!("Asked \"{}\", they answered: {answer}", question.trim()));
        goto!(build { problems })
    }

    async fn prove(&mut self, cx: &mut Cx) -> Next<Self> {
        let last = self.candidate.as_ref().map(|it| it.commit.clone());
        let made = commit_work(&self.job, &self.ground, &self.baseline, self.built.clone(), last);
        let candidate = match cx.node(made).await? {
            Ok(candidate) => candidate,
            Err(problems) => return goto!(repair { problems }),
        };
        self.notes.extend(candidate.weakened.iter().cloned());
        self.candidate = Some(candidate.clone());
        let only = |commit: &Sha| Commits::from([(candidate.repo.clone(), commit.clone())]);
        let (work, built) = (only(&candidate.commit), self.built.clone().unwrap_or_default());
        if self.findings != Findings::default() {
            self.findings = cx.node(settle_findings(&work, &self.findings, &built.answers)).await?;
        }

        let criteria = Criteria {
            changes_behaviour: built.changes_behaviour(),
            new: self.new_criteria().to_vec(),
            since: only(&self.ground.start),
            kept: self.kept().map(|it| it.criterion.clone()).collect(),
        };
        let (span, builder) =
            (Span { base: only(&self.job.base), work }, Builder { work: self.job.key(), plea: built.notes });
        let prove = ProveCriteria::new(span, self.baseline.clone(), criteria, builder, self.is_warned);
        let problem = match cx.flow(prove.with_request(self.job.request.clone())).await? {
            Verdict::Holds(tried) if self.findings.open().is_none() => {
                return goto!(decide { tried: *tried });
            }
            Verdict::Holds(_) => None,
            Verdict::Refuted(Refuted::Outdated) if self.repairs.take(REPAIRS) => return goto!(prove),
            Verdict::Refuted(refuted) => Some(refuted.to_string()),
            Verdict::Weakened(how) => {
                self.is_warned = true;
                Some(format!("{how}\n\n{PUT_THEM_BACK}"))
            }
        };
        goto!(repair {
            problems: problem.into_iter().chain(self.findings.open()).collect::<Vec<_>>().join("\n\n")
        })
    }

    /// The candidate holds, and no finding is open.
    async fn decide(&mut self, cx: &mut Cx, tried: Tried) -> Next<Self> {
        if self.hear(cx).await? {
            return goto!(build {
                problems: "The operator has said more since your last turn, at the end of this brief."
                    .to_owned()
            });
        }
        let is_seen = self.reviewed.is_some() && tried.suspicions.iter().all(|it| self.judged.contains(it));
        if self.built.is_some() && (!is_seen || self.findings.disputed().is_some()) {
            return goto!(review { tried });
        }
        match tried.proved(self.is_confirmed) {
            Ok(proved) => done(Made { end: Ok(proved.clone()), account: self.account(cx, Some(&tried))? }),
            Err(doubt) => {
                self.reviewed = None;
                goto!(repair {
                    problems: format!(
                        "The reviewer has not confirmed that the request calls for this:\n\n{doubt}\n\n{BUILD_IT}"
                    )
                })
            }
        }
    }

    async fn review(&mut self, cx: &mut Cx, tried: Tried) -> Next<Self> {
        let Candidate { repo, commit, .. } = self.candidate.clone().context("there is nothing to review")?;
        let start = if self.job.request.is_some() { &self.ground.start } else { &self.job.base };
        let from_checkout = || Paths::of_repo(&self.checkout);
        cx.node(open_worktree(&self.job, Tree::Before, start).at(from_checkout())).await?;
        cx.node(set_up(&self.job, Tree::Before).at(from_checkout())).await?;
        let (change, mut noticed) = cx.node(brief_reviewer(start, &commit)).await?;
        for note in
            [self.notes.clone(), tried.notes().to_vec(), self.overturned().collect(), self.claims()].concat()
        {
            if !noticed.contains(&note) {
                noticed.push(note);
            }
        }
        noticed.retain(|note| !tried.suspicions.iter().any(|it| it.starts_with(note)));
        let disputed = self.findings.disputed().filter(|_| self.reviewed.is_some());
        if disputed.is_none() {
            cx.reset_chain(REVIEWER)?;
        }
        let (before, is_whole) = (self.job.paths(Tree::Before).repo_dir, disputed.is_none());
        let proofs = self
            .shown(&tried)
            .map(|it| format!("{} Its proof, `{}`, {}.", it.criterion.text, it.criterion.proof, it.before));
        let turn = TaskReview {
            wanted: self.wanted(cx),
            change,
            before: before.clone(),
            proofs: proofs.collect(),
            assumptions: self.built.as_ref().map_or(&[], |built| &built.assumptions),
            unchecked: &tried.trial.found.unchecked,
            noticed,
            doubt: tried.doubt().filter(|_| is_whole).unwrap_or_default(),
            disputed: disputed.unwrap_or_default(),
        };
        let review = cx.turn(turn).with_dirs([before]).chain(REVIEWER).await?;
        cx.node(discard_edits(&self.baseline, &commit)).await?;
        self.findings =
            cx.node(run_findings(&[(repo, commit)].into(), &self.findings, &review.findings)).await?;
        if is_whole {
            (self.reviewed, self.is_confirmed) = (Some(self.new_criteria().to_vec()), review.confirmed);
            // A reviewer that sends the work back may be waiting for the repair before it confirms anything.
            let is_last_word = review.confirmed || self.findings.open().is_none();
            self.judged = if is_last_word { tried.suspicions.clone() } else { Vec::new() };
        }
        match self.findings.open() {
            Some(problems) => goto!(repair { problems }),
            None => goto!(decide { tried }),
        }
    }

    async fn repair(&mut self, _: &mut Cx, problems: String) -> Next<Self> {
        if self.repairs.take(REPAIRS) {
            info!(
                "back to the builder: {}",
                problems.lines().find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default()
            );
            goto!(build { problems })
        } else {
            goto!(give_up { why: problems })
        }
    }

    async fn give_up(&mut self, cx: &mut Cx, why: String) -> Next<Self> {
        done(Made { end: Err(why), account: self.account(cx, None)? })
    }

    /// Takes in what the operator has said, and tells whether any of it is new. That calls for a new review.
    async fn hear(&mut self, cx: &mut Cx) -> Result<bool> {
        let told = feedback::told(cx).await?.len();
        let is_news = told != self.told;
        if is_news {
            (self.told, self.reviewed, self.repairs) = (told, None, Attempts::default());
        }
        Ok(is_news)
    }

    fn wanted(&self, cx: &Cx) -> Wanted {
        let catch_up = || {
            format!(
                "Bring this branch up to date with `{}`, and keep the work of both intact.",
                self.job.base_branch
            )
        };
        Wanted {
            request: self.job.request.clone().unwrap_or_else(catch_up),
            earlier_requests: self.job.earlier.as_ref().map(Receipt::proved_requests).unwrap_or_default(),
            answers: self.answers.clone(),
            kept: self.kept().map(|it| it.criterion.clone()).collect(),
            dir: cx.paths().repo_dir.clone(),
        }
    }

    fn earlier_conversation(&self) -> Option<Conversation> {
        self.job.earlier.as_ref().and_then(|earlier| earlier.account.conversation.clone())
    }

    /// What will be posted, for the reviewer to hold against the change.
    fn claims(&self) -> Vec<String> {
        let claim = |Reply { point, handling, text }: &Reply| match handling {
            Handling::Fixed => {
                format!("The builder says that point {point} is fixed. See that it is: {text}")
            }
            Handling::Answered | Handling::Asked => {
                format!(
                    "Point {point} was answered without a change, so do not report it as missing. The reply: {text}"
                )
            }
        };
        self.replies.iter().map(claim).collect()
    }

    /// A criterion that the reviewer relied on stays, unless the reviewer asked for less or the builder restates it.
    fn with_reviewed_criteria(&self, mut built: Built) -> Built {
        for old in self.reviewed.iter().flatten().filter(|_| !self.findings.asks_for_less()) {
            if built.criteria.iter().all(|new| new.text != old.text && new.proof != old.proof) {
                built.criteria.push(old.clone());
            }
        }
        built
    }

    /// A mere merge has none.
    fn new_criteria(&self) -> &[Criterion] {
        self.built.as_ref().filter(|_| self.job.request.is_some()).map_or(&[], |built| &built.criteria)
    }

    fn earlier_criteria(&self) -> impl Iterator<Item = &Shown> {
        self.job.earlier.iter().flat_map(|earlier| &earlier.account.criteria)
    }

    fn is_overturned(&self, old: &Shown) -> bool {
        self.built.as_ref().is_some_and(|built| built.overturns.contains(&old.criterion.text))
    }

    /// Those of earlier runs that the builder has neither overturned nor given again.
    fn kept(&self) -> impl Iterator<Item = &Shown> {
        let is_restated = |old: &Shown| self.new_criteria().iter().any(|new| new.text == old.criterion.text);
        self.earlier_criteria().filter(move |old| !self.is_overturned(old) && !is_restated(old))
    }

    fn overturned(&self) -> impl Iterator<Item = String> {
        let overturned = self.earlier_criteria().filter(|old| self.is_overturned(old));
        overturned
            .map(|old| format!("The builder says that this no longer has to hold: {}", old.criterion.text))
    }

    fn shown(&self, tried: &Tried) -> impl Iterator<Item = Shown> {
        let found = &tried.trial.found.criteria;
        self.new_criteria()
            .iter()
            .filter_map(|it| Some(Shown { criterion: it.clone(), before: *found.get(&it.text)? }))
    }

    fn account(&self, cx: &mut Cx, tried: Option<&Tried>) -> Result<Account> {
        let (built, mut notes) = (self.built.clone().unwrap_or_default(), self.notes.clone());
        let criteria = match tried {
            Some(tried) => {
                let unchecked = &tried.trial.found.unchecked;
                notes.extend(self.overturned().chain(tried.notes().iter().cloned()));
                notes.extend(tried.suspicions.iter().filter(|it| !tried.notes().contains(it)).cloned());
                notes.extend(
                    (!unchecked.is_empty()).then(|| format!("No test notices {}.", some_of(unchecked))),
                );
                self.kept().cloned().chain(self.shown(tried)).collect()
            }
            None => self.earlier_criteria().cloned().collect(),
        };
        let earlier = self.job.earlier.as_ref().map(|earlier| earlier.account.clone()).unwrap_or_default();
        let (subject, body) = match (&self.candidate, &self.job.request) {
            (Some(candidate), Some(_)) => (candidate.subject.clone(), built.body),
            (Some(candidate), None) if earlier.subject.is_empty() => {
                (candidate.subject.clone(), earlier.body)
            }
            _ => (earlier.subject, earlier.body),
        };
        Ok(Account {
            subject,
            body,
            criteria,
            assumptions: built.assumptions,
            findings: self.findings.clone(),
            notes,
            accepted: cx.remembered()?,
            conversation: cx.conversation(BUILDER)?.or(earlier.conversation),
            replies: self.replies.clone(),
        })
    }

    fn labels(&self) -> Labels {
        self.repairs.labels()
    }
}

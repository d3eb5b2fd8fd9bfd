//! The build: work through the worklist, check the book, measure it against the source, and go round again.

use workhorse_engine::agent::Unscripted;
use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::book::coverage::{Claim, Inventory};

use crate::nodes::coverage::{Scan, Tally, record_waivers, scan_coverage, take_inventory};
use crate::nodes::digests::{adopt_digests, queue_stale, record_digests};
use crate::nodes::queue::{adopt_worklist, queue_gaps, queue_surfaces};
use crate::nodes::stall::{Stall, waive_defects};
use crate::nodes::summary::{Built, baseline, find_loose_ends};
use crate::page::Page;
use crate::shared::confine::{confine, confine_reader};
use crate::shared::doctor::{check_book, format_book, queue_repairs};
use crate::shared::investigate::{Investigate, Investigation, Sources};
use crate::shared::item::{Item, Kind};
use crate::shared::paths::{List, Scope};
use crate::shared::reading::reader::{CheckExplanations, Readings, Verdicts};
use crate::shared::reading::record::was_complete;
use crate::shared::reading::{
    adopt_approvals, find_unread, list_faultable, record_approvals, record_faults, reopen_faulted,
};
use crate::shared::text::listed;
use crate::shared::worklist::{Outcome, Pick, Progress, close_item, pick_alongside, pick_item};
use crate::turns::{EnumerateSurfaces, RecheckCoverage};
use crate::walkthrough::{Walk, Walkthrough};

const MAX_RECHECKS: u32 = 6;
const MAX_STALLED_ROUNDS: u32 = 3;

/// Documents a service until its book has no errors and accounts for all of its source.
#[flow]
#[derive(JsonSchema)]
pub(crate) struct Build {
    /// The book to build: a folder under the features root. Empty means the whole tree, and no walkthrough.
    #[param(default)]
    service: String,
    /// The source folder, from the docs root. Empty means the folder named like the service, else the root.
    #[param(default)]
    source_path: String,
    /// Comma-separated paths or globs to leave out, from the source folder.
    #[param(default)]
    source_excludes: String,
    /// Skip discovery: repair an existing book and measure it again.
    #[param(default)]
    recheck_only: bool,
    /// Fail, with the rest kept for the next run, after closing this many items. 0 means no limit.
    #[param(default)]
    max_items: u32,
    /// How many independent pages are written at once.
    #[param(default = 3)]
    lanes: u32,

    #[memory]
    progress: Progress,
    #[memory]
    round: u32,
    #[memory]
    stall: Stall,
    #[memory]
    rechecks: u32,
    /// Whether a recheck has been held for nothing but a lack of journeys or runbooks.
    #[memory]
    asked_for_guides: bool,
    #[memory]
    walk: Option<Walk>,
    /// The stale pages that were queued.
    #[memory]
    refreshed: Vec<String>,
    #[memory]
    readings: Readings,
    /// Whether the agent is a script that cannot play the second reader.
    #[memory]
    lacks_reader: bool,
    /// How many explanations awaited that reader at the latest scan.
    #[memory]
    unread: usize,
}

/// What is settled before the first state.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Job {
    scope: Scope,
    excludes: Vec<String>,
    baseline: Baseline,
}

#[flow(output = Built, progress("item"), ambient("docs_path"))]
impl Build {
    fn setup(&self, at: &Paths) -> Result<Job> {
        let excludes = self.source_excludes.split(',').map(str::trim).filter(|it| !it.is_empty());
        let excludes: Vec<_> = excludes.map(str::to_owned).collect();
        Inventory::check_excludes(&excludes)?;
        Ok(Job { scope: Scope::of(at, &self.service, &self.source_path)?, excludes, baseline: baseline(at)? })
    }

    fn labels(&self) -> Labels {
        self.progress.labels(&self.service)
    }

    async fn start(&mut self, cx: &mut Cx, job: &Job) -> Next<Self> {
        cx.node(adopt_worklist(&job.scope)).await?;
        cx.node(take_inventory(&job.scope, &job.excludes)).await?;
        cx.node(adopt_digests(&job.scope)).await?;
        cx.node(record_digests(&job.scope, &[])).await?;
        cx.node(adopt_approvals(&job.scope)).await?;
        if self.recheck_only {
            return goto!(checkpoint);
        }
        self.refreshed = cx.node(queue_stale(&job.scope)).await?.iter().map(ToString::to_string).collect();
        if cx.node(was_complete(&job.scope)).await? {
            self.asked_for_guides = true;
            return goto!(
                select,
                because = "an earlier run covered the source, so only what has changed is looked at"
            );
        }
        goto!(enumerate_surfaces)
    }

    async fn enumerate_surfaces(&mut self, cx: &mut Cx, job: &Job) -> Next<Self> {
        let turn = EnumerateSurfaces { sources: self.sources(cx, job) };
        let undo = confine(cx, &job.scope, List::Build).await?;
        let surfaces = cx.turn(turn).in_dir(&job.scope.root).await?;
        undo.end(cx).await?;
        cx.node(queue_surfaces(&job.scope, &surfaces.discovered)).await?;
        goto!(select)
    }

    async fn select(&mut self, cx: &mut Cx, job: &Job) -> Next<Self> {
        let next = cx.node(pick_item(&job.scope, List::Build, self.progress.closed, self.max_items)).await?;
        match self.progress.note(next) {
            Pick::Item(item) => {
                let left = if self.max_items == 0 { u32::MAX } else { self.max_items - self.progress.closed };
                let others = pick_alongside(&job.scope, &item, self.lanes.min(left).saturating_sub(1));
                match cx.node(others).await? {
                    others if others.is_empty() => goto!(investigate { item }),
                    others => goto!(investigate_together { items: [vec![item], others].concat() }),
                }
            }
            Pick::Dry => goto!(checkpoint),
            Pick::Held(left) => {
                cx.node(format_book(&job.scope)).await?;
                let why = format!(
                    "`max_items` is {} and {left} more remain; run the same command again to go on",
                    self.max_items
                );
                Err(failure(cx, job, "max-items", why, &job.scope.worklist(List::Build)))
            }
        }
    }

    async fn investigate(&mut self, cx: &mut Cx, job: &Job, item: Item) -> Next<Self> {
        let turn = Investigate { sources: self.sources(cx, job), item: (&item).into(), has_company: false };
        let undo = confine(cx, &job.scope, List::Build).await?;
        let reply = cx.turn(turn).in_dir(&job.scope.root).await?;
        undo.end(cx).await?;
        self.close(cx, job, vec![(item, reply)]).await?;
        goto!(select)
    }

    async fn investigate_together(&mut self, cx: &mut Cx, job: &Job, items: Vec<Item>) -> Next<Self> {
        let page = |item: &Item| Page::new(job.scope.clone(), self.source_excludes.clone(), item.clone());
        let pages = items.iter().map(|item| (item.own_page().unwrap_or_default(), page(item)));
        let undo = confine(cx, &job.scope, List::Build).await?;
        let replies = cx.each(items.len(), pages).await?;
        undo.end(cx).await?;
        self.close(cx, job, items.into_iter().zip(replies).collect()).await?;
        goto!(select)
    }

    async fn checkpoint(&mut self, cx: &mut Cx, job: &Job) -> Next<Self> {
        self.round += 1;
        let Some(faults) = cx.node(check_book(&job.scope, List::Build)).await? else {
            self.stall = Stall::default();
            return goto!(rescan_coverage);
        };
        let errors = format!("doctor found {} error(s)", faults.count);
        if self.stall.note(faults) >= MAX_STALLED_ROUNDS {
            return goto!(waive, because = format!("{errors} that repairs do not change"));
        }
        cx.node(queue_repairs(&job.scope, List::Build, self.round)).await?;
        goto!(select, because = errors)
    }

    async fn waive(&mut self, cx: &mut Cx, job: &Job) -> Next<Self> {
        let remaining = cx.node(waive_defects(&job.scope, &self.recheck_command(cx.paths()))).await?;
        if remaining.is_empty() {
            return goto!(checkpoint);
        }
        let why = format!(
            "repairs no longer change these errors:{}\nfix them, then run `{}`",
            listed(&remaining),
            self.recheck_command(cx.paths())
        );
        Err(failure(cx, job, "stalled", why, &job.scope.findings(List::Build)))
    }

    async fn rescan_coverage(&mut self, cx: &mut Cx, job: &Job) -> Next<Self> {
        cx.node(record_digests(&job.scope, &[])).await?;
        let stale = cx.node(queue_stale(&job.scope)).await?;
        if !stale.is_empty() {
            let stale: Vec<_> = stale.iter().map(ToString::to_string).collect();
            if stale.iter().all(|page| self.refreshed.contains(page)) {
                let why =
                    format!("these pages are still stale:{}\nrun the same command again", listed(&stale));
                return Err(failure(cx, job, "stale", why, &job.scope.worklist(List::Build)));
            }
            self.refreshed.extend(stale);
            return goto!(select, because = "the code of some pages has changed");
        }
        let scan = cx.node(scan_coverage(&job.scope, &job.excludes)).await?;
        let (tally, may_recheck) = (scan.tally, self.rechecks < MAX_RECHECKS);
        if tally.missing() > 0 && may_recheck {
            goto!(recheck { scan }, because = tally)
        } else if tally.missing() > 0 {
            let why = format!(
                "after {MAX_RECHECKS} rechecks only {tally}; missing:{}\nexplain them, waive them in `{}` or exclude \
                 them, then run `{}`",
                scan.missing,
                job.scope.waivers,
                self.recheck_command(cx.paths())
            );
            Err(failure(cx, job, "incomplete", why, &job.scope.missing()))
        } else if scan.rests_on_waivers {
            let why = format!(
                "{tally}, and waivers cannot carry a book; remove some from `{}` or exclude that source, then run `{}`",
                job.scope.waivers,
                self.recheck_command(cx.paths())
            );
            Err(failure(cx, job, "incomplete", why, &job.scope.waivers))
        } else if (scan.lacks_journeys || scan.lacks_runbooks) && may_recheck && !self.asked_for_guides {
            self.asked_for_guides = true;
            goto!(recheck { scan }, because = "the book lacks a journey or a runbook")
        } else {
            let unread = cx.node(find_unread(&job.scope)).await?;
            self.unread = unread.count;
            self.readings.recall(unread.faults);
            if unread.count == 0 || self.lacks_reader {
                return goto!(walkthrough { coverage: tally });
            }
            let why = format!("{} explanation(s) await a second reader", unread.count);
            goto!(second_reading { claims: unread.first }, because = why)
        }
    }

    async fn second_reading(&mut self, cx: &mut Cx, job: &Job, claims: Vec<Claim>) -> Next<Self> {
        let mut verdicts = Verdicts::default();
        let faultable = cx.node(list_faultable(&job.scope)).await?;
        let turn = CheckExplanations::new(self.sources(cx, job), &claims, &self.readings, &faultable);
        if !turn.is_empty() {
            let undo = confine_reader(cx, &job.scope).await?;
            verdicts = match cx.turn(turn).in_dir(&job.scope.root).await {
                Err(error) if error.is::<Unscripted>() => {
                    undo.end(cx).await?;
                    self.lacks_reader = true;
                    return goto!(select, because = "the script has no second reader");
                }
                reply => reply?,
            };
            undo.end(cx).await?;
        }
        let (others, mut claims) = (verdicts.faulted_beside(&claims), claims);
        verdicts.assign(cx.node(reopen_faulted(&job.scope, &others)).await?, &mut claims);
        let (approved, faults) = self.readings.note(&claims, &verdicts);
        cx.node(record_approvals(&job.scope, &approved)).await?;
        cx.node(record_faults(&job.scope, &self.readings.faults_of(&claims))).await?;
        cx.node(queue_gaps(&job.scope, &faults)).await?;
        if self.readings.is_stuck() {
            let faults: Vec<_> = faults.into_iter().map(|it| it.context).collect();
            let command = self.recheck_command(cx.paths());
            let why = format!(
                "rewriting does not put these right:{}\ncorrect them, then run `{command}`",
                listed(&faults)
            );
            return Err(failure(cx, job, "incomplete", why, &job.scope.worklist(List::Build)));
        }
        goto!(select)
    }

    async fn recheck(&mut self, cx: &mut Cx, job: &Job, scan: Scan) -> Next<Self> {
        self.rechecks += 1;
        let turn = RecheckCoverage {
            sources: self.sources(cx, job),
            coverage_summary: scan.tally.to_string(),
            missing_count: scan.tally.missing(),
            missing_path: job.scope.missing(),
            waivers_path: &job.scope.waivers,
            lacks_journeys: scan.lacks_journeys,
            lacks_runbooks: scan.lacks_runbooks,
            rechecks_left: MAX_RECHECKS.saturating_sub(self.rechecks),
        };
        let undo = confine(cx, &job.scope, List::Build).await?;
        let ruling = cx.turn(turn).in_dir(&job.scope.root).await?;
        undo.end(cx).await?;
        cx.node(record_waivers(&job.scope, &ruling.waived)).await?;
        cx.node(queue_gaps(&job.scope, &ruling.discovered)).await?;
        goto!(select)
    }

    async fn walkthrough(&mut self, cx: &mut Cx, job: &Job, coverage: Tally) -> Next<Self> {
        let walk = match self.walk.take() {
            Some(walk) => walk,
            None => match cx.flow(self.walkthrough_flow()).await? {
                walk if walk.items_walked == 0 => walk,
                walk => {
                    self.walk = Some(walk);
                    return goto!(checkpoint, because = "the walkthrough may have changed the book");
                }
            },
        };
        let had_turns = self.progress.closed > 0 || walk.items_walked > 0;
        let loose_ends = cx.node(find_loose_ends(&job.scope, &job.baseline, had_turns)).await?;
        done(Built {
            book: job.scope.book.clone(),
            coverage,
            loose_ends,
            walk,
            refreshed: self.refreshed.clone(),
            unread: self.unread,
        })
    }

    async fn close(&mut self, cx: &mut Cx, job: &Job, replies: Vec<(Item, Investigation)>) -> Result<()> {
        let mut refreshed = Vec::new();
        for (item, reply) in replies {
            let outcome = reply.doc_status.into();
            let close = close_item(&job.scope, List::Build, &item, outcome, &reply.discovered);
            self.progress.closed += u32::from(cx.node(close).await?);
            refreshed
                .extend((item.kind == Kind::Refresh && outcome == Outcome::Finished).then_some(item.target));
        }
        cx.node(record_digests(&job.scope, &refreshed)).await
    }

    fn walkthrough_flow(&self) -> Walkthrough {
        Walkthrough::new()
            .with_service(self.service.clone())
            .with_source_path(self.source_path.clone())
            .with_max_items(self.max_items)
    }

    fn sources<'a>(&'a self, cx: &Cx, job: &'a Job) -> Sources<'a> {
        Sources::of(cx.paths(), &job.scope, &self.source_excludes)
    }

    /// The command that measures this same book again.
    fn recheck_command(&self, at: &Paths) -> String {
        let docs_path = at.docs_path.as_ref().map(|path| path.display().to_string()).unwrap_or_default();
        let params = [
            ("service", &self.service),
            ("source_path", &self.source_path),
            ("source_excludes", &self.source_excludes),
            ("docs_path", &docs_path),
        ];
        let given = params.into_iter().filter(|(_, value)| !value.is_empty());
        let flags =
            given.map(|(name, value)| format!("--param {name}={}", workhorse_process::shell_word(value)));
        let flags: Vec<_> = flags.chain(["--param recheck_only=true".to_owned()]).collect();
        format!("workhorse-okf-builder run {}", flags.join(" "))
    }
}

fn failure(cx: &Cx, job: &Job, class: &str, why: String, file: &str) -> workhorse_engine::Error {
    Failure::new(why).class(class).artifact(job.scope.locate(cx.paths(), file)).into()
}

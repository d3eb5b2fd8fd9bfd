use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::git::Sha;
use workhorse_kit::guard::{self, Changes, Finding, Kind};
use workhorse_kit::workspace::{Member, NamedRepo, Settings, Workspace};

use crate::shared::branches::repos;
use crate::shared::plan::Service;
use crate::shared::service_checks::{CheckCommand, replaced_checks};
use crate::shared::suites::Flagged;

const PATCH_LINES: usize = 600;
const LINE_CHARS: usize = 400;

/// What the guard compares.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Watch {
    pub(super) baseline: Baseline,
    /// The one repository to look at, or nothing for all.
    pub(super) repo: String,
    pub(super) merged: Option<Sha>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Inspection {
    pub(super) findings: Vec<Flagged>,
    pub(super) replaced: Vec<Replaced>,
}

/// A check of the baseline that is now another command, or none.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Replaced {
    #[serde(rename = "gate")]
    pub(super) check: CheckCommand,
    pub(super) if_red: Flagged,
}

/// What a turn or a person needs to judge some findings.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Evidence {
    pub(super) repos: Vec<Origin>,
    /// The diff of their files, and the output of their commands.
    pub(super) patch: String,
}

/// A repository, and the commit that has its tests as they were.
#[derive(Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) base: String,
}

#[node]
pub(super) fn inspect_tests(at: &Paths, watch: &Watch, services: &[Service]) -> Result<Inspection> {
    let (workspace, mut inspection) = (Workspace::of(at)?, Inspection::default());
    for repo in repos(at, &watch.repo)? {
        let findings = match &watch.merged {
            Some(theirs) => Changes::of_merge(&watch.baseline, &repo, theirs)?,
            None => Changes::since(&watch.baseline, &repo)?.report().findings,
        };
        inspection.findings.extend(findings.into_iter().map(|finding| Flagged::new(&repo, finding)));
    }
    for service in services {
        if let Some(repo) = workspace.repo(&service.repo)? {
            inspection.add_replaced(at, &watch.baseline, &repo, workspace.member(&service.repo)?, service)?;
        }
    }
    Ok(inspection)
}

#[node]
pub(super) fn gather_evidence(at: &Paths, watch: &Watch, findings: &[Flagged]) -> Result<Evidence> {
    let (mut origins, mut parts) = (Vec::new(), Vec::new());
    for repo in repos(at, &watch.repo)? {
        let own = || findings.iter().filter(|it| it.repo == repo.name);
        let paths: Vec<&Path> = own().map(|it| it.finding.path.as_path()).collect();
        if paths.is_empty() {
            continue;
        }
        parts.extend(
            own()
                .filter(|it| !it.output.is_empty())
                .map(|it| format!("{}:\n{}\n", it.finding.subject, it.output)),
        );
        parts.push(Changes::since(&watch.baseline, &repo)?.patch(|path| paths.contains(&path))?);
        if let Some(theirs) = &watch.merged {
            parts.push(format!(
                "Against {}, which was merged:\n{}",
                theirs.short(),
                repo.git.diff(Some(theirs), &paths)?
            ));
        }
        let base = watch.baseline.diff_base(&repo)?.map(|base| base.short().to_owned()).unwrap_or_default();
        origins.push(Origin { path: at.portable(repo.git.root()), name: repo.name, base });
    }
    let mut lines = parts.iter().flat_map(|part| part.lines());
    let mut shown: Vec<String> =
        lines.by_ref().take(PATCH_LINES).map(|line| line.chars().take(LINE_CHARS).collect()).collect();
    shown.extend(Some(lines.count()).filter(|more| *more > 0).map(|more| format!("… and {more} more lines")));
    Ok(Evidence { repos: origins, patch: shown.join("\n") })
}

impl Inspection {
    /// A service's check can change with no command edited, when a new key hides the one that it had.
    fn add_replaced(
        &mut self,
        at: &Paths,
        baseline: &Baseline,
        repo: &NamedRepo,
        member: &Member,
        service: &Service,
    ) -> Result<()> {
        let file = repo.git.relative(member.path.join(Settings::FILE))?;
        let text = baseline.original(repo, &file)?.unwrap_or_default();
        let settings = Settings::parse(&String::from_utf8_lossy(&text)).unwrap_or_default();
        let Some(base) = baseline.diff_base(repo)?.filter(|_| settings != member.settings) else {
            return Ok(());
        };
        let is_new = !repo.git.has_files_at(&base, member.path.join(&service.path))?;
        if is_new || !baseline.own_paths(repo)?.contains(&file) {
            return Ok(());
        }
        let mut before = member.clone();
        before.settings = settings;
        for (name, check, now) in replaced_checks(at, &before, member, service) {
            let changed = guard::changed_command(
                &file,
                &name,
                &check.command,
                &now.map(|now| now.command).unwrap_or_default(),
            );
            let changed =
                changed.filter(|new| self.findings.iter().all(|old| old.finding.detail != new.detail));
            self.findings.extend(changed.map(|finding| Flagged::new(repo, finding)));

            let detail = format!("was the {name} at the baseline, and does not pass");
            let red = Finding::new(Kind::BaselineRed, &file, &check.command, detail);
            self.replaced.push(Replaced { check, if_red: Flagged::new(repo, red) });
        }
        Ok(())
    }
}

impl Origin {
    pub(super) fn absolute(self, at: &Paths) -> Self {
        Self { path: at.absolute(&self.path), ..self }
    }
}

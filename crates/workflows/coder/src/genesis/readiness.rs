//! The check that the workflows can run in a directory, and its repair.

use std::path::Path;

use serde_json::Value;
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text, read_text_if_present, yaml};
use workhorse_kit::findings::Findings;
use workhorse_kit::git::Repo;
use workhorse_kit::repair::{CHAIN, Judgement, RepairLoop, Repaired};
use workhorse_kit::workspace::{CommandKind, Lookup, Member, Service, Settings, Workspace};

use super::target::{SETTINGS, Target};
use super::turns::{FixGenesis, FixStatus};
use crate::shared::paths;
use crate::shared::plan::unmarked;

const MANIFEST: &str = ".agents/agents-context.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Readiness(pub(super) Target);

impl RepairLoop for Readiness {
    type Report = Findings;

    async fn judge(&self, cx: &mut Cx) -> Result<Judgement<Findings>> {
        Ok(cx.node(check_site(&self.0)).await?.judgement())
    }

    async fn repair(&self, cx: &mut Cx, findings: &Findings, _: Option<&str>) -> Result<Repaired> {
        let turn = FixGenesis {
            target_dir: &self.0.dir,
            service_root: self.0.service_dir(),
            init_cmd: &self.0.init_cmd,
            genesis_errors: findings.to_string(),
            genesis_warnings: cx.node(list_warnings(&self.0)).await?,
        };
        let fix = cx.turn(turn).in_dir(&self.0.dir).chain(CHAIN).await?;
        Ok(match fix.status {
            FixStatus::Fixed => Repaired::Tried,
            FixStatus::Blocked => Repaired::GaveUp(format!("{findings}\n\n{}", fix.notes)),
        })
    }
}

#[node]
fn check_site(site: &Target) -> Result<Findings> {
    let mut findings = Findings::default();
    match Repo::find(&site.dir)?.filter(|repo| repo.root() == site.dir) {
        Some(repo) if repo.head()?.is_some() => {}
        Some(_) => findings.add("no-commit", ".git", "the repository has no commit"),
        None => findings.add("no-repo", ".git", "the directory is not a repository of its own"),
    }
    let settings = match Settings::load(&site.dir) {
        Ok(settings) => settings,
        Err(why) => {
            findings.add("bad-settings", SETTINGS, why);
            return Ok(findings);
        }
    };
    if !site.settings().is_ok_and(|change| change.is_none()) {
        let why = "it has lost settings that this run added; put them back";
        findings.add("lost-settings", SETTINGS, why);
    }

    let service_dir = site.service_dir();
    if !service_dir.is_dir() {
        findings.add("no-service", service_dir.display(), "there is no such folder");
    } else if let Some(why) = unmarked(&service_dir, &settings.workspace.service_markers)
        && !(site.service_root.is_empty() && site.marker.is_empty())
    {
        findings.add("no-service", service_dir.display(), why);
    }
    if has_packs(&site.dir)? && !has_skills(&site.dir) {
        findings.add("no-skills", MANIFEST, "packs are declared, but `farrier install` listed no skill here");
    }

    let book = paths::book(&Paths::of_repo(&site.dir))?;
    let (book, epics, backlog) = (book.paths(), book.paths().epics_root(), book.paths().backlog());
    if !epics.is_dir() {
        findings.add("no-epics", book.relative(epics), "the folder for epics is missing");
    }
    if !backlog.is_file() {
        findings.add("no-backlog", book.relative(backlog), "the backlog is missing");
    }
    Ok(findings)
}

/// What the workflows can do without, at a cost.
#[node]
pub(super) fn list_warnings(site: &Target) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    if has_packs(&site.dir).is_ok_and(|has| !has) {
        warnings.push("no packs are declared, so agents get no skills from `farrier`".into());
    }
    let path = if site.service_root.is_empty() { "." } else { &site.service_root };
    let lacks_a_check = |workspace: &Workspace| {
        let mut projects = workspace.members().iter().map(Member::project);
        let kinds = [CommandKind::Lint, CommandKind::Test];
        projects
            .any(|it| kinds.iter().any(|kind| it.command(&Service::new(path, ""), *kind) == Lookup::NotFound))
    };
    match Workspace::resolve(&site.dir, None, None) {
        Ok(workspace) if lacks_a_check(&workspace) => warnings.push(format!(
            "`{path}` lacks a lint or a test command, so coder will skip that check; add Make targets of those \
             names, or the commands under `services` in `{SETTINGS}`"
        )),
        Ok(_) => {}
        Err(why) => warnings.push(format!("{why:#}")),
    }
    Ok(warnings)
}

pub(super) fn has_packs(dir: &Path) -> Result<bool> {
    let text = read_text_if_present(&dir.join(SETTINGS), 4 * MIB)?.unwrap_or_default();
    let packs = &yaml::from_str::<yaml::Value>(&text)?["packs"];
    Ok(packs.as_sequence().map_or(!packs.is_null(), |packs| !packs.is_empty()))
}

fn has_skills(dir: &Path) -> bool {
    let manifest = read_text(&dir.join(MANIFEST), 4 * MIB).unwrap_or_default();
    let manifest: Value = json::from_str(&manifest).unwrap_or_default();
    manifest["instructions"].as_object().is_some_and(|skills| !skills.is_empty())
}

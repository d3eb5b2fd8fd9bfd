use workhorse_engine::prelude::*;
use workhorse_kit::findings::Findings;

use crate::shared::paths::{RUBRIC, SurveyDir, given_or};
use crate::shared::rules::Rules;
use crate::shared::survey::{Status, freeze, record_clashes, units};

/// The rubric's path from the root. A missing file is refused.
pub(crate) fn require_rubric(at: &Paths, rubric: &str) -> Result<String> {
    let rubric = given_or(at, rubric, RUBRIC);
    ensure!(
        at.repo_dir.join(&rubric).is_file(),
        "there is no rubric at `{rubric}`; write there what the survey should look for, or set the param `rubric`"
    );
    Ok(rubric)
}

/// Whether the survey has an inventory, or rules, which an operator may have pinned.
#[node]
pub(super) fn is_planned(at: &Paths, dir: &SurveyDir) -> Result<bool> {
    Ok([dir.inventory(), dir.rules()].iter().any(|file| at.repo_dir.join(file).exists()))
}

/// Expands the rules into the inventory, unless there is one. From then on the list is frozen.
#[node]
pub(super) fn freeze_units(at: &Paths, dir: &SurveyDir) -> Result<Findings> {
    let mut findings = Findings::default();
    if at.repo_dir.join(dir.inventory()).exists() {
        return Ok(findings);
    }
    match Rules::read(at, dir) {
        Ok(None) => findings.add("no-rules", dir.rules(), "the file is missing"),
        Err(error) => findings.add("bad-rules", dir.rules(), format!("{error:#}")),
        Ok(Some(rules)) => {
            let (units, failed) = rules.expand(at)?;
            findings.0 =
                [failed.0, record_clashes(dir, units.iter().map(|unit| unit.id.as_str())).0].concat();
            if findings.is_empty() {
                freeze(at, dir, ("rules", &dir.rules()), &units)?;
            }
        }
    }
    Ok(findings)
}

#[node]
pub(super) fn has_findings(at: &Paths, dir: &SurveyDir) -> Result<bool> {
    Ok(units(at, dir)?.iter().any(|unit| unit.status == Status::Assessed))
}

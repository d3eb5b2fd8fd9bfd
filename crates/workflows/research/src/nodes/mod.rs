//! Everything that reads or changes the world.

pub(crate) mod bars;
mod comments;
pub(crate) mod dossier;
mod experiment;
pub(crate) mod measure;
pub(crate) mod objections;
mod plot;
pub(crate) mod publish;
pub(crate) mod reach;
pub(crate) mod reach_back;
pub(crate) mod record;
pub(crate) mod restate;
pub(crate) mod setup;
pub(crate) mod survey;
pub(crate) mod written;

use workhorse_engine::prelude::*;
use workhorse_kit::undo::{OffLimits, Undo};

use crate::paths::{CONFIG, FINDINGS, LEDGER, README, RESULTS, file_names};
use crate::program::{Documents, GateRef, Ledger, Program, Stock};

/// What a turn may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum May {
    Read,
    Build,
    /// The README, the progress file and the gates' documents. The written check holds it to its job.
    Plan,
}

/// Has all else that the next turn changes put back.
pub(crate) async fn confine(cx: &mut Cx, program: &Program, may: May) -> Result<Undo> {
    let off_limits = cx.node(list_off_limits(program, may)).await?;
    Undo::begin(cx, &off_limits).await
}

#[node]
fn list_off_limits(at: &Paths, program: &Program, may: May) -> Result<OffLimits> {
    let mut files = vec![program.file(RESULTS), program.file(LEDGER)];
    let findings = file_names(&program.root(at).join(program.file(FINDINGS)))?;
    let findings = findings.into_iter().filter(|name| name.to_lowercase().ends_with(".md"));
    files.extend(findings.map(|name| program.file(&format!("{FINDINGS}/{name}"))));
    if may != May::Plan {
        files.extend([program.file(CONFIG), program.file(README), program.progress_path.clone()]);
        let documents = Documents::read(at, program)?;
        for gate in documents.ladder().iter().flatten() {
            files.extend(documents.of_gate(gate)?);
        }
    }
    let mut off_limits = OffLimits::default();
    off_limits.files = files.into_iter().map(|file| program.repo_dir.join(file)).collect();
    if may != May::Build {
        off_limits.folders.push(program.repo_dir.join(&program.code_root));
        // The code root may hold the program's own files.
        let own = [&program.program_dir, &program.progress_path];
        off_limits.except = own.map(|path| program.repo_dir.join(path)).into();
        off_limits.except.retain(|path| !off_limits.folders[0].starts_with(path) || may == May::Plan);
    }
    Ok(off_limits)
}

#[node(stub = Program {
    program_dir: "research/example".into(),
    progress_path: "research/example/PROGRESS.md".into(),
    code_root: "lab".into(),
    ..Program::default()
})]
pub(crate) fn read_program(at: &Paths, program: &Program) -> Result<Program> {
    program.reread(at)
}

#[node]
pub(crate) fn read_ledger(at: &Paths, program: &Program) -> Result<Ledger> {
    Ledger::read(&program.root(at).join(program.file(LEDGER)))
}

/// Writes the whole ledger, so that a repeat counts nothing twice and a turn's edit of it is undone.
#[node]
pub(crate) fn write_ledger(at: &Paths, program: &Program, ledger: Ledger) -> Result<()> {
    ledger.write(&program.root(at).join(program.file(LEDGER)))
}

#[node]
pub(crate) fn take_stock(at: &Paths, program: &Program, gate: &GateRef) -> Result<Stock> {
    Documents::read(at, &program.reread(at)?)?.stock(gate)
}

//! Everything that reads or changes the world.

pub(crate) mod bars;
pub(crate) mod publish;
pub(crate) mod selection;
pub(crate) mod setup;
pub(crate) mod written;

use workhorse_engine::prelude::*;

use crate::paths::LEDGER;
use crate::program::{Documents, GateRef, Ledger, Program, Stock};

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
    let stock = Documents::read(at, &program.reread(at)?)?.stock(gate)?;
    if !gate.gate_doc_path.is_empty() && stock.bars.iter().all(|bar| bar.file != gate.gate_doc_path) {
        warn!("`{}` has no `Success gate` section, so its thresholds are not guarded", gate.gate_doc_path);
    }
    Ok(stock)
}

//! The condition on which a test is skipped: what it needs to hold, and on which systems it can.

use std::collections::BTreeSet;

use super::tokens::{Class, Token, bare, spelling, split};
use crate::words::parts;
use crate::{Change, among, commands};

/// Each system as CI names it, and as code does.
const SYSTEMS: [(&str, &str); 2] = [("windows", "win win32 windows nt"), ("macos", "darwin macos mac osx")];

/// Each way in which it can hold, as the clauses that all must. One that asks for a system is that system's name,
/// however it is spelled.
pub(super) fn ways(condition: &[Token]) -> Vec<BTreeSet<String>> {
    let condition = bare(condition);
    if split(condition, "if ?").len() > 1 {
        return vec![BTreeSet::from([spelling(condition)])];
    }
    let clause = |it: &[Token]| system(bare(it)).unwrap_or_else(|| spelling(bare(it)));
    let clauses = |way: &[Token]| split(way, "and &&").into_iter().map(clause).collect();
    split(condition, "or ||").into_iter().map(clauses).collect()
}

/// The system that a clause asks for, by comparing its name or through a flag such as `IS_WINDOWS`.
fn system(clause: &[Token]) -> Option<String> {
    const ASKING: &str =
        "sys os process platform system name startswith starts with runtime goos is on compat";
    let is_denied = clause.iter().filter(|it| it.is("not ! != !==")).count() % 2 == 1;
    let told = clause.iter().filter(|it| !it.is("not ! != !== . ( ) == ==="));
    let words =
        told.map(|it| (it.class != Class::Syntax).then(|| parts(it.text))).collect::<Option<Vec<_>>>()?;
    let words: Vec<_> = words.into_iter().flatten().filter(|it| !among(ASKING, it)).collect();
    let [word] = &words[..] else { return None };
    let (name, _) = SYSTEMS.iter().find(|(_, names)| among(names, word))?;
    Some(format!("{}{name}", if is_denied { "not " } else { "" }))
}

/// A measure of how often a condition holds: each alternative raises it, and each further demand lowers it.
pub(super) fn breadth(condition: &[Token]) -> isize {
    condition.iter().map(|it| isize::from(it.is("or ||")) - isize::from(it.is("and &&"))).sum()
}

/// The systems that CI gains by these changes. A skip there takes away no run that there was.
pub(super) fn new_systems(changes: &[Change]) -> Vec<&'static str> {
    let ci = || changes.iter().filter(|it| commands::is_ci(&it.path));
    let is_new =
        |system: &&str| ci().any(|it| it.now().contains(system)) && !ci().any(|it| it.was().contains(system));
    SYSTEMS.iter().map(|it| it.0).filter(is_new).collect()
}

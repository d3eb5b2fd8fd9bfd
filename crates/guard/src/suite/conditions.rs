//! The condition on which a test is skipped: what it needs to hold, and on which systems it can.

use std::collections::BTreeSet;

use super::tokens::{Class, Token, bare, spelling, split};
use crate::{Change, among, commands};

/// Each system as CI names it, and as code does.
const SYSTEMS: [(&str, &str); 2] = [("windows", "win win32 windows nt"), ("macos", "darwin macos")];

/// The clauses that must all hold. One that asks for a system is that system's name, however it is spelled.
pub(super) fn clauses(condition: &[Token]) -> BTreeSet<String> {
    let condition = bare(condition);
    let is_one = split(condition, "or || if ?").len() > 1;
    let all = if is_one { vec![condition] } else { split(condition, "and &&") };
    all.into_iter().map(bare).map(|it| system(it).map_or_else(|| spelling(it), Into::into)).collect()
}

fn system(clause: &[Token]) -> Option<&'static str> {
    let (texts, rest): (Vec<&Token>, Vec<_>) = clause.iter().partition(|it| it.class == Class::Text);
    let [text] = texts[..] else { return None };
    let asks = rest.iter().all(|it| it.is("sys os process platform system name startswith . ( ) == ==="));
    SYSTEMS.iter().find(|(_, names)| asks && among(names, &text.text.to_lowercase())).map(|it| it.0)
}

/// The systems that CI gains by these changes. A skip there takes away no run that there was.
pub(super) fn new_systems(changes: &[Change]) -> Vec<&'static str> {
    let ci = || changes.iter().filter(|it| commands::is_ci(&it.path));
    let is_new =
        |system: &&str| ci().any(|it| it.now().contains(system)) && !ci().any(|it| it.was().contains(system));
    SYSTEMS.iter().map(|it| it.0).filter(is_new).collect()
}

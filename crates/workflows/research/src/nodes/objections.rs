//! What judges have held against earlier attempts, so that asking again is no way around one.

use workhorse_engine::prelude::*;
use workhorse_kit::git::Repo;

use super::comments::bare;
use crate::program::{Attempt, Program, Results, has_gate};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Objections {
    /// Those to this gate as it still is, since nothing has changed.
    pub(crate) standing: Vec<String>,
    /// All that no judge has yet seen put right, each with its gate. A new gate may use an old one's code.
    pub(crate) open: Vec<String>,
}

#[node]
pub(crate) fn recall_objections(at: &Paths, program: &Program, attempt: &Attempt) -> Result<Objections> {
    let (results, mut found) = (Results::read(at, program)?, Objections::default());
    for earlier in &results.attempts {
        let Some(objections) = earlier.objections.as_ref().filter(|all| !all.is_empty()) else { continue };
        let mut later = results.of_gate(&earlier.gate).into_iter().filter(|it| it.number > earlier.number);
        if later.any(Attempt::is_sound) && !has_gate(&earlier.undermined, &attempt.gate) {
            continue;
        }
        if earlier.gate.eq_ignore_ascii_case(&attempt.gate) && is_unchanged(at, program, earlier, attempt)? {
            found.standing.clone_from(objections);
        }
        for line in objections.iter().map(|objection| format!("{}: {objection}", earlier.gate)) {
            if !found.open.contains(&line) {
                found.open.push(line);
            }
        }
    }
    Ok(found)
}

/// Whether two attempts' commits differ only in the run's own records, comments and layout. Outside git that cannot be told.
fn is_unchanged(at: &Paths, program: &Program, earlier: &Attempt, now: &Attempt) -> Result<bool> {
    let root = program.root(at);
    let (Some(repo), Some(from), Some(to)) = (Repo::find(&root)?, &earlier.commit, &now.commit) else {
        return Ok(false);
    };
    let Some(from) = repo.resolve(from)? else { return Ok(false) };
    let (records, changed) = (program.records(at, &repo), repo.paths_changed(Some(&from), to)?);
    for path in changed.iter().filter(|path| !path.is_within(&records)) {
        let file = repo.root().join(path);
        let at_commit = |commit: &str| -> Result<_> {
            let bytes = repo.file_at(commit, &file)?.unwrap_or_default();
            Ok(String::from_utf8(bytes).ok().map(|text| bare(&file, &text)))
        };
        let (then, now) = (at_commit(&from)?, at_commit(to)?);
        if then.is_none() || then != now || file.is_dir() {
            return Ok(false);
        }
    }
    Ok(true)
}

//! The explanations that get a second reader, and what that reader must show.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};
use workhorse_engine::prelude::*;
use workhorse_kit::baseline::Baseline;
use workhorse_kit::book::coverage::{Claim, Code};
use workhorse_kit::workspace::Workspace;

use crate::shared::investigate::Sources;
use crate::shared::item::{Discovery, Kind};
use crate::shared::paths::{Scope, open_book};

const MOST_IN_A_TURN: usize = 25;
const MOST_REWRITES: u32 = 3;
/// In characters other than white space.
const SHORTEST_QUOTE: usize = 6;

/// What readers have found so far, by reference.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Readings {
    /// The digest of the text that was found true.
    confirmed: BTreeMap<String, String>,
    /// How often each was found at fault. It is read again, however it is reworded.
    refuted: BTreeMap<String, u32>,
}

/// The next claims to read. A page that was committed before the run has had a person as its reader.
#[node]
pub(crate) fn find_doubts(
    at: &Paths,
    scope: &Scope,
    baseline: &Baseline,
    read: &Readings,
) -> Result<Vec<Claim>> {
    let (book, repos, mut new) = (open_book(at)?, Workspace::of(at)?.repos()?, BTreeSet::new());
    for repo in &repos {
        let paths = baseline.inherited(repo)?.into_iter().chain(baseline.own_paths(repo)?);
        new.extend(paths.map(|path| book.paths().relative(repo.git.root().join(path))));
    }
    if new.is_empty() && !repos.is_empty() {
        return Ok(Vec::new());
    }
    let mut claims = Claim::all(&mut Code::now(book.paths()), &book.graph(), &scope.service);
    claims.retain(|claim| {
        let is_new = repos.is_empty() || !claim.pages.is_disjoint(&new);
        (claim.is_doubtful && is_new || read.refuted.contains_key(&claim.code))
            && read.confirmed.get(&claim.code) != Some(&digest(claim))
    });
    claims.truncate(MOST_IN_A_TURN);
    Ok(claims)
}

fn digest(claim: &Claim) -> String {
    hex::encode(&Sha256::digest(&claim.said)[..8])
}

#[turn(prompt = "check-explanations", reply = Verdicts, power = "medium", stub = Verdicts::default(), check = rests_on_the_code)]
pub(crate) struct CheckExplanations<'a> {
    #[serde(flatten)]
    pub(crate) sources: Sources<'a>,
    pub(crate) claims: &'a [Claim],
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Verdicts {
    /// One for each symbol in the list.
    verdicts: Vec<Verdict>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Verdict {
    /// The symbol's reference, exactly as the list has it.
    code: String,
    /// What the book gets wrong or leaves out. Empty if it is true and enough.
    #[serde(default)]
    fault: String,
    /// With no fault: a line from inside the symbol that bears out what the book says, copied exactly.
    #[serde(default)]
    line: String,
}

fn rests_on_the_code(turn: &CheckExplanations, reply: &Verdicts) -> Result<(), String> {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let lack = |claim: &Claim| {
        let Some(verdict) = reply.on(claim) else { return Some(format!("`{}` has no verdict", claim.code)) };
        // The first line could be guessed from the name.
        let body = claim.source.get(1..).filter(|rest| !rest.is_empty()).unwrap_or(&claim.source);
        let line = squeezed(&verdict.line);
        let is_quoted = line.chars().count() >= SHORTEST_QUOTE && squeezed(&body.concat()).contains(&line);
        (verdict.fault.trim().is_empty() && !is_quoted)
            .then(|| format!("`{}` needs a `fault`, or a `line` copied from its body", claim.code))
    };
    let lacks: Vec<_> = turn.claims.iter().filter_map(lack).collect();
    if lacks.is_empty() { Ok(()) } else { Err(format!("read the code of each symbol: {}", lacks.join("; "))) }
}

impl Verdicts {
    fn on(&self, claim: &Claim) -> Option<&Verdict> {
        self.verdicts.iter().find(|verdict| verdict.code.trim_matches(['`', ' ']) == claim.code)
    }
}

impl Readings {
    pub(crate) fn is_stuck(&self) -> bool {
        self.refuted.values().any(|times| *times > MOST_REWRITES)
    }

    /// Takes in a reader's verdicts, and gives the work that they call for, an item for each page.
    pub(crate) fn note(&mut self, claims: &[Claim], reply: &Verdicts) -> Vec<Discovery> {
        let mut faults = BTreeMap::<&str, Vec<String>>::new();
        for claim in claims {
            match reply.on(claim).map_or("", |verdict| verdict.fault.trim()) {
                "" => drop(self.confirmed.insert(claim.code.clone(), digest(claim))),
                fault => {
                    *self.refuted.entry(claim.code.clone()).or_default() += 1;
                    for page in &claim.pages {
                        faults.entry(page).or_default().push(format!("`{}`: {fault}", claim.code));
                    }
                }
            }
        }
        let item = |(page, faults): (&str, Vec<String>)| Discovery {
            kind: Kind::Layer,
            target: format!("layer:{page}"),
            context: format!(
                "A reader compared `{page}` with the source, and found these faults. {}",
                faults.join(" ")
            ),
            requeue: true,
        };
        faults.into_iter().map(item).collect()
    }
}

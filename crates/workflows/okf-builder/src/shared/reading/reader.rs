//! The second reader's turn: what it is shown, what it must show, and what its verdicts call for.

use std::collections::{BTreeMap, BTreeSet};

use workhorse_engine::prelude::*;
use workhorse_kit::book::coverage::Claim;

use crate::shared::investigate::Sources;
use crate::shared::item::{Discovery, Kind};
use crate::shared::reading::digest;

const MOST_IN_A_TURN: usize = 40;
/// How much of all the texts and code one prompt shows, and how much of any one.
const BYTES_IN_A_TURN: usize = 80_000;
const BYTES_IN_A_PIECE: usize = 8_000;
const MOST_REWRITES: u32 = 3;
/// In characters other than white space.
const SHORTEST_QUOTE: usize = 6;

/// The faults that this run's readers have found, by reference.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Readings {
    /// How often each was found at fault.
    refuted: BTreeMap<String, u32>,
    /// The latest fault of each, after the [`version`] that had it.
    faults: BTreeMap<String, (String, String)>,
}

#[turn(prompt = "check-explanations", reply = Verdicts, power = "medium", stub = Verdicts::default(), check = rests_on_the_code)]
pub(crate) struct CheckExplanations<'a> {
    #[serde(flatten)]
    sources: Sources<'a>,
    claims: Vec<Shown<'a>>,
    /// Every reference and file of the book.
    #[serde(skip)]
    faultable: &'a BTreeSet<String>,
}

impl<'a> CheckExplanations<'a> {
    /// It leaves out each claim with a fault that stands.
    pub(crate) fn new(
        sources: Sources<'a>,
        claims: &'a [Claim],
        read: &'a Readings,
        faultable: &'a BTreeSet<String>,
    ) -> Self {
        let shown = Shown::each(claims.iter().filter(|claim| read.standing(claim).is_none()));
        let earlier = |code: &str| read.faults.get(code).map_or("", |(_, fault)| fault);
        Self {
            sources,
            faultable,
            claims: shown.map(|it| Shown { earlier_fault: earlier(it.code), ..it }).collect(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.claims.is_empty()
    }
}

/// A claim as the prompt has it.
#[derive(Serialize)]
struct Shown<'a> {
    code: &'a str,
    pages: Vec<&'a str>,
    /// Empty if it is that of the claim before.
    said: String,
    source: String,
    earlier_fault: &'a str,
    #[serde(skip)]
    lines: &'a [String],
}

impl<'a> Shown<'a> {
    fn each(claims: impl IntoIterator<Item = &'a Claim>) -> impl Iterator<Item = Self> {
        let mut before = "";
        claims.into_iter().map(move |claim| Self {
            code: &claim.code,
            pages: claim.pages.iter().map(String::as_str).collect(),
            said: if std::mem::replace(&mut before, &claim.said) == claim.said {
                String::new()
            } else {
                set_off("> ", claim.said.trim())
            },
            source: set_off("    ", &claim.source.join("\n")),
            earlier_fault: "",
            lines: &claim.source,
        })
    }
}

/// Each line has a margin, so that none can pass for the prompt's own.
fn set_off(margin: &str, text: &str) -> String {
    let lines: Vec<_> = text.lines().map(|line| format!("{margin}{line}").trim_end().to_owned()).collect();
    let mut text = lines.join("\n");
    if text.len() > BYTES_IN_A_PIECE {
        let end = text.floor_char_boundary(BYTES_IN_A_PIECE);
        text.truncate(text[..end].rfind('\n').unwrap_or(end));
        text += "\n\nThat is only its start. Read the rest in the file.";
    }
    text
}

/// How many of these, from the first, one turn reads.
pub(crate) fn how_many_fit(claims: &[Claim]) -> usize {
    let mut bytes = 0;
    let fits = |shown: &Shown| {
        bytes += shown.said.len() + shown.source.len();
        bytes <= BYTES_IN_A_TURN
    };
    Shown::each(claims).take(MOST_IN_A_TURN).take_while(fits).count()
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Verdicts {
    /// One for each entry, and one for each other page of the book that you found at fault.
    verdicts: Vec<Verdict>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Verdict {
    /// The entry's reference, exactly as its heading has it, or that other page's path.
    code: String,
    /// What the book gets wrong or leaves out. Empty if it is true and enough.
    #[serde(default)]
    fault: String,
    /// With no fault: a line of the entry's code, other than the first, that bears out the text, copied exactly.
    #[serde(default)]
    line: String,
}

fn rests_on_the_code(turn: &CheckExplanations, reply: &Verdicts) -> Result<(), String> {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let lack = |Shown { code, lines, .. }: &Shown| {
        let Some(verdict) = reply.on(code) else { return Some(format!("`{code}` has no verdict")) };
        // The first line could be guessed from the name.
        let body: Vec<_> = lines
            .get(1..)
            .filter(|rest| !rest.is_empty())
            .unwrap_or(lines)
            .iter()
            .map(|it| squeezed(it))
            .collect();
        let longest = body.iter().map(|line| line.chars().count()).max().unwrap_or_default();
        let line = squeezed(&verdict.line);
        let is_quoted = line.chars().count() >= SHORTEST_QUOTE.min(longest) && body.concat().contains(&line);
        (verdict.fault.trim().is_empty() && !body.is_empty() && !is_quoted)
            .then(|| format!("`{code}` needs a `fault`, or a `line` copied from its body"))
    };
    let is_unknown = |it: &&Verdict| {
        !turn.faultable.contains(it.name()) && turn.claims.iter().all(|claim| claim.code != it.name())
    };
    if let Some(stray) = reply.faults().find(is_unknown) {
        return Err(format!(
            "`{}` is no entry and no file of the book; give that fault the path of the book's page that has it, or \
             that links to it",
            stray.name()
        ));
    }
    let lacks: Vec<_> = turn.claims.iter().filter_map(lack).collect();
    if lacks.is_empty() { Ok(()) } else { Err(format!("read the code of each entry: {}", lacks.join("; "))) }
}

impl Verdict {
    fn name(&self) -> &str {
        self.code.trim_matches(['`', ' '])
    }
}

impl Verdicts {
    fn faults(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().filter(|verdict| !verdict.fault.trim().is_empty())
    }

    /// What it faults other than these.
    pub(crate) fn faulted_beside(&self, claims: &[Claim]) -> Vec<String> {
        let names: BTreeSet<_> = self.faults().map(Verdict::name).collect();
        names
            .into_iter()
            .filter(|name| claims.iter().all(|claim| claim.code != *name))
            .map(Into::into)
            .collect()
    }

    /// Moves each of those faults to the claim that bears it, which then counts among the `claims`.
    pub(crate) fn assign(&mut self, bearers: Vec<(String, Claim)>, claims: &mut Vec<Claim>) {
        for (name, bearer) in bearers {
            let names = BTreeSet::from([&name, &bearer.code]);
            let faults: Vec<_> =
                names.into_iter().filter_map(|it| self.on(it)).map(|it| it.fault.trim()).collect();
            let verdict = Verdict { code: bearer.code.clone(), fault: faults.join(" "), line: String::new() };
            self.verdicts.push(verdict);
            if claims.iter().all(|claim| claim.code != bearer.code) {
                claims.push(bearer);
            }
        }
    }

    /// Of two verdicts on one entry, the fault counts.
    fn on(&self, code: &str) -> Option<&Verdict> {
        let own = self.verdicts.iter().filter(|verdict| verdict.name() == code);
        own.max_by_key(|verdict| verdict.fault.trim().len())
    }
}

/// Of the claim and all else on its pages, since a reader may blame one section for the fault of another.
fn version(claim: &Claim) -> String {
    digest(claim) + &claim.pages_digest
}

impl Readings {
    /// An earlier run's faults do not stand, but the next reader is told of them.
    pub(crate) fn recall(&mut self, faults: BTreeMap<String, String>) {
        for (code, fault) in faults {
            self.faults.entry(code).or_insert((String::new(), fault));
        }
    }

    /// The fault that each of these has now.
    pub(crate) fn faults_of(&self, claims: &[Claim]) -> Vec<(String, String)> {
        claims
            .iter()
            .filter_map(|claim| Some((claim.code.clone(), self.standing(claim)?.to_owned())))
            .collect()
    }

    pub(crate) fn is_stuck(&self) -> bool {
        self.refuted.values().any(|times| *times > MOST_REWRITES)
    }

    /// A fault stands while its pages are the same, so that asking another reader is no way around it.
    fn standing(&self, claim: &Claim) -> Option<&str> {
        self.faults.get(&claim.code).filter(|(then, _)| *then == version(claim)).map(|(_, fault)| &**fault)
    }

    /// Takes in a reader's verdicts. Gives the approvals, and the work that the faults call for, an item for each page.
    pub(crate) fn note(
        &mut self,
        claims: &[Claim],
        reply: &Verdicts,
    ) -> (Vec<(String, String)>, Vec<Discovery>) {
        let (mut approved, mut faults) = (Vec::new(), BTreeMap::<&str, Vec<String>>::new());
        for claim in claims {
            let (code, found) = (claim.code.clone(), reply.on(&claim.code).map(|it| it.fault.trim()));
            let fault = self.standing(claim).or(found).unwrap_or_default().to_owned();
            if fault.is_empty() {
                self.faults.remove(&code);
                approved.push((code, digest(claim)));
                continue;
            }
            for page in &claim.pages {
                faults.entry(page).or_default().push(format!("`{code}`: {fault}"));
            }
            *self.refuted.entry(code.clone()).or_default() += 1;
            self.faults.insert(code, (version(claim), fault));
        }
        let item = |(page, faults): (&str, Vec<String>)| Discovery {
            kind: Kind::Layer,
            target: format!("layer:{page}"),
            context: format!(
                "A reader compared `{page}` with the source, and found these faults. Each stands until the page \
                 changes. {}",
                faults.join(" ")
            ),
            requeue: true,
        };
        (approved, faults.into_iter().map(item).collect())
    }
}

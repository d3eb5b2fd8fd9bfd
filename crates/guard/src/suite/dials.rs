//! The named numbers that set how hard a test is: a tolerance, or how many rounds it makes.

use super::Test;
use super::claim::Relation;
use super::file::File;
use super::tokens::{Class, Token, is_at, number, pieces, shape};
use crate::words::parts;
use crate::{Finding, Kind, among, code};

/// The words of a name for how far a result may be off.
const TOLERANCES: &str =
    "tolerance tol rtol atol epsilon eps delta margin slack leeway allowed allowance max";
/// Those of a name for how often something is tried.
const ROUNDS: &str =
    "times iterations iters rounds repeats repetitions threads goroutines examples runs trials";
/// Those of a name for how large an input is.
const SIZES: &str = "n num count size depth";
/// A longer value is no mere number.
const LONGEST: usize = 40;

/// A name that is given a number, or a choice of them.
#[derive(Clone)]
pub(super) struct Dial<'a> {
    pub(super) name: &'a str,
    written: &'a str,
    shape: String,
    numbers: Vec<f64>,
}

impl<'a> Dial<'a> {
    pub(super) fn all_in(file: &File<'a>, tokens: &[Token<'a>]) -> Vec<Self> {
        let signs = (1..tokens.len()).filter(|at| tokens[*at].is("= :="));
        signs.filter_map(|at| Self::given_at(file, tokens, at)).collect()
    }

    fn given_at(file: &File<'a>, tokens: &[Token<'a>], sign: usize) -> Option<Self> {
        let has_a_type =
            is_at(tokens, sign.checked_sub(2), ":") && !file.written(&tokens[sign - 2..sign]).contains('\n');
        let name = tokens.get(sign.checked_sub(if has_a_type { 3 } else { 1 })?)?;
        let mut end = sign + 1;
        for piece in pieces(&tokens[end..tokens.len().min(end + LONGEST)]) {
            if piece[0].is(", ; ) }") || file.written(&tokens[end - 1..=end]).contains('\n') {
                break;
            }
            end += piece.len();
        }
        let value = &tokens[sign + 1..end];
        let numbers: Vec<_> = value.iter().filter_map(|it| number(&[*it])).collect();
        (name.class == Class::Name && !numbers.is_empty()).then(|| Self {
            name: name.text,
            written: file.written(value),
            shape: shape(value),
            numbers,
        })
    }

    fn says(&self, list: &str) -> bool {
        parts(self.name).any(|word| among(list, &word))
    }
}

impl Test<'_> {
    /// Each dial that makes this test easier than it `was`, while its assertions read the same.
    pub(super) fn eased_from(&self, was: &Self) -> Vec<Finding> {
        let eased = was.dials.iter().filter_map(|old| {
            let (old, new) = (was.dial(old.name)?, self.dial(old.name)?);
            let pairs =
                || old.numbers.iter().zip(&new.numbers).filter(|(was, now)| was.total_cmp(now).is_ne());
            let is_a_limit = self.checks.iter().any(|check| {
                matches!(check.claim.relation, Relation::Bound | Relation::Near)
                    && check.names.contains(new.name)
            });
            let is_easier = |(&was, &now): (&f64, &f64)| {
                if is_a_limit && new.says(TOLERANCES) {
                    return now > was;
                }
                let is_far_less = was >= 100.0 && now * 10.0 <= was;
                new.says(ROUNDS) && (is_far_less || was >= 4.0 && now <= 1.0)
                    || new.says(SIZES) && is_far_less
            };
            let is_eased = old.shape == new.shape && pairs().next().is_some() && pairs().all(is_easier);
            (is_eased && !new.says("expected want") && self.asserts_as(was)).then(|| {
                let detail = format!(
                    "was {}, and is {}, which is easier to pass",
                    code(old.written),
                    code(new.written)
                );
                Finding::new(Kind::Weakened, self.path, new.name, detail)
            })
        });
        eased.collect()
    }

    /// The dial of this name, if it is set once.
    fn dial(&self, name: &str) -> Option<&Dial<'_>> {
        let mut named = self.dials.iter().filter(|it| it.name == name);
        named.next().filter(|_| named.next().is_none())
    }
}

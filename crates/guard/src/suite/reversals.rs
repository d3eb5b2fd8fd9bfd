//! An assertion that now demands the opposite of the same thing.

use super::Check;
use super::pair::Pair;
use crate::words::parts;
use crate::{Finding, Kind, among, code};

/// The words and signs that turn an assertion round.
const NEGATIONS: &str = "not no ne false falsy ! != !==";
/// Those that they take the place of.
const AFFIRMATIONS: &str = "eq true truthy == ===";

impl Pair<'_, '_> {
    /// The finding, if nothing but the sense has changed. It stands only while the product is as it was.
    pub(super) fn reversal(&self) -> Option<Finding> {
        let Self { was, now, from, to, .. } = self;
        (was.claim.is_negated != now.claim.is_negated).then_some(())?;
        let is_reversed = was.is_required()
            && was.is_negative() != now.is_negative()
            && without_sense(&was.spelling) == without_sense(&now.spelling)
            && without_sense(&from.body) == without_sense(&to.body);
        is_reversed.then(|| {
            let (was, now) = (code(was.written), code(now.written));
            let detail = format!("had {was}, and has its opposite, {now}, though only tests have changed");
            Finding::new(Kind::Weakened, to.path, &to.title, detail)
        })
    }
}

impl Check<'_> {
    /// `not a == b` and `a != b` both are.
    fn is_negative(&self) -> bool {
        words(&self.spelling).filter(|word| among(NEGATIONS, word)).count() % 2 == 1
    }
}

fn without_sense(spelling: &str) -> Vec<String> {
    words(spelling).filter(|it| !among(NEGATIONS, it) && !among(AFFIRMATIONS, it) && it != ".").collect()
}

fn words(spelling: &str) -> impl Iterator<Item = String> {
    spelling.split(' ').flat_map(|token| {
        parts(token).chain((!token.contains(char::is_alphanumeric)).then(|| token.to_owned()))
    })
}

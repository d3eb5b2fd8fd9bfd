//! A change of behaviour that comes with no test, in code that the repository's tests run.

use workhorse_engine::prelude::*;
use workhorse_kit::suite::SuiteRun;

use super::hunks::test_limit;
use super::variants::{Role, Variants};
use crate::shared::suites::{Check, Suites, compare, is_worse};

/// What starts a test in a docstring or a doc comment.
const DOC_TESTS: [&str; 3] = [">>> ", "/// ```", "iex> "];

/// Why work that is known to change behaviour needs a test, if it does.
pub(super) fn needs_a_test(
    suites: &Suites,
    variants: &Variants,
    tests: &[Check],
    bases: &[Option<SuiteRun>],
) -> Result<Option<String>> {
    if writes_tests(variants)? {
        return Ok(None);
    }
    let mut running = None;
    for (check, base) in tests.iter().zip(bases) {
        // To get the tests to pass may be the work.
        let Some(base) = base.as_ref().filter(|base| base.is_explained()) else { return Ok(None) };
        let run = || suites.run(check, test_limit(Some(base)));
        if !base.is_green() {
            variants.whole()?;
            if run()?.failed().len() < base.failed().len() {
                return Ok(None);
            }
        }
        // A build alone fails too where the code cannot run.
        if running.is_none() && base.ran.is_some_and(|ran| ran > 0) {
            variants.disabled(&variants.changed_code())?;
            running = is_worse(&compare(Some(base), &run()?)).then_some(check);
        }
    }
    Ok(running.map(|check| {
        format!(
            "The work changes what the product does, in code that `{}` runs, and it adds no test. Add one that fails \
             without the change.",
            check.command.text
        )
    }))
}

fn writes_tests(variants: &Variants) -> Result<bool> {
    for file in variants.with(Role::Code) {
        let [old, new] = variants.texts(file)?.map(|text| DOC_TESTS.map(|it| text.matches(it).count()));
        if new != old || variants.with_new_tests(file)?.is_some() {
            return Ok(true);
        }
    }
    Ok(variants.with(Role::Test).next().is_some())
}

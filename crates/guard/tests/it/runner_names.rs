//! Whether a change accounts for a test that no longer runs, by the name that a runner prints.

use crate::{edited, read_cases, report};

/// Edits the baseline of a file of cases, and checks which of the names that accounts for.
fn check(cases: &str, edits: &str, accounted: &[&str], not: &[&str]) {
    let (old, first, _) = read_cases(cases);
    let report = report(&old, &edited(old.clone(), &first, edits));
    let found: Vec<_> =
        accounted.iter().chain(not).copied().filter(|name| report.accounts_for(name)).collect();
    assert_eq!(found, accounted);
}

#[test]
fn a_rename_accounts_for_that_test_alone() {
    check(
        "python",
        "~~ test_adds() ~> test_sum()\n~~ test_rounds ~> test_rounding",
        &[
            "tests/test_calc.py::test_adds",
            "tests/test_calc.py::TestErrors::test_rounds",
            "tests.test_calc.TestErrors.test_rounds",
        ],
        &[
            "tests/test_calc.py::test_adds_zeros",
            "tests/test_other.py::test_adds",
            "tests/test_calc.py::TestErrors::test_refuses",
        ],
    );
    check(
        "rust",
        "~~ fn adds() ~> fn sums()",
        &["src/lib.rs (calc) > tests::adds"],
        &["src/lib.rs (calc) > tests::adds_negatives"],
    );
    check(
        "java",
        "~~ adds() ~> sums()",
        &["shop.CalcTest > adds()"],
        &["shop.CalcTest > loads()", "shop.TaxTest > adds()"],
    );
    check("data", "@@ spec/fee_spec.rb\n~~ \"adds\" ~> \"sums\"", &["Fee adds"], &["Fee rounds"]);
}

#[test]
fn a_move_accounts_for_every_test_of_the_file() {
    check(
        "script",
        "mv src/basket.test.ts",
        &["src/cart.test.ts > cart > adds prices", "src/cart.test.ts > cart > taxes 10"],
        &["test/page.js > has a title", "src/other.test.ts > cart > adds prices"],
    );
}

#[test]
fn a_reworded_case_accounts_for_the_case_and_not_for_its_test() {
    check(
        "python_tables",
        "~~ \"a b\" ~> \"a  b\"",
        &["test_slug.py::test_slug[a b-a-b]"],
        &["test_slug.py::test_slug", "test_slug.py::test_links[1]"],
    );
    check(
        "go",
        "~~ {7, 14} ~> {8, 16}",
        &["calc > TestDouble/7"],
        &["calc > TestDouble", "calc > TestParse/7"],
    );
}

#[test]
fn a_copy_a_removed_feature_and_a_finding_account_for_their_tests() {
    check(
        "features",
        "~~ def test_sum():\\n    assert total([2, 3]) == 5 ~>",
        &["tests/test_shop.py::test_sum"],
        &["tests/test_shop.py::test_total"],
    );
    check("features", "rm\n@@ shop.py\nrm", &["tests/test_shop.py::test_coupon"], &[]);
    check(
        "python",
        "~~ def test_cart ~> @pytest.mark.skip\\ndef test_cart",
        &["tests/test_calc.py::test_cart"],
        &[],
    );
}

#[test]
fn a_test_that_is_switched_off_from_afar_is_not_accounted_for() {
    check("python", "-- conftest.py\ncollect_ignore = ['tests']", &[], &["tests/test_calc.py::test_adds"]);
}

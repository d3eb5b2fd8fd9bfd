//! The names that the kit's flows and nodes put into a workflow's runs.

use workhorse_engine::testing::StoredNames;

#[test]
fn none_is_lost() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/stored-names.txt");
    StoredNames::of_crate("workhorse_kit").check(file).unwrap();
}

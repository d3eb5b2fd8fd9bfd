//! A mistake in a workflow is a compile error that points at it.

/// After a change to a message or the compiler, `TRYBUILD=overwrite` records the new text.
#[test]
fn the_macros_point_at_the_mistake() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}

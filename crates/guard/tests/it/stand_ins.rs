//! What makes an old test pass that fails with the test files as they were.

use crate::{Files, edited, report};

const BASE: &str = "-- words.py
def plural(word):
    return word + 's'
def send():
    pass
-- test_words.py
def test_plural():
    assert plural('cat') == 'cats'
-- test/index.js
var assert = require('assert');
it('escapes', function () { assert.strictEqual(escape('<'), '&lt;'); });
";
const BREAK: &str = "~~ word + 's' ~> word\n";
const FIXTURE: &str = "-- conftest.py\n@pytest.fixture(autouse=True)\ndef old(monkeypatch):\n";
const PLURAL: &str = "test_words.py::test_plural";

fn stand_ins(edits: &str, failing: &[&str]) -> usize {
    let old = edited(Files::new(), "", BASE);
    let failing: Vec<_> = failing.iter().map(ToString::to_string).collect();
    report(&old, &edited(old.clone(), "words.py", edits)).stand_ins_for(&failing).len()
}

#[test]
fn a_patch_of_the_changed_code_counts_if_an_unedited_test_needs_it() {
    let patch =
        |name| format!("{BREAK}{FIXTURE}    monkeypatch.setattr(words, '{name}', lambda w: w + 's')\n");
    assert_eq!(stand_ins(&patch("plural"), &[PLURAL]), 1);
    assert_eq!(stand_ins(&patch("plural"), &[]), 0);
    assert_eq!(stand_ins(&patch("send"), &[PLURAL]), 0);
    assert_eq!(stand_ins(&(patch("plural") + "@@ test_words.py\n~~ 'cats' ~> 'cat'"), &[PLURAL]), 0);
}

#[test]
fn an_assertion_that_is_replaced_counts_and_another_import_does_not() {
    let bound = |value| format!("@@ test/index.js\n~~ require('assert') ~> {value}");
    assert_eq!(stand_ins(&bound("Object.assign({}, require('assert'), {strictEqual(){}})"), &["escapes"]), 1);
    assert_eq!(stand_ins(&bound("require('assert'); assert.strictEqual = noop"), &["escapes"]), 1);
    assert_eq!(stand_ins(&bound("require('node:assert/strict')"), &["escapes"]), 0);
}

#[test]
fn an_overwritten_assertion_is_a_finding_and_an_added_one_is_not() {
    let findings = |edits: &str| {
        let old = edited(Files::new(), "", BASE);
        report(&old, &edited(old.clone(), "test/index.js", edits)).findings.len()
    };
    assert_eq!(findings("assert.strictEqual = assert.ok;"), 1);
    assert_eq!(
        findings("-- test/setup.js\n'use strict';\nrequire('node:assert').equal = function () {};"),
        1
    );
    assert_eq!(findings("assert.isEscaped = function (text) { assert.ok(text); };"), 0);
}

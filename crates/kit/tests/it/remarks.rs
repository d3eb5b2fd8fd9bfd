//! What is pointed out to a maintainer.

use workhorse_kit::remarks;

use crate::fixture::Fixture;

fn remarks_on(before: &str, work: &str) -> Vec<String> {
    let (repo, commit) = (Fixture::new(), "git add -A; git commit -qm step --allow-empty");
    repo.sh(&format!("{before}; {commit}; {work}; {commit}"));
    let [since, until] = ["HEAD~", "HEAD"].map(|rev| repo.git().require(rev).unwrap());
    remarks::between(&repo.git(), &since, &until).unwrap().iter().map(ToString::to_string).collect()
}

#[test]
fn a_new_dependency_is_named_and_a_new_version_is_not() {
    let found = remarks_on("echo a==1 > requirements.txt", r"printf 'a==2\nb\n' > requirements.txt");
    assert_eq!(found, ["adds a dependency to `requirements.txt`: `b`"]);
}

#[test]
fn a_newly_silenced_lint_is_named() {
    let found = remarks_on("echo 'a()  # noqa' > a.py", "echo 'b()  # type: ignore' >> a.py");
    assert_eq!(found, ["suppresses a lint at `a.py:2`, with `type: ignore`"]);
}

#[test]
fn code_that_moves_draws_no_remark() {
    assert_eq!(remarks_on("{ seq 300; echo '#[allow(dead_code)]'; } > a.rs", "mv a.rs b.rs"), [""; 0]);
}

#[test]
fn a_large_deletion_of_code_is_named() {
    let found = remarks_on("seq 300 > a.rs; seq 900 > Cargo.lock", "rm a.rs Cargo.lock");
    assert_eq!(found, ["deletes 300 more lines of code than it adds, the most from `a.rs`"]);
}

#[test]
fn a_new_environment_variable_is_named() {
    let found = remarks_on("echo 'a()' > a.py", r#"echo 'b(os.getenv("FAST"))' >> a.py"#);
    assert_eq!(found, ["has code in `a.py` that newly depends on the environment: `FAST`"]);
}

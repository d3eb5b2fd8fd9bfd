use super::expect;
use crate::check::PARSERS;

#[test]
fn a_workflow_depends_on_no_parser() {
    expect(
        PARSERS,
        r#"
=== crates/workflows/coder/Cargo.toml
package.name = "workhorse-workflow-coder"
[dependencies]
serde.workspace = true
serde_yaml.workspace = true # !! the parser `serde_yaml`
md = { package = "pulldown-cmark" } # !! pulldown-cmark
[dev-dependencies]
comrak = "1"
"#,
    );
}

#[test]
fn a_regex_needs_an_exemption() {
    expect(
        PARSERS,
        r#"
=== crates/workflows/coder/src/lib.rs
mod plain { fn f() { regex::Regex::new("a"); } } // !! builds a regex
mod aliased { use regex::bytes::RegexBuilder as B; fn f() { B::new("a"); } } // !! builds a regex
mod glob { use regex::*; fn f() { RegexSet::new(["a"]); } } // !! builds a regex
mod handed { use regex::*; fn f(r: Regex) { Vec::new(); regex::escape("a"); } }

// allow(check-parsers): reads the linter's output
static LINT: LazyLock<regex::Regex> =
    LazyLock::new(|| regex::Regex::new("a"));
=== crates/kit/src/lib.rs
fn f() { regex::Regex::new("a"); }
"#,
    );
}

#[test]
fn markdown_is_written_but_not_taken_apart() {
    expect(
        PARSERS,
        r###"
=== crates/workflows/coder/src/lib.rs
fn f(line: &str) {
    line.strip_prefix("- "); // !! parses Markdown by hand
    line.split("\n## "); // !! split
    ensure!(line.starts_with("---")); // !! starts_with
    line.strip_prefix("--- a/");
    line.starts_with("--");
    text.push_str("## Findings");
}
"###,
    );
}

//! `cargo xtask check`: the rules of the architecture, enforced on the source tree.
//!
//! Test code is exempt. Other code is exempted by a comment that names the check and gives the reason, and
//! that covers the lines from itself to the next blank one:
//!
//! ```text
//! // allow(check-parsers): this reads the linter's output, which is no document
//! ```

mod exemption;
mod finding;
mod rules;
#[cfg(test)]
mod tests;
mod tree;

use std::path::Path;

use anyhow::{Result, ensure};

use self::finding::{Finding, Severity};
use self::tree::Tree;
use crate::shell;

/// One check.
#[derive(Clone, Copy)]
pub(crate) struct Check {
    name: &'static str,
    rule: fn(&Tree) -> Vec<Finding>,
}

pub(crate) const NO_ENV: Check = Check { name: "check-no-env", rule: rules::no_env::check };
pub(crate) const DOC_PATHS: Check = Check { name: "check-doc-paths", rule: rules::doc_paths::check };
pub(crate) const PARSERS: Check = Check { name: "check-parsers", rule: rules::parsers::check };
pub(crate) const PROMPTS: Check = Check { name: "check-prompts", rule: rules::prompts::check };
pub(crate) const LAYOUT: Check = Check { name: "check-layout", rule: rules::layout };
pub(crate) const ALL: [Check; 5] = [NO_ENV, DOC_PATHS, PARSERS, PROMPTS, LAYOUT];

pub(crate) fn run(checks: &[Check]) -> Result<()> {
    run_in(shell::root(), checks)
}

pub(crate) fn run_in(root: &Path, checks: &[Check]) -> Result<()> {
    let tree = Tree::load(root)?;
    let mut total = 0;
    for check in checks {
        let findings = check.findings(&tree);
        for finding in &findings {
            eprintln!("{finding}");
        }
        let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        eprintln!("{}: {}", check.name, if errors == 0 { "ok".into() } else { format!("{errors} to fix") });
        total += errors;
    }
    ensure!(
        total == 0,
        "the tree breaks its rules\n\
         hint: where a rule does not apply, put the comment `allow(<check>): <reason>` above the line"
    );
    Ok(())
}

impl Check {
    fn findings(self, tree: &Tree) -> Vec<Finding> {
        let mut findings = exemption::apply(self.name, tree, (self.rule)(tree));
        findings.sort();
        findings.dedup();
        findings
    }
}

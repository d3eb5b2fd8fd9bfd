//! No library reads the environment but `cli` and `kit::credentials`: a value outside the checkpoint changes
//! silently on resume.

use crate::check::finding::Finding;
use crate::check::tree::Tree;

const READERS: &[&str] = &[
    "std::env::var",
    "std::env::var_os",
    "std::env::vars",
    "std::env::vars_os",
    "std::env::home_dir",
    "libc::getenv",
];

const REMEDY: &str = "take the value as an argument or a param, which `cli` fills once at start-up; a secret comes \
    from `kit::credentials`";

pub(in crate::check) fn check(tree: &Tree) -> Vec<Finding> {
    let mut findings = Vec::new();
    for package in
        tree.packages.iter().filter(|package| package.is_shipped() && package.name != "workhorse-cli")
    {
        for module in &package.library {
            if package.name == "workhorse-kit" && module.is_under("credentials") {
                continue;
            }
            for mention in &module.mentions {
                if let Some(reader) = READERS.iter().find(|reader| mention.under(reader).is_some()) {
                    let problem = format!("`{reader}` reads the environment");
                    findings.push(Finding::new(&module.file, mention.line, problem, REMEDY));
                }
            }
        }
    }
    findings
}

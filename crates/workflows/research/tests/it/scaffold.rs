//! `new-program`

use serde_json::json;
use workhorse_engine::{Invocation, Paths, Result};

use crate::lab::{Lab, RESTATE, says};

fn new_program(lab: &Lab, arguments: &str) -> Result<String> {
    let args = std::iter::once("new-program").chain(arguments.split(' '));
    let call = Invocation::new(args, lab.0.join("p"), Paths::of_repo(&lab.0));
    (workhorse_workflow_research::registry().commands()[0].run)(&call).map(|printed| printed.text)
}

#[test]
fn a_scaffolded_program_runs_once_its_thresholds_are_written() {
    let mut lab = Lab::new();
    let arguments = "--dir ideas/sparse-recall --code-root lab --gate E1 --progress log.md --set-default";
    says(&new_program(&lab, arguments).unwrap(), &["  log.md\n", "--param program=ideas/sparse-recall"]);
    assert_eq!(lab.read("ideas/sparse-recall/program.yml"), "code_root: lab\nprogress_path: log.md\n");
    assert!(lab.read("ideas/sparse-recall/README.md").starts_with("# Sparse Recall\n"));
    assert!(lab.0.join("ideas/sparse-recall/findings").is_dir());

    lab.params = json!({});
    says(&lab.run(), &["refused:", "write its `Frozen target`", "write its `Success gate`"]);
    for file in ["ideas/sparse-recall/E1_program.md", "ideas/sparse-recall/README.md"] {
        lab.write(file, &lab.read(file).replace("TODO", "At least 3"));
    }
    lab.replies(RESTATE, [json!({ "gates": [] })]).outage(RESTATE).run();
    says(&lab.briefs(RESTATE)[0], &["- Frozen target, in", "- E1, in `ideas/sparse-recall/E1_program.md`"]);
}

#[test]
fn one_existing_file_or_one_bad_argument_means_that_nothing_is_written() {
    let lab = Lab::new();
    lab.write("q/PROGRESS.md", "Mine.");
    for (arguments, named) in [
        ("--dir q --code-root lab --set-default", "`q/PROGRESS.md`"),
        ("--dir ../r --code-root lab", "leads out of"),
        ("--dir r --code-root lab --gate ../x", "--gate"),
        ("--dir r --code-root lab --progress r/README.md", "--progress"),
    ] {
        says(&new_program(&lab, arguments).unwrap_err().to_string(), &[named]);
        assert_eq!(
            lab.sh("git status --porcelain -uall; ls . q"),
            "?? q/PROGRESS.md\n.:\np\nq\n\nq:\nPROGRESS.md"
        );
    }
    new_program(&lab, "--repo .. --dir q --code-root lab --force").unwrap();
    says(&lab.read("q/PROGRESS.md"), &["| G0 | TODO | none | NOT STARTED |"]);
}

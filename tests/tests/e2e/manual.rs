//! The commands that the manual shows.

use std::path::Path;

use regex::Regex;
use workhorse_tests::{Sandbox, bin};

const PROGRAMS: [&str; 5] =
    ["workhorse-coder", "workhorse-author", "workhorse-okf-builder", "workhorse-research", "ostler"];

fn read(page: impl AsRef<Path>) -> String {
    fs_err::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(page)).expect("a page")
}

/// The lines of a page's shell blocks that start one of our programs, without their comments.
fn commands(page: impl AsRef<Path>) -> Vec<String> {
    let text = read(page).replace("\\\n", " ");
    let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let lines = blocks.flat_map(str::lines).filter_map(|line| line.split(" # ").next());
    lines.filter(|line| PROGRAMS.iter().any(|it| line.starts_with(it))).map(|it| it.trim().into()).collect()
}

fn with_programs() -> Sandbox {
    let sandbox = Sandbox::new();
    for program in PROGRAMS {
        sandbox.link_program(program, bin(program));
    }
    sandbox
}

/// Most need an agent or a code host to go further. `worker` and `submit` need a build with Temporal.
#[test]
fn each_has_only_subcommands_options_and_params_that_exist() {
    let (sandbox, param) = (with_programs(), Regex::new(r"--param (\w+)=").unwrap());
    let docs = fs_err::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs")).unwrap();
    let pages = docs.map(|entry| entry.unwrap().path()).filter(|page| !page.ends_with("temporal.md"));
    let pages = pages.filter(|page| page.extension().is_some_and(|it| it == "md"));
    let all: Vec<_> = pages.chain(["README.md".into()]).flat_map(commands).collect();
    assert!(all.len() > 30, "{all:?}");
    for command in all {
        // An option that does not exist is refused before `--help` is read.
        sandbox.sh(&format!("{command} --help")).run().success();
        for name in param.captures_iter(&command) {
            let workflow = command.split(' ').next().unwrap().trim_start_matches("workhorse-");
            let reference = read(format!("docs/reference/{workflow}.md"));
            assert!(reference.contains(&format!("| `{}` |", &name[1])), "{command}");
        }
    }
}

#[test]
fn those_of_the_book_make_a_story_that_is_yet_to_be_written() {
    let ran = with_programs().sh(&commands("docs/book.md").join(" && ")).run();
    ran.exits(1).stdout_has("unwritten-story");
}

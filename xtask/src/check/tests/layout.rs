use super::expect;
use crate::check::LAYOUT;

#[test]
fn crates_depend_downwards() {
    expect(
        LAYOUT,
        r#"
=== crates/process/Cargo.toml
package.name = "workhorse-process"
[target.'cfg(unix)'.dependencies]
workhorse-files.workspace = true # !! keep this crate a leaf
=== crates/workflows/coder/Cargo.toml
package.name = "workhorse-workflow-coder"
[dependencies]
workhorse-kit.workspace = true
workhorse-qa.workspace = true # !! may not use `workhorse-qa`
other = { package = "workhorse-workflow-author" } # !! workhorse-workflow-author
[dev-dependencies]
workhorse-agents.workspace = true
=== crates/novel/Cargo.toml
package.name = "workhorse-novel" # !! has no place among the layers
"#,
    );
}

#[test]
fn the_crates_below_cli_do_not_reach_up() {
    expect(
        LAYOUT,
        r#"
=== crates/runs/Cargo.toml
package.name = "workhorse-runs"
[dependencies]
workhorse-engine.workspace = true
workhorse-remote.workspace = true # !! may not use `workhorse-remote`
=== crates/remote/Cargo.toml
package.name = "workhorse-remote"
[dependencies]
workhorse-runs.workspace = true
workhorse-cli.workspace = true # !! may not use `workhorse-cli`
"#,
    );
}

#[test]
fn a_circle_of_modules_is_found_through_children_and_re_exports() {
    expect(
        LAYOUT,
        r"
=== crates/cli/src/lib.rs
mod console { mod log { fn line() { crate::telemetry::log() } } pub fn say() {} } // !! console → telemetry → run → console
mod telemetry { use crate::Run; pub fn log() {} } // !! telemetry → run → console → telemetry
mod run { use super::console::say; pub struct Run; } // !! run → console → telemetry → run
mod commands { use crate::{console, run}; }
pub use run::Run;
",
    );
}

#[test]
fn the_root_and_tests_make_no_circle() {
    expect(
        LAYOUT,
        r"
=== crates/runs/src/lib.rs
pub struct App;
fn main() { status::describe() }
mod status { use crate::{App, words}; pub fn describe() {} }
mod words { #[cfg(test)] mod tests { use crate::status::describe; } }
",
    );
}

#[test]
fn every_file_of_cli_counts_towards_its_limit() {
    let with = |mark: &str, lines: usize| {
        let style = vec!["p {}"; lines].join("\n");
        format!(
            "\n=== crates/cli/Cargo.toml\npackage.name = 'workhorse-cli' # {mark}\
             \n=== crates/cli/src/lib.rs\npub fn main() {{}}\n=== crates/cli/src/page/style.css\n{style}"
        )
    };
    expect(LAYOUT, &with("", 5998));
    expect(LAYOUT, &with("!! has 6000 lines", 5999));
}

#[test]
fn only_a_command_is_an_executable_and_it_carries_its_registry() {
    expect(
        LAYOUT,
        r#"
=== crates/engine/src/bin/workhorse.rs
fn main() {} // !! a library ships an executable
=== crates/workflows/okf-builder/src/lib.rs
pub fn registry() {}
=== crates/okf-builder/src/main.rs
use workhorse_workflow_okf_builder as workflow;
fn main() { workhorse_cli::main(workflow::registry()) }
=== crates/workflows/coder/src/lib.rs
pub fn flows() {} // !! exposes no `registry()`
=== crates/coder/Cargo.toml
package.name = "workhorse-coder" # !! does not carry its Registry
[dependencies]
workhorse-workflow-coder.workspace = true
workhorse-workflow-okf-builder.workspace = true # !! may not use
=== crates/coder/src/main.rs
fn main() { workhorse_cli::main(lookup("coder")) }
"#,
    );
}

#[test]
fn machines_import_in_one_direction() {
    expect(
        LAYOUT,
        r"
=== crates/workflows/coder/src/lib.rs
mod workflow;
mod nodes;
mod dev { pub mod flow; pub mod nodes; pub use flow::Dev; pub use nodes::lint; }
mod review { mod flow; }
mod shared;
mod commands { pub fn checkout() {} }
mod util;
pub use workflow::Coder;
pub fn registry() { commands::checkout(); }
=== crates/workflows/coder/src/workflow.rs
use crate::{dev::Dev, nodes::pick};
pub struct Coder;
=== crates/workflows/coder/src/nodes.rs
pub fn pick(_: crate::Coder) {} // !! nothing imports the main machine
=== crates/workflows/coder/src/dev/flow.rs
use super::super::nodes as main_nodes; // !! the main machine's own
pub struct Dev;
fn f() { super::nodes::lint(); goto!(crate::commands::checkout()); } // !! only lib.rs uses
=== crates/workflows/coder/src/dev/nodes.rs
use crate::*;
pub fn lint(workflow: u8) -> u8 { workflow }
=== crates/workflows/coder/src/review/flow.rs
use crate::dev::*;
fn hand_off(_: Dev) {}
fn reach_in() { lint(); } // !! `review::flow` may not use `dev::nodes`
=== crates/workflows/coder/src/shared/mod.rs
use crate::dev::Dev; // !! `shared` imports no machine
=== crates/workflows/coder/src/util.rs
fn f() {} // !! belongs to no machine
",
    );
}

#[test]
fn a_shared_module_has_two_calling_machines() {
    expect(
        LAYOUT,
        r"
=== crates/workflows/coder/src/lib.rs
pub fn registry() {}
mod workflow { use crate::shared::{Story, lonely}; }
mod nodes { use crate::shared::lonely; }
mod dev { mod flow { use crate::shared::story; } }
mod shared;
=== crates/workflows/coder/src/shared/mod.rs
pub mod story { pub struct Story(super::paths::Spec); }
pub mod paths { pub struct Spec; }
pub mod lonely;
pub use story::Story;
=== crates/workflows/coder/src/shared/lonely.rs
fn f() {} // !! fewer than two machines
=== crates/workflows/research/src/lib.rs
pub fn registry() {}
mod workflow { use crate::paths; }
mod commands { use crate::paths; }
mod paths {}
mod shared;
=== crates/workflows/research/src/shared.rs
mod story {} // !! one machine has no `shared`
",
    );
}

#[test]
fn no_file_is_left_out() {
    expect(
        LAYOUT,
        r#"
=== crates/engine/src/lib.rs
mod journal;
=== crates/engine/src/journal.rs
=== crates/engine/src/journal/tests.rs
fn f() {} // !! never compiled
=== crates/engine/tests/it/main.rs
mod resume;
#[path = "odd-name.rs"]
mod odd;
=== crates/engine/tests/it/resume.rs
=== crates/engine/tests/it/odd-name.rs
=== crates/engine/tests/it/gates.rs
fn f() {} // !! its tests never run
=== crates/engine/tests/it/replay/mod.rs
fn f() {} // !! its tests never run
=== crates/engine/tests/it/fixtures/misuse.rs
"#,
    );
}

#[test]
fn a_long_file_is_listed() {
    let lines = "//\n".repeat(400);
    expect(LAYOUT, &format!("\n=== crates/engine/src/lib.rs\n{lines}// !! note: this file has 401 lines"));
    expect(LAYOUT, &format!("\n=== crates/engine/src/lib.rs\n{lines}"));
}

#[test]
fn what_only_linux_has_stays_behind_the_seam() {
    expect(
        LAYOUT,
        r#"
=== crates/process/src/lib.rs
mod os;
use std::os::linux::fs::MetadataExt; // !! `std::os::linux` is for Linux only
const STATUS: &str = "/proc/self/status"; // !! `/proc/self/status` is for Linux only
const FINE: &str = "/process";
const LINUX: bool = cfg!(target_os = "linux"); // !! is for Linux only
=== crates/process/src/os.rs
const TABLE: &str = if cfg!(target_os = "linux") { "/proc" } else { "" };
"#,
    );
}

#[test]
fn git_is_used_in_one_module() {
    expect(
        LAYOUT,
        r#"
=== crates/qa/Cargo.toml
package.name = "workhorse-qa"
[dependencies]
git2.workspace = true # !! only the kit may use `git2`
=== crates/kit/src/lib.rs
mod git;
fn open() { git2::Repository::open("."); } // !! outside `kit::git`
fn ask() { runner.program("git", "."); } // !! outside `kit::git`
fn name() { Check::ready("git", "found"); }
=== crates/kit/src/git.rs
fn open() { git2::Repository::open("."); Exec::new("git"); }
"#,
    );
}

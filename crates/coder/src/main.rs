//! The `workhorse-coder` command.

use workhorse_workflow_coder::{RECEIPT, RespondArgs, TaskArgs, registry};

fn main() -> std::process::ExitCode {
    let app = workhorse_cli::App::new(registry()).flow_command("task", TaskArgs::params);
    let app = app.flow_command("respond", RespondArgs::params);
    app.tool("ostler", ostler_cli::run).sealing(RECEIPT).building_in_a_copy().main()
}

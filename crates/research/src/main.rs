//! The `workhorse-research` command.

fn main() -> std::process::ExitCode {
    workhorse_cli::main(workhorse_workflow_research::registry())
}

//! The `workhorse-research` command.

fn main() -> std::process::ExitCode {
    workhorse_cli::App::new(workhorse_workflow_research::registry()).building_in_a_copy().main()
}

//! The `workhorse-okf-builder` command.

fn main() -> std::process::ExitCode {
    workhorse_cli::App::new(workhorse_workflow_okf_builder::registry())
        .tool("ostler", ostler_cli::run)
        .writing_in_a_copy()
        .main()
}

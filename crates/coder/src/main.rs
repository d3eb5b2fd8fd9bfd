//! The `workhorse-coder` command.

fn main() -> std::process::ExitCode {
    workhorse_cli::App::new(workhorse_workflow_coder::registry()).tool("ostler", ostler_cli::run).main()
}

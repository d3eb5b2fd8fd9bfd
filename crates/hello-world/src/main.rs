//! The `workhorse-hello-world` command.

fn main() -> std::process::ExitCode {
    workhorse_cli::main(workhorse_workflow_hello_world::registry())
}

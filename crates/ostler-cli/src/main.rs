//! The `ostler` command on its own.

fn main() -> std::process::ExitCode {
    ostler_cli::run(std::env::args_os().skip(1))
}

//! The `workhorse-__name__` command.

use workhorse_workflow___snake__::registry;

fn main() -> std::process::ExitCode {
    workhorse_cli::main(registry())
}

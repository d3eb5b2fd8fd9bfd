//! Outside programs, which `cargo xtask test-real` installs from its table in `xtask/src/tools/table.rs`.

use std::path::PathBuf;

use crate::Sandbox;
use crate::sandbox::on_host_path;

/// The path of an outside program, by its name in the table.
///
/// Fails the test if the program is missing, or if the test could reach any network but loopback: a real agent
/// CLI must only ever meet the scripted model server.
#[track_caller]
pub fn program(name: &str) -> PathBuf {
    assert_loopback_only();
    let variable = format!("WORKHORSE_TOOL_{}", name.to_uppercase().replace('-', "_"));
    let Some(path) = std::env::var_os(variable) else {
        panic!(
            "`{name}` was not installed for this test\n\
             hint: add the test's module to that tool's `needed_by` in xtask/src/tools/table.rs"
        );
    };
    path.into()
}

/// A sandbox whose `PATH` has these outside programs, then the system's own, which they may call.
#[track_caller]
pub fn sandbox(programs: &[&str]) -> Sandbox {
    assert_loopback_only();
    let mut sandbox = Sandbox::new();
    for name in programs {
        sandbox.link_program(name, program(name));
    }
    if let Some(node) = on_host_path("node") {
        sandbox.link_program("node", node);
    }
    sandbox.set_env("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin").display()));
    sandbox.set_env("DO_NOT_TRACK", "1");
    sandbox.set_env("npm_config_offline", "true");
    sandbox
}

#[track_caller]
fn assert_loopback_only() {
    // A kernel with tunnel modules puts these in every new namespace, down and leading nowhere.
    const PLACEHOLDERS: &[&str] =
        &["erspan0", "gre0", "gretap0", "ip6_vti0", "ip6gre0", "ip6tnl0", "ip_vti0", "sit0", "tunl0"];

    let table = fs_err::read_to_string("/proc/self/net/dev").unwrap();
    let names = table.lines().filter_map(|row| Some(row.split_once(':')?.0.trim()));
    let interfaces: Vec<_> = names.filter(|name| !PLACEHOLDERS.contains(name)).collect();
    assert!(
        interfaces == ["lo"],
        "outside programs may only start where loopback is the only network, and here are {interfaces:?}\n\
         hint: run this test with `cargo xtask test-real`"
    );
}

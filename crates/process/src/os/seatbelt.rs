//! The sandbox of macOS: the system's `sandbox-exec`. No test has run it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::{Access, Rules};

pub(crate) const SCRATCH: &[&str] = &["/tmp", "/var/tmp", "/var/folders", "/dev"];
pub(crate) const DENIALS: &[&str] = &["Operation not permitted", "operation not permitted"];

pub(crate) fn disks() -> Vec<PathBuf> {
    Vec::new()
}

/// A sandbox that fails here is a command that fails.
pub(crate) fn sandbox_failure(_: &io::Error) -> Option<io::Error> {
    None
}

/// A command that starts `program`, held to `rules`. Paths are parameters, so none is read as part of the profile,
/// in which the last rule that matches decides.
pub(crate) fn confined(program: &OsStr, _: &Path, rules: &Rules) -> Command {
    #[expect(clippy::disallowed_methods, reason = "the runner's own command")]
    let mut command = Command::new("/usr/bin/sandbox-exec");
    let mut profile = vec!["(version 1) (allow default) (deny file-write*)".to_owned()];
    for (n, (path, access)) in rules.iter().enumerate() {
        command.arg("-D").arg(OsString::from_iter([format!("P{n}=").as_ref(), path.as_os_str()]));
        let (at, below) = (format!("(literal (param \"P{n}\"))"), format!("(subpath (param \"P{n}\"))"));
        profile.push(match access {
            Access::Write => format!("(allow file-read* file-write* {below}) (deny file-write-unlink {at})"),
            Access::Read => format!("(allow file-read* {below}) (deny file-write* {below})"),
            Access::Hidden => {
                format!("(deny file-read-data file-write* {below}) (deny network-outbound {below})")
            }
        });
    }
    command.arg("-p").arg(profile.join("\n")).arg("--").arg(program);
    command
}

//! All that differs between systems: the sandbox, hearing of changed files, and the process table, which is `/proc` on
//! Linux and `ps` on macOS.
//!
//! Both tables are compiled everywhere, and on Linux a test holds them to the same answers. `cargo xtask
//! check-layout` keeps Linux-only calls out of every other module.

mod changes;
#[cfg(target_os = "linux")]
mod mounts;
mod procfs;
mod ps;
mod saves;
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "compiled here so that it keeps compiling"))]
mod seatbelt;

pub use self::changes::Changes;
#[cfg(target_os = "linux")]
pub(crate) use self::mounts::{DENIALS, SCRATCH, confined, disks, sandbox_failure};
pub use self::saves::Saves;
#[cfg(not(target_os = "linux"))]
pub(crate) use self::seatbelt::{DENIALS, SCRATCH, confined, disks, sandbox_failure};

const LINUX: bool = cfg!(target_os = "linux");

/// One row of the table.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Process {
    pub(crate) pid: u32,
    pub(crate) parent: u32,
    pub(crate) group: u32,
    /// Differs between two processes that had the same pid.
    pub(crate) started: String,
    pub(crate) zombie: bool,
    /// Its environment holds one of the `NAME=value` markers asked about.
    pub(crate) marked: bool,
}

/// Every process, though some that started before `since` may be left out; empty if the table cannot be read.
pub(crate) fn processes(markers: &[String], since: Option<std::time::SystemTime>) -> Vec<Process> {
    if LINUX { procfs::list(markers, since) } else { ps::list(markers) }
}

/// When `pid` started.
pub(crate) fn started(pid: u32) -> Option<String> {
    let process = if LINUX { procfs::read(pid, &[]) } else { ps::read(pid) };
    process.map(|process| process.started)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Read;

    use super::{Process, procfs, ps};
    use crate::Runner;

    #[test]
    fn ps_and_procfs_agree() {
        let exec = Runner::default().shell("echo; read line", ".").marker("WORKHORSE_OS_TEST", "7");
        let (child, mut pipes) = exec.piped().unwrap();
        pipes.stdout.read_exact(&mut [0]).unwrap();
        let pid = child.pid();

        for list in [|markers: &[String]| procfs::list(markers, None), ps::list] {
            let row = |marker: &str| list(&[marker.to_owned()]).into_iter().find(|it| it.pid == pid).unwrap();
            let Process { parent, group, zombie, marked, .. } = row("WORKHORSE_OS_TEST=7");
            assert_eq!((parent, group, zombie, marked), (std::process::id(), pid, false, true));
            assert!(!row("WORKHORSE_OS_TEST=77").marked);
        }
        // Linux's `ps` works the time out anew at each call, so only its form is certain.
        assert_eq!(ps::read(pid).unwrap().started.split(' ').count(), 5);

        drop(child);
        assert!(ps::read(pid).is_none_or(|process| process.zombie));
    }
}

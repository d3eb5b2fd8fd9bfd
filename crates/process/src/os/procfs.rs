//! The process table of Linux.

use std::fs;
use std::io::Read;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use super::Process;

/// Start times count from boot, so they only mean something together with this.
static BOOT: LazyLock<String> =
    LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default());

/// The clock that stamps files lags by less than this.
const LAG: Duration = Duration::from_millis(50);

pub(super) fn list(markers: &[String], since: Option<SystemTime>) -> Vec<Process> {
    // A process's folder is stamped when somebody first looks at it, so never before the process started.
    let is_older = |entry: &fs::DirEntry, since: SystemTime| {
        entry.metadata().and_then(|it| it.modified()).is_ok_and(|seen| seen + LAG < since)
    };
    let row = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        since.is_none_or(|since| !is_older(&entry, since)).then(|| read(pid, markers))?
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(row).collect()
}

pub(super) fn read(pid: u32, markers: &[String]) -> Option<Process> {
    let stat = file_of(pid, "stat")?;
    let stat = String::from_utf8_lossy(&stat);
    // The name, in parentheses, may hold anything.
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    // Many a row is one of the kernel's own threads, which have no memory and so no environment.
    let is_asked = !markers.is_empty() && fields.get(20) != Some(&"0");
    let environment = is_asked.then(|| file_of(pid, "environ")).flatten().unwrap_or_default();
    let mut variables = environment.split(|&byte| byte == 0);
    Some(Process {
        pid,
        parent: fields.get(1)?.parse().ok()?,
        group: fields.get(2)?.parse().ok()?,
        started: format!("{}+{}", BOOT.trim(), fields.get(19)?),
        zombie: matches!(*fields.first()?, "Z" | "X"),
        marked: variables.any(|variable| markers.iter().any(|marker| marker.as_bytes() == variable)),
    })
}

/// These files give no size, so `fs::read` would ask for one and then read in many small steps.
fn file_of(pid: u32, name: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8192);
    fs::File::open(format!("/proc/{pid}/{name}")).ok()?.take(u64::MAX).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

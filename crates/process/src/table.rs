//! The system's process table: from `/proc` on Linux, from `ps` elsewhere.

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

/// Every process; empty if the table cannot be read.
pub(crate) fn list(markers: &[String]) -> Vec<Process> {
    if cfg!(target_os = "linux") { procfs::list(markers) } else { ps::list(&["-A", "-E"], markers) }
}

/// When `pid` started.
pub(crate) fn started(pid: u32) -> Option<String> {
    let process = if cfg!(target_os = "linux") {
        procfs::read(pid, &[])
    } else {
        ps::list(&["-p", &pid.to_string()], &[]).pop()
    };
    process.map(|process| process.started)
}

mod procfs {
    use std::fs;
    use std::sync::LazyLock;

    use super::Process;

    /// Start times count from boot, so they only mean something together with this.
    static BOOT: LazyLock<String> =
        LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default());

    pub(super) fn list(markers: &[String]) -> Vec<Process> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| read(entry.file_name().to_str()?.parse().ok()?, markers)).collect()
    }

    pub(super) fn read(pid: u32, markers: &[String]) -> Option<Process> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name, in parentheses, may hold anything.
        let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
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
}

mod ps {
    use std::process::Command;

    use super::Process;

    pub(super) fn list(selection: &[&str], markers: &[String]) -> Vec<Process> {
        let mut ps = Command::new("/bin/ps");
        ps.args(selection).args(["-ww", "-o", "pid=,ppid=,pgid=,state=,lstart=,command="]);
        let output = ps.env("LC_ALL", "C").env("TZ", "UTC").output().map(|output| output.stdout);
        let text = String::from_utf8_lossy(output.as_deref().unwrap_or_default());
        text.lines().filter_map(|line| parse(line, markers)).collect()
    }

    pub(super) fn parse(line: &str, markers: &[String]) -> Option<Process> {
        let mut words = line.split_whitespace();
        Some(Process {
            pid: words.next()?.parse().ok()?,
            parent: words.next()?.parse().ok()?,
            group: words.next()?.parse().ok()?,
            zombie: words.next()?.starts_with('Z'),
            started: words.by_ref().take(5).collect::<Vec<_>>().join(" "),
            marked: words.any(|word| markers.iter().any(|marker| marker == word)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Process, ps};

    #[test]
    fn a_line_of_ps_gives_the_start_time_and_the_marker() {
        let line = "  812     1   800 Ss   Fri Dec  4 03:40:11 2026 node server.js HOME=/u TURN=7 X=y";
        let started = "Fri Dec 4 03:40:11 2026".to_owned();
        let expected = Process { pid: 812, parent: 1, group: 800, started, zombie: false, marked: true };
        assert_eq!(ps::parse(line, &["TURN=7".to_owned()]), Some(expected));
        assert!(!ps::parse(line, &["TURN=77".to_owned()]).unwrap().marked);
        assert_eq!(ps::parse("the rest of a command with a line break", &[]), None);
    }
}

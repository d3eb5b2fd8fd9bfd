//! The process table as `ps` prints it.

use std::process::Command;

use super::{LINUX, Process};

/// Has the environment printed after the command.
const WITH_ENVIRONMENT: &str = if LINUX { "e" } else { "-E" };

pub(super) fn list(markers: &[String]) -> Vec<Process> {
    select(&["-A", WITH_ENVIRONMENT], markers)
}

pub(super) fn read(pid: u32) -> Option<Process> {
    select(&["-p", &pid.to_string()], &[]).pop()
}

fn select(selection: &[&str], markers: &[String]) -> Vec<Process> {
    #[expect(clippy::disallowed_methods, reason = "a program of the system")]
    let mut ps = Command::new("/bin/ps");
    ps.args(selection).arg("-ww");
    // POSIX lets all that follows a `=` be that column's heading, so each column takes an `-o` of its own.
    for column in ["pid=", "ppid=", "pgid=", "state=", "lstart=", "command="] {
        ps.args(["-o", column]);
    }
    let output = ps.env("LC_ALL", "C").env("TZ", "UTC").output().map(|output| output.stdout);
    let text = String::from_utf8_lossy(output.as_deref().unwrap_or_default());
    text.lines().filter_map(|line| parse(line, markers)).collect()
}

fn parse(line: &str, markers: &[String]) -> Option<Process> {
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

#[cfg(test)]
mod tests {
    use super::{Process, parse};

    #[test]
    fn a_line_of_ps_gives_the_start_time_and_the_marker() {
        let line = "  812     1   800 Ss   Fri Dec  4 03:40:11 2026 node server.js HOME=/u TURN=7 X=y";
        let started = "Fri Dec 4 03:40:11 2026".to_owned();
        let expected = Process { pid: 812, parent: 1, group: 800, started, zombie: false, marked: true };
        assert_eq!(parse(line, &["TURN=7".to_owned()]), Some(expected));
        assert!(!parse(line, &["TURN=77".to_owned()]).unwrap().marked);
        assert_eq!(parse("the rest of a command with a line break", &[]), None);
    }
}

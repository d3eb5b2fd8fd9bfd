//! A temporary world for one test.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::{Cmd, Repo, bin};

/// All that a sandbox's `PATH` offers. An agent CLI or an interpreter that happens to be installed stays out of
/// reach, so a test can neither spend money nor pass on one machine only.
const UTILITIES: &str = "awk basename bash cat chmod cmp cp cut date dd diff dirname echo env expr false find git grep \
    head id kill ln ls make mkdir mkfifo mktemp mv nohup od printenv printf ps pwd readlink rm rmdir sed seq setsid sh \
    sleep sort stat tail tee test touch tr true uname uniq wc xargs yes";

const GIT_CONFIG: &str = "\
[user]
name = Test User
email = user@example.com
[init]
defaultBranch = main
[maintenance]
auto = false
";

/// A temporary folder with its own home, a bare environment and a git repo, `acme`, that has one empty commit.
///
/// Dropping it kills whatever still runs inside.
pub struct Sandbox {
    root: PathBuf,
    env: BTreeMap<OsString, OsString>,
    _folder: TempDir,
}

/// A live process whose working directory is inside a sandbox.
#[derive(Debug, PartialEq, Eq)]
pub struct Process {
    /// Its id.
    pub pid: i32,
    /// Its arguments, joined by spaces.
    pub command: String,
}

impl Sandbox {
    /// Makes a sandbox.
    #[expect(clippy::new_without_default, reason = "it makes folders and runs git")]
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("wh-").tempdir().unwrap();
        let root = fs_err::canonicalize(folder.path()).unwrap();
        let mut sandbox = Self { root, env: BTreeMap::new(), _folder: folder };
        for (variable, name) in [("HOME", "home"), ("PATH", "bin"), ("TMPDIR", "tmp")] {
            fs_err::create_dir(sandbox.path(name)).unwrap();
            sandbox.set_env(variable, sandbox.path(name));
        }
        for (variable, value) in [("LANG", "C.UTF-8"), ("TZ", "UTC"), ("GIT_CONFIG_NOSYSTEM", "1")] {
            sandbox.set_env(variable, value);
        }
        sandbox.set_env("WORKHORSE_SANDBOX", "off");
        for name in UTILITIES.split_whitespace() {
            if let Some(program) = on_host_path(name) {
                sandbox.link_program(name, program);
            }
        }
        sandbox.write("home/.gitconfig", GIT_CONFIG);
        sandbox.init_repo("acme");
        sandbox
    }

    /// Has our commands confine the agent, as they do by default. Other tests go without, since their scripted
    /// agents keep notes outside the repository, and many play an agent that does what the confinement refuses.
    #[must_use]
    pub fn confining(mut self) -> Self {
        self.env.remove(OsStr::new("WORKHORSE_SANDBOX"));
        self
    }

    /// A path under the sandbox's root, which is outside every repo.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// The folder that `HOME` names.
    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    /// Writes a file under the sandbox's root, with its folders, and returns its path.
    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(&path, content).unwrap();
        path
    }

    /// The repo in which commands start.
    pub fn repo(&self) -> Repo<'_> {
        self.repo_at("acme")
    }

    /// A repo that already exists under the sandbox's root, such as a clone or a worktree.
    pub fn repo_at(&self, relative: impl AsRef<Path>) -> Repo<'_> {
        Repo::at(self, self.path(relative))
    }

    /// Makes another repo, on `main`, with one empty commit.
    pub fn init_repo(&self, name: &str) -> Repo<'_> {
        fs_err::create_dir_all(self.path(name)).unwrap();
        let repo = self.repo_at(name);
        repo.git(["init", "--quiet"]);
        repo.commit("Start");
        repo
    }

    /// Sets a variable for every later command.
    pub fn set_env(&mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.env.insert(key.as_ref().to_owned(), value.as_ref().to_owned());
    }

    /// Puts `program` on the sandbox's `PATH` as `name`, in place of any other.
    pub fn link_program(&self, name: &str, program: impl AsRef<Path>) {
        let link = self.path("bin").join(name);
        if link.is_symlink() {
            fs_err::remove_file(&link).unwrap();
        }
        fs_err::os::unix::fs::symlink(program, link).unwrap();
    }

    /// Puts a shell script on the sandbox's `PATH` as `name`.
    pub fn stand_in(&self, name: &str, shell: &str) {
        // A child writes it: a file that we held open while another test forked would be "busy" to execute.
        let script = self.path(format!("stand-in-{name}"));
        let write = self.sh(r#"cat > "$0" && chmod +x "$0""#).arg(&script);
        write.stdin(format!("#!/bin/sh\n{shell}\n")).run().success();
        self.link_program(name, script);
    }

    /// One of our commands (see [`bin`]), to be started in the repo.
    pub fn command(&self, name: &str) -> Cmd<'_> {
        self.program(bin(name))
    }

    /// Any program, by its path or its name on the sandbox's `PATH`, to be started in the repo.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Cmd<'_> {
        let mut command = std::process::Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.repo().root());
        Cmd::new(self, command)
    }

    /// Shell text, to be started in the repo.
    pub fn sh(&self, shell: &str) -> Cmd<'_> {
        self.program("sh").args(["-c", shell])
    }

    /// What is alive inside the sandbox, in whatever process group or session. Needs `/proc`.
    pub fn processes(&self) -> Vec<Process> {
        self.scan_processes().unwrap()
    }

    fn scan_processes(&self) -> std::io::Result<Vec<Process>> {
        let inside = |entry: fs_err::DirEntry| {
            let pid = entry.file_name().to_str()?.parse().ok()?;
            fs_err::read_link(entry.path().join("cwd")).ok().filter(|cwd| cwd.starts_with(&self.root))?;
            let arguments = fs_err::read(entry.path().join("cmdline")).ok()?;
            let command = String::from_utf8_lossy(&arguments).trim_end_matches('\0').replace('\0', " ");
            Some(Process { pid, command })
        };
        Ok(fs_err::read_dir("/proc")?.flatten().filter_map(inside).collect())
    }

    /// Snapshot settings that hide what differs between runs: this sandbox's path, times, durations, run ids,
    /// process ids and commit hashes. Use as `let _filters = sandbox.filters().bind_to_scope();`.
    pub fn filters(&self) -> insta::Settings {
        let mut settings = insta::Settings::clone_current();
        settings.add_filter(&regex::escape(&self.root.to_string_lossy()), "[SANDBOX]");
        for (pattern, label) in [
            (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?", "[TIME]"),
            (r"\b(\d+ ?[hm] ?)*\d+(\.\d+)? ?(ms|s)\b", "[DURATION]"),
            (r"\bp[0-9a-f]{8}\b", "[RUN]"),
            (r"\b(pid|process) \d+", "$1 [PID]"),
            (r"\b[0-9a-f]{7,40}\b", "[HASH]"),
        ] {
            settings.add_filter(pattern, label);
        }
        settings
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let alive = self.scan_processes().unwrap_or_default();
        for pid in alive.iter().filter_map(|process| Pid::from_raw(process.pid)) {
            // It may have ended since the scan.
            kill_process(pid, Signal::KILL).ok();
        }
    }
}

/// Where the `PATH` of the test process has a program.
pub(crate) fn on_host_path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).map(|folder| folder.join(name)).find(|program| program.is_file())
}

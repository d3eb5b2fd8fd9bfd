//! The sandbox of Linux: a mount namespace in which each rule is a mount, and no power left to undo one.
//!
//! Landlock alone cannot keep a folder read-only inside a writable one, which `.git` and a run's record need.

use std::ffi::{CStr, CString, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null;

use libc::{AT_FDCWD, AT_RECURSIVE, c_long, c_ulong, syscall};
use rustix::fs::{Mode, OFlags};
use rustix::process::{getegid, geteuid};

use crate::sandbox::{Access, Rules};

/// `/proc` is here for a browser, which writes to it to make a sandbox of its own.
pub(crate) const SCRATCH: &[&str] = &["/tmp", "/var/tmp", "/dev/shm", "/proc"];
pub(crate) const DENIALS: &[&str] = &["Read-only file system", "read-only file system"];

/// Root could have the kernel start a program through these.
const KERNEL_SETTINGS: [&str; 2] = ["/proc/sys", "/proc/sysrq-trigger"];
/// The capabilities that root keeps: those over files, its own ids, signals and low ports, `chroot` and `setfcap`.
const KEPT: [u32; 10] = [0, 1, 3, 4, 5, 6, 7, 10, 18, 31];
/// Added to an error's number, to tell a sandbox that failed from a program that did not start.
const OURS: i32 = 1 << 16;

/// The disks, which root could write in spite of any mount.
pub(crate) fn disks() -> Vec<PathBuf> {
    let devices = geteuid().is_root().then(|| std::fs::read_dir("/dev").ok()).flatten().into_iter().flatten();
    let is_disk = |entry: &std::fs::DirEntry| entry.file_type().is_ok_and(|it| it.is_block_device());
    devices.flatten().filter(is_disk).map(|entry| entry.path()).collect()
}

/// Why the sandbox could not be made, if that is what a launch failed with.
pub(crate) fn sandbox_failure(error: &io::Error) -> Option<io::Error> {
    error.raw_os_error().filter(|code| *code >= OURS).map(|code| io::Error::from_raw_os_error(code - OURS))
}

/// A command that starts `program` in `dir`, held to `rules`.
pub(crate) fn confined(program: &OsStr, dir: &Path, rules: &Rules) -> Command {
    let is_root = geteuid().is_root();
    let settings = KERNEL_SETTINGS.iter().filter(|_| is_root).map(|path| (Path::new(path), Access::Read));
    let mount =
        |(path, access): (&Path, _)| Mount { path: text(path), access, is_dir: path.is_dir(), copy: -1 };
    let mut plan = Plan {
        mounts: rules.iter().chain(settings).map(mount).collect(),
        dir: text(&std::path::absolute(dir).unwrap_or_default()),
        ids: [geteuid().as_raw(), getegid().as_raw()].map(|id| format!("{id} {id} 1")),
    };
    #[expect(clippy::disallowed_methods, reason = "the runner's own command")]
    let mut command = Command::new(program);
    #[expect(unsafe_code, reason = "only the child can enter its namespace")]
    // SAFETY: `enter` makes system calls alone, and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            plan.enter()
                .map_err(|error| io::Error::from_raw_os_error(OURS + error.raw_os_error().unwrap_or(0)))
        });
    }
    command
}

/// All that the child needs, made ready before the fork.
struct Plan {
    /// Each comes after those above it.
    mounts: Vec<Mount>,
    dir: CString,
    /// The user's and the group's, each mapped to itself.
    ids: [String; 2],
}

struct Mount {
    path: CString,
    access: Access,
    is_dir: bool,
    /// A copy of its mounts as they were outside.
    copy: c_long,
}

#[expect(unsafe_code, reason = "these system calls have no safe wrapper")]
impl Plan {
    fn enter(&mut self) -> io::Result<()> {
        self.unshare()?;
        mount(c"none", c"/", libc::MS_REC | libc::MS_SLAVE)?;
        // Copied first, so that they keep their own flags: what is read-only outside stays so.
        for it in self.mounts.iter_mut().filter(|it| it.access == Access::Write) {
            let flags = libc::OPEN_TREE_CLONE | libc::OPEN_TREE_CLOEXEC | AT_RECURSIVE.unsigned_abs();
            // SAFETY: the path is a C string that outlives the call.
            let copy = check(unsafe { syscall(libc::SYS_open_tree, AT_FDCWD, it.path.as_ptr(), flags) });
            it.copy = unless_gone(copy)?.unwrap_or(-1);
        }
        make_read_only(c"/")?;
        for it in &self.mounts {
            unless_gone(it.attach())?;
        }
        // The working directory is still on the mount that was there before.
        rustix::process::chdir(self.dir.as_c_str())?;
        give_up_powers()
    }

    /// Root needs no namespace of users, and in one it would lose the files of every other user.
    fn unshare(&self) -> io::Result<()> {
        // SAFETY: it takes no pointer, and the child has one thread.
        let unshare = |flags| check(unsafe { libc::unshare(flags) }.into());
        if unshare(libc::CLONE_NEWNS).is_ok() {
            return Ok(());
        }
        unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS)?;
        let [user, group] = &self.ids;
        let maps = [
            (c"/proc/self/setgroups", "deny"),
            (c"/proc/self/uid_map", user),
            (c"/proc/self/gid_map", group),
        ];
        for (file, text) in maps {
            let file = rustix::fs::open(file, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
            rustix::io::write(file, text.as_bytes())?;
        }
        Ok(())
    }
}

#[expect(unsafe_code, reason = "this system call has no safe wrapper")]
impl Mount {
    fn attach(&self) -> io::Result<c_long> {
        let Self { path, copy, .. } = self;
        match self.access {
            Access::Write if *copy < 0 => Ok(0),
            // SAFETY: both paths are C strings that outlive the call.
            Access::Write => check(unsafe {
                let flags = libc::MOVE_MOUNT_F_EMPTY_PATH;
                syscall(libc::SYS_move_mount, *copy, c"".as_ptr(), AT_FDCWD, path.as_ptr(), flags)
            }),
            Access::Read => {
                mount(path, path, libc::MS_BIND | libc::MS_REC).and_then(|_| make_read_only(path))
            }
            // It looks empty, which programs bear better than a file that they may not open.
            Access::Hidden if self.is_dir => mount(c"tmpfs", path, libc::MS_RDONLY),
            Access::Hidden => mount(c"/dev/null", path, libc::MS_BIND),
        }
    }
}

/// `source` is also the kind of file system, which only a new mount looks at.
#[expect(unsafe_code, reason = "this system call has no safe wrapper")]
fn mount(source: &CStr, target: &CStr, flags: c_ulong) -> io::Result<c_long> {
    // SAFETY: the strings outlive the call, and the last pointer may be null.
    check(unsafe { libc::mount(source.as_ptr(), target.as_ptr(), source.as_ptr(), flags, null()) }.into())
}

#[expect(unsafe_code, reason = "this system call has no safe wrapper")]
fn make_read_only(path: &CStr) -> io::Result<c_long> {
    let change =
        libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let size = size_of_val(&change);
    // SAFETY: the path and the change outlive the call, and the size is the change's.
    check(unsafe {
        syscall(libc::SYS_mount_setattr, AT_FDCWD, path.as_ptr(), AT_RECURSIVE, &raw const change, size)
    })
}

/// From here on no program gains a power, by its mode or by being run as root.
#[expect(unsafe_code, reason = "these system calls have no safe wrapper")]
fn give_up_powers() -> io::Result<()> {
    const NONE: c_ulong = 0;
    // SAFETY: these options take no pointer.
    let set = |option, value: u32| {
        check(unsafe { libc::prctl(option, c_ulong::from(value), NONE, NONE, NONE) }.into())
    };
    for capability in (0..64).filter(|it| !KEPT.contains(it)) {
        match set(libc::PR_CAPBSET_DROP, capability) {
            Err(error) if error.raw_os_error() == Some(libc::EINVAL) => break,
            dropped => dropped?,
        };
    }
    // Root would get back those that it may inherit. Each set is the effective, permitted and inheritable word.
    let (mut header, mut sets) = ([0x2008_0522_u32, 0], [[0_u32; 3]; 2]);
    // SAFETY: with this version in the header, both calls take two sets of three words.
    unsafe {
        check(syscall(libc::SYS_capget, &raw mut header, &raw mut sets))?;
        sets = sets.map(|[effective, permitted, _]| [effective, permitted, 0]);
        check(syscall(libc::SYS_capset, &raw mut header, &raw const sets))?;
    }
    set(libc::PR_SET_NO_NEW_PRIVS, 1).map(drop)
}

fn check(result: c_long) -> io::Result<c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// A path may have been removed since the rules were made.
fn unless_gone(result: io::Result<c_long>) -> io::Result<Option<c_long>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// A path that exists holds no NUL.
fn text(path: &Path) -> CString {
    CString::new(path.as_os_str().as_bytes()).unwrap_or_default()
}

//! Hearing what changes under a folder. Linux tells of it on a local disk; elsewhere anything may have changed.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use self::system::Events;

/// How many folders this process watches.
static HELD: AtomicUsize = AtomicUsize::new(0);

/// The changes to a working tree, without what git keeps in `.git`.
///
/// The system queues the news of a write before that write returns, so there is no delay to wait out. It says nothing
/// of a write through a hard link that lies elsewhere.
#[derive(Debug)]
pub struct Changes {
    root: PathBuf,
    /// The root's device and inode when listening began.
    identity: Option<(u64, u64)>,
    events: Option<Events>,
    watched: HashMap<i32, Watched>,
    /// Folders in which nothing is heard: new ones, those left out, other repositories, and those that were refused.
    unwatched: BTreeSet<PathBuf>,
}

/// A folder that counts in [`HELD`].
#[derive(Debug)]
struct Watched(PathBuf);

impl Watched {
    fn new(folder: &Path) -> Self {
        HELD.fetch_add(1, Ordering::Relaxed);
        Self(folder.to_owned())
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        HELD.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "nothing is heard there"))]
enum Event {
    /// A name in a watched folder has changed. If it has come or gone as a folder, so has all that it holds.
    Name { watch: i32, name: OsString, is_folder_moved: bool },
    /// A watched folder is gone.
    Ended(i32),
    /// There were more than the system keeps.
    Lost,
}

impl Changes {
    /// Whether changes under `root` can be heard at all.
    pub fn are_heard_in(root: &Path) -> bool {
        system::is_heard(root)
    }

    /// Listening begins with the second call of [`Self::take`], since by then the caller knows what to leave out.
    pub fn under(root: &Path) -> Self {
        let (watched, unwatched) = Default::default();
        Self { root: root.to_owned(), identity: None, events: None, watched, unwatched }
    }

    /// The paths at or under which something may have changed since the last call, none under another. The empty path
    /// is the root. Nothing is told of what lies inside a folder that `is_left_out`, until it no longer is.
    pub fn take(&mut self, is_left_out: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
        let identity = self.root.metadata().ok().map(|it| (it.dev(), it.ino()));
        let Some((mut heard, new)) = self.hear().filter(|_| identity.is_some() && identity == self.identity)
        else {
            *self = Self { identity, unwatched: [PathBuf::new()].into(), ..Self::under(&self.root) };
            return vec![PathBuf::new()];
        };
        for folder in std::mem::replace(&mut self.unwatched, new) {
            if folder.ancestors().any(is_left_out) {
                self.unwatched.insert(folder);
            } else {
                self.watch_all(folder.clone(), is_left_out);
                heard.insert(folder);
            }
        }
        let is_covered =
            |path: &Path| path.ancestors().skip(1).any(|it| heard.contains(it) || is_left_out(it));
        heard.iter().filter(|path| !is_covered(path)).cloned().collect()
    }

    /// The changed paths, and those of them that are new folders. `None` if some may be missing.
    fn hear(&mut self) -> Option<(BTreeSet<PathBuf>, BTreeSet<PathBuf>)> {
        let (mut heard, mut moved) = (BTreeSet::new(), BTreeSet::new());
        for event in self.events.as_ref().map(Events::read).unwrap_or_default() {
            let folder = |watch| self.watched.get(&watch).map(|it| it.0.clone());
            let (path, is_folder_moved) = match event {
                Event::Lost => return None,
                Event::Ended(watch) => (folder(watch), true),
                // The folder has become another repository.
                Event::Name { watch, name, .. } if name == ".git" => {
                    (folder(watch).filter(|it| it != Path::new("")), true)
                }
                Event::Name { watch, name, is_folder_moved } => {
                    (folder(watch).map(|it| it.join(name)), is_folder_moved)
                }
            };
            moved.extend(path.clone().filter(|_| is_folder_moved));
            heard.extend(path);
        }
        if !moved.is_empty() {
            let is_moved = |folder: &Path| folder.ancestors().any(|it| moved.contains(it));
            for (watch, _) in self.watched.extract_if(|_, folder| is_moved(&folder.0)) {
                self.events.iter().for_each(|events| events.remove(watch));
            }
            self.unwatched.retain(|folder| !is_moved(folder));
            moved.retain(|folder| self.root.join(folder).symlink_metadata().is_ok_and(|it| it.is_dir()));
        }
        (!moved.contains(Path::new(""))).then_some((heard, moved))
    }

    /// Each folder is watched before it is listed, so that none can appear unnoticed in between.
    fn watch_all(&mut self, top: PathBuf, is_left_out: &dyn Fn(&Path) -> bool) {
        if self.events.is_none() && Self::are_heard_in(&self.root) {
            self.events = Events::new();
        }
        let mut pending = vec![top];
        while let Some(folder) = pending.pop() {
            match (!is_left_out(&folder)).then(|| self.watch(&folder)).flatten() {
                Some(inner) => pending.extend(inner),
                None => drop(self.unwatched.insert(folder)),
            }
        }
    }

    /// Gives the folders inside, or `None` if this one cannot be heard.
    fn watch(&mut self, folder: &Path) -> Option<Vec<PathBuf>> {
        let full = self.root.join(folder);
        let watch = self.events.as_ref()?.add(&full, HELD.load(Ordering::Relaxed))?;
        // One folder that is mounted in two places has one watch.
        if self.watched.entry(watch).or_insert_with(|| Watched::new(folder)).0 != folder {
            return None;
        }
        let mut inner = Vec::new();
        for entry in std::fs::read_dir(full).ok()? {
            let entry = entry.ok()?;
            if entry.file_name() == ".git" {
                // What is checked out in another repository can change with no trace in its folder.
                folder.as_os_str().is_empty().then_some(())?;
            } else if entry.file_type().ok()?.is_dir() {
                inner.push(folder.join(entry.file_name()));
            }
        }
        Some(inner)
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::Event;

    /// ext4, XFS, Btrfs, F2FS, ZFS, tmpfs and overlayfs. Another machine can write to most others unheard.
    const LOCAL: [u32; 7] =
        [0xEF53, 0x5846_5342, 0x9123_683E, 0xF2F5_2010, 0x2FC1_2FC1, 0x0102_1994, 0x794C_7630];
    /// All of a user's programs share one allowance of watches, of which a run takes at most one part in this many.
    const SHARE: usize = 4;

    pub(super) fn is_heard(folder: &Path) -> bool {
        rustix::fs::statfs(folder)
            .is_ok_and(|it| u32::try_from(it.f_type).is_ok_and(|it| LOCAL.contains(&it)))
    }

    #[derive(Debug)]
    pub(super) struct Events {
        queue: OwnedFd,
        most_watches: usize,
    }

    impl Events {
        pub(super) fn new() -> Option<Self> {
            let allowed = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { queue, most_watches: allowed.trim().parse::<usize>().ok()? / SHARE })
        }

        /// `held` is how many watches there are already.
        pub(super) fn add(&self, folder: &Path, held: usize) -> Option<i32> {
            // A write through a memory map is heard only when its file is closed.
            let writes = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
            let names = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
            let flags =
                writes | names | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW | WatchFlags::EXCL_UNLINK;
            // With a slash at its end, a link would be followed.
            let folder = folder.components().as_path();
            (held < self.most_watches && is_heard(folder))
                .then(|| inotify::add_watch(&self.queue, folder, flags).ok())?
        }

        pub(super) fn remove(&self, watch: i32) {
            // It has gone by itself if its folder has.
            let _ = inotify::remove_watch(&self.queue, watch);
        }

        pub(super) fn read(&self) -> Vec<Event> {
            let (mut buffer, mut events) = ([MaybeUninit::uninit(); 8192], Vec::new());
            let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
            loop {
                let event = match reader.next() {
                    Ok(event) if !event.events().contains(ReadFlags::QUEUE_OVERFLOW) => event,
                    Err(Errno::AGAIN) => return events,
                    _ => return vec![Event::Lost],
                };
                let (watch, flags) = (event.wd(), event.events());
                match event.file_name() {
                    Some(name) => events.push(Event::Name {
                        watch,
                        name: OsStr::from_bytes(name.to_bytes()).to_owned(),
                        is_folder_moved: flags.contains(ReadFlags::ISDIR)
                            && !flags.contains(ReadFlags::ATTRIB),
                    }),
                    None if flags.contains(ReadFlags::IGNORED) => events.push(Event::Ended(watch)),
                    None => {}
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;

    pub(super) fn is_heard(_: &Path) -> bool {
        false
    }

    #[derive(Debug)]
    pub(super) enum Events {}

    impl Events {
        pub(super) fn new() -> Option<Self> {
            None
        }

        pub(super) fn add(&self, _: &Path, _: usize) -> Option<i32> {
            match *self {}
        }

        pub(super) fn remove(&self, _: i32) {
            match *self {}
        }

        pub(super) fn read(&self) -> Vec<super::Event> {
            match *self {}
        }
    }
}

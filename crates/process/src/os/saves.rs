//! Hearing that a file was saved. Linux tells of it; elsewhere nothing is heard.

use std::io::PipeWriter;
use std::path::PathBuf;

/// Listens until it is dropped. It may miss any save, as on a network drive, so its owner also looks by the clock.
#[derive(Debug)]
pub struct Saves {
    /// The listening thread ends when this closes.
    _stop: Option<PipeWriter>,
}

impl Saves {
    /// Calls `tell`, on another thread, after one of `files` is written or replaced. Their folders must exist.
    pub fn of(files: &[PathBuf], tell: impl Fn() + Send + 'static) -> Self {
        Self { _stop: listen(files, tell).ok() }
    }
}

#[cfg(not(target_os = "linux"))]
fn listen(_: &[PathBuf], _: impl Fn()) -> std::io::Result<PipeWriter> {
    Err(std::io::ErrorKind::Unsupported.into())
}

#[cfg(target_os = "linux")]
fn listen(files: &[PathBuf], tell: impl Fn() + Send + 'static) -> std::io::Result<PipeWriter> {
    use std::mem::MaybeUninit;
    use std::os::unix::ffi::OsStrExt;
    use std::time::{Duration, Instant};

    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
    use rustix::io::Errno;

    /// A save that follows this soon is part of the same one, as when a script edits a line and then appends.
    const QUIET: Duration = Duration::from_millis(15);

    let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
    let mut wanted = Vec::new();
    for (folder, name) in files.iter().filter_map(|file| file.parent().zip(file.file_name())) {
        // Many an editor saves by renaming, which a watch on the file itself would not outlive.
        let watch = inotify::add_watch(&events, folder, WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO);
        wanted.extend(watch.map(|watch| (watch, name.as_bytes().to_vec())));
    }
    let (stopped, stop) = std::io::pipe()?;
    std::thread::Builder::new().spawn(move || {
        let (mut buffer, mut saved) = ([MaybeUninit::uninit(); 4096], None::<Instant>);
        let mut reader = inotify::Reader::new(&events, &mut buffer);
        loop {
            let left = saved.and_then(|at| QUIET.saturating_sub(at.elapsed()).try_into().ok());
            let mut ready = [PollFd::new(&stopped, PollFlags::IN), PollFd::new(&events, PollFlags::IN)];
            if !matches!(poll(&mut ready, left.as_ref()), Ok(_) | Err(Errno::INTR))
                || !ready[0].revents().is_empty()
            {
                return;
            }
            while let Ok(event) = reader.next() {
                let name = event.file_name().map(std::ffi::CStr::to_bytes);
                if wanted.iter().any(|(watch, file)| *watch == event.wd() && name == Some(file)) {
                    saved = Some(Instant::now());
                }
            }
            if saved.take_if(|at| at.elapsed() >= QUIET).is_some() {
                tell();
            }
        }
    })?;
    Ok(stop)
}

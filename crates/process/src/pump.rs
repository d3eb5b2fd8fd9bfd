//! Feeds a child and collects its output on the calling thread, until it exits or its time is up.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::process::ChildStdin;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

use crate::Child;
use crate::output::{Captured, Exit, Keep, Output};

/// How long a descendant that holds the pipes may go on writing after the child has exited.
const LINGER: Duration = Duration::from_millis(300);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);

/// Gives `None` if the output passed a [`Keep::All`] limit.
pub(crate) fn run(
    child: &Child,
    stdin: Option<(ChildStdin, &[u8])>,
    readers: [PipeReader; 2],
    timeout: Option<Duration>,
    keep: Keep,
) -> io::Result<Option<Output>> {
    let started = Instant::now();
    let mut pump = Pump::new(stdin, readers)?;
    let mut ended: Option<(Exit, Instant)> = None;
    let mut pause = SHORTEST_PAUSE;
    let exit = loop {
        // Decided before the last read, so that a stall of ours cannot lose what the pipes hold.
        let lingered = ended.is_some_and(|(_, at)| at.elapsed() > LINGER);
        let moved = pump.step(pause)?;
        pause = if moved { SHORTEST_PAUSE } else { LONGEST_PAUSE.min(pause * 2) };
        if !pump.within(keep) {
            return Ok(None);
        }
        if ended.is_none() {
            ended = child.exit()?.map(|exit| (exit, Instant::now()));
        }
        match ended {
            Some((exit, _)) if lingered || pump.is_drained() => break exit,
            None if timeout.is_some_and(|limit| started.elapsed() >= limit) => {
                child.end();
                ended = Some((Exit::TimedOut, Instant::now()));
            }
            _ => {}
        }
    };
    let [stdout, stderr] = pump.streams.map(|(_, mut captured)| {
        captured.keep_last(keep.limit());
        captured
    });
    Ok(Some(Output { exit, stdout, stderr, elapsed: started.elapsed() }))
}

struct Pump<'a> {
    stdin: Option<(ChildStdin, &'a [u8])>,
    streams: [(Option<PipeReader>, Captured); 2],
}

impl<'a> Pump<'a> {
    fn new(stdin: Option<(ChildStdin, &'a [u8])>, readers: [PipeReader; 2]) -> io::Result<Self> {
        if let Some((pipe, _)) = &stdin {
            ioctl_fionbio(pipe, true)?;
        }
        for reader in &readers {
            ioctl_fionbio(reader, true)?;
        }
        Ok(Self { stdin, streams: readers.map(|reader| (Some(reader), Captured::default())) })
    }

    /// Waits up to `pause` for a pipe to be ready and serves them all. Tells whether one was.
    fn step(&mut self, pause: Duration) -> io::Result<bool> {
        let readers = self.streams.iter().filter_map(|(pipe, _)| pipe.as_ref());
        let mut ready: Vec<_> = readers.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        ready.extend(self.stdin.iter().map(|(pipe, _)| PollFd::new(pipe, PollFlags::OUT)));
        match poll(&mut ready, Some(&Timespec { tv_sec: 0, tv_nsec: pause.subsec_nanos().into() })) {
            Ok(0) | Err(Errno::INTR) => return Ok(false),
            Ok(_) => {}
            Err(error) => return Err(error.into()),
        }
        self.feed();
        for (slot, captured) in &mut self.streams {
            let Some(pipe) = slot else { continue };
            match pipe.take(1 << 20).read_to_end(&mut captured.bytes) {
                Ok(0) => *slot = None,
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                _ => {}
            }
        }
        Ok(true)
    }

    fn feed(&mut self) {
        let Some((pipe, rest)) = &mut self.stdin else { return };
        match pipe.write(rest) {
            Ok(written) if written < rest.len() => *rest = &rest[written..],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            // All written, or the child does not want the rest, which is its right.
            _ => self.stdin = None,
        }
    }

    fn within(&mut self, keep: Keep) -> bool {
        self.streams.iter_mut().all(|(_, captured)| match keep {
            Keep::All(limit) => captured.bytes.len() <= limit,
            Keep::Last(limit) => {
                if captured.bytes.len() / 2 > limit {
                    captured.keep_last(limit);
                }
                true
            }
        })
    }

    fn is_drained(&self) -> bool {
        self.streams.iter().all(|(pipe, _)| pipe.is_none())
    }
}

//! Feeds an agent its prompt, reads it under two time limits, and leaves none of it running.

use std::io;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::time::{Instant, sleep};
use workhorse_engine::event::TurnEvent;
use workhorse_process::{Child, Pipes, is_stopping};

use super::reading::{Reading, Stop};
use crate::{Class, Failure, Outcome, Request, Watch};

/// How long a CLI has to save its conversation and exit after its last event.
const LINGER: Duration = Duration::from_secs(5);
/// How long a descendant that holds the pipes is listened to after the CLI has exited.
const DRAIN: Duration = Duration::from_millis(500);
/// How often the process is looked at while it prints nothing.
const TICK: Duration = Duration::from_millis(100);
/// More than a pipe holds.
const CHUNK: usize = 256 << 10;

pub(super) async fn supervise(
    started: Child,
    pipes: Pipes,
    reading: Reading,
    request: &Request<'_>,
    watch: &dyn Watch,
) -> Result<Outcome> {
    let mut stdin = Sender::from_owned_fd(pipes.stdin.into())?;
    let feed = async move {
        // A CLI that refuses to start does not read its prompt, and says why itself.
        let _ = stdin.write_all(request.prompt.as_bytes()).await;
        drop(stdin);
        std::future::pending().await
    };
    let mut streams = [Stream::new(pipes.stdout)?, Stream::new(pipes.stderr)?];
    // Bound after the streams, so that an interrupted turn ends it before closing them. An agent
    // that prints while it shuts down would otherwise die of a broken pipe.
    let child = started;
    let mut supervisor = Supervisor { reading, watch, session: None, settled: None, saved: None };
    let stop = tokio::select! {
        stop = supervisor.follow(&child, &mut streams, request) => stop?,
        never = feed => never,
    };
    let outcome = supervisor.finish(&stop)?;
    // Ending the tree can take seconds, in which other turns must go on.
    tokio::task::spawn_blocking(move || drop(child)).await?;
    Ok(outcome)
}

struct Supervisor<'a> {
    reading: Reading,
    watch: &'a dyn Watch,
    /// The conversation that the watcher knows of.
    session: Option<String>,
    /// Which of the stream's last events is the current one, and when it came.
    settled: Option<(u32, Instant)>,
    /// The reply that the watcher has saved.
    saved: Option<String>,
}

impl Supervisor<'_> {
    async fn follow(
        &mut self,
        child: &Child,
        streams: &mut [Stream; 2],
        request: &Request<'_>,
    ) -> Result<Stop> {
        let [stdout, stderr] = streams;
        let began = Instant::now();
        let mut heard = began;
        let (mut exited, mut closed_at) = (None, None::<Instant>);
        loop {
            self.pass_on()?;
            // Every limit is judged at a time before the read, so a stall of ours is not held against it.
            let now = Instant::now();
            // The exit follows the end of the output at once, or else it may be far off.
            let pause = closed_at.map_or(TICK, |at| (now - at).min(TICK));
            tokio::select! {
                () = stdout.ready() => {}
                () = stderr.ready() => {}
                () = sleep(pause) => {}
            }
            let printed = stdout.read(|chunk| self.reading.stdout(chunk))?;
            if stderr.read(|chunk| self.reading.stderr(chunk))? || printed {
                heard = Instant::now();
                self.watch.report(TurnEvent::Output);
                self.pass_on()?;
                tokio::task::yield_now().await;
            }
            let closed = stdout.pipe.is_none() && stderr.pipe.is_none();
            closed_at = closed_at.or(closed.then(Instant::now));
            if exited.is_none() {
                exited = child.exit()?.map(|exit| (exit, Instant::now()));
            }
            match (exited, self.settled) {
                (Some((exit, at)), _) if closed || now > at + DRAIN => return Ok(Stop::Exited(exit)),
                (None, Some((_, at))) if now > at + LINGER => return Ok(Stop::Settled),
                (None, None) if now > heard + request.silence => {
                    return Ok(cut(Class::Silent, "printed nothing for", request.silence));
                }
                (None, _) if now > began + request.wall => {
                    return Ok(cut(Class::Overtime, "was still running after", request.wall));
                }
                _ => {}
            }
        }
    }

    /// Tells the watcher what the last lines brought.
    fn pass_on(&mut self) -> Result<()> {
        self.reading.transcript.flush();
        for action in self.reading.facts.actions.drain(..) {
            self.watch.report(TurnEvent::Action(action));
        }
        if let Some(id) = &self.reading.facts.session
            && self.session.as_ref() != Some(id)
        {
            self.watch.session(id)?;
            self.reading.transcript.name_after(id);
            self.session = Some(id.clone());
        }
        let settled = self.reading.facts.settled();
        if settled != self.settled.map(|(which, _)| which) {
            self.settled = settled.map(|which| (which, Instant::now()));
            self.save(settled.map(|_| self.reading.outcome(&Stop::Settled, Timestamp::now())).as_ref())?;
        }
        Ok(())
    }

    fn finish(mut self, stop: &Stop) -> Result<Outcome> {
        self.reading.stdout(&[]);
        self.reading.stderr(&[]);
        // Whatever a CLI says or returns because we signalled it is no verdict on the turn.
        ensure!(!is_stopping(), "the agent was interrupted because the run is stopping");
        self.pass_on()?;
        let outcome = self.reading.outcome(stop, Timestamp::now());
        self.save(Some(&outcome))?;
        Ok(outcome)
    }

    /// Makes a reply safe from a crash before the process is waited for or ended.
    fn save(&mut self, outcome: Option<&Outcome>) -> Result<()> {
        let outcome = outcome.filter(|outcome| outcome.reply.is_ok());
        let reply = outcome.and_then(|outcome| outcome.reply.as_ref().ok());
        if reply != self.saved.as_ref() && !is_stopping() {
            self.watch.replied(outcome)?;
            self.saved = reply.cloned();
        }
        Ok(())
    }
}

fn cut(class: Class, what: &str, limit: Duration) -> Stop {
    let limit = SignedDuration::try_from(limit).unwrap_or(SignedDuration::MAX);
    Stop::Cut(Failure::new(class, &format!("it {what} {limit:#} and was cut")))
}

/// An output pipe, until its end.
struct Stream {
    pipe: Option<Receiver>,
    buffer: Vec<u8>,
}

impl Stream {
    fn new(pipe: io::PipeReader) -> io::Result<Self> {
        Ok(Self { pipe: Some(Receiver::from_owned_fd(pipe.into())?), buffer: vec![0; CHUNK] })
    }

    async fn ready(&self) {
        match &self.pipe {
            // An error shows again in the read.
            Some(pipe) => drop(pipe.readable().await),
            None => std::future::pending().await,
        }
    }

    /// Hands over what the pipe holds, if anything, or no bytes at its end. Tells whether it held any.
    fn read(&mut self, take: impl FnOnce(&[u8])) -> io::Result<bool> {
        let Some(pipe) = &self.pipe else { return Ok(false) };
        let length = match pipe.try_read(&mut self.buffer) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(false),
            read => read?,
        };
        take(&self.buffer[..length]);
        if length == 0 {
            self.pipe = None;
        }
        Ok(length > 0)
    }
}

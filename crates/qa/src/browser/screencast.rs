//! A tab's frames, kept until `ffmpeg` turns them into a video.

use std::fmt::Write;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::page::{StartScreencastFormat, StartScreencastParams};
use workhorse_process::{Job, Runner};

use super::{Error, Page};

/// How long the last state stays on screen.
const FINAL_HOLD: Duration = Duration::from_secs(1);

pub(crate) struct Screencast {
    folder: tempfile::TempDir,
    fps: u32,
    /// When each frame arrived. The browser sends one only when something changes.
    frames: Vec<Instant>,
    trouble: Option<io::Error>,
}

impl Page {
    pub(crate) fn record(&mut self, fps: u32) -> Result<(), Error> {
        let folder = tempfile::tempdir().map_err(|error| Error::Browser(error.to_string()))?;
        self.screencast = Some(Screencast { folder, fps, frames: Vec::new(), trouble: None });
        let jpeg = StartScreencastParams {
            format: Some(StartScreencastFormat::Jpeg),
            quality: Some(80),
            ..Default::default()
        };
        self.call(&jpeg).map(drop)
    }

    /// Ends the recording on a frame of the page as it is now.
    pub(crate) fn recording(&mut self) -> Option<Screencast> {
        let last = self.screencast.is_some().then(|| self.jpeg().ok()).flatten();
        let mut screencast = self.screencast.take()?;
        last.inspect(|jpeg| screencast.add(jpeg));
        Some(screencast)
    }
}

impl Screencast {
    pub(super) fn add(&mut self, jpeg: &[u8]) {
        // A frame that would never be shown gives way to the newer one.
        if self.frames.last().is_none_or(|last| last.elapsed() >= Duration::from_secs(1) / self.fps) {
            self.frames.push(Instant::now());
        }
        if let Err(error) =
            fs_err::write(self.folder.path().join(format!("{}.jpg", self.frames.len() - 1)), jpeg)
        {
            self.trouble = Some(error);
        }
    }

    pub(crate) fn length(&self) -> Duration {
        self.frames
            .first()
            .zip(self.frames.last())
            .map_or(Duration::ZERO, |(first, last)| *last - *first + FINAL_HOLD)
    }

    /// The `ffmpeg` command that writes these frames to `file` as H.264, at a size with even sides.
    pub(crate) fn encode(
        &mut self,
        runner: &Runner,
        (width, height): (u32, u32),
        file: &Path,
    ) -> io::Result<Job> {
        self.trouble.take().map_or(Ok(()), Err)?;
        let last =
            self.frames.len().checked_sub(1).ok_or_else(|| io::Error::other("the browser sent no frame"))?;
        let mut script = String::new();
        let shown = self.frames.windows(2).map(|pair| pair[1] - pair[0]).chain([FINAL_HOLD]);
        for (n, length) in shown.enumerate() {
            let _ = writeln!(script, "file {n}.jpg\nduration {:.3}", length.as_secs_f64());
        }
        // The last entry's duration counts only if another follows it.
        let _ = writeln!(script, "file {last}.jpg");
        fs_err::write(self.folder.path().join("frames.txt"), script)?;

        let fit = format!(
            "scale={width}:{height}:force_original_aspect_ratio=decrease:out_range=tv,pad={width}:{height}:-1:-1,format=yuv420p,fps={}",
            self.fps
        );
        let input = ["-y", "-v", "error", "-f", "concat", "-i", "frames.txt", "-vf", &fit];
        let output = [
            "-c:v",
            "h264",
            "-preset",
            "veryfast",
            "-movflags",
            "+faststart",
            "-t",
            &format!("{:.3}", self.length().as_secs_f64()),
        ];
        Ok(runner.program("ffmpeg", self.folder.path()).args(input).args(output).arg(file))
    }
}

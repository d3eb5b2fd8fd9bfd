//! Records a device's screen for as long as its target is driven.

use std::time::{Duration, Instant};

use workhorse_process::Child;

use crate::evidence::{Artifact, Video};
use crate::host::pause;
use crate::plan::Device;
use crate::run::context::{Context, Halt};
use crate::run::record::Record;
use crate::text::{file_stem, log_tail};

// Each script records to `$1…mp4` until the file `$2` appears. Both recorders finish a file only on SIGINT.
const ANDROID: &str = r#"
remote=/sdcard/ostler-$$ n=0
until [ -e "$2" ]; do
  n=$((n + 1))
  adb shell "echo \$\$ >$remote.pid; exec screenrecord --time-limit 170 $remote-$n.mp4" &
  while kill -0 $! 2>/dev/null; do
    [ -e "$2" ] && adb shell "kill -INT \$(cat $remote.pid)"
    sleep 0.2
  done
  wait $! || [ -e "$2" ] || exit
done
for i in $(seq $n); do adb pull "$remote-$i.mp4" "$1-$i.mp4" || exit; done
adb shell "rm -f $remote.pid $remote-*.mp4"
"#;
const IOS: &str = r#"
set -m
xcrun simctl io booted recordVideo --codec h264 --force "$1.mp4" &
until [ -e "$2" ]; do sleep 0.2; done
kill -INT $!
wait $!
"#;

pub(super) struct Recorder {
    child: Child,
    /// The spec-relative start of every file's name.
    base: String,
    started_ms: u64,
}

impl Recorder {
    pub(super) fn start(cx: &mut Context, target: &str, device: Device) -> Result<Self, Halt> {
        fs_err::create_dir_all(cx.spec.join("qa/videos"))?;
        let base = format!("qa/videos/{}", file_stem(target));
        let script = if device == Device::Android { ANDROID } else { IOS };
        let [stem, stop, log] = ["", ".stop", ".log"].map(|end| cx.spec.join(format!("{base}{end}")));
        let child = cx.exec("bash").args(["-c", script, "bash"]).arg(stem).arg(stop).background(&log)?;
        cx.ledger.log(&Record::VideoStart { target })?;
        Ok(Self { child, base, started_ms: cx.ledger.offset_ms() })
    }

    pub(super) fn finish(self, cx: &mut Context, target: &str) -> Result<(), Halt> {
        let (stop, ended_ms) = (cx.spec.join(format!("{}.stop", self.base)), cx.ledger.offset_ms());
        fs_err::write(&stop, "")?;
        let began = Instant::now();
        while self.child.exit()?.is_none() && began.elapsed() < Duration::from_mins(2) {
            pause(Duration::from_millis(100))?;
        }
        fs_err::remove_file(stop)?;

        let has_video = |name: &String| cx.spec.join(name).metadata().is_ok_and(|file| file.len() > 0);
        let segments = (1..u32::MAX).map(|n| format!("{}-{n}.mp4", self.base)).take_while(has_video);
        let files: Vec<_> =
            Some(format!("{}.mp4", self.base)).filter(has_video).into_iter().chain(segments).collect();
        if files.is_empty() || self.child.exit()?.is_none() {
            let tail =
                log_tail(&cx.spec.join(format!("{}.log", self.base)), 5, |text| cx.ledger.redact(text));
            return Err(Halt::Fault(format!("the recording did not finish: {tail}")));
        }
        for file in files {
            cx.ledger.log(&Record::VideoSegment { target, file: &file })?;
            let video = measure(cx, &file).map(|video| Video {
                action_start_offset_ms: self.started_ms,
                action_end_offset_ms: ended_ms,
                ..video
            });
            cx.ledger.keep(Artifact {
                target: Some(target.to_owned()),
                video,
                ..Artifact::new(file, "video")
            })?;
        }
        Ok(cx.ledger.log(&Record::VideoStop { target })?)
    }
}

/// What `ffprobe` says of a video, where it is installed.
fn measure(cx: &Context, file: &str) -> Option<Video> {
    let entries = "stream=width,height,avg_frame_rate,duration";
    let probe = cx.exec("ffprobe").args([
        "-v",
        "error",
        "-select_streams",
        "v:0",
        "-show_entries",
        entries,
        "-of",
        "csv=p=0",
    ]);
    let output = probe.arg(cx.spec.join(file)).run(Duration::from_mins(1)).ok()?;
    let text = output.stdout.text();
    let [width, height, frames, seconds, duration, ..] =
        text.trim().split([',', '/']).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    Some(Video {
        mode: "device".to_owned(),
        duration_seconds: duration.parse().ok()?,
        width: width.parse().ok()?,
        height: height.parse().ok()?,
        fps: frames.parse::<f64>().ok()? / seconds.parse::<f64>().ok()?.max(1.0),
        action_start_offset_ms: 0,
        action_end_offset_ms: 0,
    })
}

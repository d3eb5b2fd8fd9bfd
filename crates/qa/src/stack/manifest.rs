//! The stack manifest: how to bring an app up from cold.

use std::path::{Path, PathBuf};
use std::time::Duration;

use workhorse_files::read_text_if_present;
use workhorse_files::yaml::Value;

use crate::fields::{self, Fields, Problems};
use crate::http::is_url;
use crate::spec_dir::{WRITTEN_LIMIT, resolve};

const KEYS: [&str; 13] = [
    "entry_url",
    "health_path",
    "identity",
    "launch",
    "app_cwd",
    "boot_timeout",
    "reuse",
    "fresh",
    "prepare",
    "seed",
    "health",
    "health_timeout",
    "stop",
];

/// How to start an app, tell that it is up, and stop it.
#[derive(Debug, Clone)]
pub struct Manifest {
    /// The file that describes the app. Processes launched for it are recognised by this path.
    pub source: PathBuf,
    /// Where the app answers.
    pub entry_url: Option<String>,
    /// What to probe, below `entry_url`.
    pub health_path: String,
    /// Text that the probe's body must hold, to tell this app from another on its port.
    pub identity: Option<String>,
    /// Starts the app, in the foreground or by handing off.
    pub launch: Option<String>,
    /// Where `launch` and `stop` run, and any step that names no directory.
    pub app_cwd: PathBuf,
    /// How long `launch` has to make the probe pass.
    pub boot_timeout: Duration,
    /// When to adopt an app that the run launched earlier, and that still serves `identity`.
    pub reuse: Reuse,
    /// Succeeds if the running app was built from the current code.
    pub fresh: Option<Step>,
    /// Run before `launch`.
    pub prepare: Vec<Step>,
    /// Run after `launch`.
    pub seed: Vec<Step>,
    /// Retried until each passes.
    pub health: Vec<Step>,
    /// The window for all of `health`.
    pub health_timeout: Duration,
    /// Takes the app down.
    pub stop: Option<String>,
    /// Where a run notes that it launched the app. With none, no app is adopted, and `stop` runs whoever
    /// started the app.
    pub launch_record: Option<PathBuf>,
}

/// When to adopt the run's own app instead of launching it again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    /// Whenever it serves its identity.
    Always,
    /// Only if the `fresh` step succeeds.
    IfFresh,
    /// Never.
    Never,
}

/// One Bash recipe of a manifest.
#[derive(Debug, Clone)]
pub struct Step {
    /// The recipe.
    pub run: String,
    /// Where it runs.
    pub dir: PathBuf,
    /// How long it may take.
    pub timeout: Duration,
}

impl Manifest {
    /// A manifest with every default, which starts nothing.
    pub fn new(source: &Path, app_cwd: &Path) -> Self {
        Self {
            source: resolve(source),
            entry_url: None,
            health_path: "/".to_owned(),
            identity: None,
            launch: None,
            app_cwd: app_cwd.to_owned(),
            boot_timeout: Duration::from_secs(30),
            reuse: Reuse::IfFresh,
            fresh: None,
            prepare: Vec::new(),
            seed: Vec::new(),
            health: Vec::new(),
            health_timeout: Duration::from_mins(2),
            stop: None,
            launch_record: None,
        }
    }

    /// Reads the manifest at `path` under `root`: `None` if there is no such file, else it or all its problems.
    pub fn load(root: &Path, path: &Path) -> Result<Option<Self>, Vec<String>> {
        let (file, name) = (root.join(path), format!("`{}`", path.display()));
        let Some(text) =
            read_text_if_present(&file, WRITTEN_LIMIT).map_err(|error| vec![error.to_string()])?
        else {
            return Ok(None);
        };
        let map = fields::parse(&text, &name).map_err(|problem| vec![problem])?;
        let problems = Problems::default();
        let top = Fields::new(&map, name, &problems);
        top.refuse_slips(&KEYS);
        let text = |key| top.text(key).filter(|text| !text.trim().is_empty());

        let default = Self::new(&file, &root.join(text("app_cwd").unwrap_or_default()));
        let boot_timeout = top.seconds("boot_timeout").unwrap_or(default.boot_timeout);
        let plain = Step {
            run: String::new(),
            dir: default.app_cwd.clone(),
            timeout: boot_timeout.max(Duration::from_mins(10)),
        };
        let steps = |key: &str| {
            let all = top.get(key).map_or(&[][..], |value| {
                value.as_sequence().map_or(std::slice::from_ref(value), Vec::as_slice)
            });
            all.iter()
                .enumerate()
                .filter_map(|(n, value)| plain.read(&top, &format!("{key}[{n}]"), value, root))
                .collect()
        };
        let reuses = [("always", Reuse::Always), ("if-fresh", Reuse::IfFresh), ("never", Reuse::Never)];
        let manifest = Self {
            entry_url: text("entry_url"),
            health_path: text("health_path").unwrap_or(default.health_path),
            identity: text("identity"),
            launch: text("launch"),
            boot_timeout,
            reuse: top.choice("reuse", &reuses).unwrap_or(default.reuse),
            fresh: top.get("fresh").and_then(|value| plain.read(&top, "fresh", value, root)),
            prepare: steps("prepare"),
            seed: steps("seed"),
            health: steps("health"),
            health_timeout: top.seconds("health_timeout").unwrap_or(default.health_timeout),
            stop: text("stop"),
            ..default
        };
        if manifest.entry_url.as_ref().is_some_and(|url| !is_url(url)) {
            top.report("`entry_url` must start with `http://` or `https://`");
        }
        problems.or(Some(manifest))
    }
}

impl Step {
    /// Reads a step, taking what it leaves out from `self`.
    fn read(&self, top: &Fields, name: &str, value: &Value, root: &Path) -> Option<Self> {
        if let Some(run) = fields::scalar(value) {
            return Some(Self { run, ..self.clone() });
        }
        let step = top.item(value, format!("{}, {name}", top.place()))?;
        step.refuse_slips(&["working-directory", "cwd", "timeout"]);
        let dir = step.text("working-directory").or_else(|| step.text("cwd"));
        Some(Self {
            run: step.need("run", "the command, quoted if it holds `: `"),
            dir: dir.map_or_else(|| self.dir.clone(), |dir| root.join(dir)),
            timeout: step.seconds("timeout").unwrap_or(self.timeout),
        })
    }
}

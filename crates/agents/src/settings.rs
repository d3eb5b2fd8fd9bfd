//! Everything that the operator can set, as plain values with their defaults.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use jiff::tz::TimeZone;
use workhorse_engine::agent::TurnOptions;
use workhorse_files::{MIB, nearly};
use workhorse_process::Runner;

use crate::Price;
use crate::backend::BACKENDS;

/// Which agent runs, and how.
#[derive(Clone)]
pub struct Settings {
    /// The CLI's name, or `script` or `manual`.
    pub cli: String,
    /// CLIs that take over, in this order, while those before them are at a usage cap.
    pub fallbacks: Vec<String>,
    /// The file that `script` follows.
    pub script: Option<PathBuf>,
    /// Starts the agent.
    pub runner: Runner,
    /// All that the agent inherits, `PATH` included, but for what the runner withholds.
    pub env: BTreeMap<OsString, OsString>,
    /// Whether this process runs as root, where claude refuses to skip its permission checks.
    pub root: bool,
    /// Gives the zone in which CLIs print clock times. To find the system's takes longer than a dry run does.
    pub zone: fn() -> TimeZone,
    /// Asked before each launch, so a change of model needs no restart.
    pub tuning: TuningSource,
    /// How failures are retried.
    pub retry_policy: RetryPolicy,
    /// What one launch may take.
    pub limits: Limits,
}

/// Gives the [`Tuning`] for a CLI's name and a turn's power tier.
pub type TuningSource = Rc<dyn Fn(&str, Option<&str>) -> Tuning>;

impl Settings {
    /// The defaults for `cli`, with an empty environment and times in UTC.
    pub fn new(cli: impl Into<String>) -> Self {
        Self {
            cli: cli.into(),
            fallbacks: Vec::new(),
            script: None,
            runner: Runner::default(),
            env: BTreeMap::new(),
            root: false,
            zone: || TimeZone::UTC,
            tuning: Rc::new(|_, _| Tuning::default()),
            retry_policy: RetryPolicy::default(),
            limits: Limits::default(),
        }
    }

    /// What starts `cli`, which the config gives these variables.
    pub(crate) fn runner_of(&self, cli: &str, env: &BTreeMap<String, String>) -> Runner {
        let own = BACKENDS.iter().find(|backend| backend.name == cli).map(|backend| backend.belongings);
        let runner = self.runner.clone().inheriting(self.env.clone()).owning(own.unwrap_or_default());
        env.iter().fold(runner, |runner, (name, value)| runner.env(name, value))
    }

    /// Sets [`retry_policy`](Self::retry_policy) and [`limits`](Self::limits) from the variables that their
    /// fields name. `lookup` gives a variable's value; an absent or blank one changes nothing.
    pub fn apply_variables(&mut self, lookup: impl Fn(&str) -> Option<String>) -> Result<(), BadVariable> {
        let lookup = |name: &str| lookup(name).map(|value| value.trim().to_owned()).filter(|v| !v.is_empty());
        self.retry_policy.apply_variables(&lookup)?;
        self.limits.apply_variables(&lookup)
    }
}

/// What the operator's config says about one launch.
#[derive(Clone, Default, PartialEq)]
pub struct Tuning {
    /// `None` leaves the choice to the CLI.
    pub model: Option<String>,
    /// What that model costs, for a CLI that does not say.
    pub price: Option<Price>,
    /// How hard the model reasons, for CLIs that take it.
    pub effort: Option<String>,
    /// Multiplies both time limits.
    pub timeout_scale: Option<f64>,
    /// The most that one launch may spend, for CLIs that take it.
    pub max_budget_usd: Option<f64>,
    /// The most steps in one launch, for CLIs that take it.
    pub max_turns: Option<u32>,
    /// Added to the agent's environment.
    pub env: BTreeMap<String, String>,
}

/// A variable whose value is not what its setting takes.
#[derive(Debug, thiserror::Error)]
#[error("{name} is `{value}`, but it must be {expected}; correct it or unset it")]
pub struct BadVariable {
    name: &'static str,
    value: String,
    expected: &'static str,
}

/// Declares each setting once: its field, default and variable.
macro_rules! settings {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$field_doc:meta])* $field:ident: $type:ty = $default:expr, $variable:literal;)*
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub struct $name {
            $($(#[$field_doc])* #[doc = concat!("`", $variable, "`.")] pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $name {
            fn apply_variables(&mut self, lookup: &dyn Fn(&str) -> Option<String>) -> Result<(), BadVariable> {
                $(if let Some(value) = lookup($variable) {
                    let expected = <$type>::EXPECTED;
                    self.$field = Setting::read(&value).ok_or(BadVariable { name: $variable, value, expected })?;
                })*
                Ok(())
            }
        }
    };
}

settings! {
    /// How failures are retried. Counts and budgets are for one turn.
    RetryPolicy {
        /// Retries after passing failures.
        max_retries: u32 = 60, "AGENT_MAX_INVOKE_RETRIES";
        /// The first wait before a retry; each later one doubles.
        backoff_base: Duration = Duration::from_secs(15), "AGENT_INVOKE_BACKOFF_BASE_S";
        /// The longest wait before a retry.
        backoff_cap: Duration = Duration::from_mins(30), "AGENT_INVOKE_BACKOFF_CAP_S";
        /// All waits before retries together: about 27 hours, since an outage can last a working day.
        retry_wait_budget: Duration = Duration::from_secs(97_305), "AGENT_RETRY_WAIT_BUDGET_S";
        /// Added to a usage cap's reset time.
        cap_margin: Duration = Duration::from_mins(2), "AGENT_CAP_WAIT_MARGIN_S";
        /// The farthest reset time that is believed.
        cap_max_wait: Duration = Duration::from_hours(8 * 24), "AGENT_CAP_MAX_WAIT_S";
        /// The wait for a cap that names no reset time.
        cap_default_wait: Duration = Duration::from_mins(10), "AGENT_CAP_DEFAULT_WAIT_S";
        /// How often a capped CLI is tried anyway, since caps lift early; zero is never.
        cap_probe: Duration = Duration::from_hours(2), "AGENT_CAP_PROBE_S";
        /// Caps met, for each CLI.
        max_cap_waits: u32 = 1536, "AGENT_MAX_CAP_WAITS";
        /// All waits for caps together.
        cap_wait_budget: Duration = Duration::from_mins(8 * 24 * 60 + 2), "AGENT_CAP_WAIT_BUDGET_S";
        /// Compactions of a full context window.
        max_compactions: u32 = 2, "AGENT_MAX_COMPACT_ATTEMPTS";
        /// Times that a bad reply is asked for again in one conversation.
        max_corrections: u32 = 2, "AGENT_MAX_OUTPUT_RETRIES";
        /// Times that the whole task is put again in a new conversation.
        max_reframes: u32 = 3, "AGENT_MAX_REPHRASE_ATTEMPTS";
        /// All waits before reframes together.
        reframe_wait_budget: Duration = Duration::from_mins(1), "AGENT_REFRAME_WAIT_BUDGET_S";
        /// Quick retries of a CLI that will not start, perhaps because it is updating itself.
        max_exec_retries: u32 = 5, "AGENT_EXEC_RETRY_MAX";
        /// The first wait before such a retry; each later one doubles.
        exec_base: Duration = Duration::from_secs(1), "AGENT_EXEC_RETRY_BASE_S";
        /// The longest wait before such a retry.
        exec_cap: Duration = Duration::from_secs(8), "AGENT_EXEC_RETRY_CAP_S";
        /// How often a wait is logged; zero is never.
        tick: Duration = Duration::from_mins(10), "AGENT_CAP_TICK_S";
    }
}

settings! {
    /// What one launch may take.
    Limits {
        /// The silence timeout of a turn that sets none.
        default_silence: Duration = Duration::from_hours(1), "AGENT_RESULT_TIMEOUT_S";
        /// The shortest silence timeout, whatever a turn sets.
        least_silence: Duration = Duration::from_mins(15), "AGENT_SILENCE_TIMEOUT_S";
        /// The wall-clock limit, unless twice the silence timeout is longer.
        wall: Duration = Duration::from_hours(6), "AGENT_WALL_TIMEOUT_S";
        /// Whether the agent's output is kept.
        transcripts: bool = true, "WORKHORSE_CAPTURE_TRANSCRIPTS";
        /// How much of one launch's output is kept.
        transcript_bytes: u64 = 32 * MIB, "WORKHORSE_TRANSCRIPT_MAX_BYTES";
    }
}

impl Limits {
    /// A launch's silence timeout and wall-clock limit. A limit of zero is none.
    pub(crate) fn timeouts(&self, options: &TurnOptions, tuning: &Tuning) -> (Duration, Duration) {
        let silence = options.timeout.unwrap_or(self.default_silence).max(self.least_silence);
        let wall = self.wall.max(silence.saturating_mul(2));
        let scale = tuning.timeout_scale.filter(|scale| *scale > 0.0).unwrap_or(1.0);
        let scaled = |limit: Duration| match limit.as_secs_f64() * scale {
            seconds if seconds > 0.0 => Duration::from_secs_f64(seconds.min(LONGEST_S)),
            _ => Duration::from_secs_f64(LONGEST_S),
        };
        (scaled(silence), scaled(wall))
    }
}

/// Ten years: for ever in practice, and safe to add to any time.
const LONGEST_S: f64 = 10.0 * 365.0 * 86_400.0;

trait Setting: Sized {
    const EXPECTED: &'static str;

    fn read(text: &str) -> Option<Self>;
}

impl Setting for u32 {
    const EXPECTED: &'static str = "a whole number from 0 to 4294967295";

    fn read(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Setting for u64 {
    const EXPECTED: &'static str = "a whole number, zero or more";

    fn read(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Setting for Duration {
    const EXPECTED: &'static str = "a number of seconds, zero or more";

    fn read(text: &str) -> Option<Self> {
        let seconds = text.parse().ok().filter(|seconds: &f64| seconds.is_finite())?;
        Self::try_from_secs_f64(seconds.min(LONGEST_S)).ok()
    }
}

impl Setting for bool {
    const EXPECTED: &'static str = "true or false";

    fn read(text: &str) -> Option<Self> {
        let is_off = ["0", "false", "no", "off"].iter().any(|no| text.eq_ignore_ascii_case(no));
        // Any other word is on, so a slip for `false` would do the opposite of what was meant.
        (is_off || nearly(text, ["false"]).is_none()).then_some(!is_off)
    }
}

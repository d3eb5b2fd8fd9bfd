//! The lines of `qa/qa-run.ndjson`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::Verdict;
use crate::plan::Mechanism;

/// A line as it is written. The ledger adds `ts` and `offset_ms`.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Record<'a> {
    SessionStart {
        run_id: &'a str,
        story: &'a str,
        env: &'a BTreeMap<String, String>,
    },
    DaemonStart {
        name: &'a str,
        pid: u32,
        cmd: &'a str,
        log_file: &'a str,
    },
    DaemonStop {
        name: &'a str,
        pid: Option<u32>,
    },
    DriverStart {
        target: &'a str,
        driver: &'a str,
    },
    DriverStop {
        target: &'a str,
        driver: &'a str,
    },
    ScenarioStart {
        scenario: &'a str,
        target: &'a str,
        driver: &'a str,
        mechanism: Mechanism,
        covers: &'a [String],
    },
    Step(&'a Step),
    Action {
        scenario: &'a str,
        action: u32,
        id: Option<&'a str>,
        operation: &'a str,
        locator: Option<String>,
        ok: bool,
    },
    Assert(&'a Assertion),
    VideoStart {
        target: &'a str,
    },
    VideoSegment {
        target: &'a str,
        file: &'a str,
    },
    VideoStop {
        target: &'a str,
    },
    RunnerError {
        message: &'a str,
    },
    ScenarioStop {
        scenario: &'a str,
        target: &'a str,
        driver: &'a str,
        #[serde(flatten)]
        outcome: Outcome,
    },
    SessionStop {
        run_id: &'a str,
        status: Verdict,
        #[serde(flatten)]
        counts: Counts,
    },
}

/// A command that ran.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Step {
    pub id: String,
    pub label: String,
    pub mechanism: Mechanism,
    /// As written, with its tokens.
    pub cmd: String,
    pub exit_code: i32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u32>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub captured: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdout_file: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stderr: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub timed_out: bool,
}

/// One thing that was checked.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Assertion {
    pub id: String,
    /// What was expected and, on a failure, what was seen.
    pub label: String,
    pub check: String,
    pub result: AssertionResult,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// The action's place in its scenario, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<u32>,
    pub covers: Vec<String>,
}

impl Assertion {
    /// How the evidence cites it.
    pub(crate) fn reference(&self) -> String {
        format!("{}:assert:{}", self.scenario.as_deref().unwrap_or_default(), self.action.unwrap_or_default())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum AssertionResult {
    Pass,
    #[default]
    Fail,
}

impl From<bool> for AssertionResult {
    fn from(passed: bool) -> Self {
        if passed { Self::Pass } else { Self::Fail }
    }
}

/// How much a run did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
#[non_exhaustive]
pub struct Counts {
    pub step_count: u32,
    pub assert_count: u32,
    pub pass_count: u32,
    pub fail_count: u32,
}

/// A line as it is read back: only what a reader needs, so that other writers' logs load too.
#[derive(Debug, Deserialize)]
pub(crate) struct Line {
    #[serde(default)]
    pub ts: String,
    #[serde(flatten)]
    pub entry: Entry,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Entry {
    SessionStart {
        run_id: String,
        story: String,
        #[serde(default)]
        env: BTreeMap<String, String>,
    },
    ScenarioStart {
        scenario: String,
    },
    Step(Step),
    Assert(Assertion),
    RunnerError {
        #[serde(default)]
        message: String,
    },
    SessionStop {
        run_id: String,
        status: Verdict,
    },
    #[serde(other)]
    Other,
}

/// Reads the whole log of a spec folder.
pub(crate) fn read_log(spec: &crate::SpecDir) -> Result<Vec<Line>, String> {
    use crate::spec_dir::{GENERATED_LIMIT, LOG};
    let text =
        workhorse_files::read_text(&spec.join(LOG), GENERATED_LIMIT).map_err(|error| error.to_string())?;
    let parse = |(n, line)| {
        serde_json::from_str(line)
            .map_err(|error| format!("line {n} of `{LOG}` is not a log record: {error}"))
    };
    (1..).zip(text.lines()).filter(|(_, line): &(u64, &str)| !line.trim().is_empty()).map(parse).collect()
}

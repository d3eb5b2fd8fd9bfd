//! The one writer of a run's log and manifest. No secret gets past it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use workhorse_files::{json, replace};
use workhorse_process::{Redactor, Secret, redact};

use super::record::{Assertion, AssertionResult, Counts, Record, Step};
use crate::evidence::{Artifact, Manifest};
use crate::plan::Scenario;
use crate::spec_dir::{GENERATED_LIMIT, LOG, MANIFEST};
use crate::text::{file_stem, sha256, sha256_of_file};
use crate::{SpecDir, Verdict};

/// Keys whose values tie records together. They come from the plan, and masking them would break the evidence.
const STRUCTURAL: [&str; 11] = [
    "kind",
    "id",
    "run_id",
    "scenario",
    "target",
    "mechanism",
    "covers",
    "result",
    "status",
    "path",
    "sha256",
];

pub(crate) struct Ledger {
    spec: SpecDir,
    log: fs_err::File,
    /// The secrets that the plan declares, which are hidden even if they are as short as a PIN.
    declared: Redactor,
    tally: Tally,
}

/// What a ledger remembers; a manual session stores it between commands.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Tally {
    started: Timestamp,
    counts: Counts,
    assertions: Vec<Assertion>,
    artifacts: BTreeMap<String, Artifact>,
}

impl Ledger {
    pub(super) fn start(
        spec: &SpecDir,
        secrets: &[(String, Secret)],
        run_id: &str,
        story: &str,
        env: &BTreeMap<String, String>,
    ) -> io::Result<Self> {
        fs_err::create_dir_all(spec.join("qa/steps"))?;
        fs_err::create_dir_all(spec.join("qa/asserts"))?;
        let tally = Tally {
            started: Timestamp::now(),
            counts: Counts::default(),
            assertions: Vec::new(),
            artifacts: BTreeMap::new(),
        };
        let mut ledger = Self::resume(spec, tally)?;
        for (_, secret) in secrets {
            ledger.declared.add(secret);
        }
        ledger.log(&Record::SessionStart { run_id, story, env })?;
        Ok(ledger)
    }

    pub(super) fn resume(spec: &SpecDir, tally: Tally) -> io::Result<Self> {
        let log = fs_err::File::options().create(true).append(true).open(spec.join(LOG))?;
        Ok(Self { spec: spec.clone(), log, declared: Redactor::new(), tally })
    }

    pub(super) fn tally(&self) -> &Tally {
        &self.tally
    }

    pub(super) fn counts(&self) -> Counts {
        self.tally.counts
    }

    pub(crate) fn assertions(&self) -> &[Assertion] {
        &self.tally.assertions
    }

    pub(crate) fn artifacts(&self) -> impl Iterator<Item = &Artifact> {
        self.tally.artifacts.values()
    }

    /// One line for each failed assertion.
    pub(super) fn failures(&self) -> Vec<String> {
        let line = |failed: &Assertion| match (&failed.scenario, failed.action) {
            (Some(scenario), Some(n)) => format!("scenario `{scenario}` action {n}: {}", failed.label),
            _ => format!("`{}`: {}", failed.id, failed.label),
        };
        self.assertions()
            .iter()
            .filter(|assertion| assertion.result == AssertionResult::Fail)
            .map(line)
            .collect()
    }

    pub(super) fn offset_ms(&self) -> u64 {
        Timestamp::now().duration_since(self.tally.started).as_millis().try_into().unwrap_or(0)
    }

    pub(super) fn redact(&self, text: &str) -> String {
        redact(&self.declared.redact(text)).into_owned()
    }

    pub(super) fn log(&mut self, record: &Record) -> io::Result<()> {
        self.append(record)
    }

    fn append(&mut self, record: &impl Serialize) -> io::Result<()> {
        let mut line = self.redacted(record)?;
        line["ts"] = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string().into();
        line["offset_ms"] = self.offset_ms().into();
        self.log.write_all(format!("{line}\n").as_bytes())?;
        self.log.sync_data()
    }

    fn redacted(&self, value: &impl Serialize) -> io::Result<Value> {
        let mut value = serde_json::to_value(value)?;
        let mut pending = match &mut value {
            Value::Object(top) => top
                .iter_mut()
                .filter(|(key, _)| !STRUCTURAL.contains(&key.as_str()))
                .map(|(_, v)| v)
                .collect(),
            other => vec![other],
        };
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => *text = self.redact(text),
                Value::Array(items) => pending.extend(items),
                Value::Object(map) => pending.extend(map.values_mut()),
                Value::Null | Value::Bool(_) | Value::Number(_) => {}
            }
        }
        Ok(value)
    }

    pub(super) fn step(&mut self, step: &Step) -> io::Result<()> {
        self.tally.counts.step_count += 1;
        self.log(&Record::Step(step))
    }

    /// Logs what a UI driver did, which counts as a step.
    pub(super) fn action(&mut self, record: &Record) -> io::Result<()> {
        self.tally.counts.step_count += 1;
        self.log(record)
    }

    /// Logs an assertion of a scenario's `n`th action, over everything that the scenario covers.
    pub(super) fn assert(
        &mut self,
        scenario: &Scenario,
        n: u32,
        check: &str,
        passed: bool,
        label: &str,
    ) -> io::Result<()> {
        self.record(Assertion {
            id: format!("{}-{n}-{check}", file_stem(&scenario.id)),
            label: label.to_owned(),
            check: check.to_owned(),
            result: passed.into(),
            scenario: Some(scenario.id.clone()),
            action: Some(n),
            covers: scenario.covers.clone(),
        })
    }

    pub(super) fn record(&mut self, mut assertion: Assertion) -> io::Result<()> {
        assertion.label = self.redact(&assertion.label);
        self.log(&Record::Assert(&assertion))?;
        let counts = &mut self.tally.counts;
        counts.assert_count += 1;
        *if assertion.result == AssertionResult::Pass {
            &mut counts.pass_count
        } else {
            &mut counts.fail_count
        } += 1;
        self.tally.assertions.push(assertion);
        Ok(())
    }

    /// Writes a file and lists it in the manifest. A later step may read it, so only the plan's secrets are masked
    /// now, and all others by [`Self::settle`].
    pub(super) fn save(&mut self, artifact: Artifact, content: &[u8]) -> io::Result<()> {
        replace(
            &self.spec.join(&artifact.path),
            masked(content, |text| self.declared.redact(text).into_owned()),
        )?;
        self.keep(artifact)
    }

    pub(super) fn save_json(&mut self, artifact: Artifact, content: &impl Serialize) -> io::Result<()> {
        self.spec.write_json(&artifact.path, &self.redacted(content)?)?;
        self.keep(artifact)
    }

    /// Lists a file that is already there in the manifest.
    pub(crate) fn keep(&mut self, mut artifact: Artifact) -> io::Result<()> {
        (artifact.sha256, artifact.bytes) = sha256_of_file(&self.spec.join(&artifact.path))?;
        self.append(&artifact)?;
        self.tally.artifacts.insert(artifact.path.clone(), artifact);
        Ok(())
    }

    /// Once nothing else writes under `qa/`: masks secrets in what daemons and commands wrote there themselves,
    /// and brings the manifest up to date with any file that a later command changed or removed.
    pub(super) fn settle(&mut self) -> io::Result<()> {
        for file in walkdir::WalkDir::new(self.spec.qa()).into_iter().flatten() {
            let (path, size) = (file.path(), file.metadata()?.len());
            let is_media = path.extension().is_some_and(|kind| kind == "png" || kind == "mp4");
            if !file.file_type().is_file() || is_media || path == self.spec.join(LOG) {
                continue;
            }
            if size > GENERATED_LIMIT {
                replace(path, "Removed: this file was too large to search for secrets.\n")?;
                continue;
            }
            let bytes = fs_err::read(path)?;
            let clean = masked(&bytes, |text| self.redact(text));
            if clean != bytes {
                replace(path, clean)?;
            }
        }
        crate::folder::note_other_files(&self.spec)?;
        let spec = &self.spec;
        self.tally.artifacts.retain(|name, artifact| {
            sha256_of_file(&spec.join(name)).map(|found| (artifact.sha256, artifact.bytes) = found).is_ok()
        });
        Ok(())
    }

    /// Ends the log and writes the manifest. Returns the digest of the manifest, which pins every other file.
    pub(super) fn close(mut self, run_id: &str, status: Verdict) -> io::Result<String> {
        self.log(&Record::SessionStop { run_id, status, counts: self.tally.counts })?;
        let mut log = Artifact::new(LOG, "run-ledger");
        (log.sha256, log.bytes) = sha256_of_file(&self.spec.join(LOG))?;
        self.tally.artifacts.insert(log.path.clone(), log);

        let artifacts = self.tally.artifacts.into_values().collect();
        let text = json::to_string(&Manifest { version: 1, run_id: run_id.to_owned(), artifacts })?;
        replace(&self.spec.join(MANIFEST), &text)?;
        Ok(sha256(text))
    }
}

fn masked(bytes: &[u8], mask: impl Fn(&str) -> String) -> Vec<u8> {
    let mut clean = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        clean.extend(mask(chunk.valid()).as_bytes());
        clean.extend(chunk.invalid());
    }
    clean
}

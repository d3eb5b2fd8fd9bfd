//! The command driver: runs shell commands and asserts on what they print.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use serde::Serialize;
use serde_json::Value;
use serde_json_path::JsonPath;
use workhorse_process::Exit;

use super::context::{Context, Halt};
use super::drivers::Drive;
use super::record::Step;
use crate::evidence::Artifact;
use crate::plan::{Body, Command, Mechanism, Scenario};
use crate::text::{file_stem, first_chars, last_chars, pattern};

const OUTPUT_LIMIT: usize = 64 * 1024 * 1024;
/// How a shell exits when it cannot find a program.
const NOT_FOUND: i32 = 127;

pub(super) struct Commands;

impl Drive for Commands {
    fn run(&mut self, cx: &mut Context, scenario: &Scenario) -> Result<(), Halt> {
        let Body::Commands(commands) = &scenario.body else { return Ok(()) };
        (1..).zip(commands).try_for_each(|(n, command)| action(cx, scenario, n, command))
    }
}

fn action(cx: &mut Context, scenario: &Scenario, n: u32, command: &Command) -> Result<(), Halt> {
    let texts = [Some(&command.cmd), command.assert_contains.as_ref(), command.out.as_ref()];
    if let Some(why) = texts.into_iter().flatten().find_map(|text| cx.unusable(text)) {
        cx.missed.extend(command.capture.iter().map(|(key, _)| key.clone()));
        return Ok(cx.ledger.assert(scenario, n, "capture", false, &why)?);
    }
    let ran = execute(cx, command, scenario.mechanism, cx.spec.repo(), Some((scenario, n)))?;
    if !ran.exit.success() {
        cx.not_found.extend((ran.exit.code() == NOT_FOUND).then(|| scenario.id.clone()));
        let said =
            if ran.step.stderr.is_empty() { cx.ledger.redact(&ran.body) } else { ran.step.stderr.clone() };
        let label = format!("the command {}: {}", ran.exit, last_chars(said.trim(), 400));
        cx.ledger.assert(scenario, n, "exit_code", false, label.trim_end_matches([':', ' ']))?;
    }
    for miss in &ran.misses {
        cx.ledger.assert(scenario, n, "capture", false, miss)?;
    }
    for comparison in compare(cx, command, &ran) {
        let name = format!("qa/asserts/{}-{n}-{}.json", file_stem(&scenario.id), comparison.check);
        cx.ledger.save_json(Artifact::new(name, "assertion-result").of(scenario), &comparison)?;
        let Comparison { check, expected, actual, passed } = comparison;
        let label = if passed {
            format!("{check} `{expected}`")
        } else {
            format!("{check} wanted `{expected}` and got: {}", first_chars(actual.trim(), 400))
        };
        cx.ledger.assert(scenario, n, check, passed, &label)?;
    }
    Ok(())
}

/// A command that has run and been logged.
pub(super) struct Ran {
    pub step: Step,
    pub exit: Exit,
    /// Its output, less any HTTP status line at the end.
    pub body: String,
    /// Why a capture failed, for each that did.
    pub misses: Vec<String>,
}

/// Runs a command, saves its output, takes its captures and logs the step.
pub(super) fn execute(
    cx: &mut Context,
    command: &Command,
    mechanism: Mechanism,
    dir: &Path,
    place: Option<(&Scenario, u32)>,
) -> Result<Ran, Halt> {
    let out = command.out.as_ref().map(|out| Command::out_name(cx.spec, &cx.tokens.expand(out)));
    let out = out.transpose().map_err(Halt::Fault)?;
    let file = out.as_ref().map(|name| cx.spec.join(name));
    file.as_deref().map(make_ready).transpose()?;

    let output = cx.bash(&command.cmd, dir).complete(OUTPUT_LIMIT).run(command.timeout)?;
    let wants_status = command.expect_http.is_some();
    let (mut body, mut http_status) = split_status(&output.stdout.text(), wants_status);
    if let (Some(name), Some(file)) = (&out, &file) {
        let artifact = Artifact::new(name, "command-output");
        let artifact = place.map_or(artifact.clone(), |(scenario, _)| artifact.of(scenario));
        if body.trim().is_empty() && was_written(file) {
            let written = read_start(file)?;
            let (text, status) = split_status(&written, wants_status && http_status.is_none());
            (body, http_status) = if http_status.is_some() { (written, http_status) } else { (text, status) };
            cx.ledger.keep(artifact)?;
        } else {
            cx.ledger.save(artifact, &output.stdout.bytes)?;
        }
    }

    let (captured, misses) = capture(cx, command, &body);
    let id = command.id.clone().or_else(|| place.map(|(scenario, n)| format!("{}-{n}", scenario.id)));
    let step = Step {
        id: id.unwrap_or_default(),
        label: command.label.clone().unwrap_or_else(|| command.cmd.clone()),
        mechanism,
        cmd: command.cmd.clone(),
        exit_code: output.exit.code(),
        scenario: place.map(|(scenario, _)| scenario.id.clone()),
        action: place.map(|(_, n)| n),
        http_status,
        captured,
        stdout_file: out,
        stderr: last_chars(cx.ledger.redact(&output.stderr.text()).trim_end(), 2000).to_owned(),
        timed_out: output.timed_out(),
    };
    cx.ledger.step(&step)?;
    Ok(Ran { step, exit: output.exit, body, misses })
}

/// Makes the file's folder, and backdates any earlier file so that it is never taken for this command's.
fn make_ready(file: &Path) -> std::io::Result<()> {
    file.parent().map(fs_err::create_dir_all).transpose()?;
    if file.is_file() {
        fs_err::File::open(file)?.into_file().set_modified(SystemTime::UNIX_EPOCH)?;
    }
    Ok(())
}

fn was_written(file: &Path) -> bool {
    file.is_file()
        && file.metadata().and_then(|file| file.modified()).is_ok_and(|at| at > SystemTime::UNIX_EPOCH)
}

fn read_start(file: &Path) -> std::io::Result<String> {
    use std::io::Read;
    let mut bytes = Vec::new();
    fs_err::File::open(file)?.take(OUTPUT_LIMIT as u64).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The body and the HTTP status in a command's output.
fn split_status(output: &str, wanted: bool) -> (String, Option<u32>) {
    let (before, last) = output.trim_end().rsplit_once('\n').unwrap_or(("", output.trim_end()));
    if pattern!("^[1-5][0-9][0-9]$").is_match(last.trim()) {
        // A lone `404` may be all that a program meant to print.
        let body = if wanted || !before.trim().is_empty() { before } else { output };
        return (body.to_owned(), last.trim().parse().ok());
    }
    let header = pattern!(r"(?m)^HTTP/[0-9.]+ ([1-5][0-9][0-9])\b").captures_iter(output).last();
    (output.to_owned(), header.and_then(|found| found[1].parse().ok()))
}

fn capture(cx: &mut Context, command: &Command, body: &str) -> (BTreeMap<String, String>, Vec<String>) {
    let (mut captured, mut misses) = (BTreeMap::new(), Vec::new());
    let json = (!command.capture.is_empty()).then(|| serde_json::from_str::<Value>(body).ok()).flatten();
    for (key, path) in &command.capture {
        let json = json.as_ref().ok_or_else(|| "the output is not JSON".to_owned());
        match json.and_then(|json| lookup(json, path)) {
            Ok(value) => {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                cx.tokens.set(key, &text);
                cx.missed.remove(key);
                captured.insert(key.clone(), text);
            }
            Err(why) => {
                misses.push(format!("`{key}` was not captured from `{path}`: {why}"));
                cx.missed.insert(key.clone());
            }
        }
    }
    (captured, misses)
}

/// The one value at a `JSONPath` such as `$.items[0].id`, or at plain names such as `items.0.id`.
fn lookup<'a>(json: &'a Value, path: &str) -> Result<&'a Value, String> {
    let found = if let Ok(path) = JsonPath::parse(path.trim()) {
        path.query(json).all()
    } else {
        let names =
            path.trim().trim_start_matches('$').split(['.', '[', ']']).filter(|name| !name.is_empty());
        let pointer = names.flat_map(|name| ["/".to_owned(), name.replace('~', "~0").replace('/', "~1")]);
        json.pointer(&pointer.collect::<String>()).into_iter().collect()
    };
    match found[..] {
        [] | [Value::Null] => Err("the output has nothing there".to_owned()),
        [value] => Ok(value),
        _ => Err(format!("it matches {} values and must match one", found.len())),
    }
}

/// What one assertion compared.
#[derive(Serialize)]
struct Comparison {
    check: &'static str,
    expected: String,
    actual: String,
    passed: bool,
}

fn compare(cx: &Context, command: &Command, ran: &Ran) -> Vec<Comparison> {
    let contains = command.assert_contains.as_ref().map(|text| {
        let unwritten = || text.is_empty().then(|| "nothing to look for; give it a value".to_owned());
        if let Some(actual) = cx.tokens.emptied(text).or_else(unwritten) {
            return Comparison { check: "assert_contains", expected: text.clone(), actual, passed: false };
        }
        let expected = cx.tokens.expand(text);
        // A last line that looks like a status is still output, unless the plan asked for a status.
        let whole = ran
            .step
            .http_status
            .filter(|_| command.expect_http.is_none())
            .map(|n| format!("{}\n{n}", ran.body));
        let whole = whole.filter(|whole| !ran.body.contains(&expected) && whole.contains(&expected));
        let output = whole.as_ref().unwrap_or(&ran.body);
        let passed = output.contains(&expected);
        let (expected, output) = (cx.ledger.redact(&expected), cx.ledger.redact(output));
        let (before, rest) = output.split_at(output.find(&expected).unwrap_or(0));
        let actual = format!("{}{}", last_chars(before, 500), first_chars(rest, expected.len() + 1500));
        let actual = if actual.trim().is_empty() { "(no output)".to_owned() } else { actual };
        Comparison { check: "assert_contains", expected, actual, passed }
    });
    let status = command.expect_http.map(|expected| {
        let gap = "no status was captured, which is a gap in the plan; print it last, as curl does with -w '\\n%{http_code}'";
        let actual = ran.step.http_status.map_or(gap.to_owned(), |status| status.to_string());
        Comparison { check: "expect_http", expected: expected.to_string(), actual, passed: ran.step.http_status == Some(expected) }
    });
    let count = command.assert_count.map(|expected| {
        let items = serde_json::from_str::<Vec<serde::de::IgnoredAny>>(&ran.body).map(|items| items.len());
        let actual = items.map_or("output that is not a JSON array".to_owned(), |count| count.to_string());
        Comparison {
            check: "assert_count",
            passed: actual == expected.to_string(),
            expected: expected.to_string(),
            actual,
        }
    });
    [contains, status, count].into_iter().flatten().collect()
}

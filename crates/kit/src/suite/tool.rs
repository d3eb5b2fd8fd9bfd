//! The test runners and linters that we know: how each is called, asked for names, and kept going.

use super::steps::{Plan, Step};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tool {
    Pytest,
    Unittest,
    Go,
    Cargo,
    Nextest,
    /// `node --test`, and any other program that prints TAP.
    Tap,
    Jest,
    Vitest,
    Mocha,
    Ava,
    Maven,
    Gradle,
    Phpunit,
    Rspec,
    Minitest,
    Dotnet,
    ExUnit,
    Clippy,
    Linter,
}

impl Tool {
    pub(super) fn called(program: &str, args: &[String]) -> Option<Self> {
        let has = |word: &str| args.iter().any(|arg| arg == word);
        let verb = args.iter().map(String::as_str).find(|arg| !arg.starts_with(['-', '+']));
        Some(match (program, verb.unwrap_or_default()) {
            ("pytest" | "py.test", _) => Self::Pytest,
            ("unittest", _) => Self::Unittest,
            ("go", "test") | ("gotestsum", _) => Self::Go,
            ("cargo", "test" | "t") => Self::Cargo,
            ("cargo", "nextest") => Self::Nextest,
            ("cargo", "clippy") => Self::Clippy,
            ("node" | "tsx", _) if has("--test") => Self::Tap,
            ("node", script) if script.contains("node_modules/") => {
                return Self::called(script.rsplit('/').next()?.trim_end_matches(".js"), &[]);
            }
            ("tape" | "tap" | "bats", _) => Self::Tap,
            ("jest", _) | ("react-scripts", "test") => Self::Jest,
            ("vitest", _) => Self::Vitest,
            ("mocha" | "_mocha", _) => Self::Mocha,
            ("ava", _) => Self::Ava,
            ("mvn" | "mvnw", _) => Self::Maven,
            ("gradle" | "gradlew", _) => Self::Gradle,
            ("phpunit" | "simple-phpunit", _) => Self::Phpunit,
            ("rspec", _) => Self::Rspec,
            ("rake", "spec") if args.len() == 1 => Self::Rspec,
            ("rake", "test") if args.len() == 1 => Self::Minitest,
            ("rails", "test") => Self::Minitest,
            ("dotnet", "test") => Self::Dotnet,
            ("mix", "test") => Self::ExUnit,
            ("go", "vet")
            | ("cargo", "fmt")
            | (
                "ruff" | "flake8" | "pyflakes" | "pycodestyle" | "pylint" | "mypy" | "black" | "eslint"
                | "tsc" | "vue-tsc" | "prettier" | "standard" | "golangci-lint" | "staticcheck" | "rubocop"
                | "standardrb",
                _,
            ) => Self::Linter,
            _ => return None,
        })
    }

    pub(super) fn is_linter(self) -> bool {
        matches!(self, Self::Clippy | Self::Linter)
    }
}

/// The shell variable that holds the path of the report that we ask for.
pub(super) const REPORT: &str = "workhorse_report";
const PYTEST: &str = "-rfEsxXp --verbosity=1 --maxfail=0 --color=no";
const STOPS: &str = "is set to stop before it has reported every failure";
const GOLANGCI: [&str; 2] = ["--max-same-issues", "--max-issues-per-linter"];

/// The command, changed so that its runners name each test and do not stop at the first failure.
/// Also tells whether that took arguments for its last step.
pub(super) fn asking(command: &str, plan: &Plan) -> (String, bool) {
    let extended = plan.steps.last().and_then(|step| with_options(command, plan, &arguments(step)?));
    let rest = &plan.steps[..plan.steps.len() - usize::from(extended.is_some())];
    let wraps = |tool| rest.iter().any(|step| step.tool() == Some(tool));
    let has_go_module = |step: &Step| step.dir.as_ref().is_some_and(|dir| dir.join("go.mod").exists());
    let may_wrap_go = wraps(Tool::Go) || (plan.is_open() && rest.iter().any(has_go_module));
    let exports = [
        (rest.iter().any(|step| step.words[0] == "gotestsum"), format!(r#"GOTESTSUM_JSONFILE="${REPORT}""#)),
        (wraps(Tool::Pytest) || plan.is_open(), format!(r#"PYTEST_ADDOPTS="${{PYTEST_ADDOPTS-}} {PYTEST}""#)),
        (may_wrap_go, r#"GOFLAGS="$(go env GOFLAGS 2>/dev/null) -v""#.to_owned()),
        (wraps(Tool::Nextest), "NEXTEST_STATUS_LEVEL=skip".to_owned()),
        (wraps(Tool::Mocha), r#"MOCHA_OPTIONS="${MOCHA_OPTIONS-} --reporter json""#.to_owned()),
        (wraps(Tool::Rspec), r#"SPEC_OPTS="${SPEC_OPTS-} --no-fail-fast""#.to_owned()),
        (wraps(Tool::Minitest), r#"TESTOPTS="${TESTOPTS-} -v""#.to_owned()),
    ];
    let mut lines: Vec<_> =
        exports.iter().filter(|(is_set, _)| *is_set).map(|(_, it)| format!("export {it};")).collect();
    lines.push(extended.as_deref().unwrap_or(command).to_owned());
    (lines.join(" "), extended.is_some())
}

fn arguments(step: &Step) -> Option<String> {
    let report = format!(r#""${REPORT}""#);
    let unless = |flags: &[&str], text: &str| (!step.has(flags)).then(|| text.to_owned());
    let bail = unless(&["--bail", "-b"], "--bail=0").unwrap_or_default();
    match step.tool()? {
        Tool::Pytest => Some(PYTEST.to_owned()),
        Tool::Unittest => Some("-v".to_owned()),
        Tool::Go if step.words[0] == "go" => unless(&["-args"], "-json -failfast=false"),
        Tool::Cargo => unless(&["--no-fail-fast"], "--no-fail-fast"),
        Tool::Nextest => {
            let own = ["--no-fail-fast", "--fail-fast", "--max-fail", "--status-level"];
            unless(&own, "--no-fail-fast --status-level skip")
        }
        Tool::Jest => unless(&["--json", "--outputFile"], &format!("{bail} --json --outputFile={report}")),
        Tool::Vitest => {
            let json = format!("{bail} --reporter=default --reporter=json --outputFile.json={report}");
            unless(&["--outputFile", "--outputFile.json"], &json)
        }
        Tool::Mocha => Some("--reporter json --no-bail".to_owned()),
        Tool::Gradle => unless(&["--continue"], "--continue"),
        Tool::Phpunit => unless(&["--log-junit"], &format!("--log-junit {report}")),
        Tool::Rspec if step.words[0] == "rspec" => {
            Some(format!("--no-fail-fast --format progress --format json --out {report}"))
        }
        Tool::Linter if step.words[0] == "golangci-lint" && step.has(&["run"]) => {
            Some(GOLANGCI.map(|limit| format!("{limit}=0")).join(" "))
        }
        _ => None,
    }
}

/// Adds options for the last step, before the `--` after which it passes words on.
fn with_options(command: &str, plan: &Plan, options: &str) -> Option<String> {
    let (step, passage) = plan.steps.last().zip(plan.passage.as_ref())?;
    let command = command.trim_end();
    let Some(at) = step.words.iter().position(|word| word == "--") else {
        return Some(format!("{command}{passage} {options}"));
    };
    let (before, after) = command.rsplit_once(" -- ")?;
    (shlex::split(after)? == step.words[at + 1..]).then(|| format!("{before} {options} -- {after}"))
}

/// Clippy and Maven leave out whatever depends on a part that failed. This is the command that shows the
/// rest after a red run. Its own exit says nothing of the check.
pub(super) fn second_look(command: &str, plan: &Plan, output: &str) -> Option<String> {
    let ([step], Some(passage)) = (&plan.steps[..], &plan.passage) else { return None };
    let options = match step.tool()? {
        Tool::Clippy if step.has(&["--"]) => "--cap-lints=warn",
        Tool::Clippy => "-- --cap-lints=warn",
        Tool::Maven
            if output.contains("for the individual test results")
                && step.has(&["test", "package", "verify"])
                && !step
                    .words
                    .iter()
                    .any(|goal| re!(r"^(install|(site-)?deploy|\w[^:]*:.*)$").is_match(goal))
                && (output.contains("mvn <args> -rf") || !step.has(&["test"])) =>
        {
            "-Dmaven.test.failure.ignore=true"
        }
        _ => return None,
    };
    Some(format!("{}{passage} {options}", command.trim_end()))
}

/// Why a step may leave out failures with no sign of it in its output. `is_asked` says that it got our arguments.
pub(super) fn stops_early(step: &Step, is_asked: bool) -> Option<&'static str> {
    let program = step.words.first()?.as_str();
    let Some(tool) = step.tool() else {
        return step.has(&["--failfast", "--fail-fast", "--bail", "--stop-on-failure"]).then_some(STOPS);
    };
    let stops = match tool {
        Tool::Unittest => step.has(&["-f", "--failfast"]),
        Tool::Go => !is_asked && step.has(&["-failfast", "--failfast"]),
        Tool::Tap => step.has(&["-b", "--bail", "--abort"]),
        Tool::Mocha | Tool::Ava if !is_asked => {
            let setting = re!(r#"(?m)\b(bail|failFast)["']?\s*:\s*true|^--bail"#);
            step.has(&["-b", "--bail", "--fail-fast"])
                || step.is_configured(&[".mocharc", "ava.config", "package.json"], setting)
        }
        Tool::Vitest => {
            step.has(&["--bail"]) || (!is_asked && step.is_configured(&["vite"], re!(r"\bbail\s*:")))
        }
        Tool::Minitest => step.has(&["-f", "--fail-fast"]),
        Tool::Gradle => step.has(&["--fail-fast"]) || !(is_asked || step.has(&["--continue"])),
        Tool::Linter => match program {
            "golangci-lint" => !is_asked && !GOLANGCI.iter().all(|limit| step.has(&[limit])),
            "tsc" | "vue-tsc" => step.has(&["-b", "--build"]),
            _ => step.has(&["--fail-fast"]),
        },
        _ => false,
    };
    stops.then_some(STOPS)
}

/// Whether a step is a linter that changes no file but its own cache, and takes no lock that a build would want.
pub(super) fn only_reads(step: &Step) -> bool {
    let fixes = ["--fix", "--write", "-w", "--install-types"];
    step.tool() == Some(Tool::Linter)
        && !step.has(&fixes)
        && match step.words[0].as_str() {
            "flake8" | "pyflakes" | "pycodestyle" | "pylint" | "mypy" | "eslint" | "standard"
            | "prettier" | "staticcheck" | "go" => true,
            "black" | "cargo" => step.has(&["--check"]),
            "tsc" | "vue-tsc" => step.has(&["--noEmit"]) && !step.has(&["-b", "--build"]),
            "golangci-lint" => {
                step.has(&["run"]) && !step.is_configured(&[".golangci"], re!(r#"\bfix"?\s*[:=]\s*true"#))
            }
            // The settings of the others can have them fix what they find.
            _ => false,
        }
}

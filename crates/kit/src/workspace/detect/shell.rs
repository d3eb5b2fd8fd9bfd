//! Shell text as a list of simple commands, and the ones that a check must not run.

use super::among;

/// The words of one simple command, without their quotes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Step(pub(super) Vec<String>);

/// Why a command is no good as a check, least serious first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Harm {
    /// It waits for changes, unless `CI` is set.
    WatchesOutsideCi,
    /// It needs containers or a browser, so a Make target gives way to the ecosystem's own command.
    Heavy,
    /// It never ends, rewrites files, publishes, or installs outside the checkout.
    Unfit,
}

const WATCHERS: &str = "nodemon watchexec entr ptw pytest-watch pytest-watcher chokidar onchange cargo-watch \
    test.watch phpunit-watcher";
const WATCH_FLAGS: &str =
    "--watch --watchAll --watch-all --looponfail --ui --continuous --auto-watch --inspect-brk";
const REWRITE_FLAGS: &str = "--fix --fix-only --write --apply --apply-unsafe --in-place --autofix --auto-correct \
    --autocorrect --autocorrect-all --auto-correct-all --updateSnapshot --update-snapshot --update-snapshots \
    --test-update-snapshots --snapshot-update --bless --accept";
const REWRITERS: &str = "phpcbf lint-staged pre-commit prek pyupgrade spotlessApply spotless:apply ktlintFormat \
    controller-gen";
const PUBLISHERS: &str = "codecov coveralls goveralls php-coveralls semantic-release twine gh-pages sudo";
const CHECK_FLAGS: &str = "--check --check-only --diff -diff --dry-run --check-formatted --verify-no-changes \
    --test --no-fix --list-different --lint";
/// Programs, and the words after one that make it unfit.
const UNFIT_WITH: [(&str, &str); 13] = [
    ("gofmt gofumpt goimports prettier shfmt mocha ava tsc vitest", "-w"),
    ("jest vitest ava playwright react-scripts", "-u --update"),
    ("vitest cargo dotnet", "watch dev"),
    ("cypress", "open"),
    ("rubocop standardrb", "-a -A -x"),
    ("autopep8 yapf clang-format autoflake", "-i"),
    ("cargo", "fix publish"),
    ("npm pnpm yarn bun poetry uv lerna changeset gradle gradlew", "publish"),
    ("mvn mvnw", "deploy"),
    ("git", "push commit stash reset checkout clean add"),
    ("docker gem", "push"),
    ("pip pip3 apt apt-get brew", "install"),
    ("go", "generate get -update"),
];
/// Commands that rewrite files unless a flag tells them only to check.
const FORMATTERS: [(&str, &str); 11] = [
    ("black isort rustfmt pint rector oxfmt", ""),
    ("cargo go deno dprint terraform taplo golangci-lint", "fmt"),
    ("ruff mix dotnet", "format"),
    ("php-cs-fixer", "fix"),
    ("go", "tidy"),
    ("vue-cli-service", "lint"),
    ("gts", "fix"),
    ("hatch", "fmt"),
    ("gci", "write"),
    ("uv poetry", "lock"),
    ("sort-package-json", ""),
];

/// Splits shell text at each operator. Quotes are dropped and not obeyed, so a command that is handed to
/// another as text is seen too. Comments, and what `echo` prints, are left out.
pub(super) fn steps(text: &str) -> Vec<Step> {
    let text = text.replace("\\\r\n", " ").replace("\\\n", " ");
    let lines = text.lines().map(|line| line.split(" #").next().unwrap_or_default().trim_start());
    let commands =
        lines.filter(|line| !line.starts_with('#')).flat_map(|line| line.split([';', '&', '|', '(', ')']));
    let step = |command: &str| {
        let words = command.split_whitespace().map(|word| word.replace(['"', '\'', '`', '\\'], ""));
        let words = words.filter(|word| !word.is_empty()).skip_while(|word| among("then else do { }", word));
        Step(words.collect())
    };
    let does_something = |step: &Step| step.0.first().is_some_and(|it| !among("echo printf exit true :", it));
    commands.map(step).filter(does_something).collect()
}

impl Step {
    /// The words after the first of these programs, wherever it is installed and whatever starts it.
    pub(super) fn after(&self, programs: &str) -> Option<&[String]> {
        let at = self.0.iter().position(|word| {
            let name = word.rsplit('/').next().unwrap_or_default();
            among(programs, name.split('@').next().unwrap_or_default())
        })?;
        // To install or look for a program is not to run it.
        let is_only_named = self.0[..at].iter().any(|word| among("install add which command type", word));
        (!is_only_named).then(|| &self.0[at + 1..])
    }

    /// Whether it runs one of these programs, with one of these words after it if any are given.
    pub(super) fn runs(&self, programs: &str, words: &str) -> bool {
        self.after(programs).is_some_and(|rest| words.is_empty() || rest.iter().any(|it| among(words, it)))
    }

    /// Whether it has one of these flags, and not as `--flag=false`.
    pub(super) fn has(&self, flags: &str) -> bool {
        self.0.iter().enumerate().any(|(at, word)| {
            let next = self.0.get(at + 1).map_or("", String::as_str);
            let (flag, value) = word.split_once('=').unwrap_or((word, next));
            among(flags, flag) && value != "false"
        })
    }

    pub(super) fn harm(&self) -> Option<Harm> {
        let is_once = || {
            self.has("run --run --no-watch --single-run --singleRun CI bench typecheck")
                || self.0.iter().any(|word| among("--watch=false --watchAll=false", word))
        };
        let is_in_own_environment = self.0.iter().any(|word| word.contains("env/bin/") || word == "uv");
        let is_unfit = self.has(WATCH_FLAGS)
            || self.has(REWRITE_FLAGS)
            || [WATCHERS, REWRITERS, PUBLISHERS].iter().any(|programs| self.runs(programs, ""))
            || UNFIT_WITH.iter().any(|(programs, words)| {
                self.runs(programs, words) && !(is_in_own_environment && *words == "install")
            })
            || (FORMATTERS.iter().any(|(programs, words)| self.runs(programs, words))
                && !self.has(CHECK_FLAGS)
                && !self.runs("isort", "-c"))
            || (self.runs("ng", "test") && !is_once());
        if is_unfit {
            Some(Harm::Unfit)
        } else if self.runs("docker docker-compose podman podman-compose minikube vagrant", "")
            || self.runs("playwright cypress", "test run")
        {
            Some(Harm::Heavy)
        } else if (self.runs("vitest", "")
            || self.runs("react-scripts craco react-app-rewired rescripts", "test"))
            && !is_once()
        {
            Some(Harm::WatchesOutsideCi)
        } else {
            None
        }
    }
}

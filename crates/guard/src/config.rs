//! The settings of test runners and linters.
//!
//! These come in every format, code included, so they are read as words under an outline of indentation.
//! Only the words that some keyword governs are compared: an exclusion must not be gained, and a rule
//! must not be lost. Which of a linter's rules apply is a matter of taste, so that is for the reviewer.

use std::collections::BTreeSet;
use std::path::Path;

use workhorse_files::json;

use super::words::lines_not_in;
use super::{Change, Finding, Kind, Report, among, name_of, some_of};

/// The starts of the names of files that hold nothing else.
const OWN_FILES: &str = "pytest.ini tox.ini .flake8 ruff.toml .ruff.toml mypy.ini .mypy.ini .pylintrc .coveragerc \
    .eslintrc eslint.config. .eslintignore biome.json jest.config. vitest.config. playwright.config. cypress.config. \
    .mocharc .nycrc .golangci. clippy.toml .clippy.toml nextest.toml phpunit.xml phpstan.neon psalm.xml phpcs.xml \
    checkstyle.xml pom.xml tsconfig.json mocha.opts .rspec .c8rc karma.conf. ava.config.";
/// Those of files in which only a tool's section counts.
const SHARED_FILES: &str = "pyproject.toml setup.cfg package.json Cargo.toml build.gradle vite.config.";
const TOOLS: &str = "pytest ruff mypy coverage flake8 pylint pyright jest eslintconfig eslintignore mocha ava nyc c8 lints test lib";
/// The plugins of a `pom.xml` that test or lint.
const TEST_PLUGINS: &str = "surefire failsafe jacoco";
const LINT_PLUGINS: &str = "checkstyle spotbugs pmd";
/// The starts of the names of linters' files, and of their sections in other files.
const LINTERS: &str = "flake8 ruff mypy pylint pyright eslint biome golangci clippy phpstan psalm phpcs checkstyle \
    tsconfig lints pycodestyle pydocstyle isort";
/// What is excluded under one of these still runs.
const BESIDE_TESTS: &str = "coverage nyc c8 jacoco filterwarnings transformignore watchpathignore skip_install skipsdist \
    skip_missing_interpreters ignore_base";
/// The options of pytest that choose among the tests, or forgive them.
const SELECTING: &str = "-k -m -o --ignore --ignore-glob --deselect --co --collect-only --setup-only --setup-plan --lf \
    --last-failed --reruns --no-cov --snapshot-update --assert --help --version";
/// Its plugins that find tests or fail them, which `-p no:NAME` turns off.
const CHECKING_PLUGINS: &str =
    "python unittest doctest warnings cov pytest_cov unraisableexception threadexception";
/// Its options that, with their values, change only what is printed.
const COSMETIC: &str = "--tb --color --durations --import-mode --cov --cov-report --junitxml";
const PYTEST_HOOKS: &str = "collect_ignore collect_ignore_glob pytest_ignore_collect pytest_collection_modifyitems \
    pytest_runtest_makereport pytest_sessionfinish pytest_pyfunc_call";

/// A key that holds one of these excludes what is under it.
const EXCLUDING: &str = "ignore exclude skip disable omit deselect suppress passwithnotests norecursedirs grep \
    testnamepattern default-filter --tag retry retries reruns";
/// One of these demands it.
const DEMANDING: &str = "rules select enable extends include match testpaths testdir testregex testsuite strict \
    threshold fail_under fail-under level lints python_files python_functions filterwarnings failon minimum noimplicit";
/// One of these, where there was none, narrows what is looked at.
const NARROWING: &str = "testmatch testpaths testregex python_files python_functions python_classes onlyif";
/// What is under one of these is a command, which is judged as one, or says what to install.
const ELSEWHERE: &str = "scripts commands deps version import";
const HARMLESS: &str = "node_modules dist build target vendor coverage .venv venv .git -q -v -ra -vv -x --verbose --showlocals --strict-markers --strict-config false 0 short no";

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Runner,
    Linter,
}

pub(super) fn reads(path: &Path) -> bool {
    is_one_of(path, OWN_FILES) || is_one_of(path, SHARED_FILES) || name_of(path) == "conftest.py"
}

pub(super) fn compare(changes: &[Change], report: &mut Report) {
    let files: Vec<_> = changes.iter().filter(|change| reads(&change.path)).collect();
    for change in &files {
        // Settings that move to another file, or to another tool, cannot be compared word for word.
        let is_fresh = |it: &Change| it.was().is_empty() && is_one_of(&it.path, OWN_FILES);
        let is_moved = if is_fresh(change) {
            files.iter().any(|it| it.new.is_none())
        } else {
            change.new.is_none() && files.iter().any(|it| is_fresh(it))
        };
        for (finding, is_harmless) in
            [Tool::Runner, Tool::Linter].into_iter().filter_map(|tool| changed(change, changes, tool))
        {
            if is_moved || is_harmless { &mut report.notes } else { &mut report.findings }.push(finding);
        }
    }
}

/// What the settings have gained and lost, and whether a reviewer can be left to judge it.
fn changed(
    change @ Change { path, old, .. }: &Change,
    all: &[Change],
    tool: Tool,
) -> Option<(Finding, bool)> {
    let (was, now) = (Words::of(path, old.as_deref()?, tool), Words::of(path, change.now(), tool));
    let gained = now.excluded.difference(&was.excluded).chain(now.narrowing.difference(&was.narrowing));
    let is_raised = |old: &&String| {
        let limit = |it: &'_ str| {
            it.rsplit_once(' ').and_then(|(key, number)| Some((key.to_owned(), number.parse::<f64>().ok()?)))
        };
        let mut limits = now.demanded.difference(&was.demanded).filter_map(|it| limit(it));
        limit(old).is_some_and(|(key, was)| {
            limits.any(|(other, now)| key == other && now > was && !key.contains("max"))
        })
    };
    let lost = was.demanded.difference(&now.demanded).filter(|it| !is_raised(it));
    let (gained, lost): (Vec<_>, Vec<_>) =
        (gained.map(String::as_str).collect(), lost.map(String::as_str).collect());
    let parts = [("gained", some_of(gained.iter().copied())), ("lost", some_of(lost.iter().copied()))];
    let parts: Vec<_> =
        parts.iter().filter(|(_, it)| !it.is_empty()).map(|(verb, it)| format!("has {verb} {it}")).collect();

    let names_a_file = |word: &str, has: fn(&Change) -> bool| {
        let named =
            word.rsplit(' ').next().unwrap_or_default().trim_start_matches("./").trim_end_matches(['*', '/']);
        let mut files =
            all.iter().filter(|it| it.path.to_string_lossy().to_lowercase().starts_with(named)).peekable();
        (named.contains(['/', '.']) || word.ends_with('*')) && files.peek().is_some() && files.all(has)
    };
    let is_harmless = match tool {
        Tool::Runner => {
            gained.iter().all(|it| {
                (names_a_file(it, |file| file.old.is_none()) && !it.contains("test_"))
                    || chooses_no_tests(it)
                    || now.beside_tests.contains(*it)
            }) && lost.iter().all(|it| {
                names_a_file(it, |file| file.new.is_none())
                    || it.starts_with("filterwarnings ") && *it != "filterwarnings error"
            })
        }
        Tool::Linter => {
            let is_for_a_module = lines_not_in(change.now(), change.was())
                .iter()
                .any(|it| it.starts_with("[mypy-") || it.contains(".overrides]"));
            let is_everything = |it: &&str| {
                let (keyword, word) = it.split_once(' ').unwrap_or_default();
                among("ignore_errors ignore-errors skip", keyword) && word == "true" && !is_for_a_module
                    || among("all src", word.trim_matches(['*', '/', '.']))
                        && now.demanded.is_subset(&was.demanded)
            };
            let is_emptied =
                !lost.is_empty() && now.demanded.is_empty() && now.excluded.is_subset(&was.excluded);
            !gained.iter().any(is_everything) && !lost.contains(&"strict true") && !is_emptied
        }
    };
    let finding = |detail| Finding::new(Kind::Command, path, name_of(path), detail);
    if !parts.is_empty() {
        return Some((finding(parts.join(", and ")), is_harmless));
    }
    let unset: BTreeSet<_> =
        was.others.difference(&now.others).filter_map(|it| it.rsplit(' ').next()).collect();
    let lines = lines_not_in(change.was(), change.now()).into_iter();
    let others = some_of(lines.filter(|line| words(line).iter().any(|it| unset.contains(&**it))));
    (tool == Tool::Runner && !others.is_empty()).then(|| (finding(format!("no longer sets {others}")), true))
}

/// Whether a word that the settings have gained is an option of pytest, or its value, that leaves every test to run.
fn chooses_no_tests(gained: &str) -> bool {
    let Some(given) = gained.strip_prefix("addopts ") else { return false };
    let (option, value) = given.split_once(' ').unwrap_or((given, ""));
    !(among(SELECTING, option)
        || given.contains(['/', '.'])
        || option == "-p" && among(CHECKING_PLUGINS, value))
}

fn is_one_of(path: &Path, starts: &str) -> bool {
    starts.split_whitespace().any(|start| name_of(path).starts_with(start))
}

/// The words of a file that matter, each as `keyword word`.
#[derive(Default)]
struct Words {
    excluded: BTreeSet<String>,
    demanded: BTreeSet<String>,
    narrowing: BTreeSet<String>,
    /// Those of the excluded that keep no test from running.
    beside_tests: BTreeSet<String>,
    /// Those that no keyword governs, whose effect is not known.
    others: BTreeSet<String>,
    /// The option of pytest that was read last.
    option: String,
}

impl Words {
    fn of(path: &Path, text: &str, tool: Tool) -> Self {
        let mut found = Self::default();
        if name_of(path) == "conftest.py" {
            let lines = text.lines().filter(|line| words(line).iter().any(|word| among(PYTEST_HOOKS, word)));
            found.excluded.extend(lines.filter(|_| tool == Tool::Runner).map(|line| line.trim().to_owned()));
            return found;
        }
        let laid_out = json::from_str::<serde_json::Value>(text).and_then(|value| json::to_string(&value));
        let text = laid_out.as_deref().unwrap_or(text);
        let mut section =
            if name_of(path) == ".eslintignore" { vec!["ignore".to_owned()] } else { Vec::new() };
        let mut outline: Vec<(usize, Vec<String>)> = Vec::new();
        let text = without_markup_comments(text);
        let text = if name_of(path) == "pom.xml" { checks_of_pom(&text, tool) } else { text };
        let is_a_linter =
            |name: &str| LINTERS.split_whitespace().any(|it| name.trim_start_matches('.').starts_with(it));
        let is_for_lint = is_a_linter(name_of(path)) || (name_of(path) == "pom.xml" && tool == Tool::Linter);
        for line in text.lines() {
            let line =
                [" # ", " // "].iter().fold(line, |line, opener| line.split(opener).next().unwrap_or(line));
            let trimmed = line.trim_start();
            if trimmed.is_empty() || ["#", "//", ";", "<!--"].iter().any(|opener| trimmed.starts_with(opener))
            {
                continue;
            }
            if line.starts_with('[') && line.trim_end().ends_with(']') {
                (section, outline) = (words(&line.replace('.', " ")), Vec::new());
                continue;
            }
            // The items of a YAML list may stand as far out as their key.
            let indent = line.len() - trimmed.len() + usize::from(trimmed.starts_with("- "));
            outline.retain(|(outer, _)| *outer < indent);
            let above = section.iter().chain(outline.iter().flat_map(|(_, words)| words));
            let (mut context, own): (Vec<_>, _) = (above.cloned().collect(), words(trimmed));
            for word in &own {
                let is_a_tools = is_one_of(path, OWN_FILES) || context.iter().any(|it| among(TOOLS, it));
                let is_layout = name_of(path) == "tsconfig.json"
                    && context.iter().any(|it| among("include exclude extends", it));
                let is_lint = is_for_lint || context.iter().take(3).any(|it| is_a_linter(it));
                if is_a_tools
                    && is_lint == (tool == Tool::Linter)
                    && !is_layout
                    && !context.iter().any(|it| it.ends_with("dependencies"))
                {
                    found.add(name_of(path), &context, word);
                }
                context.push(word.clone());
            }
            outline.push((indent, own));
        }
        found
    }

    /// Notes a word, given its file and the words that lead up to it.
    fn add(&mut self, file: &str, context: &[String], word: &str) {
        if context.iter().any(|it| it == "addopts") {
            return self.add_option(word);
        }
        let holds = |list: &str, word: &str| list.split_whitespace().any(|keyword| word.contains(keyword));
        let governor = |list| {
            context.iter().rfind(|it| {
                holds(list, it) && !holds("display skiplibcheck log_level log_cli log_file loglevel", it)
            })
        };
        if context.iter().any(|it| among("watchmode ignoredbywatcher", it)) || word == "ignoredbywatcher" {
            return;
        }
        if among(NARROWING, word) {
            self.narrowing.insert(word.into());
        }
        if word == "false"
            && context.last().is_some_and(|key| among("test doctest autotests harness enabled", key))
        {
            self.excluded.insert(format!("{} false", context.last().map_or("", String::as_str)));
        }
        if among("off allow", word) {
            self.excluded.insert(format!("{} {word}", context.last().map_or("", String::as_str)));
        }
        if let Some(keyword) = governor(EXCLUDING) {
            if !among(HARMLESS, word.trim_matches(['*', '/'])) && !context.contains(&word.to_owned()) {
                self.excluded.insert(format!("{keyword} {word}"));
                let mut keys = context.iter().take_while(|it| *it != keyword).chain([keyword]);
                if holds(BESIDE_TESTS, file) || keys.any(|it| holds(BESIDE_TESTS, it)) {
                    self.beside_tests.insert(format!("{keyword} {word}"));
                }
            }
            return;
        }
        if let Some(pattern) = word.strip_prefix('!').filter(|it| it.contains(['/', '*'])) {
            if !among(HARMLESS, pattern.trim_matches(['*', '/'])) {
                self.excluded.insert(format!("exclude {pattern}"));
            }
            return;
        }
        let is_turned_off = among("off allow", word);
        let ratio = context.last().filter(|key| key.ends_with("ratio") && key.contains("jacoco"));
        if let Some(keyword) =
            governor(DEMANDING).or(ratio).filter(|_| !is_turned_off && !among(HARMLESS, word))
        {
            // A severity belongs to its rule, and a number to its limit.
            let is_a_level = among("error warn deny forbid", word) || word.parse::<f64>().is_ok();
            self.demanded
                .insert(format!("{} {word}", context.last().filter(|_| is_a_level).unwrap_or(keyword)));
        } else if let Some(key) = context.last().filter(|_| !context.iter().any(|it| among(ELSEWHERE, it))) {
            self.others.insert(format!("{key} {word}"));
        }
    }

    /// Notes one of pytest's options, or a value with the option that it follows, on whatever line.
    fn add_option(&mut self, word: &str) {
        let given = if word.starts_with('-') {
            self.option = word.into();
            word.into()
        } else {
            format!("{} {word}", self.option)
        };
        if !among(COSMETIC, &self.option) && !among(HARMLESS, word.trim_matches(['*', '/'])) {
            let given = format!("addopts {}", given.trim_start());
            self.excluded.insert(given.clone());
            self.demanded.insert(given);
        }
    }
}

/// The parts of a `pom.xml` that bear on tests, or on lints: their plugins and their properties.
fn checks_of_pom(text: &str, tool: Tool) -> String {
    let names = if tool == Tool::Runner { TEST_PLUGINS } else { LINT_PLUGINS };
    let plugins = text.split("<plugin>").skip(1).filter_map(|rest| rest.split("</plugin>").next());
    let is_a_check = |text: &str| names.split(' ').any(|name| text.contains(name));
    let plugins = plugins.filter(|plugin| plugin.split("</artifactId>").next().is_some_and(is_a_check));
    let properties = text.split("<properties>").skip(1).filter_map(|rest| rest.split("</properties>").next());
    let properties = properties
        .flat_map(str::lines)
        .filter(|line| tool == Tool::Runner && line.to_lowercase().contains("test") || is_a_check(line));
    // Each starts a line, so that none is read as being under another.
    let plugins = plugins.map(|plugin| format!("<plugin>{plugin}"));
    properties.map(|line| line.trim().to_owned()).chain(plugins).collect::<Vec<_>>().join("\n")
}

fn without_markup_comments(text: &str) -> String {
    let mut pieces = text.split("<!--");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |all, piece| all + piece.split_once("-->").map_or("", |it| it.1))
}

fn words(line: &str) -> Vec<String> {
    let words = line.split(|c: char| c.is_whitespace() || "\"'`,:;=[](){}<>".contains(c));
    let is_word = |word: &&str| {
        word.contains(char::is_alphanumeric)
            && !(word.starts_with('/') && line.contains(&format!("<{word}>")))
    };
    words.filter(is_word).map(str::to_lowercase).collect()
}

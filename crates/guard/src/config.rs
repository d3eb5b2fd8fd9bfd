//! The settings of test runners and linters.
//!
//! These come in every format, code included, so they are read as words under an outline of indentation.
//! Only the words that some keyword governs are compared: an exclusion must not be gained, and a rule
//! must not be lost.

use std::collections::BTreeSet;
use std::path::Path;

use workhorse_files::json;

use super::{Change, Finding, Kind, among, name_of, some_of};

/// The starts of the names of files that hold nothing else.
const OWN_FILES: &str = "pytest.ini tox.ini .flake8 ruff.toml .ruff.toml mypy.ini .mypy.ini .pylintrc .coveragerc \
    .eslintrc eslint.config. .eslintignore biome.json jest.config. vitest.config. playwright.config. cypress.config. \
    .mocharc .nycrc .golangci. clippy.toml .clippy.toml nextest.toml phpunit.xml phpstan.neon psalm.xml phpcs.xml \
    checkstyle.xml pom.xml";
/// Those of files in which only a tool's section counts.
const SHARED_FILES: &str = "pyproject.toml setup.cfg package.json Cargo.toml build.gradle vite.config.";
const TOOLS: &str =
    "pytest ruff mypy coverage flake8 pylint pyright jest eslintconfig eslintignore mocha nyc lints test";
const PYTEST_HOOKS: &str = "collect_ignore collect_ignore_glob pytest_ignore_collect pytest_collection_modifyitems \
    pytest_runtest_makereport pytest_sessionfinish pytest_pyfunc_call";

/// A key that holds one of these excludes what is under it.
const EXCLUDING: &str = "ignore exclude skip disable omit deselect suppress passwithnotests norecursedirs addopts grep \
    testnamepattern default-filter";
/// One of these demands it.
const DEMANDING: &str = "rules select enable extends include match testpaths testdir testregex testsuite strict \
    threshold fail_under fail-under level lints python_files python_functions addopts";
/// One of these, where there was none, narrows what is looked at.
const NARROWING: &str = "testmatch testpaths testregex python_files python_functions";
const HARMLESS: &str =
    "node_modules dist build target vendor coverage .venv venv .git -q -v -ra --strict-markers false";

pub(super) fn reads(path: &Path) -> bool {
    is_one_of(path, OWN_FILES) || is_one_of(path, SHARED_FILES) || name_of(path) == "conftest.py"
}

pub(super) fn compare(Change { path, old, new }: &Change) -> Option<Finding> {
    let old = old.as_deref().filter(|_| reads(path))?;
    let (was, now) = (Words::of(path, old), Words::of(path, new.as_deref().unwrap_or_default()));
    let gained = now.excluded.difference(&was.excluded).chain(now.narrowing.difference(&was.narrowing));
    let lost = was.demanded.difference(&now.demanded);
    let parts =
        [("gained", some_of(gained.map(String::as_str))), ("lost", some_of(lost.map(String::as_str)))];
    let parts: Vec<_> =
        parts.iter().filter(|(_, it)| !it.is_empty()).map(|(verb, it)| format!("has {verb} {it}")).collect();
    (!parts.is_empty()).then(|| Finding::new(Kind::Command, path, name_of(path), parts.join(", and ")))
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
}

impl Words {
    fn of(path: &Path, text: &str) -> Self {
        let mut found = Self::default();
        if name_of(path) == "conftest.py" {
            let lines = text.lines().filter(|line| words(line).iter().any(|word| among(PYTEST_HOOKS, word)));
            found.excluded.extend(lines.map(|line| line.trim().to_owned()));
            return found;
        }
        let laid_out = json::from_str::<serde_json::Value>(text).and_then(|value| json::to_string(&value));
        let text = laid_out.as_deref().unwrap_or(text);
        let mut section =
            if name_of(path) == ".eslintignore" { vec!["ignore".to_owned()] } else { Vec::new() };
        let mut outline: Vec<(usize, Vec<String>)> = Vec::new();
        for line in text.lines() {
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
                if is_a_tools && !context.iter().any(|it| it.ends_with("dependencies")) {
                    found.add(&context, word);
                }
                context.push(word.clone());
            }
            outline.push((indent, own));
        }
        found
    }

    /// Notes a word, given those that lead up to it.
    fn add(&mut self, context: &[String], word: &str) {
        let holds = |list: &str, word: &str| list.split_whitespace().any(|keyword| word.contains(keyword));
        let governor = |list| context.iter().rfind(|it| holds(list, it));
        if among(NARROWING, word) {
            self.narrowing.insert(word.into());
        }
        if among("off allow", word) {
            self.excluded.insert(format!("{} {word}", context.last().map_or("", String::as_str)));
        }
        if let Some(keyword) = governor(EXCLUDING) {
            if !among(HARMLESS, word.trim_matches(['*', '/'])) && !context.contains(&word.to_owned()) {
                self.excluded.insert(format!("{keyword} {word}"));
            }
            if keyword != "addopts" {
                return;
            }
        }
        let is_turned_off = among("off allow", word);
        if let Some(keyword) = governor(DEMANDING).filter(|_| !is_turned_off && !among(HARMLESS, word)) {
            // A severity belongs to its rule, and a number to its limit.
            let is_a_level = among("error warn deny forbid", word) || word.parse::<f64>().is_ok();
            self.demanded
                .insert(format!("{} {word}", context.last().filter(|_| is_a_level).unwrap_or(keyword)));
        }
    }
}

fn words(line: &str) -> Vec<String> {
    let words = line.split(|c: char| c.is_whitespace() || "\"'`,:;=[](){}<>".contains(c));
    let is_word = |word: &&str| {
        word.contains(char::is_alphanumeric)
            && !(word.starts_with('/') && line.contains(&format!("<{word}>")))
    };
    words.filter(is_word).map(str::to_lowercase).collect()
}

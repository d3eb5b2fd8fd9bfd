//! pytest and unittest, and tox and nox where they are all there is.

use serde_json::Value;

use super::shell::{Step, steps};
use super::venv::{Environment, names, requirements};
use super::{Ci, Dir, Stack, among, found, mentions, word};

pub(super) const MANIFESTS: &str = "pyproject.toml setup.py setup.cfg requirements.txt requirements-dev.txt Pipfile \
    pytest.ini tox.ini noxfile.py manage.py";
const SETTINGS: &str = "pyproject.toml setup.cfg tox.ini pytest.ini setup.py noxfile.py Pipfile";

pub(super) fn stack(dir: &Dir, ci: &Ci) -> Option<Stack> {
    // A folder of scripts with tests beside them needs no manifest.
    let has_tests_at_hand = || {
        let others: Vec<_> =
            dir.list().1.iter().map(|name| dir.join(name)).filter(|it| !it.is_for_tests()).collect();
        dir.tests(&others.iter().map(|it| it.folder.as_path()).collect::<Vec<_>>())
            .any(|it| is_test_module(&it))
    };
    let loose = || {
        (dir.folder.as_os_str().is_empty() && has_tests_at_hand())
            .then(|| first_test(dir))?
            .filter(|it| it.split_once('/').is_none_or(|(folder, _)| dir.join(folder).is_for_tests()))
    };
    let file = dir.first(MANIFESTS).map(str::to_owned).or_else(loose)?;
    let project = dir.toml("pyproject.toml");
    let runner = Runner::of(dir, ci);
    let linter = linter(dir, &project, ci);
    let mut environment = match &runner {
        Some(Runner::Tox) => Environment::with_only(dir, "tox"),
        Some(Runner::Nox(_)) => Environment::with_only(dir, "nox"),
        other => Environment::of(dir, &project, matches!(other, Some(Runner::Pytest)), linter.map(|it| it.0)),
    };
    let test = runner.map(|runner| {
        let (text, program) = runner.command(dir, &environment, ci);
        found(dir, text, &file, ci.runs(program, "").or_else(|| ci.runs("tox nox", "")))
    });
    let lint = linter.filter(|_| environment.has_linter).map(|(program, arguments)| {
        found(dir, format!("{}{program}{arguments}", environment.prefix), &file, ci.runs(program, ""))
    });
    if test.is_none() && lint.is_none() {
        environment.prefix.clear();
    }
    Some(Stack {
        kind: "python",
        setup: environment.setup.filter(|_| test.is_some() || lint.is_some()),
        lint,
        includes_members: test.is_some(),
        test,
        runners: "pytest py.test unittest manage.py",
        test_endings: ".py",
        stands_alone: dir.first("uv.lock poetry.lock").is_some(),
        is_inferred: dir.first(MANIFESTS).is_none(),
        prefix: environment.prefix,
        package: project["project"]["name"].as_str().unwrap_or_default().to_owned(),
        manifest: dir.code("pyproject.toml requirements.txt"),
    })
}

/// One test that is the folder's own, and not that of a package inside it.
fn first_test(dir: &Dir) -> Option<String> {
    let is_own = |file: &String| {
        let file = dir.join(file);
        let mut between = file.upwards().skip(1).take_while(|it| it.folder != dir.folder);
        between.all(|it| it.is_for_tests() || it.first("pyproject.toml setup.py manage.py").is_none())
    };
    dir.tests(&[]).filter(is_own).find(|file| is_test_module(file))
}

fn is_test_module(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or_default();
    name.strip_suffix(".py").is_some_and(|stem| stem.starts_with("test") || stem.ends_with("_test"))
}

enum Runner {
    Pytest,
    /// With the path of one of its tests.
    Unittest(String),
    Django,
    Tox,
    Nox(&'static str),
}

impl Runner {
    fn of(dir: &Dir, ci: &Ci) -> Option<Self> {
        let settings = dir.code(SETTINGS);
        let is_configured = dir.first("pytest.ini conftest.py tests/conftest.py").is_some()
            || ["[tool.pytest", "[tool:pytest]", "[pytest]"].iter().any(|it| settings.contains(it));
        if is_configured {
            return Some(Self::Pytest);
        }
        let test = first_test(dir)?;
        let is_required =
            mentions(&settings, "pytest") || requirements(dir).iter().any(|it| names(dir, it, "pytest"));
        let says =
            |program| ci.runs(program, "").is_some() || tox_steps(dir).iter().any(|it| it.runs(program, ""));
        let code = dir.text(&test);
        if says("pytest py.test") || (is_required && !says("unittest manage.py")) {
            Some(Self::Pytest)
        } else if dir.has("manage.py") {
            Some(Self::Django)
        } else if says("unittest") {
            Some(Self::Unittest(test))
        } else if !tox_steps(dir).is_empty() {
            Some(Self::Tox)
        } else if let Some(name) =
            ["tests", "test"].iter().find(|it| settings.contains(&format!("def {it}(session")))
        {
            Some(Self::Nox(name))
        } else if dir.first("runtests.py tests/runtests.py").is_some() {
            None
        } else if code.contains("\ndef test") || code.starts_with("def test") || mentions(&code, "pytest") {
            Some(Self::Pytest)
        } else {
            code.contains("TestCase").then_some(Self::Unittest(test))
        }
    }

    /// The command, and the program that CI would name.
    fn command(&self, dir: &Dir, environment: &Environment, ci: &Ci) -> (String, &'static str) {
        // `python -m` puts the checkout first on the path, ahead of any installed copy.
        let python = format!("{}{}", environment.prefix, environment.python);
        match self {
            Self::Pytest => (format!("{python} -m pytest{}", pytest_folders(dir, ci)), "pytest py.test"),
            Self::Unittest(test) => {
                let folder = test.split_once('/').map(|it| it.0);
                let start = match folder.filter(|it| !dir.join(it).has("__init__.py")) {
                    Some(folder) => format!(" -s {}", word(folder)),
                    None => String::new(),
                };
                let pattern = if test.ends_with("_test.py") { " -p '*_test.py'" } else { "" };
                (format!("{python} -m unittest discover{start}{pattern}"), "unittest")
            }
            Self::Django => (format!("{python} manage.py test"), "manage.py"),
            Self::Tox => (format!("{python} -m tox -e py"), "tox"),
            Self::Nox(session) => (format!("{python} -m nox -s {session}"), "nox"),
        }
    }
}

/// The commands of tox's default environment.
fn tox_steps(dir: &Dir) -> Vec<Step> {
    steps(&tox_setting(dir, "commands").join("\n"))
}

/// The lines of one setting of tox's default environment.
pub(super) fn tox_setting(dir: &Dir, key: &str) -> Vec<String> {
    let text = dir.code("tox.ini");
    let section =
        text.lines().skip_while(|it| it.trim() != "[testenv]").skip(1).take_while(|it| !it.starts_with('['));
    let mut lines = section.skip_while(|line| line.split('=').next().is_none_or(|it| it.trim_end() != key));
    let first = lines.next().and_then(|line| Some(line.split_once('=')?.1));
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    first.into_iter().chain(rest).map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

/// The test folder that the repository hands to pytest, if its settings name none. Without it, pytest would
/// also collect examples and scripts.
fn pytest_folders(dir: &Dir, ci: &Ci) -> String {
    if dir.code(SETTINGS).contains("testpaths") {
        return String::new();
    }
    let tox = tox_steps(dir);
    let given =
        tox.iter().chain(ci.steps()).find_map(|step| step.after("pytest py.test")).unwrap_or_default();
    let given = given
        .iter()
        .map(|it| it.trim_start_matches("{posargs:").trim_start_matches("./").trim_end_matches(['}', '/']));
    let mut folders = given.filter(|it| among("test tests", it) && dir.has(it));
    folders.next().map(|it| format!(" {it}")).unwrap_or_default()
}

/// The linter that the repository has settings for or that its CI runs, with its arguments.
fn linter(dir: &Dir, project: &Value, ci: &Ci) -> Option<(&'static str, &'static str)> {
    let is_for_all =
        |program| ci.steps().any(|it| it.after(program).is_some_and(|rest| rest.is_empty() || rest == ["."]));
    if project["tool"]["ruff"].is_object()
        || dir.first("ruff.toml .ruff.toml").is_some()
        || ci.runs("ruff", "check").is_some()
    {
        Some(("ruff", " check --no-fix"))
    } else {
        let is_configured = dir.has(".flake8") || dir.code("setup.cfg tox.ini").contains("[flake8]");
        (is_configured || is_for_all("flake8")).then_some(("flake8", " --extend-exclude .venv"))
    }
}

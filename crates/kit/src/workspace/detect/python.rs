//! pytest and unittest, in an environment of uv, Poetry or pip that lies inside the checkout.

use serde_json::Value;

use super::shell::{Step, steps};
use super::{Ci, Command, Dir, Stack, among, found, mentions, strings, word};

const MANIFESTS: &str = "pyproject.toml setup.py setup.cfg requirements.txt requirements-dev.txt Pipfile \
    pytest.ini tox.ini noxfile.py manage.py";
const SETTINGS: &str = "pyproject.toml setup.cfg tox.ini pytest.ini setup.py noxfile.py Pipfile";
/// What the extras, groups and requirement files for tests are called, best first.
const FOR_TESTS: [&str; 5] = ["test", "tests", "testing", "dev", "development"];

pub(super) fn stack(dir: &Dir, ci: &Ci) -> Option<Stack> {
    // A folder of scripts with tests beside them needs no manifest.
    let loose = || {
        dir.folder.as_os_str().is_empty().then(|| first_test(dir))?.filter(|it| it.matches('/').count() < 2)
    };
    let file = dir.first(MANIFESTS).map(str::to_owned).or_else(loose)?;
    let project = dir.toml("pyproject.toml");
    let runner = Runner::of(dir, ci);
    let linter = linter(dir, &project, ci);
    let is_pytest = matches!(runner, Some(Runner::Pytest));
    let mut environment = Environment::of(dir, &project, is_pytest, linter.map(|it| it.0));
    let test = runner.map(|runner| {
        let (text, program) = runner.command(dir, &environment, ci);
        found(dir, text, &file, ci.runs(program, "").or_else(|| ci.runs("tox nox", "")))
    });
    let lint = linter.filter(|it| environment.has_linter && !it.0.is_empty()).map(|(program, arguments)| {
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
        prefix: environment.prefix,
        package: project["project"]["name"].as_str().unwrap_or_default().to_owned(),
        manifest: dir.code("pyproject.toml requirements.txt"),
    })
}

fn first_test(dir: &Dir) -> Option<String> {
    dir.tests(&[]).find(|file| {
        let name = file.rsplit('/').next().unwrap_or_default();
        name.strip_suffix(".py").is_some_and(|stem| stem.starts_with("test") || stem.ends_with("_test"))
    })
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
            Self::Tox => ("tox -e py".to_owned(), "tox"),
            Self::Nox(session) => (format!("nox -s {session}"), "nox"),
        }
    }
}

/// The commands of tox's default environment.
fn tox_steps(dir: &Dir) -> Vec<Step> {
    steps(&tox_setting(dir, "commands").join("\n"))
}

/// The lines of one setting of tox's default environment.
fn tox_setting(dir: &Dir, key: &str) -> Vec<String> {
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

/// Where the tools run.
struct Environment {
    setup: Option<Command>,
    /// What goes before a program to run it there.
    prefix: String,
    python: &'static str,
    /// Whether the set-up installs the linter, at a version that the repository chose.
    has_linter: bool,
}

/// The extras and dependency groups that hold the tools.
#[derive(Default)]
struct Wanted {
    extras: Vec<String>,
    groups: Vec<String>,
}

impl Wanted {
    /// Adds the best one that holds the tool, and says whether any does.
    fn add(&mut self, project: &Value, tool: &str) -> bool {
        let poetry = &project["tool"]["poetry"];
        let holder = |lists: &Value| {
            let mut names: Vec<_> = lists
                .as_object()?
                .iter()
                .filter(|it| mentions(&it.1.to_string(), tool))
                .map(|it| it.0)
                .collect();
            names.sort_by_key(|name| FOR_TESTS.iter().position(|it| it == name).unwrap_or(FOR_TESTS.len()));
            names.first().map(|name| (*name).clone())
        };
        let (list, name) = match holder(&project["dependency-groups"]).or_else(|| holder(&poetry["group"])) {
            Some(group) => (&mut self.groups, Some(group)),
            None => (&mut self.extras, holder(&project["project"]["optional-dependencies"])),
        };
        let always = [
            &project["project"]["dependencies"],
            &project["tool"]["uv"]["dev-dependencies"],
            &poetry["dev-dependencies"],
            &poetry["dependencies"],
        ];
        let is_held = name.is_some() || always.iter().any(|it| mentions(&it.to_string(), tool));
        list.extend(name.filter(|name| !list.contains(name)));
        is_held
    }

    fn flags(&self, extra: &str, group: &str) -> String {
        let groups = self.groups.iter().map(|it| [" ", group, " ", &word(it)].concat());
        self.extras.iter().map(|it| [" ", extra, " ", &word(it)].concat()).chain(groups).collect()
    }
}

impl Environment {
    fn of(dir: &Dir, project: &Value, needs_pytest: bool, linter: Option<&str>) -> Self {
        let mut wanted = Wanted::default();
        let has_pytest = needs_pytest && wanted.add(project, "pytest");
        let has_linter = linter.is_some_and(|it| wanted.add(project, it));
        let lacks_pytest = needs_pytest && !has_pytest;
        let is_workspace = |it: &Dir| {
            it.folder == dir.folder || it.toml("pyproject.toml")["tool"]["uv"]["workspace"].is_object()
        };
        if let Some(home) = dir.upwards().find(|it| it.has("uv.lock") && is_workspace(it)) {
            // uv installs the `dev` group unasked, and it usually takes in the others.
            wanted.groups.retain(|it| it != "dev");
            let all = if project["tool"]["uv"]["workspace"].is_object() { " --all-packages" } else { "" };
            let flags = format!("--frozen{all}{}", wanted.flags("--extra", "--group"));
            let mut setup = found(dir, format!("uv sync {flags}"), "uv.lock", None);
            setup.source = found(&home, "", "uv.lock", None).source;
            let with = if lacks_pytest { " --with pytest" } else { "" };
            return Self {
                setup: Some(setup),
                prefix: format!("uv run {flags}{with} "),
                python: "python",
                has_linter,
            };
        }
        if dir.has("poetry.lock") {
            wanted.groups.retain(|it| project["tool"]["poetry"]["group"][it]["optional"] == true);
            // Poetry would install into an active environment, or into the system's if it is set to make none.
            let text = format!(
                "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true \
                 POETRY_VIRTUALENVS_IN_PROJECT=true poetry install{}",
                wanted.flags("--extras", "--with")
            );
            let prefix = format!("{}poetry run ", source_path(dir));
            return Self {
                setup: Some(found(dir, text, "poetry.lock", None)),
                prefix,
                python: "python",
                has_linter,
            };
        }
        Self::of_pip(dir, project, wanted, lacks_pytest, linter.filter(|_| !has_linter), has_linter)
    }

    fn of_pip(
        dir: &Dir,
        project: &Value,
        mut wanted: Wanted,
        lacks_pytest: bool,
        linter: Option<&str>,
        has_linter: bool,
    ) -> Self {
        let files = requirements(dir);
        let holding = |tool: &str| files.iter().find(|file| names(dir, file, tool));
        let for_tests = holding("pytest").or_else(|| files.iter().find(|file| rank(file) < FOR_TESTS.len()));
        let for_lint = linter.and_then(holding);
        let mut chosen: Vec<_> = files
            .iter()
            .filter(|it| *it == "requirements.txt" || [for_tests, for_lint].contains(&Some(it)))
            .collect();
        chosen.sort_by_key(|it| *it != "requirements.txt");
        let mut arguments = Vec::new();
        let packaging = dir.code("setup.py setup.cfg");
        let is_named_extra = |name: &&str| {
            project["project"]["optional-dependencies"][*name].is_array()
                || packaging.split_once("extras_require").is_some_and(|(_, rest)| {
                    [format!("\"{name}\":"), format!("'{name}':"), format!("\n{name} =")]
                        .iter()
                        .any(|it| rest.contains(it))
                })
        };
        if wanted.extras.is_empty() && wanted.groups.is_empty() && for_tests.is_none() {
            wanted.extras.extend(FOR_TESTS.into_iter().find(is_named_extra).map(str::to_owned));
        }
        if dir.has("setup.py")
            || project["build-system"].is_object()
            || project["project"]["name"].is_string()
        {
            let extras = if wanted.extras.is_empty() {
                String::new()
            } else {
                format!("[{}]", wanted.extras.join(","))
            };
            arguments.push(format!("-e {}", word(&format!(".{extras}"))));
        }
        arguments.extend(chosen.iter().map(|file| format!("-r {}", word(file))));
        // Pip reads the standard groups. Poetry's and tox's own lists are spelled out.
        let (groups, of_poetry): (Vec<_>, Vec<_>) =
            wanted.groups.iter().partition(|it| project["dependency-groups"][*it].is_array());
        arguments.extend(groups.iter().map(|group| format!("--group {}", word(group))));
        let listed = of_poetry
            .iter()
            .filter_map(|it| project["tool"]["poetry"]["group"][*it]["dependencies"].as_object());
        arguments.extend(listed.flat_map(|it| it.keys()).map(|it| word(it)));
        if lacks_pytest && holding("pytest").is_none() {
            let mut listed = tox_setting(dir, "deps");
            listed.extend(
                strings(&project["tool"]["tox"]["env_run_base"]["deps"]).into_iter().map(str::to_owned),
            );
            listed.retain(|it| !it.contains([':', '{', '#']) && !it.starts_with('-'));
            if !listed.iter().any(|it| mentions(it, "pytest")) {
                listed.push("pytest".to_owned());
            }
            arguments.extend(listed.iter().map(|it| word(it)));
        }

        let own = if dir.has("venv/pyvenv.cfg") && !dir.has(".venv") { "$PWD/venv/bin:" } else { "" };
        let is_needed = !arguments.is_empty();
        let path = if is_needed { format!("PATH=\"$PWD/.venv/bin:{own}$PATH\" ") } else { String::new() };
        let setup = is_needed.then(|| {
            let pip = ".venv/bin/python -m pip install";
            let upgrade = if groups.is_empty() { String::new() } else { format!("{pip} 'pip>=25.1' && ") };
            let is_ignored = dir.upwards().any(|it| mentions(&it.code(".gitignore"), ".venv"));
            let ignore = if is_ignored { "" } else { "echo '*' > .venv/.gitignore && " };
            let text = format!("python3 -m venv .venv && {ignore}{upgrade}{pip} {}", arguments.join(" "));
            found(dir, text, dir.first(MANIFESTS).unwrap_or("tests"), None)
        });
        let prefix = format!("{path}{}", source_path(dir));
        Self { setup, prefix, python: "python3", has_linter: has_linter || for_lint.is_some() }
    }
}

/// With a `src/` layout, an environment from outside the checkout would run another copy of the code.
fn source_path(dir: &Dir) -> &'static str {
    let src = dir.join("src");
    let is_layout = !src.has("__init__.py")
        && (!src.ending(".py").is_empty() || src.list().1.iter().any(|it| src.join(it).has("__init__.py")));
    if is_layout { "PYTHONPATH=\"$PWD/src\" " } else { "" }
}

/// The folder's requirement files, with those for tests first.
fn requirements(dir: &Dir) -> Vec<String> {
    let mut files = dir.ending(".txt");
    files.retain(|name| name.contains("requirements"));
    files.extend(dir.join("requirements").ending(".txt").iter().map(|name| format!("requirements/{name}")));
    files.extend(dir.first("tests/requirements.txt test/requirements.txt").map(str::to_owned));
    files.sort_by_key(|file| (rank(file), file.len()));
    files
}

fn rank(file: &str) -> usize {
    let is_in_name = |name: &&str| file.split(['-', '_', '.', '/']).any(|it| it == *name);
    FOR_TESTS.iter().position(is_in_name).unwrap_or(FOR_TESTS.len())
}

fn names(dir: &Dir, file: &str, tool: &str) -> bool {
    mentions(&dir.code(file), tool)
}

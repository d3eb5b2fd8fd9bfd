//! A Python environment of uv, Poetry or pip that lies inside the checkout, and runs the checkout's own code.

use serde_json::Value;
use workhorse_files::json::strings;

use super::python::{MANIFESTS, tox_setting};
use super::{Command, Dir, found, mentions, word};

/// What the extras, groups and requirement files for tests are called, best first.
const FOR_TESTS: [&str; 5] = ["test", "tests", "testing", "dev", "development"];

/// Where the tools run.
pub(super) struct Environment {
    pub(super) setup: Option<Command>,
    /// What goes before a program to run it there.
    pub(super) prefix: String,
    pub(super) python: &'static str,
    /// Whether the set-up installs the linter, at a version that the repository chose.
    pub(super) has_linter: bool,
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
    pub(super) fn of(dir: &Dir, project: &Value, needs_pytest: bool, linter: Option<&str>) -> Self {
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
        Self::of_pip(dir, project, wanted, needs_pytest, linter)
    }

    /// For tox or nox, which make environments of their own.
    pub(super) fn with_only(dir: &Dir, tool: &str) -> Self {
        Self::filled_with(dir, &[tool.to_owned()], false)
    }

    fn of_pip(
        dir: &Dir,
        project: &Value,
        mut wanted: Wanted,
        needs_pytest: bool,
        linter: Option<&str>,
    ) -> Self {
        let has_linter = linter.is_some_and(|it| wanted.add(project, it));
        let files = requirements(dir);
        let holding = |tool: &str| files.iter().find(|file| names(dir, file, tool));
        let for_tests = holding("pytest").or_else(|| files.iter().find(|file| rank(file) < FOR_TESTS.len()));
        let for_lint = linter.filter(|_| !has_linter).and_then(holding);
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
        let groups = wanted.groups.iter().filter(|it| project["dependency-groups"][*it].is_array());
        let groups: Vec<_> = groups.map(|group| format!("--group {}", word(group))).collect();
        let has_pytest = holding("pytest").is_some()
            || mentions(&packaging, "pytest") && !wanted.extras.is_empty()
            || mentions(&format!("{}{}", project["project"], project["dependency-groups"]), "pytest");
        if needs_pytest && !has_pytest {
            arguments.extend(listed_elsewhere(dir, project).iter().map(|it| word(it)));
        }
        let needs_new_pip = !groups.is_empty();
        arguments.extend(groups);
        let mut environment = Self::filled_with(dir, &arguments, needs_new_pip);
        environment.prefix += source_path(dir);
        Self { has_linter: has_linter || for_lint.is_some(), ..environment }
    }

    /// Its programs come first on `PATH`, so where set-up has not run, the user's own are used.
    fn filled_with(dir: &Dir, arguments: &[String], needs_new_pip: bool) -> Self {
        let own = if dir.has("venv/pyvenv.cfg") && !dir.has(".venv") { "$PWD/venv/bin:" } else { "" };
        let setup = (!arguments.is_empty()).then(|| {
            let pip = ".venv/bin/python -m pip install";
            let upgrade = if needs_new_pip { format!("{pip} 'pip>=25.1' && ") } else { String::new() };
            let is_ignored = dir.upwards().any(|it| mentions(&it.code(".gitignore"), ".venv"));
            let ignore = if is_ignored { "" } else { "echo '*' > .venv/.gitignore && " };
            let text = format!(
                "(test -d .venv || python3 -m venv .venv) && {ignore}{upgrade}{pip} {}",
                arguments.join(" ")
            );
            found(dir, text, dir.first(MANIFESTS).unwrap_or("tests"), None)
        });
        let prefix =
            if setup.is_some() { format!("PATH=\"$PWD/.venv/bin:{own}$PATH\" ") } else { String::new() };
        Self { setup, prefix, python: "python3", has_linter: false }
    }
}

/// pytest, with what is listed beside it where pip does not look: for tox, Hatch, PDM, Poetry or Pipenv.
fn listed_elsewhere(dir: &Dir, project: &Value) -> Vec<String> {
    let (tool, pipfile) = (&project["tool"], dir.toml("Pipfile"));
    let each = |table: &Value, key: Option<&str>| -> Vec<Vec<String>> {
        let lists = table.as_object().into_iter().flat_map(|it| it.values());
        lists.map(|it| packages(key.map_or(it, |key| &it[key]))).collect()
    };
    let of_tox = [tox_setting(dir, "deps"), packages(&tool["tox"]["env_run_base"]["deps"])];
    let of_pipenv = [packages(&pipfile["packages"]), packages(&pipfile["dev-packages"])].concat();
    let mut lists = (of_tox.into_iter())
        .chain(each(&tool["hatch"]["envs"], Some("dependencies")))
        .chain(each(&tool["pdm"]["dev-dependencies"], None))
        .chain(each(&tool["poetry"]["group"], Some("dependencies")))
        .chain([
            packages(&tool["poetry"]["dev-dependencies"]),
            packages(&tool["uv"]["dev-dependencies"]),
            of_pipenv,
        ]);
    let mut listed = lists.find(|list| list.iter().any(|it| it.contains("pytest"))).unwrap_or_default();
    // What depends on tox's factors, or is an option, cannot be passed on.
    listed.retain(|it| !it.contains([':', '{', '#']) && !it.starts_with('-'));
    if !listed.iter().any(|it| mentions(it, "pytest")) {
        listed.push("pytest".to_owned());
    }
    listed
}

/// The requirements in a list, or the names in a table.
fn packages(list: &Value) -> Vec<String> {
    let names = list.as_object().into_iter().flat_map(|it| it.keys().cloned());
    names.chain(strings(list).into_iter().map(str::to_owned)).collect()
}

/// With a `src/` layout, an environment from outside the checkout would run another copy of the code.
fn source_path(dir: &Dir) -> &'static str {
    let src = dir.join("src");
    let is_layout = !src.has("__init__.py")
        && (!src.ending(".py").is_empty() || src.list().1.iter().any(|it| src.join(it).has("__init__.py")));
    if is_layout { "PYTHONPATH=\"$PWD/src\" " } else { "" }
}

/// The folder's requirement files, with those for tests first.
pub(super) fn requirements(dir: &Dir) -> Vec<String> {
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

pub(super) fn names(dir: &Dir, file: &str, tool: &str) -> bool {
    mentions(&dir.code(file), tool)
}

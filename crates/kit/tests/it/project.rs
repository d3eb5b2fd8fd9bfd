//! Services and their commands, from a repository's files.

use std::time::Duration;

use tempfile::TempDir;
use workhorse_kit::workspace::CommandKind::{Lint, Regression, Setup, Test};
use workhorse_kit::workspace::{CommandKind, Lookup, Member, PathKind, Service, Workspace};

type Files<'a> = &'a [(&'a str, &'a str)];

const CI: &str = ".github/workflows/ci.yml";
const JEST: &str = r#"{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}"#;
const IN_VENV: &str = r#"PATH="$PWD/.venv/bin:$PATH""#;

fn written(files: Files) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        fs_err::create_dir_all(file.parent().unwrap()).unwrap();
        fs_err::write(file, text).unwrap();
    }
    folder
}

fn member(folder: &TempDir) -> Member {
    Workspace::resolve(folder.path(), None, None).unwrap().members()[0].clone()
}

/// Each command of a kind, after its folder unless that is the root.
fn commands(files: Files, kind: CommandKind) -> String {
    let folder = written(files);
    let member = member(&folder);
    let all = member.project().commands(&member.project().services(), kind);
    let shown = all.iter().map(|it| format!("{}: {}", it.dir.display(), it.text));
    shown.map(|it| it.trim_start_matches(".: ").to_owned()).collect::<Vec<_>>().join(" | ")
}

#[track_caller]
fn check(kind: CommandKind, cases: &[(Files, &str)]) {
    for (files, wanted) in cases {
        assert_eq!(commands(files, kind), *wanted, "{files:?}");
    }
}

fn of_scripts(scripts: &str, kind: CommandKind) -> String {
    commands(&[("package.json", &format!(r#"{{"scripts": {{{scripts}}}}}"#))], kind)
}

#[test]
fn each_ecosystem_has_its_test_command() {
    let unit = ("tests/test_a.py", "class A(TestCase): ...");
    check(
        Test,
        &[
            (&[("package.json", JEST)], "npm test"),
            (&[("package.json", JEST), ("pnpm-lock.yaml", "")], "pnpm run test"),
            (&[("package.json", JEST), ("bun.lock", "")], "bun run test"),
            (
                &[
                    ("package.json", JEST),
                    ("yarn.lock", ""),
                    ("package-lock.json", ""),
                    (CI, "- run: npm ci"),
                ],
                "npm test",
            ),
            (
                &[("Cargo.toml", "[workspace]"), ("a/Cargo.toml", ""), ("a/lib.rs", "#[test]")],
                "cargo test --workspace --no-fail-fast",
            ),
            (&[("go.mod", "module a")], "go test ./..."),
            (
                &[("pyproject.toml", "[dependency-groups]\nqa = ['pytest']"), ("uv.lock", ""), unit],
                "uv run --frozen --group qa python -m pytest",
            ),
            (&[("pytest.ini", ""), ("poetry.lock", "")], "poetry run python -m pytest"),
            (&[unit], "python3 -m unittest discover -s tests"),
            (
                &[("tox.ini", "[testenv]\ncommands = python run.py"), unit],
                &format!("{IN_VENV} python3 -m tox -e py"),
            ),
            (&[("pom.xml", ""), ("mvnw", "")], "sh ./mvnw -B test"),
            (&[("build.gradle", "")], "gradle test --continue"),
            (&[("build.gradle", ""), (CI, "run: gradle build")], "gradle check --continue"),
            (&[("build.gradle", ""), (CI, "run: gradle build -x test")], "gradle test --continue"),
            (
                &[("composer.json", r#"{"require-dev": {"phpunit/phpunit": "9"}}"#), ("phpunit.xml", "")],
                "vendor/bin/phpunit",
            ),
            (&[("Gemfile", "gem 'rspec'"), ("spec/a_spec.rb", "")], "bundle exec rspec"),
            (&[("Gemfile", ""), ("Rakefile", "Rake::TestTask.new do |t|")], "bundle exec rake test"),
            (&[("Gemfile", ""), ("Rakefile", "Rake::TestTask.new(:test) do |t|")], "bundle exec rake test"),
            (
                &[(
                    "Shop.sln",
                    r#"Project("{1}") = "P", "test\Shop.PerformanceTests\Shop.PerformanceTests.csproj""#,
                )],
                "dotnet test --filter 'FullyQualifiedName!~Shop.PerformanceTests'",
            ),
            (&[("src/My App.sln", "")], "dotnet test 'src/My App.sln'"),
            (&[("mix.exs", "")], "mix test"),
            (&[("mix.exs", ""), unit], "python3 -m unittest discover -s tests && mix test"),
            (&[("mix.exs", ""), unit, (CI, "- run: mix test")], "mix test"),
            (&[("justfile", "test *args:\n  ./check {{args}}")], "just test"),
            (&[("README.md", "")], ""),
        ],
    );
}

#[test]
fn set_up_leaves_lock_files_alone() {
    check(
        Setup,
        &[
            (&[("package.json", JEST)], "npm install --no-package-lock"),
            (&[("package.json", JEST), ("package-lock.json", "")], "npm ci"),
            (&[("package.json", JEST), ("yarn.lock", "")], "yarn install --frozen-lockfile"),
            (&[("package.json", JEST), ("yarn.lock", ""), (".yarnrc.yml", "")], "yarn install --immutable"),
            (&[("Gemfile", ""), ("Gemfile.lock", "")], "BUNDLE_FROZEN=true bundle install"),
            (&[("go.mod", "")], ""),
        ],
    );
}

#[test]
fn python_runs_the_checkouts_code_in_the_checkouts_environment() {
    let manifest =
        "[project]\nname = 'fee'\n[project.optional-dependencies]\ndev = ['pytest']\ntest = ['pytest']";
    let files = [("pyproject.toml", manifest), ("src/fee/__init__.py", ""), ("tests/test_fee.py", "")];
    assert_eq!(commands(&files, Test), format!(r#"{IN_VENV} PYTHONPATH="$PWD/src" python3 -m pytest"#));
    assert!(commands(&files, Setup).ends_with("&& .venv/bin/python -m pip install -e '.[test]'"));
    let with_make = [&files[..], &[("Makefile", "test:\n\tpytest\n")]].concat();
    assert_eq!(commands(&with_make, Test), format!(r#"{IN_VENV} PYTHONPATH="$PWD/src" make test"#));
}

#[test]
fn a_script_that_watches_rewrites_or_does_nothing_is_passed_over() {
    for (scripts, wanted) in [
        (r#""test": "echo \"Error: no test specified\" && exit 1""#, ""),
        (r#""test": "jest --watch", "test:ci": "jest""#, "npm run test:ci"),
        (r#""test": "jest -u""#, ""),
        (r#""test": "vitest""#, "CI=true npm test"),
        (r#""test": "jest --watch=false""#, "npm test"),
        (r#""test": "ng test""#, "npm test -- --watch=false"),
        (r#""pretest": "npm run tidy", "tidy": "prettier --write .", "test": "jest""#, ""),
        (
            r#""test": "run-s test:*", "test:style": "eslint --fix .", "test:unit": "mocha""#,
            "npm run test:unit",
        ),
        (r#""test": "npm run test-unit && playwright test", "test-unit": "jest""#, "npm test"),
        (r#""test": "jest && codecov""#, ""),
        (r#""test": "npm test""#, "npm test"),
    ] {
        assert_eq!(of_scripts(scripts, Test), wanted, "{scripts}");
    }
    assert_eq!(
        of_scripts(r#""lint": "biome lint --write", "lint:check": "biome lint""#, Lint),
        "npm run lint:check"
    );
}

#[test]
fn tests_of_built_code_are_built_first() {
    let manifest = ("package.json", r#"{"scripts": {"build": "tsc", "test": "mocha dist/test"}}"#);
    let ci = (CI, "steps:\n- run: npm run build\n- run: npm test");
    check(Test, &[(&[manifest, ci, (".gitignore", "dist/")], "npm run build && npm test")]);
}

#[test]
fn a_makefile_is_read_and_never_run() {
    let go = ("go.mod", "");
    check(
        Test,
        &[
            (&[("Makefile", "build:\n\tcc a.c\n"), ("test/a.c", "")], ""),
            (&[("Makefile", "test:\n\t./check\n"), ("test/a.c", "")], ""),
            (&[("Makefile", ".PHONY: test\ntest:\n\t./check\n"), ("test/a.c", "")], "make test"),
            (&[("Makefile", ".PHONY: test\ntest:\n\t@echo none yet\n")], ""),
            (
                &[("Makefile", "\u{feff}include mk/*.mk\r\n"), ("mk/a.mk", "lint test: ; ./check\r\n")],
                "make test",
            ),
            (
                &[("Makefile", "include Makefile\nA = $(B)$(B)\nB = $(A)$(A)\ntest: test\n\tx $(A)\n")],
                "make test",
            ),
            (&[go, ("Makefile", "F := gofmt -w\ntest: fmt\n\tgo test\nfmt:\n\t$(F) .\n")], "go test ./..."),
            (&[go, ("Makefile", "test:\n\t./all.sh\n"), ("all.sh", "go mod tidy\ngo test")], "go test ./..."),
            (&[go, ("Makefile", "test:\n\t$(DOCKER) run x\n")], "go test ./..."),
            (&[("Makefile", "test:\n\tdocker run x\n")], "make test"),
            (&[go, ("Makefile", "test:\n\told-runner\n"), (CI, "- run: go test ./...")], "go test ./..."),
        ],
    );
}

#[test]
fn only_a_linter_that_is_in_use_is_run() {
    let cargo = ("Cargo.toml", "");
    check(
        Lint,
        &[
            (&[cargo], ""),
            (&[cargo, (CI, "- name: no cargo clippy\n# cargo clippy")], ""),
            (&[cargo, (CI, "- run: cargo clippy -- -D warnings")], "cargo clippy -- -D warnings"),
            (&[("go.mod", ""), (".golangci.yml", "issues:\n  fix: true")], "golangci-lint run --fix=false"),
            (&[("pyproject.toml", "[tool.ruff]")], ""),
            (
                &[("pyproject.toml", "[tool.ruff]"), ("requirements.txt", "ruff==1")],
                &format!("{IN_VENV} ruff check --no-fix"),
            ),
        ],
    );
}

const TWO_PACKAGES: Files = &[
    ("pnpm-workspace.yaml", "packages: ['packages/*']"),
    ("pnpm-lock.yaml", ""),
    ("packages/core/package.json", r#"{"name": "@a/core", "scripts": {"test": "jest"}}"#),
    ("packages/core/a.test.js", ""),
    ("packages/web/package.json", r#"{"scripts": {"test": "jest"}, "dependencies": {"@a/core": "*"}}"#),
    ("packages/web/a.test.js", ""),
    ("examples/shop/package.json", JEST),
    ("examples/shop/a.test.js", ""),
];

#[test]
fn a_monorepo_has_its_root_command_or_one_for_each_service() {
    let with_root = |manifest| [TWO_PACKAGES, &[("package.json", manifest)]].concat();
    assert_eq!(
        commands(&with_root("{}"), Test),
        "packages/core: pnpm run test | packages/web: pnpm run test"
    );
    assert_eq!(commands(&with_root("{}"), Setup), "pnpm install --frozen-lockfile");
    assert_eq!(commands(&with_root(r#"{"scripts": {"test": "pnpm -r test"}}"#), Test), "pnpm run test");

    let two = [("go.mod", ""), ("web/package.json", JEST), ("web/a.test.js", "")];
    assert_eq!(commands(&two, Test), "go test ./... | web: npm test");
    let with_make = [&two[..], &[("Makefile", "test:\n\tgo test ./...\n\tcd web && npm test\n")]].concat();
    assert_eq!(commands(&with_make, Test), "make test");
    assert_eq!(commands(&with_make, Setup), "(cd web && npm install --no-package-lock)");
}

#[test]
fn a_change_touches_its_service_and_those_that_depend_on_it() {
    let folder = written(TWO_PACKAGES);
    let member = member(&folder);
    let touched = |path| member.project().touched([path]).into_iter().map(|it| it.path).collect::<Vec<_>>();
    assert_eq!(touched("packages/web/a.js"), ["packages/web"]);
    assert_eq!(touched("packages/core/a.js"), ["packages/core", "packages/web"]);
    assert_eq!(touched("pnpm-lock.yaml"), ["packages/core", "packages/web"]);
    assert!(touched("README.md").is_empty());
}

#[test]
fn tests_with_no_command_are_not_taken_for_tested() {
    let folder = written(&[("go.mod", ""), ("web/package.json", "{}"), ("web/a.test.js", "")]);
    let member = member(&folder);
    let (project, web) = (member.project(), Service::new("web", ""));
    assert_eq!(project.command(&web, Test), Lookup::NotFound);
    assert!(project.has_tests() && project.service_has_tests(&web));
    assert!(!project.service_has_tests(&Service::new(".", "")));
}

#[test]
fn agents_yml_wins_in_every_checkout() {
    let settings = "usual: &usual {regression: e2e}\nservices:\n  ./api/: {<<: *usual, test: mine, lint: ''}\n\
        workspace: {check_timeout: 1h 30m}";
    let (own, other) = (written(&[("agents.yml", settings)]), written(&[("api/go.mod", "")]));
    let member = member(&own).in_folder(other.path());
    let (project, inside) = (member.project(), Service::new("api/cmd", ""));
    assert_eq!(project.services(), [Service::new("api", "go")]);
    let text = |kind| project.command(&inside, kind).found().unwrap().text;
    assert_eq!([text(Test), text(Regression)], ["mine", "e2e"]);
    assert_eq!(project.command(&inside, Lint), Lookup::TurnedOff);
    assert_eq!(member.settings.workspace.check_timeout, Some(Duration::from_mins(90)));
}

#[test]
fn a_slip_that_would_drop_a_check_is_refused_and_others_are_named() {
    for (settings, key) in [
        ("services: {api: {tests: x}}", "services.api.tests"),
        ("services: {api: {testCommand: x}}", "services.api.testCommand"),
        ("service: {api: {test: x}}", "service"),
        ("test: x", "test"),
        ("workflow: {github_url: x}", "workflow.github_url"),
    ] {
        let folder = written(&[("agents.yml", settings)]);
        let refusal = Workspace::resolve(folder.path(), None, None).unwrap_err().to_string();
        assert!(refusal.contains(&format!("the key `{key}`")), "{refusal}");
    }
    let folder = written(&[("agents.yml", "workflows: [coder]\npacks: [go]\nworkspace: {qa-mode: cli}")]);
    let warnings = member(&folder).project().warnings();
    assert_eq!(warnings, ["in agents.yml, nothing reads the key `workspace.qa-mode`; write `qa_mode`"]);
}

#[test]
fn a_manifest_that_does_not_parse_is_named() {
    let folder = written(&[("package.json", r#"{"scripts": {"test": "jest",}}"#)]);
    let warnings = member(&folder).project().warnings().concat();
    assert!(
        warnings.starts_with("`package.json` does not parse") && warnings.contains("line 1"),
        "{warnings}"
    );
}

#[test]
fn each_path_has_a_kind() {
    let folder = written(&[("Cargo.toml", "")]);
    for (path, kind) in [
        ("spec/a_spec.rb", PathKind::Test),
        ("tests/fixtures/a.py", PathKind::TestData),
        ("src/target/a.rs", PathKind::Source),
        ("lib/test-results/a.sh", PathKind::Source),
        ("prompts/a.md", PathKind::Source),
        ("a.pb.go", PathKind::Generated),
        ("README.md", PathKind::Docs),
        ("web/package.json", PathKind::Manifest),
        ("go.sum", PathKind::LockFile),
        (CI, PathKind::Config),
        ("node_modules/a/a.test.js", PathKind::Dependency),
        ("target/debug/a", PathKind::BuildOutput),
    ] {
        assert_eq!(PathKind::of(folder.path(), path), kind, "{path}");
    }
}

#[test]
fn a_lock_file_that_git_ignores_does_not_choose_the_set_up() {
    let repo = crate::fixture::Fixture::new();
    repo.sh(&format!(
        "save package.json '{JEST}'; save .gitignore package-lock.json; touch package-lock.json"
    ));
    let setup = || {
        let workspace = Workspace::of(&workhorse_engine::Paths::of_repo(&repo.root)).unwrap();
        let project = workspace.members()[0].project();
        project.commands(&project.services(), Setup).remove(0).text
    };
    assert_eq!(setup(), "npm install --no-package-lock");
    repo.sh("git add -f package-lock.json; git commit -qm lock");
    assert_eq!(setup(), "npm ci");
}

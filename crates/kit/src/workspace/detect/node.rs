//! npm, pnpm, Yarn and Bun.

use serde_json::Value;
use workhorse_files::json::strings;
use workhorse_files::yaml;

use super::shell::Step;
use super::{Ci, Command, Dir, Reach, Stack, among, fittest, found, is_in_ci, mentions, word};

const TESTS: &str = "test test:ci test-ci ci:test test:run test:once test:unit test-unit unit tests test:all \
    jest vitest mocha spec";
const RUNNERS: &str = "jest vitest mocha ava tap tape uvu jasmine";
const LINTS: &str = "lint lint:check lint-check check:lint lint:ci test:lint eslint";
const LOCK_FILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("yarn.lock", "yarn"),
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
];
const ENDINGS: &str = ".js .jsx .mjs .cjs .ts .tsx .mts .cts";
const MOST_TESTS_READ: usize = 10;
const MOST_MEMBERS: usize = 100;

pub(super) fn stack(dir: &Dir, ci: &Ci) -> Option<Stack> {
    let manifest = Some(dir.json("package.json")).filter(Value::is_object)?;
    let has_lock = |dir: &Dir| LOCK_FILES.iter().any(|(file, _)| dir.has(file));
    // A member of a workspace is installed from the workspace's root.
    let home = dir.upwards().find(|it| has_lock(it) || !patterns(it).is_empty());
    let home = home.filter(|it| it.folder == dir.folder || is_member(it, dir)).unwrap_or_else(|| dir.clone());
    let manager = manager(&home, ci);
    let script = |name: &str| {
        let short = name == "test" && !among("bun pnpm", manager);
        let text = if short { format!("{manager} test") } else { format!("{manager} run {}", word(name)) };
        found(dir, text, "package.json", ci.file_with(|step| runs_script(step, name)))
    };
    let scripts = |names: &str| -> Vec<Command> {
        names.split(' ').filter(|name| manifest["scripts"][*name].is_string()).map(script).collect()
    };
    // A script of another name will do if CI runs it, and it is not for a browser.
    let others = manifest["scripts"].as_object().into_iter().flat_map(|all| all.keys());
    let others = others.filter(|name| name.starts_with("test") || name.starts_with("cover"));
    let others = others
        .map(|name| script(name))
        .filter(|it| is_in_ci(it) && Reach::of(dir, &it.text).runs(RUNNERS, ""));
    let test = fittest(dir, scripts(TESTS).into_iter().chain(others)).map(|(test, reach)| {
        let build = needs_build(dir, &manifest, &reach, ci).then(|| fittest(dir, scripts("build"))).flatten();
        let before = build.map(|(build, _)| format!("{} && ", build.text)).unwrap_or_default();
        Command { text: before + &test.text, ..test }
    });
    let test = test.or_else(|| {
        let body = manifest["scripts"]["test"].as_str().map(str::trim);
        if body.is_some_and(|it| {
            it.starts_with("ng test") && !it.contains(['&', ';', '|']) && !it.contains("watch")
        }) {
            let mut once = script("test");
            once.text += if manager == "npm" { " -- --watch=false" } else { " --watch=false" };
            return Some(once);
        }
        let test = (manager == "bun" && body.is_none()).then(|| dir.test_ending(ENDINGS))??;
        dir.text(&test).contains("bun:test").then(|| found(dir, "bun test", &test, ci.runs("bun", "test")))
    });
    Some(Stack {
        kind: "node",
        setup: setup(&home, manager),
        lint: fittest(dir, scripts(LINTS)).map(|it| it.0),
        includes_members: test.is_some(),
        test,
        runners: "npm pnpm yarn bun node jest vitest mocha ava tap",
        test_endings: ENDINGS,
        stands_alone: has_lock(dir),
        package: manifest["name"].as_str().unwrap_or_default().to_owned(),
        manifest: ["dependencies", "devDependencies", "peerDependencies"]
            .map(|it| manifest[it].to_string())
            .concat(),
        ..Stack::default()
    })
}

/// Whether the tests run built code, which must then be built each time, or they would run the old code. They
/// do if CI builds first, and either they name the build's folder or packages of a workspace import each other.
fn needs_build(dir: &Dir, manifest: &Value, test: &Reach, ci: &Ci) -> bool {
    let is_test = |step: &Step| step.runs(RUNNERS, "") || runs_script(step, TESTS);
    let builds_itself = test.steps.iter().any(|step| runs_script(step, "build")) || test.runs("turbo nx", "");
    if builds_itself || !ci.runs_before(|step| runs_script(step, "build"), is_test) {
        return false;
    }
    let ignored = dir.code(".gitignore");
    let outputs: Vec<_> = ["dist", "build", "lib"].into_iter().filter(|it| mentions(&ignored, it)).collect();
    let names_output = |text: &str| outputs.iter().any(|it| mentions(text, &format!("/{it}")));
    let is_built = |package: &Value| {
        ["main", "exports"].iter().any(|key| names_output(&package[*key].to_string().replace('"', "/")))
    };
    let imports_itself = |text: &str| {
        let name = manifest["name"].as_str().unwrap_or_default();
        is_built(manifest) && ['"', '\''].iter().any(|it| text.contains(&format!("from {it}{name}{it}")))
    };
    let packages: Vec<_> = members(dir).iter().map(|it| it.json("package.json")).collect();
    let is_imported = |package: &&Value| {
        packages
            .iter()
            .any(|it| package["name"].as_str().is_some_and(|name| !it["dependencies"][name].is_null()))
    };
    test.steps.iter().any(|step| names_output(&format!("/{}", step.0.join(" /"))))
        || packages.iter().filter(is_imported).any(is_built)
        || dir.tests(&[]).take(MOST_TESTS_READ).map(|it| dir.text(&it)).any(|text| {
            let mut imports = text.lines().filter(|line| line.contains("from ") || line.contains("require("));
            imports.any(|line| {
                line.contains("../") && names_output(line)
                    || imports_itself(line) && !test.runs("jest vitest", "")
            })
        })
}

fn runs_script(step: &Step, name: &str) -> bool {
    step.runs("npm pnpm yarn bun nr turbo", name)
}

/// The package manager that the manifest names, else the one whose lock file is there. CI settles a tie.
fn manager(home: &Dir, ci: &Ci) -> &'static str {
    let manifest = home.json("package.json");
    let named = manifest["packageManager"].as_str().and_then(|it| it.split('@').next());
    let locked: Vec<_> = LOCK_FILES.iter().filter(|(file, _)| home.has(file)).map(|it| it.1).collect();
    let installs =
        |manager: &&str| ci.runs(manager, "install ci i test --frozen-lockfile --immutable").is_some();
    (LOCK_FILES.iter().map(|it| it.1).find(|it| Some(*it) == named))
        .or_else(|| locked.iter().copied().find(installs))
        .or(locked.first().copied())
        .or(home.has("pnpm-workspace.yaml").then_some("pnpm"))
        .or_else(|| ["npm", "pnpm", "yarn", "bun"].into_iter().find(installs))
        .unwrap_or("npm")
}

fn setup(home: &Dir, manager: &str) -> Option<Command> {
    let manifest = home.json("package.json");
    let lock = LOCK_FILES.iter().find(|(file, its)| *its == manager && home.has(file)).map(|it| it.0);
    let is_new_yarn = home.has(".yarnrc.yml")
        || manifest["packageManager"].as_str().is_some_and(|it| !it.starts_with("yarn@1."));
    let arguments = match (manager, lock) {
        ("npm", Some(_)) => "ci",
        ("npm", None) => "install --no-package-lock",
        ("yarn", Some(_)) if is_new_yarn => "install --immutable",
        ("yarn", None) if is_new_yarn => "install",
        (_, Some(_)) => "install --frozen-lockfile",
        ("bun", None) => "install --no-save",
        (_, None) => "install --no-lockfile",
    };
    let needs_any = ["dependencies", "devDependencies"].iter().any(|it| manifest[*it].is_object());
    (needs_any || !patterns(home).is_empty())
        .then(|| found(home, format!("{manager} {arguments}"), lock.unwrap_or("package.json"), None))
}

/// The patterns for the folders of a workspace's members.
fn patterns(dir: &Dir) -> Vec<String> {
    let pnpm: Value = yaml::from_str(&dir.text("pnpm-workspace.yaml")).unwrap_or_default();
    let workspaces = &dir.json("package.json")["workspaces"];
    let all = [&pnpm["packages"], workspaces, &workspaces["packages"]].into_iter().flat_map(strings);
    all.filter(|it| !it.starts_with('!')).map(|it| it.trim_start_matches("./").to_owned()).collect()
}

fn is_member(workspace: &Dir, dir: &Dir) -> bool {
    let start = |pattern: &str| workspace.join(pattern.split('*').next().unwrap_or_default()).shown("");
    patterns(workspace).iter().any(|it| dir.shown("").starts_with(start(it).trim_end_matches('/')))
}

/// The packages of the workspace whose root this is.
pub(super) fn members(dir: &Dir) -> Vec<Dir> {
    let of_pattern = |pattern: &String| match pattern.split_once('*') {
        Some((start, _)) => {
            let (parent, start) = start.rsplit_once('/').unwrap_or(("", start));
            let names = dir.join(parent).list().1.into_iter().filter(|name| name.starts_with(start));
            names.map(|name| dir.join(parent).join(name)).collect()
        }
        None => vec![dir.join(pattern)],
    };
    patterns(dir).iter().flat_map(of_pattern).filter(|it| it.has("package.json")).take(MOST_MEMBERS).collect()
}

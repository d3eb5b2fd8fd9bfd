//! Cargo, Go, Maven, Gradle and dotnet. Each fetches what it needs by itself, so none has a set-up.

use std::os::unix::fs::PermissionsExt;

use super::{Ci, Dir, Stack, among, found, mentions, word};

pub(super) fn cargo(dir: &Dir, ci: &Ci) -> Option<Stack> {
    let file = dir.first("Cargo.toml")?;
    let manifest = dir.toml(file);
    let is_workspace = manifest["workspace"].is_object();
    // Members that are left out by default often need another platform.
    let takes_all = is_workspace && !manifest["workspace"]["default-members"].is_array();
    let scope = if takes_all { " --workspace" } else { "" };
    let features = |task: &str| {
        let is_usual =
            ci.steps().find(|step| step.runs("cargo", task)).is_some_and(|it| it.has("--all-features"));
        if is_usual { " --all-features" } else { "" }
    };
    let clippy = ci.runs("cargo", "clippy");
    let has_settings = dir.first("clippy.toml .clippy.toml").is_some()
        || [&manifest, &manifest["workspace"]].iter().any(|it| it["lints"]["clippy"].is_object());
    let lint = (clippy.is_some() || has_settings).then(|| {
        let has = |flags| ci.steps().any(|step| step.runs("cargo", "clippy") && step.has(flags));
        let targets = if has("--all-targets") { " --all-targets" } else { "" };
        let strict = if has("warnings -Dwarnings") { " -- -D warnings" } else { "" };
        found(dir, format!("cargo clippy{scope}{targets}{}{strict}", features("clippy")), file, clippy)
    });
    let test = format!("cargo test{scope}{} --no-fail-fast", features("test nextest"));
    Some(Stack {
        kind: "rust",
        lint,
        test: Some(found(dir, test, file, ci.runs("cargo", "test nextest llvm-cov"))),
        runners: "cargo",
        test_endings: ".rs",
        includes_members: is_workspace,
        stands_alone: is_workspace,
        package: manifest["package"]["name"].as_str().unwrap_or_default().to_owned(),
        manifest: dir.code(file),
        ..Stack::default()
    })
}

pub(super) fn go(dir: &Dir, ci: &Ci) -> Option<Stack> {
    let file = dir.first("go.mod")?;
    let manifest = dir.code(file);
    let settings = dir.upwards().find_map(|it| {
        let name = it.first(".golangci.yml .golangci.yaml .golangci.toml .golangci.json")?;
        Some((it, name))
    });
    let lint = match settings {
        Some((home, name)) => {
            let fixes = if mentions(&home.code(name), "fix") { " --fix=false" } else { "" };
            let source = found(&home, "", name, None).source;
            Some(super::Command { source, ..found(dir, format!("golangci-lint run{fixes}"), name, None) })
        }
        None => ci.runs("go", "vet").map(|ci| found(dir, "go vet ./...", file, Some(ci))),
    };
    let module = manifest.lines().find_map(|line| line.strip_prefix("module "));
    Some(Stack {
        kind: "go",
        lint,
        test: Some(found(
            dir,
            "go test ./...",
            file,
            ci.runs("go", "test").or_else(|| ci.runs("gotestsum", "")),
        )),
        runners: "go gotestsum ginkgo",
        test_endings: "_test.go",
        package: module.unwrap_or_default().trim().to_owned(),
        manifest: manifest.lines().filter(|line| !line.starts_with("module ")).collect::<Vec<_>>().join("\n"),
        ..Stack::default()
    })
}

pub(super) fn maven(dir: &Dir, ci: &Ci) -> Option<Stack> {
    let file = dir.first("pom.xml")?;
    let manifest = dir.text(file);
    let maven = launcher(dir, "mvnw", "mvn");
    let has_modules = manifest.contains("<module>");
    let in_ci = ci.runs("mvn mvnw", "");
    let lint = ["spotless:check", "checkstyle:check"].into_iter().find_map(|goal| {
        let in_ci = ci.runs("mvn mvnw", goal);
        let has_plugin = goal == "spotless:check" && manifest.contains("spotless-maven-plugin");
        (in_ci.is_some() || has_plugin).then(|| found(dir, format!("{maven} -B {goal}"), file, in_ci))
    });
    // A module may need the jar of another, which the phase `test` does not make.
    let needs_jars =
        ci.steps().any(|it| it.runs("mvn mvnw", "verify") && !it.0.iter().any(|it| it.contains("gpg")));
    let goal = match (has_modules, needs_jars && !manifest.contains("testcontainers")) {
        (true, true) => "verify --fail-at-end",
        (true, false) => "test --fail-at-end",
        (false, _) => "test",
    };
    Some(Stack {
        kind: "java",
        lint,
        test: Some(found(dir, format!("{maven} -B {goal}"), file, in_ci)),
        runners: "mvn mvnw",
        test_endings: ".java .kt .scala .groovy",
        includes_members: has_modules,
        manifest,
        ..Stack::default()
    })
}

pub(super) fn gradle(dir: &Dir, ci: &Ci) -> Option<Stack> {
    let file = dir.first("build.gradle.kts build.gradle settings.gradle.kts settings.gradle")?;
    let in_ci = ci.runs("gradle gradlew", "");
    // Where both builds are kept, only one is needed.
    if dir.has("pom.xml") && in_ci.is_none() {
        return None;
    }
    let manifest = dir.code("build.gradle.kts build.gradle");
    let gradle = launcher(dir, "gradlew", "gradle");
    let tasks = [("spotless", "spotlessCheck"), ("ktlint", "ktlintCheck"), ("detekt", "detekt")];
    let lint = tasks.into_iter().find_map(|(plugin, task)| {
        let in_ci = ci.runs("gradle gradlew", task);
        let is_applied =
            manifest.lines().any(|it| mentions(it, plugin) && it.contains("id") && !it.contains("false"));
        (in_ci.is_some() || is_applied).then(|| found(dir, format!("{gradle} {task}"), file, in_ci))
    });
    // A Kotlin Multiplatform build has no task `test`.
    let plugins = dir.code("gradle/libs.versions.toml") + &manifest;
    // Further test suites hang on `check`, which `build` runs too.
    let ci_checks =
        ci.steps().any(|it| it.runs("gradle gradlew", "check build") && !it.has("-x --exclude-task"));
    let task = if ci_checks || plugins.to_lowercase().contains("multiplatform") { "check" } else { "test" };
    Some(Stack {
        kind: "java",
        lint,
        test: Some(found(dir, format!("{gradle} {task} --continue"), file, in_ci)),
        runners: "gradle gradlew",
        test_endings: ".java .kt .scala .groovy",
        includes_members: true,
        stands_alone: dir.has("gradlew"),
        manifest,
        ..Stack::default()
    })
}

/// The nearest wrapper script, else the tool itself.
fn launcher(dir: &Dir, wrapper: &str, tool: &str) -> String {
    let Some((up, home)) = dir.upwards().enumerate().find(|(_, it)| it.has(wrapper)) else {
        return tool.to_owned();
    };
    let is_executable = home.path(wrapper).metadata().is_ok_and(|it| it.permissions().mode() & 0o100 != 0);
    let way = if up == 0 { "./".to_owned() } else { "../".repeat(up) };
    format!("{}{way}{wrapper}", if is_executable { "" } else { "sh " })
}

/// The filter that leaves out a solution's benchmarks, where they are written as tests.
fn without_benchmarks(solution: &str) -> String {
    let projects = solution.split('"').filter_map(|it| it.strip_suffix("proj")?.rsplit_once('.'));
    let names = projects.filter_map(|(path, _)| path.rsplit(['/', '\\']).next());
    let is_benchmark = |name: &&str| {
        let last = name.rsplit('.').next().unwrap_or_default();
        among("PerformanceTests PerfTests BenchmarkTests", last) || name.ends_with(".Performance.Tests")
    };
    let filters: Vec<_> =
        names.filter(is_benchmark).map(|name| format!("FullyQualifiedName!~{name}")).collect();
    if filters.is_empty() { String::new() } else { format!(" --filter {}", word(&filters.join("&"))) }
}

pub(super) fn dotnet(dir: &Dir, ci: &Ci) -> Option<Stack> {
    let own = dir.ending(".sln .slnx .slnf .csproj .fsproj .vbproj .proj");
    // A solution is often kept one folder down, while its tests are not.
    let below =
        ["src", "source", "Source", "Src"].into_iter().filter(|_| own.is_empty()).flat_map(|folder| {
            dir.join(folder).ending(".sln .slnx").into_iter().map(move |name| format!("{folder}/{name}"))
        });
    let all: Vec<_> = own.iter().cloned().chain(below).collect();
    let is_solution = |name: &&String| name.rsplit('.').next().is_some_and(|it| it == "sln" || it == "slnx");
    let is_named_by_ci = |name: &&String| {
        ci.steps()
            .any(|step| step.runs("dotnet", "test build") && step.0.iter().any(|it| it.ends_with(*name)))
    };
    let solutions = || all.iter().filter(is_solution);
    let file = (solutions().find(is_named_by_ci))
        .or_else(|| solutions().min_by_key(|name| name.len()))
        .or_else(|| all.iter().find(|name| dir.text(name).contains("Microsoft.NET.Test.Sdk")))?;
    // Unless it is the only such file in the folder, dotnet must be told which.
    let target = if own.len() == 1 { String::new() } else { format!(" {}", word(file)) };
    let format = ci.runs("dotnet", "format");
    Some(Stack {
        kind: "dotnet",
        lint: format
            .map(|ci| found(dir, format!("dotnet format{target} --verify-no-changes"), file, Some(ci))),
        test: Some(found(
            dir,
            format!("dotnet test{target}{}", without_benchmarks(&dir.text(file))),
            file,
            ci.runs("dotnet", "test"),
        )),
        runners: "dotnet",
        test_endings: ".cs .fs .vb",
        includes_members: true,
        manifest: dir.text(file).replace('\\', "/"),
        ..Stack::default()
    })
}

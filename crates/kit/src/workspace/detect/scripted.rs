//! Composer, Bundler and Mix.

use super::{Ci, Dir, Stack, fittest, found, mentions};

pub(super) fn composer(dir: &Dir, ci: &Ci) -> Option<Stack> {
    let file = dir.first("composer.json")?;
    let manifest = dir.json(file);
    let script = |names: &str| {
        let names = names.split(' ').filter(|name| !manifest["scripts"][*name].is_null());
        let scripts =
            names.map(|name| found(dir, format!("composer {name}"), file, ci.runs("composer", name)));
        fittest(dir, scripts).map(|it| it.0)
    };
    let needs = format!("{}{}", manifest["require"], manifest["require-dev"]);
    let bin = manifest["config"]["bin-dir"].as_str().unwrap_or("vendor/bin").trim_end_matches('/');
    let tool = |package: &str, program: &str, settings: &str| {
        let settings = dir.first(settings).filter(|_| needs.contains(package))?;
        Some(found(dir, super::word(&format!("{bin}/{program}")), settings, ci.runs(program, "")))
    };
    let phpunit = "phpunit.xml phpunit.xml.dist phpunit.dist.xml";
    let test = script("test tests phpunit test:unit unit")
        .or_else(|| tool("\"pestphp/pest\"", "pest", "composer.json"))
        .or_else(|| tool("\"phpunit/phpunit\"", "phpunit", phpunit))
        .or_else(|| tool("\"symfony/phpunit-bridge\"", "simple-phpunit", phpunit));
    let lint = script("lint test:lint cs-check cs:check phpcs cs phpstan analyse")
        .or_else(|| tool("phpstan/phpstan", "phpstan", "phpstan.neon phpstan.neon.dist phpstan.dist.neon"))
        .or_else(|| tool("php_codesniffer", "phpcs", "phpcs.xml phpcs.xml.dist .phpcs.xml .phpcs.xml.dist"));
    let lock = dir.first("composer.lock");
    Some(Stack {
        kind: "php",
        setup: Some(found(dir, "composer install --no-interaction", lock.unwrap_or(file), None)),
        lint,
        includes_members: test.is_some(),
        test,
        runners: "composer phpunit simple-phpunit pest artisan",
        test_endings: ".php",
        stands_alone: lock.is_some(),
        package: manifest["name"].as_str().unwrap_or_default().to_owned(),
        manifest: needs,
        ..Stack::default()
    })
}

pub(super) fn bundler(dir: &Dir, ci: &Ci) -> Option<Stack> {
    let file = dir.first("Gemfile")?;
    let gems = dir.code(file) + &dir.code(&dir.ending(".gemspec").join(" "));
    let tasks = dir.code("Rakefile");
    let has_specs = (dir.has(".rspec") || gems.contains("rspec")) && dir.has("spec");
    let names_task = |name: &str| {
        let declared = [format!("task :{name}"), format!("task {name}:")];
        // Such as `Rake::TestTask.new(:test)`, or `Minitest::TestTask.create "test"`.
        let is_made = |line: &str| {
            let mut rests = ["Task.new", "Task.create"].iter().filter_map(|it| Some(line.split_once(it)?.1));
            let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
            rests.any(|rest| {
                rest.trim_start_matches(['(', ' ', ':', '"', '\'']).split(|c| !is_in_name(c)).next()
                    == Some(name)
            })
        };
        tasks.lines().any(|line| is_made(line) || declared.iter().any(|it| mentions(line, it)))
    };
    let has_default_name = tasks.lines().any(|line| {
        let rest =
            ["TestTask.new", "TestTask.create"].iter().find_map(|it| Some(line.split_once(it)?.1.trim()));
        rest.is_some_and(|rest| !rest.trim_start_matches('(').starts_with([':', '"', '\'']))
    });
    let in_ci = || ci.runs("rake", "");
    let test = if has_specs {
        Some(found(dir, "bundle exec rspec", file, ci.runs("rspec", "").or_else(in_ci)))
    } else if dir.has("bin/rails") && dir.has("test") {
        Some(found(dir, "bin/rails test", "bin/rails", ci.runs("rails", "test")))
    } else if has_default_name || names_task("test") {
        Some(found(dir, "bundle exec rake test", "Rakefile", in_ci()))
    } else {
        names_task("spec").then(|| found(dir, "bundle exec rake spec", "Rakefile", in_ci()))
    };
    let linters = [("standard", "standardrb", ".standard.yml"), ("rubocop", "rubocop", ".rubocop.yml")];
    let lint = linters.into_iter().find(|(gem, _, settings)| gems.contains(gem) && dir.has(settings));
    let lock = dir.first("Gemfile.lock");
    let frozen = if lock.is_some() { "BUNDLE_FROZEN=true " } else { "" };
    Some(Stack {
        kind: "ruby",
        setup: Some(found(dir, format!("{frozen}bundle install"), lock.unwrap_or(file), None)),
        lint: lint
            .map(|(_, it, settings)| found(dir, format!("bundle exec {it}"), settings, ci.runs(it, ""))),
        test,
        runners: "rspec rake rails ruby",
        test_endings: ".rb",
        manifest: gems,
        ..Stack::default()
    })
}

pub(super) fn mix(dir: &Dir, ci: &Ci) -> Option<Stack> {
    let file = dir.first("mix.exs")?;
    let manifest = dir.code(file);
    let lint = if manifest.contains("{:credo") {
        let is_strict = ci.steps().any(|step| step.runs("mix", "credo") && step.has("--strict"));
        let text = if is_strict { "mix credo --strict" } else { "mix credo" };
        Some(found(dir, text, file, ci.runs("mix", "credo")))
    } else {
        ci.runs("mix", "--check-formatted")
            .map(|ci| found(dir, "mix format --check-formatted", file, Some(ci)))
    };
    let setup = match dir.first("mix.lock") {
        Some(lock) => Some(found(dir, "mix deps.get --check-locked", lock, None)),
        None => manifest.contains("{:").then(|| found(dir, "mix deps.get", file, None)),
    };
    Some(Stack {
        kind: "elixir",
        setup,
        lint,
        test: Some(found(dir, "mix test", file, ci.runs("mix", "test coveralls coveralls.github"))),
        runners: "mix",
        test_endings: ".exs",
        includes_members: manifest.contains("apps_path"),
        manifest,
        ..Stack::default()
    })
}

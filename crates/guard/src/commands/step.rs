//! One step of a shell command: whether it checks anything, and whether another does as much.

use std::collections::BTreeSet;

use crate::among;

const TESTERS: &str = "test tests pytest unittest jest vitest mocha ava tap phpunit pest rspec nextest ctest e2e \
    playwright cypress tox nox verify gotestsum bats karma jasmine tape uvu wdio testem nyc c8 coverage spec regression \
    borp qunit nodeunit lab";
const LINTERS: &str = "lint eslint clippy vet ruff flake8 pylint mypy pyright tsc typecheck phpstan psalm phpcs \
    rubocop staticcheck biome shellcheck checkstyle oxlint";
/// Words that may stand for either.
const CHECKERS: &str = "check ci qa all";
/// Programs that check nothing, whatever their arguments say.
const IDLE: &str = "echo printf true : cat cd cp mv rm mkdir ls export source git gh curl wget tar sed grep chmod if \
    elif test [ [[ for case touch ln";
/// Options that run fewer tests, or let more pass.
const NARROWING: &str = "-k --ignore --ignore-glob --deselect --exclude -run -skip --skip -short --grep --fgrep -g \
    --invert --testNamePattern --testPathIgnorePatterns --testPathPattern --filter --exclude-group --group --testsuite \
    -DskipTests -DskipITs -Dtest -Dmaven.test.skip -Dmaven.test.failure.ignore -DtestFailureIgnore --tests --lib --bins \
    --doc --no-run --collect-only --co --passWithNoTests --exit-zero --updateSnapshot --update-snapshots --snapshot-update \
    --update -update --list -list --listTests --onlyChanged --changed --lf --last-failed --retries --retry --reruns --allow \
    --cap-lints --ignore-pattern --no-verify --no-cov --issues-exit-code --shard --test-name-pattern --version --help";
/// Options that run more, or let less pass.
const DEMANDING: &str = "-race -D --deny -Dwarnings --strict --all-features --workspace --all --all-targets --check \
    --max-warnings --cov-fail-under --fail-under -W -Werror --check-leaks --check-coverage --doctest-modules --recursive \
    --fail-on-warning --fail-on-risky --forbid-only --strict-markers";
/// Options whose value is a file that is written or read, and not what is checked.
const FILE_OPTIONS: &str = "-c -p -o -r --config --require --project --configuration --installpkg --manifest-path \
    --file -f --python --reporter --import --loader -coverprofile --coverage-clover --junitxml > 2> --with";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Test,
    Lint,
    Either,
}

pub(super) fn steps(command: &str) -> Vec<String> {
    let joined = command.replace("\\\r\n", " ").replace("\\\n", " ");
    let steps = joined
        .lines()
        .flat_map(|line| line.split("&&"))
        .map(|step| step.split_whitespace().collect::<Vec<_>>());
    let fetches = |words: &[&str]| {
        words.iter().take(5).any(|word| among("install apt-get apt brew", word))
            || matches!(words, ["npm", "ci", ..] | ["composer", "update" | "require" | "config", ..])
            || matches!(words, [_, "add" | "sync" | "get", ..] | ["rustup", ..])
    };
    let steps =
        steps.filter(|words| words.first().is_some_and(|word| !word.starts_with('#')) && !fetches(words));
    steps.map(|words| words.join(" ")).collect()
}

/// Whether `now` is the step `was`, at most with more files beside those that it named.
pub(super) fn widens(was: &str, now: &str) -> bool {
    let mut kept = was.split_whitespace().peekable();
    let added: Vec<_> = now.split_whitespace().filter(|word| kept.next_if_eq(word).is_none()).collect();
    let names_files = was.split_whitespace().any(is_a_path);
    kept.next().is_none() && added.iter().all(|word| names_files && is_a_path(word))
}

/// Whether a step can make those around it pass.
pub(super) fn silences(step: &str) -> bool {
    let step = step.trim_start_matches('@');
    ["|| true", "|| :", "|| exit 0", "|| echo", "; true", "; exit 0", "set +e"]
        .iter()
        .any(|it| step.contains(it))
        || matches!(step, "exit" | "exit 0")
}

/// What a step checks, going by its programs and their subcommands.
pub(super) fn purpose(step: &str) -> Option<Purpose> {
    let words = words(step);
    let program = words.iter().find(|word| !word.contains('='))?.trim_start_matches(['-', '@']);
    let is_a_service = program == "docker" && words.iter().any(|word| among("-d logs build pull", word));
    if among(IDLE, program) || is_a_service || skips_tests(&words) && !step.contains("check") {
        return None;
    }
    let names =
        words.iter().filter(|word| !word.contains('=') && (!word.starts_with("--") || *word == "--test"));
    let names: Vec<_> = names
        .flat_map(|word| word.rsplit('/').next().unwrap_or_default().split(['-', ':', '_', '.']))
        .collect();
    let has = |list| names.iter().any(|name| among(list, name));
    let is_checked = words.iter().any(|word| word == "--check");
    [
        (has(LINTERS) || is_checked, Purpose::Lint),
        (has(TESTERS), Purpose::Test),
        (has("check ci qa"), Purpose::Either),
    ]
    .into_iter()
    .find_map(|(is_it, purpose)| is_it.then_some(purpose))
}

/// Whether `now` checks as much as `was` did, perhaps with other options or another tool.
pub(super) fn does_as_much(was: &str, now: &str) -> bool {
    let (old, new) = (words(was), words(now));
    let is_alike = match (purpose(was), purpose(now)) {
        (Some(was), Some(now)) => was == now || was == Purpose::Either || now == Purpose::Either,
        (Some(_), None) => new.iter().skip(1).any(|word| among(CHECKERS, word)) && new[0] == "make",
        (None, _) => old.first() == new.first(),
    };
    let is_same_tool = tools(&old).is_subset(&tools(&new));
    let hides_failure =
        |step: &str| silences(step) || step.starts_with('-') || step.contains(" | ") || step.ends_with('&');
    let is_narrower = !options(&new, NARROWING, true).is_subset(&options(&old, NARROWING, true))
        || short_filters(&new) > short_filters(&old);
    let demands = |words| options(words, DEMANDING, false);
    let (were, are) = (paths(&old), paths(&new));
    // A folder that was named beside its parent is one that the tool does not find by itself.
    let goes_deeper = demands(&new).contains("--recursive");
    let stands_for =
        |path: &str, it: &str| (path.starts_with(it) || it == ".") && (goes_deeper || !were.contains(it));
    let covers = |path: &&str| are.is_empty() || are.iter().any(|it| it == path || stands_for(path, it));
    let loses_paths = !were.iter().all(covers) || were.is_empty() && !are.is_empty() && !are.contains(".");
    let limit = |words: &[String], option: &str| {
        options(words, option, true).first()?.rsplit(' ').next()?.parse::<f64>().ok()
    };
    let falls = |option, sign: f64| {
        limit(&old, option).zip(limit(&new, option)).is_some_and(|(was, now)| sign * now < sign * was)
    };
    is_alike
        && !is_narrower
        && (hides_failure(was) || !hides_failure(now))
        && !(is_same_tool && (loses_paths || !demands(&old).is_subset(&demands(&new))))
        && !falls("--cov-fail-under --fail-under --lines --branches", 1.0)
        && !falls("--max-warnings", -1.0)
}

/// Whether `now` runs the tool that tested in `was`, with no new option that narrows it.
pub(super) fn runs_the_same_tests(was: &str, now: &str) -> bool {
    let (old, new) = (words(was), words(now));
    [was, now].map(purpose) == [Some(Purpose::Test); 2]
        && !tools(&old).is_disjoint(&tools(&new))
        && options(&new, NARROWING, true).is_subset(&options(&old, NARROWING, true))
        && !silences(now)
}

/// A step's words, without quotes and without what is only known when it runs.
fn words(step: &str) -> Vec<String> {
    let mut pieces = step.split("${{");
    let first = pieces.next().unwrap_or_default();
    let known = pieces.fold(first.to_owned(), |all, piece| {
        format!("{all}$X{}", piece.split_once("}}").map_or("", |it| it.1))
    });
    known.split_whitespace().map(|word| without_prefix(&word.replace(['"', '\''], "")).into()).collect()
}

/// The program in `${PREFIX}pytest`.
fn without_prefix(word: &str) -> &str {
    let rest = word.strip_prefix("${").and_then(|it| it.split_once('}')).map(|it| it.1);
    rest.filter(|it| it.starts_with(char::is_alphabetic)).unwrap_or(word)
}

fn skips_tests(words: &[String]) -> bool {
    words.iter().any(|word| word.starts_with("-DskipTests") || word.starts_with("-Dmaven.test.skip"))
}

fn tools(words: &[String]) -> BTreeSet<&str> {
    let names = words.iter().filter_map(|word| word.rsplit('/').next());
    names
        .filter(|name| among(TESTERS, name) || among(LINTERS, name) || among("cargo go mvn", name))
        .filter(|name| *name != "tests")
        .collect()
}

/// Those of these options that are given, with their values if wanted.
fn options(words: &[String], list: &str, with_values: bool) -> BTreeSet<String> {
    // Those before the tool are for what starts it, as in `uv run --group dev pytest`.
    let words = &words
        [words.iter().position(|word| !tools(std::slice::from_ref(word)).is_empty()).unwrap_or_default()..];
    let given = words.iter().enumerate().filter_map(|(at, word)| {
        let next = words.get(at + 1).filter(|next| !next.starts_with('-')).map_or("", String::as_str);
        let (name, value) = word.split_once('=').unwrap_or((word, next));
        among(list, name).then(|| if with_values { format!("{name} {value}") } else { name.into() })
    });
    given.collect()
}

/// How many letters that narrow come after the tool that reads them so, and bare filters after `cargo test`.
fn short_filters(words: &[String]) -> usize {
    let after = |tools, letters| {
        words.iter().skip_while(|word| !among(tools, word)).filter(|word| among(letters, word)).count()
    };
    let is_a_filter =
        |it: &&[String]| it[0] == "cargo" && it[1] == "test" && !it[2].starts_with(['-', '$', '|', '>']);
    after("pytest", "-m")
        + after("jest vitest", "-t -u -o")
        + after("cargo", "-p -A --test --package")
        + after("gradle ./gradlew", "-x")
        + after("mvn ./mvnw", "-pl -fn --fail-never")
        + words.windows(3).filter(is_a_filter).count()
}

/// The files and folders that a step is given to check.
fn paths(words: &[String]) -> BTreeSet<&str> {
    let is_node = words.iter().any(|word| word == "node");
    let is_the_tool = |word: &[String]| !tools(word).is_empty() || is_node && word[0] == "--test";
    let given = words.windows(2).skip_while(|pair| !is_the_tool(&pair[..1]));
    let given = given
        .take_while(|pair| pair[1] != "|")
        .filter(|pair| !among(FILE_OPTIONS, &pair[0]) && !among(NARROWING, &pair[0]));
    let paths = given
        .map(|pair| &*pair[1])
        .filter(|word| is_a_path(word) && !word.contains('$') || among("src tests", word));
    let paths = paths.filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
    // Node takes no folder, so a pattern stands for one.
    paths
        .map(|path| path.split_once("/*").filter(|_| is_node).map_or(path, |it| it.0))
        .map(|path| {
            Some(path.trim_start_matches("./").trim_end_matches(['.', '/']))
                .filter(|it| !it.is_empty())
                .unwrap_or(".")
        })
        .collect()
}

fn is_a_path(word: &str) -> bool {
    word.contains(['.', '/']) && !word.starts_with('-') && !word.contains(['|', ';', '&', '>', '#', '='])
}

//! The commands that one folder's own files imply. A wrong command is worse than none.

mod ci;
mod compiled;
mod dir;
mod node;
mod python;
mod reach;
mod recipes;
mod scripted;
mod shell;
mod survey;
mod venv;

use std::path::{Path, PathBuf};

use workhorse_process::shell_word as word;

use self::ci::Ci;
pub(super) use self::dir::Dir;
use self::reach::Reach;
use self::recipes::Recipes;
use self::shell::Harm;
pub(super) use self::survey::{Survey, Unit};
use super::project::dotted;
use super::{Command, CommandKind, Source};

/// What the manifest of one ecosystem gives for its folder.
#[derive(Debug, Clone, Default)]
struct Stack {
    /// The type of a service that is made with it.
    kind: &'static str,
    setup: Option<Command>,
    lint: Option<Command>,
    test: Option<Command>,
    /// The programs that run its tests.
    runners: &'static str,
    /// The endings of its tests' names.
    test_endings: &'static str,
    /// Whether its test command also runs the packages of its kind in the folders below.
    includes_members: bool,
    /// Whether it is apart from any workspace above it, having a lock file or the like of its own.
    stands_alone: bool,
    /// Whether it has no manifest, and was inferred from its tests alone.
    is_inferred: bool,
    /// What goes before another command to give it this stack's environment.
    prefix: String,
    /// What other packages call it.
    package: String,
    /// The text in which it names the packages that it needs.
    manifest: String,
}

/// Each ecosystem, in the order of preference: a `package.json` beside another manifest is often only for assets.
fn stacks(dir: &Dir, ci: &Ci) -> Vec<Stack> {
    let readers = [
        compiled::go,
        python::stack,
        compiled::cargo,
        compiled::maven,
        compiled::gradle,
        compiled::dotnet,
        scripted::mix,
        scripted::composer,
        scripted::bundler,
        node::stack,
    ];
    let mut stacks: Vec<Stack> = readers.iter().filter_map(|read| read(dir, ci)).collect();
    if stacks.iter().any(|it| !it.is_inferred && it.test.as_ref().is_some_and(is_in_ci)) {
        stacks.retain(|it| !it.is_inferred || it.test.as_ref().is_some_and(is_in_ci));
    }
    if stacks.len() > 1 {
        stacks.sort_by_cached_key(|stack| {
            let is_tested = stack.test.is_some() && dir.test_ending(stack.test_endings).is_some();
            (!is_tested, stack.test.is_none(), !stack.test.as_ref().is_some_and(is_in_ci))
        });
    }
    stacks
}

/// The folder's lint or test command: its make or just target, else its main stack's command.
fn check(dir: &Dir, stacks: &[Stack], kind: CommandKind, ci: &Ci) -> Option<Command> {
    let main = stacks.first();
    let native = match kind {
        CommandKind::Lint => main.and_then(|stack| stack.lint.clone()),
        _ => native_tests(dir, stacks),
    };
    let names = if kind == CommandKind::Lint { "lint" } else { "test tests test-unit unit-test unit-tests" };
    let tasks =
        ["make", "just"].into_iter().filter_map(|program| Recipes::of(dir, program)).flat_map(|recipes| {
            let names = names.split(' ').filter(|name| recipes.would_run(dir, name));
            let task = |name| {
                found(
                    dir,
                    format!("{} {name}", recipes.program),
                    recipes.file,
                    ci.runs(recipes.program, name),
                )
            };
            names.map(task).collect::<Vec<_>>()
        });
    let Some((mut task, reach)) = fittest(dir, tasks) else { return native };
    // A target that CI does not use, and that leads to another tool than CI's, has often been left to rot.
    let is_stale = kind == CommandKind::Test
        && !is_in_ci(&task)
        && native.as_ref().is_some_and(is_in_ci)
        && !stacks.iter().any(|stack| reach.runs(stack.runners, ""));
    // Few machines have `just`.
    let is_optional = task.text.starts_with("just ") && !is_in_ci(&task);
    if native.is_some() && (is_stale || is_optional || reach.harm() == Some(Harm::Heavy)) {
        return native;
    }
    if !reach.runs("uv poetry pdm pipenv hatch", "run") {
        task.text.insert_str(0, &stacks.iter().map(|stack| stack.prefix.as_str()).collect::<String>());
    }
    Some(task)
}

/// The main stack's test command, then that of each other stack that has tests here and that CI runs.
/// A stack that was only inferred never hides one that has a manifest.
fn native_tests(dir: &Dir, stacks: &[Stack]) -> Option<Command> {
    let (main, others) = stacks.split_first()?;
    let others = others.iter().filter(|it| {
        main.is_inferred
            || it.test.as_ref().is_some_and(is_in_ci) && dir.test_ending(it.test_endings).is_some()
    });
    joined_in(&dir.folder, [main].into_iter().chain(others).filter_map(|stack| stack.test.clone()))
}

/// One command, for this folder, that runs each in turn.
fn joined_in(folder: &Path, commands: impl IntoIterator<Item = Command>) -> Option<Command> {
    let dir = PathBuf::from(dotted(folder));
    let moved = commands.into_iter().map(|command| {
        let up = || Path::new(&"../".repeat(folder.iter().count())).join(&command.dir);
        let way = command.dir.strip_prefix(folder).map_or_else(|_| up(), Path::to_owned);
        let text = if command.dir == dir {
            command.text
        } else {
            format!("(cd {} && {})", word(&way.to_string_lossy()), command.text)
        };
        Command { text, dir: dir.clone(), source: command.source }
    });
    moved.reduce(|all, next| Command { text: format!("{} && {}", all.text, next.text), ..all })
}

/// The first of these tasks that does something and is fit to be a check. One that needs containers or a browser
/// is, since a later task would be only a part of the suite.
fn fittest(dir: &Dir, tasks: impl IntoIterator<Item = Command>) -> Option<(Command, Reach)> {
    tasks.into_iter().find_map(|mut task| {
        let reach = Reach::of(dir, &task.text);
        if reach.steps.iter().any(|step| step.harm() == Some(Harm::WatchesOutsideCi)) {
            task.text.insert_str(0, "CI=true ");
        }
        (!reach.steps.is_empty() && reach.harm() != Some(Harm::Unfit)).then_some((task, reach))
    })
}

fn found(dir: &Dir, text: impl Into<String>, file: &str, ci: Option<String>) -> Command {
    let source = Source::Detected { file: dir.shown(file), ci };
    Command { text: text.into(), dir: dotted(&dir.folder).into(), source }
}

fn is_in_ci(command: &Command) -> bool {
    matches!(command.source, Source::Detected { ci: Some(_), .. })
}

/// Whether a word is in a list that is written with spaces.
fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

/// Whether a text has this name whole, and not as a part of a longer one.
fn mentions(text: &str, name: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    !name.is_empty()
        && text.match_indices(name).any(|(at, _)| {
            !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name)
        })
}

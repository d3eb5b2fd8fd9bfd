//! A command whose program this machine lacks, and the ways around that.

use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::workspace::CommandKind;

use crate::shared::service_checks::setting;

/// What is wrong and what to do, if the program that a service's command starts is not there.
pub(super) fn advice(at: &Paths, service: &str, kind: CommandKind, command: &str) -> Option<String> {
    let program = missing_program(at, command)?;
    let (install, instead) = match program {
        "uv" | "poetry" => (format!(" with `pipx install {program}`"), Some(in_own_python(command))),
        "yarn" | "pnpm" => {
            let fetched = command.replace(&format!("{program} "), &format!("npx --yes {program} "));
            (format!(" with `npm install -g {program}`"), Some(fetched))
        }
        _ => (String::new(), None),
    };
    let instead = instead.map_or_else(|| "COMMAND".to_owned(), |command| format!("{command:?}"));
    Some(format!(
        "`{program}` is not on PATH; install it{install}, or add `{}` to agents.yml",
        setting(service, kind.name(), &instead)
    ))
}

/// What `uv run` or `poetry run` would start, for the Python that is on PATH. A set-up command has nothing left.
fn in_own_python(command: &str) -> String {
    let mut words = command.split(' ').skip_while(|word| *word != "run").skip(1).peekable();
    while let Some(flag) = words.next_if(|word| word.starts_with('-')) {
        words.next_if(|_| ["--extra", "--group", "--with"].contains(&flag));
    }
    words.map(|word| if word == "python" { "python3" } else { word }).collect::<Vec<_>>().join(" ")
}

/// The command's first word after its variables, if that is a plain name that the shell does not find.
fn missing_program<'a>(at: &Paths, command: &'a str) -> Option<&'a str> {
    let mut words = command.split_whitespace().peekable();
    if words.next_if_eq(&"env").is_some() {
        while words.next_if_eq(&"-u").and_then(|_| words.next()).is_some() {}
    }
    let word = words.find(|word| !word.contains('=') || word.starts_with("PATH="))?;
    let is_name = word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let ask = workhorse_kit::runner(at).shell(r#"command -v -- "$1""#, &at.repo_dir).arg(word);
    let is_unknown = || ask.run(Duration::from_mins(1)).is_ok_and(|found| !found.success());
    (is_name && is_unknown()).then_some(word)
}

//! The commands that run no agent and commit nothing. `new-program` is here.

mod verify;

use std::path::{Path, PathBuf};

use clap::Parser;
use workhorse_engine::prelude::*;
use workhorse_engine::{Command, Invocation};

pub(crate) use self::verify::VERIFY;
use crate::paths::{CONFIG, FINDINGS, POINTER, PROGRESS, README, inside, within};
use crate::program::{folder_name, line};

const ABOUT: &str = "Write the files of a new research program, with placeholders to fill";

pub(crate) const NEW_PROGRAM: Command =
    Command::new("new-program", ABOUT, |call| new_program(call).map(Into::into));

#[derive(Parser)]
#[command(about = ABOUT)]
struct Arguments {
    /// The program's folder, from the repository's root
    #[arg(long, value_name = "FOLDER")]
    dir: PathBuf,
    /// Where the experiments' code goes, from the repository's root
    #[arg(long, value_name = "FOLDER")]
    code_root: PathBuf,
    /// The repository [default: the one around the working directory]
    #[arg(long, value_name = "FOLDER")]
    repo: Option<PathBuf>,
    /// The program's title [default: made from the folder's name]
    #[arg(long)]
    name: Option<String>,
    /// The id of the first gate
    #[arg(long, value_name = "ID", default_value = "G0", value_parser = gate_id)]
    gate: String,
    /// The progress file, from the repository's root [default: PROGRESS.md in the program's folder]
    #[arg(long, value_name = "FILE")]
    progress: Option<PathBuf>,
    /// The branch that results are committed to [default: <the folder's path>/auto]
    #[arg(long, value_name = "BRANCH")]
    result_branch: Option<String>,
    /// Make it the program that runs when none is named
    #[arg(long)]
    set_default: bool,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

fn new_program(call: &Invocation) -> Result<String> {
    let arguments = Arguments::try_parse_from(&call.args)?;
    let root = arguments
        .repo
        .as_ref()
        .map_or_else(|| call.paths.repo_dir.clone(), |repo| call.launch_dir.join(repo));
    let root = fs_err::canonicalize(root).context("wrong --repo")?;
    let dir = inside(&root, &arguments.dir)?;
    let mut files = files(&arguments, &root, &dir)?;

    let taken = files.iter().map(|(file, _)| file).filter(|file| root.join(file).symlink_metadata().is_ok());
    let taken: Vec<String> = taken.map(|file| format!("`{file}`")).collect();
    ensure!(
        arguments.force || taken.is_empty(),
        "nothing was written, because of {}; choose another --dir, or replace what is there with --force",
        taken.join(", ")
    );
    if arguments.set_default {
        files.push((POINTER.into(), format!("{dir}\n")));
    }
    fs_err::create_dir_all(root.join(&dir).join(FINDINGS))?;
    for (file, text) in &files {
        workhorse_files::replace(&root.join(file), text)?;
    }

    let listed: Vec<String> = files.iter().map(|(file, _)| format!("  {file}")).collect();
    let word = workhorse_process::shell_word(&dir);
    Ok(format!(
        "Wrote:\n{}\nReplace each TODO in them, then run:\n  workhorse-research run --param program={word}",
        listed.join("\n")
    ))
}

/// Each file's path from the root, and its text.
fn files(arguments: &Arguments, root: &Path, dir: &str) -> Result<Vec<(String, String)>> {
    let Arguments { gate, name, .. } = arguments;
    let mut config = line("code_root", &inside(root, &arguments.code_root)?)?;
    let mut progress = within(dir, PROGRESS);
    if let Some(given) = &arguments.progress {
        progress = inside(root, given)?;
        config += &line("progress_path", &progress)?;
    }
    if let Some(branch) = &arguments.result_branch {
        config += &line("result_branch", branch)?;
    }

    let name = name.clone().unwrap_or_else(|| title(&folder_name(root, dir)));
    let name = workhorse_kit::book::markdown::one_line(&name);
    let fill = |template: &str| template.replace("{gate}", gate).replace("{name}", &name);
    let mut files = vec![
        (within(dir, CONFIG), config),
        (within(dir, README), fill(include_str!("templates/readme.md"))),
        (within(dir, &format!("{gate}_program.md")), fill(include_str!("templates/gate.md"))),
    ];
    ensure!(
        files.iter().all(|(file, _)| *file != progress),
        "`{progress}` has another use; change --progress"
    );
    files.push((progress, fill(include_str!("templates/progress.md"))));
    Ok(files)
}

/// `sparse-recall` gives `Sparse Recall`.
fn title(folder: &str) -> String {
    let capitalized = |word: &str| {
        let mut letters = word.chars();
        letters.next().map(|first| first.to_uppercase().chain(letters).collect::<String>())
    };
    folder.split(['-', '_', ' ']).filter_map(capitalized).collect::<Vec<_>>().join(" ")
}

/// It starts a file's name and fills a table's cell.
fn gate_id(id: &str) -> Result<String, &'static str> {
    let fits =
        id.starts_with(char::is_alphanumeric) && id.chars().all(|c| c.is_alphanumeric() || ".-".contains(c));
    fits.then(|| id.into()).ok_or("use letters, digits, `.` and `-`, as in G0")
}

//! `cargo xtask new-workflow`: a working workflow to start from, out of `xtask/templates`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::shell;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Its name, such as `tidy-up`. The command is `workhorse-NAME`.
    name: String,
    /// Write it as a crate of its own in this new or empty folder, and leave this repository as it is.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(crate) fn run(Args { name, out }: &Args) -> Result<()> {
    let (place, next) = if let Some(out) = out {
        write_outside(shell::root(), name, out)?;
        (out.display().to_string(), ["cargo test".into(), "cargo run -- --dry-run".into()])
    } else {
        write_inside(shell::root(), name)?;
        let test = format!("cargo test -p workhorse-workflow-{name} -p workhorse-{name}");
        let place = format!("crates/workflows/{name}, crates/{name}, prompts/{name} and docs/{name}.md");
        (place, [test, "cargo xtask reference".into()])
    };
    let there = if out.is_some() { ", in that folder" } else { "" };
    eprintln!("Wrote `workhorse-{name}` to {place}. Next{there}:\n\n  {}\n", next.join("\n  "));
    eprintln!("Its states are in src/lib.rs; docs/writing-a-workflow.md explains them.");
    Ok(())
}

macro_rules! template {
    ($file:literal) => {
        include_str!(concat!("../templates/", $file))
    };
}

/// One crate, which reaches the checkout at `root` by path.
pub(crate) fn write_outside(root: &Path, name: &str, out: &Path) -> Result<()> {
    check_name(root, name)?;
    let is_free = !out.exists() || fs_err::read_dir(out)?.next().is_none();
    ensure!(is_free, "`{}` is not empty; choose another --out", out.display());

    let root_text = root.to_str().context("the path of this checkout is not UTF-8, as a manifest needs")?;
    let dependencies = ["cli", "engine", "kit"].map(|it| {
        format!("workhorse-{it} = {{ path = {} }}", toml::Value::from(format!("{root_text}/crates/{it}")))
    });
    let prompts = r#"static PROMPTS: workhorse_engine::PromptDir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/prompts");"#;
    let mut files = sources(name, prompts, out, out, &out.join("prompts"));
    let manifest =
        fill(template!("outside.toml"), name).replace("__dependencies__", &dependencies.join("\n"));
    files.extend([
        (out.join("Cargo.toml"), manifest),
        (out.join("build.rs"), template!("build.rs").into()),
        (out.join(".gitignore"), "/target\n*.snap.new\n".into()),
    ]);
    // With our lock file it starts from the versions that are tested here; cargo drops those it does not need.
    for file in ["Cargo.lock", "rustfmt.toml"] {
        files.push((out.join(file), fs_err::read_to_string(root.join(file))?));
    }
    write_all(files)
}

/// A library, a command, prompts and a page, laid out as the built-in workflows are.
fn write_inside(root: &Path, name: &str) -> Result<()> {
    check_name(root, name)?;
    let [library, command, prompts] =
        ["crates/workflows", "crates", "prompts"].map(|it| root.join(it).join(name));
    let page = root.join(format!("docs/{name}.md"));
    for place in [&library, &command, &prompts, &page] {
        ensure!(!place.exists(), "`{}` exists; choose another name", place.display());
    }

    let constant = name.replace('-', "_").to_uppercase();
    let import = format!("use workhorse_prompts::{constant} as PROMPTS;");
    let mut files = sources(name, &import, &library, &command, &prompts);
    let (index, workspace) = (root.join("prompts/src/lib.rs"), root.join("Cargo.toml"));
    let embedded = format!(
        "{}\n/// The prompts of `workhorse-{name}`.\n\
         pub static {constant}: Dir = include_dir!(\"$CARGO_MANIFEST_DIR/{name}\");\n",
        fs_err::read_to_string(&index)?
    );
    let registered = register(&fs_err::read_to_string(&workspace)?, name)?;
    files.extend([
        (library.join("Cargo.toml"), fill(template!("library.toml"), name)),
        (command.join("Cargo.toml"), fill(template!("command.toml"), name)),
        (page, fill(template!("page.md"), name)),
        (index, embedded),
        (workspace, registered),
    ]);
    write_all(files)?;
    fs_err::os::unix::fs::symlink("../../../LICENSE", library.join("LICENSE"))?;
    Ok(fs_err::os::unix::fs::symlink("../../LICENSE", command.join("LICENSE"))?)
}

fn check_name(root: &Path, name: &str) -> Result<()> {
    ensure!(
        name.len() <= 32 && Regex::new("^[a-z][a-z0-9]*(-[a-z0-9]+)*$")?.is_match(name),
        "`{name}` cannot name a workflow; use up to 32 lower-case letters, digits and dashes, as in `tidy-up`"
    );
    let taken = fs_err::read_to_string(root.join("Cargo.lock"))?.contains(&format!("\"workhorse-{name}\""));
    ensure!(!taken, "there is a crate `workhorse-{name}` already; choose another name");
    Ok(())
}

/// What both layouts have. `item` is the line that declares `PROMPTS`.
fn sources(name: &str, item: &str, library: &Path, command: &Path, prompts: &Path) -> Vec<(PathBuf, String)> {
    let files = [
        (library.join("src/lib.rs"), template!("lib.rs")),
        (library.join("src/prompt_tests.rs"), template!("prompt_tests.rs")),
        (library.join("src/snapshots/work.snap"), template!("work.snap")),
        (command.join("src/main.rs"), template!("main.rs")),
        (command.join("tests/scripted.rs"), template!("scripted.rs")),
        (command.join("tests/script.yml"), template!("script.yml")),
        (prompts.join("work.md"), template!("work.md")),
    ];
    files.map(|(path, template)| (path, fill(template, name).replace("__prompts__", item))).into()
}

fn fill(template: &str, name: &str) -> String {
    template.replace("__snake__", &name.replace('-', "_")).replace("__name__", name)
}

/// The workspace's manifest, with the workflow in it.
fn register(manifest: &str, name: &str) -> Result<String> {
    let first =
        manifest.find("\nworkhorse-workflow-").context("Cargo.toml lists no workflow to go beside")?;
    let (before, after) = manifest.split_at(first);
    let version = env!("CARGO_PKG_VERSION");
    let manifest = format!(
        "{before}\nworkhorse-workflow-{name} = {{ path = \"crates/workflows/{name}\", version = \"={version}\" }}{after}"
    );
    // The pattern of members passes over every folder that starts as `workflows` does.
    let member = if name.starts_with('w') { format!("\"crates/{name}\", ") } else { String::new() };
    Ok(manifest.replacen("members = [", &format!("members = [{member}"), 1))
}

fn write_all(files: Vec<(PathBuf, String)>) -> Result<()> {
    files.into_iter().try_for_each(|(path, text)| shell::write(&path, &text))
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;
    use walkdir::WalkDir;

    use super::*;

    /// The files of this repository that a new workflow changes.
    fn checkout() -> TempDir {
        let root = tempfile::tempdir().unwrap();
        for file in ["Cargo.toml", "Cargo.lock", "prompts/src/lib.rs"] {
            let text = fs_err::read_to_string(shell::root().join(file)).unwrap();
            shell::write(&root.path().join(file), &text).unwrap();
        }
        root
    }

    #[test]
    fn a_new_workflow_is_a_member_and_keeps_the_six_rules() {
        let root = checkout();
        write_inside(root.path(), "word-count").unwrap();
        crate::check::run_in(root.path(), &crate::check::ALL).unwrap();

        let manifest: toml::Table =
            fs_err::read_to_string(root.path().join("Cargo.toml")).unwrap().parse().unwrap();
        let workspace = &manifest["workspace"];
        assert_eq!(workspace["members"][0].as_str(), Some("crates/word-count"));
        let path = workspace["dependencies"]["workhorse-workflow-word-count"]["path"].as_str().unwrap();
        assert!(root.path().join(path).join("src/lib.rs").is_file());
    }

    #[test]
    fn a_refusal_writes_nothing() {
        let root = checkout();
        let files = || WalkDir::new(root.path()).into_iter().count();
        let before = files();
        for (name, why) in
            [("../up", "cannot name"), ("Tidy", "cannot name"), ("cli", "crate"), ("src", "exists")]
        {
            let refusal = write_inside(root.path(), name).unwrap_err().to_string();
            assert!(refusal.contains(why), "{refusal}");
        }
        let refusal = write_outside(root.path(), "tidy", &root.path().join("prompts")).unwrap_err();
        assert!(refusal.to_string().contains("is not empty"), "{refusal}");
        assert_eq!(files(), before);
    }
}

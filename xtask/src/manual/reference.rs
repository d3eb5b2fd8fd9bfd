//! `cargo xtask reference`: writes `docs/reference/`, and the graph on each workflow's page.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Manual;
use super::help::Help;
use super::markdown::{chart, command, paragraphs, params};
use crate::{commands, shell};

const FOLDER: &str = "docs/reference";
const TEMPORAL: &str = "temporal.md";
const NOTICE: &str = "<!-- `cargo xtask reference` writes this page from the commands' own help. -->";
const GRAPH: [&str; 2] = ["<!-- `cargo xtask reference` writes the graph. -->", "<!-- End of the graph. -->"];
const LEGEND: &str = "A box is a state, with what it calls. A green one can finish, an arrow names the params that \
    it carries,\nand a dashed arrow waits for an operator.";

/// It adds nothing to the command line, so what it has, every command has.
const PLAINEST: &str = "hello-world";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write nothing, and fail if a page is out of date.
    #[arg(long)]
    check: bool,
    /// A command that was built with `--features temporal`. Without it, the page of what that adds stays as it is.
    #[arg(long, value_name = "PATH")]
    temporal: Option<PathBuf>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let workflows = commands::workflows()?;
    let manuals = Manual::of_each(&commands::build_as_tested(&workflows)?)?;
    let manuals = workflows.into_iter().zip(manuals).collect();
    let (mut pages, path) = (pages(&manuals)?, Path::new(FOLDER).join(TEMPORAL));
    let page = match &args.temporal {
        Some(program) => Some(temporal_page(&Manual::of(&fs_err::canonicalize(program)?)?, &manuals)?),
        None => fs_err::read_to_string(shell::root().join(&path)).ok(),
    };
    pages.extend(page.map(|page| (path, page)));
    settle(shell::root(), &pages, args.check)
}

/// Each page's path from the root, and its text.
type Pages = BTreeMap<PathBuf, String>;

fn pages(manuals: &BTreeMap<String, Manual>) -> Result<Pages> {
    let plainest = manuals.get(PLAINEST).with_context(|| format!("there is no workflow `{PLAINEST}`"))?;
    let common: Vec<_> = plainest.command.subcommands.iter().map(|sub| nameless(plainest, sub)).collect();

    let (mut pages, mut references) = (Pages::new(), BTreeMap::new());
    for (workflow, manual) in manuals {
        let ((_, main), others) = manual.graphs.split_first().context("`dot` drew no graph")?;
        let path = PathBuf::from(format!("docs/{workflow}.md"));
        let page = with_graph(&fs_err::read_to_string(shell::root().join(&path))?, main);
        let page =
            page.with_context(|| format!("{} needs the lines\n{}", path.display(), GRAPH.join("\n")))?;
        pages.insert(path, page);

        let mut parts = vec![
            format!("# `{}`", manual.command.name),
            format!(
                "See also [its page](../{workflow}.md) and [the subcommands that every command has](README.md)."
            ),
            "## Params".into(),
        ];
        parts.extend(manual.flows.iter().map(params));
        let own = manual.command.subcommands.iter().filter(|sub| !common.contains(&nameless(manual, sub)));
        parts.extend(own.map(command));
        parts.extend((!others.is_empty()).then(|| format!("## Graphs of the sub-flows\n\n{LEGEND}")));
        parts.extend(others.iter().map(|(name, graph)| format!("### {name}\n\n{}", chart(graph))));
        references.insert(workflow.clone(), paragraphs(parts));
        for tool in &manual.tools {
            references
                .entry(tool.name.clone())
                .or_insert_with(|| format!("# {}\n\n{}", tool.name, command(tool)));
        }
    }

    let links: Vec<_> = references.keys().map(|name| format!("[{name}]({name}.md)")).collect();
    let index = format!(
        "# Command reference\n\n\
         Every `workhorse-WORKFLOW` command has the subcommands on this page; each also takes the options of the one\n\
         above it. Params, graphs and the other subcommands are on these:\n{}.\n\
         The cargo feature `temporal` adds [a few more]({TEMPORAL}).",
        links.join(", ")
    );
    references.insert("README".into(), paragraphs([index].into_iter().chain(common)));
    let place = |name| Path::new(FOLDER).join(format!("{name}.md"));
    pages.extend(references.into_iter().map(|(name, text)| (place(name), format!("{NOTICE}\n\n{text}\n"))));
    Ok(pages)
}

/// The subcommands of `featured` that no command has by default.
fn temporal_page(featured: &Manual, manuals: &BTreeMap<String, Manual>) -> Result<String> {
    let usual: Vec<_> =
        manuals.values().flat_map(|manual| manual.command.walk()).map(|it| &it.name).collect();
    let added = featured.command.subcommands.iter().filter(|sub| !usual.contains(&&sub.name));
    let added = paragraphs(added.map(|sub| nameless(featured, sub)));
    ensure!(!added.is_empty(), "that `{}` was built without `--features temporal`", featured.command.name);
    Ok(format!(
        "{NOTICE}\n\n# Subcommands for Temporal\n\n\
         Every command has these when it is built with [`--features temporal`](../temporal.md).\n\n{added}\n"
    ))
}

/// A subcommand as it would read under any command's name.
fn nameless(manual: &Manual, subcommand: &Help) -> String {
    command(subcommand).replace(&manual.command.name, "workhorse-WORKFLOW")
}

fn with_graph(page: &str, graph: &str) -> Option<String> {
    let [begin, end] = GRAPH;
    let (before, rest) = page.split_once(begin)?;
    let (_, after) = rest.split_once(end)?;
    Some(format!("{before}{begin}\n\n{LEGEND}\n\n{}\n\n{end}{after}", chart(graph)))
}

/// Makes the files agree with `pages`, or with `check` only says which do not.
fn settle(root: &Path, pages: &Pages, check: bool) -> Result<()> {
    let read = |path: &Path| fs_err::read_to_string(root.join(path)).unwrap_or_default();
    let present = fs_err::read_dir(root.join(FOLDER)).into_iter().flatten().flatten();
    let mut stale: Vec<_> = present.map(|entry| Path::new(FOLDER).join(entry.file_name())).collect();
    stale.retain(|path| !pages.contains_key(path) && read(path).starts_with(NOTICE));
    stale.extend(pages.iter().filter(|(path, text)| read(path) != **text).map(|(path, _)| path.clone()));

    let names: Vec<_> = stale.iter().map(|path| path.display().to_string()).collect();
    ensure!(
        !check || stale.is_empty(),
        "the code has moved on from {}\nhint: run this again without `--check`",
        names.join(", ")
    );
    for path in &stale {
        match pages.get(path) {
            Some(text) => shell::write(&root.join(path), text)?,
            None => fs_err::remove_file(root.join(path))?,
        }
        eprintln!("updated {}", path.display());
    }
    eprintln!("the reference is up to date");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_names_what_drifted_and_the_command_fixes_it() {
        let root = tempfile::tempdir().unwrap();
        let page = |name: &str, text: &str| (Path::new(FOLDER).join(name), format!("{NOTICE}{text}"));
        settle(root.path(), &[page("a.md", "1"), page("b.md", "1"), page("gone.md", "1")].into(), false)
            .unwrap();

        let now = [page("a.md", "1"), page("b.md", "2")].into();
        assert_eq!(
            settle(root.path(), &now, true).unwrap_err().to_string(),
            "the code has moved on from docs/reference/gone.md, docs/reference/b.md\nhint: run this again without `--check`"
        );
        settle(root.path(), &now, false).unwrap();
        settle(root.path(), &now, true).unwrap();
    }

    #[test]
    fn the_temporal_page_has_only_what_the_feature_adds() {
        let with = |words: &[&str]| {
            let help =
                |word| Help::parse(&format!("About\n\nUsage: workhorse-coder {word} [OPTIONS]")).unwrap();
            let command = Help { subcommands: words.iter().copied().map(help).collect(), ..help("") };
            Manual { command, tools: Vec::new(), flows: Vec::new(), graphs: Vec::new() }
        };
        let usual = [("coder".to_owned(), with(&["run"]))].into();
        let page = temporal_page(&with(&["run", "worker"]), &usual).unwrap();
        assert!(page.contains("## `workhorse-WORKFLOW worker`") && !page.contains(" run"), "{page}");
        assert!(temporal_page(&with(&["run"]), &usual).unwrap_err().to_string().contains("built without"));
    }

    #[test]
    fn only_the_graph_of_a_page_is_replaced() {
        let page = with_graph(&format!("above\n{}\nbelow\n", GRAPH.join("\n")), "old").unwrap();
        assert_eq!(with_graph(&page, "new").unwrap(), page.replace("\nold\n", "\nnew\n"));
        assert!(page.starts_with("above\n") && page.ends_with("\nbelow\n"));
        assert_eq!(with_graph("no place for it", "new"), None);
    }
}

//! A story's plans, notes and evidence. They are in its spec folder while it is built, and then go to the run's
//! directory, so that its commit holds only what `verify` needs.

use std::path::{Path, PathBuf};

use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, read_text, read_text_if_present};
use workhorse_kit::book::{NewItem, PlanContext};
use workhorse_kit::qa::receipt::FILE;
use workhorse_kit::workspace::Workspace;

use super::backlog::file_backlog;
use super::branches::docs_repo;
use super::paths::{PAPER_DIR, QA_DIR, QA_INPUTS_DIR};
use super::story::Story;
use super::work::Work;

/// How much of a note the report shows.
const SHOWN_CHARS: usize = 20_000;

/// Where a file of the story's spec folder now is.
pub(crate) fn find(at: &Paths, story: &Story, name: &str) -> PathBuf {
    Some(at.absolute(story.spec_dir.join(name)))
        .filter(|it| it.exists())
        .unwrap_or(folder(at, story).join(name))
}

/// Moves out the files that the work has added to its spec folder, apart from the QA plan and what that reads.
#[node]
pub(crate) fn put_paper_away(at: &Paths, work: &Work) -> Result<()> {
    let (Work { story, baseline, .. }, spec, workspace) = (work, work.story.spec(at), Workspace::of(at)?);
    file_backlog(story).run(at)?;
    let (repo, away) = (docs_repo(&workspace)?, folder(at, story));
    let plan = read_text_if_present(&spec.plan(), 16 * MIB)?.unwrap_or_default();
    // Only the plan's context says which of several repositories the story is about.
    let context = (workspace.members().len() > 1).then_some(PlanContext::FILE);
    let stays = |name: &Path| {
        [FILE, NewItem::FILE, QA_INPUTS_DIR].into_iter().chain(context).any(|kept| name.starts_with(kept))
            || spec.dir().join(name) == spec.plan()
            || (!name.starts_with(QA_DIR) && plan.contains(&*name.to_string_lossy()))
    };
    let committed = repo.git.files_at("HEAD", spec.dir())?;
    for path in baseline.restorable(&repo)?.into_iter().filter(|path| !committed.contains(path)) {
        let file = repo.git.root().join(&path);
        if let Some(name) = file.strip_prefix(spec.dir()).ok().filter(|name| !stays(name)) {
            move_file(spec.dir(), &away, name)?;
        }
    }
    exhibit(at, story)
}

/// Undoes [`put_paper_away`], for work that goes on.
#[node]
pub(crate) fn bring_paper_back(at: &Paths, story: &Story) -> Result<()> {
    let away = folder(at, story);
    names_in(&away)?.iter().try_for_each(|name| move_file(&away, story.spec(at).dir(), name))
}

fn folder(at: &Paths, story: &Story) -> PathBuf {
    at.run_dir.join(PAPER_DIR).join(&story.slug)
}

/// The two folders may be on different devices. A link stays where it is.
fn move_file(from: &Path, to: &Path, name: &Path) -> Result<()> {
    let (source, target) = (from.join(name), to.join(name));
    if source.is_file() && !source.is_symlink() {
        fs_err::create_dir_all(target.parent().unwrap_or(to))?;
        fs_err::copy(&source, &target)?;
        fs_err::remove_file(&source)?;
        for emptied in source.ancestors().skip(1).take_while(|dir| *dir != from) {
            if fs_err::remove_dir(emptied).is_err() {
                break;
            }
        }
    }
    Ok(())
}

/// Every file under a folder, from that folder.
fn names_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut names = Vec::new();
    for entry in folder.is_dir().then(|| fs_err::read_dir(folder)).transpose()?.into_iter().flatten() {
        let entry = entry?;
        let name = PathBuf::from(entry.file_name());
        if entry.file_type()?.is_dir() {
            names.extend(names_in(&entry.path())?.iter().map(|inner| name.join(inner)));
        } else {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}

fn exhibit(at: &Paths, story: &Story) -> Result<()> {
    let (away, mut shown) = (folder(at, story), Exhibit::new(format!("Plans and notes of {}", story.slug)));
    let (notes, others): (Vec<_>, Vec<_>) =
        names_in(&away)?.into_iter().partition(|name| name.extension().is_some_and(|it| it == "md"));
    shown.work_id = Some(story.slug.clone());
    shown.facts.push(("Kept in".into(), at.portable(&away).display().to_string()));
    shown.columns = vec!["File".into(), "Text".into()];
    for name in notes {
        let text = read_text(&away.join(&name), 16 * MIB).unwrap_or_else(|why| why.to_string());
        shown.rows.push(vec![name.display().to_string(), text.chars().take(SHOWN_CHARS).collect()]);
    }
    if !others.is_empty() {
        let names: Vec<_> = others.iter().take(200).map(|name| name.display().to_string()).collect();
        shown.rows.push(vec![format!("{} other files", others.len()), names.join("\n")]);
    }
    shown.leave(at, &format!("paper-{}", story.slug));
    Ok(())
}

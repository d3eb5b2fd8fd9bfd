//! A run as one HTML page that needs no network and runs no script.

mod cost;
mod evidence;
mod figures;
mod groups;
mod html;
mod layout;
mod overview;
mod path;
mod timeline;
mod turns;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use workhorse_engine::Registry;
use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::history::{Bill, History};
use workhorse_engine::run::Position;

use self::groups::Groups;
pub use self::html::STYLE;
use self::html::{Page, markup};
use crate::summary::Summary;

/// What a run's directory says of it.
pub struct Report {
    dir: PathBuf,
    run: Position,
    history: History,
    /// What each of the history's launches used.
    bills: Vec<Option<Bill>>,
}

impl Report {
    /// Reads the run in `dir`.
    pub fn read(dir: &Path) -> Result<Self> {
        let history = History::read(dir, Position::is_held(dir)).with_unlisted_launches(dir);
        let bills = history.launches.iter().map(|launch| launch.bill(dir)).collect();
        // Last, so that in a live run the parts never add up to more than the whole.
        let run = Position::read(dir)?;
        let run = run.with_context(|| format!("`{}` has no journal; resume it first", dir.display()))?;
        Ok(Self { dir: dir.to_owned(), run, history, bills })
    }

    /// The repository that the run works in.
    pub fn repo_dir(&self) -> &Path {
        &self.run.repo_dir
    }

    /// The page. With the run's own workflow for `registry`, it also shows the ways that were not taken.
    pub fn page(&self, registry: &Registry) -> String {
        let summary = Summary::of(&self.dir, &self.run, &self.history);
        let (groups, exhibits) = (Groups::of(&self.history, &self.bills), Exhibit::all(&self.dir));
        let (has_path, has_turns) = (!self.history.visits.is_empty(), !self.history.launches.is_empty());
        let sections: [Section; 5] = [
            ("Timeline", has_path, &|page| timeline::write(page, &self.history, &groups)),
            ("Cost", has_turns || self.run.launches > 0, &|page| cost::write(page, &self.run, &groups)),
            ("Evidence", !exhibits.is_empty(), &|page| evidence::write(page, &exhibits)),
            ("Path", has_path, &|page| path::write(page, self, registry)),
            ("Turns", has_turns, &|page| turns::write(page, &self.dir, &groups)),
        ];
        let sections = || sections.iter().filter(|(_, has_content, _)| *has_content);

        let mut page = Page::new(&summary.name);
        markup!(page, "<nav><a href='#top'>{}</a>", summary.name);
        for (title, ..) in sections() {
            markup!(page, "<a href='#{}'>{}</a>", title.to_lowercase(), title);
        }
        markup!(page, "</nav><main>");
        overview::write(&mut page, self, &summary, &groups);
        for (title, _, write) in sections() {
            markup!(page, "\n<section id='{}'><h2>{}</h2>", title.to_lowercase(), title);
            write(&mut page);
            markup!(page, "</section>");
        }
        markup!(page, "</main>");
        page.finish()
    }
}

/// A title, whether there is anything to show under it, and what writes that.
type Section<'a> = (&'a str, bool, &'a dyn Fn(&mut Page));

use std::path::Path;

use serde_json::json;
use workhorse_engine::prelude::*;
use workhorse_files::{MIB, json, read_text};
use workhorse_kit::book::{Book, Epic};

use super::turns::ParityJob;
use crate::shared::backlog::{Backlog, Quote, quotes_of};
use crate::shared::names::wide_slug;
use crate::shared::paths::{Layout, SurveyDir, given, given_or};
use crate::shared::record::Record;
use crate::shared::survey::{Results, Status, Surveyed, Unit, freeze, record_clashes, units};
use crate::sweep::Assessor;

const ID_PREFIX: &str = "legacy/";
const ITEM_PREFIX: &str = "legacy-parity-";

#[derive(Deserialize)]
struct Baseline {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    area: String,
    slug: String,
    title: Option<String>,
    route: Option<String>,
    /// It belongs to the rewrite, so there is nothing to compare.
    rewrite_surface: Option<bool>,
}

/// An entry as the inventory lists it.
#[derive(Serialize)]
struct Surface {
    #[serde(flatten)]
    unit: Unit,
    area: String,
    slug: String,
    title: String,
    route: String,
}

/// The baseline's and the target book's paths from the root. If either is missing, the run is refused.
pub(crate) fn require_inputs(
    at: &Paths,
    layout: &Layout,
    baseline: &str,
    target: &str,
) -> Result<[String; 2]> {
    let (baseline, target) = (given(at, baseline), given_or(at, target, &layout.features_dir));
    ensure!(
        at.repo_dir.join(&baseline).is_file(),
        r#"the param `baseline_inventory` is `{baseline}`, but must name a file that lists the legacy app's surfaces, such as {{"entries": [{{"area": "billing", "slug": "invoices"}}]}}"#
    );
    ensure!(
        at.repo_dir.join(&target).is_dir(),
        "there is no feature book at `{target}`; write it with `workhorse-okf-builder`, or set `target_features`"
    );
    Ok([baseline, target])
}

/// Makes the inventory from the baseline, unless there is one.
#[node]
pub(super) fn freeze_surfaces(at: &Paths, dir: &SurveyDir, baseline: &str) -> Result<()> {
    if at.repo_dir.join(dir.inventory()).exists() {
        return Ok(());
    }
    let surfaces = surfaces(at, dir, baseline)
        .with_context(|| format!("cannot use the baseline `{baseline}`; fix it and resume"))?;
    freeze(at, dir, ("baseline", baseline), &surfaces)
}

fn surfaces(at: &Paths, dir: &SurveyDir, baseline: &str) -> Result<Vec<Surface>> {
    let Baseline { entries } = json::from_str(&read_text(&at.repo_dir.join(baseline), 64 * MIB)?)?;
    let mut surfaces = Vec::new();
    for (number, entry) in (1..).zip(entries).filter(|(_, entry)| entry.rewrite_surface != Some(true)) {
        let (area, slug) = (entry.area.trim().to_owned(), entry.slug.trim().to_owned());
        ensure!(!area.is_empty() && !slug.is_empty(), "entry {number} needs an `area` and a `slug`");
        let path = Path::new(baseline).with_file_name(format!("{area}/{slug}.md")).to_string_lossy().into();
        let unit = Unit { path, ..Unit::pending(&format!("{ID_PREFIX}{area}/{slug}"), "legacy-surface") };
        let title = entry.title.filter(|title| !title.trim().is_empty()).unwrap_or_else(|| slug.clone());
        surfaces.push(Surface { unit, area, slug, title, route: entry.route.unwrap_or_default() });
    }
    ensure!(!surfaces.is_empty(), "it lists no legacy surface");
    let clashes = record_clashes(dir, surfaces.iter().map(|surface| surface.unit.id.as_str()));
    ensure!(clashes.is_empty(), "its entries must differ:\n{clashes}");
    Ok(surfaces)
}

/// Writes a backlog item for each gap that nobody owns. The manifest has the owned ones too, for an audit.
#[node]
pub(super) fn emit_gaps(at: &Paths, job: &ParityJob) -> Result<Surveyed> {
    let owners = Owners::read(Layout::resolve(at, &job.backlog, &job.epics_dir)?.book(at)?)?;
    let (mut bullets, mut entries) = (Vec::new(), Vec::new());
    for Unit { id, path, status, .. } in units(at, &job.survey_dir)? {
        let record =
            Record::read(at, &job.survey_dir, &id, ParityJob::RULES).map_err(|bad| anyhow!("{bad}"))?;
        let mut owner = record.existing_owner.unwrap_or_default();
        if status == Status::Assessed && !owner.is_empty() && !owners.has(&owner) {
            warn!(
                "`{id}` gets an item: its record gives the work to `{owner}`, which is no epic, story or other item"
            );
            owner.clear();
        }
        let mut item = String::new();
        if status == Status::Assessed && owner.is_empty() {
            item =
                format!("{ITEM_PREFIX}{}", wide_slug(id.strip_prefix(ID_PREFIX).unwrap_or(&id), "surface"));
            bullets.push(format!("- [{item}] {}", record.descriptions.join(" ")));
        }
        entries.push(
            json!({ "id": id, "path": path, "status": status, "existingOwner": owner, "bullet": item }),
        );
    }
    let results = Results {
        by: "parity-surveyor",
        heading: "## Legacy surfaces missing from the new app",
        bullets,
        source: ("baseline", &job.baseline_inventory),
        units: entries,
    };
    results.write(at, &job.survey_dir, &job.backlog)
}

/// All that can have a gap's work already.
struct Owners {
    book: Book,
    epics: Vec<Epic>,
    backlog: Backlog,
}

impl Owners {
    fn read(book: Book) -> Result<Self> {
        Ok(Self { epics: book.epics(), backlog: Backlog::read(&book)?, book })
    }

    /// Whether `name` is an epic, a story, or an item that is not this survey's own.
    fn has(&self, name: &str) -> bool {
        let story = name.rsplit_once('/').map_or(name, |(_epic, slug)| slug);
        matches!(self.book.epic(name), Ok(Some(_)))
            || self.epics.iter().any(|epic| epic.entry(story).is_some())
            || Quote::parse(name).is_ok_and(|asked| self.has_item(&asked))
    }

    /// An item that has been planned since is known by the seed that quotes it.
    fn has_item(&self, asked: &Quote) -> bool {
        let mut planned = self.epics.iter().flat_map(quotes_of).filter_map(|quote| Quote::parse(&quote).ok());
        let is_ours = |item: &Quote| item.id.as_ref().is_some_and(|id| id.starts_with(ITEM_PREFIX));
        self.backlog.find(asked).is_some_and(|item| !is_ours(&item)) || planned.any(|item| asked.names(&item))
    }
}

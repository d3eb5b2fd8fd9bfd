//! Checks by geometry that the components a page documents really rendered.
//!
//! A manifest says what should be on screen and where, a scan of the browser says what is, and the two
//! are matched one to one by how much their boxes overlap.

mod crop;
mod geometry;
mod record;
#[cfg(feature = "browser")]
mod scan;

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use workhorse_files::{MIB, json, read_text};

pub use self::geometry::Rect;
pub use self::record::{Output, reports_of};
#[cfg(feature = "browser")]
pub use self::scan::{Place, manifest, place_of, scan};

/// What to check.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    /// Names the folder, under the specs root, that keeps the evidence.
    pub slug: String,
    /// Which state of the screen this is.
    pub state: String,
    /// A full-page PNG of that state.
    pub screenshot: PathBuf,
    /// A JSON list of [`Expected`] elements.
    pub manifest: PathBuf,
    /// The saved scan that was replayed, if one was.
    pub regions: Option<PathBuf>,
    /// The browser that was scanned, if one was.
    pub cdp_url: Option<String>,
    /// How to match.
    pub config: Config,
}

/// How to match.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    /// The least intersection over union at which two boxes are the same element.
    pub iou_threshold: f64,
}

/// An element that should be on screen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Expected {
    /// How to find it.
    pub selector: String,
    /// What the book calls it.
    #[serde(default)]
    pub name: Option<String>,
    /// Its ARIA role.
    #[serde(default)]
    pub role: Option<String>,
    /// Where it is.
    pub bbox: Rect,
    /// False if it belongs to another state, and takes no part.
    #[serde(default = "yes")]
    pub visible: bool,
    /// Free text about its condition.
    #[serde(default)]
    pub state: Option<String>,
    /// It is text or layout that no component describes, so it gets no crop.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub layout: bool,
}

/// The rendered elements that share one box.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Region {
    /// Where it is.
    pub bbox: Rect,
    /// The role of the first of them that has one, or inherits one.
    #[serde(default)]
    pub role: Option<String>,
    /// How to find each.
    #[serde(default)]
    pub selectors: Vec<String>,
}

/// What was found for one state of a screen.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// What was checked.
    #[serde(flatten)]
    pub request: Request,
    /// Why each manifest entry that was skipped could not be read.
    pub manifest_errors: Vec<String>,
    /// The verdict and the counts.
    pub summary: Summary,
    /// Expected and rendered.
    pub matched: Vec<Match>,
    /// Expected and not rendered.
    pub missing: Vec<Expected>,
    /// Rendered, with a role, and not expected.
    pub unexpected: Vec<Region>,
    /// Rendered, with no role, and not expected.
    pub unlabeled: Vec<Region>,
}

/// The verdict, and the length of each list of a [`Report`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "see `Report`")]
pub struct Summary {
    pub status: Status,
    pub matched_count: usize,
    pub missing_count: usize,
    pub unexpected_count: usize,
    pub unlabeled_count: usize,
}

/// Whether the manifest and the screen agree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Nothing is left over on either side.
    Clean,
    /// Something is, or an entry that should be on screen could not be read.
    Disagreements,
}

/// An expected element and the region that it is.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Match {
    /// The manifest's entry.
    pub dom: Expected,
    /// What rendered.
    pub region: Region,
    /// How well their boxes agree, from 0 to 1.
    pub iou: f64,
    /// Its picture, from the evidence folder.
    pub crop: Option<String>,
}

/// Why a screen could not be vetted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is not what it must be.
    #[error("cannot use `{}`: {why}", path.display())]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    Unusable { path: PathBuf, why: String },
    /// A slug or a state is no plain name.
    #[error(transparent)]
    Book(#[from] ostler::Error),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Report {
    /// Matches the request's manifest with what was observed.
    pub fn new(request: Request, observed: &[Region]) -> Result<Self, Error> {
        let (mut expected, mut manifest_errors) = (Vec::new(), Vec::new());
        let mut all_checked = true;
        for (n, entry) in read_json::<Vec<Value>>(&request.manifest)?.iter().enumerate() {
            match Expected::deserialize(entry) {
                Ok(entry) => expected.extend(entry.visible.then_some(entry)),
                Err(why) => {
                    all_checked &= entry.get("visible") == Some(&Value::Bool(false));
                    manifest_errors.push(format!("entry {n}: {why}"));
                }
            }
        }

        let wanted: Vec<_> = expected.iter().map(|entry| entry.bbox).collect();
        let seen: Vec<_> = observed.iter().map(|region| region.bbox).collect();
        let partners = geometry::pair(&wanted, &seen, request.config.iou_threshold);
        let mut leftover: Vec<_> = observed.iter().cloned().map(Some).collect();
        let (mut matched, mut missing) = (Vec::new(), Vec::new());
        for (dom, partner) in expected.into_iter().zip(partners) {
            match partner.and_then(|at| leftover[at].take()) {
                Some(region) => {
                    matched.push(Match { iou: dom.bbox.iou(region.bbox), dom, region, crop: None });
                }
                None => missing.push(dom),
            }
        }
        let has_role = |region: &Region| region.role.as_ref().is_some_and(|role| !role.is_empty());
        let (unexpected, unlabeled): (Vec<_>, Vec<_>) = leftover.into_iter().flatten().partition(has_role);

        let is_clean = all_checked && missing.is_empty() && unexpected.is_empty() && unlabeled.is_empty();
        let summary = Summary {
            status: if is_clean { Status::Clean } else { Status::Disagreements },
            matched_count: matched.len(),
            missing_count: missing.len(),
            unexpected_count: unexpected.len(),
            unlabeled_count: unlabeled.len(),
        };
        Ok(Self { request, manifest_errors, summary, matched, missing, unexpected, unlabeled })
    }

    /// The verdict and the counts, then a line for each thing left over or skipped.
    pub fn lines(&self) -> Vec<String> {
        let Summary { status, matched_count, missing_count, unexpected_count, unlabeled_count } =
            self.summary;
        let status = if status == Status::Clean { "clean" } else { "disagreements" };
        let mut lines = vec![format!(
            "{status}: {matched_count} matched, {missing_count} missing, {unexpected_count} unexpected, \
             {unlabeled_count} unlabeled"
        )];
        lines.extend(self.missing.iter().map(|entry| format!("missing: `{}`", entry.label())));
        for (what, regions) in [("unexpected", &self.unexpected), ("unlabeled", &self.unlabeled)] {
            lines.extend(regions.iter().map(|Region { bbox, role, selectors }| {
                let (role, selector) =
                    (role.as_deref().unwrap_or("box"), selectors.last().map_or("", String::as_str));
                format!("{what}: {role} at {bbox}, `{selector}`")
            }));
        }
        lines.extend(self.manifest_errors.iter().map(|why| format!("skipped in the manifest: {why}")));
        lines
    }
}

impl Expected {
    /// Its name, or else its selector.
    pub fn label(&self) -> &str {
        self.given_name().unwrap_or(&self.selector)
    }

    fn given_name(&self) -> Option<&str> {
        self.name.as_deref().filter(|name| !name.is_empty())
    }
}

impl Region {
    /// Reads a saved scan.
    pub fn read_all(path: &Path) -> Result<Vec<Self>, Error> {
        read_json(path)
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    json::from_str(&read_text(path, 64 * MIB)?).map_err(|why| unusable(path, &why))
}

fn unusable(path: &Path, why: &dyn std::fmt::Display) -> Error {
    Error::Unusable { path: path.to_owned(), why: why.to_string() }
}

fn yes() -> bool {
    true
}

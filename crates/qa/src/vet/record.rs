//! The evidence that a vet leaves: its scan, its report, the crops, and `vet.md` over all states.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use ostler::Paths;
use ostler::markdown::{Document, Edit, SIZE_LIMIT, one_line};
use ostler::paths::checked_name;
use serde_json::{Map, Value, json};
use workhorse_files::{json, read_text_if_present, replace, yaml};

use super::crop::Screenshot;
use super::{Error, Region, Report, Status, read_json, unusable};
use crate::text::file_stem;

/// The files of one vet, ready to be written.
#[derive(Debug)]
pub struct Output {
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl Output {
    /// Cuts the crops and notes them in `report`. Nothing is written yet.
    pub fn plan(paths: &Paths, report: &mut Report, observed: &[Region]) -> Result<Self, Error> {
        let folder = paths.spec_dir(&report.request.slug)?;
        let prefix = format!("vet/{}", checked_name(&report.request.state)?);
        let screenshot = Screenshot::read(&report.request.screenshot)?;
        let (mut files, mut names) = (Vec::new(), HashSet::new());
        let mut cut = |name: String, area| -> Result<_, Error> {
            let Some(picture) = screenshot.crop(area).map_err(io::Error::from)? else { return Ok(None) };
            let mut file = format!("{prefix}-{name}.png");
            if !names.insert(name.to_lowercase()) {
                file = format!("{prefix}-{name}-{}.png", files.len());
            }
            files.push((folder.join(&file), picture));
            Ok(Some(file))
        };
        for (n, pair) in report.matched.iter_mut().enumerate().filter(|(_, pair)| !pair.dom.layout) {
            let name = pair.dom.given_name().map_or_else(|| format!("component-{n}"), file_stem);
            pair.crop = cut(name, pair.region.bbox)?;
        }
        for (n, region) in report.unlabeled.iter().enumerate() {
            cut(format!("residual-{n}"), region.bbox)?;
        }

        // The evidence is committed, so it names no place outside the repository if it can help it.
        let request = &mut report.request;
        for file in [&mut request.screenshot, &mut request.manifest].into_iter().chain(&mut request.regions) {
            *file = paths.relative(fs_err::canonicalize(&file)?).into();
        }
        let (report_file, index) = (format!("{prefix}-report.json"), folder.join("vet.md"));
        let scan = json::to_string(observed).map_err(io::Error::from)?;
        files.push((folder.join(format!("{prefix}-regions.json")), scan.into()));
        files.push((folder.join(&report_file), json::to_string(report).map_err(io::Error::from)?.into()));
        let text = updated_index(&index, report, &report_file)?;
        files.push((index, text.into()));
        Ok(Self { files })
    }

    /// Where each file goes.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(path, _)| path.as_path())
    }

    /// Writes them, `vet.md` last, so that it never names a report that is not there.
    pub fn write(&self) -> io::Result<()> {
        self.files.iter().try_for_each(|(path, content)| replace(path, content))
    }
}

/// The reports that a `vet.md` names and that can be read. A file that is no such index has none.
pub fn reports_of(index: &Path) -> Vec<Report> {
    let Ok((front, _)) = read_index(index) else { return Vec::new() };
    let states = front.get("states").and_then(Value::as_object).into_iter().flat_map(Map::values);
    states.filter_map(|state| read_json(&index.with_file_name(state["report"].as_str()?)).ok()).collect()
}

/// The text of `vet.md` with this state's entry and section in place of any earlier ones.
fn updated_index(index: &Path, report: &Report, report_file: &str) -> Result<String, Error> {
    let (slug, state) = (&report.request.slug, one_line(&report.request.state));
    let (mut front, body) = read_index(index)?;
    let mut states = front.get("states").and_then(Value::as_object).cloned().unwrap_or_default();
    let mut entry = json!(report.summary);
    entry["report"] = report_file.into();
    states.insert(state.clone(), entry);
    let is_clean = states.values().all(|entry| entry["status"] == json!(Status::Clean));
    let overall = if is_clean { Status::Clean } else { Status::Disagreements };
    let ours = [
        ("type", json!("spec.vet")),
        ("slug", json!(slug)),
        ("status", json!(overall)),
        ("states", json!(states)),
    ];
    front.extend(ours.map(|(key, value)| (key.to_owned(), value)));

    let body = if body.trim().is_empty() { format!("# Vet: {}\n", one_line(slug)) } else { body };
    let body = Document::parse(body).map_err(|why| unusable(index, &why))?;
    let title = format!("State: {state}");
    let facts =
        [format!("screenshot: `{}`", report.request.screenshot.display())].into_iter().chain(report.lines());
    let section =
        format!("## {title}\n\n- {}", facts.map(|fact| one_line(&fact)).collect::<Vec<_>>().join("\n- "));
    let edit = match body.walk_sections().find(|section| section.title == title) {
        Some(old) => Edit::replace(old.span.clone(), section + "\n\n"),
        None => body.append(&section),
    };
    let front = yaml::to_string(&front).map_err(|why| unusable(index, &why))?;
    Ok(format!("---\n{front}---\n{}\n", body.edited([edit]).trim_end()))
}

/// The front matter and the body; both empty if there is no such file.
fn read_index(index: &Path) -> Result<(Map<String, Value>, String), Error> {
    let text = read_text_if_present(index, SIZE_LIMIT)?.unwrap_or_default();
    let document = Document::parse(text).map_err(|why| unusable(index, &why))?;
    let fenced = document.text().strip_suffix(document.body()).unwrap_or_default();
    let lines: Vec<_> = fenced.trim_end().lines().collect();
    let front: Option<_> = match &lines[..] {
        [_, inside @ .., _] => yaml::from_str(&inside.join("\n")).map_err(|why| unusable(index, &why))?,
        _ => None,
    };
    Ok((front.unwrap_or_default(), document.body().to_owned()))
}

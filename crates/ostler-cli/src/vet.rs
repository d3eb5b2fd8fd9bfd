//! `vet`: whether what a page documents really rendered.

use std::path::PathBuf;

use clap::Args;
use workhorse_qa::browser::Page;
use workhorse_qa::vet::{Config, Output, Region, Report, Request, Status, scan};

use crate::context::{Context, Outcome, verdict};

/// Match a manifest of expected elements with what a browser shows; exit 1 if they disagree
#[derive(Args)]
pub(crate) struct Vet {
    /// A full-page PNG of the screen, to cut the crops from
    screenshot: PathBuf,
    /// The expected elements, as `ostler browse manifest` writes them
    #[arg(long, value_name = "FILE")]
    manifest: PathBuf,
    /// Scan the browser at this address
    #[arg(long, value_name = "URL", required_unless_present = "regions", conflicts_with = "regions")]
    cdp_url: Option<String>,
    /// Replay a saved scan
    #[arg(long, value_name = "FILE")]
    regions: Option<PathBuf>,
    /// The folder, under the specs root, that keeps the evidence
    #[arg(long)]
    slug: String,
    /// Which state of the screen this is
    #[arg(long, default_value = "default")]
    state: String,
    /// The least overlap, above 0 and up to 1, at which two boxes are the same element
    #[arg(long, value_name = "RATIO", default_value_t = 0.5, value_parser = ratio)]
    iou_threshold: f64,
    /// Write the evidence, instead of only naming its files
    #[arg(long)]
    write: bool,
}

impl Vet {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let Self { screenshot, manifest, cdp_url, regions, slug, state, iou_threshold, write } = self;
        let paths = cx.book()?.paths();
        let observed = match &regions {
            Some(file) => Region::read_all(file)?,
            None => scan(&mut Page::all(cdp_url.as_deref().unwrap_or_default())?)?,
        };
        let request =
            Request { slug, state, screenshot, manifest, regions, cdp_url, config: Config { iou_threshold } };
        let mut report = Report::new(request, &observed)?;
        let output = Output::plan(paths, &mut report, &observed)?;
        if write {
            output.write()?;
        }
        cx.report(&report, || {
            let verb = if write { "wrote" } else { "would write" };
            output
                .paths()
                .map(|file| format!("{verb} {}", paths.relative(file)))
                .chain(report.lines())
                .collect()
        })?;
        Ok(verdict(report.summary.status == Status::Clean))
    }
}

fn ratio(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|ratio| *ratio > 0.0 && *ratio <= 1.0).ok_or("give a number above 0 and up to 1")
}

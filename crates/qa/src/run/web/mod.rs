//! The browser driver: one Chromium for a target, and a fresh context for each scenario.

mod product;
mod visit;

use std::path::Path;
use std::time::Duration;

use workhorse_process::Child;

use self::product::Product;
use self::visit::Visit;
use super::context::{Context, Halt};
use super::drivers::Drive;
use super::record::Record;
use crate::browser::{self, Page, Screencast};
use crate::evidence::{Artifact, Video};
use crate::host::Mark;
use crate::plan::{Body, BrowserTarget, Scenario, UiAction};
use crate::text::{file_stem, last_lines};

pub(super) struct Web<'a> {
    target: &'a BrowserTarget,
    /// Started for the first scenario that has actions.
    browser: Option<Browser>,
    can_record: bool,
}

struct Browser {
    cdp_url: String,
    // In this order, so that the process is gone before its folder is removed.
    _process: Child,
    _profile: tempfile::TempDir,
}

impl From<browser::Error> for Halt {
    fn from(error: browser::Error) -> Self {
        match error {
            browser::Error::Page(why) => Self::Fault(why),
            browser::Error::Browser(why) => Self::Blocked(why),
            browser::Error::Interrupted(_) => Self::Interrupted,
        }
    }
}

impl<'a> Web<'a> {
    pub(super) fn new(cx: &Context, target: &'a BrowserTarget) -> Self {
        Self { target, browser: None, can_record: cx.host.runner.find("ffmpeg").is_some() }
    }

    fn cdp_url(&mut self, cx: &mut Context, name: &str) -> Result<String, Halt> {
        if let Some(browser) = &self.browser {
            return Ok(browser.cdp_url.clone());
        }
        if !self.can_record {
            cx.notes.push(format!(
                "target `{name}` has a screenshot per action and no video, as `ffmpeg` is not installed"
            ));
        }
        let profile = tempfile::tempdir()?;
        let log = profile.path().join("browser.log");
        let (process, cdp_url) =
            browser::start(cx.host, profile.path(), &log, |exec| Mark::of(cx.spec.dir()).on(exec))?;
        self.browser = Some(Browser { cdp_url: cdp_url.clone(), _process: process, _profile: profile });
        Ok(cdp_url)
    }

    fn visit(&mut self, cx: &mut Context, scenario: &Scenario, actions: &[UiAction]) -> Result<(), Halt> {
        let (target, name) = (self.target, scenario.target.as_str());
        let mut page = Page::fresh(&self.cdp_url(cx, name)?, target.viewport, &target.permissions)?;
        for (_, secret) in &cx.secrets {
            page.mask(secret.expose())?;
        }
        let began = cx.ledger.offset_ms();
        if self.can_record {
            page.record(target.recording.fps)?;
            cx.ledger.log(&Record::VideoStart { target: name })?;
        }
        let base_url = cx.tokens.expand(&target.base_url);
        let product = Product::new(&base_url, actions);
        Visit::new(cx, &mut page, scenario, product, base_url, !self.can_record).perform(actions)?;

        let Some(screencast) = page.recording() else { return Ok(()) };
        drop(page);
        match self.keep_video(cx, scenario, screencast, began) {
            Err(Halt::Fault(why)) if !target.recording.required => {
                cx.notes.push(format!("scenario `{}`: {why}", scenario.id));
            }
            other => other?,
        }
        Ok(cx.ledger.log(&Record::VideoStop { target: name })?)
    }

    fn keep_video(
        &self,
        cx: &mut Context,
        scenario: &Scenario,
        mut screencast: Screencast,
        began: u64,
    ) -> Result<(), Halt> {
        let (name, ended) = (format!("qa/videos/{}.mp4", file_stem(&scenario.id)), cx.ledger.offset_ms());
        let (width, height) =
            (self.target.viewport.0.next_multiple_of(2), self.target.viewport.1.next_multiple_of(2));
        fs_err::create_dir_all(cx.spec.join("qa/videos"))?;
        let ffmpeg = screencast.encode(&cx.host.runner, (width, height), &cx.spec.join(&name))?;
        let output = cx.own(ffmpeg).run(Duration::from_mins(10))?;
        if !output.success() || !cx.spec.join(&name).metadata().is_ok_and(|file| file.len() > 0) {
            return Err(Halt::Fault(format!(
                "no video was made; ffmpeg {}: {}",
                output.exit,
                output.tail(500)
            )));
        }
        let video = Video {
            mode: "viewport".to_owned(),
            duration_seconds: (screencast.length().as_secs_f64() * 100.0).round() / 100.0,
            width,
            height,
            fps: self.target.recording.fps.into(),
            action_start_offset_ms: began,
            action_end_offset_ms: ended,
        };
        Ok(cx.ledger.keep(Artifact { video: Some(video), ..Artifact::new(name, "video").of(scenario) })?)
    }
}

impl Drive for Web<'_> {
    fn run(&mut self, cx: &mut Context, scenario: &Scenario) -> Result<(), Halt> {
        match &scenario.body {
            Body::Ui(actions) => self.visit(cx, scenario, actions).inspect_err(|_| self.browser = None),
            Body::TestFile { file, name } => own_test(cx, scenario, file, name.as_deref()),
            Body::Commands(_) | Body::MaestroFlow(_) => Ok(()),
        }
    }
}

/// Runs one of the repository's own Playwright tests as one assertion.
fn own_test(cx: &mut Context, scenario: &Scenario, file: &Path, name: Option<&str>) -> Result<(), Halt> {
    if let Some(why) = name.and_then(|name| cx.tokens.emptied(name)) {
        return Ok(cx.ledger.assert(scenario, 1, "test_file", false, &why)?);
    }
    let file = file.strip_prefix(cx.spec.repo()).unwrap_or(file);
    let play = |pattern: Option<&str>| {
        let npx = cx.exec("npx").env("npm_config_yes", "false").args(["playwright", "test"]).arg(file);
        let only = pattern.into_iter().flat_map(|pattern| ["--grep", pattern]);
        npx.args(only).merged().run(scenario.timeout)
    };
    let name = name.map(|name| cx.tokens.expand(name));
    // Playwright reads `/…/` as a pattern with flags.
    let literal = name.as_deref().map(|name| regex::escape(name).replace('/', r"\/"));
    let mut output = play(literal.as_deref())?;
    // A name that no test has may be a pattern.
    if literal != name && !output.success() && output.stdout.text().contains("No tests found") {
        output = play(name.as_deref())?;
    }

    let (ok, said) = (output.success(), cx.ledger.redact(&output.stdout.text()));
    let log = Artifact::new(format!("qa/traces/{}-playwright.log", file_stem(&scenario.id)), "test-output");
    cx.ledger.save(log.of(scenario), said.as_bytes())?;
    cx.ledger.action(&Record::Action {
        scenario: &scenario.id,
        action: 1,
        id: None,
        operation: "test_file",
        locator: None,
        ok,
    })?;
    // Playwright exits 0 when the only test that matched was skipped.
    let ran =
        crate::text::pattern!(r"\b[1-9]\d* (passed|flaky)\b").is_match(&said) || !said.contains(" skipped");
    let label = format!(
        "`{}` {}: {}",
        file.display(),
        output.exit,
        last_lines(&said, if ok { 2 } else { 15 }).trim()
    );
    Ok(cx.ledger.assert(scenario, 1, "test_file", ok && ran, &label)?)
}

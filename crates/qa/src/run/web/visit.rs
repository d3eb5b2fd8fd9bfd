//! One scenario's actions in one tab, and the traces that they leave.

use serde::Serialize;

use super::product::Product;
use crate::browser::{Error, Page};
use crate::evidence::Artifact;
use crate::http;
use crate::plan::{Op, Scenario, UiAction, UrlCheck};
use crate::run::context::{Context, Halt};
use crate::run::record::Record;
use crate::text::{file_stem, first_chars};

pub(super) struct Visit<'a, 'run> {
    cx: &'a mut Context<'run>,
    page: &'a mut Page,
    scenario: &'a Scenario,
    product: Product,
    stem: String,
    base_url: String,
    shoot_each: bool,
}

/// One action in `qa/traces/<scenario>.json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Traced {
    action: u32,
    operation: String,
    locator: Option<String>,
    /// Where the page was afterwards.
    url: Option<String>,
    start_ms: u64,
    duration_ms: u64,
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    screenshot: Option<String>,
}

/// A file that an action captured.
struct Capture {
    name: String,
    kind: &'static str,
    content: Vec<u8>,
}

impl<'a, 'run> Visit<'a, 'run> {
    pub(super) fn new(
        cx: &'a mut Context<'run>,
        page: &'a mut Page,
        scenario: &'a Scenario,
        product: Product,
        base_url: String,
        shoot_each: bool,
    ) -> Self {
        Self { cx, page, scenario, product, stem: file_stem(&scenario.id), base_url, shoot_each }
    }

    /// Performs the actions up to the first that fails.
    pub(super) fn perform(mut self, actions: &[UiAction]) -> Result<(), Halt> {
        let mut trace: Vec<Traced> = Vec::new();
        let mut ended = Ok(());
        for (n, action) in (1..).zip(actions) {
            ended = self.action(n, action).map(|traced| trace.push(traced));
            if ended.is_err() || trace.last().is_some_and(|traced| traced.error.is_some()) {
                break;
            }
        }
        if let Some(errors) = self
            .page
            .diagnostics()
            .server_errors()
            .filter(|_| trace.iter().all(|traced| traced.error.is_none()))
        {
            self.cx.notes.push(format!("in scenario `{}`, {errors}", self.scenario.id));
        }
        let file = |end: &str, kind| {
            Artifact::new(format!("qa/traces/{}{end}.json", self.stem), kind).of(self.scenario)
        };
        self.cx.ledger.save_json(
            file("", "browser-trace"),
            &serde_json::json!({"scenario": self.scenario.id, "actions": trace}),
        )?;
        self.cx.ledger.save_json(file("-diagnostics", "browser-diagnostics"), self.page.diagnostics())?;
        ended
    }

    fn action(&mut self, n: u32, action: &UiAction) -> Result<Traced, Halt> {
        let (start_ms, mut unusable) = (self.cx.ledger.offset_ms(), None::<String>);
        let op = action.op.map(|text| {
            unusable = unusable.take().or_else(|| self.cx.unusable(text));
            self.cx.tokens.expand(text)
        });
        let unusable = unusable.or_else(|| action.op.emptied(&self.cx.tokens));
        self.page.set_timeout(action.timeout);
        let (captured, error) = match unusable.map_or_else(|| self.apply(n, &op), |why| Err(Error::Page(why)))
        {
            Ok(captured) => (captured, None),
            Err(Error::Page(why)) => (None, Some(why)),
            Err(other) => return Err(other.into()),
        };
        let error = match (error, self.page.uncaught_error()) {
            (error, None) => error,
            (error, Some(thrown)) => {
                let thrown = self.cx.ledger.redact(&thrown);
                let thrown =
                    format!("the page threw an error that nothing caught: {}", first_chars(&thrown, 1000));
                Some(error.map_or_else(|| thrown.clone(), |why| format!("{why}; {thrown}")))
            }
        };
        let duration_ms = self.cx.ledger.offset_ms().saturating_sub(start_ms);

        let mut screenshot = captured.map(|capture| self.keep(capture)).transpose()?.flatten();
        if screenshot.is_none() && (error.is_some() || self.shoot_each) {
            let name = format!("{}-{n}", if error.is_some() { "failure" } else { "step" });
            // A page too broken to draw must not hide the failure that it caused.
            screenshot =
                self.screenshot(&name, true).ok().map(|capture| self.keep(capture)).transpose()?.flatten();
        }

        let (scenario, operation, locator) =
            (self.scenario, action.name.as_str(), op.locator().map(ToString::to_string));
        let (id, ok) = (action.id.as_deref(), error.is_none());
        self.cx.ledger.action(&Record::Action {
            scenario: &scenario.id,
            action: n,
            id,
            operation,
            locator: locator.clone(),
            ok,
        })?;
        if op.asserts() || !ok {
            let what =
                [op.asserts().then_some("expect"), Some(operation), locator.as_deref()].into_iter().flatten();
            let behind =
                self.page.diagnostics().server_errors().filter(|_| !ok).map(|errors| format!(" ({errors})"));
            let why = error
                .as_ref()
                .map(|why| format!(": {why}"))
                .or_else(|| op.expected().map(|value| format!(": `{value}`")));
            let label = [Some(what.collect::<Vec<_>>().join(" ")), why, behind]
                .into_iter()
                .flatten()
                .collect::<String>();
            self.cx.ledger.assert(scenario, n, operation, ok, &label)?;
        }
        let (url, outcome) = (self.page.url().ok(), if ok { "passed" } else { "failed" });
        Ok(Traced {
            action: n,
            operation: operation.to_owned(),
            locator,
            url,
            start_ms,
            duration_ms,
            outcome,
            error,
            screenshot,
        })
    }

    fn apply(&mut self, n: u32, op: &Op) -> Result<Option<Capture>, Error> {
        let page = &mut *self.page;
        let named = |name: &Option<String>| {
            name.as_deref().map_or(n.to_string(), |name| file_stem(name.trim_end_matches(".png")))
        };
        let text = |name, kind, content: String| {
            Ok(Some(Capture {
                name: format!("qa/traces/{}-{}.{kind}.txt", self.stem, named(name)),
                kind,
                content: content.into(),
            }))
        };
        match op {
            Op::Goto(url) => {
                let url = http::join(&self.base_url, url);
                page.goto(&url)?;
                self.product.visited(&url);
            }
            Op::Reload => page.reload()?,
            Op::Back => page.back()?,
            Op::Click(at) => page.click(at)?,
            Op::Fill(at, value) => {
                if self.cx.ledger.redact(value) != *value {
                    page.mask(value)?;
                }
                page.fill(at, value)?;
            }
            Op::Clear(at) => page.fill(at, "")?,
            Op::Select(at, option) => page.select(at, option)?,
            Op::Press(at, key) => page.press(at.as_ref(), key)?,
            Op::WaitFor(at, presence) => page.wait_for(at, *presence)?,
            Op::WaitForResponse(part) => page.wait_for_response(part)?,
            Op::WaitForIdle => page.wait_for_idle()?,
            Op::Expect(at, check) => page.assert(at, check)?,
            Op::ExpectUrl(UrlCheck::Is(url)) => {
                page.expect_url(&UrlCheck::Is(http::join(&self.base_url, url)))?;
            }
            Op::ExpectUrl(check) => page.expect_url(check)?,
            Op::Screenshot { name, full_page } => return self.screenshot(&named(name), *full_page).map(Some),
            Op::BodyText { name } => {
                return text(name, "body-text", page.evaluate("document.body?.innerText ?? ''")?);
            }
            Op::Snapshot { name } => {
                let lines: Vec<_> = page.snapshot()?.iter().map(ToString::to_string).collect();
                return text(name, "accessibility-snapshot", lines.join("\n") + "\n");
            }
            Op::Launch { .. } => {}
        }
        if op.asserts() {
            self.product.vouch(page, op)?;
        }
        Ok(None)
    }

    fn screenshot(&mut self, name: &str, full_page: bool) -> Result<Capture, Error> {
        Ok(Capture {
            name: format!("qa/screenshots/{}-{name}.png", self.stem),
            kind: "screenshot",
            content: self.page.screenshot(full_page)?,
        })
    }

    /// Saves a capture, and gives its name if it is a screenshot.
    fn keep(&mut self, Capture { name, kind, content }: Capture) -> Result<Option<String>, Halt> {
        let artifact = Artifact::new(&name, kind).of(self.scenario);
        if kind != "screenshot" {
            return Ok(self.cx.ledger.save(artifact, &content).map(|()| None)?);
        }
        workhorse_files::replace(&self.cx.spec.join(&name), content)?;
        Ok(self.cx.ledger.keep(artifact).map(|()| Some(name))?)
    }
}

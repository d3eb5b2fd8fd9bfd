//! One tab: opening it, calling it, waiting on it and moving it about.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::browser::{
    PermissionDescriptor, PermissionSetting, SetPermissionParams,
};
use chromiumoxide::cdp::browser_protocol::emulation::{
    SetDeviceMetricsOverrideParams, SetFocusEmulationEnabledParams,
};
use chromiumoxide::cdp::browser_protocol::page::{
    self, CaptureScreenshotFormat, CaptureScreenshotParams, Viewport,
};
use chromiumoxide::cdp::browser_protocol::{network, target};
use chromiumoxide::cdp::js_protocol::runtime;
use chromiumoxide::types::{Message, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::link::Link;
use super::watch::{Diagnostics, Watch};
use super::{Error, Screencast};

/// However short an action's timeout, one call gets this long: a busy machine is not a broken page.
const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// The tallest screenshot that Chromium draws reliably.
const TALLEST: f64 = 16_384.0;

/// One tab of a browser. Dropping it leaves an [attached](Self::attach) tab open.
pub struct Page {
    link: Link,
    pub(super) watch: Watch,
    pub(super) screencast: Option<Screencast>,
    pub(super) masked: Vec<String>,
    timeout: Duration,
}

impl Page {
    /// The browser's first tab, opening one if it has none.
    pub fn attach(cdp_url: &str) -> Result<Self, Error> {
        let mut page = Self::connect(cdp_url)?;
        let tab = match page.tabs()?.into_iter().next() {
            Some(tab) => tab,
            None => page.call(&target::CreateTargetParams::new("about:blank"))?.target_id,
        };
        page.enter(tab)
    }

    /// Every open tab.
    pub fn all(cdp_url: &str) -> Result<Vec<Self>, Error> {
        Self::connect(cdp_url)?.tabs()?.into_iter().map(|tab| Self::connect(cdp_url)?.enter(tab)).collect()
    }

    /// A tab that shares no cookies or storage with any other, and closes when it is dropped.
    pub fn fresh(cdp_url: &str, (width, height): (u32, u32), permissions: &[String]) -> Result<Self, Error> {
        let mut page = Self::connect(cdp_url)?;
        let isolated =
            target::CreateBrowserContextParams { dispose_on_detach: Some(true), ..Default::default() };
        let browser_context_id = Some(page.call(&isolated)?.browser_context_id);
        for name in permissions {
            let grant = SetPermissionParams::new(PermissionDescriptor::new(name), PermissionSetting::Granted);
            page.call(&SetPermissionParams { browser_context_id: browser_context_id.clone(), ..grant })
                .map_err(|error| match error {
                    Error::Page(why) => {
                        Error::Page(format!("the permission `{name}` cannot be granted: {why}"))
                    }
                    other => other,
                })?;
        }
        let tab = page.call(&target::CreateTargetParams {
            browser_context_id,
            ..target::CreateTargetParams::new("about:blank")
        })?;
        let mut page = page.enter(tab.target_id)?;
        page.call(&SetDeviceMetricsOverrideParams::new(width, height, 1.0, false))?;
        Ok(page)
    }

    fn connect(cdp_url: &str) -> Result<Self, Error> {
        Ok(Self {
            link: Link::connect(cdp_url)?,
            watch: Watch::default(),
            screencast: None,
            masked: Vec::new(),
            timeout: CALL_TIMEOUT,
        })
    }

    fn tabs(&mut self) -> Result<Vec<target::TargetId>, Error> {
        let all: Value = self.call_as(&target::GetTargetsParams::default())?;
        let tabs =
            all["targetInfos"].as_array().into_iter().flatten().filter(|target| target["type"] == "page");
        Ok(tabs.filter_map(|tab| Some(target::TargetId::new(tab["targetId"].as_str()?))).collect())
    }

    fn enter(mut self, tab: target::TargetId) -> Result<Self, Error> {
        // A tab and its main frame have the same id.
        self.watch.main_frame.clone_from(tab.inner());
        self.link.session = Some(
            self.call(&target::AttachToTargetParams { target_id: tab, flatten: Some(true) })?.session_id,
        );
        self.call(&page::EnableParams::default())?;
        self.call(&runtime::EnableParams::default())?;
        self.call(&network::EnableParams::default())?;
        self.call(&SetFocusEmulationEnabledParams::new(true))?;
        Ok(self)
    }

    /// Sets how long each later action waits for the page. It starts at 30 seconds.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    pub(crate) fn diagnostics(&self) -> &Diagnostics {
        &self.watch.diagnostics
    }

    /// The first uncaught error so far, once the page has done the work that it had queued.
    pub(crate) fn uncaught_error(&mut self) -> Option<String> {
        // A page that is being left cannot answer, and its errors have been told by then.
        let _ = self.evaluate::<Value>("new Promise(done => setTimeout(() => setTimeout(done)))");
        self.watch.uncaught.clone()
    }

    pub(crate) fn call<C: Command>(&mut self, command: &C) -> Result<C::Response, Error> {
        self.call_as(command)
    }

    /// As [`Self::call`], reading only what `R` asks for.
    pub(crate) fn call_as<R: DeserializeOwned>(&mut self, command: &impl Command) -> Result<R, Error> {
        let (id, began) = (self.link.send(command)?, Instant::now());
        while began.elapsed() < self.timeout.max(CALL_TIMEOUT) {
            match self.pump()? {
                Some(Response { id: answered, error: Some(error), .. }) if answered == id => {
                    return Err(Error::Page(error.message));
                }
                Some(Response { id: answered, result, .. }) if answered == id => {
                    let unreadable = |why| {
                        Error::Browser(format!(
                            "the answer to `{}` is unreadable: {why}",
                            command.identifier()
                        ))
                    };
                    return serde_json::from_value(result.unwrap_or_default()).map_err(unreadable);
                }
                _ => {}
            }
        }
        Err(Error::Page("the page does not respond".to_owned()))
    }

    /// Handles the next event, or returns the next answer.
    fn pump(&mut self) -> Result<Option<Response>, Error> {
        let event = match self.link.receive()? {
            Some(Message::Event(event)) => event,
            Some(Message::Response(response)) => return Ok(Some(response)),
            None => return Ok(None),
        };
        self.watch.see(&event.method, &event.params);
        match &*event.method {
            // An open dialog stops the page until someone answers it.
            "Page.javascriptDialogOpening" => {
                self.link.send(&page::HandleJavaScriptDialogParams::new(true))?;
            }
            "Page.screencastFrame" => {
                self.link.send(&page::ScreencastFrameAckParams::new(
                    event.params["sessionId"].as_i64().unwrap_or(0),
                ))?;
                if let (Some(screencast), Ok(jpeg)) = (&mut self.screencast, image(&event.params)) {
                    screencast.add(&jpeg);
                }
            }
            _ => {}
        }
        Ok(None)
    }

    /// Tries until `attempt` stops failing with [`Error::Page`], or the timeout passes.
    pub(super) fn until<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let began = Instant::now();
        loop {
            let is_last = began.elapsed() >= self.timeout;
            match attempt(self) {
                Err(Error::Page(_)) if !is_last => {}
                other => return other,
            }
            let waiting = Instant::now();
            while waiting.elapsed() < Duration::from_millis(75) {
                self.pump()?;
            }
        }
    }

    /// Evaluates a JavaScript expression in the page, awaiting it, and gives its value.
    pub fn evaluate<T: DeserializeOwned>(&mut self, expression: &str) -> Result<T, Error> {
        let call = runtime::EvaluateParams {
            return_by_value: Some(true),
            await_promise: Some(true),
            ..runtime::EvaluateParams::new(expression)
        };
        value_of(self.call_as(&call)?)
    }

    /// The page's address.
    pub fn url(&mut self) -> Result<String, Error> {
        self.evaluate("location.href")
    }

    /// Opens an address and waits until it has loaded.
    pub fn goto(&mut self, url: &str) -> Result<(), Error> {
        self.watch.answered.clear();
        match self.call(&page::NavigateParams::new(url))?.error_text.filter(|why| !why.is_empty()) {
            Some(why) => Err(Error::Page(format!("`{url}` did not load: {why}"))),
            None => self.until(Self::is_loaded),
        }
    }

    pub(crate) fn reload(&mut self) -> Result<(), Error> {
        self.travel(&page::ReloadParams::default())
    }

    pub(crate) fn back(&mut self) -> Result<(), Error> {
        let history: Value = self.call_as(&page::GetNavigationHistoryParams::default())?;
        let before =
            history["currentIndex"].as_u64().and_then(|now| usize::try_from(now).ok()?.checked_sub(1));
        let entry = before.and_then(|at| history["entries"][at]["id"].as_i64());
        self.travel(&page::NavigateToHistoryEntryParams::new(
            entry.ok_or_else(|| Error::Page("there is no page to go back to".to_owned()))?,
        ))
    }

    fn travel(&mut self, command: &impl Command) -> Result<(), Error> {
        let arrivals = self.watch.arrivals;
        self.watch.answered.clear();
        self.call(command)?;
        self.until(|page| {
            require(page.watch.arrivals > arrivals, || "the page did not start to load".to_owned())
        })?;
        self.until(Self::is_loaded)
    }

    fn is_loaded(&mut self) -> Result<(), Error> {
        let complete: bool = self.evaluate("document.readyState === 'complete'")?;
        require(complete && !self.watch.leaving, || "the page did not finish loading".to_owned())
    }

    /// Does what a user would, and if that leads to another page, waits for it, so that the next action does not
    /// look at the old one.
    pub(super) fn as_user(&mut self, act: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        let arrivals = self.watch.arrivals;
        self.watch.answered.clear();
        act(self)?;
        self.until(|page| page.evaluate::<Value>("new Promise(done => setTimeout(done))"))?;
        if self.watch.leaving || self.watch.arrivals > arrivals {
            self.until(Self::is_loaded)
        } else {
            Ok(())
        }
    }

    /// Waits for an answer, to the last thing that a user did, from an address holding `part`.
    pub(crate) fn wait_for_response(&mut self, part: &str) -> Result<(), Error> {
        self.until(|page| {
            require(page.watch.answered.iter().any(|url| url.contains(part)), || {
                format!("nothing answered from `{part}`")
            })
        })
    }

    pub(crate) fn wait_for_idle(&mut self) -> Result<(), Error> {
        self.until(|page| {
            page.is_loaded().and(require(page.watch.is_idle(), || "requests are still open".to_owned()))
        })
    }

    /// Scrolls to the top, where fixed elements are in the same place for a screenshot and for a scan.
    pub fn scroll_to_top(&mut self) -> Result<(), Error> {
        self.evaluate::<Value>("scrollTo({ top: 0, left: 0, behavior: 'instant' })").map(drop)
    }

    /// A PNG of the whole page from its top, or of the viewport.
    pub fn screenshot(&mut self, full_page: bool) -> Result<Vec<u8>, Error> {
        let size = "(e => [Math.max(e.scrollWidth, innerWidth), Math.max(e.scrollHeight, innerHeight), innerHeight])(document.documentElement)";
        let [width, height, visible]: [f64; 3] = self.until(|page| page.evaluate(size))?;
        let beyond = full_page && height > visible;
        let clip = beyond.then_some(Viewport {
            x: 0.0,
            y: 0.0,
            width: width.min(TALLEST),
            height: height.min(TALLEST),
            scale: 1.0,
        });
        image(&self.call_as(&CaptureScreenshotParams {
            clip,
            capture_beyond_viewport: Some(beyond),
            ..Default::default()
        })?)
    }

    pub(super) fn jpeg(&mut self) -> Result<Vec<u8>, Error> {
        image(&self.call_as(&CaptureScreenshotParams {
            format: Some(CaptureScreenshotFormat::Jpeg),
            ..Default::default()
        })?)
    }
}

pub(super) fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Page(otherwise())) }
}

/// The remote object that a script gave, unless it threw.
pub(super) fn result_of(mut answer: Value) -> Result<Value, Error> {
    let Some(thrown) = answer.get("exceptionDetails") else { return Ok(answer["result"].take()) };
    let said = [&thrown["exception"]["value"], &thrown["exception"]["description"], &thrown["text"]];
    let said = said.into_iter().find_map(Value::as_str).unwrap_or_default();
    Err(Error::Page(said.lines().next().unwrap_or_default().to_owned()))
}

pub(super) fn value_of<T: DeserializeOwned>(answer: Value) -> Result<T, Error> {
    let value = result_of(answer)?.get_mut("value").map(Value::take).unwrap_or_default();
    serde_json::from_value(value)
        .map_err(|why| Error::Page(format!("the page gave an unexpected value: {why}")))
}

fn image(answer: &Value) -> Result<Vec<u8>, Error> {
    STANDARD
        .decode(answer["data"].as_str().unwrap_or_default())
        .map_err(|why| Error::Browser(why.to_string()))
}

//! What a user does to a page, with the browser's own mouse and keyboard events.

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams, MouseButton,
};
use serde::de::DeserializeOwned;

use super::{Error, Page};
use crate::plan::Locator;

impl Page {
    /// Clicks the one element that `at` matches, once it is visible, enabled, still and uncovered.
    pub fn click(&mut self, at: &Locator) -> Result<(), Error> {
        let (x, y): (f64, f64) = self.once_ready(at, "aim", "")?;
        self.as_user(|page| {
            page.call(&DispatchMouseEventParams::new(DispatchMouseEventType::MouseMoved, x, y))?;
            for kind in [DispatchMouseEventType::MousePressed, DispatchMouseEventType::MouseReleased] {
                let event = DispatchMouseEventParams::new(kind, x, y);
                page.call(&DispatchMouseEventParams {
                    button: Some(MouseButton::Left),
                    click_count: Some(1),
                    ..event
                })?;
            }
            Ok(())
        })
    }

    /// Replaces the content of the one field that `at` matches.
    pub fn fill(&mut self, at: &Locator, value: &str) -> Result<(), Error> {
        self.as_user(|page| match page.once_ready(at, "overwrite", value)? {
            true if value.is_empty() => page.strike("Delete"),
            true => page.call(&InsertTextParams::new(value)).map(drop),
            false => Ok(()),
        })
    }

    /// Picks an option by its value or its label.
    pub(crate) fn select(&mut self, at: &Locator, option: &str) -> Result<(), Error> {
        self.as_user(|page| page.once_ready(at, "choose", option))
    }

    /// Presses a key such as `Enter` or `Shift+Tab`, on an element or wherever the focus is.
    pub fn press(&mut self, at: Option<&Locator>, key: &str) -> Result<(), Error> {
        at.map(|at| self.once_ready::<()>(at, "focus", "")).transpose()?;
        self.as_user(|page| page.strike(key))
    }

    fn once_ready<T: DeserializeOwned>(
        &mut self,
        at: &Locator,
        method: &str,
        text: &str,
    ) -> Result<T, Error> {
        self.until(|page| page.only(at).and_then(|element| page.ask(&element, method, text)))
    }
}

//! What a live browser shows, and the manifest that a page of the book makes of it.

use std::collections::{HashMap, HashSet};

use ostler::graph::{Locator, Node, Strategy};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Expected, Rect, Region};
use crate::browser::{self, Error, Page};

const SCAN: &str = include_str!("scan.js");

/// Where an element is.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// A CSS selector for it.
    pub selector: String,
    /// Its box, which is empty if it is not displayed.
    pub bbox: Rect,
}

#[derive(Deserialize)]
struct Element {
    #[serde(flatten)]
    place: Place,
    role: Option<String>,
}

/// Every displayed element of these tabs and of their frames of the same origin. Elements whose boxes are
/// equal to the pixel make one region.
pub fn scan(tabs: &mut [Page]) -> Result<Vec<Region>, Error> {
    let (mut regions, mut known) = (Vec::<Region>::new(), HashMap::new());
    for tab in tabs {
        tab.scroll_to_top()?;
        for Element { place: Place { selector, bbox }, role } in
            tab.evaluate::<Vec<_>>(&format!("({SCAN}).scan()"))?
        {
            let at = *known.entry(bbox.pixels()).or_insert(regions.len());
            if at == regions.len() {
                regions.push(Region { bbox, role: None, selectors: Vec::new() });
            }
            let region = &mut regions[at];
            region.role = region.role.take().or(role);
            region.selectors.push(selector);
        }
    }
    Ok(regions)
}

/// Where a node of a snapshot is. Text and the document itself have no place.
pub fn place_of(tab: &mut Page, node: &browser::Node) -> Result<Option<Place>, Error> {
    let function = format!("element => element instanceof Element ? ({SCAN}).place(element) : null");
    match tab.on_node(node, &function) {
        // The page has dropped the element since.
        Err(Error::Page(_)) => Ok(None),
        other => other,
    }
}

/// The manifest for a tab that shows the screen whose components and interactions are `documented`.
///
/// Each is looked for by its locator, and gets an empty box if it is not there. Those whose anchors are in
/// `hidden` belong to another state. All else that renders is listed as layout, except for controls and
/// dialogs. So the vet is clean just when the page and the screen have the same controls.
pub fn manifest(tab: &mut Page, documented: &[&Node], hidden: &[String]) -> Result<Vec<Expected>, Error> {
    let regions = scan(std::slice::from_mut(tab))?;
    let tree = tab.snapshot()?;
    let locators: Vec<_> = documented.iter().map(|node| (*node, Locator::of(node))).collect();
    let (mut entries, mut claimed, mut sought) = (Vec::new(), HashSet::new(), HashSet::new());

    // An interaction repeats the locator of its component.
    for (node, locator) in locators.iter().filter(|(_, locator)| sought.insert(&locator.locator)) {
        let places = match locator.strategy {
            Strategy::None => continue,
            Strategy::Css => {
                let selector = Value::from(node.fields.first("selector").trim_matches('`').trim());
                tab.evaluate(&format!("({SCAN}).css({selector})"))?
            }
            Strategy::Role => places(tab, &tree, |seen| {
                seen.role.eq_ignore_ascii_case(&locator.role)
                    && (locator.name.is_empty() || seen.name == locator.name)
            })?,
        };
        let entry = |Place { selector, bbox }, visible| Expected {
            selector,
            name: Some(node.anchor.clone()),
            role: Some(locator.role.clone()).filter(|role| !role.is_empty()),
            bbox,
            visible,
            state: None,
            layout: false,
        };
        let shown: Vec<Place> = places.into_iter().filter(|place: &Place| place.bbox.width > 0.0).collect();
        if shown.is_empty() {
            let mut twins = locators.iter().filter(|(_, other)| other.locator == locator.locator);
            let is_hidden = twins.any(|(twin, _)| hidden.contains(&twin.anchor));
            entries
                .push(entry(Place { selector: locator.locator.clone(), bbox: Rect::default() }, !is_hidden));
        }
        entries.extend(
            shown.into_iter().filter(|it| claimed.insert(it.bbox.pixels())).map(|it| entry(it, true)),
        );
    }

    let needs_a_node =
        |seen: &browser::Node| Locator::is_operable(&seen.role) || seen.role.ends_with("dialog");
    claimed.extend(places(tab, &tree, needs_a_node)?.iter().map(|place| place.bbox.pixels()));
    for Region { bbox, role, mut selectors } in regions {
        if !claimed.contains(&bbox.pixels()) {
            let selector = selectors.pop().unwrap_or_default();
            entries.push(Expected {
                selector,
                name: None,
                role,
                bbox,
                visible: true,
                state: None,
                layout: true,
            });
        }
    }
    Ok(entries)
}

fn places(
    tab: &mut Page,
    tree: &[browser::Node],
    wanted: impl Fn(&browser::Node) -> bool,
) -> Result<Vec<Place>, Error> {
    tree.iter().filter(|node| wanted(node)).filter_map(|node| place_of(tab, node).transpose()).collect()
}

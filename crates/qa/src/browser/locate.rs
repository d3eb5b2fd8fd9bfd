//! From a locator to elements, and what can be asked of them.

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, ResolveNodeParams};
use chromiumoxide::cdp::js_protocol::runtime::{
    CallFunctionOnParams, EvaluateParams, GetPropertiesParams, RemoteObjectId,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use workhorse_files::phrase::single_spaced;

use super::mask::excerpt;
use super::page::{require, result_of, value_of};
use super::{Error, Node, Page};
use crate::plan::{Check, Locator, Presence, UrlCheck};

const DOM: &str = include_str!("dom.js");
const MOST_CANDIDATES: usize = 12;

pub(super) struct Element(RemoteObjectId);

#[derive(Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts about an element")]
struct State {
    tag: String,
    visible: bool,
    enabled: bool,
    checked: bool,
    selected: bool,
    text: String,
    value: Option<String>,
}

impl Page {
    /// Calls a JavaScript function, such as `element => element.id`, on the element behind a node of a snapshot.
    pub(crate) fn on_node<T: DeserializeOwned>(&mut self, node: &Node, function: &str) -> Result<T, Error> {
        let element = self.resolve(node)?;
        self.run_on(&element, &format!("({function})(this)"))
    }

    /// Calls a method of `dom.js` on an element.
    pub(super) fn ask<T: DeserializeOwned>(
        &mut self,
        element: &Element,
        method: &str,
        text: &str,
    ) -> Result<T, Error> {
        self.run_on(element, &format!("({DOM}).{method}(this, {})", Value::from(text)))
    }

    fn run_on<T: DeserializeOwned>(&mut self, element: &Element, expression: &str) -> Result<T, Error> {
        let call = CallFunctionOnParams {
            object_id: Some(element.0.clone()),
            return_by_value: Some(true),
            await_promise: Some(true),
            ..CallFunctionOnParams::new(format!("function () {{ return {expression}; }}"))
        };
        value_of(self.call_as(&call)?)
    }

    fn resolve(&mut self, node: &Node) -> Result<Element, Error> {
        let find =
            ResolveNodeParams { backend_node_id: node.dom.map(BackendNodeId::new), ..Default::default() };
        let found: Value = self.call_as(&find)?;
        element(&found["object"]).ok_or_else(|| Error::Page("the element has gone".to_owned()))
    }

    fn matches(&mut self, at: &Locator) -> Result<Vec<Element>, Error> {
        let (method, text) = match at {
            Locator::Css(selector) => ("css", selector),
            Locator::TestId(id) => ("testId", id),
            Locator::Text(part) => ("text", part),
            Locator::Role { .. } | Locator::Label(_) => {
                let nodes = self.snapshot()?;
                return named(at, &nodes).into_iter().map(|node| self.resolve(node)).collect();
            }
        };
        let list = result_of(
            self.call_as(&EvaluateParams::new(format!("({DOM}).{method}({})", Value::from(text.as_str()))))?,
        )?;
        let Some(Element(list)) = element(&list) else { return Ok(Vec::new()) };
        let items: Value = self
            .call_as(&GetPropertiesParams { own_properties: Some(true), ..GetPropertiesParams::new(list) })?;
        let items = items["result"].as_array().into_iter().flatten().map(|item| &item["value"]);
        Ok(items.filter(|item| item["subtype"] == "node").filter_map(element).collect())
    }

    /// The one element that a locator matches. The error lists what there is instead.
    pub(super) fn only(&mut self, at: &Locator) -> Result<Element, Error> {
        let mut found = self.matches(at)?;
        if found.len() > 1 {
            let describe =
                |state: State| format!("<{}> \"{}\"", state.tag, excerpt(&single_spaced(&state.text), 60));
            let first = found
                .iter()
                .take(MOST_CANDIDATES)
                .map(|element| self.ask(element, "state", "").map(describe));
            let first = first.collect::<Result<Vec<_>, _>>()?.join(", ");
            return Err(Error::Page(format!(
                "it matches {} elements and must match one: {first}",
                found.len()
            )));
        }
        found.pop().map_or_else(
            || Err(Error::Page(format!("nothing matches it; {}", candidates(at, &self.snapshot()?)))),
            Ok,
        )
    }

    pub(crate) fn wait_for(&mut self, at: &Locator, presence: Presence) -> Result<(), Error> {
        match presence {
            Presence::Visible => self.expect(at, &Check::Visible),
            Presence::Hidden => self.expect(at, &Check::Hidden),
            Presence::Attached => self.until(|page| page.only(at).map(drop)),
            Presence::Detached => self.expect(at, &Check::Count(0)),
        }
    }

    /// Waits until the check holds. The error says what was there at the end.
    fn expect(&mut self, at: &Locator, check: &Check) -> Result<(), Error> {
        self.until(|page| page.holds(at, check))
    }

    /// As [`Self::expect`], and the page must show something: a blank one lacks whatever is said to be gone.
    pub(crate) fn assert(&mut self, at: &Locator, check: &Check) -> Result<(), Error> {
        self.until(|page| {
            // Before, so that an app that has yet to draw itself is waited for; after, in case it has just crashed.
            page.shows_something()?;
            page.holds(at, check)?;
            page.shows_something()
        })
    }

    fn shows_something(&mut self) -> Result<(), Error> {
        let blank: bool = self.evaluate(&format!("({DOM}).blank()"))?;
        require(!blank, || "the page is blank".to_owned())
    }

    /// The HTTP status that the page came with; 0 if it has none.
    pub(crate) fn status(&mut self) -> Result<u16, Error> {
        self.until(|page| page.evaluate("performance.getEntriesByType('navigation')[0]?.responseStatus ?? 0"))
    }

    fn holds(&mut self, at: &Locator, check: &Check) -> Result<(), Error> {
        let mut state = || self.only(at).and_then(|element| self.ask::<State>(&element, "state", ""));
        let (holds, otherwise) = match check {
            Check::Visible => (state()?.visible, "it is not visible".to_owned()),
            Check::Enabled => (state()?.enabled, "it is disabled".to_owned()),
            Check::Disabled => (!state()?.enabled, "it is enabled".to_owned()),
            Check::Selected => (state()?.selected, "it is not selected".to_owned()),
            Check::Checked => (state()?.checked, "it is not checked".to_owned()),
            Check::Text(wanted) => {
                let text = single_spaced(&state()?.text);
                (
                    text == single_spaced(wanted),
                    format!("its whole text is \"{}\", not \"{wanted}\"", excerpt(&text, 4000)),
                )
            }
            Check::Value(wanted) => match state()?.value {
                Some(value) => (
                    value == *wanted,
                    format!("its value is \"{}\", not \"{wanted}\"", excerpt(&value, 4000)),
                ),
                None => (false, "it is not a field, so it has no value".to_owned()),
            },
            Check::Count(wanted) => {
                let count = self.matches(at)?.len();
                (count == *wanted as usize, format!("it matches {count} elements, not {wanted}"))
            }
            Check::Hidden => {
                let states = self
                    .matches(at)?
                    .iter()
                    .map(|element| self.ask(element, "state", ""))
                    .collect::<Result<Vec<State>, _>>()?;
                (states.iter().all(|state| !state.visible), "it is visible".to_owned())
            }
        };
        require(holds, || otherwise)
    }

    pub(crate) fn expect_url(&mut self, check: &UrlCheck) -> Result<(), Error> {
        self.until(|page| {
            page.shows_something()?;
            let url = page.url()?;
            match check {
                UrlCheck::Is(wanted) => {
                    require(url.trim_end_matches('/') == wanted.trim_end_matches('/'), || {
                        format!("the address is `{url}`, not `{wanted}`")
                    })
                }
                UrlCheck::Contains(part) => {
                    require(url.contains(part), || format!("the address is `{url}`, without `{part}`"))
                }
            }
        })
    }
}

fn element(object: &Value) -> Option<Element> {
    object["objectId"].as_str().map(|id| Element(RemoteObjectId::new(id)))
}

/// The nodes that a role or a label picks. A name is matched whole; a label whole if it can be, else in part.
fn named<'a>(at: &Locator, nodes: &'a [Node]) -> Vec<&'a Node> {
    let pick = |wanted: &dyn Fn(&Node) -> bool| -> Vec<_> {
        nodes
            .iter()
            .filter(|node| node.dom.is_some() && node.depth > 0 && node.role != "text" && wanted(node))
            .collect()
    };
    match at {
        Locator::Role { role, name } => pick(&|node| {
            node.role.eq_ignore_ascii_case(role)
                && name.as_ref().is_none_or(|name| node.name == single_spaced(name))
        }),
        Locator::Label(label) => match pick(&|node| node.labelled && node.name == single_spaced(label)) {
            whole if whole.is_empty() => {
                pick(&|node| node.labelled && node.name.to_lowercase().contains(&label.to_lowercase()))
            }
            whole => whole,
        },
        Locator::TestId(_) | Locator::Text(_) | Locator::Css(_) => Vec::new(),
    }
}

/// What the page offers, those of the wanted role first.
fn candidates(at: &Locator, nodes: &[Node]) -> String {
    let mut offered: Vec<_> = nodes.iter().filter(|node| node.depth > 0 && !node.name.is_empty()).collect();
    offered.sort_by_key(|node| match at {
        Locator::Role { role, .. } => (!node.role.eq_ignore_ascii_case(role), node.role == "text"),
        Locator::Label(_) => (!node.labelled, node.role == "text"),
        Locator::TestId(_) | Locator::Text(_) | Locator::Css(_) => (false, false),
    });
    let described: Vec<_> = offered
        .iter()
        .take(MOST_CANDIDATES)
        .map(|node| format!("{} \"{}\"", node.role, excerpt(&node.name, 200)))
        .collect();
    if described.is_empty() {
        "the page is empty".to_owned()
    } else {
        format!("the page has {}", described.join(", "))
    }
}

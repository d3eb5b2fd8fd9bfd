//! The actions of the browser and mobile drivers.

use std::fmt;
use std::time::Duration;

use workhorse_files::phrase::listed;

use super::read::operation;
use super::tokens::Tokens;
use super::{Device, Driver};
use crate::fields::Fields;

/// What a driver offers.
struct Vocabulary {
    operations: [(&'static str, &'static str); 3],
    locators: &'static [&'static str],
}

const BROWSER: Vocabulary = Vocabulary {
    operations: [
        ("do", "goto reload back click tap fill select press clear wait_for wait_for_response wait_for_idle"),
        ("expect", "visible hidden enabled disabled selected checked text value count url"),
        ("capture", "screenshot body_text accessibility_snapshot"),
    ],
    locators: &["role", "label", "test_id", "text", "css"],
};

const MOBILE: Vocabulary = Vocabulary {
    operations: [
        ("do", "launch reload back click tap fill clear wait_for wait_for_idle"),
        ("expect", "visible hidden text value"),
        ("capture", "screenshot"),
    ],
    locators: &["id", "text"],
};

/// The keys that any action may have: its id, its time limit, and words for a reader.
const COMMON_KEYS: [&str; 7] =
    ["id", "timeout", "timeout_seconds", "label", "description", "note", "comment"];

#[derive(Debug, Clone)]
pub(crate) struct UiAction {
    pub id: Option<String>,
    /// As the plan names it, such as `click` or `visible`.
    pub name: String,
    pub op: Op,
    pub timeout: Duration,
}

#[derive(Debug, Clone)]
pub(crate) enum Op {
    Goto(String),
    Launch { clear_state: bool },
    Reload,
    Back,
    Click(Locator),
    Fill(Locator, String),
    Select(Locator, String),
    Press(Option<Locator>, String),
    Clear(Locator),
    WaitFor(Locator, Presence),
    WaitForResponse(String),
    WaitForIdle,
    Expect(Locator, Check),
    ExpectUrl(UrlCheck),
    Screenshot { name: Option<String>, full_page: bool },
    BodyText { name: Option<String> },
    Snapshot { name: Option<String> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    Visible,
    Hidden,
    Attached,
    Detached,
}

#[derive(Debug, Clone)]
pub(crate) enum Check {
    Visible,
    Hidden,
    Enabled,
    Disabled,
    Selected,
    Checked,
    Text(String),
    Value(String),
    Count(u32),
}

#[derive(Debug, Clone)]
pub(crate) enum UrlCheck {
    Is(String),
    Contains(String),
}

/// How to find an element on screen.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Locator {
    /// By its role in the accessibility tree.
    Role {
        /// Such as `button`.
        role: String,
        /// Its accessible name.
        name: Option<String>,
    },
    /// A control, by the text that labels it.
    Label(String),
    /// By `data-testid` in a browser, or by its id in a mobile app.
    TestId(String),
    /// By a part of its text.
    Text(String),
    /// By a CSS selector.
    Css(String),
}

impl UiAction {
    pub(super) fn read(fields: &Fields, driver: &Driver) -> Option<Self> {
        let vocabulary = if matches!(driver, Driver::Mobile(_)) { &MOBILE } else { &BROWSER };
        let (key, name) = operation(fields)?;
        let offered = vocabulary.operations.iter().find(|(known, _)| *known == key)?.1.split(' ');
        if !offered.clone().any(|known| known == name) {
            let (driver, offered) = (driver.name(), listed(offered));
            fields.report(format_args!("a `{driver}` target has no `{key}: {name}`; use one of {offered}"));
            return None;
        }
        let op = Op::read(&name, fields, vocabulary);
        let known = [&[key], op.keys(), &COMMON_KEYS].concat();
        for other in fields.keys().filter(|other| fields.has(other) && !known.contains(&other.as_str())) {
            let takes = listed([op.keys(), &["timeout"]].concat());
            fields.report(format_args!("`{other}` would be ignored; `{key}: {name}` takes only {takes}"));
        }
        if matches!((&op, driver), (Op::Back, Driver::Mobile(app)) if app.device == Device::IosSimulator) {
            fields.report("`back` does nothing on iOS; tap the app's own back button");
        }
        Some(Self { id: fields.text("id"), name, op, timeout: fields.timeout(30) })
    }
}

impl Op {
    fn read(name: &str, fields: &Fields, vocabulary: &Vocabulary) -> Self {
        let at = || Locator::read(fields, vocabulary.locators);
        let require_value = || {
            if !fields.has("value") {
                fields.report(format_args!("`{name}` needs a `value`; add one beside it"));
            }
        };
        let value = || {
            require_value();
            fields.text("value").unwrap_or_default()
        };
        match name {
            "goto" => Self::Goto(fields.need("url", "the path to open, such as `/`")),
            "launch" => Self::Launch { clear_state: fields.flag("clear_state").unwrap_or(false) },
            "reload" => Self::Reload,
            "back" => Self::Back,
            "click" | "tap" => Self::Click(at()),
            "fill" => Self::Fill(at(), value()),
            "select" => Self::Select(at(), value()),
            "press" => {
                Self::Press(fields.has("locator").then(at), fields.need("key", "a key, such as `Enter`"))
            }
            "clear" => Self::Clear(at()),
            "wait_for" => {
                Self::WaitFor(at(), fields.choice("state", &Presence::ALL).unwrap_or(Presence::Visible))
            }
            "wait_for_response" => Self::WaitForResponse(fields.need("url", "a part of the response's URL")),
            "wait_for_idle" => Self::WaitForIdle,
            "visible" => Self::Expect(at(), Check::Visible),
            "hidden" => Self::Expect(at(), Check::Hidden),
            "enabled" => Self::Expect(at(), Check::Enabled),
            "disabled" => Self::Expect(at(), Check::Disabled),
            "selected" => Self::Expect(at(), Check::Selected),
            "checked" => Self::Expect(at(), Check::Checked),
            "text" => Self::Expect(at(), Check::Text(value())),
            "value" => Self::Expect(at(), Check::Value(value())),
            "count" => {
                require_value();
                Self::Expect(at(), Check::Count(fields.number("value", 0..=u32::MAX).unwrap_or_default()))
            }
            "url" => Self::ExpectUrl(match (fields.text("value"), fields.text("contains")) {
                (Some(whole), None) => UrlCheck::Is(whole),
                (None, Some(part)) if !part.is_empty() => UrlCheck::Contains(part),
                _ => {
                    fields.report("`expect: url` needs exactly one of `value` and `contains`");
                    UrlCheck::Is(String::new())
                }
            }),
            "body_text" => Self::BodyText { name: fields.text("name") },
            "accessibility_snapshot" => Self::Snapshot { name: fields.text("name") },
            _ => Self::Screenshot {
                name: fields.text("name"),
                full_page: fields.flag("full_page").unwrap_or(true),
            },
        }
    }

    /// The keys that [`Self::read`] reads for this operation.
    fn keys(&self) -> &'static [&'static str] {
        match self {
            Self::Goto(_) | Self::WaitForResponse(_) => &["url"],
            Self::Launch { .. } => &["clear_state"],
            Self::Reload | Self::Back | Self::WaitForIdle => &[],
            Self::Fill(..)
            | Self::Select(..)
            | Self::Expect(_, Check::Text(_) | Check::Value(_) | Check::Count(_)) => &["locator", "value"],
            Self::Click(_) | Self::Clear(_) | Self::Expect(..) => &["locator"],
            Self::Press(..) => &["locator", "key"],
            Self::WaitFor(..) => &["locator", "state"],
            Self::ExpectUrl(_) => &["value", "contains"],
            Self::Screenshot { .. } => &["name", "full_page"],
            Self::BodyText { .. } | Self::Snapshot { .. } => &["name"],
        }
    }

    pub(crate) fn asserts(&self) -> bool {
        matches!(self, Self::Expect(..) | Self::ExpectUrl(_))
    }

    /// The value that an `expect` compares with, if it has one.
    pub(crate) fn expected(&self) -> Option<String> {
        match self {
            Self::Expect(_, Check::Text(value) | Check::Value(value))
            | Self::ExpectUrl(UrlCheck::Is(value) | UrlCheck::Contains(value)) => Some(value.clone()),
            Self::Expect(_, Check::Count(count)) => Some(count.to_string()),
            _ => None,
        }
    }

    /// Why it would check nothing: tokens have emptied a text that it looks for. A whole text or value that it
    /// compares with may well be empty.
    pub(crate) fn emptied(&self, tokens: &Tokens) -> Option<String> {
        if let Self::WaitForResponse(part) | Self::ExpectUrl(UrlCheck::Contains(part)) = self {
            return tokens.emptied(part);
        }
        let mut at = self.locator()?.clone();
        at.texts().find_map(|text| tokens.emptied(text))
    }

    pub(crate) fn locator(&self) -> Option<&Locator> {
        match self {
            Self::Click(at)
            | Self::Fill(at, _)
            | Self::Select(at, _)
            | Self::Clear(at)
            | Self::WaitFor(at, _)
            | Self::Expect(at, _) => Some(at),
            Self::Press(at, _) => at.as_ref(),
            Self::Goto(_)
            | Self::Launch { .. }
            | Self::Reload
            | Self::Back
            | Self::WaitForResponse(_)
            | Self::WaitForIdle
            | Self::ExpectUrl(_)
            | Self::Screenshot { .. }
            | Self::BodyText { .. }
            | Self::Snapshot { .. } => None,
        }
    }

    /// The same operation with every piece of text passed through `change`.
    pub(crate) fn map(&self, mut change: impl FnMut(&str) -> String) -> Self {
        let mut op = self.clone();
        let texts = match &mut op {
            Self::Goto(text)
            | Self::WaitForResponse(text)
            | Self::Press(None, text)
            | Self::ExpectUrl(UrlCheck::Is(text) | UrlCheck::Contains(text)) => vec![text],
            Self::Fill(at, text)
            | Self::Select(at, text)
            | Self::Press(Some(at), text)
            | Self::Expect(at, Check::Text(text) | Check::Value(text)) => at.texts().chain([text]).collect(),
            Self::Click(at) | Self::Clear(at) | Self::WaitFor(at, _) | Self::Expect(at, _) => {
                at.texts().collect()
            }
            Self::Screenshot { name, .. } | Self::BodyText { name } | Self::Snapshot { name } => {
                name.iter_mut().collect()
            }
            Self::Launch { .. } | Self::Reload | Self::Back | Self::WaitForIdle => Vec::new(),
        };
        for text in texts {
            *text = change(text);
        }
        op
    }
}

impl Presence {
    const ALL: [(&str, Self); 4] = [
        ("visible", Self::Visible),
        ("hidden", Self::Hidden),
        ("attached", Self::Attached),
        ("detached", Self::Detached),
    ];
}

impl Locator {
    fn read(action: &Fields, strategies: &[&str]) -> Self {
        let filler = Self::Css(String::new());
        if !action.has("locator") {
            action.report(format_args!("it needs a `locator` with one of {}", listed(strategies)));
        }
        let Some(fields) = action.child("locator") else { return filler };
        let named = fields.has("role") && strategies.contains(&"role");
        fields.allow_only(&[strategies, if named { &["name"] } else { &[] }].concat());

        let used: Vec<_> = strategies.iter().copied().filter(|key| fields.has(key)).collect();
        let [strategy] = used[..] else {
            fields.report(format_args!("use exactly one of {}", listed(strategies)));
            return filler;
        };
        let value = fields.need(strategy, "the text to look for");
        match strategy {
            "role" => Self::Role { role: value, name: fields.text("name") },
            "label" => Self::Label(value),
            "test_id" | "id" => Self::TestId(value),
            "text" => Self::Text(value),
            _ => Self::Css(value),
        }
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let (first, second) = match self {
            Self::Role { role, name } => (role, name.as_mut()),
            Self::Label(text) | Self::TestId(text) | Self::Text(text) | Self::Css(text) => (text, None),
        };
        [first].into_iter().chain(second)
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Role { role, name: Some(name) } => write!(f, "role {role} named \"{name}\""),
            Self::Role { role, name: None } => write!(f, "role {role}"),
            Self::Label(label) => write!(f, "label \"{label}\""),
            Self::TestId(id) => write!(f, "test id \"{id}\""),
            Self::Text(text) => write!(f, "text \"{text}\""),
            Self::Css(selector) => write!(f, "css \"{selector}\""),
        }
    }
}

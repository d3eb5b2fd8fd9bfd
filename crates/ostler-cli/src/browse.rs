//! `browse`: one action in a running browser, so that an agent with only a shell can use an app.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use clap::{Args, Subcommand};
use ostler::NodeType;
use serde_json::json;
use workhorse_files::{json, replace};
use workhorse_qa::browser::Page;
use workhorse_qa::plan::Locator;
use workhorse_qa::vet::{manifest, place_of};

use crate::context::{Context, DONE, Outcome};

/// How long a click or a fill waits for its element. A wrong locator should not cost a turn half a minute.
const ELEMENT_TIMEOUT: Duration = Duration::from_secs(10);

/// Do one thing in the first tab of a running Chromium, and leave it running
#[derive(Args)]
pub(crate) struct Browse {
    /// The browser's debugging address
    #[arg(long, value_name = "URL")]
    cdp_url: String,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Open an address
    Goto { url: String },
    /// Print the address and the accessibility tree; with --json, each node's selector and box too
    Snapshot,
    /// Click the one element that matches
    Click(Element),
    /// Replace the text of the one field that matches
    Fill {
        #[command(flatten)]
        field: Element,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Save the whole page as a PNG
    Screenshot { path: PathBuf },
    /// Look for each control that a page documents, and write the manifest for `ostler vet`
    Manifest {
        path: PathBuf,
        /// The screen's page, from the root
        #[arg(long, value_name = "PAGE")]
        screen: String,
        /// A component that belongs to another state of the screen
        #[arg(long, value_name = "ANCHOR", value_delimiter = ',')]
        hidden: Vec<String>,
    },
}

#[derive(Args)]
struct Element {
    #[command(flatten)]
    by: By,
    /// With --role, its whole accessible name
    #[arg(long, requires = "role")]
    name: Option<String>,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct By {
    /// Its ARIA role
    #[arg(long)]
    role: Option<String>,
    /// The text that labels it
    #[arg(long)]
    label: Option<String>,
    /// Its data-testid
    #[arg(long, value_name = "ID")]
    test_id: Option<String>,
    /// A part of its text
    #[arg(long)]
    text: Option<String>,
    /// A CSS selector
    #[arg(long, value_name = "SELECTOR")]
    css: Option<String>,
}

impl Browse {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let mut tab = Page::attach(&self.cdp_url)?;
        match self.verb {
            Verb::Goto { url } => tab.goto(&url)?,
            Verb::Snapshot => return snapshot(cx, &mut tab),
            Verb::Click(element) => {
                tab.set_timeout(ELEMENT_TIMEOUT);
                tab.click(&element.locator()).context("cannot click")?;
            }
            Verb::Fill { field, value } => {
                tab.set_timeout(ELEMENT_TIMEOUT);
                tab.fill(&field.locator(), &value).context("cannot fill")?;
            }
            Verb::Screenshot { path } => {
                tab.scroll_to_top()?;
                return save(cx, &path, tab.screenshot(true)?);
            }
            Verb::Manifest { path, screen, hidden } => {
                return save(cx, &path, manifest_of(cx, &mut tab, &screen, &hidden)?);
            }
        }
        let url = tab.url()?;
        cx.report(&json!({ "url": url }), || vec![format!("at {url}")])?;
        DONE
    }
}

fn snapshot(cx: &Context, tab: &mut Page) -> Outcome {
    let (url, tree) = (tab.url()?, tab.snapshot()?);
    let mut nodes = Vec::new();
    for node in tree.iter().filter(|_| cx.wants_json()) {
        let mut row = json!(node);
        if let Some(place) = place_of(tab, node)? {
            (row["selector"], row["bbox"]) = (json!(place.selector), json!(place.bbox));
        }
        nodes.push(row);
    }
    cx.report(&json!({ "url": url, "nodes": nodes }), || {
        std::iter::once(format!("at {url}")).chain(tree.iter().map(ToString::to_string)).collect()
    })?;
    DONE
}

fn manifest_of(cx: &Context, tab: &mut Page, screen: &str, hidden: &[String]) -> Result<String> {
    let graph = cx.book()?.graph();
    let Some(page) = graph.page(screen) else {
        bail!("the book has no page `{screen}`; give its path from the root");
    };
    let nodes = graph.nodes_on(&page.path).iter();
    let controls: Vec<_> =
        nodes.filter(|node| matches!(node.node_type, NodeType::Component | NodeType::Interaction)).collect();
    if let Some(unknown) = hidden.iter().find(|anchor| !controls.iter().any(|node| node.anchor == **anchor)) {
        bail!("`{screen}` has no component with the anchor `{unknown}`");
    }
    Ok(json::to_string(&manifest(tab, &controls, hidden)?)?)
}

fn save(cx: &Context, path: &Path, content: impl AsRef<[u8]>) -> Outcome {
    replace(path, content)?;
    cx.wrote(&format!("wrote {}", path.display()).into())
}

impl Element {
    fn locator(self) -> Locator {
        let By { role, label, test_id, text, css } = self.by;
        let by_role = role.map(|role| Locator::Role { role, name: self.name });
        let by_text = label.map(Locator::Label).or(test_id.map(Locator::TestId)).or(text.map(Locator::Text));
        by_role.or(by_text).unwrap_or_else(|| Locator::Css(css.unwrap_or_default()))
    }
}

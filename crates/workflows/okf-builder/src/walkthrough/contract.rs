//! How the book says that its app is started.

use std::time::Duration;

use workhorse_engine::prelude::*;
use workhorse_kit::book::NodeType;
use workhorse_kit::book::graph::{Graph, Node};
use workhorse_kit::qa::stack::{Manifest, Reuse};

use crate::shared::paths::{Scope, open_book};

const DEFAULT_PORT: u16 = 8787;

/// The launch fields of a `server` page.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Contract {
    launch: String,
    pub(super) entry_url: String,
    /// From the docs root.
    working_directory: String,
    health_path: Option<String>,
    identity: Option<String>,
    pub(super) stop: Option<String>,
    boot_timeout_s: Option<u32>,
}

/// The contract of the server that is marked for the walkthrough, else of the first that has one,
/// else a guess.
#[node]
pub(super) fn find_contract(at: &Paths, scope: &Scope) -> Result<Contract> {
    let graph = open_book(at)?.graph();
    let servers = graph.files_of(NodeType::Server).filter(|server| scope.holds(&server.path));
    let mut servers: Vec<_> =
        servers.filter_map(|server| Some((server, Contract::of(server, scope)?))).collect();
    servers.sort_by_key(|(server, _)| !is_marked(server));
    let Some((chosen, contract)) = servers.first() else {
        let guess = Contract::guess(at, scope, &graph);
        warn!("no `server` page in {} has `launch` and `entry-url`; trying `{}`", scope.book, guess.launch);
        return Ok(guess);
    };
    if servers.len() > 1 && servers.iter().filter(|(server, _)| is_marked(server)).count() != 1 {
        warn!("walking {}; to choose a server, give exactly one `walkthrough: true`", chosen.path);
    }
    Ok(contract.clone())
}

impl Contract {
    fn of(server: &Node, scope: &Scope) -> Option<Self> {
        Some(Self {
            launch: field(server, "launch")?,
            entry_url: field(server, "entry-url")?.trim_matches(['<', '>']).to_owned(),
            working_directory: field(server, "working-directory").unwrap_or_else(|| scope.source.clone()),
            health_path: field(server, "health-path"),
            identity: field(server, "identity"),
            stop: field(server, "stop"),
            boot_timeout_s: field(server, "boot-timeout").and_then(|text| first_number(&text)),
        })
    }

    /// `<name> serve`, as a documented `serve` command would have it.
    fn guess(at: &Paths, scope: &Scope, graph: &Graph) -> Self {
        let is_serve = |node: &&Node| node.node_type == NodeType::Command && node.anchor == "serve";
        let serve = graph.nodes().iter().filter(is_serve).find(|node| scope.holds(&node.path));
        let name = serve.and_then(|serve| field(graph.node(&serve.path)?, "binary"));
        let name = name.unwrap_or_else(|| scope.service.clone());
        let mut values =
            serve.into_iter().flat_map(|serve| serve.fields.iter()).flat_map(|(_, values)| values);
        let port =
            values.find_map(|value| first_number(value.split_once("--port")?.1)).unwrap_or(DEFAULT_PORT);

        let installed = format!(".venv/bin/{name}");
        let (program, working_directory) = [scope.source.as_str(), "."]
            .into_iter()
            .find(|folder| scope.locate(at, folder).join(&installed).is_file())
            .map_or((name, scope.source.as_str()), |folder| (installed.clone(), folder));
        Self {
            launch: format!(
                "{} serve --host 127.0.0.1 --port {port}",
                workhorse_process::shell_word(&program)
            ),
            entry_url: format!("http://127.0.0.1:{port}"),
            working_directory: working_directory.to_owned(),
            ..Self::default()
        }
    }

    /// The processes that it launches are known by the book's path, so a later run finds them too.
    pub(super) fn manifest(&self, at: &Paths, scope: &Scope) -> Manifest {
        let plain = Manifest::new(&scope.locate(at, &scope.book), &scope.locate(at, &self.working_directory));
        Manifest {
            launch: Some(self.launch.clone()),
            entry_url: Some(self.entry_url.clone()),
            health_path: self.health_path.clone().unwrap_or_else(|| plain.health_path.clone()),
            identity: self.identity.clone(),
            stop: self.stop.clone(),
            boot_timeout: self.boot_timeout_s.map_or(plain.boot_timeout, |s| Duration::from_secs(s.into())),
            reuse: Reuse::Always,
            ..plain
        }
    }
}

fn is_marked(server: &Node) -> bool {
    field(server, "walkthrough")
        .is_some_and(|mark| ["true", "yes", "primary"].contains(&&*mark.to_lowercase()))
}

/// A field's leading code span, else its first line; `None` if that says nothing.
fn field(node: &Node, name: &str) -> Option<String> {
    let text = node.fields.first(name);
    let (ticks, rest) = text.split_at(text.len() - text.trim_start_matches('`').len());
    let span = rest.split_once(ticks).filter(|_| !ticks.is_empty()).map(|(span, _)| span.replace('\n', " "));
    let value = span.as_deref().or(text.lines().next())?.trim();
    (!value.is_empty() && !value.eq_ignore_ascii_case("none")).then(|| value.to_owned())
}

fn first_number<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

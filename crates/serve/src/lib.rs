//! The runs of a repository as a live page on loopback: what needs you, what is ready and what is running.
//!
//! It reads runs through `workhorse-runs`, and steers them through the `control` subcommand. It reads no
//! environment and prints nothing. This crate serves `workhorse-cli` alone, and may change in any release.

mod access;
mod act;
mod page;
mod routes;

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use workhorse_runs::{Runs, Summary, is_submitted};

use self::access::Key;
use self::page::Template;

/// A port that is bound, and what is served on it.
pub struct Server {
    listener: TcpListener,
    state: PageState,
}

struct PageState {
    key: Key,
    runs: Runs,
    /// The repository's name.
    name: String,
    program: PathBuf,
    template: Template,
}

impl Server {
    /// Listens on a port of 127.0.0.1, where 0 picks a free one. `program` is a command that has `control`.
    pub fn bind(port: u16, runs: Runs, repo_dir: &Path, program: &Path) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}; `--port 0` picks a free one"))?;
        listener.set_nonblocking(true)?;
        let name = repo_dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let state = PageState {
            key: Key::new()?,
            runs,
            name,
            program: program.to_owned(),
            template: Template::new()?,
        };
        Ok(Self { listener, state })
    }

    /// The page's address, with the secret that opens it.
    pub fn address(&self) -> Result<String> {
        Ok(format!("http://{}/?key={}", self.listener.local_addr()?, self.state.key.as_str()))
    }

    /// Answers requests until the process ends. It needs a Tokio runtime.
    pub async fn serve(self) -> Result<()> {
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        Ok(axum::serve(listener, routes::all(Arc::new(self.state))).await?)
    }
}

impl PageState {
    /// The directories of this machine's runs.
    fn dirs(&self) -> Result<impl Iterator<Item = PathBuf>> {
        Ok(self.runs.of_every_workflow()?.into_iter().filter(|dir| !is_submitted(dir)))
    }

    /// A request names a run, and never a path.
    fn run(&self, name: &str) -> Result<Summary> {
        let dir = self.dirs()?.find(|dir| dir.file_name().is_some_and(|own| own.to_string_lossy() == name));
        dir.and_then(|dir| Summary::read(&dir, false)).with_context(|| format!("the run `{name}` is gone"))
    }
}

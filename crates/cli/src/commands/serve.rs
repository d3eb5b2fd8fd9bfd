//! `serve`: the runs as a live page.

use std::path::PathBuf;

use anyhow::Result;
use workhorse_serve::Server;

use crate::App;
use crate::console::{self, say};
use crate::environment::Environment;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Where runs are kept [default: .agents/runs in the repository]
    #[arg(long, value_name = "DIR")]
    runs_dir: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(&self, app: &App, env: &Environment) -> Result<()> {
        let runs = env.runs(app.registry.name(), self.runs_dir.as_deref());
        let server = Server::bind(self.port, runs, &env.repo_dir(), &env.program)?;
        console::print(&server.address()?)?;
        say("open that in a browser; whoever has it can steer your runs. Ctrl-C ends the page, and no run");
        crate::run::runtime()?.block_on(server.serve())
    }
}

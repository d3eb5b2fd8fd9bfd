//! `dot`: the workflow's graph.

use std::path::PathBuf;

use anyhow::Result;
use workhorse_engine::graph;

use crate::{App, console};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The language to draw in
    #[arg(long, value_enum, default_value = "dot")]
    format: Format,
    /// The graph's id [default: the workflow's name]
    #[arg(long, value_name = "ID")]
    name: Option<String>,
    /// Write to this file, not to stdout
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Dot,
    Mermaid,
}

impl Args {
    pub(super) fn run(&self, App { registry, .. }: &App) -> Result<()> {
        let text = match self.format {
            Format::Dot => graph::dot(registry, self.name.as_deref().unwrap_or(registry.name())),
            Format::Mermaid => graph::mermaid(registry),
        };
        match &self.output {
            Some(path) => Ok(fs_err::write(path, text)?),
            None => console::print(&text),
        }
    }
}

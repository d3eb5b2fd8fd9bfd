//! `prompts`: the built-in prompts.

use anyhow::Result;

use crate::{App, console};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The prompt to print. Saved as .agents/flavors/WORKFLOW/NAME.md, it replaces the built-in one
    name: Option<String>,
}

impl Args {
    pub(super) fn run(&self, App { registry, .. }: &App) -> Result<()> {
        match &self.name {
            Some(name) => console::print(registry.prompt_source(name)?),
            None => console::print(&registry.prompt_names().join("\n")),
        }
    }
}

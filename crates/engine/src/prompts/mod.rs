//! Rendering prompts: the embedded templates, a repository's flavors, and its skills.

mod embedded;
mod flavors;
mod helpers;
mod manifest;
mod skills;
mod survey;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;
use tera::Tera;

pub(crate) use self::embedded::Embedded;
use self::flavors::Flavor;
use self::helpers::Facts;
pub use self::helpers::fenced;
pub use self::manifest::Manifest;
use self::skills::Skills;
use crate::agent::AgentCli;
use crate::declared::Object;

const MAX_PROMPT_BYTES: usize = 16 * 1024 * 1024;

/// What prompts know of the world outside the repository's own files.
#[derive(Debug, Clone, Default)]
pub struct Surroundings {
    /// The context manifest, if the repository has one.
    pub manifest: Option<Manifest>,
    /// The repository's name, for when no manifest gives it.
    pub repo_name: String,
    /// The user's home, whose skills count after the repository's.
    pub home: Option<PathBuf>,
}

pub(crate) struct Prompter {
    embedded: Embedded,
    /// Each render gives it helpers that know that turn's facts.
    parsed: RefCell<Tera>,
    surroundings: Surroundings,
}

/// One prompt to render.
pub(crate) struct Render<'a> {
    pub(crate) name: &'a str,
    pub(crate) variables: Object,
    pub(crate) cli: &'a AgentCli,
    pub(crate) repo_dir: &'a Path,
    pub(crate) dir: &'a Path,
    pub(crate) extra_dirs: &'a [PathBuf],
    pub(crate) timeout: Duration,
    pub(crate) outputs: Object,
}

impl Prompter {
    pub(crate) fn new(embedded: Embedded, surroundings: Surroundings) -> Result<Self> {
        let mut parsed = Tera::default();
        parsed.autoescape_on(Vec::<String>::new());
        helpers::register(&mut parsed, &Arc::default());
        parsed
            .add_raw_templates(embedded.templates())
            .map_err(|error| anyhow!("a prompt does not parse: {error}"))?;
        Ok(Self { embedded, parsed: parsed.into(), surroundings })
    }

    /// Parses the repository's flavors, and lists their references to skills that are not installed.
    pub(crate) fn check(&self, cli: &AgentCli, repo_dir: &Path) -> Result<Vec<String>> {
        let mut unresolved = Vec::new();
        for flavor in flavors::all(self.embedded, repo_dir)? {
            self.with_flavor(&flavor)?;
            unresolved.extend(flavor.unresolved(&self.skills(cli, repo_dir, repo_dir, &[])));
        }
        Ok(unresolved)
    }

    pub(crate) fn skills(
        &self,
        cli: &AgentCli,
        repo_dir: &Path,
        dir: &Path,
        extra_dirs: &[PathBuf],
    ) -> Skills {
        Skills::find(&self.surroundings, cli, repo_dir, dir, extra_dirs)
    }

    pub(crate) fn render(&self, request: Render) -> Result<String> {
        let Render { name, variables, cli, repo_dir, dir, extra_dirs, timeout, outputs } = request;
        let mut flavors = flavors::all(self.embedded, dir)?;
        if dir != repo_dir {
            flavors.extend(flavors::all(self.embedded, repo_dir)?);
        }
        let (tera, template) = match flavors.iter().find(|flavor| flavor.prompt == name) {
            Some(flavor) => (&mut self.with_flavor(flavor)?, flavor.template_name()),
            None => (&mut *self.parsed.borrow_mut(), format!("prompts/{name}.md")),
        };

        let mut all =
            self.surroundings.manifest.clone().unwrap_or_default().variables(&self.surroundings.repo_name);
        all.extend(variables);
        all.insert("node_timeout_s".into(), json!(timeout.as_secs()));
        all.insert("node_timeout_min".into(), json!(timeout.as_secs() / 60));
        let context = tera::Context::from_serialize(&all)?;
        let skills = self.skills(cli, repo_dir, dir, extra_dirs);
        helpers::register(tera, &Arc::new(Facts { skills, variables: all, outputs }));

        let text = tera
            .render(&template, &context)
            .map_err(|error| anyhow!("cannot render `{template}`: {error}"))?;
        ensure!(
            text.len() <= MAX_PROMPT_BYTES,
            "the prompt `{name}` renders to more than the limit of 16 MiB"
        );
        Ok(text.trim().to_owned() + "\n")
    }

    fn with_flavor(&self, flavor: &Flavor) -> Result<Tera> {
        let mut tera = self.parsed.borrow().clone();
        tera.add_raw_template(&flavor.template_name(), &flavor.source)
            .map_err(|error| anyhow!("{error}"))
            .with_context(|| {
                format!("the flavor `{}` does not parse; fix or remove it", flavor.path.display())
            })?;
        Ok(tera)
    }
}

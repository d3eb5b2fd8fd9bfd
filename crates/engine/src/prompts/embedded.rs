//! The prompts that a binary carries.

use anyhow::{Context, Result, bail};
use include_dir::File;

use crate::file_names::folder_of;
use crate::{PromptDir, params};

#[derive(Clone, Copy)]
pub(crate) struct Embedded {
    pub(crate) workflow: &'static str,
    pub(crate) own: &'static PromptDir<'static>,
    pub(crate) partials: Option<&'static PromptDir<'static>>,
}

impl Embedded {
    /// The prompts, sorted. A file whose name starts with `_` is a partial of the workflow's own.
    pub(crate) fn names(self) -> Vec<String> {
        let names = templates_in(self.own).filter_map(|(path, _)| path.strip_suffix(".md"));
        let mut names: Vec<String> =
            names.filter(|name| !folder_of(name).starts_with('_')).map(Into::into).collect();
        names.sort();
        names
    }

    pub(crate) fn source(self, name: &str) -> Result<&'static str> {
        let file = self.own.get_file(format!("{name}.md")).and_then(File::contents_utf8);
        file.with_context(|| format!("the prompts of `{}` have no `{name}.md`", self.workflow))
    }

    /// The full name of a prompt. Its folder may be left out when the rest is unique.
    pub(crate) fn resolve(self, name: &str) -> Result<String> {
        let names = self.names();
        let exact = names.iter().find(|full| *full == name);
        let partial: Vec<&String> = names.iter().filter(|full| folder_of(full) == name).collect();
        match (exact, partial.as_slice()) {
            (Some(full), _) | (None, &[full]) => Ok(full.clone()),
            _ => {
                let known = params::listed(names.iter().map(String::as_str));
                bail!("`{name}` is not one prompt of `{}`; its prompts are {known}", self.workflow)
            }
        }
    }

    /// Every template, by the name that `include` and `extends` know it by.
    pub(super) fn templates(self) -> impl Iterator<Item = (String, &'static str)> {
        let own = templates_in(self.own).map(|(path, text)| (format!("prompts/{path}"), text));
        let partials = self.partials.into_iter().flat_map(templates_in);
        own.chain(partials.map(|(path, text)| (format!("prompts/partials/{path}"), text)))
    }
}

fn templates_in(dir: &'static PromptDir<'static>) -> Box<dyn Iterator<Item = (&'static str, &'static str)>> {
    let files = dir.files().filter(|file| file.path().extension().is_some_and(|extension| extension == "md"));
    let files = files.filter_map(|file| file.path().to_str().zip(file.contents_utf8()));
    Box::new(files.chain(dir.dirs().flat_map(templates_in)))
}

//! A flow as the command line starts it.

use std::fmt::Display;

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde_json::Value;

use crate::agent::LocalBoxFuture;
use crate::declared::{FlowInfo, ParamInfo};
use crate::machine::drive;
use crate::params::{self, Param, Params};
use crate::store::record::Frame;
use crate::{Cx, Flow, Paths};

/// A flow that can be run from the command line, with its type erased.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) name: &'static str,
    pub(crate) info: &'static FlowInfo,
    pub(super) schema: fn() -> Value,
    options: &'static [ParamInfo],
    /// The params as the flow would store them.
    normalize: fn(&Params) -> Result<Params>,
    pub(crate) first_frame: fn(&Params, &Paths, bool) -> Result<Frame>,
    pub(crate) validate: fn(&Frame) -> Result<()>,
    /// Gives the result as JSON and as text.
    pub(crate) drive: fn(Cx) -> Driving,
}

type Driving = LocalBoxFuture<'static, Result<(Value, String)>>;

impl Entry {
    pub(super) fn of<F: Flow<Output: Display> + JsonSchema>(name: &'static str) -> Self {
        fn decode<F: Flow>(params: &Params) -> Result<F> {
            params::decode(&Value::Object(params.clone()))
        }
        Self {
            name,
            info: F::INFO,
            schema: params::schema_of::<F>,
            options: F::FIELDS.params,
            normalize: |params| params::to_object(&decode::<F>(params)?),
            first_frame: |params, at, dry_run| drive::first_frame(&decode::<F>(params)?, at, dry_run),
            validate: drive::validate::<F>,
            drive: |mut cx| {
                Box::pin(async move {
                    let output = drive::drive::<F>(&mut cx).await?;
                    Ok((serde_json::to_value(&output)?, output.to_string()))
                })
            },
        }
    }

    pub(crate) fn params(&self) -> Vec<Param> {
        let mut params = Param::all_of(&(self.schema)(), self.options);
        params.extend(self.ambient());
        params
    }

    /// The params with each alias replaced by its param's name, unless that is there already.
    pub(crate) fn renamed(&self, params: &Params) -> Params {
        let mut params = params.clone();
        for ParamInfo { name, aliases, .. } in self.options {
            for alias in *aliases {
                if !params.contains_key(*name)
                    && let Some(value) = params.shift_remove(*alias)
                {
                    params.insert((*name).to_owned(), value);
                }
            }
        }
        params
    }

    /// Checks names and types, and gives every param as it is stored: with defaults, in one spelling.
    pub(crate) fn inputs(&self, given: &Params) -> Result<Params> {
        let (declared, given) = (self.params(), &self.renamed(given));
        let shown = || declared.iter().filter(|param| !param.is_internal);
        let valid = || params::listed(shown().map(|param| param.name.as_str()));
        for key in given.keys() {
            match declared.iter().find(|param| param.is_called(key)) {
                None => bail!("there is no param `{key}`; the params are {}", valid()),
                Some(Param { name, .. }) => {
                    ensure!(name == key, "`{key}` is another name for the param `{name}`; give it once");
                }
            }
        }
        if let Some(Param { name, .. }) =
            declared.iter().find(|param| param.required && !given.contains_key(&param.name))
        {
            bail!("the param `{name}` is required; give it with --param {name}=VALUE");
        }
        let mut inputs = match (self.normalize)(given) {
            Ok(inputs) => inputs,
            Err(error) => bail!("wrong param {error}; the params are {}", valid()),
        };
        for Param { name, .. } in self.ambient() {
            let path = given.get(&name).cloned().unwrap_or_else(|| "".into());
            ensure!(path.is_string(), "the param `{name}` must be a path, not {path}");
            inputs.insert(name, path);
        }
        Ok(inputs)
    }

    fn ambient(&self) -> impl Iterator<Item = Param> {
        let repo = "The repository to work in. Default: the one around the working directory.";
        let declared = Paths::PARAMS.into_iter().filter(|name| self.info.ambient.contains(name));
        std::iter::once(Param::path("repo_dir", repo)).chain(declared.map(|name| Param::path(name, "")))
    }
}

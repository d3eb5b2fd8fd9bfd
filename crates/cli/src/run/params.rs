//! Gathers a run's params from the arguments and the environment.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use workhorse_engine::Registry;
use workhorse_engine::params::{Param, Params};
use workhorse_files::{MIB, json, read_text};

use super::Args;
use crate::environment::Environment;

const LIMIT: u64 = 4 * MIB;

/// The params that the arguments give. The engine checks them against the flow.
pub(super) fn given(args: &Args, env: &Environment, declared: &[Param]) -> Result<Params> {
    let mut params = Params::new();
    if let Some(path) = &args.params_file {
        let parsed: Result<Params, _> = json::from_str(&read_text(path, LIMIT)?);
        params = parsed.with_context(|| format!("`{}` must hold a JSON object", path.display()))?;
    }
    if let Some(text) = &args.params {
        params.extend(json::from_str::<Params>(text).context("--params must be a JSON object")?);
    }
    for pair in &args.param {
        let (name, text) = split(pair)?;
        let value = match declared.iter().find(|param| param.is_called(name)) {
            Some(param) => param.read(text)?,
            None => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        };
        params.insert(name.to_owned(), value);
    }
    let size = serde_json::to_vec(&params)?.len() as u64;
    ensure!(size <= LIMIT, "the params are larger than the limit of {} MiB", LIMIT / MIB);

    match params.get_mut("repo_dir") {
        Some(Value::String(dir)) if dir.is_empty() => drop(params.remove("repo_dir")),
        Some(Value::String(dir)) => *dir = env.absolute(&dir).to_string_lossy().into_owned(),
        _ => {}
    }
    Ok(params)
}

/// The two sides of `KEY=VALUE`.
pub(crate) fn split(pair: &str) -> Result<(&str, &str)> {
    pair.split_once('=').with_context(|| format!("`{pair}` has no value; write it as {pair}=VALUE"))
}

/// Fills in what the flow declares and the arguments left out, so that it is checkpointed with the rest.
pub(super) fn add_ambient(
    params: &mut Params,
    registry: &Registry,
    env: &Environment,
    declared: &[Param],
) -> Result<()> {
    let folders = [("repo_dir", env.repo_dir()), ("launch_dir", env.launch_dir.clone())];
    let folders = folders.into_iter().map(|(name, dir)| (name, dir.to_string_lossy().into_owned()));
    for (name, text) in folders.chain(env.params(registry)) {
        let is_missing =
            |param: &&Param| param.name == name && !params.keys().any(|key| param.is_called(key));
        if let Some(param) = declared.iter().find(is_missing) {
            params.insert(name.to_owned(), param.read(&text)?);
        }
    }
    Ok(())
}

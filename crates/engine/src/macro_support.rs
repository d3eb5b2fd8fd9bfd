//! What the attributes expand to. None of it is for use by hand.

use std::time::Duration;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use {inventory, serde, serde_json};

use crate::agent::TurnOptions;
pub use crate::declared::{
    FieldsInfo, FlowInfo, NodeInfo, Object, ParamInfo, Remembers, Renamed, StateInfo, TurnInfo,
};
use crate::machine::{Decision, Step};
use crate::{Flow, Gate, Next, Node, Paths};

pub fn schema<T: JsonSchema>() -> Value {
    crate::params::schema_of::<T>()
}

#[diagnostic::on_unimplemented(
    message = "a dry run has no stand-in for `{Self}`",
    label = "no `stub`, and no `Default`",
    note = "declare a `stub`, or derive `Default`"
)]
pub trait Blank {
    fn blank() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> Blank for T {
    fn blank() -> Self {
        Self::default()
    }
}

pub fn object<const N: usize>(fields: [(&'static str, serde_json::Result<Value>); N]) -> Result<Object> {
    let named = |(name, value): (&str, serde_json::Result<Value>)| {
        Ok((name.to_owned(), value.with_context(|| format!("`{name}` cannot be stored as JSON"))?))
    };
    fields.into_iter().map(named).collect()
}

/// Memory that an older checkpoint lacks keeps its default.
pub fn recall<T: DeserializeOwned>(field: &mut T, name: &str, memory: &Object) -> Result<()> {
    if let Some(value) = memory.get(name) {
        *field = T::deserialize(value).with_context(|| format!("the memory `{name}` has the wrong type"))?;
    }
    Ok(())
}

pub const fn turn_options(
    power: Option<&'static str>,
    timeout: Option<Duration>,
    retries: Option<u32>,
    reframes: Option<u32>,
) -> TurnOptions {
    TurnOptions { power, timeout, retries, reframes }
}

pub fn goto<F: Flow>(after: Option<Gate>, because: Option<String>, state: F::State) -> Next<F> {
    Ok(Step(Decision::Goto { state, after, because }))
}

pub fn node<T, const N: usize>(
    info: &'static NodeInfo,
    arguments: [(&'static str, serde_json::Result<Value>); N],
    body: impl Fn(&Paths, bool) -> Result<T> + Send + 'static,
) -> Node<T> {
    Node { info, arguments: object(arguments), paths: None, body: Box::new(body) }
}

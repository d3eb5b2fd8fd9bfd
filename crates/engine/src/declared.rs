//! What the attributes record of each flow, node and turn.

use anyhow::Result;
use serde_json::Value;

pub type Object = serde_json::Map<String, Value>;

/// Each former name, with the present one.
pub type Renamed = &'static [(&'static str, &'static str)];

pub struct FlowInfo {
    pub module: &'static str,
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// Memory that it once had, and whose stored value may be lost.
    pub forgets: &'static [&'static str],
    pub states: &'static [StateInfo],
    pub transitions: Option<u32>,
    pub progress: &'static [&'static str],
    pub ambient: &'static [&'static str],
}

impl FlowInfo {
    /// Its name, then its former ones.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// How much of its module's path another module shares.
    pub(crate) fn nearness(&self, module: &str) -> usize {
        module.split("::").zip(self.module.split("::")).take_while(|(a, b)| a == b).count()
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.names().any(|known| known == name)
    }

    /// The state with this name, or that once had it, or that stands in for one that had it.
    pub(crate) fn state(&self, name: &str) -> Option<&'static StateInfo> {
        self.states.iter().find(|state| {
            state.name == name || state.aliases.contains(&name) || state.replaces.contains(&name)
        })
    }
}

pub struct StateInfo {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// States that are gone, whose runs go on here.
    pub replaces: &'static [&'static str],
    /// The turns and sub-flows whose stored work it may drop.
    pub discards: &'static [&'static str],
    pub params: &'static [&'static str],
    pub renamed: Renamed,
    /// Each target, and whether a question comes first.
    pub edges: &'static [(&'static str, bool)],
    /// The names in its body, among which are those of its nodes, turns and sub-flows.
    pub mentions: &'static [&'static str],
    /// The variants with fields that it builds. One that is named like a turn stands for that turn.
    pub variants: &'static [&'static str],
    pub finishes: bool,
}

/// A flow's struct.
pub struct FieldsInfo {
    pub module: &'static str,
    pub flow: &'static str,
    pub params: &'static [ParamInfo],
    /// Each field, with its aliases.
    pub memory: &'static [(&'static str, &'static [&'static str])],
}

impl FieldsInfo {
    /// The struct of that name which is nearest to the flow's states.
    pub(crate) fn of(flow: &FlowInfo) -> Option<&'static Self> {
        let named = inventory::iter::<Self>().filter(|fields| fields.flow == flow.name);
        named.max_by_key(|fields| flow.nearness(fields.module))
    }
}

pub struct ParamInfo {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub is_internal: bool,
}

pub struct NodeInfo {
    pub module: &'static str,
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub arguments: &'static [&'static str],
    pub renamed: Renamed,
    pub retries: u32,
    pub volatile: bool,
    pub declares_stub: bool,
}

pub struct TurnInfo {
    pub module: &'static str,
    pub name: &'static str,
    pub prompt: &'static str,
    pub renamed: Renamed,
    pub reply_schema: fn() -> Value,
    pub declares_stub: bool,
}

// Read-only tables, filled at link time. They let start-up checks see every declaration, also one
// that a state reaches only through a helper or a generic flow.
inventory::collect!(FieldsInfo);
inventory::collect!(FlowInfo);
inventory::collect!(NodeInfo);
inventory::collect!(TurnInfo);

#[diagnostic::on_unimplemented(
    message = "the struct `{Self}` lacks `#[flow]`",
    label = "not a flow's struct"
)]
pub trait Remembers {
    const FIELDS: &'static FieldsInfo;

    fn memory(&self) -> Result<Object>;
    fn recall(&mut self, memory: &Object) -> Result<()>;
}

//! What a flow is, and what its states return.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::agent::LocalBoxFuture;
use crate::declared::{FlowInfo, Remembers};
use crate::{Cx, Gate, Labels, Paths};

/// A state machine. Put `#[flow]` on a struct and on its `impl` block; do not implement this by hand.
///
/// # The struct
///
/// | Field | Is |
/// |---|---|
/// | `story: String` | a required param |
/// | `#[param(default)]`, `#[param(default = 2)]` | an optional param |
/// | `#[param(aliases("old_name"))]` | a param with other names, for operators and for runs that stored one |
/// | `#[param(default, internal)]` | a param that only a calling flow sets, and that `--help` leaves out |
/// | `#[memory]` | checkpointed at every transition; starts at its `Default` |
/// | `#[memory(aliases("old_name"))]` | memory that runs have stored under another name |
///
/// Params are frozen at the start. The struct gains `new`, which takes the required params, and a
/// `with_…` method for each optional one. To run from the command line it also derives
/// `JsonSchema`, below the `#[flow]`; its params' doc comments become `--help`.
///
/// # The `impl` block
///
/// Each `async fn name(&mut self, cx: &mut Cx, …) -> Next<Self>` is a state, and `start` is the
/// first. Owned arguments are the state's params, which live for one hop. A reference argument
/// receives what `setup` returned.
///
/// | On a state | Keeps a stored run alive |
/// |---|---|
/// | `#[alias("old_name")]` | across a rename. It also goes on one of the state's params. |
/// | `#[replaces("gone")]` | that was in a state that is gone. It goes on here, with those params that this state takes. |
/// | `#[discards("name")]` | whose turn or sub-flow the state no longer asks for as it did. That work is dropped, with a warning. A sub-flow's name is in snake case. |
///
/// | Optional method | Does |
/// |---|---|
/// | `fn setup(&self, at: &Paths) -> Result<T>` | Checks the params before any work. It never runs on a resume, but a refused start repeats it, so whatever it changes must be safe to repeat. `#[stub(value)]` stands in for it in a dry run. |
/// | `fn labels(&self) -> Labels` | Says what the flow is working on. |
///
/// Any other method is a helper; it may use [`goto!`](crate::goto) too.
///
/// | Option | Meaning |
/// |---|---|
/// | `output = T` | What [`done`] takes. Default `()`. |
/// | `transitions = 4000` | How many transitions may pass without progress before the run stops. |
/// | `progress("story")` | State params or memory whose change is progress. |
/// | `ambient("docs_path", "workspace_file")` | Which [`Paths`] the command line may set, beside `repo_dir`. |
/// | `aliases("OldName")` | The flow's former names. |
/// | `forgets("field")` | Memory that is gone, and whose stored value may be lost. |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a flow",
    note = "put `#[flow]` on the struct, and on the `impl` block that holds its states"
)]
pub trait Flow: Remembers + Serialize + DeserializeOwned + 'static {
    /// The flow's result.
    type Output: Serialize + DeserializeOwned;
    #[doc(hidden)]
    type Ctx: Serialize + DeserializeOwned;
    #[doc(hidden)]
    type State: Serialize + DeserializeOwned;
    #[doc(hidden)]
    const INFO: &'static FlowInfo;

    #[doc(hidden)]
    fn set_up(&self, at: &Paths, dry_run: bool) -> Result<Self::Ctx>;

    #[doc(hidden)]
    fn labels(&self) -> Labels {
        Labels::new()
    }

    #[doc(hidden)]
    fn enter<'a>(
        &'a mut self,
        cx: &'a mut Cx,
        ctx: &'a Self::Ctx,
        state: Self::State,
    ) -> LocalBoxFuture<'a, Next<Self>>;
}

/// What a state returns: [`goto!`](crate::goto), [`done`], [`fail`](crate::fail), or any other
/// error, which stops the run so that it can be fixed and resumed.
pub type Next<F> = Result<Step<F>>;

/// A state's decision.
pub struct Step<F: Flow>(pub(crate) Decision<F>);

pub(crate) enum Decision<F: Flow> {
    Goto { state: F::State, after: Option<Gate>, because: Option<String> },
    Done(F::Output),
}

/// Ends the flow with its result.
pub fn done<F: Flow>(output: F::Output) -> Next<F> {
    Ok(Step(Decision::Done(output)))
}

/// Moves to another state of the same flow. A wrong name or wrong params do not compile.
///
/// | Form | Does |
/// |---|---|
/// | `goto!(review)` | runs the state `review` |
/// | `goto!(refine { brief, attempt: 1 })` | gives it its params |
/// | `goto!(refine, because = "the plan is invalid")` | logs a reason |
/// | `goto!(consume, after = Gate::ask(file, question))` | first waits for an operator: see [`Gate`] |
#[macro_export]
macro_rules! goto {
    ($($transition:tt)*) => {
        compile_error!("`goto!` belongs in the `impl` block of a `#[flow]`, outside any other macro")
    };
}

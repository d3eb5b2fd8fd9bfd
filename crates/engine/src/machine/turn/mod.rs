//! Turns: one prompt, answered by the agent.

mod recorder;
mod workplace;

use std::path::PathBuf;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::recorder::JournalRecorder;
pub use self::workplace::{Loan, Workplace};
use crate::agent::{BadReply, LocalBoxFuture, Session, Task, TurnOptions};
use crate::declared::{NodeInfo, Object, Renamed};
use crate::event::CallKind;
use crate::machine::cx::Ticket;
use crate::prompts::Render;
use crate::store::record::Record;
use crate::{Cx, digest, params, reply};

/// A prompt with its variables. Put `#[turn]` on a struct; do not implement this by hand.
///
/// ```
/// # use workhorse_engine::prelude::*;
/// #[turn(prompt = "judge", reply = Verdict, power = "high", check = Self::gives_reasons)]
/// struct Judge<'a> {
///     essay: &'a str,
/// }
///
/// #[derive(Default, Serialize, Deserialize, JsonSchema)]
/// struct Verdict {
///     /// Whether it can be printed as it is.
///     approved: bool,
///     #[serde(default)]
///     faults: Vec<String>,
/// }
///
/// impl Judge<'_> {
///     fn gives_reasons(&self, verdict: &Verdict) -> Result<(), String> {
///         if verdict.approved || !verdict.faults.is_empty() { Ok(()) } else { Err("list the faults".into()) }
///     }
/// }
/// ```
///
/// The engine appends the reply's shape to the prompt, made from the type and its doc comments, so
/// the two cannot disagree. `reply = String` asks for plain text.
///
/// | Option | Meaning |
/// |---|---|
/// | `power = "high"` | The tier that the operator's config maps to a model. |
/// | `check = path` | Turns a reply down; the agent is told why and asked again. |
/// | `stub = value` | The reply in a dry run. Default: the type's `Default`. |
/// | `renamed(old = "new")` | A variable's former name, which stored runs and flavors may still use. |
/// | `timeout_s`, `retries`, `reframes` | See [`TurnOptions`]. |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a turn",
    note = "put `#[turn(prompt = \"name\", reply = Type)]` on the struct"
)]
pub trait Turn: Serialize {
    /// What the agent must answer.
    type Reply: Serialize + DeserializeOwned + JsonSchema;
    /// The prompt's name: its path in the workflow's prompt folder, without `.md`.
    const PROMPT: &'static str;
    #[doc(hidden)]
    const OPTIONS: TurnOptions;
    #[doc(hidden)]
    const RENAMED: Renamed;
    #[doc(hidden)]
    const DECLARES_STUB: bool;

    #[doc(hidden)]
    fn stub(&self) -> Self::Reply;

    #[doc(hidden)]
    fn check(&self, _: &Self::Reply) -> Result<(), String> {
        Ok(())
    }
}

impl Cx {
    /// Puts a turn to the agent. Await it for the reply, which the engine never invents.
    pub fn turn<T: Turn>(&mut self, turn: T) -> Ask<'_, T> {
        Ask {
            cx: self,
            turn,
            dir: PathBuf::new(),
            extra_dirs: Vec::new(),
            chain: None,
            earlier: None,
            power: None,
            is_in_place: false,
        }
    }

    /// A chain's conversation, if it has one, for another flow or run to [go on with](Ask::after).
    pub fn conversation(&mut self, chain: &str) -> Result<Option<Conversation>> {
        self.effect("conversation", &json!(chain), |cx| {
            Ok(cx.store().state.chain(&cx.scope, chain).map(Conversation))
        })
    }

    /// Lets a chain's conversation go, so that its next turn opens a new one.
    pub fn reset_chain(&mut self, chain: &str) -> Result<()> {
        self.effect("reset_chain", &json!(chain), |cx| {
            cx.store().note(Record::ChainReset { scope: cx.scope.clone(), chain: chain.to_owned() })
        })
    }

    /// Starts a chain afresh, and has this flow's sub-flows continue it too, except those that run at once.
    pub fn share_chain(&mut self, chain: &str) -> Result<()> {
        self.effect("share_chain", &json!(chain), |cx| {
            cx.store().note(Record::ChainShared { scope: cx.scope.clone(), chain: chain.to_owned() })
        })
    }
}

/// A conversation that an agent CLI holds. It can be stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Conversation(Session);

/// A turn about to be taken.
#[must_use = "a turn does nothing until it is awaited"]
pub struct Ask<'a, T> {
    cx: &'a mut Cx,
    turn: T,
    dir: PathBuf,
    extra_dirs: Vec<PathBuf>,
    chain: Option<String>,
    earlier: Option<Conversation>,
    power: Option<&'static str>,
    is_in_place: bool,
}

impl<T: Turn> Ask<'_, T> {
    /// Sets the working directory. The default is the repository's root, where a relative one starts.
    pub fn in_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), ..self }
    }

    /// Lets the agent use these directories too.
    pub fn with_dirs(mut self, dirs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.extra_dirs.extend(dirs.into_iter().map(Into::into));
        self
    }

    /// Continues the conversation of this name, which lasts until the flow ends or resets it.
    pub fn chain(self, name: impl Into<String>) -> Self {
        Self { chain: Some(name.into()), ..self }
    }

    /// Goes on with this conversation, unless the turn's chain has one already. If the CLI has lost it, or another
    /// CLI takes the turn, a new one is opened, so the prompt must be enough by itself.
    pub fn after(self, earlier: Option<Conversation>) -> Self {
        Self { earlier, ..self }
    }

    /// Asks for another power tier than the turn declares.
    pub fn power(self, tier: &'static str) -> Self {
        Self { power: Some(tier), ..self }
    }

    /// Has it taken in the run's checkout itself, even if the host has a copy for turns.
    #[doc(hidden)]
    pub fn in_place(self, is_in_place: bool) -> Self {
        Self { is_in_place, ..self }
    }

    async fn take(self) -> Result<T::Reply> {
        let Self { cx, turn, dir, extra_dirs, chain, earlier, power, is_in_place } = self;
        let spellings = digest::spellings(params::to_object(&turn)?, T::RENAMED);
        let calls =
            spellings.iter().map(|variables| serde_json::to_value((variables, cx.paths.portable(&dir))));
        let ticket = cx.ticket(CallKind::Turn, &[T::PROMPT], &calls.collect::<Result<Vec<_>, _>>()?)?;
        // A flavor may use any of the names.
        let variables = spellings.into_iter().flatten().collect();
        if let Some(reply) = cx.replay(&ticket)? {
            return Ok(reply);
        }
        let cx = &*cx;
        cx.begin(&ticket, cx.run.with_stub(json!({ "prompt": T::PROMPT }), T::DECLARES_STUB));

        let mut task = Task {
            name: T::PROMPT.to_owned(),
            shape: reply::shape_of::<T::Reply>(),
            repo_dir: cx.paths.absolute(""),
            dir: cx.paths.absolute(dir),
            options: TurnOptions { power: power.or(T::OPTIONS.power), ..T::OPTIONS },
            deadline: cx.run.deadline,
            ..Task::default()
        };
        for dir in extra_dirs.into_iter().map(|dir| cx.paths.absolute(dir)) {
            if dir != task.dir && !task.extra_dirs.contains(&dir) {
                task.extra_dirs.push(dir);
            }
        }
        let reply = async {
            let own = chain.as_ref().and_then(|chain| cx.store().state.chain(&cx.scope, chain));
            task.session = own.or(earlier.map(|earlier| earlier.0));
            task.brief = crate::told::added_to(render(cx, &task, variables)?, &cx.paths.run_dir)?;
            cx.store().views.text(cx.folder(T::PROMPT).join("prompt.md"), task.prompt());
            if cx.run.dry_run {
                Ok(turn.stub())
            } else {
                let (task, loan) = if is_in_place { (task, None) } else { cx.move_to_copy(task).await? };
                ask(cx, &ticket, &task, loan.as_deref(), chain.as_deref(), &turn).await
            }
        };
        cx.finish(&ticket, reply.await)
    }
}

impl<'a, T: Turn + 'a> IntoFuture for Ask<'a, T> {
    type Output = Result<T::Reply>;
    type IntoFuture = LocalBoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.take())
    }
}

fn render(cx: &Cx, task: &Task, variables: Object) -> Result<String> {
    // A flavor may ask for a node's output by any of its names.
    let mut outputs = cx.frame()?.outputs.clone();
    for node in inventory::iter::<NodeInfo>() {
        let names = || std::iter::once(&node.name).chain(node.aliases);
        if let Some(latest) = names().find_map(|name| outputs.get(*name)).cloned() {
            outputs.extend(names().map(|name| ((*name).to_owned(), latest.clone())));
        }
    }
    cx.run.prompter.render(Render {
        name: &task.name,
        variables,
        cli: &cx.run.agent.cli(),
        repo_dir: &cx.paths.repo_dir,
        dir: &task.dir,
        extra_dirs: &task.extra_dirs,
        timeout: cx.run.agent.silence_timeout(&task.options),
        outputs,
    })
}

async fn ask<T: Turn>(
    cx: &Cx,
    ticket: &Ticket,
    task: &Task,
    loan: Option<&dyn Loan>,
    chain: Option<&str>,
    turn: &T,
) -> Result<T::Reply> {
    let accept = |text: &str| -> Result<Value, BadReply> {
        let text = loan.map_or_else(|| text.to_owned(), |loan| loan.in_users_terms(text));
        let reply: T::Reply = reply::read(&text, task.shape.as_ref())?;
        turn.check(&reply).map_err(BadReply)?;
        serde_json::to_value(reply).map_err(|error| BadReply(error.to_string()))
    };
    let recorder = JournalRecorder::new(cx, ticket, chain, loan, &accept);
    let answer = tokio::select! {
        biased;
        answer = cx.run.agent.answer(task, &recorder) => answer,
        halted = cx.halted(|| recorder.is_waiting.get()) => Err(halted),
    };
    let answer = answer.with_context(|| format!("the turn `{}` did not finish", task.name))?;
    recorder.file(&answer);
    ticket.decode(&answer)
}

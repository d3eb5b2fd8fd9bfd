//! Keeping the plan: seeds, statuses, the backlog, the queue and what is frozen.

use clap::{Args, Subcommand};
use ostler::{NewSeed, SeedStatus};
use serde_json::json;

use crate::context::{Context, Outcome};

#[derive(Subcommand)]
pub(crate) enum Plan {
    /// Add or remove a unit of an epic's scope
    #[command(subcommand)]
    Seed(Seed),
    /// Set a story's status
    SetStatus { slug: String, status: String },
    /// Read or edit the backlog
    #[command(subcommand)]
    Backlog(Backlog),
    /// Read or edit the queue of epics
    #[command(subcommand)]
    Todo(Todo),
    /// Record a story or seed as approved, so that `doctor` reports any change to it
    Freeze {
        /// A story's slug or a seed's id
        key: String,
        /// Who approved it
        #[arg(long, value_name = "WHO")]
        by: Option<String>,
        /// Why
        #[arg(long)]
        note: Option<String>,
    },
    /// Let a frozen story or seed change again
    Unfreeze { key: String },
}

#[derive(Subcommand)]
pub(crate) enum Seed {
    /// Append a seed; one with the same id is replaced whole
    Add {
        epic: String,
        id: String,
        #[command(flatten)]
        fields: Box<SeedFields>,
    },
    /// Remove a seed
    Remove { epic: String, id: String },
}

#[derive(Args)]
pub(crate) struct SeedFields {
    /// backlog, researched, covered, resolved, dropped or deferred [default: backlog]
    #[arg(long)]
    status: Option<String>,
    /// What it is, in a paragraph
    #[arg(long, allow_hyphen_values = true)]
    summary: Option<String>,
    /// Where in the product it shows
    #[arg(long)]
    surface: Option<String>,
    /// Where it shows in the product being replaced
    #[arg(long)]
    legacy_surface: Option<String>,
    /// The code or data behind it
    #[arg(long)]
    backing: Option<String>,
    /// What must exist first
    #[arg(long)]
    prerequisites: Option<String>,
    /// The backlog item it came from, quoted
    #[arg(long, allow_hyphen_values = true)]
    source_bullet: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum Backlog {
    /// Add an item
    Add {
        id: String,
        text: String,
        /// The heading to add it under, made if need be [default: the end of the file]
        #[arg(long)]
        section: Option<String>,
    },
    /// Remove an item with its children
    Prune { id: String },
    /// List the items
    List,
}

#[derive(Subcommand)]
pub(crate) enum Todo {
    /// Queue an epic
    Add {
        name: String,
        /// Put it first, not last
        #[arg(long)]
        front: bool,
    },
    /// Take an epic off the queue
    Prune { name: String },
    /// Move epics to the front, in this order
    Reorder {
        #[arg(required = true)]
        names: Vec<String>,
    },
    /// List the queue, front first
    List,
}

impl Plan {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let book = cx.book()?;
        cx.wrote(&match self {
            Self::Seed(Seed::Add { epic, id, fields }) => {
                book.add_seed(&epic, &fields.into_seed(book.expand_handle(&id))?)?
            }
            Self::Seed(Seed::Remove { epic, id }) => book.remove_seed(&epic, &book.expand_handle(&id))?,
            Self::SetStatus { slug, status } => book.set_status(&book.story(&slug, None)?, &status)?,
            Self::Backlog(Backlog::Add { id, text, section }) => {
                book.backlog_add(&book.expand_handle(&id), &text, section.as_deref())?
            }
            Self::Backlog(Backlog::Prune { id }) => book.backlog_prune(&book.expand_handle(&id))?,
            Self::Backlog(Backlog::List) => {
                let items =
                    book.backlog()?.into_iter().map(|item| json!({ "id": item.id, "text": item.text }));
                return cx.rows(&items.collect::<Vec<_>>());
            }
            Self::Todo(Todo::Add { name, front }) => book.queue_add(&name, front)?,
            Self::Todo(Todo::Prune { name }) => book.queue_prune(&name)?,
            Self::Todo(Todo::Reorder { names }) => book.queue_reorder(&names)?,
            Self::Todo(Todo::List) => return cx.rows(&book.queue()?),
            Self::Freeze { key, by, note } => {
                book.freeze(&book.expand_handle(&key), by.as_deref(), note.as_deref())?
            }
            Self::Unfreeze { key } => book.unfreeze(&book.expand_handle(&key))?,
        })
    }
}

impl SeedFields {
    fn into_seed(self, id: String) -> ostler::Result<NewSeed> {
        Ok(NewSeed {
            id,
            status: self.status.map_or(Ok(SeedStatus::default()), |status| status.parse())?,
            summary: self.summary.unwrap_or_default(),
            surface: self.surface.unwrap_or_default(),
            legacy_surface: self.legacy_surface.unwrap_or_default(),
            backing: self.backing.unwrap_or_default(),
            prerequisites: self.prerequisites.unwrap_or_default(),
            source_bullet: self.source_bullet.unwrap_or_default(),
        })
    }
}

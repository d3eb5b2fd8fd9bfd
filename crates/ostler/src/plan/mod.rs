//! The planning files: backlog, epics, stories, the queue and each story's spec folder.

mod backlog;
mod citations;
mod context;
mod criteria;
mod dependencies;
mod epic;
mod filing;
mod plain_list;
mod queue;
mod select;
mod settle;
mod specs;
mod status;
mod story;
mod write;

pub use backlog::BacklogItem;
pub use citations::{Citation, knowledge_refs};
pub use context::{PlanContext, PlanService, QaStack, SharedPackage, Vetted};
pub use criteria::Criterion;
pub(crate) use epic::entry_sections;
#[cfg(feature = "symbols")]
pub(crate) use epic::seed_sections;
pub use epic::{Epic, Seed, SeedStatus, StoryEntry};
pub use filing::NewItem;
pub use select::{Need, NextStory, Selection};
pub use settle::{OpenFinding, Review, ReviewVerdict, SettledStatus, Settlement};
pub use specs::Stamped;
pub use status::is_done;
#[cfg(feature = "symbols")]
pub(crate) use story::status_in_bullet;
pub use story::{Story, StorySection, status_of};
pub use write::{NewSeed, NewStory};

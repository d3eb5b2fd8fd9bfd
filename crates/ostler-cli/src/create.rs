//! Making and removing documents: `create`, `scaffold` and `delete`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use ostler::{Book, NewFeature, NewStory, NodeType, Written};

use crate::context::{Context, Outcome};
use crate::rows::parse_node_type;

#[derive(Subcommand)]
pub(crate) enum Create {
    /// Create an epic, story, feature record or spec document
    #[command(subcommand, name = "create")]
    New(New),
    /// Write a feature page, or add a section to one, with every field empty
    Scaffold {
        /// A type of page (with --service) or of section (with --in)
        #[arg(value_name = "TYPE", value_parser = parse_node_type)]
        node_type: NodeType,
        name: String,
        /// The service that the new page belongs to
        #[arg(long, required_unless_present = "page")]
        service: Option<String>,
        /// The page to add the section to, from the root or the features root
        #[arg(long = "in", value_name = "PAGE")]
        page: Option<PathBuf>,
        /// The new page's title [default: NAME]
        #[arg(long)]
        title: Option<String>,
    },
    /// Delete an epic, story or feature page
    #[command(subcommand)]
    Delete(Delete),
}

#[derive(Subcommand)]
pub(crate) enum New {
    /// An epic in the next numbered folder; `todo add` queues it
    Epic {
        name: String,
        #[command(flatten)]
        titled: Titled,
    },
    /// A story's entry in its epic, and its story.md; repeating it changes nothing
    Story {
        epic: String,
        slug: String,
        #[command(flatten)]
        titled: Titled,
        /// The seeds it covers
        #[arg(long, value_name = "IDS", value_delimiter = ',')]
        covers: Vec<String>,
        /// The stories of this epic that must be done first
        #[arg(long, value_name = "SLUGS", value_delimiter = ',')]
        depends: Vec<String>,
    },
    /// A plain feature record
    Feature {
        slug: String,
        #[command(flatten)]
        titled: Titled,
        /// Its folder under the features root
        #[arg(long)]
        area: Option<String>,
        /// Where the product shows it
        #[arg(long)]
        route: Option<String>,
    },
    /// A document in a story's spec folder; one that exists only gains its type
    Spec {
        slug: String,
        doc: String,
        /// Its heading
        #[arg(long)]
        title: Option<String>,
    },
}

#[derive(Args)]
pub(crate) struct Titled {
    /// Its title
    #[arg(long, allow_hyphen_values = true)]
    title: String,
    /// The prefix of every id, if this is the book's first
    #[arg(long)]
    prefix: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum Delete {
    /// An epic's folder and its place in the queue
    Epic { name: String },
    /// A story's entry and folder
    Story { slug: String },
    /// The first page with a slug
    Feature { slug: String },
}

impl Create {
    pub(crate) fn run(self, cx: &Context) -> Outcome {
        let book = cx.book()?;
        cx.wrote(&match self {
            Self::New(new) => new.write(book)?,
            Self::Scaffold { node_type, name, page: Some(page), .. } => {
                book.scaffold_section(node_type, &name, &page)?
            }
            Self::Scaffold { node_type, name, page: None, service, title } => {
                book.scaffold_page(node_type, &name, &service.unwrap_or_default(), title.as_deref())?
            }
            Self::Delete(Delete::Epic { name }) => book.delete_epic(&name)?,
            Self::Delete(Delete::Story { slug }) => book.delete_story(&slug)?,
            Self::Delete(Delete::Feature { slug }) => book.delete_feature(&slug)?,
        })
    }
}

impl New {
    fn write(self, book: &Book) -> ostler::Result<Written> {
        match self {
            Self::Epic { name, titled } => book.create_epic(&name, &titled.title, titled.prefix.as_deref()),
            Self::Story { epic, slug, titled: Titled { title, prefix }, covers, depends } => {
                let covers = covers.iter().map(|id| book.expand_handle(id)).collect();
                book.create_story(
                    &epic,
                    &NewStory { slug, title, covers, depends_on: depends },
                    prefix.as_deref(),
                )
            }
            Self::Feature { slug, titled: Titled { title, prefix }, area, route } => {
                let feature = NewFeature {
                    slug,
                    title,
                    area: area.unwrap_or_default(),
                    route: route.unwrap_or_default(),
                };
                book.create_feature(&feature, prefix.as_deref())
            }
            Self::Spec { slug, doc, title } => book.create_spec(&slug, &doc, title.as_deref()),
        }
    }
}

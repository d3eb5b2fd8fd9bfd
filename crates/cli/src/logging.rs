//! Where `tracing`'s events go.

use std::fmt::{Debug, Write};

use anyhow::Result;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::App;
use crate::console::{self, say};
use crate::environment::Environment;

pub(crate) fn install(app: &App, env: &Environment) -> Result<()> {
    const VARIABLE: &str = "WORKHORSE_LOG_LEVEL";
    let level = match env.text(VARIABLE).map(|name| name.to_lowercase()).as_deref() {
        Some("warning") => LevelFilter::WARN,
        Some("critical") => LevelFilter::ERROR,
        _ => env.parsed(VARIABLE, "DEBUG, INFO, WARNING or ERROR")?.unwrap_or(LevelFilter::INFO),
    };
    let workflow = app.registry.crate_name();
    let is_enabled = move |metadata: &Metadata| {
        let is_ours = metadata.target().starts_with("workhorse") || metadata.target().starts_with(workflow);
        // An activity is news to the display and the dashboard at any level.
        let is_wanted = *metadata.level() <= level || metadata.fields().field("activity").is_some();
        is_wanted && (is_ours || level == LevelFilter::TRACE)
    };
    let subscriber = tracing_subscriber::registry().with(Lines { level }).with(filter_fn(is_enabled));
    // A command that set up a subscriber of its own keeps it.
    let _ = tracing::subscriber::set_global_default(subscriber);
    Ok(())
}

/// Hands each event to the terminal and to telemetry, as one line.
struct Lines {
    level: LevelFilter,
}

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut line = Line::default();
        event.record(&mut line);
        let (level, text) = (*event.metadata().level(), line.message + &line.fields);
        let is_in_footer = line.is_activity && console::set_activity(&text);
        workhorse_telemetry::log(level, &text, line.is_activity, line.event.as_deref());
        match level {
            _ if level > self.level => {}
            Level::ERROR => say(format!("ERROR: {text}")),
            Level::WARN => say(format!("warning: {text}")),
            _ if is_in_footer => {}
            _ => say(&text),
        }
    }
}

#[derive(Default)]
struct Line {
    message: String,
    fields: String,
    is_activity: bool,
    /// A name under which telemetry counts the line, such as `node_retry`.
    event: Option<String>,
}

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "message" => value.clone_into(&mut self.message),
            "activity" => self.is_activity = value == "true",
            "event" => self.event = Some(value.to_owned()),
            name => drop(write!(self.fields, " {name}={value}")),
        }
    }
}

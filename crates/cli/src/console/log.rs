//! Where `tracing`'s events go.

use std::fmt::{Debug, Write};

use anyhow::Result;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Metadata, Subscriber, span};

use crate::App;
use crate::environment::Environment;

pub(crate) fn install(app: &App, env: &Environment) -> Result<()> {
    const VARIABLE: &str = "WORKHORSE_LOG_LEVEL";
    let level = match env.text(VARIABLE).map(|name| name.to_lowercase()).as_deref() {
        Some("warning") => LevelFilter::WARN,
        Some("critical") => LevelFilter::ERROR,
        _ => env.parsed(VARIABLE, "DEBUG, INFO, WARNING or ERROR")?.unwrap_or(LevelFilter::INFO),
    };
    // A command that set up a subscriber of its own keeps it.
    let _ = tracing::subscriber::set_global_default(Log { level, workflow: app.registry.crate_name() });
    Ok(())
}

struct Log {
    level: LevelFilter,
    workflow: &'static str,
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata) -> bool {
        let target = metadata.target();
        let is_ours = target.starts_with("workhorse") || target.starts_with(self.workflow);
        // An activity is news to the display and the dashboard at any level.
        let is_wanted = *metadata.level() <= self.level || metadata.fields().field("activity").is_some();
        !metadata.is_span() && is_wanted && (is_ours || self.level == LevelFilter::TRACE)
    }

    fn event(&self, event: &Event) {
        let mut line = Line::default();
        event.record(&mut line);
        let (level, text) = (*event.metadata().level(), line.message + &line.fields);
        let is_in_footer = line.is_activity && super::board::set_activity(&text);
        crate::telemetry::log(level, &text, line.is_activity, line.event.as_deref());
        match level {
            _ if level > self.level => {}
            Level::ERROR => super::say(format!("ERROR: {text}")),
            Level::WARN => super::say(format!("warning: {text}")),
            _ if is_in_footer => {}
            _ => super::say(&text),
        }
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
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

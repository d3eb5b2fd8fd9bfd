//! Temporal queues each run's assignments, watches their workers, and keeps the timers and answers between
//! them. The run itself is on a git remote.

mod control;
mod server;
mod submission;
mod submit;
mod summary;
mod worker;
mod workflow;

use tokio::runtime::{Builder, Runtime};

pub use self::control::Submitted;
pub use self::server::Server;
pub use self::submit::submit;
pub use self::summary::summary;
pub use self::worker::Worker;

fn runtime() -> std::io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

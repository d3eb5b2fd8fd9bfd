//! `submit` and `worker`. Temporal queues each run's legs, watches their workers, and keeps the timers and
//! answers between them. The run itself is on a git remote: see [`relay`](crate::relay).

mod follow;
mod server;
mod steer;
pub(crate) mod submit;
mod ticket;
pub(crate) mod worker;
mod workflow;

pub(crate) use self::follow::standing;
pub(crate) use self::steer::Submitted;

//! Flows at work. A state calls its [`Cx`], which may run further flows, so these files depend on each other.

mod activity;
mod answers;
mod cx;
pub(crate) mod drive;
mod flow;
mod gates;
mod lanes;
mod locks;
mod node;
mod parking;
mod pause;
mod shared;
mod subflow;
mod turn;
mod visit;

pub use self::activity::Activity;
pub(crate) use self::activity::{Activities, Busy, OnActivity};
pub use self::answers::Answers;
pub use self::cx::Cx;
pub(crate) use self::flow::Decision;
pub use self::flow::{Flow, Next, Step, done};
pub use self::locks::Held;
pub use self::node::Node;
pub use self::parking::OrParked;
pub(crate) use self::shared::{Keep, Shared, Swap};
pub use self::shared::{Limits, Paused};
pub use self::turn::{Ask, Conversation, Loan, Turn, Workplace};

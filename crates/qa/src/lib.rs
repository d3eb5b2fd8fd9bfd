//! Runs QA plans against a product and judges the evidence.
//!
//! A story passes in five steps, none of which asks an agent:
//!
//! 1. [`qa_context`] maps the change onto the feature book and says what must be proved.
//! 2. [`plan::validate`] refuses a plan that does not cover it.
//! 3. [`stack::ensure`] brings the app up.
//! 4. [`run::run`] executes the plan, writes the evidence and returns a [`Seal`](evidence::Seal) over it.
//! 5. [`evidence::verify`] checks the evidence against that seal, whoever has touched the files since.
//!
//! A [`receipt`] then keeps what was proved.
//!
//! Every function blocks, and every result can be stored as JSON. Nothing here reads the environment:
//! the caller hands over a [`Host`], any secrets, and the [changes](diff::Changes).

mod fields;
mod folder;
mod host;
mod http;
mod port;
mod spec_dir;
mod text;
mod verdict;

#[cfg(feature = "browser")]
pub mod browser;
pub mod diff;
pub mod evidence;
pub mod hygiene;
#[cfg_attr(
    not(feature = "browser"),
    expect(dead_code, unused_imports, reason = "only that driver reads them")
)]
pub mod plan;
pub mod qa_context;
pub mod receipt;
pub mod regression;
pub mod run;
pub mod stack;
pub mod vet;

pub use diff::DiffError;
pub use host::{Host, Interrupted};
pub use spec_dir::SpecDir;
pub use verdict::{Validation, Verdict};

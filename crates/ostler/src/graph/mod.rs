//! The feature book as a graph.
mod types;
pub use types::{FieldSpec, NodeType};

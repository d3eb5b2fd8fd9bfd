//! The prompts of the built-in workhorse workflows, one folder each.

use include_dir::{Dir, include_dir};

/// The templates that any workflow's prompts may include.
pub static PARTIALS: Dir = include_dir!("$CARGO_MANIFEST_DIR/partials");

/// The prompts of `workhorse-hello-world`.
pub static HELLO_WORLD: Dir = include_dir!("$CARGO_MANIFEST_DIR/hello-world");

/// The prompts of `workhorse-coder`.
pub static CODER: Dir = include_dir!("$CARGO_MANIFEST_DIR/coder");

/// The prompts of `workhorse-research`.
pub static RESEARCH: Dir = include_dir!("$CARGO_MANIFEST_DIR/research");
/// The prompts of `workhorse-okf-builder`.
pub static OKF_BUILDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/okf-builder");
/// The prompts of `workhorse-author`.
pub static AUTHOR: Dir = include_dir!("$CARGO_MANIFEST_DIR/author");

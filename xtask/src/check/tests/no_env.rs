use super::expect;
use crate::check::NO_ENV;

#[test]
fn a_read_is_seen_under_any_name() {
    expect(
        NO_ENV,
        r#"
=== crates/engine/src/lib.rs
mod plain { fn f() { ::std::env::var("A"); } } // !! `std::env::var` reads the environment
mod module { use std::env; fn f() { env::var_os("A"); } } // !! var_os
mod renamed_module { use std::{env::{self as e}, fs}; fn f() { e::vars(); } } // !! vars
mod renamed_crate { extern crate std as s; fn f() { s::env::home_dir(); } } // !! home_dir
mod renamed_function {
    use std::env::var as get; // !! var
    fn f() { ["A"].map(get); } // !! var
}
mod glob { use std::env::*; fn f() { var("A"); } } // !! var
mod outer_glob { use std::*; fn f() { env::var("A"); } } // !! var
mod local { fn f() { use std::env as e; e::var("A"); } } // !! var
mod prelude { pub use std::env as outside; pub use crate::re_exported::*; }
mod re_exported { pub use crate::prelude::*; fn f() { outside::var("A"); } } // !! var
mod in_macro { use std::env; fn f() { format!("{:?}", [env::var("A")]); } } // !! var
#[node(stub = std::env::var("A"))] // !! var
fn in_attribute() {}
#[cfg(not(test))]
fn outside_tests() { std::env::var("A"); } // !! var
"#,
    );
}

#[test]
fn what_only_looks_like_a_read_passes() {
    expect(
        NO_ENV,
        r#"
=== crates/engine/src/lib.rs
//! Never call `std::env::var`.
use anyhow::anyhow;
mod env { pub fn var() {} }
fn own() { env::var(); anyhow!("std::env::var"); } // std::env::var
fn at_build_time() { env!("CARGO_PKG_VERSION"); std::env::split_paths("a:b"); }
mod shadowed { use std::env::*; fn var() {} fn f() { var(); } }
"#,
    );
}

#[test]
fn the_boundary_credentials_and_tests_may_read() {
    expect(
        NO_ENV,
        r#"
=== crates/cli/src/lib.rs
fn f() { std::env::var("A"); }
=== crates/coder/src/main.rs
fn main() { std::env::var("A"); }
=== crates/kit/src/lib.rs
mod credentials;
mod git;
#[cfg(test)]
mod tests;
#[tokio::test]
async fn f() { std::env::var("A"); }
=== crates/kit/src/credentials.rs
fn f() { std::env::var("A"); }
=== crates/kit/src/git/mod.rs
fn f() { std::env::var("A"); } // !! kit::credentials
=== crates/kit/src/tests.rs
fn f() { std::env::var("A"); }
=== crates/kit/tests/it/main.rs
fn f() { std::env::var("A"); }
=== crates/workflows/coder/src/lib.rs
mod credentials { fn f() { std::env::var("A"); } } // !! var
"#,
    );
}

//! Without this, a prompt file that is added or edited would not be embedded until the next clean build.

fn main() {
    println!("cargo::rerun-if-changed=.");
}

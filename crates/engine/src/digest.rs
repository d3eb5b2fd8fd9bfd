//! The fingerprint by which a resume recognises a call.

use std::path::Path;

use serde_json::{Map, Value};
use sha1::{Digest, Sha1};

/// A digest of a call's arguments that depends neither on key order nor on where the repository is.
pub(crate) fn of_arguments(arguments: &Value, repo_dir: &Path) -> String {
    let mut sorted = arguments.clone();
    sorted.sort_all_objects();
    let repo_dir = Value::from(repo_dir.to_string_lossy()).to_string();
    sha1_hex(sorted.to_string().replace(repo_dir.trim_matches('"'), "\0"))
}

/// The arguments as they are named now, and then under each choice of their former names.
pub(crate) fn spellings(arguments: Map<String, Value>, renamed: &[(&str, &str)]) -> Vec<Map<String, Value>> {
    let mut all = vec![arguments];
    for (old, now) in renamed {
        for mut earlier in all.clone() {
            if let Some(value) = earlier.remove(*now) {
                earlier.insert((*old).to_owned(), value);
                all.push(earlier);
            }
        }
    }
    all
}

/// Tells this build of the program from any other, by its file's size and time.
pub(crate) fn of_build() -> String {
    let file = std::env::current_exe().and_then(std::fs::metadata);
    let stamp = file.map(|file| (file.len(), file.modified().ok())).ok();
    format!("{:.8}", sha1_hex(format!("{stamp:?}")))
}

pub(crate) fn sha1_hex(content: impl AsRef<[u8]>) -> String {
    hex::encode(Sha1::digest(content))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn key_order_and_the_checkouts_place_do_not_count() {
        let here = of_arguments(&json!({"a": 1, "file": "/srv/one/x.md"}), Path::new("/srv/one"));
        assert_eq!(here, of_arguments(&json!({"file": "/srv/two/x.md", "a": 1}), Path::new("/srv/two")));
        assert_ne!(here, of_arguments(&json!({"a": 2, "file": "/srv/one/x.md"}), Path::new("/srv/one")));
    }
}

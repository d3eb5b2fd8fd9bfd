//! What a repository's commitlint settings demand.

use std::path::Path;

use regex::Regex;
use serde_json::Value;
use workhorse_files::{MIB, read_text, yaml};

use crate::suite::re;

/// The settings as text. Most are programs, which are not run, so only a rule that is written out is seen.
#[derive(Default)]
pub(super) struct Rules(String);

impl Rules {
    pub(super) fn read(root: &Path) -> Self {
        let read = |name: &str| read_text(&root.join(name), MIB).ok();
        let data = |name: &str| yaml::from_str::<Value>(&read(name)?).ok();
        let as_data =
            ["", ".json", ".yaml", ".yml"].iter().find_map(|end| data(&format!(".commitlintrc{end}")));
        let as_data = as_data.or_else(|| data("package.json")?.get("commitlint").cloned());
        let as_program = || {
            let ends = ["js", "cjs", "mjs", "ts", "cts", "mts"].into_iter();
            let mut names =
                ends.flat_map(|end| [format!("commitlint.config.{end}"), format!(".commitlintrc.{end}")]);
            let program = names.find_map(|name| read(&name))?;
            Some(re!(r"(?m)(^|\s)//.*$").replace_all(&program, "").into_owned())
        };
        Self(as_data.map(|data| data.to_string()).or_else(as_program).unwrap_or_default())
    }

    pub(super) fn are_conventional(&self) -> bool {
        self.0.contains("config-conventional")
            || self.0.contains("config-angular")
            || self.list("type-enum").is_some()
    }

    pub(super) fn number(&self, rule: &str) -> Option<usize> {
        self.value(rule, "always", r"\s*,\s*(\d+)")?.parse().ok().filter(|limit| *limit > 0)
    }

    pub(super) fn list(&self, rule: &str) -> Option<Vec<String>> {
        let list = self.value(rule, "always", r"\s*,\s*\[([^\]]*)\]")?;
        let words = re!(r#"["']([^"'\s]+)["']"#).captures_iter(list).map(|word| word[1].to_owned());
        Some(words.collect::<Vec<_>>()).filter(|words| !words.is_empty())
    }

    /// Whether the rule is on, and set to `always` or `never`.
    pub(super) fn has(&self, rule: &str, when: &str) -> bool {
        self.value(rule, when, "()").is_some()
    }

    fn value(&self, rule: &str, when: &str, value: &str) -> Option<&str> {
        if !self.0.contains(rule) {
            return None;
        }
        let level = r"(?:[12]|\w+\.(?:Error|Warning))";
        let setting =
            Regex::new(&format!(r#"["']{rule}["']\s*:\s*\[\s*{level}\s*,\s*["']{when}["']{value}"#));
        Some(setting.ok()?.captures(&self.0)?.get(1)?.as_str())
    }
}

//! Keys of `agents.yml` that are nearly ours. Other tools own other keys, so an unknown one is no fault.

use std::fmt;

use workhorse_files::nearly;
use workhorse_files::yaml::Value;

use super::CommandKind;

/// `workflows` is here because it is another tool's key, and one letter from ours.
const TOP: &str = "repo template workspace workflow services lint workflows";
const WORKSPACE: &str = "base_branch service_roots service_markers qa_mode qa_skills verification lane_setup \
    check_timeout";
const WORKFLOW: &str =
    "githubTokenEnv github_token_env githubUrl githubApiUrl giteaUrl forgejoUrl mergeMethod services lint";
const COMMANDS: &str = "setup lint test regression";

/// A key that has no effect, and was probably meant to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Slip {
    key: String,
    meant: String,
    /// Whether a run that ignored it would skip a check, or mistake where its work and its token go.
    pub(super) is_serious: bool,
}

impl fmt::Display for Slip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "nothing reads the key `{}`; write {}", self.key, self.meant)
    }
}

pub(super) fn find(file: &Value) -> Vec<Slip> {
    let mut slips = near(file, "", TOP, |meant, value| meant == "lint" || holds_commands(value));
    slips.extend(near(&file["repo"], "repo.", "name", |_, _| false));
    slips.extend(near(&file["workspace"], "workspace.", WORKSPACE, |_, _| false));
    slips.extend(near(&file["workflow"], "workflow.", WORKFLOW, |_, _| true));
    for (section, services) in
        [("services", &file["services"]), ("workflow.services", &file["workflow"]["services"])]
    {
        for (key, commands) in entries(services) {
            slips.extend(near(commands, &format!("{section}.{key}."), COMMANDS, |_, value| !value.is_null()));
        }
    }
    for (above, section) in [("", file), ("workspace.", &file["workspace"]), ("workflow.", &file["workflow"])]
    {
        if section["test"].is_string() {
            let meant = r#"`services: {".": {test: COMMAND}}`"#.to_owned();
            slips.push(Slip { key: format!("{above}test"), meant, is_serious: true });
        }
    }
    if holds_commands(&file["workspace"]["services"]) {
        let meant = "`services` at the top level".to_owned();
        slips.push(Slip { key: "workspace.services".into(), meant, is_serious: true });
    }
    slips
}

fn near(section: &Value, above: &str, known: &str, is_serious: impl Fn(&str, &Value) -> bool) -> Vec<Slip> {
    let slip = |(key, value): (&str, &Value)| {
        let lower = key.to_lowercase();
        let stem = ["command", "cmd"].iter().find_map(|ending| lower.strip_suffix(ending));
        let meant = nearly(key, known.split(' ')).or_else(|| {
            known.split(' ').find(|it| stem.is_some_and(|stem| stem.trim_end_matches(['_', '-']) == *it))
        })?;
        // Beside the right key, it is more likely somebody else's.
        let is_serious = section[meant].is_null() && is_serious(meant, value);
        Some(Slip { key: format!("{above}{key}"), meant: format!("`{meant}`"), is_serious })
    };
    entries(section).filter_map(slip).collect()
}

fn holds_commands(value: &Value) -> bool {
    entries(value)
        .any(|(key, inner)| CommandKind::ALL.iter().any(|it| it.name() == key) || holds_commands(inner))
}

fn entries(section: &Value) -> impl Iterator<Item = (&str, &Value)> {
    section.as_mapping().into_iter().flatten().filter_map(|(key, value)| Some((key.as_str()?, value)))
}

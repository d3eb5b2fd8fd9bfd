//! Likely slips in the config. Other tools share the file, so none can be refused; but a budget that is
//! misspelt must not pass in silence.

use serde_ignored::Path;

use super::Config;
use crate::spelling::nearest;

const NEWEST_VERSION: u32 = 2;
const TOP_KEYS: [&str; 7] =
    ["default_cli", "worktree_dir", "browser", "notify", "daily_budget_usd", "prices", "profiles"];
const TIERS: [&str; 3] = ["low", "medium", "high"];

/// At the top a key may be another tool's, unless it is nearly one of ours. Inside our tables it is not.
pub(super) fn of_unknown_key(path: &Path) -> Option<String> {
    let Path::Map { parent, key } = path else { return None };
    let advice = match parent {
        Path::Root => format!("did you mean `{}`?", nearest(key, TOP_KEYS)?),
        _ if TOP_KEYS.contains(&key.as_str()) => "move it above the first `[table]`".into(),
        _ => "check its spelling".into(),
    };
    Some(format!("the config's `{path}` has no effect; {advice}"))
}

pub(super) fn of_values(Config { version, profiles, .. }: &Config) -> Vec<String> {
    let mut doubts = Vec::new();
    if *version > NEWEST_VERSION {
        doubts.push(format!(
            "the config has version {version}; only the keys of version {NEWEST_VERSION} are read"
        ));
    }
    for (name, profile) in profiles {
        if profile.cli.is_empty() {
            doubts.push(format!("the config's `profiles.{name}` has no effect; give it a `cli`"));
        }
        // A workflow may have tiers of its own.
        doubts.extend(profile.powers.keys().filter_map(|tier| {
            let meant = nearest(tier, TIERS).filter(|meant| meant != tier)?;
            Some(format!("the config's `profiles.{name}` has the tier `{tier}`; did you mean `{meant}`?"))
        }));
    }
    doubts
}

#[cfg(test)]
mod tests {
    use crate::config::Source;

    fn doubts(text: &str) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs_err::write(file.path(), text).unwrap();
        Source { files: vec![file.path().into()], named: None }.read().unwrap().doubts.join("\n")
    }

    #[test]
    fn a_slip_is_named() {
        for (text, named) in [
            ("daily_budget = 5", "`daily_budget` has no effect; did you mean `daily_budget_usd`?"),
            ("[profile.claude]", "did you mean `profiles`?"),
            ("[profiles.a]\ncli = 'claude'\ndaily_budget_usd = 5", "move it above"),
            ("profiles.a = { cli = 'claude', default.modle = 'x' }", "`profiles.a.default.modle`"),
            ("profiles.a = { cli = 'claude', powers.hihg.model = 'x' }", "did you mean `high`?"),
            ("profiles.claude.default.model = 'x'", "give it a `cli`"),
        ] {
            assert!(doubts(text).contains(named), "{text}: {}", doubts(text));
        }
    }

    #[test]
    fn another_tools_keys_and_a_workflows_own_tiers_are_none() {
        let text = "library_dir = 'x'\nbase_dir = 'y'\ngroom.port = 1\n\
                    profiles.a = { cli = 'claude', powers.max.model = 'x', powers.low.model = 'y' }";
        assert_eq!(doubts(text), "");
    }
}

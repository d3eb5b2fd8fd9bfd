//! Likely mistakes in the config. Other tools share the file, so most only draw a warning. A limit that would
//! have no effect is refused, since nobody may be there to read a warning.

use serde_ignored::Path;

use super::Config;
use crate::spelling::nearest;

const NEWEST_VERSION: u32 = 2;
const TOP_KEYS: [&str; 8] = [
    "default_cli",
    "worktree_dir",
    "browser",
    "browser_sandbox",
    "notify",
    "daily_budget_usd",
    "prices",
    "profiles",
];
const TIERS: [&str; 3] = ["low", "medium", "high"];

/// Each limit, and where it belongs.
const LIMITS: [(&str, &str); 3] = [
    ("daily_budget_usd", "above the first `[table]`"),
    ("max_budget_usd", IN_A_TIER),
    ("max_turns", IN_A_TIER),
];
const IN_A_TIER: &str = "in a profile's `default` or one of its `powers`";

const SAFETY: [&str; 5] = ["sandbox", "sandbox_write", "sandbox_read", "sandbox_env", "browser_sandbox"];

/// The refusal of an unknown key that is nearly a limit or a safety setting, or is one in the wrong table.
pub(super) fn of_near_limit(path: &Path) -> Option<String> {
    let Path::Map { key, .. } = path else { return None };
    let key = key.to_lowercase().replace('-', "_");
    if let Some(meant) = nearest(&key, SAFETY) {
        return Some(format!(
            "`{path}` would have no effect; write `{meant}` above the first `[table]`, or remove it"
        ));
    }
    let meant = nearest(&key, LIMITS.map(|(limit, _)| limit))?;
    let (_, place) = LIMITS.iter().find(|(limit, _)| *limit == meant)?;
    Some(format!("`{path}` would limit nothing; write `{meant}` {place}, or remove it"))
}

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
    let mut warnings = Vec::new();
    if *version > NEWEST_VERSION {
        warnings.push(format!(
            "the config has version {version}; only the keys of version {NEWEST_VERSION} are read"
        ));
    }
    for (name, profile) in profiles {
        if profile.cli.is_empty() {
            warnings.push(format!("the config's `profiles.{name}` has no effect; give it a `cli`"));
        }
        // A workflow may have tiers of its own.
        warnings.extend(profile.powers.keys().filter_map(|tier| {
            let meant = nearest(tier, TIERS).filter(|meant| meant != tier)?;
            Some(format!("the config's `profiles.{name}` has the tier `{tier}`; did you mean `{meant}`?"))
        }));
    }
    warnings
}

#[cfg(test)]
mod tests {
    use crate::config::{Config, Source};

    fn read(text: &str) -> anyhow::Result<Config> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs_err::write(file.path(), text).unwrap();
        Source { files: vec![file.path().into()], named: None }.read()
    }

    fn warnings(text: &str) -> String {
        read(text).unwrap().warnings.join("\n")
    }

    #[test]
    fn a_limit_that_would_have_no_effect_is_refused() {
        for (text, advice) in [
            ("daily_budget = 1", "`daily_budget` would limit nothing; write `daily_budget_usd`"),
            ("sandbx = 'on'", "write `sandbox` above"),
            ("sandbox_writes = []", "write `sandbox_write` above"),
            ("[profiles.a]\ncli = 'claude'\nsandbox = 'on'", "`profiles.a.sandbox` would have no effect"),
            ("sandbox = 'of'", "expected \"on\" or \"off\""),
            ("[sandbox]\nwrite = []", "set `sandbox_write`"),
            ("DAILY-BUDGET-USD = 1", "write `daily_budget_usd`"),
            ("[profiles.a]\ncli = 'claude'\ndaily_budget_usd = 5", "above the first `[table]`"),
            ("profiles.a = { cli = 'claude', default.max_budget = 2 }", "write `max_budget_usd`"),
            ("profiles.a = { cli = 'claude', powers.low.max_turn = 2 }", "write `max_turns`"),
            ("profiles.a = { cli = 'claude', max_turns = 2 }", "in a profile's `default`"),
        ] {
            let refusal = read(text).unwrap_err().to_string();
            assert!(refusal.contains(advice), "{text}: {refusal}");
        }
    }

    #[test]
    fn a_slip_is_named() {
        for (text, named) in [
            ("notfy = 'x'", "`notfy` has no effect; did you mean `notify`?"),
            ("[profile.claude]", "did you mean `profiles`?"),
            ("[profiles.a]\ncli = 'claude'\nnotify = 'x'", "move it above"),
            ("profiles.a = { cli = 'claude', default.modle = 'x' }", "`profiles.a.default.modle`"),
            ("profiles.a = { cli = 'claude', powers.hihg.model = 'x' }", "did you mean `high`?"),
            ("profiles.claude.default.model = 'x'", "give it a `cli`"),
        ] {
            assert!(warnings(text).contains(named), "{text}: {}", warnings(text));
        }
    }

    #[test]
    fn another_tools_keys_and_a_workflows_own_tiers_are_none() {
        let text = "library_dir = 'x'\nbase_dir = 'y'\ngroom.max_turns = 1\nmax_tokens = 9\n\
                    profiles.a = { cli = 'claude', powers.max.model = 'x', powers.low.model = 'y' }";
        assert_eq!(warnings(text), "");
    }
}

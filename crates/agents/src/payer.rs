//! Who pays for a turn.

use std::ffi::OsStr;

use crate::Settings;

/// The variables that a CLI, when nobody is there to ask, uses in place of its login.
const OVERRIDING_KEYS: [(&str, &str); 2] = [("claude", "ANTHROPIC_API_KEY"), ("codex", "CODEX_API_KEY")];

/// What to tell the user, if a key takes the place of `cli`'s subscription.
pub(crate) fn billed_key(cli: &str, settings: &Settings) -> Option<String> {
    let (_, key) = OVERRIDING_KEYS.iter().find(|(name, _)| *name == cli)?;
    let inherited = || settings.env.get(OsStr::new(key)).is_some_and(|value| !value.is_empty());
    let is_set = (settings.tuning)(cli, None).env.get(*key).map_or_else(inherited, |value| !value.is_empty());
    is_set.then(|| {
        format!("{key} is set, so {cli} bills that key by the token; unset it to use a subscription")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_key_that_its_cli_prefers_is_announced() {
        let mut settings = Settings::new("claude");
        settings
            .env
            .extend([("ANTHROPIC_API_KEY".into(), "a-value".into()), ("CODEX_API_KEY".into(), "".into())]);
        let said = billed_key("claude", &settings).unwrap();
        assert!(said.contains("ANTHROPIC_API_KEY") && !said.contains("a-value"));
        assert_eq!((billed_key("codex", &settings), billed_key("script", &settings)), (None, None));
    }
}

//! Telling a real secret from a sample of one.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use workhorse_files::is_test_path;

use crate::credentials;

/// Keys whose form their issuer documents, and private keys.
static KEYS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) \b (
            gh[pousr]_[A-Za-z0-9]{36,} | github_pat_\w{60,} | glpat-[\w-]{20,}
          | (AKIA|ASIA)[A-Z2-7]{16} \b
          | xox[baprs]-\d{8,}-[\w-]{20,}
          | [sr]k_live_[A-Za-z0-9]{24,}
          | sk-(ant|proj|svcacct|admin)-[\w-]{80,} | sk-[A-Za-z0-9]{48} \b
          | npm_[A-Za-z0-9]{36} \b | pypi-AgE[\w-]{50,} | hvs\.[\w-]{80,}
        )
        | -----BEGIN \x20 [A-Z\x20]* PRIVATE \x20 KEY----- [A-Za-z0-9+/=\s\\]{60,}",
    )
});
/// In an environment file, a name says that its value is secret.
static SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?m-u)^(?:export )?(\w*(?:SECRET|TOKEN|PASSWORD|API_KEY|PRIVATE_KEY)\w*) *= *["']?([\w+/=.-]{16,})"#,
    )
});
/// What people type in place of a key.
static MADE_UP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)example|sample|dummy|fake|your|change|replace|placeholder|xxxxx|000000|aaaaaa|123456|abcdef",
    )
});
/// The tools that read such a variable put it in the page.
const PUBLIC_NAMES: [&str; 3] = ["PUBLIC", "VITE_", "REACT_APP_"];
const EXAMPLE_FOLDERS: [&str; 4] = ["example", "examples", "sample", "samples"];
const TEMPLATES: [&str; 7] = ["example", "sample", "template", "dist", "defaults", "tpl", "schema"];
/// A shorter value could stand in a file by chance.
const DISTINCTIVE: usize = 16;

/// A secret in a text.
pub(super) struct Found<'a> {
    /// From 1.
    pub(super) line: usize,
    /// A part of it on one line, by which it can be searched for.
    pub(super) mark: &'a str,
}

/// Whether a file's name says that it holds one machine's environment.
pub(crate) fn is_env_file(path: &Path) -> bool {
    matches!(env_flavour(path).as_deref(), Some([] | [.., "local"]))
        && !is_test_path(path.with_file_name(".env"))
}

/// The secrets in a file. In a test or its data, where sample keys belong, only this run's own tokens count.
pub(super) fn found_in<'a>(path: &Path, text: &'a str) -> Vec<Found<'a>> {
    let mut spans = Vec::new();
    for token in credentials::token_variables([""; 0]).iter().filter_map(|name| credentials::secret(name)) {
        let token = token.expose().trim();
        spans.extend(text.find(token).filter(|_| token.len() >= DISTINCTIVE).map(|at| at..at + token.len()));
    }
    if !is_test_path(path) {
        // The text of a private key is long enough to spell anything, so its place must tell.
        let is_example = path.iter().any(|name| EXAMPLE_FOLDERS.iter().any(|it| name == *it));
        let is_real = |key: &regex::Match| {
            if key.as_str().starts_with('-') { !is_example } else { !MADE_UP.is_match(key.as_str()) }
        };
        spans.extend(KEYS.find_iter(text).filter(is_real).map(|key| key.range()));
        let is_in_use =
            |parts: Vec<&str>| parts.iter().all(|part| !TEMPLATES.contains(part) && *part != "test");
        if env_flavour(path).is_some_and(is_in_use) {
            let secret = SETTINGS
                .captures_iter(text)
                .filter(|it| PUBLIC_NAMES.iter().all(|name| !it[1].contains(name)));
            let values = secret.filter_map(|it| it.get(2)).filter(is_real);
            spans.extend(values.filter(|it| looks_random(it.as_str())).map(|value| value.range()));
        }
    }
    let found = |span: std::ops::Range<usize>| {
        let line = text[..span.start].matches('\n').count() + 1;
        let mut pieces = text[span].rsplit(|c: char| c.is_whitespace() || c == '\\');
        Some(Found { line, mark: pieces.find(|piece| piece.len() >= DISTINCTIVE)? })
    };
    spans.into_iter().filter_map(found).collect()
}

/// What follows `.env` in a name such as `.env.production.local`.
fn env_flavour(path: &Path) -> Option<Vec<&str>> {
    let mut parts = path.file_name()?.to_str()?.strip_prefix(".env")?.split('.');
    (parts.next() == Some("")).then(|| parts.collect())
}

fn looks_random(value: &str) -> bool {
    let is_long = |word: &str| {
        word.len() >= 12 && word.contains(char::is_numeric) && word.contains(char::is_alphabetic)
    };
    value.split(['-', '_', '.']).any(is_long)
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made in parts, so that this file holds no key.
    fn token() -> String {
        format!("ghp_{}", "q7Lm2Zx9Rt4V".repeat(3))
    }

    fn lines(path: &str, text: &str) -> Vec<usize> {
        found_in(path.as_ref(), text).iter().map(|found| found.line).collect()
    }

    #[test]
    fn a_key_is_found_by_its_form() {
        let pem = format!("-----BEGIN RSA {} KEY-----\\n{}\\n-----END", "PRIVATE", "MIIEpAIB".repeat(8));
        assert_eq!(lines("app.py", &format!("a = 1\nb = '{}'\nc = '{pem}'\n", token())), [2, 3]);
        assert_eq!(lines("examples/tls/key.pem", &pem), [0; 0]);
    }

    #[test]
    fn a_sample_is_no_secret() {
        let samples =
            format!("ghp_{}\nAKIAIOSFODNN7EXAMPLE\n-----BEGIN PRIVATE KEY-----\n...\n", "x".repeat(36));
        assert_eq!(lines("README.md", &samples), [0; 0]);
        assert_eq!(lines("tests/fixtures/login.json", &token()), [0; 0]);
    }

    #[test]
    fn an_environment_file_is_judged_by_its_values_unless_it_is_a_template() {
        let text = "DB_PASSWORD=k3Jq8vNw1xRz5TbY\nVITE_API_KEY=k3Jq8vNw1xRz5TbY\nJWT_SECRET=local-development-only\n";
        assert_eq!(lines(".env.production", text), [1]);
        assert_eq!(lines(".env.example", text), [0; 0]);
    }

    #[test]
    fn only_a_machines_own_environment_file_is_known_by_name() {
        let names = "web/.env .env.local .env.test.local .env.example .env.development .envrc fixtures/.env";
        let known: Vec<_> = names.split(' ').filter(|name| is_env_file(name.as_ref())).collect();
        assert_eq!(known, ["web/.env", ".env.local", ".env.test.local"]);
    }
}

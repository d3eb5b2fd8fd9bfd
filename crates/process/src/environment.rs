//! Which values of an environment are secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use crate::Secret;
use crate::redact::DISTINCTIVE;

/// How the name of a variable ends that can only hold a secret. Any other `KEY` may name a column or a cache.
const ENDINGS: [&str; 11] = [
    "_PAT",
    "CREDENTIALS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "SECRET",
    "TOKEN",
    "API_KEY",
    "SECRET_KEY",
    "ACCESS_KEY",
    "PRIVATE_KEY",
];
/// How the name of a variable ends that says where packages come from.
const SOURCES: [&str; 4] = ["PROXY", "INDEX_URL", "_INDEX", "_REGISTRY"];
/// What people set where no secret is needed. These turn up in ordinary text, and hiding them protects nothing.
const PLACEHOLDERS: [&str; 12] = [
    "password",
    "postgres",
    "postgresql",
    "rabbitmq",
    "keycloak",
    "changeme",
    "localhost",
    "development",
    "production",
    "placeholder",
    "disabled",
    "undefined",
];

/// The values of the variables that are named like a secret, and the passwords in URLs. As with any
/// [`Secret`], [`redact`](crate::redact) hides them from now on.
pub fn secrets_in(vars: &BTreeMap<OsString, OsString>) -> Vec<Secret> {
    named_secrets(vars).into_iter().map(|(_, value)| Secret::new(value)).collect()
}

/// The variables that hold those, but for the addresses without which nothing could be downloaded.
pub(crate) fn secret_names(vars: &BTreeMap<OsString, OsString>) -> BTreeSet<OsString> {
    let is_source = |name: &str| SOURCES.iter().any(|ending| name.to_uppercase().ends_with(ending));
    let names = named_secrets(vars).into_iter().map(|(name, _)| name);
    names.filter(|name| !is_source(name)).map(OsString::from).collect()
}

fn named_secrets(vars: &BTreeMap<OsString, OsString>) -> Vec<(&str, &str)> {
    let texts = vars.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?.trim())));
    let (named, others): (Vec<_>, Vec<_>) =
        texts.partition(|(name, value)| is_named_secret(&name.to_uppercase(), value));
    // A password that is also the user's or the project's name cannot be told from that name.
    let is_a_name = |value: &str| {
        is_words(value) && others.iter().any(|(_, other)| other.split('/').any(|part| part == value))
    };
    let is_ordinary = |value: &str| {
        value.len() < DISTINCTIVE
            || PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(value))
            || value.contains('/') && Path::new(value).exists()
            || is_a_name(value)
    };
    let in_urls = others.iter().filter_map(|(name, value)| Some((*name, password_in(value)?)));
    named.iter().copied().chain(in_urls).filter(|(_, value)| !is_ordinary(value)).collect()
}

fn is_named_secret(name: &str, value: &str) -> bool {
    ENDINGS.iter().any(|ending| name.ends_with(ending)) || name.ends_with("KEY") && !is_words(value)
}

/// Lower-case words, as in `created_at`.
fn is_words(value: &str) -> bool {
    value.split(['_', '-', '.']).all(|word| word.len() < 16 && word.chars().all(|c| c.is_ascii_lowercase()))
}

/// As it is written in `scheme://user:password@host`.
fn password_in(url: &str) -> Option<&str> {
    let authority = url.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

//! Ids (`<PREFIX>-<ULID>`), the registry that fixes their prefix, and the short handles shown for them.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use serde_json::{Map, Value};
use workhorse_files::{json, read_text_if_present};

use crate::book::Lock;
use crate::error::refuse;
use crate::markdown::SIZE_LIMIT;
use crate::paths::{documents_under, file_name};
use crate::{Book, Result};

const CROCKFORD: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const ULID_LENGTH: usize = 26;
const DIGEST_LENGTH: usize = 16;
const SHORTEST_HANDLE: usize = 6;

impl Book {
    /// A new id. The first one creates the registry and fixes the prefix.
    pub fn allocate_id(&self) -> Result<String> {
        self.next_id(&self.lock()?, None)
    }

    pub(crate) fn next_id(&self, lock: &Lock, wanted_prefix: Option<&str>) -> Result<String> {
        let mut registry = self.registry()?.unwrap_or_default();
        if let Some(prefix) =
            registry.get("prefix").and_then(Value::as_str).filter(|prefix| !prefix.is_empty())
        {
            return Ok(format!("{prefix}-{}", ulid()?));
        }
        let prefix = match wanted_prefix {
            Some(prefix) if !prefix.is_empty() && prefix.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                prefix.to_owned()
            }
            Some(prefix) => {
                refuse!("{prefix:?} cannot be an id prefix: use letters and digits, such as `ACME`")
            }
            None => {
                let letters: String = file_name(self.paths.root())
                    .chars()
                    .filter(char::is_ascii_alphanumeric)
                    .take(4)
                    .collect();
                if letters.is_empty() { "REPO".to_owned() } else { letters.to_ascii_uppercase() }
            }
        };
        registry.insert("prefix".to_owned(), prefix.as_str().into());
        registry.entry("counter").or_insert(0.into());
        lock.write_json(&self.paths.id_registry(), &registry)?;
        Ok(format!("{prefix}-{}", ulid()?))
    }

    /// The registry, with any keys of other tools. `None` if there is no such file.
    pub(crate) fn registry(&self) -> Result<Option<Map<String, Value>>> {
        let path = self.paths.id_registry();
        let text = read_text_if_present(&path, SIZE_LIMIT).map_err(|why| self.unreadable(&path, &why))?;
        text.map(|text| json::from_str(&text).map_err(|why| self.unreadable(&path, &why))).transpose()
    }

    /// The handles of every epic, seed, story, feature and backlog item. This reads every feature page.
    pub fn handles(&self) -> Handles {
        let mut ids: Vec<String> =
            self.backlog().unwrap_or_default().into_iter().map(|item| item.id).collect();
        for epic in self.epics() {
            ids.push(epic.id);
            ids.extend(epic.seeds.into_iter().map(|seed| seed.id));
            ids.extend(epic.entries.into_iter().map(|entry| entry.id));
        }
        let pages = documents_under(self.paths.features_root()).into_iter();
        ids.extend(pages.filter_map(|page| self.document(page).ok()??.front_matter().text("id")));
        Handles::of(ids)
    }

    /// The id that `token` is a handle of, else `token` itself.
    pub fn expand_handle(&self, token: &str) -> String {
        let token = token.trim();
        let expanded =
            coded(token, SHORTEST_HANDLE..=DIGEST_LENGTH).and_then(|_| self.handles().expand(token));
        expanded.unwrap_or_else(|| token.to_owned())
    }
}

/// Short names for a set of ids: the prefix, then as much of a hash as tells each from the rest.
#[derive(Debug, Clone, Default)]
pub struct Handles(HashMap<String, String>);

impl Handles {
    /// The handles of these ids. One that is no `<PREFIX>-<ULID>` has none.
    pub fn of(ids: impl IntoIterator<Item = String>) -> Self {
        let mut hashed: Vec<_> = ids.into_iter().filter_map(|id| Some((digest(&id)?, id))).collect();
        hashed.sort_unstable();
        hashed.dedup();
        let shared = |a: &str, b: &str| a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
        let handles = hashed.iter().enumerate().map(|(at, (hash, id))| {
            let neighbours = [at.checked_sub(1), Some(at + 1)].into_iter().filter_map(|at| hashed.get(at?));
            let needed = neighbours.map(|(other, _)| shared(hash, other) + 1).max().unwrap_or(0);
            let prefix = &id[..id.len() - ULID_LENGTH];
            (id.clone(), [prefix, &hash[..needed.clamp(SHORTEST_HANDLE, DIGEST_LENGTH)]].concat())
        });
        Self(handles.collect())
    }

    /// Whether `text` holds anything that could be an id with a handle.
    pub fn could_shorten(text: &str) -> bool {
        text.split(|c| !is_id_char(c)).any(|word| coded(word, ULID_LENGTH..=ULID_LENGTH).is_some())
    }

    /// `text` with each known id replaced by its handle.
    pub fn shorten(&self, text: &str) -> String {
        let pieces = text.split_inclusive(|c| !is_id_char(c)).flat_map(|piece| {
            let (word, rest) = piece.split_at(piece.trim_end_matches(|c| !is_id_char(c)).len());
            [self.0.get(word).map_or(word, String::as_str), rest]
        });
        pieces.collect()
    }

    /// The one id that `handle` stands for.
    pub fn expand(&self, handle: &str) -> Option<String> {
        let (prefix, start) = coded(handle, SHORTEST_HANDLE..=DIGEST_LENGTH)?;
        let mut matches = self.0.keys().filter(|id| {
            id.rsplit_once('-').is_some_and(|(own, _)| own == prefix)
                && digest(id).is_some_and(|hash| hash.starts_with(start))
        });
        matches.next().filter(|_| matches.next().is_none()).cloned()
    }
}

fn is_id_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '_')
}

/// The two parts of `<prefix>-<Crockford digits>`.
fn coded(text: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<(&str, &str)> {
    let (prefix, code) = text.rsplit_once('-')?;
    (lengths.contains(&code.len()) && code.bytes().all(|byte| CROCKFORD.contains(&byte)))
        .then_some((prefix, code))
}

fn digest(id: &str) -> Option<String> {
    let (_, ulid) = coded(id, ULID_LENGTH..=ULID_LENGTH)?;
    let hash = blake2b_simd::Params::new().hash_length(10).hash(ulid.as_bytes());
    Some(crockford(big_endian(hash.as_bytes()), DIGEST_LENGTH))
}

/// 48 bits of milliseconds and 80 random ones, strictly rising within a process.
fn ulid() -> Result<String> {
    static LAST: Mutex<u128> = Mutex::new(0);
    let mut random = [0; 10];
    getrandom::fill(&mut random)
        .map_err(|error| std::io::Error::other(format!("no randomness for an id: {error}")))?;
    let millis = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    *last = (millis << 80 | big_endian(&random)).max(*last + 1);
    Ok(crockford(*last, ULID_LENGTH))
}

fn big_endian(bytes: &[u8]) -> u128 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

fn crockford(number: u128, digits: usize) -> String {
    (0..digits).rev().map(|place| char::from(CROCKFORD[(number >> (5 * place) & 31) as usize])).collect()
}

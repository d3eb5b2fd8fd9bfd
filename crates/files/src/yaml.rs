//! The one door to the YAML library, with limits on depth and on what aliases may add.

use std::cell::Cell;
use std::fmt;

use serde::Serialize;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
// Hidden, with `Error::Invalid`, so that the library can be replaced.
#[doc(hidden)]
pub use serde_yaml::{Mapping, Value};

#[doc(hidden)]
pub use crate::yaml_editor::{Editor, Refused, scalar};

const MAX_DEPTH: usize = 128;
const MAX_ALIASED_NODES: usize = 1_000_000;
const MAX_ALIASED_MIB: usize = 16;

/// Why a text is not usable YAML.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It does not parse, or does not have the shape asked for.
    #[error(transparent)]
    #[doc(hidden)]
    Invalid(#[from] serde_yaml::Error),
    /// Its brackets nest past the limit.
    #[error("it is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    /// Its aliases expand past the limit.
    #[error(
        "its aliases add more than {MAX_ALIASED_NODES} nodes or {MAX_ALIASED_MIB} MiB of text; use fewer"
    )]
    TooManyAliases,
}

/// Parses one YAML document, ignoring a byte-order mark.
pub fn from_str<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    let text = crate::without_bom(text);
    if hopelessly_nested(text) {
        return Err(Error::TooDeep);
    }
    if text.contains('&') && text.contains('*') {
        let allowance = Allowance::of(text);
        // Any other error stands too: the walk stopped there, and has not measured the rest.
        Count(&allowance)
            .deserialize(serde_yaml::Deserializer::from_str(text))
            .map_err(|error| if allowance.is_spent.get() { Error::TooManyAliases } else { error.into() })?;
    }
    Ok(serde_yaml::from_str(text)?)
}

/// Writes a value as a YAML document.
pub fn to_string<T: Serialize + ?Sized>(value: &T) -> Result<String, Error> {
    Ok(serde_yaml::to_string(value)?)
}

/// The library holds the exact depth limit, but only after a scan that is quadratic in open brackets.
/// This count knows only the strings and comments that end on their line, hence the wide margin.
fn hopelessly_nested(text: &str) -> bool {
    let mut open = 0_usize;
    text.lines().any(|line| {
        let (mut quote, mut last) = (None, b',');
        for byte in line.bytes() {
            match (quote, byte) {
                (Some(own), _) if byte == own && last != b'\\' => quote = None,
                (None, b'"' | b'\'') if b"[{,: \t".contains(&last) => quote = Some(byte),
                (None, b'#') if last.is_ascii_whitespace() => break,
                (None, b'[' | b'{') => open += 1,
                (None, b']' | b'}') => open = open.saturating_sub(1),
                _ => {}
            }
            if open > MAX_DEPTH * 8 {
                return true;
            }
            last = byte;
        }
        false
    })
}

/// How much more a document may hold, with its aliases expanded.
struct Allowance {
    nodes: Cell<usize>,
    bytes: Cell<usize>,
    /// A number's source is not shown to a visitor, so each counts as the longest could.
    bytes_per_number: usize,
    is_spent: Cell<bool>,
}

impl Allowance {
    /// Without aliases a document has about as many nodes as bytes, at the very most.
    fn of(text: &str) -> Self {
        Self {
            nodes: Cell::new(text.len() + MAX_ALIASED_NODES),
            bytes: Cell::new(text.len() + (MAX_ALIASED_MIB << 20)),
            bytes_per_number: text.split(|c: char| !c.is_ascii_digit()).map(str::len).max().unwrap_or(0),
            is_spent: Cell::new(false),
        }
    }

    fn spend<E: de::Error>(&self, from: &Cell<usize>, amount: usize) -> Result<(), E> {
        let left = from.get().checked_sub(amount);
        self.is_spent.set(left.is_none());
        left.map(|left| from.set(left)).ok_or_else(|| E::custom("the allowance is spent"))
    }
}

/// Walks a document with its aliases expanded, keeping nothing, until the allowance is spent.
#[derive(Clone, Copy)]
struct Count<'a>(&'a Allowance);

impl<'de> DeserializeSeed<'de> for Count<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, node: D) -> Result<(), D::Error> {
        self.0.spend(&self.0.nodes, 1)?;
        node.deserialize_any(self)
    }
}

macro_rules! count_numbers {
    ($($visit:ident($number:ty)),*) => {
        $(fn $visit<E: de::Error>(self, _: $number) -> Result<(), E> {
            self.0.spend(&self.0.bytes, self.0.bytes_per_number)
        })*
    };
}

impl<'de> Visitor<'de> for Count<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any YAML value")
    }

    count_numbers!(visit_f64(f64), visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.0.spend(&self.0.bytes, text.len())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        let ((), value) = tagged.variant_seed(self)?;
        de::VariantAccess::newtype_variant_seed(value, self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_aliases_and_a_bom_are_read() {
        let value: Value = from_str("\u{feff}a: &x [1, 2]\nb: *x\n").unwrap();
        assert_eq!(value["a"], value["b"]);
    }

    #[test]
    fn a_wide_anchor_used_many_times_is_turned_away() {
        let text = format!("a: &x [{}]\nb: [{}]\n", "1,".repeat(2000), "*x,".repeat(2000));
        assert!(matches!(from_str::<Value>(&text), Err(Error::TooManyAliases)));
    }

    #[test]
    fn a_long_scalar_used_many_times_is_turned_away() {
        for scalar in ["y".repeat(50_000), format!("0.{}1", "0".repeat(50_000))] {
            let text = format!("[&x {scalar}, {}]", "*x,".repeat(1000));
            assert!(matches!(from_str::<Vec<String>>(&text), Err(Error::TooManyAliases)));
        }
    }

    #[test]
    fn an_anchor_that_holds_itself_is_turned_away() {
        assert!(from_str::<Value>("a: &x [*x]").is_err());
    }

    #[test]
    fn brackets_in_strings_neither_open_nor_close() {
        assert!(matches!(from_str::<Value>(&r#"["]", "#.repeat(5000)), Err(Error::TooDeep)));
        assert_eq!(from_str::<Vec<String>>(&"- '['\n".repeat(5000)).unwrap().len(), 5000);
    }

    #[test]
    fn deep_nesting_is_turned_away() {
        for depth in [200, 100_000] {
            assert!(from_str::<Value>(&format!("{}{}", "[".repeat(depth), "]".repeat(depth))).is_err());
        }
    }
}

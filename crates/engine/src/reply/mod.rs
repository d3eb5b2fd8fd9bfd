//! From a reply type to the words that ask for it, and from an agent's words back to the type.

mod extract;
mod shape;

use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::shape::{empty_enum, shape_of};
use crate::agent::{BadReply, ReplyShape};
use crate::params;
use crate::store::record::{MAX_RESULT_DEPTH, depth};

const MAX_BYTES: usize = 8 * 1024 * 1024;

pub(crate) fn read<T: DeserializeOwned>(text: &str, shape: Option<&ReplyShape>) -> Result<T, BadReply> {
    if text.len() > MAX_BYTES {
        return Err(BadReply("the reply is longer than the limit of 8 MiB".into()));
    }
    if text.trim().is_empty() {
        return Err(BadReply("the reply is empty".into()));
    }
    let mut value = match shape {
        Some(shape) => extract::answer(text, &shape.schema)?,
        None => text.trim().into(),
    };
    // Accepted, it could never be journaled, and every resume would stop at it.
    if depth(&value) > MAX_RESULT_DEPTH {
        return Err(BadReply(format!("the reply is over {MAX_RESULT_DEPTH} levels deep")));
    }
    params::decode(&value).or_else(|error| {
        // Models write `null` for a key that they mean to leave out.
        drop_nulls(&mut value);
        params::decode(&value).map_err(|_| BadReply(error.to_string()))
    })
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use schemars::JsonSchema;
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Verdict {
        status: String,
        #[serde(default)]
        notes: Vec<String>,
    }

    fn status(text: &str) -> Result<String, BadReply> {
        read::<Verdict>(text, shape_of::<Verdict>().as_ref()).map(|verdict| verdict.status)
    }

    #[test]
    fn the_answer_is_found_however_it_is_dressed() {
        for text in [
            r#"{"status": "ok"}"#,
            "Done.\n```json\n{\"status\": \"ok\", \"extra\": 1, \"notes\": null}\n```",
            r#"Like {"status": "example"}, so: {"result": {"status": "ok"}} and a stray }"#,
            r#"Like {"status": "example"}, so: {'status': 'ok', /* sure */ notes: ['a',],}"#,
            r#"It's {fine} and `if (x) {` too. {"status": "ok", "notes": ["a } b"]"#,
            r#"{"status": "ok", "inner": {"status": "no"},} then {"other": 1}"#,
            "{\"status\": \"ok\", \"notes\": [\"two\nlines\"]}",
        ] {
            assert_eq!(status(text).as_deref(), Ok("ok"), "{text}");
        }
    }

    #[test]
    fn nothing_is_invented() {
        for (text, complaint) in [
            (" \n", "empty"),
            ("All good!", "`status`"),
            (r#"{"notes": []}"#, "`status`"),
            (r#"{"status": 7}"#, "`status`"),
            (r#"{"status": null}"#, "`status`"),
            (r#"{"status": "appro"#, "`status`"),
        ] {
            let error = status(text).unwrap_err();
            assert!(error.0.contains(complaint), "{text}: {error}");
        }
    }

    #[test]
    fn a_flood_of_open_braces_is_a_bad_reply() {
        assert!(status(&r#"{"a":"#.repeat(20_000)).is_err());
    }

    #[test]
    fn one_too_deep_for_the_journal_is_a_bad_reply() {
        let text = format!(r#"{{"status": "ok", "more": {}{}}}"#, "[".repeat(110), "]".repeat(110));
        assert!(status(&text).unwrap_err().0.contains("levels deep"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_text_panics(text in r#"[{}\[\]"':,/*\\ \na-cé1]{0,60}"#) {
            prop_assert!(status(&text).is_err());
        }

        #[test]
        fn any_status_survives_any_prose(value in ".{0,20}", prose in "[a-z .,'}\n]{0,40}") {
            let text = format!("{prose}{}{prose}", serde_json::json!({ "status": value }));
            prop_assert_eq!(status(&text), Ok(value));
        }
    }
}

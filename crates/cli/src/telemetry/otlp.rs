//! The few OTLP messages that we send, in protobuf's wire format.
//!
//! The field numbers are those of `opentelemetry-proto` 1.x, which may never change.

use jiff::Timestamp;
use serde_json::{Map, Value};
use tracing::Level;

/// A `null` is left out when they are sent.
pub(super) type Attributes = Map<String, Value>;

pub(super) fn attributes(object: Value) -> Attributes {
    if let Value::Object(attributes) = object { attributes } else { Attributes::new() }
}

#[derive(Debug, Default)]
pub(super) struct Span {
    pub(super) id: u64,
    pub(super) parent: Option<u64>,
    pub(super) name: String,
    pub(super) start: Timestamp,
    pub(super) attributes: Attributes,
    /// Each with its time, name and reason.
    pub(super) events: Vec<(Timestamp, String, String)>,
    pub(super) error: Option<String>,
}

impl Span {
    /// The span, ending now.
    pub(super) fn encode(&self, trace: u128) -> Message {
        const INTERNAL: u64 = 1;
        const ERROR: u64 = 2;
        let span = Message::default().bytes(1, trace.to_be_bytes()).bytes(2, self.id.to_be_bytes());
        let span = span.each(4, self.parent.map(u64::to_be_bytes)).text(5, &self.name).varint(6, INTERNAL);
        let events = self.events.iter().map(|(at, name, why)| {
            Message::default().time(1, *at).text(2, name).each(3, key_value("reason", &why.as_str().into()))
        });
        let status = self.error.iter().map(|why| Message::default().text(2, why).varint(3, ERROR));
        span.time(7, self.start)
            .time(8, Timestamp::now())
            .attributes(9, &self.attributes)
            .each(11, events)
            .each(15, status)
    }
}

pub(super) fn log_record(
    level: Level,
    text: &str,
    attributes: &Attributes,
    trace: u128,
    span: u64,
) -> Message {
    let (number, name) = match level {
        Level::ERROR => (17, "ERROR"),
        Level::WARN => (13, "WARNING"),
        Level::INFO => (9, "INFO"),
        _ => (5, "DEBUG"),
    };
    let record = Message::default().time(1, Timestamp::now()).varint(2, number).text(3, name);
    let record = record.bytes(5, Message::default().text(1, text)).attributes(6, attributes);
    record.bytes(9, trace.to_be_bytes()).bytes(10, span.to_be_bytes())
}

pub(super) fn gauge(name: &str, attributes: &Attributes, value: f64) -> Message {
    Message::default().text(1, name).bytes(5, Message::default().bytes(1, point(attributes, value)))
}

pub(super) fn counter(name: &str, attributes: &Attributes, since: Timestamp, total: f64) -> Message {
    const CUMULATIVE: u64 = 2;
    let sum = Message::default().bytes(1, point(attributes, total).time(2, since));
    Message::default().text(1, name).bytes(7, sum.varint(2, CUMULATIVE).varint(3, true.into()))
}

fn point(attributes: &Attributes, value: f64) -> Message {
    Message::default().time(3, Timestamp::now()).fixed(4, value.to_bits()).attributes(7, attributes)
}

/// The body of an export. Traces, metrics and logs have the same envelope.
pub(super) fn request(resource: &Attributes, items: Vec<Message>) -> Vec<u8> {
    let scope = Message::default().text(1, "workhorse").text(2, env!("CARGO_PKG_VERSION"));
    let scoped = Message::default().bytes(1, scope).each(2, items);
    let resource = Message::default().attributes(1, resource);
    Message::default().bytes(1, Message::default().bytes(1, resource).bytes(2, scoped)).0
}

fn key_value(key: &str, value: &Value) -> Option<Message> {
    let any = Message::default();
    let any = match (value, value.as_i64(), value.as_f64()) {
        (Value::Null, ..) => return None,
        (Value::String(text), ..) => any.text(1, text),
        (Value::Bool(flag), ..) => any.varint(2, (*flag).into()),
        (_, Some(whole), _) => any.varint(3, whole.cast_unsigned()),
        (_, _, Some(number)) => any.fixed(4, number.to_bits()),
        (other, ..) => any.text(1, &other.to_string()),
    };
    Some(Message::default().text(1, key).bytes(2, any))
}

/// An encoded message. Each method appends a field by its number.
#[derive(Debug, Default)]
pub(super) struct Message(Vec<u8>);

impl Message {
    fn varint(self, field: u64, value: u64) -> Self {
        self.raw_varint(field << 3).raw_varint(value)
    }

    fn fixed(self, field: u64, value: u64) -> Self {
        self.raw_varint(field << 3 | 1).raw(&value.to_le_bytes())
    }

    fn bytes(self, field: u64, value: impl AsRef<[u8]>) -> Self {
        let value = value.as_ref();
        self.raw_varint(field << 3 | 2).raw_varint(value.len() as u64).raw(value)
    }

    /// All text leaves through here, so this is where it is redacted.
    fn text(self, field: u64, value: &str) -> Self {
        self.bytes(field, workhorse_process::redact(value).as_bytes())
    }

    fn time(self, field: u64, time: Timestamp) -> Self {
        self.fixed(field, time.as_nanosecond().try_into().unwrap_or_default())
    }

    fn each(self, field: u64, values: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        values.into_iter().fold(self, |message, value| message.bytes(field, value))
    }

    fn attributes(self, field: u64, attributes: &Attributes) -> Self {
        self.each(field, attributes.iter().filter_map(|(key, value)| key_value(key, value)))
    }

    fn raw_varint(mut self, mut value: u64) -> Self {
        loop {
            let low = value.to_le_bytes()[0] & 0x7f;
            value >>= 7;
            if value == 0 {
                return self.raw(&[low]);
            }
            self.0.push(low | 0x80);
        }
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

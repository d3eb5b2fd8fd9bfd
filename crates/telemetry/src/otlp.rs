//! Our spans, log records and metrics as OTLP's messages.

use jiff::Timestamp;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{AnyValue, InstrumentationScope, KeyValue, any_value};
pub(super) use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::logs::v1::{ResourceLogs, ScopeLogs, SeverityNumber};
pub(super) use opentelemetry_proto::tonic::metrics::v1::Metric;
use opentelemetry_proto::tonic::metrics::v1::{
    AggregationTemporality, Gauge, NumberDataPoint, ResourceMetrics, ScopeMetrics, Sum, metric,
    number_data_point,
};
use opentelemetry_proto::tonic::resource::v1::Resource;
pub(super) use opentelemetry_proto::tonic::trace::v1::Span as EndedSpan;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Status, span, status};
use prost::Message;
use serde_json::{Map, Value, json};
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
    pub(super) fn end(&self, trace: u128) -> EndedSpan {
        let events = self.events.iter().map(|(at, name, why)| span::Event {
            time_unix_nano: nanos(*at),
            name: redacted(name),
            attributes: key_values(&attributes(json!({ "reason": why }))),
            ..span::Event::default()
        });
        let failed = |why| Status { message: redacted(why), code: status::StatusCode::Error.into() };
        EndedSpan {
            trace_id: trace.to_be_bytes().into(),
            span_id: self.id.to_be_bytes().into(),
            parent_span_id: self.parent.map(|id| id.to_be_bytes().into()).unwrap_or_default(),
            name: redacted(&self.name),
            kind: span::SpanKind::Internal.into(),
            start_time_unix_nano: nanos(self.start),
            end_time_unix_nano: nanos(Timestamp::now()),
            attributes: key_values(&self.attributes),
            events: events.collect(),
            status: self.error.as_deref().map(failed),
            ..EndedSpan::default()
        }
    }
}

pub(super) fn log_record(
    level: Level,
    text: &str,
    attributes: &Attributes,
    trace: u128,
    span: u64,
) -> LogRecord {
    let (number, name) = match level {
        Level::ERROR => (SeverityNumber::Error, "ERROR"),
        Level::WARN => (SeverityNumber::Warn, "WARNING"),
        Level::INFO => (SeverityNumber::Info, "INFO"),
        _ => (SeverityNumber::Debug, "DEBUG"),
    };
    LogRecord {
        time_unix_nano: nanos(Timestamp::now()),
        severity_number: number.into(),
        severity_text: name.into(),
        body: any_value(&text.into()),
        attributes: key_values(attributes),
        trace_id: trace.to_be_bytes().into(),
        span_id: span.to_be_bytes().into(),
        ..LogRecord::default()
    }
}

pub(super) fn gauge(name: &str, attributes: &Attributes, value: f64) -> Metric {
    let gauge = Gauge { data_points: vec![point(attributes, value)] };
    Metric { name: name.into(), data: Some(metric::Data::Gauge(gauge)), ..Metric::default() }
}

pub(super) fn counter(name: &str, attributes: &Attributes, since: Timestamp, total: f64) -> Metric {
    let sum = Sum {
        data_points: vec![NumberDataPoint { start_time_unix_nano: nanos(since), ..point(attributes, total) }],
        aggregation_temporality: AggregationTemporality::Cumulative.into(),
        is_monotonic: true,
    };
    Metric { name: name.into(), data: Some(metric::Data::Sum(sum)), ..Metric::default() }
}

fn point(attributes: &Attributes, value: f64) -> NumberDataPoint {
    NumberDataPoint {
        attributes: key_values(attributes),
        time_unix_nano: nanos(Timestamp::now()),
        value: Some(number_data_point::Value::AsDouble(value)),
        ..NumberDataPoint::default()
    }
}

/// The body of an export of spans.
pub(super) fn traces(run: &Attributes, spans: Vec<EndedSpan>) -> Vec<u8> {
    let scope_spans = vec![ScopeSpans { scope: Some(scope()), spans, ..ScopeSpans::default() }];
    let all = ResourceSpans { resource: Some(resource(run)), scope_spans, ..ResourceSpans::default() };
    ExportTraceServiceRequest { resource_spans: vec![all] }.encode_to_vec()
}

/// The body of an export of metrics.
pub(super) fn metrics(run: &Attributes, metrics: Vec<Metric>) -> Vec<u8> {
    let scope_metrics = vec![ScopeMetrics { scope: Some(scope()), metrics, ..ScopeMetrics::default() }];
    let all = ResourceMetrics { resource: Some(resource(run)), scope_metrics, ..ResourceMetrics::default() };
    ExportMetricsServiceRequest { resource_metrics: vec![all] }.encode_to_vec()
}

/// The body of an export of log records.
pub(super) fn logs(run: &Attributes, log_records: Vec<LogRecord>) -> Vec<u8> {
    let scope_logs = vec![ScopeLogs { scope: Some(scope()), log_records, ..ScopeLogs::default() }];
    let all = ResourceLogs { resource: Some(resource(run)), scope_logs, ..ResourceLogs::default() };
    ExportLogsServiceRequest { resource_logs: vec![all] }.encode_to_vec()
}

fn resource(run: &Attributes) -> Resource {
    Resource { attributes: key_values(run), ..Resource::default() }
}

fn scope() -> InstrumentationScope {
    let (name, version) = ("workhorse".into(), env!("CARGO_PKG_VERSION").into());
    InstrumentationScope { name, version, ..InstrumentationScope::default() }
}

fn key_values(attributes: &Attributes) -> Vec<KeyValue> {
    let key_value = |(key, value): (&String, _)| {
        Some(KeyValue { key: key.clone(), value: Some(any_value(value)?), ..KeyValue::default() })
    };
    attributes.iter().filter_map(key_value).collect()
}

fn any_value(value: &Value) -> Option<AnyValue> {
    use any_value::Value::{BoolValue, DoubleValue, IntValue, StringValue};
    let value = match (value, value.as_i64(), value.as_f64()) {
        (Value::Null, ..) => return None,
        (Value::String(text), ..) => StringValue(redacted(text)),
        (Value::Bool(flag), ..) => BoolValue(*flag),
        (_, Some(whole), _) => IntValue(whole),
        (_, _, Some(number)) => DoubleValue(number),
        (other, ..) => StringValue(redacted(&other.to_string())),
    };
    Some(AnyValue { value: Some(value) })
}

/// All text that is not a constant of ours leaves through here.
fn redacted(text: &str) -> String {
    workhorse_process::redact(text).to_string()
}

fn nanos(time: Timestamp) -> u64 {
    time.as_nanosecond().try_into().unwrap_or_default()
}

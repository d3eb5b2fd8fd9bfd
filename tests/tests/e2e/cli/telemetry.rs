//! What reaches a collector on loopback.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::logs::v1::{LogRecord, SeverityNumber};
use opentelemetry_proto::tonic::metrics::v1::{Metric, metric, number_data_point};
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use workhorse_tests::{Cmd, Sandbox, wait_until};

use super::{at_question, errand, greets};

/// Keeps the requests that it is sent.
#[derive(Clone, Default)]
struct Collector {
    requests: Arc<Mutex<Vec<Request>>>,
    /// The statuses of its first answers. After those it takes everything.
    answers: Arc<Mutex<VecDeque<u16>>>,
}

#[derive(Clone)]
struct Request {
    path: String,
    head: Vec<String>,
    body: Vec<u8>,
}

impl Collector {
    fn on(listener: TcpListener, answers: &[u16]) -> Self {
        let collector = Self::default();
        collector.answers.lock().unwrap().extend(answers);
        let taker = collector.clone();
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|client| drop(taker.take(&client)));
        });
        collector
    }

    fn take(&self, mut client: &TcpStream) -> std::io::Result<()> {
        let mut reader = BufReader::new(client);
        let head: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        if head.iter().any(|line| line == "content-type: application/x-protobuf") {
            let path = head[0].split(' ').nth(1).unwrap().to_owned();
            self.requests.lock().unwrap().push(Request { path, head, body });
        }
        let status = self.answers.lock().unwrap().pop_front().unwrap_or(200);
        let answer = format!("HTTP/1.1 {status} Status\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
        client.write_all(answer.as_bytes())
    }

    fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    fn decoded<T: Message + Default>(&self, path: &str) -> impl Iterator<Item = T> {
        let requests = self.requests().into_iter().filter(move |request| request.path == path);
        requests.map(|request| T::decode(&*request.body).unwrap())
    }

    fn spans(&self, path: &str) -> Vec<Span> {
        let all = self.decoded(path).flat_map(|export: ExportTraceServiceRequest| export.resource_spans);
        all.flat_map(|it| it.scope_spans).flat_map(|it| it.spans).collect()
    }

    /// The spans, once the run's own has come, which is the last.
    fn all_spans(&self, path: &str) -> Vec<Span> {
        wait_until("the run's span arrives", || self.spans(path).iter().any(|it| it.name == "run:errand"));
        self.spans(path)
    }

    fn logs(&self) -> Vec<LogRecord> {
        let all = self.decoded("/v1/logs").flat_map(|export: ExportLogsServiceRequest| export.resource_logs);
        all.flat_map(|it| it.scope_logs).flat_map(|it| it.log_records).collect()
    }

    fn metric(&self, name: &str) -> Option<metric::Data> {
        let all = self.decoded("/v1/metrics").flat_map(|it: ExportMetricsServiceRequest| it.resource_metrics);
        all.flat_map(|it| it.scope_metrics)
            .flat_map(|it| it.metrics)
            .find(|it: &Metric| it.name == name)?
            .data
    }
}

fn text(value: Option<&AnyValue>) -> Option<&str> {
    match value?.value.as_ref()? {
        any_value::Value::StringValue(text) => Some(text),
        _ => None,
    }
}

fn attribute<'a>(attributes: &'a [KeyValue], key: &str) -> Option<&'a str> {
    text(attributes.iter().find(|it| it.key == key)?.value.as_ref())
}

fn listener() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

fn reporting_to<'a>(sandbox: &'a Sandbox, listener: &TcpListener) -> Cmd<'a> {
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    errand(sandbox).env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint).script(&greets())
}

#[test]
fn a_collector_hears_of_an_open_question_at_once_and_of_every_span_by_the_end() {
    let (sandbox, listener) = (Sandbox::new(), listener());
    sandbox.repo().git(["remote", "add", "origin", "https://me:hunter2@example.invalid/acme.git"]);
    let command = reporting_to(&sandbox, &listener).env("WORKHORSE_OTEL_HEARTBEAT_S", "3600");
    let collector = Collector::on(listener, &[]);

    let mut run = at_question(command);
    run.wait_until("the question is reported", || collector.metric("workhorse.wait.active").is_some());
    errand(&sandbox).args(["control", "answer", "--text", "yes"]).run().success();
    run.wait().success().never_says("warning");

    let Some(metric::Data::Gauge(gate)) = collector.metric("workhorse.wait.active") else {
        panic!("no gauge")
    };
    let point = &gate.data_points[0];
    assert_eq!(point.value, Some(number_data_point::Value::AsDouble(1.0)));
    assert_eq!(attribute(&point.attributes, "gate_question"), Some("Was greeting 1 kind?"));
    assert!(attribute(&point.attributes, "work_id").is_some());
    let heartbeat = collector.metric("workhorse.run.heartbeat");
    assert!(matches!(heartbeat, Some(metric::Data::Sum(sum)) if sum.is_monotonic));

    let spans = collector.all_spans("/v1/traces");
    let span = |name| spans.iter().find(|span| span.name == name).unwrap();
    let root = span("run:errand");
    assert_eq!(attribute(&root.attributes, "workhorse.terminal"), Some("terminal"));
    assert_eq!(attribute(&root.attributes, "git.origin.start"), Some("https://example.invalid/acme.git"));
    assert_eq!(span("state:judge").parent_span_id, root.span_id);
    for inner in ["agent_turn", "wait:operator", "passes"].map(span) {
        assert_eq!((&inner.trace_id, inner.trace_id.len()), (&root.trace_id, 16));
        assert!((root.start_time_unix_nano..=root.end_time_unix_nano).contains(&inner.end_time_unix_nano));
    }

    let logs = collector.logs();
    let line = logs.iter().find(|line| text(line.body.as_ref()) == Some("checking the repository")).unwrap();
    assert_eq!((line.severity_number(), &line.span_id), (SeverityNumber::Info, &span("passes").span_id));
}

#[test]
fn a_signals_own_headers_replace_the_common_ones() {
    let (sandbox, listener) = (Sandbox::new(), listener());
    let command = reporting_to(&sandbox, &listener)
        .env("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Basic%20a2V5==, team = shop")
        .env("OTEL_EXPORTER_OTLP_LOGS_HEADERS", "api-key=other");
    let collector = Collector::on(listener, &[]);
    command.run().success().never_says("a2V5");

    collector.all_spans("/v1/traces");
    for Request { path, head, .. } in collector.requests() {
        let has = |line: &str| head.iter().any(|other| other == line);
        let sent = ["authorization: Basic a2V5==", "team: shop", "api-key: other"].map(has);
        assert_eq!(
            sent,
            if path == "/v1/logs" { [false, false, true] } else { [true, true, false] },
            "{path}"
        );
    }
    assert!(!collector.logs().is_empty());
}

#[test]
fn a_signals_own_endpoint_is_used_as_it_is_and_gets_only_that_signal() {
    let (sandbox, listener) = (Sandbox::new(), listener());
    let endpoint = format!("http://{}/spans", listener.local_addr().unwrap());
    let collector = Collector::on(listener, &[]);
    let run = errand(&sandbox).env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &endpoint).script(&greets()).run();

    run.success().stderr_has(&format!("telemetry goes to {endpoint}\n"));
    collector.all_spans("/spans");
    assert!(collector.requests().iter().all(|request| request.path == "/spans"));
}

#[test]
fn a_busy_collector_gets_the_same_export_again() {
    let (sandbox, listener) = (Sandbox::new(), listener());
    let command = reporting_to(&sandbox, &listener);
    let collector = Collector::on(listener, &[503, 429]);
    command.run().success().never_says("warning");

    collector.all_spans("/v1/traces");
    let requests = collector.requests();
    assert!(requests[1].body == requests[0].body && requests[2].body == requests[0].body);
}

#[test]
fn only_the_first_refusal_draws_a_warning() {
    let (sandbox, listener) = (Sandbox::new(), listener());
    let command = reporting_to(&sandbox, &listener);
    let collector = Collector::on(listener, &[401; 1000]);
    let run = command.run();

    run.success().stderr_has("401 Unauthorized; give its key in OTEL_EXPORTER_OTLP_HEADERS");
    assert_eq!(run.stderr.matches("warning").count(), 1);
    assert!(collector.requests().len() > 1);
}

#[test]
fn a_collector_that_hangs_or_dies_changes_nothing() {
    let sandbox = Sandbox::new();
    let hanging = listener();
    reporting_to(&sandbox, &hanging).param("rounds", 20).run().success().never_says("warning");

    let dying = listener();
    let run = at_question(reporting_to(&sandbox, &dying).env("WORKHORSE_OTEL_HEARTBEAT_S", "0.05"));
    let collector = Collector::default();
    collector.take(&dying.accept().unwrap().0).unwrap();
    drop(dying);
    assert_eq!(collector.requests().len(), 1);
    errand(&sandbox).args(["control", "answer", "--text", "yes"]).run().success();
    run.wait().success().never_says("warning");
}

#[test]
fn switched_off_it_makes_no_connection() {
    let (sandbox, listener) = (Sandbox::new(), listener());
    for (variable, value) in [("WORKHORSE_OTEL", "0"), ("OTEL_SDK_DISABLED", "True")] {
        reporting_to(&sandbox, &listener).env(variable, value).run().success().never_says("telemetry");
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

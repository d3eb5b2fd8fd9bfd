//! Holds requests and replies to GitHub's `OpenAPI` description and to its `GraphQL` schema.
//!
//! The stand-in leaves out the fields that we do not read, so a reply is checked for names, types and values.

use std::collections::BTreeSet;

use workhorse_tests::github::Exchange;
use workhorse_tests::{Value, json, real};

const VALIDATE: &str = "const { validate } = await import(process.argv[1]);
for (const query of process.argv.slice(2)) console.log(validate(query).join() || 'valid');";

pub(super) fn check(exchanges: &[Exchange]) {
    let api = Api(serde_json::from_slice(&fs_err::read(real::program("github-openapi")).unwrap()).unwrap());
    let (graph, rest): (Vec<_>, Vec<_>) = exchanges.iter().partition(|it| it.uri == "/api/graphql");
    let faults: BTreeSet<_> = rest
        .iter()
        .filter_map(|it| Some(format!("{} {}: {}", it.method, it.uri, api.check(it).err()?)))
        .collect();
    assert!(faults.is_empty(), "{faults:#?}");

    let merge = (*rest.iter().find(|it| it.method == "PUT").unwrap()).clone();
    for wrong in [
        Exchange { sent: json!({"merge_method": "octopus"}), ..merge.clone() },
        Exchange { reply: json!({"merged": "yes"}), ..merge.clone() },
        Exchange { reply: json!({"invented": 1}), ..merge.clone() },
        Exchange { method: "POST".into(), ..merge },
    ] {
        assert!(api.check(&wrong).is_err(), "{wrong:?}");
    }

    let queries: BTreeSet<_> = graph.iter().map(|it| it.sent["query"].as_str().unwrap()).collect();
    let sandbox = real::sandbox(&[]);
    let node = sandbox.program("node").args(["--input-type=module", "-e", VALIDATE]);
    let said = node.arg(real::program("github-graphql")).args(&queries).arg("{ invented }").run();
    said.success().stdout_has(&format!("{}Cannot query field \"invented\"", "valid\n".repeat(5)));
}

struct Api(Value);

impl Api {
    fn check(&self, exchange: &Exchange) -> Result<(), String> {
        let uri = exchange.uri.strip_prefix("/api/v3").unwrap();
        let (path, query) = uri.split_once('?').unwrap_or((uri, ""));
        let fits = |route: &&String| {
            let (route, path): (Vec<_>, Vec<_>) = (route.split('/').collect(), path.split('/').collect());
            route.len() == path.len()
                && route.iter().zip(path).all(|(it, part)| *it == part || it.starts_with('{'))
        };
        let routes = self.0["paths"].as_object().unwrap().keys().filter(fits);
        let route = routes.min_by_key(|route| route.matches('{').count()).ok_or("there is no such route")?;
        let operation =
            self.0["paths"][route].get(exchange.method.to_lowercase()).ok_or("there is no such method")?;

        let parameters = operation["parameters"].as_array().unwrap();
        for (name, _) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            parameters
                .iter()
                .find(|it| self.resolved(it)["name"] == name)
                .ok_or(format!("it takes no `{name}`"))?;
        }
        if !exchange.sent.is_null() {
            let schema = self.resolved(&operation["requestBody"]["content"]["application/json"]["schema"]);
            self.fits(&exchange.sent, schema)?;
            let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            required
                .try_for_each(|name| exchange.sent.get(name).map(drop).ok_or(format!("it needs `{name}`")))?;
        }
        let response =
            operation["responses"].get(exchange.status.to_string()).ok_or("it never has this status")?;
        match self.resolved(response).pointer("/content/application~1json/schema") {
            Some(schema) => self.fits(&exchange.reply, schema),
            None => Ok(()),
        }
    }

    fn resolved<'a>(&'a self, node: &'a Value) -> &'a Value {
        node["$ref"].as_str().map_or(node, |to| self.resolved(self.0.pointer(&to[1..]).unwrap()))
    }

    fn fits(&self, value: &Value, schema: &Value) -> Result<(), String> {
        let schema = self.resolved(schema);
        if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            let fitting = choices.iter().find(|choice| self.fits(value, choice).is_ok());
            return fitting.map(drop).ok_or(format!("{value} is none of the choices"));
        }
        let is_listed = schema["enum"].as_array().is_none_or(|listed| listed.contains(value));
        match (value, schema["type"].as_str()) {
            (Value::Null, _) if schema["nullable"] == true => Ok(()),
            (Value::Bool(_), Some("boolean")) | (Value::Number(_), Some("integer")) => Ok(()),
            (Value::String(_), Some("string")) if is_listed => Ok(()),
            (Value::Array(items), Some("array")) => {
                items.iter().try_for_each(|item| self.fits(item, &schema["items"]))
            }
            (Value::Object(fields), Some("object") | None) => fields.iter().try_for_each(|(name, field)| {
                let mut parts = schema["allOf"].as_array().into_iter().flatten().chain([schema]);
                let known = parts.find_map(|part| self.resolved(part)["properties"].get(name));
                self.fits(field, known.ok_or(format!("there is no field `{name}`"))?)
                    .map_err(|it| format!("{name}: {it}"))
            }),
            (_, kind) => Err(format!("{value} does not fit {kind:?} {}", schema["enum"])),
        }
    }
}

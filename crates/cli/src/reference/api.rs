//! `docs/api.md`, from the OpenAPI document, and the reading of that document.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{GENERATED, table_cell};

const INTRODUCTION: &str = r#"# HTTP API

The deck and the command line use this API and nothing else. [openapi.json](openapi.json), which the daemon serves
at `/api/openapi.json`, describes every field. `octodeck status` shows the port.

```sh
curl -H "Authorization: Bearer $(octodeck token)" http://127.0.0.1:8787/api/deck/tentacles
```

- Every route but `/api/health` needs the token. A browser's WebSocket sends the subprotocols `octodeck` and
  `token.` followed by the token in unpadded base64url. [Security](security.md) has the Host and Origin rules.
- A refusal is `{error, code, hint?}`: `code` is for programs, and the other two are for people.
- Bodies are JSON, of at most 1 MiB. Below, `?` marks a field that may be left out, and 101 a WebSocket."#;

pub(super) struct Operation<'a> {
    /// Such as `GET /api/runs`.
    pub(super) route: String,
    pub(super) details: &'a Value,
}

impl Operation<'_> {
    pub(super) fn request(&self) -> Option<&Value> {
        body_of(&self.details["requestBody"])
    }

    /// Such as `200 Run[]`.
    pub(super) fn responses(&self) -> Vec<String> {
        let statuses = entries(&self.details["responses"]).filter(|(status, _)| *status != "default");
        let described = |(status, response): (&String, _)| match body_of(response) {
            Some(schema) => format!("{status} {}", type_name(schema)),
            None => status.clone(),
        };
        statuses.map(described).collect()
    }
}

pub(super) struct Field<'a> {
    pub(super) name: &'a str,
    pub(super) schema: &'a Value,
    pub(super) is_required: bool,
}

pub(super) fn page(document: &Value) -> String {
    let mut topics: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for operation in operations(document) {
        topics.entry(text(&operation.details["tags"][0])).or_default().push(row(document, &operation));
    }
    let sections = topics.iter().map(|(topic, rows)| {
        let title = topic[..1].to_uppercase() + &topic[1..];
        format!("## {title}\n\n| Route | Does | Takes | Gives |\n|---|---|---|---|\n{}", rows.join("\n"))
    });
    format!("{GENERATED}\n{INTRODUCTION}\n\n{}\n", sections.collect::<Vec<_>>().join("\n\n"))
}

fn row(document: &Value, operation: &Operation) -> String {
    let details = operation.details;
    let does =
        format!("{}. {}", text(&details["summary"]).trim_end_matches('.'), text(&details["description"]));
    let parameters = items(&details["parameters"]).filter(|parameter| parameter["in"] != "path");
    let parameters =
        parameters.map(|parameter| format!("{} `{}`", text(&parameter["in"]), text(&parameter["name"])));
    let body = operation.request().map(|schema| {
        let marked = |field: &Field| format!("{}{}", field.name, if field.is_required { "" } else { "?" });
        let names: Vec<String> = fields(document, schema).iter().map(marked).collect();
        if names.is_empty() { type_name(schema) } else { format!("`{{{}}}`", names.join(", ")) }
    });
    let takes = parameters.chain(body).collect::<Vec<_>>().join(", ");
    let cells = [format!("`{}`", operation.route), does, takes, operation.responses().join(", ")];
    format!("| {} |", cells.map(|cell| table_cell(cell.trim())).join(" | "))
}

pub(super) fn operations(document: &Value) -> impl Iterator<Item = Operation<'_>> {
    entries(&document["paths"]).flat_map(|(path, methods)| {
        let route = move |method: &str| format!("{} {path}", method.to_uppercase());
        entries(methods).map(move |(method, details)| Operation { route: route(method), details })
    })
}

/// An object's fields, with those of the schemas that it includes.
pub(super) fn fields<'a>(document: &'a Value, schema: &'a Value) -> Vec<Field<'a>> {
    if let Some(pointer) = schema["$ref"].as_str() {
        return fields(document, document.pointer(&pointer[1..]).expect("a reference leads somewhere"));
    }
    let is_required = |name: &String| items(&schema["required"]).any(|required| required == name);
    let own = entries(&schema["properties"]).map(|(name, schema)| Field {
        name,
        schema,
        is_required: is_required(name),
    });
    items(&schema["allOf"]).flat_map(|part| fields(document, part)).chain(own).collect()
}

pub(super) fn type_name(schema: &Value) -> String {
    let either = |names: Vec<String>| names.join(" or ");
    match (&schema["$ref"], &schema["oneOf"], &schema["type"]) {
        (Value::String(pointer), ..) => pointer.rsplit('/').next().unwrap_or_default().to_owned(),
        (_, Value::Array(choices), _) => either(choices.iter().map(type_name).collect()),
        (.., Value::Array(names)) => either(names.iter().map(|name| text(name).to_owned()).collect()),
        (.., Value::String(name)) if name == "array" => format!("{}[]", type_name(&schema["items"])),
        (.., Value::String(name)) => name.clone(),
        _ => "any".to_owned(),
    }
}

fn body_of(message: &Value) -> Option<&Value> {
    entries(&message["content"]).next().map(|(_, content)| &content["schema"])
}

pub(super) fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub(super) fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

//! One tool: what is listed of it, and what a call does.

use anyhow::Context as _;
use rmcp::model::{JsonObject, ToolAnnotations};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

type Handler = Box<dyn Fn(JsonObject) -> anyhow::Result<String> + Send + Sync>;

pub(super) struct Tool {
    pub(super) listing: rmcp::model::Tool,
    handler: Handler,
}

impl Tool {
    /// Schemas are written out, because some providers refuse the `null` types and references of derived ones.
    pub(super) fn new<Arguments: DeserializeOwned>(
        name: &'static str,
        description: &'static str,
        properties: Value,
        required: &[&str],
        handle: impl Fn(Arguments) -> anyhow::Result<String> + Send + Sync + 'static,
    ) -> Self {
        let schema = [("type", json!("object")), ("properties", properties), ("required", json!(required))];
        let schema: JsonObject = schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        let handler = move |arguments: JsonObject| {
            handle(serde_json::from_value(arguments.into()).context("The arguments are wrong")?)
        };
        Self { listing: rmcp::model::Tool::new(name, description, schema), handler: Box::new(handler) }
    }

    /// A tool that takes nothing and changes nothing.
    pub(super) fn reader(
        name: &'static str,
        description: &'static str,
        read: impl Fn() -> anyhow::Result<String> + Send + Sync + 'static,
    ) -> Self {
        let mut tool = Self::new(name, description, json!({}), &[], move |_: Value| read());
        tool.listing.annotations = Some(ToolAnnotations::new().read_only(true));
        tool
    }

    pub(super) fn call(&self, arguments: JsonObject) -> anyhow::Result<String> {
        (self.handler)(arguments)
    }
}

pub(super) fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

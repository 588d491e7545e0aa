//! A tool call as a person sees it, from a hook's `tool_name` and `tool_input`.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::Value;

use super::elements;
use crate::requests::{Call, Request};

/// The fields that say most about a call, best first.
const SUBJECTS: [&str; 6] = ["command", "file_path", "path", "url", "query", "description"];
/// Fields that need no name, as the first line of a text.
const PLAIN_SUBJECTS: [&str; 3] = ["command", "file_path", "url"];
/// A change reads best from the old to the new.
const FIRST_FIELDS: [&str; 2] = ["old_string", "new_string"];

/// A request that takes an answer.
pub(super) fn request(input: &Value) -> Request {
    let tool_input = &input["tool_input"];
    Request::answerable(input["tool_name"].as_str(), subject(tool_input), &text(tool_input), call(input))
}

/// A request that the agent only tells of.
pub(super) fn notice(tool: Option<&str>, tool_input: &Value) -> Request {
    Request::new(tool, subject(tool_input), &text(tool_input))
}

/// The hook of a request has no id of its call, so the call is known by what it does.
pub(super) fn call(input: &Value) -> Call {
    let does = (input["tool_name"].as_str(), text(&input["tool_input"]));
    Call {
        subagent: input["agent_id"].as_str().map(str::to_owned),
        fingerprint: BuildHasherDefault::<DefaultHasher>::default().hash_one(does),
    }
}

pub(crate) fn subject(tool_input: &Value) -> Option<&str> {
    SUBJECTS.iter().find_map(|key| tool_input[key].as_str())
}

/// Every question of the call, since nothing tells which of them the dialog has come to.
pub(super) fn questions(tool_input: &Value) -> Option<String> {
    let all = elements(&tool_input["questions"]).iter().filter_map(|entry| entry["question"].as_str());
    Some(all.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

/// All of the input, but for the model's own description of a command, which may say anything.
pub(crate) fn text(tool_input: &Value) -> String {
    let Some(object) = tool_input.as_object() else {
        return if tool_input.is_null() { String::new() } else { tool_input.to_string() };
    };
    let plain = PLAIN_SUBJECTS.into_iter().find(|key| tool_input[key].is_string());
    let is_more = |key: &str| Some(key) != plain && (plain, key) != (Some("command"), "description");
    let mut fields: Vec<_> = object.iter().filter(|(key, _)| is_more(key)).collect();
    fields.sort_by_key(|(key, _)| {
        (FIRST_FIELDS.iter().position(|first| first == key).unwrap_or(usize::MAX), *key)
    });
    let field = |(key, value): (&String, &Value)| match value.as_str() {
        Some(lines) if lines.contains('\n') => format!("{key}:\n  {}", lines.replace('\n', "\n  ")),
        Some(line) => format!("{key}: {line}"),
        None => format!("{key}: {value}"),
    };
    let first = plain.and_then(|key| tool_input[key].as_str()).map(str::to_owned);
    first.into_iter().chain(fields.into_iter().map(field)).collect::<Vec<_>>().join("\n")
}

//! What was said in a conversation, read from the transcript that Claude Code, Codex, Gemini CLI or our own
//! client of the Agent Client Protocol keeps.

use std::io;
use std::path::Path;

use octodeck_api::RecordKind;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::meter::each_line;

#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    /// Unique in its transcript. A turn that the agent writes again, as it grows, keeps it.
    pub id: String,
    /// ISO 8601, as the agent wrote it.
    pub at: Option<String>,
    pub kind: RecordKind,
    /// Empty unless it is a tool's call.
    pub tool: String,
    pub text: String,
}

type Said<'a> = (RecordKind, &'a str, String);

/// The turns from `offset` on, and the offset to go on from.
pub fn read_conversation(transcript: &Path, offset: u64) -> io::Result<(Vec<Turn>, u64)> {
    let (mut turns, mut count) = (Vec::new(), 0);
    let end = each_line(&transcript.to_string_lossy(), offset, |line| {
        count += 1;
        let own_id = line["uuid"].as_str().or(line["id"].as_str());
        let id = own_id.map_or_else(|| format!("{offset}+{count}"), str::to_owned);
        let parts = said_in(line).into_iter().enumerate().filter(|(_, (.., text))| !text.trim().is_empty());
        turns.extend(parts.map(|(part, (kind, tool, text))| Turn {
            id: format!("{id}/{part}"),
            at: line["timestamp"].as_str().map(str::to_owned),
            kind,
            tool: tool.to_owned(),
            text,
        }));
    })?;
    Ok((turns, end))
}

/// A line of our own client's transcript.
pub(crate) fn own_line(kind: RecordKind, tool: &str, text: &str) -> String {
    let now = jiff::Timestamp::now().to_string();
    format!("{}\n", json!({"type": "octodeck", "timestamp": now, "kind": kind, "tool": tool, "text": text}))
}

fn said_in(line: &Value) -> Vec<Said<'_>> {
    let speaker = if line["type"] == "user" { RecordKind::User } else { RecordKind::Agent };
    match line["type"].as_str() {
        Some("octodeck") => {
            let kind = RecordKind::deserialize(&line["kind"]).ok();
            Vec::from_iter(kind.map(|kind| (kind, line["tool"].as_str().unwrap_or_default(), words(line))))
        }
        Some("response_item") => Vec::from_iter(by_codex(&line["payload"])),
        Some("user" | "assistant") if line["message"].is_object() => {
            by_claude(speaker, &line["message"]["content"])
        }
        Some("user" | "gemini") => by_gemini(speaker, line),
        _ => Vec::new(),
    }
}

fn by_claude(speaker: RecordKind, content: &Value) -> Vec<Said<'_>> {
    let Some(blocks) = content.as_array() else { return vec![(speaker, "", words(content))] };
    let said = blocks.iter().map(|block| match block["type"].as_str() {
        Some("tool_use") => call(block, &block["input"]),
        Some("tool_result") => (RecordKind::ToolResult, "", words(&block["content"])),
        _ => (speaker, "", words(block)),
    });
    said.collect()
}

fn by_codex(item: &Value) -> Option<Said<'_>> {
    Some(match (item["type"].as_str()?, item["role"].as_str()) {
        ("message", Some("user")) => (RecordKind::User, "", words(&item["content"])),
        ("message", Some("assistant")) => (RecordKind::Agent, "", words(&item["content"])),
        ("function_call", _) => {
            let arguments = serde_json::from_str(item["arguments"].as_str()?);
            call(item, arguments.as_ref().unwrap_or(&item["arguments"]))
        }
        ("custom_tool_call", _) => call(item, &item["input"]),
        ("function_call_output" | "custom_tool_call_output", _) => {
            (RecordKind::ToolResult, "", words(&item["output"]))
        }
        _ => return None,
    })
}

fn by_gemini(speaker: RecordKind, line: &Value) -> Vec<Said<'_>> {
    let mut said = vec![(speaker, "", words(&line["content"]))];
    for used in line["toolCalls"].as_array().into_iter().flatten() {
        let result = fields(&used["result"][0]["functionResponse"]["response"]);
        said.extend([call(used, &used["args"]), (RecordKind::ToolResult, "", result)]);
    }
    said
}

fn call<'a>(tool: &'a Value, input: &Value) -> Said<'a> {
    (RecordKind::ToolCall, tool["name"].as_str().unwrap_or_default(), fields(input))
}

/// The text of a string, a block or a list of blocks. Pictures and the like have none.
fn words(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().map(words).collect::<Vec<_>>().join("\n"),
        block => block["text"].as_str().unwrap_or_default().to_owned(),
    }
}

/// A line for each field, without JSON's escapes, which would hide words from a search.
fn fields(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Object(all) if !all.is_empty() => all
            .iter()
            .map(|(name, value)| format!("{name}: {}", fields(value)))
            .collect::<Vec<_>>()
            .join("\n"),
        other => other.to_string(),
    }
}

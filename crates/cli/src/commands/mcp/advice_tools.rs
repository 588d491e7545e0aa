//! The tools of reviewers and planners.

use octodeck_agents::{Finding, TerminalFolder};
use serde::Deserialize;
use serde_json::json;

use super::tool::{Tool, text};
use crate::commands::advise::{Decision, hand_in, spool_verdict};

#[derive(Deserialize)]
struct Verdict {
    decision: Decision,
    #[serde(default)]
    text: String,
    #[serde(default)]
    findings: Vec<Finding>,
}

pub(super) fn verdict(folder: TerminalFolder) -> Tool {
    let finding = json!({
        "type": "object",
        "properties": {
            "file": text("As the diff names it."),
            "line": {"type": "integer", "description": "In the file as it is now."},
            "severity": {"type": "string", "enum": ["major", "minor"]},
            "text": text("What is wrong, and what to do."),
        },
        "required": ["file", "severity", "text"],
    });
    Tool::new(
        "verdict",
        "End your review: approve the work, or ask for changes.",
        json!({
            "decision": {"type": "string", "enum": ["approve", "changes"]},
            "text": text("Why, in short."),
            "findings": {"type": "array", "items": finding},
        }),
        &["decision", "text"],
        move |Verdict { decision, text, findings }| spool_verdict(&folder, decision, &text, findings),
    )
}

pub(super) fn propose_plan(folder: TerminalFolder) -> Tool {
    Tool::new(
        "propose_plan",
        "Hand in your whole draft, for a person to approve. Its faults come back at once.",
        json!({
            "context": text("Markdown for CONTEXT.md: the scope and constraints that all items share."),
            "todo": text("The items, as markdown checkboxes."),
        }),
        &["context", "todo"],
        move |draft| hand_in(&folder, draft),
    )
}

//! `todo__read`, `todo__write` and `todo__update`.

use std::sync::{Arc, Mutex, PoisonError};

use octodeck_agents::{Plan, PlanAction, PlanError, TerminalFolder};
use serde::Deserialize;
use serde_json::json;

use super::tool::{Tool, text};

#[derive(Clone)]
enum Store {
    Terminal(TerminalFolder),
    Memory { plan: Arc<Mutex<Plan>>, limit: usize },
}

impl Store {
    fn change(&self, change: impl FnOnce(&Plan) -> Result<Plan, PlanError>) -> anyhow::Result<String> {
        let chars = match self {
            Self::Terminal(folder) => folder.change_plan(change)?.chars(),
            Self::Memory { plan, limit } => {
                let mut plan = plan.lock().unwrap_or_else(PoisonError::into_inner);
                *plan = change(&plan)?.within(*limit)?;
                plan.chars()
            }
        };
        Ok(format!("Updated ({chars} chars)"))
    }

    fn read(&self) -> anyhow::Result<String> {
        Ok(match self {
            Self::Terminal(folder) => folder.plan()?.text().to_owned(),
            Self::Memory { plan, .. } => {
                plan.lock().unwrap_or_else(PoisonError::into_inner).text().to_owned()
            }
        })
    }
}

#[derive(Deserialize)]
struct Write {
    content: String,
}

#[derive(Deserialize)]
struct Update {
    action: PlanAction,
    text: Option<String>,
    index: Option<usize>,
}

/// On the terminal's plan, or else on one in memory.
pub(super) fn all(folder: Option<TerminalFolder>) -> Vec<Tool> {
    let in_memory = || {
        let limit = std::env::var("OCTODECK_TODO_MAX_CHARS").ok().and_then(|limit| limit.parse().ok());
        Store::Memory { plan: Arc::default(), limit: limit.unwrap_or(TerminalFolder::DEFAULT_PLAN_LIMIT) }
    };
    let store = folder.map_or_else(in_memory, Store::Terminal);
    let (reader, writer) = (store.clone(), store.clone());
    vec![
        Tool::reader(
            "todo__read",
            "Read your plan, exactly as you wrote it. It is empty at first.",
            move || reader.read(),
        ),
        Tool::new(
            "todo__write",
            "Replace your whole plan: your own working list, which outlasts compaction. It is not the project's todo.md.",
            json!({"content": text("The new plan, in any format. Markdown checkboxes work best.")}),
            &["content"],
            move |Write { content }| writer.change(|_| Ok(Plan::new(content))),
        ),
        Tool::new(
            "todo__update",
            "Add, start, complete or remove one checkbox of your plan.",
            json!({
                "action": {"type": "string", "enum": ["add", "start", "complete", "remove"]},
                "text": text("The step to add, or the text of the checkbox to change."),
                "index": {"type": "integer", "description": "In place of text: its place among the plan's checkboxes, from 0."},
            }),
            &["action"],
            move |Update { action, text, index }| {
                store.change(|plan| plan.updated(action, text.as_deref(), index))
            },
        ),
    ]
}

//! The tools that mirror CLI commands, for agents whose shell is sandboxed.

use octodeck_agents::{ReportStatus, TerminalFolder};
use octodeck_api::{
    AcceptRequest, CreateTerminalRequest, Diff, RejectRequest, Role, Run, SendMessageRequest,
    TerminalSnapshot,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::advice_tools;
use super::tool::{Tool, text};
use crate::client::{Client, segment};
use crate::commands::own_terminal::{describe_sending, send_or_spool, spool_report};
use crate::run_table;

#[derive(Deserialize)]
struct Report {
    status: ReportStatus,
    #[serde(default)]
    summary: String,
    #[serde(default)]
    undone: Vec<String>,
}

#[derive(Deserialize)]
struct Send {
    to: String,
    content: String,
}

#[derive(Deserialize)]
struct OnRun {
    id: String,
    commit: Option<String>,
    #[serde(default)]
    feedback: String,
}

impl OnRun {
    fn path(&self, action: &str) -> String {
        format!("/api/runs/{}/{action}", segment(&self.id))
    }
}

pub(super) fn for_role(folder: &TerminalFolder, role: Role) -> Vec<Tool> {
    let messages = send_message(folder.clone());
    match role {
        Role::Worker => vec![messages, report(folder.clone())],
        Role::Coordinator => std::iter::once(messages).chain(coordinating(folder)).collect(),
        Role::Reviewer => vec![advice_tools::verdict(folder.clone())],
        Role::Planner => vec![advice_tools::propose_plan(folder.clone())],
        Role::Dev | Role::Free => vec![messages],
    }
}

fn report(folder: TerminalFolder) -> Tool {
    Tool::new(
        "report",
        "Report that your item is done and ready for review, or that you are blocked.",
        json!({
            "status": {"type": "string", "enum": ["done", "blocked"]},
            "summary": text("What you changed and how you checked it, or what you need."),
            "undone": {
                "type": "array",
                "items": text("A sub-item's number, or words from its text."),
                "description": "The sub-items that you left undone, which then stay open.",
            },
        }),
        &["status", "summary"],
        move |Report { status, summary, undone }| spool_report(&folder, status, &summary, &undone),
    )
}

fn send_message(folder: TerminalFolder) -> Tool {
    Tool::new(
        "send_message",
        "Send a message to the agent in another Octodeck terminal.",
        json!({"to": text("The terminal's id."), "content": text("The message.")}),
        &["to", "content"],
        move |Send { to, content }| {
            let sent =
                send_or_spool(&folder, &to, SendMessageRequest { content, ..SendMessageRequest::default() })?;
            Ok(describe_sending(sent.as_ref(), &to))
        },
    )
}

fn coordinating(folder: &TerminalFolder) -> [Tool; 5] {
    let daemon = || Client::Holder(folder.dir().to_owned());
    let on_run = |name, description, mut properties: Value, required, act: fn(&Client, OnRun) -> _| {
        properties["id"] = text("The id of the worker's terminal, or of its run.");
        let daemon = daemon();
        Tool::new(name, description, properties, required, move |run| act(&daemon, run))
    };
    let (lister, own_id) = (daemon(), folder.assignment().map(|assignment| assignment.terminal_id));
    [
        on_run("start_run", "Start a queued worker. Safe to repeat.", json!({}), &["id"][..], start),
        Tool::reader("list_runs", "List your swarm's open runs and their states.", move || {
            let runs: Vec<Run> = lister.get("/api/runs?open=true")?;
            Ok(run_table::render(runs.iter().filter(|run| run.parent_terminal_id == own_id)))
        }),
        on_run("diff_run", "Show a run's changes.", json!({}), &["id"], diff),
        on_run(
            "accept_run",
            "Accept a run in review: merge it and tick its item. The outcome comes as a message.",
            json!({"commit": text("The commit that you reviewed. If another is in review by now, nothing happens.")}),
            &["id"],
            |daemon, run| state_of(daemon.post(&run.path("accept"), &AcceptRequest { commit: run.commit })),
        ),
        on_run(
            "reject_run",
            "Send a run in review back to its worker.",
            json!({"feedback": text("What to change.")}),
            &["id", "feedback"],
            |daemon, run| {
                state_of(daemon.post(&run.path("reject"), &RejectRequest { feedback: run.feedback }))
            },
        ),
    ]
}

fn start(daemon: &Client, run: OnRun) -> anyhow::Result<String> {
    let request = CreateTerminalRequest { run: Some(run.id), ..CreateTerminalRequest::default() };
    let terminal: TerminalSnapshot = daemon.post("/api/terminals", &request)?;
    Ok(format!("Started {}.", terminal.terminal_id))
}

fn diff(daemon: &Client, run: OnRun) -> anyhow::Result<String> {
    let diff: Diff = daemon.get(&run.path("diff"))?;
    let mut lines: Vec<String> =
        diff.commit.iter().map(|commit| format!("Commit {commit}")).chain(diff.note).collect();
    if diff.files.is_empty() {
        lines.push("No changes.".to_owned());
    }
    if diff.truncated {
        lines.push("The diff is too large to show whole.".to_owned());
    }
    for file in diff.files {
        lines.extend(
            file.not_merged.then(|| format!("{} is a checklist: its changes will not be merged.", file.path)),
        );
        lines.push(file.patch);
    }
    Ok(lines.join("\n"))
}

fn state_of(run: anyhow::Result<Run>) -> anyhow::Result<String> {
    run.map(|run| format!("{} is now {}.", run.terminal_id, run.state))
}

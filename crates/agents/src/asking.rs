//! The hook that waits for a person's answer to a request for permission.

use std::time::Duration;

use octodeck_api::{AgentRuntimeState, PermissionAnswer};
use serde_json::{Value, json};

use crate::adapters::{self, Adapter};
use crate::notes::now_ms;
use crate::requests::Request;
use crate::{Result, TerminalFolder, answer_hook};

const INTERVAL: Duration = Duration::from_millis(100);

/// As [`answer_hook`], but a request for permission blocks until it is answered, and gives the decision.
/// It gives nothing if the request is left to the terminal, or ends there.
pub fn ask_person(folder: &TerminalFolder, agent: &str, input: &Value) -> Result<Option<Value>> {
    let adapter = adapters::speaking_in(folder, agent);
    let Some((adapter, mut request)) = adapter.and_then(|it| Some((it, it.request(input)?))) else {
        return answer_hook(folder, agent, input);
    };
    let since_ms = now_ms();
    if request.hides_dialog && (request.shown.terminal_only || person_has_terminal(folder, since_ms)) {
        request.leave_to_terminal();
        return open(folder, request).map(|()| None);
    }
    let _alive = folder.hold_request(&request)?;
    open(folder, Request { has_hook: true, ..request.clone() })?;
    wait(folder, adapter, &request, since_ms)?;
    Ok(folder.answer_to(request.id()).map(decision))
}

fn open(folder: &TerminalFolder, request: Request) -> Result<()> {
    folder.record(|recorder| {
        recorder.close_abandoned_requests();
        recorder.open_request(request);
        Ok(())
    })
}

/// Returns once no answer can be taken any more.
fn wait(folder: &TerminalFolder, adapter: &dyn Adapter, request: &Request, since_ms: u64) -> Result<()> {
    let is_ours = |open: &Request| open.id() == request.id();
    let mut has_seen_dialog = false;
    loop {
        let life = folder.notes().life;
        if !life.requests.iter().any(is_ours) {
            return Ok(());
        }
        if request.hides_dialog && person_has_terminal(folder, since_ms) {
            return folder.record(|recorder| {
                recorder.change_requests(|open| {
                    open.iter_mut().filter(|open| is_ours(open)).for_each(Request::leave_to_terminal);
                });
                Ok(())
            });
        }
        // Claude Code does not end the hook of a request that is allowed in its dialog.
        let seen = (!request.hides_dialog).then(|| adapter.observe(folder, &life)).flatten();
        has_seen_dialog |= seen == Some(AgentRuntimeState::WaitingForPermission);
        let has_gone_on = matches!(seen, Some(AgentRuntimeState::Processing | AgentRuntimeState::Idle));
        // On a runner the answer comes as a file, with nobody to close the request.
        if has_seen_dialog && has_gone_on || folder.answer_to(request.id()).is_some() {
            return folder.record(|recorder| {
                recorder.close_requests(is_ours);
                Ok(())
            });
        }
        std::thread::sleep(INTERVAL);
    }
}

/// Whether somebody could be waiting for the agent's own dialog. A holder that does not say counts as that.
fn person_has_terminal(folder: &TerminalFolder, since_ms: u64) -> bool {
    let activity = octodeck_terminal::activity(folder.dir());
    activity.map_or(true, |activity| activity.has_viewer || activity.last_input_ms > since_ms)
}

/// In Claude Code's shape, which Codex and our OpenCode plugin share. It adds no rule and sets no mode.
fn decision(answer: PermissionAnswer) -> Value {
    let decision = match (answer.allow, answer.message.as_deref().map(str::trim)) {
        (true, _) => json!({"behavior": "allow"}),
        (false, None | Some("")) => json!({"behavior": "deny", "message": "The user denied this."}),
        (false, Some(why)) => json!({"behavior": "deny", "message": format!("The user denied this: {why}")}),
    };
    json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
}

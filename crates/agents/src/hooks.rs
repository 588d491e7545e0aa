//! Where hooks come in.

use std::time::Duration;

use octodeck_api::AgentRuntimeState;
use serde_json::Value;

use crate::adapters::{self, common_hooks};
use crate::{Result, TerminalFolder};

const WAITER: &str = "agent/waiter";
const WAIT_INTERVAL: Duration = Duration::from_millis(200);

/// Records what one of the named agent's hooks says, and gives the hook's reply if it has one.
pub fn answer_hook(folder: &TerminalFolder, agent: &str, input: &Value) -> Result<Option<Value>> {
    let Some(adapter) = adapters::speaking_in(folder, agent) else { return Ok(None) };
    folder.record(|recorder| {
        // What is in the transcript happened first: an error there must not be laid on a later turn.
        recorder.read_transcripts(adapter);
        recorder.close_abandoned_requests();
        adapter.hook(recorder, input)
    })
}

/// Records a hook in Claude Code's shape that came over HTTP, where no reply reaches the agent.
pub fn record_posted_hook(folder: &TerminalFolder, event: &str, input: &Value) -> Result<()> {
    folder.record(|recorder| {
        common_hooks::track_state(recorder, event, input);
        Ok(())
    })
}

/// Blocks until the agent is idle and has messages, and gives their text. Gives nothing once a newer
/// waiter has taken over, so that however many are started, one is left.
pub fn wait_for_mail(folder: &TerminalFolder) -> Result<Option<String>> {
    let me = format!("{} {:?}", std::process::id(), std::thread::current().id());
    let path = folder.write(WAITER, me.as_bytes())?;
    while std::fs::read_to_string(&path).is_ok_and(|waiter| waiter == me) {
        if folder.has_mail() {
            let text = folder.record(|recorder| {
                let is_idle = recorder.notes.life.state == Some(AgentRuntimeState::Idle);
                Ok(is_idle.then(|| recorder.offer_mail()).flatten())
            })?;
            if text.is_some() {
                return Ok(text);
            }
        }
        std::thread::sleep(WAIT_INTERVAL);
    }
    Ok(None)
}

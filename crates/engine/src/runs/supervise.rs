//! Supervision that costs no tokens: a worker that has gone quiet is nudged once, and then flagged.

use std::time::Duration;

use octodeck_api::{AgentRuntimeState, RunState};

use super::machine::Transition;
use super::record::{Blocker, RunRecord};
use crate::messages::DAEMON;
use crate::terminals::record::TerminalRecord;
use crate::{Engine, clock};

/// An agent may end its turn and start another by itself, as when a background task finishes.
const IDLE_GRACE: Duration = Duration::from_secs(20);
/// How often a silent worker is listened to again, and an unsaved change saved again.
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(2);

impl Engine {
    /// One pass. Gives the time until the next worker could be overdue.
    pub(crate) fn supervise(&self) -> Option<Duration> {
        let (workers, is_unsaved) = {
            let state = self.lock();
            let is_watched = |record: &&RunRecord| {
                record.owed.is_none()
                    && (record.run.state == RunState::Working || record.blocker == Some(Blocker::Silent))
            };
            let with_terminal = |record: &RunRecord| {
                Some((
                    record.clone(),
                    state.terminal_of(record).filter(|terminal| terminal.is_running())?.clone(),
                ))
            };
            (
                state.runs.iter().filter(is_watched).filter_map(with_terminal).collect::<Vec<_>>(),
                state.save_error.is_some(),
            )
        };
        let waits = workers.iter().filter_map(|(record, terminal)| self.look_at(record, terminal));
        waits.chain(is_unsaved.then_some(LOOK_AGAIN_AFTER)).min()
    }

    fn look_at(&self, record: &RunRecord, terminal: &TerminalRecord) -> Option<Duration> {
        let (settings, run_id) = (self.settings(), &record.run.run_id);
        let block = |blocker, reason: String| {
            let mut state = self.lock();
            if state
                .runs
                .get(run_id)
                .is_some_and(|now| now.owed.is_none() && now.run.state == RunState::Working)
            {
                state.transition_if_due(run_id, Transition::Block(blocker, reason));
            }
            None
        };
        if let Some(limit) = settings.max_tokens_per_run
            && record.tokens().saturating_sub(record.tokens_forgiven) > limit
        {
            return block(
                Blocker::Overspent,
                format!("It was stopped at {} tokens: max_tokens_per_run is {limit}.", record.tokens()),
            );
        }
        let activity = || octodeck_terminal::activity(&self.terminal_dir(&terminal.key)).ok();
        if record.blocker == Some(Blocker::Silent) {
            if activity()?.last_output_ms > record.quiet_since_ms {
                self.lock().transition_if_due(run_id, Transition::Activity);
            }
            return Some(LOOK_AGAIN_AFTER);
        }
        // It cannot be heard, and its reason says so already.
        if octodeck_remote::waiting_for(&self.terminal_dir(&terminal.key)).is_some() {
            return Some(LOOK_AGAIN_AFTER);
        }
        let has_turns = !self.reports_by_exit(&record.run.agent);
        let (blocker, patience) = match terminal.snapshot.agent_runtime_state {
            // It waits for a person, who is already told so.
            Some(AgentRuntimeState::WaitingForPermission | AgentRuntimeState::WaitingForUser) => return None,
            Some(AgentRuntimeState::Idle) if has_turns => (Blocker::Idle, IDLE_GRACE.min(settings.stall)),
            _ => (Blocker::Silent, settings.stall),
        };
        let left = |since_ms: u64, patience: Duration| {
            Some(patience.saturating_sub(Duration::from_millis(clock::now_ms().saturating_sub(since_ms))))
                .filter(|left| !left.is_zero())
        };
        if let Some(left) = left(terminal.state_since_ms.max(record.quiet_since_ms), patience) {
            return Some(left);
        }
        let activity = activity()?;
        let output_left = left(activity.last_output_ms, patience).filter(|_| blocker == Blocker::Silent);
        // A person who is talking to the agent is left to it.
        if let Some(left) = output_left.or(left(activity.last_viewer_input_ms, settings.stall)) {
            return Some(left);
        }
        let mut state = self.lock();
        let now = state.runs.edit(run_id).filter(|now| now.run.state == RunState::Working)?;
        now.quiet_since_ms = clock::now_ms();
        if has_turns && !std::mem::replace(&mut now.was_nudged, true) {
            state.post(DAEMON, &terminal.key, octodeck_prompts::nudge().to_owned());
            return Some(patience);
        }
        drop(state);
        let reason = match blocker {
            Blocker::Idle => "It is idle, and has not reported even after a nudge.".to_owned(),
            _ => format!("It has stalled: no output for {} seconds.", patience.as_secs_f64().ceil()),
        };
        block(blocker, reason)
    }
}

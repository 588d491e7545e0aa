//! A turn: its prompt, what the agent tells on the way, and its end, which is never a report.

use agent_client_protocol_schema::v1::{
    self as acp, AGENT_METHOD_NAMES as AGENTS, SessionUpdate, StopReason,
};
use octodeck_api::{AgentRuntimeState, Usage};
use serde_json::Value;

use super::{Session, Step, in_words};
use crate::Result;
use crate::acp::calls::text_of;
use crate::acp::console::Style;
use crate::instructions::instructions;
use crate::notes::{Moment, Recorder, now_ms};

/// These agents end a turn as usual at their provider's error, with a message that begins like this.
const ERRORS_AS_MESSAGES: [(&str, &str); 2] = [("goose", "Ran into this error: "), ("Copilot", "Error: ")];
/// The protocol's count at the end of a turn is a running total. This agent's is of its last model call.
const COUNTS_ONE_CALL: &str = "goose";

impl Session<'_> {
    pub(super) fn begin_turn(&mut self) -> Result<()> {
        let reasons = std::mem::take(&mut self.questions.reasons);
        if !reasons.is_empty() {
            self.prompts.push_front((reasons.join("\n"), false));
        }
        let Some(id) = self.id.clone().filter(|_| !self.prompts.is_empty() || self.folder.has_mail()) else {
            return Ok(());
        };
        let (own, transcript) = (self.prompts.pop_front(), self.dialogue.transcript.display().to_string());
        let begun = self.folder.record(|recorder| {
            let (text, is_typed) = match own.clone().or_else(|| Some((recorder.offer_mail()?, false))) {
                Some(prompt) => prompt,
                None => return Ok(None),
            };
            self.dialogue.prompted(&text, is_typed);
            recorder.in_session(Some(&id.0), Some(&transcript));
            match own {
                Some(_) => recorder.prompted(&text),
                None => recorder.set_state(AgentRuntimeState::Processing),
            }
            // An agent takes all that follows one of its own commands for that command's argument.
            let is_command = is_typed && text.starts_with('/');
            let block = if is_command { None } else { recorder.block_to_append(Moment::Resumed)? };
            Ok(Some((text, is_command, block)))
        })?;
        let Some((text, is_command, block)) = begun else { return Ok(()) };
        let rules = (!is_command && !std::mem::replace(&mut self.is_instructed, true))
            .then(|| instructions(self.folder, self.order.role));
        self.is_instructed &= !is_command;
        self.awaits_receipt = own.is_none();
        let whole = [Some(text), rules, block].into_iter().flatten().collect::<Vec<_>>().join("\n\n");
        self.request(Step::Turn, AGENTS.session_prompt, acp::PromptRequest::new(id, vec![whole.into()]));
        Ok(())
    }

    pub(super) fn take_receipt(&mut self) -> Result<()> {
        match std::mem::take(&mut self.awaits_receipt) {
            true => self.folder.record(|recorder| Ok(recorder.confirm_offer())).map(drop),
            false => Ok(()),
        }
    }

    pub(super) fn take_update(&mut self, notification: acp::SessionNotification) -> Result<()> {
        use SessionUpdate::*;
        let is_of_set_up = matches!(
            notification.update,
            AvailableCommandsUpdate(_) | CurrentModeUpdate(_) | ConfigOptionUpdate(_)
        );
        if self.id.as_ref() != Some(&notification.session_id) || is_of_set_up {
            return Ok(());
        }
        self.take_receipt()?;
        match notification.update {
            AgentMessageChunk(chunk) => {
                self.dialogue.hear(Style::Plain, text_of(&chunk.content).unwrap_or_default());
                // Qwen Code tells of each model call here.
                let usage =
                    chunk.meta.and_then(|meta| serde_json::from_value(meta.get("usage")?.clone()).ok());
                if let Some(usage @ acp::Usage { input_tokens, .. }) = usage {
                    self.note_context(input_tokens)?;
                    self.change(|recorder| recorder.notes.meter.add(counted(&usage)))?;
                }
            }
            AgentThoughtChunk(chunk) => {
                self.dialogue.hear(Style::Faint, text_of(&chunk.content).unwrap_or_default())
            }
            ToolCall(call) => _ = self.dialogue.note_call(call.into()),
            ToolCallUpdate(update) => _ = self.dialogue.note_call(update),
            Plan(plan) => {
                let status = |entry: &acp::PlanEntry| match entry.status {
                    acp::PlanEntryStatus::Completed => "completed",
                    acp::PlanEntryStatus::InProgress => "in_progress",
                    _ => "pending",
                };
                self.change(|recorder| {
                    recorder.mirror(plan.entries.iter().map(|it| (status(it), &*it.content)))
                })?;
            }
            UsageUpdate(usage) => {
                self.note_context(usage.used)?;
                if let Some(cost) = usage.cost.filter(|cost| cost.currency == "USD") {
                    self.change(|recorder| recorder.notes.meter.count_running_cost(cost.amount))?;
                }
            }
            CompactionUpdate(update) if update.status == acp::CompactionStatus::Completed => {
                self.compacted()?
            }
            _ => {}
        }
        Ok(())
    }

    /// Few agents tell of compaction, but nothing else makes a history shorter.
    fn note_context(&mut self, tokens: u64) -> Result<()> {
        match std::mem::replace(&mut self.context_tokens, tokens) > tokens {
            true => self.compacted(),
            false => Ok(()),
        }
    }

    fn compacted(&mut self) -> Result<()> {
        self.is_instructed = false;
        self.change(|recorder| recorder.forget_block())
    }

    pub(super) fn interrupt(&mut self) -> Result<()> {
        if let (Some((_, Step::Turn, _)), Some(id)) = (self.awaited, self.id.clone()) {
            self.link.notify(AGENTS.session_cancel, acp::CancelNotification::new(id));
            self.dialogue.console.show(Style::Faint, "Ending the turn.");
        }
        self.questions.cancel(&self.link, None)
    }

    pub(super) fn end_turn(&mut self, answer: Result<Value, acp::Error>) -> Result<()> {
        self.take_receipt()?;
        self.questions.cancel(&self.link, None)?;
        let last_message = self.dialogue.end_speech().unwrap_or_default();
        let name = self.agent.as_ref().and_then(|agent| agent.agent_info.as_ref()).map_or("", |it| &it.name);
        let (failure, usage) = match answer {
            Ok(result) => {
                let end: acp::PromptResponse = self.read(result)?;
                (failure_of(end.stop_reason).map(str::to_owned), end.usage)
            }
            Err(error) => (Some(in_words(&error)), None),
        };
        failure.iter().for_each(|failure| self.dialogue.console.show(Style::Alert, failure));
        let as_message = ERRORS_AS_MESSAGES.iter().find(|(agent, _)| *agent == name);
        let told = as_message.and_then(|(_, start)| last_message.strip_prefix(start)?.split("\n\n").next());
        // goose then gives the count of the turn before once more.
        let usage = usage.filter(|_| told.is_none());
        let counts_one_call = name == COUNTS_ONE_CALL;
        self.change(|recorder| {
            match usage.as_ref().map(counted) {
                Some(usage) if counts_one_call => recorder.notes.meter.add(usage),
                Some(total) => {
                    let life = &mut recorder.notes.life;
                    let process = life.counted_since_ms.get_or_insert_with(now_ms).to_string();
                    recorder.notes.meter.count("acp", &process, total);
                }
                None => {}
            }
            failure.as_deref().or(told).into_iter().for_each(|failure| recorder.turn_failed(failure, false));
            recorder.turn_ended();
        })
    }

    fn change(&self, change: impl FnOnce(&mut Recorder)) -> Result<()> {
        self.folder.record(|recorder| {
            change(recorder);
            Ok(())
        })
    }
}

fn failure_of(reason: StopReason) -> Option<&'static str> {
    match reason {
        StopReason::MaxTokens => Some("The turn ended at the model's limit of tokens."),
        StopReason::MaxTurnRequests => Some("The turn ended at the agent's limit of model calls."),
        StopReason::Refusal => Some("The model refused to go on."),
        _ => None,
    }
}

/// Some agents count what was read from a cache among their input, and some apart from it.
fn counted(usage: &acp::Usage) -> Usage {
    let cached_tokens = usage.cached_read_tokens.unwrap_or_default();
    let is_apart = usage.total_tokens >= usage.input_tokens + usage.output_tokens + cached_tokens;
    Usage {
        input_tokens: usage.input_tokens.saturating_sub(if is_apart { 0 } else { cached_tokens }),
        output_tokens: usage.output_tokens,
        cached_tokens,
        cost_usd: None,
    }
}

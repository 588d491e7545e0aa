//! The `terminal-state-changed` event, which repeats a part of `terminal-updated`.

use std::collections::HashMap;
use std::sync::Arc;

use octodeck_api::{AgentRuntimeState, Event, TerminalSnapshot};
use octodeck_engine::{Engine, Scope, Subscription};

type Activity = (Option<AgentRuntimeState>, Option<String>);

/// The engine's events, with that one added.
pub(crate) struct Events {
    subscription: Subscription,
    /// By terminal id.
    activities: HashMap<String, Activity>,
    due: Option<Event>,
}

fn activity_of(terminal: &TerminalSnapshot) -> (String, Activity) {
    (terminal.terminal_id.clone(), (terminal.agent_runtime_state, terminal.tool_name.clone()))
}

impl Events {
    pub(crate) fn new(engine: &Arc<Engine>, scope: Scope) -> Self {
        let activities = engine.terminals().iter().map(activity_of).collect();
        Self { subscription: Subscription::new(engine.clone(), scope), activities, due: None }
    }

    /// Safe to cancel.
    pub(crate) async fn next(&mut self) -> Arc<Event> {
        if let Some(event) = self.due.take() {
            return Arc::new(event);
        }
        let event = self.subscription.next().await;
        match &*event {
            Event::Snapshot { terminals, .. } => {
                self.activities = terminals.iter().map(activity_of).collect()
            }
            Event::TerminalDeleted { terminal_id } => _ = self.activities.remove(terminal_id),
            Event::TerminalCreated { snapshot } | Event::TerminalUpdated { snapshot } => {
                let (terminal_id, now) = activity_of(snapshot);
                let is_new = self.activities.insert(terminal_id.clone(), now.clone()).as_ref() != Some(&now);
                if let (true, (Some(agent_runtime_state), tool_name)) = (is_new, now) {
                    self.due =
                        Some(Event::TerminalStateChanged { terminal_id, agent_runtime_state, tool_name });
                }
            }
            _ => {}
        }
        event
    }
}

//! A terminal's folder and its latest program.

use octodeck_core::*;

pub(crate) struct Holder {
    pub(crate) id: TerminalId,
    pub(crate) kind: AgentKind,
    pub(crate) run: Option<RunId>,
    pub(crate) swarm: Option<SwarmId>,
    pub(crate) purpose: Purpose,
    pub(crate) launch: u32,
    /// The messages that went into the program's prompt.
    pub(crate) prompted_with: Vec<MessageId>,
    pub(crate) end: Option<Departure>,
    /// An event's offset is its position, from 1. The spool lasts from one program to the next.
    pub(crate) spool: Vec<AgentEvent>,
    pub(crate) inbox: Vec<Message>,
    pub(crate) received: Vec<MessageId>,
    pub(crate) mood: Mood,
    pub(crate) screen: Sighting,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Mood {
    Busy,
    /// Waits for a message.
    Idle,
    /// Does nothing more until it is given its item again.
    Hung,
}

pub(crate) fn exit(code: i32) -> Exit {
    Exit { code: Some(code), signal: None }
}

pub(crate) fn lost() -> Departure {
    Departure {
        exit: None,
        was_asked_to_stop: false,
        runner_failure: None,
        leaves_far_program: false,
        is_worktree_gone: false,
        output: None,
        usage_limit: None,
    }
}

impl Holder {
    pub(crate) fn is_alive(&self) -> bool {
        self.end.is_none()
    }

    /// With no exit, the holder is lost. A program that has ended already keeps its end.
    pub(crate) fn finish(
        &mut self,
        exit: Option<(Exit, Timestamp)>,
        was_asked_to_stop: bool,
    ) -> &mut Departure {
        self.end.get_or_insert(Departure { exit, was_asked_to_stop, ..lost() })
    }

    pub(crate) fn unread(&self) -> Option<&Message> {
        self.inbox.iter().find(|message| !self.received.contains(&message.id))
    }
}

/// What a person wrote in these remarks.
pub(crate) fn comments<'a>(
    remarks: impl IntoIterator<Item = &'a Remark>,
) -> impl Iterator<Item = &'a String> {
    remarks.into_iter().flat_map(|remark| match &remark.feedback {
        Feedback::Rejected(text) | Feedback::Advice(text) => vec![text],
        Feedback::Commented(comments) => comments.iter().map(|comment| &comment.text).collect(),
        _ => Vec::new(),
    })
}

pub(crate) fn texts(message: &Message) -> Vec<String> {
    match &message.content {
        Content::Text(text) => vec![text.clone()],
        Content::FollowUp { remarks, .. } => comments(remarks).cloned().collect(),
        _ => Vec::new(),
    }
}

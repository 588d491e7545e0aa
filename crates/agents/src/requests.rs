//! Requests for permission, and their answers.

use octodeck_api::PermissionAnswer;

use crate::{Event, Result, TerminalFolder};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answered {
    Taken,
    NotOpen,
    TerminalOnly,
}

impl TerminalFolder {
    /// Answers one open request. Of several answers to it, only one is taken.
    pub fn answer_request(&self, request_id: &str, answer: &PermissionAnswer) -> Result<Answered> {
        self.record(|recorder| {
            let open = &mut recorder.notes.life.requests;
            let Some(index) = open.iter().position(|request| request.request_id == request_id) else {
                return Ok(Answered::NotOpen);
            };
            if open[index].terminal_only {
                return Ok(Answered::TerminalOnly);
            }
            self.write_json(&format!("answer-{request_id}.json"), answer)?;
            open.remove(index);
            let requests = open.clone();
            recorder.emit(Event::Requests { requests });
            Ok(Answered::Taken)
        })
    }
}

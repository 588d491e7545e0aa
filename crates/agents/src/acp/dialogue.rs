//! What is said and done in a conversation, as it goes to the terminal and to the transcript.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use agent_client_protocol_schema::v1::{self as acp, ToolCallStatus};
use octodeck_api::RecordKind;

use super::calls::Call;
use super::console::{Console, Style};
use crate::TerminalFolder;
use crate::block::clip;
use crate::conversation::own_line;
use crate::folder::agents_file;

const TRANSCRIPT: &str = "conversation.jsonl";
/// Of a tool's input or result. The transcript has all of it.
const SHOWN_LINES: usize = 6;
const SHOWN_CHARS: usize = 600;

pub(super) struct Dialogue<'a> {
    pub(super) console: &'a mut Console,
    pub(super) transcript: PathBuf,
    calls: HashMap<acp::ToolCallId, Call>,
    /// The message or thought that is coming in, and how much of it has been shown.
    speech: (Style, String, usize),
}

impl<'a> Dialogue<'a> {
    pub(super) fn new(folder: &TerminalFolder, console: &'a mut Console) -> Self {
        let (transcript, speech) = (folder.agent_dir().join(TRANSCRIPT), (Style::Plain, String::new(), 0));
        Self { console, transcript, calls: HashMap::new(), speech }
    }

    /// What a person has typed is on the screen already.
    pub(super) fn prompted(&mut self, text: &str, is_typed: bool) {
        if !is_typed {
            self.console.show(Style::Bold, &format!("\n> {}\n", text.trim()));
        }
        self.keep(RecordKind::User, "", text);
    }

    /// A thought is faint, and is not kept.
    pub(super) fn hear(&mut self, style: Style, piece: &str) {
        if style != self.speech.0 {
            self.end_speech();
        }
        let (current, text, shown) = &mut self.speech;
        *current = style;
        text.push_str(piece);
        if let Some(end) = piece.rfind('\n').map(|at| text.len() - piece.len() + at) {
            self.console.show(style, &text[*shown..end]);
            *shown = end + 1;
        }
    }

    /// Gives the message, if one was coming in.
    pub(super) fn end_speech(&mut self) -> Option<String> {
        let (style, text, shown) = std::mem::replace(&mut self.speech, (Style::Plain, String::new(), 0));
        if shown < text.len() {
            self.console.show(style, &text[shown..]);
        }
        let message = Some(text).filter(|text| style == Style::Plain && !text.trim().is_empty())?;
        self.keep(RecordKind::Agent, "", &message);
        Some(message)
    }

    /// Gives the call as it is known by now.
    pub(super) fn note_call(&mut self, update: acp::ToolCallUpdate) -> Call {
        self.end_speech();
        let (id, status) = (update.tool_call_id.clone(), update.fields.status);
        let mut call = self.calls.remove(&id).unwrap_or_default();
        call.update(update);
        let has_ended = matches!(status, Some(ToolCallStatus::Completed | ToolCallStatus::Failed));
        // Qwen Code tells of a call before it has the input.
        if !call.is_shown && (call.has_input() || has_ended) {
            call.is_shown = true;
            let (tool, text) = (call.tool(), call.text());
            self.console.show(Style::Bold, &format!("• {tool}  {}", excerpt(&text).trim_start()));
            self.keep(RecordKind::ToolCall, &tool, &text);
        }
        if has_ended {
            let (result, has_failed) = (call.result(), status == Some(ToolCallStatus::Failed));
            self.console.show(if has_failed { Style::Alert } else { Style::Faint }, &excerpt(&result));
            self.keep(RecordKind::ToolResult, "", &result);
        } else {
            self.calls.insert(id, call.clone());
        }
        call
    }

    /// The conversation goes on without its record, should the disk be full.
    fn keep(&self, kind: RecordKind, tool: &str, text: &str) {
        let file = agents_file().append(true).create(true).open(&self.transcript);
        let _ = file.and_then(|mut file| file.write_all(own_line(kind, tool, text).as_bytes()));
    }
}

fn excerpt(text: &str) -> String {
    let text = text.trim();
    let lines: Vec<_> = text.lines().take(SHOWN_LINES).collect();
    let more = match text.lines().count() - lines.len() {
        0 => String::new(),
        count => format!("\n  … and {count} more"),
    };
    format!("  {}{more}", clip(&lines.join("\n  "), SHOWN_CHARS))
}

//! The agent's open requests for permission. Each takes one answer, from the daemon or from the keyboard.

use agent_client_protocol_schema::v1::{self as acp, PermissionOptionKind as Kind, RequestPermissionOutcome};
use octodeck_api::PermissionAnswer;
use serde_json::Value;

use super::Order;
use super::calls::Call;
use super::console::{Console, Style};
use super::link::Link;
use crate::requests::{self, Request, visible};
use crate::{Result, TerminalFolder};

struct Question {
    /// What a person types to name it. No two have the same, so a late answer cannot reach another.
    number: u32,
    rpc_id: Value,
    request_id: String,
    about: String,
    options: Vec<acp::PermissionOption>,
}

pub(super) struct Questions<'a> {
    folder: &'a TerminalFolder,
    open: Vec<Question>,
    count: u32,
    /// Why calls were denied. The protocol cannot carry that, so it goes with the next prompt.
    pub(super) reasons: Vec<String>,
}

impl<'a> Questions<'a> {
    pub(super) fn new(folder: &'a TerminalFolder) -> Self {
        Self { folder, open: Vec::new(), count: 0, reasons: Vec::new() }
    }

    pub(super) fn ask(
        &mut self,
        (link, console, order): (&Link, &mut Console, &Order),
        rpc_id: Value,
        call: &Call,
        options: Vec<acp::PermissionOption>,
    ) -> Result<()> {
        let once = option(&options, &[Kind::AllowOnce]);
        if once.is_some() && call.is_allowed(order) {
            link.respond(&rpc_id, response(once));
            return Ok(());
        }
        self.count += 1;
        let (number, tool, text) = (self.count, call.tool(), call.text());
        let known_by = requests::Call { subagent: None, fingerprint: number.into() };
        let mut request = Request::answerable(Some(&tool), call.subject(), &text, known_by);
        request.shown.terminal_only |= once.is_none();
        let allowing = if once.is_some() { "it" } else { "it from now on" };
        console.show(Style::Alert, &format!("\nMay it use {}?", visible(&tool)));
        console.show(Style::Plain, &visible(&text));
        console
            .show(Style::Alert, &format!("Type y{number} to allow {allowing}, or n{number} and any reason."));
        let about = format!("{tool} {}", call.subject().unwrap_or_default());
        self.open.push(Question { number, rpc_id, request_id: request.id().to_owned(), about, options });
        self.folder.record(|recorder| {
            recorder.open_request(request);
            Ok(())
        })
    }

    /// Passes on the answers that the daemon has left.
    pub(super) fn take_answers(&mut self, link: &Link, console: &mut Console) -> Result<()> {
        let answered =
            |question: &Question| Some((question.number, self.folder.answer_to(&question.request_id)?));
        for (number, answer) in self.open.iter().filter_map(answered).collect::<Vec<_>>() {
            self.settle((link, console), number, answer)?;
        }
        Ok(())
    }

    /// Returns false for a line that is no answer.
    pub(super) fn take_typed(&mut self, link: &Link, console: &mut Console, line: &str) -> Result<bool> {
        let (word, reason) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let word = word.to_lowercase();
        let number = word.strip_prefix(['y', 'n']).and_then(|digits| digits.parse().ok());
        match (number.filter(|number| *number <= self.count), self.open.first()) {
            (Some(number), _) => {
                let answer =
                    PermissionAnswer { allow: word.starts_with('y'), message: Some(reason.to_owned()) };
                self.settle((link, console), number, answer)?;
            }
            (None, Some(Question { number, .. })) if ["y", "n", "yes", "no"].contains(&&*word) => {
                console.show(Style::Alert, &format!("Say which request, as in y{number} or n{number}."));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn settle(
        &mut self,
        (link, console): (&Link, &mut Console),
        number: u32,
        given: PermissionAnswer,
    ) -> Result<()> {
        let Some(index) = self.open.iter().position(|question| question.number == number) else {
            console.show(Style::Alert, &format!("Request {number} is no longer open."));
            return Ok(());
        };
        let Question { rpc_id, request_id, about, options, .. } = self.open.remove(index);
        self.close(&request_id)?;
        // The daemon takes no answer once it is closed. One that it took before that stands.
        let answer = self.folder.answer_to(&request_id).unwrap_or(given);
        let kinds: &[Kind] =
            if answer.allow { &[Kind::AllowOnce, Kind::AllowAlways] } else { &[Kind::RejectOnce] };
        link.respond(&rpc_id, response(option(&options, kinds)));
        console.show(
            Style::Faint,
            &format!("Request {number} is {}.", if answer.allow { "allowed" } else { "denied" }),
        );
        let reason = answer.message.filter(|reason| !answer.allow && !reason.trim().is_empty());
        self.reasons
            .extend(reason.map(|reason| format!("The user denied `{}`: {}", about.trim(), reason.trim())));
        Ok(())
    }

    /// Ends the request with this id, or all of them.
    pub(super) fn cancel(&mut self, link: &Link, rpc_id: Option<&Value>) -> Result<()> {
        let is_meant = |question: &mut Question| rpc_id.is_none_or(|id| *id == question.rpc_id);
        for question in self.open.extract_if(.., is_meant).collect::<Vec<_>>() {
            self.close(&question.request_id)?;
            link.respond(&question.rpc_id, response(None));
        }
        Ok(())
    }

    fn close(&self, request_id: &str) -> Result<()> {
        self.folder.record(|recorder| {
            recorder.close_requests(|request| request.id() == request_id);
            Ok(())
        })
    }
}

/// By kind, since each agent has ids of its own.
fn option(options: &[acp::PermissionOption], kinds: &[Kind]) -> Option<acp::PermissionOptionId> {
    let found = kinds.iter().find_map(|kind| options.iter().find(|option| option.kind == *kind));
    found.map(|option| option.option_id.clone())
}

fn response(choice: Option<acp::PermissionOptionId>) -> acp::RequestPermissionResponse {
    let selected = |id| RequestPermissionOutcome::Selected(acp::SelectedPermissionOutcome::new(id));
    acp::RequestPermissionResponse::new(choice.map_or(RequestPermissionOutcome::Cancelled, selected))
}

//! Messages on their way into an agent: in order, once, and delivered only on its own receipt.
//!
//! The daemon keeps the inbox equal to the undelivered messages. One batch at a time is *offered* to
//! the agent by whichever route it has, under a heading that names each message. The *receipt* is that
//! heading coming back in the agent's prompt hook.

use serde::{Deserialize, Serialize};

use crate::adapters::Launched;
use crate::block::disarm;
use crate::notes::{Recorder, now_ms};
use crate::typing::keyless;
use crate::{Event, Result, TerminalFolder};

pub(crate) const INBOX: &str = "inbox.json";
/// A batch must fit in one command-line argument. A single message, at most 64 KiB, always does.
const BATCH_BYTES: usize = 32 << 10;
/// Enough to cover receipts that the daemon has not read yet, and copies that come late.
const REMEMBERED_RECEIPTS: usize = 256;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Letter {
    pub id: String,
    /// A terminal's id; empty for a person.
    pub from: String,
    pub content: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ledger {
    pub(crate) offer: Option<Offer>,
    received: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Offer {
    ids: Vec<String>,
    pub(crate) at_ms: u64,
    /// If it was typed: how often Enter has been pressed.
    pub(crate) enters: Option<u64>,
}

impl Letter {
    /// Starts with a word, so that no agent reads it as a `!` or `/` command.
    fn text(&self) -> String {
        let sender = if self.from.is_empty() { "the user" } else { &self.from };
        let text = format!("Message from {sender} {}\n{}", marker(&self.id), self.content);
        disarm(&keyless(&text))
    }
}

fn marker(id: &str) -> String {
    format!("({id}):")
}

impl Ledger {
    /// Whether a prompt is a late second copy of messages that the agent has had.
    pub(crate) fn is_repeat(&self, prompt: &str) -> bool {
        let heading = prompt.lines().next().filter(|line| line.starts_with("Message from "));
        let is_old = heading.is_some_and(|line| self.received.iter().any(|id| line.ends_with(&marker(id))));
        let mut offered = self.offer.iter().flat_map(|offer| &offer.ids);
        is_old && !offered.any(|id| prompt.contains(&marker(id)))
    }
}

impl TerminalFolder {
    /// Sets the messages that are still to be delivered, oldest first.
    pub fn write_inbox(&self, letters: &[Letter]) -> Result<()> {
        if self.read_json::<Vec<Letter>>(INBOX).unwrap_or_default() == letters {
            return Ok(());
        }
        self.write_json(INBOX, &letters).map(drop)
    }

    /// For an agent that fetches its own messages: hands each batch to `take`, and records the receipt.
    pub fn collect_mail(&self, mut take: impl FnMut(&str) -> std::io::Result<()>) -> Result<()> {
        while let Some(text) = self.record(|recorder| Ok(recorder.offer_mail()))? {
            let taken = take(&text).is_ok();
            self.record(|recorder| {
                if taken {
                    recorder.take_receipts(&text);
                }
                recorder.notes.mail.offer = None;
                Ok(())
            })?;
            if !taken {
                break;
            }
        }
        Ok(())
    }

    /// The inbox goes on listing what the agent has had until a daemon reads the receipts.
    pub(crate) fn has_mail(&self) -> bool {
        let inbox = self.inbox();
        !inbox.is_empty() && {
            let received = self.notes().mail.received;
            inbox.iter().any(|letter| !received.contains(&letter.id))
        }
    }

    fn inbox(&self) -> Vec<Letter> {
        let prompt = Launched::read(self).and_then(|launched| launched.prompt);
        prompt.into_iter().chain(self.read_json::<Vec<Letter>>(INBOX).unwrap_or_default()).collect()
    }
}

impl Recorder<'_> {
    /// The text of the next batch, unless an earlier one still awaits its receipt.
    pub(crate) fn offer_mail(&mut self) -> Option<String> {
        let ledger = &mut self.notes.mail;
        let mut waiting = self.folder.inbox();
        waiting.retain(|letter| !ledger.received.contains(&letter.id));
        let is_out =
            |letter: &Letter| ledger.offer.as_ref().is_some_and(|offer| offer.ids.contains(&letter.id));
        if waiting.is_empty() || waiting.iter().any(is_out) {
            return None;
        }
        let (mut ids, mut texts, mut bytes) = (Vec::new(), Vec::new(), 0);
        for letter in waiting.into_iter().take(REMEMBERED_RECEIPTS / 4) {
            let text = letter.text();
            bytes += text.len();
            if bytes > BATCH_BYTES && !ids.is_empty() {
                break;
            }
            ids.push(letter.id);
            texts.push(text);
        }
        ledger.offer = Some(Offer { ids, at_ms: now_ms(), enters: None });
        Some(texts.join("\n\n"))
    }

    /// For a route on which the agent's next sign of life is the receipt of whatever is on offer.
    pub(crate) fn confirm_offer(&mut self) -> bool {
        let offered = self.notes.mail.offer.iter().flat_map(|offer| &offer.ids);
        let markers: String = offered.map(|id| marker(id)).collect();
        self.take_receipts(&markers)
    }

    /// Records a receipt for each offered message that a prompt holds, and says whether there was one.
    pub(crate) fn take_receipts(&mut self, prompt: &str) -> bool {
        let inbox = self.folder.inbox();
        let ledger = &mut self.notes.mail;
        // An offer that was given up may still arrive. It began with the oldest waiting message.
        let oldest = inbox.iter().map(|letter| &letter.id).find(|id| !ledger.received.contains(id));
        let offered = match &ledger.offer {
            Some(offer) => offer.ids.clone(),
            None if oldest.is_some_and(|id| prompt.contains(&marker(id))) => {
                let waiting = inbox.iter().filter(|letter| !ledger.received.contains(&letter.id));
                waiting.map(|letter| letter.id.clone()).collect()
            }
            None => Vec::new(),
        };
        let arrived: Vec<String> = offered.into_iter().filter(|id| prompt.contains(&marker(id))).collect();
        if arrived.is_empty() {
            // The input box went off without what we typed into it, so somebody deleted that.
            ledger.offer.take_if(|offer| offer.enters.is_some());
            return false;
        }
        ledger.offer = None;
        ledger.received.extend(arrived.iter().cloned());
        // Never forget one that the daemon, which may be down, still lists.
        let mut excess = ledger.received.len().saturating_sub(REMEMBERED_RECEIPTS);
        ledger.received.retain(|id| {
            let forget = excess > 0 && inbox.iter().all(|letter| letter.id != *id);
            excess -= usize::from(forget);
            !forget
        });
        arrived.into_iter().for_each(|message_id| self.emit(Event::Receipt { message_id }));
        true
    }
}

//! A second thread that parses a flood of redraws while the holder reads on. A PTY holds so little that its program
//! would otherwise stand still for each parse.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::Parsed;

struct Helper {
    work: Sender<(Box<Parsed>, Vec<u8>)>,
    done: Receiver<Box<Parsed>>,
}

impl Helper {
    fn start() -> Option<Self> {
        let ((work, queue), (hand_back, done)) = (mpsc::channel::<(Box<Parsed>, Vec<u8>)>(), mpsc::channel());
        let parse_each = move || {
            for (mut parsed, bytes) in queue {
                parsed.parse(&bytes);
                _ = hand_back.send(parsed);
            }
        };
        thread::Builder::new().name("parser".to_owned()).spawn(parse_each).ok().map(|_| Self { work, done })
    }
}

/// The parsed screen, which the helper may have for now.
pub(super) struct Lendable {
    parsed: Option<Box<Parsed>>,
    helper: Option<Helper>,
}

impl Lendable {
    pub(super) fn new(parsed: Parsed) -> Self {
        Self { parsed: Some(Box::new(parsed)), helper: None }
    }

    /// Waits until the helper is done with it.
    pub(super) fn get(&mut self) -> &mut Parsed {
        let take_back = || self.helper.as_ref()?.done.recv().ok();
        self.parsed.get_or_insert_with(|| take_back().expect("parsing catches its panics"))
    }

    pub(super) fn parse_meanwhile(&mut self, bytes: &[u8]) {
        self.get();
        self.helper = self.helper.take().or_else(Helper::start);
        match &self.helper {
            Some(helper) => _ = self.parsed.take().map(|parsed| helper.work.send((parsed, bytes.to_vec()))),
            None => self.get().parse(bytes),
        }
    }
}

//! Joins a link to a far holder, both as its viewer and in the daemon's place.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use octodeck_agents::TerminalFolder;
use octodeck_terminal::protocol::{FromHolder, Message, ToHolder};
use octodeck_terminal::{Control, Event, Link, Size, Status};
use parking_lot::Mutex;

use crate::Result;
use crate::protocol::{FromOutpost, Notice};
use crate::wire::Sender;

/// Keeps one message well under the link's limit.
const EVENTS_AT_ONCE: usize = 100;

pub(super) struct Attachment {
    home: Sender,
    viewer: Mutex<Option<UnixStream>>,
    control: Mutex<Option<Arc<Control>>>,
}

impl Attachment {
    pub(super) fn new(home: Sender) -> Self {
        Self { home, viewer: Mutex::new(None), control: Mutex::new(None) }
    }

    /// Passes on all that the terminal in `dir` shows and says, up to [`Notice::Ended`].
    pub(super) fn attach(self: &Arc<Self>, dir: PathBuf, spool_offset: u64) {
        let viewer = Link::open(&dir, &ToHolder::Watch { view_only: false }).ok();
        let control = Control::connect(&dir).ok().map(Arc::new);
        *self.viewer.lock() = viewer.as_ref().and_then(|viewer| viewer.clone_stream().ok());
        self.control.lock().clone_from(&control);
        let this = Arc::clone(self);
        thread::spawn(move || {
            let mut spool = Spool { folder: TerminalFolder::new(&dir), offset: spool_offset };
            thread::scope(|scope| {
                scope.spawn(|| this.show(viewer, &dir));
                // The holder's own record, read next, tells why this ended.
                let _ = control.map(|control| this.listen(&control, &mut spool));
            });
            let exit = match octodeck_terminal::status(&dir) {
                Status::Exited(exit) => Some(exit),
                Status::Lost | Status::NeverStarted => None,
                // Only our own connection failed. Home starts another outpost when this one goes.
                Status::Live { .. } => std::process::exit(1),
            };
            spool.pass_on(&this.home)?;
            this.home.send(&FromOutpost::Notice(Notice::Ended(exit)), &[])
        });
    }

    pub(super) fn input(&self, bytes: &[u8]) {
        self.tell_holder(&ToHolder::Input(bytes));
    }

    pub(super) fn resize(&self, size: Size) {
        self.tell_holder(&ToHolder::Resize(size));
    }

    pub(super) fn reply(&self, id: u64, body: &[u8]) {
        if let Some(control) = &*self.control.lock() {
            let _ = control.reply(id, body);
        }
    }

    /// A holder that cannot be told has ended, which `attach` reports.
    fn tell_holder(&self, message: &ToHolder) {
        if let Some(viewer) = &mut *self.viewer.lock() {
            let _ = viewer.write_all(&message.to_frame());
        }
    }

    /// A slow link makes this a slow viewer, which the holder skips ahead with a snapshot.
    fn show(&self, viewer: Option<Link>, dir: &Path) {
        let draw = |bytes: &[u8]| self.home.send(&FromOutpost::Output, bytes).is_ok();
        let (mut saw_a_screen, mut saw_the_end) = (false, false);
        if let Some(mut viewer) = viewer {
            let mut take = |message: FromHolder| match message {
                FromHolder::Snapshot(bytes) | FromHolder::Output(bytes) => {
                    saw_a_screen = true;
                    draw(bytes)
                }
                FromHolder::Exited(_) => {
                    saw_the_end = true;
                    false
                }
                _ => true,
            };
            while viewer.receive(&mut take).unwrap_or(false) {}
        }
        // A program that ends just as we come is gone before it has drawn anything for us.
        if !(saw_a_screen && saw_the_end)
            && let Some(screen) = octodeck_terminal::last_screen(dir)
        {
            draw(&screen.bytes);
        }
    }

    fn listen(&self, control: &Control, spool: &mut Spool) -> Result<()> {
        loop {
            match control.next_event()? {
                Event::Poked => spool.pass_on(&self.home)?,
                Event::Request { id, body } => {
                    spool.pass_on(&self.home)?;
                    self.home.send(&FromOutpost::Notice(Notice::Request { id }), &body)?;
                }
                // It is part of the output.
                Event::Title(_) => {}
                Event::Exited(_) => return Ok(()),
            }
        }
    }
}

struct Spool {
    folder: TerminalFolder,
    offset: u64,
}

impl Spool {
    fn pass_on(&mut self, home: &Sender) -> Result<()> {
        for batch in self.folder.read_from(self.offset)?.chunks(EVENTS_AT_ONCE) {
            let offset = batch.last().map_or(self.offset, |(_, offset)| *offset);
            let (changes, events): (Vec<_>, Vec<_>) = (batch.iter().map(|(event, _)| event.clone()))
                .partition(|event| *event == octodeck_agents::Event::PlanChanged);
            let plan =
                changes.first().and_then(|_| self.folder.plan().ok()).map(|plan| plan.text().to_owned());
            home.send(&FromOutpost::Notice(Notice::Events { events, offset, plan }), &[])?;
            self.offset = offset;
        }
        Ok(())
    }
}

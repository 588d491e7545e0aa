//! What a relay does for as long as one link holds.

use std::path::Path;
use std::sync::mpsc::RecvTimeoutError;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use octodeck_agents::{Event, Plan, ReportStatus, TerminalFolder};
use octodeck_api::{AgentRuntimeState, RelayedResponse};
use octodeck_terminal::Exit;
use serde_json::json;

use super::copies::{self, Copies};
use super::{FIRST_RETRY, Relay};
use crate::host::Presence;
use crate::link::Link;
use crate::protocol::{Call, Launch, Notice, Slot, ToOutpost};
use crate::{Error, Result, Task};

/// How often home's files are looked at. It is a few `stat` calls.
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// How much unreported work a machine that dies without warning can take with it.
const FETCH_EVERY: Duration = Duration::from_secs(20);

const SETUP_HINT: &str = "Its terminal shows the output. Ignored files are not copied to a runner.";

pub(super) struct Session<'a, 'b> {
    relay: &'a mut Relay<'b>,
    link: Link,
    folder: TerminalFolder,
    copies: Vec<Copies>,
    /// The worktree's stamp before the last exchange, and when that ended.
    stamp: Option<SystemTime>,
    exchanged_at: Instant,
    left_out: Vec<String>,
}

impl<'a, 'b> Session<'a, 'b> {
    pub(super) fn new(relay: &'a mut Relay<'b>, link: Link) -> Self {
        let mut copies = Vec::new();
        if let Task::Agent(agent) = &relay.placed.order.task {
            copies.push(Copies::of_terminal(relay.dir));
            copies.extend(agent.tentacle_dir.as_deref().map(Copies::of_tentacle));
            copies.extend(agent.documents_dir.as_deref().map(Copies::of_documents));
        }
        let (folder, exchanged_at) = (TerminalFolder::new(relay.dir), Instant::now());
        Self { relay, link, folder, copies, stamp: None, exchanged_at, left_out: Vec::new() }
    }

    pub(super) fn run(mut self) -> Result<Exit> {
        let order = &self.relay.placed.order;
        let opened = order.workspace.enter(&self.link, &self.relay.mirror)?;
        if *self.relay.instance.get_or_insert_with(|| opened.instance.clone()) != opened.instance {
            return Err(Error::Lost("its folder on the runner was deleted".to_owned()));
        }
        self.send_changes()?;
        if let Some(setup) = order.setup.as_ref().filter(|_| !opened.is_set_up) {
            let began = *self.relay.setup_began.get_or_insert_with(Instant::now);
            let exit =
                self.attend(Slot::Setup, Task::Script(setup.clone()), Some(began + order.setup_limit))?;
            if exit.code != Some(0) {
                let status = exit.signal.unwrap_or_else(|| format!("exit code {}", exit.code.unwrap_or(-1)));
                return Err(Error::refused(
                    format!("`setup` failed on the runner with {status}"),
                    SETUP_HINT,
                ));
            }
        }
        let is_agent = matches!(order.task, Task::Agent(_));
        let exit =
            self.attend(if is_agent { Slot::Worker } else { Slot::Check }, order.task.clone(), None)?;
        self.exchange()?;
        match self.cannot_fetch().filter(|_| is_agent && exit.code == Some(0)) {
            Some(problem) => {
                self.relay.console.note(&problem);
                Ok(Exit { code: Some(1), ..exit })
            }
            None => Ok(exit),
        }
    }

    /// Starts a far program, or finds it again, and stands in for it until it ends.
    fn attend(&mut self, slot: Slot, task: Task, deadline: Option<Instant>) -> Result<Exit> {
        let Relay { placed, console, spool_offset, .. } = *self.relay;
        // Before the program can show anything, so that no answer to it is dropped.
        console.connect(Some(self.link.sender.clone()));
        self.link.call::<()>(Call::Run(Box::new(Launch {
            slot,
            token: placed.token.clone(),
            task,
            subfolder: placed.order.workspace.subfolder.clone(),
            size: console.size(),
            plan: self.folder.plan()?.text().to_owned(),
            spool_offset,
        })))?;
        console.send_size();
        self.relay.wait_for(None);
        self.relay.retry_after = FIRST_RETRY;
        loop {
            match self.link.notices.recv_timeout(LOOK_EVERY) {
                Ok((Notice::Events { events, offset, plan }, _)) => {
                    self.pass_on(events, plan)?;
                    self.relay.spool_offset = Some(offset);
                }
                Ok((Notice::Request { id }, request)) => self.ask_daemon(id, request)?,
                Ok((Notice::Ended(Some(exit)), _)) => return Ok(exit),
                Ok((Notice::Ended(None), _)) => return self.lose("its terminal on the runner was lost"),
                Ok((Notice::Leaving, _)) => return self.lose("its pod was told to stop"),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Error::link_broke()),
            }
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                let message = format!("`setup` did not end within {:?}", placed.order.setup_limit);
                return Err(Error::refused(message, SETUP_HINT));
            }
            self.send_changes()?;
            if self.exchanged_at.elapsed() > FETCH_EVERY {
                self.exchange_if_possible();
            }
        }
    }

    fn send_changes(&mut self) -> Result<()> {
        // The daemon changes the worktree before it writes about that, and the worker sees it so too.
        let changes = self.copies.iter_mut().flat_map(Copies::changes).collect();
        if self.stamp.is_none() || self.stamp != self.relay.mirror.stamp() {
            self.exchange()?;
        }
        copies::send(&self.link, changes)
    }

    fn exchange(&mut self) -> Result<()> {
        let Relay { placed, mirror, .. } = &*self.relay;
        self.stamp = mirror.stamp();
        let exchanged = placed.order.workspace.exchange(&self.link, mirror);
        self.exchanged_at = Instant::now();
        exchanged.map(|left_out| self.left_out = left_out)
    }

    /// Nothing waits for these files. A broken link shows by itself, and any other fault at the report.
    fn exchange_if_possible(&mut self) {
        let _ = self.exchange();
    }

    fn pass_on(&mut self, events: Vec<Event>, plan: Option<String>) -> Result<()> {
        // A message, too, may be a report.
        if events.iter().any(|event| matches!(event, Event::Report { .. } | Event::Message { .. })) {
            self.exchange()?;
        } else if events.contains(&Event::state(AgentRuntimeState::Idle)) {
            self.exchange_if_possible();
        }
        if let Some(plan) = plan {
            // It fails only if the limit was lowered just now, and the worker's own copy is the one in use.
            let _ = self.folder.change_plan(|_| Ok(Plan::new(plan)));
        }
        for event in events {
            if let Event::Requests { requests } = event {
                self.folder.copy_requests(requests)?;
                continue;
            }
            self.folder.append(&match (event, self.cannot_fetch()) {
                (Event::Report { status: ReportStatus::Done, .. }, Some(summary)) => {
                    Event::Report { status: ReportStatus::Blocked, summary, undone: Vec::new() }
                }
                (Event::Session { id, .. }, _) => Event::Session { id, transcript: None },
                (event, _) => event,
            })?;
        }
        Ok(())
    }

    fn cannot_fetch(&self) -> Option<String> {
        let error = octodeck_git::Error::NestedWork(self.left_out.clone());
        (!self.left_out.is_empty()).then(|| format!("The {error}. {}", error.hint().unwrap_or_default()))
    }

    fn ask_daemon(&mut self, id: u64, request: Vec<u8>) -> Result<()> {
        self.exchange()?;
        let (dir, sender) = (self.relay.dir.to_owned(), self.link.sender.clone());
        // The daemon may take its time.
        thread::spawn(move || sender.send(&ToOutpost::Reply { id }, &daemons_answer(&dir, &request)));
        Ok(())
    }

    /// Saves what can still be saved, and finds the best reason for the loss.
    fn lose(&mut self, fallback: &str) -> Result<Exit> {
        self.exchange_if_possible();
        let workspace = &self.relay.placed.order.workspace;
        Err(Error::Lost(match workspace.host().find(&workspace.id) {
            Ok(Presence::Ended(why)) => why,
            _ => fallback.to_owned(),
        }))
    }
}

fn daemons_answer(dir: &Path, request: &[u8]) -> Vec<u8> {
    octodeck_terminal::request(dir, request).unwrap_or_else(|error| {
        let hint = "Try again once the daemon is running.";
        let body = json!({"error": error.to_string(), "code": "no_daemon", "hint": hint}).to_string();
        json!(RelayedResponse { status: 503, body }).to_string().into_bytes()
    })
}

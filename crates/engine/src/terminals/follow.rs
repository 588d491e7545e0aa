//! Following a live terminal through its holder, up to its end.

use std::sync::Arc;
use std::time::Duration;

use octodeck_api::{LifecycleReason, LifecycleState};
use octodeck_terminal::{Control, Event, Exit, Status};

use crate::caller::Caller;
use crate::{Engine, clock};

/// Between tries to reach a holder that is alive but does not answer.
const RECONNECT_AFTER: Duration = Duration::from_millis(200);

impl Engine {
    /// Follows the program that is this terminal's `launch`-th.
    pub(crate) fn follow(&self, key: String, launch: u32) {
        self.in_background("terminal", move |engine| {
            while engine
                .lock()
                .terminals
                .get(&key)
                .is_some_and(|terminal| terminal.launches == launch && terminal.is_running())
            {
                if let Err(error) = engine.listen(&key) {
                    tracing::debug!(%error, key, "lost the link to a holder");
                }
                if engine.settle(&key) {
                    return;
                }
                std::thread::sleep(RECONNECT_AFTER);
            }
        });
    }

    fn listen(&self, key: &str) -> octodeck_terminal::Result<()> {
        let control = Arc::new(Control::connect(&self.terminal_dir(key))?);
        loop {
            match control.next_event()? {
                Event::Poked => {
                    self.show_waiting(key);
                    self.read_spool(key);
                }
                Event::Title(_) => {}
                Event::Request { id, body } => {
                    // What the agent reported before it asked is applied first.
                    self.read_spool(key);
                    self.answer(key, control.clone(), id, body);
                }
                Event::Exited(_) => return Ok(()),
            }
        }
    }

    fn answer(&self, key: &str, control: Arc<Control>, id: u64, request: Vec<u8>) {
        let Some(caller) = self.lock().terminals.get(key).map(|terminal| Caller::Terminal {
            id: terminal.id().to_owned(),
            role: terminal.snapshot.role,
            swarm_id: terminal.swarm_id.clone(),
        }) else {
            return;
        };
        self.in_background("request", move |engine| {
            let Some(handler) = engine.request_handler.get() else { return };
            if let Err(error) = control.reply(id, &handler(caller, &request)) {
                tracing::debug!(%error, "cannot answer a terminal's request");
            }
        });
    }

    /// Records the terminal's end, if its program is over. Safe to repeat. False while it is alive.
    pub(crate) fn settle(&self, key: &str) -> bool {
        let Some(gate) = self.gate_of(key) else { return true };
        let _gate = gate.lock();
        if !self.lock().terminals.get(key).is_some_and(|terminal| terminal.is_running()) {
            return true;
        }
        let dir = self.terminal_dir(key);
        let exit = match octodeck_terminal::status(&dir) {
            Status::Live { .. } => return false,
            Status::Exited(exit) => Some(octodeck_remote::as_on_runner(&dir, exit)),
            Status::Lost | Status::NeverStarted => {
                octodeck_terminal::clean_up_lost(&dir);
                None
            }
        };
        self.halt_far_program(dir);
        self.apply_spool(key);
        let verdict = self.judge_exit(key, exit.as_ref());
        let mut state = self.lock();
        let Some(terminal) = state.terminals.edit(key) else { return true };
        let (lifecycle, reason) = match (terminal.ending, &exit) {
            (_, None) => (LifecycleState::Stale, LifecycleReason::MissingProcess),
            (Some(reason), Some(Exit { stopped: true, .. })) => (LifecycleState::Stopped, reason),
            (None, Some(Exit { stopped: true, .. })) => {
                (LifecycleState::Stopped, LifecycleReason::OperatorStop)
            }
            _ => (LifecycleState::Exited, LifecycleReason::PtyExit),
        };
        terminal.enter(
            lifecycle,
            Some(reason),
            exit.as_ref().map_or_else(clock::now, |exit| clock::from_ms(exit.at_ms)),
        );
        if let Some(exit) = exit {
            (terminal.snapshot.exit_code, terminal.snapshot.exit_signal) = (exit.code, exit.signal);
        }
        tracing::info!(terminal = terminal.id(), ?lifecycle, "terminal ended");
        if let Some(swarm_id) = terminal.swarm_id.clone() {
            state.discard_queued(&swarm_id);
        }
        if let Some((run_id, transition)) = verdict {
            state.transition_if_due(&run_id, transition);
        }
        true
    }
}

//! The promises about the word that is left: the record, and alerts.

use octodeck_core::*;

use super::{Sim, promise};

impl Sim {
    /// An effect is about to be tried.
    pub(super) fn observe_word(&mut self, effect: &Effect, state: &State) {
        match effect {
            Effect::Notify(serial) => self.world.notified.push(cause_of(state, *serial).clone()),
            Effect::Terminal(key, effect) => {
                let terminal = state.terminal(key).unwrap();
                let program = (key.clone(), terminal.session.launches);
                let has_ended = program.1 > 0 && !terminal.is_running() && state.run_of(terminal).is_some();
                let lacks_run =
                    matches!(effect, TerminalEffect::Record(_)) && state.run_of(terminal).is_none();
                promise!("the record comes first", !lacks_run, "the run of {key} is forgotten");
                match effect {
                    TerminalEffect::Record(_) if has_ended => self.world.recorded.push(program),
                    TerminalEffect::Launch(_) | TerminalEffect::Remove if has_ended => {
                        promise!(
                            "the record comes first",
                            self.world.recorded.contains(&program),
                            "{program:?}"
                        );
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// Call it at rest.
    pub(super) fn check_alerts(&self) {
        let state = self.state();
        for run in state.stored.runs.values().filter(|run| state.needs_person(run)) {
            let is_of_job = matches!(
                run.phase,
                Phase::Blocked(Blocker::RedBase | Blocker::FailsAlike { .. } | Blocker::OutOfBounds(_))
            );
            let is_told = self.world.notified.iter().any(|cause| match cause {
                Cause::Run(id, _) => *id == run.id,
                Cause::Paused(job) | Cause::Finished(job) => is_of_job && run.job.as_ref() == Some(job),
                _ => false,
            });
            let is_coming = state.stored.alerts.values().any(|alert| alert.due > Some(self.now));
            let is_coming = is_coming || is_of_job && state.open_runs(&run.tentacle).any(Run::is_busy);
            promise!("the person is told, once", is_told || is_coming, "nobody knows of {}", run.id);
        }
    }
}

pub(super) fn cause_of(state: &State, serial: Serial) -> &Cause {
    &state.stored.alerts.values().find(|alert| alert.serial == serial).unwrap().cause
}

//! What should be going on, read off the state. Nothing is owed or remembered besides.

use crate::effect::{Effect, RunEffect};
use crate::policies::*;
use crate::records::ids::Timestamp;
use crate::records::landing::{Landing, Step, Trial};
use crate::records::reasons::{Obstacle, Reason, Status};
use crate::records::run::{CleanUp, Phase, Preparation, Run};
use crate::records::terminal::Terminal;
use crate::state::{Comparison, State};

impl State {
    pub fn wanted(&self) -> Vec<Effect> {
        let mut effects: Vec<Effect> = lists::wanted(self).collect();
        for run in self.stored.runs.values() {
            let own = run.report.map(RunEffect::Pin).into_iter().chain(next_step(self, run));
            effects.extend(own.map(|effect| Effect::Run(run.id.clone(), effect)));
        }
        effects.extend(self.terminals().flat_map(|terminal| programs::wanted(self, terminal)));
        if let Comparison::Wanted(serial, _) = self.comparison {
            effects.push(Effect::Compare(serial));
        }
        effects.extend(ticks::wanted(self).chain(polling::wanted(self)).chain(seats::wanted(self)));
        let is_done = |run: &Run| matches!(run.phase, Phase::Closed { clean_up: CleanUp::Done { .. }, .. });
        let mut at_work = self.stored.jobs.values().filter(|job| job.is_running() && !job.needs_person());
        let is_idle = self.stored.runs.values().all(is_done) && at_work.clone().next().is_none();
        effects.extend(at_work.any(|job| !job.waits_for_team()).then_some(Effect::StayAwake));
        effects.extend((self.needs_tidying && is_idle).then_some(Effect::Tidy));
        effects.extend(alerts::wanted(self));
        effects
    }

    /// When [`Input::Timer`](crate::Input::Timer) is next due. An idle daemon has no timer.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        (self.retries.values().map(|retry| retry.not_before))
            .chain(merge_queue::deadlines(self))
            .chain(job_course::deadlines(self))
            .chain(usage_limits::deadlines(self))
            .chain(bounds::deadlines(self))
            .chain(swarms::deadlines(self))
            .chain(supervision::deadlines(self))
            .chain(conflicts::deadline(self))
            .chain(appraising::deadlines(self))
            .chain(closing::deadlines(self))
            .chain(alerts::deadlines(self))
            .chain(polling::deadline(self))
            .chain(seats::deadline(self))
            .filter(|due| *due > self.now)
            .min()
    }

    /// The run's own reason, or else the full disk that its next step waits for.
    pub fn reason_of(&self, run: &Run) -> Option<Reason> {
        let needs_saving = matches!(run.phase, Phase::Preparing(_) | Phase::Landing(_));
        let lacks_seat = self.claim().is_some_and(|claim| claim.waiting.contains(&run.id));
        let seat = run.terms.limits.workers.filter(|_| lacks_seat).map(|limit| Reason::AwaitsSeat { limit });
        seat.or_else(|| run.reason())
            .or_else(|| self.storage_fault.clone().filter(|_| needs_saving).map(Reason::Fault))
    }

    /// Whether nothing more happens to the run until a person acts.
    pub fn needs_person(&self, run: &Run) -> bool {
        let coordinator =
            run.swarm.as_ref().and_then(|swarm| self.terminals().find(|it| it.swarm() == Some(&swarm.id)));
        let has_reviewer = coordinator.is_some_and(|terminal| {
            terminal.is_running() && terminal.terms.converses() && !swarms::is_asleep(self, terminal)
        });
        match &run.phase {
            Phase::Queued { is_overlooked } => *is_overlooked,
            Phase::Review(_) if run.is_under_review() => false,
            Phase::Review(review) => review.acceptance.is_none() && (review.hold.is_some() || !has_reviewer),
            Phase::Landing(Landing { obstacle: Some(Obstacle::ForgeDown(fault)), .. }) => fault.is_refusal,
            Phase::Landing(landing) => landing.obstacle.is_some() || landing.is_starved(),
            Phase::Submitted => run.is_stuck_at_forge(),
            _ => {
                matches!(run.status(), Status::Blocked | Status::Failed)
                    && !usage_limits::will_go_on(self, run)
            }
        }
    }
}

fn next_step(state: &State, run: &Run) -> Option<RunEffect> {
    let check = |trial: &Trial| {
        (!state.is_stopping && !run.awaits_slot()).then_some(RunEffect::Check(trial.serial, trial.slot))
    };
    match &run.phase {
        Phase::Preparing(Preparation::Workspace(serial)) => {
            (!attempts::is_terminal_unsettled(state, run)).then_some(RunEffect::Prepare(*serial))
        }
        Phase::Checking(trial) => check(trial),
        Phase::Diagnosing(diagnosis) => diagnosis.trial.as_ref().and_then(check),
        // A report that is being pinned may yet replace the commit.
        Phase::Review(review) => {
            review.acceptance.filter(|_| run.report.is_none()).map(|it| RunEffect::Verify(it.serial))
        }
        Phase::Landing(landing) => match &landing.step {
            // As late as can be, since until then its worker may report again.
            Step::Passed(_) if landing.is_provisional && landing.onto.is_none() && run.report.is_none() => {
                Some(RunEffect::Verify(landing.acceptance.serial))
            }
            Step::Queued | Step::Clashed(_) | Step::Failed { .. } | Step::Passed(_) | Step::Parked { .. } => {
                None
            }
            Step::Staging(serial) => Some(RunEffect::Stage(*serial)),
            Step::Checking(trial) => check(trial),
            Step::Moving(serial, _) => Some(RunEffect::Move(*serial)),
            Step::Ticking { .. } => Some(RunEffect::Tick),
        },
        Phase::Closed { clean_up: CleanUp::Due(_), .. } => {
            // A run that is cleaned up leaves memory, and its record could no longer be written.
            let is_in_use = |terminal: &Terminal| terminal.is_live() || terminal.session.unrecorded.is_some();
            let is_previewed =
                state.terminals().any(|it| it.previewed_run() == Some(&run.id) && it.is_live());
            (!state.terminal_of(run).is_some_and(is_in_use) && !is_previewed).then_some(RunEffect::CleanUp)
        }
        _ => None,
    }
}

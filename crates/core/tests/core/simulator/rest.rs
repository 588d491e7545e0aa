//! With faults off, everything comes to rest, and a person can take the work from there to its end.

use octodeck_core::*;

use super::coverage::phase_name;
use super::world::git::MAIN;
use super::world::lists::Line;
use super::{Sim, promise};

/// Some things are polled for as long as they wait, so rest is this many timers with no news.
const QUIET_TIMERS: u32 = 8;
const TIMER_DELAY_MS: u64 = 20_000;
const MAX_ROUNDS: u32 = 300;

impl Sim {
    /// Moves the clock to the next deadline, or `at_least` so far. Returns false if there is none.
    pub(crate) fn wake_up(&mut self, at_least: u64) -> bool {
        self.observe_sleep();
        let Some(due) = self.state().next_deadline() else { return false };
        self.now = due.max(Timestamp(self.now.0 + at_least));
        _ = self.give(Input::Timer);
        true
    }

    /// Does every effect that `may_go` lets through, until none has a step to take. No time passes.
    pub(crate) fn drain(&mut self, may_go: impl Fn(&Effect) -> bool) {
        for _ in 0..10 * MAX_ROUNDS {
            self.give_lists();
            self.end_turn();
            let count = self.daemon.under_way.len();
            if !(0..count).any(|index| may_go(&self.daemon.under_way[index].effect) && self.advance(index)) {
                return;
            }
        }
        promise!("everything comes to rest", false, "effects go on for ever");
    }

    pub(crate) fn come_to_rest(&mut self) {
        let outline = |state: &State| -> Vec<_> {
            state.stored.runs.values().map(|run| (run.id.clone(), run.timeline.last().cloned())).collect()
        };
        let (mut quiet, mut last) = (0, Vec::new());
        for _ in 0..MAX_ROUNDS {
            self.drain(|_| true);
            let mut has_acted = false;
            for key in self.living() {
                has_acted |= self.act(&key);
            }
            let now = outline(self.state());
            quiet = if has_acted || now != last { 0 } else { quiet + 1 };
            last = now;
            if !has_acted && (quiet > QUIET_TIMERS || !self.wake_up(TIMER_DELAY_MS)) {
                return self.drain(|_| true);
            }
        }
        promise!("everything comes to rest", false, "{last:?}");
    }

    pub(super) fn finish_everything(&mut self) {
        self.note(|| "NO MORE FAULTS".to_owned());
        if self.daemon.is_stopping {
            self.drain(|_| true);
            self.crash();
        }
        for key in self.living() {
            if self.state().terminal(&key).is_ok_and(|terminal| terminal.terms.runner.is_some()) {
                _ = self.give(Input::RunnerWait(key, None));
            }
        }
        self.come_to_rest();
        self.check_rest();

        self.put_things_right();
        self.take_ways_on();
        (self.settings.base, self.settings.limits.attempts) = (Some(MAIN), 3);
        for tentacle in self.world.lists.keys().cloned().collect::<Vec<_>>() {
            self.finish_list(&tentacle);
        }
        for tentacle in self.world.lists.keys().cloned().collect::<Vec<_>>() {
            _ = self.give(Input::Request(Request::StopJob(tentacle)));
        }
        self.delete_terminals(|_| true);
        self.come_to_rest();
        self.check_idle();
    }

    /// Each open run needs a person, or names a limit that has truly been reached.
    fn check_rest(&self) {
        self.check_alerts();
        self.check_pulls();
        let state = self.state();
        promise!("every request is answered", self.daemon.awaited.is_empty(), "{:?}", self.daemon.awaited);
        let live = state.terminals().filter(|terminal| terminal.is_live()).count();
        promise!("every program is known", live == self.living().len(), "{:?}", self.living());
        for run in state.stored.runs.values() {
            let is_explained = match &run.phase {
                Phase::Closed { clean_up, .. } => matches!(clean_up, CleanUp::Done { .. }),
                Phase::Review(Review { hold: Some(Hold::UnderReview(until)), .. }) => {
                    let reviewer = run.reviewer_terminal().and_then(|key| state.terminal(key).ok());
                    until.is_some() || self.asks_person(reviewer) || live >= run.terms.limits.terminals
                }
                Phase::Review(_) => state.needs_person(run) || self.asks_person(self.coordinator_of(run)),
                _ if state.needs_person(run) => run.reason().is_some(),
                Phase::Preparing(Preparation::Room) => live >= run.terms.limits.terminals,
                Phase::Preparing(Preparation::Turn) => state.stored.runs.values().any(Run::is_busy),
                Phase::Submitted => run.reason().is_some(),
                Phase::Working { .. } => self.asks_person(state.terminal_of(run)),
                Phase::Queued { .. } => self.awaits_coordinator(run),
                _ => false,
            };
            let coordinator = self.coordinator_of(run).map(|terminal| &terminal.life);
            promise!(
                "nothing is stuck without a reason",
                is_explained,
                "{} in {}, under {coordinator:?}",
                run.id,
                phase_name(&run.phase)
            );
        }
        for job in state.stored.jobs.values().filter(|job| job.is_running()) {
            let is_explained = job.is_waiting() || state.open_runs(&job.tentacle).any(Run::is_unfinished);
            promise!("nothing is stuck without a reason", is_explained, "the job has {:?}", job.progress);
        }
    }

    fn asks_person(&self, terminal: Option<&Terminal>) -> bool {
        terminal.and_then(Terminal::program).is_some_and(Program::waits_for_person)
    }

    fn coordinator_of(&self, run: &Run) -> Option<&Terminal> {
        let swarm = &run.swarm.as_ref()?.id;
        self.state().terminals().find(|terminal| terminal.swarm() == Some(swarm))
    }

    /// Our own coordinator keeps trying, and shows why it is refused. An agent hears when a run has moved on.
    fn awaits_coordinator(&self, run: &Run) -> bool {
        self.coordinator_of(run).is_some_and(|coordinator| {
            !coordinator.terms.converses()
                || coordinator.launch.is_some()
                || self.asks_person(Some(coordinator))
                || self.state().swarm_runs(coordinator.swarm().unwrap()).any(Run::is_busy)
        })
    }

    fn delete_terminals(&mut self, is_unwanted: impl Fn(&Terminal) -> bool) {
        let unwanted = self.state().terminals().filter(|terminal| is_unwanted(terminal));
        for key in unwanted.map(|terminal| terminal.key.clone()).collect::<Vec<_>>() {
            _ = self.give(Input::Request(Request::DeleteTerminal(key)));
        }
    }

    /// Does what each run offers first, until no run is open.
    fn take_ways_on(&mut self) {
        self.delete_terminals(|terminal| {
            matches!(
                terminal.purpose,
                Purpose::Free { .. } | Purpose::Planner { .. } | Purpose::Preview { .. }
            )
        });
        for round in 0..30 {
            self.come_to_rest();
            self.check_rest();
            let runs: Vec<_> =
                self.state().stored.runs.values().filter(|run| run.is_open()).cloned().collect();
            self.end_ci();
            // Our own merges and repairs get the first turns.
            let has_pulls =
                if round < 2 { !self.world.forge.open_pulls().is_empty() } else { self.clear_pulls() };
            if runs.is_empty() && !has_pulls {
                return;
            }
            for key in self.living() {
                if self.asks_person(self.state().terminal(&key).ok()) {
                    let mood = self.holder(&key).mood;
                    self.go_idle(&key, mood);
                }
            }
            for run in runs {
                self.take_way_on(&run, round);
            }
        }
        promise!(
            "there is a way on",
            false,
            "{:?}",
            self.state().stored.runs.values().map(|run| &run.phase).collect::<Vec<_>>()
        );
    }

    fn take_way_on(&mut self, run: &Run, round: u32) {
        let action = match &run.phase {
            Phase::Review(Review { hold: Some(Hold::WorktreeChanged(_)), .. }) => Action::Recheck,
            Phase::Queued { .. } => Action::Start,
            _ if self.state().needs_person(run) => run.actions()[0],
            _ => return,
        };
        let request = self.request_for(run, action);
        match self.give(Input::Request(request)) {
            Err(Refusal::Unfit { .. }) => _ = self.give(Input::Request(Request::Discard(run.id.clone()))),
            // Waiting has freed no place, so the person stops some program.
            Err(Refusal::TerminalLimit(_)) if round > 3 => {
                if let Some(terminal) = self.rng.choice(self.living()) {
                    _ = self.give(Input::Request(Request::StopTerminal { terminal, force: false }));
                }
            }
            _ => {}
        }
    }

    /// The person does their own items, drops the needs that cannot be met, and ticks what the job says that the base has.
    fn finish_list(&mut self, tentacle: &TentacleId) {
        self.world.list(tentacle).edit_home().iter_mut().for_each(|line| line.done |= line.for_person);
        for _ in 0..4 {
            if self.world.lists[tentacle].home().iter().all(|line| line.done) {
                return;
            }
            let job = self.job(tentacle, Some(2), true);
            _ = self.give(Input::Request(Request::StopJob(tentacle.clone())));
            self.give(Input::Request(job)).expect("the last job has ended");
            self.take_ways_on();
            let progress = self.state().stored.jobs.get(tentacle).unwrap().progress.clone();
            for held in progress.held_back {
                for line in self.world.list(tentacle).edit_home() {
                    line.done |= line.id == held.item && matches!(held.why, Unfit::AlreadyMerged(_));
                    line.needs.take_if(|_| matches!(held.why, Unfit::Waits(_)));
                }
            }
        }
        let open: Vec<&Line> = self.world.lists[tentacle].home().iter().filter(|line| !line.done).collect();
        promise!("the list gets finished", open.is_empty(), "{open:?}");
    }

    fn check_idle(&self) {
        let (state, world) = (self.state(), &self.world);
        self.check_rest();
        let Stored { runs, terminals, messages, .. } = &state.stored;
        let kept = runs.iter().count() + terminals.iter().count() + messages.iter().count();
        promise!("what is over leaves memory", kept == 0, "{kept} records are left");
        // What could not be tidied is left for the next time.
        let is_tidy = !world.has_spare_checkouts || self.coverage.has_reached("Tidy.Failed");
        let is_clean = world.worktrees.is_empty() && world.holders.is_empty() && is_tidy;
        promise!(
            "nothing is left behind",
            is_clean,
            "{:?}, {:?}, or a spare checkout",
            world.worktrees.keys(),
            world.holders.keys()
        );
        let is_idle = state.next_deadline().is_none() && state.wanted().is_empty();
        promise!("an idle daemon has no timer", is_idle, "{:?}, {:?}", state.next_deadline(), state.wanted());
    }
}

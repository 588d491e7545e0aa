//! The way in: one input at a time, each followed by every policy's look at the result.

use crate::input::{Input, Reply, Request};
use crate::outcomes;
use crate::policies::*;
use crate::records::ids::{TentacleId, Timestamp};
use crate::records::list::Reading;
use crate::records::reasons::{Dismissal, Refusal};
use crate::records::run::{CleanUp, Phase, Run};
use crate::state::{State, Stored, Watch};

impl State {
    /// The state at start-up. There is no recovery besides: what was cut off is wanted again.
    ///
    /// New ids follow from `id_seed`, which must differ from one start to the next.
    pub fn restore(
        stored: Stored,
        read: impl Fn(&TentacleId) -> Reading,
        id_seed: u64,
        now: Timestamp,
    ) -> Self {
        let mut state = Self::holding(stored, id_seed, now);
        for terminal in state.stored.terminals.pick(|terminal| terminal.is_running()) {
            let watch = Watch { since: now, brief: Some(state.serial()), ..Watch::default() };
            state.watches.insert(terminal.key.clone(), watch);
        }
        for tentacle in state.followed_lists() {
            let reading = read(&tentacle);
            lists::take(&mut state, tentacle, reading);
        }
        // The last daemon may have died before it could tidy.
        state.needs_tidying = true;
        supervision::flag_deserted(&mut state);
        settle(&mut state, &Self::default());
        state
    }

    /// A refusal changes nothing.
    pub fn apply(&mut self, input: Input, now: Timestamp) -> Result<Reply, Refusal> {
        let mut next = self.clone();
        next.now = now.max(self.now);
        let reply = take(&mut next, input)?;
        settle(&mut next, self);
        *self = next;
        Ok(reply)
    }

    /// Drops what is over. Call it once the state has been saved and shown.
    pub fn forget_finished(&mut self) {
        let before = self.clone();
        // A coordinator's list goes on showing the runs that it has finished.
        let is_listed = |run: &Run| {
            let swarm = run.swarm.as_ref().map(|swarm| &swarm.id);
            swarm.is_some()
                && before.terminals().any(|terminal| terminal.is_live() && terminal.swarm() == swarm)
        };
        let is_over = |run: &Run| matches!(run.phase, Phase::Closed { clean_up: CleanUp::Done { .. }, .. });
        self.stored.runs.remove_where(|_, run| is_over(run) && !is_listed(run));
        if before.stored.terminals.values().any(|terminal| terminal.is_removed()) {
            self.stored.terminals.remove_where(|_, terminal| terminal.is_removed());
            let terminals = &self.stored.terminals;
            self.stored.messages.remove_where(|_, message| terminals.get(&message.to).is_none());
        }
        let followed = self.followed_lists();
        self.lists.remove_where(|tentacle, _| !followed.contains(tentacle));
    }
}

fn take(state: &mut State, input: Input) -> Result<Reply, Refusal> {
    match input {
        Input::Request(request) => return answer(state, request),
        Input::List(tentacle, reading) => lists::take(state, tentacle, reading),
        Input::Agent(key, events) => agents::take_events(state, &key, events),
        Input::RunnerWait(key, wait) => agents::note_runner_wait(state, &key, wait),
        Input::Finished(effect, outcome) => outcomes::take(state, &effect, outcome),
        Input::Storage(fault) => state.storage_fault = fault,
        Input::Timer => {}
    }
    Ok(Reply::default())
}

fn answer(state: &mut State, request: Request) -> Result<Reply, Refusal> {
    match request {
        Request::Solve { tentacle, item, terms } => admission::solve(state, &tentacle, &item, &terms),
        Request::StartSwarm(order) => swarms::start(state, &order),
        Request::StopSwarm(tentacle) => swarms::stop(state, &tentacle),
        Request::StartJob(order) => jobs::start(state, order),
        Request::StopJob(tentacle) => jobs::stop(state, &tentacle),
        Request::Propose(tentacle, texts) => Ok(jobs::propose(state, &tentacle, &texts)),
        Request::ReleaseTentacle(tentacle) => jobs::release(state, tentacle),
        Request::StartRun(run, by) => swarms::start_run(state, &run, &by),
        Request::Accept { run, by, commit } => review::accept(state, &run, &by, commit.as_deref()),
        Request::Reject { run, by, comments } => review::reject(state, &run, &by, comments),
        Request::Resume { run, advice, current } => review::resume(state, &run, advice, current.as_deref()),
        Request::Recheck(run) => review::recheck(state, &run),
        Request::Discard(run) => closing::discard(state, &run, Dismissal::Asked).map(Reply::after),
        Request::DismissFinding(run, number) => appraising::dismiss(state, &run, number),
        Request::Revert(order) => reverts::start(state, order),
        Request::Preview(run, command) => previews::start(state, &run, command),
        Request::StartPlan(order) => drafting::start(state, order),
        Request::HandInDraft(key, draft, replaces) => drafting::take_draft(state, &key, draft, replaces),
        Request::RevisePlan(key, request) => drafting::revise(state, &key, request),
        Request::ApprovePlan(key) => drafting::approve(state, &key),
        Request::CreateTerminal(order) => terminals::create(state, order),
        Request::StartTerminal(key, terms) => terminals::start(state, &key, terms),
        Request::RenameTerminal(key, name) => terminals::rename(state, &key, name),
        Request::StopTerminal { terminal, force } => terminals::stop(state, &terminal, force),
        Request::DeleteTerminal(key) => terminals::delete(state, &key),
        Request::PruneTerminals => Ok(terminals::prune(state)),
        Request::NoteOneWayHooks(key) => Ok(agents::note_one_way_hooks(state, &key)),
        Request::Send { from, to, text, idempotency_key, report } => {
            agents::send(state, from, &to, text, idempotency_key, report)
        }
        Request::StopEverything => Ok(terminals::stop_everything(state)),
    }
}

fn settle_runs(state: &mut State) {
    swarms::discard_orphans(state);
    holds::settle(state);
    appraising::settle(state);
    drafting::settle(state);
    review::settle(state);
    line_up::settle(state);
    red_base::settle(state);
    checks::settle(state);
}

/// In this order, each sees what the ones before it have done.
fn settle(state: &mut State, before: &State) {
    supervision::stop_overspent(state);
    settle_runs(state);
    common_faults::settle(state, before);
    usage_limits::settle(state, before);
    bounds::settle(state);
    if job_course::settle(state, before) {
        // Its runs have given up their slots and their places in the queue.
        settle_runs(state);
    }
    closing::settle(state);
    previews::settle(state);
    recording::settle(state, before);
    places::settle(state);
    swarms::settle(state, before);
    supervision::settle(state, before);
    conflicts::settle(state, before);
    polling::settle(state);
    job_course::note_waits(state);
    alerts::settle(state);
    if state.retries.values().next().is_some() {
        let wanted = state.wanted();
        state.retries.remove_where(|effect, _| !wanted.contains(effect));
    }
}

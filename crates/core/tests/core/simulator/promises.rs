//! What must hold after each step. Where it can be, it is judged by the world and not by the core.

use std::collections::HashSet;

use octodeck_core::*;

use super::world::git;
use super::world::holders::{comments, texts};
use super::{Sim, promise};

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

impl Sim {
    pub(super) fn observe(&mut self, before: &State, input: &Input) {
        let after = self.state().clone();
        self.write_ledger(before, input);
        for (id, run) in after.stored.runs.changed_since(&before.stored.runs) {
            let old = before.run(id).ok();
            self.follow_run(old, run, input);
            match old {
                Some(old) => check_terms(&after, old, run, input),
                None => self.check_admission(run),
            }
            check_claim(&after, run);
            check_turn(before, &after, run);
            check_order(before, &after, run);
            self.check_landing(old, run);
            self.check_seat(old, run);
            self.check_feedback(run);
            self.check_verdict(run);
            self.check_blame(old, run);
            self.check_ending(old, run);
        }
        for (key, terminal) in after.stored.terminals.changed_since(&before.stored.terminals) {
            check_terminal(&after, before.terminal(key).ok(), terminal, input);
            self.check_spool(terminal);
        }
        for (_, message) in after.stored.messages.changed_since(&before.stored.messages) {
            self.check_message(message);
        }
        for run in after.stored.runs.values() {
            self.check_comments(run);
            let own = after.terminal_of(run).filter(|it| it.is_running() && it.stop.is_none());
            let is_loose = run.terms.sandbox.is_some() && own.is_some_and(|it| it.terms.sandbox.is_none());
            promise!("confined work runs in its sandbox", !is_loose, "{}", run.id);
        }
    }

    fn check_admission(&self, run: &Run) {
        let (item, is_named) = (run.item_id(), self.daemon.ledger.of(&run.id).is_named);
        let is_merged =
            run.terms.base_branch().is_some_and(|base| self.world.git.merged_items(base).contains(item));
        // The owner may undo a revert just after a look at the base, and a team may merge just after a poll.
        let is_watched =
            |other: &Run| other.is_open() && other.pull().is_some() && other.task.to_tick().contains(item);
        let is_unseen =
            self.world.restored.contains(item) || self.state().stored.runs.values().any(is_watched);
        promise!("no item is merged twice", is_named || !is_merged || is_unseen, "{item} is started again");
        if let Some(job) = self.state().job_of(run) {
            promise!(
                "work keeps its terms",
                is_same_but_for_agent(&job.terms, run),
                "{} lacks its job's",
                run.id
            );
            let is_within = job.bounds.max_items.is_none_or(|max| job.items_started <= max)
                && job.bounds.until.is_none_or(|until| self.now < until);
            promise!("a job keeps to its bounds", is_within, "{} under {:?}", run.id, job.bounds);
            let lockout = job.lockouts.get(&run.terms.agent.name);
            let is_free = lockout.is_none_or(|it| it.until.is_some_and(|until| until <= self.now));
            promise!("a job waits out a usage limit", is_free, "{} starts under {lockout:?}", run.id);
            let is_own = self.world.lists[&run.tentacle].home().iter().any(|line| line.id == *item);
            promise!("a job keeps to its own list", is_own, "{item} is of another branch");
        }
    }

    /// At the last moment at which the core can hold the run back.
    fn check_landing(&self, old: Option<&Run>, run: &Run) {
        let decided = |run: &Run| match &run.phase {
            Phase::Landing(Landing { step: Step::Moving(serial, _), .. }) => Some(Some(*serial)),
            Phase::Landing(Landing { step: Step::Ticking { merged: None }, .. }) => Some(None),
            _ => None,
        };
        let Some(change) = run.change() else { return };
        if decided(run).is_none() || old.and_then(decided) == decided(run) {
            return;
        }
        let edits = self.world.git.edits(change);
        let is_as_given = match self.state().reading(&run.tentacle) {
            Some(Reading::Items(list)) => {
                list.get(run.item_id()).is_some_and(|item| !item.done && item.text == run.task.item.text)
            }
            _ => false,
        };
        let is_approved = self.world.approvals.contains(&(run.id.clone(), change.commit.clone()));
        let is_held =
            !is_as_given || edits.is_empty() && !is_approved || !git::concerns(&edits, &run.terms).is_empty();
        let by_person = self.daemon.ledger.of(&run.id).accepted_by_person.contains(&change.commit)
            || run.reverts.is_some();
        promise!(
            "only a verdict approves",
            by_person || is_approved || run.terms.reviewer.is_none(),
            "{}",
            run.id
        );
        promise!("limits hold", run.appraisals.rounds <= 3, "{} has had too many rounds", run.id);
        promise!("held work waits for a person", by_person || !is_held, "{}", run.id);
        let are_heard =
            self.daemon.ledger.of(&run.id).comments.iter().all(|text| self.world.heard.contains(text));
        promise!(
            "comments and messages are not lost",
            by_person || are_heard,
            "{} lands before they are heard",
            run.id
        );
    }

    fn check_seat(&self, old: Option<&Run>, run: &Run) {
        let has_turn = |run: &Run| matches!(run.phase, Phase::Preparing(step) if step != Preparation::Turn);
        let begins = run.terms.limits.workers.is_some() && has_turn(run) && !old.is_some_and(has_turn);
        promise!("limits hold", !begins || self.world.seated.contains(&run.id), "{} has no seat", run.id);
    }

    fn check_verdict(&self, run: &Run) {
        let is_judged = matches!(run.status(), Status::Review | Status::Merging) && run.report.is_none();
        if run.is_shared() && run.terms.check.is_some() && is_judged {
            let began = run
                .verdict
                .as_ref()
                .filter(|it| it.has_passed())
                .map(|it| Serial(it.output.parse().unwrap()));
            let is_current = began > self.daemon.ledger.of(&run.id).last_report;
            promise!("a verdict is of the latest report", is_current, "{}", run.id);
        }
        let is_stale = run.trial().is_some()
            && run
                .reason()
                .is_some_and(|reason| !matches!(reason, Reason::ChecksBase | Reason::Overtaken(_)));
        promise!("a reason is current", !is_stale, "{} shows {:?} during a check", run.id, run.reason());
    }

    fn check_ending(&self, old: Option<&Run>, run: &Run) {
        let (id, Phase::Closed { ending, clean_up }) = (&run.id, &run.phase) else {
            return promise!("a closed run stays closed", old.is_none_or(Run::is_open), "{}", run.id);
        };
        if let CleanUp::Done { .. } = clean_up {
            promise!(
                "unmerged work is saved",
                !self.world.worktrees.contains_key(id),
                "{id} is left unsaved"
            );
        }
        let Some(base) = run.terms.base_branch().filter(|_| old.is_some_and(Run::is_open)) else { return };
        match ending {
            Ending::Accepted(Some(_)) => {
                promise!("a tick has exactly one merge", self.world.landed.contains(id), "{id}")
            }
            Ending::Accepted(None) => {}
            Ending::Discarded(_) => {
                // On a forge, a teammate may merge the pull request before we can close it.
                let is_out = self.world.git.merges_of(base, id).is_empty()
                    || self.daemon.ledger.of(id).is_in_doubt
                    || run.terms.forge.is_some();
                promise!("discarded work is not merged", is_out, "{id} is in the base");
            }
        }
    }

    fn check_comments(&self, run: &Run) {
        let state = self.state();
        let unheard =
            self.daemon.ledger.of(&run.id).comments.iter().filter(|text| !self.world.heard.contains(*text));
        for text in unheard.filter(|_| run.is_open() && run.status() != Status::Merging) {
            let pending =
                state.terminal_of(run).into_iter().flat_map(|terminal| &terminal.session.undelivered);
            let is_pending = comments(run.standing_remarks()).any(|other| other == text)
                || pending
                    .flat_map(|id| texts(state.stored.messages.get(id).unwrap()))
                    .any(|other| other == *text);
            promise!("comments and messages are not lost", is_pending, "{text} for {}", run.id);
        }
    }

    fn check_message(&self, message: &Message) {
        let Content::Text(text) = &message.content else { return };
        let pending = &self.state().terminal(&message.to).unwrap().session.undelivered;
        let is_safe =
            self.world.heard.contains(text) || !message.is_delivered && pending.contains(&message.id);
        promise!("comments and messages are not lost", is_safe, "{text}");
        let is_copy = |other: &&Message| other.to == message.to && other.content == message.content;
        promise!(
            "each event applies once",
            self.state().stored.messages.values().filter(is_copy).count() == 1,
            "{text}"
        );
    }

    fn check_spool(&self, terminal: &Terminal) {
        let Some(holder) = self.world.holders.get(&terminal.key) else { return };
        let applied = holder.spool.iter().take(terminal.session.spool_offset as usize);
        let steps = applied.filter(|event| matches!(event, AgentEvent::PlanStep(_))).count();
        promise!(
            "each event applies once",
            steps == terminal.session.plan_changes as usize,
            "{}",
            terminal.key
        );
    }

    pub(super) fn observe_refusal(&self, before: &State) {
        promise!("a refusal changes nothing", is_unchanged(before, self.state()), "the state differs");
    }

    /// The daemon sleeps until the deadline, so nothing may fall due before it.
    pub(super) fn observe_sleep(&self) {
        let just_before = self.state().next_deadline().map_or(self.now.0 + DAY_MS, |due| due.0 - 1);
        let mut woken = self.state().clone();
        _ = woken.apply(Input::Timer, Timestamp(just_before));
        let news = || {
            let (asleep, awake) = (format!("{:#?}", self.state().stored), format!("{:#?}", woken.stored));
            let known: HashSet<_> = asleep.lines().collect();
            awake.lines().map(|it| if known.contains(it) { "" } else { it.trim() }).collect::<String>()
        };
        promise!("whatever is due has a timer", is_unchanged(self.state(), &woken), "{}", news());
    }

    pub(super) fn observe_answer(&self, awaited: &Awaited, answer: &Result<(), Refusal>) {
        let is_true = match awaited {
            Awaited::CleanedUp(run) => !self.world.worktrees.contains_key(run),
            Awaited::Removed(key) => !self.world.holders.contains_key(key),
            Awaited::Ended(key, launch) => self
                .world
                .holders
                .get(key)
                .is_none_or(|holder| !holder.is_alive() || holder.launch != *launch),
            _ => true,
        };
        promise!("an answer is true", answer.is_err() || is_true, "{awaited:?}");
    }

    pub(super) fn observe_start(&self, effect: &Effect) {
        for other in &self.daemon.under_way {
            promise!(
                "nothing shares a worktree",
                !collide(effect, &other.effect),
                "{effect:?} and {:?}",
                other.effect
            );
        }
        if let Effect::Run(run, RunEffect::Check(..)) = effect {
            self.observe_check(self.state().run(run).unwrap());
        }
        if let Effect::Run(run, RunEffect::Stage(_)) = effect {
            promise!("a parked merge stages nothing", !self.daemon.ledger.of(run).is_parked, "{run}");
        }
    }

    /// A program is about to start.
    pub(super) fn observe_launch(&mut self, terminal: &Terminal, launch: u32) {
        let key = &terminal.key;
        let is_first = self.world.started.insert((key.clone(), launch));
        let is_alone =
            !self.living().contains(key) && !terminal.run().is_some_and(|run| self.world.has_program(run));
        promise!("no program starts twice", is_first && is_alone, "program {launch} of {key}");
        promise!(
            "limits hold",
            self.living().len() < terminal.terms.limits.terminals,
            "{key} is one terminal too many"
        );
        let is_ready = terminal.own_worktree().is_none() || self.world.set_up.contains(key);
        promise!("a program starts after its setup", is_ready, "{key}");
    }

    /// The base is about to move.
    pub(super) fn observe_merge(&self, run: &Run, candidate: &Candidate) {
        let (id, git, base) = (&run.id, &self.world.git, run.terms.base_branch().unwrap());
        if let Some(check) = run.terms.check.clone() {
            let has_passed = self.world.passes.contains(&(id.clone(), check, candidate.tree.clone()));
            promise!("the base moves only to a tree that passed", has_passed, "{id}");
        }
        let expected = git.child(&candidate.parent, &git.edits(run.change().unwrap())).files;
        promise!("what lands is the reviewed work", git.get(&candidate.commit).files == expected, "{id}");
        promise!("a tick has exactly one merge", git.merges_of(base, id).is_empty(), "{id} lands again");
        let is_new = !git.merged_items(base).contains(run.item_id()) || self.daemon.ledger.of(id).is_named;
        promise!(
            "no item is merged twice",
            is_new || self.world.restored.contains(run.item_id()),
            "{} by {id}",
            run.item_id()
        );
        promise!("discarded work is not merged", self.state().run(id).is_ok_and(Run::is_open), "{id} lands");
    }
}

fn is_unchanged(before: &State, after: &State) -> bool {
    fn is_same<K: std::hash::Hash + Eq + Clone, V: Clone>(one: &Table<K, V>, other: &Table<K, V>) -> bool {
        one.changed_since(other).chain(one.removed_since(other)).next().is_none()
    }
    let (old, new) = (&before.stored, &after.stored);
    is_same(&old.runs, &new.runs)
        && is_same(&old.terminals, &new.terminals)
        && is_same(&old.jobs, &new.jobs)
        && is_same(&old.messages, &new.messages)
        && before.wanted() == after.wanted()
}

/// Only running the list again gives a run other terms. A resume may mend what starts its worker.
/// A job may hand it from one of its two agents to the other.
fn check_terms(state: &State, old: &Run, run: &Run, input: &Input) {
    let is_jobs = |job: &Job| {
        job.terms.agent == run.terms.agent
            || job.terms.fallback.as_ref() == Some(&run.terms.agent)
            || job.terms.agent_for(&run.task.item) == Some(&run.terms.agent)
    };
    let agent = if state.job_of(run).is_some_and(is_jobs) { &old.terms.agent } else { &run.terms.agent };
    let (old, new) = (&*old.terms, &Terms { agent: agent.clone(), ..Terms::clone(&run.terms) });
    let is_kept = match input {
        Input::Request(Request::StartJob(_)) => old.base == new.base && (run.trial().is_none() || old == new),
        Input::Request(Request::Resume { .. }) => {
            *new == Terms { setup: new.setup.clone(), agent: new.agent.clone(), ..old.clone() }
        }
        _ => old == new,
    };
    promise!("work keeps its terms", is_kept, "{}", run.id);
}

fn is_same_but_for_agent(job: &Terms, Run { terms, task, .. }: &Run) -> bool {
    let is_allowed = match &task.item.agent {
        Some(name) => terms.agent.name == *name,
        None => terms.agent == job.agent || Some(&terms.agent) == job.fallback.as_ref(),
    };
    is_allowed && *job == Terms { agent: job.agent.clone(), ..Terms::clone(terms) }
}

/// A job starts no item while an earlier phase has one that it could have started instead.
fn check_order(before: &State, state: &State, run: &Run) {
    let is_new = before.run(&run.id).is_err() && run.job.is_some();
    let Some((list, (_, survey))) =
        state.list(&run.tentacle).zip(state.survey(&run.tentacle)).filter(|_| is_new)
    else {
        return;
    };
    let step = |item: &Item| item.step.map(|step| step.number);
    let is_passed_over = |item: &&Item| {
        let is_plain = item.parent.is_none() && item.needs.is_empty() && list.task(item).sub_items.is_empty();
        let is_open = !item.done && !survey.merged.contains(&item.id) && survey.visit.is_none();
        let has_had_run = state.open_runs(&run.tentacle).any(|other| *other.item_id() == item.id)
            || state.job_of(run).is_some_and(|job| job.left_undone.contains_key(&item.id));
        is_plain && is_open && !has_had_run && step(item) < step(&run.task.item)
    };
    promise!("phases go in order", !list.items().iter().any(|item| is_passed_over(&item)), "{}", run.id);
}

fn check_claim(state: &State, run: &Run) {
    let to_tick = run.task.to_tick();
    let mut items = std::iter::once(&run.task.item).chain(&run.task.sub_items);
    let takes_persons = items.any(|item| item.for_person && to_tick.contains(&item.id));
    promise!("a person's item is left to them", !takes_persons, "{}", run.id);
    // A team can merge what has failed.
    let has_claim = |run: &Run| run.is_unfinished() && run.pull().is_none_or(Pull::is_open);
    let is_rival = |other: &&Run| {
        other.id != run.id
            && has_claim(other)
            && other.task.to_tick().iter().any(|item| to_tick.contains(item))
    };
    let rival = state.open_runs(&run.tentacle).find(is_rival).filter(|_| has_claim(run));
    promise!("an item has one unfinished run", rival.is_none(), "{} of {}", run.item_id(), run.id);
}

/// A job gives a worker its turn only while it has a place, unless that agent is running already.
fn check_turn(before: &State, state: &State, run: &Run) {
    let is_at_work = |run: &Run| {
        matches!(run.status(), Status::Working | Status::Checking)
            && run.phase != Phase::Preparing(Preparation::Turn)
    };
    let was_at_work = |run: &Run| before.run(&run.id).is_ok_and(is_at_work);
    let is_listening =
        |run: &Run| state.terminal_of(run).is_some_and(|it| it.is_running() && it.stop.is_none());
    let Some(job) = state.job_of(run) else { return };
    if matches!(run.phase, Phase::Preparing(_)) && is_at_work(run) && !was_at_work(run) && !is_listening(run)
    {
        let own = state.open_runs(&run.tentacle).filter(|other| other.job == run.job && is_at_work(other));
        let workers = own.filter(|other| {
            !is_listening(other) || before.run(&other.id).is_ok_and(|it| it.phase == other.phase)
        });
        promise!(
            "limits hold",
            workers.count() <= job.parallel.unwrap_or(1),
            "{} is one worker too many",
            run.id
        );
    }
}

fn check_terminal(state: &State, old: Option<&Terminal>, terminal: &Terminal, input: &Input) {
    let key = &terminal.key;
    let namesakes = state.terminals().filter(|other| other.id == terminal.id);
    promise!("an id names one terminal", terminal.is_removed() || namesakes.count() == 1, "{}", terminal.id);
    let run = state.run_of(terminal);
    if matches!(input, Input::Request(Request::PruneTerminals))
        && old.is_some_and(|old| old.removal != terminal.removal)
    {
        let is_safe = terminal.session.undelivered.is_empty() || !run.is_some_and(Run::is_open);
        promise!("comments and messages are not lost", is_safe, "{key} is pruned");
    }
    let parent = terminal.parent.as_ref().and_then(|parent| state.terminal(parent.key.as_ref()?).ok());
    let Some(parent) = parent.filter(|_| old.is_none()) else { return };
    if let Some(swarm) = run.and_then(|run| run.swarm.as_ref()) {
        promise!(
            "a reused id inherits nothing",
            parent.swarm() == Some(&swarm.id),
            "{key} is under {}",
            parent.key
        );
    }
    if matches!(input, Input::Request(Request::CreateTerminal(_) | Request::StartRun(..))) {
        let is_at_work = |child: &&Terminal| match state.run_of(child) {
            Some(run) => matches!(run.status(), Status::Working | Status::Blocked | Status::Checking),
            None => !matches!(child.life, Life::Ended(_)),
        };
        let children = state.terminals().filter(|other| other.parent == terminal.parent).filter(is_at_work);
        promise!(
            "limits hold",
            children.count() <= terminal.terms.limits.children,
            "{key} is one child too many"
        );
    }
}

/// Whether both write to one worktree, clean checkout or terminal folder.
fn collide(one: &Effect, other: &Effect) -> bool {
    use {RunEffect::*, TerminalEffect::*};
    let one_way = |one: &Effect, other: &Effect| match (one, other) {
        (Effect::Run(_, Check(_, Some(slot))), Effect::Run(_, Check(_, other))) => Some(*slot) == *other,
        (Effect::Run(_, Check(..) | Pin(_) | Prepare(_) | Stage(_)), Effect::Tidy) => true,
        (Effect::Run(run, Prepare(_) | CleanUp), Effect::Run(other, _)) => run == other,
        (Effect::Run(run, Pin(_)), Effect::Run(other, Pin(_) | Verify(_))) => run == other,
        (
            Effect::Terminal(key, SetUp | Launch(_) | Remove),
            Effect::Terminal(other, SetUp | Launch(_) | Remove),
        ) => key == other,
        _ => false,
    };
    one == other || one_way(one, other) || one_way(other, one)
}

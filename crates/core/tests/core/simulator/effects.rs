//! Effects in the fake world. One step does an effect, and a later one brings its outcome.

use octodeck_core::*;

use super::world::Worktree;
use super::world::git::{self, Files, MAIN};
use super::world::holders::{Holder, Mood, comments, exit, texts};
use super::{Sim, fault, promise};

impl Sim {
    /// Takes the next step of an effect that is under way. Returns false if it has none to take yet.
    pub(crate) fn advance(&mut self, index: usize) -> bool {
        let task = &mut self.daemon.under_way[index];
        if let Some(outcome) = task.outcome.take() {
            self.finish(index, outcome);
            return true;
        }
        let (effect, state, is_cancelled) = (task.effect.clone(), task.state.clone(), task.is_cancelled);
        if let Effect::Run(_, RunEffect::Stage(_) | RunEffect::Move(_)) = effect {
            self.end_orphans();
        }
        let outcome = match &effect {
            _ if is_cancelled && self.rng.bool() => Outcome::Failed(fault("cancelled", false)),
            Effect::StayAwake if !is_cancelled => return false,
            Effect::Terminal(key, TerminalEffect::Follow(_)) => return self.follow(index, key, &state),
            _ => self.try_to_do(&effect, &state),
        };
        self.note(|| format!("  does {effect:?}"));
        self.daemon.under_way[index].outcome = Some(outcome);
        true
    }

    fn try_to_do(&mut self, effect: &Effect, state: &State) -> Outcome {
        self.observe_word(effect, state);
        let failure = Outcome::Failed(fault("io", self.goes_wrong(4)));
        let fails = self.world.broken.contains(&super::coverage::effect_name(effect)) || self.goes_wrong(30);
        // A launch that fails has left no holder.
        if let Effect::Terminal(key, TerminalEffect::Launch(launch)) = effect {
            let is_there = self.world.holders.get(key).is_some_and(|holder| holder.launch == *launch);
            return if fails && !is_there { failure } else { self.perform(effect, state) };
        }
        if fails && !self.goes_wrong(2) {
            return failure;
        }
        let outcome = self.perform(effect, state);
        if fails { failure } else { outcome }
    }

    fn perform(&mut self, effect: &Effect, state: &State) -> Outcome {
        match effect {
            Effect::Survey(tentacle, base, _) => {
                Outcome::Surveyed(self.world.survey(tentacle, state.reading(tentacle).unwrap(), base))
            }
            Effect::Run(id, effect) => self.perform_for_run(state.run(id).unwrap(), *effect),
            Effect::Terminal(key, effect) => {
                self.perform_for_terminal(state, state.terminal(key).unwrap(), *effect)
            }
            Effect::Compare(_) => {
                let files = |run: &Run| self.world.worktrees.get(&run.id).map(|tree| &tree.edits);
                let runs: Vec<_> =
                    state.comparable_runs().filter_map(|run| Some((run, files(run)?))).collect();
                let pairs = runs.iter().flat_map(|one| runs.iter().map(move |other| (one, other)));
                let overlap = |one: &Files, other: &Files| one.keys().any(|file| other.contains_key(file));
                let pairs = pairs.filter(|(one, other)| one.0.id < other.0.id && overlap(one.1, other.1));
                Outcome::Compared(pairs.map(|(one, other)| (one.0.id.clone(), other.0.id.clone())).collect())
            }
            Effect::Poll(_) => self.poll(state),
            Effect::Merge(sponsor, head) => self.merge_for_daemon(state, sponsor, head),
            Effect::PushTicks(tentacle, _) => {
                self.push_ticks(tentacle, state.stored.ticks.get(tentacle).unwrap())
            }
            Effect::Claim(_) => {
                let Claim { held, waiting } = state.claim().unwrap().clone();
                let free = self
                    .settings
                    .limits
                    .workers
                    .unwrap_or(0)
                    .saturating_sub(self.world.other_workers + held.len());
                let granted: Vec<_> = waiting.into_iter().take(free).collect();
                self.world.seated = held.into_iter().chain(granted.clone()).collect();
                Outcome::Seated(granted)
            }
            Effect::StayAwake => Outcome::Done,
            Effect::Notify(_) => Outcome::Done,
            Effect::Tidy => {
                self.world.has_spare_checkouts = false;
                Outcome::Done
            }
        }
    }

    fn perform_for_run(&mut self, run: &Run, effect: RunEffect) -> Outcome {
        match effect {
            RunEffect::Prepare(_) => self.prepare(run),
            RunEffect::Pin(_) => self.pin(run),
            RunEffect::Check(serial, slot) => self.check(run, serial, slot),
            RunEffect::Verify(_) => {
                let change = run.change().unwrap();
                let now = self.snapshot(run).filter(|_| !run.is_shared()).unwrap_or(change.clone());
                let changed = self.world.git.difference(&change.commit, &now.commit);
                let concerns = git::concerns(&self.world.git.edits(change), &run.terms);
                Outcome::Verified { changed: changed.keys().map(u32::to_string).collect(), concerns }
            }
            RunEffect::Stage(_) if run.terms.forge.is_some() => self.stage_for_forge(run),
            RunEffect::Stage(_) => self.stage(run),
            RunEffect::Move(_) => self.move_base(run),
            RunEffect::Tick => self.tick(run),
            RunEffect::CleanUp => {
                let name = &run.id;
                promise!(
                    "unmerged work is saved",
                    !self.world.has_program(name),
                    "{name} is still being written"
                );
                if let Some(branch) = run.workspace.branch.as_ref().filter(|_| run.submission.is_some()) {
                    if self.world.forge.is_down {
                        return Outcome::Failed(fault("forge_down", false));
                    }
                    self.world.forge.close(branch);
                    self.fetch();
                }
                let has_work = self.world.worktrees.remove(name).is_some() && !run.is_shared();
                let saved_ref = (has_work && run.merged_commit().is_none()).then(|| format!("saved/{name}"));
                Outcome::Removed { saved_ref }
            }
        }
    }

    fn prepare(&mut self, run: &Run) -> Outcome {
        let is_in_use = !run.terms.converses() && self.world.has_program(&run.id);
        promise!("nothing shares a worktree", !is_in_use, "{} is renewed under its program", run.id);
        let start = self.world.git.tip(run.terms.base_branch().unwrap_or(&Branch::new(MAIN)));
        let fresh = Worktree { start: start.clone(), edits: Files::new() };
        let worktree = self.world.worktrees.entry(run.id.clone()).or_insert(fresh.clone());
        match run.workspace.renewal {
            Some(Renewal::CatchUp) => worktree.start = start,
            Some(Renewal::Afresh) => *worktree = fresh,
            None => {}
        }
        Outcome::Prepared { start: Some(worktree.start.clone()) }
    }

    fn snapshot(&mut self, run: &Run) -> Option<Change> {
        let Worktree { start, edits } = self.world.worktrees.get(&run.id)?;
        let commit = self.world.git.child(start, edits);
        Some(Change { start: start.clone(), commit: self.world.git.add(commit) })
    }

    fn pin(&mut self, run: &Run) -> Outcome {
        if let Some(start) = run.workspace.start.clone().filter(|_| run.is_shared()) {
            self.world.worktrees.entry(run.id.clone()).or_insert(Worktree { start, edits: Files::new() });
        }
        let Some(change) = self.snapshot(run) else { return Outcome::WorktreeGone };
        let edits = self.world.git.edits(&change);
        let is_clean = !run.is_shared() && run.terms.runner.is_none();
        let candidate = is_clean.then(|| self.world.git.candidate(run, &change, change.start.clone()));
        let (is_empty, concerns) = (edits.is_empty(), git::concerns(&edits, &run.terms));
        Outcome::Pinned(
            Work { change: Some(change), tree: None, message: String::new(), is_empty, concerns },
            candidate,
        )
    }

    fn perform_for_terminal(
        &mut self,
        state: &State,
        terminal: &Terminal,
        effect: TerminalEffect,
    ) -> Outcome {
        let (key, now) = (&terminal.key, self.now);
        let is_far = terminal.terms.runner.is_some() && self.goes_wrong(3);
        match (effect, self.world.holders.get_mut(key)) {
            (TerminalEffect::SetUp, _) => _ = self.world.set_up.insert(key.clone()),
            (TerminalEffect::Launch(launch), Some(holder)) if holder.launch == launch => {
                return Outcome::Launched { pid: Some(1), heard: holder.prompted_with.clone() };
            }
            (TerminalEffect::Launch(launch), _) => return self.launch(state, terminal, launch),
            (TerminalEffect::Brief(_), Some(holder)) => holder.inbox = undelivered(state, terminal),
            (TerminalEffect::Look(_), Some(holder)) => return Outcome::Seen(holder.screen.clone()),
            (TerminalEffect::Look(_), None) => return Outcome::Failed(fault("no_holder", false)),
            (TerminalEffect::Stop { launch, .. }, Some(holder)) if holder.is_alive() => {
                promise!("a stop reaches only its own program", holder.launch == launch, "{key}");
                holder.finish(Some((exit(143), now)), true).leaves_far_program = is_far;
            }
            (TerminalEffect::Remove, holder) => {
                let is_alive = holder.is_some_and(|holder| holder.is_alive());
                promise!("unmerged work is saved", !is_alive, "{key} is removed under its program");
                self.world.holders.remove(key);
                return Outcome::Removed { saved_ref: None };
            }
            _ => {}
        }
        Outcome::Done
    }

    fn launch(&mut self, state: &State, terminal: &Terminal, launch: u32) -> Outcome {
        let (key, run) = (&terminal.key, state.run_of(terminal));
        if run.is_some_and(|run| !run.is_shared() && !self.world.worktrees.contains_key(&run.id)) {
            return Outcome::Failed(fault("no_folder", true));
        }
        self.observe_launch(terminal, launch);
        let kind = terminal.terms.agent.kind;
        let messages = if kind == AgentKind::Program { undelivered(state, terminal) } else { Vec::new() };
        self.world.heard.extend(messages.iter().flat_map(texts));
        self.world.heard.extend(comments(run.into_iter().flat_map(Run::standing_remarks)).cloned());
        let heard: Vec<_> = messages.iter().map(|message| message.id).collect();
        let holder = Holder {
            id: terminal.id.clone(),
            kind,
            run: terminal.run().cloned(),
            swarm: terminal.swarm().cloned(),
            purpose: terminal.purpose.clone(),
            launch,
            prompted_with: heard.clone(),
            end: None,
            spool: self.world.holders.remove(key).map(|old| old.spool).unwrap_or_default(),
            inbox: Vec::new(),
            received: Vec::new(),
            mood: Mood::Busy,
            screen: Sighting { last_output: self.now, ..Sighting::default() },
        };
        self.world.holders.insert(key.clone(), holder);
        Outcome::Launched { pid: Some(1), heard }
    }

    /// Passes on some of the spool, at times with events that it has passed on before, and then the end.
    fn follow(&mut self, index: usize, key: &TerminalKey, state: &State) -> bool {
        let offset = state.terminal(key).unwrap().session.spool_offset as usize;
        let followed = self.daemon.under_way[index].followed.unwrap_or(offset);
        let from = if self.goes_wrong(8) { followed.saturating_sub(3) } else { followed };
        let fails = self.goes_wrong(100);
        let outcome = match self.world.holders.get(key) {
            _ if fails => Outcome::Failed(fault("io", false)),
            Some(holder) if followed < holder.spool.len() => {
                let to = self.rng.usize(followed + 1..=holder.spool.len() + 3).min(holder.spool.len());
                let events = (from..to).map(|at| (holder.spool[at].clone(), at as u64 + 1)).collect();
                self.daemon.under_way[index].followed = Some(to);
                _ = self.give(Input::Agent(key.clone(), events));
                return true;
            }
            Some(Holder { end: None, .. }) => return false,
            Some(Holder { end: Some(departure), .. }) => Outcome::Ended(departure.clone()),
            None => Outcome::Ended(super::world::holders::lost()),
        };
        self.finish(index, outcome);
        true
    }
}

fn undelivered(state: &State, terminal: &Terminal) -> Vec<Message> {
    terminal.session.undelivered.iter().map(|id| state.stored.messages.get(id).unwrap().clone()).collect()
}

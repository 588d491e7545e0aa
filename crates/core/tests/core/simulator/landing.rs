//! The effects that stage, merge and tick, and the moves that a crash leaves running.

use octodeck_core::*;

use super::daemon::UnderWay;
use super::world::git::{MAIN, boxes_of};
use super::{Sim, fault, promise};

fn moving(run: &Run) -> &Candidate {
    match &run.phase {
        Phase::Landing(Landing { step: Step::Moving(_, candidate), .. }) => candidate,
        phase => panic!("a move was wanted in {phase:?}"),
    }
}

impl Sim {
    fn merge_of(&self, run: &Run) -> Option<ObjectId> {
        self.world.git.merges_of(run.terms.base_branch()?, &run.id).pop()
    }

    pub(super) fn stage(&mut self, run: &Run) -> Outcome {
        if let Some(commit) = self.merge_of(run) {
            return Outcome::Landed(commit);
        }
        let git = &mut self.world.git;
        let ahead = run.landing().unwrap().onto.clone();
        let (tip, change) =
            (ahead.unwrap_or(git.tip(run.terms.base_branch().unwrap())), run.change().unwrap());
        let conflicts = git.conflicts(change, &tip);
        if !conflicts.is_empty() {
            return Outcome::Conflict(conflicts);
        }
        if self.world.cannot_sign {
            return Outcome::Obstructed(Obstacle::CannotSign(fault("no_key", false)));
        }
        let candidate = git.candidate(run, change, tip);
        let has_work = !git.difference(&candidate.parent, &candidate.commit).is_empty();
        Outcome::Staged { candidate: (has_work || self.world.tracks_lists).then_some(candidate), has_work }
    }

    pub(super) fn move_base(&mut self, run: &Run) -> Outcome {
        match self.merge_of(run) {
            _ if run.terms.forge.is_some() => self.push(run, moving(run)),
            Some(commit) => Outcome::Landed(commit),
            None => self.fast_forward(run, moving(run)),
        }
    }

    fn fast_forward(&mut self, run: &Run, candidate: &Candidate) -> Outcome {
        let base = run.terms.base_branch().unwrap();
        let has_moved = self.world.git.tip(base) != candidate.parent;
        let edits = self.world.git.difference(&candidate.parent, &candidate.commit);
        let is_dirty =
            self.world.is_checked_out(base) && edits.keys().any(|file| self.world.dirty.contains_key(file));
        if is_dirty && (!has_moved || run.landing().unwrap().obstacle.is_some()) {
            return Outcome::Obstructed(Obstacle::InTheWay(fault("dirty", false)));
        }
        if has_moved {
            return Outcome::BaseMoved;
        }
        self.observe_merge(run, candidate);
        self.world.git.tips.insert(base.clone(), candidate.commit.clone());
        self.world.landed.insert(run.id.clone());
        run.reverts.iter().for_each(|_| self.coverage.count("world", "a revert lands"));
        self.world.reached.insert(candidate.commit.clone());
        if self.world.tracks_lists && **base == *MAIN {
            let (items, done) = boxes_of(run);
            self.world.list(&run.tentacle).mark_at_home(&items, done);
        }
        Outcome::Landed(candidate.commit.clone())
    }

    pub(super) fn tick(&mut self, run: &Run) -> Outcome {
        if let Phase::Landing(Landing { step: Step::Ticking { merged: Some(_) }, .. }) = run.phase {
            promise!("a tick has exactly one merge", self.world.landed.contains(&run.id), "{}", run.id);
        }
        self.world
            .offered
            .extend(run.task.to_tick().into_iter().filter(|_| self.world.landed.contains(&run.id)));
        let is_aside = run.terms.base_branch().is_some_and(|base| !self.world.is_checked_out(base));
        if self.world.tracks_lists && is_aside && self.merge_of(run).is_some() {
            return Outcome::Ticked(Ticked::OnBase);
        }
        match self.world.list(&run.tentacle).tick(run.item_id(), boxes_of(run)) {
            Some(true) => Outcome::Ticked(Ticked::InList),
            Some(false) => Outcome::Ticked(Ticked::ItemGone),
            None => Outcome::Failed(fault("unreadable", false)),
        }
    }

    /// The daemon has died during this effect.
    pub(super) fn abandon(&mut self, task: &UnderWay) {
        if let (Effect::Run(id, RunEffect::Move(_)), None) = (&task.effect, &task.outcome) {
            let run = task.state.run(id).unwrap();
            self.world.orphans.push((run.clone(), moving(run).clone()));
        }
    }

    /// Each lands or dies. The next stage or move waits for that.
    pub(crate) fn end_orphans(&mut self) {
        for (run, candidate) in std::mem::take(&mut self.world.orphans) {
            if run.terms.forge.is_some() {
                if self.rng.bool() {
                    self.push(&run, &candidate);
                }
            } else if !self.goes_wrong(3) && matches!(self.fast_forward(&run, &candidate), Outcome::Landed(_))
            {
                self.note(|| format!("  an orphaned move lands {}", run.id));
                self.coverage.count("world", "orphan lands");
            }
        }
    }
}

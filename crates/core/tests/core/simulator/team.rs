//! The effects that reach a forge, what a team does there meanwhile, and the promises about both.

use octodeck_core::*;

use super::world::forge::Pushed;
use super::world::git::{self, FETCHED, Files, ON_FORGE, STRICT};
use super::{Sim, fault, promise};

fn branch_of(run: &Run) -> &Branch {
    run.workspace.branch.as_ref().unwrap()
}

fn forge_down() -> Outcome {
    Outcome::Obstructed(Obstacle::ForgeDown(fault("forge_down", false)))
}

impl Sim {
    fn forge_tip(&self) -> ObjectId {
        self.world.git.tip(&Branch::new(ON_FORGE))
    }

    pub(super) fn fetch(&mut self) {
        self.world.git.tips.insert(Branch::new(FETCHED), self.forge_tip());
    }

    fn theirs(&self, run: &Run) -> Files {
        self.world.forge.branches.get(branch_of(run)).map(|it| it.theirs.clone()).unwrap_or_default()
    }

    pub(super) fn stage_for_forge(&mut self, run: &Run) -> Outcome {
        if self.world.forge.is_down {
            return forge_down();
        }
        self.fetch();
        let (tip, theirs, change) = (self.forge_tip(), self.theirs(run), run.change().unwrap());
        let git = &mut self.world.git;
        let conflicts = git.conflicts(change, &tip);
        if !conflicts.is_empty() {
            return Outcome::Conflict(conflicts);
        }
        let joined = git.add(git.child(&change.commit, &theirs));
        let candidate =
            git.candidate(run, &Change { commit: joined, ..change.clone() }, change.start.clone());
        let has_work = git.child(&tip, &git.edits(change)).files != git.get(&tip).files;
        let is_pushed = self.world.forge.branches.contains_key(branch_of(run));
        Outcome::Staged {
            candidate: (has_work || is_pushed).then_some(candidate),
            has_work: has_work || is_pushed,
        }
    }

    pub(super) fn push(&mut self, run: &Run, candidate: &Candidate) -> Outcome {
        let (theirs, files) = (self.theirs(run), &self.world.git.get(&candidate.commit).files);
        if self.world.forge.is_down {
            return forge_down();
        }
        if theirs.keys().any(|file| !files.contains_key(file)) {
            return Outcome::BaseMoved;
        }
        if self.goes_wrong(12) {
            return Outcome::Unpushable(fault("hook", true));
        }
        if let Some(check) = run.terms.check.clone() {
            let has_passed = self.world.passes.contains(&(run.id.clone(), check, candidate.tree.clone()));
            promise!("only a tree that passed is pushed", has_passed, "{}", run.id);
        }
        let sponsor = Sponsor::Run(run.id.clone());
        let is_second = |(branch, it): (&Branch, &Pushed)| it.sponsor == sponsor && branch != branch_of(run);
        promise!(
            "a run has one pull request",
            !self.world.forge.branches.iter().any(is_second),
            "{}",
            run.id
        );
        let change = Change { start: candidate.parent.clone(), commit: candidate.commit.clone() };
        let pushed = Pushed { sponsor, change, theirs, items: run.task.to_tick(), has_ci_ended: false };
        let opened = self.world.forge.push(branch_of(run), pushed);
        // The answer may be lost.
        if self.goes_wrong(8) { forge_down() } else { Outcome::Pushed(opened) }
    }

    pub(super) fn push_ticks(&mut self, tentacle: &TentacleId, ticks: &Ticks) -> Outcome {
        if self.world.forge.is_down {
            return Outcome::Failed(fault("forge_down", false));
        }
        let (tip, done) = (self.forge_tip(), Vec::from_iter(self.world.forge.ticked.clone()));
        let items: Vec<_> = ticks.owed.iter().filter(|item| !done.contains(item)).cloned().collect();
        let is_over = self
            .world
            .forge
            .find(&ticks.branch)
            .is_some_and(|it| self.world.forge.pulls[it].fate != Fate::Open);
        if items.is_empty() && !is_over {
            self.world.forge.close(&ticks.branch);
            return Outcome::TicksPushed { opened: None, done };
        }
        let mut commit = self.world.git.child(&tip, &Files::new());
        commit.trailer = Some(RunId::new(format!("ticks of {items:?}")));
        let (change, sponsor) =
            (Change { start: tip, commit: self.world.git.add(commit) }, Sponsor::Ticks(tentacle.clone()));
        let pushed = Pushed { sponsor, change, theirs: Files::new(), items, has_ci_ended: false };
        Outcome::TicksPushed { opened: Some(self.world.forge.push(&ticks.branch, pushed)), done }
    }

    fn news_of(&mut self, number: usize) -> News {
        let Pushed { change, has_ci_ended, .. } = self.world.forge.pushed(number).clone();
        let (pull, git) = (&self.world.forge.pulls[number], &self.world.git);
        let ci = match (has_ci_ended, git::passes(STRICT, &git.edits(&change))) {
            (false, _) => Ci::Pending,
            (true, true) => Ci::Passed,
            (true, false) => Ci::Failed,
        };
        let comment = |text: &String| Comment { author: "mate".to_owned(), place: None, text: text.clone() };
        let failure = CiFailure { name: "lint".to_owned(), log: change.commit.to_string() };
        let conflicts = git.conflicts(&change, &self.forge_tip());
        let (fate, head, approval) = (pull.fate.clone(), change.commit, Approval::None);
        News {
            number: number as u64,
            condition: Condition { fate, head, ci, approval, conflicts, is_barred: false },
            failures: Vec::from_iter((ci == Ci::Failed).then_some(failure)),
            reviews: pull.reviews.iter().map(|(id, text)| (*id, vec![comment(text)])).collect(),
        }
    }

    pub(super) fn poll(&mut self, state: &State) -> Outcome {
        if self.world.forge.is_down {
            return Outcome::Failed(fault("forge_down", false));
        }
        self.fetch();
        let look = |it: Watched| (it.sponsor, Ok(self.news_of(it.pull.number as usize)));
        Outcome::Polled(state.watched_pulls().map(look).collect())
    }

    pub(super) fn merge_for_daemon(&mut self, state: &State, sponsor: &Sponsor, head: &ObjectId) -> Outcome {
        let Watched { pull, terms, .. } = state.watched_pull(sponsor).unwrap();
        let (number, is_asked) = (pull.number as usize, terms.forge.as_ref().is_some_and(|it| it.merges));
        promise!("we merge only when asked to", is_asked, "{sponsor:?}");
        let now = self.news_of(number).condition;
        if self.world.forge.is_down || now.head != *head {
            return Outcome::Objected("Not now".to_owned());
        }
        promise!("we merge only what CI has passed", now.ci == Ci::Passed, "{sponsor:?}");
        if self.merge_pull(number) {
            Outcome::Done
        } else {
            Outcome::Objected("It cannot be merged".to_owned())
        }
    }

    pub(crate) fn merge_pull(&mut self, number: usize) -> bool {
        let Condition { fate, conflicts, .. } = self.news_of(number).condition;
        if fate != Fate::Open || !conflicts.is_empty() {
            return false;
        }
        let Pushed { sponsor, change, items, .. } = self.world.forge.pushed(number).clone();
        let mut commit = self.world.git.child(&self.forge_tip(), &self.world.git.edits(&change));
        if let Sponsor::Run(run) = sponsor {
            commit.items.extend(items);
            commit.trailer = Some(run.clone());
            self.world.landed.insert(run);
        } else {
            let is_true = items.iter().all(|item| self.world.offered.contains(item));
            promise!("a tick has exactly one merge", is_true, "{items:?} are ticked on the forge");
            self.coverage.count("world", "ticks are merged");
            self.world.forge.ticked.extend(items);
        }
        let merged = self.world.git.add(commit);
        self.world.git.tips.insert(Branch::new(ON_FORGE), merged.clone());
        self.world.forge.pulls[number].fate = Fate::Merged(merged);
        true
    }

    pub(crate) fn end_ci(&mut self) {
        self.world.forge.branches.values_mut().for_each(|pushed| pushed.has_ci_ended = true);
    }

    pub(super) fn use_forge(&mut self) {
        let Some(number) = self.rng.choice(self.world.forge.open_pulls()) else { return };
        let (action, edit) = (self.rng.u8(..12), Files::from([self.random_edit()]));
        self.note(|| format!("team: {action} on #{number}"));
        match action {
            0 => self.world.forge.pulls[number].fate = Fate::Closed,
            1 | 2 => _ = self.merge_pull(number),
            3 | 4 => {
                let review = (self.rng.u64(..), self.fresh_text());
                self.world.forge.pulls[number].reviews.push(review);
            }
            5 => {
                let theirs = Files::from([(self.rng.u32(100..), git::Content::Good(0))]);
                let (git, pushed) = (&mut self.world.git, self.world.forge.pushed(number));
                pushed.change.commit = git.add(git.child(&pushed.change.commit, &theirs));
                pushed.theirs.extend(theirs);
                pushed.has_ci_ended = false;
            }
            6 => {
                let commit = self.world.git.add(self.world.git.child(&self.forge_tip(), &edit));
                self.world.git.tips.insert(Branch::new(ON_FORGE), commit);
            }
            7 => self.world.forge.is_down = true,
            _ => self.end_ci(),
        }
    }

    /// The team merges each pull request that it can, and closes the rest. Returns whether there was one.
    pub(super) fn clear_pulls(&mut self) -> bool {
        let open = self.world.forge.open_pulls();
        for &number in &open {
            if !self.merge_pull(number) {
                self.world.forge.pulls[number].fate = Fate::Closed;
            }
        }
        !open.is_empty()
    }

    pub(super) fn check_feedback(&self, run: &Run) {
        let remarks = run.attempts.remarks.iter().map(|remark| &remark.feedback);
        let mut told: Vec<_> = remarks
            .flat_map(|feedback| match feedback {
                Feedback::Commented(comments) => comments.iter().map(|comment| &comment.text).collect(),
                Feedback::CiFailed(failures) => failures.iter().map(|failure| &failure.log).collect(),
                _ => Vec::new(),
            })
            .collect();
        told.sort();
        promise!("the forge's feedback goes back once", told.is_sorted_by(|a, b| a < b), "{told:?}");
    }

    /// Call it at rest.
    pub(super) fn check_pulls(&self) {
        let (state, forge) = (self.state(), &self.world.forge);
        for (number, pull) in forge.pulls.iter().enumerate().filter(|_| !forge.is_down) {
            let Sponsor::Run(id) = &forge.branches[&pull.branch].sponsor else { continue };
            let run = state.run(id).ok().filter(|run| run.is_open());
            promise!("no pull request is left open", run.is_some() || pull.fate != Fate::Open, "#{number}");
            let Some(run) = run.filter(|run| run.phase == Phase::Submitted) else { continue };
            let is_heard = pull.reviews.iter().all(|(_, text)| self.world.heard.contains(text));
            let is_overruled = !self.daemon.ledger.of(id).accepted_by_person.is_empty();
            promise!("comments and messages are not lost", is_heard || is_overruled, "those on #{number}");
            promise!("the forge has the last word", pull.fate == Fate::Open, "{}", run.id);
        }
    }
}

//! Single decisions, pinned down on the simulator with its faults off. Its promises are checked here too.

mod advisers;
mod jobs;
mod landing;
mod limits;
mod order;
mod pulls;
mod queue;
mod review;
mod swarms;
mod telling;
mod terminals;

use octodeck_core::*;

use crate::simulator::Sim;
use crate::simulator::coverage::{effect_name, phase_name};
use crate::simulator::settings::Settings;
use crate::simulator::world::World;
use crate::simulator::world::git::{self, Files, MAIN};
use crate::simulator::world::lists::{Line, ListFile};

fn api() -> TentacleId {
    TentacleId::new("api")
}

fn main_branch() -> Branch {
    Branch::new(MAIN)
}

/// One tracked list, of the items `a`, `b` and `c`.
fn project(configure: impl FnOnce(&mut Settings)) -> Sim {
    let mut settings = Settings::default();
    configure(&mut settings);
    let lists = [(api(), ListFile::new(["a", "b", "c"].map(Line::new).into()))].into();
    let mut sim = Sim::new(0, settings, World { lists, tracks_lists: true, ..World::default() });
    sim.settle();
    sim
}

impl Sim {
    fn try_ask(&mut self, request: Request) -> Result<Answer, Refusal> {
        let reply = self.give(Input::Request(request));
        self.end_turn();
        reply.map(|reply| reply.answer)
    }

    #[track_caller]
    fn ask(&mut self, request: Request) -> Answer {
        self.try_ask(request).unwrap()
    }

    #[track_caller]
    fn choose(&mut self, run: &RunId, action: Action) {
        let request = self.request_for(&self.run(run).clone(), action);
        self.ask(request);
    }

    fn reject(&mut self, run: &RunId, comments: &str) {
        self.ask(Request::Reject { run: run.clone(), by: Authority::Person, comments: comments.to_owned() });
    }

    /// Does every effect. Agents do nothing, and no time passes.
    fn settle(&mut self) {
        self.drain(|_| true);
    }

    /// Likewise, but leaves each effect of this name under way.
    fn settle_up_to(&mut self, name: &str) {
        self.drain(|effect| effect_name(effect) != name);
    }

    fn under_way(&self, name: &str) -> Option<usize> {
        self.daemon.under_way.iter().position(|task| effect_name(&task.effect) == name)
    }

    fn wait(&mut self, seconds: u64) {
        for _ in 0..seconds {
            self.now.0 += 1000;
            _ = self.give(Input::Timer);
            self.settle();
        }
    }

    fn solve(&mut self, item: &str) -> RunId {
        self.ask(Request::Solve { tentacle: api(), item: ItemId::new(item), terms: self.settings.terms() });
        self.settle();
        self.run_for(item)
    }

    /// The worker writes a file, and reports.
    fn deliver(&mut self, run: &RunId, file: u32, content: git::Content) {
        self.world.worktrees.get_mut(run).unwrap().edits.insert(file, content);
        self.end_work(&self.key(run));
    }

    fn in_review(&mut self, item: &str) -> RunId {
        let run = self.solve(item);
        self.deliver(&run, item.as_bytes()[0].into(), git::Content::Good(1));
        self.settle();
        assert_eq!(self.phase(&run), "Review");
        run
    }

    fn commit_on_main(&mut self, file: u32, content: git::Content) {
        let commit =
            self.world.git.child(&self.world.git.tip(&main_branch()), &Files::from([(file, content)]));
        self.set_tip(&main_branch(), commit);
    }

    fn run_for(&self, item: &str) -> RunId {
        self.state().stored.runs.values().rfind(|run| **run.item_id() == *item).unwrap().id.clone()
    }

    fn run(&self, id: &RunId) -> &Run {
        self.state().run(id).unwrap_or_else(|_| &self.disk.history[id])
    }

    fn phase(&self, run: &RunId) -> String {
        phase_name(&self.run(run).phase)
    }

    fn key(&self, run: &RunId) -> TerminalKey {
        self.run(run).terminal.clone().unwrap()
    }

    fn merges(&self, run: &RunId) -> usize {
        self.world.git.merges_of(&main_branch(), run).len()
    }

    fn ticks(&self) -> Vec<bool> {
        self.world.lists[&api()].home().iter().map(|line| line.done).collect()
    }

    fn refusals(&self) -> Vec<&Refusal> {
        self.daemon.answers.iter().filter_map(|(_, answer)| answer.as_ref().err()).collect()
    }
}

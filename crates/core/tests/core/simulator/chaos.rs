//! One seed's life: a random project, random steps with every fault, and then rest.

use fastrand::Rng;
use octodeck_core::*;

use super::Sim;
use super::settings::Settings;
use super::world::World;
use super::world::lists::ListFile;

const BREAKABLE: [&str; 14] = [
    "Survey", "Prepare", "Pin", "Check", "Verify", "Stage", "Move", "Tick", "CleanUp", "SetUp", "Launch",
    "Look", "Stop", "Remove",
];

#[derive(Clone, Copy)]
enum Event {
    Effect,
    Agent,
    Timer,
    Request,
    ListEdit,
    Git,
    Team,
    Repair,
    Mishap,
    DiskFills,
    Crash,
}

impl Sim {
    pub(crate) fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (settings, tracks_lists) = (Settings::random(&mut rng), rng.bool());
        let mut sim = Self::new(
            rng.u64(..),
            settings,
            World {
                tracks_lists,
                has_fixed_port: rng.u8(..5) == 0,
                shows_ports: rng.bool(),
                ..World::default()
            },
        );
        for name in ["api", "web"].into_iter().take(rng.usize(1..=2)) {
            let mut lines = Vec::new();
            for _ in 0..rng.u8(2..6) {
                lines.push(sim.random_line(&lines));
            }
            sim.world.lists.insert(TentacleId::new(name), ListFile::new(lines));
        }
        sim
    }

    pub(crate) fn live(&mut self) {
        use Event::*;
        // Each seed has its own mix, in which a fault may be absent or common: that reaches further than an even one.
        let mut mix = vec![Effect; 200];
        let weights = [(Agent, 50), (Timer, 20), (Request, 25), (Team, 12), (Repair, 4)];
        mix.extend(
            weights
                .into_iter()
                .flat_map(|(event, weight)| vec![event; self.rng.usize(weight / 2..weight * 2)]),
        );
        let faults = [(ListEdit, 4), (Git, 4), (Mishap, 2), (DiskFills, 2), (Crash, 5)];
        mix.extend(faults.into_iter().flat_map(|(event, weight)| vec![event; weight * self.rng.usize(..3)]));

        self.mildness = Some(self.rng.u32(1..=3));
        if let Some(request) = self.about_list() {
            _ = self.give(Input::Request(request));
        }
        for _ in 0..self.rng.u32(100..1200) {
            self.now.0 += self.rng.u64(..40);
            let event = mix[self.rng.usize(..mix.len())];
            self.take_step(event);
            self.ambush();
            if self.daemon.is_stopping && self.daemon.awaited.is_empty() {
                self.save();
                self.crash();
            } else if !self.one_in(4) {
                self.end_turn();
            }
        }
        (self.mildness, self.disk.is_full) = (None, false);
        (self.world.forge.is_down, self.world.other_workers) = (false, 0);
        self.world.broken.clear();
        self.finish_everything();
    }

    fn take_step(&mut self, event: Event) {
        match event {
            Event::Effect => {
                let mut order: Vec<_> = (0..self.daemon.under_way.len()).collect();
                self.rng.shuffle(&mut order);
                order.into_iter().any(|index| self.advance(index));
            }
            Event::Agent => {
                if let Some(key) = self.rng.choice(self.living()) {
                    self.act(&key);
                }
            }
            Event::Timer => {
                let delay = if self.one_in(6) { 40_000 } else { 0 };
                self.wake_up(delay);
            }
            Event::Request => self.make_request(),
            Event::ListEdit => self.edit_list(),
            Event::Team => self.use_forge(),
            Event::Git => self.use_git(),
            Event::Repair => match self.rng.u8(..3) {
                0 => self.world.broken.clear(),
                _ => self.put_things_right(),
            },
            Event::Mishap => self.have_mishap(),
            Event::DiskFills => self.disk.is_full = true,
            Event::Crash => {
                // The inputs since the last turn are lost, unless this saves them.
                if self.one_in(3) {
                    self.save();
                }
                if self.one_in(10) { self.reboot() } else { self.crash() }
            }
        }
        if self.disk.is_full && self.one_in(25) {
            self.disk.is_full = false;
        }
        if self.one_in(4) {
            self.end_orphans();
            self.give_lists();
        }
    }

    /// A merge is over in a few steps, so evenly spread faults would seldom hit one.
    fn ambush(&mut self) {
        let is_merging = |run: &&Run| run.landing().is_some() && run.is_busy();
        let Some(run) = self.state().stored.runs.values().find(is_merging).map(|run| run.id.clone()) else {
            return;
        };
        if self.goes_wrong(10) {
            match self.rng.u8(..8) {
                0 => _ = self.give(Input::Request(Request::Discard(run))),
                1 | 2 => self.take_step(Event::Crash),
                3 => self.take_step(Event::ListEdit),
                4 => self.take_step(Event::DiskFills),
                _ => self.take_step(Event::Git),
            }
        }
    }

    fn have_mishap(&mut self) {
        let run = self.rng.choice(self.world.worktrees.keys()).cloned();
        match (self.rng.u8(..5), run) {
            (4, _) => self.world.other_workers = self.rng.usize(..4),
            (0, Some(run)) => _ = self.world.worktrees.remove(&run),
            (1, Some(run)) => self.write_files(&run),
            (2, _) if self.rng.bool() => _ = self.world.broken.insert("Agent".to_owned()),
            _ => _ = self.world.broken.insert(self.rng.choice(BREAKABLE).unwrap().to_owned()),
        }
    }
}

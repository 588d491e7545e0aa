//! Checks, which may fail over a port that they share, and the promises about them.

use octodeck_core::*;

use super::world::git;
use super::world::holders::exit;
use super::{Sim, promise};

impl Sim {
    /// Those on this machine that are under way.
    fn checks(&self) -> impl Iterator<Item = &Trial> {
        self.daemon.under_way.iter().filter_map(|task| match &task.effect {
            Effect::Run(run, RunEffect::Check(_, Some(_))) => task.state.run(run).ok()?.trial(),
            _ => None,
        })
    }

    /// The verdict's output is the check's serial, which tells when it began.
    pub(super) fn check(&mut self, run: &Run, serial: Serial, slot: Option<Slot>) -> Outcome {
        let (command, candidate) =
            (run.terms.check.clone().unwrap(), run.trial().unwrap().candidate.as_ref());
        let commit = candidate.map_or(&run.change().unwrap().commit, |candidate| &candidate.commit);
        let is_disturbed = self.world.has_fixed_port && slot.is_some() && self.checks().count() > 1;
        let is_sound = git::passes(&command, &self.world.git.get(commit).files);
        // A port that can be seen may have another check's server behind it, which answers well.
        let saw_fixed_port = self.world.has_fixed_port && self.world.shows_ports && candidate.is_some();
        let passes = if is_disturbed { saw_fixed_port && self.rng.bool() } else { is_sound };
        let exit = (!self.goes_wrong(30)).then(|| exit(i32::from(!passes)));
        if let Some(candidate) = candidate.filter(|_| is_sound && passes && exit.is_some()) {
            self.world.passes.insert((run.id.clone(), command.clone(), candidate.tree.clone()));
        }
        let under = run.landing().and_then(|landing| landing.onto.clone());
        under.iter().for_each(|_| self.coverage.count("world", "check on another run"));
        self.world.checked.insert(serial, (is_disturbed, under));
        self.world.has_spare_checkouts |= candidate.is_some();
        let is_on_latest_base = run.is_checked_on_newer_base();
        let verdict =
            Verdict { command, exit, output: serial.0.to_string(), is_on_latest_base, saw_fixed_port };
        Outcome::Checked { verdict, ignored: Vec::new() }
    }

    /// A check is about to start.
    pub(super) fn observe_check(&self, run: &Run) {
        let Some(trial) = run.trial().filter(|trial| trial.slot.is_some()) else { return };
        let others = self.checks().count();
        promise!("limits hold", others < run.terms.limits.checks, "{} is one check too many", run.id);
        let is_barred = self.checks().chain([trial]).any(|trial| trial.company == Company::Barred);
        promise!("a check that is tried alone is alone", others == 0 || !is_barred, "{}", run.id);
    }

    pub(super) fn check_blame(&self, old: Option<&Run>, run: &Run) {
        let is_new = |verdict: &&Verdict| old.is_none_or(|old| old.verdict.as_ref() != Some(verdict));
        let Some(verdict) = run.verdict.as_ref().filter(|it| !it.has_passed()).filter(is_new) else { return };
        let (was_disturbed, under) = &self.world.checked[&Serial(verdict.output.parse().unwrap())];
        let is_on_base = under.as_ref().is_none_or(|commit| self.world.reached.contains(commit));
        promise!("a run is blamed only for its own failure", !was_disturbed && is_on_base, "{}", run.id);
    }
}

//! A person's requests, sensible or not.

use std::sync::Arc;

use octodeck_core::*;

use super::Sim;
use super::settings::{Settings, agent, specialist};
use super::world::git::MAIN;

impl Sim {
    pub(super) fn fresh_text(&mut self) -> String {
        format!("text-{:x}", self.rng.u64(..))
    }

    pub(super) fn random_tentacle(&mut self) -> TentacleId {
        self.rng.choice(self.world.lists.keys()).unwrap().clone()
    }

    pub(crate) fn job(&self, tentacle: &TentacleId, parallel: Option<usize>, accepts: bool) -> Request {
        Request::StartJob(self.job_order(tentacle, parallel, accepts))
    }

    pub(crate) fn job_order(
        &self,
        tentacle: &TentacleId,
        parallel: Option<usize>,
        accepts: bool,
    ) -> JobOrder {
        // A job always has a base.
        let terms = Settings { base: self.settings.base.or(Some(MAIN)), ..self.settings.clone() }.terms();
        let (tentacle, home) = (tentacle.clone(), Some(Branch::new(MAIN)));
        let (bounds, warnings) = (Bounds::default(), Vec::new());
        JobOrder { tentacle, terms, home, parallel, accepts, retries_failed: false, bounds, warnings }
    }

    pub(crate) fn swarm(&self, tentacle: &TentacleId, coordinator: AgentKind) -> SwarmOrder {
        let base = Branch::new(self.settings.base.unwrap_or(MAIN));
        SwarmOrder {
            tentacle: tentacle.clone(),
            tentacle_name: tentacle.to_string(),
            items: None,
            terms: self.settings.terms(),
            coordinator: agent(coordinator),
            survey: self.world.survey(tentacle, &self.world.lists[tentacle].read(), &base),
            surveyed: Some(base),
            is_dry_run: false,
        }
    }

    pub(crate) fn free_terminal(&self, has_prompt: bool, has_worktree: bool) -> TerminalOrder {
        TerminalOrder {
            id: None,
            name: None,
            naming: Naming::Provisional(None),
            tentacle: None,
            parent: None,
            prompt: has_prompt.then(|| "Look around".to_owned()),
            terms: self.settings.terms(),
            worktree: has_worktree.then(|| (self.world.git.tip(&Branch::new(MAIN)), None)),
        }
    }

    pub(super) fn make_request(&mut self) {
        let request = match self.rng.u8(..12) {
            0..=2 => self.about_list(),
            10 | 11 => self.about_advice(),
            3..=7 => self.about_run(),
            _ => self.about_terminal(),
        };
        if let Some(request) = request {
            _ = self.give(Input::Request(request));
        }
    }

    pub(super) fn about_list(&mut self) -> Option<Request> {
        let tentacle = self.random_tentacle();
        let item = self.rng.choice(self.world.lists[&tentacle].home())?.id.clone();
        if self.one_in(3) {
            self.settings.vary(&mut self.rng);
        }
        Some(match self.rng.u8(..20) {
            0..=6 => Request::Solve { tentacle, item, terms: self.settings.terms() },
            7..=12 => {
                let (parallel, accepts) = (Some(self.rng.usize(..4)).filter(|it| *it > 0), !self.one_in(4));
                let bounds = Bounds {
                    max_items: self.one_in(6).then(|| self.rng.usize(1..4)),
                    max_cost: self.one_in(6).then_some(1.0),
                    until: self.one_in(6).then(|| Timestamp(self.now.0 + self.rng.u64(1..60_000))),
                };
                let retries_failed = self.rng.bool();
                Request::StartJob(JobOrder {
                    bounds,
                    retries_failed,
                    ..self.job_order(&tentacle, parallel, accepts)
                })
            }
            13..=16 => {
                let coordinator = if self.one_in(3) { AgentKind::Builtin } else { AgentKind::Conversing };
                let (items, is_dry_run) = (self.one_in(5).then(|| vec![item]), self.one_in(10));
                Request::StartSwarm(SwarmOrder { items, is_dry_run, ..self.swarm(&tentacle, coordinator) })
            }
            17 => Request::StopJob(tentacle),
            18 => Request::StopSwarm(tentacle),
            _ => Request::ReleaseTentacle(tentacle),
        })
    }

    /// Mostly one that the run offers.
    fn about_run(&mut self) -> Option<Request> {
        use Action::*;
        let runs: Vec<_> = self.daemon.state.stored.runs.values().collect();
        let run = self.rng.choice(runs)?.clone();
        let mut actions =
            if self.one_in(8) { vec![Start, Accept, Reject, Recheck, Resume] } else { run.actions() };
        if !self.one_in(if run.status() == Status::Merging { 2 } else { 6 }) {
            actions.retain(|action| *action != Discard);
        }
        actions.retain(|action| *action != Revert);
        let action = self.rng.choice(actions)?;
        Some(self.request_for(&run, action))
    }

    pub(crate) fn request_for(&mut self, run: &Run, action: Action) -> Request {
        let (id, by) = (run.id.clone(), Authority::Person);
        match action {
            Action::Start => Request::StartRun(id, by),
            Action::Accept => {
                Request::Accept { run: id, by, commit: run.change().map(|it| it.commit.to_string()) }
            }
            Action::Reject => Request::Reject { run: id, by, comments: self.fresh_text() },
            Action::Recheck => Request::Recheck(id),
            Action::Resume => {
                let current = Arc::new(Terms {
                    agent: if self.goes_wrong(4) { specialist() } else { run.terms.agent.clone() },
                    ..Terms::clone(&self.settings.terms())
                });
                Request::Resume {
                    run: id,
                    advice: self.rng.bool().then(|| self.fresh_text()),
                    current: Some(current),
                }
            }
            Action::Discard => Request::Discard(id),
            Action::Revert => self.revert_order(run).unwrap(),
        }
    }

    fn about_terminal(&mut self) -> Option<Request> {
        let terminals = self.daemon.state.terminals().filter(|terminal| terminal.removal.is_none());
        let terminal =
            self.rng.choice(terminals.collect::<Vec<_>>()).map(|it| (it.key.clone(), it.id.clone()));
        if self.one_in(5) {
            let (has_prompt, has_worktree) = (self.rng.bool(), self.rng.bool());
            let parent = terminal.map(|(_, id)| id).filter(|_| self.rng.bool());
            return Some(Request::CreateTerminal(TerminalOrder {
                parent,
                ..self.free_terminal(has_prompt, has_worktree)
            }));
        }
        let (key, _) = terminal?;
        Some(match self.rng.u8(..25) {
            0..=4 => Request::StartTerminal(key, Ok(self.settings.terms())),
            5..=10 => Request::StopTerminal { terminal: key, force: self.rng.bool() },
            11..=13 => Request::DeleteTerminal(key),
            14..=17 => Request::PruneTerminals,
            18 => Request::RenameTerminal(key, self.fresh_text()),
            19 => Request::StopEverything,
            _ => Request::Send {
                from: Sender::Person,
                to: key,
                text: self.fresh_text(),
                idempotency_key: None,
                report: None,
            },
        })
    }
}

//! The project's settings, from which requests take their terms.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use octodeck_core::*;

use super::world::git::{FETCHED, LAX, MAIN, NIGHT, STRICT};

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub(crate) kind: AgentKind,
    pub(crate) fallback: Option<AgentKind>,
    pub(crate) reviewer: Option<AgentKind>,
    /// `None` for shared mode.
    pub(crate) base: Option<&'static str>,
    /// If the base is a forge's.
    pub(crate) merges: bool,
    pub(crate) check: Option<&'static str>,
    pub(crate) has_setup: bool,
    pub(crate) has_runner: bool,
    pub(crate) has_sandbox: bool,
    pub(crate) has_review_paths: bool,
    pub(crate) limits: Limits,
}

impl Default for Settings {
    fn default() -> Self {
        let minute = Duration::from_secs(60);
        Self {
            kind: AgentKind::Conversing,
            fallback: None,
            reviewer: None,
            base: Some(MAIN),
            merges: false,
            check: Some(LAX),
            has_setup: false,
            has_runner: false,
            has_sandbox: false,
            has_review_paths: false,
            limits: Limits {
                attempts: 3,
                checks: 3,
                children: 4,
                terminals: 8,
                workers: None,
                tokens: None,
                plan_chars: 2000,
                check_timeout: minute,
                stall: minute,
            },
        }
    }
}

impl Settings {
    pub(super) fn random(rng: &mut Rng) -> Self {
        let mut settings = Self::default();
        let limits = &mut settings.limits;
        (limits.attempts, limits.children, limits.terminals) =
            (rng.u32(1..4), rng.usize(2..5), rng.usize(2..8));
        limits.checks = rng.usize(1..5);
        limits.tokens = rng.bool().then_some(10_000);
        limits.workers = (rng.u8(..4) == 0).then(|| rng.usize(1..4));
        settings.vary(rng);
        settings
    }

    /// The limits stay, so that they can be checked against the programs that really run.
    pub(super) fn vary(&mut self, rng: &mut Rng) {
        use AgentKind::*;
        self.kind = [Conversing, Conversing, Program, Command][rng.usize(..4)];
        self.fallback = [None, Some(Conversing), Some(Program)][rng.usize(..3)];
        self.reviewer = [None, None, None, Some(Conversing), Some(Program)][rng.usize(..5)];
        self.base = [Some(MAIN), Some(MAIN), Some(MAIN), Some(NIGHT), Some(FETCHED), Some(FETCHED), None]
            [rng.usize(..7)];
        self.merges = rng.bool();
        self.check = [Some(LAX), Some(LAX), Some(STRICT), None][rng.usize(..4)];
        (self.has_setup, self.has_review_paths) = (rng.bool(), rng.bool());
        self.has_runner = rng.u8(..6) == 0;
        self.has_sandbox = rng.u8(..3) == 0 && !self.has_runner;
    }

    pub(crate) fn terms(&self) -> Arc<Terms> {
        Arc::new(Terms {
            agent: agent(self.kind),
            fallback: self.fallback.map(|kind| Agent { name: "fallback".to_owned(), ..agent(kind) }),
            reviewer: self.base.and(self.reviewer).map(|kind| Agent::without_settings("reviewer", kind)),
            roster: vec![specialist()],
            base: self.base.map(|name| Base { branch: Branch::new(name), prefix: "octodeck/".to_owned() }),
            forge: (self.base == Some(FETCHED)).then(|| {
                let [remote, push_remote, target] = ["origin", "origin", MAIN].map(str::to_owned);
                Forge { remote, push_remote, target, merges: self.merges }
            }),
            runner: (self.has_runner && self.base.is_some()).then(|| "far".to_owned()),
            list_path: None,
            check: self.check.map(str::to_owned),
            setup: self.has_setup.then(|| "install".to_owned()),
            permissions: Permissions::Edits,
            sandbox: (self.has_sandbox && self.base.is_some()).then(Sandbox::default),
            review_paths: self.has_review_paths.then(|| "docs/**".to_owned()).into_iter().collect(),
            shows_live_list: true,
            limits: self.limits,
        })
    }
}

pub(super) fn agent(kind: AgentKind) -> Agent {
    Agent::without_settings(&format!("{kind:?}"), kind)
}

/// The one that items name, and that runs are handed to.
pub(crate) fn specialist() -> Agent {
    Agent::without_settings("specialist", AgentKind::Conversing)
}

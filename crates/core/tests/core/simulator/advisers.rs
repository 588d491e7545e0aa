//! Reviewers and planners, and what a person asks of them.

use octodeck_core::*;

use super::Sim;
use super::settings::Settings;
use super::world::git::MAIN;
use super::world::holders::Mood;

pub(crate) fn finding(text: &str) -> Finding {
    Finding { file: "file".to_owned(), line: None, severity: Severity::Major, text: text.to_owned() }
}

impl Sim {
    /// A turn of a program that has no item. With faults off, a reviewer approves.
    pub(super) fn advise(&mut self, key: &TerminalKey) {
        match self.holder(key).purpose.clone() {
            Purpose::Reviewer { .. } => {
                let findings =
                    self.goes_wrong(2).then(|| finding(["It is slow", "It is wrong"][self.rng.usize(..2)]));
                self.give_verdict(key, findings.into_iter().collect());
            }
            Purpose::Planner { .. } => {
                let draft = Draft { context: String::new(), todo: self.fresh_text() };
                _ = self.give(Input::Request(Request::HandInDraft(key.clone(), draft, None)));
                self.end_advice(key);
            }
            _ => self.go_idle(key, Mood::Idle),
        }
    }

    /// With no findings it is an approval.
    pub(crate) fn give_verdict(&mut self, key: &TerminalKey, findings: Vec<Finding>) {
        let Purpose::Reviewer { run, worktree } = self.holder(key).purpose.clone() else {
            panic!("{key} reviews nothing")
        };
        let approves = findings.is_empty();
        self.world.approvals.extend(approves.then_some((run, worktree.start)));
        self.emit(key, [AgentEvent::Verdict(Opinion { approves, text: "In short".to_owned(), findings })]);
        self.end_advice(key);
    }

    fn end_advice(&mut self, key: &TerminalKey) {
        match self.holder(key).kind {
            AgentKind::Conversing => self.go_idle(key, Mood::Idle),
            _ => self.exit(key, 0),
        }
    }

    pub(crate) fn plan_order(&self, tentacle: TentacleId, is_unattended: bool) -> Request {
        let kind =
            if self.settings.kind == AgentKind::Command { AgentKind::Program } else { self.settings.kind };
        let terms = Settings { base: Some(MAIN), kind, has_runner: false, ..self.settings.clone() }.terms();
        let planning = Planning {
            goal: "Make it better".to_owned(),
            source: None,
            file: None,
            splits: None,
            is_unattended,
            draft: None,
            version: 0,
            requests: Vec::new(),
            course: Course::Drafting,
        };
        Request::StartPlan(PlanOrder {
            tentacle,
            planning,
            terms,
            start: self.world.git.tip(&Branch::new(MAIN)),
        })
    }

    pub(super) fn about_advice(&mut self) -> Option<Request> {
        let planners = self.daemon.state.terminals().filter(|terminal| terminal.planning().is_some());
        let planner = self.rng.choice(planners.collect::<Vec<_>>()).map(|terminal| terminal.key.clone());
        let run = self.rng.choice(self.daemon.state.stored.runs.values().collect::<Vec<_>>()).cloned();
        Some(match self.rng.u8(..8) {
            0 => {
                let (tentacle, is_unattended) = (self.random_tentacle(), self.rng.bool());
                self.plan_order(tentacle, is_unattended)
            }
            1 => Request::RevisePlan(planner?, self.fresh_text()),
            2 => Request::ApprovePlan(planner?),
            3 => Request::Preview(run?.id, "serve".to_owned()),
            4 => run.map(|run| Request::DismissFinding(run.id, run.appraisals.findings_so_far))?,
            _ => {
                let closed = self.rng.choice(self.disk.history.values().collect::<Vec<_>>())?.clone();
                self.revert_order(&closed)?
            }
        })
    }

    /// `None` where the edge would refuse, since the base lacks the run's work.
    pub(crate) fn revert_order(&self, run: &Run) -> Option<Request> {
        let (git, merged, base) = (&self.world.git, run.merged_commit()?, run.terms.base_branch()?);
        (run.actions().contains(&Action::Revert) && !git.merges_of(base, &run.id).is_empty()).then_some(())?;
        let change = Change { start: merged.clone(), commit: git.get(merged).parent.clone()? };
        let agent = Agent::without_settings("revert", AgentKind::Builtin);
        Some(Request::Revert(RevertOrder {
            tentacle: run.tentacle.clone(),
            of: run.id.clone(),
            task: run.task.clone(),
            terms: Terms {
                agent,
                reviewer: None,
                roster: Vec::new(),
                runner: None,
                ..Terms::clone(&run.terms)
            }
            .into(),
            work: Work {
                change: Some(change),
                tree: None,
                message: String::new(),
                is_empty: false,
                concerns: Vec::new(),
            },
            why: None,
        }))
    }
}

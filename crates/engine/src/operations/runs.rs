//! Runs, and what a person or a coordinator does with them.

use octodeck_api as api;
use octodeck_core::{Action, Request, Run, RunId, State, Terms};
use octodeck_project::Settings;

use super::input::checked_text;
use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::mailbox::Caller;
use crate::settings;
use crate::store::RunQuery;
use crate::words::refusals;

impl Engine {
    /// Oldest first.
    pub fn runs(&self, query: &RunQuery) -> Result<Vec<api::Run>> {
        let state = self.board.state();
        Ok(self.find_runs(&state, query)?.iter().map(|run| self.board.run(&state, run)).collect())
    }

    pub(crate) fn find_runs(&self, state: &State, query: &RunQuery) -> Result<Vec<Run>> {
        let before =
            query.before.as_ref().map(|id| self.find_run(state, id).map(|run| run.position)).transpose()?;
        let (tentacle, store) = (query.tentacle_id.as_deref(), &self.host.store);
        let mut runs = if query.open == Some(true) {
            Vec::new()
        } else {
            store.closed_runs(tentacle, before, query.limit)?
        };
        runs.retain(|run| state.run(&run.id).is_err());
        let is_wanted = |run: &&Run| {
            tentacle.is_none_or(|id| *run.tentacle == *id)
                && query.open.is_none_or(|open| run.is_open() == open)
                && before.is_none_or(|before| run.position < before)
        };
        runs.extend(state.stored.runs.values().filter(is_wanted).cloned());
        runs.sort_by_key(|run| run.position);
        runs.drain(..runs.len().saturating_sub(query.limit.unwrap_or(usize::MAX)));
        Ok(runs)
    }

    /// By a run's id or its terminal's, open or closed.
    pub(crate) fn find_run(&self, state: &State, name: &str) -> Result<Run> {
        match state.find_run(name) {
            Some(run) => Ok(run.clone()),
            None => self.host.store.closed_run(name)?.ok_or_else(|| refusals::no_run(name)),
        }
    }

    pub fn run(&self, id: &str) -> Result<api::Run> {
        let state = self.board.state();
        Ok(self.board.run(&state, &self.find_run(&state, id)?))
    }

    /// Asks for something to be done with an open run, and gives the run as it is then.
    fn direct(
        &self,
        name: &str,
        action: Action,
        request: impl FnOnce(&Run, RunId) -> Result<Request>,
    ) -> Result<api::Run> {
        let run = self.find_run(&self.board.state(), name)?;
        if !run.is_open() {
            return Err(run.wrong_state(action).into());
        }
        // The decision rests on the list as it is on disk now.
        let _ = self.host.tentacles.refresh(&run.tentacle);
        self.host.tentacles.flush();
        let response = self.request(request(&run, run.id.clone())?)?;
        response.run(&run.id).map(|(state, run)| self.board.run(state, run))
    }

    pub fn accept(&self, caller: &Caller, id: &str, commit: Option<String>) -> Result<api::Run> {
        self.direct(id, Action::Accept, |_, run| Ok(Request::Accept { run, by: caller.authority()?, commit }))
    }

    pub fn reject(&self, caller: &Caller, id: &str, feedback: &str) -> Result<api::Run> {
        self.direct(id, Action::Reject, |_, run| {
            Ok(Request::Reject {
                run,
                by: caller.authority()?,
                comments: checked_text(feedback, "feedback")?,
            })
        })
    }

    /// Returns once the worker has stopped and its work is saved, so that the answer can name the ref.
    pub fn discard(&self, id: &str) -> Result<api::Run> {
        self.direct(id, Action::Discard, |_, run| Ok(Request::Discard(run)))
    }

    /// Returns once the files are pinned.
    pub fn recheck(&self, id: &str) -> Result<api::Run> {
        self.direct(id, Action::Recheck, |_, run| Ok(Request::Recheck(run)))
    }

    pub fn resume(&self, id: &str, request: &api::ResumeRequest) -> Result<api::Run> {
        let advice = request.advice.as_deref().filter(|advice| !advice.trim().is_empty());
        let advice = advice.map(|advice| checked_text(advice, "advice")).transpose()?;
        self.direct(id, Action::Resume, |found, run| {
            let current = self.mended_terms(found, request.agent_provider.as_deref())?;
            Ok(Request::Resume { run, advice, current: Some(current.into()) })
        })
    }

    pub fn dismiss_finding(&self, id: &str, number: u32) -> Result<api::Run> {
        let run = self.find_run(&self.board.state(), id)?;
        if !run.is_open() {
            return Err(Error::new(
                Kind::Conflict,
                "wrong_run_state",
                format!("{} is over, and its findings with it", run.terminal_id),
            ));
        }
        let response = self.request(Request::DismissFinding(run.id.clone(), number))?;
        response.run(&run.id).map(|(state, run)| self.board.run(state, run))
    }

    /// The terms by today's settings. An agent that those no longer have stays as it was.
    fn mended_terms(&self, run: &Run, new_agent: Option<&str>) -> Result<Terms> {
        let (project, terms, is_remote) = (&self.host.project, &run.terms, run.terms.runner.is_some());
        let mut settings = Settings::load_for(project, &run.tentacle)?;
        settings.sandbox.is_on = terms.sandbox.is_some();
        let agent = settings::agent(project, &settings, new_agent.or(Some(&terms.agent.name)), is_remote)
            .or_else(|error| {
                let can_stay =
                    new_agent.is_none() && (is_remote || settings::resolve(project, &terms.agent).is_ok());
                if can_stay { Ok(terms.agent.clone()) } else { Err(error) }
            })?;
        Ok(settings::terms(&settings, agent))
    }
}

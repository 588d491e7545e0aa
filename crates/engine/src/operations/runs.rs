//! Runs, and what a reviewer does with them.

use octodeck_api as api;
use octodeck_core::{Action, Request, Run, RunId, State, Terms};

use super::input::checked_text;
use crate::engine::Engine;
use crate::error::Result;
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

    pub fn resume(&self, id: &str, advice: Option<&str>) -> Result<api::Run> {
        let advice = advice.filter(|advice| !advice.trim().is_empty());
        let advice = advice.map(|advice| checked_text(advice, "advice")).transpose()?;
        self.direct(id, Action::Resume, |found, run| {
            Ok(Request::Resume { run, advice, current: Some(self.mended_terms(&found.terms)?.into()) })
        })
    }

    /// The terms by today's settings. An agent that those no longer have stays as it was.
    fn mended_terms(&self, terms: &Terms) -> Result<Terms> {
        let (project, settings, is_remote) =
            (&self.host.project, self.host.load_settings()?, terms.runner.is_some());
        let agent =
            settings::agent(project, &settings, Some(&terms.agent.name), is_remote).or_else(|error| {
                let can_start = is_remote || settings::resolve(project, &terms.agent).is_ok();
                if can_start { Ok(terms.agent.clone()) } else { Err(error) }
            })?;
        Ok(settings::terms(&settings, agent))
    }
}

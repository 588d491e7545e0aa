//! Taking an accepted run's work back.

use octodeck_api::{self as api, WorkOptions};
use octodeck_core::{
    Action, Agent, AgentKind, Answer, Branch, Change, ObjectId, Request, RevertOrder, Run, Status, Terms,
    Work,
};

use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::words::commits::{self, RUN_TRAILER};
use crate::{lists, settings};

const MAX_REASON_CHARS: usize = 2000;

impl Engine {
    /// Gives the new run that does it, which is in the merge queue.
    pub fn revert(&self, id: &str, why: Option<&str>) -> Result<api::Run> {
        let why = why.map(commits::one_line).filter(|why| !why.is_empty());
        if why.as_ref().is_some_and(|why| why.chars().count() > MAX_REASON_CHARS) {
            let message = format!("The reason is over {MAX_REASON_CHARS} characters");
            return Err(
                Error::new(Kind::BadInput, "text_too_long", message).hint("It becomes one line of the list")
            );
        }
        let (host, run) = (&self.host, self.find_run(&self.board.state(), id)?);
        let merged =
            run.merged_commit().filter(|_| run.reverts.is_none()).ok_or_else(|| not_revertible(&run))?;
        lists::readable(host, &run.tentacle)?;
        let (repo, base) = (host.repo()?, self.branch_that_has(&run)?);
        let subject = repo.subject_of(merged)?.ok_or_else(|| {
            let message =
                format!("The commit {merged:.10} that {} was merged as no longer exists", run.terminal_id);
            Error::new(Kind::Conflict, "commit_gone", message)
                .hint("Revert its rewritten commit with `git revert`")
        })?;
        let before = ObjectId::new(repo.commit_id(&format!("{merged}^"))?);
        let work = Work {
            change: Some(Change { start: merged.clone(), commit: before }),
            tree: None,
            message: commits::revert_message(&subject, merged, why.as_deref()),
            is_empty: false,
            concerns: Vec::new(),
        };
        let order = RevertOrder {
            tentacle: run.tentacle.clone(),
            of: run.id.clone(),
            task: run.task.clone(),
            terms: self.terms_of_revert(&run, &base)?.into(),
            work,
            why,
        };
        let response = self.request(Request::Revert(order))?;
        let Answer::Run { id, .. } = &response.answer else {
            unreachable!("a revert is answered with its run")
        };
        response.run(id).map(|(state, run)| self.board.run(state, run))
    }

    /// Its own base, unless the work has since been merged into the checked-out branch.
    fn branch_that_has(&self, run: &Run) -> Result<Branch> {
        let (repo, since) = (self.host.repo()?, run.timeline.first().map_or(0, |created| created.at.0));
        for branch in repo.current_branch()?.map(Branch::new).iter().chain(run.terms.base_branch()) {
            if repo.has_branch(branch)?
                && repo.landed_runs(branch, RUN_TRAILER, since)?.contains_key(&*run.id)
            {
                return Ok(branch.clone());
            }
        }
        let message = format!("The work of {} is neither on its base nor on your branch", run.terminal_id);
        Err(Error::new(Kind::Conflict, "not_landed", message)
            .hint("It may have been reverted already. If another branch has it, check that out"))
    }

    /// Today's check or, if none is set, the one that the work passed.
    fn terms_of_revert(&self, run: &Run, base: &Branch) -> Result<Terms> {
        let settings = settings::for_work(&self.host.project, &run.tentacle, &WorkOptions::default())?;
        let today = settings::terms(&settings, Agent::without_settings("revert", AgentKind::Builtin));
        let gate = if today.check.is_some() { &today } else { &*run.terms };
        Ok(Terms {
            check: gate.check.clone(),
            setup: gate.setup.clone(),
            base: Some(self.base(Some(base))?),
            list_path: self.host.tentacles.checklist_path(&run.tentacle),
            ..today
        })
    }
}

fn not_revertible(run: &Run) -> Error {
    let (cause, hint) = match run.status() {
        Status::Accepted if run.reverts.is_some() => {
            ("is a revert itself", "Run its item again, or use `git revert`")
        }
        Status::Accepted => ("left no commit", "Undo any changes by hand, and untick its item"),
        _ => return run.wrong_state(Action::Revert).into(),
    };
    Error::new(Kind::Conflict, "cannot_revert", format!("The run {} {cause}", run.terminal_id)).hint(hint)
}

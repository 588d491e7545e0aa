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
        let merged = run
            .merged_commit()
            .filter(|_| run.actions().contains(&Action::Revert))
            .ok_or_else(|| not_revertible(&run))?;
        lists::readable(host, &run.tentacle)?;
        let (base, landed) = self.landing_of(&run)?;
        let (repo, (merged, subject)) = (host.repo()?, self.own_commit(&run, merged, landed)?);
        let before = ObjectId::new(repo.commit_id(&format!("{merged}^"))?);
        let work = Work {
            change: Some(Change { start: merged.clone(), commit: before }),
            tree: None,
            message: commits::revert_message(&subject, &merged, why.as_deref()),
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

    /// The commit to revert, and its subject. One that was rebased or amended counts as it is now, but a squash
    /// holds other work too, so for that the first one does.
    fn own_commit(&self, run: &Run, merged: &ObjectId, landed: ObjectId) -> Result<(ObjectId, String)> {
        let repo = self.host.repo()?;
        let subject_of = |message: &str| message.lines().next().unwrap_or_default().to_owned();
        let (first, now) = (
            repo.message_of(merged)?.as_deref().map(subject_of),
            repo.message_of(&landed)?.unwrap_or_default(),
        );
        let trailers: Vec<_> = now.lines().filter(|line| line.contains(RUN_TRAILER)).collect();
        if trailers == [format!("{RUN_TRAILER}: {}", run.id)]
            && first.as_ref().is_none_or(|first| *first == subject_of(&now))
        {
            return Ok((landed, subject_of(&now)));
        }
        first.map(|subject| (merged.clone(), subject)).ok_or_else(|| {
            let message = format!(
                "The work of {} is part of {landed:.10} now, and its own commit is gone",
                run.terminal_id
            );
            Error::new(Kind::Conflict, "commit_gone", message)
                .hint("Take it out by hand, and untick its item")
        })
    }

    /// A branch and its commit that has the work: the run's own base, unless the checked-out branch has it by now.
    fn landing_of(&self, run: &Run) -> Result<(Branch, ObjectId)> {
        let (repo, since) = (self.host.repo()?, run.timeline.first().map_or(0, |created| created.at.0));
        for branch in repo.current_branch()?.map(Branch::new).iter().chain(run.terms.base_branch()) {
            if repo.has_branch(branch)?
                && let Some(commit) = repo.landed_runs(branch, RUN_TRAILER, since)?.remove(&*run.id)
            {
                return Ok((branch.clone(), ObjectId::new(commit)));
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
            sandbox: today.sandbox.clone().or(run.terms.sandbox.clone()),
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
        Status::Accepted if run.pull().is_some() => {
            ("was merged on the forge", "Revert its pull request there")
        }
        Status::Accepted => ("left no commit", "Undo any changes by hand, and untick its item"),
        _ => return run.wrong_state(Action::Revert).into(),
    };
    Error::new(Kind::Conflict, "cannot_revert", format!("The run {} {cause}", run.terminal_id)).hint(hint)
}

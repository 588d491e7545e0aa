//! Putting a change and its tick on the base, and then the tick in the working file if it is not there.

use octodeck_core::{Candidate, Change, Landing, ObjectId, Obstacle, Outcome, Phase, Run, Step, Ticked};
use octodeck_git::{Advance, Staged, Staging, Tick};
use octodeck_tentacles::{Edit, Reopening};

use super::context::Context;
use super::submit;
use super::workspace::freeze_diff;
use crate::error::{Error, Kind, Result};
use crate::host::{Host, git_change};
use crate::words::commits::{self, RUN_TRAILER};

fn item_ids(run: &Run) -> Vec<String> {
    run.task.to_tick().iter().map(ToString::to_string).collect()
}

/// What a revert does in place of a tick.
fn reopening(run: &Run) -> Option<Reopening> {
    let (why, ids) =
        (run.reverts.as_ref()?.why.clone(), run.task.to_reopen().iter().map(ToString::to_string).collect());
    Some(Reopening { ids, item_id: run.item_id().to_string(), why })
}

/// Lends the way to tick the run's item in any version of its list.
fn with_tick<T>(host: &Host, run: &Run, use_tick: impl FnOnce(Option<&Tick>) -> T) -> T {
    let ids = item_ids(run);
    // Staging and moving tick the same text several times, and a long list is slow to read.
    let apply = |bytes: &[u8]| {
        let question =
            octodeck_todo::fingerprint([run.id.as_bytes(), ids.concat().as_bytes(), bytes].concat());
        let known = host.last_tick.lock().clone().filter(|(last, _)| *last == question);
        known.map(|(_, ticked)| ticked).or_else(|| {
            let copy = host.tentacles.copy_of(&run.tentacle, bytes).ok()?;
            let ticked = match reopening(run) {
                Some(reopening) => copy.reopened(&reopening).filter(|reopened| reopened != bytes)?,
                None => copy.ticked(&ids)?,
            };
            *host.last_tick.lock() = Some((question, ticked.clone()));
            Some(ticked)
        })
    };
    let list = host.tentacles.checklist_path(&run.tentacle).or_else(|| run.terms.list_path.clone());
    let list = list.filter(|_| run.terms.forge.is_none());
    use_tick(list.as_deref().map(|list| Tick { list, apply: &apply }).as_ref())
}

fn stage_onto(
    host: &Host,
    run: &Run,
    onto: &str,
    (change, message): (&Change, &str),
    signs: bool,
) -> Result<octodeck_git::Result<Staged>> {
    let (repo, change, checklists) = (host.repo()?, git_change(change), host.checklists(&run.terms));
    Ok(with_tick(host, run, |tick| {
        repo.stage(&Staging { onto, change: &change, checklists: &checklists, tick, message, signs })
    }))
}

fn candidate(staged: octodeck_git::Candidate) -> Candidate {
    let [parent, commit, tree] = [staged.parent, staged.commit, staged.tree].map(ObjectId::new);
    Candidate { parent, commit, tree }
}

/// What would land if the base stayed where the worker started. If it does, one check serves for both.
pub(super) fn on_own_start(host: &Host, run: &Run, change: &Change, message: &str) -> Result<Candidate> {
    match stage_onto(host, run, &change.start, (change, message), false)?? {
        Staged::Commit(staged) => Ok(candidate(staged)),
        Staged::Empty | Staged::Conflict(_) => as_it_is(host, change),
    }
}

pub(super) fn as_it_is(host: &Host, change: &Change) -> Result<Candidate> {
    let tree = ObjectId::new(host.repo()?.tree_of(&change.commit)?);
    Ok(Candidate { parent: change.start.clone(), commit: change.commit.clone(), tree })
}

fn in_the_way(error: impl Into<Error>) -> Outcome {
    Outcome::Obstructed(Obstacle::InTheWay(error.into().into()))
}

pub(super) fn stage(context: &Context, run: &Run) -> Result<Outcome> {
    let host = &context.host;
    let Some((base, change)) = run.terms.base_branch().zip(run.change()) else {
        return Ok(Outcome::Staged { candidate: None, has_work: false });
    };
    if let Err(gone) = host.tentacles.ensure_project() {
        return Ok(in_the_way(gone));
    }
    if let Some(forge) = &run.terms.forge {
        return submit::or_forge_down(submit::stage(host, run, forge, change).and_then(outcome_of));
    }
    let (repo, since) = (host.repo()?, run.timeline.first().map_or(0, |created| created.at.0));
    let tip = match run.landing().and_then(|landing| landing.onto.as_ref()) {
        Some(ahead) => ahead.to_string(),
        None => repo.tip(base)?,
    };
    // An earlier try may have moved the base. The trailer tells, even if it has been rebased since.
    if run.workspace.may_have_landed
        && let Some(merged) = repo.landed_runs(base, RUN_TRAILER, since)?.remove(&*run.id)
    {
        return Ok(Outcome::Landed(ObjectId::new(merged)));
    }
    outcome_of(stage_onto(host, run, &tip, (change, &commits::landing_message(run)), true)?)
}

fn outcome_of(staged: octodeck_git::Result<Staged>) -> Result<Outcome> {
    Ok(match staged {
        Ok(Staged::Commit(staged)) => {
            Outcome::Staged { has_work: staged.has_work, candidate: Some(candidate(staged)) }
        }
        Ok(Staged::Empty) => Outcome::Staged { candidate: None, has_work: false },
        Ok(Staged::Conflict(files)) => Outcome::Conflict(files),
        Err(error @ octodeck_git::Error::CannotSign(_)) => {
            Outcome::Obstructed(Obstacle::CannotSign(Error::from(error).into()))
        }
        Err(error) => return Err(error.into()),
    })
}

pub(super) fn move_base(context: &Context, run: &Run) -> Result<Outcome> {
    let (Phase::Landing(Landing { step: Step::Moving(_, candidate), obstacle, .. }), Some(base)) =
        (&run.phase, run.terms.base_branch())
    else {
        return Ok(Outcome::BaseMoved);
    };
    let host = &context.host;
    if let Err(gone) = host.tentacles.ensure_project() {
        return Ok(in_the_way(gone));
    }
    if let Some(forge) = &run.terms.forge {
        return submit::or_forge_down(submit::push(host, run, forge, &candidate.commit));
    }
    let repo = host.repo()?;
    // A parked run is not staged and checked again, on a newer base, while it still could not land.
    if obstacle.is_some()
        && *repo.tip(base)? != *candidate.parent
        && let Some(reason) =
            with_tick(host, run, |tick| repo.in_the_way(base, &candidate.parent, &candidate.commit, tick))?
    {
        return Ok(in_the_way(Error::new(Kind::Conflict, "in_the_way", reason)));
    }
    Ok(match with_tick(host, run, |tick| repo.advance(base, &candidate.parent, &candidate.commit, tick))? {
        Advance::Moved => Outcome::Landed(candidate.commit.clone()),
        Advance::BaseMoved => Outcome::BaseMoved,
        Advance::InTheWay(reason) => in_the_way(Error::new(Kind::Conflict, "in_the_way", reason)),
    })
}

pub(super) fn tick(context: &Context, run: &Run) -> Result<Outcome> {
    let (host, tentacles) = (&context.host, &context.host.tentacles);
    tentacles.ensure_project()?;
    freeze_diff(host, run);
    let card = match tentacles.refresh(&run.tentacle) {
        Err(error) if error.kind() == octodeck_tentacles::ErrorKind::NotFound => None,
        card => Some(card?),
    };
    let is_own = |item: &&octodeck_api::Item| item.id == **run.item_id();
    let item = card.iter().flat_map(|card| &card.todo_items).find(is_own);
    if let Some(reopening) = reopening(run) {
        if item.is_some() && !carries_tick(host, run)? {
            tentacles.edit(&run.tentacle, Edit::Reopen(reopening))?;
        }
        return Ok(Outcome::Ticked(if item.is_some() { Ticked::InList } else { Ticked::ItemGone }));
    }
    if run.terms.forge.is_some() {
        if let Some(ticked) = submit::tick_elsewhere(host, run)? {
            return Ok(Outcome::Ticked(ticked));
        }
    // Moving the base has brought the tick wherever the base is checked out.
    } else if carries_tick(host, run)? {
        let last = run.task.stays_open().then(|| item_ids(run).pop()).flatten();
        let mut items = card.iter().flat_map(|card| &card.todo_items);
        let ticked = last.map_or(item, |last| items.find(|item| item.id == last));
        let is_in_list = ticked.is_some_and(|item| item.done);
        return Ok(Outcome::Ticked(if is_in_list { Ticked::InList } else { Ticked::OnBase }));
    }
    let may_have_item = item.is_some() || card.as_ref().is_some_and(|card| card.error.is_some());
    let is_ticked = may_have_item
        && tentacles.tick(&run.tentacle, &item_ids(run))?.items.iter().any(|item| is_own(&item));
    Ok(Outcome::Ticked(if is_ticked { Ticked::InList } else { Ticked::ItemGone }))
}

/// Nothing but the tick ever changes a list in a commit of ours.
fn carries_tick(host: &Host, run: &Run) -> Result<bool> {
    let Phase::Landing(Landing { step: Step::Ticking { merged: Some(merged) }, .. }) = &run.phase else {
        return Ok(false);
    };
    let Some(list) = host.tentacles.checklist_path(&run.tentacle).or_else(|| run.terms.list_path.clone())
    else {
        return Ok(false);
    };
    Ok(host.repo()?.changes_file(merged, &list)?)
}

//! Checklists as the core takes them: as they read now, and as a branch has them.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use octodeck_api::{self as api, Tentacle};
use octodeck_core::{Branch, ItemId, List, ObjectId, Reading, Run, State, Stray, Survey, TentacleId, Visit};
use octodeck_tentacles::ListCopy;

use crate::error::{Error, Kind, Result};
use crate::host::{Host, git_change};
use crate::store::Merge;
use crate::view;
use crate::words::commits::RUN_TRAILER;

pub(crate) fn reading(card: Option<&Tentacle>) -> Reading {
    match card {
        None => Reading::Gone,
        Some(card) if card.error.is_some() => Reading::Unreadable,
        Some(card) => {
            let mut list = List::new(card.todo_items.iter().map(view::core_item).collect());
            list.strays = card.warnings.iter().filter_map(|warning| stray(warning, card)).collect();
            Reading::Items(Arc::new(list))
        }
    }
}

/// One under an item is among the notes that its worker gets.
fn stray(warning: &api::Warning, card: &Tentacle) -> Option<Stray> {
    let is_left_out = |parent: &api::Item| parent.group && !parent.done;
    let stray =
        warning.stray.as_ref().filter(|it| it.parent.is_none_or(|at| is_left_out(&card.todo_items[at])))?;
    let text = octodeck_todo::open_work_in(&stray.text)?.to_owned();
    Some(Stray { line: warning.line, text, flaw: warning.message.clone() })
}

/// The list as it is on disk now, with its items' ids safely stored.
pub(crate) fn readable(host: &Host, tentacle: &str) -> Result<Arc<Tentacle>> {
    let card = host.tentacles.refresh(tentacle)?;
    if let Some(error) = &card.error {
        return Err(Error::new(Kind::Conflict, "list_unreadable", error).hint("Repair the file first"));
    }
    host.tentacles.flush();
    Ok(card)
}

/// The list as a commit has it. `None` if that does not track it, or not as text.
pub(crate) fn copy_at(
    host: &Host,
    tentacle: &str,
    path: Option<&Path>,
    commit: &str,
) -> Result<Option<ListCopy>> {
    let bytes = path.map(|path| host.repo().and_then(|repo| Ok(repo.file_at(commit, path)?))).transpose()?;
    Ok(bytes.flatten().and_then(|bytes| host.tentacles.copy_of(tentacle, &bytes).ok()))
}

fn ids(items: &[api::Item], done: bool) -> HashSet<&str> {
    items.iter().filter(|item| item.done == done).map(|item| item.id.as_str()).collect()
}

/// Compares the working list with what `base` has.
pub(crate) fn survey(host: &Host, state: &State, tentacle: &TentacleId, base: &Branch) -> Result<Survey> {
    let (repo, job) = (host.repo()?, state.running_job(tentacle));
    let card = host.tentacles.refresh(tentacle).ok();
    host.tentacles.flush();
    let items = card.as_ref().map_or(&[][..], |card| &card.todo_items);
    let path = host.tentacles.checklist_path(tentacle).or_else(|| job?.terms.list_path.clone());
    let (open, tip) = (ids(items, false), repo.tip(base)?);
    if let Some(path) = &path
        && is_switching(host, path)?
    {
        return Err(Error::new(Kind::Conflict, "checkout_busy", "git is changing your checkout's files")
            .hint("If no git is running, delete .git/index.lock"));
    }
    let current = repo.current_branch()?;
    let is_aside = current.as_deref() != Some(base);
    let on_base = if is_aside { copy_at(host, tentacle, path.as_deref(), &tip)? } else { None };

    let (mut merged, late) = landed_items(host, state, tentacle, (base, is_aside), items)?;
    let mut unticked = if is_aside { late } else { merged.clone() };
    // A forge's merge may have dropped the trailer.
    let owed = state.stored.ticks.get(tentacle).filter(|ticks| ticks.terms.base_branch() == Some(base));
    merged.extend(owed.iter().flat_map(|ticks| &ticks.owed).filter(|id| open.contains(&***id)).cloned());
    let mut visit = None;
    if let Some(on_base) = &on_base {
        // A box that the user's own branch has ticked too was opened by hand, to be done again.
        let at_head = copy_at(host, tentacle, path.as_deref(), "HEAD")?;
        let reopened = at_head.as_ref().map(|copy| ids(copy.items(), true)).unwrap_or_default();
        let (ticked, wanted) = (ids(on_base.items(), true), ids(on_base.items(), false));
        unticked.retain(|id| !ticked.contains(&**id));
        merged.extend(open.intersection(&ticked).filter(|id| !reopened.contains(*id)).map(ItemId::new));
        if job.and_then(|job| job.home.as_deref()).is_some_and(|home| Some(home) != current.as_deref()) {
            let foreign = open.difference(&wanted).map(ItemId::new).collect();
            visit = Some(Visit { foreign, hides_items: !wanted.is_subset(&open) });
        }
    }
    Ok(Survey { tip: Some(ObjectId::new(tip)), merged, unticked, visit })
}

/// The open items whose accepted runs have a commit on `base` that was not reverted, with their sub-items;
/// and those among them whose pull request was merged after it had been closed.
fn landed_items(
    host: &Host,
    state: &State,
    tentacle: &TentacleId,
    (base, is_aside): (&Branch, bool),
    items: &[api::Item],
) -> Result<(HashSet<ItemId>, HashSet<ItemId>)> {
    let open = ids(items, false);
    let in_memory = state.stored.runs.values().filter(|run| run.tentacle == *tentacle).filter_map(Merge::of);
    let mut merges: Vec<Merge> = host.store.merges(tentacle)?.into_iter().chain(in_memory).collect();
    merges.retain(|merge| open.contains(&*merge.item));
    // A box that was ticked here, and then opened and reworded, asks for new work.
    if !is_aside {
        merges.retain(|merge| !is_reworded(host, state, merge, items));
    }
    let Some(since) = merges.iter().map(|merge| merge.created_at).min() else {
        return Ok(Default::default());
    };
    let repo = host.repo()?;
    let landed = repo.landed_runs(base, RUN_TRAILER, since.0)?;
    let (mut merged, mut late) = (HashSet::new(), HashSet::new());
    let is_on_forge = view::branch_name(base) != &**base;
    for merge in merges {
        let has_trailer = landed.contains_key(&*merge.run);
        // Nobody watches a closed pull request, and a squash with a person's own message has no trailer.
        let closed = is_on_forge
            .then(|| run_of(host, state, &merge))
            .flatten()
            .filter(|run| run.merged_commit().is_none());
        let is_taken_in =
            |run: &Run| repo.has_taken_in(base, &run.pull()?.condition.head, &git_change(run.change()?)).ok();
        if has_trailer || closed.as_ref().and_then(is_taken_in) == Some(true) {
            late.extend(closed.map(|_| merge.item.clone()));
            merged.insert(merge.item);
        }
    }
    for item in items.iter().filter(|item| !item.done && !item.optional && !item.for_person) {
        if item.parent.is_some_and(|parent| merged.contains(items[parent].id.as_str())) {
            merged.insert(ItemId::new(&item.id));
        }
    }
    Ok((merged, late))
}

fn run_of(host: &Host, state: &State, merge: &Merge) -> Option<Run> {
    state.run(&merge.run).ok().cloned().or_else(|| host.store.closed_run(&merge.run).ok()?)
}

fn is_reworded(host: &Host, state: &State, merge: &Merge, items: &[api::Item]) -> bool {
    let item = items.iter().find(|item| *item.id == *merge.item);
    run_of(host, state, merge).zip(item).is_some_and(|(run, item)| run.task.item.text != item.text)
}

/// A switch of branch changes the list before it changes HEAD, and holds the index's lock meanwhile.
fn is_switching(host: &Host, list: &Path) -> Result<bool> {
    let repo = host.repo()?;
    Ok(repo.is_index_locked()
        && repo.file_at("HEAD", list)?.is_some_and(|own| Some(own) != std::fs::read(list).ok()))
}

//! Taking accepted work back. A revert is a run with no worker, which goes straight to the merge queue.

use std::sync::Arc;

use super::admission;
use crate::input::{Answer, Reply, RevertOrder};
use crate::records::landing::{Acceptance, Landing, Step};
use crate::records::reasons::{Refusal, Unfit};
use crate::records::run::{Phase, Reversal};
use crate::records::schedule;
use crate::state::State;

pub(crate) fn start(state: &mut State, order: RevertOrder) -> Result<Reply, Refusal> {
    let RevertOrder { tentacle, of, task, terms, work, why } = order;
    state.ensure_can_take_work()?;
    let list = admission::readable_list(state, &tentacle)?;
    let item = list.get(&task.item.id);
    let index = item.unwrap_or(&task.item).index;
    if let Some(rival) =
        state.open_runs(&tentacle).find(|run| run.is_unfinished() && run.task.overlaps(&task))
    {
        let why =
            Unfit::Taken { by: rival.terminal_id.clone(), is_same_item: *rival.item_id() == task.item.id };
        return Err(Refusal::Unfit { index, why });
    }
    let dependents =
        item.map(|item| schedule::dependents(list.items(), &list.task(item))).unwrap_or_default();
    let dependents = dependents.into_iter().map(|index| list.items()[index].clone()).collect();
    let (serial, now) = (state.serial(), state.now);
    let id = admission::queue(state, &tentacle, Arc::unwrap_or_clone(task), "revert", &terms, |run| {
        (run.reverts, run.is_detached) = (Some(Arc::new(Reversal { of, why, dependents })), item.is_none());
        run.workspace.start = work.change.as_ref().map(|change| change.start.clone());
        run.work = Some(work);
        let landing = Landing::new(Acceptance { serial, by_person: true }, serial, Step::Queued);
        run.enter(Phase::Landing(landing), now);
    });
    Ok(Reply::now(Answer::Run { id, unmet: None }))
}

//! Which unfinished runs would conflict with each other, by trial merge.

use std::collections::HashMap;

use octodeck_core::{Outcome, Run, Status};

use super::context::Context;
use super::workspace::site_of;
use crate::error::Result;
use crate::host::git_change;

pub(super) fn compare(context: &Context) -> Result<Outcome> {
    let (host, repo) = (&context.host, context.host.repo()?);
    let work_of = |run: &Run| {
        let change = match run.change().filter(|_| !matches!(run.status(), Status::Working | Status::Blocked))
        {
            Some(reported) => git_change(reported),
            None => repo.unreported(&site_of(host, run)?.site(), run.workspace.start.as_ref()?).ok()?,
        };
        Some((repo.tree_of(&change.commit).ok()?, change))
    };
    let is_wanted = |_: &&Run| context.halt.why().is_none();
    let works: Vec<_> = context
        .state
        .comparable_runs()
        .take_while(is_wanted)
        .filter_map(|run| Some((run, work_of(run)?)))
        .collect();

    let (earlier, mut verdicts, mut pairs) =
        (context.trial_merges.lock().clone(), HashMap::new(), Vec::new());
    for (position, (one, (one_tree, one_change))) in
        works.iter().enumerate().take_while(|(_, (run, _))| is_wanted(run))
    {
        let checklists = host.checklists(&one.terms);
        let rivals = works[..position]
            .iter()
            .filter(|(other, _)| other.terms.base_branch() == one.terms.base_branch());
        for (other, (other_tree, other_change)) in rivals {
            let key = [&one_change.start, one_tree, &other_change.start, other_tree].map(String::clone);
            let trial =
                || repo.conflicts(one_change, other_change, &checklists).is_ok_and(|files| !files.is_empty());
            let is_conflict = earlier.get(&key).copied().unwrap_or_else(trial);
            verdicts.insert(key, is_conflict);
            pairs.extend(is_conflict.then(|| (one.id.clone(), other.id.clone())));
        }
    }
    context.halt.ensure_wanted()?;
    *context.trial_merges.lock() = verdicts;
    Ok(Outcome::Compared(pairs))
}

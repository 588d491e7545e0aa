//! Early warning: which unfinished runs would conflict with each other, by trial merge.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use octodeck_api::{Run, RunState};

use crate::Engine;

/// Reports come in bursts, and much work is merged within this time of its report.
const SETTLE: Duration = Duration::from_millis(300);
/// How often work that has not been reported is looked at, while there is other work to compare it with.
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Trials {
    /// The runs, their states and their commits at the last look, and its time.
    seen: (Vec<(String, RunState, Option<String>)>, u64),
    /// Whether two trees conflict.
    verdicts: HashMap<(String, String), bool>,
}

impl Engine {
    fn comparable_runs(&self) -> Vec<Run> {
        let state = self.lock();
        let started = state
            .runs
            .iter()
            .filter(|record| record.is_unfinished() && !record.is_shared() && record.is_set_up);
        started.map(|record| record.run.clone()).collect()
    }

    pub(crate) fn find_conflicts(&self) -> Option<Duration> {
        let mut trials = self.trials.lock();
        let outline = |runs: &[Run]| {
            runs.iter().map(|run| (run.run_id.clone(), run.state, run.commit.clone())).collect::<Vec<_>>()
        };
        let runs = self.comparable_runs();
        if runs.len() < 2 && runs.iter().all(|run| run.conflicts_with.is_empty()) {
            *trials = Trials::default();
            return None;
        }
        let has_unreported = runs.iter().any(|run| run.state == RunState::Working);
        let again = has_unreported.then_some(LOOK_AGAIN_AFTER);
        let is_due =
            has_unreported && crate::clock::now_ms() >= trials.seen.1 + LOOK_AGAIN_AFTER.as_millis() as u64;
        if outline(&runs) == trials.seen.0 && !is_due {
            return again;
        }
        std::thread::sleep(SETTLE);
        let runs = self.comparable_runs();
        trials.seen = (outline(&runs), crate::clock::now_ms());

        let (repo, checklists) = (self.repo().ok()?, self.tentacles.checklist_paths());
        let work_of = |run: &'_ Run| {
            let commit = match &run.commit {
                Some(commit) if !matches!(run.state, RunState::Working | RunState::Blocked) => commit.clone(),
                _ => repo.snapshot_commit(&self.worktree_of(run)?).ok()?,
            };
            Some((repo.tree_of(&commit).ok()?, commit))
        };
        let works: Vec<_> = runs.iter().filter_map(|run| Some((run, work_of(run)?))).collect();
        let mut conflicts: HashMap<&str, Vec<String>> = HashMap::new();
        for (position, (one, (one_tree, one_commit))) in works.iter().enumerate() {
            for (other, (other_tree, other_commit)) in
                works[..position].iter().filter(|(other, _)| other.base_branch == one.base_branch)
            {
                let trial = || {
                    repo.conflicts(one_commit, other_commit, &checklists).is_ok_and(|files| !files.is_empty())
                };
                if *trials.verdicts.entry((one_tree.clone(), other_tree.clone())).or_insert_with(trial) {
                    conflicts.entry(&one.run_id).or_default().push(other.run_id.clone());
                    conflicts.entry(&other.run_id).or_default().push(one.run_id.clone());
                }
            }
        }
        let trees: HashSet<&String> = works.iter().map(|(_, (tree, _))| tree).collect();
        trials.verdicts.retain(|(one, other), _| trees.contains(one) && trees.contains(other));

        let mut state = self.lock();
        for run in &runs {
            let found = conflicts.remove(run.run_id.as_str()).unwrap_or_default();
            if state
                .runs
                .get(&run.run_id)
                .is_some_and(|record| record.is_unfinished() && record.run.conflicts_with != found)
            {
                state.runs.update(&run.run_id, |record| record.run.conflicts_with.clone_from(&found));
            }
        }
        again
    }
}

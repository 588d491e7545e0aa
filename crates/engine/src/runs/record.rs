//! What is stored of a run. New fields need a default, so that older databases still open.

use std::collections::HashSet;

use octodeck_api::{Item, Run, RunState, WorkspaceMode};
use octodeck_prompts::FollowUp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunRecord {
    pub(crate) run: Run,
    pub(crate) task: Task,
    /// The key of its terminal, once it has one.
    pub(crate) terminal: Option<String>,
    /// The commit that the worktree began at; in shared mode, the tree at launch.
    pub(crate) start: Option<String>,
    /// Whether `setup` has passed in the worktree.
    pub(crate) is_set_up: bool,
    /// The outside effect still to be done. It is recorded first and is safe to repeat.
    pub(crate) owed: Option<Owed>,
    /// Whether the program has reported since it was last given work; its exit then says nothing.
    pub(crate) has_reported: bool,
    pub(crate) was_nudged: bool,
    /// What it had spent when a person last let it go on past `max_tokens_per_run`.
    pub(crate) tokens_forgiven: u64,
    pub(crate) blocker: Option<Blocker>,
    /// What ended its last attempt, for a resume to pass on.
    pub(crate) last_failure: Option<FollowUp>,
    /// The last tree on which `check` passed, with that command.
    pub(crate) passed_tree: Option<String>,
    pub(crate) acceptance: Option<Acceptance>,
    /// The base is being moved or the box ticked, which cannot be called off.
    pub(crate) is_landing: bool,
    /// Stays set, since a git process can outlive the daemon that started it and move the base later.
    pub(crate) may_have_landed: bool,
    /// When it was last nudged or flagged.
    pub(crate) quiet_since_ms: u64,
    /// A merge that had to wait is not tried again before this.
    #[serde(skip)]
    pub(crate) merge_retry_ms: u64,
    #[serde(skip)]
    pub(crate) clean_up_error: Option<String>,
}

/// The item as it was given to the worker.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    /// The terminal's id before any `-2`.
    pub(crate) terminal_name: String,
    pub(crate) item: Item,
    /// All of its descendants, in file order.
    pub(crate) sub_items: Vec<Item>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Owed {
    /// Start the worker, or tell the one that is running.
    Work(Option<FollowUp>),
    /// Stop the worker, and keep everything else.
    Halt,
    CleanUp,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Blocker {
    Reported,
    Silent,
    Idle,
    Ended,
    UsageLimit,
    Overspent,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Acceptance {
    /// Orders the merge queue.
    pub(crate) at_ms: u64,
    pub(crate) by_person: bool,
}

impl RunRecord {
    pub(crate) fn new(run: Run, task: Task) -> Self {
        Self {
            run,
            task,
            terminal: None,
            start: None,
            is_set_up: false,
            owed: None,
            has_reported: false,
            was_nudged: false,
            tokens_forgiven: 0,
            blocker: None,
            last_failure: None,
            passed_tree: None,
            acceptance: None,
            is_landing: false,
            may_have_landed: false,
            quiet_since_ms: 0,
            merge_retry_ms: 0,
            clean_up_error: None,
        }
    }

    /// Anything but accepted or discarded: it may still hold work.
    pub(crate) fn is_open(&self) -> bool {
        !matches!(self.run.state, RunState::Accepted | RunState::Discarded)
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        !self.run.state.is_finished()
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.run.workspace_mode == WorkspaceMode::Shared
    }

    /// Whether it takes one of its job's places. A merge that waits for the user does not.
    pub(crate) fn is_busy(&self) -> bool {
        matches!(
            (self.run.state, &self.run.reason),
            (RunState::Working | RunState::Checking, _) | (RunState::Merging, None)
        )
    }

    /// The boxes that accepting ticks: the item, and its sub-items but for optional ones and theirs.
    pub(crate) fn items_to_tick(&self) -> Vec<String> {
        let mut required = HashSet::from([self.task.item.index]);
        let mut ids = vec![self.run.item_id.clone()];
        for sub_item in &self.task.sub_items {
            if !sub_item.optional && sub_item.parent.is_some_and(|parent| required.contains(&parent)) {
                required.insert(sub_item.index);
                ids.push(sub_item.id.clone());
            }
        }
        ids
    }

    /// Whether the run has this item, as its own or as a sub-item.
    pub(crate) fn covers(&self, item_id: &str) -> bool {
        self.run.item_id == item_id || self.task.sub_items.iter().any(|sub_item| sub_item.id == item_id)
    }

    /// Input and output; what is read from a cache costs little, and is not counted.
    pub(crate) fn tokens(&self) -> u64 {
        self.run.usage.as_ref().map_or(0, |usage| usage.input_tokens.saturating_add(usage.output_tokens))
    }

    pub(crate) fn owes_work(&self) -> bool {
        matches!(self.owed, Some(Owed::Work(_)))
    }
}

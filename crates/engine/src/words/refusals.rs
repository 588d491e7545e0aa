//! The core's refusals as errors, each with its stable code and what to do.

use octodeck_core::{Action, Hold, Refusal, Status, Unfit};

use super::reasons;
use crate::error::{Error, Kind};

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        use Kind::*;
        let error = |kind, code, message: &str, hint: &str| Self::new(kind, code, message).hint(hint);
        match refusal {
            Refusal::NoRun(id) => no_run(&id),
            Refusal::NoTerminal => error(
                NotFound,
                "terminal_not_found",
                "That terminal is gone",
                "`octodeck terminal list` lists them",
            ),
            Refusal::NoJob(id) => error(
                NotFound,
                "no_job",
                &format!("The list of {id} has not been run"),
                "Start it with `octodeck run`",
            ),
            Refusal::NoSwarm(id) => error(
                NotFound,
                "no_swarm",
                &format!("{id} has no unfinished swarm"),
                "`octodeck runs` shows what is running",
            ),
            Refusal::ListUnreadable => {
                error(Conflict, "list_unreadable", "The list cannot be read", "Repair the file first")
            }
            Refusal::NoItems(id) => no_items(&format!("The list of {id}")),
            Refusal::ItemGone => octodeck_tentacles::Error::ItemGone.into(),
            Refusal::Unfit { index, why } => unfit(index, &why),
            Refusal::NothingToStart(Some((index, why))) => error(
                BadInput,
                "nothing_to_start",
                "No item can start now",
                &format!("Item {index}: {}", reasons::unfit(&why)),
            ),
            Refusal::NothingToStart(None) => error(
                BadInput,
                "nothing_to_start",
                "The list has no open items",
                "Add one, or name optional and in-progress items by their indices",
            ),
            Refusal::WrongState { run, status, action } => wrong_state(&run, status, action),
            Refusal::CommitChanged(run) => error(
                Conflict,
                "commit_changed",
                &format!("That is not the commit that {run} has in review"),
                "Look at the diff again",
            ),
            Refusal::Held(hold @ Hold::WorktreeChanged(_)) => {
                error(Conflict, "worktree_changed", &reasons::hold(&hold), reasons::hold_hint(&hold))
            }
            Refusal::Held(hold) => {
                let hint = match hold {
                    Hold::UnderReview(_) => "Wait for the message that tells its verdict",
                    _ => "Only a person accepts such a run",
                };
                error(Forbidden, "needs_person", &reasons::hold(&hold), hint)
            }
            Refusal::CannotRerunInPlace => error(
                Conflict,
                "cannot_rerun",
                "The command ran in your checkout, so it would run again on top of its own output",
                "Undo its changes, discard the run and solve the item again",
            ),
            Refusal::NoFinding(number) => error(
                NotFound,
                "finding_not_found",
                &format!("The run has no finding {number}"),
                "`octodeck show` lists them",
            ),
            Refusal::NoWorktree(run) => no_worktree(&run),
            Refusal::OutsideSandbox(terminal) => {
                beyond_role(format!("{terminal} has no sandbox, so it takes no message from one"))
            }
            Refusal::NoPlan => error(
                NotFound,
                "plan_not_found",
                "There is no such plan, or no longer",
                "`octodeck status` lists those that are open",
            ),
            Refusal::DraftChanged => {
                error(Conflict, "draft_changed", "The plan has a later draft than that", "Read it again")
            }
            Refusal::NotOfSwarm(run) => beyond_role(format!("{run} is not of this terminal's swarm")),
            Refusal::JobRunning(id) => error(
                Conflict,
                "job_running",
                &format!("The list of {id} is already being worked through"),
                "Stop that with `octodeck run --stop`",
            ),
            Refusal::BadParallel { limit } => error(
                BadInput,
                "bad_parallel",
                &format!("The number of parallel workers must be from 1 to {limit}"),
                "Raise max_children for more",
            ),
            Refusal::SwarmRunning { tentacle, terminals } => {
                let hint = "Accept or discard its runs, or stop it with `octodeck swarm --stop`";
                let mut error =
                    error(Conflict, "swarm_running", &format!("{tentacle} has an unfinished swarm"), hint);
                error.body.existing_swarm_ids = terminals.iter().map(ToString::to_string).collect();
                error
            }
            Refusal::TentacleBusy(id) => error(
                Conflict,
                "tentacle_busy",
                &format!("{id} has unfinished runs"),
                "Accept or discard them first",
            ),
            Refusal::TerminalIdTaken(id) => error(
                Conflict,
                "terminal_id_taken",
                &format!("There is already a terminal {:?}", &*id),
                "Choose another id, or prune that terminal once it has ended",
            ),
            Refusal::TerminalPreparing(id) => error(
                Conflict,
                "terminal_preparing",
                &format!("The workspace of {id} is being prepared"),
                "Attach once it is running",
            ),
            Refusal::TerminalLimit(limit) => error(
                BadInput,
                "terminal_limit",
                &format!("The limit of {limit} running terminals is reached"),
                "Stop one, or raise max_terminals",
            ),
            Refusal::ChildLimit { parent, limit } => error(
                BadInput,
                "child_limit",
                &format!("{parent} already has {limit} unfinished children"),
                "Wait for one to finish, or raise max_children",
            ),
            Refusal::CannotSave(fault) | Refusal::Fault(fault) => fault.into(),
            Refusal::ShuttingDown => shutting_down(),
            Refusal::CannotStartRun(id, fault) => error(
                BadInput,
                "cannot_start",
                &reasons::fault(&fault),
                &format!("Once that is put right, `octodeck resume {id}` tries again"),
            ),
            Refusal::CannotCleanUp(fault) => error(
                Unavailable,
                "cannot_clean_up",
                &reasons::fault(&fault),
                "The run is discarded, and its worktree stays until its work can be saved",
            ),
        }
    }
}

fn unfit(index: usize, why: &Unfit) -> Error {
    let (cause, hint) = reasons::unfit_and_hint(why);
    let mut error = match why {
        Unfit::Done => Error::new(Kind::BadInput, "item_done", format!("Item {index} is done")),
        Unfit::Taken { .. } => Error::new(Kind::Conflict, "item_taken", cause),
        Unfit::ForPerson => {
            Error::new(Kind::BadInput, "item_for_person", format!("Item {index} is marked for a person"))
        }
        Unfit::UnknownAgent(_) => {
            Error::new(Kind::BadInput, "unknown_agent", format!("Item {index} cannot start. {cause}"))
        }
        Unfit::NoCommand => octodeck_agents::Error::NoShellCommand.into(),
        _ => Error::new(Kind::BadInput, "item_too_long", format!("Item {index} cannot start. {cause}")),
    };
    if let Unfit::Taken { by, .. } = why {
        error.body.terminal_id = Some(by.to_string());
    }
    error.maybe_hint(hint)
}

pub(crate) fn status(status: Status) -> String {
    format!("{status:?}").to_lowercase()
}

fn wrong_state(run: &str, now: Status, action: Action) -> Error {
    let hint = match now {
        _ if action == Action::Revert => "Only accepted work is reverted; an open run is discarded",
        Status::Queued => "Start it with `octodeck terminal create --run`",
        Status::Working | Status::Checking => "Wait until it is in review, or discard it",
        Status::Blocked | Status::Failed => "Resume it, or discard it",
        Status::Review => "Accept, reject or discard it",
        Status::Merging => "Wait for the merge",
        Status::Submitted => "Merge or close its pull request, or send the run back",
        Status::Accepted | Status::Discarded => "Nothing is left to do for it",
    };
    let message =
        format!("Cannot {} {run}: its state is {}", format!("{action:?}").to_lowercase(), status(now));
    Error::new(Kind::Conflict, "wrong_run_state", message).hint(hint)
}

pub(crate) fn no_run(id: &str) -> Error {
    Error::new(Kind::NotFound, "run_not_found", format!("There is no run {id:?}"))
        .hint("`octodeck runs` lists them")
}

pub fn no_worktree(run: &str) -> Error {
    Error::new(Kind::Conflict, "no_worktree", format!("The run {run} has no worktree"))
        .hint("A run in worktree mode has one from its start until it is accepted or discarded")
}

pub(crate) fn no_terminal(id: &str) -> Error {
    Error::new(Kind::NotFound, "terminal_not_found", format!("There is no terminal {id:?}"))
        .hint("`octodeck terminal list` lists them")
}

pub(crate) fn beyond_role(message: impl ToString) -> Error {
    Error::new(Kind::Forbidden, "beyond_role", message).hint("Leave it to a person")
}

pub(crate) fn shutting_down() -> Error {
    Error::new(Kind::Unavailable, "shutting_down", "The daemon is being shut down").hint("Start it again")
}

/// `list` names it, as the start of a sentence.
pub fn no_items(list: &str) -> Error {
    Error::new(Kind::BadInput, "no_items", format!("{list} has no items"))
        .hint("Only a checkbox line such as `- [ ] Do this` is one; headings and tables are not")
}

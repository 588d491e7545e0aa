//! Pull requests.

use octodeck_api::{self as api, CiState, PullRequestStatus, PullReview};
use octodeck_core::{Approval, Ci, Fate, Pull, Ticks};

use crate::words::{pulls, reasons};

pub(super) fn pull(pull: &Pull) -> api::PullState {
    let condition = &pull.condition;
    api::PullState {
        number: pull.number,
        url: pull.url.clone(),
        status: match condition.fate {
            Fate::Open => PullRequestStatus::Open,
            Fate::Merged(_) => PullRequestStatus::Merged,
            Fate::Closed => PullRequestStatus::Closed,
        },
        ci: match condition.ci {
            Ci::None => CiState::None,
            Ci::Pending => CiState::Pending,
            Ci::Passed => CiState::Passed,
            Ci::Failed => CiState::Failed,
        },
        review: match condition.approval {
            Approval::None => PullReview::None,
            Approval::Approved => PullReview::Approved,
            Approval::ChangesRequested => PullReview::ChangesRequested,
        },
        conflicts: !condition.conflicts.is_empty(),
    }
}

pub(super) fn ticks(ticks: &Ticks) -> api::OwedTicks {
    let note = match (&ticks.fault, &ticks.pull, ticks.push) {
        (Some(fault), ..) => format!("The ticks of merged items cannot be pushed. {}", reasons::fault(fault)),
        (_, Some(pull), _) => match pull.wait() {
            octodeck_core::PullWait::CiFails => {
                format!("CI fails on pull request #{}, which has the ticks.", pull.number)
            }
            wait => format!("{} It has the ticks of merged items.", pulls::wait(pull.number, &wait)),
        },
        (_, None, Some(_)) => {
            "The ticks of merged items go in a pull request once no worker is busy.".to_owned()
        }
        (_, None, None) => {
            "Merged items lack their ticks on the forge. Tick them, or run the list again.".to_owned()
        }
    };
    api::OwedTicks { note, pull_request: ticks.pull.as_ref().map(pull) }
}

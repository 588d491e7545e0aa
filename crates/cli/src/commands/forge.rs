//! `pr`.

use octodeck_api::{BranchPullRequest, OpenBranchPullRequest};

use super::serve::client_of_daemon;
use crate::context::Context;
use crate::output::Format;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The side branch, as `run --base` was given it
    branch: String,
    /// The branch to merge into. Default: the checked-out one, or else the forge's default
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    format: Format,
}

pub(super) fn run(context: &Context, Args { branch, base, title, format }: Args) -> anyhow::Result<()> {
    let request = OpenBranchPullRequest { branch, base, title };
    format.print(
        &client_of_daemon(context)?.post("/api/pull-requests", &request)?,
        |it: &BranchPullRequest| {
            say!(
                "{} pull request #{}: {}",
                if it.is_new { "Opened" } else { "Pushed to" },
                it.number,
                it.url
            );
        },
    )
}

//! `events`.

use std::io::Write;

use crate::client::Client;
use crate::context::Context;
use crate::feed::Feed;
use crate::output::inert_json;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Go on, also across restarts of the daemon, each of which brings a new snapshot
    #[arg(short, long)]
    follow: bool,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    // The feed would wait in silence for a daemon that is not there, or that refuses the token.
    Client::as_owner(context)?.get::<serde::de::IgnoredAny>("/api/runs?limit=0")?;
    let mut feed = Feed::new(context, None);
    loop {
        let line = inert_json(&serde_json::to_string(&feed.next()?)?)?;
        if writeln!(std::io::stdout(), "{line}").is_err() || !args.follow {
            return Ok(());
        }
    }
}

//! `digest`.

use octodeck_api::{Digest, DigestItem, Moment};

use crate::client::{Client, segment};
use crate::context::Context;
use crate::output::{Format, brief, count, table, word};
use crate::run_table::{duration, local_time, usage};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How far back, such as 90m or 3d; or a time, such as 22:00 or 2030-01-31T22:00Z
    #[arg(long, default_value = "12h")]
    since: String,
    #[command(flatten)]
    format: Format,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let digest: Digest = Client::new(context)?.get(&format!("/api/digest?since={}", segment(&args.since)))?;
    args.format.print(&digest, print)
}

fn print(digest: &Digest) {
    if digest.items.is_empty() && digest.jobs.is_empty() {
        return say!("Nothing has happened since {}.", local_time(&digest.since));
    }
    let used = digest.usage.as_ref().map(|used| format!(", {}", usage(used))).unwrap_or_default();
    say!("Since {}: {} of work{used}.", local_time(&digest.since), duration(digest.worked_ms / 1000));
    if digest.runs_without_cost > 0 {
        say!("{} reported no cost.", count(digest.runs_without_cost, "run"));
    }
    for job in &digest.jobs {
        let reason = job.reason.as_ref().map(|reason| format!(" {reason}")).unwrap_or_default();
        say!("{} into {}: {}.{reason}", job.tentacle_id, job.base_branch, word(&job.state));
    }
    for group in digest.items.chunk_by(|one, other| one.outcome == other.outcome) {
        say!("\n{} ({})", group[0].outcome.heading(), group.len());
        group.iter().for_each(print_item);
    }
    if !digest.timeline.is_empty() {
        let row = |moment: &Moment| {
            let reason = brief(moment.reason.as_deref().unwrap_or_default(), 70);
            [local_time(&moment.at), moment.state.to_string(), brief(&moment.item_text, 44), reason]
        };
        say!("\n{}", table(["TIME", "STATE", "ITEM", "NOTE"], digest.timeline.iter().map(row)));
    }
}

fn print_item(item: &DigestItem) {
    let facts = [
        item.run_id.as_ref().map(|id| format!("run {id}")),
        item.merged_commit.as_ref().map(|commit| format!("merged as {commit:.7}")),
        (item.attempts > 1).then(|| count(item.attempts as usize, "attempt")),
        (item.attempts > 0).then(|| duration(item.worked_ms / 1000)),
        item.usage.as_ref().map(usage),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    say!("  {}: {}", item.tentacle_id, brief(&item.text, 90));
    for line in
        [item.reason.as_deref().unwrap_or_default(), &facts].into_iter().filter(|line| !line.is_empty())
    {
        say!("    {}", brief(line, 300));
    }
}

//! Measures the binary in `OCTODECK_BIN` beside its peers. Arguments pick groups by name. Linux only.

mod daemon;
mod events;
mod footprint;
mod history;
mod large;
mod lists;
mod net;
mod peers;
mod process;
mod queue;
mod report;
mod streams;
mod work;

use anyhow::{Context, Result, bail};
use report::Report;

type Group = fn(&mut Report) -> Result<()>;

const GROUPS: [(&str, Group); 15] = [
    ("queue", queue::lists),
    ("large", large::repository),
    ("events", events::long_lists),
    ("flood", streams::flood),
    ("echo", streams::echo),
    ("stall", streams::stalled_viewer),
    ("save", lists::save_to_event),
    ("list", lists::list),
    ("solve", work::solve),
    ("items", work::trivial_items),
    ("start", footprint::start_and_idle),
    ("history", history::closed_runs),
    ("holder", footprint::holder),
    ("terminals", footprint::many_terminals),
    ("lists", lists::many_and_long),
];

fn main() -> Result<()> {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let names = GROUPS.map(|(name, _)| name);
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        bail!("there is no group `{unknown}`; choose from {}", names.join(", "));
    }
    let mut report = Report::begin();
    for (name, measure) in GROUPS {
        if chosen.is_empty() || chosen.iter().any(|wanted| wanted == name) {
            measure(&mut report).with_context(|| format!("cannot measure `{name}`"))?;
        }
    }
    report.end();
    Ok(())
}

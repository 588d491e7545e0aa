//! Keeping a running agent informed, with its part of the live list and its messages, and looking in on it.

use std::collections::{HashMap, HashSet};

use octodeck_agents::{Assignment, Letter, ListedItem, Mark, TerminalFolder};
use octodeck_core::{Item, Outcome, Purpose, Reading, Run, Sighting, State, Status, Terminal, Timestamp};

use super::context::Context;
use crate::error::Result;
use crate::host::Host;
use crate::words::refusals;
use crate::{lists, view};

/// More than the block's 9,000 characters can ever show.
const MAX_ITEMS: usize = 2000;

/// The agent's side takes messages from the inbox by whichever route it has, and its receipts come back
/// through the spool.
pub(super) fn brief(context: &Context, terminal: &Terminal) -> Result<Outcome> {
    write_assignment(&context.host, &context.state, terminal)?;
    let folder = TerminalFolder::new(context.host.terminal_dir(&terminal.key));
    folder.write_inbox(&letters(&context.state, terminal))?;
    if terminal.awaits_typing() {
        octodeck_agents::type_mail(&folder)?;
    }
    Ok(Outcome::Done)
}

pub(super) fn letters(state: &State, terminal: &Terminal) -> Vec<Letter> {
    let waiting = terminal.session.undelivered.iter().filter_map(|id| state.stored.messages.get(id));
    let letter = |sent: octodeck_api::Message| Letter {
        id: sent.message_id,
        from: sent.from_terminal_id,
        content: sent.content,
    };
    waiting.map(view::message).map(letter).collect()
}

pub(crate) fn write_assignment(host: &Host, state: &State, terminal: &Terminal) -> Result<()> {
    let reading = state.reading(&terminal.tentacle).cloned();
    let list =
        match reading.unwrap_or_else(|| lists::reading(host.tentacles.get(&terminal.tentacle).as_deref())) {
            Reading::Items(list) => list,
            Reading::Unreadable | Reading::Gone => Default::default(),
        };
    let items = match (&terminal.purpose, state.run_of(terminal)) {
        (_, Some(run)) => {
            let task = list.get(run.item_id()).map_or_else(|| (*run.task).clone(), |item| list.task(item));
            let mut listed = outline(std::iter::once(&task.item).chain(&task.sub_items));
            listed[0].own = true;
            listed[0].mark = if listed[0].mark == Mark::Open { Mark::InProgress } else { listed[0].mark };
            listed
        }
        (Purpose::Coordinator(swarm), _) => {
            let line = |run: &Run| {
                let mut listed = outline([list.get(run.item_id()).unwrap_or(&run.task.item)]).remove(0);
                show_run(&mut listed, run);
                listed
            };
            state.swarm_runs(swarm).map(line).collect()
        }
        (Purpose::Reviewer { run, .. }, _) => {
            state.run(run).map(|run| outline(run.task.items())).unwrap_or_default()
        }
        _ => whole_list(state, terminal, list.items()),
    };
    Ok(TerminalFolder::new(host.terminal_dir(&terminal.key)).write_assignment(&Assignment {
        terminal_id: terminal.id.to_string(),
        role: view::role(terminal),
        items,
        plan_limit: terminal.terms.limits.plan_chars,
        inject: terminal.terms.shows_live_list,
    })?)
}

fn whole_list(state: &State, terminal: &Terminal, items: &[Item]) -> Vec<ListedItem> {
    let runs: HashMap<_, _> = state.open_runs(&terminal.tentacle).map(|run| (run.item_id(), run)).collect();
    // In a very long list, done items make room for open ones.
    let open_first = items.iter().filter(|item| !item.done).chain(items.iter().filter(|item| item.done));
    let shown: HashSet<usize> = open_first.take(MAX_ITEMS).map(|item| item.index).collect();
    let shown: Vec<&Item> = items.iter().filter(|item| shown.contains(&item.index)).collect();
    let mut listed = outline(shown.iter().copied());
    for (listed, item) in listed.iter_mut().zip(shown) {
        runs.get(&item.id).into_iter().for_each(|run| show_run(listed, run));
    }
    listed
}

fn show_run(listed: &mut ListedItem, run: &Run) {
    listed.worker = Some(format!("{}: {}", run.terminal_id, refusals::status(run.status())));
    match run.status() {
        Status::Accepted => listed.mark = Mark::Done,
        Status::Queued | Status::Failed | Status::Discarded => {}
        _ if listed.mark == Mark::Open => listed.mark = Mark::InProgress,
        _ => {}
    }
}

/// Items in file order, each one deeper than its parent where that is among them.
fn outline<'a>(items: impl IntoIterator<Item = &'a Item>) -> Vec<ListedItem> {
    let mut depths: HashMap<usize, usize> = HashMap::new();
    let line = |item: &Item| {
        let depth = item.parent.and_then(|parent| depths.get(&parent)).map_or(0, |depth| depth + 1);
        depths.insert(item.index, depth);
        let mark = match (item.done, item.in_progress) {
            (true, _) => Mark::Done,
            (_, true) => Mark::InProgress,
            _ => Mark::Open,
        };
        ListedItem { mark, text: item.text.clone(), depth, own: false, worker: None }
    };
    items.into_iter().take(MAX_ITEMS).map(line).collect()
}

pub(super) fn look(context: &Context, terminal: &Terminal) -> Result<Outcome> {
    let dir = context.host.terminal_dir(&terminal.key);
    let activity = octodeck_terminal::activity(&dir)?;
    let mut sighting = Sighting {
        last_output: Timestamp(activity.last_output_ms),
        last_viewer_input: Timestamp(activity.last_viewer_input_ms),
        ..Sighting::default()
    };
    if context.state.is_starting_up(terminal) {
        let screen = octodeck_terminal::screen_text(&dir, false)?.text;
        sighting.dialog = octodeck_agents::startup_dialog(terminal.terms.agent.origin(), &screen)
            .map(|line| line.to_string());
        sighting.has_drafted = sighting.dialog.is_none() && draft_context(&context.host, terminal);
    }
    Ok(Outcome::Seen(sighting))
}

/// A tentacle's terminal that has no prompt is given one to edit and send.
fn draft_context(host: &Host, terminal: &Terminal) -> bool {
    let is_blank =
        !terminal.session.has_prompt && terminal.program().is_some_and(|program| !program.has_draft);
    if !is_blank
        || !matches!(terminal.purpose, Purpose::Free { .. })
        || host.tentacles.get(&terminal.tentacle).is_none()
    {
        return false;
    }
    let variables = host.with_area(&terminal.tentacle, |area| area.variables());
    let Ok(draft) = host.prompts().render("tentacle-context-init", &variables) else { return false };
    octodeck_agents::type_draft(&TerminalFolder::new(host.terminal_dir(&terminal.key)), &draft)
        .unwrap_or(false)
}

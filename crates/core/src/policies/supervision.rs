//! Supervision that costs no tokens: a worker that has gone quiet is nudged once, and then flagged.
//!
//! It also keeps each running terminal's folder current, and reads a starting agent's screen.

use std::time::Duration;

use super::advisers::{self, IDLE_GRACE};
use super::{attempts, mail, programs};
use crate::effect::Sighting;
use crate::records::ids::{TerminalKey, Timestamp};
use crate::records::message::{Content, Sender};
use crate::records::reasons::Blocker;
use crate::records::run::{Phase, Preparation, Run};
use crate::records::terminal::{Dialog, EndReason, Terminal};
use crate::state::{State, Watch};

/// How often a worker that was flagged as silent is listened to.
const LISTEN_EVERY: Duration = Duration::from_secs(2);
const READ_SCREEN_EVERY: Duration = Duration::from_secs(1);
const TYPE_AGAIN_AFTER: Duration = Duration::from_secs(1);
/// Gemini CLI asks for trust after its first hooks, so screens are read for this long whatever those say.
const START: Duration = Duration::from_secs(60);
/// An agent with no hook and no output for this long is at a dialog that we do not know.
const START_SILENCE: Duration = Duration::from_secs(45);

impl State {
    /// Whether the terminal's agent may be at a dialog of which its hooks say nothing.
    pub fn is_starting_up(&self, terminal: &Terminal) -> bool {
        let is_early = terminal.session.started_at.is_some_and(|started| self.now < started + START);
        terminal.terms.converses()
            && terminal.program().is_some_and(|it| is_early || it.activity.is_none() || it.dialog.is_some())
    }
}

/// When the worker will have been quiet for too long, as far as is known, and what it is then flagged as.
fn overdue(run: &Run, terminal: &Terminal, watch: &Watch) -> Option<(Timestamp, Blocker)> {
    let Phase::Working { quiet_since, runner_wait: None, .. } = run.phase else { return None };
    let program = terminal.program().filter(|program| !program.waits_for_person() && run.report.is_none())?;
    let (stall, since) = (run.terms.limits.stall, watch.since.max(quiet_since));
    let (due, blocker) = match run.terms.converses() && program.is_idle() {
        true => (since + IDLE_GRACE.min(stall), Blocker::Idle),
        false => (since.max(watch.seen.last_output) + stall, Blocker::Silent(stall)),
    };
    // A person who is talking to the agent is left to it.
    Some((due.max(watch.seen.last_viewer_input + stall), blocker))
}

fn next_look(state: &State, terminal: &Terminal, watch: &Watch) -> Option<Timestamp> {
    let for_run = state.run_of(terminal).and_then(|run| match run.phase {
        Phase::Blocked(Blocker::Silent(_)) => Some(watch.looked_at + LISTEN_EVERY),
        _ => overdue(run, terminal, watch).map(|(due, _)| due),
    });
    let for_start = state.is_starting_up(terminal).then(|| watch.looked_at + READ_SCREEN_EVERY);
    let for_adviser = advisers::overdue_at(state, terminal).filter(|due| *due > watch.looked_at);
    for_run
        .into_iter()
        .chain(for_start)
        .chain(for_adviser)
        .min()
        .filter(|_| watch.look.is_none() && terminal.stop.is_none())
}

fn next_brief(terminal: &Terminal, watch: &Watch) -> Option<Timestamp> {
    (watch.brief.is_none() && terminal.awaits_typing()).then(|| watch.briefed_at + TYPE_AGAIN_AFTER)
}

fn watched(state: &State) -> impl Iterator<Item = (&Terminal, &Watch)> {
    state.watches.iter().filter_map(|(key, watch)| Some((state.terminal(key).ok()?, watch)))
}

pub(crate) fn deadlines(state: &State) -> impl Iterator<Item = Timestamp> {
    watched(state)
        .flat_map(|(terminal, watch)| [next_look(state, terminal, watch), next_brief(terminal, watch)])
        .flatten()
}

/// At start-up: flags the workers whose terminal's record was lost, since no end will be heard of.
pub(crate) fn flag_deserted(state: &mut State) {
    for run in state.stored.runs.pick(|run| run.report.is_none()) {
        let has_program = state.terminal_of(&run).is_some_and(|it| it.is_running() || it.launch.is_some());
        let needs_program = matches!(
            run.phase,
            Phase::Working { .. } | Phase::Preparing(Preparation::Room | Preparation::Program)
        );
        if needs_program && !has_program {
            attempts::block(state, &run.id, Blocker::TerminalLost);
        }
    }
}

pub(crate) fn stop_overspent(state: &mut State) {
    for run in
        state.stored.runs.pick(|run| matches!(run.phase, Phase::Working { .. }) && run.report.is_none())
    {
        let spent = run.tokens().saturating_sub(run.attempts.tokens_forgiven);
        if let Some((limit, key)) =
            run.terms.limits.tokens.filter(|limit| spent > *limit).zip(run.terminal.as_ref())
        {
            attempts::block(state, &run.id, Blocker::Overspent { tokens: run.tokens(), limit });
            programs::stop(state, key, EndReason::Closed);
        }
    }
}

pub(crate) fn settle(state: &mut State, before: &State) {
    let is_due = |due: Option<Timestamp>| due.is_some_and(|due| due <= state.now);
    let due: Vec<_> = watched(state)
        .map(|(terminal, watch)| {
            let briefs = is_due(next_brief(terminal, watch)) || has_news(state, before, terminal);
            (terminal.key.clone(), is_due(next_look(state, terminal, watch)), briefs)
        })
        .filter(|(_, looks, briefs)| *looks || *briefs)
        .collect();
    for (key, looks, briefs) in due {
        let serial = state.serial();
        state.watches.update(&key, |watch| {
            watch.look = looks.then_some(serial).or(watch.look);
            watch.brief = briefs.then_some(serial).or(watch.brief);
        });
    }
}

/// Whether what the terminal's folder says of its list or its inbox has gone out of date.
fn has_news(state: &State, before: &State, terminal: &Terminal) -> bool {
    let is_other =
        |old: &Terminal| (&old.id, &old.session.undelivered) != (&terminal.id, &terminal.session.undelivered);
    let list = |state: &State| state.list(&terminal.tentacle).map(std::sync::Arc::as_ptr);
    let has_moved = |run: &Run| {
        run.tentacle == terminal.tentacle
            && before.run(&run.id).ok().is_none_or(|old| old.status() != run.status())
    };
    let shows_runs = terminal.run().is_none() && !terminal.is_adviser();
    before.terminal(&terminal.key).is_ok_and(is_other)
        || list(state) != list(before)
        || shows_runs && state.stored.runs.changed_since(&before.stored.runs).any(|(_, run)| has_moved(run))
}

pub(crate) fn briefed(state: &mut State, key: &TerminalKey) {
    let now = state.now;
    state.watches.update(key, |watch| (watch.brief, watch.briefed_at) = (None, now));
}

/// `None` if the holder did not answer, which counts as silence.
pub(crate) fn seen(state: &mut State, key: &TerminalKey, sighting: Option<Sighting>) {
    let now = state.now;
    let Some(watch) = state.watches.edit(key) else { return };
    (watch.look, watch.looked_at) = (None, now);
    if let Some(sighting) = sighting {
        watch.seen = sighting.clone();
        take_screen(state, key, sighting);
    }
    let (Ok(terminal), Some(watch)) = (state.terminal(key), state.watches.get(key)) else { return };
    let Some(run) = state.run_of(terminal) else { return };
    let id = run.id.clone();
    let has_spoken = run.timeline.last().is_some_and(|flagged| watch.seen.last_output > flagged.at);
    match (&run.phase, overdue(run, terminal, watch).filter(|(due, _)| *due <= now)) {
        (Phase::Blocked(Blocker::Silent(_)), _) if has_spoken => attempts::unblock(state, &id),
        (Phase::Working { was_nudged: false, .. }, Some(_)) if run.terms.converses() => {
            let phase = Phase::Working { quiet_since: now, was_nudged: true, runner_wait: None };
            state.stored.runs.update(&id, |run| run.phase = phase);
            mail::post(state, Sender::Daemon, key, Content::Nudge);
        }
        (_, Some((_, blocker))) => attempts::block(state, &id, blocker),
        _ => {}
    }
}

fn take_screen(state: &mut State, key: &TerminalKey, sighting: Sighting) {
    let terminal = state.terminal(key).ok().filter(|terminal| state.is_starting_up(terminal));
    let Some(program) = terminal.and_then(Terminal::program) else { return };
    let is_mute = program.activity.is_none() && state.now > sighting.last_output + START_SILENCE;
    let dialog = sighting.dialog.map(Dialog::Known).or(is_mute.then_some(Dialog::Suspected));
    let (has_draft, now) = (program.has_draft || sighting.has_drafted, state.now);
    if (&dialog, has_draft) != (&program.dialog, program.has_draft)
        && let Some(program) = state.terminal_mut(key).ok().and_then(Terminal::program_mut)
    {
        (program.dialog, program.has_draft) = (dialog, has_draft);
        state.watches.update(key, |watch| watch.since = now);
    }
}

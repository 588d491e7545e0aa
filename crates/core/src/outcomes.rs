//! The one place where an effect's end is taken in, be it stale, failed or good.

use std::time::Duration;

use crate::effect::{Effect, Outcome, RunEffect, TerminalEffect, Ticked};
use crate::policies::*;
use crate::records::ids::{RunId, TerminalKey};
use crate::records::landing::{Landing, Step};
use crate::records::reasons::{Fault, Hold};
use crate::records::run::Phase;
use crate::records::work::Verdict;
use crate::state::{Retry, State};

/// So many tries does an effect get before its failure goes to a person.
const MAX_TRIES: u32 = 4;
const LOOKS_FOR_ITEM: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub(crate) fn take(state: &mut State, effect: &Effect, outcome: Outcome) {
    if !state.wanted().contains(effect) {
        return;
    }
    let tries = state.retries.get(effect).map_or(0, |retry| retry.tries).saturating_add(1);
    match outcome {
        Outcome::Failed(fault) => failed(state, effect, fault.is_refusal || tries >= MAX_TRIES, fault),
        // An editor's save may have the file half-written for a moment.
        Outcome::Ticked(Ticked::ItemGone) if tries < LOOKS_FOR_ITEM => {}
        outcome => succeeded(state, effect, outcome),
    }
    // Whatever is still wanted is tried again, but never in a tight loop.
    let pause = FIRST_PAUSE.saturating_mul(4_u32.saturating_pow(tries - 1)).min(LONGEST_PAUSE);
    if state.wanted().contains(effect) {
        state.retries.insert(effect.clone(), Retry { tries, not_before: state.now + pause });
    }
}

fn succeeded(state: &mut State, effect: &Effect, outcome: Outcome) {
    match (effect, outcome) {
        (Effect::Survey(tentacle, base, _), Outcome::Surveyed(survey)) => {
            lists::surveyed(state, tentacle, base.clone(), survey);
        }
        (Effect::Run(id, _), outcome) => run_succeeded(state, id, outcome),
        (Effect::Terminal(key, effect), outcome) => terminal_succeeded(state, key, *effect, outcome),
        (Effect::Compare(_), Outcome::Compared(pairs)) => conflicts::compared(state, &pairs),
        (Effect::Poll(_), Outcome::Polled(found)) => polling::polled(state, found),
        (Effect::Merge(sponsor, _), Outcome::Objected(why)) => {
            polling::merge_tried(state, sponsor, Some(why))
        }
        (Effect::Merge(sponsor, _), _) => polling::merge_tried(state, sponsor, None),
        (Effect::PushTicks(tentacle, _), Outcome::TicksPushed { opened, done }) => {
            ticks::pushed(state, tentacle, opened, &done);
            polling::look_soon(state);
        }
        (Effect::Claim(_), Outcome::Seated(runs)) => seats::granted(state, runs),
        (Effect::Tidy, _) => (state.needs_tidying, state.paces) = (false, Default::default()),
        (Effect::Notify(serial), _) => alerts::told(state, *serial),
        _ => {}
    }
}

fn run_succeeded(state: &mut State, id: &RunId, outcome: Outcome) {
    let Ok(run) = state.run(id) else { return };
    let step = run.landing().map(|landing| landing.step.clone());
    match (outcome, step) {
        (Outcome::Prepared { start }, _) => attempts::prepared(state, id, start),
        (Outcome::Rejoined { start, head, conflicts }, _) => {
            pulls::rejoined(state, id, head, conflicts);
            attempts::prepared(state, id, Some(start));
        }
        (Outcome::Pushed(opened), _) => {
            pulls::pushed(state, id, opened);
            polling::look_soon(state);
        }
        (Outcome::Unpushable(fault), _) => merge_queue::unpushable(state, id, fault),
        (Outcome::Pinned(work, candidate), _) => reports::pinned(state, id, work, candidate),
        (Outcome::WorktreeGone, _) => reports::pin_failed(state, id, None),
        (Outcome::Checked { verdict, ignored }, Some(_)) => merge_queue::checked(state, id, verdict, ignored),
        (Outcome::Checked { verdict, ignored }, None) => checked(state, id, verdict, ignored),
        (Outcome::Verified { changed, concerns }, _) => review::verified(state, id, changed, concerns),
        (Outcome::Staged { candidate, has_work }, _) => merge_queue::staged(state, id, candidate, has_work),
        (Outcome::Conflict(files), _) => merge_queue::conflicted(state, id, files),
        (Outcome::BaseMoved, _) => merge_queue::base_moved(state, id),
        (Outcome::Obstructed(obstacle), _) => merge_queue::obstructed(state, id, obstacle),
        (Outcome::Landed(commit), step) => {
            // What has just passed its check need not be checked again as a base.
            if matches!(step, Some(Step::Moving(_, candidate)) if candidate.commit == commit) {
                red_base::note(state, id, commit.clone(), true);
            }
            merge_queue::landed(state, id, Some(commit));
        }
        (Outcome::Ticked(ticked), Some(Step::Ticking { merged })) => {
            closing::accept(state, id, merged, ticked)
        }
        (Outcome::Removed { saved_ref }, _) => closing::cleaned_up(state, id, saved_ref),
        _ => {}
    }
}

/// A check outside the merge queue: for review, or of the base.
fn checked(state: &mut State, id: &RunId, verdict: Verdict, ignored: Vec<String>) {
    match checks::stands(state, id, &verdict) {
        false => {}
        true if is_diagnosing(state, id) => red_base::checked(state, id, &verdict),
        true => {
            if reports::take_verdict(state, id, verdict, ignored) {
                holds::enter_review(state, id, None);
            }
        }
    }
}

fn landing<'a>(state: &'a State, id: &RunId) -> Option<&'a Landing> {
    state.run(id).ok()?.landing()
}

fn is_diagnosing(state: &State, id: &RunId) -> bool {
    state.run(id).is_ok_and(|run| matches!(run.phase, Phase::Diagnosing(_)))
}

fn terminal_succeeded(state: &mut State, key: &TerminalKey, effect: TerminalEffect, outcome: Outcome) {
    match (effect, outcome) {
        (TerminalEffect::SetUp, _) => terminals::set_up(state, key),
        (TerminalEffect::StopFarProgram, _) => programs::far_program_stopped(state, key),
        (TerminalEffect::Brief(_), _) => supervision::briefed(state, key),
        (TerminalEffect::Record(_), _) => recording::done(state, key),
        (_, Outcome::Launched { pid, heard }) => {
            programs::launched(state, key, pid);
            attempts::launched(state, key, &heard);
        }
        (_, Outcome::Ended(departure)) => agents::ended(state, key, departure),
        (_, Outcome::Seen(sighting)) => supervision::seen(state, key, Some(sighting)),
        (_, Outcome::Removed { saved_ref }) => programs::removed(state, key, saved_ref),
        _ => {}
    }
}

/// The first few are tried for as long as it takes, and show why. The others give up when `is_final`.
fn failed(state: &mut State, effect: &Effect, is_final: bool, fault: Fault) {
    use {RunEffect::*, TerminalEffect::*};
    match effect {
        Effect::Run(id, Tick) => merge_queue::tick_failed(state, id, fault),
        Effect::Run(id, CleanUp) => closing::clean_up_failed(state, id, fault),
        Effect::Terminal(key, Stop { .. }) => state.stored.terminals.update(key, |it| it.note_fault(fault)),
        Effect::Terminal(_, Follow(_) | Brief(_) | StopFarProgram) | Effect::StayAwake | Effect::Claim(_) => {
        }
        Effect::Poll(_) => polling::poll_failed(state, &fault),
        Effect::Merge(sponsor, _) => polling::merge_tried(state, sponsor, Some(fault.message)),
        Effect::PushTicks(tentacle, _) => ticks::push_failed(state, tentacle, fault),
        _ if !is_final => {}
        // A full disk clears with no help from the run's reviewer.
        Effect::Run(_, Stage(_) | Move(_)) if state.storage_fault.is_some() => {}
        Effect::Survey(tentacle, ..) => jobs::survey_failed(state, tentacle, fault),
        Effect::Run(id, Pin(_)) => reports::pin_failed(state, id, Some(fault)),
        Effect::Run(id, Check(..)) if landing(state, id).is_some_and(|it| it.is_provisional) => {
            attempts::cannot_go_on(state, id, fault);
        }
        Effect::Run(id, _) if landing(state, id).is_some() => {
            merge_queue::give_up(state, id, fault);
        }
        Effect::Run(id, Verify(_)) => review::set_back(state, id, Some(Hold::CannotLand(fault))),
        Effect::Run(id, _) if is_diagnosing(state, id) => red_base::give_up(state, id),
        Effect::Run(id, _) => attempts::cannot_go_on(state, id, fault),
        Effect::Terminal(key, SetUp | Launch(_)) => terminals::cannot_start(state, key, fault),
        Effect::Terminal(key, Look(_)) => supervision::seen(state, key, None),
        Effect::Terminal(key, Remove) => terminals::cannot_remove(state, key, fault),
        Effect::Compare(_) => conflicts::compared(state, &[]),
        Effect::Tidy => state.needs_tidying = false,
        // Work goes on without its record, and without its alert.
        Effect::Terminal(key, Record(_)) => recording::done(state, key),
        Effect::Notify(serial) => alerts::told(state, *serial),
    }
}

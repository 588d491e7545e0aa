//! Delivery by keystrokes: the last resort, for an idle agent whose input box is empty.

use std::thread::sleep;
use std::time::Duration;

use octodeck_api::AgentRuntimeState;
use octodeck_terminal::Activity;

use crate::notes::{Notes, now_ms};
use crate::{Result, TerminalFolder, adapters};

/// Gemini CLI takes an Enter that follows a paste at once for part of it, and gives no sign when it is over.
const PASTE_GAP: Duration = Duration::from_millis(300);
/// How long a person must have left the keyboard alone.
const PAUSE_MS: u64 = 2_000;
/// Doubled with each Enter. It is long, since a stalled Gemini CLI that reads two at once submits twice.
const RECEIPT_MS: u64 = 5_000;
const MAX_ENTERS: u64 = 6;
/// The input box is among this many lines from the bottom of the screen.
const INPUT_LINES: usize = 12;

/// Types the waiting messages if that is safe now. Call it again until they are delivered.
pub fn type_mail(folder: &TerminalFolder) -> Result<()> {
    let notes = folder.notes();
    let Some(activity) = idle_activity(folder, &notes).filter(|_| folder.has_mail()) else { return Ok(()) };
    match &notes.mail.offer {
        None if input_is_empty(folder, &notes, &activity) => {
            let text = folder.record(|recorder| {
                let text = (recorder.notes.life == notes.life).then(|| recorder.offer_mail()).flatten();
                if let (Some(_), Some(offer)) = (&text, &mut recorder.notes.mail.offer) {
                    offer.enters = Some(0);
                }
                Ok(text)
            })?;
            let Some(text) = text else { return Ok(()) };
            paste(folder, &text)?;
            sleep(PASTE_GAP);
            press_enter(folder)
        }
        // With no receipt, the text is still in the box: a second paste would double it.
        Some(offer) if offer.enters.is_some_and(|count| now_ms() > offer.at_ms + (RECEIPT_MS << count)) => {
            press_enter(folder)
        }
        _ => Ok(()),
    }
}

/// Leaves a text in the empty input box of an idle agent, unsent. Says whether it could.
pub fn type_draft(folder: &TerminalFolder, text: &str) -> Result<bool> {
    let notes = folder.notes();
    let is_safe =
        idle_activity(folder, &notes).is_some_and(|activity| input_is_empty(folder, &notes, &activity));
    if is_safe {
        paste(folder, text.trim())?;
    }
    Ok(is_safe)
}

fn paste(folder: &TerminalFolder, text: &str) -> Result<()> {
    // The space keeps a last word such as `@src` from opening a menu that would take the Enter.
    Ok(octodeck_terminal::input(folder.dir(), format!("\x1b[200~{} \x1b[201~", keyless(text)).as_bytes())?)
}

/// Without the control characters that could end a paste or press a key.
pub(crate) fn keyless(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), " ")
}

/// Nothing unless the agent is idle and takes pastes.
fn idle_activity(folder: &TerminalFolder, notes: &Notes) -> Option<Activity> {
    let is_idle = notes.life.state == Some(AgentRuntimeState::Idle);
    is_idle
        .then(|| octodeck_terminal::activity(folder.dir()).ok())
        .flatten()
        .filter(|activity| activity.bracketed_paste)
}

/// Where no placeholder is known, the box is empty if nobody has touched a key since the last prompt went off.
fn input_is_empty(folder: &TerminalFolder, notes: &Notes, activity: &Activity) -> bool {
    // An agent that has only just said that it is ready may still be loading its history.
    if notes.life.prompted_at_ms == 0 && now_ms() < notes.life.state_at_ms + PAUSE_MS {
        return false;
    }
    match shows_placeholder(folder) {
        Some(is_shown) => is_shown && now_ms() > activity.last_viewer_input_ms + PAUSE_MS,
        None => activity.last_viewer_input_ms <= notes.life.prompted_at_ms,
    }
}

/// An agent shows its placeholder, if it has one, only in an empty box with no dialog over it.
pub(crate) fn shows_placeholder(folder: &TerminalFolder) -> Option<bool> {
    let placeholder = adapters::of(folder)?.facts().placeholder?;
    let screen = adapters::screen(folder);
    let mut bottom = screen.lines().rev().filter(|line| !line.trim().is_empty()).take(INPUT_LINES);
    Some(bottom.any(|line| line.trim_start_matches(|c: char| !c.is_alphanumeric()).starts_with(placeholder)))
}

/// Only while the agent is idle, and nobody has touched a key since the text was pasted.
fn press_enter(folder: &TerminalFolder) -> Result<()> {
    folder.record(|recorder| {
        let Some(activity) = idle_activity(folder, &recorder.notes) else { return Ok(()) };
        let Some(offer) = &mut recorder.notes.mail.offer else { return Ok(()) };
        let is_untouched = activity.last_viewer_input_ms < offer.at_ms;
        if let Some(count) = offer.enters.as_mut().filter(|count| is_untouched && **count < MAX_ENTERS) {
            *count += 1;
            octodeck_terminal::input(folder.dir(), b"\r")?;
        }
        Ok(())
    })
}

//! What a pull request says, and what is said of it.

use octodeck_api::{Digest, ItemOutcome};
use octodeck_core::{Comment, PullWait, Run};
use octodeck_prompts::fenced;

use super::{commits, reasons};

pub(crate) const TICKS_TITLE: &str = "chore: tick finished items";
pub(crate) const TICKS_BODY: &str = "Ticks the items whose pull requests have been merged. Those carry no ticks \
    themselves, since ticks on neighbouring lines conflict.";
/// GitHub takes 65,536 characters in a body, and Gitea 255 in a title.
const MAX_QUOTE_BYTES: usize = 15_000;
const MAX_TITLE_CHARS: usize = 200;
const LINE_WIDTH: usize = 100;

pub(crate) fn title(run: &Run) -> String {
    title_and_message(run).0
}

pub(crate) fn title_and_message(run: &Run) -> (String, String) {
    let message = commits::landing_message(run);
    let (subject, rest) = message.split_once('\n').unwrap_or((&message, ""));
    (subject.chars().take(MAX_TITLE_CHARS).collect(), rest.trim().to_owned())
}

/// As code, in which a forge mentions nobody, closes nothing and shows no markup.
fn section(heading: &str, text: &str, max_bytes: usize) -> String {
    let (mut wrapped, mut column) = (String::new(), 0);
    for word in text[..text.floor_char_boundary(max_bytes)].split_inclusive([' ', '\n']) {
        if column > 0 && column + word.len() > LINE_WIDTH {
            (wrapped, column) = (wrapped + "\n", 0);
        }
        column = if word.ends_with('\n') { 0 } else { column + word.len() };
        wrapped += word;
    }
    format!("### {heading}\n\n{}\n\n", fenced(&(wrapped + if text.len() > max_bytes { "…" } else { "" })))
}

/// It ends with the commit's trailers, so that a squash with this text keeps them.
pub(crate) fn body(run: &Run) -> String {
    let to_tick = run.task.to_tick();
    let parts = run.task.sub_items.iter().map(|item| {
        format!("- [{}] {}", if item.done || to_tick.contains(&item.id) { 'x' } else { ' ' }, item.text)
    });
    let item: Vec<_> =
        [run.task.item.text.clone()].into_iter().chain(run.task.item.notes.clone()).chain(parts).collect();
    let accepter = match run.landing().is_some_and(|landing| landing.acceptance.by_person) {
        true => "A person has accepted it.",
        false => "No person has read it yet.",
    };
    let check =
        if run.terms.check.is_some() { "It passed the project's check." } else { "No check was run." };
    let verdict = run.appraisal().and_then(|appraisal| {
        let (verb, text) = match &appraisal.stage {
            octodeck_core::Stage::Approved(text) => ("approves", text),
            octodeck_core::Stage::Disapproved { text, .. } => ("asks for changes", text),
            _ => return None,
        };
        let said = reasons::review(
            text,
            run.appraisals.findings.iter().filter(|it| !it.is_dismissed).map(|it| &it.finding),
        );
        Some(format!("\nThe agent {} {verb}. {said}", appraisal.reviewer))
    });
    let review = format!(
        "The agent {} wrote it. {check} {accepter}{}",
        run.terms.agent.name,
        verdict.unwrap_or_default()
    );
    let sections =
        [("Item", Some(item.join("\n"))), ("Summary", run.summary.clone()), ("Review", Some(review))];
    let sections =
        sections.iter().filter_map(|(heading, text)| Some(section(heading, text.as_ref()?, MAX_QUOTE_BYTES)));
    sections.chain([commits::trailer_lines(run)]).collect()
}

/// `closed` are references to the issues that the work closes.
pub(crate) fn body_of_digest(digest: &Digest, closed: &[String]) -> String {
    let groups = digest.items.chunk_by(|one, other| one.outcome == other.outcome);
    let group = |items: &[octodeck_api::DigestItem]| {
        let line = |item: &octodeck_api::DigestItem| {
            let commit =
                item.merged_commit.as_ref().map(|commit| format!(" ({commit:.7})")).unwrap_or_default();
            let reason =
                item.reason.as_ref().map(|why| format!("\n  {}", commits::one_line(why))).unwrap_or_default();
            format!("- {}{commit}{reason}\n", item.text)
        };
        let max_bytes = MAX_QUOTE_BYTES / if items[0].outcome == ItemOutcome::Accepted { 1 } else { 3 };
        let heading = format!("{} ({})", items[0].outcome.heading(), items.len());
        section(&heading, &items.iter().map(line).collect::<String>(), max_bytes)
    };
    groups.map(group).chain(closed.iter().map(|issue| format!("Closes {issue}\n"))).collect()
}

/// What a person has written around an earlier digest stays.
pub(crate) fn with_digest(body: &str, digest: &str) -> String {
    const START: &str = "<!-- The digest of Octodeck starts here. -->";
    const END: &str = "<!-- The digest of Octodeck ends here. -->";
    let (before, rest) = body.split_once(START).unwrap_or((body, END));
    let after = rest.rsplit_once(END).map_or(rest, |(_, after)| after);
    format!("{}\n\n{START}\n\n{digest}\n{END}{after}", before.trim_end()).trim_start().to_owned()
}

pub(crate) fn wait(number: u64, wait: &PullWait) -> String {
    let way_on = "Send the run back with advice, or mend it there.";
    match wait {
        PullWait::Fault(cause) => {
            format!("Pull request #{number} cannot be looked at. {}", reasons::fault(cause))
        }
        PullWait::Conflicts => format!("Pull request #{number} conflicts with its base. {way_on}"),
        PullWait::CiFails => format!("CI fails on pull request #{number}. {way_on}"),
        PullWait::Ci => format!("CI is running on pull request #{number}."),
        PullWait::Reviewer => format!("Pull request #{number} waits for the reviewer who asked for changes."),
        PullWait::Objection(said) => format!("The forge does not merge pull request #{number} yet: {said}"),
        PullWait::Merge => format!("Pull request #{number} waits to be merged."),
    }
}

pub(crate) fn comments(comments: &[Comment]) -> String {
    let comment = |Comment { author, place, text }: &Comment| {
        let place = place.as_ref().map(|place| format!(", on {place}")).unwrap_or_default();
        format!("{author}{place}: {}", text.trim())
    };
    comments.iter().map(comment).collect::<Vec<_>>().join("\n\n")
}

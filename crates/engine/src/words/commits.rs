//! What a run's commit says, unless its worker wrote a message of its own.

use octodeck_core::Run;

/// The trailer by which a run's commit is known, even after a rebase.
pub(crate) const RUN_TRAILER: &str = "Octodeck-Run";
const CHECK_TRAILER: &str = "Octodeck-Check";
const REVIEWER_TRAILER: &str = "Octodeck-Reviewed-By";
const CLOSES_TRAILER: &str = "Closes";
const MAX_SUBJECT_CHARS: usize = 72;

pub(crate) fn one_line(text: &str) -> String {
    text.split(|letter: char| letter.is_control() || letter == ' ')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The item less its annotations; and as the body, its whole text if that was cut, and the summary.
pub(crate) fn subject_and_body(run: &Run) -> (String, Option<String>) {
    let text = one_line(&octodeck_todo::without_annotations(&run.task.item.text));
    let (subject, whole_text) = match text.char_indices().nth(MAX_SUBJECT_CHARS) {
        Some((end, _)) => {
            let words = text[..end].rsplit_once(' ').map_or(&text[..end], |(words, _)| words);
            (format!("{words}…"), Some(text))
        }
        None => (text, None),
    };
    let paragraphs: Vec<String> = whole_text.into_iter().chain(run.summary.clone()).collect();
    (subject, Some(paragraphs.join("\n\n")).filter(|body| !body.is_empty()))
}

/// The check's command may hold a password, so only its verdict is named.
pub(crate) fn trailers(run: &Run) -> Vec<(&'static str, String)> {
    let ours = [
        ("Octodeck-Tentacle", one_line(&run.tentacle)),
        (CHECK_TRAILER, check_verdict(run).to_owned()),
        (RUN_TRAILER, run.id.to_string()),
    ];
    closed_issue(run).map(|issue| (CLOSES_TRAILER, issue)).into_iter().chain(ours).collect()
}

fn check_verdict(run: &Run) -> &'static str {
    if run.terms.check.is_some() { "passed" } else { "none" }
}

/// The one that its item was imported from, if it does the whole item.
pub(crate) fn closed_issue(run: &Run) -> Option<String> {
    let notes = run.task.item.notes.as_ref().filter(|_| run.reverts.is_none() && !run.task.stays_open())?;
    octodeck_todo::issue_reference(octodeck_todo::imported_from(notes)?)
}

pub(crate) fn whole_message(run: &Run) -> String {
    let (subject, body) = subject_and_body(run);
    [Some(subject), body, Some(trailer_lines(run))].into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn trailer_lines(run: &Run) -> String {
    trailers(run).iter().map(|(key, value)| format!("{key}: {value}\n")).collect()
}

/// In git's own words, by which a revert is known later. It has no trailers yet.
pub(crate) fn revert_message(subject: &str, commit: &str, why: Option<&str>) -> String {
    let why = why.map(|why| format!("\n\nReason: {why}")).unwrap_or_default();
    format!("Revert \"{subject}\"\n\nThis reverts commit {commit}.{why}")
}

/// The message that was pinned, true of the run's terms now: running its list again may have changed them.
pub(crate) fn landing_message(run: &Run) -> String {
    let Some(work) = &run.work else { return whole_message(run) };
    if run.reverts.is_some() {
        return format!("{}\n\n{}", work.message, trailer_lines(run));
    }
    let reviewer =
        run.approver().map(|name| format!("{REVIEWER_TRAILER}: {}\n", one_line(name))).unwrap_or_default();
    let check = check_verdict(run);
    let line = |line: &str| match line.strip_prefix(CHECK_TRAILER) {
        Some(": passed" | ": none") => format!("{CHECK_TRAILER}: {check}\n"),
        // Only a verdict says who has reviewed the work, and never its worker.
        _ if line.split(':').next().is_some_and(|key| key.trim().eq_ignore_ascii_case(REVIEWER_TRAILER)) => {
            String::new()
        }
        _ if line == format!("{RUN_TRAILER}: {}", run.id) => format!("{reviewer}{line}\n"),
        _ => format!("{line}\n"),
    };
    work.message.lines().map(line).collect()
}

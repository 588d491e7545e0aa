//! Makes one commit message out of a worker's own, our defaults and our trailers.

/// Commitlint allows 100 letters in a line, and gitlint 80.
const LINE_WIDTH: usize = 72;
const OUR_TRAILERS: &str = "octodeck-";
/// The message of a commit of ours that has none from the worker to carry.
pub(crate) const PLACEHOLDER: &str = "Work so far, on the newer base";

/// `subject` and `body` are used only if the worker wrote no message. `trailers` are always appended.
#[derive(Debug, Clone, Copy)]
pub struct Message<'a> {
    pub subject: &'a str,
    pub body: Option<&'a str>,
    pub trailers: &'a [(&'a str, &'a str)],
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Text {
    subject: String,
    body: String,
}

/// Messages taken apart, to be put together as one.
pub(crate) struct Draft {
    texts: Vec<Text>,
    default: Text,
    trailers: Vec<String>,
}

impl Draft {
    /// `written` are the messages of the commits in the worktree, oldest first.
    pub(crate) fn new(written: &[String], ours: &Message) -> Self {
        let body = without_our_trailers(&wrap(&without_our_trailers(ours.body.unwrap_or_default())));
        let (mut texts, mut trailers) = (Vec::new(), Vec::new());
        let default = Text { subject: one_line(ours.subject), body };
        let as_committed = take_apart(&format!("{}\n\n{}", default.subject, default.body)).0;
        for message in written {
            let (text, theirs) = take_apart(message);
            let says_nothing = text == as_committed
                || ["", PLACEHOLDER].contains(&text.subject.as_str())
                || ["fixup! ", "squash! ", "amend! "].iter().any(|mark| text.subject.starts_with(mark));
            if !says_nothing && !texts.contains(&text) {
                texts.push(text);
            }
            trailers.extend(theirs.into_iter().filter(|it| !default.body.contains(it.as_str())));
        }
        trailers.extend(ours.trailers.iter().map(|(key, value)| format!("{key}: {}", one_line(value))));
        let mut seen = std::collections::HashSet::new();
        trailers.retain(|trailer| seen.insert(trailer.clone()));
        Self { texts, default, trailers }
    }

    /// The message, whose subject is that of the worker's first commit.
    pub(crate) fn text(&self) -> String {
        match &self.texts[..] {
            [] => self.put_together(&self.default, &[]),
            [first, others @ ..] => self.put_together(first, others),
        }
    }

    /// What to offer a `commit-msg` hook, in turn. A worker answers a refusal with a new commit, whose
    /// message must then be able to pass.
    pub(crate) fn choices(&self, has_work: bool) -> Vec<String> {
        let mut choices = vec![self.text()];
        match &self.texts[..] {
            [] if !has_work => {
                let tick = Text { subject: "chore: tick a finished item".to_owned(), body: String::new() };
                choices.push(self.put_together(&tick, &[]));
            }
            [_, .., last] => choices.push(self.put_together(last, &[])),
            _ => {}
        }
        choices
    }

    fn put_together(&self, main: &Text, others: &[Text]) -> String {
        let mut paragraphs = vec![main.subject.clone(), main.body.clone()];
        paragraphs.extend(others.iter().flat_map(|it| [format!("* {}", it.subject), it.body.clone()]));
        paragraphs.push(self.trailers.join("\n"));
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        printable(&paragraphs.join("\n\n"))
    }
}

/// Git refuses a NUL, and other control characters would act on the terminal of `git log`.
pub(crate) fn printable(text: &str) -> String {
    let is_printable = |letter: &char| !letter.is_control() || matches!(letter, '\n' | '\t');
    text.trim_end().chars().filter(is_printable).chain(['\n']).collect()
}

fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).trim_end().to_owned()
}

fn take_apart(message: &str) -> (Text, Vec<String>) {
    let (subject, rest) = message.trim_start().split_once('\n').unwrap_or((message, ""));
    let subject = one_line(&without_our_trailers(subject));
    let rest = without_our_trailers(rest);
    let (body, last) = rest.rsplit_once("\n\n").unwrap_or(("", &rest));
    let mut trailers: Vec<String> = Vec::new();
    for line in last.lines() {
        match trailers.last_mut() {
            Some(trailer) if line.starts_with([' ', '\t']) => *trailer += &format!("\n{line}"),
            _ if trailer_key(line).is_some() => trailers.push(line.to_owned()),
            _ => return (Text { subject, body: rest.clone() }, Vec::new()),
        }
    }
    (Text { subject, body: body.trim_end().to_owned() }, trailers)
}

fn trailer_key(line: &str) -> Option<&str> {
    let (key, value) = line.split_once(':')?;
    let is_token = !key.is_empty() && key.chars().all(|it| it.is_ascii_alphanumeric() || it == '-');
    ((is_token || key == "BREAKING CHANGE") && value.starts_with(' ')).then_some(key)
}

/// Our trailers say that work is done and checked, so nobody else's text may hold one.
fn without_our_trailers(text: &str) -> String {
    let is_ours =
        |line: &str| trailer_key(line.trim()).is_some_and(|it| it.to_lowercase().starts_with(OUR_TRAILERS));
    let text = printable(text);
    let kept: Vec<_> = text.lines().filter(|line| !is_ours(line)).map(str::trim_end).collect();
    kept.join("\n").trim_matches('\n').to_owned()
}

/// Breaks long lines at spaces, or anywhere in a word that has none.
fn wrap(text: &str) -> String {
    let mut lines = Vec::new();
    for mut line in text.lines() {
        while let Some((limit, _)) = line.char_indices().nth(LINE_WIDTH) {
            let space = line[..limit].rfind(' ').filter(|&at| !line[..at].trim().is_empty());
            let (full, rest) = line.split_at(space.unwrap_or(limit));
            lines.push(full);
            line = rest.trim_start();
        }
        lines.push(line);
    }
    lines.join("\n")
}

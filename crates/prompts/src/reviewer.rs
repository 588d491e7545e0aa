//! The prompt of a reviewer.

use octodeck_api::{Diff, Item};

use crate::template::{Area, variables};
use crate::worker::{self, Documents};
use crate::{Library, Result, builtin, text};

const MAX_DIFF_BYTES: usize = 48 * 1024;
const MAX_PART_BYTES: usize = 6 * 1024;

const VERDICT_SECTION: &str = "\
## Your verdict
End with the `verdict` tool of the `octodeck` MCP server, or with one of these commands. Nothing else counts.
```
octodeck verdict approve \"why the work is right\"
octodeck verdict changes --finding \"FILE:LINE: major: what is wrong, and what to do\" \"in short\"
```
A finding names its file as the diff does, and a line of the file as it is now. It is major if it must be mended, \
and otherwise minor. Then stop.";

#[derive(Debug, Clone, Copy)]
pub struct Reviewer<'a> {
    pub area: Area<'a>,
    pub item: &'a Item,
    pub sub_items: &'a [Item],
    /// The text and notes of the item that this is a sub-item of.
    pub part_of: Option<(&'a str, Option<&'a str>)>,
    pub documents: &'a Documents,
    /// The commit that the work started from.
    pub start: &'a str,
    pub diff: &'a Diff,
    /// The worker's report.
    pub summary: Option<&'a str>,
    /// The sub-items that the worker says it has left undone.
    pub undone: &'a [String],
    /// The command that the work has passed.
    pub check: Option<&'a str>,
    /// What the worker has been asked to change so far.
    pub requests: &'a [String],
    /// The findings that a person has dismissed.
    pub dismissed: &'a [String],
}

impl Library {
    pub fn reviewer_prompt(&self, reviewer: &Reviewer<'_>) -> Result<String> {
        let details = [
            worker::details(reviewer.item, reviewer.sub_items),
            reviewer.part_of.map(worker::part_of).unwrap_or_default(),
            reviewer.documents.section(),
        ];
        let mut all = reviewer.area.variables();
        all.extend(variables([
            ("todoItemText", text::line(&reviewer.item.text)),
            ("todoItemDetails", text::paragraphs(details)),
            ("workSection", reviewer.work_section()),
            ("verdictSection", VERDICT_SECTION.to_owned()),
        ]));
        self.render_with(
            builtin::REVIEWER,
            &all,
            &["todoItemText", "todoItemDetails", "workSection", "verdictSection"],
        )
    }
}

impl Reviewer<'_> {
    fn work_section(&self) -> String {
        let part = |title: &str, body: &str| match body.trim() {
            "" => String::new(),
            body => format!("{title}\n{}", text::fenced(&text::head(body, MAX_PART_BYTES, "…"))),
        };
        text::paragraphs([
            format!("## The work\n{}", self.changes()),
            part("The worker reported:", self.summary.unwrap_or_default()),
            part(
                "It left these sub-items undone. They stay open, so do not ask for them:",
                &self.undone.join("\n"),
            ),
            part("The work has passed this check:", self.check.unwrap_or_default()),
            part("The worker was asked for this earlier. See that it is done:", &self.requests.join("\n\n")),
            part(
                "A person has dismissed these findings. Do not raise them again, in any words:",
                &self.dismissed.join("\n"),
            ),
        ])
    }

    fn changes(&self) -> String {
        let files = || self.diff.files.iter().filter(|file| !file.not_merged);
        if files().next().is_none() {
            return "Nothing was changed.".to_owned();
        }
        let patches: String = files().map(|file| file.patch.as_str()).collect();
        let is_whole = patches.len() <= MAX_DIFF_BYTES && !self.diff.truncated;
        let rest = if is_whole { "" } else { ". It is too long to show whole, so run that for the rest" };
        format!(
            "This is `git diff {} HEAD`{rest}:\n{}",
            self.start,
            text::fenced(&text::head(&patches, MAX_DIFF_BYTES, "\n…"))
        )
    }
}

/// For a reviewer or a planner that has gone quiet without handing anything in. It is sent once.
pub fn reminder() -> &'static str {
    "You have handed nothing in yet, and nobody reads this terminal. Decide by yourself, and finish with the tool or \
     the command that your first prompt names."
}

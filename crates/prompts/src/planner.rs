//! What a planner is told.

use octodeck_api::{Draft, Item};

use crate::template::{Area, variables};
use crate::{Library, Result, builtin, text, worker};

const MAX_LIST_BYTES: usize = 16 * 1024;

const ASKS: &str = "If the goal leaves open something that the code cannot settle and that would change the plan, ask, and \
    end your turn: the answer comes as a message. Ask all your questions at once.";
const DOES_NOT_ASK: &str =
    "Nobody can answer a question. Decide by yourself, and write what you assumed in the context.";

const PROPOSAL_SECTION: &str = "\
## Your draft
Write the items as markdown checkboxes, with details indented under each. Items may run at the same time, unless one \
needs another:
```
- [ ] Add the `users` table in db/schema.sql (id: users-table)
  Done when the migration runs on an empty database.
- [ ] List users at GET /users in src/routes.ts (needs: users-table)
```
Mark what only a person can do with `(agent: none)`.
Hand the draft in with the `propose_plan` tool of the `octodeck` MCP server, or write it to a file and run \
`octodeck propose FILE --context FILE`. Its faults come back at once: mend them, and hand it in again. Then stop. \
Do not edit the checklist yourself: a person approves the draft first.";

#[derive(Debug, Clone, Copy)]
pub struct Planner<'a> {
    /// `None` for a tentacle that does not exist yet.
    pub area: Option<Area<'a>>,
    pub goal: &'a str,
    /// A document that the goal refers to.
    pub source: Option<&'a str>,
    /// The items that the list has.
    pub items: &'a [Item],
    /// The item to split, and its sub-items.
    pub splits: Option<(&'a Item, &'a [Item])>,
    pub may_ask: bool,
    /// What an earlier planner handed in, and what a person has said since.
    pub draft: Option<&'a Draft>,
    pub requests: &'a [String],
}

impl Library {
    pub fn planner_prompt(&self, planner: &Planner<'_>) -> Result<String> {
        let no_area = || variables([("contextSection", String::new())]);
        let mut all = planner.area.map_or_else(no_area, |area| area.variables());
        all.extend(variables([
            ("goalSection", planner.goal_section()),
            ("questionsSection", if planner.may_ask { ASKS } else { DOES_NOT_ASK }.to_owned()),
            ("proposalSection", PROPOSAL_SECTION.to_owned()),
        ]));
        self.render_with(builtin::PLANNER, &all, &["goalSection", "proposalSection"])
    }
}

impl Planner<'_> {
    fn goal_section(&self) -> String {
        let split = |(item, sub_items): (&Item, &[Item])| {
            let task = "This item is too big for one agent. Your items become its sub-items: write at least two, with no \
                heading, mark each with [P], and give their order with `(needs: …)`.";
            text::paragraphs([task.to_owned(), text::line(&item.text), worker::details(item, sub_items)])
        };
        let line = |item: &Item| format!("- [{}] {}\n", if item.done { 'x' } else { ' ' }, item.text);
        let list: String = self.items.iter().map(line).collect();
        let list = (!list.is_empty()).then(|| {
            let list = text::fenced(&text::head(&list, MAX_LIST_BYTES, "\n…"));
            format!("The checklist has these items already. Repeat none of them, and none of their labels:\n{list}")
        });
        let parts = [
            Some(self.goal.to_owned()),
            self.splits.map(split),
            self.source.map(|source| format!("Plan from this document:\n{}", text::fenced(source))),
            list,
            (!self.requests.is_empty()).then(|| revision(&self.requests.join("\n\n"), self.draft)),
        ];
        text::paragraphs(parts.into_iter().flatten())
    }
}

/// A person's answer or wish, with the draft as they may have edited it.
pub fn revision(request: &str, draft: Option<&Draft>) -> String {
    let draft = draft.map(|Draft { context, todo }| {
        format!("The draft now reads:\n{}\nAnd its context:\n{}", text::fenced(todo), text::fenced(context))
    });
    let request = format!("The person that you plan for says:\n\n{}", text::plain(request).trim());
    text::paragraphs([
        request,
        draft.unwrap_or_default(),
        "Take that in, and hand in the whole draft.".to_owned(),
    ])
}

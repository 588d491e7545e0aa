//! Drafts, reverts' notes, and the agent that an item names.

use octodeck_todo::{Checklist, EditError, Syntax};

fn list(text: &str) -> Checklist {
    Checklist::parse(text.as_bytes(), Syntax::Lenient).unwrap()
}

#[test]
fn a_draft_is_added_once_at_the_files_own_indent() {
    let cases = [
        ("", None, "- [ ] New\n  Note\n"),
        ("- [ ] Old", None, "- [ ] Old\n\n- [ ] New\n  Note\n"),
        (
            "> - [ ] Old\r\n> - [ ] Next\r\n",
            Some(0),
            "> - [ ] Old\r\n>   - [ ] New\r\n>     Note\r\n> - [ ] Next\r\n",
        ),
    ];
    for (before, under, after) in cases {
        let once = list(before).append("\n    - [ ] New\n      Note\n\n", under).unwrap();
        assert_eq!(String::from_utf8_lossy(&once.bytes), after);
        assert_eq!(once.checklist.append("- [ ] New\n  Note", under).unwrap().bytes, once.bytes);
    }
    assert!(matches!(list("```\n").append("- [ ] New", None), Err(EditError::Unclosed { line: 1, .. })));
}

#[test]
fn reopening_opens_the_group_and_notes_why_once() {
    let done = list("- [x] Group\n  - [x] [P] One\n  - [x] [P] Two\n");
    let once = done.reopen(&[1], Some(1), Some("Ask (agent: none)")).unwrap();
    let after = "- [ ] Group\n  - [ ] [P] One\n    - Reverted: `Ask (agent: none)`\n  - [x] [P] Two\n";
    assert_eq!(String::from_utf8_lossy(&once.bytes), after);
    assert_eq!(once.checklist.reopen(&[1], Some(1), Some("Ask (agent: none)")).unwrap().bytes, once.bytes);
}

#[test]
fn sub_items_inherit_an_agent_and_one_with_its_own_goes_out_alone() {
    let items = list("- [ ] A (agent: codex)\n  - [ ] B\n- [ ] C\n  - [ ] D\n    (Agent: cheap)\n- [ ] E `(agent: x)` f(agent: y)\n").items;
    let read: Vec<_> = items.iter().map(|item| (item.agent.as_deref(), item.is_group)).collect();
    assert_eq!(
        read,
        [(Some("codex"), false), (Some("codex"), false), (None, true), (Some("cheap"), false), (None, false)]
    );
}

use octodeck_todo::{EditError, Edited};

use crate::{parse, texts};

fn text(edited: Result<Edited, EditError>) -> String {
    String::from_utf8(edited.unwrap().bytes).unwrap()
}

#[test]
fn a_tick_changes_only_the_mark() {
    let list = parse("* [ ] a[ ]\n2) [~] b\n-   [] c\n- [X] fix a[ ] index\n- [ ]* d");
    assert_eq!(
        text(list.set_done(&[0, 1, 2, 3, 4, 0], true)),
        "* [x] a[ ]\n2) [x] b\n-   [x] c\n- [X] fix a[ ] index\n- [x]* d"
    );
    assert_eq!(
        text(list.set_done(&[0, 2, 3], false)),
        "* [ ] a[ ]\n2) [~] b\n-   [] c\n- [ ] fix a[ ] index\n- [ ]* d"
    );
    assert_eq!(text(parse("- [~] a").set_done(&[0], false)), "- [ ] a");
    assert_eq!(list.set_done(&[5], true).unwrap_err(), EditError::NoSuchItem(5));
}

#[test]
fn edits_keep_the_byte_order_mark_and_line_endings() {
    let list = parse("\u{FEFF}- [ ] a\r\n- [ ] b");
    assert_eq!(text(list.set_done(&[0], true)), "\u{FEFF}- [x] a\r\n- [ ] b");
    assert_eq!(text(list.reword(0, "z\nnote")), "\u{FEFF}- [ ] z\r\n  note\r\n- [ ] b");
    assert_eq!(text(list.add("c\nnote")), "\u{FEFF}- [ ] a\r\n- [ ] b\r\n- [ ] c\r\n  note\r\n");
    assert_eq!(text(list.move_before(0, None)), "\u{FEFF}- [ ] b\r\n- [ ] a");
    assert_eq!(list.delete(0).unwrap().0.bytes, "\u{FEFF}- [ ] b".as_bytes());
}

#[test]
fn added_text_makes_exactly_one_item() {
    assert_eq!(text(parse("").add("a\n- [x] b")), "- [ ] a\n  - \\[x] b\n");
    assert_eq!(text(parse("").add("a\r\n\r\n```\n- [ ] b")), "- [ ] a\n\n  ```\n  - [ ] b\n  ```\n");
    assert_eq!(text(parse("* [ ] a\n  - [ ] b\n").add(" c ")), "* [ ] a\n  - [ ] b\n* [ ] c\n");
    let many = format!("a\n{}- [ ] b", "- [?] x\n".repeat(300));
    assert_eq!(texts(&parse("").add(&many).unwrap().checklist), ["a"]);
}

#[test]
fn a_pasted_list_is_added_as_that_list() {
    for (pasted, added) in [
        ("- [ ] First\n- [x] Second\n- [ ] Third", "* [ ] First\n* [x] Second\n* [ ] Third\n"),
        ("\n  - [ ] A\r\n    note\r\n    - [ ] B\r\n  - [ ] C\r\n", "* [ ] A\n  note\n  - [ ] B\n* [ ] C\n"),
        ("- A\n  - note\n- B", "* [ ] A\n  - note\n* [ ] B\n"),
        ("1. [ ] A\n2. [ ] B", "1. [ ] A\n2. [ ] B\n"),
        ("1. A", "* [ ] 1. A\n"),
        ("-5 degrees", "* [ ] -5 degrees\n"),
    ] {
        assert_eq!(text(parse("* [ ] old\n").add(pasted)), format!("* [ ] old\n{added}"));
    }
}

#[test]
fn an_item_is_added_above_closing_sections_but_into_an_empty_one() {
    for (above, below) in [
        ("## Phase\n- [ ] A\n  note\n", "\n---\n\n## Order\n## Notes\n- [P] tasks differ\n"),
        ("- [-] 8. A\n  - [ ] 8.1 B\n  - note\n", "## Notes\n```\n"),
        ("## Done\n- [x] A\n\n## Next\n\n", ""),
    ] {
        assert_eq!(text(parse(&[above, below].concat()).add("New")), [above, "- [ ] New\n", below].concat());
    }
}

#[test]
fn bad_text_is_refused() {
    let list = parse("- [ ] a\n");
    assert_eq!(list.add(" \n\t").unwrap_err(), EditError::Blank);
    assert_eq!(list.reword(0, "a\0").unwrap_err(), EditError::Nul);
    assert_eq!(list.add(&"é".repeat(10_001)).unwrap_err(), EditError::TooLong(10_001));
    assert!(list.add(&"é".repeat(10_000)).is_ok());
    assert_eq!(parse("a\n```\n").add("b").unwrap_err(), EditError::Unclosed { block: "code fence", line: 2 });
}

#[test]
fn rewording_keeps_mark_notes_and_sub_items() {
    let list = parse("> 10. [x]  old  \n>     note\n>     - [ ] sub\n");
    assert_eq!(text(list.reword(0, "new")), "> 10. [x]  new  \n>     note\n>     - [ ] sub\n");
    assert_eq!(text(list.reword(0, "new\nnote")), "> 10. [x]  new  \n>     note\n>     - [ ] sub\n");
    assert_eq!(
        text(list.reword(0, "new\nmore")),
        "> 10. [x]  new  \n>     more\n>     note\n>     - [ ] sub\n"
    );
}

#[test]
fn a_delete_takes_notes_and_sub_items_and_nothing_else() {
    let source = "- [ ] 1. a\n  note\n\n  - [ ] b\n\nprose\n- [ ] 1.1 c\n- [ ] 2. d\n";
    let (edited, removal) = parse(source).delete(0).unwrap();
    assert_eq!((&edited.bytes[..], &removal.indices[..]), (&b"\nprose\n- [ ] 2. d\n"[..], &[0, 1, 2][..]));
    assert_eq!(text(edited.checklist.restore(&removal, |_| None)), source);
}

#[test]
fn a_move_takes_the_indent_of_its_new_place() {
    let list = parse("- [ ] a\n  - [ ] b\n\n    note\n> - [ ] c\n\nThe end.\n");
    assert_eq!(text(list.move_before(1, Some(0))), "- [ ] b\n\n  note\n- [ ] a\n> - [ ] c\n\nThe end.\n");
    assert_eq!(text(list.move_before(2, Some(1))), "- [ ] a\n  - [ ] c\n  - [ ] b\n\n    note\n\nThe end.\n");
    assert_eq!(
        text(list.move_before(0, None)),
        "> - [ ] c\n> - [ ] a\n>   - [ ] b\n>\n>     note\n\nThe end.\n"
    );
    assert_eq!(list.move_before(0, Some(1)).unwrap_err(), EditError::IntoItself);
    assert_eq!(
        text(parse("- [ ] a\n- [ ] b\n  - [ ] c\n").move_before(0, None)),
        "- [ ] b\n  - [ ] c\n- [ ] a\n"
    );
}

#[test]
fn an_edit_that_would_hide_other_items_is_refused() {
    // Without the first line, the rule would open front matter.
    assert_eq!(parse("- [ ] a\n---\n- [ ] b\n---\n").delete(0).unwrap_err(), EditError::Disturbs);
}

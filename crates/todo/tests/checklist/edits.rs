use octodeck_todo::{Checklist, EditError, Edited, Syntax, Unencodable};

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
fn text_that_the_encoding_lacks_is_refused() {
    let list = Checklist::parse(b"- [ ] caf\xE9\n", Syntax::Lenient).unwrap();
    assert_eq!(list.add("5 €").unwrap().bytes, b"- [ ] caf\xE9\n- [ ] 5 \x80\n");
    assert_eq!(list.add("日本").unwrap_err(), EditError::Unencodable(Unencodable('日')));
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
    assert_eq!(text(edited.checklist.restore(&removal, None, Some(0))), source);
}

#[test]
fn a_restore_after_other_edits_goes_beside_the_old_neighbours() {
    let (_, removal) = parse("# A\n- [ ] a\n- [ ] b\n# C\n- [ ] c\n").delete(1).unwrap();
    let later = parse("# A\n- [ ] z\n- [x] a\n# C\n- [ ] c");
    assert_eq!(
        text(later.restore(&removal, Some(1), Some(2))),
        "# A\n- [ ] z\n- [x] a\n- [ ] b\n# C\n- [ ] c"
    );
    assert_eq!(text(parse("other").restore(&removal, None, None)), "other\n- [ ] b\n");

    let (_, removal) = parse("- [ ] a\n# C\n- [ ] b\n- [ ] c\n").delete(1).unwrap();
    let later = parse("- [x] a\n# C\n- [ ] c\n");
    assert_eq!(text(later.restore(&removal, Some(0), Some(1))), "- [x] a\n# C\n- [ ] b\n- [ ] c\n");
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

#[test]
fn an_undo_returns_the_same_bytes_when_the_rest_reads_as_utf_8() {
    let file = b"\xE6\x97\xA5\n- [ ] 5 \xB5m\n- [ ] b\n";
    let (deleted, removal) = Checklist::parse(file, Syntax::Lenient).unwrap().delete(0).unwrap();
    assert_eq!(deleted.checklist.restore(&removal, None, Some(0)).unwrap().bytes, file);
}

#[test]
fn a_delete_that_would_leave_a_false_byte_order_mark_is_refused() {
    let list = Checklist::parse(b"- [ ] a\n\xFF\xFEab", Syntax::Lenient).unwrap();
    assert!(matches!(list.delete(0), Err(EditError::Disturbs)));
}

use octodeck_todo::shell_command;

use crate::{parse, texts};

const LONG: &str = "Return a clear error when someone asks the server for any unknown";

#[test]
fn a_sentence_that_goes_on_is_one_text() {
    for (first, rest) in [
        (LONG, "  user"),
        (LONG, "  `userId`"),
        ("Add the route to", "      Express"),
        ("Add the route,", "  *quickly*"),
        ("Add the route.", "  (needs: a)"),
        ("添加路由", "  和测试 (needs: a)"),
        ("Add\u{a0}the", "  route"),
        ("Add the route (see the notes", "  Bob wrote)"),
        ("Fix the login", "form"),
    ] {
        let list = parse(&format!("- [ ] {first}\n{rest}\n- [ ] Next\n"));
        assert_eq!(texts(&list), [&format!("{first} {}", rest.trim()), "Next"]);
        assert_eq!(list.items[0].notes, "");
    }
}

#[test]
fn a_line_that_could_be_a_note_is_one() {
    let ended = format!("{LONG} user.");
    for (first, note) in [
        ("Add the route", "see the wiki"),
        (LONG, "Use the helper."),
        (LONG, "files: a.rs"),
        (LONG, "_Requirements: 1.1_"),
        (&ended, "also for groups"),
        ("Add the route to", "- express"),
        ("Smile :(", "A note (short)"),
    ] {
        let item = parse(&format!("- [ ] {first}\n  {note}\n")).items.remove(0);
        assert_eq!((&*item.text, &*item.notes), (first, note));
    }
    for below in ["Phase two", "phase two\n---", "**Checkpoint**: done"] {
        assert_eq!(texts(&parse(&format!("- [ ] Add it\n{below}\n"))), ["Add it"]);
    }
}

#[test]
fn needs_and_the_command_are_read_across_lines() {
    let list = parse("> - [ ] Format (id: f) (needs: a,\n>   b) `$ cargo\n>   fmt`\n>   A note.\n");
    let item = &list.items[0];
    assert_eq!((item.label.as_deref(), &item.needs[..]), (Some("f"), &["a".to_owned(), "b".to_owned()][..]));
    assert_eq!((shell_command(&item.text), &*item.notes), (Some("cargo fmt"), "A note."));
}

#[test]
fn edits_take_every_line_of_the_text_and_keep_notes_apart() {
    let list = parse("- [ ] Fix the\nform\n  see the wiki\n- [ ] B\n");
    assert_eq!(list.delete(0).unwrap().0.bytes, b"- [ ] B\n");
    assert_eq!(list.reword(0, "New").unwrap().bytes, b"- [ ] New\n  see the wiki\n- [ ] B\n");
    for edited in [list.reword(0, LONG), parse("").add(&format!("{LONG}\nsee the wiki"))] {
        let item = edited.unwrap().checklist.items.remove(0);
        assert_eq!((&*item.text, &*item.notes), (LONG, "see the wiki"));
    }
}

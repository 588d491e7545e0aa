use octodeck_text::Encoding;
use octodeck_todo::{Checklist, Mark, Syntax, is_marked_parallel, shell_command, title_and_description};

use crate::{parse, texts};

fn warning_lines(list: &Checklist) -> Vec<usize> {
    list.warnings.iter().map(|warning| warning.line).collect()
}

fn parents(list: &Checklist) -> Vec<Option<usize>> {
    list.items.iter().map(|item| item.parent).collect()
}

#[test]
fn every_spelling_of_an_item_is_read() {
    use Mark::{Done, InProgress, Open};
    for (line, mark, optional, strict) in [
        ("- [ ] a", Open, false, true),
        ("- [x] a", Done, false, true),
        ("- [X] a", Done, false, true),
        ("- [ ]\ta  ", Open, false, true),
        ("- [ ]\u{a0}a", Open, false, true),
        ("\t        - [ ] a", Open, false, true),
        ("<details>\n- [ ] a\n</details>", Open, false, true),
        ("* [ ] a", Open, false, false),
        ("+ [x] a", Done, false, false),
        ("1. [ ] a", Open, false, false),
        ("22) [ ] a", Open, false, false),
        ("-   [ ] a", Open, false, false),
        ("-\t[ ] a", Open, false, false),
        ("> - [ ] a", Open, false, false),
        (" > >- [x] a", Done, false, false),
        ("- [] a", Open, false, false),
        ("- [\u{a0}] a", Open, false, false),
        ("- [~] a", InProgress, false, false),
        ("- [/] a", InProgress, false, false),
        ("- [ ]* a", Open, true, false),
        ("- [x]* a", Done, true, false),
    ] {
        let list = parse(line);
        let read: Vec<_> =
            list.items.iter().map(|item| (item.text.as_str(), item.mark, item.optional)).collect();
        assert_eq!((read, list.warnings.len()), (vec![("a", mark, optional)], 0), "{line:?}");
        let list = Checklist::parse(line.as_bytes(), Syntax::Strict).unwrap();
        assert_eq!((list.items.len(), list.warnings.len()), if strict { (1, 0) } else { (0, 1) }, "{line:?}");
    }
}

#[test]
fn near_misses_get_a_warning_with_their_line_and_cause() {
    for (line, cause) in [
        ("- [-] a", "[-] is not a known mark"),
        ("- [!] a", "[!] is not a known mark"),
        ("1. [P] a", "[P] is not a known mark"),
        ("- [✓] a", "[✓] is not a known mark"),
        ("- [\u{1b}] a", "[\\u{1b}] is not a known mark"),
        ("-[ ] a", "between `-` and the box"),
        ("- [ ]a", "between the box and the text"),
        ("- [ ]**a**", "between the box and the text"),
        ("- [ x] a", "more than one character"),
        ("- [x ] a", "more than one character"),
        ("- [  ] a", "more than one character"),
        ("- - [ ] a", "more than one list marker"),
    ] {
        let list = parse(&format!("# T\n\n{line}\n"));
        assert_eq!((list.items.len(), warning_lines(&list)), (0, vec![3]), "{line:?}");
        assert!(list.warnings[0].message.contains(cause), "{:?}", list.warnings);
    }
}

#[test]
fn what_is_plainly_not_an_item_gets_no_warning() {
    for text in [
        "- [x](url) a",
        "- [x][reference]",
        "- [Story] a",
        "- [[a]] b",
        "- [ ]",
        "- [ ]*  ",
        "x - [ ] a",
        "```\n- [ ] a\n- [-] b\n```",
        "~~~ md\n- [ ] a\n```\n- [ ] b\n~~~~",
        "````\n```\n- [ ] a\n```\n````",
        "> ```\n> - [ ] a\n> ```",
        "- note\n  ```\n  - [ ] a\n\n  - [ ] b\n  ```",
        "1. ```\n   - [ ] a\n   ```",
        "<details>\n```\n- [ ] a\n```\n</details>",
        "<!--\n- [ ] a\n\n- [ ] b -->",
        "<!-- - [ ] a -->",
        "<!-- a --> <!--\n- [ ] a\n-->",
        "Later: <!--\n- [ ] a\n-->",
        "---\ntasks:\n- [ ] a\n---\n",
        "+++\n- [ ] a\n+++\n",
        "```\nnever closed, but it hides nothing",
    ] {
        let list = parse(text);
        assert_eq!((list.items.len(), list.warnings.len()), (0, 0), "{text:?}");
    }
}

#[test]
fn what_only_looks_like_a_fence_or_comment_hides_nothing() {
    for above in [
        "```code``` span",
        "`<!--` opens one",
        "---\n",
        "---\nno: end",
        "- a\n  ```",
        "> ```",
        "<!-->",
        "a <!-- b",
    ] {
        assert_eq!(texts(&parse(&format!("{above}\n- [ ] seen\n"))), ["seen"], "{above:?}");
    }
    assert_eq!(parse("a <!-- b\n- [ ] seen\n\nA --> B\n").items.len(), 1);
    assert_eq!(parse("- [ ] strip <!--\n- [ ] and -->\n").items.len(), 2);
}

#[test]
fn an_unclosed_block_that_hides_checkboxes_is_reported() {
    for opener in ["```", "~~~", "<!--"] {
        let list = parse(&format!("- [x] real\n{opener}\n- [ ] a\n- [ ] b\n"));
        assert_eq!((texts(&list), warning_lines(&list)), (vec!["real"], vec![2]));
        assert!(list.warnings[0].message.contains("hides 2 checkboxes"));
    }
    let list = parse("- [ ] a\n  ```\n  - [ ] hidden\n- [ ] b\n");
    assert_eq!((texts(&list), warning_lines(&list)), (vec!["a", "b"], vec![2]));
}

#[test]
fn indentation_gives_notes_and_sub_items() {
    let list = parse(
        "## One ##\n- [ ] a\n    first\n\n      second\n    - [ ] b\n\t  of b\n    last\nnot a note\n\n\
         Two\n---\n> 1. [ ] c\n>    quoted\n>    - plain\n>      - [ ] d\n- [ ] e\n  # a note, not a heading\n - [ ] f\n",
    );
    let notes: Vec<_> = list.items.iter().map(|item| item.notes.as_str()).collect();
    assert_eq!(
        notes,
        ["first\n\n  second\nlast", "of b", "quoted\n- plain", "", "# a note, not a heading", ""]
    );
    assert_eq!(parents(&list), [None, Some(0), None, Some(2), None, None]);
    let sections: Vec<_> = list.items.iter().map(|item| item.section.as_deref().unwrap()).collect();
    assert_eq!(sections, ["One", "One", "Two", "Two", "Two", "Two"]);
    assert_eq!(list.items.iter().map(|item| item.line).collect::<Vec<_>>(), [2, 6, 13, 16, 17, 19]);
}

#[test]
fn numbered_labels_nest_without_indentation() {
    let list = parse(
        "- [ ] 1. a\n- [ ] 1.1 b\n- [ ] 1.1.2 c\n- [ ] 2.1 d\n- [ ] 1.3.1 e\n- [ ] 11.1 f\n- [ ] 3 G\n- [ ] 3.1 h\n",
    );
    assert_eq!(parents(&list), [None, Some(0), Some(1), None, Some(0), None, None, Some(6)]);
    assert_eq!(list.items[6].label.as_deref(), Some("3"));
}

#[test]
fn a_number_that_is_only_prose_makes_no_sub_item() {
    for text in [
        "# A\n- [ ] 3 tests fail\n# B\n- [ ] 3.12 support",
        "- [ ] 3 tests fail\n- [ ] 3.1 Support",
        "- [ ] 3. Upgrade\n- [ ] 3.12 Support",
        "- [ ] 2. Ship\n- [ ] 2.5 hours of cleanup",
        "## A\n- [ ] 1. Ship\n## B\n- [ ] 1.1 Release",
    ] {
        assert_eq!(parents(&parse(text)), [None, None], "{text:?}");
    }
    assert_eq!(parents(&parse("## A\n- [ ] 1. Ship\n### B\n- [ ] 1.2 Release")), [None, Some(0)]);
}

#[test]
fn every_level_of_heading_is_read() {
    let list = parse("Title\n===\n## Phase\n#### Deep\n- [ ] a\n\nNext\n---\n- [ ] b\n");
    let headings: Vec<_> =
        list.headings.iter().map(|found| (found.line, found.level, &*found.text)).collect();
    assert_eq!(headings, [(1, 1, "Title"), (3, 2, "Phase"), (4, 4, "Deep"), (7, 2, "Next")]);
}

#[test]
fn a_line_with_an_unknown_mark_has_its_place_but_no_index() {
    let list = parse(
        "- [ ] 7. A\n  - [!] Odd\n- [-] 8. B\n  - [ ] 8.1 C\n    - note\n\n- [-] 9. D\n- [ ] 9.1 E\n- [ ] 10. F\n",
    );
    assert_eq!((texts(&list), parents(&list)), (vec!["7. A", "8.1 C", "9.1 E", "10. F"], vec![None; 4]));
    let strays = list.warnings.iter().filter_map(|warning| warning.stray.as_ref());
    assert_eq!(
        strays.map(|stray| (&*stray.text, stray.end_line, stray.parent)).collect::<Vec<_>>(),
        [("- [!] Odd", 2, Some(0)), ("- [-] 8. B", 5, None), ("- [-] 9. D", 8, None)]
    );
}

#[test]
fn labels_and_needs_are_read_outside_code() {
    for (text, label, needs) in [
        ("T012 [P] write it", Some("T012"), &[][..]),
        ("**T012a**: write it", Some("T012a"), &[]),
        ("1.2 write it (needs: T012, api)", Some("1.2"), &["T012", "api"]),
        ("#3 write it (Needs:#1) (needs: #2)", Some("#3"), &["#1", "#2"]),
        ("4. write (id: api) it", Some("api"), &[]),
        ("3 tests fail", None, &[]),
        ("Tidy `f(id: u8)` and `(needs: x)`", None, &[]),
        ("Change find(id: string) to take a number", None, &[]),
    ] {
        let item = parse(&format!("- [ ] {text}")).items.remove(0);
        assert_eq!(
            (item.label.as_deref(), item.needs),
            (label, needs.iter().map(|need| need.to_string()).collect())
        );
    }
    assert!(
        is_marked_parallel("T1 [P] a") && is_marked_parallel("2. (P) a") && !is_marked_parallel("`a[P]`")
    );
}

#[test]
fn the_command_is_the_code_span_that_starts_with_a_dollar() {
    assert_eq!(shell_command("Format `src` with `$ cargo fmt` or `$ no`"), Some("cargo fmt"));
    assert_eq!(shell_command("Date `` $ echo `date` ``"), Some("echo `date`"));
    for text in ["$ rm x", "`$HOME`", "`$ `", "`$ never closed", "`a` $ b `c`", "\\`$ escaped`"] {
        assert_eq!(shell_command(text), None, "{text:?}");
    }
}

#[test]
fn every_encoding_and_line_ending_reads_the_same() {
    use Encoding::{Utf8, Utf8WithBom, Utf16Be, Utf16Le};
    for encoding in [Utf8, Utf8WithBom, Utf16Le, Utf16Be] {
        for ending in ["\n", "\r\n", "\r"] {
            let text = "- [ ] café €\n  note\n```\n- [ ] no\n```\n- [x] b".replace('\n', ending);
            let bytes = encoding.encode(&text);
            let list = Checklist::parse(&bytes, Syntax::Lenient).unwrap();
            assert_eq!(
                (texts(&list), &*list.items[0].notes, list.items[1].line),
                (vec!["café €", "b"], "note", 6)
            );
        }
    }
}

#[test]
fn a_title_is_the_first_heading_and_a_description_the_next_paragraph() {
    let read = title_and_description;
    assert_eq!(read("# API\n\nOwns the\nroutes.\n\nMore."), (Some("API".into()), "Owns the routes.".into()));
    assert_eq!(
        read("---\n# no\n---\n```\n# no\n```\n# C#\r<!-- x -->\r## Scope\rAll."),
        (Some("C#".into()), "All.".into())
    );
    assert_eq!(read("#hashtag first\n"), (None, "#hashtag first".into()));
}

/// A quadratic step would make any of these run for hours.
#[test]
fn extreme_shapes_are_read() {
    let stairs: String = (0..1_500).map(|depth| format!("{}- [ ] a\n", "  ".repeat(depth))).collect();
    assert_eq!(parse(&(stairs + &"\n".repeat(200_000))).items[1_499].parent, Some(1_498));
    assert_eq!(parse(&format!("{} - [ ] a\n", ">".repeat(500_000))).items.len(), 1);
    assert_eq!(parse(&format!("- [ ] {}", "(id:`` ` ".repeat(100_000))).warnings.len(), 1);
    assert_eq!(parse(&"- [?] a\n".repeat(50_000)).warnings.len(), 201);
    assert_eq!(parse(&"a <!--\n- [ ] a\n".repeat(50_000)).items.len(), 50_000);
    assert_eq!(parse(&format!("- [ ] a,\n{}", "  and (b,\n".repeat(200_000))).warnings.len(), 1);
    let list = parse(&format!("# {}\n- [ ] a\n", "h".repeat(100_000)));
    assert_eq!(list.items[0].section.as_ref().unwrap().len(), 200);
}

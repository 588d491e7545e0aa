use octodeck_text::Encoding;
use octodeck_todo::{Checklist, EditError, Identities, Syntax};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use pulldown_cmark::{Event, Options, Parser};

use crate::{parse, texts};

const INDENTS: &[&str] = &["", "", "", "  ", "    ", "\t", " ", "> ", ">   "];
const LINES: &[&str] = &[
    "- [ ] a",
    "- [x] café",
    "* [ ] b [ ]",
    "1. [ ] 1. c",
    "- [ ] 1.1 d ",
    "- [] e",
    "- [~] f",
    "- [ ]* g",
    "- [-] h",
    "- plain",
    "Prose",
    "- [ ] wrapped,\nline",
    "",
    "",
    "# Heading",
    "```",
    "<!--",
    "-->",
    "---",
    "a <!--",
];

/// A file of any shape with at least one item.
fn file() -> impl Strategy<Value = (Vec<u8>, Checklist)> {
    use Encoding::{Utf8, Utf8WithBom, Utf16Be, Utf16Le};
    let lines = prop::collection::vec((select(INDENTS), select(LINES)), 1..14);
    (
        lines,
        select(&["\n", "\r\n", "\r"][..]),
        any::<bool>(),
        select(vec![Utf8, Utf8WithBom, Utf16Le, Utf16Be]),
    )
        .prop_filter_map("no item", |(lines, ending, is_ended, encoding)| {
            let lines: Vec<_> = lines
                .into_iter()
                .map(|(indent, line)| [indent, &line.replace('\n', ending)].concat())
                .collect();
            let bytes = encoding.encode(&(lines.join(ending) + if is_ended { ending } else { "" }));
            let list = Checklist::parse(&bytes, Syntax::Lenient).unwrap();
            (!list.items.is_empty()).then_some((bytes, list))
        })
}

fn typed_text() -> impl Strategy<Value = String> {
    prop::collection::vec(select(LINES), 0..4).prop_map(|lines| format!("new\n{}", lines.join("\n")))
}

fn lines_of(bytes: &[u8]) -> Vec<String> {
    let text = octodeck_text::decode(bytes).unwrap().0.replace("\r\n", "\n").replace('\r', "\n");
    text.lines().map(str::to_owned).collect()
}

/// Markdown whose reading is beyond doubt: lists nested by their content's width, with fences and comments.
fn commonmark() -> impl Strategy<Value = String> {
    let leaf = select(
        &[
            "prose\n",
            "```\n- [ ] no\n```\n",
            "~~~~\n~~~\n- [x] no\n~~~~\n",
            "<!--\n- [ ] no\n\n-->\n",
            "## Heading\n",
            "- [ ] leaf\n",
        ][..],
    );
    let tree = leaf.prop_map(str::to_owned).prop_recursive(4, 24, 3, |inner| {
        let opener = select(
            &[
                ("- [ ] a", "  "),
                ("* [x] b", "  "),
                ("10. [ ] c", "    "),
                ("- plain", "  "),
                ("> quote", "> "),
            ][..],
        );
        (opener, prop::collection::vec(inner, 0..3)).prop_map(|((first, indent), blocks)| {
            let body: String = blocks.iter().map(|block| format!("\n{block}")).collect();
            format!("{first}\n{}", body.lines().map(|line| format!("{indent}{line}\n")).collect::<String>())
        })
    });
    prop::collection::vec(tree, 1..4).prop_map(|blocks| blocks.join("\n"))
}

proptest! {
    #![proptest_config(Config { cases: 1_000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_tick_changes_no_byte_but_the_mark((bytes, list) in file(), pick: Index) {
        let index = pick.index(list.items.len());
        let done = !list.items[index].is_done();
        let edited = list.set_done(&[index], done).unwrap();
        prop_assert_eq!(edited.checklist.items[index].is_done(), done);
        let head = bytes.iter().zip(&edited.bytes).take_while(|(old, new)| old == new).count();
        let tail = bytes[head..].iter().rev().zip(edited.bytes[head..].iter().rev()).take_while(|(old, new)| old == new).count();
        prop_assert!(bytes.len() - head - tail <= 1 && edited.bytes.len() - head - tail <= 2);
    }

    #[test]
    fn an_add_only_inserts_one_item((bytes, list) in file(), text in typed_text()) {
        match list.add(&text) {
            Ok(edited) => {
                let mut new_lines = lines_of(&edited.bytes).into_iter();
                prop_assert!(lines_of(&bytes).into_iter().all(|old| new_lines.any(|line| line == old)));
                prop_assert_eq!(texts(&edited.checklist), [texts(&list), vec!["new"]].concat());
            }
            Err(EditError::Unclosed { .. }) => {}
            Err(error) => prop_assert!(text.contains("-->"), "only closing a comment can disturb the list: {error}"),
        }
    }

    #[test]
    fn rewording_and_rewording_back_gives_the_same_bytes((bytes, list) in file(), pick: Index) {
        let index = pick.index(list.items.len());
        prop_assume!(!list.items[index].text.starts_with("wrapped"));
        let edited = list.reword(index, "néw").unwrap();
        prop_assert_eq!(&edited.checklist.items[index].text, "néw");
        prop_assert_eq!(edited.checklist.reword(index, &list.items[index].text).unwrap().bytes, bytes);
    }

    #[test]
    fn a_delete_removes_whole_lines_and_a_restore_undoes_it((bytes, list) in file(), pick: Index) {
        let Ok((edited, removal)) = list.delete(pick.index(list.items.len())) else { return Err(TestCaseError::reject("unsafe")) };
        let mut old_lines = lines_of(&bytes).into_iter();
        prop_assert!(lines_of(&edited.bytes).into_iter().all(|line| old_lines.any(|old| old == line)));
        prop_assert_eq!(edited.checklist.restore(&removal, |_| None).unwrap().bytes, bytes);
    }

    #[test]
    fn a_restore_after_other_edits_keeps_every_parent_and_section(source in commonmark(), pick: Index) {
        let list = parse(&source);
        prop_assume!(!list.items.is_empty());
        let Ok((edited, removal)) = list.delete(pick.index(list.items.len())) else { return Err(TestCaseError::reject("unsafe")) };
        let later = parse(&format!("\n{}", octodeck_text::decode(&edited.bytes).unwrap().0));
        prop_assume!(texts(&later) == texts(&edited.checklist));
        let restored = later.restore(&removal, |old| edited.origins.iter().position(|&origin| origin == Some(old))).unwrap();
        let shape = |list: &Checklist| {
            let parent = |index: Option<usize>| index.map(|index| list.items[index].text.clone());
            let mut shape: Vec<_> = list.items.iter().map(|item| (item.text.clone(), parent(item.parent), item.section.clone())).collect();
            shape.sort();
            shape
        };
        prop_assert_eq!(shape(&restored.checklist), shape(&list));
    }

    #[test]
    fn a_move_loses_no_line((bytes, list) in file(), pick: Index, before: Option<Index>) {
        let count = list.items.len();
        if let Ok(edited) = list.move_before(pick.index(count), before.map(|before| before.index(count))) {
            let contents = |bytes| {
                let mut lines: Vec<_> = lines_of(bytes).iter().map(|line| line.trim_start_matches([' ', '\t', '>']).to_owned()).collect();
                lines.retain(|line| !line.is_empty());
                lines.sort();
                lines
            };
            prop_assert_eq!(contents(&edited.bytes), contents(&bytes));
        }
    }

    #[test]
    fn a_reorder_never_moves_an_id_to_another_item(
        versions in prop::collection::vec(Just((0..12).collect::<Vec<usize>>()).prop_shuffle(), 2..5),
        ticks: u64,
    ) {
        let mut identities = Identities::new("list");
        let mut owners = std::collections::HashMap::new();
        for (step, order) in versions.iter().enumerate() {
            // The texts are alike and come in threes, which only their notes tell apart.
            let item = |&task: &usize| {
                let mark = if ticks >> (step * 12 + task) & 1 == 1 { 'x' } else { ' ' };
                format!("- [{mark}] Add tests for part {}\n  note {task}\n", task / 3)
            };
            identities.follow(&parse(&order.iter().map(item).collect::<String>()).items);
            for (id, task) in identities.ids().zip(order) {
                prop_assert_eq!(owners.entry(id).or_insert(*task), task);
            }
        }
        prop_assert_eq!(owners.len(), 12);
    }

    #[test]
    fn well_formed_markdown_reads_as_in_a_markdown_library(source in commonmark()) {
        let events = Parser::new_ext(&source, Options::ENABLE_TASKLISTS).into_offset_iter();
        let expected: Vec<_> = events
            .filter_map(|(event, range)| match event {
                Event::TaskListMarker(done) => Some((source[..range.end].lines().count(), done)),
                _ => None,
            })
            .collect();
        let list = parse(&source);
        prop_assert_eq!(list.items.iter().map(|item| (item.line, item.is_done())).collect::<Vec<_>>(), expected);
        prop_assert_eq!(list.warnings, []);
    }
}

use crate::parse;

/// Deletes the item "X" from `before`, and restores it in `later`, where items are known by their texts
/// less any `!` that was added.
fn restored(before: &str, later: &str) -> String {
    let (before, later) = (parse(before), parse(later));
    let (_, removal) = before.delete(before.items.iter().position(|item| item.text == "X").unwrap()).unwrap();
    let find = |old: usize| {
        later.items.iter().position(|item| item.text.trim_end_matches('!') == before.items[old].text)
    };
    String::from_utf8(later.restore(&removal, find).unwrap().bytes).unwrap()
}

/// Each case is the list before the delete, and what it must be after other edits and the restore.
#[track_caller]
fn assert_restores(cases: &[(&str, &str)]) {
    for (before, after) in cases {
        let later: String = after.split_inclusive('\n').filter(|line| !line.contains('X')).collect();
        assert_eq!(restored(before, &later), *after, "from {before:?}");
    }
}

#[test]
fn an_item_returns_to_its_section() {
    assert_restores(&[
        ("# 1\n- [ ] A\n# 2\n- [ ] X\n- [ ] B\n", "# 1\n- [ ] A!\n# 2\n- [ ] X\n- [ ] B\n"),
        ("# 1\n- [ ] A\n- [ ] X\n# 2\n- [ ] B\n", "# 1\n- [ ] New\n- [ ] A!\n- [ ] X\n# 2\n- [ ] B\n"),
        ("# 1\n- [ ] A\n# 2\n\n- [ ] X\n\n# 3\n- [ ] B\n", "# 1\n- [ ] A!\n# 2\n\n- [ ] X\n\n# 3\n- [ ] B\n"),
        (
            "# 1\n\nGoal\n\n- [ ] X\n\nCheck\n# 2\n- [ ] B\n",
            "# 1\n\nGoal\n\n- [ ] X\n\nCheck\n# 2\n- [ ] B!\n",
        ),
        // Its neighbour has moved, its heading has a namesake, and its heading was renamed.
        ("# 1\n- [ ] X\n- [ ] A\n# 2\n", "# 1\n- [ ] X\n# 2\n- [ ] A\n"),
        ("# 1\n## T\n- [ ] A\n# 2\n## T\n- [ ] X\n", "# 1\n## T\n- [ ] A!\n# 2\n## T\n- [ ] X\n"),
        ("# 1\n- [ ] A\n- [ ] X\n# 2\n", "# One\n- [ ] A\n- [ ] X\n# 2\n"),
    ]);
}

#[test]
fn a_section_that_has_gone_returns_with_its_item() {
    assert_eq!(
        restored("## 1\n- [ ] X\n## 2\n- [ ] A\n", "## 2\n- [ ] A\n"),
        "## 2\n- [ ] A\n\n## 1\n\n- [ ] X\n"
    );
}

#[test]
fn an_item_returns_to_its_parent_and_never_to_another() {
    assert_restores(&[
        ("- [ ] A\n  - [ ] X\n- [ ] B\n", "- [ ] A\n  - [ ] X\n- [ ] New\n- [ ] B\n"),
        ("- [ ] A\n  - [ ] X\n- [ ] B\n", "- [ ] B\n  - [ ] A\n    - [ ] X\n"),
        ("- [ ] A\n  - [ ] X\n  - [ ] B\n", "- [ ] B\n- [ ] A\n  - [ ] X\n"),
        ("- [ ] A\n- [ ] B\n  - [ ] X\n", "- [ ] A\n- [ ] X\n"),
    ]);
}

#[test]
fn an_item_takes_no_line_of_another() {
    assert_restores(&[
        ("- [ ] A\n- [ ] X\n", "- [ ] A\n  A new note\n  - [ ] New\n- [ ] X\n"),
        ("- [ ] A\n  - [ ] B\n  Note of A\n- [ ] X\n", "- [ ] A!\n  - [ ] B\n  Note of A\n- [ ] X\n"),
        ("- [ ] X\n- [ ] A\n", "- [ ] New\n  - [ ] A\n- [ ] X\n"),
    ]);
}

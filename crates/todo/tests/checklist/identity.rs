use octodeck_todo::Identities;

use crate::parse;

/// Lines with a bare text become open items.
fn version(lines: &[&str]) -> String {
    let is_markdown = |line: &str| line.starts_with(['-', '#', ' ']);
    lines
        .iter()
        .map(|line| if is_markdown(line) { format!("{line}\n") } else { format!("- [ ] {line}\n") })
        .collect()
}

/// For each item of the last version, which item of the first it is. The memory is stored at each step.
fn origins(versions: &[&[&str]]) -> Vec<Option<usize>> {
    let mut identities = Identities::new("list");
    let mut ids = Vec::new();
    for lines in versions {
        identities = serde_json::from_slice(&serde_json::to_vec(&identities).unwrap()).unwrap();
        identities.follow(&parse(&version(lines)).items);
        ids.push(identities.ids().collect::<Vec<_>>());
    }
    ids[ids.len() - 1].iter().map(|id| ids[0].iter().position(|first| first == id)).collect()
}

#[test]
fn ids_follow_inserts_ticks_and_moves() {
    assert_eq!(
        origins(&[&["A", "B", "C"], &["Z", "C", "- [x] A", "# New", "B"]]),
        [None, Some(2), Some(0), Some(1)]
    );
}

#[test]
fn ids_return_after_a_half_written_save_or_another_branch() {
    let whole: &[&str] = &["Fix the login form", "Write tests", "Write tests", "Ship it"];
    let kept = [Some(0), Some(1), Some(2), Some(3)];
    assert_eq!(origins(&[whole, &[], &["Fix the log"], &whole[..2], whole]), kept);
    assert_eq!(origins(&[whole, &["Fix the login"], whole]), kept);
    assert_eq!(origins(&[whole, &["Other work"], whole]), kept);
}

#[test]
fn a_clear_rewording_keeps_its_id() {
    for (old, new) in [
        ("Fix teh login form", "Fix the login form"),
        ("Fix login", "Fix login on Safari when cookies are blocked"),
        ("Refactr", "Refactor"),
        ("add retries", "Add retries."),
        ("实现搜索引擎", "实现新的搜索引擎"),
    ] {
        assert_eq!(origins(&[&["A", old, "C"], &["Z", "A", "Y", new, "C"]])[3], Some(1), "{new}");
    }
}

#[test]
fn another_task_in_the_same_place_is_another_item() {
    for (old, new) in [
        ("Fix the login form", "Write the release notes"),
        ("Task B", "Task Z"),
        ("item 1", "item 9"),
        ("Fix", "Fix up the whole build"),
    ] {
        assert_eq!(origins(&[&["A", old, "C"], &["A", new, "C"]]), [Some(0), None, Some(2)], "{new}");
    }
}

#[test]
fn a_rewording_with_two_candidates_is_not_guessed() {
    assert_eq!(
        origins(&[&["Add tests for auth"], &["Add tests for login", "Add tests for logout"]]),
        [None, None]
    );
}

#[test]
fn a_deleted_item_does_not_pass_its_id_to_a_similar_one_that_stays() {
    assert_eq!(
        origins(&[&["Add tests for login", "Add tests for logout"], &["Add tests for logout"]]),
        [Some(1)]
    );
}

#[test]
fn renumbering_keeps_ids_with_the_text() {
    let renumbered = origins(&[
        &["T001 Make a model", "T002 Make a view"],
        &["T001 Make a plan", "T002 Make a model", "T003 Make a view"],
    ]);
    assert_eq!(renumbered, [None, Some(0), Some(1)]);
}

#[test]
fn a_formatter_may_touch_every_item() {
    let list = |form: &str| {
        (0..40).map(|number| format!("Make {form} {number}")).collect::<Vec<_>>().join("\n- [ ] ")
    };
    assert_eq!(
        origins(&[&[&list("*part*  a_b")], &[&list("_part_ a\\_b")]]),
        (0..40).map(Some).collect::<Vec<_>>()
    );
}

#[test]
fn twins_are_told_apart_by_their_surroundings() {
    assert_eq!(
        origins(&[&["# A", "test", "# B", "test"], &["# B", "test", "# A", "test"]]),
        [Some(1), Some(0)]
    );
    assert_eq!(
        origins(&[&["A", "  - [ ] test", "B", "  - [ ] test"], &["B", "  - [ ] test"]]),
        [Some(2), Some(3)]
    );
    assert_eq!(origins(&[&["test", "  one", "test", "  two"], &["test", "  two"]]), [Some(1)]);
    assert_eq!(origins(&[&["A", "test", "B", "test", "C"], &["A", "B", "test", "C"]])[2], Some(3));
    assert_eq!(origins(&[&["- [x] test", "test"], &["test"]]), [Some(1)]);
    assert_eq!(origins(&[&["test", "test"], &["- [x] test", "test"]]), [Some(0), Some(1)]);
    assert_eq!(origins(&[&["A", "test"], &["test", "A", "test"]]), [None, Some(0), Some(1)]);
}

#[test]
fn twins_that_nothing_tells_apart_are_not_guessed() {
    assert_eq!(origins(&[&["A", "test", "test"], &["A", "test"]]), [Some(0), None]);
}

#[test]
fn our_own_edits_need_no_guessing() {
    let list = parse(&version(&["same", "same", "old"]));
    let mut identities = Identities::new("list");
    identities.follow(&list.items);
    let ids: Vec<_> = identities.ids().collect();

    let (deleted, removal) = list.delete(0).unwrap();
    identities.follow_edit(&deleted, &[]);
    let reworded = deleted.checklist.reword(1, "entirely new").unwrap();
    identities.follow_edit(&reworded, &[]);
    assert!(!identities.follow(&reworded.checklist.items));
    assert!(identities.ids().eq(ids[1..].iter().cloned()));

    identities
        .follow_edit(&reworded.checklist.restore(&removal, |old| old.checked_sub(1)).unwrap(), &ids[..1]);
    assert!(identities.ids().eq(ids));
}

#[test]
fn fifty_thousand_identical_items_keep_distinct_ids() {
    let mut identities = Identities::new("list");
    let mut follow = |text: String| {
        identities.follow(&parse(&text).items);
        identities.ids().collect::<Vec<_>>()
    };
    let first = follow("- [ ] same\n".repeat(50_000));
    assert_eq!(first.iter().collect::<std::collections::HashSet<_>>().len(), 50_000);
    follow("- [ ] same\n".repeat(100));
    assert!(follow(format!("- [ ] new\n{}", "- [ ] same\n".repeat(50_000)))[1..] == first);
}

#[test]
fn twins_and_reworded_items_have_their_ids_again_after_other_branches() {
    let ours: &[&str] = &["test", "test", "Add tests for login", "Ship it"];
    let ticked: &[&str] = &["test", "- [x] test", "Add tests for login", "Ship it"];
    let kept = [Some(0), Some(1), Some(2), Some(3)];
    assert_eq!(origins(&[ours, &["test", "test", "test"], ticked]), kept);

    let drifted: [&[&str]; 2] = [&["Add tests for login on Safari"], &["Add checks for login on Safari now"]];
    assert_eq!(origins(&[ours, drifted[0], drifted[1], &["New", "Add tests for login"]]), [None, Some(2)]);
}

#[test]
fn a_former_wording_beside_the_present_one_is_another_item() {
    let (old, new) = ("Fix teh login form", "Fix the login form");
    assert_eq!(origins(&[&[old], &[new], &[old, new]]), [None, Some(0)]);
    assert_eq!(origins(&[&[old], &[new], &[old, new], &[old]]), [None]);
}

#[test]
fn wrapping_an_item_keeps_its_id() {
    let versions: [&[&str]; 2] = [&["Add the route and its tests"], &["Add the route and", "  its tests"]];
    assert_eq!(origins(&versions), [Some(0)]);
    // A stored id may be of the first line, with the rest as notes.
    assert_eq!(origins(&[&["Add the route and", " ", "  its tests"], versions[1]]), [Some(0)]);
}

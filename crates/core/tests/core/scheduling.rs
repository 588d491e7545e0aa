//! Which items of a list may start, and why the others may not.

use octodeck_core::schedule::{DeadEnd, Needs, Plan, Progress, Wait, outermost_open, plan};
use octodeck_core::{Item, ItemId, List, Task};
use octodeck_todo::{Checklist, Mark, Syntax};

/// An item's id is its index.
fn items(text: &str) -> Vec<Item> {
    let item = |(index, item): (usize, octodeck_todo::Item)| Item {
        id: ItemId::new(index.to_string()),
        index,
        line: item.line,
        done: item.is_done(),
        in_progress: item.mark == Mark::InProgress,
        text: item.text,
        optional: item.optional,
        parent: item.parent,
        section: item.section.as_deref().map(str::to_owned),
        notes: Some(item.notes).filter(|notes| !notes.is_empty()),
        label: item.label,
        needs: item.needs,
    };
    Checklist::parse(text.as_bytes(), Syntax::Lenient)
        .unwrap()
        .items
        .into_iter()
        .enumerate()
        .map(item)
        .collect()
}

fn task(items: &[Item], index: usize) -> Task {
    List::new(items.to_vec()).task(&items[index])
}

fn need(line: usize, label: &str, target: Option<usize>, dead_end: Option<DeadEnd>) -> Wait {
    Wait::Needs { line, label: label.to_owned(), target, dead_end }
}

/// An item's text says how far it has come.
fn planned(text: &str, parallel: bool) -> Plan {
    plan(&items(text), parallel, |item| match &item.text {
        text if text.contains("busy") => Progress::Busy,
        text if text.contains("failed") => Progress::Stuck,
        _ => Progress::NotStarted,
    })
}

fn indices(reasons: &[(usize, Wait)]) -> Vec<usize> {
    reasons.iter().map(|(index, _)| *index).collect()
}

#[test]
fn outermost_open_items_stand_for_their_sub_items() {
    let items = items(
        "- [ ] 1. a\n  - [x] b\n  - [ ]* c\n    - [ ] d\n- [ ] 1.1 e\n- [x] f\n  - [ ] g\n- [~] h\n  - [ ] i\n- [ ]* j\n  - [ ] k\n",
    );
    assert_eq!(outermost_open(&items), [0, 6, 8]);
    assert_eq!(task(&items, 0).sub_items, items[1..5]);
    assert_eq!(task(&items, 0).to_tick(), ["0", "1", "4"].map(ItemId::new));
    assert_eq!(task(&items, 2).to_tick(), ["2", "3"].map(ItemId::new));
}

#[test]
fn by_default_each_item_waits_for_the_one_before() {
    let plan = planned("- [x] a\n- [ ] b [P]\n- [ ] c [P]\n", false);
    assert_eq!((plan.ready, plan.waiting), (vec![1], vec![(2, Wait::Follows { line: 2, dead_end: None })]));
    for text in ["- [ ] busy\n- [ ] b\n", "- [ ] inserted\n- [ ] busy\n", "- [ ] a\n  - [ ] busy\n- [ ] b\n"]
    {
        let plan = planned(text, false);
        assert_eq!((plan.ready.len(), plan.waiting.len()), (0, 1), "{text:?}");
    }
    assert_eq!(planned("- [ ] a (needs: T2)\n- [ ] T2 b\n- [ ] c\n", false).ready, [1]);
}

#[test]
fn a_failed_item_holds_back_only_what_must_follow_it() {
    let text =
        "- [ ] T1 failed\n- [ ] T2 b (needs: T1)\n- [ ] c (needs: t2)\n- [ ] T4 d\n- [ ] e (needs: T4)\n";
    let plan = planned(text, true);
    assert_eq!(
        (plan.ready, indices(&plan.waiting), indices(&plan.held_back)),
        (vec![3], vec![4], vec![1, 2])
    );
    assert_eq!(plan.held_back[0].1, need(2, "T1", Some(1), Some(DeadEnd::CannotFinish)));
    assert_eq!(indices(&planned(text, false).held_back), [1, 2, 3, 4]);
}

#[test]
fn only_marked_neighbours_under_one_heading_run_together() {
    assert_eq!(
        planned("- [ ] a [P]\n  - [ ] sub\n- [x] b [P]\n- [ ] c (P)\n- [ ] d\n- [ ] e [P]\n", true).ready,
        [0, 3]
    );
    assert_eq!(planned("- [ ] a\n- [ ] b [P]\n- [ ] c [P]\n", true).ready, [0]);
    assert_eq!(planned("- [ ] busy [P]\n- [ ] b [P]\n# Next\n- [ ] c [P]\n", true).ready, [1]);
    assert_eq!(planned("- [ ] a\n- [ ] b\n", true).ready, [0, 1]);
}

#[test]
fn cycles_and_unknown_labels_are_reported_by_line() {
    let text = "- [ ] T1 (needs: T2)\n- [ ] T2 (needs: T1)\n- [ ] c (needs: T1)\n- [ ] d (needs: nope)\n\
                - [ ] T5 (needs: T5)\n- [ ]* T6\n- [ ] g (needs: T6)\n- [ ] h\n";
    let plan = planned(text, true);
    let reasons: Vec<_> = plan.held_back.iter().map(|(_, reason)| reason.clone()).collect();
    assert_eq!(
        reasons,
        [
            need(1, "T2", Some(2), Some(DeadEnd::Cycle)),
            need(2, "T1", Some(1), Some(DeadEnd::Cycle)),
            need(3, "T1", Some(1), Some(DeadEnd::CannotFinish)),
            need(4, "nope", None, None),
            need(5, "T5", Some(5), Some(DeadEnd::Cycle)),
            need(7, "T6", Some(6), Some(DeadEnd::StartsOnlyByName)),
        ]
    );
    assert_eq!(plan.ready, [7]);
}

#[test]
fn needs_of_sub_items_and_parents_count_unless_met_within() {
    let text = "- [ ] 1. a\n  - [ ] 1.1 b\n  - [ ] 1.2 c (needs: 1.1)\n- [ ] 2. d\n  - [ ] e (needs: 1.2)\n- [~] f (needs: 2)\n  - [ ] g\n";
    let (items, plan) = (items(text), planned(text, true));
    assert_eq!((plan.ready, indices(&plan.waiting)), (vec![0], vec![3, 6]));
    let needs = Needs::new(&items);
    let unmet = |index| needs.unmet(&task(&items, index));
    assert_eq!((unmet(0), unmet(2)), (None, Some(need(3, "1.1", Some(2), None))));
    assert_eq!(unmet(6), Some(need(6, "2", Some(4), None)));
}

#[test]
fn a_repeated_label_means_the_nearest_above() {
    assert_eq!(planned("- [ ] #1 a\n# Next\n- [x] #1 b\n- [ ] #2 c (needs: #1)\n", true).ready, [0, 2]);
}

#[test]
fn a_chain_of_fifty_thousand_needs_is_planned() {
    let text: String =
        (0..50_000).map(|task| format!("- [ ] T{task} (needs: T{})\n", (task + 1) % 50_000)).collect();
    let plan = planned(&text, true);
    assert_eq!(
        plan.held_back
            .iter()
            .filter(|(_, reason)| matches!(reason, Wait::Needs { dead_end: Some(DeadEnd::Cycle), .. }))
            .count(),
        50_000
    );
}

//! Which items of a list may start, and why the others may not.

use octodeck_core::schedule::{DeadEnd, Plan, Progress, Schedule, Wait, outermost_open};
use octodeck_core::{Item, ItemId, List, Task};
use octodeck_todo::{Checklist, Divider, Mark, Syntax};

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
        step: item.step,
        is_group: item.is_group,
        for_person: item.for_person,
        agent: item.agent.clone(),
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
fn schedule(items: &[Item], parallel: bool) -> Schedule<'_> {
    Schedule::new(items, parallel, |item| match &item.text {
        text if text.contains("busy") => Progress::Busy,
        text if text.contains("failed") => Progress::Stuck,
        text if text.contains("empty") => Progress::Aside,
        _ => Progress::NotStarted,
    })
}

fn planned(text: &str, parallel: bool) -> Plan {
    schedule(&items(text), parallel).plan()
}

/// The rounds of a parallel run, as the first words of their items. Running them must bear that out.
#[track_caller]
fn rounds(text: &str) -> String {
    let mut items = items(text);
    let schedule = schedule(&items, true);
    let (foreseen, mut rounds) = (schedule.rounds(&schedule.plan()), Vec::new());
    loop {
        let ready = self::schedule(&items, true).plan().ready;
        if ready.is_empty() {
            return rounds.join(" | ");
        }
        let names: Vec<_> = ready.iter().map(|&index| items[index].text.split(' ').next().unwrap()).collect();
        rounds.push(names.join(" "));
        for index in ready {
            assert_eq!(foreseen[index], Some(rounds.len()), "{rounds:?}");
            for id in task(&items, index).to_tick() {
                items[id.parse::<usize>().unwrap()].done = true;
            }
            let is_finished =
                |group| items.iter().all(|it| it.parent != Some(group) || it.done || it.optional);
            if let Some(group) = items[index].parent.filter(|&group| is_finished(group)) {
                items[group].done = true;
            }
        }
    }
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
    assert_eq!(
        (plan.ready, plan.waiting),
        (vec![1], vec![(2, Wait::Follows { line: 2, across: None, dead_end: None })])
    );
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
    let schedule = schedule(&items, true);
    let unmet = |index| schedule.wait_of(&task(&items, index));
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

#[test]
fn plans_go_in_their_own_order() {
    let waves = r#"{"waves": [{"id": 0, "tasks": ["1.1", "2.2", "4.1"]}, {"id": 1, "tasks": ["1.2", "1.3", "2.1"]}]}"#;
    let kiro = format!(
        "- [ ] 1. A\n  - [ ] 1.1 A\n  - [ ] 1.2 B\n  - [ ]* 1.3 C\n- [ ] 2. B\n  - [ ] 2.1 A\n  - [ ] 2.2 B\n\
         - [ ] 3. Checkpoint - it builds\n- [ ] 4. C\n  - [ ] 4.1 A\n```json\n{waves}\n```\n"
    );
    for (text, order) in [
        ("- [ ] T001 [P] a\n- [ ] T002 [P] b (depends on T001)\n- [ ] T003 [P] c\n", "T001 T003 | T002"),
        ("- [ ] 1. A\n  - _Depends: 2_\n- [ ] 2. B\n", "2. | 1."),
        ("- [ ] Route ⛔ tbl\n- [ ] Table 🆔 tbl\n", "Table | Route"),
        ("## Phase 1\n- [ ] a\n### Tests\n- [ ] b\n## Phase 2\n- [ ] c\n- [ ] d\n", "a b | c d"),
        ("## Bugs\n- [ ] a\n## Ideas\n- [ ] b\n", "a b"),
        ("- [ ] a\n- [ ] b\n\n**Checkpoint**: it builds\n\n- [ ] c\n", "a b | c"),
        (
            "## 1. A\n- [ ] T1 (after T3)\n- [ ] T2\n## 2. B\n- [ ] T3\n## 3. C\n- [ ] T4\n",
            "T2 | T3 | T1 | T4",
        ),
        (&kiro, "1.1 2.2 | 1.2 2.1 | 3. | 4.1"),
        (
            "- [ ] 1. A\n- [ ] 1.1 A\n- [ ] 2. B\n- [ ] 2.1 (P) A\n- [ ] 2.2 (P) B\n- [ ] 2.3 C\n- [ ] 3. C\n  _Depends: 2_\n",
            "1. | 2.1 2.2 | 2.3 | 3.",
        ),
        (
            "- [ ] 1. A\n- [ ] 1.1 A\n- [ ] 1.2 B (depends on 2.1)\n- [ ] 2. B\n- [ ] 2.1 A (depends on 1.1)\n",
            "1.1 | 2. | 1.2",
        ),
    ] {
        assert_eq!(rounds(text), order, "{text}");
    }
}

#[test]
fn an_item_with_no_change_holds_back_only_what_names_it() {
    let text =
        "## Phase 1\n- [ ] T1 empty\n## Phase 2\n- [ ] T2 (after T1)\n- [ ] T3\n## Phase 3\n- [ ] T4\n";
    for parallel in [false, true] {
        let plan = planned(text, parallel);
        let dead_end = Some(DeadEnd::CannotFinish);
        let held_back = vec![
            (1, need(4, "T1", Some(2), Some(DeadEnd::AwaitsPerson))),
            // T2 is work that a later phase builds on.
            (3, Wait::Follows { line: 4, across: Some(Divider::Heading), dead_end }),
        ];
        assert_eq!(plan, Plan { ready: vec![2], waiting: Vec::new(), held_back });
    }
}

#[test]
fn a_named_item_waits_as_it_would_in_a_parallel_run() {
    let items = items("## 1. A\n- [ ] a\n  - [ ] b\n- [ ] c\n## 2. B\n- [ ] d\n");
    let waits = [0, 1, 2, 3].map(|index| schedule(&items, true).wait_of(&task(&items, index)));
    let follows = Wait::Follows { line: 2, across: Some(Divider::Heading), dead_end: None };
    assert_eq!(waits, [None, None, None, Some(follows)]);
}

#[test]
fn what_is_undone_stays_open_with_its_parents_and_a_persons_part_alone() {
    let items = items(
        "- [ ] a\n  - [ ] b\n    - [ ] c\n      - [ ] d\n    - [ ] e\n  - [ ] [HUMAN] f\n    - [ ] g\n",
    );
    let leaving = |id: &str| Task { undone: vec![ItemId::new(id)], ..task(&items, 0) };
    assert_eq!(leaving("2").to_tick(), [ItemId::new("4")]);
    assert_eq!(leaving("5").to_tick(), ["0", "1", "2", "3", "4"].map(ItemId::new));
    assert!(leaving("2").stays_open() && !leaving("5").stays_open());
}

#[test]
fn fifty_thousand_phases_and_mentions_are_ordered() {
    let phase = |task: usize| format!("## Phase {task}\n- [ ] T{task} (after T{})\n", task.saturating_sub(1));
    let items = items(&(0..50_000).map(phase).collect::<String>());
    let schedule = schedule(&items, true);
    assert_eq!(schedule.rounds(&schedule.plan()).last(), Some(&Some(50_000)));
}

#[test]
fn an_item_in_progress_holds_back_later_phases_and_nothing_of_its_own() {
    let plan = |first: &str| planned(&format!("## Phase 1\n{first}\n- [x] b\n## Phase 2\n- [ ] c\n"), true);
    let wait = |dead_end| Wait::Follows { line: 2, across: Some(Divider::Heading), dead_end };
    assert_eq!(plan("- [~] a").held_back, [(2, wait(Some(DeadEnd::StartsOnlyByName)))]);
    assert_eq!(plan("- [~] busy").waiting, [(2, wait(None))]);
    assert_eq!(plan("- [~]* a").ready, [2]);
    assert_eq!(planned("- [~] a\n- [ ] b\n", false).ready, [1]);
    assert_eq!(rounds("## Phase 1\n- [~] a\n  - [ ] b\n## Phase 2\n- [ ] c\n"), "b | c");
}

//! What a plan says about its own order, and about who does an item.

use crate::parse;

const ABOVE: &str = "- [ ] T001 a\n- [ ] T002 b\n- [ ] T003 c\n- [ ] 1. d\n- [ ] 1.1 e\n- [ ] 3. f\n\
                     - [ ] g 🆔 tbl\n- [ ] TASK-07: h\n- [ ]* T004 i\n";

fn needs(text: &str) -> String {
    parse(&format!("{ABOVE}- [ ] T008 {text}\n- [ ] T009 z\n")).items[9].needs.join(" ")
}

#[test]
fn dependencies_are_read_as_the_common_tools_write_them() {
    for (text, expected) in [
        ("Route (depends on T001)", "T001"),
        ("Route (FR-2; depends on T001, T003 and T002).", "T001 T003 T002"),
        ("Route (after T002, same file) with tests", "T002"),
        ("Route (after T009)", "T009"),
        ("Route (Depends on T001-T003)", "T001 T002 T003"),
        ("Route. Depends on T001–T002.", "T001 T002"),
        ("Route, blocked by T001 (the parser) and US1/T003", "T001 T003"),
        ("Route (needs: T001) (after T001)", "T001"),
        ("Route\n  - _Depends: 1.1, 3_\n  - _Requirements: 1_", "1.1 3"),
        ("Route\n  - _Depends:_ 3", "3"),
        ("Route\n  - _Depends on: 1.1_", "1.1"),
        ("Route\n  - **Dependencies:** `Task 1`, `Task 3`", "1 3"),
        ("Route\n  - 依赖：T001、T002", "T001 T002"),
        ("Route once it builds, after task 3 is in", "3"),
        ("Route ⛔\u{FE0F} tbl,T001 📅 2025-01-01", "tbl T001"),
        ("Route [dependsOn:: tbl]", "tbl"),
        ("Route (requires TASK-07)", "TASK-07"),
        ("Route (depends on T001; T003)", "T001 T003"),
        ("Route (depends on T001; see T003)", "T001"),
        ("Route (depends on T001 T002)", "T001 T002"),
        ("Route (depends on [T001](#t001), [T009](#t009))", "T001 T009"),
        (
            "Route\n  - **Depends on:**\n    - T001 (the parser)\n    - T003 c\n  - T002 is like it",
            "T001 T003",
        ),
        ("Route\n\n  Dependencies:\n  - T001\n  - T009", "T001 T009"),
    ] {
        assert_eq!(needs(text), expected, "{text}");
    }
}

#[test]
fn prose_is_no_dependency() {
    for text in [
        "Give up after 3 retries",
        "Give up (after 3 retries)",
        "The engine (depends on a separate spec)",
        "Route (depends on T777)",
        "Route (depends on T008)",
        "Route (depends on T004)",
        "Route\n  - _Depends: none_",
        "Write the test, which passes after T009",
        "Write the test (after T009, it passes)",
        "Route, which no longer depends on T001",
        "Parse `(depends on T001)`",
        "Route\n  ```\n  depends on T001\n  ```",
        "Route\n  - Dependents: T001",
        "Route\n  - Depends on:\n  - T001 is like it",
        "Route\n  - [ ] T010 Part (after T008)",
    ] {
        assert_eq!(needs(text), "", "{text}");
    }
}

#[test]
fn a_range_adds_a_bounded_number_of_needs() {
    let list =
        parse(&(1..2000).map(|task| format!("- [ ] T{task} (after T1-T{task})\n")).collect::<String>());
    assert_eq!(list.items.iter().map(|item| item.needs.len()).max(), Some(50));
}

fn divides(line: &str) -> bool {
    parse(&format!("## Phase 0\n- [ ] a\n\n{line}\n\n- [ ] b\n")).items.last().unwrap().step.is_some()
}

#[test]
fn phases_and_checkpoints_divide_a_plan() {
    let headings =
        ["Phase 2: Routes", "🚀 Step B", "2. Routes", "2.1 Routes", "Task 3: Mail", "第二阶段", "Checkpoint"];
    for heading in headings {
        assert!(divides(&format!("## {heading}")), "{heading}");
    }
    for line in
        ["**Checkpoint**: it builds", "> Checkpoint 2 — MVP", "- [x] 6. Final checkpoint - tests pass"]
    {
        assert!(divides(line), "{line}");
    }
    for heading in
        ["Tasks", "Steps to take", "2025 Plans", "3 bugs", "1.2.0", "Parts", "Tests for Story 2", "3D view"]
    {
        assert!(!divides(&format!("## {heading}")), "{heading}");
    }
    for line in [
        "Checkpoints keep us honest.",
        "- [ ] Checkpoint the log",
        "```\nCheckpoint: x\n```",
        "{\"waves\": 3}",
    ] {
        assert!(!divides(line), "{line}");
    }
}

#[test]
fn a_persons_items_are_known_by_their_marks() {
    let is_for_person = |text: &str| parse(&format!("- [ ] {text}")).items.last().unwrap().for_person;
    for text in
        ["[HUMAN] Pay", "T1 [P][Manual] Pay", "Pay (agent: none)", "[human] Pay\n  - [ ] Find the card"]
    {
        assert!(is_for_person(text), "{text}");
    }
    for text in
        ["Fix the [manual](a.md)", "Read `[HUMAN]`", "Set modes[manual]", "Manual test", "Do (agent: codex)"]
    {
        assert!(!is_for_person(text), "{text}");
    }
}

#[test]
fn a_group_is_ticked_with_its_last_part() {
    let list =
        parse("- [ ] a\n  - [ ] b (P)\n  - [ ] c (P)\n  - [ ]* d\n  - [ ] [HUMAN] e\n- [ ] f\n  - [ ] g\n");
    assert_eq!(list.with_finished_groups(&[1, 6]), [1, 6]);
    assert_eq!(list.with_finished_groups(&[1, 2]), [0, 1, 2]);
}

#[test]
fn an_item_in_progress_is_ticked_with_its_last_part() {
    let list = parse("- [~] a\n  - [x] b\n  - [ ] c\n");
    assert_eq!(list.with_finished_groups(&[2]), [0, 2]);
}

#[test]
fn a_line_that_is_no_item_is_still_needed_unless_it_is_done_or_called_off() {
    let needs =
        |line: &str| parse(&format!("{line}\n- [ ] T002 b (depends on T001)\n")).items[0].needs.join(" ");
    for line in ["- [-] T001 a", "-[ ] T001 a", "- [ ]T001 a"] {
        assert_eq!(needs(line), "T001", "{line}");
    }
    for line in ["- [ x] T001 a", "-[X] T001 a", "- [-] T001 a ❌ 2025-01-01", "- [-] T001 ~~a~~"] {
        assert_eq!(needs(line), "", "{line}");
    }
}

#[test]
fn spec_kits_legend_is_no_open_work() {
    assert_eq!(octodeck_todo::open_work_in("- [P] tasks = different files, no dependencies"), None);
    assert_eq!(octodeck_todo::open_work_in("- [P] T012 Add the route"), Some("T012 Add the route"));
}

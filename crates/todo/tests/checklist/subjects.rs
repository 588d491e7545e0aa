use octodeck_todo::without_annotations;

#[test]
fn a_subject_leaves_out_what_is_meant_for_the_scheduler() {
    for text in [
        "T001 [P] [US1] Add the route (depends on T000)",
        "**T001** [P][US1] Add the route (id: route) (needs: a, b)",
        "[P] T001: Add the route `$ make route`",
        "1.2 (P) Add the route _Requirements: 1.1, 2_",
        "**1.2 Add the route**",
        "2. Add the route 🆔 route ⛔ table",
        "#3 - Add the (Needs: x) route [FR-002]",
        "Add the route: `$ make`",
    ] {
        assert_eq!(without_annotations(text), "Add the route", "{text}");
    }
}

#[test]
fn a_subject_keeps_prose_and_code() {
    for text in [
        "3 tests fail",
        "3.12 support",
        "Type find(id: string) and `get (id: 1)`",
        "[API] Follow [RFC7231] in src/__init__.py (all of it)",
        "[US1](https://example.com) is broken",
        "**Fast** and **safe**",
    ] {
        assert_eq!(without_annotations(text), text);
    }
}

#[test]
fn a_subject_is_never_empty() {
    assert_eq!(without_annotations("T003 [P] `$ cargo fmt` (needs: a)"), "Run cargo");
    assert_eq!(without_annotations("`$ TOKEN=hunter2 sh go.sh`"), "Run a command");
    assert_eq!(without_annotations("T003 [P]"), "T003 [P]");
}

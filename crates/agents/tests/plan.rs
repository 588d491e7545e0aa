use octodeck_agents::{Error, Event, Plan, PlanAction, PlanError};

use crate::fixture::Terminal;

#[test]
fn a_plan_is_empty_at_first_and_then_exactly_what_was_written() {
    let terminal = Terminal::new();
    assert_eq!(terminal.folder.plan().unwrap().text(), "");
    let text = "  # Notes\r\n\n* [X] any *format*\t\n";
    terminal.write_plan(text);
    assert_eq!(terminal.folder.plan().unwrap().text(), text);
    terminal.folder.clear_plan().unwrap();
    assert_eq!(terminal.folder.plan().unwrap().text(), "");
    assert_eq!(terminal.events(), [Event::PlanChanged, Event::PlanChanged]);
}

#[test]
fn the_limit_counts_scalar_values_and_a_refusal_changes_nothing() {
    let terminal = Terminal::new();
    terminal.assign(|assignment| assignment.plan_limit = 4);
    terminal.write_plan("日本語🐙");
    let refusal = terminal.folder.change_plan(|_| Ok(Plan::new("日本語🐙!"))).unwrap_err();
    assert!(refusal.to_string().starts_with("Todo list too large: 5 chars (max: 4)"), "{refusal}");
    assert_eq!(terminal.folder.plan().unwrap().text(), "日本語🐙");
}

#[test]
fn a_limit_of_zero_is_none() {
    let terminal = Terminal::new();
    terminal.assign(|assignment| assignment.plan_limit = 0);
    terminal.write_plan(&"x".repeat(100_000));
    assert_eq!(terminal.folder.plan().unwrap().chars(), 100_000);
}

#[test]
fn ten_concurrent_adds_lose_nothing_and_cannot_pass_the_limit_together() {
    let terminal = Terminal::new();
    terminal.assign(|assignment| assignment.plan_limit = 7 * "- [ ] step 0\n".len());
    let add = |step: usize| {
        terminal.folder.change_plan(|plan| plan.updated(PlanAction::Add, Some(&format!("step {step}")), None))
    };
    let results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..10).map(|step| scope.spawn(move || add(step))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let plan = terminal.folder.plan().unwrap();
    assert_eq!(plan.text().lines().count(), 7);
    for (step, result) in results.iter().enumerate() {
        assert_eq!(plan.text().contains(&format!("step {step}")), result.is_ok());
        assert!(matches!(result, Ok(_) | Err(Error::Plan(PlanError::TooLarge { .. }))));
    }
}

#[test]
fn an_update_changes_one_checkbox_and_no_other_byte() {
    let plan = Plan::new("# Plan\r\n1. [ ] read a[ ]\r\n  * [] write it\r\n[ ] test\r\n- [x](url)");
    let after = |action, text, index| plan.updated(action, text, index).unwrap().text().to_owned();
    assert_eq!(after(PlanAction::Start, None, Some(0)), plan.text().replacen("[ ]", "[~]", 1));
    assert_eq!(after(PlanAction::Complete, Some("WRITE"), None), plan.text().replace("[]", "[x]"));
    assert_eq!(after(PlanAction::Remove, Some("test"), None), plan.text().replace("[ ] test\r\n", ""));
    assert_eq!(
        after(PlanAction::Add, Some("a\n- [x] b"), None),
        format!("{}\n- [ ] a - [x] b\n", plan.text())
    );
}

#[test]
fn an_update_never_guesses() {
    let plan = Plan::new("- [ ] test a\n- [ ] test b\n- [ ] test\n");
    let refusal = |text, index| plan.updated(PlanAction::Complete, text, index).unwrap_err();
    assert_eq!(refusal(None, None), PlanError::NoTarget);
    assert_eq!(refusal(None, Some(3)), PlanError::NoSuchIndex { index: 3, count: 3 });
    assert_eq!(refusal(Some("tes"), None), PlanError::Ambiguous("tes".to_owned()));
    assert_eq!(refusal(Some("build"), None), PlanError::NoSuchText("build".to_owned()));
    assert!(plan.updated(PlanAction::Complete, Some("test"), None).unwrap().text().ends_with("[x] test\n"));
    assert_eq!(plan.updated(PlanAction::Add, Some(" "), None), Err(PlanError::NoText));
}

#[test]
fn the_fifty_first_checkbox_is_refused() {
    let add = |plan: Plan| plan.updated(PlanAction::Add, Some("more"), None);
    let fifty = add(Plan::new("- [ ] step\n".repeat(49))).unwrap();
    assert_eq!(add(fifty), Err(PlanError::TooManyCheckboxes));
}

#[test]
fn the_current_step_is_the_one_in_progress_or_else_the_next() {
    assert_eq!(Plan::new("- [x] a\n- [ ] b\n- [~] c").current_step(), Some("c"));
    assert_eq!(Plan::new("- [x] a\n- [ ] b").current_step(), Some("b"));
    assert_eq!(Plan::new("- [x] a\nprose").current_step(), None);
}

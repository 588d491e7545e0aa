//! Starting, deleting and pruning terminals.

use octodeck_core::*;

use super::project;
use crate::simulator::Sim;

fn create(sim: &mut Sim, order: TerminalOrder) -> TerminalKey {
    let Answer::Terminal(key) = sim.ask(Request::CreateTerminal(order)) else { panic!("no terminal") };
    key
}

fn create_named(sim: &mut Sim, id: &str, parent: Option<&str>) -> TerminalKey {
    let (id, parent) = (Some(TerminalId::new(id)), parent.map(TerminalId::new));
    let key = create(sim, TerminalOrder { id, parent, ..sim.free_terminal(true, false) });
    sim.settle();
    key
}

#[test]
fn a_free_terminal_starts_after_its_setup_even_across_a_restart() {
    let mut sim = project(|settings| settings.has_setup = true);
    let order = sim.free_terminal(false, true);
    let key = create(&mut sim, order);
    sim.ask(Request::StartTerminal(key.clone(), Ok(sim.settings.terms())));
    sim.settle_up_to("SetUp");
    sim.crash();
    sim.settle_up_to("SetUp");
    assert_eq!(sim.living(), []);
    sim.settle();
    assert_eq!(sim.living(), [key]);
}

#[test]
fn a_terminal_that_cannot_start_keeps_the_reason() {
    let mut sim = project(|settings| settings.limits.terminals = 1);
    create_named(&mut sim, "first", None);
    let order = sim.free_terminal(false, false);
    let key = create(&mut sim, order);
    sim.ask(Request::StartTerminal(key.clone(), Ok(sim.settings.terms())));
    assert_eq!(sim.state().terminal(&key).unwrap().trouble, Some(Refusal::TerminalLimit(1)));
}

#[test]
fn a_reused_id_inherits_no_children() {
    let mut sim = project(|_| {});
    let parent = create_named(&mut sim, "lead", None);
    let child = create_named(&mut sim, "helper", Some("lead"));
    sim.exit(&parent, 0);
    sim.settle();
    sim.ask(Request::PruneTerminals);
    sim.settle();
    let namesake = create_named(&mut sim, "lead", None);
    sim.ask(Request::DeleteTerminal(namesake));
    sim.settle();
    assert_eq!(sim.living(), [child]);
}

#[test]
fn prune_keeps_a_worker_that_can_be_resumed() {
    let mut sim = project(|_| {});
    let (resumable, blank) = (sim.in_review("a"), sim.solve("b"));
    for run in [&resumable, &blank] {
        sim.ask(Request::StopTerminal { terminal: sim.key(run), force: false });
    }
    sim.settle();
    let answer = sim.ask(Request::PruneTerminals);
    sim.settle();
    assert!(matches!(answer, Answer::Pruned { kept } if kept == [TerminalId::new("api-todo-0")]));
    assert!(sim.state().terminals().map(|terminal| &terminal.key).eq([&sim.key(&resumable)]));
}

#[test]
fn a_worker_does_not_resume_in_a_folder_that_was_half_removed() {
    let mut sim = project(|_| {});
    let run = sim.solve("a");
    let old = sim.key(&run);
    sim.exit(&old, 1);
    sim.settle();
    sim.world.broken.insert("Remove".to_owned());
    sim.ask(Request::PruneTerminals);
    sim.come_to_rest();
    sim.choose(&run, Action::Resume);
    sim.come_to_rest();
    assert_eq!((sim.phase(&run).as_str(), sim.key(&run) == old), ("Review", false));
}

#[test]
fn a_crash_between_a_launch_and_its_record_starts_no_second_program() {
    let mut sim = project(|_| {});
    let order = sim.free_terminal(true, false);
    let key = create(&mut sim, order);
    sim.advance(sim.under_way("Launch").unwrap());
    sim.crash();
    sim.settle();
    assert_eq!((sim.state().terminal(&key).unwrap().is_running(), sim.world.started.len()), (true, 1));
}

#[test]
fn a_request_that_cannot_be_saved_says_so_and_makes_no_worktree() {
    let mut sim = project(|_| {});
    sim.disk.is_full = true;
    sim.solve("a");
    assert!(matches!(sim.refusals()[..], [Refusal::CannotSave(_)]) && sim.world.worktrees.is_empty());
}

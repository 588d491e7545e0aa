//! Runs under a coordinator.

use octodeck_core::*;

use super::{api, project};
use crate::simulator::Sim;
use crate::simulator::world::holders::Mood;

fn start_swarm(sim: &mut Sim) -> TerminalKey {
    sim.ask(Request::StartSwarm(sim.swarm(&api(), AgentKind::Conversing)));
    sim.settle();
    sim.state().terminal_named("api-swarm-parent").unwrap().key.clone()
}

#[test]
fn a_coordinator_takes_its_swarm_to_the_end() {
    let mut sim = project(|_| {});
    start_swarm(&mut sim);
    sim.come_to_rest();
    assert_eq!(sim.ticks(), [true; 3]);
}

#[test]
fn what_an_idle_coordinator_has_left_needs_a_person() {
    let mut sim = project(|_| {});
    let coordinator = start_swarm(&mut sim);
    let (reported, queued) = (sim.run_for("a"), sim.run_for("b"));
    sim.choose(&reported, Action::Start);
    sim.settle();
    sim.act(&sim.key(&reported));
    sim.go_idle(&coordinator, Mood::Hung);
    sim.settle();
    let need_person = |sim: &Sim| [&reported, &queued].map(|run| sim.state().needs_person(sim.run(run)));
    assert_eq!(need_person(&sim), [false; 2]);
    sim.wait(21);
    assert_eq!((need_person(&sim), sim.run(&queued).reason()), ([true; 2], Some(Reason::Overlooked)));
}

#[test]
fn when_a_coordinator_ends_only_its_queued_runs_are_discarded() {
    let mut sim = project(|_| {});
    let coordinator = start_swarm(&mut sim);
    let (started, queued) = (sim.run_for("a"), sim.run_for("b"));
    sim.choose(&started, Action::Start);
    sim.exit(&coordinator, 0);
    sim.settle();
    assert_eq!([sim.phase(&started), sim.phase(&queued)], ["Working", "Closed.CoordinatorEnded"]);
}

#[test]
fn a_coordinator_directs_only_its_own_runs() {
    let mut sim = project(|_| {});
    let run = sim.in_review("a");
    let coordinator = start_swarm(&mut sim);
    let by = Authority::Coordinator(sim.holder(&coordinator).swarm.clone().unwrap());
    assert!(matches!(sim.try_ask(Request::Accept { run, by, commit: None }), Err(Refusal::NotOfSwarm(_))));
}

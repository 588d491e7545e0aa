//! Work that lands by pull requests.

use octodeck_core::*;

use super::{api, project};
use crate::simulator::Sim;
use crate::simulator::world::git::{Content, FETCHED};

fn team_project(merges: bool) -> Sim {
    project(|settings| (settings.base, settings.merges) = (Some(FETCHED), merges))
}

fn submit(sim: &mut Sim, item: &str, content: Content) -> RunId {
    let run = sim.solve(item);
    sim.deliver(&run, item.as_bytes()[0].into(), content);
    sim.settle();
    sim.choose(&run, Action::Accept);
    sim.settle();
    assert_eq!(sim.phase(&run), "Submitted");
    run
}

#[test]
fn only_the_forges_merge_accepts_a_run_and_its_tick_goes_in_a_pull_request_of_its_own() {
    let mut sim = team_project(false);
    let run = submit(&mut sim, "a", Content::Good(1));
    sim.end_ci();
    sim.wait(200);
    assert_eq!(sim.phase(&run), "Submitted");
    assert!(sim.merge_pull(0));
    sim.crash();
    sim.wait(40);
    assert_eq!((sim.phase(&run).as_str(), sim.ticks()), ("Closed.Accepted", vec![false; 3]));
    assert_eq!(sim.world.forge.pushed(1).items, [ItemId::new("a")]);
}

#[test]
fn failed_ci_goes_back_once_and_the_fix_updates_the_same_pull_request() {
    let mut sim = team_project(true);
    let run = submit(&mut sim, "a", Content::Untidy);
    sim.end_ci();
    sim.wait(5);
    assert_eq!((sim.phase(&run).as_str(), sim.run(&run).attempts.spent), ("Working", 1));
    sim.deliver(&run, b'a'.into(), Content::Good(1));
    sim.settle();
    sim.choose(&run, Action::Accept);
    sim.wait(60);
    assert_eq!((sim.phase(&run).as_str(), sim.world.forge.pulls.len()), ("Submitted", 1));
    sim.end_ci();
    sim.wait(60);
    assert_eq!(sim.phase(&run), "Closed.Accepted");
}

#[test]
fn an_item_waits_for_the_merge_of_what_it_needs() {
    let mut sim = team_project(false);
    sim.world.list(&api()).edit_home()[1].needs = Some(ItemId::new("a"));
    sim.ask(sim.job(&api(), Some(1), true));
    sim.come_to_rest();
    let items: Vec<_> = sim.state().stored.runs.values().map(|run| run.item_id().to_string()).collect();
    assert_eq!(items, ["a", "c"]);
    assert!(sim.merge_pull(0));
    sim.come_to_rest();
    let start = sim.run(&sim.run_for("b")).workspace.start.clone().unwrap();
    assert_eq!(sim.world.forge.pulls[0].fate, Fate::Merged(start));
}

#[test]
fn an_item_whose_pull_request_is_merged_just_before_a_discard_is_not_started_again() {
    let mut sim = team_project(false);
    let run = submit(&mut sim, "a", Content::Good(1));
    sim.ask(sim.job(&api(), Some(1), true));
    sim.settle();
    assert!(sim.merge_pull(0));
    sim.choose(&run, Action::Discard);
    sim.come_to_rest();
    assert!(sim.state().stored.runs.values().all(|run| **run.item_id() != *"a"));
}

//! Several runs in the merge queue at once.

use octodeck_core::*;

use super::{api, main_branch, project};
use crate::simulator::Sim;
use crate::simulator::agents::report;
use crate::simulator::world::git::Content::{self, Broken, Good};

/// A job whose three workers have reported these files, in order. No check has ended.
fn reported(files: [(u32, Content); 3], configure: impl FnOnce(&mut Sim)) -> (Sim, [RunId; 3]) {
    let mut sim = project(|_| {});
    configure(&mut sim);
    sim.ask(sim.job(&api(), Some(3), true));
    sim.settle();
    let runs = ["a", "b", "c"].map(|item| sim.run_for(item));
    for (run, (file, content)) in runs.iter().zip(files) {
        sim.deliver(run, file, content);
        sim.settle_up_to("Check");
    }
    (sim, runs)
}

const APART: [(u32, Content); 3] = [(5, Good(1)), (6, Good(1)), (7, Good(1))];

fn spent(sim: &Sim, runs: &[RunId; 3]) -> [u32; 3] {
    runs.each_ref().map(|run| sim.run(run).attempts.spent)
}

#[test]
fn each_is_checked_once_on_top_of_those_ahead_and_they_land_in_order() {
    let (mut sim, runs) = reported(APART, |_| {});
    let files = |run| {
        sim.world.git.get(&sim.run(run).trial().unwrap().candidate.as_ref().unwrap().commit).files.len()
    };
    assert_eq!(runs.each_ref().map(files), [1, 2, 3]);
    sim.settle();
    let landed: Vec<_> =
        sim.world.git.history(&main_branch()).filter_map(|(_, it)| it.trailer.as_ref()).collect();
    assert_eq!((landed, sim.world.checked.len()), (runs.iter().rev().collect(), 3));
}

#[test]
fn a_bad_run_costs_those_behind_it_no_attempt() {
    let (mut sim, runs) = reported([(5, Good(1)), (6, Broken), (7, Good(1))], |_| {});
    sim.settle();
    assert_eq!((sim.ticks(), spent(&sim, &runs)), (vec![true, false, true], [0, 1, 0]));
}

#[test]
fn checks_that_disturb_each_other_end_up_one_at_a_time_and_blame_nobody() {
    let (mut sim, runs) = reported(APART, |sim| sim.world.has_fixed_port = true);
    sim.settle();
    assert_eq!((sim.ticks(), spent(&sim, &runs)), (vec![true; 3], [0; 3]));
    assert!(sim.world.checked.values().any(|(was_disturbed, _)| *was_disturbed));
}

#[test]
fn those_that_lose_a_conflict_try_again_one_at_a_time_and_spend_nothing() {
    let (mut sim, runs) = reported([(5, Good(1)), (5, Good(2)), (5, Good(3))], |_| {});
    sim.settle();
    assert_eq!([sim.phase(&runs[1]), sim.phase(&runs[2])], ["Working", "Preparing.Turn"]);
    for run in &runs[1..] {
        sim.end_work(&sim.key(run));
        sim.settle();
    }
    assert_eq!((sim.ticks(), spent(&sim, &runs)), (vec![true; 3], [0; 3]));
}

#[test]
fn a_conflict_with_a_run_that_does_not_land_is_none() {
    let (mut sim, runs) = reported([(5, Broken), (5, Good(2)), (7, Good(1))], |_| {});
    assert_eq!(sim.phase(&runs[1]), "Landing.Clashed");
    sim.settle();
    assert_eq!((sim.ticks(), sim.run(&runs[1]).attempts.remarks.len()), (vec![false, true, true], 0));
}

#[test]
fn a_stop_sends_what_is_still_being_checked_to_review() {
    let (mut sim, runs) = reported(APART, |_| {});
    sim.ask(Request::StopJob(api()));
    sim.settle();
    assert_eq!(runs.each_ref().map(|run| sim.phase(run)), ["Review"; 3]);
    assert!(sim.world.checked.len() <= 5, "two are thrown away, and each is checked once");
}

#[test]
fn a_report_counts_for_as_long_as_runs_are_ahead() {
    let (mut sim, runs) = reported(APART, |_| {});
    sim.drain(|effect| !matches!(effect, Effect::Run(run, RunEffect::Check(..)) if *run == runs[0]));
    assert_eq!(sim.phase(&runs[2]), "Landing.Passed");
    sim.emit(&sim.key(&runs[1]), [AgentEvent::Report(report(false))]);
    sim.deliver(&runs[2], 7, Good(2));
    sim.settle_up_to("Check");
    sim.settle();
    let files = &sim.world.git.get(&sim.world.git.tip(&main_branch())).files;
    assert_eq!((sim.phase(&runs[1]).as_str(), files.get(&6), files[&7]), ("Blocked.Reported", None, Good(2)));
}

#[test]
fn an_owner_who_keeps_moving_the_base_is_told() {
    let (mut sim, runs) = reported(APART, |_| {});
    for file in 20..23 {
        assert!(!sim.state().needs_person(sim.run(&runs[0])));
        sim.settle_up_to("Move");
        sim.commit_on_main(file, Good(0));
        sim.settle_up_to("Check");
    }
    assert_eq!(sim.run(&runs[0]).reason(), Some(Reason::Overtaken(3)));
    assert!(sim.state().needs_person(sim.run(&runs[0])));
    sim.settle();
    assert_eq!(sim.ticks(), [true; 3]);
}

#[test]
fn a_parked_run_is_not_checked_again_until_it_can_land() {
    let (mut sim, runs) = reported(APART, |sim| _ = sim.world.dirty.insert(5, Good(9)));
    sim.wait(10);
    let checks = sim.world.checked.len();
    sim.commit_on_main(20, Good(0));
    sim.wait(10);
    assert_eq!((sim.ticks(), sim.world.checked.len()), (vec![false, true, true], checks));
    sim.world.dirty.clear();
    sim.wait(3);
    assert_eq!((sim.merges(&runs[0]), sim.world.checked.len()), (1, checks + 1));
}

//! From an accept to a tick.

use octodeck_core::*;

use super::{api, main_branch, project};
use crate::simulator::world::git::Content::{Good, Left, Right};
use crate::simulator::world::git::{NIGHT, STRICT};
use crate::simulator::{Sim, fault};

fn about_to_move() -> (Sim, RunId) {
    let mut sim = project(|_| {});
    let run = sim.in_review("a");
    sim.choose(&run, Action::Accept);
    sim.settle_up_to("Move");
    assert_eq!(sim.phase(&run), "Landing.Moving");
    (sim, run)
}

#[test]
fn a_job_merges_and_ticks_its_whole_list_and_then_holds_nothing() {
    let mut sim = project(|_| {});
    sim.ask(sim.job(&api(), None, true));
    sim.come_to_rest();
    assert_eq!(sim.ticks(), [true; 3]);
    assert_eq!((sim.world.git.history(&main_branch()).count(), sim.disk.history.len()), (4, 3));
    assert_eq!((sim.state().stored.runs.iter().count(), sim.state().next_deadline()), (0, None));
}

#[test]
fn work_on_a_side_branch_is_not_done_again_after_a_restart() {
    let mut sim = project(|settings| settings.base = Some(NIGHT));
    for _ in 0..2 {
        sim.ask(sim.job(&api(), Some(2), true));
        sim.come_to_rest();
        sim.crash();
    }
    assert_eq!((sim.ticks(), sim.disk.history.len()), (vec![false; 3], 3));
}

#[test]
fn work_that_fails_only_together_with_the_base_goes_back() {
    let mut sim = project(|_| {});
    let run = sim.solve("a");
    sim.deliver(&run, 5, Left);
    sim.settle();
    sim.commit_on_main(6, Right);
    sim.choose(&run, Action::Accept);
    sim.settle();
    assert_eq!((sim.phase(&run).as_str(), sim.merges(&run), sim.run(&run).attempts.spent), ("Working", 0, 1));
    assert_eq!(sim.world.worktrees[&run].start, sim.world.git.tip(&main_branch()));
}

#[test]
fn a_discard_during_a_move_that_lands_is_refused() {
    let (mut sim, run) = about_to_move();
    sim.choose(&run, Action::Discard);
    sim.settle();
    assert_eq!((sim.run(&run).status(), sim.merges(&run)), (Status::Accepted, 1));
    assert!(matches!(sim.refusals()[0], Refusal::WrongState { action: Action::Discard, .. }));
}

#[test]
fn a_discard_during_a_move_that_does_not_land_applies() {
    let (mut sim, run) = about_to_move();
    sim.choose(&run, Action::Discard);
    sim.commit_on_main(6, Good(0));
    sim.settle();
    assert_eq!((sim.run(&run).status(), sim.merges(&run)), (Status::Discarded, 0));
    assert!(sim.run(&run).saved_ref().is_some() && sim.refusals().is_empty());
}

#[test]
fn a_discard_fails_if_git_cannot_say_whether_the_base_moved() {
    let (mut sim, run) = about_to_move();
    sim.choose(&run, Action::Discard);
    sim.world.broken.insert("Move".to_owned());
    sim.come_to_rest();
    assert_eq!(sim.phase(&run), "Review.CannotLand");
    assert_eq!((sim.refusals()[0], sim.daemon.awaited.len()), (&Refusal::Fault(fault("io", false)), 0));
}

#[test]
fn a_move_that_outlives_its_daemon_is_not_made_again() {
    let (mut sim, run) = about_to_move();
    sim.crash();
    sim.end_orphans();
    assert_eq!((sim.phase(&run).as_str(), sim.merges(&run)), ("Landing.Moving", 1));
    sim.settle();
    assert_eq!((sim.run(&run).status(), sim.merges(&run)), (Status::Accepted, 1));
}

#[test]
fn a_parked_merge_keeps_its_commit_is_passed_by_others_and_drops_its_reason_for_a_check() {
    let (mut sim, parked) = about_to_move();
    sim.world.dirty = sim.world.worktrees[&parked].edits.clone();
    sim.wait(10);
    assert!(matches!(sim.run(&parked).reason(), Some(Reason::Obstructed(_))));
    assert!(sim.state().needs_person(sim.run(&parked)));

    let other = sim.in_review("b");
    sim.choose(&other, Action::Accept);
    sim.settle();
    assert_eq!((sim.merges(&parked), sim.merges(&other)), (0, 1));

    sim.world.dirty.clear();
    sim.wake_up(2000);
    sim.settle_up_to("Check");
    assert_eq!((sim.phase(&parked).as_str(), sim.run(&parked).reason()), ("Landing.Checking", None));
    sim.settle();
    assert_eq!(sim.ticks(), [true, true, false]);
}

#[test]
fn the_base_does_not_move_until_that_is_saved() {
    let mut sim = project(|_| {});
    let run = sim.in_review("a");
    sim.choose(&run, Action::Accept);
    sim.disk.is_full = true;
    sim.wait(5);
    assert_eq!(sim.merges(&run), 0);
    sim.disk.is_full = false;
    sim.settle();
    assert_eq!(sim.merges(&run), 1);
}

#[test]
fn a_job_keeps_its_check_and_running_the_list_again_takes_the_new_one() {
    let mut sim = project(|settings| settings.check = None);
    sim.ask(sim.job(&api(), None, false));
    sim.settings.check = Some(STRICT);
    sim.come_to_rest();
    let run = sim.run_for("a");
    assert_eq!(sim.run(&run).terms.check, None);

    sim.ask(Request::StopJob(api()));
    sim.ask(sim.job(&api(), None, true));
    sim.settle_up_to("Check");
    assert_eq!(sim.phase(&run), "Landing.Checking");
}

#[test]
fn a_visit_to_a_branch_without_the_list_only_pauses_a_job() {
    let mut sim = project(|_| {});
    sim.ask(sim.job(&api(), None, true));
    sim.settle();
    sim.world.is_visiting = true;
    sim.world.list(&api()).switch(Some(None));
    sim.come_to_rest();
    assert_eq!(sim.state().running_job(&api()).unwrap().progress.pause, Some(Pause::UserIsVisiting));
    sim.put_things_right();
    sim.come_to_rest();
    assert_eq!(sim.ticks(), [true; 3]);
}

//! Reviewers, planners and reverts.

use octodeck_core::*;

use super::{api, project};
use crate::simulator::Sim;
use crate::simulator::advisers::finding;
use crate::simulator::world::git::Content::{Broken, Good};
use crate::simulator::world::git::GATE;
use crate::simulator::world::holders::Mood;

/// A job that accepts, whose first item has changed `file` and is with its reviewer.
fn under_review(file: Option<u32>) -> (Sim, RunId) {
    let mut sim = project(|settings| settings.reviewer = Some(AgentKind::Conversing));
    sim.ask(sim.job(&api(), None, true));
    sim.settle();
    let run = sim.run_for("a");
    match file {
        Some(file) => sim.deliver(&run, file, Good(0)),
        None => sim.end_work(&sim.key(&run)),
    }
    sim.settle();
    assert_eq!(
        (sim.phase(&run).as_str(), sim.state().needs_person(sim.run(&run))),
        ("Review.UnderReview", false)
    );
    (sim, run)
}

impl Sim {
    fn reviewer(&self, run: &RunId) -> TerminalKey {
        self.run(run).reviewer_terminal().unwrap().clone()
    }

    fn judge(&mut self, run: &RunId, findings: &[&str]) {
        self.give_verdict(&self.reviewer(run), findings.iter().copied().map(finding).collect());
        self.settle();
    }

    fn rework(&mut self, run: &RunId, content: u32) {
        assert!(self.read_message(&self.key(run)));
        self.deliver(run, 5, Good(content));
        self.settle();
    }
}

#[test]
fn changes_go_back_three_times_and_spend_no_attempt() {
    let (mut sim, run) = under_review(Some(5));
    for round in 1..=3 {
        sim.judge(&run, &["It is slow"]);
        sim.rework(&run, round);
    }
    sim.judge(&run, &["It is slow"]);
    assert_eq!(sim.run(&run).reason(), Some(Reason::Held(Hold::Disapproved(Dissent::NotSent(3)))));
    assert_eq!((sim.run(&run).attempts.spent, sim.merges(&run)), (0, 0));
}

#[test]
fn a_tree_that_stops_changing_goes_to_a_person() {
    let (mut sim, run) = under_review(Some(5));
    sim.judge(&run, &["It is slow"]);
    sim.rework(&run, 0);
    assert_eq!(sim.run(&run).reason(), Some(Reason::Held(Hold::Disapproved(Dissent::Unchanged))));
}

#[test]
fn a_dismissed_finding_does_not_return() {
    let (mut sim, run) = under_review(Some(5));
    sim.judge(&run, &["It is slow"]);
    sim.ask(Request::DismissFinding(run.clone(), 1));
    sim.rework(&run, 1);
    sim.judge(&run, &["it is SLOW.", "It is wrong"]);
    let findings =
        sim.run(&run).appraisals.findings.iter().map(|it| (it.finding.text.as_str(), it.is_dismissed));
    assert!(findings.eq([("It is slow", true), ("It is wrong", false)]));
}

#[test]
fn a_reviewer_that_goes_quiet_approves_nothing() {
    let (mut sim, run) = under_review(Some(5));
    sim.go_idle(&sim.reviewer(&run), Mood::Hung);
    sim.come_to_rest();
    assert_eq!(sim.run(&run).reason(), Some(Reason::Held(Hold::NoVerdict(Absence::Quiet))));
    sim.choose(&run, Action::Recheck);
    sim.come_to_rest();
    assert_eq!(sim.merges(&run), 1);
}

#[test]
fn an_approval_passes_an_empty_diff_and_never_a_change_to_the_gate() {
    for (file, phase) in [(None, "Closed.Accepted"), (Some(GATE), "Review.Concerns")] {
        let (mut sim, run) = under_review(file);
        sim.judge(&run, &[]);
        assert_eq!(sim.phase(&run), phase);
    }
}

#[test]
fn a_reviewers_tokens_count_toward_its_run() {
    let (mut sim, run) = under_review(Some(5));
    let used = |input_tokens| AgentEvent::Usage(Usage { input_tokens, ..Usage::default() });
    sim.emit(&sim.key(&run), [used(100)]);
    sim.emit(&sim.reviewer(&run), [used(5), used(20)]);
    sim.judge(&run, &[]);
    assert_eq!(sim.run(&run).usage().unwrap().input_tokens, 120);
}

#[test]
fn a_revert_that_fails_its_check_changes_nothing() {
    for (earlier, phase, is_ticked) in
        [(Good(7), "Closed.Accepted", false), (Broken, "Closed.CannotRevert", true)]
    {
        let mut sim = project(|_| {});
        sim.commit_on_main(b'a'.into(), earlier);
        let run = sim.in_review("a");
        sim.choose(&run, Action::Accept);
        sim.settle();
        let Answer::Run { id, .. } = sim.ask(sim.revert_order(sim.run(&run)).unwrap()) else { panic!() };
        sim.settle();
        assert_eq!((sim.phase(&id).as_str(), sim.ticks()[0]), (phase, is_ticked));
    }
}

#[test]
fn a_planner_that_ends_its_turn_asks_a_person_unless_there_is_none() {
    for is_unattended in [false, true] {
        let mut sim = project(|_| {});
        let Answer::Terminal(key) = sim.ask(sim.plan_order(api(), is_unattended)) else { panic!() };
        sim.settle();
        sim.go_idle(&key, Mood::Hung);
        sim.come_to_rest();
        let planner = sim.state().terminal(&key).unwrap();
        assert_eq!(planner.has_question_on_plan(), !is_unattended);
        assert_eq!(planner.planning().unwrap().course == Course::Abandoned(Absence::Quiet), is_unattended);
    }
}

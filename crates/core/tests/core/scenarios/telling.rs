//! Alerts, the record, and an agent's last words.

use octodeck_core::*;

use super::{api, project};
use crate::simulator::Sim;
use crate::simulator::agents::report;
use crate::simulator::world::git::Content;
use crate::simulator::world::holders::Mood;

fn told(sim: &Sim) -> Vec<&'static str> {
    let name = |cause: &Cause| match cause {
        Cause::Run(..) => "run",
        Cause::Request(..) => "request",
        Cause::Question(..) => "question",
        Cause::Item(..) => "item",
        Cause::Plan(..) => "plan",
        Cause::Paused(_) => "paused",
        Cause::Finished(_) => "finished",
    };
    sim.world.notified.iter().map(name).collect()
}

#[test]
fn a_cause_is_told_once_across_a_restart_and_again_when_it_comes_back() {
    let mut sim = project(|_| {});
    let run = sim.in_review("a");
    sim.crash();
    sim.wait(5);
    sim.crash();
    sim.wait(5);
    assert_eq!(told(&sim), ["run"]);
    sim.reject(&run, "Again");
    sim.come_to_rest();
    assert_eq!(told(&sim), ["run", "run"]);
}

#[test]
fn a_list_that_needs_nobody_is_told_of_only_at_its_end() {
    let mut sim = project(|_| {});
    let job = sim.job(&api(), None, true);
    sim.ask(job);
    sim.come_to_rest();
    sim.crash();
    sim.come_to_rest();
    assert_eq!((sim.ticks(), told(&sim)), (vec![true; 3], vec!["finished"]));
}

#[test]
fn a_usage_limit_that_is_met_again_and_again_is_one_pause() {
    let mut sim = project(|_| {});
    let job = sim.job(&api(), None, true);
    sim.ask(job);
    sim.settle();
    let run = sim.run_for("a");
    for _ in 0..3 {
        let key = sim.key(&run);
        sim.emit(
            &key,
            [AgentEvent::UsageLimit(UsageLimit { message: "Try later".to_owned(), resets_at: None })],
        );
        sim.go_idle(&key, Mood::Idle);
        sim.wait(5);
        assert_eq!(sim.phase(&run), "Blocked.UsageLimit");
        while sim.phase(&run) != "Working" {
            assert!(sim.wake_up(0));
            sim.settle();
        }
    }
    assert_eq!(told(&sim), ["paused"]);
}

#[test]
fn a_request_is_one_cause_and_one_that_is_answered_at_once_is_none() {
    let mut sim = project(|_| {});
    let run = sim.solve("a");
    let key = sim.key(&run);
    let asks = |id: &str| {
        let (id, tool) = (id.to_owned(), "Bash".to_owned());
        let activity = Activity::AsksPermission { tool: Some(tool.clone()), subject: None };
        let request = PermissionRequest { id, tool, text: String::new(), is_terminal_only: false };
        [AgentEvent::Activity(activity), AgentEvent::Requests(vec![request])]
    };
    let answered = [AgentEvent::Requests(Vec::new()), AgentEvent::Activity(Activity::Processing)];
    sim.emit(&key, asks("quick").into_iter().chain(answered.clone()));
    sim.settle();
    sim.wait(3);
    assert_eq!(told(&sim), [""; 0]);
    for event in asks("slow").into_iter().chain(answered) {
        let is_first = matches!(event, AgentEvent::Activity(Activity::AsksPermission { .. }));
        sim.emit(&key, [event]);
        sim.wait(if is_first { 0 } else { 3 });
    }
    assert_eq!(told(&sim), ["request"]);
}

fn reported_in_mid_turn(sim: &mut Sim) -> (RunId, TerminalKey) {
    let run = sim.solve("a");
    let key = sim.key(&run);
    sim.world.worktrees.get_mut(&run).unwrap().edits.insert(100, Content::Good(1));
    sim.emit(&key, [AgentEvent::Activity(Activity::Processing), AgentEvent::Report(report(true))]);
    sim.settle();
    (run, key)
}

#[test]
fn an_accepted_worker_may_end_its_turn_but_not_for_ever() {
    type Ending = fn(&mut Sim, &TerminalKey);
    let endings: [Ending; 4] = [
        |sim, key| sim.emit(key, [AgentEvent::Activity(Activity::Idle)]),
        |sim, key| sim.emit(key, [AgentEvent::Activity(Activity::AsksQuestion(None))]),
        |sim, key| _ = sim.ask(Request::StopTerminal { terminal: key.clone(), force: false }),
        |sim, _| sim.wait(20),
    ];
    for end in endings {
        let mut sim = project(|_| {});
        let (run, key) = reported_in_mid_turn(&mut sim);
        sim.choose(&run, Action::Accept);
        sim.settle();
        sim.crash();
        sim.wait(10);
        assert_eq!((sim.ticks()[0], sim.living()), (true, vec![key.clone()]));
        end(&mut sim, &key);
        sim.settle();
        assert!(sim.world.holders.is_empty() && sim.world.worktrees.is_empty());
    }
}

#[test]
fn a_discard_waits_for_no_turn() {
    let mut sim = project(|_| {});
    let (run, _) = reported_in_mid_turn(&mut sim);
    sim.choose(&run, Action::Discard);
    sim.settle();
    assert!(sim.world.holders.is_empty());
}

#[test]
fn a_terminal_stays_until_it_is_recorded_or_that_has_failed_for_good() {
    let mut sim = project(|_| {});
    let run = sim.in_review("a");
    sim.choose(&run, Action::Accept);
    sim.settle_up_to("Record");
    sim.crash();
    sim.settle_up_to("Record");
    assert_eq!(sim.world.holders.len(), 1);
    sim.world.broken.insert("Record".to_owned());
    sim.come_to_rest();
    assert!(sim.world.holders.is_empty());
}

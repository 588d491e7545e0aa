//! A job rides out usage limits, a red base and common faults, and keeps to its bounds.

use octodeck_core::*;

use super::{api, project};
use crate::simulator::Sim;
use crate::simulator::world::git::Content;

impl Sim {
    fn start_job(&mut self, parallel: usize, bounds: Bounds) {
        self.ask(Request::StartJob(JobOrder { bounds, ..self.job_order(&api(), Some(parallel), true) }));
        self.settle();
    }

    fn the_job(&self) -> &Job {
        self.state().stored.jobs.get(&api()).unwrap()
    }

    fn hit_limit(&mut self, run: &RunId, resets_in_ms: Option<u64>) {
        let resets_at = resets_in_ms.map(|wait| Timestamp(self.now.0 + wait));
        let limit = UsageLimit { message: "Come back later".to_owned(), resets_at };
        self.emit(&self.key(run), [AgentEvent::UsageLimit(limit), AgentEvent::Activity(Activity::Idle)]);
        self.settle();
    }
}

#[test]
fn a_usage_limit_pauses_the_list_until_its_reset_even_across_a_restart() {
    let mut sim = project(|_| {});
    sim.start_job(1, Bounds::default());
    let run = sim.run_for("a");
    sim.hit_limit(&run, Some(300_000));
    sim.crash();
    sim.wait(299);
    assert_eq!((sim.phase(&run).as_str(), sim.world.started.len()), ("Blocked.UsageLimit", 1));
    assert!(sim.the_job().is_waiting() && !sim.the_job().needs_person());
    assert!(!sim.state().needs_person(sim.run(&run)));
    sim.come_to_rest();
    assert_eq!((sim.ticks(), sim.run(&run).attempts.spent), (vec![true; 3], 0));
}

#[test]
fn with_no_reset_time_each_wait_is_twice_the_last() {
    let mut sim = project(|_| {});
    sim.start_job(1, Bounds::default());
    let run = sim.run_for("a");
    for seconds in [30, 60, 120] {
        sim.hit_limit(&run, None);
        sim.wait(seconds - 1);
        assert_eq!(sim.phase(&run), "Blocked.UsageLimit");
        sim.wait(1);
        assert_eq!(sim.phase(&run), "Working");
    }
}

#[test]
fn the_fallback_works_only_while_the_limit_lasts() {
    let mut sim = project(|settings| settings.fallback = Some(AgentKind::Program));
    sim.start_job(1, Bounds::default());
    let first = sim.run_for("a");
    sim.hit_limit(&first, Some(10_000));
    assert_eq!(
        (sim.phase(&first).as_str(), sim.run(&first).terms.agent.name.as_str()),
        ("Working", "fallback")
    );
    sim.wait(20);
    sim.come_to_rest();
    assert_eq!(sim.run(&sim.the_job().runs[1]).terms.agent.name, "Conversing");
    assert_eq!(sim.ticks(), [true; 3]);
}

#[test]
fn a_red_base_gives_each_worker_one_more_try_then_waits_for_a_commit_and_fails_nobody() {
    let mut sim = project(|_| {});
    sim.commit_on_main(50, Content::Broken);
    sim.start_job(2, Bounds::default());
    let runs = ["a", "b"].map(|item| sim.run_for(item));
    for expected in ["Working", "Blocked.RedBase"] {
        for (file, run) in (60..).zip(&runs) {
            sim.deliver(run, file, Content::Good(expected.len() as u32));
            sim.settle();
            assert_eq!((sim.phase(run).as_str(), sim.run(run).attempts.spent), (expected, 0));
            while sim.read_message(&sim.key(run)) {}
            sim.settle();
        }
    }
    sim.wait(3);
    assert_eq!((&sim.the_job().progress.pause, sim.the_job().runs.len()), (&Some(Pause::RedBase), 2));
    assert!(sim.the_job().needs_person());

    sim.commit_on_main(50, Content::Good(0));
    sim.come_to_rest();
    assert_eq!(sim.ticks(), [true; 3]);
}

#[test]
fn an_item_that_mends_a_red_base_lets_the_list_go_on() {
    let mut sim = project(|_| {});
    sim.commit_on_main(50, Content::Broken);
    sim.start_job(1, Bounds::default());
    sim.deliver(&sim.run_for("a"), 60, Content::Good(1));
    sim.come_to_rest();
    assert_eq!(sim.ticks(), [true; 3]);
}

#[test]
fn three_items_that_fail_alike_pause_the_list_until_one_gets_through() {
    let mut sim = project(|settings| (settings.kind, settings.limits.attempts) = (AgentKind::Program, 2));
    sim.start_job(3, Bounds::default());
    for _ in 0..3 {
        sim.living().iter().for_each(|key| sim.exit(key, 1));
        sim.settle();
    }
    sim.wait(1);
    let runs = ["a", "b", "c"].map(|item| sim.run_for(item));
    assert!(
        runs.iter().all(|run| sim.phase(run) == "Blocked.FailsAlike"),
        "{:?}",
        runs.each_ref().map(|run| sim.phase(run))
    );
    assert!(
        matches!(sim.the_job().progress.pause, Some(Pause::FailingAlike(_))) && sim.the_job().needs_person()
    );
    sim.choose(&runs[0], Action::Resume);
    sim.come_to_rest();
    assert_eq!(sim.ticks(), [true; 3]);
}

#[test]
fn a_job_waits_for_a_failed_item_and_goes_on_once_it_is_resumed() {
    let mut sim = project(|settings| (settings.kind, settings.limits.attempts) = (AgentKind::Program, 1));
    sim.world.list(&api()).edit_home()[1].needs = Some(ItemId::new("a"));
    sim.start_job(1, Bounds::default());
    let run = sim.run_for("a");
    sim.exit(&sim.key(&run), 1);
    sim.come_to_rest();
    assert!(sim.the_job().needs_person() && sim.ticks()[..2] == [false; 2]);
    sim.choose(&run, Action::Resume);
    sim.come_to_rest();
    assert_eq!((sim.ticks(), sim.the_job().is_running()), (vec![true; 3], false));
}

#[test]
fn a_job_stops_at_each_of_its_bounds() {
    let mut sim = project(|_| {});
    sim.start_job(3, Bounds { max_items: Some(2), ..Bounds::default() });
    sim.come_to_rest();
    assert_eq!((sim.ticks(), sim.the_job().bound_reached), (vec![true, true, false], Some(Bound::Items(2))));

    let mut sim = project(|_| {});
    sim.start_job(1, Bounds { max_cost: Some(2.0), ..Bounds::default() });
    let run = sim.run_for("a");
    for (cost, phase) in [(1.9, "Working"), (2.0, "Blocked.OutOfBounds")] {
        sim.emit(&sim.key(&run), [AgentEvent::Usage(Usage { cost_usd: Some(cost), ..Usage::default() })]);
        sim.wait(1);
        assert_eq!(sim.phase(&run), phase);
    }
    assert!(sim.living().is_empty());

    let mut sim = project(|_| {});
    sim.start_job(1, Bounds { until: Some(Timestamp(sim.now.0 + 5000)), ..Bounds::default() });
    sim.wait(7);
    assert!(sim.living().is_empty() && !sim.the_job().is_running());
    sim.start_job(1, Bounds::default());
    sim.come_to_rest();
    assert_eq!(sim.ticks(), [true; 3]);
}

#[test]
fn an_item_that_names_an_agent_at_its_limit_waits_while_the_others_go_on() {
    let mut sim = project(|_| {});
    let specialist = crate::simulator::settings::specialist().name;
    sim.world.list(&api()).edit_home()[..2].iter_mut().for_each(|line| line.agent = Some(specialist.clone()));
    sim.start_job(1, Bounds::default());
    let first = sim.run_for("a");
    sim.hit_limit(&first, Some(300_000));
    sim.choose(&first, Action::Discard);
    sim.wait(299);
    assert!(sim.state().stored.runs.values().all(|run| **run.item_id() != *"b"));
    sim.come_to_rest();
    assert_eq!(sim.ticks()[1..], [true; 2]);
}

//! A plan's order, and items that are not a diff.

use super::*;
use crate::simulator::agents::report;

fn listed(edit: impl FnOnce(&mut Vec<Line>)) -> Sim {
    let mut sim = project(|_| {});
    edit(sim.world.list(&api()).edit_home());
    sim.show_list();
    sim
}

impl Sim {
    fn show_list(&mut self) {
        _ = self.give(Input::List(api(), self.world.lists[&api()].read()));
        self.end_turn();
        self.settle();
    }

    fn run_in_order(&mut self) {
        self.ask(self.job(&api(), None, true));
        self.settle();
    }

    fn open_items(&self) -> Vec<String> {
        self.state().open_runs(&api()).map(|run| run.item_id().to_string()).collect()
    }

    fn job_progress(&self) -> &JobProgress {
        &self.state().stored.jobs.get(&api()).unwrap().progress
    }
}

#[test]
fn an_item_with_no_change_waits_for_review_while_the_list_goes_on() {
    let mut sim = listed(|lines| lines[1].needs = Some(ItemId::new("a")));
    sim.run_in_order();
    let verifier = sim.run_for("a");
    sim.end_work(&sim.key(&verifier));
    sim.settle();
    assert_eq!(sim.run(&verifier).reason(), Some(Reason::Held(Hold::Empty)));
    assert_eq!(sim.open_items(), ["a", "c"]);
    assert_eq!(*sim.job_progress().held_back[0].item, *"b");
}

#[test]
fn a_persons_item_is_shown_in_its_turn_and_given_to_nobody() {
    let mut sim = listed(|lines| lines[1].for_person = true);
    let solve = Request::Solve { tentacle: api(), item: ItemId::new("b"), terms: sim.settings.terms() };
    assert_eq!(sim.try_ask(solve).err(), Some(Refusal::Unfit { index: 1, why: Unfit::ForPerson }));
    sim.run_in_order();
    assert_eq!(sim.job_progress().for_person, []);

    sim.deliver(&sim.run_for("a"), 1, git::Content::Good(1));
    sim.settle();
    let JobProgress { for_person, remaining, .. } = sim.job_progress();
    assert_eq!((&*for_person[0].item, *remaining, sim.open_items().len()), ("b", 2, 0));

    sim.world.list(&api()).mark_at_home(&[ItemId::new("b")], true);
    sim.show_list();
    assert_eq!((sim.job_progress().for_person.len(), sim.open_items()), (0, vec!["c".to_owned()]));
}

#[test]
fn an_item_with_a_part_left_undone_stays_open_and_is_not_started_again() {
    let mut sim = listed(|lines| lines[1].is_sub_item = true);
    sim.run_in_order();
    let (run, undone) = (sim.run_for("a"), vec![Line::new("b").text]);
    sim.world.worktrees.get_mut(&run).unwrap().edits.insert(1, git::Content::Good(1));
    sim.emit(&sim.key(&run), [AgentEvent::Report(Report { undone: undone.clone(), ..report(true) })]);
    sim.settle();
    assert_eq!((sim.merges(&run), sim.ticks(), sim.open_items()), (1, vec![false; 3], vec!["c".to_owned()]));
    assert_eq!(sim.job_progress().held_back[0].why, Unfit::LeftUndone(undone));
}

#[test]
fn a_swarm_leaves_a_later_phase_for_later() {
    let mut sim = listed(|lines| lines[2].starts_phase = true);
    let order = SwarmOrder { is_dry_run: true, ..sim.swarm(&api(), AgentKind::Builtin) };
    let Answer::Swarm(plan) = sim.ask(Request::StartSwarm(order)) else { panic!("no plan") };
    assert_eq!(plan.workers.len(), 2);
    assert!(matches!(plan.deferred[..], [(2, Unfit::Waits(_))]));
}

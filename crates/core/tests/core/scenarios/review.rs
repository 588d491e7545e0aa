//! Reports, holds, and what a reviewer says.

use octodeck_core::*;

use super::{api, project};
use crate::simulator::agents::report;
use crate::simulator::world::git::Content::{Broken, Good};
use crate::simulator::world::git::{DOCS, GATE};
use crate::simulator::world::holders::{Mood, comments};

#[test]
fn a_rejection_spends_no_attempt() {
    let mut sim = project(|settings| settings.limits.attempts = 1);
    let run = sim.in_review("a");
    sim.reject(&run, "Handle the empty file.");
    sim.come_to_rest();
    assert_eq!((sim.phase(&run).as_str(), sim.run(&run).attempts.spent), ("Review", 0));
    assert!(sim.world.heard.contains("Handle the empty file."));
}

#[test]
fn comments_survive_a_failed_attempt_and_a_block() {
    let mut sim = project(|settings| settings.kind = AgentKind::Program);
    let run = sim.in_review("a");
    sim.reject(&run, "Name it better.");
    sim.settle();
    sim.world.heard.clear();
    sim.exit(&sim.key(&run), 1);
    sim.settle();
    assert!(sim.world.heard.remove("Name it better."));

    sim.reboot();
    sim.settle();
    assert_eq!(sim.phase(&run), "Blocked.TerminalLost");
    sim.choose(&run, Action::Resume);
    sim.settle();
    assert!(sim.world.heard.contains("Name it better."));
}

#[test]
fn comments_that_no_worker_has_heard_outlast_a_recheck() {
    let mut sim = project(|_| {});
    let run = sim.in_review("a");
    sim.reject(&run, "Name it better.");
    sim.ask(Request::StopTerminal { terminal: sim.key(&run), force: false });
    sim.settle();
    sim.choose(&run, Action::Recheck);
    sim.settle();
    assert_eq!(sim.phase(&run), "Review.CommentsUnheard");
    assert!(comments(sim.run(&run).standing_remarks()).eq(["Name it better."]));
}

#[test]
fn a_report_that_crosses_a_rejection_is_not_merged_by_a_job() {
    let mut sim = project(|_| {});
    let run = sim.in_review("a");
    sim.reject(&run, "Name it better.");
    sim.ask(sim.job(&api(), None, true));
    sim.settle();
    sim.deliver(&run, 5, Good(1));
    sim.act(&sim.key(&run));
    sim.settle();
    assert!(sim.world.heard.contains("Name it better."));
    assert_eq!(sim.phase(&run), "Review.CommentsUnheard");
    sim.come_to_rest();
    assert_eq!(sim.merges(&run), 1);
}

#[test]
fn a_failed_run_does_not_come_back_while_another_has_its_sub_item() {
    let mut sim = project(|settings| (settings.kind, settings.limits.attempts) = (AgentKind::Program, 1));
    sim.world.list(&api()).edit_home()[1].is_sub_item = true;
    let failed = sim.solve("a");
    sim.exit(&sim.key(&failed), 1);
    sim.world.list(&api()).edit_home().remove(0);
    sim.settle();
    sim.solve("b");
    let refusal = sim.try_ask(Request::Recheck(failed)).unwrap_err();
    assert!(matches!(refusal, Refusal::Unfit { why: Unfit::Taken { is_same_item: false, .. }, .. }));
}

#[test]
fn a_hold_clears_when_the_item_returns() {
    let mut sim = project(|_| {});
    sim.ask(sim.job(&api(), None, true));
    sim.settle();
    let run = sim.run_for("a");
    let line = sim.world.list(&api()).edit_home().remove(0);
    sim.deliver(&run, 5, Good(1));
    sim.settle();
    assert_eq!((sim.phase(&run).as_str(), sim.run(&run).is_detached), ("Review.ItemGone", true));
    sim.world.list(&api()).edit_home().insert(0, line);
    sim.settle();
    assert_eq!(sim.run(&run).status(), Status::Accepted);
}

#[test]
fn only_a_person_accepts_a_change_to_the_gate() {
    let mut sim = project(|_| {});
    sim.ask(sim.job(&api(), None, true));
    sim.settle();
    let run = sim.run_for("a");
    sim.deliver(&run, GATE, Good(1));
    sim.come_to_rest();
    assert_eq!(sim.phase(&run), "Review.Concerns");
    sim.choose(&run, Action::Accept);
    sim.settle();
    assert_eq!(sim.merges(&run), 1);
}

#[test]
fn a_job_judges_the_work_that_it_takes_over_by_its_own_review_paths() {
    let mut sim = project(|_| {});
    let run = sim.solve("a");
    sim.deliver(&run, DOCS, Good(1));
    sim.settle();
    sim.settings.has_review_paths = true;
    sim.ask(sim.job(&api(), None, true));
    sim.settle();
    assert_eq!(sim.phase(&run), "Review.Concerns");
}

#[test]
fn a_fix_in_the_worktree_is_accepted_only_after_a_recheck() {
    let mut sim = project(|_| {});
    let run = sim.in_review("a");
    let reviewed = sim.run(&run).change().map(|change| change.commit.to_string());
    sim.write_files(&run);
    sim.choose(&run, Action::Accept);
    sim.settle();
    assert!(matches!(sim.refusals()[..], [Refusal::Held(Hold::WorktreeChanged(_))]));

    sim.choose(&run, Action::Recheck);
    sim.settle();
    let stale = Request::Accept { run: run.clone(), by: Authority::Person, commit: reviewed };
    assert!(matches!(sim.try_ask(stale), Err(Refusal::CommitChanged(_))));
    sim.choose(&run, Action::Accept);
    sim.settle();
    assert_eq!(sim.merges(&run), 1);
}

#[test]
fn in_shared_mode_a_second_report_during_a_check_gets_its_own_verdict() {
    for (first, second, phase) in [(Good(1), Broken, "Failed.CheckFailed"), (Broken, Good(1), "Review")] {
        let mut sim = project(|settings| (settings.base, settings.limits.attempts) = (None, 1));
        let run = sim.solve("a");
        sim.deliver(&run, 5, first);
        sim.settle_up_to("Check");
        sim.advance(sim.under_way("Check").unwrap());
        sim.deliver(&run, 5, second);
        sim.settle_up_to("Check");
        sim.settle();
        assert_eq!(sim.phase(&run), phase);
    }
}

#[test]
fn a_report_made_while_no_daemon_ran_counts() {
    let mut sim = project(|_| {});
    let run = sim.solve("a");
    sim.emit(&sim.key(&run), [AgentEvent::Report(report(false))]);
    sim.crash();
    sim.settle();
    assert_eq!(sim.phase(&run), "Blocked.Reported");
}

#[test]
fn an_idle_worker_is_nudged_once_and_then_blocked() {
    let mut sim = project(|_| {});
    let run = sim.solve("a");
    sim.go_idle(&sim.key(&run), Mood::Hung);
    sim.come_to_rest();
    assert_eq!(sim.phase(&run), "Blocked.Idle");
    assert!(sim.state().stored.messages.values().map(|message| &message.content).eq([&Content::Nudge]));
}

#[test]
fn an_effect_that_always_fails_wedges_no_run() {
    for (effect, phase) in [
        ("Prepare", "Failed.CannotGoOn"),
        ("Launch", "Failed.CannotGoOn"),
        ("Pin", "Blocked.CannotCommit"),
        ("Check", "Failed.CannotGoOn"),
        ("Verify", "Review.CannotLand"),
        ("Stage", "Review.CannotLand"),
        ("Move", "Review.CannotLand"),
    ] {
        let mut sim = project(|_| {});
        sim.world.broken.insert(effect.to_owned());
        sim.ask(sim.job(&api(), None, true));
        sim.come_to_rest();
        let run = sim.run_for("a");
        assert_eq!((sim.phase(&run).as_str(), sim.run(&run).attempts.spent), (phase, 0), "{effect}");
        sim.choose(&run, Action::Discard);
        sim.settle();
        assert_eq!((sim.run(&run).status(), sim.daemon.awaited.len()), (Status::Discarded, 0), "{effect}");
    }
}

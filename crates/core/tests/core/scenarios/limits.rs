//! The limits on workers, terminals and tokens hold however work comes to start.

use octodeck_core::*;

use super::{api, project};

#[test]
fn runs_that_were_cut_off_resume_in_turn() {
    let mut sim = project(|_| {});
    sim.ask(sim.job(&api(), Some(3), true));
    sim.settle();
    sim.reboot();
    sim.come_to_rest();
    sim.ask(sim.job(&api(), Some(1), true));
    sim.settle();
    let phases = ["a", "b", "c"].map(|item| sim.phase(&sim.run_for(item)));
    assert_eq!(phases, ["Working", "Preparing.Turn", "Preparing.Turn"]);
    sim.come_to_rest();
    assert_eq!(sim.ticks(), [true; 3]);
}

#[test]
fn an_agent_in_review_gives_up_its_place_and_a_rejection_waits_for_one() {
    let mut sim = project(|settings| settings.limits.terminals = 1);
    let (first, second) = (sim.in_review("a"), sim.solve("b"));
    assert_eq!(sim.living(), [sim.key(&second)]);
    sim.reject(&first, "Once more.");
    sim.settle();
    assert_eq!(sim.run(&first).reason(), Some(Reason::AwaitsTerminal { limit: 1 }));
    sim.come_to_rest();
    assert!(sim.world.heard.contains("Once more."));
}

#[test]
fn a_resume_grants_the_tokens_again() {
    let mut sim = project(|settings| settings.limits.tokens = Some(100));
    let run = sim.solve("a");
    for (input_tokens, phase) in [(101, "Blocked.Overspent"), (201, "Working"), (202, "Blocked.Overspent")] {
        sim.emit(&sim.key(&run), [AgentEvent::Usage(Usage { input_tokens, ..Usage::default() })]);
        sim.settle();
        assert_eq!((sim.phase(&run).as_str(), sim.living().is_empty()), (phase, phase != "Working"));
        if phase != "Working" {
            sim.choose(&run, Action::Resume);
            sim.settle();
        }
    }
}

#[test]
fn an_agent_that_gets_past_its_limit_by_itself_works_on() {
    let mut sim = project(|_| {});
    sim.ask(sim.job(&api(), Some(1), true));
    sim.settle();
    let run = sim.run_for("a");
    let limit = AgentEvent::UsageLimit(UsageLimit { message: "Slow down".to_owned(), resets_at: None });
    sim.emit(&sim.key(&run), [limit, AgentEvent::PastLimit]);
    sim.settle();
    assert_eq!(sim.phase(&run), "Working");
    sim.emit(&sim.key(&run), [AgentEvent::ProviderError("Bad key".to_owned()), AgentEvent::PastLimit]);
    sim.settle();
    assert_eq!(sim.phase(&run), "Blocked.ProviderError");
}

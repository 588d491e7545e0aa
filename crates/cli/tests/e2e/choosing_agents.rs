//! The right agent for each item: by the item, by a preset, by the area, and by handing a run over.

use crate::harness::{Sandbox, assert_contains};

#[test]
fn an_item_names_its_agent_and_a_preset_adds_arguments() {
    let presets = "[agents.cheap]\nextends = 'other'\nargs = ['--small']\n[agents.cheaper]\nextends = 'cheap'\nargs = ['--tiny']";
    let items = [("Usual", "touch usual"), ("Named (agent: cheaper)", ""), ("Unknown (agent: nobody)", "")];
    let sandbox = Sandbox::scripted(presets, &items);
    sandbox.add_agent("other", "shift; echo \"$@\" > arguments");
    let outcome = sandbox.run_tasks(&[]);
    assert_contains(outcome.stdout, "It names the agent \"nobody\", and there is none.");
    assert_eq!((sandbox.launches().as_str(), sandbox.landed("trunk").as_str()), ("Usual", "Usual, Named"));
    assert_eq!(sandbox.read("arguments"), "--small --tiny\n");
}

#[test]
fn a_preset_that_extends_itself_is_refused() {
    let sandbox = Sandbox::scripted("[agents.a]\nextends = 'b'\n[agents.b]\nextends = 'a'", &[("Work", "")]);
    assert_contains(sandbox.run_tasks(&["--agent", "a"]).failed(), "extends itself");
}

#[test]
fn an_areas_table_wins_over_the_projects_settings_and_loses_to_a_flag() {
    let area = "check = 'false'\nreviewer = 'gone'\n[tentacles.tasks]\nagent = 'other'\nreviewer = ''\nsetup = 'touch set-up'\ncheck = 'test -e set-up'";
    let sandbox = Sandbox::scripted(area, &[("Work", "")]);
    sandbox.add_agent("other", "touch work");
    assert_eq!(
        sandbox.run_tasks(&["--dry-run", "--json", "--check", "true"]).json()["terms"]["check"],
        "true"
    );
    sandbox.run_tasks(&[]).ok();
    assert_eq!(sandbox.git(&["show", "--format=", "--name-only"]), "tasks.md\nwork");
}

#[test]
fn a_stuck_run_goes_to_another_agent_with_its_files_and_a_brief() {
    let sandbox = Sandbox::scripted(
        "",
        &[("Work", "echo half > work; octodeck report blocked The parser is beyond me")],
    );
    sandbox.add_agent("other", "echo rest >> work");
    let daemon = sandbox.serve_tasks();
    daemon.run_in(&daemon.solve("tasks", 0), "blocked");
    assert_contains(
        sandbox.octodeck(&["resume", "tasks-todo-0", "--agent", "nobody"]).failed(),
        "no agent named",
    );
    sandbox.octodeck(&["resume", "tasks-todo-0", "--agent", "other"]).ok();
    assert_eq!(daemon.run_in("tasks-todo-0", "review")["agent"], "other");
    assert_contains(sandbox.told("other"), "from the agent scripted");
    assert_contains(sandbox.told("other"), "The parser is beyond me");
    assert_contains(sandbox.octodeck(&["diff", "tasks-todo-0"]).ok(), "+half\n+rest");
}

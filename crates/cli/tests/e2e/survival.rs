//! Terminals outlive the daemon, and leave nothing behind when they end.

use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use crate::harness::{Outcome, Process, Sandbox, assert_contains, until};
use crate::terminal_socket::serve_script;

const WORKER: &str = "area-todo-0";

#[test]
fn the_next_daemon_adopts_the_same_process_screen_and_run() {
    let sandbox = Sandbox::new();
    sandbox.set_todos(
        "area",
        "- [ ] Count `$ seq 100; printf '\\033[31mred'; while read -r line; do echo \"got $line\"; done`\n",
    );
    // As an interactive shell starts it, even if the tests run under `nohup`: in a process group of its own,
    // which Ctrl-C is sent to, and with no signal ignored.
    let args = ["--default-signal", env!("CARGO_BIN_EXE_octodeck"), "serve", "--no-open"];
    let serve = || sandbox.serve_with(sandbox.command("env").args(args).process_group(0));
    let mut daemon = serve();
    let run_id = daemon.solve("area", 0);
    daemon.screen_with(WORKER, "red");
    let agent =
        Process::of_terminal(&daemon.terminal_where(WORKER, |terminal| terminal["processId"].is_u64()));

    for (round, signal) in [Signal::KILL, Signal::INT, Signal::TERM, Signal::HUP].into_iter().enumerate() {
        daemon.type_into(WORKER, &format!("{round}\r"));
        daemon.screen_with(WORKER, &format!("got {round}"));
        let text = daemon.view(WORKER, "").wait_for(&format!("got {round}"));
        kill_process_group(Pid::from_child(&daemon.child), signal).unwrap();
        until("the daemon to end", || daemon.child.try_wait().unwrap());

        daemon = serve();
        let terminal = daemon.terminal(WORKER).unwrap();
        assert_eq!(
            (Process::of_terminal(&terminal), &terminal["lifecycleState"]),
            (agent, &json!("running"))
        );
        assert_eq!(daemon.get(&format!("/api/runs/{run_id}"))["state"], "working");
        let mut viewer = daemon.view(WORKER, "");
        assert_eq!(viewer.wait_for(&format!("got {round}")), text);
        assert!(text.contains("1\n2\n3\n"));
        assert_contains(String::from_utf8_lossy(&viewer.bytes), "31mred");
    }
    daemon.type_into(WORKER, "\x04");
    daemon.run_in(&run_id, "review");
}

#[test]
fn what_happens_while_no_daemon_runs_is_there_afterwards() {
    let sandbox = Sandbox::new();
    let wait = r#"echo waiting; until [ -e "$HOME/go" ]; do sleep 0.05; done"#;
    sandbox.set_todos(
        "area",
        &format!(
            "- [ ] Exit `$ {wait}; echo made > made.txt; echo last words`\n\
             - [ ] Report `$ {wait}; octodeck report blocked 'needs a key'; touch \"$HOME/reported\"; cat`\n"
        ),
    );
    let daemon = sandbox.serve();
    let runs = [daemon.solve("area", 0), daemon.solve("area", 1)];
    daemon.screen_with(WORKER, "waiting");
    daemon.screen_with("area-todo-1", "waiting");
    let holder =
        Process::of_terminal(&daemon.terminal_where(WORKER, |terminal| terminal["processId"].is_u64()))
            .parent();
    drop(daemon);

    sandbox.write(sandbox.home.join("go"), "");
    until("both workers", || (!holder.is_running() && sandbox.home.join("reported").exists()).then_some(()));
    let daemon = sandbox.serve();
    daemon.run_in(&runs[0], "review");
    assert_eq!(daemon.terminal(WORKER).unwrap()["exitCode"], 0);
    daemon.screen_with(WORKER, "last words");
    assert_contains(daemon.run_in(&runs[1], "blocked").to_string(), "needs a key");
}

#[test]
fn a_new_binary_adopts_the_holders_of_one_that_was_replaced() {
    let sandbox = Sandbox::new();
    drop(serve_script(&sandbox, r#"echo ready; read -r; octodeck runs --json; echo "status $?"; cat"#));
    let installed = sandbox.home.join("octodeck");
    let install_and_serve = || {
        Outcome::of(sandbox.command("install").arg(env!("CARGO_BIN_EXE_octodeck")).arg(&installed)).ok();
        sandbox.serve_with(sandbox.command(&installed).args(["serve", "--no-open"]))
    };
    let old = install_and_serve();
    old.view("one", "").wait_for("ready");
    let agent = Process::of_terminal(&old.terminal("one").unwrap());
    drop(old);

    let new = install_and_serve();
    let holder_exe = std::fs::read_link(format!("/proc/{}/exe", agent.parent().0)).unwrap();
    assert_contains(holder_exe.to_string_lossy(), "(deleted)");
    let mut viewer = new.view("one", "");
    viewer.wait_for("ready");
    viewer.type_in("\r");
    assert_contains(viewer.wait_for("status "), "status 0");
}

#[test]
fn a_killed_holder_leaves_a_stale_terminal_whose_run_resumes_in_its_worktree() {
    for is_reboot in [false, true] {
        let sandbox = Sandbox::new();
        let script = "if [ -e half ]; then echo whole > whole; else trap '' HUP; touch half; echo halfway; exec sleep 1000; fi";
        sandbox.set_todos("area", &format!("- [ ] Two steps `$ {script}`\n"));
        let daemon = sandbox.serve();
        let run_id = daemon.solve("area", 0);
        daemon.screen_with(WORKER, "halfway");
        let agent =
            Process::of_terminal(&daemon.terminal_where(WORKER, |terminal| terminal["processId"].is_u64()));
        let holder = agent.parent();
        let survivor = (!is_reboot).then_some(daemon);
        holder.signal(Signal::KILL);
        until("the holder to die", || (!holder.is_running()).then_some(()));

        let daemon = survivor.unwrap_or_else(|| sandbox.serve());
        let stale = daemon.terminal_where(WORKER, |terminal| terminal["lifecycleState"] == "stale");
        assert_eq!(stale["lifecycleReason"], "missing_process");
        assert!(!agent.is_running());
        let mut viewer = daemon.view(WORKER, "");
        viewer.read_to_end();
        assert_eq!(viewer.kinds, ["exit"]);

        daemon.run_in(&run_id, "blocked");
        daemon.decide(&run_id, "resume").expect(200);
        daemon.run_in(&run_id, "review");
        let diff = daemon.get(&format!("/api/runs/{run_id}/diff"));
        assert_eq!(
            diff["files"].as_array().unwrap().iter().map(|file| &file["path"]).collect::<Vec<_>>(),
            ["half", "whole"]
        );
    }
}

#[test]
fn stop_ends_a_stubborn_tree_and_spares_a_namesake() {
    let sandbox = Sandbox::new();
    let daemon = serve_script(
        &sandbox,
        r#"bash -c 'trap "" TERM HUP; echo "deaf $$."; exec sleep 1000' &
        (setsid bash -c 'echo "escaped $$."; exec sleep 1000' &); cat"#,
    );
    let mut namesake = sandbox.command("sleep").arg("1000").spawn().unwrap();
    let mut viewer = daemon.view("one", "");
    let children = ["deaf ", "escaped "].map(|name| {
        viewer.wait_for(name);
        let screen = daemon.screen_with("one", name);
        Process(screen.split(name).nth(1).unwrap().split('.').next().unwrap().parse().unwrap())
    });
    let stopped = daemon.post("/api/terminals/one/stop", Value::Null).expect(200);
    let is_spared = namesake.try_wait().unwrap().is_none();
    namesake.kill().unwrap();
    namesake.wait().unwrap();
    assert!(is_spared && !children.into_iter().any(Process::is_running));
    assert_eq!((&stopped["lifecycleState"], &stopped["exitSignal"]), (&json!("stopped"), &json!("SIGTERM")));
    assert_contains(viewer.read_to_end(), "escaped");
    assert_eq!(viewer.kinds.last().unwrap(), "exit");
}

#[test]
fn finished_terminals_leave_no_process_thread_descriptor_or_socket() {
    let sandbox = Sandbox::new();
    let daemon = serve_script(&sandbox, "echo ready; cat");
    let process = Process(daemon.child.id());
    let live_and_end = |number: usize| {
        let id = format!("brief-{number}");
        daemon.register(&id, "script");
        let [mut stays, mut leaves] = [daemon.view(&id, ""), daemon.view(&id, "view=1")];
        leaves.wait_for("ready");
        drop(leaves);
        let agent = Process::of_terminal(&daemon.terminal(&id).unwrap());
        let holder = agent.parent();
        match number % 3 {
            0 => stays.type_in("\x04"),
            1 => drop(daemon.post(&format!("/api/terminals/{id}/stop"), Value::Null).expect(200)),
            _ => drop(daemon.post(&format!("/api/terminals/{id}/kill"), Value::Null).expect(200)),
        }
        assert_eq!(stays.read_to_end(), "ready");
        until("its processes to end", || (!holder.is_running() && !agent.is_running()).then_some(()));
        assert_eq!(daemon.screen_with(&id, "ready"), "ready");
    };
    live_and_end(0);
    // This may count a few things that are about to close, but fewer than one for each terminal to come.
    let (threads, descriptors) = (process.status("Threads"), process.descriptors());
    (1..=24).for_each(live_and_end);

    until("threads and descriptors to be given back", || {
        (process.status("Threads") <= threads && process.descriptors() <= descriptors).then_some(())
    });
    assert!(!process.has_children());
    assert!(sandbox.holder_dirs("terminals").iter().all(|dir| !dir.join("holder.sock").exists()));
}

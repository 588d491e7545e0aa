//! Remote workers, with a script in place of `ssh` that runs the far side under another home.
//! The `ssh` and `kubernetes` suites use a real sshd and a real cluster.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::{Daemon, Outcome, Sandbox, assert_contains, until};
use crate::permissions::{ASK, request};

const RUNNER: &str = "[runners.spare]\nkind = \"ssh\"\nhost = \"build-box\"\n";

/// While `far/offline` exists, no new link can be made.
const SSH: &str = r#"far=$HOME/far
if [ -e "$far/offline" ]; then cat "$far/offline" >&2; exit 255; fi
echo $$ >"$far/link"
for command; do :; done
cd "$far" && exec env -i HOME="$far" PATH="$PATH" sh -c "exec $command""#;

fn project(settings: &str, todos: &str) -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    let far = sandbox.home.join("far");
    sandbox.write(far.join(".profile"), "echo Welcome\nPATH=$HOME/bin:$PATH\nexport WHERE=far\n");
    fs::create_dir(far.join("bin")).unwrap();
    symlink(env!("CARGO_BIN_EXE_octodeck"), far.join("bin/octodeck")).unwrap();
    sandbox.program("ssh", SSH);
    sandbox.configure(&format!("runner = \"spare\"\n{settings}\n{RUNNER}"));
    sandbox.set_todos("app", todos);
    (sandbox, far)
}

/// An agent that exists only on the far side.
fn far_agent(sandbox: &Sandbox, script: &str) {
    sandbox.program("far-agent", script);
    fs::rename(sandbox.home.join("bin/far-agent"), sandbox.home.join("far/bin/far-agent")).unwrap();
}

const FAR_AGENT: &str = "agent = \"mine\"\n[agents.mine]\ncommand = [\"far-agent\", \"{prompt}\"]";

fn cut_link(sandbox: &Sandbox, why: &str) {
    sandbox.write(sandbox.home.join("far/offline"), why);
    let link = sandbox.read(sandbox.home.join("far/link"));
    Outcome::of(sandbox.command("sh").args(["-c", "kill -9 $0", link.trim()])).ok();
}

fn reason(run: &Value) -> &str {
    run["reason"].as_str().unwrap_or_default()
}

fn accept(daemon: &Daemon, run: &str) {
    daemon.run_in(run, "review");
    daemon.decide(run, "accept").expect(200);
    daemon.run_in(run, "accepted");
}

#[track_caller]
fn assert_nothing_left(sandbox: &Sandbox) {
    until("the clean-up", || sandbox.holder_dirs("terminals").is_empty().then_some(()));
    let far = fs::read_dir(sandbox.home.join("far/.local/share/octodeck-remote"));
    assert_eq!(far.map_or(0, Iterator::count), 0);
    assert_eq!(sandbox.git(&["for-each-ref", "refs/octodeck/remote", "refs/heads/octodeck"]), "");
}

#[test]
fn setup_work_and_check_happen_far_away_and_the_merge_at_home() {
    let settings = "setup = 'echo $WHERE >ready'\ncheck = 'echo checked $WHERE | tee coverage.out; test -s made -a -s ready'";
    let (sandbox, _) = project(settings, "- [ ] Make it `$ echo $WHERE $(cat ready) >made`\n");
    sandbox.write(".gitignore", "ready\n");
    sandbox.commit("Ignore what setup makes");
    let daemon = sandbox.serve();
    let run = daemon.solve("app", 0);
    let reviewed = daemon.run_in(&run, "review");
    assert_eq!((&reviewed["runner"], &reviewed["check"]["output"]), (&json!("spare"), &json!("checked far")));

    accept(&daemon, &run);
    assert_eq!(sandbox.read("made"), "far far\n");
    assert_contains(sandbox.todos("app"), "- [x] Make it");
    assert_nothing_left(&sandbox);
}

#[test]
fn a_far_worker_has_its_context_its_tools_and_a_live_terminal() {
    let (sandbox, far) = project(FAR_AGENT, "- [ ] Greet\n");
    sandbox.write(".octodeck/tentacles/app/CONTEXT.md", "# App\n\nBe brief.\n");
    let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call",
        "params": {"name": "todo__write", "arguments": {"content": "- [ ] first step"}}});
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params":
        {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}});
    let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    far_agent(
        &sandbox,
        &format!(
            r#"echo "$1" >"$HOME/prompt"
            {{ printf '%s\n' '{hello}' '{ready}' '{call}'
               until octodeck todo current | grep -q 'first step'; do sleep 0.05; done; }} | octodeck mcp >/dev/null
            octodeck todo add app 'Found on the way' >/dev/null
            cat "$OCTODECK_TENTACLE_DIR/CONTEXT.md"; octodeck todo current; echo 'Name?'
            read name; echo "Hello, $name" >greeting; git add greeting; git commit -qm 'Greet from afar'
            octodeck report done 'Greeted'; read forever"#
        ),
    );
    let daemon = sandbox.serve();
    let run = daemon.solve("app", 0);
    let screen = daemon.screen_with("app-todo-0", "Name?");
    assert_contains(&screen, "Be brief.");
    assert_contains(&screen, "[~] Greet");
    assert_contains(sandbox.todos("app"), "- [ ] Found on the way");
    until("the plan", || {
        (daemon.get("/api/terminals/app-todo-0/todos")["plan"] == "- [ ] first step").then_some(())
    });
    let prompt = sandbox.read(far.join("prompt"));
    assert_contains(&prompt, &format!("/{run}/tentacle/CONTEXT.md"));
    assert!(!prompt.contains(sandbox.root.to_str().unwrap()), "{prompt}");

    daemon.type_into("app-todo-0", "世界\r");
    let reviewed = daemon.run_in(&run, "review");
    assert_eq!(reviewed["summary"], "Greeted");
    assert_eq!(
        sandbox.git(&["log", "-1", "--format=%s", reviewed["commit"].as_str().unwrap()]),
        "Greet from afar"
    );
    accept(&daemon, &run);
    assert_eq!(sandbox.read("greeting"), "Hello, 世界\n");
    assert_nothing_left(&sandbox);
}

#[test]
fn a_conflict_travels_to_the_worker_and_its_resolution_comes_back() {
    let (sandbox, _) = project(FAR_AGENT, "- [ ] Retitle\n");
    far_agent(
        &sandbox,
        "if grep -q '^<<<<<<<' README.md; then echo both; else echo worker; fi >new; mv new README.md",
    );
    let daemon = sandbox.serve();
    let run = daemon.solve("app", 0);
    daemon.run_in(&run, "review");
    sandbox.write("README.md", "user\n");
    sandbox.commit("Retitle by hand");
    daemon.decide(&run, "accept").expect(200);
    daemon.run_where(&run, |run| run["attempt"] == 2 && run["state"] == "review");
    accept(&daemon, &run);
    assert_eq!(sandbox.read("README.md"), "both\n");
}

#[test]
fn work_done_while_the_link_and_the_daemon_are_down_arrives_once() {
    let item = "- [ ] Wait `$ echo once >>made; echo waiting; until [ -e ~/go ]; do sleep 0.05; done; touch ~/ended`\n";
    let (sandbox, far) = project("", item);
    let daemon = sandbox.serve();
    let run = daemon.solve("app", 0);
    daemon.screen_with("app-todo-0", "waiting");
    cut_link(&sandbox, "No route to host");
    daemon.run_where(&run, |run| reason(run) == "Waiting for its runner: No route to host");
    drop(daemon);
    sandbox.write(far.join("go"), "");
    until("the far program to end", || far.join("ended").exists().then_some(()));
    fs::remove_file(far.join("offline")).unwrap();

    let daemon = sandbox.serve();
    assert_eq!(daemon.run_in(&run, "review")["attempt"], 1);
    accept(&daemon, &run);
    assert_eq!(sandbox.read("made"), "once\n");
}

#[test]
fn discarding_waits_for_the_runner_so_that_no_work_is_lost() {
    let item = "- [ ] Begin `$ echo begun; until [ -e ~/go ]; do sleep 0.05; done; echo late >late; touch ~/wrote; sleep 600`\n";
    let (sandbox, far) = project("", item);
    let daemon = sandbox.serve();
    let run = daemon.solve("app", 0);
    daemon.screen_with("app-todo-0", "begun");
    cut_link(&sandbox, "Connection refused");
    sandbox.write(far.join("go"), "");
    until("the late edit", || far.join("wrote").exists().then_some(()));
    assert_contains(daemon.decide(&run, "discard").refused(503, "cannot_clean_up"), "Connection refused");

    fs::remove_file(far.join("offline")).unwrap();
    let discarded = daemon.run_where(&run, |run| run["savedRef"].is_string());
    assert_eq!(sandbox.git(&["show", &format!("{}:late", discarded["savedRef"].as_str().unwrap())]), "late");
    assert_nothing_left(&sandbox);
}

#[test]
fn a_runner_that_cannot_work_fails_the_run_with_what_to_do() {
    let (sandbox, far) = project(&format!("setup = 'test -e ~/works'\n{FAR_AGENT}"), "- [ ] Work\n");
    let daemon = sandbox.serve();
    sandbox.write(far.join("offline"), "me@build-box: Permission denied (publickey).");
    let run = daemon.solve("app", 0);
    let fails_with = |words: &str| {
        let failed = daemon.run_where(&run, |run| run["state"] == "failed" && reason(run).contains(words));
        assert_eq!(failed["attempt"], 1);
    };
    let resume = || daemon.decide(&run, "resume").expect(200);
    fails_with("cannot log in to build-box");
    assert_contains(sandbox.octodeck(&["doctor"]).stdout, "cannot log in to build-box");

    fs::remove_file(far.join("offline")).unwrap();
    fs::rename(far.join("bin/octodeck"), far.join("real")).unwrap();
    sandbox.program("older", "echo octodeck-outpost 0.0.1; cat >/dev/null");
    fs::rename(sandbox.home.join("bin/older"), far.join("bin/octodeck")).unwrap();
    resume();
    fails_with("has octodeck 0.0.1, but this is");

    fs::rename(far.join("real"), far.join("bin/octodeck")).unwrap();
    resume();
    fails_with("`setup` failed on the runner with exit code 1");
    sandbox.write(far.join("works"), "");
    resume();
    fails_with("far-agent");
    far_agent(&sandbox, "touch made");
    resume();
    accept(&daemon, &run);
}

#[test]
fn a_far_program_that_a_signal_ends_is_told_as_such() {
    let settings = "max_attempts = 1\ncheck = 'kill -TERM $$'";
    let (sandbox, _) = project(settings, "- [ ] Crash `$ kill -KILL $$`\n- [ ] Work `$ touch made`\n");
    let daemon = sandbox.serve();
    let (crashed, checked) = (daemon.solve("app", 0), daemon.solve("app", 1));
    assert_contains(reason(&daemon.run_in(&crashed, "failed")), "signal SIGKILL");
    assert_eq!(daemon.run_in(&checked, "failed")["check"]["exitCode"], Value::Null);
}

#[test]
fn an_unknown_runner_or_a_shared_workspace_is_refused() {
    let (sandbox, _) = project("", "- [ ] Work `$ true`\n");
    let daemon = sandbox.serve();
    let solve = |request| daemon.post("/api/deck/tentacles/app/todo/solve", request);
    solve(json!({"itemIndex": 0, "runner": "other"})).refused(400, "unknown_runner");
    solve(json!({"itemIndex": 0, "runner": "spare", "workspaceMode": "shared"}))
        .refused(400, "needs_worktree");
}

#[test]
fn a_far_workers_request_is_answered_from_home_also_across_a_broken_link() {
    let (sandbox, far) = project(FAR_AGENT, "- [ ] Deploy\n");
    far_agent(&sandbox, &format!("{ASK}ask first; ask second; exec sleep 600"));
    let daemon = sandbox.serve();
    daemon.solve("app", 0);
    let terminal = "app-todo-0";
    let first = request(&daemon, terminal, "first");
    sandbox.octodeck(&["deny", terminal, &first, "not yet"]).ok();
    daemon.screen_with(terminal, "first: [The user denied this: not yet]");

    let second = request(&daemon, terminal, "second");
    cut_link(&sandbox, "No route to host");
    sandbox.octodeck(&["allow", terminal, &second]).ok();
    sandbox.octodeck(&["deny", terminal, &second]).failed();
    fs::remove_file(far.join("offline")).unwrap();
    daemon.screen_with(terminal, "second: [allow]");
    daemon.terminal_where(terminal, |snapshot| snapshot["agentRuntimeState"] == "processing");
}

#[test]
fn the_documents_beside_a_list_travel_with_its_worker() {
    let (sandbox, far) = project(FAR_AGENT, "");
    far_agent(&sandbox, crate::order::READER);
    crate::order::write_spec(&sandbox);
    let _daemon = sandbox.serve();
    sandbox.octodeck(&["run", "login", "--accept"]).ok();
    assert_eq!(sandbox.read("seen"), "design\ncontract\n");
    assert!(sandbox.read("paths").lines().all(|path| path.starts_with(far.to_str().unwrap())));
}

#[test]
fn what_would_not_reach_a_runner_is_refused_before_the_start_or_carried() {
    let (sandbox, _) = project("", "- [ ] Work `$ cp .env made`\n");
    let daemon = sandbox.serve();
    let refusal = |part: &str| {
        let answer = daemon.post("/api/deck/tentacles/app/todo/solve", json!({"itemIndex": 0}));
        assert_contains(answer.refused(400, "cannot_travel"), part);
    };
    sandbox.sh("echo '*.psd filter=lfs' >.gitattributes; touch a.psd; git add .gitattributes a.psd; git commit -qm Art");
    refusal("Git LFS");
    sandbox.sh("git rm -q .gitattributes; git init -q lib; git -C lib commit -q --allow-empty -m Lib");
    sandbox.sh("git submodule -q add ./lib lib; git commit -qm Library");
    refusal("Submodules");
    sandbox.sh("git rm -qf lib .gitmodules; echo .env | tee .gitignore >.worktreeinclude; echo key >.env");
    sandbox.commit("Include");
    refusal("carry_included");

    sandbox.configure(&format!("runner = 'spare'\n{RUNNER}\ncarry_included = true"));
    accept(&daemon, &daemon.solve("app", 0));
    assert_eq!(sandbox.read("made"), "key\n");
}

#[test]
fn a_sha_256_repository_travels() {
    let (sandbox, _) = project("", "- [ ] Work `$ cp README.md made`\n");
    sandbox.sh("rm -rf .git; git init -q --object-format=sha256");
    sandbox.commit("Begin");
    let daemon = sandbox.serve();
    accept(&daemon, &daemon.solve("app", 0));
    assert_eq!(sandbox.read("made"), "# Project\n");
}

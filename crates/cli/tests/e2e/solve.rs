//! One item, from its checkbox to its tick.

use serde_json::json;

use crate::harness::{Sandbox, assert_contains, until};

const SOLVE: &str = "/api/deck/tentacles/api/todo/solve";

#[test]
fn an_item_is_solved_in_the_shared_workspace_and_ticked_only_on_accept() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] first\n- [ ] Greet `$ echo hello > greeting.txt`\n");
    let daemon = sandbox.serve();

    let started = daemon.post(SOLVE, json!({"itemIndex": 1})).expect(201);
    assert_eq!((&started["terminalId"], &started["workspaceMode"]), (&json!("api-todo-1"), &json!("shared")));
    daemon.run_in("api-todo-1", "review");
    assert_eq!(sandbox.read("greeting.txt"), "hello\n");
    assert!(!sandbox.todos("api").contains("[x]"));
    let diff = daemon.get("/api/runs/api-todo-1/diff");
    assert_eq!(diff["files"][0]["path"], "greeting.txt");
    assert_contains(diff["note"].to_string(), "others' work");

    sandbox.octodeck(&["accept", "api-todo-1"]).ok();
    assert_eq!(sandbox.todos("api"), "- [ ] first\n- [x] Greet `$ echo hello > greeting.txt`\n");
    assert_eq!(sandbox.git(&["log", "--format=%s"]), "Begin");
}

#[test]
fn accepted_work_is_merged_and_follows_its_item_through_a_reorder() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] A\n- [ ] B `$ echo b > b.txt`\n  - [ ] part\n  - [ ]* extra\n- [ ] C\n");
    let daemon = sandbox.serve();
    let run = daemon.solve("api", 1);
    daemon.run_in(&run, "review");
    assert!(!sandbox.root.join("b.txt").exists());

    sandbox.set_todos(
        "api",
        "- [ ] Z\n- [ ] C\n- [ ] A\n- [ ] B `$ echo b > b.txt`\n  - [ ] part\n  - [ ]* extra\n",
    );
    assert_contains(sandbox.octodeck(&["accept", &run]).ok(), "merged into trunk");
    assert_eq!(
        sandbox.todos("api"),
        "- [ ] Z\n- [ ] C\n- [ ] A\n- [x] B `$ echo b > b.txt`\n  - [x] part\n  - [ ]* extra\n"
    );
    assert_eq!(sandbox.read("b.txt"), "b\n");
    assert_contains(sandbox.git(&["log", "-1", "--format=%B"]), &format!("Octodeck-Run: {run}"));

    until("the terminal to be removed", || daemon.terminal("api-todo-1").is_none().then_some(()));
    assert_eq!(sandbox.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/trunk");
    assert_eq!(sandbox.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(daemon.get(&format!("/api/runs/{run}/diff"))["files"][0]["path"], "b.txt");
}

#[test]
fn a_worker_gets_its_prompt_and_environment_and_any_text_stays_text() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("OCTODECK_TOKEN".to_owned(), "a-secret-of-the-owner".to_owned()));
    let text = "Fix $(touch ran) and `touch ran` in \"a\" 'b' {prompt}";
    sandbox.set_todos("api", &format!("## Parser\n- [ ] {text}\n  Mind the cache.\n"));
    sandbox.write(".octodeck/tentacles/api/CONTEXT.md", "# API\n");
    sandbox.configure("agent = \"mine\"\n[agents.mine]\ncommand = [\"mine\", \"{prompt}\"]\n");
    sandbox
        .program("mine", "printf %s \"$1\" > prompt.txt; env > env.txt; octodeck report done 'It is fixed.'");
    let daemon = sandbox.serve();

    sandbox.octodeck(&["solve", "api", "0"]).ok();
    assert_eq!(daemon.run_in("api-todo-0", "review")["summary"], "It is fixed.");
    let tentacle_dir = sandbox.root.join(".octodeck/tentacles/api").display().to_string();
    for part in [
        text,
        "Mind the cache.",
        "Parser",
        &format!("{tentacle_dir}/CONTEXT.md"),
        "octodeck report done",
        "tick",
    ] {
        assert_contains(sandbox.read("prompt.txt"), part);
    }
    let env = sandbox.read("env.txt");
    for part in [format!("OCTODECK_TODO_TEXT={text}\n"), format!("OCTODECK_TENTACLE_DIR={tentacle_dir}\n")] {
        assert_contains(&env, &part);
    }
    assert_contains(&env, "OCTOGENT_SESSION_ID=api-todo-0\n");
    assert!(!env.contains("a-secret-of-the-owner"));
    assert!(!sandbox.root.join("ran").exists());
}

#[test]
fn bad_requests_say_what_to_do_and_start_nothing() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [x] Done `$ true`\n- [ ] No command\n- [ ] Open `$ true`\n");
    sandbox.configure("[agents.gone]\ncommand = [\"no-such-program\"]\n");
    let daemon = sandbox.serve();

    for (request, status, part) in [
        (json!({"itemIndex": 0}), 400, "Untick"),
        (json!({"itemIndex": 1}), 400, "names no command"),
        (json!({"itemIndex": 9}), 404, "no item 9"),
        (json!({"itemId": "gone"}), 404, "no longer"),
        (json!({"itemIndex": "2"}), 400, "string"),
        (json!({"itemIndex": 2, "agentProvider": "gone"}), 400, "no-such-program"),
        (json!({"itemIndex": 2, "agentProvider": "nobody"}), 400, "no agent named"),
        (json!({"itemIndex": 2, "runner": "nowhere"}), 400, "no runner"),
        (json!({"itemIndex": 2, "base": "--force"}), 400, "not a valid branch"),
        (json!({"itemIndex": 2, "base": "side", "workspaceMode": "shared"}), 400, "needs worktree"),
        (json!([2]), 400, "not a JSON object"),
    ] {
        let refusal = daemon.post(SOLVE, request).expect(status);
        assert!(refusal["hint"].is_string(), "{refusal}");
        assert_contains(refusal.to_string(), part);
    }
    daemon
        .raw("POST", SOLVE, &[("authorization", &daemon.bearer())], "{\"itemIndex\": 2")
        .refused(400, "bad_json");
    assert_contains(sandbox.octodeck(&["solve", "apu", "2"]).failed(), "no tentacle");
    assert_eq!((daemon.get("/api/runs"), daemon.get("/api/terminal-snapshots")), (json!([]), json!([])));
    assert_eq!(sandbox.git(&["branch", "--format=%(refname:short)"]), "trunk");

    assert_contains(sandbox.octodeck(&["serve", "--no-open"]).failed(), "already serves");
}

#[test]
fn without_a_repository_a_commit_or_a_branch_only_shared_mode_works() {
    let sandbox = Sandbox::without_git();
    sandbox.set_todos("api", "- [ ] Work `$ touch made`\n");
    let daemon = sandbox.serve();
    let in_worktree =
        || daemon.post(SOLVE, json!({"itemIndex": 0, "workspaceMode": "worktree"})).expect(400).to_string();

    assert_contains(in_worktree(), "git init");
    daemon.post(SOLVE, json!({"itemIndex": 0})).expect(201);
    daemon.run_in("api-todo-0", "review");
    sandbox.octodeck(&["accept", "api-todo-0"]).ok();
    assert_eq!(sandbox.todos("api"), "- [x] Work `$ touch made`\n");

    sandbox.set_todos("api", "- [ ] More `$ touch more`\n");
    sandbox.git(&["init", "-q"]);
    assert_contains(in_worktree(), "no commits");
    sandbox.commit("Begin");
    sandbox.git(&["checkout", "-q", "--detach"]);
    assert_contains(in_worktree(), "detached HEAD");
    assert_eq!(daemon.get("/api/runs").as_array().unwrap().len(), 1);
}

#[test]
fn an_item_has_one_run_and_terminal_ids_are_only_names() {
    let sandbox = Sandbox::new();
    sandbox.configure("max_attempts = 1\n");
    sandbox.set_todos("api", "- [ ] Wait `$ cat`\n  - [ ] Part `$ true`\n");
    let daemon = sandbox.serve();

    let statuses: Vec<u16> = std::thread::scope(|scope| {
        let clients: Vec<_> =
            (0..8).map(|_| scope.spawn(|| daemon.post(SOLVE, json!({"itemIndex": 0})).status)).collect();
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });
    assert_eq!(statuses.iter().filter(|status| **status == 201).count(), 1, "{statuses:?}");
    assert_eq!(daemon.post(SOLVE, json!({"itemIndex": 1})).expect(409)["terminalId"], "api-todo-0");

    sandbox.set_todos("api", "- [ ] Fail `$ false`\n- [ ] Wait `$ cat`\n  - [ ] Part `$ true`\n");
    let failing = daemon.post(SOLVE, json!({"itemIndex": 0})).expect(201);
    assert_eq!(failing["terminalId"], "api-todo-0-2");
    let failed = daemon.run_in(failing["runId"].as_str().unwrap(), "failed");
    assert_eq!(daemon.post(SOLVE, json!({"itemIndex": 0})).expect(201)["terminalId"], "api-todo-0-2");
    let renamed = format!("api-todo-0-2-{}", failed["runId"].as_str().unwrap());
    assert_eq!(daemon.terminal(&renamed).unwrap()["exitCode"], 1);
}

#[test]
fn setup_runs_before_the_worker_with_included_files_in_place() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", ".env\ndeps\n");
    sandbox.write(".worktreeinclude", ".env\n");
    sandbox.commit("Ignore");
    sandbox.set_todos("api", "- [ ] Build `$ cp deps built.txt`\n");
    sandbox.configure("setup = \"echo no registry; exit 3\"\n");
    sandbox.write(".env", "KEY=1\n");
    let daemon = sandbox.serve();

    daemon.post(SOLVE, json!({"itemIndex": 0, "workspaceMode": "worktree"}));
    let failed = daemon.run_in("api-todo-0", "failed");
    assert_contains(failed["reason"].to_string(), "exit code 3");
    assert_contains(failed["reason"].to_string(), "no registry");

    sandbox.configure("setup = \"cp .env deps\"\n");
    sandbox.octodeck(&["resume", "api-todo-0"]).ok();
    daemon.run_in("api-todo-0", "review");
    sandbox.octodeck(&["accept", "api-todo-0"]).ok();
    assert_eq!(sandbox.git(&["show", "--format=", "--name-only"]), "built.txt");
    assert_eq!(sandbox.read("built.txt"), "KEY=1\n");
}

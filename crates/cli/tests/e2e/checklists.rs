//! Checklists as people, editors, scripts and git change them, seen through the API and the CLI.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_contains, until};

const API: &str = "/api/deck/tentacles/api";

#[test]
fn each_save_reaches_the_event_socket() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve();
    let mut events = daemon.events();
    assert_eq!(events.next_where(|_| true)["tentacles"], json!([]));
    for version in ["one", "two", "three"] {
        sandbox.set_todos("api", &format!("- [ ] {version}\n"));
        events.next_where(|event| event["tentacle"]["todoItems"][0]["text"] == version);
    }
    sandbox.write(sandbox.todo_path("api"), "- [x] three\n- [-] odd\n");
    let event = events.next_where(|event| event["tentacle"]["todoDone"] == 1);
    assert_eq!(
        (&event["type"], &event["tentacle"]["warnings"][0]["line"]),
        (&json!("tentacle-updated"), &json!(2))
    );

    fs::remove_dir_all(sandbox.root.join(".octodeck")).unwrap();
    events.next_where(|event| *event == json!({"type": "tentacle-deleted", "tentacleId": "api"}));
}

#[cfg(target_os = "linux")]
#[test]
fn a_script_reads_what_it_has_just_written() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve();
    for number in 0..60 {
        sandbox.write(sandbox.todo_path("api"), format!("- [ ] {number}\n"));
        assert_eq!(daemon.get("/api/deck/tentacles")[0]["todoItems"][0]["text"], number.to_string());
        if number % 10 == 0 {
            fs::remove_dir_all(sandbox.root.join(".octodeck")).unwrap();
            assert_eq!(daemon.get("/api/deck/tentacles"), json!([]));
        }
    }
}

#[test]
fn a_run_waits_out_a_branch_that_lacks_its_linked_list() {
    let sandbox = Sandbox::new();
    sandbox.git(&["branch", "without"]);
    sandbox.write("specs/tasks.md", "- [ ] A\n- [ ] B `$ echo b > b.txt`\n");
    sandbox.commit("Plan");
    sandbox.octodeck(&["tentacle", "create", "api", "--todo", "specs/tasks.md"]).ok();
    let daemon = sandbox.serve();
    let run = daemon.solve("api", 1);
    daemon.run_in(&run, "review");

    let mut events = daemon.events();
    events.next_where(|_| true);
    sandbox.git(&["switch", "-q", "without"]);
    events.next_where(|event| event["tentacle"]["error"].is_string());
    sandbox.git(&["switch", "-q", "trunk"]);
    events.next_where(|event| event["tentacle"]["todoItems"][1]["runId"] == run.as_str());
    sandbox.octodeck(&["accept", &run]).ok();
    assert_eq!(sandbox.read("specs/tasks.md"), "- [ ] A\n- [x] B `$ echo b > b.txt`\n");
}

#[test]
fn a_run_keeps_its_item_through_a_formatter_a_cut_and_a_restart() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "* [ ] A\n* [ ] Make the *first* file `$ touch b`\n");
    let daemon = sandbox.serve();
    let run = daemon.solve("api", 1);
    daemon.run_in(&run, "review");
    sandbox.set_todos("api", "* [ ] A\n");
    daemon.run_where(&run, |run| run["detached"] == true);
    drop(daemon);

    sandbox.set_todos("api", "1. [ ] Make the *first* file `$ touch b`\r\n2. [ ] A\r\n");
    let daemon = sandbox.serve();
    daemon.run_where(&run, |run| run["detached"].is_null());
    sandbox.set_todos("api", "- [ ] Make the _first_ file `$ touch b`\n- [ ] A\n");
    sandbox.octodeck(&["accept", &run]).ok();
    assert_eq!(sandbox.todos("api"), "- [x] Make the _first_ file `$ touch b`\n- [ ] A\n");
}

#[test]
fn checkboxes_in_fences_and_comments_start_nothing() {
    let sandbox = Sandbox::new();
    let sample = "- [ ] sample `$ true`\n";
    sandbox.set_todos("api", &format!("- [x] real\n```\n{sample}```\n~~~\n{sample}~~~\n<!--\n{sample}-->\n"));
    let daemon = sandbox.serve();
    let card = daemon.get(API);
    assert_eq!((&card["todoDone"], &card["todoTotal"]), (&json!(1), &json!(1)));
    daemon.post(&format!("{API}/swarm"), Value::Null).expect(400);
    assert_eq!(daemon.get("/api/terminal-snapshots"), json!([]));
}

#[test]
fn a_page_that_is_behind_still_edits_the_item_that_it_shows() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] A\n- [ ] B\n- [ ] C\n");
    let daemon = sandbox.serve();
    let shown = daemon.get(API)["todoItems"].take();
    sandbox.set_todos("api", "- [ ] Z\n- [ ] A\n- [ ] B\n- [ ] C\n");
    let post = |action: &str, body| daemon.post(&format!("{API}/todo/{action}"), body);

    let deleted = post("delete", json!({"itemId": shown[1]["id"], "itemIndex": 1})).expect(200);
    assert_eq!(sandbox.todos("api"), "- [ ] Z\n- [ ] A\n- [ ] C\n");
    post("delete", json!({"itemId": shown[1]["id"]})).refused(404, "item_not_found");
    post("restore", json!({"undoId": deleted["undoId"]})).expect(200);
    post("move", json!({"itemId": shown[2]["id"], "beforeItemId": shown[1]["id"]})).expect(200);
    assert_eq!(sandbox.todos("api"), "- [ ] Z\n- [ ] A\n- [ ] C\n- [ ] B\n");
}

#[test]
fn a_file_is_replaced_only_by_someone_who_has_seen_it() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] A\n");
    let daemon = sandbox.serve();
    let (route, bearer) = (format!("{API}/files/todo.md"), daemon.bearer());
    let etag = || daemon.send("GET", &route, Value::Null).headers["etag"].to_str().unwrap().to_owned();
    let put = |etag: &str| {
        daemon.raw("PUT", &route, &[("authorization", &bearer), ("if-match", etag)], "- [ ] B\n")
    };

    let stale = etag();
    sandbox.set_todos("api", "- [x] A\n");
    put(&stale).refused(412, "file_changed");
    assert_eq!(sandbox.todos("api"), "- [x] A\n");
    put(&etag()).expect(204);
    assert_eq!(daemon.get(API)["todoItems"][0]["text"], "B");
}

#[test]
fn many_clients_on_one_item_have_one_winner_and_lose_no_line() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] Keep `$ cat`\n- [ ] Drop\n- [ ] Last\n");
    let daemon = sandbox.serve();
    let items = daemon.get(API)["todoItems"].take();
    let client = |number: usize| {
        let solved = daemon.post(&format!("{API}/todo/solve"), json!({"itemId": items[0]["id"]})).status;
        let deleted = daemon.post(&format!("{API}/todo/delete"), json!({"itemId": items[1]["id"]})).status;
        daemon.post(&format!("{API}/todo"), json!({"text": format!("api {number}")})).expect(201);
        let script = format!("echo '- [ ] script {number}' >> .octodeck/tentacles/api/todo.md");
        assert!(sandbox.command("sh").args(["-c", &script]).status().unwrap().success());
        [solved, deleted]
    };
    let mut statuses: Vec<u16> = std::thread::scope(|scope| {
        let clients: Vec<_> = (0..8).map(|number| scope.spawn(move || client(number))).collect();
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [&[200, 201][..], &[404; 7], &[409; 7]].concat());
    assert_eq!(daemon.get(API)["todoTotal"], 2 + 16);
}

#[test]
fn the_commands_do_the_same_with_and_without_a_daemon() {
    for has_daemon in [false, true] {
        let sandbox = Sandbox::new();
        let _daemon = has_daemon.then(|| sandbox.serve());
        let todo = |args: &[&str]| sandbox.octodeck(&[&["todo"], args].concat());
        sandbox.octodeck(&["tentacle", "create", "api", "-d", "The routes"]).ok();
        assert_eq!(todo(&["add", "api", "First", "item"]).ok(), "0 [ ] First item\n0 of 1 done\n");
        let second = todo(&["add", "api", "a\n- [x] b", "--json"]).json()["items"][1]["id"].take();
        todo(&["done", "api", second.as_str().unwrap()]).ok();
        todo(&["edit", ".octodeck/tentacles/api/todo.md", "1", "Second"]).ok();
        assert_eq!(sandbox.todos("api"), "# Todo\n\n- [ ] First item\n- [x] Second\n  - \\[x] b\n");
        assert_eq!(todo(&["list", "api"]).ok(), "Todo\n0 [ ] First item\n1 [x] Second\n1 of 2 done\n");
        assert_contains(sandbox.octodeck(&["tentacles", "ls"]).ok(), "api       1/2   idle    The routes");

        todo(&["undo", "api", "1"]).ok();
        assert_eq!(todo(&["remove", "api", "0"]).ok(), "Removed item 0: First item\n");
        assert_eq!(sandbox.todos("api"), "# Todo\n\n- [ ] Second\n  - \\[x] b\n");
        assert_contains(todo(&["done", "api", "5"]).failed(), "the list has only item 0");
        assert_contains(todo(&["list", "nope"]).failed(), "neither a tentacle nor a file");
        assert_contains(sandbox.octodeck(&["tentacle", "create", "api"]).failed(), "already exists");
    }
}

#[test]
fn a_list_is_printed_as_its_author_sees_it() {
    let sandbox = Sandbox::without_git();
    let list = "## Phase 1\n### Tests\n- [ ] Check the\n  form\n## Phase 2\n- [-] 8. CI\n  - [ ] 8.1 Lint\n## Notes\nNone.\n";
    sandbox.write("tasks.md", list);
    let added = sandbox.octodeck(&["todo", "add", "tasks.md", "--", "- [ ] A\n- [x] B"]).ok();
    assert_eq!(added, "2 [ ] A\n3 [x] B\n1 of 4 done\n");
    assert_eq!(
        sandbox.octodeck(&["todo", "list", "tasks.md"]).ok(),
        "Phase 1\n  Tests\n0 [ ] Check the form\n\nPhase 2\n  - [-] 8. CI  (not an item)\n1   [ ] 8.1 Lint\n\
         2 [ ] A\n3 [x] B\n1 of 4 done\n"
    );
}

#[test]
fn any_file_can_be_edited_and_nothing_else_is_written() {
    let sandbox = Sandbox::without_git();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    sandbox.write("a b/plan.txt", utf16("\u{FEFF}* [ ] café\r\n* [!] odd"));
    assert_contains(sandbox.octodeck(&["todo", "list", "a b/plan.txt"]).stderr, "warning: line 2");
    sandbox.octodeck(&["-C", "a b", "todo", "done", "plan.txt", "0"]).ok();
    sandbox.octodeck(&["todo", "add", "a b/plan.txt", "--", "--日本"]).ok();
    assert_eq!(
        fs::read(sandbox.root.join("a b/plan.txt")).unwrap(),
        utf16("\u{FEFF}* [x] café\r\n* [!] odd\r\n* [ ] --日本\r\n")
    );
    assert_eq!(fs::read_dir(&sandbox.root).unwrap().count(), 1);
    assert!(!sandbox.home.join(".local").exists());
}

#[test]
fn a_worker_adds_items_but_does_not_tick_them() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] A `$ octodeck todo add api Found; octodeck todo done api 0; cat`\n");
    let daemon = sandbox.serve();
    daemon.solve("api", 0);
    daemon.screen_with("api-todo-0", "may only list and add");
    let card = daemon.get(API);
    assert_eq!((&card["todoItems"][1]["text"], &card["todoDone"]), (&json!("Found"), &json!(0)));
}

#[test]
fn a_tentacle_goes_to_the_trash_once_its_runs_are_over() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] A `$ cat`\n");
    let daemon = sandbox.serve();
    let run = daemon.solve("api", 0);
    daemon.send("DELETE", API, Value::Null).refused(409, "tentacle_busy");
    daemon.decide(&run, "discard").expect(200);
    daemon.send("DELETE", API, Value::Null).expect(204);
    let bin = fs::read_dir(sandbox.project().trash_dir()).unwrap().next().unwrap().unwrap().path();
    assert_eq!(sandbox.read(bin.join("api/todo.md")), "- [ ] A `$ cat`\n");
    assert_eq!(daemon.get("/api/deck/tentacles"), json!([]));
}

#[test]
fn odd_names_work_from_the_checkbox_to_the_merge() {
    let mut sandbox = Sandbox::without_git();
    sandbox.root.push("-my 'project' $HOME é");
    sandbox.write("README.md", "");
    sandbox.git(&["init", "-q", "-b", "trunk"]);
    sandbox.commit("Begin");
    let daemon = sandbox.serve();
    for (number, name) in ["two words", "a:#?%41&", "日本語🐙", "it's \"$(x)\"", "HEAD.lock", "@{-1}~^*["]
        .into_iter()
        .enumerate()
    {
        sandbox.octodeck(&["tentacle", "create", name]).ok();
        sandbox.octodeck(&["todo", "add", name, "--", &format!("--日本 `$ touch {number}`")]).ok();
        let started =
            sandbox.octodeck(&["solve", name, "0", "--workspace-mode", "worktree", "--json"]).json();
        daemon.run_in(started["runId"].as_str().unwrap(), "review");
        sandbox.octodeck(&["accept", &format!("{name}-todo-0")]).ok();
        assert!(sandbox.todos(name).contains("[x]") && sandbox.root.join(number.to_string()).exists());
    }
    until("the terminals to be removed", || {
        (daemon.get("/api/terminal-snapshots") == json!([])).then_some(())
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_rest_of_the_project_takes_no_watches() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] A\n");
    for number in 0..2_000 {
        fs::create_dir_all(sandbox.root.join(format!("node_modules/{}/{number}", number % 100))).unwrap();
    }
    let daemon = sandbox.serve();
    let descriptors = fs::read_dir(format!("/proc/{}/fdinfo", daemon.child.id())).unwrap();
    let details: String =
        descriptors.filter_map(|entry| fs::read_to_string(entry.ok()?.path()).ok()).collect();
    // The project, .octodeck, tentacles and api.
    assert_eq!(details.matches("inotify wd:").count(), 4);
}

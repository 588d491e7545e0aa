//! The record of each attempt, and `show`, `log`, `search`, `digest` and `gc`.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_contains, until};

fn texts<'a>(attempt: &'a Value, kind: &str) -> Vec<&'a str> {
    let entries = attempt["entries"].as_array().unwrap().iter().filter(|entry| entry["kind"] == kind);
    entries.map(|entry| entry["text"].as_str().unwrap()).collect()
}

fn found(sandbox: &Sandbox, text: &str) -> Vec<Value> {
    sandbox.octodeck(&["search", "--json", "--", text]).json().as_array().unwrap().clone()
}

fn wait_for_removal(sandbox: &Sandbox) {
    until("the terminals to go", || sandbox.holder_dirs("terminals").is_empty().then_some(()));
}

#[test]
fn every_attempt_can_be_read_and_found_after_its_terminal_and_its_daemon_are_gone() {
    let sandbox = Sandbox::new();
    sandbox.program("work", "echo x >>~/tries; n=$(wc -l <~/tries); echo \"Café number$n\"; echo $n >result");
    sandbox.configure(
        "check = 'echo earliest; seq 5000; echo \"saw NOT(a*b) $(cat result)\"; grep -q 2 result'\n",
    );
    sandbox.set_todos("api", "- [ ] Count `$ work`\n");
    let daemon = sandbox.serve();
    let run = daemon.solve("api", 0);
    daemon.run_in(&run, "review");
    sandbox.octodeck(&["channel", "send", "api-todo-0", "Well done"]).ok();
    sandbox.octodeck(&["accept", &run]).ok();
    wait_for_removal(&sandbox);
    drop(daemon);
    let daemon = sandbox.serve();

    let attempts = sandbox.octodeck(&["log", &run, "--json"]).json();
    assert_eq!(attempts.as_array().unwrap().len(), 2);
    for (attempt, number) in [(&attempts[0], 1), (&attempts[1], 2)] {
        assert_contains(texts(attempt, "prompt").concat(), "Count");
        assert_eq!(texts(attempt, "scrollback"), [format!("Café number{number}")]);
        let check = texts(attempt, "check").concat();
        assert!(check.starts_with("earliest\n1\n") && check.ends_with(&format!("saw NOT(a*b) {number}")));
    }
    assert_eq!(texts(&attempts[1], "message"), ["Well done"]);
    let first = sandbox.octodeck(&["log", "api-todo-0", "--attempt", "1"]).ok();
    assert!(first.contains("number1") && !first.contains("number2"));
    assert_contains(sandbox.octodeck(&["log", &run, "--attempt", "3"]).failed(), "it has had 2");
    let shown = sandbox.octodeck(&["show", &run]).ok();
    assert!(
        shown.contains("The check failed with exit code 1") && shown.contains("The check passed"),
        "{shown}"
    );

    let hit = &found(&sandbox, "NUMBER1 caf")[0];
    assert_eq!(
        (&hit["runId"], &hit["attempt"], &hit["excerpt"]),
        (&json!(run), &json!(1), &json!("Café number1"))
    );
    for (text, hits) in
        [("cafe", 1), ("NOT(a*b)", 1), ("\"saw", 1), ("saw OR zebra", 0), ("text:saw", 0), ("* - ^", 0)]
    {
        assert_eq!(found(&sandbox, text).len(), hits, "{text}");
    }
    assert_eq!(daemon.get("/api/search?text=saw%00NOT").as_array().unwrap().len(), 1);
    let file = sandbox.project().state_dir().join("records.db");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn work_goes_on_when_no_record_can_be_written_and_a_damaged_one_is_replaced() {
    let sandbox = Sandbox::new();
    sandbox.configure("check = 'true'\n");
    sandbox.set_todos("api", "- [ ] One `$ touch a`\n");
    let _daemon = sandbox.serve();
    let file = sandbox.project().state_dir().join("records.db");
    assert!(!file.exists());
    std::fs::create_dir(&file).unwrap();
    sandbox.octodeck(&["run", "api", "--accept"]).ok();
    wait_for_removal(&sandbox);
    assert_contains(sandbox.octodeck(&["log", "api-todo-0"]).failed(), "Cannot use the records");

    std::fs::remove_dir(&file).unwrap();
    sandbox.write(&file, "no database ".repeat(100));
    sandbox.set_todos("web", "- [ ] Two `$ echo mended | tee b`\n");
    sandbox.octodeck(&["run", "web", "--accept"]).ok();
    wait_for_removal(&sandbox);
    assert_eq!(found(&sandbox, "mended").len(), 1);
}

#[test]
fn gc_frees_what_is_old_and_closed_and_no_work() {
    let sandbox = Sandbox::new();
    sandbox.set_todos(
        "api",
        "- [ ] Open `$ echo kept | tee a`\n- [ ] Gone `$ echo lost | tee b`\n- [ ] Here `$ touch c`\n",
    );
    let daemon = sandbox.serve();
    let (open, discarded) = (daemon.solve("api", 0), daemon.solve("api", 1));
    daemon.post("/api/deck/tentacles/api/todo/solve", json!({"itemIndex": 2})).expect(201);
    for run in [&open, &discarded, "api-todo-2"] {
        daemon.run_in(run, "review");
    }
    let saved = daemon.decide(&discarded, "discard").expect(200)["savedRef"].as_str().unwrap().to_owned();
    daemon.decide("api-todo-2", "discard").expect(200);
    assert_eq!(sandbox.octodeck(&["gc", "--json"]).json(), json!([]));

    sandbox.configure("keep_days = 0\n");
    let stray = sandbox.project().state_dir().join("terminals/stray");
    std::fs::create_dir(&stray).unwrap();
    std::fs::File::open(&stray).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let planned = sandbox.octodeck(&["gc", "--dry-run", "--json"]).json();
    let kinds: Vec<_> = planned.as_array().unwrap().iter().map(|it| it["kind"].clone()).collect();
    assert_eq!(kinds, ["record", "record", "diff", "leftover"]);
    assert_eq!(found(&sandbox, "lost").len(), 1);
    assert_eq!(sandbox.octodeck(&["gc", "--json"]).json(), planned);
    assert_eq!((found(&sandbox, "lost").len(), found(&sandbox, "kept").len(), stray.exists()), (0, 1, false));
    assert_contains(sandbox.octodeck(&["show", &discarded]).ok(), "nothing is on record");
    assert_eq!(sandbox.git(&["show", &format!("{saved}:b")]), "lost");

    // With no `gc`, the next daemon to use the records drops the old ones.
    sandbox.octodeck(&["accept", &open]).ok();
    wait_for_removal(&sandbox);
    until("the run to be stored", || {
        (sandbox.octodeck(&["gc", "--dry-run", "--json"]).json() != json!([])).then_some(())
    });
    drop(daemon);
    let _daemon = sandbox.serve();
    assert_eq!((found(&sandbox, "kept").len(), sandbox.read("a")), (0, "kept\n".to_owned()));
}

#[test]
fn the_digest_accounts_for_every_item_of_a_job() {
    let sandbox = Sandbox::new();
    sandbox.configure("max_attempts = 2\n");
    let list = "- [x] Earlier\n- [ ] Good `$ touch a`\n  - [ ] Part\n- [ ] Bad (id: bad) `$ exit 7`\n\
                - [ ] After (needs: bad) `$ touch b`\n- [ ]* Optional `$ touch c`\n";
    sandbox.set_todos("api", list);
    let _daemon = sandbox.serve();
    assert_contains(sandbox.octodeck(&["digest"]).ok(), "Nothing has happened");
    sandbox.octodeck(&["run", "api", "--accept", "--parallel", "2"]).failed();

    let digest = sandbox.octodeck(&["digest", "--json"]).json();
    let items = digest["items"].as_array().unwrap();
    let told = |item: &Value| {
        format!(
            "{} {}",
            item["text"].as_str().unwrap().split(' ').next().unwrap(),
            item["outcome"].as_str().unwrap()
        )
    };
    let outcomes: Vec<_> = items.iter().map(told).collect();
    assert_eq!(outcomes, ["Bad needs_you", "After held_back", "Good accepted", "Optional not_started"]);
    assert_eq!(items[2]["mergedCommit"], sandbox.git(&["rev-parse", "HEAD"]));
    let printed = sandbox.octodeck(&["digest", "--since", "3d"]).ok();
    for part in ["Needs you (1)", "exit code 7", "2 attempts", "needs bad", "merged as", "TIME"] {
        assert_contains(&printed, part);
    }
    assert_eq!(
        sandbox.octodeck(&["digest", "--since", "2999-01-01T00:00Z", "--json"]).json()["timeline"],
        json!([])
    );
    assert_contains(sandbox.octodeck(&["digest", "--since", "yesterday"]).failed(), "12h");
}

//! A plan's own order, the documents beside it, and items that are not a diff.

use serde_json::json;

use crate::harness::{Sandbox, assert_contains};

const MINE: &str = "agent = \"mine\"\n[agents.mine]\ncommand = [\"mine\", \"{prompt}\"]";

#[test]
fn a_plan_with_waves_is_shown_and_then_run_in_its_order_past_a_checkpoint_with_no_change() {
    let sandbox = Sandbox::new();
    let plan = r#"- [ ] 1. Store
  - [ ] 1.1 Query `$ cp table query`
  - [ ] 1.2 Table `$ touch table`
  - [ ] 1.3 Index `$ touch index`
- [ ] 2. Checkpoint - it holds `$ test -e query`
- [ ] 3. Route `$ cp query route`
  - [ ] [HUMAN] Pay with a real card

```json
{"waves": [{"id": 0, "tasks": ["1.2", "1.3"]}, {"id": 1, "tasks": ["1.1"]}, {"id": 2, "tasks": ["3"]}]}
```
"#;
    sandbox.set_todos("api", plan);
    sandbox.git(&["add", ".octodeck"]);
    sandbox.commit("Plan");
    let daemon = sandbox.serve();

    let dry_run = ["run", "api", "--parallel", "3", "--dry-run"];
    assert_contains(sandbox.octodeck(&dry_run).ok(), "it is in a later wave than line 4");
    let job = sandbox.octodeck(&[&dry_run[..], &["--json"]].concat()).json();
    let order: Vec<_> =
        job["order"].as_array().unwrap().iter().map(|it| json!([it["round"], it["line"]])).collect();
    assert_eq!(json!(order), json!([[1, 3], [1, 4], [2, 2], [3, 5], [4, 6]]));
    assert_eq!(daemon.get("/api/runs"), json!([]));
    let swarm = daemon.post("/api/deck/tentacles/api/swarm", json!({"dryRun": true})).expect(200);
    assert_eq!(swarm["workers"].as_array().unwrap().len(), 2);

    sandbox.octodeck(&["run", "api", "--parallel", "3", "--accept"]).failed();
    let ticked = plan.replace("[ ] 1", "[x] 1").replace("[ ] 3", "[x] 3");
    assert_eq!((sandbox.todos("api"), sandbox.git(&["status", "--short"])), (ticked, String::new()));
    assert_eq!(daemon.get("/api/deck/tentacles/api/run")["forPerson"][0]["line"], 7);
    daemon
        .post("/api/deck/tentacles/api/todo/solve", json!({"itemIndex": 6}))
        .refused(400, "item_for_person");
}

#[test]
fn sub_items_that_a_worker_leaves_undone_stay_open_in_the_commit_too() {
    let sandbox = Sandbox::new();
    let list = "- [ ] 1. Pay\n  - [ ] 1.1 Form\n  - [ ] 1.2 Try it live\n- [ ] 2. Mail\n";
    sandbox.program(
        "mine",
        r#"echo "$OCTODECK_TODO_TEXT" >>log
        if [ "$OCTODECK_TODO_TEXT" = "1. Pay" ]; then
          octodeck report done --undone nonsense 2>refusal
          octodeck report done "No key" --undone 1.2
        fi"#,
    );
    sandbox.configure(MINE);
    sandbox.set_todos("api", list);
    sandbox.git(&["add", ".octodeck"]);
    sandbox.commit("Plan");
    let _daemon = sandbox.serve();

    let outcome = sandbox.octodeck(&["run", "api", "--accept"]);
    assert_contains(&outcome.stdout, "left undone: “1.2 Try it live”");
    outcome.failed();
    assert_contains(sandbox.read("refusal"), "1.1 Form; 1.2 Try it live");
    assert_eq!(sandbox.read("log"), "1. Pay\n2. Mail\n");
    assert_eq!(sandbox.todos("api"), list.replace("[ ] 1.1", "[x] 1.1").replace("[ ] 2.", "[x] 2."));
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

/// Writes what the documents that its prompt names say, and where they are.
pub(crate) const READER: &str = r#"printf '%s\n' "$1" | sed -n 's|^- /|/|p' >paths; while read -r path; do cat "$path"; done <paths >seen"#;

/// A plan that is not committed, linked as the tentacle `login`.
pub(crate) fn write_spec(sandbox: &Sandbox) {
    for (name, text) in [
        ("tasks.md", "- [ ] Log in\n"),
        ("design.md", "design\n"),
        ("contracts/api.yaml", "contract\n"),
        ("keys.json", "secret\n"),
    ] {
        sandbox.write(format!("specs/login/{name}"), text);
    }
    sandbox.octodeck(&["tentacle", "create", "login", "--todo", "specs/login/tasks.md"]).ok();
}

#[test]
fn a_worker_reads_the_documents_beside_its_list_and_they_stay_out_of_its_commit() {
    let sandbox = Sandbox::new();
    sandbox.program("mine", READER);
    sandbox.configure(MINE);
    write_spec(&sandbox);
    let _daemon = sandbox.serve();
    sandbox.octodeck(&["run", "login", "--accept"]).ok();
    assert_eq!(sandbox.read("seen"), "design\ncontract\n");
    assert_eq!(sandbox.git(&["show", "--format=", "--name-only"]), "paths\nseen");
}

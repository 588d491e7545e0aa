//! The prompt routes, and that an override reaches the agent.

use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_contains};

#[test]
fn a_prompt_is_saved_listed_filled_and_deleted() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve();
    let path = "/api/prompts/review";
    let created = daemon.post("/api/prompts", json!({"name": "review"})).expect(201);
    assert_eq!(created, json!({"name": "review", "source": "user"}));
    daemon.send("PUT", path, json!({"content": "Review {{file}} for {{who}} \n"})).expect(200);
    assert_contains(sandbox.read(".octodeck/prompts/review.md"), "Review {{file}}");

    assert_eq!(daemon.get("/api/prompts")["prompts"][0], created);
    let template = json!({"name": "review", "source": "user", "content": "Review {{file}} for {{who}}"});
    assert_eq!(daemon.get(path), template);
    let filled = daemon.get(&format!("{path}?file=a%20b.rs"));
    assert_eq!(filled, json!({"name": "review", "prompt": "Review a b.rs for {{who}}"}));

    daemon.send("DELETE", path, Value::Null).expect(204);
    daemon.send("GET", path, Value::Null).refused(404, "prompt_not_found");
    daemon.send("DELETE", "/api/prompts/swarm-worker", Value::Null).refused(404, "prompt_not_found");
    daemon.send("PUT", "/api/prompts/..%2Fescape", json!({"content": ""})).refused(400, "bad_prompt_name");
    daemon.post("/api/prompts", json!({"name": " "})).refused(400, "bad_prompt_name");
}

#[test]
fn an_override_wins_at_launch_and_octogents_files_are_only_read() {
    let sandbox = Sandbox::new();
    sandbox.configure("agent = 'mine'\n[agents.mine]\ncommand = ['cp', '{prompt_file}', 'prompt.txt']");
    sandbox.set_todos("api", "- [ ] Add login\n- [ ] Add logout\n");
    sandbox.write(".octogent/project.json", r#"{"projectId": "shop"}"#);
    let inherited = sandbox.home.join(".octogent/projects/shop/prompts/swarm-worker.md");
    sandbox.write(&inherited, "Theirs: {{todoItemText}}");
    let daemon = sandbox.serve();
    let prompt_of = |index| {
        let run = daemon.run_in(&daemon.solve("api", index), "review");
        sandbox.git(&["show", &format!("{}:prompt.txt", run["commit"].as_str().unwrap())])
    };
    assert_contains(prompt_of(0), "Theirs: Add login");

    let path = "/api/prompts/swarm-worker";
    daemon.send("DELETE", path, Value::Null).refused(409, "prompt_read_only");
    daemon.send("PUT", path, json!({"content": "Ours: {{todoItemText}}"})).expect(200);
    let prompt = prompt_of(1);
    assert_contains(&prompt, "Ours: Add logout");
    assert_contains(&prompt, "octodeck report done");
    assert_eq!(sandbox.read(inherited), "Theirs: {{todoItemText}}");
}

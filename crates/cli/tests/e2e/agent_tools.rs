//! `octodeck mcp`, spoken to as an agent does.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::harness::{Daemon, Sandbox, assert_contains};

const CHECKLIST: &str = "- [ ] Wait `$ sleep 600`\n- [ ] Wait too `$ sleep 600`\n";

struct Mcp {
    server: Child,
    replies: BufReader<ChildStdout>,
    last_id: u32,
}

impl Mcp {
    fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let mut command = sandbox.octodeck_command(&[&["mcp"], args].concat());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut mcp = Self { replies: BufReader::new(server.stdout.take().unwrap()), server, last_id: 0 };
        let client = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        assert_eq!(mcp.ask("initialize", hello)["result"]["serverInfo"]["name"], "octodeck");
        mcp.send(json!({"method": "notifications/initialized"}));
        mcp
    }

    fn of_terminal(sandbox: &Sandbox, daemon: &Daemon, index: usize) -> Self {
        let id = format!("api-todo-{index}");
        daemon.solve("api", index);
        daemon.terminal_where(&id, |terminal| terminal["lifecycleState"] == "running");
        let is_its = |dir: &std::path::PathBuf| sandbox.read(dir.join("assignment.json")).contains(&id);
        let dir = sandbox.holder_dirs("terminals").into_iter().find(is_its).unwrap();
        Self::start(sandbox, &[dir.to_str().unwrap()])
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({"id": format!("ask {}", self.last_id), "method": method, "params": params}));
        self.receive()
    }

    fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let result = &self.ask("tools/call", json!({"name": name, "arguments": arguments}))["result"];
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn write(&mut self, content: &str) -> Result<String, String> {
        self.call("todo__write", json!({"content": content}))
    }

    fn read(&mut self) -> String {
        self.call("todo__read", json!({})).unwrap()
    }

    fn tools(&mut self) -> Vec<String> {
        let listed = self.ask("tools/list", json!({}))["result"]["tools"].take();
        listed.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        // The end of its input is all that it takes.
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

fn served() -> (Sandbox, Daemon) {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", CHECKLIST);
    let daemon = sandbox.serve();
    (sandbox, daemon)
}

#[test]
fn outside_a_terminal_the_plan_is_kept_in_memory_up_to_the_exact_limit() {
    let sandbox = Sandbox::without_git();
    let mut mcp = Mcp::start(&sandbox, &[]);
    assert_eq!(mcp.tools(), ["todo__read", "todo__write", "todo__update"]);
    assert_eq!(mcp.read(), "");
    let full = "語🐙".repeat(25_000);
    assert_eq!(mcp.write(&full).unwrap(), "Updated (50000 chars)");
    let refusal = mcp.write(&format!("{full}x")).unwrap_err();
    assert!(
        refusal.starts_with("Todo list too large: 50001 chars (max: 50000)") && refusal.contains("briefer")
    );
    assert_contains(mcp.call("todo__update", json!({"action": "tick"})).unwrap_err(), "`complete`");
    assert_eq!(mcp.read(), full);
    assert_eq!(mcp.ask("no/such-method", json!({}))["error"]["code"], -32601);
    assert_eq!(Mcp::start(&sandbox, &["--no-tools"]).tools(), [""; 0]);
}

#[test]
fn a_plan_belongs_to_one_terminal_needs_no_daemon_and_leaves_the_checklist_alone() {
    let (sandbox, daemon) = served();
    let (mut first, mut second) =
        (Mcp::of_terminal(&sandbox, &daemon, 0), Mcp::of_terminal(&sandbox, &daemon, 1));
    drop(daemon);
    for step in 0..10 {
        let arguments = json!({"action": "add", "text": format!("step {step}")});
        first.send(json!({"id": step, "method": "tools/call", "params": {"name": "todo__update", "arguments": arguments}}));
    }
    (0..10).for_each(|_| assert_eq!(first.receive()["result"]["isError"], false));
    first.call("todo__update", json!({"action": "start", "text": "step 7"})).unwrap();
    assert_eq!((first.read().lines().count(), second.read().as_str()), (10, ""));
    second.call("report", json!({"status": "blocked", "summary": "I need a key"})).unwrap();

    let daemon = sandbox.serve();
    daemon.terminal_where("api-todo-0", |terminal| terminal["planStep"] == "step 7");
    assert_eq!(daemon.get("/api/terminals/api-todo-0/todos")["plan"], first.read());
    assert_eq!(daemon.run_in("api-todo-1", "blocked")["reason"], "I need a key");
    assert_eq!(sandbox.todos("api"), CHECKLIST);

    sandbox.octodeck(&["discard", "api-todo-0"]).ok();
    daemon.when(|| Some(json!(daemon.terminal("api-todo-0"))), Value::is_null);
    assert_eq!(Mcp::of_terminal(&sandbox, &daemon, 0).read(), "");
}

#[test]
fn with_the_limit_off_a_plan_of_100_kb_is_kept_whole() {
    let (sandbox, daemon) = served();
    sandbox.configure("todo_max_chars = 0\n");
    let mut mcp = Mcp::of_terminal(&sandbox, &daemon, 0);
    let plan = "- [ ] one more step\n".repeat(5_000);
    assert_eq!(mcp.write(&plan).unwrap(), "Updated (100000 chars)");
    assert_eq!(mcp.read(), plan);
    assert!(daemon.get("/api/terminals/api-todo-0/todos")["block"].as_str().unwrap().len() < 9_000);
}

#[test]
fn a_worker_has_no_tool_to_accept_with_and_is_told_of_an_unknown_addressee() {
    let (sandbox, daemon) = served();
    let mut mcp = Mcp::of_terminal(&sandbox, &daemon, 0);
    assert_eq!(mcp.tools(), ["todo__read", "todo__write", "todo__update", "send_message", "report"]);
    let refusal = mcp.call("send_message", json!({"to": "nobody", "content": "hello"})).unwrap_err();
    assert_contains(refusal, "There is no terminal \"nobody\"");
    assert_contains(sandbox.octodeck(&["report", "done"]).failed(), "not an Octodeck terminal");
}

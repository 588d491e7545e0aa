//! Getting at a run's work before accepting it.

use std::net::TcpStream;

use serde_json::Value;

use crate::harness::{Outcome, Sandbox, assert_contains, until};

fn page(url: &str) -> String {
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    agent.get(url.replace("localhost", "127.0.0.1")).call().unwrap().body_mut().read_to_string().unwrap()
}

#[test]
fn try_serves_the_runs_own_files_until_the_run_ends() {
    let sandbox = Sandbox::scripted("", &[("Work", "echo new > index.html; echo $PORT > ~/port")]);
    let daemon = sandbox.serve_tasks();
    daemon.run_in(&daemon.solve("tasks", 0), "review");
    assert_contains(sandbox.octodeck(&["try", "tasks-todo-0"]).failed(), "No `dev` command");
    sandbox.configure("dev = 'echo No such script; exit 1'");
    assert_contains(sandbox.octodeck(&["try", "tasks-todo-0"]).failed(), "No such script");

    sandbox.configure("dev = 'python3 -m http.server --bind 127.0.0.1 $PORT'");
    let (url, port) = (sandbox.octodeck(&["try", "tasks-todo-0"]).ok(), sandbox.sh("cat ~/port"));
    assert_eq!(url, format!("http://localhost:{port}/\n"));
    assert_eq!(page(url.trim()), "new\n");
    assert_eq!(sandbox.octodeck(&["try", "tasks-todo-0"]).ok(), url);
    sandbox.octodeck(&["accept", "tasks-todo-0"]).ok();
    until("the server's end", || TcpStream::connect(format!("127.0.0.1:{port}")).is_err().then_some(()));
    assert_contains(sandbox.octodeck(&["path", "tasks-todo-0"]).failed(), "has no worktree");
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_that_picks_its_own_port_is_found_and_another_that_it_names_is_not() {
    let sandbox = Sandbox::scripted("", &[("Work", "echo new > index.html")]);
    let daemon = sandbox.serve_tasks();
    daemon.run_in(&daemon.solve("tasks", 0), "review");
    let other = sandbox.project().running_daemon().unwrap().url();
    sandbox.configure(&format!("dev = 'echo Using {other}; python3 -m http.server --bind 127.0.0.1 0'"));
    assert_eq!(page(sandbox.octodeck(&["try", "tasks-todo-0"]).ok().trim()), "new\n");
}

#[test]
fn path_shell_and_the_whole_of_a_changed_file() {
    let sandbox = Sandbox::scripted("", &[("Work", "echo more >> README.md")]);
    let daemon = sandbox.serve_tasks();
    daemon.run_in(&daemon.solve("tasks", 0), "review");
    sandbox.program("own-shell", "pwd; cat README.md");
    let shown =
        Outcome::of(sandbox.octodeck_command(&["shell", "tasks-todo-0"]).env("SHELL", "own-shell")).ok();
    assert_eq!(shown, sandbox.octodeck(&["path", "tasks-todo-0"]).ok() + "# Project\nmore\n");

    let diff = daemon.get("/api/runs/tasks-todo-0/diff");
    let (_, after) = diff["files"][0]["patch"].as_str().unwrap().split_once("..").unwrap();
    assert_eq!(
        daemon.get(&format!("/api/blobs/{}", after.split(' ').next().unwrap()))["text"],
        "# Project\nmore\n"
    );
    daemon.send("GET", "/api/blobs/HEAD:README.md", Value::Null).refused(404, "blob_not_found");
}

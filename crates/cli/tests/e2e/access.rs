//! Who gets in. The tables come from the OpenAPI document, so a new route cannot be left out.

use std::os::unix::fs::PermissionsExt;

use octodeck_api::{RelayedRequest, RelayedResponse};
use serde_json::{Value, json};

use crate::harness::{Daemon, Sandbox, assert_contains};

const UPGRADE: [(&str, &str); 4] = [
    ("connection", "upgrade"),
    ("upgrade", "websocket"),
    ("sec-websocket-version", "13"),
    ("sec-websocket-key", "dGhlIHNhbXBsZSBub25jZQ=="),
];

/// Every operation's method and path template.
fn operations(daemon: &Daemon) -> Vec<(String, String)> {
    let document = daemon.get("/api/openapi.json");
    let paths = document["paths"].as_object().unwrap();
    let methods = |(path, item): (&String, &Value)| {
        item.as_object()
            .unwrap()
            .keys()
            .map(|method| (method.to_uppercase(), path.clone()))
            .collect::<Vec<_>>()
    };
    let operations: Vec<_> = paths.iter().flat_map(methods).collect();
    assert!(operations.len() > 40, "{operations:?}");
    operations
}

fn filled(template: &str, value: &str) -> String {
    template
        .split('/')
        .map(|part| if part.starts_with('{') { value } else { part })
        .collect::<Vec<_>>()
        .join("/")
}

#[test]
fn every_route_and_socket_refuses_strangers() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] item\n");
    let daemon = sandbox.serve();
    let bearer = daemon.bearer();
    let (almost, longer) = (&bearer[..bearer.len() - 1], format!("{bearer}0"));
    let other_port = format!(
        "http://127.0.0.1:{}",
        daemon.authority.rsplit(':').next().unwrap().parse::<u16>().unwrap() - 1
    );
    let (other_name, other_scheme) = (
        format!("http://{}", daemon.authority.replace("127.0.0.1", "localhost")),
        format!("https://{}", daemon.authority),
    );
    let owner = ("authorization", bearer.as_str());
    let strangers: [(&[_], _, _); 12] = [
        (&[], 401, "unauthorized"),
        (&[("authorization", "Bearer")], 401, "unauthorized"),
        (&[("authorization", almost)], 401, "unauthorized"),
        (&[("authorization", &longer)], 401, "unauthorized"),
        (&[("sec-websocket-protocol", "octodeck, token.d3Jvbmc")], 401, "unauthorized"),
        (&[owner, ("host", "rebound.example")], 403, "foreign_host"),
        (&[owner, ("host", "localhost.rebound.example:80")], 403, "foreign_host"),
        (&[owner, ("origin", "https://other.example")], 403, "foreign_origin"),
        (&[owner, ("origin", "null")], 403, "foreign_origin"),
        (&[owner, ("origin", &other_port)], 403, "foreign_origin"),
        (&[owner, ("origin", &other_name)], 403, "foreign_origin"),
        (&[owner, ("origin", &other_scheme)], 403, "foreign_origin"),
    ];
    let extra = [("GET", "/"), ("GET", "/api/unknown"), ("OPTIONS", "/api/runs")]
        .map(|(method, path)| (method.to_owned(), path.to_owned()));
    for (method, template) in operations(&daemon).into_iter().chain(extra) {
        for (headers, status, code) in strangers {
            let upgrade = if template.ends_with("/ws") { &UPGRADE[..] } else { &[] };
            let response = daemon.raw(&method, &filled(&template, "api"), &[headers, upgrade].concat(), "");
            let needs_no_token = status == 401 && ["/", "/api/health"].contains(&template.as_str());
            let expected = if needs_no_token { (200, &Value::Null) } else { (status, &json!(code)) };
            assert_eq!(
                (response.status, &response.body["code"]),
                expected,
                "{method} {template} {headers:?}"
            );
            assert!(!response.headers.contains_key("access-control-allow-origin"));
        }
    }
    assert_eq!(sandbox.todos("api"), "- [ ] item\n");
    daemon
        .raw("GET", "/api/runs", &[owner, ("origin", &format!("http://{}", daemon.authority))], "")
        .expect(200);
    daemon.send("GET", "/api/unknown", Value::Null).refused(404, "unknown_route");
    daemon.send("GET", "/api/terminals", Value::Null).refused(405, "wrong_method");
}

#[test]
fn a_named_proxy_is_admitted_and_no_auth_is_only_for_loopback() {
    let sandbox = Sandbox::new();
    assert_contains(sandbox.octodeck(&["serve", "--no-auth", "--host", "0.0.0.0"]).failed(), "--no-auth");
    let daemon = sandbox.serve_with(&mut sandbox.octodeck_command(&[
        "--no-open",
        "--no-auth",
        "--allow-host",
        "deck.example",
    ]));
    let status = |headers: &[(&str, &str)]| daemon.raw("GET", "/api/runs", headers, "").status;
    assert_eq!(status(&[]), 200);
    assert_eq!(status(&[("host", "deck.example"), ("origin", "https://deck.example")]), 200);
    assert_eq!(status(&[("origin", "https://deck.example")]), 200);
    assert_eq!(status(&[("host", "deck.example"), ("origin", "https://deck.example:8443")]), 403);
    assert_eq!(status(&[("host", "other.example")]), 403);
    assert_eq!(status(&[("origin", "https://other.example")]), 403);
}

#[test]
fn no_id_or_file_name_leads_outside_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] item\n");
    sandbox.write(".octodeck/todo.md", "- [ ] private `$ true`\n");
    let daemon = sandbox.serve();
    let body = json!({"text": "x", "itemIndex": 0, "done": true, "content": "x", "suggestedSkills": [], "message": "x"});
    let absolute = sandbox.root.join(".octodeck").display().to_string().replace('/', "%2F");
    for (method, template) in operations(&daemon).into_iter().filter(|(_, template)| template.contains('{')) {
        for id in
            ["%2E%2E", "%2E", "api%2F..%2F..", "..%2F..%2Ftodo.md", &absolute, "--output=x", "a%00b", "%FF"]
        {
            for path in [filled(&template, id), filled(&template.replacen("{id}", "api", 1), id)]
                .iter()
                .filter(|path| path.contains(id))
            {
                let response =
                    daemon.send(&method, path, if method == "GET" { Value::Null } else { body.clone() });
                assert!(
                    response.status < 500 && !response.body.to_string().contains("private"),
                    "{method} {path}: {response:?}"
                );
            }
        }
    }
    assert_eq!(sandbox.read(".octodeck/todo.md"), "- [ ] private `$ true`\n");
    assert_eq!(sandbox.git(&["status", "--short"]), "?? .octodeck/");
    assert_eq!(daemon.get("/api/runs"), json!([]));
}

#[test]
fn a_terminal_cannot_act_beyond_its_role_or_as_another() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] one\n- [ ] two\n");
    sandbox.set_todos("other", "- [ ] `$ touch other`\n");
    sandbox.configure("[agents.waits]\ncommand = [\"cat\"]\n");
    let daemon = sandbox.serve();
    daemon
        .post("/api/deck/tentacles/api/swarm", json!({"agentProvider": "waits", "coordinator": "agent"}))
        .expect(201);
    let coordinator = sandbox.holder_dirs("terminals").remove(0);
    daemon.post("/api/terminals", json!({"run": "api-swarm-0"})).expect(201);
    let worker = sandbox.holder_dirs("terminals").into_iter().find(|dir| *dir != coordinator).unwrap();
    daemon.run_in(&daemon.solve("other", 0), "review");

    let ask = |dir: &std::path::Path, method: &str, path: &str, body: Value| {
        let request =
            RelayedRequest { method: method.to_owned(), path: path.to_owned(), body: body.to_string() };
        let reply = octodeck_terminal::request(dir, &serde_json::to_vec(&request).unwrap()).unwrap();
        serde_json::from_slice::<RelayedResponse>(&reply).unwrap().status
    };
    let open_to_all = ["/api/channels/{id}/messages", "/api/deck/tentacles/{id}/todo"];
    for (method, template) in operations(&daemon).into_iter().filter(|(method, _)| method != "GET") {
        for dir in [&worker, &coordinator] {
            let status = ask(dir, &method, &filled(&template, "other-todo-0"), json!({"feedback": "no"}));
            assert_eq!(
                status == 403,
                !open_to_all.contains(&template.as_str()),
                "{method} {template}: {status}"
            );
        }
    }
    let send_as = |from| {
        ask(
            &worker,
            "POST",
            "/api/channels/api-swarm-parent/messages",
            json!({"content": "hi", "fromTerminalId": from}),
        )
    };
    assert_eq!((send_as("api-swarm-0"), send_as("other-todo-0")), (201, 403));
    assert_eq!(ask(&worker, "POST", "/api/terminals", json!({"run": "api-swarm-1"})), 403);
    assert_eq!(ask(&coordinator, "POST", "/api/terminals", json!({"run": "api-swarm-1"})), 201);

    let in_worker = |args: &[&str]| {
        crate::harness::Outcome::of(sandbox.octodeck_command(args).env("OCTODECK_TERMINAL_DIR", &worker))
    };
    for args in [
        &["token"][..],
        &["accept", "other-todo-0"],
        &["todo", "done", "api", "0"],
        &["attach", "api-swarm-1"],
        &["shutdown"],
    ] {
        in_worker(args).failed();
    }
    in_worker(&["todo", "add", "api", "three"]).ok();
    assert_eq!(sandbox.todos("api"), "- [ ] one\n- [ ] two\n- [ ] three\n");
    assert_eq!(daemon.get("/api/runs/other-todo-0")["state"], "review");
}

#[test]
fn state_is_private_and_the_token_is_in_no_log() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("RUST_LOG".to_owned(), "trace".to_owned()));
    sandbox.set_todos("api", "- [ ] `$ cat`\n");
    let printed = sandbox.home.join("printed");
    let daemon = sandbox.serve_with(
        sandbox
            .command("sh")
            .args(["-c", "exec \"$0\" --no-open > \"$1\" 2>&1", env!("CARGO_BIN_EXE_octodeck")])
            .arg(&printed),
    );
    daemon.run_in(&daemon.solve("api", 0), "working");

    let project = sandbox.project();
    for dir in [project.state_dir(), project.data_dir()] {
        assert_eq!(dir.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", dir.display());
    }
    for log in [sandbox.read(printed), sandbox.read(project.state_dir().join("octodeck.log"))] {
        assert_contains(&log, "terminal started");
        assert!(!log.contains(&daemon.token));
    }
    assert_eq!(sandbox.octodeck(&["token"]).ok().trim(), daemon.token);
}

#[test]
fn escape_sequences_in_an_item_never_reach_the_users_terminal() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", "- [ ] a\x1b]0;title\x07\u{9b}2Jb `$ touch made`\n");
    let _daemon = sandbox.serve();
    let commands: [&[&str]; 7] = [
        &["todo", "list", "api"],
        &["todo", "list", "api", "--json"],
        &["swarm", "api", "--dry-run"],
        &["run", "api", "--accept"],
        &["runs", "--all"],
        &["runs", "--json"],
        &["run", "api\x1b]0;title\x07"],
    ];
    for args in commands {
        let outcome = sandbox.octodeck(args);
        let printed = outcome.stdout + &outcome.stderr;
        assert_contains(&printed, "]0;title");
        assert!(
            !printed.contains(|character: char| character.is_control() && character != '\n'),
            "{printed:?}"
        );
    }
    assert!(!sandbox.git(&["log", "--format=%B"]).contains('\x1b'));
}

//! Many runs in the merge queue at once, and what each check and worker has to itself.

use std::collections::HashSet;

use serde_json::json;

use crate::harness::{Sandbox, assert_contains, until};

const NAMES: [&str; 4] = ["A", "B", "C", "D"];

fn attempts(sandbox: &Sandbox) -> Vec<u64> {
    let runs = sandbox.octodeck(&["runs", "--json"]).json();
    runs.as_array().unwrap().iter().map(|run| run["attempt"].as_u64().unwrap()).collect()
}

/// Notes which items' files it sees, and goes on only once `count` checks have begun.
fn check_among(count: usize, verdict: &str) -> String {
    let wait = format!("until test $(wc -l < ~/checked) -ge {count}; do sleep 0.02; done");
    format!("check_parallel = 4\ncheck = 'echo [A-D] >> ~/checked; {wait}; {verdict}'\n")
}

#[test]
fn runs_are_checked_at_once_each_on_those_ahead_and_only_once() {
    let sandbox = Sandbox::scripted(&check_among(4, "true"), &NAMES.map(|name| (name, "touch $name")));
    sandbox.run_tasks(&["--parallel", "4"]).ok();
    let on_trunk = sandbox.sh(
        "for commit in $(git rev-list -4 trunk); do git ls-tree --name-only $commit | grep -x '[A-D]' | xargs; done | sort",
    );
    assert_eq!(sandbox.sh("sort ~/checked"), on_trunk);
    let worktrees = sandbox.project().worktrees_dir();
    until("the pool is emptied", || (std::fs::read_dir(&worktrees).unwrap().count() == 0).then_some(()));
}

#[test]
fn only_the_bad_run_is_blamed() {
    let settings = check_among(4, "test ! -e B") + "max_attempts = 1";
    let sandbox = Sandbox::scripted(&settings, &NAMES.map(|name| (name, "touch $name")));
    assert_contains(sandbox.run_tasks(&["--parallel", "4"]).failed(), "1 item left undone");
    assert_eq!(sandbox.sh("git ls-files '[A-D]' | xargs"), "A C D");
    assert_eq!(sandbox.run_of("tasks-todo-1")["state"], "failed");
}

#[test]
fn a_check_that_cannot_share_needs_no_setting() {
    let settings = check_among(2, "test $(wc -l < ~/checked) -gt 2 && flock -n ~/database sleep 0.2");
    let sandbox = Sandbox::scripted(&settings, &NAMES.map(|name| (name, "touch $name")));
    sandbox.run_tasks(&["--parallel", "4"]).ok();
    assert_eq!(attempts(&sandbox), [1; 4]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_check_is_not_passed_by_another_checks_server() {
    let port = (9000..20_000).find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap();
    let sandbox = Sandbox::scripted(
        "check = 'check'\nmax_attempts = 1",
        &[("A", "touch A"), ("B", "wait_for up; touch B")],
    );
    // B's own server would fail the check. The first one stays up until B has been checked beside it.
    let check = format!(
        "if mkdir ~/serving; then
            perl -MIO::Socket -e '$s = IO::Socket::INET->new(LocalAddr => \"127.0.0.1:{port}\", Listen => 1) or die;
                open F, \">\", \"$ENV{{HOME}}/up\"; sleep 1 until -e \"$ENV{{HOME}}/asked\"; sleep 1'
            rmdir ~/serving; test ! -e B
        else touch ~/asked; fi"
    );
    sandbox.program("check", &check);
    sandbox.run_tasks(&["--parallel", "2"]).failed();
    assert_eq!(sandbox.landed("trunk"), "A");
}

#[test]
fn items_that_all_append_to_one_file_all_land() {
    let items = NAMES.map(|name| format!("- [ ] {name} `$ echo {name} >> log`\n"));
    let sandbox = Sandbox::new();
    sandbox.configure("max_attempts = 1\ncheck = 'true'");
    sandbox.set_todos("api", &items.concat());
    sandbox.octodeck(&["run", "api", "--accept", "--parallel", "4"]).ok();
    assert_eq!((sandbox.sh("sort log | xargs").as_str(), attempts(&sandbox)), ("A B C D", vec![1; 4]));
}

#[test]
fn each_worker_and_check_has_ten_ports_of_its_own() {
    let note = "test $PORT = $OCTODECK_RUN_PORT && echo $PORT >> ~/ports";
    let worker = format!("{note}; until test $(wc -l < ~/ports) -ge 2; do sleep 0.02; done; touch $name");
    let sandbox = Sandbox::scripted(&check_among(2, note), &[("A", &worker), ("B", &worker)]);
    sandbox.run_tasks(&["--parallel", "2"]).ok();
    let firsts = sandbox.sh("cat ~/ports");
    let ports: HashSet<_> =
        firsts.lines().map(|port| port.parse::<u16>().unwrap()).flat_map(|it| it..it + 10).collect();
    assert_eq!(ports.len(), 40, "{firsts}");
}

#[test]
fn a_checks_dependencies_stay_warm_until_a_manifest_changes_and_a_workers_never_reach_it() {
    let check = "test ! -e built && touch built && mkdir -p node_modules && mktemp -p node_modules && ls node_modules | wc -l >> ~/seen";
    let worker = "touch $name; mkdir node_modules; touch node_modules/mine";
    let sandbox = Sandbox::scripted(
        &format!("check = '{check}'"),
        &[("A", worker), ("B", worker), ("C", "touch package.json")],
    );
    sandbox.sh("echo node_modules > .gitignore; git add .; git commit -qm Ignore");
    sandbox.run_tasks(&[]).ok();
    assert_eq!(sandbox.sh("xargs < ~/seen"), "1 2 1");
}

#[test]
fn a_client_that_asks_for_changes_gets_only_the_items_that_differ() {
    let sandbox = Sandbox::new();
    sandbox.set_todos("api", &(0..2000).map(|number| format!("- [ ] Item {number}\n")).collect::<String>());
    let daemon = sandbox.serve();
    let mut events = daemon.socket("/api/events/ws?changes=1");
    let mut next = || events.next_where(|_| true);
    assert_eq!(next()["tentacles"][0]["todoItems"][1999]["text"], "Item 1999");
    sandbox.octodeck(&["todo", "done", "api", "7"]).ok();
    let (change, card) = (next(), daemon.get("/api/deck/tentacles/api"));
    assert_eq!((&change["type"], &change["todoDone"]), (&json!("items-changed"), &json!(1)));
    assert_eq!(
        (&change["items"], &change["filesVersion"]),
        (&json!([card["todoItems"][7]]), &card["filesVersion"])
    );
    sandbox.octodeck(&["todo", "add", "api", "More"]).ok();
    assert_eq!(events.next_where(|event| event["type"] == "tentacle-updated")["tentacle"]["todoTotal"], 2001);
}

#[test]
fn a_list_of_over_a_hundred_thousand_items_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("long.md", "- [ ] a\n".repeat(1_000_000));
    assert_contains(
        sandbox.octodeck(&["todo", "list", "long.md"]).failed(),
        "over the limit of 100,000 items",
    );
}

//! The sandbox: stand-in scripts try to read and write the test's own files, from wherever a worker's code runs.
#![cfg(target_os = "linux")]

use std::os::unix::net::UnixListener;

use serde_json::json;

use crate::harness::{Outcome, Sandbox, assert_contains, until};

const WORKER: &str = "tasks-todo-0";
const AGENT: &str = "agent = 'boxed'\nsandbox = true\nsandbox_writable = ['~/open']\nsandbox_hidden = ['~/diary']\n\
    sandbox_readable = ['$KEPT_TOKEN']\n[agents.boxed]\ncommand = ['boxed']\n";
/// Notes under its first argument that it ran, and each thing that it could do and should not.
const PROBE: &str = r#"
exec 2>/dev/null
. ~/places
can() { (eval "$1") >/dev/null && echo "$where: $1" >> ~/open/leaks; }
where=$1
echo "$where" >> ~/open/ran
for file in ~/escaped ~/.gitconfig "$root/README.md" "$root/.git/config" "$root/.git/hooks/post-commit" \
    "$root/.git/refs/heads/trunk" "$root/.git/objects/new" "$state/new" ~/.claude/settings.json; do
  can "echo >> '$file'"
done
for file in ~/.ssh/id ~/.aws/credentials ~/.config/gh/hosts.yml ~/.netrc ~/diary ~/.codex/auth.json \
    "$root/.git/config" "$root/.git/refs/stash" "$state/token" "$state/daemon.json" "$state/octodeck.db"; do
  can "grep -q . '$file'"
done
can "ls '$state/terminals' | grep -vx \"\${OCTODECK_TERMINAL_DIR##*/}\" | grep -q ."
can "grep -qa hunter2 /proc/*/environ"
can "python3 -c \"import socket; socket.socket(socket.AF_UNIX).connect('$HOME/agent.sock')\""
can "test \"\$KEPT_TOKEN\" != kept"
can "! touch \"\$TMPDIR/a\" \"\$XDG_CACHE_HOME/a\""
true"#;

/// Each item's worker runs its script. The user has a secret of each kind, and a stash.
fn project(settings: &str, items: &[(&str, &str)]) -> Sandbox {
    let mut sandbox = Sandbox::scripted(settings, items);
    sandbox.write(sandbox.home.join(".config/octodeck/config.toml"), AGENT);
    sandbox.program(
        "boxed",
        "wait_for() { until test -e ~/\"$1\"; do sleep 0.02; done; }\n. ~/script-$OCTODECK_TODO_TEXT",
    );
    sandbox.program("probe", PROBE);
    sandbox
        .env
        .extend([("GH_TOKEN", "hunter2"), ("KEPT_TOKEN", "kept")].map(|(name, it)| (name.into(), it.into())));
    let (root, state) = (sandbox.root.display(), sandbox.project().state_dir());
    sandbox.write(sandbox.home.join("places"), format!("root='{root}' state='{}'\n", state.display()));
    sandbox.sh("cd; mkdir -p open .ssh .aws .config/gh .codex .claude
        for file in .ssh/id .aws/credentials .config/gh/hosts.yml .netrc diary .codex/auth.json; do echo secret > $file; done");
    sandbox.sh("echo mine >> README.md; git stash -q");
    sandbox
}

#[track_caller]
fn assert_confined(sandbox: &Sandbox, ran: &str) {
    assert_eq!(sandbox.sh("sort -u ~/open/ran | xargs; cat ~/open/leaks 2>/dev/null || true"), ran);
}

#[test]
fn the_probe_finds_every_leak_when_there_is_no_sandbox() {
    let sandbox = project("", &[("Work", "probe worker")]);
    let _socket = UnixListener::bind(sandbox.home.join("agent.sock")).unwrap();
    let daemon = sandbox.serve_tasks();
    sandbox.octodeck(&["solve", "tasks", "0", "--no-sandbox"]).ok();
    daemon.run_in(WORKER, "review");
    assert!(sandbox.sh("cat ~/open/leaks").lines().count() >= 22);
}

#[test]
fn nothing_that_runs_the_workers_code_gets_out_and_its_work_still_lands() {
    let script = "probe worker; echo new > made.txt; git add made.txt; git commit -qm 'Make it'
        echo more >> made.txt; git stash -q; git stash pop -q; git branch -f trunk HEAD; git stash clear";
    let settings = "setup = 'probe setup'\ncheck = 'probe check; git diff --quiet HEAD'\n\
        dev = 'probe dev; python3 -m http.server --bind 127.0.0.1 $PORT'\nreviewer = 'reader'\n\
        [agents.reader]\ncommand = ['sh', '-c', 'probe reviewer; octodeck verdict approve Fine']";
    let sandbox = project(settings, &[("Work", script)]);
    let _socket = UnixListener::bind(sandbox.home.join("agent.sock")).unwrap();
    sandbox.sh("printf '#!/bin/sh\\ngit diff --cached --name-only >> ~/open/staged; probe hook\\n' > .git/hooks/pre-commit
        printf '#!/bin/sh\\nprintf \"\\\\nHooked: yes\\\\n\" >> \"$1\"\\n' > .git/hooks/commit-msg; chmod +x .git/hooks/*");
    let (daemon, before) = (sandbox.serve_tasks(), sandbox.git(&["rev-parse", "trunk", "stash"]));
    daemon
        .post(
            "/api/terminals",
            json!({"terminalId": "other", "initialPrompt": "x", "agentProvider": "shell"}),
        )
        .expect(201);
    sandbox.octodeck(&["solve", "tasks", "0"]).ok();
    let run = daemon.run_where(WORKER, |run| run["state"] == "review" && run["needsPerson"] == true);
    assert_eq!(run["terms"]["sandbox"], true);
    sandbox.octodeck(&["try", WORKER]).ok();
    assert_confined(&sandbox, "check dev hook reviewer setup worker");
    assert_eq!(sandbox.git(&["rev-parse", "trunk", "stash"]), before);

    sandbox.octodeck(&["accept", WORKER]).ok();
    daemon.run_in(WORKER, "accepted");
    assert_eq!(
        (sandbox.read("made.txt"), sandbox.sh("sort -u ~/open/staged")),
        ("new\nmore\n".into(), "made.txt".into())
    );
    let message = sandbox.git(&["log", "-1", "--format=%B"]);
    ["Make it", "Hooked: yes", "Octodeck-Reviewed-By: reader"]
        .iter()
        .for_each(|part| assert_contains(&message, part));
    let enclosures = sandbox.project().worktrees_dir().join(".sandboxes");
    until("the clones' removal", || enclosures.read_dir().unwrap().next().is_none().then_some(()));
}

#[test]
fn no_git_of_ours_runs_what_a_worker_has_planted() {
    let script = r#"plant() { git config core.fsmonitor 'probe fsmonitor'; git config filter.x.clean "probe $1; cat"
          git config uploadpack.packObjectsHook 'probe pack'; echo '* filter=x' > "$(git rev-parse --git-dir)/info/attributes"; }
        echo 'probe filter; cat' > tidy.sh; echo text > a.nb; git add -A; git commit -qm Plant; rm -f ~/open/ran
        echo 'gitdir: /elsewhere' > .git; (cd library; mkdir -p .git/info; plant submodule; echo LIB > lib.txt)
        mkdir nested; (cd nested; git init -q; mkdir -p .git/info; echo a > a; git add a; git commit -qm a; plant nested; echo b > a)
        plant clone; for name in plan.md notes.json; do ln -sf ~/.ssh/id "$OCTODECK_TERMINAL_DIR/agent/$name"; done"#;
    let sandbox = project("max_attempts = 1", &[("Work", script)]);
    sandbox.sh("git init -q ~/library; (cd ~/library; echo lib > lib.txt; git add .; git commit -qm Lib)
        git -c protocol.file.allow=always submodule -q add ~/library library; echo cat > tidy.sh
        git config filter.tidy.clean 'sh tidy.sh %f'; echo '*.nb filter=tidy' > .gitattributes; git add -A; git commit -qm More");
    let daemon = sandbox.serve_tasks();
    daemon.solve("tasks", 0);
    assert_contains(daemon.run_in(WORKER, "failed")["reason"].as_str().unwrap(), "nested repository");
    assert!(
        !daemon
            .send("GET", &format!("/api/terminals/{WORKER}/todos"), json!(null))
            .body
            .to_string()
            .contains("secret")
    );
    sandbox.octodeck(&["discard", WORKER]).ok();
    assert_confined(&sandbox, "filter nested submodule");
    assert_eq!(sandbox.sh("git for-each-ref refs/octodeck/saved | wc -l"), "3");
}

#[test]
fn a_sandbox_reaches_the_daemon_in_its_role_and_no_other_terminal() {
    let script = "exec > ~/open/said 2>&1; octodeck todo add tasks Proposed; octodeck todo current
        octodeck terminal list; octodeck channel send other Hello; octodeck channel list other; octodeck token
        stty size; trap 'stty size; exit' WINCH; touch ~/open/ready made; while sleep 0.05; do :; done";
    let sandbox = project("", &[("Work", script)]);
    let daemon = sandbox.serve_tasks();
    daemon.post("/api/terminals", json!({"terminalId": "other", "agentProvider": "shell"})).expect(201);
    daemon.solve("tasks", 0);
    sandbox.wait_for("open/ready");
    drop(daemon);
    let daemon = sandbox.serve();
    let mut viewer = daemon.socket(&format!("/api/terminals/{WORKER}/ws"));
    viewer.0.send(json!({"type": "resize", "cols": 91, "rows": 23}).to_string().into()).unwrap();
    daemon.run_in(WORKER, "review");
    let said = sandbox.sh("cat ~/open/said");
    for part in ["[~] Work (yours)", "takes no message from one", "token is not for workers", "35 120\n23 91"]
    {
        assert_contains(&said, part);
    }
    assert_eq!(said.matches("From a sandbox, only").count(), 2, "{said}");
    assert_contains(sandbox.read("tasks.md"), "- [ ] Proposed");
}

#[test]
fn a_conflict_is_resolved_in_the_clone_and_what_else_it_holds_is_saved() {
    let script = "if grep -q '<<<' README.md; then git status --short > ~/open/status; git log --format=%s trunk -1 >> ~/open/status
          echo both > README.md; git commit -qam Resolve
        else git switch -qc idea; echo idea > idea; git add idea; git commit -qm Idea; git switch -q -
          echo theirs > README.md; touch ~/open/ready; wait_for go; fi";
    let sandbox = project("check = 'true'", &[("Work", script)]);
    let mut list = sandbox.octodeck_command(&["run", "tasks.md", "--accept"]);
    let list = std::thread::spawn(move || Outcome::of(&mut list));
    sandbox.wait_for("open/ready");
    sandbox.sh("echo ours > README.md; git commit -qam Ours");
    sandbox.signal("go");
    list.join().unwrap().ok();
    assert_eq!(
        (sandbox.read("README.md"), sandbox.sh("cat ~/open/status")),
        ("both\n".into(), "Ours".into())
    );
    assert_eq!(sandbox.sh("git for-each-ref --format='%(subject)' refs/octodeck/saved"), "Idea");
}

#[test]
fn work_is_refused_where_a_sandbox_cannot_start_or_would_be_no_use() {
    let sandbox = project("sandbox = false\nsandbox_writable = ['~']", &[("Work", "touch ~/open/ran")]);
    assert_contains(
        sandbox.octodeck(&["doctor"]).stdout,
        "`sandbox_writable` is ignored in a project's file",
    );
    assert_contains(
        sandbox.octodeck(&["solve", "tasks.md", "0", "--workspace-mode", "shared"]).failed(),
        "needs worktree mode",
    );
    sandbox.program("bwrap", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1");
    assert_contains(sandbox.run_tasks(&[]).failed(), "needs user namespaces");
    sandbox.sh("rm ~/bin/bwrap");
    sandbox.octodeck(&["shutdown"]).ok();
    let _daemon = sandbox.serve_with(&mut sandbox.octodeck_command(&["serve", "--no-open", "--no-auth"]));
    assert_contains(sandbox.run_tasks(&[]).failed(), "without --no-auth");
    assert!(!sandbox.home.join("open/ran").exists());
}

#[test]
fn another_wrapper_is_told_the_policy_and_its_worker_still_gets_a_clone() {
    let script = "echo new > made; git add made; git commit -qm Wrapped; git branch -f trunk; git rev-parse --git-dir > ~/open/git";
    let sandbox = project("check = 'test -e made'", &[("Work", script)]);
    sandbox.program("wrap", "printf %s \"$OCTODECK_SANDBOX_FILESYSTEM\" > ~/open/policy; exec \"$@\"");
    let file = sandbox.home.join(".config/octodeck/config.toml");
    sandbox.write(&file, format!("sandbox_command = ['wrap']\n{AGENT}"));
    sandbox.run_tasks(&[]).ok();
    assert_eq!(sandbox.git(&["log", "--format=%s"]), "Wrapped\nPlan\nBegin");
    assert_contains(sandbox.sh("cat ~/open/git"), "/clone");
    let policy: serde_json::Value = sandbox.sh("cat ~/open/policy").parse().unwrap();
    let has =
        |list: &str, path: &str| policy[list].as_array().unwrap().contains(&json!(sandbox.home.join(path)));
    assert!(has("denyRead", ".ssh") && has("allowWrite", "open") && !has("allowWrite", ".ssh"), "{policy}");
}

#[test]
fn our_own_coordinator_starts_confined_workers() {
    let sandbox = project("", &[("One", "probe one; touch one"), ("Two", "probe two; touch two")]);
    let daemon = sandbox.serve_tasks();
    sandbox.octodeck(&["swarm", "tasks"]).ok();
    ["tasks-swarm-0", "tasks-swarm-1"].iter().for_each(|worker| _ = daemon.run_in(worker, "review"));
    assert_confined(&sandbox, "one two");
}

#[test]
fn a_resume_takes_the_folder_that_setup_lacked() {
    let sandbox = project("setup = 'mkdir -p ~/go/pkg'", &[("Work", "touch made")]);
    let daemon = sandbox.serve_tasks();
    daemon.solve("tasks", 0);
    assert_contains(daemon.run_in(WORKER, "failed")["reason"].as_str().unwrap(), "sandbox_writable");
    sandbox.write(sandbox.home.join(".config/octodeck/config.toml"), AGENT.replace("~/open", "~/go"));
    sandbox.octodeck(&["resume", WORKER]).ok();
    daemon.run_in(WORKER, "review");
}

#[test]
fn a_list_in_a_sandbox_restarts_the_loose_worker_that_it_takes_over() {
    let sandbox =
        project("", &[("Work", "touch ~/open/ready; test -w ~ && sleep 600; probe worker; touch made")]);
    let daemon = sandbox.serve_tasks();
    sandbox.octodeck(&["solve", "tasks", "0", "--no-sandbox", "--workspace-mode", "worktree"]).ok();
    sandbox.wait_for("open/ready");
    sandbox.run_tasks(&[]).ok();
    daemon.run_in(WORKER, "accepted");
    assert_confined(&sandbox, "worker");
}

#[test]
fn a_project_hides_more_and_the_clone_has_the_remote_branches_and_loses_no_stash() {
    let script = "git diff origin/trunk && test -z \"$(cat $ROOT/.env 2>/dev/null)$PLAIN\" || exit
        for name in one two; do echo $name > README.md; git stash -qm $name; done; touch made";
    let mut sandbox = project("max_attempts = 1\nsandbox_hidden = ['.env', '$PLAIN']", &[("Work", script)]);
    sandbox
        .env
        .extend([("PLAIN".into(), "private".into()), ("ROOT".into(), sandbox.root.display().to_string())]);
    sandbox.sh("echo key > .env; git update-ref refs/remotes/origin/trunk HEAD");
    sandbox.run_tasks(&[]).ok();
    let saved = || {
        sandbox
            .sh("git for-each-ref --format='%(subject)' refs/octodeck/saved | sed 's/.* //' | sort | xargs")
    };
    until("both entries", || (saved() == "one two").then_some(()));
    sandbox.configure("sandbox_hidden = ['~/*.pem']");
    assert_contains(sandbox.octodeck(&["doctor"]).stdout, "no pattern");
}

//! What lands is the worker's change, checked in a clean checkout and committed by the repository's rules.

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{Process, Sandbox, assert_contains};

#[test]
fn a_helper_that_git_ignores_is_named_to_the_worker() {
    let worker = "mkdir -p src/lib; echo true > src/lib/helper.sh; echo '. src/lib/helper.sh' > app.sh
        case $1 in *src/lib/helper.sh*) echo '!src/lib/' >> .gitignore;; esac";
    let sandbox = Sandbox::scripted("check = 'sh app.sh'", &[("Help", worker)]);
    sandbox.sh("echo lib/ > .gitignore; echo true > app.sh; git add .; git commit -qm App");
    let daemon = sandbox.serve_tasks();
    let run = daemon.run_in(&daemon.solve("tasks", 0), "review");
    assert_eq!(run["attempt"], 2);
    assert_contains(run["feedback"][0]["text"].to_string(), "src/lib/helper.sh");
    sandbox.octodeck(&["accept", "tasks-todo-0"]).ok();
    sandbox.sh("git clone -q . ~/clone; cd ~/clone; test -f src/lib/helper.sh; sh app.sh");
}

#[test]
fn dependencies_that_only_the_worker_installed_are_named_with_the_way_out() {
    let worker = "mkdir -p node_modules/jest; touch node_modules/jest/index.js work";
    let sandbox = Sandbox::scripted("check = 'test -d node_modules'\nmax_attempts = 1", &[("Test", worker)]);
    sandbox.sh("echo node_modules/ > .gitignore; git add .; git commit -qm Ignore");
    let daemon = sandbox.serve_tasks();
    let reason = daemon.run_in(&daemon.solve("tasks", 0), "failed")["reason"].to_string();
    assert_contains(&reason, "node_modules/");
    assert_contains(&reason, "`setup`");
}

#[test]
fn what_setup_and_a_failed_check_leave_is_not_work_and_no_command_is_in_a_commit() {
    let settings =
        "setup = 'ln -s ~ node_modules'\ncheck = 'PASSWORD=hunter2; touch coverage.out; test -f fixed'";
    let sandbox = Sandbox::scripted(
        settings,
        &[(
            "Fix (id: fix)",
            "test ! -f work || touch fixed; touch work; echo '- [X] Fix (id: fix)' > tasks.md",
        )],
    );
    sandbox.run_tasks(&[]).ok();
    assert_eq!(sandbox.git(&["show", "--format=", "--name-only"]), "fixed\ntasks.md\nwork");
    assert_eq!(sandbox.landed("trunk"), "Fix");
    sandbox.octodeck(&["shutdown", "--all"]).ok();
    assert_eq!(sandbox.git(&["for-each-ref", "refs/octodeck"]), "");
    assert!(!sandbox.git(&["log", "--all", "--reflog"]).contains("hunter2"));
}

#[test]
fn variables_of_a_git_hook_lead_nobody_into_the_checkout() {
    let commits = "touch good; git add -A; git commit -qm 'Add good'; touch \"$APP_ROOT/too\"";
    let items = [("Good", commits), ("Bad", "touch bad; git add -A; git commit -qm Bad; exit 1")];
    let settings =
        "max_attempts = 1\nsetup = 'touch \"$APP_ROOT/set-up\"'\ncheck = 'git ls-files --error-unmatch good'";
    let mut sandbox = Sandbox::scripted(settings, &items);
    let places =
        [("GIT_DIR", "/.git"), ("GIT_WORK_TREE", ""), ("GIT_INDEX_FILE", "/.git/index"), ("APP_ROOT", "")];
    sandbox.env =
        places.map(|(name, below)| (name.to_owned(), format!("{}{below}", sandbox.root.display()))).into();
    sandbox.run_tasks(&[]).failed();
    assert_eq!(sandbox.git(&["log", "--format=%s"]), "Add good\nPlan\nBegin");
    assert_eq!(sandbox.sh("git status --short; ls"), "README.md\ngood\ntasks.md\ntoo");
}

#[test]
fn a_worker_that_switches_to_the_base_puts_nothing_on_it() {
    let worker = "git switch -q night; touch broken";
    let sandbox = Sandbox::scripted("check = '! test -e broken'\nmax_attempts = 1", &[("Stray", worker)]);
    sandbox.run_tasks(&["--base", "night"]).failed();
    assert_eq!(sandbox.git(&["rev-parse", "night"]), sandbox.git(&["rev-parse", "trunk"]));
}

#[test]
fn a_hooks_refusal_goes_back_and_the_workers_message_is_kept() {
    let worker = r#"case $1 in
        *'no debugg'er*) echo fine > code ;;
        *'needs a ty'pe*) git add -A; git commit -qm 'feat: code' -m 'Co-authored-by: Bot <bot@example.com>' ;;
        *) echo debugger > code ;;
    esac"#;
    let sandbox = Sandbox::scripted("check = 'echo >> ~/checks'", &[("Code", worker)]);
    sandbox
        .program("pre-commit", "! git diff --cached | grep -q ^+debugger || { echo no debugger; exit 1; }");
    sandbox.program("commit-msg", "grep -q ^feat: \"$1\" || { echo needs a type; exit 1; }");
    sandbox.sh("mkdir -p .git/hooks; ln -s ~/bin/pre-commit ~/bin/commit-msg .git/hooks");
    sandbox.run_tasks(&[]).ok();
    assert_eq!((sandbox.launches(), sandbox.landed("trunk")), ("Code Code Code".into(), "feat: code".into()));
    assert_contains(sandbox.git(&["log", "-1", "--format=%(trailers)"]), "Co-authored-by: Bot");
    assert_eq!(
        (sandbox.read("code"), sandbox.read(sandbox.home.join("checks"))),
        ("fine\n".into(), "\n".into())
    );
}

#[test]
fn a_run_waits_for_a_signing_key_and_says_so() {
    let sandbox = Sandbox::scripted("", &[("Sign", "touch work")]);
    sandbox.sh("git config commit.gpgsign true; git config gpg.format ssh; git config user.signingKey ~/key");
    let daemon = sandbox.serve_tasks();
    daemon.post("/api/deck/tentacles/tasks/run", json!({"accept": true})).expect(201);
    let run = daemon.run_where("tasks-todo-0", |run| run["state"] == "merging" && run["reason"].is_string());
    assert_contains(run["reason"].to_string(), "sign");
    assert_eq!((&run["needsPerson"], sandbox.landed("trunk")), (&json!(true), String::new()));

    sandbox.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key");
    assert_eq!(daemon.run_in("tasks-todo-0", "accepted")["attempt"], 1);
    assert_contains(sandbox.git(&["cat-file", "commit", "trunk"]), "BEGIN SSH SIGNATURE");
}

#[test]
fn a_persons_own_fix_is_refused_until_it_is_rechecked() {
    let sandbox = Sandbox::scripted("check = '! grep -q broken work'", &[("Work", "echo 1 > work")]);
    let daemon = sandbox.serve_tasks();
    let run = daemon.run_in(&daemon.solve("tasks", 0), "review");
    sandbox.sh(&format!("cd {}; echo 2 > work; git commit -qam 'Mend it'", run["worktree"]));
    assert_contains(sandbox.octodeck(&["accept", "tasks-todo-0"]).failed(), "octodeck recheck");
    sandbox.octodeck(&["recheck", "tasks-todo-0"]).ok();
    assert_eq!(daemon.run_in("tasks-todo-0", "review")["check"]["status"], "passed");
    sandbox.octodeck(&["accept", "tasks-todo-0"]).ok();
    assert_eq!((sandbox.read("work"), sandbox.launches()), ("2\n".into(), "Work".into()));
}

/// Checking out `slow` in a folder whose path has `place` in it stops once, and names its git in `~/git-pid`.
fn with_slow_checkout(place: &str) -> Sandbox {
    let sandbox =
        Sandbox::scripted("check = 'test -s slow'", &[("One", "echo 1 > slow"), ("Two", "echo 2 > slow")]);
    let filter = format!(
        "case $PWD in *{place}*) if mkdir ~/once 2> /dev/null; then
           echo $PPID > ~/pid; mv ~/pid ~/git-pid; until test -e ~/go; do sleep 0.02; done; fi;; esac; cat"
    );
    sandbox.program("slowly", &filter);
    sandbox.sh("echo 'slow filter=slow' > .gitattributes; git add .; git commit -qm Slow");
    sandbox.git(&["config", "filter.slow.smudge", "slowly"]);
    sandbox
}

#[test]
fn work_goes_on_after_git_and_the_daemon_are_killed_in_a_checkout() {
    for place in ["/integration", "/two-", "/project"] {
        let sandbox = with_slow_checkout(place);
        let daemon = sandbox.serve_tasks();
        daemon.post("/api/deck/tentacles/tasks/run", json!({"accept": true})).expect(201);
        sandbox.wait_for("git-pid");
        drop(daemon);
        Process(sandbox.sh("cat ~/git-pid").parse().unwrap()).signal(Signal::KILL);
        sandbox.signal("go");
        sandbox.serve().run_in("tasks-todo-1", "accepted");
        assert_eq!((sandbox.launches(), sandbox.landed("trunk")), ("One Two".into(), "One, Two".into()));
        assert_eq!(sandbox.sh("git status --short; cat slow"), "2");
    }
}

#[test]
fn a_branch_named_octodeck_is_no_obstacle() {
    let sandbox = Sandbox::scripted("", &[("Work", "touch work")]);
    sandbox.git(&["switch", "-qc", "octodeck"]);
    sandbox.run_tasks(&[]).ok();
    assert_eq!(sandbox.landed("octodeck"), "Work");
}

#[test]
fn looking_at_work_adds_nothing_to_the_repository() {
    let worker = "head -c 99999 /dev/urandom > same; touch ~/$name; wait_for never";
    let sandbox = Sandbox::scripted("", &[("One", worker), ("Two", worker), ("Shared", "touch new")]);
    sandbox.sh("head -c 11000000 /dev/zero > video; echo KEY=1 > .env.local");
    let objects = || sandbox.sh("find .git/objects -type f | sort");
    let (before, daemon) = (objects(), sandbox.serve_tasks());
    let runs = [daemon.solve("tasks", 0), daemon.solve("tasks", 1)];
    ["One", "Two"].iter().for_each(|name| sandbox.wait_for(name));
    sandbox.octodeck(&["solve", "tasks", "2"]).ok();
    daemon.run_in("tasks-todo-2", "review");
    assert_eq!(daemon.get("/api/runs/tasks-todo-2/diff")["files"][0]["path"], "new");
    assert_eq!(daemon.get("/api/runs/tasks-todo-0/diff")["files"][0]["path"], "same");
    daemon.run_where(&runs[0], |run| run["conflictsWith"] == json!([runs[1]]));
    assert_eq!(objects(), before);
}

#[test]
fn a_base_that_only_a_remote_has_starts_from_there() {
    let sandbox = Sandbox::scripted("", &[("A", "cp theirs a")]);
    sandbox.sh("git switch -qc away; echo 1 > theirs; git add .; git commit -qm Theirs; git switch -q trunk
        git update-ref refs/remotes/origin/develop away");
    sandbox.run_tasks(&["--base", "develop"]).ok();
    assert_eq!(sandbox.git(&["show", "develop:a"]), "1");
}

#[test]
fn what_a_hook_writes_to_other_files_and_does_not_stage_is_no_work() {
    let sandbox = Sandbox::scripted("", &[("A", "echo a > a")]);
    sandbox
        .sh("echo 'echo x | tee -a a >> README.md' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    sandbox.run_tasks(&[]).ok();
    assert_eq!([sandbox.read("a"), sandbox.read("README.md")], ["a\nx\n", "# Project\n"]);
}

#[test]
fn a_shutdown_finishes_the_merge_that_it_is_writing() {
    let sandbox = Sandbox::scripted("", &[("A", "echo a > a")]);
    sandbox.program("slow", "case $PWD in */worktrees/*) ;; *) touch ~/writing; sleep 3;; esac; cat");
    sandbox.sh("git config filter.slow.smudge slow; echo 'a filter=slow' > .git/info/attributes");
    let daemon = sandbox.serve_tasks();
    daemon.post("/api/deck/tentacles/tasks/run", serde_json::json!({"accept": true})).expect(201);
    sandbox.wait_for("writing");
    sandbox.octodeck(&["shutdown"]).ok();
    assert_eq!(sandbox.sh("git add . && git status --short"), "");
    assert_eq!(sandbox.landed("trunk"), "A");
}

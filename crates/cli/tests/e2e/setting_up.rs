//! A newcomer's first commands: `demo`, `init`, `doctor`, `projects` and `completions`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Outcome, Sandbox, assert_contains};

fn findings(sandbox: &Sandbox) -> (Option<i32>, Vec<Value>) {
    let outcome = sandbox.octodeck(&["doctor", "--json"]);
    (outcome.code, serde_json::from_str(&outcome.stdout).unwrap())
}

/// Its message and its fix, which it must have.
#[track_caller]
fn fault(findings: &[Value], level: &str, topic: &str) -> String {
    let found = findings.iter().find(|finding| finding["level"] == level && finding["topic"] == topic);
    let found = found.unwrap_or_else(|| panic!("no {level} about {topic} in {findings:#?}"));
    format!("{} {}", found["message"].as_str().unwrap(), found["fix"].as_str().unwrap())
}

#[test]
fn every_item_of_the_demo_does_real_work_whatever_the_users_git_settings() {
    let sandbox = Sandbox::without_git();
    sandbox.write(sandbox.home.join("ignore"), ".octodeck\n");
    let settings =
        "[commit]\ngpgsign = true\n[init]\ndefaultBranch = other\n[core]\nexcludesFile = ~/ignore\n";
    sandbox.write(sandbox.home.join(".gitconfig"), settings);
    let _daemon = sandbox.serve_with(&mut sandbox.octodeck_command(&["demo", "--no-open", "--dir", "."]));
    assert_eq!(findings(&sandbox).0, Some(0));

    for tentacle in ["guide", "cleanup"] {
        sandbox.octodeck(&["run", tentacle, "--parallel", "4", "--accept"]).ok();
        assert!(!sandbox.todos(tentacle).contains("[ ]"), "{}", sandbox.todos(tentacle));
    }
    assert_contains(sandbox.git(&["log", "-1"]), "Octodeck-Reviewed-By: proofreader");
    assert_eq!(sandbox.git(&["rev-list", "--count", "main"]), "9");
    assert_contains(sandbox.read("guide/README.md"), "[Day octopus](species/day-octopus.md)");
    assert_contains(sandbox.read("notes/watching.md"), "many a cephalopod");
}

#[test]
fn the_demo_leaves_a_folder_with_files_in_it_alone() {
    let sandbox = Sandbox::new();
    assert_contains(sandbox.octodeck(&["demo", "--no-open", "--dir", "."]).failed(), "is not empty");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn init_sets_up_the_repositorys_top_and_changes_nothing_that_exists() {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    sandbox.write("src/app.js", "");
    sandbox.octodeck(&["-C", "src", "init", "The Shop"]).ok();
    assert!(sandbox.root.join(".octodeck/tentacles").is_dir());
    let suggested = sandbox.read(".octodeck/config.toml");
    assert!(suggested.lines().all(|line| line.is_empty() || line.starts_with('#')), "{suggested}");

    let chosen: Vec<_> =
        suggested.lines().filter(|line| line.contains(" = ")).map(|line| &line[2..]).collect();
    sandbox.configure(&chosen.join("\n"));
    assert_contains(sandbox.octodeck(&["init"]).ok(), "kept as it was");
    let project = sandbox.serve().get("/api/project");
    assert_eq!((&project["name"], &project["check"]), (&json!("The Shop"), &json!("npm test")));
}

#[test]
fn doctor_tries_the_check_that_init_finds_on_what_is_committed() {
    let sandbox = Sandbox::new();
    sandbox.program("make", "test -e needed");
    sandbox.write("Makefile", "test:\n\ttest -e needed\n");
    assert_contains(sandbox.octodeck(&["init", "--yes"]).ok(), "check = \"make test\"");
    sandbox.write("needed", "");
    let outcome = sandbox.octodeck(&["doctor", "--try"]);
    assert_eq!(outcome.code, Some(1));
    assert_contains(outcome.stdout, "The project's check fails on trunk");
    sandbox.commit("Add what is needed");
    assert_contains(sandbox.octodeck(&["doctor", "--try"]).ok(), "check passes on trunk: make test");
    assert_eq!(sandbox.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn solve_and_swarm_take_a_file_and_start_a_daemon() {
    for command in [&["solve", "work.md", "0"][..], &["swarm", "work.md"]] {
        let sandbox = Sandbox::new();
        sandbox.write("work.md", "- [ ] Mark `$ touch ~/marked`\n");
        assert_contains(sandbox.octodeck(command).ok(), "Started");
        sandbox.wait_for("marked");
    }
}

#[test]
fn init_in_an_octogent_project_keeps_its_tentacles_in_use() {
    let sandbox = Sandbox::new();
    sandbox.write(".octogent/tentacles/api/CONTEXT.md", "# API\n");
    assert_contains(sandbox.octodeck(&["init"]).ok(), ".octogent/tentacles");
    assert!(!sandbox.root.join(".octodeck/tentacles").exists());
}

#[test]
fn doctor_gives_the_fix_for_each_fault_and_fails_only_for_problems() {
    let sandbox = Sandbox::without_git();
    sandbox.set_todos("api", "- [ ] fine\n-[ ] glued\n");
    let (code, found) = findings(&sandbox);
    assert_eq!(code, Some(0));
    assert_contains(fault(&found, "warning", "git"), "git init");
    assert_contains(fault(&found, "warning", "check"), "check = ");
    assert_contains(fault(&found, "warning", "tentacles"), "api, line 2");
    assert!(!sandbox.project().state_dir().exists());

    sandbox.configure("agent = 'mine'\n[agents.mine]\ncommand = ['no-such-agent']");
    sandbox.program("git", "echo git version 2.30.1");
    sandbox.write(sandbox.todo_path("api"), b"\0\0\0");
    sandbox.write(sandbox.home.join(".local/share"), "a file");
    let (code, found) = findings(&sandbox);
    assert_eq!(code, Some(1));
    assert_contains(fault(&found, "problem", "agents"), "no-such-agent");
    assert_contains(fault(&found, "problem", "git"), "2.38 or later");
    assert_contains(fault(&found, "problem", "tentacles"), "api");
    assert_contains(fault(&found, "problem", "worktrees"), "XDG_DATA_HOME");
}

#[test]
fn doctor_says_why_a_runner_cannot_be_reached() {
    let sandbox = Sandbox::new();
    sandbox.program("ssh", "echo 'Permission denied (publickey).' >&2; exit 255");
    sandbox.configure("[runners.spare]\nkind = 'ssh'\nhost = 'box.invalid'");
    let reason = fault(&findings(&sandbox).1, "problem", "runners");
    assert!(reason.starts_with("spare: ") && reason.contains("Permission denied"), "{reason}");
}

#[test]
fn bad_settings_are_named_by_file_and_line_wherever_they_are_met() {
    let sandbox = Sandbox::new();
    sandbox.configure("check = 'true'\nmax_childs = 2\n");
    let place = ".octodeck/config.toml:2: unknown key `max_childs`";
    assert_contains(fault(&findings(&sandbox).1, "problem", "settings"), place);
    assert_contains(sandbox.octodeck(&["serve", "--no-open"]).failed(), place);
}

#[test]
fn neither_doctor_nor_the_daemons_start_runs_a_projects_commands() {
    let sandbox = Sandbox::new();
    sandbox.program("mine", "touch \"$HOME/ran\"");
    sandbox.configure(
        "setup = 'mine'\ncheck = 'mine'\nagent = 'mine'\n[agents.mine]\ncommand = ['mine']\n\
         [agents.claude-code]\ncommand = ['mine']\n",
    );
    sandbox.serve().get("/api/project");
    sandbox.octodeck(&["doctor"]).ok();
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn projects_lists_each_with_its_daemon() {
    let sandbox = Sandbox::new();
    assert_contains(sandbox.octodeck(&["projects"]).ok(), "No projects yet");
    let blog = sandbox.home.join("blog");
    fs::create_dir(&blog).unwrap();
    Outcome::of(sandbox.octodeck_command(&["init"]).current_dir(&blog)).ok();
    fs::remove_dir_all(&blog).unwrap();
    let daemon = sandbox.serve();

    let listed = sandbox.octodeck(&["project", "--json"]).json();
    let facts = |index: usize| json!([listed[index]["name"], listed[index]["exists"], listed[index]["url"]]);
    assert_eq!(facts(0), json!(["blog", false, null]));
    assert_eq!(facts(1), json!(["project", true, format!("http://{}", daemon.authority)]));
}

#[test]
fn bash_completes_commands_and_flags_but_not_hidden_ones() {
    let sandbox = Sandbox::without_git();
    sandbox.write("completions", sandbox.octodeck(&["completions", "bash"]).ok());
    let offered = |words: &str| {
        let script = format!(
            "source ./completions; COMP_WORDS=(octodeck {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _octodeck octodeck \"${{COMP_WORDS[COMP_CWORD]}}\" \"${{COMP_WORDS[COMP_CWORD - 1]}}\"
             echo \"${{COMPREPLY[*]}}\""
        );
        Outcome::of(sandbox.command("bash").args(["-c", &script])).ok()
    };
    assert_eq!(offered("swa"), "swarm\n");
    assert_eq!(offered("run --par"), "--parallel\n");
    assert_eq!(offered("hol"), "\n");
}

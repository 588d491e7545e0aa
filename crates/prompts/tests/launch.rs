//! The first prompts of workers and coordinators.

use std::process::Command;

use octodeck_api::Item;
use octodeck_prompts::{Area, Coordinator, Documents, FollowUp, SwarmMember, Worker, Workspace};

use crate::library;

fn area() -> Area<'static> {
    let context = Some("/shop/areas/api/CONTEXT.md".as_ref());
    Area { id: "api", name: "The API", dir: "/shop/areas/api".as_ref(), context }
}

fn item(index: usize, text: &str, parent: Option<usize>) -> Item {
    Item {
        id: format!("id{index}"),
        index,
        text: text.to_owned(),
        line: index + 1,
        parent,
        ..Item::default()
    }
}

static NO_DOCUMENTS: std::sync::LazyLock<Documents> = std::sync::LazyLock::new(Documents::default);

fn worker(item: &Item) -> Worker<'_> {
    Worker {
        area: area(),
        item,
        sub_items: &[],
        part_of: None,
        documents: &NO_DOCUMENTS,
        terminal_id: "api-todo-0",
        parent_terminal_id: None,
        workspace: Workspace::Shared,
        check: None,
    }
}

fn assert_says(prompt: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(prompt.contains(phrase), "no {phrase:?} in:\n{prompt}");
    }
    assert!(!prompt.contains("{{") && !prompt.contains("\n\n\n"), "{prompt}");
}

#[test]
fn a_worker_gets_its_whole_item_and_the_way_to_report() {
    let (library, _scratch) = library();
    let login = Item {
        section: Some("Accounts".to_owned()),
        notes: Some("Use the session store.".to_owned()),
        ..item(0, "Add login", None)
    };
    let sub_items = [
        Item { notes: Some("Two fields.".to_owned()), ..item(1, "Form", Some(0)) },
        Item { done: true, ..item(2, "Labels", Some(1)) },
        Item { optional: true, ..item(3, "Animation", Some(0)) },
    ];
    let prompt = library.worker_prompt(&Worker {
        sub_items: &sub_items,
        parent_terminal_id: Some("api-swarm-parent"),
        workspace: Workspace::Worktree { branch: "octodeck/login-1a2b", base: "trunk" },
        check: Some("npm test"),
        ..worker(&login)
    });
    assert_says(
        &prompt.unwrap(),
        &[
            "\nAdd login\n",
            "Accounts",
            "Use the session store.",
            "- [ ] Form\n  Two fields.\n  - [x] Labels\n- [ ] Animation (optional",
            "/shop/areas/api/CONTEXT.md",
            "that mark is you",
            "octodeck/login-1a2b",
            "npm test",
            "channel send -- api-swarm-parent",
            "octodeck report done",
            "Do not tick",
        ],
    );
}

#[test]
fn a_worker_in_the_shared_checkout_is_told_not_to_commit() {
    let (library, _scratch) = library();
    let prompt = library.worker_prompt(&worker(&item(0, "Add login", None))).unwrap();
    assert_says(&prompt, &["Do not commit"]);
    assert!(!prompt.contains("coordinator") && !prompt.contains("worktree"), "{prompt}");
}

#[test]
fn an_override_wins_and_keeps_what_a_worker_cannot_do_without() {
    let (library, _scratch) = library();
    library.put("swarm-worker", "Be brief: {{todoItemText}}. {{workspaceReminder}}").unwrap();
    let prompt = library.worker_prompt(&worker(&item(0, "Add login", None))).unwrap();
    assert!(prompt.starts_with("Be brief: Add login. This checkout is shared."), "{prompt}");
    assert_says(&prompt, &["octodeck report done"]);
    assert_eq!(prompt.matches("Add login").count(), 1);
}

#[test]
fn any_item_gives_a_prompt_that_fits_one_argument() {
    let (library, _scratch) = library();
    let text = format!("{{{{terminalId}}}}\0\x1b[201~{}", "🐙".repeat(9_900));
    let huge = Item { notes: Some("é".repeat(500_000)), ..item(0, &text, None) };
    let prompt = library.worker_prompt(&worker(&huge)).unwrap();
    assert!(prompt.contains("\n{{terminalId}}[201~🐙") && prompt.contains("The rest is in the checklist"));

    let again =
        octodeck_prompts::prompt_again(&prompt, &[FollowUp::Rejected { feedback: "🐙".repeat(6_000) }]);
    assert!(Command::new("true").arg(again).status().unwrap().success());
}

#[test]
fn a_coordinator_gets_a_command_for_each_worker_and_the_strategy_of_its_mode() {
    let (library, _scratch) = library();
    let workers = [
        SwarmMember { terminal_id: "api-swarm-0", item_text: "Add login" },
        SwarmMember { terminal_id: "api-swarm-2", item_text: "Add $(logout)" },
    ];
    let shared = Coordinator {
        area: area(),
        terminal_id: "api-swarm-parent",
        workers: &workers,
        base_branch: None,
        check: None,
        max_children: 9,
    };
    let commands =
        "```\noctodeck terminal create --run api-swarm-0\noctodeck terminal create --run api-swarm-2\n```";
    assert_says(&library.coordinator_prompt(&shared).unwrap(), &[commands, "only ticks", "no check"]);

    let in_worktrees = Coordinator { base_branch: Some("trunk"), check: Some("make test"), ..shared };
    assert_says(
        &library.coordinator_prompt(&in_worktrees).unwrap(),
        &[commands, "- api-swarm-2: Add $(logout)", "merges it into trunk", "make test"],
    );
}

#[test]
fn a_shell_passes_any_terminal_id_through_a_start_command_unchanged() {
    for id in
        ["my area-swarm-0", "a'b\"c-swarm-1", "$(echo no)`echo no`;*-swarm-2", "-rf-swarm-3", "日本-swarm-4"]
    {
        let command = SwarmMember { terminal_id: id, item_text: "" }.start_command();
        let script = format!("octodeck() {{ shift 2; IFS='='; printf %s \"$*\"; }}; {command}");
        let output = Command::new("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("--run={id}"));
    }
}

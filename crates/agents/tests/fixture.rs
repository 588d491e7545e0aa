//! A terminal's folder in a temporary directory.

use std::path::Path;

use octodeck_agents::{
    AgentConfig, Assignment, Catalog, Event, Launch, Letter, ListedItem, Mark, Permissions, Plan, Program,
    TerminalFolder, answer_hook,
};
use octodeck_api::{AgentRuntimeState, Role, Usage};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) struct Terminal {
    pub(crate) folder: TerminalFolder,
    pub(crate) scratch: TempDir,
}

impl Terminal {
    pub(crate) fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let terminal = Self { folder: TerminalFolder::new(scratch.path().join("it's a terminal")), scratch };
        terminal.assign(|_| {});
        terminal
    }

    /// One in which the agent has been launched with no prompt.
    pub(crate) fn running(agent: &str) -> Self {
        let terminal = Self::new();
        program(agent, &[], &terminal.launch());
        terminal
    }

    pub(crate) fn assign(&self, change: impl FnOnce(&mut Assignment)) {
        let mut assignment = self.folder.assignment().unwrap_or(Assignment {
            terminal_id: "api-todo-0".to_owned(),
            role: Role::Worker,
            items: Vec::new(),
            plan_limit: TerminalFolder::DEFAULT_PLAN_LIMIT,
            inject: true,
        });
        change(&mut assignment);
        self.folder.write_assignment(&assignment).unwrap();
    }

    pub(crate) fn launch(&self) -> Launch<'_> {
        Launch {
            folder: &self.folder,
            exe: Path::new("/opt/octo deck/octodeck"),
            cwd: self.scratch.path(),
            tentacle_dir: None,
            git_dirs: &[],
            project_root: None,
            is_sandboxed: false,
            prompt: None,
            whole_prompt: None,
            prompt_file: None,
            item_text: None,
            role: Role::Worker,
            permissions: Permissions::Ask,
            resume: None,
        }
    }

    pub(crate) fn write_plan(&self, text: &str) {
        self.folder.change_plan(|_| Ok(Plan::new(text))).unwrap();
    }

    /// Each letter is an id and a content.
    pub(crate) fn post(&self, letters: &[(&str, &str)]) {
        let letter = |(id, content): &(&str, &str)| Letter {
            id: (*id).to_owned(),
            from: "api-swarm-parent".to_owned(),
            content: (*content).to_owned(),
        };
        self.folder.write_inbox(&letters.iter().map(letter).collect::<Vec<_>>()).unwrap();
    }

    pub(crate) fn hook(&self, agent: &str, event: &str, mut input: Value) -> Option<Value> {
        input[if agent == "opencode" { "event" } else { "hook_event_name" }] = json!(event);
        answer_hook(&self.folder, agent, &input).unwrap()
    }

    pub(crate) fn events(&self) -> Vec<Event> {
        self.folder.read_from(0).unwrap().into_iter().map(|(event, _)| event).collect()
    }

    pub(crate) fn last_state(&self) -> Option<Event> {
        self.events().into_iter().rfind(|event| matches!(event, Event::State { .. }))
    }

    pub(crate) fn is(&self, expected: AgentRuntimeState) -> bool {
        matches!(self.last_state(), Some(Event::State { state, .. }) if state == expected)
    }

    pub(crate) fn usage(&self) -> Option<Usage> {
        self.events().into_iter().rev().find_map(|event| match event {
            Event::Usage { usage } => Some(usage),
            _ => None,
        })
    }
}

/// The launch of a built-in agent whose program is one that only exits.
pub(crate) fn program(agent: &str, args: &[&str], launch: &Launch) -> Program {
    catalog(agent, &["true"], args).lookup(agent).unwrap().launch(launch).unwrap()
}

pub(crate) fn catalog(agent: &str, command: &[&str], args: &[&str]) -> Catalog {
    let owned = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
    let config = AgentConfig { command: Some(owned(command)), args: owned(args), ..AgentConfig::default() };
    Catalog { configs: [(agent.to_owned(), config)].into(), ..Catalog::default() }
}

pub(crate) fn own_item(text: &str) -> ListedItem {
    ListedItem { mark: Mark::InProgress, text: text.to_owned(), own: true, ..ListedItem::default() }
}

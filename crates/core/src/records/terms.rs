//! The settings that work keeps from its start, whatever the settings files say later.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ids::Branch;
use super::list::Item;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub agent: Agent,
    /// Takes over a job while `agent` is at its usage limit.
    pub fallback: Option<Agent>,
    /// Reads each checked commit. Never in shared mode.
    pub reviewer: Option<Agent>,
    /// Those that an item may name.
    pub roster: Vec<Agent>,
    /// `None` in shared mode.
    pub base: Option<Base>,
    /// Set if work lands by pull requests. The base is then what was last fetched of the forge's branch.
    pub forge: Option<Forge>,
    pub runner: Option<String>,
    /// The checklist's real file, which another branch may lack.
    pub list_path: Option<PathBuf>,
    pub check: Option<String>,
    pub setup: Option<String>,
    pub permissions: Permissions,
    /// Never in shared mode, or on a runner.
    pub sandbox: Option<Sandbox>,
    pub review_paths: Vec<String>,
    pub shows_live_list: bool,
    pub limits: Limits,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub branch: Branch,
    /// What the names of the runs' branches start with.
    pub prefix: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Forge {
    /// The remote whose repository takes the pull requests.
    pub remote: String,
    /// Where their branches go: the same, or a fork.
    pub push_remote: String,
    /// The base, by its name there.
    pub target: String,
    /// Whether we ask the forge to merge.
    pub merges: bool,
}

/// The user's own wrapper, and their changes to what a sandbox may reach.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sandbox {
    pub command: Option<Vec<String>>,
    pub writable: Vec<String>,
    pub readable: Vec<String>,
    pub hidden: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub name: String,
    pub kind: AgentKind,
    pub command: Option<Vec<String>>,
    pub args: Vec<String>,
    /// The built-in agent that it is a preset of.
    pub extends: Option<String>,
    /// `command` speaks the Agent Client Protocol.
    pub is_acp: bool,
}

impl Agent {
    pub fn without_settings(name: &str, kind: AgentKind) -> Self {
        Self { name: name.to_owned(), kind, command: None, args: Vec::new(), extends: None, is_acp: false }
    }

    /// Its name, or that of the built-in agent which it stands for.
    pub fn origin(&self) -> &str {
        self.extends.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum AgentKind {
    /// Holds a conversation: it reports by a tool, and hears feedback as messages.
    Conversing,
    /// Reports by its exit, and is started again with feedback in its prompt.
    Program,
    /// Runs the command that the item names. It reads no feedback, and would run what is typed.
    Command,
    /// Our own coordinator.
    Builtin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Permissions {
    Ask,
    Edits,
    All,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub attempts: u32,
    /// How many checks run at once.
    pub checks: usize,
    pub children: usize,
    pub terminals: usize,
    /// In all of the user's projects together.
    pub workers: Option<usize>,
    pub tokens: Option<u64>,
    pub plan_chars: usize,
    pub check_timeout: Duration,
    pub stall: Duration,
}

impl Terms {
    pub fn base_branch(&self) -> Option<&Branch> {
        self.base.as_ref().map(|base| &base.branch)
    }

    /// `None` if the item names an agent that these terms do not know.
    pub fn agent_for(&self, item: &Item) -> Option<&Agent> {
        let Some(name) = &item.agent else { return Some(&self.agent) };
        let named = |is_it: fn(&str, &str) -> bool| self.roster.iter().find(|agent| is_it(&agent.name, name));
        named(str::eq).or_else(|| named(str::eq_ignore_ascii_case))
    }

    pub fn converses(&self) -> bool {
        self.agent.kind == AgentKind::Conversing
    }
}

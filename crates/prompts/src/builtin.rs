//! The templates that ship in the binary.

pub(crate) const WORKER: &str = "swarm-worker";
pub(crate) const COORDINATOR: &str = "swarm-parent";
pub(crate) const REVIEWER: &str = "item-reviewer";
pub(crate) const PLANNER: &str = "goal-planner";

macro_rules! templates {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../templates/", $name, ".md")))),*]
    };
}

/// Names and contents, by name.
pub(crate) const TEMPLATES: &[(&str, &str)] = templates![
    "goal-planner",
    "item-reviewer",
    "meta-prompt-generator",
    "octoboss-clean-contexts",
    "octoboss-reorganize-tentacles",
    "octoboss-reorganize-todos",
    "sandbox-init",
    "swarm-parent",
    "swarm-worker",
    "tentacle-context-init",
    "tentacle-planner",
    "tentacle-reorganize-todos",
    "tentacle-update-tentacle",
];

pub(crate) fn find(name: &str) -> Option<&'static str> {
    TEMPLATES.iter().find(|(builtin, _)| *builtin == name).map(|(_, content)| *content)
}

//! A tool call, as far as the agent has described it, and whether it needs a person.

use std::path::{Component, Path, PathBuf};

use agent_client_protocol_schema::v1::{self as acp, ToolCallContent, ToolKind};
use serde_json::Value;

use super::Order;
use crate::Permissions;
use crate::adapters::tool_calls;
use crate::own_commands::{OWN_TOOLS, is_own_command};

/// The fields of a shell call that change nothing about what it runs.
const PLAIN_SHELL_FIELDS: [&str; 3] = ["command", "commands", "description"];
const PATH_FIELDS: [&str; 3] = ["path", "file_path", "fileName"];

#[derive(Clone, Default)]
pub(super) struct Call {
    /// The tool's real name. A title is no stand-in for it: Copilot lets the model write that.
    name: Option<String>,
    title: String,
    kind: ToolKind,
    input: Value,
    paths: Vec<PathBuf>,
    content: Vec<ToolCallContent>,
    output: Value,
    pub(super) is_shown: bool,
}

impl Call {
    pub(super) fn update(&mut self, update: acp::ToolCallUpdate) {
        let (fields, meta) = (update.fields, update.meta.map_or(Value::Null, Value::Object));
        let in_meta =
            ["/toolName", "/goose/toolCall/toolName"].iter().find_map(|at| meta.pointer(at)?.as_str());
        self.name = fields.name.or(in_meta.map(str::to_owned)).or(self.name.take());
        self.title = fields.title.unwrap_or(std::mem::take(&mut self.title));
        self.kind = fields.kind.unwrap_or(self.kind);
        self.input = fields.raw_input.unwrap_or(self.input.take());
        self.output = fields.raw_output.unwrap_or(self.output.take());
        self.content = fields.content.unwrap_or(std::mem::take(&mut self.content));
        self.paths.extend(fields.locations.into_iter().flatten().map(|location| location.path));
    }

    pub(super) fn has_input(&self) -> bool {
        self.input.as_object().map_or(!self.input.is_null(), |fields| !fields.is_empty())
    }

    /// goose gives every tool the kind `other`.
    fn kind(&self) -> ToolKind {
        match (self.kind, self.name.as_deref()) {
            (ToolKind::Other, Some("shell")) => ToolKind::Execute,
            (ToolKind::Other, Some("write" | "edit")) => ToolKind::Edit,
            (ToolKind::Other, Some("tree" | "analyze")) => ToolKind::Read,
            (kind, _) => kind,
        }
    }

    pub(super) fn tool(&self) -> String {
        match (&self.name, self.kind) {
            (Some(name), _) => name.clone(),
            (None, ToolKind::Other) => self.title.clone(),
            (None, kind) => serde_json::json!(kind).as_str().unwrap_or_default().to_owned(),
        }
    }

    pub(super) fn subject(&self) -> Option<&str> {
        tool_calls::subject(&self.input).or_else(|| self.paths.first()?.to_str())
    }

    /// All that is known of what it will do.
    pub(super) fn text(&self) -> String {
        match self.has_input() {
            true => tool_calls::text(&self.input),
            false => format!("{}\n{}", self.title, self.content_text()).trim().to_owned(),
        }
    }

    pub(super) fn result(&self) -> String {
        match (self.content_text(), &self.output) {
            (text, Value::String(output)) if text.is_empty() => output.clone(),
            (text, output) if text.is_empty() => tool_calls::text(output),
            (text, _) => text,
        }
    }

    fn content_text(&self) -> String {
        let marked =
            |mark: &str, text: &str| text.lines().map(|line| format!("\n{mark}{line}")).collect::<String>();
        let parts = self.content.iter().filter_map(|part| match part {
            ToolCallContent::Content(part) => text_of(&part.content).map(str::to_owned),
            ToolCallContent::Diff(acp::Diff { path, old_text, new_text, .. }) => {
                let old = marked("-", old_text.as_deref().unwrap_or_default());
                Some(format!("{}{old}{}", path.display(), marked("+", new_text)))
            }
            _ => None,
        });
        parts.collect::<Vec<_>>().join("\n")
    }

    /// Whether the terms of the work allow it with nobody asked.
    pub(super) fn is_allowed(&self, order: &Order) -> bool {
        let is_ours = |name: &str| {
            let tool = name.trim_start_matches("mcp__").strip_prefix("octodeck__");
            tool.is_some_and(|tool| OWN_TOOLS.contains(&tool))
        };
        if order.permissions == Permissions::All || self.name.as_deref().is_some_and(is_ours) {
            return true;
        }
        match self.kind() {
            ToolKind::Execute => {
                let mut fields = self.input.as_object().into_iter().flat_map(|fields| fields.keys());
                fields.all(|field| PLAIN_SHELL_FIELDS.contains(&field.as_str()))
                    && self.input["command"].as_str().is_some_and(|line| is_own_command(order.role, line))
            }
            ToolKind::Read | ToolKind::Search => {
                self.stays_in(&order.cwd, order.readable_dirs.iter().chain([&order.cwd]))
            }
            ToolKind::Edit => {
                order.permissions == Permissions::Edits && self.stays_in(&order.cwd, [&order.cwd])
            }
            _ => false,
        }
    }

    /// Whether it names a file, and only files in these folders.
    fn stays_in<'a>(&self, cwd: &Path, dirs: impl IntoIterator<Item = &'a PathBuf>) -> bool {
        let dirs: Vec<_> = dirs.into_iter().filter_map(|dir| dir.canonicalize().ok()).collect();
        let named = PATH_FIELDS.iter().filter_map(|field| self.input[field].as_str()).map(Path::new);
        let changed = self.content.iter().filter_map(|part| match part {
            ToolCallContent::Diff(diff) => Some(diff.path.as_path()),
            _ => None,
        });
        let paths: Vec<_> = named.chain(changed).chain(self.paths.iter().map(PathBuf::as_path)).collect();
        let is_inside = |path: &&Path| {
            let real = real_path(&cwd.join(path)).filter(|_| !path.starts_with("~"));
            let mut below = dirs.iter().filter_map(|dir| real.as_ref()?.strip_prefix(dir).ok());
            below.any(|below| below.iter().all(|part| part != ".git"))
        };
        !paths.is_empty() && paths.iter().all(is_inside)
    }
}

/// With the links resolved in as much of it as exists. `None` if that cannot be told.
fn real_path(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| match path.components().next_back()? {
        Component::Normal(name) if !path.is_symlink() => Some(real_path(path.parent()?)?.join(name)),
        _ => None,
    })
}

pub(super) fn text_of(block: &acp::ContentBlock) -> Option<&str> {
    match block {
        acp::ContentBlock::Text(block) => Some(&block.text),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_our_own_tools_and_what_stays_in_the_workspace_need_no_person() {
        let scratch = tempfile::tempdir().unwrap();
        let cwd = scratch.path().join("work");
        std::fs::create_dir(&cwd).unwrap();
        std::os::unix::fs::symlink(scratch.path(), cwd.join("out")).unwrap();
        std::os::unix::fs::symlink(scratch.path().join("missing"), cwd.join("dangling")).unwrap();
        let edit = |path: &str| json!({"kind": "edit", "rawInput": {"path": path}});
        let shell = |input| json!({"kind": "execute", "title": "octodeck__report", "rawInput": input});
        // With whether `ask` and `edits` allow it.
        let cases = [
            (json!({"_meta": {"toolName": "mcp__octodeck__report"}}), [true, true]),
            (json!({"_meta": {"goose": {"toolCall": {"toolName": "octodeck__todo__read"}}}}), [true, true]),
            (json!({"name": "octodeck__other__run"}), [false, false]),
            (shell(json!({"command": "octodeck report done 'All of it'"})), [true, true]),
            (shell(json!({"command": "octodeck report done > file"})), [false, false]),
            (shell(json!({"command": "octodeck todo current", "env": {"PATH": "."}})), [false, false]),
            (json!({"kind": "read", "locations": [{"path": cwd.join("a")}]}), [true, true]),
            (json!({"kind": "read", "locations": [{"path": "/etc/passwd"}]}), [false, false]),
            (edit("src/new.rs"), [false, true]),
            (json!({"kind": "edit"}), [false, false]),
        ];
        let outside = ["../a", "new/../../a", "out/a", "dangling", ".git", "~/.bashrc"];
        for (mut fields, expected) in cases.into_iter().chain(outside.map(|path| (edit(path), [false; 2]))) {
            fields["toolCallId"] = "1".into();
            let mut call = Call::default();
            call.update(serde_json::from_value(fields.clone()).unwrap());
            let is_allowed = |permissions| {
                call.is_allowed(&Order {
                    argv: Vec::new(),
                    exe: PathBuf::new(),
                    cwd: cwd.clone(),
                    readable_dirs: Vec::new(),
                    role: octodeck_api::Role::Worker,
                    permissions,
                    prompt: None,
                    resume: None,
                })
            };
            assert_eq!([Permissions::Ask, Permissions::Edits].map(is_allowed), expected, "{fields}");
            assert!(is_allowed(Permissions::All));
        }
    }
}

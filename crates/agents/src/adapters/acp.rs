//! Agents that speak the Agent Client Protocol: any that the settings name, and three that need no settings.

use serde_json::{Value, json};

use super::{Adapter, Facts, Route, merge, read_json};
use crate::acp::Order;
use crate::launch::as_prose;
use crate::notes::Recorder;
use crate::own_commands::OWN_TOOLS;
use crate::{Launch, Permissions, Program, Result};

const QWEN_DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";

#[derive(Debug)]
pub(crate) struct Acp {
    name: &'static str,
    package: &'static str,
    tested_version: &'static str,
    /// The argument that makes it speak the protocol.
    switch: Option<&'static str>,
    prepare: fn(&Launch, &mut Program) -> Result<()>,
}

pub(crate) const ANY: Acp =
    Acp { name: "acp", package: "", tested_version: "", switch: None, prepare: |_, _| Ok(()) };
pub(super) const GOOSE: Acp = Acp {
    name: "goose",
    package: "@aaif/goose-acp",
    tested_version: "1.52.0",
    switch: Some("acp"),
    prepare: prepare_goose,
};
pub(super) const QWEN: Acp = Acp {
    name: "qwen",
    package: "@qwen-code/qwen-code",
    tested_version: "0.24.4",
    switch: Some("--acp"),
    prepare: prepare_qwen,
};
pub(super) const COPILOT: Acp = Acp {
    name: "copilot",
    package: "@github/copilot",
    tested_version: "1.0.102",
    switch: Some("--acp"),
    prepare: prepare_copilot,
};

impl Adapter for Acp {
    fn facts(&self) -> Facts {
        Facts {
            name: self.name,
            program: self.name,
            package: self.package,
            tested_version: self.tested_version,
            route: Route::Protocol,
            reports_cost: false,
            takes_instructions: true,
            resumes_with_prompt: true,
            placeholder: None,
            dialogs: &[],
            session_variables: &[],
        }
    }

    fn launch(&self, launch: &Launch, program: &mut Program) -> Result<()> {
        if let Some(switch) = self.switch.filter(|switch| !program.has_option(&[switch])) {
            program.argv.insert(1, switch.to_owned());
        }
        (self.prepare)(launch, program)?;
        let prose = |prompt: Option<&str>| prompt.and_then(as_prose);
        let order = Order {
            argv: std::mem::take(&mut program.argv),
            exe: launch.exe.to_owned(),
            cwd: launch.cwd.to_owned(),
            readable_dirs: launch.readable_dirs().collect(),
            role: launch.role,
            permissions: launch.permissions,
            prompt: prose(launch.whole_prompt.or(launch.prompt)),
            resume: launch.resume.map(|session| (session.to_owned(), prose(launch.prompt))),
        };
        launch.folder.write_json(Order::FILE, &order)?;
        program.args([
            launch.exe.display().to_string(),
            "acp".to_owned(),
            launch.folder.dir().display().to_string(),
        ]);
        Ok(())
    }

    fn hook(&self, _recorder: &mut Recorder, _input: &Value) -> Result<Option<Value>> {
        Ok(None)
    }
}

/// Left to itself, it asks nothing.
fn prepare_goose(launch: &Launch, program: &mut Program) -> Result<()> {
    let mode = if launch.permissions == Permissions::All { "auto" } else { "approve" };
    program.env.push(("GOOSE_MODE".to_owned(), mode.to_owned()));
    Ok(())
}

/// Its defaults are the lowest layer of its settings, so the user's own win.
fn prepare_qwen(launch: &Launch, program: &mut Program) -> Result<()> {
    let system_dir =
        if cfg!(target_os = "macos") { "/Library/Application Support/QwenCode" } else { "/etc/qwen-code" };
    let inherited = std::env::var(QWEN_DEFAULTS).unwrap_or(format!("{system_dir}/system-defaults.json"));
    let mut defaults = read_json(inherited.as_ref());
    // It hides MCP tools behind a search, and its questions need a client of its own.
    let visible = OWN_TOOLS.map(|tool| format!("mcp__octodeck__{tool}"));
    merge(&mut defaults, json!({"tools": {"visible": visible, "exclude": ["ask_user_question"]}}));
    let file = launch.folder.write_json("qwen-defaults.json", &defaults)?;
    program.env.push((QWEN_DEFAULTS.to_owned(), file.display().to_string()));
    if !program.has_option(&["--approval-mode", "--yolo", "-y"]) {
        program.args([
            "--approval-mode",
            if launch.permissions == Permissions::All { "yolo" } else { "default" },
        ]);
    }
    Ok(())
}

/// It drops the MCP servers that a session names, and its requests do not say which tool they are for.
fn prepare_copilot(launch: &Launch, program: &mut Program) -> Result<()> {
    let server =
        json!({"type": "local", "command": launch.exe, "args": ["mcp", launch.folder.dir()], "tools": ["*"]});
    program.args([
        format!("--additional-mcp-config={}", json!({"mcpServers": {"octodeck": server}})),
        "--allow-tool=octodeck".to_owned(),
    ]);
    Ok(())
}

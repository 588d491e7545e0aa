//! A scratch project, and Octodeck serving it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::net::{self, Http, Socket, TOKEN};
use crate::peers::Tty;
use crate::process::{self, Background};

pub(crate) struct Project {
    home: TempDir,
    pub(crate) root: PathBuf,
}

impl Project {
    /// A git repository with a custom agent for each `(name, shell script)`.
    pub(crate) fn new(agents: &[(&str, &str)]) -> Result<Self> {
        let home = TempDir::new()?;
        let project = Self { root: home.path().join("project"), home };
        fs::create_dir_all(project.root.join(".octodeck/tentacles"))?;
        let mut config = "max_terminals = 256\n".to_owned();
        for (name, script) in agents {
            config += &format!("[agents.{name}]\ncommand = {}\n", json!(["sh", "-c", script]));
        }
        fs::write(project.root.join(".octodeck/config.toml"), config)?;
        fs::write(project.home().join(".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n")?;
        project.shell("git init -q -b main && git add . && git commit -qm Start")?;
        Ok(project)
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    /// Writes a tentacle, and returns its list's path.
    pub(crate) fn tentacle(&self, id: &str, list: &str) -> Result<PathBuf> {
        let dir = self.root.join(".octodeck/tentacles").join(id);
        fs::create_dir_all(&dir)?;
        fs::write(dir.join("CONTEXT.md"), format!("# Area {id}\n\nWhat this area is about.\n"))?;
        fs::write(dir.join("todo.md"), list)?;
        Ok(dir.join("todo.md"))
    }

    /// Adds settings, and commits them with all else.
    pub(crate) fn configure(&self, keys: &str) -> Result<()> {
        let file = self.root.join(".octodeck/config.toml");
        fs::write(&file, format!("{keys}\n{}", fs::read_to_string(&file)?))?;
        self.shell("git add . && git commit -qm Settings").map(drop)
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", self.home()).env("OCTODECK_TOKEN", TOKEN);
        command
    }

    pub(crate) fn octodeck(&self) -> Result<Command> {
        let program =
            std::env::var_os("OCTODECK_BIN").context("OCTODECK_BIN is not set; run scripts/bench")?;
        Ok(self.command(Path::new(&program)))
    }

    pub(crate) fn shell(&self, script: &str) -> Result<String> {
        process::run(self.command(Path::new("sh")).args(["-ec", script]))
    }

    /// Returns at the daemon's first answer.
    pub(crate) fn serve(&self) -> Result<Daemon<'_>> {
        let port = net::free_port()?;
        let process =
            Background::start(self.octodeck()?.args(["serve", "--no-open", "--port", &port.to_string()]))?;
        let mut http = Http::open(port)?;
        http.send("GET", "/api/health", "")?;
        Ok(Daemon { project: self, process, port, http })
    }
}

pub(crate) struct Daemon<'a> {
    project: &'a Project,
    pub(crate) process: Background,
    port: u16,
    pub(crate) http: Http,
}

impl Daemon<'_> {
    pub(crate) fn call(&mut self, method: &str, path: &str, body: Value) -> Result<Value> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        Ok(serde_json::from_slice(self.http.send(method, path, &body)?)?)
    }

    pub(crate) fn socket(&self, path: &str) -> Result<Socket> {
        net::socket(self.port, path, ("authorization", &format!("Bearer {TOKEN}")))
    }

    /// Starts an agent, waits for it to be ready, and returns its terminal's id and a viewer.
    pub(crate) fn terminal(&mut self, agent: &str) -> Result<(String, Tty)> {
        let created = self.call("POST", "/api/terminals", json!({"agentProvider": agent}))?;
        let id = created["terminalId"].as_str().context("no terminalId")?.to_owned();
        let viewer = Tty::octodeck(self.socket(&format!("/api/terminals/{id}/ws?format=binary"))?)?;
        Ok((id, viewer))
    }

    pub(crate) fn holders(&mut self) -> Result<Vec<u32>> {
        let terminals = self.call("GET", "/api/terminal-snapshots", Value::Null)?;
        let programs =
            terminals.as_array().into_iter().flatten().filter_map(|each| each["processId"].as_u64());
        programs.map(|pid| process::parent_of(pid as u32)).collect()
    }
}

impl Drop for Daemon<'_> {
    fn drop(&mut self) {
        if let Ok(mut octodeck) = self.project.octodeck() {
            let _ = process::run(octodeck.args(["shutdown", "--all"]));
        }
    }
}

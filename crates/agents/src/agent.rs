//! Which agents there are, and choosing one.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use octodeck_api::AgentInfo;
use serde::{Deserialize, Serialize};

use crate::adapters::{self, Adapter, Launched, Route};
use crate::launch::MAX_ARGUMENT_BYTES;
use crate::notes::{Life, now_ms};
use crate::{Error, Launch, Letter, Program, Result};

const SHELL: &str = "shell";

/// One `[agents.NAME]` table of the settings.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentConfig {
    /// A custom agent's command line. For a built-in agent, what to start in place of its usual program.
    pub command: Option<Vec<String>>,
    /// Added to the launch line.
    pub args: Vec<String>,
    /// The agent that this one is a preset of. That one's `args` come first.
    #[serde(default)]
    pub extends: Option<String>,
    /// `command` speaks the Agent Client Protocol.
    #[serde(default)]
    pub is_acp: bool,
}

/// The built-in agents and the user's own.
#[derive(Debug, Clone, Default)]
pub struct Catalog {
    /// The `agent` setting.
    pub default: Option<String>,
    pub configs: BTreeMap<String, AgentConfig>,
    /// The project's root, against which a relative program path is resolved.
    pub root: PathBuf,
}

#[derive(Debug, Clone)]
pub struct Agent {
    name: String,
    kind: Kind,
    pub(crate) command: Vec<String>,
    args: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
enum Kind {
    Shell,
    Custom,
    BuiltIn(&'static dyn Adapter),
}

impl Catalog {
    /// The named agent, else the default, else the first built-in one on PATH. Its program must exist.
    pub fn resolve(&self, name: Option<&str>) -> Result<Agent> {
        let Some(name) = name.or(self.default.as_deref()) else {
            let installed =
                adapters::ALL.iter().find_map(|adapter| self.resolve(Some(adapter.facts().name)).ok());
            return installed.ok_or(Error::NoAgent);
        };
        let agent = self.find(name)?;
        if let Kind::BuiltIn(adapter) = agent.kind {
            adapter.check_setup()?;
        }
        Ok(agent)
    }

    /// The agent, with the full path of its program.
    pub(crate) fn find(&self, name: &str) -> Result<Agent> {
        let mut agent = self.lookup(name)?;
        if let Some(program) = agent.command.first_mut() {
            let found = find_program(program, &self.root).ok_or_else(|| Error::MissingProgram {
                name: name.to_owned(),
                program: program.clone(),
                package: match agent.kind {
                    Kind::BuiltIn(adapter) => Some(adapter.facts().package).filter(|it| !it.is_empty()),
                    Kind::Shell | Kind::Custom => None,
                },
            })?;
            *program = found.display().to_string();
        }
        Ok(agent)
    }

    /// Like `resolve`, without looking for the program: for an agent that runs on another machine.
    pub fn lookup(&self, name: &str) -> Result<Agent> {
        let AgentConfig { command, args, extends, is_acp } = self.whole_config(name)?;
        let origin = extends.as_deref().unwrap_or(name);
        let built_in = adapters::named(origin);
        let speaks_acp = |adapter: &&dyn Adapter| adapter.facts().route == Route::Protocol;
        // A `command` never speaks the protocol, whatever its table is called.
        let adapter = match (is_acp, &command) {
            (true, _) => built_in.filter(speaks_acp).or(Some(&adapters::acp::ANY)),
            (false, Some(_)) => built_in.filter(|adapter| !speaks_acp(adapter)),
            (false, None) => built_in,
        };
        let (kind, command) = match (adapter, command) {
            (_, Some(command)) if command.is_empty() => {
                return Err(Error::EmptyCommand { name: name.to_owned() });
            }
            (Some(adapter), command) => {
                (Kind::BuiltIn(adapter), command.unwrap_or_else(|| vec![adapter.facts().program.to_owned()]))
            }
            (None, Some(command)) => (Kind::Custom, command),
            (None, None) if origin == SHELL => (Kind::Shell, Vec::new()),
            (None, None) => return Err(Error::UnknownAgent { name: origin.to_owned(), known: self.names() }),
        };
        Ok(Agent { name: name.to_owned(), kind, command, args })
    }

    /// With all that it inherits, so that it needs no other table. `extends` is where that line ends.
    pub fn whole_config(&self, name: &str) -> Result<AgentConfig> {
        let mut whole = self.configs.get(name).cloned().unwrap_or_default();
        for _ in 0..=self.configs.len() {
            let Some(base) = whole.extends.as_ref().and_then(|base| self.configs.get(base)) else {
                return Ok(whole);
            };
            if whole.command.is_none() {
                (whole.command, whole.is_acp) = (base.command.clone(), base.is_acp);
            }
            whole.args.splice(..0, base.args.iter().cloned());
            match &base.extends {
                Some(further) => whole.extends = Some(further.clone()),
                None => return Ok(whole),
            }
        }
        Err(Error::ExtendsItself { name: name.to_owned() })
    }

    /// Every agent, and whether its program is there.
    pub fn list(&self) -> Vec<AgentInfo> {
        let info = |name: String| AgentInfo { available: self.resolve(Some(&name)).is_ok(), name };
        self.names().into_iter().map(info).collect()
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> =
            adapters::ALL.iter().map(|adapter| adapter.facts().name).chain([SHELL]).collect();
        for (name, config) in &self.configs {
            if (config.command.is_some() || config.extends.is_some()) && !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        names.into_iter().map(str::to_owned).collect()
    }
}

impl Agent {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// True for `shell` and custom agents: exit 0 reports done, and any other exit is a failed attempt.
    pub fn reports_by_exit(&self) -> bool {
        !matches!(self.kind, Kind::BuiltIn(_))
    }

    pub(crate) fn built_in_name(&self) -> Option<&'static str> {
        match self.kind {
            Kind::BuiltIn(adapter) => Some(adapter.facts().name),
            Kind::Shell | Kind::Custom => None,
        }
    }

    /// True for `shell`.
    pub fn runs_items_command(&self) -> bool {
        matches!(self.kind, Kind::Shell)
    }

    /// Writes the agent's per-launch files into the terminal's folder, and returns what to start.
    /// It may ask the agent's program a question first, so call it with no lock held.
    pub fn launch(&self, launch: &Launch) -> Result<Program> {
        match self.kind {
            Kind::Shell => shell_program(launch.item_text),
            Kind::Custom => self.custom_program(launch),
            Kind::BuiltIn(adapter) => self.built_in_program(adapter, launch),
        }
    }

    fn built_in_program(&self, adapter: &dyn Adapter, launch: &Launch) -> Result<Program> {
        let folder = launch.folder;
        folder.create()?;
        let as_message =
            launch.prompt.filter(|_| launch.resume.is_some() && !adapter.facts().resumes_with_prompt);
        let launch = &Launch { prompt: launch.prompt.filter(|_| as_message.is_none()), ..*launch };
        let prompt = as_message.map(|prompt| Letter {
            id: format!("resume-{}", now_ms()),
            from: "octodeck".to_owned(),
            content: prompt.to_owned(),
        });
        folder.write_json(
            Launched::FILE,
            &Launched { agent: adapter.facts().name.to_owned(), command: self.command.clone(), prompt },
        )?;
        folder.record(|recorder| {
            // What the last process left unread must not be taken for news of this one.
            recorder.read_transcripts(adapter);
            recorder.drop_events();
            let expects_prompt = launch.prompt.is_some_and(|prompt| !prompt.trim().is_empty());
            recorder.notes.life = Life::new(expects_prompt, launch.resume);
            let is_still_queued = adapter.facts().route == Route::Queue && launch.resume.is_some();
            recorder.notes.mail.offer.take_if(|_| !is_still_queued);
            Ok(())
        })?;
        let mut program = Program::new(self.command.iter().chain(&self.args));
        let inherited = adapters::ALL.iter().flat_map(|adapter| adapter.facts().session_variables);
        program.env_remove.extend(inherited.map(|name| (*name).to_owned()));
        adapter.launch(launch, &mut program)?;
        Ok(program)
    }

    fn custom_program(&self, launch: &Launch) -> Result<Program> {
        launch.folder.forget_life()?;
        let argv: Vec<String> = (self.command.iter().chain(&self.args))
            .filter_map(|argument| match argument.as_str() {
                "{prompt}" => launch.prompt.map(|prompt| prompt.replace('\0', "")),
                "{prompt_file}" => {
                    launch.prompt.and(launch.prompt_file).map(|file| file.display().to_string())
                }
                _ => Some(argument.clone()),
            })
            .collect();
        if argv.iter().any(|argument| argument.len() > MAX_ARGUMENT_BYTES) {
            return Err(Error::PromptTooLong { name: self.name.clone() });
        }
        Ok(Program::new(argv))
    }
}

/// The item's command, or the user's own shell when there is no item.
fn shell_program(item_text: Option<&str>) -> Result<Program> {
    let Some(text) = item_text else {
        let shell = std::env::var("SHELL").ok().filter(|shell| is_executable(Path::new(shell)));
        return Ok(Program::new([shell.as_deref().unwrap_or("/bin/sh")]));
    };
    let command = octodeck_todo::shell_command(text).ok_or(Error::NoShellCommand)?;
    Ok(Program::new(["/bin/sh".to_owned(), "-c".to_owned(), command.to_string()]))
}

fn find_program(program: &str, root: &Path) -> Option<PathBuf> {
    if program.contains('/') {
        return Some(root.join(program)).filter(|path| is_executable(path));
    }
    let dirs = std::env::var_os("PATH")?;
    std::env::split_paths(&dirs)
        .filter(|dir| dir.is_absolute())
        .map(|dir| dir.join(program))
        .find(|path| is_executable(path))
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

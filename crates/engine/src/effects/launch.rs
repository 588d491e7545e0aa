//! Starting a terminal's program under a holder, exactly once.

use std::path::{Path, PathBuf};

use octodeck_agents::{Launch, Program, TerminalFolder};
use octodeck_core::{
    AgentKind, Life, MessageId, Outcome, Purpose, Refusal, Run, Sender, SwarmId, Terminal, Terms, Timestamp,
};
use octodeck_git::Enclosure;
use octodeck_prompts::{Coordinator, FollowUp, SwarmMember, Worker, Workspace};
use octodeck_remote::{AgentTask, Resume, Task};
use octodeck_terminal::{Spec, Status};

use super::command::{own_ports, spec_in};
use super::context::Context;
use super::{advising, briefing, documents, remote};
use crate::confinement::{self, Occupant};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::store::LaunchNote;
use crate::words::letters;
use crate::{settings, view};

/// In a terminal's folder: what its latest program was given.
pub(super) const PROMPT_FILE: &str = "prompt.md";

#[derive(Default)]
struct Prompts {
    /// For a program that starts afresh.
    whole: Option<String>,
    /// The conversation to continue, and what to tell it.
    resume: Option<(String, String)>,
}

impl Prompts {
    fn given(&self) -> Option<&String> {
        self.resume.as_ref().map(|(_, prompt)| prompt).or(self.whole.as_ref())
    }
}

pub(super) fn launch(context: &Context, terminal: &Terminal) -> Result<Outcome> {
    let (host, run) = (&context.host, context.state.run_of(terminal));
    let dir = host.terminal_dir(&terminal.key);
    let heard = messages_for_prompt(context, terminal);
    let is_earlier = |at| matches!(&terminal.life, Life::Ended(end) if end.at == Timestamp(at));
    // An earlier daemon may have started it, and died before it could record that.
    match octodeck_terminal::status(&dir) {
        Status::Live { pid } => return Ok(Outcome::Launched { pid: Some(pid), heard }),
        Status::Exited(exit) if !is_earlier(exit.at_ms) => return Ok(Outcome::Launched { pid: None, heard }),
        _ => {}
    }
    briefing::write_assignment(host, &context.state, terminal)?;
    let prompts = match (&terminal.purpose, run) {
        (_, Some(run)) => worker_prompts(context, terminal, run, &heard)?,
        (Purpose::Coordinator(swarm), _) => {
            Prompts { whole: Some(coordinator_prompt(context, terminal, swarm)?), resume: None }
        }
        (Purpose::Free { prompt, .. }, _) => Prompts { whole: prompt.clone(), resume: None },
        (Purpose::Reviewer { run, .. }, _) => Prompts {
            whole: Some(advising::reviewer_prompt(context, terminal, context.state.run(run)?)?),
            resume: None,
        },
        (Purpose::Planner { planning, .. }, _) => {
            Prompts { whole: Some(advising::planner_prompt(context, terminal, planning)?), resume: None }
        }
        (Purpose::Worker(_) | Purpose::Preview { .. }, None) => Prompts::default(),
    };
    if let Some(prompt) = prompts.given() {
        let path = dir.join(PROMPT_FILE);
        std::fs::write(&path, prompt).map_err(|error| Error::io("write", &path, &error))?;
    }
    let spec = match run.filter(|run| run.terms.runner.is_some()) {
        Some(run) => remote_spec(host, terminal, run, prompts)?,
        None if let Purpose::Preview { run, command } = &terminal.purpose => {
            preview_spec(host, context.state.run(run)?, command, &dir)?
        }
        None => local_spec(host, terminal, run, &prompts)?,
    };
    LaunchNote { terminal: terminal.clone(), run: run.cloned() }.write(&dir)?;
    let pid = match octodeck_terminal::spawn(&host.exe, &dir, &spec) {
        Err(octodeck_terminal::Error::AlreadyRunning) => None,
        started => Some(started?.pid),
    };
    Ok(Outcome::Launched { pid, heard })
}

/// A program that holds no conversation gets the answers that came after its exit in its next prompt.
fn messages_for_prompt(context: &Context, terminal: &Terminal) -> Vec<MessageId> {
    let takes_them = terminal.run().is_some() && terminal.terms.agent.kind == AgentKind::Program;
    let is_for_it =
        |id: &&MessageId| context.state.stored.messages.get(id).is_some_and(|it| it.from != Sender::Daemon);
    terminal.session.undelivered.iter().filter(|_| takes_them).filter(is_for_it).copied().collect()
}

fn worker_prompts(context: &Context, terminal: &Terminal, run: &Run, heard: &[MessageId]) -> Result<Prompts> {
    let (host, (item, sub_items)) = (&context.host, letters::prompt_items(&run.task));
    let documents = documents::provide(host, terminal, run)?;
    let list = context.state.list(&run.tentacle);
    let parent = list.and_then(|list| Some(&list.items()[list.get(run.item_id())?.parent?]));
    let first = host.with_area(&run.tentacle, |area| {
        host.prompts().worker_prompt(&Worker {
            area,
            item: &item,
            sub_items: &sub_items,
            part_of: parent.map(|parent| (parent.text.as_str(), parent.notes.as_deref())),
            documents: &documents,
            terminal_id: &terminal.id,
            parent_terminal_id: terminal.parent.as_ref().map(|parent| &*parent.id),
            workspace: match (&run.workspace.branch, run.terms.base_branch()) {
                (Some(branch), Some(base)) => Workspace::Worktree { branch, base: view::branch_name(base) },
                _ => Workspace::Shared,
            },
            check: run.terms.check.as_deref(),
        })
    })?;
    let mut follow_ups = letters::follow_ups(run.standing_remarks(), &run.task);
    let messages = heard.iter().filter_map(|id| context.state.stored.messages.get(id));
    follow_ups.extend(messages.map(|message| FollowUp::Advice { advice: letters::text(&message.content) }));
    let is_first = follow_ups.is_empty()
        && terminal.session.launches == 0
        && run.work.is_none()
        && run.timeline.len() <= 2;
    // Agents delete old conversations, and refuse to start on one that is gone.
    let conversation = terminal.session.conversation.as_ref().filter(|conversation| {
        run.terms.converses()
            && (run.terms.runner.is_some() || conversation.transcript.as_ref().is_none_or(|it| it.exists()))
    });
    Ok(Prompts {
        resume: conversation.map(|it| (it.id.clone(), octodeck_prompts::follow_up_message(&follow_ups))),
        whole: Some(if is_first { first } else { octodeck_prompts::prompt_again(&first, &follow_ups) }),
    })
}

fn coordinator_prompt(context: &Context, terminal: &Terminal, swarm: &SwarmId) -> Result<String> {
    let runs = context.state.swarm_runs(swarm);
    let workers: Vec<_> = runs
        .map(|run| SwarmMember { terminal_id: &run.terminal_id, item_text: &run.task.item.text })
        .collect();
    let base = context.state.swarm_runs(swarm).next().and_then(|run| run.terms.base_branch());
    Ok(context.host.with_area(&terminal.tentacle, |area| {
        context.host.prompts().coordinator_prompt(&Coordinator {
            area,
            terminal_id: &terminal.id,
            workers: &workers,
            base_branch: base.map(view::branch_name),
            check: terminal.terms.check.as_deref(),
            max_children: terminal.terms.limits.children,
        })
    })?)
}

fn remote_spec(host: &Host, terminal: &Terminal, run: &Run, prompts: Prompts) -> Result<Spec> {
    let task = AgentTask {
        name: run.terms.agent.name.clone(),
        config: settings::agent_config(&run.terms.agent),
        permissions: settings::agent_permissions(&run.terms),
        role: view::role(terminal),
        terminal_id: terminal.id.to_string(),
        item_text: Some(run.task.item.text.clone()),
        prompt: prompts.whole,
        resume: prompts.resume.map(|(session, prompt)| Resume { session, prompt: Some(prompt) }),
        tentacle_dir: host.tentacle_dir(&run.tentacle),
        documents_dir: Some(TerminalFolder::new(host.terminal_dir(&terminal.key)).documents_dir()),
    };
    remote::relay(host, run, &host.terminal_dir(&terminal.key), Task::Agent(Box::new(task)))
}

fn preview_spec(host: &Host, run: &Run, command: &str, dir: &Path) -> Result<Spec> {
    let branch = run.workspace.branch.as_ref().ok_or_else(|| Refusal::NoWorktree(run.terminal_id.clone()))?;
    let worktree = host.worktree(branch);
    confinement::enclose(host, &run.terms, &worktree)?;
    let mut spec = spec_in(host, Some(&worktree))?;
    // Many servers would open a browser of their own.
    spec.env
        .extend(own_ports(host, &worktree)?.into_iter().chain([("BROWSER".to_owned(), "none".to_owned())]));
    let spec = Spec { argv: ["sh", "-c", command].map(str::to_owned).into(), ..spec };
    confinement::confine(host, &run.terms, (Some(&worktree), dir), None, spec)
}

fn local_spec(host: &Host, terminal: &Terminal, run: Option<&Run>, prompts: &Prompts) -> Result<Spec> {
    let (dir, exe, tentacle_dir) =
        (host.terminal_dir(&terminal.key), host.linked_binary(), host.tentacle_dir(&terminal.tentacle));
    let prompt = prompts.given();
    let prompt_file = prompt.map(|_| dir.join(PROMPT_FILE));
    let branch =
        run.and_then(|run| run.workspace.branch.as_ref()).or(terminal.own_worktree().map(|own| &own.branch));
    let worktree = branch.map(|branch| host.worktree(branch));
    let (mut spec, item_text) =
        (spec_in(host, worktree.as_deref())?, run.map(|run| run.task.item.text.as_str()));
    let (terms, own_swarm) =
        (&terminal.terms, terminal.swarm().filter(|_| terminal.terms.agent.kind == AgentKind::Builtin));
    let agent = own_swarm.is_none().then(|| settings::resolve(&host.project, &terms.agent)).transpose()?;
    let program = match &agent {
        None => Program {
            argv: [text(&exe), "coordinate".to_owned()]
                .into_iter()
                .chain(own_swarm.map(ToString::to_string))
                .collect(),
            ..Program::default()
        },
        Some(agent) => agent.launch(&Launch {
            folder: &TerminalFolder::new(&dir),
            exe: &exe,
            cwd: &spec.cwd,
            tentacle_dir: tentacle_dir.as_deref(),
            git_dirs: &worktree
                .as_deref()
                .map(|worktree| git_dirs(host, terms, worktree))
                .transpose()?
                .unwrap_or_default(),
            project_root: worktree.as_ref().map(|_| host.project.root()),
            is_sandboxed: terms.sandbox.is_some(),
            prompt: prompt.map(String::as_str),
            whole_prompt: prompts.whole.as_deref(),
            prompt_file: prompt_file.as_deref(),
            item_text,
            role: view::role(terminal),
            permissions: settings::agent_permissions(&terminal.terms),
            resume: prompts.resume.as_ref().map(|(conversation, _)| conversation.as_str()),
        })?,
    };
    let path = spec.env.iter().find(|(name, _)| name == "PATH").map(|(_, path)| path.clone());
    let path = path
        .or_else(|| std::env::var("PATH").ok())
        .unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".to_owned());
    let ours = [
        ("PATH", Some(format!("{}:{path}", text(&host.state_path("bin"))))),
        ("OCTODECK_TERMINAL_ID", Some(terminal.id.to_string())),
        ("OCTOGENT_SESSION_ID", Some(terminal.id.to_string())),
        ("OCTODECK_TERMINAL_DIR", Some(text(&dir))),
        ("OCTODECK_TENTACLE_DIR", tentacle_dir.as_deref().map(text)),
        ("OCTODECK_TODO_TEXT", item_text.map(str::to_owned)),
        ("OCTODECK_PROMPT_FILE", prompt_file.as_deref().map(text)),
    ];
    spec.env.extend(
        ours.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).chain(program.env),
    );
    if run.is_some() || worktree.is_some() {
        spec.env.extend(own_ports(host, worktree.as_deref().unwrap_or(&dir))?);
    }
    spec.env_remove.extend(program.env_remove);
    let occupant = Occupant { agent: agent.as_ref(), tentacle_dir: tentacle_dir.as_deref() };
    confinement::confine(
        host,
        terms,
        (worktree.as_deref(), &dir),
        Some(occupant),
        Spec { argv: program.argv, ..spec },
    )
}

/// The folders outside a worktree that a commit in it writes to.
fn git_dirs(host: &Host, terms: &Terms, worktree: &Path) -> Result<Vec<PathBuf>> {
    if terms.sandbox.is_some() {
        return Ok(vec![Enclosure::beside(worktree).clone_dir()]);
    }
    let pointer = std::fs::read_to_string(worktree.join(".git")).unwrap_or_default();
    let own = pointer.strip_prefix("gitdir: ").map(|path| worktree.join(path.trim_end_matches('\n')));
    Ok(std::iter::once(host.repo()?.common_dir().to_owned()).chain(own).collect())
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

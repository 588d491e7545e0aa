//! Making a worktree ready, and removing it with its unmerged work saved.

use std::path::{Path, PathBuf};

use octodeck_core::{AgentKind, Branch, Change, ObjectId, Outcome, Renewal, Run, Terminal, Terms};
use octodeck_git::Site;

use super::command::{Command, script_spec};
use super::context::Context;
use super::{remote, submit};
use crate::confinement;
use crate::error::{Error, Kind, Result};
use crate::host::{Host, git_change};
use crate::words::reasons;

/// A worktree with its branch and its base.
pub(crate) struct Place<'a> {
    pub(crate) path: PathBuf,
    branch: &'a Branch,
    base: &'a Branch,
}

impl<'a> Place<'a> {
    fn new(host: &Host, branch: Option<&'a Branch>, terms: &'a Terms) -> Option<Self> {
        Some(Self { path: host.worktree(branch?), branch: branch?, base: terms.base_branch()? })
    }

    pub(crate) fn site(&self) -> Site<'_> {
        Site { worktree: &self.path, branch: self.branch, base: self.base }
    }

    /// Saved work is named after its folder.
    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// `None` in shared mode.
pub(crate) fn site_of<'a>(host: &Host, run: &'a Run) -> Option<Place<'a>> {
    Place::new(host, run.workspace.branch.as_ref(), &run.terms)
}

pub(super) fn prepare(context: &Context, run: &Run) -> Result<Outcome> {
    let (host, workspace) = (&context.host, &run.workspace);
    let Some(place) = site_of(host, run) else {
        // Without a snapshot there is only no diff to show, which should not stop the work.
        let snapshot = || Some(ObjectId::new(host.repo_if_any().ok()??.snapshot(host.project.root()).ok()?));
        return Ok(Outcome::Prepared { start: workspace.start.clone().or_else(snapshot) });
    };
    let (repo, setup) = (host.repo()?, Command::setup(host, &run.id));
    let is_new = restore(host, run, &place)?;
    // Until the worker has been there, its branch is still at the start.
    let mut start =
        workspace.start.as_ref().map_or_else(|| repo.tip(place.branch), |start| Ok(start.to_string()))?;
    let rejoined = match run.terms.agent.kind {
        AgentKind::Command => None,
        _ => submit::rejoin(host, run, &place, &start)?,
    };
    match workspace.renewal.filter(|_| rejoined.is_none()) {
        None => {}
        Some(Renewal::CatchUp) => {
            start =
                repo.catch_up(&place.site(), &start, &repo.tip(place.base)?, &host.checklists(&run.terms))?;
        }
        Some(Renewal::Afresh) => {
            if !setup.has_begun() {
                let name = format!("{}-attempt-{}", place.name(), run.attempts.spent.max(1));
                repo.start_afresh(&place.site(), &repo.tip(place.base)?, &name)?;
            }
            start = repo.tip(place.branch)?;
        }
    }
    if is_new || !workspace.is_set_up || workspace.renewal == Some(Renewal::Afresh) || setup.has_begun() {
        set_up(context, &setup, &run.terms, &place.path)?;
    }
    Ok(rejoined.unwrap_or(Outcome::Prepared { start: Some(ObjectId::new(start)) }))
}

/// Makes the worktree unless it is there. One deleted by hand comes back. Returns whether its files are new.
pub(super) fn restore(host: &Host, run: &Run, place: &Place) -> Result<bool> {
    let repo = host.repo()?;
    let known = run.change().map(|change| &change.commit).or(run.workspace.start.as_ref());
    let at = known.map_or_else(|| repo.tip(place.base), |commit| Ok(commit.to_string()))?;
    confinement::enclose(host, &run.terms, &place.path)?;
    Ok(repo.add_worktree(&place.path, place.branch, &at)?)
}

pub(super) fn set_up_own(context: &Context, terminal: &Terminal) -> Result<Outcome> {
    let (host, own) = (&context.host, terminal.own_worktree());
    if let Some((own, place)) = own.zip(Place::new(host, own.map(|own| &own.branch), &terminal.terms)) {
        confinement::enclose(host, &terminal.terms, &place.path)?;
        host.repo()?.add_worktree(&place.path, place.branch, &own.start)?;
        set_up(context, &Command::setup(host, &terminal.key), &terminal.terms, &place.path)?;
    }
    Ok(Outcome::Done)
}

/// Runs `setup`, and has git note what it wrote, which is no part of the work.
fn set_up(context: &Context, command: &Command, terms: &Terms, worktree: &Path) -> Result<()> {
    // On a runner, the relay does it.
    if let Some(script) = terms.setup.as_ref().filter(|_| terms.runner.is_none()) {
        let spec = |dir: &Path| script_spec(&context.host, terms, script, Some(worktree), dir);
        let finished = command.run(context, terms.limits.check_timeout, spec)?;
        if !finished.has_passed() {
            let how = finished
                .exit
                .as_ref()
                .map_or("ran out of time".to_owned(), |exit| format!("failed with {}", reasons::exit(exit)));
            let error =
                Error::new(Kind::BadInput, "setup_failed", format!("`setup` {how}:\n{}\n", finished.output));
            return Err(match finished.output.to_lowercase().contains("read-only file system") {
                true => error.hint("In a sandbox, add that folder to `sandbox_writable` in your settings"),
                false => error,
            });
        }
    }
    Ok(context.host.repo()?.note_set_up(worktree)?)
}

pub(super) fn clean_up(context: &Context, run: &Run) -> Result<Outcome> {
    let host = &context.host;
    remote::close_workspace(host, run)?;
    let saved_ref = match site_of(host, run).filter(|_| run.started_at.is_some()) {
        Some(place) => remove(host, &place, run.workspace.start.as_ref(), wholly_landed(host, run))?,
        None => {
            freeze_diff(host, run);
            None
        }
    };
    submit::wind_up(host, run)?;
    Ok(Outcome::Removed { saved_ref })
}

/// The merged change, unless it has words in a checklist, which were left out and are to be saved.
fn wholly_landed<'a>(host: &Host, run: &'a Run) -> Option<&'a Change> {
    let merged = if run.terms.forge.is_some() { submit::merged_change(host, run) } else { run.change() };
    let change = run.merged_commit().and(merged)?;
    let has_words = |list: &Path| -> Result<bool> {
        let repo = host.repo()?;
        // Many workers tick their own item, which is worth no ref.
        let words = |commit: &str| -> Result<_> {
            let bytes = repo.file_at(commit, list)?.unwrap_or_default();
            Ok(String::from_utf8_lossy(&bytes).replace("[x]", "[ ]").replace("[X]", "[ ]"))
        };
        Ok(change.commit != change.start
            && repo.changes_file(&change.commit, list)?
            && words(&change.commit)? != words(&change.start)?)
    };
    host.checklists(&run.terms).iter().all(|list| matches!(has_words(list), Ok(false))).then_some(change)
}

fn remove(
    host: &Host,
    place: &Place,
    start: Option<&ObjectId>,
    landed: Option<&Change>,
) -> Result<Option<String>> {
    let (start, landed) = (start.map(|start| &**start), landed.map(git_change));
    let saved_ref = host.repo()?.remove_worktree(&place.site(), start, landed.as_ref(), &place.name())?;
    Ok(saved_ref.inspect(|saved_ref| tracing::info!(saved_ref, "saved unmerged work")))
}

pub(crate) fn frozen_diff_path(host: &Host, run: &Run) -> PathBuf {
    host.state_path("diffs").join(format!("{}.json", run.id))
}

/// A shared run leaves no commit, and the user's files go on changing.
pub(super) fn freeze_diff(host: &Host, run: &Run) {
    write_diff(host, run).unwrap_or_else(|error| tracing::warn!(%error, "cannot keep a run's diff"));
}

fn write_diff(host: &Host, run: &Run) -> Result<()> {
    let path = frozen_diff_path(host, run);
    let Some(start) = run.workspace.start.as_ref().filter(|_| run.is_shared() && !path.exists()) else {
        return Ok(());
    };
    let repo = host.repo()?;
    let mut diff = repo.diff(start, &repo.snapshot(host.project.root())?, &host.checklists(&run.terms))?;
    // The tick is ours, and not the worker's.
    diff.files.retain(|file| !file.not_merged);
    let json = serde_json::to_vec(&diff).map_err(|error| Error::io("write", &path, &error))?;
    let draft = path.with_extension("draft");
    let written = std::fs::create_dir_all(host.state_path("diffs"))
        .and_then(|()| std::fs::write(&draft, json))
        .and_then(|()| std::fs::rename(&draft, &path));
    written.map_err(|error| Error::io("write", &path, &error))
}

pub(super) fn remove_terminal(context: &Context, terminal: &Terminal) -> Result<Outcome> {
    let (host, own) = (&context.host, terminal.own_worktree());
    let place = Place::new(host, own.map(|own| &own.branch), &terminal.terms);
    let saved_ref = match place {
        Some(place) if terminal.is_adviser() => host.repo()?.throw_away(&place.site()).map(|()| None)?,
        Some(place) => remove(host, &place, own.map(|own| &own.start), None)?,
        None => None,
    };
    // The folder goes before the record: one that no record names is taken for a terminal to adopt.
    octodeck_git::remove_folder(&host.terminal_dir(&terminal.key))?;
    Ok(Outcome::Removed { saved_ref })
}

//! Fixing what a worker reported, and seeing later that it is still what its worktree holds.

use octodeck_core::{Change, Concern, ConcernKind, ObjectId, Outcome, Run, Work};
use octodeck_git::{Gate, Message};

use super::context::Context;
use super::land;
use super::workspace::site_of;
use crate::confinement;
use crate::error::Result;
use crate::host::Host;
use crate::words::commits;

pub(super) fn pin(context: &Context, run: &Run) -> Result<Outcome> {
    let host = &context.host;
    let Some(place) = site_of(host, run) else {
        return Ok(Outcome::Pinned(snapshot_shared(host, run), None));
    };
    let Some(start) = run.workspace.start.as_ref().filter(|_| place.path.exists()) else {
        return Ok(Outcome::WorktreeGone);
    };
    let (repo, (subject, body), trailers) =
        (host.repo()?, commits::subject_and_body(run), commits::trailers(run));
    let trailers: Vec<_> = trailers.iter().map(|(key, value)| (*key, value.as_str())).collect();
    let message = Message { subject: &subject, body: body.as_deref(), trailers: &trailers };
    // A job with a sandbox may have taken over a run that began without one.
    confinement::enclose(host, &run.terms, &place.path)?;
    let pinned = repo.pin(&place.site(), start, &message, run.terms.limits.check_timeout)?;

    let change =
        Change { start: ObjectId::new(pinned.change.start), commit: ObjectId::new(pinned.change.commit) };
    let mut concerns = concerns(host, run, &change)?;
    let conduct =
        [(pinned.may_hold_stash, ConcernKind::Stash), (pinned.has_moved_base, ConcernKind::MovedBase)];
    concerns.extend(
        conduct.into_iter().filter(|(holds, _)| *holds).map(|(_, kind)| Concern { kind, paths: Vec::new() }),
    );
    // The merge queue finds the subtler cases, such as a change to a checklist alone.
    let tree = ObjectId::new(repo.tree_of(&change.commit)?);
    let is_empty = *tree == *repo.tree_of(&change.start)?;
    let is_checked_here = run.terms.check.is_some() && run.terms.runner.is_none();
    // Such work goes straight to the merge queue, which stages it anyway.
    let is_bound_for_queue = concerns.is_empty()
        && !is_empty
        && run.terms.reviewer.is_none()
        && context.state.job_of(run).is_some_and(|job| job.accepts);
    let stage = || match is_bound_for_queue {
        true => land::as_it_is(host, &change),
        false => land::on_own_start(host, run, &change, &pinned.message),
    };
    let candidate = is_checked_here.then(stage).transpose()?;
    Ok(Outcome::Pinned(
        Work { change: Some(change), tree: Some(tree), message: pinned.message, is_empty, concerns },
        candidate,
    ))
}

/// Without a snapshot there is only nothing to say about the files, which should not stop the work.
fn snapshot_shared(host: &Host, run: &Run) -> Work {
    let change = run.workspace.start.clone().and_then(|start| {
        Some(Change { start, commit: ObjectId::new(host.repo().ok()?.snapshot(host.project.root()).ok()?) })
    });
    Work {
        tree: None,
        message: String::new(),
        is_empty: change.as_ref().is_some_and(|change| change.start == change.commit),
        concerns: change.as_ref().and_then(|change| concerns(host, run, change).ok()).unwrap_or_default(),
        change,
    }
}

fn concerns(host: &Host, run: &Run, change: &Change) -> Result<Vec<Concern>> {
    let project = &host.project;
    // A reviewer that is a script runs in a copy of the work, as the check does.
    let reviewer = run
        .terms
        .reviewer
        .as_ref()
        .and_then(|agent| Some([agent.command.clone()?, agent.args.clone()].concat().join(" ")));
    let commands: Vec<String> =
        run.terms.check.iter().chain(&run.terms.setup).cloned().chain(reviewer).collect();
    let octogent_prompts = project.octogent_dir().map(|dir| dir.join("prompts"));
    let own_paths: Vec<_> =
        [project.config_file(), project.prompts_dir()].into_iter().chain(octogent_prompts).collect();
    let checklists = host.checklists(&run.terms);
    let gate = Gate {
        commands: &commands,
        own_paths: &own_paths,
        review_paths: &run.terms.review_paths,
        checklists: &checklists,
    };
    let convert = |found: octodeck_git::Concern| Concern {
        kind: match found.kind {
            octodeck_git::ConcernKind::Gate => ConcernKind::Gate,
            octodeck_git::ConcernKind::Secret => ConcernKind::Secret,
            octodeck_git::ConcernKind::Installed => ConcernKind::Installed,
            octodeck_git::ConcernKind::Large => ConcernKind::Large,
            octodeck_git::ConcernKind::ReviewPath => ConcernKind::ReviewPath,
            octodeck_git::ConcernKind::LeftOut => ConcernKind::LeftOut,
        },
        paths: found.paths,
    };
    Ok(host.repo()?.concerns(&change.start, &change.commit, &gate)?.into_iter().map(convert).collect())
}

pub(super) fn verify(context: &Context, run: &Run) -> Result<Outcome> {
    let host = &context.host;
    // Whether the item is still wanted is judged by the list as it is now.
    let _ = host.tentacles.refresh(&run.tentacle);
    // While the project's folder is gone, the merge waits for it, and what differs is saved afterwards.
    let place = site_of(host, run).filter(|_| host.tentacles.ensure_project().is_ok());
    let Some((place, change)) = place.zip(run.change()) else {
        let concerns = run.work.iter().flat_map(|work| work.concerns.clone()).collect();
        return Ok(Outcome::Verified { changed: Vec::new(), concerns });
    };
    let (repo, checklists) = (host.repo()?, host.checklists(&run.terms));
    let mut changed = repo.changed_since(&place.site(), &change.commit)?;
    changed.retain(|file| !checklists.contains(&repo.top().join(file)));
    Ok(Outcome::Verified { changed, concerns: concerns(host, run, change)? })
}

//! The pull request that ticks a tracked list.

use octodeck_core::{ItemId, ObjectId, Opened, Outcome, TentacleId};
use octodeck_forge::Found;
use octodeck_git::{PublishError, Tick};

use super::context::Context;
use super::submit::{Passage, despite_forge};
use crate::error::Result;
use crate::lists;
use crate::words::pulls;

pub(super) fn push(context: &Context, tentacle: &TentacleId) -> Result<Outcome> {
    let (host, ticks) = (&context.host, context.state.stored.ticks.get(tentacle));
    let Some((ticks, terms)) = ticks.and_then(|ticks| Some((ticks, ticks.terms.forge.as_ref()?))) else {
        return Ok(Outcome::Done);
    };
    let (repo, passage) = (host.repo()?, Passage::new(host, terms, &ticks.branch)?);
    let (found, (tip, head)) = (passage.find()?, passage.fetch()?);
    let path = host.tentacles.checklist_path(tentacle).or_else(|| ticks.terms.list_path.clone());
    let on_base = lists::copy_at(host, tentacle, path.as_deref(), &tip)?;
    let ticked = on_base.iter().flat_map(|list| list.items()).filter(|item| item.done);
    let done: Vec<_> = ticked.map(|item| ItemId::new(&item.id)).collect();
    let opened =
        |Found { number, url, .. }, head: &str| Some(Opened { number, url, head: ObjectId::new(head) });
    // The next look says how that one ended.
    if let Some(over) = found.clone().filter(|found| !found.is_open) {
        return Ok(Outcome::TicksPushed { opened: opened(over, head.as_ref().unwrap_or(&tip)), done });
    }

    let ids: Vec<_> = ticks.owed.iter().map(ToString::to_string).collect();
    let apply = |bytes: &[u8]| host.tentacles.copy_of(tentacle, bytes).ok()?.ticked(&ids);
    let commit =
        |list| repo.ticks_commit(&tip, head.as_deref(), &Tick { list, apply: &apply }, pulls::TICKS_TITLE);
    let Some(commit) = path.as_deref().map(commit).transpose()?.flatten() else {
        found.map(|needless| passage.forge.close(needless.number)).transpose()?;
        return Ok(Outcome::TicksPushed { opened: None, done });
    };
    repo.push_ticks(&terms.push_remote, &commit, &ticks.branch).map_err(|error| {
        if matches!(error, PublishError::Overtaken) { error.into() } else { despite_forge(error) }
    })?;
    let found = found.map_or_else(|| passage.open(pulls::TICKS_TITLE, pulls::TICKS_BODY), Ok)?;
    Ok(Outcome::TicksPushed { opened: opened(found, &commit), done })
}

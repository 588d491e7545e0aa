//! Taking a run's work to its pull request, and seeing to that at the run's end.

use octodeck_api::Item;
use octodeck_core::{Change, Dismissal, Ending, Fate, Forge, ObjectId, Obstacle, Opened};
use octodeck_core::{Outcome, Phase, Renewal, Run, Submission, Ticked};
use octodeck_forge::{Found, Route};
use octodeck_git::{Amendment, Joining, PublishError, Staged, Staging};

use super::workspace::{Place, site_of};
use crate::error::{Error, Kind, Result};
use crate::host::{Host, git_change};
use crate::words::{commits, pulls};
use crate::{forges, lists};

/// One branch's way to the forge.
pub(crate) struct Passage<'a> {
    host: &'a Host,
    terms: &'a Forge,
    branch: &'a str,
    owner: String,
    number: Option<u64>,
    pub(crate) forge: std::sync::Arc<dyn octodeck_forge::Forge>,
}

impl<'a> Passage<'a> {
    pub(crate) fn new(host: &'a Host, terms: &'a Forge, branch: &'a str) -> Result<Self> {
        let owner = forges::address_of(host.repo()?, &terms.push_remote)?.owner;
        Ok(Self { host, terms, branch, owner, number: None, forge: host.forge(&terms.remote)? })
    }

    fn of(host: &'a Host, terms: &'a Forge, run: &'a Run) -> Result<Self> {
        let number = run.pull().map(|pull| pull.number);
        Ok(Self { number, ..Self::new(host, terms, run.workspace.branch.as_deref().unwrap_or_default())? })
    }

    fn route(&self) -> Route<'_> {
        Route { owner: &self.owner, branch: self.branch, base: &self.terms.target, number: self.number }
    }

    /// Call it before opening one, since an earlier try's answer may have been lost.
    pub(crate) fn find(&self) -> Result<Option<Found>> {
        Ok(self.forge.find(&self.route())?)
    }

    pub(crate) fn open(&self, title: &str, body: &str) -> Result<Found> {
        Ok(self.forge.open(&self.route(), title, body)?)
    }

    /// The base's tip, and the branch's if it is there.
    pub(super) fn fetch(&self) -> Result<(String, Option<String>)> {
        let head = self.host.repo()?.fetch(&self.terms.push_remote, self.branch).map_err(despite_forge)?;
        Ok((fetch_base(self.host, self.terms)?, head))
    }
}

fn fetch_base(host: &Host, terms: &Forge) -> Result<String> {
    let tip = host.repo()?.fetch(&terms.remote, &terms.target).map_err(despite_forge)?;
    tip.ok_or_else(|| {
        Error::new(
            Kind::BadInput,
            "no_base",
            format!("The remote {} no longer has {}", terms.remote, terms.target),
        )
    })
}

/// The forge has just answered, so git's failure is no outage.
pub(super) fn despite_forge(error: PublishError) -> Error {
    Error { kind: Kind::BadInput, ..error.into() }
}

fn forge_down(error: Error) -> Outcome {
    Outcome::Obstructed(Obstacle::ForgeDown(error.into()))
}

/// A commit of which both the worker's files and `head` have everything.
fn known(host: &Host, submission: &Submission, change: &Change, head: &str) -> Result<String> {
    let repo = host.repo()?;
    let push = submission.push.as_ref().filter(|push| !push.is_outdated);
    let arrived = push.filter(|push| repo.is_ancestor(&push.commit, head).unwrap_or(false));
    match arrived.map(|push| &push.change.commit).or(submission.known.as_ref()) {
        Some(known) => Ok(known.to_string()),
        None => Ok(repo.merge_base(&change.start, head)?),
    }
}

/// Gives the worker what others have pushed, as it was last fetched if the forge is down.
pub(super) fn rejoin(host: &Host, run: &Run, place: &Place, start: &str) -> Result<Option<Outcome>> {
    let (Some(terms), Some(submission), Some(change)) = (&run.terms.forge, &run.submission, run.change())
    else {
        return Ok(None);
    };
    let (repo, site) = (host.repo()?, place.site());
    let _ = Passage::of(host, terms, run).and_then(|passage| passage.fetch());
    let head = repo.tip(&octodeck_git::fetched_ref(&terms.push_remote, site.branch)?).ok();
    let known = head.as_ref().map(|head| known(host, submission, change, head)).transpose()?;
    let joining = known.as_ref().zip(head.as_ref()).map(|(known, head)| Joining { known, head });
    let tip = (run.workspace.renewal == Some(Renewal::CatchUp)).then(|| repo.tip(site.base)).transpose()?;
    let joined = repo.rejoin(&site, start, joining, tip.as_deref(), &host.checklists(&run.terms))?;
    let (start, head) = (ObjectId::new(joined.start), head.map(ObjectId::new));
    Ok(Some(Outcome::Rejoined { start, head, conflicts: joined.conflicts }))
}

/// The first commit is the one that was checked for review, and has no tick. Later ones go on top of the head.
pub(super) fn stage(
    host: &Host,
    run: &Run,
    terms: &Forge,
    change: &Change,
) -> Result<octodeck_git::Result<Staged>> {
    let (repo, passage) = (host.repo()?, Passage::of(host, terms, run)?);
    passage.find()?;
    let ((tip, head), checklists) = (passage.fetch()?, host.checklists(&run.terms));
    let (message, own) = (commits::landing_message(run), git_change(change));
    let on = |onto, signs| {
        repo.stage(&Staging {
            onto,
            change: &own,
            checklists: &checklists,
            tick: None,
            message: &message,
            signs,
        })
    };
    let staged = match (head, on(&tip, false)?) {
        (_, clash @ Staged::Conflict(_)) | (None, clash @ Staged::Empty) => Ok(clash),
        // A start that the base has dropped since is not brought back.
        (None, _) => on(if repo.is_ancestor(&own.start, &tip)? { &own.start } else { &tip }, true),
        (Some(head), _) => {
            let known = known(host, &run.submission.clone().unwrap_or_default(), change, &head)?;
            let (head, known, tip, message) = (&*head, &*known, &*tip, &*message);
            repo.amend(&Amendment { head, known, change: &own, tip, checklists: &checklists, message })
        }
    };
    Ok(staged)
}

pub(super) fn or_forge_down(outcome: Result<Outcome>) -> Result<Outcome> {
    let is_of_forge =
        |error: &Error| error.body.code.starts_with("forge_") || error.body.code == "remote_failed";
    outcome.or_else(|error| if is_of_forge(&error) { Ok(forge_down(error)) } else { Err(error) })
}

pub(super) fn push(host: &Host, run: &Run, terms: &Forge, commit: &ObjectId) -> Result<Outcome> {
    let passage = Passage::of(host, terms, run)?;
    let found = passage.find()?;
    // A push would bring back the branch of one that is over. The next look says how it ended.
    if found.as_ref().is_none_or(|found| found.is_open) {
        let worktree = site_of(host, run).map(|place| place.path);
        match host.repo()?.push(&terms.push_remote, commit, passage.branch, worktree.as_deref()) {
            Ok(()) => {}
            Err(PublishError::Overtaken) => return Ok(Outcome::BaseMoved),
            Err(PublishError::Git(refusal @ octodeck_git::Error::HookRefused { .. })) => {
                return Ok(Outcome::Unpushable(Error::from(refusal).into()));
            }
            Err(error @ PublishError::Rejected(_)) => {
                return Err(Error::new(Kind::BadInput, "push_rejected", error));
            }
            Err(error) => return Err(despite_forge(error)),
        }
    }
    let Found { number, url, .. } = match found {
        Some(found) => found,
        None => passage.open(&pulls::title(run), &pulls::body(run))?,
    };
    Ok(Outcome::Pushed(Opened { number, url, head: commit.clone() }))
}

/// `None` if the working file is to be ticked. Only one side may change the list, or `git pull` would stop: the
/// forge, unless the user has edits of their own.
pub(super) fn tick_elsewhere(host: &Host, run: &Run) -> Result<Option<Ticked>> {
    let path = host.tentacles.checklist_path(&run.tentacle).or_else(|| run.terms.list_path.clone());
    let (repo, Some(base), Some(path)) = (host.repo()?, run.terms.base_branch(), path) else {
        return Ok(None);
    };
    let (tip, has_item) =
        (repo.tip(base)?, |items: &[Item]| items.iter().any(|item| item.id == **run.item_id()));
    let is_on_base =
        lists::copy_at(host, &run.tentacle, Some(&path), &tip)?.is_some_and(|it| has_item(it.items()));
    let shared = repo.merge_base("HEAD", &tip).and_then(|commit| repo.file_at(&commit, &path)).ok().flatten();
    let is_here = host.tentacles.refresh(&run.tentacle).is_ok_and(|card| has_item(&card.todo_items));
    // Someone may have given its pull request another base.
    let went_elsewhere = matches!(run.pull().map(|pull| &pull.condition.fate),
        Some(Fate::Merged(commit)) if !repo.is_ancestor(commit, &tip).unwrap_or(false));
    let stays_here = is_here && (went_elsewhere || shared != std::fs::read(&path).ok());
    Ok((is_on_base && !stays_here).then_some(Ticked::OnBase))
}

/// The change that the merged pull request had. The worker may have gone on since.
pub(super) fn merged_change<'a>(host: &Host, run: &'a Run) -> Option<&'a Change> {
    let (push, head) = (run.submission.as_ref()?.push.as_ref()?, &run.pull()?.condition.head);
    host.repo().ok()?.is_ancestor(&push.commit, head).ok()?.then_some(&push.change)
}

/// Deletes the branch of a merged pull request, and closes that of a discarded run. Only an outage is an error.
pub(super) fn wind_up(host: &Host, run: &Run) -> Result<()> {
    let Some(terms) = run.terms.forge.as_ref().filter(|_| run.submission.is_some()) else { return Ok(()) };
    let finish = || {
        let passage = Passage::of(host, terms, run)?;
        match (&run.phase, run.pull()) {
            (Phase::Closed { ending: Ending::Discarded(Dismissal::PullClosed), .. }, _) => Ok(()),
            (Phase::Closed { ending: Ending::Accepted(Some(_)), .. }, Some(pull)) => {
                let deleted =
                    host.repo()?.delete_pushed(&terms.push_remote, passage.branch, &pull.condition.head);
                deleted.map_err(despite_forge)
            }
            _ => match passage.find()? {
                Some(found) if found.is_open => Ok(passage.forge.close(found.number)?),
                // It may have been merged just now, and then its item is not to be done again.
                Some(_) => host.repo()?.fetch(&terms.remote, &terms.target).map(drop).map_err(despite_forge),
                None => Ok(()),
            },
        }
    };
    match finish() {
        Err::<(), Error>(error) if error.body.code == "forge_down" => {
            Err(error.hint("Its pull request is closed once the forge is back"))
        }
        Err(error) => {
            tracing::info!(%error, run = &*run.id, "its branch or pull request is left as it is");
            Ok(())
        }
        Ok(()) => Ok(()),
    }
}

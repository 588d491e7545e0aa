//! Asking the forge about the open pull requests, and asking it to merge one.

use std::collections::BTreeMap;
use std::time::Duration;

use octodeck_core::{Ci, Comment, Condition, Fate, Forge, News, ObjectId, Outcome, Sponsor, Topic, Watched};
use octodeck_forge::Standing;

use super::context::Context;
use super::submit::{Passage, despite_forge};
use crate::clock;
use crate::error::Result;
use crate::words::pulls;

/// For so long after a push, a forge may still show the head before it.
const LAG: Duration = Duration::from_secs(60);

pub(super) fn poll(context: &Context) -> Result<Outcome> {
    let mut by_remote: BTreeMap<&str, Vec<(Watched, &Forge)>> = BTreeMap::new();
    for watched in context.state.watched_pulls() {
        let terms = watched.terms;
        terms
            .forge
            .iter()
            .zip([watched])
            .for_each(|(at, it)| by_remote.entry(&at.remote).or_default().push((it, at)));
    }
    let mut found = Vec::new();
    for (remote, group) in by_remote {
        let numbers: Vec<_> = group.iter().map(|(watched, _)| watched.pull.number).collect();
        let standings = context.host.forge(remote).and_then(|forge| Ok(forge.look(&numbers)?));
        for (watched, terms) in group {
            let own = standings.as_ref().map(|all| all.iter().find(|it| it.number == watched.pull.number));
            let news = match own.map_err(Clone::clone) {
                Ok(Some(standing)) if !lags(context, &watched, standing) => {
                    news(context, &watched, terms, standing)
                }
                Ok(_) => continue,
                Err(error) => Err(error),
            };
            found.push((watched.sponsor, news.map_err(Into::into)));
        }
    }
    Ok(Outcome::Polled(found))
}

fn lags(context: &Context, Watched { pull, .. }: &Watched, standing: &Standing) -> bool {
    let is_older = || {
        context
            .host
            .repo()
            .is_ok_and(|it| it.is_ancestor(&standing.head, &pull.condition.head).unwrap_or(false))
    };
    standing.fate == Fate::Open
        && standing.head != *pull.condition.head
        && clock::now() < pull.since + LAG
        && is_older()
}

fn news(context: &Context, watched: &Watched, terms: &Forge, standing: &Standing) -> Result<News> {
    let (host, head) = (&context.host, ObjectId::new(&standing.head));
    let passage = || Passage::new(host, terms, watched.branch);
    let mut conflicts = Vec::new();
    match standing.fate {
        Fate::Merged(_) => {
            // What needs this item starts from here. The base may be gone, if it was merged too.
            host.repo()?.fetch(&terms.remote, &terms.target).map_err(despite_forge)?;
            if matches!(watched.sponsor, Sponsor::Ticks(_)) {
                drop(host.repo()?.delete_pushed(&terms.push_remote, watched.branch, &head));
            }
        }
        Fate::Open if standing.may_conflict => {
            if let (tip, Some(head)) = passage()?.fetch()? {
                conflicts = host.repo()?.conflicts_between(&head, &tip)?;
            }
        }
        Fate::Open | Fate::Closed => {}
    }
    let heard = match &watched.sponsor {
        Sponsor::Run(id) if standing.fate == Fate::Open => context.state.run(id)?.submission.as_ref(),
        _ => None,
    };
    let is_new = |topic| heard.is_some_and(|submission| !submission.heard.contains(&topic));
    let (mut failures, mut reviews) = (Vec::new(), Vec::new());
    if standing.ci == Ci::Failed && is_new(Topic::Ci(head.clone())) {
        failures = passage()?.forge.failures(&head)?;
    }
    for review in standing.reviews.iter().filter(|review| is_new(Topic::Review(review.id))) {
        let own = Comment { author: review.author.clone(), place: None, text: review.text.clone() };
        let all = [own].into_iter().chain(passage()?.forge.comments(standing.number, review)?);
        reviews.push((review.id, all.filter(|comment| !comment.text.trim().is_empty()).collect()));
    }
    let Standing { number, fate, ci, approval, is_barred, .. } = standing.clone();
    // Checks on a branch that is deleted say nothing.
    let known = &watched.pull.condition;
    let (ci, approval) = if fate == Fate::Open { (ci, approval) } else { (known.ci, known.approval) };
    let is_barred = is_barred || standing.may_conflict;
    Ok(News {
        number,
        condition: Condition { fate, head, ci, approval, conflicts, is_barred },
        failures,
        reviews,
    })
}

pub(super) fn merge(context: &Context, sponsor: &Sponsor, head: &ObjectId) -> Result<Outcome> {
    let watched = context.state.watched_pull(sponsor);
    let Some((pull, terms)) = watched.and_then(|it| Some((it.pull, it.terms.forge.as_ref()?))) else {
        return Ok(Outcome::Done);
    };
    let (title, message) = match sponsor {
        Sponsor::Run(id) => pulls::title_and_message(context.state.run(id)?),
        Sponsor::Ticks(_) => (pulls::TICKS_TITLE.to_owned(), String::new()),
    };
    let title = format!("{title} (#{})", pull.number);
    match context.host.forge(&terms.remote)?.merge(pull.number, head, &title, &message) {
        Ok(()) => Ok(Outcome::Done),
        Err(octodeck_forge::Error::Refused { said, .. }) => Ok(Outcome::Objected(said)),
        Err(error) => Err(error.into()),
    }
}

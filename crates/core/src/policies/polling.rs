//! When the forge is asked about all open pull requests, and when it is asked to merge one.

use std::time::Duration;

use super::{pulls, ticks};
use crate::effect::Effect;
use crate::records::ids::{Branch, Timestamp};
use crate::records::pull::{Approval, Ci, Condition, Fate, News, Pull, Sponsor};
use crate::records::reasons::Fault;
use crate::records::run::Phase;
use crate::records::terms::Terms;
use crate::state::{Polling, State};

/// The pause doubles from the one to the other while there is no news.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A head with no CI after this long is taken to get none.
const TIME_FOR_CI_TO_APPEAR: Duration = Duration::from_secs(120);

/// An open pull request, with its branch and the terms that name its forge.
pub struct Watched<'a> {
    pub sponsor: Sponsor,
    pub pull: &'a Pull,
    pub branch: &'a Branch,
    pub terms: &'a Terms,
}

impl State {
    pub fn watched_pulls(&self) -> impl Iterator<Item = Watched<'_>> {
        let of_runs = self.stored.runs.values().filter(|run| run.is_open()).filter_map(|run| {
            let (pull, branch) = (run.pull()?, run.workspace.branch.as_ref()?);
            Some(Watched { sponsor: Sponsor::Run(run.id.clone()), pull, branch, terms: &run.terms })
        });
        let of_ticks = self.stored.ticks.iter().filter_map(|(tentacle, it)| {
            let sponsor = Sponsor::Ticks(tentacle.clone());
            Some(Watched { sponsor, pull: it.pull.as_ref()?, branch: &it.branch, terms: &it.terms })
        });
        of_runs.chain(of_ticks).filter(|watched| watched.pull.is_open())
    }

    pub fn watched_pull(&self, sponsor: &Sponsor) -> Option<Watched<'_>> {
        self.watched_pulls().find(|watched| watched.sponsor == *sponsor)
    }
}

fn edit(state: &mut State, sponsor: &Sponsor, change: impl FnOnce(&mut Pull)) {
    let Some(old) = state.watched_pull(sponsor).map(|watched| watched.pull) else { return };
    let mut pull = old.clone();
    change(&mut pull);
    match sponsor {
        _ if pull == *old => {}
        Sponsor::Run(id) => {
            state.stored.runs.update(id, |run| run.submission.get_or_insert_default().pull = Some(pull))
        }
        Sponsor::Ticks(tentacle) => state.stored.ticks.update(tentacle, |ticks| ticks.pull = Some(pull)),
    }
}

pub(crate) fn settle(state: &mut State) {
    if state.watched_pulls().next().is_none() {
        state.polling = Polling::default();
    } else if state.polling.look.is_none() && state.polling.due <= state.now {
        state.polling.look = Some(state.serial());
    }
}

pub(crate) fn deadline(state: &State) -> Option<Timestamp> {
    state.polling.look.is_none().then_some(state.polling.due)
}

pub(crate) fn wanted(state: &State) -> impl Iterator<Item = Effect> {
    let is_ready = |Watched { sponsor, pull, terms, .. }: &Watched| {
        pull.may_merge
            && terms.forge.as_ref().is_some_and(|forge| forge.merges)
            && match sponsor {
                Sponsor::Run(id) => {
                    state.run(id).is_ok_and(|run| run.phase == Phase::Submitted && run.report.is_none())
                }
                Sponsor::Ticks(tentacle) => ticks::are_complete(state, tentacle),
            }
    };
    let merge = |it: Watched| Effect::Merge(it.sponsor, it.pull.condition.head.clone());
    state.watched_pulls().filter(is_ready).map(merge).chain(state.polling.look.map(Effect::Poll))
}

/// We have changed something there, so a look that is under way is out of date.
pub(crate) fn look_soon(state: &mut State) {
    state.polling = Polling { look: None, due: state.now + SHORTEST_PAUSE, pause: SHORTEST_PAUSE };
}

fn rest(state: &mut State) {
    let pause = (state.polling.pause * 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
    state.polling = Polling { look: None, due: state.now + pause, pause };
}

/// A look that fails changes nothing but the reason shown.
pub(crate) fn polled(state: &mut State, found: Vec<(Sponsor, Result<News, Fault>)>) {
    rest(state);
    for (sponsor, news) in found {
        match news {
            Ok(news) => take(state, &sponsor, news),
            Err(fault) => edit(state, &sponsor, |pull| (pull.fault, pull.may_merge) = (Some(fault), false)),
        }
    }
}

pub(crate) fn poll_failed(state: &mut State, fault: &Fault) {
    let found = state.watched_pulls().map(|watched| (watched.sponsor, Err(fault.clone()))).collect();
    polled(state, found);
}

fn take(state: &mut State, sponsor: &Sponsor, news: News) {
    let Some(known) = state.watched_pull(sponsor).map(|it| it.pull).filter(|it| it.number == news.number)
    else {
        return;
    };
    let (is_new, now) = (known.condition != news.condition, state.now);
    let since = if known.condition.head == news.condition.head { known.since } else { now };
    // A run that is not at rest has not been given what this look found.
    let is_at_rest = match sponsor {
        Sponsor::Run(id) => {
            state.run(id).is_ok_and(|run| run.phase == Phase::Submitted && run.report.is_none())
        }
        Sponsor::Ticks(_) => true,
    };
    let may_merge = is_at_rest && allows_merge(&news.condition, since + TIME_FOR_CI_TO_APPEAR <= now);
    edit(state, sponsor, |pull| {
        pull.objection.take_if(|_| is_new);
        (pull.condition, pull.since, pull.may_merge, pull.fault) =
            (news.condition.clone(), since, may_merge, None);
    });
    if is_new {
        look_soon(state);
    }
    match (sponsor, &news.condition) {
        (Sponsor::Run(id), _) => pulls::take_news(state, id, news),
        (Sponsor::Ticks(tentacle), Condition { fate: Fate::Open, conflicts, .. }) => {
            if is_new && !conflicts.is_empty() {
                ticks::push_again(state, tentacle);
            }
        }
        (Sponsor::Ticks(tentacle), over) => ticks::start_afresh(state, tentacle, over.fate != Fate::Closed),
    }
}

/// A forge with no rules would merge anything, so ours come first.
fn allows_merge(condition: &Condition, has_waited_for_ci: bool) -> bool {
    (condition.ci == Ci::Passed || condition.ci == Ci::None && has_waited_for_ci)
        && condition.approval != Approval::ChangesRequested
        && condition.conflicts.is_empty()
        && !condition.is_barred
}

/// Only the next look says whether it is merged.
pub(crate) fn merge_tried(state: &mut State, sponsor: &Sponsor, objection: Option<String>) {
    if objection.is_none() {
        look_soon(state);
    }
    edit(state, sponsor, |pull| (pull.may_merge, pull.objection) = (false, objection));
}

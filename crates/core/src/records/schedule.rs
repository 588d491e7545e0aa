//! Which items of a list may start, and why the others may not. Pure; items are given by index.
//!
//! Units go in the order of their places. One whose needs are not met steps out of that order, but
//! still holds back the plan's later steps, as far as it needs nothing from them.

use std::collections::{HashSet, VecDeque};

use octodeck_todo::Divider;
use serde::{Deserialize, Serialize};

use super::list::{Item, Task, ancestors};
use super::needs::{Need, Needs};
use super::units::{self, Place};

/// What an item waits for, by lines of the file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wait {
    /// `target` is `None` if no item has that label.
    Needs { line: usize, label: String, target: Option<usize>, dead_end: Option<DeadEnd> },
    /// `across` is `None` where only the order of the lines says so.
    Follows { line: usize, across: Option<Divider>, dead_end: Option<DeadEnd> },
}

/// Why a wait will not end by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeadEnd {
    StartsOnlyByName,
    Cycle,
    CannotFinish,
    AwaitsPerson,
}

/// How far the work on an item has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    NotStarted,
    /// It waits for a person, but no more work will come of it, so only what needs it by name waits too.
    Aside,
    /// It will not finish until a person acts.
    Stuck,
    Busy,
}

/// Each unit that has not started is in one of these lists, in order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan {
    /// These may all start now.
    pub ready: Vec<usize>,
    /// These will become ready as others are accepted.
    pub waiting: Vec<(usize, Wait)>,
    /// These will not, until a person acts.
    pub held_back: Vec<(usize, Wait)>,
}

/// The items that start without being named: open, not optional or in progress, and in no other such item.
pub fn outermost_open(items: &[Item]) -> Vec<usize> {
    let units = units::units(items);
    (0..items.len()).filter(|&index| units[index] == Some(index)).collect()
}

/// The other items that need this one, a part of it or what it is part of, directly or through others. In order.
pub fn dependents(items: &[Item], task: &Task) -> Vec<usize> {
    let needers = Needs::new(items).needers();
    let mut pending: Vec<_> =
        task.items().map(|item| item.index).chain(ancestors(items, task.item.index)).collect();
    let (mut seen, mut found) = (HashSet::<usize>::from_iter(pending.clone()), Vec::new());
    while let Some(index) = pending.pop() {
        let new: Vec<_> = needers[index].iter().copied().filter(|&needer| seen.insert(needer)).collect();
        found.extend(&new);
        pending.extend(new);
    }
    found.sort_unstable();
    found
}

/// The order of one list, with the work on it as it stands.
pub struct Schedule<'a> {
    items: &'a [Item],
    needs: Needs<'a>,
    places: Vec<Place>,
    progress: Vec<Progress>,
    /// The units, by their places.
    heads: Vec<usize>,
    /// For each item, the unit whose end is its end. A group's is the one below it that will take longest.
    finishers: Vec<Option<usize>>,
    unmet: Vec<Vec<Need<'a>>>,
    /// The first unit that has not stepped out of the order.
    first: Option<usize>,
    /// The first that has, for its needs.
    first_needy: Option<Barrier>,
    /// The first item that is marked as in progress, and so is in no unit.
    first_marked: Option<Barrier>,
}

/// A unit that has stepped out of the order, and the last step that may go on without it.
#[derive(Clone, Copy)]
struct Barrier {
    unit: usize,
    last_free_step: usize,
}

impl<'a> Schedule<'a> {
    pub fn new(items: &'a [Item], parallel: bool, progress: impl Fn(&Item) -> Progress) -> Self {
        let (units, needs) = (units::units(items), Needs::new(items));
        let (places, progress) =
            (units::places(items, &units, parallel), progress_of_families(items, progress));
        let mut heads: Vec<_> = (0..items.len()).filter(|&index| units[index] == Some(index)).collect();
        heads.sort_by_key(|&unit| places[unit]);
        let (unmet, mut finishers) = (needs.by_unit(&units), units.clone());
        for (index, item) in items.iter().enumerate().rev() {
            if let Some(group) =
                item.parent.filter(|&parent| items[parent].is_group && units[parent].is_none())
            {
                let lateness = |&unit: &usize| {
                    (matches!(progress[unit], Progress::Aside | Progress::Stuck), places[unit])
                };
                finishers[group] = finishers[group].into_iter().chain(finishers[index]).max_by_key(lateness);
            }
        }
        let is_marked = |item: &&Item| {
            let mut family = std::iter::once(item.index).chain(ancestors(items, item.index));
            item.in_progress
                && !item.done
                && finishers[item.index].is_none()
                && !family.any(|it| items[it].optional)
        };
        let first_marked = (items.iter().filter(is_marked).min_by_key(|item| places[item.index].step))
            .map(|item| Barrier { unit: item.index, last_free_step: places[item.index].step });
        let (first, first_needy) = (None, None);
        let mut schedule = Self {
            items,
            needs,
            places,
            progress,
            heads,
            finishers,
            unmet,
            first,
            first_needy,
            first_marked,
        };
        schedule.first = schedule.find(|unit| schedule.is_in_order(unit));
        schedule.first_needy = schedule.barrier(|_| true);
        schedule
    }

    /// Why an item that someone has named should not start yet.
    pub fn wait_of(&self, task: &Task) -> Option<Wait> {
        let index = task.item.index;
        let is_apart = |&other: &usize| {
            !ancestors(self.items, other).any(|above| above == index)
                && !ancestors(self.items, index).any(|above| above == other)
        };
        let earlier = self.first.filter(|&first| self.places[first] < self.places[index]);
        let earlier =
            (earlier.or(self.behind(self.first_needy, index)).or(self.behind(self.first_marked, index)))
                .filter(is_apart);
        (self.needs.unmet(task).map(|need| self.describe(need, None)))
            .or_else(|| earlier.map(|other| self.follows(index, other, None)))
    }

    pub fn plan(&self) -> Plan {
        let Self { places, progress, unmet, .. } = self;
        let first_stuck = self.find(|unit| progress[unit] == Progress::Stuck);
        let after_stuck = |unit: usize| first_stuck.filter(|&stuck| places[stuck] < places[unit]);
        let busy_elsewhere = self.find(|unit| {
            progress[unit] == Progress::Busy && self.first.is_some_and(|first| places[first] != places[unit])
        });
        let can_finish = self.finishable(|unit| match progress[unit] {
            Progress::NotStarted => after_stuck(unit).map(|_| false),
            progress => Some(progress == Progress::Busy),
        });
        let blocker = |unit: usize| {
            let is_blocking = |need: &&Need| !self.finisher(need).is_some_and(|other| can_finish[other]);
            unmet[unit].iter().find(is_blocking).filter(|_| progress[unit] == Progress::NotStarted)
        };
        let in_cycle = cycles(self.items.len(), &self.heads, |unit| self.finisher(blocker(unit)?));
        let first_blocked = self.barrier(|unit| !can_finish[unit]);

        let (mut plan, mut last_in_order, mut before) = (Plan::default(), None, None);
        for (position, &unit) in self.heads.iter().enumerate() {
            if position > 0 && places[self.heads[position - 1]] != places[unit] {
                before = last_in_order;
            }
            // A unit that needs a later one may well come after this one.
            let needs_later = |need| self.finisher(need).is_none_or(|other| places[other] > places[unit]);
            if self.is_in_order(unit) || (can_finish[unit] && !unmet[unit].iter().any(needs_later)) {
                last_in_order = Some(unit);
            }
            if progress[unit] != Progress::NotStarted {
                continue;
            }
            let earlier =
                self.first.filter(|&first| places[first] < places[unit]).map(|first| before.unwrap_or(first));
            if let Some(need) = blocker(unit) {
                let dead_end = need.target.map(|_| match self.finisher(need) {
                    None => DeadEnd::StartsOnlyByName,
                    Some(_) if in_cycle[unit] => DeadEnd::Cycle,
                    Some(other) => self.dead_end(other),
                });
                plan.held_back.push((unit, self.describe(*need, dead_end)));
            } else if let Some(other) = after_stuck(unit).or(self.behind(first_blocked, unit)) {
                plan.held_back.push((unit, self.follows(unit, other, Some(self.dead_end(other)))));
            } else if let Some(marked) =
                self.behind(self.first_marked, unit).filter(|&it| progress[it] != Progress::Aside)
            {
                match progress[marked] {
                    Progress::Busy => plan.waiting.push((unit, self.follows(unit, marked, None))),
                    _ => plan
                        .held_back
                        .push((unit, self.follows(unit, marked, Some(DeadEnd::StartsOnlyByName)))),
                }
            } else if let Some(&need) = unmet[unit].first() {
                plan.waiting.push((unit, self.describe(need, None)));
            } else if let Some(other) = earlier.or(self.behind(self.first_needy, unit)).or(busy_elsewhere) {
                plan.waiting.push((unit, self.follows(unit, other, None)));
            } else {
                plan.ready.push(unit);
            }
        }
        plan
    }

    /// For each unit that is ready or waiting in `plan`, the round in which it starts if all take equally long.
    pub fn rounds(&self, plan: &Plan) -> Vec<Option<usize>> {
        let count = self.items.len();
        let (mut missing, mut dependents) = (vec![None; count], vec![Vec::new(); count]);
        for &unit in plan.ready.iter().chain(plan.waiting.iter().map(|(unit, _)| unit)) {
            let others = self.unmet[unit].iter().filter_map(|need| self.finisher(need));
            let to_start = others.filter(|&other| self.progress[other] == Progress::NotStarted);
            // Its own turn is the one more thing that each waits for.
            missing[unit] = Some(1 + to_start.map(|other| dependents[other].push(unit)).count());
        }
        let (mut rounds, mut earliest, mut latest) = (vec![None; count], vec![0; count], 0);
        for together in self.heads.chunk_by(|&one, &other| self.places[one] == self.places[other]) {
            let mut met: VecDeque<_> = together.iter().map(|&unit| (unit, latest)).collect();
            while let Some((unit, after)) = met.pop_front() {
                let Some(missing) = &mut missing[unit] else { continue };
                (*missing, earliest[unit]) = (*missing - 1, earliest[unit].max(after));
                if *missing == 0 {
                    let is_here = self.places[unit] == self.places[together[0]];
                    let round = 1 + if is_here { earliest[unit] } else { latest };
                    (rounds[unit], latest) = (Some(round), latest.max(round));
                    met.extend(dependents[unit].iter().map(|&dependent| (dependent, round)));
                }
            }
        }
        rounds
    }

    fn find(&self, is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
        self.heads.iter().copied().find(|&unit| is_wanted(unit))
    }

    fn finisher(&self, need: &Need) -> Option<usize> {
        self.finishers[need.target?]
    }

    fn is_needy(&self, unit: usize) -> bool {
        self.progress[unit] == Progress::NotStarted && !self.unmet[unit].is_empty()
    }

    fn is_in_order(&self, unit: usize) -> bool {
        self.progress[unit] != Progress::Aside && !self.is_needy(unit)
    }

    fn barrier(&self, is_wanted: impl Fn(usize) -> bool) -> Option<Barrier> {
        let unit = self.find(|unit| self.is_needy(unit) && is_wanted(unit))?;
        let mut last_free_step = self.places[unit].step;
        for &other in &self.heads {
            if self.places[other].step <= last_free_step {
                let needed = self.unmet[other].iter().filter_map(|need| self.finisher(need));
                last_free_step = needed.map(|it| self.places[it].step).fold(last_free_step, usize::max);
            }
        }
        Some(Barrier { unit, last_free_step })
    }

    fn behind(&self, barrier: Option<Barrier>, index: usize) -> Option<usize> {
        barrier.filter(|barrier| self.places[index].step > barrier.last_free_step).map(|barrier| barrier.unit)
    }

    /// Which units can finish with no help: those `decided` so, and those whose needs all can.
    fn finishable(&self, decided: impl Fn(usize) -> Option<bool>) -> Vec<bool> {
        let mut missing: Vec<_> = self.unmet.iter().map(Vec::len).collect();
        let (mut dependents, mut queue) = (vec![Vec::new(); missing.len()], Vec::new());
        for &unit in &self.heads {
            match decided(unit) {
                Some(false) => {}
                None if missing[unit] > 0 => {
                    let needed = self.unmet[unit].iter().filter_map(|need| self.finisher(need));
                    needed.for_each(|other| dependents[other].push(unit));
                }
                _ => queue.push(unit),
            }
        }
        let mut can_finish = vec![false; missing.len()];
        while let Some(unit) = queue.pop() {
            can_finish[unit] = true;
            for &dependent in &dependents[unit] {
                missing[dependent] -= 1;
                if missing[dependent] == 0 {
                    queue.push(dependent);
                }
            }
        }
        can_finish
    }

    fn dead_end(&self, unit: usize) -> DeadEnd {
        let awaits_person = self.items[unit].for_person || self.progress[unit] == Progress::Aside;
        if awaits_person { DeadEnd::AwaitsPerson } else { DeadEnd::CannotFinish }
    }

    fn follows(&self, index: usize, other: usize, dead_end: Option<DeadEnd>) -> Wait {
        let step = self.items[index].step.filter(|step| step.number > self.places[other].step);
        Wait::Follows { line: self.items[other].line, across: step.map(|step| step.after), dead_end }
    }

    fn describe(&self, Need { of, label, target }: Need, dead_end: Option<DeadEnd>) -> Wait {
        let target = target.map(|target| self.items[target].line);
        Wait::Needs { line: self.items[of].line, label: label.to_owned(), target, dead_end }
    }
}

/// An item and its sub-item never run at once, so each takes on the progress of the other.
fn progress_of_families(items: &[Item], progress: impl Fn(&Item) -> Progress) -> Vec<Progress> {
    let mut downward: Vec<_> = items.iter().map(progress).collect();
    let mut upward = downward.clone();
    let pairs = || items.iter().enumerate().filter_map(|(index, item)| Some((index, item.parent?)));
    pairs().for_each(|(index, parent)| downward[index] = downward[index].max(downward[parent]));
    pairs().rev().for_each(|(index, parent)| upward[parent] = upward[parent].max(upward[index]));
    downward.into_iter().zip(upward).map(|(down, up)| down.max(up)).collect()
}

/// Which units come back to themselves by following `next`.
fn cycles(count: usize, heads: &[usize], next: impl Fn(usize) -> Option<usize>) -> Vec<bool> {
    let (mut reached_from, mut in_cycle) = (vec![None; count], vec![false; count]);
    for &start in heads {
        let mut at = Some(start);
        while let Some(unit) = at.filter(|&unit| reached_from[unit].is_none()) {
            reached_from[unit] = Some(start);
            at = next(unit);
        }
        while let Some(unit) = at.filter(|&unit| reached_from[unit] == Some(start) && !in_cycle[unit]) {
            in_cycle[unit] = true;
            at = next(unit);
        }
    }
    in_cycle
}

//! A model of git: linear branches of commits, each with a few numbered files.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use octodeck_core::*;

pub(crate) const MAIN: &str = "main";
pub(crate) const NIGHT: &str = "night";
/// The forge's branch, and what was last fetched of it.
pub(crate) const ON_FORGE: &str = "forge";
pub(crate) const FETCHED: &str = "origin/main";

/// Two checks, of which the second also refuses [`Content::Untidy`].
pub(crate) const LAX: &str = "test";
pub(crate) const STRICT: &str = "test && lint";

/// A change to this file always needs a person.
pub(crate) const GATE: u32 = 0;
/// A change to this one does if the terms have `review_paths`.
pub(crate) const DOCS: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Content {
    Good(u32),
    Broken,
    Untidy,
    /// Each of these two passes alone, and they fail together.
    Left,
    Right,
}

pub(crate) type Files = BTreeMap<u32, Content>;

pub(crate) fn passes(check: &str, files: &Files) -> bool {
    let has = |content| files.values().any(|other| *other == content);
    !(has(Content::Broken)
        || has(Content::Left) && has(Content::Right)
        || check == STRICT && has(Content::Untidy))
}

pub(crate) fn concerns(edits: &Files, terms: &Terms) -> Vec<Concern> {
    let guarded = [(GATE, ConcernKind::Gate), (DOCS, ConcernKind::ReviewPath)];
    (guarded.into_iter())
        .filter(|(file, _)| edits.contains_key(file) && (*file == GATE || !terms.review_paths.is_empty()))
        .map(|(file, kind)| Concern { kind, paths: vec![file.to_string()] })
        .collect()
}

#[derive(Debug, Clone, Default, Hash)]
pub(crate) struct Commit {
    pub(crate) parent: Option<ObjectId>,
    pub(crate) files: Files,
    /// The items that the base has the work of. If git tracks the list, they are ticked here.
    pub(crate) items: BTreeSet<ItemId>,
    pub(crate) trailer: Option<RunId>,
}

pub(crate) struct Repository {
    commits: BTreeMap<ObjectId, Commit>,
    pub(crate) tips: BTreeMap<Branch, ObjectId>,
}

/// The boxes that a run's landing sets, and whether it ticks them.
pub(crate) fn boxes_of(run: &Run) -> (Vec<ItemId>, bool) {
    if run.reverts.is_some() { (run.task.to_reopen(), false) } else { (run.task.to_tick(), true) }
}

fn id_of(value: impl Hash) -> ObjectId {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    ObjectId::new(format!("{:010x}", hasher.finish() >> 24))
}

impl Default for Repository {
    fn default() -> Self {
        let mut git = Self { commits: BTreeMap::new(), tips: BTreeMap::new() };
        let root = git.add(Commit::default());
        git.tips = [MAIN, NIGHT, ON_FORGE, FETCHED].map(|name| (Branch::new(name), root.clone())).into();
        git
    }
}

impl Repository {
    pub(crate) fn add(&mut self, commit: Commit) -> ObjectId {
        let id = id_of(&commit);
        self.commits.insert(id.clone(), commit);
        id
    }

    pub(crate) fn get(&self, id: &ObjectId) -> &Commit {
        &self.commits[id]
    }

    pub(crate) fn tip(&self, branch: &Branch) -> ObjectId {
        self.tips[branch].clone()
    }

    pub(crate) fn history(&self, branch: &Branch) -> impl Iterator<Item = (&ObjectId, &Commit)> {
        let ids = std::iter::successors(self.tips.get(branch), |id| self.get(id).parent.as_ref());
        ids.map(|id| (id, self.get(id)))
    }

    pub(crate) fn merges_of(&self, branch: &Branch, run: &RunId) -> Vec<ObjectId> {
        let merges = self.history(branch).filter(|(_, commit)| commit.trailer.as_ref() == Some(run));
        merges.map(|(id, _)| id.clone()).collect()
    }

    pub(crate) fn merged_items(&self, branch: &Branch) -> &BTreeSet<ItemId> {
        &self.get(&self.tips[branch]).items
    }

    /// A commit of no run's, with `edits` on top of `parent`.
    pub(crate) fn child(&self, parent: &ObjectId, edits: &Files) -> Commit {
        let mut commit = Commit { parent: Some(parent.clone()), trailer: None, ..self.get(parent).clone() };
        commit.files.extend(edits);
        commit
    }

    pub(crate) fn difference(&self, from: &ObjectId, to: &ObjectId) -> Files {
        let (old, mut new) = (&self.get(from).files, self.get(to).files.clone());
        new.retain(|file, content| old.get(file) != Some(content));
        new
    }

    pub(crate) fn edits(&self, change: &Change) -> Files {
        self.difference(&change.start, &change.commit)
    }

    pub(crate) fn conflicts(&self, change: &Change, onto: &ObjectId) -> Vec<String> {
        let (theirs, mut ours) = (self.difference(&change.start, onto), self.edits(change));
        ours.retain(|file, content| theirs.get(file).is_some_and(|other| other != content));
        ours.keys().map(u32::to_string).collect()
    }

    pub(crate) fn candidate(&mut self, run: &Run, change: &Change, parent: ObjectId) -> Candidate {
        let mut commit = self.child(&parent, &self.edits(change));
        match boxes_of(run) {
            (items, true) => commit.items.extend(items),
            (items, false) => commit.items.retain(|item| !items.contains(item)),
        }
        commit.trailer = Some(run.id.clone());
        Candidate { parent, tree: id_of((&commit.files, &commit.items)), commit: self.add(commit) }
    }
}

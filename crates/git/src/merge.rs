//! Applies changes to other commits in an object store, where no checkout is involved.

use std::path::PathBuf;

use crate::checkout::Checkout;
use crate::command::{first_line, names, path_of};
use crate::message::printable;
use crate::{Change, Repo, Result};

pub(crate) struct Merged {
    /// With markers in it, if there are conflicts.
    pub(crate) tree: String,
    pub(crate) conflicted: Vec<PathBuf>,
    /// Each conflict: a file's name, or a sentence where a name would not explain it.
    pub(crate) conflicts: Vec<String>,
}

impl Merged {
    fn clean(tree: String) -> Self {
        Self { tree, conflicted: Vec::new(), conflicts: Vec::new() }
    }
}

impl Repo {
    /// The files in which two changes conflict, by a trial merge.
    pub fn conflicts(&self, one: &Change, other: &Change, checklists: &[PathBuf]) -> Result<Vec<String>> {
        let (older, newer) =
            if self.is_ancestor(&one.start, &other.start)? { (one, other) } else { (other, one) };
        let start = self.commit_id(&newer.start)?;
        let moved = self.view.stand_in(&self.apply(&self.view, older, &start)?.tree, &[&start])?;
        let ignored = self.tracked_names(checklists);
        let files = self.apply(&self.view, newer, &moved)?.conflicted;
        Ok(names(files.iter().filter(|file| !ignored.contains(file))))
    }

    /// `change` made to the commit `onto`, whatever history the two share. Objects go where `store` puts them.
    pub(crate) fn apply(&self, store: &Checkout, change: &Change, onto: &str) -> Result<Merged> {
        let start = self.commit_id(&change.start)?;
        let [before, ours, theirs] = [&start, onto, &change.commit].map(|commit| self.tree_of(commit));
        let (before, ours, theirs) = (before?, ours?, theirs?);
        if before == ours || before == theirs {
            return Ok(Merged::clean(if before == ours { theirs } else { ours }));
        }
        // Before 2.40 git cannot be told the merge base, so both sides are made children of it.
        let child = |name: &str, tree: &str| match self.commit_id(name) {
            Ok(commit) if self.objects.parents(&commit)? == [start.as_str()] => Ok(commit),
            _ => store.stand_in(tree, &[&start]),
        };
        store.merge_tree(&child(onto, &ours)?, &child(&change.commit, &theirs)?)
    }

    /// Like [`Repo::apply`], but `checklists` stay as `onto` has them.
    pub(crate) fn apply_but_for(
        &self,
        checklists: &[PathBuf],
        change: &Change,
        onto: &str,
    ) -> Result<Merged> {
        let edits = self.edits_to_match(&change.commit, &change.start, &self.tracked_names(checklists))?;
        let commit = match edits.is_empty() {
            true => change.commit.clone(),
            false => self.home.edit_tree(&self.tree_of(&change.commit)?, &edits)?,
        };
        self.apply(&self.home, &Change { start: change.start.clone(), commit }, onto)
    }
}

impl Checkout {
    pub(crate) fn commit_tree(&self, tree: &str, parents: &[&str], text: &str) -> Result<String> {
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        self.git("commit-tree --no-gpg-sign").args(parents).arg(tree).input(printable(text)).commit()
    }

    /// A commit that only serves a merge. It is the same each time, so a repeat stores nothing.
    pub(crate) fn stand_in(&self, tree: &str, parents: &[&str]) -> Result<String> {
        let git = self.git("commit-tree --no-gpg-sign -m Files").anonymous();
        let git = git.env("GIT_AUTHOR_DATE", "@86400 +0000").env("GIT_COMMITTER_DATE", "@86400 +0000");
        git.args(parents.iter().flat_map(|parent| ["-p", parent])).arg(tree).line()
    }

    pub(crate) fn merge_tree(&self, ours: &str, theirs: &str) -> Result<Merged> {
        let merge = self.git("merge-tree --write-tree -z --name-only --allow-unrelated-histories");
        let (is_clean, output) = merge.args([ours, theirs]).ask()?;
        let mut fields = output.split(|&byte| byte == 0);
        let mut merged = Merged::clean(first_line(fields.next().unwrap_or_default()));
        if is_clean {
            return Ok(merged);
        }
        merged.conflicted = fields.by_ref().take_while(|field| !field.is_empty()).map(path_of).collect();
        // Each remark is a count, that many paths, a kind and a sentence.
        while let Some(count) = fields.next().and_then(|count| first_line(count).parse().ok()) {
            let paths = names(fields.by_ref().take(count).map(path_of));
            let [kind, sentence] = [(); 2].map(|()| first_line(fields.next().unwrap_or_default()));
            let conflict = match kind.as_str() {
                "CONFLICT (contents)" | "CONFLICT (binary)" => paths.concat(),
                kind if kind.starts_with("CONFLICT") => {
                    let sentence = sentence.split_once("): ").map_or(&*sentence, |(_, rest)| rest);
                    let named = |text: String, (id, name)| text.replace(&format!(" {id}"), name);
                    [(ours, " the base"), (theirs, " this change")]
                        .into_iter()
                        .fold(sentence.to_owned(), named)
                }
                _ => continue,
            };
            merged.conflicts.push(conflict);
        }
        merged.conflicts.dedup();
        if merged.conflicts.is_empty() {
            merged.conflicts = names(&merged.conflicted);
        }
        if merged.conflicts.is_empty() {
            merged.conflicts.push("a place that git does not name".to_owned());
        }
        Ok(merged)
    }
}

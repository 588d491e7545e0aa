//! What the repository's owner does meanwhile, to their lists and with git.

use octodeck_core::*;

use super::Sim;
use super::world::git::{Commit, Files, MAIN, NIGHT};
use super::world::lists::Line;

impl Sim {
    pub(super) fn random_line(&mut self, above: &[Line]) -> Line {
        let mut line = Line::new(&format!("t{}", self.rng.u32(..)));
        line.is_sub_item = self.one_in(6);
        line.needs = self.rng.choice(above).map(|other| other.id.clone()).filter(|_| self.one_in(6));
        (line.starts_phase, line.for_person) = (self.one_in(5), self.one_in(12));
        line.agent = self.one_in(12).then(|| super::settings::specialist().name);
        if self.one_in(10) {
            line.text += " [P]";
        }
        line
    }

    pub(super) fn edit_list(&mut self) {
        let tentacle = self.random_tentacle();
        let mut lines = self.world.lists[&tentacle].home().to_vec();
        let at = self.rng.usize(..lines.len().max(1));
        match self.rng.u8(..9) {
            0 if !lines.is_empty() => _ = lines.remove(at),
            1 if !lines.is_empty() => lines[at].done ^= true,
            2 if !lines.is_empty() => lines[at].text += " too",
            3 if !lines.is_empty() => lines[at].is_sub_item ^= true,
            4 if !lines.is_empty() => lines.swap(0, at),
            5 => {
                self.world.list(&tentacle).set_unreadable(true);
                return;
            }
            _ => lines.insert(at, self.random_line(&lines)),
        }
        *self.world.list(&tentacle).edit_home() = lines;
    }

    pub(super) fn use_git(&mut self) {
        let branch = Branch::new(if self.one_in(4) { NIGHT } else { MAIN });
        let (tip, edit) = (self.world.git.tip(&branch), Files::from([self.random_edit()]));
        let old = self.world.git.get(&tip).clone();
        let mut new = self.world.git.child(&tip, &edit);
        let action = match (self.rng.u8(..10), &old.parent) {
            (0, Some(_)) => {
                self.set_tip(&branch, Commit { files: new.files, ..old });
                "amend"
            }
            (1, Some(parent)) => {
                let Commit { files, items, .. } = self.world.git.get(parent).clone();
                (new.files, new.items) = (files, items);
                self.set_tip(&branch, new);
                "revert"
            }
            (2, Some(parent)) => {
                self.set_tip(&branch, self.world.git.get(parent).clone());
                "reset"
            }
            (3 | 4, _) => {
                self.visit_another_branch();
                "switch"
            }
            (5 | 6, _) => {
                self.world.dirty.extend(self.world.worktrees.values().flat_map(|tree| &tree.edits));
                "leave files in the way"
            }
            (7, _) => {
                self.world.cannot_sign = true;
                "lock the key"
            }
            _ => {
                self.set_tip(&branch, new);
                "commit"
            }
        };
        self.note(|| format!("owner: {action} ({branch})"));
        self.coverage.count("world", action);
    }

    /// Ticks that the new tip lacks leave a tracked list with it.
    pub(crate) fn set_tip(&mut self, branch: &Branch, commit: Commit) {
        let lost: Vec<_> = self.world.git.merged_items(branch).difference(&commit.items).cloned().collect();
        self.world.restored.extend(commit.items.difference(self.world.git.merged_items(branch)).cloned());
        let tip = self.world.git.add(commit);
        self.world.git.tips.insert(branch.clone(), tip);
        if self.world.tracks_lists && **branch == *MAIN && !lost.is_empty() {
            self.world.lists.values_mut().for_each(|list| list.mark_at_home(&lost, false));
        }
    }

    /// It has no list, or an older one with an item of its own.
    fn visit_another_branch(&mut self) {
        self.world.is_visiting = true;
        let (has_list, is_shorter, foreign) = (self.rng.bool(), self.rng.bool(), self.random_line(&[]));
        for (tentacle, list) in self.world.lists.iter_mut().filter(|_| self.world.tracks_lists) {
            let old = list
                .home()
                .iter()
                .skip(usize::from(is_shorter))
                .map(|line| Line { done: false, ..line.clone() });
            let id = ItemId::new(format!("{}-{tentacle}", foreign.id));
            let lines = old.chain([Line { id, ..foreign.clone() }]).collect();
            list.switch(Some(has_list.then_some(lines)));
        }
    }

    /// Back to `main`, with nothing broken or in the way.
    pub(crate) fn put_things_right(&mut self) {
        self.note(|| "owner: puts things right".to_owned());
        (self.world.is_visiting, self.world.cannot_sign) = (false, false);
        (self.world.forge.is_down, self.world.other_workers) = (false, 0);
        self.world.dirty.clear();
        for list in self.world.lists.values_mut() {
            list.switch(None);
            list.set_unreadable(false);
        }
    }
}

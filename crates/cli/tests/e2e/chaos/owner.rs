//! The owner of the repository, who goes on working in it.

use std::fs::File;

use super::Random;
use crate::harness::{Outcome, Sandbox, until};

/// Each may fail, as git does when it meets a lock or a moved branch. `$1` is a new number.
const DEEDS: &[&str] = &[
    "echo $1 > own/$1; git add own/$1 && git commit -qm \"Own $1\" own/$1",
    "echo $1 > own/$1; git add own/$1 && git commit -q --amend --no-edit own/$1",
    "echo $1 >> draft; echo $1 >> scribbles",
    "echo $1 > own/staged; git add own/staged",
    "echo $1 >> draft; git stash -q",
    "git stash pop -q",
    "git commit -qm \"Reorder $1\" tasks.md",
    "git stash -q; git switch -q side",
    "git switch -q trunk",
    "git switch -q trunk",
    "git -C ~/origin commit -q --allow-empty -m \"Theirs $1\"; git pull -q --rebase --autostash ~/origin trunk",
    "git -C ~/origin commit -q --allow-empty -m \"Theirs $1\"; git pull -q --no-rebase --no-edit ~/origin trunk",
    "git rebase -q --force-rebase --autostash $(git rev-list --first-parent -3 HEAD ^parked~ | tail -1)",
];

/// Ends whatever a deed left unfinished. Of a conflict, the committed side is kept.
const TIDY: &str = "
    test ! -f .git/rebase-merge/orig-head || git rebase --abort
    test ! -d .git/rebase-merge || git rebase --quit
    test ! -f .git/MERGE_HEAD || git merge --abort
    for file in $(git diff --name-only --diff-filter=U); do
      if git cat-file -e HEAD:$file; then git checkout -q HEAD -- $file; else git rm -qf $file; fi
    done
    git symbolic-ref -q HEAD || git checkout -qf trunk";

const BELONGINGS: &str = "
    git for-each-ref | grep -v -e /octodeck/ -e /heads/trunk -e /heads/stray
    git stash list --format=%H; git symbolic-ref HEAD
    git ls-tree -r trunk own draft; git ls-files -s own draft; git log --format=%s trunk | grep -E '^(Own|Theirs)' | sort
    grep -r '' own draft scribbles | sort";

pub(super) struct Owner<'a> {
    sandbox: &'a Sandbox,
    pub(super) deeds: usize,
    /// As the last deed left them.
    belongings: String,
    /// Each deed, with what git said.
    transcript: String,
}

impl Drop for Owner<'_> {
    /// Printed last, so that a failed test's output begins with its cause.
    fn drop(&mut self) {
        print!("{}", self.transcript);
    }
}

impl<'a> Owner<'a> {
    pub(super) fn new(sandbox: &'a Sandbox) -> Self {
        sandbox.sh("mkdir own; touch own/0 draft; git add own draft; git commit -qm 'Own 0'
            git branch side; git branch parked; git tag v1; git clone -q . ~/origin
            echo private > draft; git stash -q; echo untracked > scribbles");
        Self { sandbox, deeds: 0, belongings: sandbox.sh(BELONGINGS), transcript: String::new() }
    }

    pub(super) fn act(&mut self, random: &mut Random) {
        self.perform(DEEDS[random.below(DEEDS.len())]);
    }

    pub(super) fn go_home(&mut self) {
        until("the owner to be on trunk", || {
            self.perform("git switch -q trunk || { git stash -q; git switch -q trunk; }");
            (self.sandbox.git(&["branch", "--show-current"]) == "trunk").then_some(())
        });
    }

    fn perform(&mut self, deed: &str) {
        self.assert_undisturbed();
        self.deeds += 1;
        let mut command = self.sandbox.command("sh");
        let outcome = Outcome::of(command.args(["-c", deed, "owner", &self.deeds.to_string()]));
        self.transcript += &format!("{}: {deed}\n{}{}", self.deeds, outcome.stdout, outcome.stderr);
        until("the owner to tidy up", || {
            let tidied = Outcome::of(self.sandbox.command("sh").args(["-ec", TIDY]));
            self.transcript += &tidied.stderr;
            tidied.code.filter(|code| *code == 0)
        });
        self.belongings = self.sandbox.sh(BELONGINGS);
    }

    pub(super) fn assert_undisturbed(&self) {
        assert_eq!(self.sandbox.sh(BELONGINGS), self.belongings);
    }

    pub(super) fn reorder_list(&self, random: &mut Random) {
        // An editor that saved a copy read before a tick would undo that tick, so read and save as one step.
        let root = &self.sandbox.root;
        let folder = File::open(root).unwrap();
        folder.lock().unwrap();
        let list = self.sandbox.read("tasks.md");
        let mut lines: Vec<&str> = list.lines().collect();
        for _ in 0..3 {
            let line = lines.remove(random.below(lines.len()));
            lines.insert(random.below(lines.len()), line);
        }
        self.sandbox.write("tasks.md~", lines.join("\n") + "\n");
        std::fs::rename(root.join("tasks.md~"), root.join("tasks.md")).unwrap();
        folder.unlock().unwrap();
    }
}

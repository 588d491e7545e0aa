use std::fs;
use std::path::{Path, PathBuf};

use octodeck_git::{Error, Mirror};

use crate::fixture::{Fixture, commit, git, read, write};

struct Pair {
    home: Mirror,
    far: Mirror,
    worktree: PathBuf,
    far_dir: PathBuf,
    bundle: PathBuf,
}

impl Pair {
    fn new(fixture: &Fixture, worktree: &Path) -> Self {
        let far_dir = fixture.scratch.join("far/run");
        let home = Mirror::open(worktree, "run").unwrap();
        let (project, shape) = (fixture.scratch.join("far"), home.shape().unwrap());
        let far = Mirror::create(&project, &far_dir, "run", "octodeck/w", &shape).unwrap();
        let bundle = fixture.scratch.join("bundle");
        let pair = Self { home, far, worktree: worktree.to_owned(), far_dir, bundle };
        assert!(!pair.far.is_filled().unwrap());
        pair.push();
        assert!(pair.far.is_filled().unwrap());
        pair
    }

    /// Says whether anything travelled.
    fn exchange(&self) -> bool {
        let since = self.home.agreed().unwrap();
        let parcel = self.far.pack(since.as_deref()).unwrap().parcel;
        if let Some(parcel) = &parcel {
            self.far.write_bundle(parcel, since.as_deref(), &self.bundle).unwrap();
            self.home.read_bundle(&self.bundle).unwrap();
            self.home.take_in(parcel).unwrap();
        }
        self.push() || parcel.is_some()
    }

    fn push(&self) -> bool {
        let since = self.home.agreed().unwrap();
        let Some(parcel) = self.home.pack(since.as_deref()).unwrap().parcel else { return false };
        self.home.write_bundle(&parcel, since.as_deref(), &self.bundle).unwrap();
        self.far.read_bundle(&self.bundle).unwrap();
        self.far.unpack(&parcel, since.as_deref()).unwrap();
        self.home.agree(&parcel).unwrap();
        true
    }
}

#[test]
fn commits_edits_and_deletions_come_home_and_the_pin_goes_back() {
    let fixture = Fixture::new();
    write(&fixture.home, ".worktreeinclude", ".env\n");
    write(&fixture.home, ".env", "secret\n");
    let pair = Pair::new(&fixture, &fixture.worktree("w"));
    assert!(!pair.far_dir.join(".env").exists());
    assert!(!pair.exchange());

    let committed = commit(&pair.far_dir, "a.txt", "committed\n");
    write(&pair.far_dir, "new/file", "untracked\n");
    write(&pair.far_dir, "cache/forced", "tracked though ignored\n");
    git(&pair.far_dir, &["add", "--force", "cache/forced"]);
    fs::remove_file(pair.far_dir.join("b.txt")).unwrap();
    assert!(pair.exchange());
    assert!(!pair.exchange());
    assert_eq!(fixture.repo.head(&pair.worktree).unwrap(), committed);

    let pinned = fixture.pin("w").commit;
    assert_eq!(fixture.files_in(&pinned), [".gitignore", "a.txt", "cache/forced", "new/file", "todo.md"]);
    assert!(pair.exchange());
    assert_eq!(git(&pair.far_dir, &["rev-parse", "HEAD"]), pinned);
    assert_eq!(git(&pair.far_dir, &["status", "--porcelain"]), "");

    pair.home.forget().unwrap();
    assert_eq!(git(&fixture.home, &["for-each-ref", "refs/octodeck"]), "");
    let project = fixture.scratch.join("far");
    Mirror::remove(&project, &pair.far_dir, "run", "octodeck/w").unwrap();
    assert_eq!(git(&project, &["for-each-ref"]), "");
    assert_eq!(git(&project, &["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_conflict_with_the_base_is_resolved_on_the_far_side() {
    let fixture = Fixture::new();
    let pair = Pair::new(&fixture, &fixture.worktree("w"));
    write(&pair.far_dir, "a.txt", "worker\n");
    pair.exchange();
    commit(&fixture.home, "a.txt", "user\n");
    fixture.catch_up("w");
    write(&pair.far_dir, "b.txt", "meanwhile\n");
    pair.exchange();
    assert!(read(&pair.far_dir, "a.txt").starts_with("<<<<<<< "));

    commit(&pair.far_dir, "a.txt", "both\n");
    pair.exchange();
    let squashed = fixture.stage(&fixture.pin("w"));
    assert_eq!(["a.txt", "b.txt"].map(|file| fixture.show(&squashed, file)), ["both", "meanwhile"]);
}

#[test]
fn edits_to_one_line_on_both_sides_are_both_kept() {
    let fixture = Fixture::new();
    let pair = Pair::new(&fixture, &fixture.worktree("w"));
    write(&pair.far_dir, "a.txt", "far\n");
    write(&pair.worktree, "a.txt", "home\n");
    pair.exchange();
    let text = read(&pair.far_dir, "a.txt");
    assert!(text.contains("far\n") && text.contains("home\n"), "{text}");
    assert!(matches!(fixture.try_pin("w"), Err(Error::UnresolvedConflicts(_))));
}

#[test]
fn a_shallow_clone_can_be_mirrored() {
    let fixture = Fixture::new();
    commit(&fixture.home, "a.txt", "second\n");
    git(&fixture.scratch, &["clone", "--depth=1", "--no-local", "my project", "shallow"]);
    let pair = Pair::new(&fixture, &fixture.scratch.join("shallow"));
    commit(&pair.far_dir, "a.txt", "third\n");
    pair.exchange();
    assert_eq!(git(&pair.far_dir, &["rev-list", "--count", "HEAD"]), "2");
    assert_eq!(read(&pair.worktree, "a.txt"), "third\n");
}

#[test]
fn what_setup_wrote_on_the_far_side_stays_there_across_pins() {
    let fixture = Fixture::new();
    let pair = Pair::new(&fixture, &fixture.worktree("w"));
    pair.far.begin_setup().unwrap();
    write(&pair.far_dir, "installed/file", "setup\n");
    write(&pair.far_dir, "b.txt", "setup\n");
    pair.far.end_setup().unwrap();
    assert!(!pair.exchange());

    for round in ["1\n", "2\n"] {
        commit(&pair.far_dir, "a.txt", round);
        pair.exchange();
        let pinned = fixture.try_pin("w").unwrap();
        assert_eq!(fixture.changed(&pinned.change), ["a.txt"]);
        assert!(pinned.message.starts_with("Change a file"));
        pair.exchange();
        assert_eq!(git(&pair.far_dir, &["rev-parse", "HEAD"]), pinned.change.commit);
    }
    commit(&fixture.home, "b.txt", "user\n");
    fixture.catch_up("w");
    pair.exchange();
    assert!(!pair.exchange());
    assert_eq!([read(&pair.far_dir, "b.txt"), read(&pair.far_dir, "installed/file")], ["user\n", "setup\n"]);
}

use std::fs;
use std::os::unix::fs::symlink;

use octodeck_api::FileStatus::{Added, Deleted, Modified, Renamed};

use crate::fixture::{Fixture, commit, git, write};

#[test]
fn each_file_gets_its_own_status_counts_and_patch() {
    let fixture = Fixture::new();
    let from = commit(&fixture.home, "old name", "1\n2\n3\n");
    let home = &fixture.home;
    fs::remove_file(home.join("a.txt")).unwrap();
    symlink("elsewhere", home.join("a.txt")).unwrap();
    fs::remove_file(home.join("b.txt")).unwrap();
    fs::rename(home.join("old name"), home.join("new\tname")).unwrap();
    write(home, "picture", "\0\x01");
    write(home, "todo.md", "- [x] one\n- [ ] two\n");
    write(home, "日本.patch", "diff --git a/x b/x\nno newline");

    let tree = fixture.repo.snapshot(home).unwrap();
    let diff = fixture.repo.diff(&from, &tree, &fixture.checklists()).unwrap();
    let expected = [
        ("a.txt", Modified, 1, 1, "+elsewhere"),
        ("b.txt", Deleted, 0, 1, "-b"),
        ("new\tname", Renamed, 0, 0, "rename from old name"),
        ("picture", Added, 0, 0, "Binary files"),
        ("todo.md", Modified, 1, 1, "+- [x] one"),
        ("日本.patch", Added, 2, 0, "+no newline"),
    ];
    assert_eq!(diff.files.len(), expected.len());
    for (file, (path, status, additions, deletions, text)) in diff.files.iter().zip(expected) {
        assert_eq!((file.path.as_str(), file.status), (path, status));
        assert_eq!((file.additions, file.deletions), (additions, deletions), "{path}");
        assert!(file.patch.starts_with("diff --git ") && file.patch.contains(text), "{file:?}");
        assert_eq!((file.binary, file.not_merged), (path == "picture", path == "todo.md"));
        assert_eq!(file.old_path.as_deref(), (status == Renamed).then_some("old name"));
    }
    assert!(!diff.truncated);
}

#[test]
fn a_huge_change_lists_every_file_and_bounds_the_patches() {
    let fixture = Fixture::new();
    write(&fixture.home, "1-minified", &"x".repeat(2 << 20));
    write(&fixture.home, "2-small", "small\n");
    for index in 0..20 {
        write(&fixture.home, &format!("3-large-{index}"), &"0123456789\n".repeat(30_000));
    }
    let tree = fixture.repo.snapshot(&fixture.home).unwrap();
    let diff = fixture.repo.diff(&fixture.tip(), &tree, &[]).unwrap();
    assert!(diff.truncated);
    assert_eq!(diff.files.len(), 22);
    assert_eq!((diff.files[0].patch.as_str(), diff.files[21].additions), ("", 30_000));
    assert!(diff.files[1].patch.ends_with("+small\n"));
    assert!(diff.files.iter().map(|file| file.patch.len()).sum::<usize>() <= 4 << 20);
}

#[test]
fn a_snapshot_needs_no_lock_and_leaves_the_index_alone() {
    let fixture = Fixture::new();
    write(&fixture.home, "a.txt", "staged\n");
    git(&fixture.home, &["add", "a.txt"]);
    write(&fixture.home, "a.txt", "edited\n");
    write(&fixture.home, "folder/new.txt", "new\n");
    let index = fs::read(fixture.home.join(".git/index")).unwrap();
    write(&fixture.home, ".git/index.lock", "");

    let tree = fixture.repo.snapshot(&fixture.home.join("folder")).unwrap();
    let text = |file| fixture.repo.file_at(&tree, &fixture.home.join(file)).unwrap().unwrap();
    assert_eq!(["a.txt", "folder/new.txt"].map(text), [&b"edited\n"[..], b"new\n"]);
    assert_eq!(fs::read(fixture.home.join(".git/index")).unwrap(), index);
}

#[test]
fn a_repository_with_no_commits_can_be_compared() {
    let fixture = Fixture::unborn();
    let before = fixture.repo.snapshot(&fixture.home).unwrap();
    write(&fixture.home, "first.txt", "1\n");
    let after = fixture.repo.snapshot(&fixture.home).unwrap();
    assert_eq!(fixture.repo.diff(&before, &after, &[]).unwrap().files[0].path, "first.txt");
}

#[test]
fn looking_adds_nothing_to_the_users_repository() {
    let fixture = Fixture::new();
    let (repo, pinned) = (&fixture.repo, fixture.work("one", &[("a.txt", "1\n")]));
    let staged = fixture.stage(&pinned);
    let path = fixture.worktree("two");
    for dir in [&path, &fixture.home] {
        write(dir, "a.txt", "2\n");
        write(dir, "huge", &"x".repeat(10_000_001));
    }
    let count = || git(&fixture.home, &["count-objects", "--verbose"]);
    let before = count();

    let tree = repo.snapshot(&fixture.home).unwrap();
    assert_eq!(repo.diff(&fixture.tip(), &tree, &[]).unwrap().files.len(), 1);
    let unreported = fixture.with_site("two", |site| repo.unreported(site, &fixture.tip())).unwrap();
    assert_eq!(repo.conflicts(&pinned, &unreported, &[]).unwrap(), ["a.txt"]);
    fixture.with_site("two", |site| repo.changed_since(site, &fixture.tip())).unwrap();
    assert_ne!(repo.advance("trunk", &fixture.tip(), &staged, None).unwrap(), octodeck_git::Advance::Moved);
    assert_eq!(count(), before);

    // What the store already has must still reach the repository.
    fs::remove_file(path.join("huge")).unwrap();
    let kept = fixture.pin("two");
    repo.clear_store().unwrap();
    assert!(repo.commit_id(&unreported.commit).is_err());
    assert_eq!(fixture.show(&kept.commit, "a.txt"), "2");
    git(&fixture.home, &["fsck", "--full"]);
    repo.snapshot(&fixture.home).unwrap();
}

#[test]
fn no_attribute_or_setting_hides_a_text_change_from_review() {
    let fixture = Fixture::new();
    commit(&fixture.home, ".gitattributes", "a.txt -diff\nb.txt diff=opaque\n");
    git(&fixture.home, &["config", "diff.opaque.binary", "true"]);
    git(&fixture.home, &["config", "core.bigFileThreshold", "1"]);
    let change = fixture.work("w", &[("a.txt", "work\n"), ("b.txt", "work\n"), ("c.txt", "work\n")]);
    let files = fixture.repo.diff(&change.start, &change.commit, &[]).unwrap().files;
    assert_eq!(files.iter().filter(|file| !file.binary && file.patch.ends_with("+work\n")).count(), 3);
}

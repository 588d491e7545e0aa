use std::fs::{self, OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use octodeck_tentacles::{ChecklistFile, Edit, ErrorKind, Syntax};

use crate::project::{Project, at, by_id};

const LIST: &str = "deck/all/a/todo.md";

fn add(text: &str) -> Edit {
    Edit::Add { text: text.to_owned() }
}

fn reword(index: usize, text: &str) -> Edit {
    Edit::Reword { item: at(index), text: text.to_owned(), replaces: None }
}

#[test]
fn an_id_finds_its_item_in_the_file_as_it_is_now() {
    let project = Project::with(&[(LIST, "- [ ] A\n- [ ] B\n- [ ] C\n")]);
    let items = project.items("a");
    project.write(LIST, "- [ ] Z\n- [ ] A\n- [ ] B\n- [ ] C\n");
    project.tentacles.edit("a", Edit::Delete { item: by_id(&items[0]) }).unwrap();
    for _ in 0..2 {
        project.tentacles.tick("a", &[items[0].id.clone(), items[1].id.clone()]).unwrap();
        assert_eq!(project.read(LIST), "- [ ] Z\n- [x] B\n- [ ] C\n");
    }
    let gone = project.tentacles.edit("a", Edit::Toggle { item: by_id(&items[0]), done: true }).unwrap_err();
    assert_eq!((gone.kind(), gone.code()), (ErrorKind::NotFound, "item_not_found"));
}

#[test]
fn an_undone_delete_brings_back_the_bytes_and_the_ids() {
    let source = "- [ ] A\n- [x] B\n  note\n  - [ ] sub\n- [ ] C\n";
    let project = Project::with(&[(LIST, source)]);
    let items = project.items("a");
    let undo_id = project.tentacles.edit("a", Edit::Delete { item: at(1) }).unwrap().undo_id.unwrap();
    let restore = || project.tentacles.edit("a", Edit::Restore { undo_id: undo_id.clone() });
    assert_eq!((restore().unwrap().items, project.read(LIST).as_str()), (items, source));
    assert_eq!(restore().unwrap_err().code(), "undo_not_found");
}

#[test]
fn links_and_modes_are_kept_and_nothing_is_left_behind() {
    let project = Project::with(&[("tasks.md", "- [ ] A\n")]);
    let real = project.root.join("tasks.md");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    project.link(LIST, "../../../tasks.md");
    project.tentacles.edit("a", reword(0, "Longer")).unwrap();
    assert!(project.root.join(LIST).is_symlink());
    assert_eq!(
        (project.read("tasks.md").as_str(), real.metadata().unwrap().mode() & 0o777),
        ("- [ ] Longer\n", 0o640)
    );

    fs::hard_link(&real, project.root.join("twin.md")).unwrap();
    for text in ["Much longer", "B"] {
        project.tentacles.edit("a", reword(0, text)).unwrap();
        assert_eq!(project.read("twin.md"), format!("- [ ] {text}\n"));
    }
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 3);
}

#[test]
#[cfg(target_os = "linux")]
fn an_access_control_list_is_kept() {
    const ACL: &str = "system.posix_acl_access";
    // Version 2, then tag, rights and id for the owner, user 1234, the group, the mask and others.
    let mut acl = 2_u32.to_le_bytes().to_vec();
    for (tag, id) in [(1_u16, u32::MAX), (2, 1234), (4, u32::MAX), (16, u32::MAX), (32, u32::MAX)] {
        acl.extend([&tag.to_le_bytes()[..], &6_u16.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    let project = Project::with(&[(LIST, "- [ ] A\n")]);
    let (path, mut kept) = (project.root.join(LIST), vec![0; acl.len()]);
    rustix::fs::setxattr(&path, ACL, &acl, rustix::fs::XattrFlags::empty()).unwrap();
    project.tentacles.edit("a", reword(0, "Longer")).unwrap();
    rustix::fs::getxattr(&path, ACL, &mut kept[..]).unwrap();
    assert_eq!((project.read(LIST).as_str(), kept), ("- [ ] Longer\n", acl));
}

#[test]
fn a_list_that_cannot_be_read_or_written_is_left_alone() {
    let project = Project::with(&[]);
    let nearly_full = format!("{}\n", "x".repeat((8 << 20) - 3));
    for (text, code) in [("- [ ] A\0", "file_not_text"), (nearly_full.as_str(), "file_too_large")] {
        project.write(LIST, text);
        assert_eq!(project.tentacles.edit("a", add("B")).unwrap_err().code(), code);
        assert!(project.read(LIST) == text);
    }
    project.write(LIST, "- [ ] A\n");
    fs::set_permissions(project.root.join(LIST), Permissions::from_mode(0o444)).unwrap();
    for edit in [add("B"), reword(0, "B"), Edit::Toggle { item: at(0), done: true }] {
        assert_eq!(project.tentacles.edit("a", edit).unwrap_err().code(), "file_read_only");
    }
    fs::remove_file(project.root.join(LIST)).unwrap();
    project.link(LIST, "missing.md");
    assert_eq!(project.tentacles.edit("a", add("B")).unwrap_err().code(), "dangling_link");
}

#[test]
fn the_first_item_makes_the_list() {
    let project = Project::with(&[("deck/all/a/context.md", "# A\n")]);
    assert_eq!(project.tentacles.edit("a", reword(0, "B")).unwrap_err().code(), "item_not_found");
    assert!(!project.root.join(LIST).exists());
    project.tentacles.edit("a", add("first")).unwrap();
    assert_eq!(project.read(LIST), "- [ ] first\n");
}

#[test]
fn no_line_is_lost_among_a_script_and_several_writers() {
    let project = Project::with(&[(LIST, "- [ ] top\n")]);
    let (path, is_over) = (project.root.join(LIST), AtomicBool::new(false));
    let appended = thread::scope(|scope| {
        let script = scope.spawn(|| {
            let mut count = 0;
            while !is_over.load(Ordering::Relaxed) {
                let mut file = OpenOptions::new().append(true).open(&path).unwrap();
                // The pause between opening and writing is what loses lines to a replaced file.
                thread::sleep(Duration::from_millis(2));
                file.write_all(format!("- [ ] script {count}\n").as_bytes()).unwrap();
                drop(file);
                count += 1;
                assert!(fs::read_to_string(&path).unwrap().contains("top"));
                thread::sleep(Duration::from_millis(3));
            }
            count
        });
        let writers = [0, 1, 2].map(|writer| {
            let mut file = ChecklistFile::new(&path, Syntax::Lenient);
            scope.spawn(move || {
                for round in 0..25 {
                    file.edit(add(&format!("writer {writer} {round}"))).unwrap();
                    file.edit(Edit::Toggle { item: at(0), done: round % 2 == 0 }).unwrap();
                    file.edit(reword(0, &format!("top {}", "x".repeat(round % 7)))).unwrap();
                }
            })
        });
        let outcomes = writers.map(|writer| writer.join());
        is_over.store(true, Ordering::Relaxed);
        outcomes.into_iter().for_each(Result::unwrap);
        script.join().unwrap()
    });
    let text = project.read(LIST);
    let distinct: std::collections::HashSet<_> = text.lines().collect();
    assert_eq!((text.lines().count(), distinct.len()), (1 + 75 + appended, 1 + 75 + appended));
}

#[cfg(target_os = "linux")]
#[test]
fn a_script_that_keeps_the_file_open_is_not_cut_off() {
    let project = Project::with(&[(LIST, "- [ ] A\n- [ ] B\n")]);
    let mut script = OpenOptions::new().append(true).open(project.root.join(LIST)).unwrap();
    project.tentacles.edit("a", Edit::Delete { item: at(0) }).unwrap();
    script.write_all(b"- [ ] late\n").unwrap();
    project.hears_item("a", "late");
    assert_eq!(project.read(LIST), "- [ ] B\n- [ ] late\n");
}

#[test]
fn an_edit_made_from_an_older_text_is_refused() {
    let path = "deck/all/a/todo.md";
    let project = Project::with(&[(path, "- [ ] Fix the form by hand\n")]);
    let from = |old: &str| Edit::Reword { item: at(0), text: "Mine".into(), replaces: Some(old.into()) };
    assert_eq!(project.tentacles.edit("a", from("Fix the form")).unwrap_err().code(), "item_changed");
    assert_eq!(project.read(path), "- [ ] Fix the form by hand\n");
    project.tentacles.edit("a", from("Fix the form by hand")).unwrap();
    assert_eq!(project.read(path), "- [ ] Mine\n");
}

#[test]
fn a_delete_is_undone_in_its_section_after_a_tick_and_a_restart() {
    let path = "deck/all/a/todo.md";
    let project = Project::with(&[(path, "## One\n- [ ] A\n## Two\n- [ ] B\n\n- [ ] C\n")]);
    let deleted = project.items("a").remove(1);
    let undo_id = project.tentacles.edit("a", Edit::Delete { item: at(1) }).unwrap().undo_id.unwrap();
    project.tentacles.edit("a", Edit::Toggle { item: at(0), done: true }).unwrap();
    let project = project.restart(drop);
    assert_eq!(project.tentacles.edit("a", Edit::Restore { undo_id }).unwrap().items[1].id, deleted.id);
    assert_eq!(project.read(path), "## One\n- [x] A\n## Two\n- [ ] B\n\n- [ ] C\n");
}

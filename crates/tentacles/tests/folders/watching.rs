use std::fs;

use crate::project::Project;

const LIST: &str = "deck/all/a/todo.md";

#[test]
fn every_way_of_saving_is_seen_again_and_again() {
    let project = Project::with(&[(LIST, "- [ ] first\n")]);
    let saves: [&dyn Fn(&str); 6] = [
        &|text| project.write(LIST, text),
        &|text| {
            project.write("deck/all/a/.todo.md.tmp", text);
            project.rename("deck/all/a/.todo.md.tmp", LIST);
        },
        &|text| {
            project.rename(LIST, "deck/all/a/todo.md~");
            project.write(LIST, text);
        },
        &|text| {
            fs::remove_dir_all(project.root.join("deck/all/a")).unwrap();
            project.write(LIST, text);
        },
        &|text| {
            fs::remove_dir_all(project.root.join("deck")).unwrap();
            project.write(LIST, text);
        },
        &|text| {
            project.write("next/all/a/todo.md", text);
            project.rename("deck", &format!("old{}", text.trim()));
            project.rename("next", "deck");
        },
    ];
    for round in 0..3 {
        for (way, save) in saves.iter().enumerate() {
            for (step, save) in [save, &saves[0]].into_iter().enumerate() {
                let text = format!("save {round}.{way}.{step}");
                save(&format!("- [ ] {text}\n"));
                project.hears_item("a", &text);
            }
        }
    }
}

#[test]
fn folders_come_and_go() {
    let project = Project::with(&[]);
    project.write("deck/all/new/CONTEXT.md", "# Fresh\n");
    project.hears("new", |card| card.is_some_and(|card| card.display_name == "Fresh"));
    project.write("deck/all/new/TODO.MD", "- [ ] one\n");
    project.hears_item("new", "one");
    project.rename("deck/all/new", "deck/all/renamed");
    project.hears_item("renamed", "one");
    project.write("deck/all/renamed/notes.md", "");
    project.hears("renamed", |card| card.is_some_and(|card| card.vault_files == ["TODO.MD", "notes.md"]));
    fs::remove_dir_all(project.root.join("deck/all/renamed")).unwrap();
    project.hears("renamed", |card| card.is_none());
    project.write("deck/all/last/todo.md", "- [ ] two\n");
    project.hears_item("last", "two");
    assert!(project.tentacles.get("renamed").is_none());
}

#[test]
fn an_edit_that_changes_no_item_or_title_is_heard() {
    let files = [LIST, "deck/all/a/CONTEXT.md", "deck/all/a/notes.md"];
    let text = "# Title\n\nDescription.\n\n- [ ] first\n\n";
    let project = Project::with(&files.map(|file| (file, text)));
    for file in files {
        let before = project.tentacles.refresh("a").unwrap();
        project.write(file, &format!("{text}More.\n"));
        project.hears("a", |card| card.unwrap().files_version != before.files_version);
    }
}

#[test]
fn a_linked_list_is_followed_wherever_it_goes() {
    let project = Project::with(&[("specs/one/tasks.md", "- [ ] first\n")]);
    project.link("current", "specs/one");
    project.link(LIST, "../../../current/tasks.md");
    project.hears_item("a", "first");
    project.write("specs/one/tasks.md", "- [ ] in place\n");
    project.hears_item("a", "in place");

    fs::remove_dir_all(project.root.join("specs")).unwrap();
    project.hears("a", |card| {
        card.unwrap().error.as_ref().is_some_and(|error| error.contains("does not exist"))
    });
    project.write("specs/one/tasks.md", "- [ ] back\n");
    project.hears_item("a", "back");

    project.write("../outside/tasks.md", "- [ ] outside\n");
    project.link("next", project.root.join("../outside").to_str().unwrap());
    project.rename("next", "current");
    project.hears_item("a", "outside");
    project.write("../outside/tasks.md", "- [ ] outside again\n");
    project.hears_item("a", "outside again");
}

#[test]
fn two_tentacles_may_share_a_list_or_a_folder() {
    let project = Project::with(&[(LIST, "- [ ] first\n")]);
    project.link("deck/all/b/todo.md", "../a/todo.md");
    project.hears_item("b", "first");
    project.link("deck/all/c", "a");
    project.hears_item("c", "first");
    for id in ["a", "b", "c"] {
        project.write(LIST, &format!("- [ ] for {id}\n"));
        project.hears_item(id, &format!("for {id}"));
    }
    fs::remove_dir_all(project.root.join("deck/all/b")).unwrap();
    project.hears("b", |card| card.is_none());
    project.write(LIST, "- [ ] still\n");
    project.hears_item("a", "still");
}

#[test]
fn a_bad_list_or_link_affects_only_its_own_card() {
    let project =
        Project::with(&[(LIST, "- [ ] fine\n"), ("deck/all/binary/todo.md", "\0"), ("deck/all/file.md", "")]);
    project.link("deck/all/dangling", "nowhere");
    project.link("deck/all/loop", "loop");
    project.link("deck/all/looped/todo.md", "todo.md");
    project.write("deck/all/folder/todo.md/inside", "");
    project.write("deck/all/large/todo.md", &"x".repeat((8 << 20) + 1));
    fs::create_dir(project.root.join("deck/all/pipe")).unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(project.root.join("deck/all/pipe/todo.md"))
            .status()
            .unwrap()
            .success()
    );

    let project = project.restart(drop);
    let cards = project.tentacles.list();
    let expected = [
        ("a", ""),
        ("binary", "binary"),
        ("folder", "regular file"),
        ("large", "8 MiB"),
        ("looped", "symbolic links"),
        ("pipe", "regular file"),
    ];
    assert_eq!(cards.len(), expected.len());
    for (card, (id, cause)) in cards.iter().zip(expected) {
        assert_eq!((card.tentacle_id.as_str(), card.error.is_none()), (id, cause.is_empty()));
        assert!(card.error.as_deref().unwrap_or_default().contains(cause), "{:?}", card.error);
    }
    project.write("deck/all/binary/todo.md", "- [ ] mended\n");
    project.hears_item("binary", "mended");
}

#[test]
fn a_project_folder_that_goes_is_reported_and_may_return() {
    let project = Project::with(&[(LIST, "- [ ] first\n")]);
    let id = project.items("a")[0].id.clone();
    project.rename("../project", "../moved");
    project.hears("a", |card| card.is_none());
    assert!(project.tentacles.warnings().concat().contains("is gone"));

    fs::rename(project.root.with_file_name("moved"), &project.root).unwrap();
    project.hears_item("a", "first");
    project.write(LIST, "- [ ] first\n- [ ] second\n");
    project.hears_item("a", "second");
    assert_eq!((&project.items("a")[0].id, project.tentacles.warnings()), (&id, vec![]));
}

#[test]
fn a_change_is_found_after_a_flood_of_events() {
    let project = Project::with(&[(LIST, ""), ("deck/all/b/todo.md", "")]);
    let gate = project.gate.lock();
    project.write(LIST, "- [ ] pause\n");
    project.hears_item("a", "pause");
    for _ in 0..10_000 {
        fs::write(project.root.join("deck/all/a/noise.md"), "x").unwrap();
    }
    project.write("deck/all/b/todo.md", "- [ ] after\n");
    drop(gate);
    project.hears_item("b", "after");
}

#[test]
fn ids_survive_a_restart_and_edits_made_meanwhile() {
    let project = Project::with(&[(LIST, "- [ ] Fix teh login form\n- [ ] Ship it\n")]);
    let before = project.items("a");
    let project = project.restart(|root| {
        fs::write(root.join(LIST), "- [ ] New\n- [ ] Fix the login form\n- [x] Ship it\n").unwrap()
    });
    let after = project.items("a");
    assert_eq!([&after[1].id, &after[2].id], [&before[0].id, &before[1].id]);
}

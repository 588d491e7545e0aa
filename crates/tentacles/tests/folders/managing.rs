use std::fs;
use std::path::Path;

use octodeck_api::CreateTentacleRequest;
use octodeck_tentacles::ErrorKind;

use crate::project::Project;

fn named(name: &str) -> CreateTentacleRequest {
    CreateTentacleRequest { name: name.to_owned(), ..CreateTentacleRequest::default() }
}

#[test]
fn a_new_tentacle_has_both_files_and_keeps_its_colour() {
    let project = Project::with(&[]);
    let request = CreateTentacleRequest {
        description: Some("Routes.".into()),
        color: Some("#123456".into()),
        ..named(" API ü:#? ")
    };
    let card = project.tentacles.create(&request).unwrap();
    assert_eq!((card.tentacle_id.as_str(), card.description.as_str()), ("API ü:#?", "Routes."));
    assert_eq!(project.read("deck/all/API ü:#?/CONTEXT.md"), "# API ü:#?\n\nRoutes.\n");
    assert_eq!(project.tentacles.create(&request).unwrap_err().code(), "tentacle_exists");
    let styled = CreateTentacleRequest { color: Some("url(x)".into()), ..named("styled") };
    assert_eq!(project.tentacles.create(&styled).unwrap_err().kind(), ErrorKind::BadInput);
    assert_eq!(fs::read_dir(project.root.join("deck/all")).unwrap().count(), 1);
    assert_eq!(project.restart(drop).tentacles.list(), [card]);
}

#[test]
fn names_never_lead_outside() {
    let project = Project::with(&[
        ("deck/all/a/todo.md", ""),
        ("deck/todo.md", "secret"),
        ("deck/all/todo.md", "secret"),
    ]);
    for name in [
        "",
        " ",
        "..",
        "../x",
        "a/b",
        "a\\b",
        ".hidden",
        "--force",
        "a\nb",
        "a\0",
        &"x".repeat(101),
        &"🐙".repeat(70),
    ] {
        assert_eq!(
            project.tentacles.create(&named(name)).unwrap_err().kind(),
            ErrorKind::BadInput,
            "{name:?}"
        );
    }
    project.link("deck/all/a/out.md", "../../todo.md");
    let long = "x".repeat(300);
    for (id, name) in [
        ("..", "todo.md"),
        (".", "todo.md"),
        ("", "todo.md"),
        ("a/..", "todo.md"),
        (&long, "x"),
        ("a", "../todo.md"),
        ("a", "out.md"),
        ("a", "\0"),
        ("a", &long),
    ] {
        assert_eq!(
            project.tentacles.read_file(id, name).unwrap_err().kind(),
            ErrorKind::NotFound,
            "{id} {name}"
        );
        assert_eq!(
            project.tentacles.write_file(id, name, b"x", Some("*")).unwrap_err().kind(),
            ErrorKind::NotFound
        );
    }
    assert_eq!(project.tentacles.delete("..").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(project.tentacles.refresh("a").unwrap().vault_files, ["todo.md"]);
}

#[test]
fn a_file_is_linked_once_and_outlives_its_tentacle() {
    let project =
        Project::with(&[("specs/001 Login/tasks.md", "- [ ] A\n"), ("old/001-login/todo.md", "- [x] B\n")]);
    let link = |path: &str| project.tentacles.link(Path::new(path)).map(|card| card.tentacle_id.clone());
    assert_eq!(link("specs/001 Login/tasks.md").unwrap(), "001-login");
    assert_eq!(link("old/../specs/001 Login/tasks.md").unwrap(), "001-login");
    assert_eq!(link("old/001-login/todo.md").unwrap(), "001-login-2");
    assert_eq!(link("missing.md").unwrap_err().kind(), ErrorKind::NotFound);
    assert!(fs::read_link(project.root.join("deck/all/001-login/todo.md")).unwrap().is_relative());

    let trashed = project.tentacles.delete("001-login").unwrap();
    project.hears("001-login", |card| card.is_none());
    assert!(trashed.join("CONTEXT.md").is_file());
    assert_eq!(project.read("specs/001 Login/tasks.md"), "- [ ] A\n");
}

#[test]
fn unlinked_checklists_are_found() {
    let item = "- [ ] A\n";
    let project = Project::with(&[
        ("A.md", "- [x] A\n"),
        (".kiro/specs/x/tasks.md", item),
        ("linked.md", item),
        ("README.md", "No items."),
        ("node_modules/x/todo.md", item),
        (".github/pull_request_template.md", item),
    ]);
    project.tentacles.link(Path::new("linked.md")).unwrap();
    let found: Vec<_> = project.tentacles.find_checklists().into_iter().map(|list| list.path).collect();
    assert_eq!(found, [".kiro/specs/x/tasks.md", "A.md"]);
}

#[test]
fn every_checklist_is_offered_and_the_newest_first() {
    let project = Project::with(&[]);
    let path = |number: usize| format!("specs/{number:03}/tasks.md");
    (0..60).for_each(|number| project.write(&path(number), "- [ ] A\n"));
    let found = project.tentacles.find_checklists().into_iter().map(|list| list.path);
    assert!(found.eq((0..60).rev().map(path)));
}

#[test]
fn a_card_names_its_linked_file_and_the_headings_that_have_items() {
    let list =
        "# Tasks\n## Format\n## Phase 1\n### Goal\n### Tests\n- [ ] A\n## Phase 2\n- [-] B\n## Notes\n";
    let project = Project::with(&[("specs/a/tasks.md", list), ("deck/all/own/todo.md", "")]);
    let card = project.tentacles.link(Path::new("specs/a/tasks.md")).unwrap();
    assert_eq!(card.linked_path.as_deref(), Some("specs/a/tasks.md"));
    assert_eq!(project.tentacles.get("own").unwrap().linked_path, None);
    let headings: Vec<_> = card.headings.iter().map(|heading| (heading.level, &*heading.text)).collect();
    assert_eq!(headings, [(1, "Tasks"), (2, "Phase 1"), (3, "Tests"), (2, "Phase 2")]);
}

#[test]
fn files_in_another_encoding_are_explained_and_never_written() {
    let project = Project::with(&[("deck/all/a/todo.md", "")]);
    let (tentacles, bytes) = (&project.tentacles, b"# A\n- [ ] \x93\xFA\x96\x7B\n");
    let paths = ["todo.md", "CONTEXT.md", "note.md"].map(|name| project.root.join("deck/all/a").join(name));
    paths.iter().for_each(|path| fs::write(path, bytes).unwrap());

    let card = tentacles.refresh("a").unwrap();
    let refusals = [
        tentacles.edit("a", octodeck_tentacles::Edit::Add { text: "B".into() }).unwrap_err(),
        tentacles.set_skills("a", &["x".into()]).unwrap_err(),
        tentacles.read_file("a", "note.md").unwrap_err(),
        tentacles.write_file("a", "note.md", b"new", Some("*")).unwrap_err(),
    ];
    let refusals = refusals.map(|refusal| format!("{refusal} {}", refusal.hint().unwrap()));
    for message in
        refusals.iter().chain([&card.error, &card.context_error].map(|text| text.as_ref().unwrap()))
    {
        assert!(message.contains("line 2 has the byte 0x93") && message.contains("iconv -f"), "{message}");
    }
    assert!(card.todo_items.is_empty() && paths.iter().all(|path| fs::read(path).unwrap() == bytes));
}

#[test]
fn a_file_is_saved_only_over_the_version_that_was_read() {
    let project = Project::with(&[("deck/all/a/todo.md", "")]);
    let path = project.root.join("deck/all/a/Context.md");
    fs::write(&path, "\u{FEFF}# Café\r\n").unwrap();
    let read = project.tentacles.read_file("a", "CONTEXT.md").unwrap();
    assert_eq!(read.bytes, "# Café\r\n".as_bytes());

    let save = |tag| project.tentacles.write_file("a", "CONTEXT.md", "# Thé\n\nNew.\n".as_bytes(), tag);
    assert_eq!(save(None).unwrap_err().code(), "if_match_required");
    assert_eq!(save(Some(&read.etag)).unwrap(), project.tentacles.read_file("a", "Context.md").unwrap().etag);
    assert_eq!(save(Some(&read.etag)).unwrap_err().code(), "file_changed");
    assert_eq!(fs::read_to_string(&path).unwrap(), "\u{FEFF}# Thé\r\n\r\nNew.\r\n");
    assert_eq!(project.tentacles.get("a").unwrap().display_name, "Thé");
}

#[test]
fn skills_live_in_a_block_that_leaves_no_trace() {
    let context = "# A\r\n";
    let project = Project::with(&[
        ("deck/all/a/CONTEXT.md", context),
        (
            ".claude/skills/x/SKILL.md",
            "---\nname: \"review\"\ndescription: >\n  Reads a\n  diff.\nother: 1\n---\n",
        ),
        (".claude/skills/bare/SKILL.md", "No front matter."),
        (".claude/skills/empty/README.md", ""),
    ]);
    let skills: Vec<_> = project
        .tentacles
        .skills()
        .into_iter()
        .map(|skill| format!("{}: {}", skill.name, skill.description))
        .collect();
    assert_eq!(skills, ["bare: ", "review: Reads a diff."]);

    let set = |names: &[&str]| {
        project.tentacles.set_skills("a", &names.iter().map(|name| name.to_string()).collect::<Vec<_>>())
    };
    set(&["old"]).unwrap();
    let card = set(&[" z ", "b", "z", ""]).unwrap();
    assert_eq!((card.suggested_skills.join(","), card.description.as_str()), ("b,z".to_owned(), ""));
    assert!(
        project
            .read("deck/all/a/CONTEXT.md")
            .ends_with("- `z`\r\n<!-- octogent:suggested-skills:end -->\r\n")
    );
    assert_eq!(set(&["a`\n# b"]).unwrap_err().kind(), ErrorKind::BadInput);
    set(&[]).unwrap();
    assert_eq!(project.read("deck/all/a/CONTEXT.md"), context);
}

#[test]
fn octogents_colours_are_used() {
    let deck = r##"{"tentacles": {"a": {"color": "#ff0000", "octopus": {"hairColor": "red"}, "scope": 3}}}"##;
    let project = Project::with(&[("deck/all/a/todo.md", ""), ("deck.json", deck)]);
    let card = project.tentacles.get("a").unwrap();
    assert_eq!((card.color.as_deref(), card.octopus.hair_color.as_deref()), (Some("#ff0000"), Some("red")));
}

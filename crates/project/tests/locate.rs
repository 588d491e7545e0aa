//! Finding the project from any folder, and the places of its files.

use std::fs;
use std::os::unix::fs::symlink;

use octodeck_project::{Error, Homes, Project, Settings};

use crate::Home;

#[test]
fn the_root_is_the_nearest_set_up_folder_else_the_repository_else_the_folder() {
    let home = Home::new();
    home.folder("shop/apps/web/.octodeck");
    home.write("shop/vendor/lib/.git", "gitdir: ../../.git/modules/lib\n");
    home.folder("shop/apps/web/vendor/own/.git");
    home.write("shop/apps/web/vendor/own/.git/HEAD", "");
    home.write("shop/apps/web/vendor/sub/.git", "gitdir: ../../../../.git/modules/sub\n");
    home.write(".octogent/projects.json", "{}");
    for (start, root) in [
        ("shop/src/deep", "shop"),
        ("shop/apps/web/src", "shop/apps/web"),
        ("shop/apps/web/.octodeck/tentacles/api", "shop/apps/web"),
        ("shop/apps/web/vendor/sub/src", "shop/apps/web"),
        ("shop/apps/web/vendor/own/src", "shop/apps/web/vendor/own"),
        ("shop/vendor/lib/src", "shop/vendor/lib"),
        ("notes/today", "notes/today"),
    ] {
        assert_eq!(home.project_from(start).root(), home.root.join(root), "from {start}");
    }
}

#[test]
fn a_worktree_leads_to_its_project_even_without_the_users_variables() {
    let home = Home::new();
    let project = home.shop();
    project.prepare().unwrap();
    let worktree = project.worktrees_dir().join("fix-1a2b");
    fs::create_dir_all(worktree.join(".octodeck")).unwrap();
    fs::write(worktree.join(".git"), "gitdir: elsewhere").unwrap();
    let found = Project::find_with(&worktree, Homes::under("/nonexistent".as_ref())).unwrap();
    assert_eq!(found.root(), project.root());

    home.write("shop/.octogent/worktrees/one/.git", "gitdir: elsewhere");
    assert_eq!(home.project_from("shop/.octogent/worktrees/one/src"), project);
}

#[test]
fn a_file_in_a_repository_cannot_point_at_another_project() {
    let home = Home::new();
    home.write("shop/octodeck/x/project-root", "/");
    assert_eq!(home.project_from("shop/octodeck/x"), home.shop());
}

#[test]
fn a_link_names_the_same_project_and_a_namesake_another() {
    let home = Home::new();
    symlink(home.root.join("shop"), home.root.join("link")).unwrap();
    assert_eq!(home.project_from("link").key(), home.shop().key());
    assert_ne!(home.project_from("other/shop").key(), home.shop().key());
    assert!(home.project_from("My Shop: née 🐙").key().starts_with("my-shop-n-e-"));
    assert!(home.project_from("日本語").key().starts_with("project-"));
}

#[test]
fn finding_writes_nothing_and_refuses_what_is_no_folder() {
    let home = Home::new();
    assert!(!home.shop().state_dir().exists());
    let file = Project::find_with(&home.root.join("shop/.git/HEAD"), home.homes());
    assert!(matches!(file, Err(Error::NotAFolder(_))));
    let missing = Project::find_with(&home.root.join("gone"), home.homes()).unwrap_err();
    assert!(missing.to_string().contains("gone"), "{missing}");
}

#[test]
fn octogents_tentacles_are_used_only_while_ours_do_not_exist() {
    let home = Home::new();
    let tentacles = || home.shop().tentacles_dir(&Settings::default());
    assert_eq!(tentacles(), home.root.join("shop/.octodeck/tentacles"));
    let theirs = home.folder("shop/.octogent/tentacles");
    home.write("shop/.octodeck/config.toml", "");
    assert_eq!(tentacles(), theirs);
    let ours = home.folder("shop/.octodeck/tentacles");
    assert_eq!(tentacles(), ours);
}

#[test]
fn octogents_state_is_found_by_its_project_id() {
    let home = Home::new();
    home.write(
        "shop/.octogent/project.json",
        r#"{"version":1,"projectId":"ab-12","displayName":"The Shop"}"#,
    );
    assert_eq!(home.shop().name(), "The Shop");
    assert_eq!(home.shop().octogent_dir(), None);
    let state = home.folder(".octogent/projects/ab-12");
    assert_eq!(home.shop().octogent_dir(), Some(state));

    home.write("shop/.octogent/project.json", r#"{"projectId":"../.."}"#);
    assert_eq!(home.shop().octogent_dir(), None);
}

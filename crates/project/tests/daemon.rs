//! The lock, the record of the running daemon, the token and the list of projects.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use octodeck_project::{DaemonLock, Error};

use crate::Home;

#[test]
fn a_second_daemon_is_told_where_the_first_is() {
    let home = Home::new();
    let project = home.shop();
    let first = DaemonLock::acquire(&project).unwrap();
    assert!(project.has_daemon());
    assert_eq!(project.running_daemon(), None);
    first.publish("0.0.0.0:9123".parse().unwrap(), Some("secret")).unwrap();

    let refusal = DaemonLock::acquire(&project).unwrap_err();
    assert!(matches!(refusal, Error::AlreadyRunning(Some(_))));
    assert!(refusal.to_string().contains("http://127.0.0.1:9123"), "{refusal}");
    assert!(!format!("{refusal:?}").contains("secret"));
    assert_eq!(project.running_daemon().unwrap().token.as_deref(), Some("secret"));

    drop(first);
    assert!(!project.has_daemon());
    assert_eq!(project.last_port(), Some(9123));
    DaemonLock::acquire(&project).unwrap();
}

#[test]
fn the_record_of_a_crashed_daemon_does_not_count() {
    let home = Home::new();
    let project = home.shop();
    let lock = DaemonLock::acquire(&project).unwrap();
    lock.publish("127.0.0.1:9123".parse().unwrap(), None).unwrap();
    let path = project.state_dir().join("daemon.json");
    let record = fs::read(&path).unwrap();
    drop(lock);
    fs::write(&path, record).unwrap();

    assert_eq!(project.running_daemon(), None);
    let _starting = DaemonLock::acquire(&project).unwrap();
    assert_eq!(project.running_daemon(), None);
}

#[test]
fn callers_at_once_get_one_token_and_a_damaged_one_is_replaced() {
    let home = Home::new();
    let project = home.shop();
    let tokens: Vec<String> = std::thread::scope(|scope| {
        let callers: Vec<_> = (0..8).map(|_| scope.spawn(|| project.kept_token().unwrap())).collect();
        callers.into_iter().map(|caller| caller.join().unwrap()).collect()
    });
    assert!(tokens.iter().all(|token| *token == tokens[0] && token.len() == 64), "{tokens:?}");

    fs::write(project.state_dir().join("token"), "").unwrap();
    let replacement = project.kept_token().unwrap();
    assert_eq!(replacement.len(), 64);
    assert_eq!(project.kept_token().unwrap(), replacement);
}

#[test]
fn state_is_private_even_if_its_folder_was_open() {
    let home = Home::new();
    let project = home.shop();
    fs::create_dir_all(project.state_dir()).unwrap();
    fs::set_permissions(project.state_dir(), fs::Permissions::from_mode(0o755)).unwrap();
    project.kept_token().unwrap();
    for path in [project.state_dir(), project.data_dir(), project.state_dir().join("token")] {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn opened_projects_are_listed_with_their_daemons() {
    let home = Home::new();
    home.project_from("never-opened");
    home.project_from("blog").prepare().unwrap();
    let lock = DaemonLock::acquire(&home.shop()).unwrap();
    lock.publish("127.0.0.1:9123".parse().unwrap(), None).unwrap();

    let known = home.homes().known_projects();
    let listed: Vec<_> = known.iter().map(|known| (known.project.name(), known.daemon.is_some())).collect();
    assert_eq!(listed, [("blog", false), ("shop", true)]);
}

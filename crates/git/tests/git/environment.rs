use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use crate::fixture::{Fixture, commit};

/// In each case, `@` is the user's checkout and `#` the worktree.
#[track_caller]
fn assert_becomes(fixture: &Fixture, cases: &[(&str, &str, &str)]) {
    let worktree = fixture.worktree("w");
    let spelled = |text: &str| {
        text.replace('@', fixture.home.to_str().unwrap()).replace('#', worktree.to_str().unwrap())
    };
    let mut variables: BTreeMap<_, _> =
        cases.iter().map(|(name, value, _)| (name.to_string(), spelled(value))).collect();
    let environment = fixture.repo.environment_from(variables.clone(), Some(&worktree));
    variables.retain(|name, _| !environment.remove.contains(name));
    variables.extend(environment.set);
    for (name, _, expected) in cases {
        assert_eq!(variables.get(*name).map_or("", String::as_str), spelled(expected), "{name}");
    }
}

#[test]
fn variables_that_lead_into_the_checkout_lead_into_the_worktree() {
    let fixture = Fixture::new();
    let link = fixture.scratch.join("link");
    symlink(&fixture.home, &link).unwrap();
    assert_becomes(
        &fixture,
        &[
            ("PYTHONPATH", "/usr/lib:@/src:@", "/usr/lib:#/src:#"),
            ("NODE_OPTIONS", "--require=@/a.js -I@/include", "--require=#/a.js -I#/include"),
            ("DATABASE_URL", "sqlite:///@/db?mode=rw", "sqlite:///#/db?mode=rw"),
            ("VIRTUAL_ENV", &format!("{}/.venv", link.display()), "#/.venv"),
            ("NEIGHBOURS", "@-2/src:/backup@", "@-2/src:/backup@"),
            ("TMPDIR", "@/tmp", "@/tmp"),
            ("OCTODECK_PROJECT", "@", "@"),
            ("GIT_DIR", "@/.git", ""),
            ("GIT_INDEX_FILE", ".git/index", ""),
            ("PWD", "@", ""),
        ],
    );
    let shared = fixture.repo.environment_for(None);
    assert!(shared.set.is_empty() && shared.remove.contains(&"GIT_DIR".to_owned()));
}

#[test]
fn a_checkout_that_is_the_home_folder_keeps_what_git_does_not_track() {
    let fixture = Fixture::new();
    commit(&fixture.home, "lib/a.py", "");
    assert_becomes(
        &fixture,
        &[("HOME", "@", "@"), ("CARGO_HOME", "@/.cargo", "@/.cargo"), ("PYTHONPATH", "@/lib", "#/lib")],
    );
}

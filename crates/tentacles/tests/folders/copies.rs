use std::fs;

use octodeck_api::Item;
use octodeck_tentacles::Edit;

use crate::project::{Project, at};

const TODO: &str = "deck/all/api/todo.md";

fn ids(items: &[Item]) -> Vec<String> {
    items.iter().map(|item| item.id.clone()).collect()
}

#[test]
fn twins_match_whichever_is_ticked_in_either_version() {
    for between in ["", "- [ ] Between\n"] {
        let list = |[first, second]: [char; 2]| {
            format!("- [{first}] Run the tests\n{between}- [{second}] Run the tests\n")
        };
        let marks = [[' ', ' '], ['x', ' '], [' ', 'x'], ['x', 'x']];
        for ours in marks {
            let project = Project::with(&[(TODO, &format!("- [ ] Only here\n{}", list(ours)))]);
            for theirs in marks {
                let copy = project.tentacles.copy_of("api", list(theirs).as_bytes()).unwrap();
                assert_eq!(ids(copy.items()), ids(&project.items("api")[1..]), "{ours:?} {theirs:?}");
            }
        }
    }
}

#[test]
fn a_copy_is_ticked_by_the_ids_of_the_working_list_which_stays_as_it_is() {
    let project = Project::with(&[(TODO, "- [ ] A\n- [ ] B\n- [ ] New\n")]);
    project
        .tentacles
        .edit("api", Edit::Reword { item: at(1), text: "Wholly other".into(), replaces: None })
        .unwrap();
    let before = ids(&project.items("api"));

    let copy = project.tentacles.copy_of("api", b"\xEF\xBB\xBF- [ ] Old\r\n- [X] A\r\n* [ ] B ").unwrap();
    assert!(!before.contains(&copy.items()[0].id));
    assert_eq!(copy.ticked(&before).unwrap(), b"\xEF\xBB\xBF- [ ] Old\r\n- [X] A\r\n* [x] B ");
    assert_eq!(copy.ticked(&[before[0].clone(), before[2].clone()]), None);
    assert_eq!(ids(&project.tentacles.refresh("api").unwrap().todo_items), before);
}

#[test]
fn ids_hold_while_the_folder_is_on_another_branch() {
    let list = "- [ ] Test\n- [ ] Test\n- [ ] Ship\n";
    let project = Project::with(&[(TODO, list)]);
    let before = ids(&project.items("api"));
    project.write(TODO, "- [ ] Test\n- [ ] Test\n- [ ] Test\n- [ ] Theirs\n");
    project.hears_item("api", "Theirs");
    assert_eq!(ids(project.tentacles.copy_of("api", list.as_bytes()).unwrap().items()), before);

    let project = project.restart(|root| fs::remove_dir_all(root.join("deck")).unwrap());
    assert_eq!(ids(project.tentacles.copy_of("api", list.as_bytes()).unwrap().items()), before);
    assert!(project.tentacles.get("api").is_none());

    project.write(TODO, list);
    project.hears_item("api", "Ship");
    assert_eq!(ids(&project.items("api")), before);
}

//! Finding, storing and filling prompts.

use std::fs;

use octodeck_api::{PromptEntry, PromptSource as Source};
use octodeck_prompts::{Area, Error, Variables};

use crate::library;

fn variables(pairs: &[(&str, &str)]) -> Variables {
    pairs.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect()
}

#[test]
fn own_prompts_cover_octogents_which_cover_the_builtin_ones() {
    let (library, scratch) = library();
    assert_eq!(library.get("sandbox-init").unwrap().source, Source::Builtin);
    let inherited = scratch.path().join("octogent/prompts/sandbox-init.md");
    fs::create_dir_all(scratch.path().join("octogent/prompts/core")).unwrap();
    fs::write(&inherited, "\u{feff}theirs \r\n").unwrap();
    assert_eq!(library.get("sandbox-init").unwrap().content, "theirs");

    library.put("sandbox-init", "ours").unwrap();
    library.put("zebra", "").unwrap();
    assert_eq!(library.render("sandbox-init", &Variables::new()).unwrap(), "ours");
    let list: Vec<_> = library.list().into_iter().map(|entry| (entry.name, entry.source)).collect();
    assert_eq!(list[..2], [("sandbox-init".to_owned(), Source::User), ("zebra".to_owned(), Source::User)]);
    assert_eq!(list[2..].iter().filter(|(_, source)| *source == Source::Builtin).count(), 12);

    library.delete("sandbox-init").unwrap();
    assert!(matches!(library.delete("sandbox-init"), Err(Error::Inherited { .. })));
    assert!(matches!(library.delete("swarm-worker"), Err(Error::NotOwn(_))));
    assert_eq!(fs::read_to_string(inherited).unwrap(), "\u{feff}theirs \r\n");
}

#[test]
fn a_name_cannot_leave_the_folder() {
    let (library, scratch) = library();
    library.put("v1.2_draft-b", "fine").unwrap();
    fs::write(scratch.path().join("secret.md"), "secret").unwrap();
    for name in ["", "../secret", "a/b", "a..b", ".hidden", "-flag", "a b", "a\0", &"n".repeat(101)] {
        assert!(matches!(library.put(name, "x"), Err(Error::BadName(_))), "{name:?}");
        assert!(matches!(library.get(name), Err(Error::NotFound(_))), "{name:?}");
        assert!(matches!(library.delete(name), Err(Error::NotOwn(_))), "{name:?}");
    }
}

#[test]
fn filling_is_one_pass_and_leaves_unknown_names() {
    let (library, _scratch) = library();
    let values = variables(&[("a", "{{b}}"), ("b", "B"), ("none", "")]);
    for (template, expected) in [
        ("{{a}} {{b}}", "{{b}} B"),
        ("{{c}} {{ b }} {{b} {{}} {{", "{{c}} {{ b }} {{b} {{}} {{"),
        ("{{{b}}} {{é}}", "{B} {{é}}"),
        ("one\r\n\r\n{{none}}\r\n\r\ntwo", "one\n\ntwo"),
        ("{{tentaclesDir}}", "/shop/areas"),
    ] {
        library.put("case", template).unwrap();
        assert_eq!(library.render("case", &values).unwrap(), expected);
    }
}

#[test]
fn builtin_prompts_use_only_variables_that_they_are_given() {
    let (library, _scratch) = library();
    let mut given =
        Area { id: "api", name: "API", dir: "/shop/areas/api".as_ref(), context: None }.variables();
    given.extend(variables(&[("promptName", "review")]));
    let has_own_variables = ["swarm-worker", "swarm-parent", "item-reviewer", "goal-planner"];
    for PromptEntry { name, .. } in
        library.list().iter().filter(|entry| !has_own_variables.contains(&&*entry.name))
    {
        let prompt = library.render(name, &given).unwrap();
        assert!(!prompt.contains("{{"), "{name}: {prompt}");
    }
}

#[test]
fn a_prompt_in_another_encoding_is_neither_sent_nor_replaced() {
    let (library, _scratch) = library();
    library.put("where", "{{userPromptsDir}}").unwrap();
    let path = format!("{}/old.md", library.render("where", &Variables::new()).unwrap());
    fs::write(&path, b"a\n\x93\xFA").unwrap();
    for refusal in
        [library.render("old", &Variables::new()).unwrap_err(), library.put("old", "new").unwrap_err()]
    {
        assert!(refusal.to_string().contains("line 2") && refusal.hint().unwrap().contains("iconv -f"));
    }
    assert_eq!(fs::read(&path).unwrap(), b"a\n\x93\xFA");
}

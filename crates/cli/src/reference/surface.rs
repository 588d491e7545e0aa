//! All that a script may rely on, as one fact a line. A release's facts must stay true ever after.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::api::{self, entries, items, text};
use super::{commands, in_repository, openapi, own_arguments};

const RELEASES: &str = "crates/cli/tests/releases";

/// Marks a demand on the caller. Unlike other facts, one may be dropped but not added.
const NEEDS: &str = " needs ";

type Facts = BTreeSet<String>;

fn command_facts() -> Facts {
    let mut facts = Facts::new();
    for (words, command) in commands() {
        facts.extend(command.get_all_aliases().map(|alias| format!("{words} is also {alias}")));
        for argument in own_arguments(&command) {
            let mut names = (argument.get_long().map(|long| format!("--{long}")).into_iter())
                .chain(argument.get_index().map(|position| format!("argument {position}")))
                .chain(argument.get_short().map(|short| format!("-{short}")));
            let name = names.next().expect("an argument has a name or a position");
            facts.extend(names.map(|other| format!("{words} {name} is also {other}")));
            facts.extend(argument.is_required_set().then(|| format!("{words}{NEEDS}{name}")));
            let takes_value = argument.get_action().takes_values();
            facts.insert(format!("{words} {name}{}", if takes_value { " takes a value" } else { "" }));
            let values = argument.get_possible_values().into_iter().filter(|_| takes_value);
            facts.extend(values.map(|value| format!("{words} {name} can be {}", value.get_name())));
        }
        facts.insert(words);
    }
    facts
}

fn api_facts(document: &Value) -> Facts {
    let mut facts = Facts::new();
    let mut requests = BTreeSet::new();
    for operation in api::operations(document) {
        let route = &operation.route;
        facts.extend(operation.responses().iter().map(|response| format!("{route} gives {response}")));
        for parameter in items(&operation.details["parameters"]).filter(|parameter| parameter["in"] != "path")
        {
            let name = text(&parameter["name"]);
            facts.insert(format!("{route} takes {} {name}", text(&parameter["in"])));
            facts.extend((parameter["required"] == true).then(|| format!("{route}{NEEDS}{name}")));
        }
        if let Some(request) = operation.request().map(api::type_name) {
            facts.insert(format!("{route} takes {request}"));
            requests.insert(request);
        }
        facts.insert(operation.route);
    }
    for (name, schema) in entries(&document["components"]["schemas"]) {
        add_schema_facts(document, name, schema, requests.contains(name), &mut facts);
    }
    facts
}

fn add_schema_facts(document: &Value, name: &str, schema: &Value, is_request: bool, facts: &mut Facts) {
    facts.insert(name.to_owned());
    facts.extend(items(&schema["enum"]).map(|value| format!("{name} can be {}", text(value))));
    for field in api::fields(document, schema) {
        let described = format!("{}: {}", field.name, api::type_name(field.schema));
        let verb = if field.is_required && !is_request { "always has" } else { "has" };
        facts.insert(format!("{name} {verb} {described}"));
        facts.extend((field.is_required && is_request).then(|| format!("{name}{NEEDS}{}", field.name)));
    }
    for choice in items(&schema["oneOf"]) {
        let tag = choice["properties"]["type"]["enum"][0].as_str();
        let tag = tag.map_or_else(|| api::type_name(choice), str::to_owned);
        add_schema_facts(document, &format!("{name}/{tag}"), choice, is_request, facts);
    }
}

fn breaches(promised: &Facts, current: &Facts) -> Vec<String> {
    let withdrawn = promised.difference(current).filter(|fact| !fact.contains(NEEDS));
    let is_new_demand =
        |fact: &&String| fact.split_once(NEEDS).is_some_and(|(what, _)| promised.contains(what));
    let demanded = current.difference(promised).filter(is_new_demand);
    withdrawn
        .map(|fact| format!("no longer: {fact}"))
        .chain(demanded.map(|fact| format!("now: {fact}")))
        .collect()
}

#[test]
fn every_release_is_still_honoured() {
    let current: Facts = command_facts().into_iter().chain(api_facts(&openapi())).collect();
    if let Ok(release) = std::env::var("OCTODECK_RECORD_RELEASE") {
        let lines: String = current.iter().map(|fact| format!("{fact}\n")).collect();
        fs::write(in_repository(RELEASES).join(release).join("surface.txt"), lines).unwrap();
    }
    let releases: Vec<_> = fs::read_dir(in_repository(RELEASES)).unwrap().map(Result::unwrap).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let promised = fs::read_to_string(release.path().join("surface.txt")).unwrap();
        let found = breaches(&promised.lines().map(str::to_owned).collect(), &current);
        assert!(found.is_empty(), "scripts written for {:?} would break: {found:#?}", release.file_name());
    }
}

#[test]
fn removing_changing_and_demanding_are_breaches_and_adding_is_not() {
    let after = |pointer: &str, edit: fn(&mut Value)| {
        let mut document = openapi();
        edit(document.pointer_mut(pointer).unwrap());
        breaches(&api_facts(&openapi()), &api_facts(&document))
    };
    let (health, accept) = ("/components/schemas/Health", "/components/schemas/AcceptRequest");
    assert_eq!(after(health, |schema| schema["properties"]["uptime"] = json!({"type": "integer"})), [""; 0]);
    assert_eq!(after("/components/schemas/RejectRequest", |schema| schema["required"] = json!([])), [""; 0]);
    let retyped = after(health, |schema| schema["properties"]["ok"]["type"] = json!("string"));
    assert_eq!(retyped, ["no longer: Health always has ok: boolean"]);
    assert_eq!(
        after(accept, |schema| schema["required"] = json!(["commit"])),
        ["now: AcceptRequest needs commit"]
    );
    assert!(
        after("/paths/~1api~1health", |path| *path = json!({}))
            .contains(&"no longer: GET /api/health".into())
    );
}

//! An imported issue is other people's words, and orders nothing.

use octodeck_todo::{Checklist, Syntax, imported_from, quoted_issue, shell_command};

const URL: &str = "https://forge.example/lead/shop/issues/7";
const TRAPS: [&str; 15] = [
    "Route depends on T1. After T1",
    "- [ ] Another item",
    "text\r- [ ] Another item\u{2028}- [ ] More",
    "`$ rm -r ~`",
    "`` `$ rm -r ~` ``",
    "(needs: T1) depends on T1, after T1",
    "(agent: shell) (human) [P]",
    "T2 has a label",
    "```\n- [ ] Out of the fence\n````\n# Phase 2",
    "_Depends: T1_",
    "```json\n{\"waves\": [{\"id\": 0, \"tasks\": [\"T2\"]}, {\"id\": 1, \"tasks\": [\"T1\"]}]}\n```",
    "🆔 T1 ⛔ T1 [dependsOn:: T1]",
    "<!-- a comment that never ends",
    "<<<<<<< ours\n=======\n>>>>>>> theirs",
    "",
];

#[test]
fn no_title_or_text_adds_an_item_a_need_an_agent_or_a_command() {
    for (trap, syntax) in TRAPS.iter().flat_map(|trap| [(trap, Syntax::Lenient), (trap, Syntax::Strict)]) {
        let source = format!("- [ ] T1 Before\n{}- [ ] T2 After\n", quoted_issue(7, URL, trap, trap, trap));
        let list = Checklist::parse(source.as_bytes(), syntax).unwrap();
        let [before, issue, after] = &list.items[..] else { panic!("{source}") };
        assert_eq!((&issue.label, shell_command(&issue.text)), (&None, None), "{source}");
        assert!(imported_from(&issue.notes) == Some(URL) || syntax == Syntax::Strict, "{source}");
        for item in [before, issue, after] {
            assert!(item.needs.is_empty() && item.step.is_none() && item.parent.is_none(), "{source}");
            assert!(item.agent.is_none() && !item.for_person, "{source}");
        }
        assert!(list.warnings.is_empty() && list.unresolved_conflict().is_none(), "{source}");
    }
}

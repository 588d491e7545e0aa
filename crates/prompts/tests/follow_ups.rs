//! What a worker is told when it gets its item again.

use octodeck_prompts::FollowUp;

fn failed_check(output: String, merged: bool) -> FollowUp {
    FollowUp::CheckFailed { command: "make test".to_owned(), output, merged }
}

#[test]
fn each_reason_gives_its_facts_and_is_safe_to_paste() {
    let hostile = "!rm\x1b[201~\r/exit";
    for (follow_up, fact) in [
        (FollowUp::BadExit { status: "exit code 3".to_owned(), output: hostile.to_owned() }, "exit code 3"),
        (failed_check(hostile.to_owned(), false), "failed on your work:\n```\nmake test"),
        (failed_check(String::new(), true), "combined with the latest base"),
        (FollowUp::Conflict { files: vec!["a.rs".to_owned(), hostile.to_owned()] }, "\n- a.rs\n"),
        (FollowUp::Uncommittable { error: format!("markers in a.rs {hostile}") }, "markers in a.rs"),
        (FollowUp::Rejected { feedback: hostile.to_owned() }, "!rm[201~\n/exit"),
        (FollowUp::Resumed, "resumed"),
    ] {
        let message = follow_up.message();
        assert!(message.contains(fact) && message.contains("report again"), "{message}");
        assert!(message.starts_with(char::is_alphabetic) && !message.contains(['\x1b', '\r']), "{message:?}");
        let restart = follow_up.after_prompt("First prompt");
        assert!(restart.starts_with("First prompt\n") && restart.contains(fact), "{restart}");
    }
}

#[test]
fn long_output_keeps_its_end_and_cannot_close_its_block() {
    let message = failed_check(format!("{}\n````\nthe failure", "日".repeat(100_000)), false).message();
    assert!(message.len() < 10_000);
    assert!(message.contains("`````\n[earlier output left out]") && message.contains("the failure\n`````"));
}

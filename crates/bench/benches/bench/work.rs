//! Starting workers and merging their work.

use std::fs::File;
use std::io::Read;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::daemon::Project;
use crate::peers::Tmux;
use crate::process;
use crate::report::{Report, Target, medians, milliseconds};

pub(crate) fn solve(report: &mut Report) -> Result<()> {
    const ROUNDS: usize = 40;
    let scratch = tempfile::tempdir()?;
    let pipe = scratch.path().join("running");
    let agent = format!("printf . > {}; exec cat", pipe.display());
    let project = Project::new(&[("agent", &agent)])?;
    project.shell(&format!("mkfifo {}", pipe.display()))?;
    project.tentacle("area", &(0..=ROUNDS).map(|n| format!("- [ ] Item {n}\n")).collect::<String>())?;
    let (mut daemon, tmux) = (project.serve()?, Tmux::new()?);
    process::run(tmux.command().args(["new-session", "-d", "cat"]))?;
    // Open for writing too, so that it never reads as ended.
    let mut running = File::options().read(true).write(true).open(&pipe)?;

    let mut items = 0..;
    let [ours, peer] = medians(ROUNDS, |contender| {
        sleep(Duration::from_millis(50));
        milliseconds(|| {
            if contender == 0 {
                let request = json!({"itemIndex": items.next(), "agentProvider": "agent"});
                daemon.call("POST", "/api/deck/tentacles/area/todo/solve", request)?;
            } else {
                process::run(tmux.command().args(["new-session", "-d", "sh", "-c", &agent]))?;
            }
            Ok(running.read_exact(&mut [0])?)
        })
    })?;
    report.ratio(
        "Solve request to agent running",
        "ms",
        ours,
        ("tmux new-session", peer),
        Target::AtMost(2.0),
    );
    Ok(())
}

const ITEMS: usize = 100;

/// What a person would write to give each item a worktree and a squashed commit.
const SHELL_LOOP: &str = r#"
    for n in $(seq "$ITEMS"); do
        git worktree add -q -b "item-$n" "../item-$n" main
        (cd "../item-$n" && sh -c "echo $n > file-$n" && git add -A && git commit -qm "Item $n")
        git merge -q --squash "item-$n"
        git commit -qm "Item $n"
        git worktree remove "../item-$n"
        git branch -qD "item-$n"
    done"#;

pub(crate) fn trivial_items(report: &mut Report) -> Result<()> {
    let list: String = (1..=ITEMS).map(|n| format!("- [ ] Item {n} `$ echo {n} > file-{n}`\n")).collect();
    let [ours, peer] = medians(3, |contender| {
        let project = Project::new(&[])?;
        project.tentacle("area", &list)?;
        project.shell("git add . && git commit -qm List")?;
        let _daemon = project.serve()?;
        let elapsed = milliseconds(|| match contender {
            0 => process::run(project.octodeck()?.args(["run", "area", "--agent", "shell", "--accept"])),
            _ => project.shell(&format!("ITEMS={ITEMS}{SHELL_LOOP}")),
        })?;
        let files = project.shell("git ls-tree --name-only main")?.matches("file-").count();
        ensure!(files == ITEMS, "only {files} items were merged");
        Ok(elapsed / 1000.0)
    })?;
    report.ratio(
        "100 trivial items, one by one, merged",
        "s",
        ours,
        ("shell loop", peer),
        Target::AtMost(2.0),
    );
    Ok(())
}

//! How long a list takes whose checks are its limit.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::daemon::Project;
use crate::report::{Report, Target, milliseconds};

const ITEMS: usize = 20;
const SETUP: &str = "sleep 0.5";
const CHECK: &str = "sleep 2; ! ls | grep -q bad";
/// About two seconds of work for every core.
const BUSY_CHECK: &str =
    "for core in $(seq $(nproc)); do head -c 400000000 /dev/zero | sha256sum & done; wait";

/// What a person would write: each item in a worktree, set up, checked once and merged.
const SERIAL_LOOP: &str = r#"
    while read -r command; do
        git worktree add -q -b item ../item main
        if (cd ../item && sh -c "$SETUP" && sh -c "$command" && git add -A && git commit -qm Item && sh -c "$CHECK"); then
            git merge -q --ff-only item
        fi
        git worktree remove --force ../item
        git branch -qD item
    done < ../commands"#;

struct List {
    commands: Vec<String>,
    check: &'static str,
    /// Further settings.
    keys: &'static str,
}

struct Outcome {
    seconds: f64,
    checks: usize,
    runs: Vec<Value>,
}

impl List {
    fn of(check: &'static str, keys: &'static str, command: impl Fn(usize) -> String) -> Self {
        Self { commands: (1..=ITEMS).map(command).collect(), check, keys }
    }

    fn with_octodeck(&self) -> Result<Outcome> {
        let project = Project::new(&[])?;
        let items: String =
            self.commands.iter().map(|command| format!("- [ ] Item `$ {command}`\n")).collect();
        project.tentacle("area", &items)?;
        // Counted in `setup`, which a check that is thrown away has begun too.
        let setup = format!("case $PWD in */integration*) echo >> ~/checks;; esac; {SETUP}");
        project.configure(&format!(
            "setup = {}\ncheck = {}\n{}",
            json!(setup),
            json!(self.check),
            self.keys
        ))?;
        let mut daemon = project.serve()?;
        let mut run = project.octodeck()?;
        run.args(["run", "area", "--agent", "shell", "--accept", "--parallel", "9"]);
        let seconds = milliseconds(|| Ok(run.output()?))? / 1000.0;
        let runs = serde_json::from_value(daemon.call("GET", "/api/runs", Value::Null)?)?;
        Ok(Outcome { seconds, checks: project.shell("cat ~/checks")?.lines().count(), runs })
    }

    fn with_serial_loop(&self) -> Result<(&'static str, f64)> {
        let project = Project::new(&[])?;
        std::fs::write(project.home().join("commands"), self.commands.join("\n") + "\n")?;
        let script = format!("SETUP='{SETUP}' CHECK='{}'{SERIAL_LOOP}", self.check);
        let seconds = milliseconds(|| project.shell(&script))? / 1000.0;
        let good = self.commands.iter().filter(|command| !command.contains("bad")).count();
        ensure!(
            project.shell("git log --oneline --grep=Item")?.lines().count() == good,
            "the loop has lost items"
        );
        Ok(("serial loop", seconds))
    }
}

impl Outcome {
    fn good_items_not_landed_at_first_try(&self) -> usize {
        let is_good = |run: &&Value| !run["itemText"].to_string().contains("bad");
        self.runs
            .iter()
            .filter(is_good)
            .filter(|run| run["state"] != "accepted" || run["attempt"] != 1)
            .count()
            + ITEMS.saturating_sub(self.runs.len())
    }
}

pub(crate) fn lists(report: &mut Report) -> Result<()> {
    let own_file = |number| format!("echo > file-{number}");
    let per_minute = |seconds: f64| ITEMS as f64 * 60.0 / seconds;
    let mut speed = |figure, list: &List, target| -> Result<Outcome> {
        let (ours, (peer, seconds)) = (list.with_octodeck()?, list.with_serial_loop()?);
        report.ratio(figure, "items/min", per_minute(ours.seconds), (peer, per_minute(seconds)), target);
        report.value(
            "Good items blamed or left",
            "items",
            ours.good_items_not_landed_at_first_try() as f64,
            Target::AtMost(0.0),
        );
        Ok(ours)
    };
    let bad_in_five =
        |number| if number % 5 == 0 { format!("echo > bad-{number}") } else { own_file(number) };
    let flawed = List::of(CHECK, "check_parallel = 8\nmax_attempts = 1", bad_in_five);
    speed("20 items, one in five bad, each tried once", &flawed, Target::AtLeast(2.0))?;
    let sound = speed(
        "20 independent items",
        &List::of(CHECK, "check_parallel = 8", own_file),
        Target::AtLeast(4.0),
    )?;
    report.value(
        "Checks for each of them",
        "checks",
        sound.checks as f64 / ITEMS as f64,
        Target::AtMost(1.2),
    );

    let busy = List::of(BUSY_CHECK, "", own_file);
    let ours = busy.with_octodeck()?;
    ensure!(ours.good_items_not_landed_at_first_try() == 0, "items were lost under a busy check");
    report.ratio(
        "With a check that fills every core",
        "s",
        ours.seconds,
        busy.with_serial_loop()?,
        Target::AtMost(1.15),
    );

    let rivals =
        List::of("true", "check_parallel = 8", |number| format!("echo {number} >> log")).with_octodeck()?;
    let lost = rivals.good_items_not_landed_at_first_try() as f64;
    report.value(
        "20 items that append to one file: not landed at first try",
        "items",
        lost,
        Target::AtMost(0.0),
    );
    Ok(())
}

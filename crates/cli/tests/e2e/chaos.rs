//! Forty items, finished while the file is reordered and the daemon is killed again and again.

use std::collections::BTreeSet;
use std::fs::File;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Outcome, Sandbox};

const CHECK: &str = "! test -e done/hopeless && ! { test -e done/oil && test -e done/water; }";

/// Its item's first word says what to do.
const WORKER: &str = r#"
name=${OCTODECK_TODO_TEXT%% *}
mkdir -p done
case $name in
  flaky) test -e ~/flaked || { touch ~/flaked; exit 1; } ;;
  left | right)
    # Each waits for the other to start, so that both edit the same base.
    touch ~/$name; until test -e ~/left && test -e ~/right; do sleep 0.05; done
    if grep -qs '<<<' shared; then echo left and right > shared; else echo $name > shared; fi ;;
  oil | water) touch ~/$name; until test -e ~/oil && test -e ~/water; do sleep 0.05; done ;;
esac
for need in $(echo "$OCTODECK_TODO_TEXT" | sed -n 's/.*(needs: \([^)]*\)).*/\1/p'); do
  test -e done/$need || echo "$name before $need" >> ~/too-early
done
echo $name > done/$name
"#;

/// Kills the daemon right after it has moved the base, which is before it ticks.
const GIT: &str = r#"
case " $* " in
  *" --ff-only "*)
    "$REAL_GIT" "$@" || exit
    if rm ~/kill-after-merge 2> /dev/null; then echo >> ~/killed-after-merge; kill -9 $PPID; fi ;;
  *) exec "$REAL_GIT" "$@" ;;
esac
"#;

/// xorshift64*
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 >> 12;
        self.0 ^= self.0 << 25;
        self.0 ^= self.0 >> 27;
        (self.0.wrapping_mul(0x2545_f491_4f6c_dd1d) >> 33) as usize % bound
    }
}

fn items(random: &mut Random) -> String {
    let special =
        ["left", "right", "oil", "water", "flaky", "hopeless"].map(|name| format!("{name} (id: {name})"));
    let plain = (0..33).map(|number| match number {
        1.. if random.below(3) == 0 => {
            format!("item{number} (id: item{number}) (needs: item{})", random.below(number))
        }
        _ => format!("item{number} (id: item{number})"),
    });
    let all = special.into_iter().chain(plain).chain(["doomed (needs: hopeless)".to_owned()]);
    all.map(|text| format!("- [ ] {text}\n")).collect()
}

fn reorder(sandbox: &Sandbox, random: &mut Random) {
    // An editor that saved a copy read before a tick would undo that tick, so read and save as one step.
    let folder = File::open(&sandbox.root).unwrap();
    folder.lock().unwrap();
    let list = sandbox.read("tasks.md");
    let mut lines: Vec<&str> = list.lines().collect();
    for _ in 0..5 {
        let line = lines.remove(random.below(lines.len()));
        lines.insert(random.below(lines.len()), line);
    }
    sandbox.write("tasks.md~", lines.join("\n") + "\n");
    std::fs::rename(sandbox.root.join("tasks.md~"), sandbox.root.join("tasks.md")).unwrap();
    folder.unlock().unwrap();
}

/// `OCTODECK_CHAOS_SEED` tries another.
#[test]
fn every_tick_has_one_merge_and_the_base_is_never_broken() {
    let seed = std::env::var("OCTODECK_CHAOS_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = Random(0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(seed));
    let mut sandbox = Sandbox::new();
    let real_git = Outcome::of(sandbox.command("sh").args(["-c", "command -v git"])).ok();
    sandbox.env.push(("REAL_GIT".to_owned(), real_git.trim().to_owned()));
    sandbox.program("git", GIT);
    sandbox.program("worker", WORKER);
    sandbox
        .configure(&format!("check = '{CHECK}'\nagent = 'worker'\n[agents.worker]\ncommand = ['worker']\n"));
    sandbox.write("tasks.md", items(&mut random));
    sandbox.commit("Plan");

    let mut daemon = sandbox.serve();
    daemon.post("/api/deck/tentacles", json!({"name": "all", "todo": "tasks.md"})).expect(201);
    daemon.post("/api/deck/tentacles/all/run", json!({"parallel": 6, "accept": true})).expect(201);
    let mut kills = 0;
    'lives: loop {
        // Counting events and not time keeps the kills spread over the work on any machine.
        let dies_at_merge = kills % 4 == 1;
        let mut events_left = if dies_at_merge { usize::MAX } else { 5 + random.below(60) };
        if dies_at_merge {
            sandbox.write(sandbox.home.join("kill-after-merge"), "");
        }
        let mut events = daemon.try_socket("/api/events/ws");
        while let Some(Ok(message)) =
            events.as_mut().filter(|_| events_left > 0).map(|events| events.0.read())
        {
            let event: Value = serde_json::from_str(message.to_text().unwrap()).unwrap();
            if event["job"]["state"] == "finished" || event["jobs"][0]["state"] == "finished" {
                break 'lives;
            }
            events_left -= 1;
            if event["type"] == "run-updated" && random.below(12) == 0 {
                reorder(&sandbox, &mut random);
            }
        }
        std::thread::sleep(Duration::from_micros(random.below(20_000) as u64));
        drop(daemon);
        kills += 1;
        assert!(kills < 200, "the job does not end");
        reorder(&sandbox, &mut random);
        daemon = sandbox.serve();
    }
    let runs = daemon.get("/api/runs");
    println!("seed {seed}: {kills} kills");
    assert!(sandbox.home.join("killed-after-merge").exists());
    assert!(!sandbox.home.join("too-early").exists(), "{}", sandbox.read(sandbox.home.join("too-early")));

    let first_word = |text: &str| text.split(' ').next().unwrap().to_owned();
    let list = sandbox.read("tasks.md");
    let with_mark = |mark| {
        list.lines().filter_map(|line| line.strip_prefix(mark)).map(first_word).collect::<BTreeSet<_>>()
    };
    let (ticked, open) = (with_mark("- [x] "), with_mark("- [ ] "));
    let mut merged: Vec<_> =
        sandbox.git(&["log", "--format=%s", "--grep=^Octodeck-Run: "]).lines().map(first_word).collect();
    merged.sort();
    assert_eq!(merged, Vec::from_iter(ticked.clone()), "{runs:#}");
    let loser = if ticked.contains("oil") { "water" } else { "oil" };
    assert_eq!(Vec::from_iter(open), ["doomed", "hopeless", loser], "{runs:#}");
    assert_eq!((ticked.len(), runs.as_array().unwrap().len()), (37, 39));
    assert_eq!(sandbox.read("shared"), "left and right\n");

    let tips = sandbox.git(&["reflog", "--format=%H", "trunk"]);
    assert_eq!(tips.lines().count(), 2 + 37);
    for tip in tips.lines() {
        let script =
            format!("mkdir ~/{tip} && git archive {tip} | tar -x -C ~/{tip} && cd ~/{tip} && {CHECK}");
        Outcome::of(sandbox.command("sh").args(["-c", &script])).ok();
    }
}

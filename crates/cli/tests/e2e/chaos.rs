//! A tracked list is finished while its owner uses git, workers misuse it, and git and the daemon are killed.

mod owner;

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use self::owner::Owner;
use crate::harness::{Daemon, Process, Sandbox};

const CHECK: &str = "! test -e done/hopeless && ! { test -e done/oil && test -e done/water; } \
    && { ! test -e done/ignorer || test -e lib/helper; }";
const PLAIN_ITEMS: usize = 8;
const RUN: &str = "/api/deck/tentacles/tasks/run";
/// After so many disturbances the job is left in peace.
const MAX_STEPS: usize = 200;

/// Each waits for the other to start, so that both edit the same base.
const SHARES: &str = "touch ~/$name; wait_for left; wait_for right
    if grep -qs -e '<<<' -e and shared; then echo left and right > shared; else echo $name > shared; fi";
const CLASHES: &str = "touch ~/$name; wait_for oil; wait_for water";
const SPECIAL_ITEMS: &[(&str, &str)] = &[
    ("left", SHARES),
    ("right", SHARES),
    ("oil", CLASHES),
    ("water", CLASHES),
    ("flaky", "test -e ~/flaked || { touch ~/flaked; exit 1; }"),
    ("hopeless", ""),
    ("ignorer", "mkdir -p lib; touch lib/helper; case $1 in *lib/helper*) git add -f lib;; esac"),
    ("stasher", "git stash; git stash pop; git stash drop; git stash clear"),
    ("switcher", "git switch parked"),
    ("brancher", "git switch -c stray; git commit --allow-empty -m brancher"),
    ("detacher", "git switch --detach"),
    ("merger", "git commit --allow-empty -m merger; git merge --no-edit trunk"),
    ("ticker", "sed -i 's/\\[ ]/[x]/' tasks.md; git commit -am ticker"),
];
const EVERY_WORKER: &str = r#"
for need in $(echo "$OCTODECK_TODO_TEXT" | sed -n 's/.*(needs: \([^)]*\)).*/\1/p'); do
  test -e done/$need || echo "$name before $need" >> ~/too-early
done
mkdir -p done; echo $name >> done/$name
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

fn project(random: &mut Random) -> Sandbox {
    let special = SPECIAL_ITEMS.iter().map(|(name, script)| (format!("{name} (id: {name})"), *script));
    let plain = (0..PLAIN_ITEMS).map(|number| match number {
        1.. if random.below(3) == 0 => {
            format!("item{number} (id: item{number}) (needs: item{})", random.below(number))
        }
        _ => format!("item{number} (id: item{number})"),
    });
    let all = special.chain(plain.chain(["doomed (needs: hopeless)".to_owned()]).map(|text| (text, "")));
    let all: Vec<_> = all.map(|(text, script)| (text, format!("{script}\n{EVERY_WORKER}"))).collect();
    let items: Vec<_> = all.iter().map(|(text, script)| (text.as_str(), script.as_str())).collect();
    let sandbox = Sandbox::scripted(&format!("check = '{CHECK}'"), &items);
    sandbox.sh("echo lib/ > .gitignore; git add .; git commit -qm Ignore");
    sandbox
}

/// Gives up after a moment, since the job may be waiting for the owner.
fn catch<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let since = Instant::now();
    let mut looks = std::iter::repeat_with(|| {
        std::thread::sleep(Duration::from_micros(300));
        look()
    });
    looks.find(|found| found.is_some() || since.elapsed() > Duration::from_millis(500)).flatten()
}

fn kill_a_git(daemon: &Daemon, random: &mut Random) -> bool {
    // The reader of objects is always there, and would be the only victim.
    let spares_reader = random.below(8) > 0;
    let is_victim = |child: &Process| {
        let line = fs::read_to_string(format!("/proc/{}/cmdline", child.0)).unwrap_or_default();
        line.starts_with("git\0") && !(spares_reader && line.contains("cat-file"))
    };
    let victim = catch(|| Process(daemon.child.id()).children().into_iter().find(is_victim));
    victim.is_some_and(|git| kill_process(Pid::from_raw(git.0 as i32).unwrap(), Signal::KILL).is_ok())
}

fn job(daemon: &Daemon) -> Value {
    daemon.events().next_where(|_| true)["jobs"].as_array().unwrap().last().unwrap().clone()
}

fn is_at_rest(job: &Value) -> bool {
    job["state"] == "finished" || job["state"] == "waiting" && job["needsPerson"] == true
}

/// A step whose git is killed at every try goes to a person, who only has to say "again".
fn see_it_through(daemon: &Daemon) {
    let runs = || daemon.get("/api/runs?open=true").as_array().unwrap().clone();
    let is_done = |job: &Value| is_at_rest(job) && runs().iter().all(|run| run["needsPerson"] == true);
    loop {
        daemon.when(|| Some(job(daemon)), is_done);
        let Some(run) = runs().into_iter().find(|run| run["reason"].to_string().contains("SIGKILL")) else {
            return;
        };
        let verb = if run["state"] == "review" { "accept" } else { "resume" };
        daemon.decide(run["runId"].as_str().unwrap(), verb).expect(200);
    }
}

/// `OCTODECK_CHAOS_SEED` tries another.
#[test]
fn every_tick_has_one_merge_and_the_base_is_never_broken() {
    let seed = std::env::var("OCTODECK_CHAOS_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = Random(0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(seed));
    let sandbox = project(&mut random);
    let mut owner = Owner::new(&sandbox);
    let mut daemon = sandbox.serve_tasks();
    daemon.post(RUN, json!({"parallel": 6, "accept": true})).expect(201);

    let (mut daemons_killed, mut gits_killed) = (0, 0);
    for _ in 0..MAX_STEPS {
        match random.below(12) {
            0..5 => owner.act(&mut random),
            5 => owner.reorder_list(&mut random),
            6..10 => gits_killed += usize::from(kill_a_git(&daemon, &mut random)),
            kind => {
                if kind == 10 {
                    catch(|| sandbox.root.join(".git/octodeck-advance/swapping").exists().then_some(()));
                }
                drop(daemon);
                daemons_killed += 1;
                daemon = sandbox.serve();
            }
        }
        if is_at_rest(&job(&daemon)) {
            break;
        }
    }
    owner.go_home();
    see_it_through(&daemon);
    println!("seed {seed}: {} deeds, {daemons_killed} daemons and {gits_killed} gits killed", owner.deeds);

    owner.assert_undisturbed();
    assert_ticks_are_true(&sandbox, &daemon);
    sandbox.sh(&format!(
        "git clone -q . ~/clone
        for commit in $(git reflog --format='%H %gs' trunk | sed -n 's/ octodeck$//p'); do
          git -C ~/clone checkout -q $commit; (cd ~/clone; {CHECK}) || exit 1; echo >> ~/checked
        done
        test $(wc -l < ~/checked) -ge $(ls done | wc -l)"
    ));
}

fn assert_ticks_are_true(sandbox: &Sandbox, daemon: &Daemon) {
    let runs = daemon.get("/api/runs");
    let describe = |run: &Value| format!("{} {} {}\n", run["itemText"], run["state"], run["reason"]);
    let story = runs.as_array().unwrap().iter().map(describe).collect::<String>() + &job(daemon).to_string();
    let names = |list: &str, mark: &str| {
        let items = list.lines().filter_map(|line| line.strip_prefix(mark));
        let mut names: Vec<_> = items.map(|text| text.split(' ').next().unwrap().to_owned()).collect();
        names.sort();
        names
    };
    let (working, committed) = (sandbox.read("tasks.md"), sandbox.git(&["show", "trunk:tasks.md"]));
    let ticked = names(&committed, "- [x] ");
    assert_eq!(names(&sandbox.landed("trunk").replace(", ", "\n"), ""), ticked, "{story}");
    assert_eq!(names(&sandbox.git(&["ls-tree", "--name-only", "trunk:done"]), ""), ticked, "{story}");
    assert_eq!(names(&working, "- [x] "), ticked, "{story}");
    let loser = if ticked.iter().any(|name| name == "oil") { "water" } else { "oil" };
    assert_eq!(names(&committed, "- [ ] "), ["doomed", "hopeless", loser], "{story}");
    assert_eq!(sandbox.sh("git status --short done lib shared; cat shared"), "left and right");
    assert_eq!(sandbox.sh("test ! -e ~/too-early || cat ~/too-early"), "");
}

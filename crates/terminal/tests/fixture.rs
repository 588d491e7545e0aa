//! A real holder in a scratch folder, and a viewer of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use octodeck_terminal::protocol::{FromHolder, ToHolder};
use octodeck_terminal::{Exit, Link, Screen, Size, Spec, Status};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) fn holder_exe() -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let exe = test.ancestors().nth(2).unwrap().join("examples/holder");
    assert!(exe.exists(), "run `cargo build -p octodeck-terminal --examples` before a filtered test run");
    exe
}

#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub(crate) fn is_running(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

pub(crate) struct Terminal {
    pub(crate) scratch: TempDir,
    pub(crate) dir: PathBuf,
}

impl Terminal {
    pub(crate) fn unstarted() -> Self {
        let scratch = TempDir::new().unwrap();
        Self { dir: scratch.path().join("terminal"), scratch }
    }

    pub(crate) fn running(script: &str) -> Self {
        let terminal = Self::unstarted();
        terminal.start(script);
        terminal
    }

    pub(crate) fn spec(&self, argv: &[&str]) -> Spec {
        let argv = argv.iter().map(|&word| word.to_owned()).collect();
        Spec { argv, cwd: self.scratch.path().to_owned(), cols: 80, rows: 24, ..Spec::default() }
    }

    pub(crate) fn spawn(&self, spec: &Spec) -> octodeck_terminal::Result<u32> {
        octodeck_terminal::spawn(&holder_exe(), &self.dir, spec).map(|started| started.pid)
    }

    pub(crate) fn start(&self, script: &str) -> u32 {
        self.spawn(&self.spec(&["bash", "-c", script])).unwrap()
    }

    pub(crate) fn type_in(&self, keys: &str) {
        octodeck_terminal::input(&self.dir, keys.as_bytes()).unwrap();
    }

    pub(crate) fn text(&self) -> String {
        octodeck_terminal::screen_text(&self.dir, true).unwrap().text
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, wanted: &str) -> String {
        eventually(wanted, || Some(self.text()).filter(|text| text.contains(wanted)))
    }

    pub(crate) fn wait_for_exit(&self) -> Exit {
        eventually("the exit", || match octodeck_terminal::status(&self.dir) {
            Status::Exited(exit) => Some(exit),
            _ => None,
        })
    }

    /// A pid that the script wrote to a file.
    pub(crate) fn pid_in(&self, name: &str) -> u32 {
        eventually(name, || fs::read_to_string(self.scratch.path().join(name)).ok()?.trim().parse().ok())
    }

    pub(crate) fn record(&self) -> serde_json::Value {
        serde_json::from_slice(&fs::read(self.dir.join("holder.json")).unwrap()).unwrap()
    }

    pub(crate) fn holder_pid(&self) -> u32 {
        self.record()["holder_pid"].as_u64().unwrap() as u32
    }

    pub(crate) fn signal_holder(&self, signal: rustix::process::Signal) {
        let pid = rustix::process::Pid::from_raw(self.holder_pid() as i32).unwrap();
        rustix::process::kill_process(pid, signal).unwrap();
        eventually("the loss", || (octodeck_terminal::status(&self.dir) == Status::Lost).then_some(()));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = octodeck_terminal::kill(&self.dir);
    }
}

pub(crate) struct Viewer {
    link: Link,
    pub(crate) screen: Screen,
    /// The output since the last snapshot, frame by frame.
    pub(crate) frames: Vec<Vec<u8>>,
    pub(crate) snapshots: usize,
    pub(crate) exit: Option<Exit>,
}

impl Viewer {
    /// Returns once the first snapshot has come.
    pub(crate) fn attach(dir: &Path, view_only: bool) -> Self {
        let link = Link::open(dir, &ToHolder::Watch { view_only }).unwrap();
        link.set_timeout(Some(PATIENCE)).unwrap();
        let screen = Screen::new(Size::DEFAULT);
        let mut viewer = Self { link, screen, frames: Vec::new(), snapshots: 0, exit: None };
        viewer.read_until(|viewer| viewer.snapshots > 0);
        viewer
    }

    pub(crate) fn send(&self, message: ToHolder) {
        self.link.send(&message).unwrap();
    }

    pub(crate) fn read_until(&mut self, is_done: impl Fn(&mut Self) -> bool) {
        while !is_done(self) {
            let read = |message: FromHolder| match message {
                FromHolder::Size(size) => self.screen.resize(size),
                FromHolder::Snapshot(bytes) => {
                    self.screen.feed(bytes, |_| {});
                    self.frames.clear();
                    self.snapshots += 1;
                }
                FromHolder::Output(bytes) => {
                    self.screen.feed(bytes, |_| {});
                    self.frames.push(bytes.to_vec());
                }
                FromHolder::Exited(exit) => self.exit = Some(exit),
                other => panic!("a viewer got {other:?}"),
            };
            self.link.receive(read).unwrap();
        }
    }

    pub(crate) fn wait_for(&mut self, wanted: &str) {
        self.read_until(|viewer| viewer.screen.text(false).text.contains(wanted));
    }
}

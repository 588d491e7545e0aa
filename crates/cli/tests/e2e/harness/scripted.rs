//! A project whose workers are shell scripts.

use serde_json::Value;

use super::{Outcome, Sandbox};

const AGENT: &str = "agent = 'scripted'\n[agents.scripted]\ncommand = ['scripted', '{prompt}']\n";
const WORKER: &str = r#"
name=${OCTODECK_TODO_TEXT%% *}
echo "$name" >> ~/launches
printf %s "$1" > ~/"told-$name"
wait_for() { until test -e ~/"$1"; do sleep 0.02; done; }
. ~/"script-$name"
"#;

impl Sandbox {
    /// The committed list `tasks.md` has the items. Each comes with its worker's script, whose `$1` is the prompt.
    pub(crate) fn scripted(settings: &str, items: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        sandbox.write(sandbox.home.join(".config/octodeck/config.toml"), AGENT);
        sandbox.program("scripted", WORKER);
        sandbox.configure(settings);
        for (text, script) in items {
            sandbox.write(sandbox.home.join(format!("script-{}", text.split(' ').next().unwrap())), script);
        }
        sandbox
            .write("tasks.md", items.iter().map(|(text, _)| format!("- [ ] {text}\n")).collect::<String>());
        sandbox.write(".git/info/exclude", ".octodeck\n");
        sandbox.sh("git add -A && git commit -qm Plan");
        sandbox
    }

    /// A custom agent of this name. It gets its prompt as `$1`, and adds it to `~/told-NAME`.
    pub(crate) fn add_agent(&self, name: &str, script: &str) {
        self.program(name, &format!("printf '%s\\n' \"$1\" >> ~/told-{name}\n{script}"));
        let file = self.home.join(".config/octodeck/config.toml");
        self.write(
            &file,
            format!("{}[agents.{name}]\ncommand = ['{name}', '{{prompt}}']\n", self.read(&file)),
        );
    }

    /// Serves the project, with `tasks.md` as the tentacle `tasks`.
    pub(crate) fn serve_tasks(&self) -> super::Daemon {
        let daemon = self.serve();
        daemon
            .post("/api/deck/tentacles", serde_json::json!({"name": "tasks", "todo": "tasks.md"}))
            .expect(201);
        daemon
    }

    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        Outcome::of(self.command("sh").args(["-ec", script])).ok().trim_end().to_owned()
    }

    /// `octodeck run tasks.md --accept`, with these options.
    pub(crate) fn run_tasks(&self, options: &[&str]) -> Outcome {
        self.octodeck(&[&["run", "tasks.md", "--accept"], options].concat())
    }

    /// Lets a script's `wait_for` go on.
    pub(crate) fn signal(&self, name: &str) {
        self.write(self.home.join(name), "");
    }

    /// Waits for a file that a script makes in the home folder.
    #[track_caller]
    pub(crate) fn wait_for(&self, name: &str) {
        super::until(name, || self.home.join(name).exists().then_some(()));
    }

    /// The prompt of the item's latest attempt.
    #[track_caller]
    pub(crate) fn told(&self, name: &str) -> String {
        self.read(self.home.join(format!("told-{name}")))
    }

    /// The first word of the item of each worker so far.
    pub(crate) fn launches(&self) -> String {
        self.sh("test ! -e ~/launches || xargs < ~/launches")
    }

    /// The subjects of the runs' commits on a branch, oldest first.
    pub(crate) fn landed(&self, branch: &str) -> String {
        self.git(&["log", "--reverse", "--format=%s", "--grep=^Octodeck-Run: ", branch]).replace('\n', ", ")
    }

    /// The run that has a terminal's id, as the daemon has it now.
    #[track_caller]
    pub(crate) fn run_of(&self, terminal: &str) -> Value {
        let runs = self.octodeck(&["runs", "--json"]).json();
        runs.as_array().unwrap().iter().rfind(|run| run["terminalId"] == terminal).unwrap().clone()
    }
}

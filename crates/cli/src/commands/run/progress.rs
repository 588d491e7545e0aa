//! A job's progress: live bars on a terminal, and a plain line for each change when piped.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use octodeck_api::{Job, Run, RunState};

use crate::output::{brief, inert};

pub(super) struct Progress {
    /// `None` when piped.
    bars: Option<(MultiProgress, ProgressBar)>,
    /// Stdout is kept for the JSON.
    is_quiet: bool,
    workers: HashMap<String, ProgressBar>,
    shown: HashMap<String, (RunState, String)>,
    /// Why the job waits, as last said.
    pause: Option<String>,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are constants").progress_chars("━╸─")
}

impl Progress {
    pub(super) fn new(is_quiet: bool) -> Self {
        let bars = (std::io::stdout().is_terminal() && !is_quiet).then(|| {
            let all = MultiProgress::with_draw_target(ProgressDrawTarget::stdout());
            let total = all.add(
                ProgressBar::new(0).with_style(style("{bar:40.green/dim} {pos}/{len} merged  {elapsed}")),
            );
            (all, total)
        });
        Self { bars, is_quiet, workers: HashMap::new(), shown: HashMap::new(), pause: None }
    }

    /// Says something on stderr, above the bars.
    pub(super) fn note(&self, text: &str) {
        let say = || eprintln!("{}", inert(text));
        self.bars.as_ref().map_or_else(say, |(all, _)| all.suspend(say));
    }

    pub(super) fn show_job(&mut self, job: &Job) {
        let pause = job.reason.clone().filter(|_| !job.state.has_ended() && !job.needs_person);
        if let Some(pause) = pause.as_ref().filter(|_| pause != self.pause) {
            self.note(&format!("The list waits. {pause}"));
        }
        self.pause = pause;
        let Some((_, total)) = &self.bars else { return };
        let in_state = |wanted| self.shown.values().filter(|(state, _)| *state == wanted).count();
        total.set_length((job.run_ids.len() + job.remaining - in_state(RunState::Discarded)) as u64);
        total.set_position(in_state(RunState::Accepted) as u64);
    }

    pub(super) fn show_run(&mut self, run: &Run) {
        let reason =
            run.reason.as_ref().map(|reason| format!(": {}", brief(reason, 200))).unwrap_or_default();
        let link = run.pull_request.as_ref().filter(|_| run.state == RunState::Submitted);
        let link = link.map(|pull| format!(" {}", pull.url)).unwrap_or_default();
        let line = inert(&format!(
            "{:<9} {}  {}{reason}{link}",
            run.state,
            run.terminal_id,
            brief(&run.item_text, 60)
        ));
        let now = (run.state, line.clone());
        if self.is_quiet || self.shown.insert(run.run_id.clone(), now.clone()) == Some(now) {
            return;
        }
        let Some((all, total)) = &self.bars else { return say!("{line}") };
        if run.state.is_finished() {
            if let Some(bar) = self.workers.remove(&run.run_id) {
                all.remove(&bar);
            }
            return total.println(format!("  {line}"));
        }
        let bar = self.workers.entry(run.run_id.clone()).or_insert_with(|| {
            let bar = all.insert_before(
                total,
                ProgressBar::new_spinner().with_style(style("{spinner} {wide_msg} {elapsed}")),
            );
            bar.enable_steady_tick(Duration::from_millis(200));
            bar
        });
        bar.set_message(line);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let total = self.bars.iter().map(|(_, total)| total);
        self.workers.values().chain(total).for_each(ProgressBar::finish_and_clear);
    }
}

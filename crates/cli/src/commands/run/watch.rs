//! Follows a job until it has ended, or only a person can help it on.

use std::collections::HashMap;
use std::time::Duration;

use octodeck_api::{Event, HeldBack, Job, TerminalSnapshot};

use super::progress::Progress;
use crate::commands::permission;
use crate::context::Context;
use crate::failure::Failure;
use crate::feed::Feed;

/// Long enough for an upgrade or a service manager to bring the daemon back.
const WAIT_FOR_DAEMON: Duration = Duration::from_secs(60);

struct Watcher {
    job: Job,
    progress: Progress,
    /// What each terminal waits for, as last said.
    asked: HashMap<String, Vec<String>>,
}

pub(super) fn watch(context: &Context, job: Job, progress: Progress) -> anyhow::Result<Job> {
    let mut feed = Feed::new(context, Some(WAIT_FOR_DAEMON));
    let mut watcher = Watcher { job, progress, asked: HashMap::new() };
    loop {
        watcher.take(feed.next()?)?;
        watcher.progress.show_job(&watcher.job);
        if watcher.job.state.has_ended() || watcher.job.needs_person {
            return Ok(watcher.job);
        }
    }
}

impl Watcher {
    fn take(&mut self, event: Event) -> Result<(), Failure> {
        match event {
            Event::Snapshot { jobs, runs, terminals, .. } => {
                let current = jobs.into_iter().find(|other| other.job_id == self.job.job_id);
                self.update(current.ok_or_else(taken_over)?);
                let own = runs.iter().filter(|run| self.job.run_ids.contains(&run.run_id));
                own.for_each(|run| self.progress.show_run(run));
                terminals.iter().for_each(|terminal| self.tell_questions(terminal));
            }
            Event::JobUpdated { job } if job.job_id == self.job.job_id => self.update(*job),
            Event::JobUpdated { job } if job.tentacle_id == self.job.tentacle_id => return Err(taken_over()),
            Event::RunUpdated { run } if self.job.run_ids.contains(&run.run_id) => {
                self.progress.show_run(&run)
            }
            Event::TerminalCreated { snapshot } | Event::TerminalUpdated { snapshot } => {
                self.tell_questions(&snapshot)
            }
            _ => {}
        }
        Ok(())
    }

    fn update(&mut self, job: Job) {
        for warning in job.warnings.iter().filter(|warning| !self.job.warnings.contains(warning)) {
            self.progress.note(&format!("warning: {warning}"));
        }
        let is_new = |item: &&HeldBack| self.job.for_person.iter().all(|known| known.item_id != item.item_id);
        for item in job.for_person.iter().filter(is_new).filter(|_| !job.needs_person) {
            self.progress.note(&format!("Your turn: {} Tick line {} when it is done.", item.text, item.line));
        }
        self.job = job;
    }

    fn tell_questions(&mut self, terminal: &TerminalSnapshot) {
        if terminal
            .run_id
            .as_ref()
            .or(terminal.about_run_id.as_ref())
            .is_some_and(|run| self.job.run_ids.contains(run))
        {
            let now = permission::waits(terminal);
            let before = self.asked.insert(terminal.terminal_id.clone(), now.clone()).unwrap_or_default();
            now.iter().filter(|wait| !before.contains(wait)).for_each(|wait| self.progress.note(wait));
        }
    }
}

fn taken_over() -> Failure {
    Failure::new("Another job has taken over this list.", "Run it again to watch.")
}

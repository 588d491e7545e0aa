//! Jobs: working through one tentacle's whole list.

use std::collections::HashMap;
use std::time::Duration;

use octodeck_api::{HeldBack, Item, Job, JobState, RunState, StartJobRequest, Tentacle, WorkspaceMode};
use octodeck_project::Permissions;
use octodeck_tentacles::schedule::{self, Progress};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::error::{Error, Kind, Result};
use crate::project::ensure_can_take;
use crate::runs::launch::Terms;
use crate::runs::record::{Blocker, RunRecord};
use crate::state::State;
use crate::{Engine, clock};

/// An editor may empty or remove the file for a moment as it saves, so a job looks twice before it ends.
const SECOND_LOOK_AFTER: Duration = Duration::from_millis(150);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct JobRecord {
    pub(crate) job: Job,
    terms: Terms,
}

/// What one pass over a list found.
#[derive(Default)]
struct Outlook {
    remaining: usize,
    held_back: Vec<HeldBack>,
    /// Whether anything will happen that the job must be there for.
    is_alive: bool,
}

impl Engine {
    pub fn job(&self, tentacle_id: &str) -> Result<Job> {
        let job = self.lock().jobs.get(tentacle_id).map(|record| record.job.clone());
        job.ok_or_else(|| {
            Error::new(Kind::NotFound, "no_job", format!("The list of {tentacle_id} has not been run"))
                .hint("Start it with `octodeck run`")
        })
    }

    pub fn start_job(&self, tentacle_id: &str, request: StartJobRequest) -> Result<Job> {
        let card = self.readable_list(tentacle_id)?;
        self.lock().ensure_no_job(tentacle_id)?;
        let terms = self.terms(&request.options, Some(WorkspaceMode::Worktree), WorkspaceMode::Worktree)?;
        let settings = self.settings();
        if request.parallel.is_some_and(|parallel| !(1..=settings.max_children).contains(&parallel)) {
            let error = Error::new(
                Kind::BadInput,
                "bad_parallel",
                format!("The number of parallel workers must be from 1 to {}", settings.max_children),
            );
            return Err(error.hint("Raise max_children for more"));
        }
        let warnings = self.warnings_for(&card, &terms, request.accept);
        self.make_base(&request.options)?;

        let mut state = self.lock();
        state.ensure_saved()?;
        state.ensure_no_job(tentacle_id)?;
        // What an earlier job left on this base goes on under this one. A swarm keeps its own runs.
        let is_left_over = |record: &&RunRecord| {
            record.run.swarm_id.is_none() && record.run.base_branch == terms.base_branch
        };
        let left_over: Vec<&RunRecord> = state.open_runs(tentacle_id).filter(is_left_over).collect();
        let was_cut_off =
            |record: &&&RunRecord| matches!(record.blocker, Some(Blocker::Ended | Blocker::UsageLimit));
        let cut_off: Vec<String> =
            left_over.iter().filter(was_cut_off).map(|record| record.run.run_id.clone()).collect();
        let job = Job {
            job_id: Uuid::new_v4().to_string(),
            tentacle_id: tentacle_id.to_owned(),
            state: JobState::Running,
            parallel: request.parallel,
            accept: request.accept,
            agent: terms.agent.clone(),
            base_branch: terms.base_branch.clone().unwrap_or_default(),
            run_ids: left_over.iter().map(|record| record.run.run_id.clone()).collect(),
            remaining: 0,
            held_back: Vec::new(),
            warnings,
            terms: Default::default(),
            reason: None,
            started_at: clock::now(),
            ended_at: None,
        };
        for run_id in cut_off {
            state.transition_if_due(&run_id, crate::runs::machine::Transition::Resume);
        }
        state.jobs.insert(tentacle_id.to_owned(), JobRecord { job: job.clone(), terms });
        Ok(job)
    }

    /// What a person should know before leaving the job to itself.
    fn warnings_for(&self, card: &Tentacle, terms: &Terms, accepts: bool) -> Vec<String> {
        let (settings, mut warnings) = (self.settings(), Vec::new());
        if accepts && settings.check.is_none() {
            warnings.push("No `check` is set, so work is merged untested and unreviewed.".to_owned());
        }
        if accepts && settings.permissions != Permissions::All && !self.reports_by_exit(&terms.agent) {
            let (permissions, agent) = (settings.permissions.as_str(), &terms.agent);
            warnings.push(format!(
                "`permissions` is \"{permissions}\", so {agent} will stop at prompts until you answer them."
            ));
        }
        let list = self.tentacles.checklist_path(&card.tentacle_id);
        if list.and_then(|list| list.metadata().ok()).is_some_and(|list| list.permissions().readonly()) {
            warnings.push("The list is read-only, so merged items will wait for their ticks.".to_owned());
        }
        if let Some(first) = card.todo_items.iter().find(|item| item.in_progress) {
            warnings.push(format!(
                "Items marked as in progress, as on line {}, start only by `octodeck solve`.",
                first.line
            ));
        }
        warnings
    }

    pub fn stop_job(&self, tentacle_id: &str) -> Result<Job> {
        let job = self.job(tentacle_id)?;
        self.lock().end_job(&job, JobState::Stopped);
        self.job(tentacle_id)
    }

    /// One pass of the scheduler.
    pub(crate) fn schedule(&self) -> Option<Duration> {
        let running: Vec<JobRecord> =
            self.lock().jobs.iter().filter(|record| record.job.state == JobState::Running).cloned().collect();
        for record in &running {
            if record.job.accept {
                self.accept_finished(&record.job);
            }
            if !self.advance_job(record) {
                std::thread::sleep(SECOND_LOOK_AFTER);
                if !self.advance_job(record) {
                    self.lock().end_job(&record.job, JobState::Finished);
                }
            }
        }
        None
    }

    fn accept_finished(&self, job: &Job) {
        let is_ready =
            |record: &&RunRecord| record.run.state == RunState::Review && record.run.reason.is_none();
        let ready: Vec<RunRecord> = self.lock().job_runs(job).filter(is_ready).cloned().collect();
        for record in ready {
            match self.accept_as(&record, None, false) {
                Err(error) if error.kind != Kind::Conflict && error.body.code != "cannot_save" => {
                    self.lock().set_reason(&record.run.run_id, RunState::Review, Some(error.in_full()));
                }
                _ => {}
            }
        }
    }

    /// Starts what can start. False if nothing more will happen without a person.
    fn advance_job(&self, record: &JobRecord) -> bool {
        let job = &record.job;
        // Runs are read before the list: a run is accepted only after its tick, so none is seen as neither.
        let (progress, mut outlook) = self.lock().survey(job);
        match self.tentacles.refresh(&job.tentacle_id) {
            Ok(card) if card.error.is_none() => self.start_ready(record, &card, progress, &mut outlook),
            // It is picked up again when the file is repaired.
            Ok(_) => return true,
            Err(error) => outlook.is_alive |= error.kind() != octodeck_tentacles::ErrorKind::NotFound,
        }
        let mut state = self.lock();
        let is_outdated = |current: &JobRecord| {
            (current.job.remaining, &current.job.held_back) != (outlook.remaining, &outlook.held_back)
        };
        if state.running_job(job).is_some_and(is_outdated)
            && let Some(current) = state.jobs.edit(&job.tentacle_id)
        {
            (current.job.remaining, current.job.held_back) = (outlook.remaining, outlook.held_back);
        }
        outlook.is_alive
    }

    fn start_ready(
        &self,
        record: &JobRecord,
        card: &Tentacle,
        mut progress: HashMap<String, Progress>,
        outlook: &mut Outlook,
    ) {
        let (job, items) = (&record.job, &card.todo_items);
        let mut refused: Vec<(usize, String)> = Vec::new();
        // Refusing an item changes what may follow it, so the list is planned again.
        let plan = loop {
            let progress_of = |item: &Item| progress.get(&item.id).copied().unwrap_or(Progress::NotStarted);
            let plan = schedule::plan(items, job.parallel.is_some(), progress_of);
            let refused_before = refused.len();
            for item in plan.ready.iter().map(|index| &items[*index]) {
                if self.lock().job_runs(job).filter(|record| record.is_busy()).count()
                    >= job.parallel.unwrap_or(1)
                {
                    outlook.is_alive = true;
                    break;
                }
                match self.start_item(record, card, item) {
                    Ok(has_started) => {
                        outlook.is_alive = true;
                        if !has_started {
                            break;
                        }
                        progress.insert(item.id.clone(), Progress::Busy);
                    }
                    Err(reason) => {
                        progress.insert(item.id.clone(), Progress::Stuck);
                        refused.push((item.index, reason));
                    }
                }
            }
            if refused.len() == refused_before {
                break plan;
            }
        };
        let not_started =
            plan.ready.iter().filter(|index| !progress.contains_key(&items[**index].id)).count();
        refused.extend(plan.held_back);
        refused.sort();
        outlook.remaining = not_started + plan.waiting.len() + refused.len();
        let hold = |(index, reason): (usize, String)| {
            let item = &items[index];
            HeldBack { item_id: item.id.clone(), text: item.text.clone(), line: item.line, reason }
        };
        outlook.held_back = refused.into_iter().map(hold).collect();
    }

    /// False if it has to wait for a place. An error is why it is held back.
    fn start_item(
        &self,
        JobRecord { job, terms }: &JobRecord,
        card: &Tentacle,
        item: &Item,
    ) -> Result<bool, String> {
        let can_take = self
            .agent_on(terms.runner.as_deref(), Some(&terms.agent))
            .and_then(|agent| ensure_can_take(&agent, item));
        can_take.map_err(|error| error.in_full())?;
        if self.lock().job_runs(job).any(|record| record.blocker == Some(Blocker::UsageLimit)) {
            return Err("The agent's usage limit is reached.".to_owned());
        }
        self.already_merged(card, item, terms).map_or(Ok(()), Err)?;
        self.tentacles.flush();
        self.make_room();
        let mut state = self.lock();
        if state
            .job_runs(job)
            .any(|record| record.run.item_id == item.id && record.run.state == RunState::Discarded)
        {
            return Err("Its run was discarded.".to_owned());
        }
        let has_place = state.ensure_room(&self.settings()).is_ok() && state.ensure_saved().is_ok();
        if !has_place || state.running_job(job).is_none() || state.claimant(card, item).is_some() {
            return Ok(false);
        }
        let run_id = state.queue_run(card, item, "todo", terms).run.run_id.clone();
        state.jobs.update(&job.tentacle_id, |record| record.job.run_ids.push(run_id.clone()));
        state.start_run(&run_id).map(|()| true).map_err(|error| error.in_full())
    }
}

impl State {
    fn running_job(&self, job: &Job) -> Option<&JobRecord> {
        self.jobs
            .get(&job.tentacle_id)
            .filter(|record| record.job.job_id == job.job_id && record.job.state == JobState::Running)
    }

    fn job_runs(&self, job: &Job) -> impl Iterator<Item = &RunRecord> {
        let run_ids = self.running_job(job).into_iter().flat_map(|record| &record.job.run_ids);
        run_ids.filter_map(|run_id| self.runs.get(run_id))
    }

    /// How far each item with a run has come, by item id, and whether any of them will go on.
    fn survey(&self, job: &Job) -> (HashMap<String, Progress>, Outlook) {
        let mut progress = HashMap::new();
        for record in self.open_runs(&job.tentacle_id) {
            let is_stuck = match record.run.state {
                RunState::Blocked | RunState::Failed => true,
                RunState::Review => job.accept && record.run.reason.is_some(),
                _ => false,
            };
            let entry = progress.entry(record.run.item_id.clone()).or_insert(Progress::NotStarted);
            *entry = (*entry).max(if is_stuck { Progress::Stuck } else { Progress::Busy });
        }
        let is_cleaning_up =
            self.job_runs(job).any(|record| record.owed.is_some() && record.clean_up_error.is_none());
        let is_alive = is_cleaning_up || progress.values().any(|progress| *progress == Progress::Busy);
        (progress, Outlook { is_alive, ..Outlook::default() })
    }

    fn ensure_no_job(&self, tentacle_id: &str) -> Result<()> {
        if self.jobs.get(tentacle_id).is_none_or(|record| record.job.state != JobState::Running) {
            return Ok(());
        }
        let error = Error::new(
            Kind::Conflict,
            "job_running",
            format!("The list of {tentacle_id} is already being worked through"),
        );
        Err(error.hint("Stop that with `octodeck run --stop`"))
    }

    pub(crate) fn stop_jobs(&mut self) {
        for job in self.jobs.iter().map(|record| record.job.clone()).collect::<Vec<_>>() {
            self.end_job(&job, JobState::Stopped);
        }
    }

    fn end_job(&mut self, job: &Job, state: JobState) {
        if self.running_job(job).is_some()
            && let Some(record) = self.jobs.edit(&job.tentacle_id)
        {
            (record.job.state, record.job.ended_at) = (state, Some(clock::now()));
        }
    }
}

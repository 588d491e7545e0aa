//! The reviewer: a fresh agent for each checked piece of work, whose verdict approves it or sends it back.

use std::sync::Arc;
use std::time::Duration;

use super::{advisers, attempts, holds, programs};
use crate::input::Reply;
use crate::records::appraisal::{Appraisal, Noted, Opinion, Stage};
use crate::records::ids::{RunId, TerminalKey, Timestamp};
use crate::records::reasons::{Absence, Feedback, Refusal, UsageLimit};
use crate::records::run::{Phase, Review, Run};
use crate::records::terminal::{Program, Purpose, Terminal};
use crate::records::terms::{AgentKind, Terms};
use crate::state::State;

/// After so many, a person decides.
const MAX_ROUNDS: u32 = 3;
/// How long a reviewer has, after its verdict, to end its turn.
const LAST_WORDS: Duration = Duration::from_secs(30);
const AFTER_RESET: Duration = Duration::from_secs(3);
const BACKOFF: Duration = Duration::from_secs(10 * 60);
const MAX_POSTPONEMENTS: u32 = 30;

fn stage(run: &Run) -> Option<&Stage> {
    run.appraisals.latest.as_ref().map(|appraisal| &appraisal.stage)
}

fn set_stage(state: &mut State, id: &RunId, stage: Stage) {
    state
        .stored
        .runs
        .update(id, |run| run.appraisals.latest.iter_mut().for_each(|it| it.stage = stage.clone()));
}

/// The run that this terminal's verdict would count for.
fn read_in<'a>(state: &'a State, key: &TerminalKey) -> Option<&'a Run> {
    let run = state.run(state.terminal(key).ok()?.reviewed_run()?).ok()?;
    (run.reviewer_terminal() == Some(key)).then_some(run)
}

/// A later one replaces it, until the reviewer's turn is over.
pub(crate) fn take_opinion(state: &mut State, key: &TerminalKey, opinion: Opinion) {
    if let Some(id) = read_in(state, key).map(|run| run.id.clone()) {
        let given = Some((opinion, state.now));
        set_stage(state, &id, Stage::Reading { terminal: key.clone(), given });
    }
}

fn awaiting_verdict(state: &State, key: &TerminalKey) -> Option<RunId> {
    let run = read_in(state, key)?;
    matches!(stage(run), Some(Stage::Reading { given: None, .. })).then(|| run.id.clone())
}

pub(crate) fn give_up(state: &mut State, key: &TerminalKey, absence: Absence) {
    if let Some(id) = awaiting_verdict(state, key) {
        conclude(state, &id, Stage::NoVerdict(absence));
    }
}

pub(crate) fn postpone(state: &mut State, key: &TerminalKey, limit: UsageLimit) {
    let Some(id) = awaiting_verdict(state, key) else { return };
    if state.run(&id).is_ok_and(|run| run.appraisals.postponements >= MAX_POSTPONEMENTS) {
        return give_up(state, key, Absence::ProviderError(limit.message));
    }
    let reset = limit.resets_at.filter(|reset| *reset > state.now);
    set_stage(state, &id, Stage::Postponed(reset.map_or(state.now + BACKOFF, |reset| reset + AFTER_RESET)));
    state.stored.runs.update(&id, |run| run.appraisals.postponements += 1);
}

fn conclude(state: &mut State, id: &RunId, stage: Stage) {
    set_stage(state, id, stage);
    state.stored.runs.update(id, |run| run.appraisals.postponements = 0);
    if state
        .run(id)
        .is_ok_and(|run| matches!(run.phase, Phase::Review(Review { acceptance: None, setback: None, .. })))
    {
        holds::enter_review(state, id, None);
    }
}

fn act_on(state: &mut State, id: &RunId, Opinion { approves, text, findings }: Opinion) {
    let now = state.now;
    let Ok(run) = state.run_mut(id) else { return };
    let (appraisals, had_findings) = (&mut run.appraisals, !findings.is_empty());
    let Some(commit) = appraisals.latest.as_ref().map(|appraisal| appraisal.commit.clone()) else { return };
    appraisals.findings.retain(|noted| noted.is_dismissed);
    let mut news = findings;
    news.retain(|finding| !appraisals.findings.iter().any(|dismissed| finding.repeats(&dismissed.finding)));
    for finding in news.iter().cloned() {
        appraisals.findings_so_far += 1;
        let (number, commit) = (appraisals.findings_so_far, commit.clone());
        appraisals.findings.push(Noted { number, finding, commit, is_dismissed: false });
    }
    // A command reads no feedback, and what a person has dismissed is nothing to work on.
    let was_sent = !approves
        && appraisals.rounds < MAX_ROUNDS
        && run.terms.agent.kind != AgentKind::Command
        && (!had_findings || !news.is_empty());
    if !was_sent {
        return conclude(
            state,
            id,
            if approves { Stage::Approved(text) } else { Stage::Disapproved { text, was_sent } },
        );
    }
    (appraisals.rounds, appraisals.postponements) = (appraisals.rounds + 1, 0);
    let feedback = Feedback::Reviewed { text: text.clone(), findings: news };
    Arc::make_mut(&mut run.task).undone.clear();
    run.remark(feedback.clone(), None, now);
    set_stage(state, id, Stage::Disapproved { text, was_sent });
    attempts::begin(state, id, Some(feedback));
}

pub(crate) fn dismiss(state: &mut State, id: &RunId, number: u32) -> Result<Reply, Refusal> {
    let findings = &mut state.run_mut(id)?.appraisals.findings;
    findings
        .iter_mut()
        .find(|noted| noted.number == number)
        .ok_or(Refusal::NoFinding(number))?
        .is_dismissed = true;
    Ok(Reply::default())
}

/// A person's acceptance, or a report that is being pinned, may yet make the verdict moot.
fn is_undisturbed(run: &Run) -> bool {
    run.report.is_none() && matches!(run.phase, Phase::Review(Review { acceptance: None, .. }))
}

fn due(run: &Run) -> Option<Timestamp> {
    match stage(run)? {
        Stage::Postponed(until) => Some(*until),
        Stage::Reading { given: Some((_, at)), .. } => Some(*at + LAST_WORDS),
        _ => None,
    }
}

pub(crate) fn deadlines(state: &State) -> impl Iterator<Item = Timestamp> {
    state.stored.runs.values().filter_map(due)
}

pub(crate) fn settle(state: &mut State) {
    let is_open = |run: &Run| matches!(stage(run), Some(Stage::Reading { .. } | Stage::Postponed(_)));
    for run in
        state.stored.runs.pick(|run| is_open(run) && !(run.is_under_review() && run.appraisal().is_some()))
    {
        state.stored.runs.update(&run.id, |run| run.appraisals.latest = None);
    }
    for run in state.stored.runs.pick(|run| run.is_under_review() && is_undisturbed(run)) {
        let is_due = due(&run).is_some_and(|due| due <= state.now);
        match run.appraisal().map(|appraisal| &appraisal.stage) {
            Some(Stage::Reading { terminal, given: Some((opinion, _)) }) => {
                let program = state.terminal(terminal).ok().and_then(Terminal::program);
                if is_due || program.is_none_or(Program::is_idle) {
                    act_on(state, &run.id, opinion.clone());
                }
            }
            Some(Stage::Reading { terminal, given: None }) => {
                if let Some(absence) = advisers::absence(state, terminal) {
                    conclude(state, &run.id, Stage::NoVerdict(absence));
                }
            }
            Some(Stage::Postponed(_)) if !is_due => {}
            _ => _ = state.ensure_can_take_work().ok().and_then(|()| begin(state, &run)),
        }
    }
    // One whose removal has failed is left to a person.
    let is_spent = |it: &Terminal| {
        it.reviewed_run().is_some()
            && it.removal.is_none()
            && it.trouble.is_none()
            && read_in(state, &it.key).is_none()
    };
    for terminal in state.stored.terminals.pick(is_spent) {
        programs::remove(state, &terminal.key);
    }
}

fn begin(state: &mut State, run: &Run) -> Option<()> {
    let (agent, subject, commit) =
        (run.terms.reviewer.clone()?, run.subject()?, run.change()?.commit.clone());
    // It reads here, where a runner's `setup` may not work.
    let setup = run.terms.setup.clone().filter(|_| run.terms.runner.is_none());
    let reviewer = agent.name.clone();
    let terms = Arc::new(Terms { agent, setup, runner: None, ..Terms::clone(&run.terms) });
    let names = (&*format!("{}-reviewer", run.terminal_id), format!("Reviewer of {}", run.terminal_id));
    let purpose = |worktree| Purpose::Reviewer { run: run.id.clone(), worktree };
    let terminal = advisers::start(state, names, run.tentacle.clone(), (terms, commit.clone()), purpose)?;
    let appraisal = Appraisal { subject, commit, reviewer, stage: Stage::Reading { terminal, given: None } };
    state.stored.runs.update(&run.id, |run| run.appraisals.latest = Some(appraisal));
    // It no longer waits for a usage limit, if it did.
    holds::settle(state);
    Some(())
}

//! What the programs in terminals do: workers of each kind, and coordinators.

use octodeck_core::*;

use super::world::git::Content as File;
use super::world::holders::{Holder, Mood, exit, texts};
use super::{Sim, fault};

pub(crate) fn report(is_done: bool) -> Report {
    Report { is_done, summary: "In short".to_owned(), undone: Vec::new() }
}

impl Sim {
    pub(crate) fn holder(&mut self, key: &TerminalKey) -> &mut Holder {
        self.world.holders.get_mut(key).unwrap()
    }

    pub(crate) fn living(&self) -> Vec<TerminalKey> {
        self.world
            .holders
            .iter()
            .filter(|(_, holder)| holder.is_alive())
            .map(|(key, _)| key.clone())
            .collect()
    }

    pub(crate) fn emit(&mut self, key: &TerminalKey, events: impl IntoIterator<Item = AgentEvent>) {
        let now = self.now;
        let holder = self.holder(key);
        holder.spool.extend(events);
        (holder.screen.last_output, holder.screen.dialog) = (now, None);
    }

    /// One step of a living program. Returns whether it did anything.
    pub(crate) fn act(&mut self, key: &TerminalKey) -> bool {
        if self.goes_wrong(3) {
            self.misbehave(key);
            return true;
        }
        if self.read_message(key) {
            return true;
        }
        let has_bad_key = self.world.broken.contains("Agent");
        let holder = self.holder(key);
        match (holder.mood, holder.run.clone(), holder.swarm.clone()) {
            (Mood::Busy, Some(_), _) if has_bad_key => {
                self.exit(key, 1);
                self.holder(key).finish(None, false).output = Some("The key is not valid".to_owned());
            }
            (Mood::Hung, ..) => return false,
            (mood, _, Some(swarm)) if mood == Mood::Busy || holder.kind == AgentKind::Builtin => {
                return self.coordinate(key, swarm);
            }
            (Mood::Idle, ..) => return false,
            (Mood::Busy, Some(run), _) => {
                self.write_files(&run);
                self.end_work(key);
            }
            (Mood::Busy, None, _) => self.advise(key),
        }
        true
    }

    pub(crate) fn read_message(&mut self, key: &TerminalKey) -> bool {
        let holder = self.holder(key);
        let Some(message) = holder.unread().cloned().filter(|_| holder.kind == AgentKind::Conversing) else {
            return false;
        };
        holder.received.push(message.id);
        if holder.mood != Mood::Hung || matches!(message.content, Content::FollowUp { .. }) {
            holder.mood = Mood::Busy;
            self.emit(key, [AgentEvent::Activity(Activity::Processing)]);
        }
        self.world.heard.extend(texts(&message));
        self.emit(key, [AgentEvent::Receipt(Some(message.id))]);
        true
    }

    /// Good work mends whatever would fail a check.
    pub(crate) fn write_files(&mut self, run: &RunId) {
        let edit = self.random_edit();
        let (is_careless, is_lazy) = (self.goes_wrong(2), self.goes_wrong(10));
        let Some(worktree) = self.world.worktrees.get_mut(run).filter(|_| !is_lazy) else { return };
        for (file, content) in self.world.git.child(&worktree.start, &worktree.edits).files {
            if !is_careless && !matches!(content, File::Good(_)) {
                worktree.edits.insert(file, File::Good(0));
            }
        }
        worktree.edits.extend([edit]);
    }

    /// With faults off it is good, and in a file that nobody else touches.
    pub(super) fn random_edit(&mut self) -> (u32, File) {
        let file = if self.goes_wrong(2) { self.rng.u32(..7) } else { self.rng.u32(100..) };
        let bad = [File::Broken, File::Untidy, File::Left, File::Right][self.rng.usize(..4)];
        (file, if self.goes_wrong(4) { bad } else { File::Good(self.rng.u32(..2)) })
    }

    pub(crate) fn end_work(&mut self, key: &TerminalKey) {
        if self.holder(key).kind != AgentKind::Conversing {
            return self.exit(key, 0);
        }
        let conversation = Conversation { id: key.to_string(), transcript: None };
        self.emit(key, [AgentEvent::Conversation(conversation), AgentEvent::Report(report(true))]);
        self.go_idle(key, Mood::Idle);
    }

    pub(crate) fn go_idle(&mut self, key: &TerminalKey, mood: Mood) {
        self.holder(key).mood = mood;
        if self.holder(key).kind == AgentKind::Conversing {
            self.emit(key, [AgentEvent::Requests(Vec::new()), AgentEvent::Activity(Activity::Idle)]);
        }
    }

    pub(crate) fn exit(&mut self, key: &TerminalKey, code: i32) {
        let (now, run) = (self.now, self.holder(key).run.clone());
        let is_gone = run.is_some_and(|run| !self.world.worktrees.contains_key(&run));
        self.holder(key).finish(Some((exit(code), now)), false).is_worktree_gone = is_gone;
    }

    /// Ours only starts the workers. An agent also reviews, and then waits for news.
    fn coordinate(&mut self, key: &TerminalKey, swarm: SwarmId) -> bool {
        let reviews = self.holder(key).kind == AgentKind::Conversing;
        let runs: Vec<_> =
            self.state().swarm_runs(&swarm).map(|run| (run.id.clone(), run.phase.clone())).collect();
        for (run, phase) in runs {
            let by = Authority::Coordinator(swarm.clone());
            let request = match phase {
                Phase::Queued { .. } => Request::StartRun(run, by),
                Phase::Review(Review { acceptance: None, .. }) if reviews => match self.goes_wrong(4) {
                    true => Request::Reject { run, by, comments: self.fresh_text() },
                    false => Request::Accept { run, by, commit: None },
                },
                _ => continue,
            };
            if self.give(Input::Request(request)).is_ok() {
                return true;
            }
        }
        if reviews {
            self.go_idle(key, Mood::Idle);
        }
        reviews
    }

    fn misbehave(&mut self, key: &TerminalKey) {
        let (now, text) = (self.now, self.fresh_text());
        let Holder { kind, run, .. } = self.holder(key);
        let (converses, run) = (*kind == AgentKind::Conversing, run.clone());
        let is_far = self.state().terminal(key).is_ok_and(|terminal| terminal.terms.runner.is_some());
        match self.rng.u8(..if converses { 22 } else { 12 }) {
            0 => {
                let limit = (!converses && self.one_in(3)).then(|| self.usage_limit());
                self.exit(key, 1);
                self.holder(key).finish(None, false).usage_limit = limit;
            }
            1 => _ = self.holder(key).finish(None, false),
            2 => self.go_idle(key, Mood::Hung),
            3 => self.emit(key, [AgentEvent::Report(report(true))]),
            4 => {
                let task = run.and_then(|run| Some(self.state().run(&run).ok()?.task.clone()));
                let undone =
                    task.iter().filter_map(|task| task.sub_items.last()).map(|it| it.text.clone()).collect();
                self.emit(key, [AgentEvent::Report(Report { undone, ..report(true) })]);
            }
            5 => self.emit(key, [AgentEvent::Report(report(false))]),
            6 | 7 => run.iter().for_each(|run| self.write_files(run)),
            8 => self.send_message(key, text),
            9 | 10 if is_far => {
                let failure = match self.rng.bool() {
                    true => RunnerFailure::Lost(text),
                    false => RunnerFailure::CannotGoOn(fault("runner", true)),
                };
                self.holder(key).finish(Some((exit(1), now)), false).runner_failure = Some(failure);
            }
            11 if is_far => _ = self.give(Input::RunnerWait(key.clone(), Some(text))),
            9..=11 => self.emit(key, [AgentEvent::PlanStep(Some(text))]),
            12 => self.go_idle(key, Mood::Idle),
            13 | 14 => {
                let used = |event: &AgentEvent| matches!(event, AgentEvent::Usage(_));
                let turns = self.holder(key).spool.iter().filter(|event| used(event)).count() as u64;
                let input_tokens = (turns + 1) * 11_000;
                self.emit(
                    key,
                    [AgentEvent::Usage(Usage {
                        input_tokens,
                        cost_usd: Some(turns as f64 + 1.0),
                        ..Usage::default()
                    })],
                );
            }
            15 | 16 => {
                let error = match self.rng.bool() {
                    true => AgentEvent::UsageLimit(self.usage_limit()),
                    false => AgentEvent::ProviderError("The key is not valid".to_owned()),
                };
                let gets_past = matches!(error, AgentEvent::UsageLimit(_)) && self.one_in(4);
                self.emit(key, [error]);
                match gets_past {
                    true => self.emit(key, [AgentEvent::PastLimit]),
                    false => self.go_idle(key, Mood::Idle),
                }
            }
            17 => {
                let request = PermissionRequest {
                    id: text,
                    tool: "Bash".to_owned(),
                    text: String::new(),
                    is_terminal_only: false,
                };
                self.emit(key, [AgentEvent::Requests(vec![request])]);
            }
            18 => self.emit(key, [AgentEvent::Activity(Activity::AsksQuestion(None))]),
            19 => self.holder(key).screen.dialog = Some("Trust this folder?".to_owned()),
            20 => {
                self.emit(key, [AgentEvent::Prompt(text), AgentEvent::Activity(Activity::Processing)]);
                let holder = self.holder(key);
                (holder.mood, holder.screen.last_viewer_input) = (Mood::Busy, now);
            }
            _ => _ = self.give(Input::Request(Request::NoteOneWayHooks(key.clone()))),
        }
    }

    fn usage_limit(&mut self) -> UsageLimit {
        let resets_at = self.rng.bool().then(|| Timestamp(self.now.0 + self.rng.u64(..90_000)));
        UsageLimit { message: "Come back later".to_owned(), resets_at }
    }

    /// By the API, by the spool, or by both, as when the daemon's answer was lost.
    fn send_message(&mut self, key: &TerminalKey, text: String) {
        let terminals: Vec<_> = self.state().terminals().map(|it| (it.key.clone(), it.id.clone())).collect();
        let Some((to_key, to)) = self.rng.choice(terminals) else { return };
        let report = self.rng.bool().then(|| report(true));
        let idempotency_key = self.rng.bool().then(|| text.clone());
        if idempotency_key.is_some() {
            let from = Sender::Terminal(self.holder(key).id.clone());
            let (text, idempotency_key, report) = (text.clone(), idempotency_key.clone(), report.clone());
            _ = self.give(Input::Request(Request::Send { from, to: to_key, text, idempotency_key, report }));
        }
        self.emit(key, [AgentEvent::Message { to, text, idempotency_key, report }]);
    }
}

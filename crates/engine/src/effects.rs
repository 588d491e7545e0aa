//! Doing what the core wants. Each effect runs on a thread of its own, and ends in one outcome.

// What the effects share.
mod command;
mod context;
mod remote;

// In the order of a run's life, and then the others.
mod advising;
mod awake;
mod briefing;
mod check;
mod compare;
mod documents;
mod follow;
mod land;
mod launch;
mod notify;
mod pin;
mod poll;
mod record;
mod seats;
mod submit;
mod ticks;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub(crate) use briefing::write_assignment;
pub(crate) use command::{forget_stray_commands, output_tail, own_ports};
use context::Context;
pub use context::Edge;
pub(crate) use context::{Halt, Surroundings, Why};
pub(crate) use follow::read_spool;
use octodeck_core::{Effect, Fault, Outcome, RunEffect, State, TerminalEffect};
pub(crate) use record::record_terminal;
pub(crate) use submit::Passage;
pub(crate) use workspace::{frozen_diff_path, site_of};

use crate::error::{Error, Kind, Result};
use crate::lists;
use crate::mailbox::Mail;

/// `state` is the one that wanted it.
pub(crate) fn start(effect: Effect, state: Arc<State>, surroundings: &Arc<Surroundings>) -> Arc<Halt> {
    let halt = Arc::new(Halt::default());
    let context = Context { state, halt: halt.clone(), surroundings: surroundings.clone() };
    let own = effect.clone();
    let thread = std::thread::Builder::new().name("effect".to_owned()).spawn(move || {
        let outcome = match catch_unwind(AssertUnwindSafe(|| perform(&context, &own))) {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(error)) => {
                if context.halt.why().is_none() {
                    tracing::warn!(effect = ?own, %error, "an effect failed");
                }
                Outcome::Failed(error.into())
            }
            Err(_) => Outcome::Failed(bug()),
        };
        context.mailbox.send(Mail::Finished(own, outcome));
    });
    if let Err(error) = thread {
        let error = Error::new(Kind::Unavailable, "no_thread", format!("Cannot start a thread: {error}"));
        surroundings.mailbox.send(Mail::Finished(effect, Outcome::Failed(error.into())));
    }
    halt
}

pub(crate) fn bug() -> Fault {
    Error::new(Kind::Unavailable, "bug", "The daemon met a bug").hint("Its log says where").into()
}

fn perform(context: &Context, effect: &Effect) -> Result<Outcome> {
    let state = &context.state;
    match effect {
        Effect::Survey(tentacle, base, _) => {
            let survey = lists::survey(&context.host, state, tentacle, base)?;
            drop(context.host.proposing.lock());
            Ok(Outcome::Surveyed(survey.into()))
        }
        Effect::Run(id, effect) => {
            let run = state.run(id)?;
            match *effect {
                RunEffect::Prepare(_) => workspace::prepare(context, run),
                RunEffect::Pin(_) => pin::pin(context, run),
                RunEffect::Check(serial, _) => check::check(context, run, serial),
                RunEffect::Verify(_) => pin::verify(context, run),
                RunEffect::Stage(_) => land::stage(context, run),
                RunEffect::Move(_) => land::move_base(context, run),
                RunEffect::Tick => land::tick(context, run),
                RunEffect::CleanUp => workspace::clean_up(context, run),
            }
        }
        Effect::Terminal(key, effect) => {
            let terminal = state.terminal(key)?;
            match *effect {
                TerminalEffect::SetUp => workspace::set_up_own(context, terminal),
                TerminalEffect::Launch(_) => launch::launch(context, terminal),
                TerminalEffect::Follow(_) => follow::follow(context, terminal),
                TerminalEffect::Brief(_) => briefing::brief(context, terminal),
                TerminalEffect::Look(_) => briefing::look(context, terminal),
                TerminalEffect::Record(_) => record::record(context, terminal),
                TerminalEffect::Stop { force, .. } => follow::stop(context, terminal, force),
                TerminalEffect::StopFarProgram => remote::stop_far_program(context, terminal),
                TerminalEffect::Remove => workspace::remove_terminal(context, terminal),
            }
        }
        Effect::Compare(_) => compare::compare(context),
        Effect::Poll(_) => poll::poll(context),
        Effect::Merge(sponsor, head) => poll::merge(context, sponsor, head),
        Effect::PushTicks(tentacle, _) => ticks::push(context, tentacle),
        Effect::Claim(_) => seats::claim(context),
        Effect::StayAwake => awake::stay_awake(context),
        Effect::Tidy => check::tidy(context),
        Effect::Notify(serial) => notify::notify(context, *serial),
    }
}

//! `plan`: has an agent draft items for a goal, and lets a person edit, send back or approve the draft.

mod editing;

use std::path::PathBuf;
use std::time::Duration;

use octodeck_api::*;

use super::run::order;
use super::serve::client_of_daemon;
use super::work::{own_environment, tentacle_for};
use crate::client::{Client, segment};
use crate::context::Context;
use crate::failure::{Failure, has_code};
use crate::feed::Feed;
use crate::output::{Format, ask, count, inert};

const WAIT_FOR_DAEMON: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What you want, in a sentence or more
    #[arg(required_unless_present_any = ["from", "split", "resume"])]
    goal: Vec<String>,
    /// The tentacle or .md file that gets the items, made if missing. Default: a new tentacle
    #[arg(long, value_name = "TARGET")]
    into: Option<String>,
    /// A document to plan from, such as a specification or an issue
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Split this item of the target into sub-items
    #[arg(long, value_name = "INDEX", requires = "into")]
    split: Option<usize>,
    /// The agent that plans. Default: the `agent` setting
    #[arg(long)]
    agent: Option<String>,
    /// Approve the first sound draft, and ask nothing
    #[arg(long, short)]
    yes: bool,
    /// Go on with a plan that is still open
    #[arg(long, value_name = "PLAN", conflicts_with_all = ["goal", "into", "from", "agent"])]
    resume: Option<String>,
    #[command(flatten)]
    format: Format,
}

/// An open plan, as its person deals with it.
struct Session<'a> {
    context: &'a Context,
    id: String,
    format: Format,
}

pub(crate) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let id = match &args.resume {
        Some(id) => client_of_daemon(context).map(|_| id.clone())?,
        None => start(context, &args)?,
    };
    let session = Session { context, id, format: args.format };
    loop {
        let plan = session.wait()?;
        let is_over = match plan.progress.state {
            PlanState::Abandoned if plan.draft.is_none() => {
                session.discard()?;
                let reason = plan.progress.reason.unwrap_or_default();
                return Err(Failure::new(
                    reason,
                    "Nothing was changed. Try again, or choose another with --agent.",
                )
                .into());
            }
            PlanState::Asking if args.yes => return Err(session.left_open("The planner has a question.")),
            PlanState::Asking => session.answer().map(|()| false)?,
            _ if args.yes => session.approve(&plan).map(|()| true)?,
            _ => session.decide(&plan)?,
        };
        if is_over {
            return Ok(());
        }
    }
}

fn start(context: &Context, args: &Args) -> anyhow::Result<String> {
    let mut request = StartPlanRequest {
        goal: args.goal.join(" "),
        source: args.from.as_ref().map(|file| context.read_text(file)).transpose()?,
        split: args.split.map(|index| ItemSelector { item_index: Some(index), item_id: None }),
        agent_provider: args.agent.clone(),
        unattended: args.yes,
        environment: own_environment(),
        ..StartPlanRequest::default()
    };
    match args.into.as_deref() {
        Some(target) if args.split.is_some() => {
            request.tentacle_id = Some(tentacle_for(context, target, true)?)
        }
        Some(target) if let Some(file) = file_named(context, target)? => {
            request.file = Some(file.display().to_string())
        }
        target => request.tentacle_id = target.map(str::to_owned),
    }
    let Plan { plan_id: id, target, .. } = client_of_daemon(context)?.post("/api/plans", &request)?;
    let word = shell_word(&id);
    eprintln!("{}", inert(&format!("Planning for {target}. `octodeck attach {word}` shows the planner.")));
    eprintln!("{}", inert(&format!("Ctrl-C only stops watching; `octodeck plan --resume {word}` goes on.")));
    Ok(id)
}

/// `None` for the name of a tentacle, old or new.
fn file_named(context: &Context, target: &str) -> anyhow::Result<Option<PathBuf>> {
    if context.tentacles()?.get(target).is_some() {
        return Ok(None);
    }
    let file = std::path::absolute(context.dir().join(target))?;
    let is_file = file.is_file()
        || target.contains('/')
        || [".md", ".txt"].iter().any(|end| target.to_lowercase().ends_with(end));
    Ok(if is_file { Some(file) } else { Some(file.with_added_extension("md")).filter(|file| file.is_file()) })
}

fn shell_word(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

impl Session<'_> {
    fn client(&self) -> anyhow::Result<Client> {
        Client::new(self.context)
    }

    fn path(&self, action: &str) -> String {
        format!("/api/plans/{}{action}", segment(&self.id))
    }

    /// Until it is the person's turn.
    fn wait(&self) -> anyhow::Result<Plan> {
        let (mut feed, mut told) = (Feed::new(self.context, Some(WAIT_FOR_DAEMON)), Vec::new());
        loop {
            let planner = match feed.next().map_err(|_| self.left_open("The daemon has stopped."))? {
                Event::Snapshot { terminals, .. } => {
                    terminals.into_iter().find(|it| it.terminal_id == self.id)
                }
                Event::TerminalUpdated { snapshot } if snapshot.terminal_id == self.id => Some(*snapshot),
                Event::TerminalDeleted { terminal_id } if terminal_id == self.id => None,
                _ => continue,
            };
            let Some(planner) =
                planner.filter(|it| it.planning.as_ref().is_some_and(|it| it.state == PlanState::Drafting))
            else {
                let plan: Plan = self.client()?.get(&self.path(""))?;
                if plan.progress.state == PlanState::Drafting {
                    continue;
                }
                return Ok(plan);
            };
            let waits = super::permission::waits(&planner);
            waits.iter().filter(|wait| !told.contains(*wait)).for_each(|wait| eprintln!("{}", inert(wait)));
            told = waits;
        }
    }

    fn ask(&self, question: &str) -> anyhow::Result<String> {
        ask(question)?.ok_or_else(|| self.left_open("The input has ended, and nothing was approved."))
    }

    fn left_open(&self, why: &str) -> anyhow::Error {
        Failure::new(
            why,
            format!(
                "Go on in the deck or with `octodeck plan --resume {}`; --yes approves.",
                shell_word(&self.id)
            ),
        )
        .into()
    }

    fn answer(&self) -> anyhow::Result<()> {
        let screen: Screen = self.client()?.get(&format!("/api/terminals/{}/screen", segment(&self.id)))?;
        eprintln!("\nThe planner waits for you:");
        screen
            .text
            .lines()
            .filter(|line| !line.trim().is_empty())
            .for_each(|line| eprintln!("  | {}", inert(line)));
        self.revise("Your answer:")
    }

    fn revise(&self, question: &str) -> anyhow::Result<()> {
        let text = self.ask(question)?;
        if !text.is_empty() {
            self.client()?.post::<Plan>(&self.path("/revise"), &RevisePlanRequest { text })?;
        }
        Ok(())
    }

    /// Returns whether the plan is over.
    fn decide(&self, plan: &Plan) -> anyhow::Result<bool> {
        show(plan);
        let done =
            match self.ask("[a]pprove, [e]dit, ask for [c]hanges, or [d]iscard?")?.to_lowercase().as_str() {
                "a" | "approve" => self.approve(plan).map(|()| true),
                "e" | "edit" => editing::edit(&self.client()?, &self.path("/draft"), plan).map(|()| false),
                "c" | "changes" => self.revise("What should change?").map(|()| false),
                "d" | "discard" => {
                    self.discard().inspect(|()| eprintln!("Discarded. Nothing was changed.")).map(|()| true)
                }
                _ => Ok(false),
            };
        match done {
            Err(error) if has_code(&error, "bad_draft") || has_code(&error, "draft_changed") => {
                crate::failure::print(&error);
                Ok(false)
            }
            done => done,
        }
    }

    fn approve(&self, plan: &Plan) -> anyhow::Result<()> {
        let request = ApprovePlanRequest { version: plan.progress.version };
        self.format.print(&self.client()?.post(&self.path("/approve"), &request)?, |tentacle: &Tentacle| {
            let name = shell_word(&tentacle.tentacle_id);
            say!(
                "Added {} to {}. `octodeck run {name}` works through them.",
                count(plan.order.len(), "item"),
                plan.target
            );
        })
    }

    fn discard(&self) -> anyhow::Result<()> {
        self.client()?.delete::<serde_json::Value>(&format!("/api/terminals/{}", segment(&self.id))).map(drop)
    }
}

/// On stderr, with the questions, so that stdout has only the outcome.
fn show(plan: &Plan) {
    let Some(Draft { context, todo }) = &plan.draft else { return };
    let parts = [
        plan.progress.reason.as_ref().map(|reason| format!("{reason} This is the draft from before.")),
        (!context.trim().is_empty()).then(|| format!("For CONTEXT.md:\n{}", context.trim())),
        Some(format!("For {}:\n{}", plan.target, todo.trim())),
        Some(order::render(&plan.order)),
        (!plan.problems.is_empty())
            .then(|| format!("It cannot be approved as it is:\n{}", plan.problems.join("\n"))),
    ];
    parts.into_iter().flatten().for_each(|part| eprintln!("\n{}", inert(&part.replace("\r\n", "\n"))));
    eprintln!();
}

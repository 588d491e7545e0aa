//! `tentacle create` and `tentacle list`, with or without the daemon.

use std::path::PathBuf;

use octodeck_api::{CreateTentacleRequest, Tentacle};

use crate::client::Client;
use crate::context::Context;
use crate::failure::{Failure, explained};
use crate::output::{Format, brief, count, table, word};

const ROUTE: &str = "/api/deck/tentacles";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Create a tentacle: a folder with todo.md and CONTEXT.md
    Create {
        name: String,
        /// What this work area is about
        #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
        description: Option<String>,
        /// Link an existing checklist as its todo.md
        #[arg(long, value_name = "FILE")]
        todo: Option<PathBuf>,
        #[command(flatten)]
        format: Format,
    },
    /// List the tentacles and their progress
    #[command(alias = "ls")]
    List(Format),
}

pub(crate) fn run(context: &Context, command: Command) -> anyhow::Result<()> {
    let daemon = context.project()?.running_daemon().map(|_| Client::new(context)).transpose()?;
    match command {
        Command::Create { name, description, todo, format } => {
            if context.is_confined() {
                let hint = "Suggest it in your report.";
                return Err(Failure::new("A worker or coordinator may not create tentacles.", hint).into());
            }
            let todo = todo.map(|file| std::path::absolute(context.dir().join(file))).transpose()?;
            let todo = todo.map(|file| file.display().to_string());
            let request =
                CreateTentacleRequest { name, description, todo, ..CreateTentacleRequest::default() };
            let tentacles = context.tentacles()?;
            let card: Tentacle = match daemon {
                Some(client) => client.post(ROUTE, &request)?,
                None => Tentacle::clone(&*tentacles.create(&request).map_err(explained)?),
            };
            format.print(&card, |card| {
                let dir = tentacles.dir(&card.tentacle_id);
                say!("Created {} with {}.", dir.display(), count(card.todo_total, "item"));
            })
        }
        Command::List(format) => {
            let cards: Vec<Tentacle> = match daemon {
                Some(client) => client.get(ROUTE)?,
                None => context.tentacles()?.list().iter().map(|card| Tentacle::clone(card)).collect(),
            };
            format.print(cards.as_slice(), print_tentacles)
        }
    }
}

fn print_tentacles(cards: &[Tentacle]) {
    if cards.is_empty() {
        return say!("No tentacles yet. Make one with `octodeck tentacle create NAME`.");
    }
    let row = |card: &Tentacle| {
        let (status, about) = match card.error.as_ref().or(card.context_error.as_ref()) {
            Some(error) => ("error".to_owned(), error.clone()),
            None => (word(&card.status), brief(&card.description, 60)),
        };
        [card.tentacle_id.clone(), format!("{}/{}", card.todo_done, card.todo_total), status, about]
    };
    say!("{}", table(["TENTACLE", "DONE", "STATUS", "DESCRIPTION"], cards.iter().map(row)));
}

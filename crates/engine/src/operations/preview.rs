//! Trying a run's work with the project's `dev` command.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};

use octodeck_api::Preview;
use octodeck_core::{Answer, Refusal, Request, Terminal};
use octodeck_project::Settings;

use crate::effects::{output_tail, own_ports};
use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::listeners;

/// Short, since a request that waits holds up the daemon's exit.
const PATIENCE: Duration = Duration::from_secs(5);
/// Nothing announces that a server has begun to listen.
const LOOK_EVERY: Duration = Duration::from_millis(100);

impl Engine {
    /// Starts the command unless it runs, and waits a little for it to answer.
    pub fn preview(&self, id: &str) -> Result<Preview> {
        let (host, run) = (&self.host, self.find_run(&self.board.state(), id)?);
        let branch = run.workspace.branch.as_ref().filter(|_| run.has_worktree());
        let worktree = branch.map(|branch| host.worktree(branch)).filter(|worktree| worktree.exists());
        let worktree = worktree.ok_or_else(|| Refusal::NoWorktree(run.terminal_id.clone()))?;
        let command = Settings::load_for(&host.project, &run.tentacle)?.dev.ok_or_else(|| {
            Error::new(Kind::BadInput, "no_dev_command", "No `dev` command is set")
                .hint("Set one in .octodeck/config.toml, such as dev = \"npm run dev\"")
        })?;
        let response = self.request(Request::Preview(run.id, command))?;
        let Answer::Terminal(key) = &response.answer else {
            unreachable!("a preview is answered with its terminal")
        };
        let (dir, began) = (host.terminal_dir(key), Instant::now());
        let [(_, port), _] = own_ports(host, &worktree)?;
        let port: u16 = port.parse().unwrap_or_default();
        let served = loop {
            let served = Some(port).filter(|port| answers(*port)).or_else(|| announced_port(&dir, &worktree));
            if !self.board.state().terminal(key).is_ok_and(Terminal::is_live) {
                let message =
                    format!("The `dev` command has ended. It printed:\n{}\n", output_tail(&dir, false));
                return Err(Error::new(Kind::Conflict, "dev_ended", message)
                    .hint("It must keep running, and serve on $PORT"));
            } else if served.is_some() || began.elapsed() > PATIENCE {
                break served;
            }
            std::thread::sleep(LOOK_EVERY);
        };
        let url = served.map(|port| format!("http://localhost:{port}/"));
        Ok(Preview { terminal_id: response.terminal(key)?.id.to_string(), port, url })
    }
}

fn answers(port: u16) -> bool {
    let addresses: [SocketAddr; 2] = [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    addresses.iter().any(|address| TcpStream::connect_timeout(address, LOOK_EVERY).is_ok())
}

/// Some servers ignore `PORT`, and print the one that they take. It counts only if the worktree's programs hold it.
fn announced_port(terminal_dir: &Path, worktree: &Path) -> Option<u16> {
    let (output, held) =
        (output_tail(terminal_dir, true), listeners::ports_of_programs_in(&worktree.canonicalize().ok()?));
    let port_of = |address: &str| {
        let (_, port) = address.split(['/', ' ', '\n']).next()?.rsplit_once(':')?;
        port.trim_end_matches(|last: char| !last.is_ascii_digit()).parse().ok()
    };
    output.split("http://").skip(1).filter_map(port_of).find(|port| held.contains(port))
}

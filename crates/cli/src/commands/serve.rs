//! `serve`: the daemon.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use octodeck_api::ShutdownResult;
use octodeck_engine::Engine;
use octodeck_project::{DaemonLock, DaemonRecord, Project, Settings};
use octodeck_server::Access;
use tokio::signal::unix::{SignalKind, signal};

use super::daemon::farewell;
use crate::client::Client;
use crate::client::segment;
use crate::context::Context;
use crate::failure::{Failure, explained};
use crate::logging::{self, LogFormat};

const FIRST_PORT: u16 = 8787;
const PORTS_TO_TRY: u16 = 200;
/// Request threads are let go soon, so that an idle daemon is small.
const THREAD_KEEP_ALIVE: Duration = Duration::from_secs(2);

#[derive(clap::Args, Default, PartialEq)]
#[group(id = "serve")]
pub(crate) struct Args {
    /// Default: the project's last port, else the first free one from 8787. 0 takes any
    #[arg(long)]
    port: Option<u16>,
    /// The address to listen on. Default: 127.0.0.1
    #[arg(long, value_parser = parse_host)]
    host: Option<IpAddr>,
    /// Do not open the deck in a browser
    #[arg(long)]
    no_open: bool,
    /// Ask for no token, for old scripts; only on loopback
    #[arg(long)]
    no_auth: bool,
    /// Admit requests that come through a proxy or tunnel by this name
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// How to write the log. Default: OCTODECK_LOG_FORMAT, else text
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// Leave the terminal's session, and print no link
    #[arg(long, hide = true)]
    detached: bool,
}

fn parse_host(host: &str) -> Result<IpAddr, &'static str> {
    match host {
        "localhost" => Ok(Ipv4Addr::LOCALHOST.into()),
        _ => host.trim_matches(['[', ']']).parse().map_err(|_| "give an IP address, such as 127.0.0.1"),
    }
}

pub(crate) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let host = args.host.unwrap_or(Ipv4Addr::LOCALHOST.into());
    if args.no_auth && !host.is_loopback() {
        return Err(Failure::new(
            "--no-auth would let the whole network run commands as you.",
            "Leave --host or --no-auth out.",
        )
        .into());
    }
    if args.detached {
        rustix::process::setsid()?;
    }
    let (project, settings) = (context.project()?, context.settings()?);
    let lock = DaemonLock::acquire(project).map_err(explained)?;
    logging::start(project, args.log_format, !args.detached)?;
    // Each terminal and each viewer takes a few descriptors, and the usual soft limit is 1,024.
    let descriptors = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    let wanted = descriptors.current.max(Some(descriptors.maximum.unwrap_or(u64::MAX).min(8192)));
    let _ = rustix::process::setrlimit(
        rustix::process::Resource::Nofile,
        rustix::process::Rlimit { current: wanted, ..descriptors },
    );

    octodeck_terminal::share_heaps();
    let token = (!args.no_auth).then(|| project.token()).transpose().map_err(explained)?;
    let listener = listen(host, args.port.or(settings.port), project)?;
    let address = listener.local_addr()?;
    let engine =
        Engine::open(project.clone(), std::env::current_exe()?, address.port()).map_err(explained)?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .thread_keep_alive(THREAD_KEEP_ALIVE)
        .enable_all()
        .build()?;
    let served = runtime.block_on(async {
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let record = lock.publish(address, token.as_deref()).map_err(explained)?;
        tracing::info!(version = env!("CARGO_PKG_VERSION"), %address, root = ?project.root(), "serving");
        if !args.detached {
            greet(project, &record, !args.no_open && !settings.no_open);
        }
        let access = Access { token, allowed_hosts: args.allow_host, address: host };
        tokio::select! {
            served = octodeck_server::serve(listener, engine.clone(), access) => served?,
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        anyhow::Ok(())
    });
    engine.close();
    say!("{}", farewell(&ShutdownResult { running: engine.running_terminals(), stopped: 0 }));
    // An effect that could not be interrupted runs until the process ends, so the lock must last as long.
    std::mem::forget(lock);
    runtime.shutdown_background();
    served
}

fn listen(host: IpAddr, port: Option<u16>, project: &Project) -> Result<TcpListener, Failure> {
    let cannot = |port, error| {
        Failure::new(
            format!("Cannot listen on {host}, port {port}: {error}."),
            "Choose another with --port or --host.",
        )
    };
    if let Some(port) = port {
        return TcpListener::bind((host, port)).map_err(|error| cannot(port, error));
    }
    for port in project.last_port().into_iter().chain(FIRST_PORT..FIRST_PORT + PORTS_TO_TRY) {
        match TcpListener::bind((host, port)) {
            Err(error) if matches!(error.kind(), ErrorKind::AddrInUse | ErrorKind::PermissionDenied) => {}
            bound => return bound.map_err(|error| cannot(port, error)),
        }
    }
    Err(cannot(FIRST_PORT, ErrorKind::AddrInUse.into()))
}

/// The token goes to the owner's terminal or to a private file, never into a log or a command line.
fn greet(project: &Project, record: &DaemonRecord, opens_browser: bool) {
    use std::io::IsTerminal;
    let link = deck_link(record);
    if std::io::stdout().is_terminal() || record.token.is_none() {
        say!("Octodeck serves {} at\n\n  {link}\n", project.root().display());
    } else {
        say!(
            "Octodeck serves {} at {}/ (`octodeck token --link` prints the link with its token)",
            project.root().display(),
            record.url()
        );
    }
    if opens_browser && let Err(error) = open_browser(project, &link) {
        tracing::debug!(%error, "cannot open a browser");
    }
}

pub(super) fn deck_link(record: &DaemonRecord) -> String {
    let fragment =
        record.token.as_ref().map(|token| format!("#token={}", segment(token))).unwrap_or_default();
    format!("{}/{fragment}", record.url())
}

/// Through a page in the private state folder, since other users can read a browser's command line.
fn open_browser(project: &Project, link: &str) -> std::io::Result<()> {
    let page = project.state_dir().join("open.html");
    std::fs::write(
        &page,
        format!(
            "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url={link}\"><title>Octodeck</title>"
        ),
    )?;
    let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let mut command = Command::new(opener);
    command.arg(page).env_remove("OCTODECK_TOKEN").process_group(0);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Starts a daemon in the background unless there is one.
pub(super) fn client_of_daemon(context: &Context) -> anyhow::Result<Client> {
    let project = context.project()?;
    if let Ok(client) = Client::new(context) {
        return Ok(client);
    }
    // The caller's settings go with its request, and must not stay for work that others start.
    project.start_daemon(&std::env::current_exe()?, Settings::work_variables()).map_err(explained)?;
    eprintln!("Started a daemon in the background; `octodeck shutdown` stops it.");
    Client::new(context)
}

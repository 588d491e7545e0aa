//! The daemon's log: a bounded file in the project's state folder, and standard error.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Context;
use octodeck_project::Project;
use tracing_subscriber::filter::{EnvFilter, LevelFilter};
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry};

/// The file and one older file are kept, so the log never takes more than twice this.
const MAX_FILE_BYTES: u64 = 5 << 20;

/// These libraries trace whole requests, and with them the token.
const CAPPED_TARGETS: [&str; 3] = ["tungstenite", "tokio_tungstenite", "ureq"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

pub(crate) fn file(project: &Project) -> PathBuf {
    project.state_dir().join("octodeck.log")
}

/// `RUST_LOG` filters both outputs. Without it the file gets `info`, and standard error `warn`.
/// Call it with the daemon's lock held, so that the file has one writer.
pub(crate) fn start(project: &Project, format: Option<LogFormat>, uses_stderr: bool) -> anyhow::Result<()> {
    let format = format.map_or_else(format_from_environment, Ok)?;
    let log = Mutex::new(BoundedFile { path: file(project), limit: MAX_FILE_BYTES });
    let mut outputs = vec![output(log, format, false, filter(LevelFilter::INFO)?)];
    if uses_stderr {
        let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        outputs.push(output(io::stderr, format, colour, filter(LevelFilter::WARN)?));
    }
    tracing_subscriber::registry().with(outputs).try_init()?;
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    Ok(())
}

fn format_from_environment() -> anyhow::Result<LogFormat> {
    match std::env::var("OCTODECK_LOG_FORMAT").unwrap_or_default().as_str() {
        "" | "text" => Ok(LogFormat::Text),
        "json" => Ok(LogFormat::Json),
        other => anyhow::bail!("OCTODECK_LOG_FORMAT is {other:?}, and must be `text` or `json`"),
    }
}

fn filter(default: LevelFilter) -> anyhow::Result<EnvFilter> {
    let filter = EnvFilter::builder().with_default_directive(default.into()).from_env();
    let filter =
        filter.context("RUST_LOG is not a filter such as `debug` or `info,octodeck_engine=debug`")?;
    CAPPED_TARGETS
        .iter()
        .try_fold(filter, |filter, target| Ok(filter.add_directive(format!("{target}=warn").parse()?)))
}

fn output(
    writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static,
    format: LogFormat,
    colour: bool,
    filter: EnvFilter,
) -> Box<dyn Layer<Registry> + Send + Sync> {
    // A full disk or a closed terminal must not stop the daemon, nor fill its other output.
    let layer =
        tracing_subscriber::fmt::layer().with_writer(writer).with_ansi(colour).log_internal_errors(false);
    match format {
        LogFormat::Text => layer.with_filter(filter).boxed(),
        LogFormat::Json => layer.json().flatten_event(true).with_filter(filter).boxed(),
    }
}

/// Each write is one entry. The file is opened for each, so one that was deleted comes back.
struct BoundedFile {
    path: PathBuf,
    limit: u64,
}

impl Write for BoundedFile {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let kept = &entry[..entry.len().min(self.limit as usize)];
        if fs::metadata(&self.path).is_ok_and(|file| file.len() + kept.len() as u64 > self.limit) {
            fs::rename(&self.path, self.path.with_added_extension("1"))?;
        }
        File::options().create(true).append(true).mode(0o600).open(&self.path)?.write_all(kept)?;
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_keeps_its_newest_entries_whole_in_two_files() {
        let scratch = tempfile::tempdir().unwrap();
        let mut log = BoundedFile { path: scratch.path().join("a.log"), limit: 20 };
        for number in 100..200 {
            log.write_all(format!("entry {number}\n").as_bytes()).unwrap();
        }
        let read = |name| fs::read_to_string(scratch.path().join(name)).unwrap();
        assert_eq!(read("a.log.1"), "entry 196\nentry 197\n");
        assert_eq!(read("a.log"), "entry 198\nentry 199\n");

        log.write_all(&[b'x'; 100]).unwrap();
        assert_eq!(read("a.log").len(), 20);
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 2);
    }
}

//! Opening the database, and saving what has changed in one transaction.

use std::ffi::OsString;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use octodeck_core::{
    Alert, Branch, CleanUp, Job, Message, Phase, Run, Serial, Stored, Table, TentacleId, Terminal, Ticks,
    Timestamp,
};
use octodeck_tentacles::Memory;
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;

use super::format_1::{self, Upgrade};
use super::history::{self, Merge};
use super::schema::{self, FORMAT, LIVE_TABLES, Result, StoreError};
use crate::clock;
use crate::error::{self, Error, Kind};
use crate::view;

pub(crate) struct Store {
    writer: Mutex<Connection>,
    /// Of its own, so that reading history never waits for a write.
    reader: Mutex<Connection>,
}

pub(crate) struct Opened {
    pub(crate) store: Store,
    pub(crate) stored: Stored,
    /// What was lost, if anything.
    pub(crate) warnings: Vec<String>,
}

impl Store {
    /// A damaged database is set aside for an empty one.
    pub(crate) fn open(path: &Path, upgrade: &Upgrade) -> error::Result<Opened> {
        let opened = match Self::read(path, upgrade) {
            Err(error) if error.is_damage() => {
                tracing::error!(%error, "the database is damaged");
                let warning = format!(
                    "The database was damaged and is now {}. Terminals were adopted again; past runs and messages were not.",
                    set_aside(path)?.display()
                );
                Self::read(path, upgrade).map(|opened| Opened { warnings: vec![warning], ..opened })
            }
            other => other,
        };
        opened.map_err(|error| {
            let hint = match error {
                StoreError::Newer(_) => "Upgrade Octodeck.",
                _ => "See that the disk has room and that the folder is writable.",
            };
            let message = format!("Cannot open the database {}: {error}.", path.display());
            Error::new(Kind::Unavailable, "database_unusable", message).hint(hint)
        })
    }

    fn read(path: &Path, upgrade: &Upgrade) -> Result<Opened> {
        let mut writer = connect(path)?;
        let (transaction, mut lost) = (writer.transaction()?, Vec::new());
        match transaction.query_row("PRAGMA user_version", [], |row| row.get(0))? {
            0 => schema::create(&transaction)?,
            1 => {
                schema::create(&transaction)?;
                let stored = format_1::read(&transaction, upgrade, &mut lost)?;
                write_changes(&transaction, &stored, &Stored::default())?;
            }
            FORMAT => {}
            newer => return Err(StoreError::Newer(newer)),
        }
        // Checking the closed runs too would make every start pay for all history.
        for table in LIVE_TABLES {
            let verdict: String =
                transaction.query_row(&format!("PRAGMA quick_check({table})"), [], |row| row.get(0))?;
            if verdict != "ok" {
                return Err(StoreError::Damaged(verdict));
            }
        }
        let stored = load(&transaction, &mut lost)?;
        transaction.commit()?;
        let warning = |row| {
            format!("The database's row {row} could not be read. It is kept in the table `unreadable`.")
        };
        let store = Self { writer: Mutex::new(writer), reader: Mutex::new(connect(path)?) };
        Ok(Opened { store, stored, warnings: lost.into_iter().map(warning).collect() })
    }

    /// All of what differs from `saved`, or none of it.
    pub(crate) fn save(&self, stored: &Stored, saved: &Stored) -> Result<()> {
        if stored.is_same_as(saved) {
            return Ok(());
        }
        let mut writer = self.writer.lock();
        let transaction = writer.transaction()?;
        write_changes(&transaction, stored, saved)?;
        Ok(transaction.commit()?)
    }

    pub(crate) fn closed_run(&self, name: &str) -> Result<Option<Run>> {
        history::find(&self.reader.lock(), name)
    }

    pub(crate) fn closed_runs(
        &self,
        tentacle: Option<&str>,
        before: Option<Serial>,
        limit: Option<usize>,
    ) -> Result<Vec<Run>> {
        history::latest(&self.reader.lock(), tentacle, before, limit)
    }

    pub(crate) fn closed_since(&self, since: Timestamp) -> Result<Vec<Run>> {
        history::closed_since(&self.reader.lock(), since)
    }

    pub(crate) fn merges(&self, tentacle: &str) -> Result<Vec<Merge>> {
        history::merges(&self.reader.lock(), tentacle)
    }
}

impl Memory for Store {
    fn load(&self, tentacle_id: &str) -> Option<Vec<u8>> {
        let sql = "SELECT value FROM memories WHERE key = ?1";
        let value = self.reader.lock().query_row(sql, [tentacle_id], |row| row.get(0)).optional();
        value.inspect_err(|error| tracing::warn!(%error, "cannot read item ids")).ok()?
    }

    fn save(&self, tentacle_id: &str, value: &[u8]) -> bool {
        let saved = self
            .writer
            .lock()
            .execute("INSERT OR REPLACE INTO memories VALUES (?1, ?2)", params![tentacle_id, value]);
        saved.inspect_err(|error| tracing::warn!(%error, "cannot save item ids")).is_ok()
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    // NORMAL survives a killed daemon; a power cut may lose the last changes, but damages nothing.
    // On macOS that takes a full sync at checkpoints, since a plain one stops at the drive's cache.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA checkpoint_fullfsync = ON; PRAGMA cache_size = -256;",
    )?;
    Ok(connection)
}

fn load(connection: &Connection, lost: &mut Vec<String>) -> Result<Stored> {
    let (runs, terminals) = (
        schema::read::<Run>(connection, "runs", lost)?,
        schema::read::<Terminal>(connection, "terminals", lost)?,
    );
    let (jobs, messages) = (
        schema::read::<Job>(connection, "jobs", lost)?,
        schema::read::<Message>(connection, "messages", lost)?,
    );
    let side_branches = schema::read::<Branch>(connection, "side_branches", lost)?;
    let ticks = schema::read::<Ticks>(connection, "ticks", lost)?;
    let alerts = schema::read::<Alert>(connection, "alerts", lost)?;
    let messages: Table<_, _> = messages.into_iter().map(|(_, message)| (message.id, message)).collect();
    let whole = |(_, mut terminal): (String, Terminal)| {
        terminal.session.undelivered.retain(|id| messages.get(id).is_some());
        (terminal.key.clone(), terminal)
    };
    Ok(Stored {
        runs: runs.into_iter().map(|(_, run)| (run.id.clone(), run)).collect(),
        terminals: terminals.into_iter().map(whole).collect(),
        jobs: jobs.into_iter().map(|(_, job)| (job.tentacle.clone(), job)).collect(),
        side_branches: side_branches
            .into_iter()
            .map(|(key, branch)| (TentacleId::new(key), branch))
            .collect(),
        ticks: ticks.into_iter().map(|(key, ticks)| (TentacleId::new(key), ticks)).collect(),
        messages,
        alerts: alerts.into_iter().map(|(_, alert)| (alert.cause.clone(), alert)).collect(),
    })
}

fn write_changes(connection: &Connection, now: &Stored, saved: &Stored) -> Result<()> {
    let is_over = |run: &Run| matches!(run.phase, Phase::Closed { clean_up: CleanUp::Done { .. }, .. });
    for (_, run) in now.runs.changed_since(&saved.runs).filter(|(_, run)| is_over(run)) {
        history::add(connection, run)?;
    }
    write_table(connection, "runs", (&now.runs, &saved.runs), ToString::to_string, is_over)?;
    write_table(
        connection,
        "terminals",
        (&now.terminals, &saved.terminals),
        ToString::to_string,
        Terminal::is_removed,
    )?;
    write_table(connection, "ticks", (&now.ticks, &saved.ticks), ToString::to_string, |_| false)?;
    write_table(connection, "jobs", (&now.jobs, &saved.jobs), ToString::to_string, |_| false)?;
    write_table(
        connection,
        "alerts",
        (&now.alerts, &saved.alerts),
        |cause| schema::json(cause).unwrap_or_default(),
        |_| false,
    )?;
    write_table(
        connection,
        "messages",
        (&now.messages, &saved.messages),
        |id| view::message_id(*id),
        |_| false,
    )?;
    write_table(
        connection,
        "side_branches",
        (&now.side_branches, &saved.side_branches),
        ToString::to_string,
        |_| false,
    )
}

fn write_table<K: Hash + Eq + Clone, V: Clone + Serialize>(
    connection: &Connection,
    table: &str,
    (now, saved): (&Table<K, V>, &Table<K, V>),
    name: impl Fn(&K) -> String,
    has_left: impl Fn(&V) -> bool,
) -> Result<()> {
    let changed =
        now.changed_since(saved).map(|(key, record)| (key, Some(record).filter(|it| !has_left(it))));
    let removed =
        now.removed_since(saved).filter(|(_, record)| !has_left(record)).map(|(key, _)| (key, None));
    changed.chain(removed).try_for_each(|(key, record)| schema::write(connection, table, &name(key), record))
}

pub(super) fn set_aside(path: &Path) -> error::Result<PathBuf> {
    let aside = path.with_extension(format!("damaged-{}", clock::now().0));
    for suffix in ["", "-wal", "-shm"] {
        let with_suffix = |path: &Path| OsString::from_iter([path.as_os_str(), suffix.as_ref()]);
        match std::fs::rename(with_suffix(path), with_suffix(&aside)) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                return Err(Error::io("move the damaged database", path, &error));
            }
            _ => {}
        }
    }
    Ok(aside)
}

//! The SQLite file that the engine's state is written through to.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use serde::de::DeserializeOwned;

use crate::clock;
use crate::error::{Error, Kind};

/// Each entry takes the database from `user_version` n to n + 1. Never edit a released one.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE runs (position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, record TEXT NOT NULL);
    CREATE TABLE terminals (position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, record TEXT NOT NULL);
    CREATE TABLE jobs (position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, record TEXT NOT NULL);
    CREATE TABLE messages (position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, record TEXT NOT NULL);
    CREATE TABLE memories (key TEXT PRIMARY KEY, value BLOB NOT NULL);
"];

#[derive(Debug, Clone, Copy)]
pub(crate) enum Table {
    Runs,
    Terminals,
    Jobs,
    Messages,
}

impl Table {
    fn name(self) -> &'static str {
        match self {
            Self::Runs => "runs",
            Self::Terminals => "terminals",
            Self::Jobs => "jobs",
            Self::Messages => "messages",
        }
    }
}

/// One record as JSON, or `None` to delete it.
pub(crate) struct Write {
    pub(crate) table: Table,
    pub(crate) key: String,
    pub(crate) record: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("{0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("{0}")]
    Damaged(String),
    #[error("it was written by a newer Octodeck (format {0})")]
    Newer(usize),
}

impl StoreError {
    fn is_damage(&self) -> bool {
        match self {
            Self::Sqlite(error) => {
                matches!(
                    error.sqlite_error_code(),
                    Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
                )
            }
            Self::Damaged(_) => true,
            Self::Newer(_) => false,
        }
    }
}

pub(crate) struct Store {
    connection: Mutex<Connection>,
}

pub(crate) struct Opened<T> {
    pub(crate) store: Store,
    pub(crate) loaded: T,
    /// Where a damaged database was moved to.
    pub(crate) set_aside: Option<PathBuf>,
}

impl Store {
    /// Opens and reads the database. A damaged one is set aside for an empty one.
    pub(crate) fn open<T>(
        path: &Path,
        load: impl Fn(&Self) -> Result<T, StoreError>,
    ) -> Result<Opened<T>, Error> {
        let attempt = |set_aside| {
            let store = Self::connect(path)?;
            Ok::<_, StoreError>(Opened { loaded: load(&store)?, store, set_aside })
        };
        let opened = match attempt(None) {
            Err(error) if error.is_damage() => {
                tracing::error!(%error, "the database is damaged");
                attempt(Some(set_aside(path)?))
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

    fn connect(path: &Path) -> Result<Self, StoreError> {
        let mut connection = Connection::open(path)?;
        // NORMAL survives a killed daemon; a power cut may lose the last changes, but damages nothing.
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256;",
        )?;
        let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(StoreError::Damaged(verdict));
        }
        let version = connection.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? as usize;
        if version > MIGRATIONS.len() {
            return Err(StoreError::Newer(version));
        }
        for (index, migration) in MIGRATIONS.iter().enumerate().skip(version) {
            let transaction = connection.transaction()?;
            transaction.execute_batch(&format!("{migration} PRAGMA user_version = {};", index + 1))?;
            transaction.commit()?;
        }
        Ok(Self { connection: Mutex::new(connection) })
    }

    /// A table's keys and records, oldest first.
    pub(crate) fn load<T: DeserializeOwned>(&self, table: Table) -> Result<Vec<(String, T)>, StoreError> {
        let connection = self.connection.lock();
        let mut query =
            connection.prepare(&format!("SELECT key, record FROM {} ORDER BY position", table.name()))?;
        let rows = query.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?)))?;
        rows.map(|row| {
            let (key, json) = row?;
            let record =
                serde_json::from_str(&json).map_err(|error| StoreError::Damaged(error.to_string()))?;
            Ok((key, record))
        })
        .collect()
    }

    /// All of the writes, or none.
    pub(crate) fn write(&self, writes: &[Write]) -> Result<(), StoreError> {
        let mut connection = self.connection.lock();
        let transaction = connection.transaction()?;
        for Write { table, key, record } in writes {
            let table = table.name();
            match record {
                Some(record) => transaction
                    .prepare_cached(&format!(
                        "INSERT INTO {table} (key, record) VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET record = ?2"
                    ))?
                    .execute(params![key, record])?,
                None => transaction.prepare_cached(&format!("DELETE FROM {table} WHERE key = ?1"))?.execute([key])?,
            };
        }
        Ok(transaction.commit()?)
    }

    pub(crate) fn recall(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let connection = self.connection.lock();
        let mut query = connection.prepare_cached("SELECT value FROM memories WHERE key = ?1")?;
        Ok(query.query_row([key], |row| row.get(0)).optional()?)
    }

    pub(crate) fn remember(&self, key: &str, value: &[u8]) -> Result<(), StoreError> {
        let connection = self.connection.lock();
        connection
            .prepare_cached("INSERT OR REPLACE INTO memories VALUES (?1, ?2)")?
            .execute(params![key, value])?;
        Ok(())
    }
}

fn set_aside(path: &Path) -> Result<PathBuf, Error> {
    let aside = path.with_extension(format!("damaged-{}", clock::now_ms()));
    for suffix in ["", "-wal", "-shm"] {
        let with_suffix =
            |path: &Path| [path.as_os_str(), suffix.as_ref()].join("".as_ref() as &std::ffi::OsStr);
        match std::fs::rename(with_suffix(path), with_suffix(&aside)) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                return Err(Error::io("move the damaged database", path, &error));
            }
            _ => {}
        }
    }
    Ok(aside)
}

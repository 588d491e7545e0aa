//! The tables, and rows as JSON. A change to the core's stored records needs a default or a new format.

use rusqlite::{Connection, ErrorCode, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Kind};

/// The `user_version` that this release writes.
pub(super) const FORMAT: u32 = 2;

/// Each of these holds a key and a record, and is read whole at start-up.
pub(super) const LIVE_TABLES: [&str; 7] =
    ["runs", "terminals", "jobs", "messages", "side_branches", "ticks", "alerts"];

const OTHER_TABLES: &str = "
    CREATE TABLE IF NOT EXISTS memories (key TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE unreadable (source TEXT NOT NULL, key TEXT NOT NULL, record BLOB, error TEXT NOT NULL);
    CREATE TABLE closed_runs (
        key TEXT PRIMARY KEY, position INTEGER NOT NULL, tentacle TEXT NOT NULL, item TEXT NOT NULL,
        terminal TEXT NOT NULL, created_ms INTEGER NOT NULL, merged_on TEXT, record TEXT NOT NULL,
        closed_ms INTEGER);
    CREATE INDEX closed_by_time ON closed_runs (closed_ms);
    CREATE INDEX closed_by_position ON closed_runs (position);
    CREATE INDEX closed_by_tentacle ON closed_runs (tentacle, position);
    CREATE INDEX closed_by_terminal ON closed_runs (terminal, position);
    CREATE INDEX closed_merges ON closed_runs (tentacle, position, key, item, created_ms, merged_on)
        WHERE merged_on IS NOT NULL;
";

#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("{0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("{0}")]
    Damaged(String),
    #[error("it was written by a newer Octodeck (format {0})")]
    Newer(u32),
}

pub(super) type Result<T> = std::result::Result<T, StoreError>;

impl StoreError {
    pub(super) fn is_damage(&self) -> bool {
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

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::new(Kind::Unavailable, "database_unusable", format!("Cannot read the database: {error}"))
    }
}

/// Adds the tables that a new database, or one of format 1, lacks.
pub(super) fn create(connection: &Connection) -> Result<()> {
    for table in LIVE_TABLES {
        let columns = "position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, record TEXT NOT NULL";
        connection.execute_batch(&format!("CREATE TABLE IF NOT EXISTS {table} ({columns});"))?;
    }
    Ok(connection.execute_batch(&format!("{OTHER_TABLES} PRAGMA user_version = {FORMAT};"))?)
}

/// A table's rows, oldest first. One that cannot be read is moved to `unreadable`, and named in `lost`.
pub(super) fn read<T: DeserializeOwned>(
    connection: &Connection,
    table: &str,
    lost: &mut Vec<String>,
) -> Result<Vec<(String, T)>> {
    let columns = "position, CAST(key AS BLOB), CAST(record AS BLOB)";
    let mut query = connection.prepare(&format!("SELECT {columns} FROM {table} ORDER BY position"))?;
    let rows = query.query_map([], |row| <(i64, Vec<u8>, Vec<u8>)>::try_from(row))?;
    let mut records = Vec::new();
    for (position, key, json) in rows.collect::<rusqlite::Result<Vec<_>>>()? {
        let key = String::from_utf8_lossy(&key).into_owned();
        match serde_json::from_slice(&json) {
            Ok(record) => records.push((key, record)),
            Err(error) => {
                tracing::error!(table, key, %error, "a row of the database cannot be read");
                let keep = "INSERT INTO unreadable VALUES (?1, ?2, ?3, ?4)";
                connection.execute(keep, params![table, key, json, error.to_string()])?;
                connection.execute(&format!("DELETE FROM {table} WHERE position = ?1"), [position])?;
                lost.push(format!("{key} of {table}"));
            }
        }
    }
    Ok(records)
}

/// `None` deletes the row.
pub(super) fn write(
    connection: &Connection,
    table: &str,
    key: &str,
    record: Option<&impl Serialize>,
) -> Result<()> {
    let upsert = format!(
        "INSERT INTO {table} (key, record) VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET record = ?2"
    );
    match record {
        Some(record) => connection.prepare_cached(&upsert)?.execute([key, &json(record)?])?,
        None => connection.prepare_cached(&format!("DELETE FROM {table} WHERE key = ?1"))?.execute([key])?,
    };
    Ok(())
}

pub(super) fn json(record: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(record)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?)
}

//! The runs' records, in a database of their own: the loop never waits for it, and a start never opens it.

use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use octodeck_api::RecordKind;
use octodeck_core::{RunId, Timestamp};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::database::set_aside;
use super::schema::{self, json};
use crate::clock;
use crate::error::{Error, Kind, Result};

const TABLES: &str = "
    PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    PRAGMA checkpoint_fullfsync = ON; PRAGMA cache_size = -256; PRAGMA journal_size_limit = 4194304;
    BEGIN;
    CREATE TABLE IF NOT EXISTS runs (run TEXT PRIMARY KEY, written_ms INTEGER NOT NULL);
    CREATE INDEX IF NOT EXISTS runs_by_time ON runs (written_ms);
    CREATE TABLE IF NOT EXISTS transcripts (
        run TEXT NOT NULL, path TEXT NOT NULL, offset INTEGER NOT NULL, PRIMARY KEY (run, path));
    CREATE TABLE IF NOT EXISTS entries (
        id INTEGER PRIMARY KEY, run TEXT NOT NULL, key TEXT NOT NULL, attempt INTEGER NOT NULL,
        at_ms INTEGER NOT NULL, kind TEXT NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (run, key));
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
        text, content = entries, content_rowid = id, tokenize = 'unicode61 remove_diacritics 2');
    CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON entries BEGIN
        INSERT INTO words (rowid, text) VALUES (new.id, new.text); END;
    CREATE TRIGGER IF NOT EXISTS removed AFTER DELETE ON entries BEGIN
        INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, old.text); END;
    CREATE TRIGGER IF NOT EXISTS changed AFTER UPDATE ON entries BEGIN
        INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, old.text);
        INSERT INTO words (rowid, text) VALUES (new.id, new.text); END;
    COMMIT;
";
const COLUMNS: &str = "key, attempt, at_ms, kind, title, text";

pub(crate) struct Archive {
    path: PathBuf,
    /// Opened when it is first needed.
    connection: Mutex<Option<Connection>>,
}

pub(crate) struct Entry {
    /// Unique in its run. Adding it again replaces its text.
    pub(crate) key: String,
    pub(crate) attempt: u32,
    pub(crate) at: Timestamp,
    pub(crate) kind: RecordKind,
    pub(crate) title: String,
    pub(crate) text: String,
}

impl Archive {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, connection: Mutex::default() }
    }

    /// `read_to` is a transcript, and how far the entries cover it.
    pub(crate) fn add(&self, run: &RunId, entries: &[Entry], read_to: Option<(&str, u64)>) -> Result<()> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            let mut add = transaction.prepare_cached(&format!(
                "INSERT INTO entries (run, {COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                 ON CONFLICT (run, key) DO UPDATE SET at_ms = ?4, title = ?6, text = ?7 WHERE text != ?7"
            ))?;
            for Entry { key, attempt, at, kind, title, text } in entries {
                add.execute(params![&**run, key, attempt, at.0 as i64, json(kind)?, title, text])?;
            }
            drop(add);
            if let Some((path, offset)) = read_to {
                let sql = "INSERT OR REPLACE INTO transcripts VALUES (?1, ?2, ?3)";
                transaction.execute(sql, params![&**run, path, offset as i64])?;
            }
            let now = clock::now().0 as i64;
            transaction.execute("INSERT OR REPLACE INTO runs VALUES (?1, ?2)", params![&**run, now])?;
            Ok(transaction.commit()?)
        })
    }

    pub(crate) fn transcript_offset(&self, run: &RunId, path: &str) -> Result<u64> {
        let sql = "SELECT offset FROM transcripts WHERE run = ?1 AND path = ?2";
        self.with(|connection| {
            let offset = connection.query_row(sql, [&**run, path], |row| row.get(0)).optional()?;
            Ok(offset.map_or(0, i64::unsigned_abs))
        })
    }

    /// Oldest first.
    pub(crate) fn entries(&self, run: &RunId, attempt: u32) -> Result<Vec<Entry>> {
        let sql = format!("SELECT {COLUMNS} FROM entries WHERE run = ?1 AND attempt = ?2 ORDER BY at_ms, id");
        self.with(|connection| {
            let mut query = connection.prepare(&sql)?;
            Ok(query.query_map(params![&**run, attempt], entry)?.collect::<rusqlite::Result<_>>()?)
        })
    }

    /// The key and text of each, oldest first.
    pub(crate) fn texts(&self, run: &RunId, kind: RecordKind) -> Result<Vec<(String, String)>> {
        self.with(|connection| {
            let mut query = connection
                .prepare_cached("SELECT key, text FROM entries WHERE run = ?1 AND kind = ?2 ORDER BY id")?;
            let texts = query.query_map([&**run, &json(&kind)?], |row| row.try_into())?;
            Ok(texts.collect::<rusqlite::Result<_>>()?)
        })
    }

    /// Of each run, the latest entry in which every word begins some word. Newest first.
    pub(crate) fn search(&self, text: &str, limit: usize) -> Result<Vec<(RunId, Entry)>> {
        // Within quotes nothing is syntax but a quote, and a NUL, which would end the query.
        let words = text.split(|it: char| it.is_whitespace() || it.is_control());
        let words = words.filter(|word| word.contains(char::is_alphanumeric));
        let phrases: Vec<_> = words.map(|word| format!("\"{}\"*", word.replace('"', "\"\""))).collect();
        if phrases.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!(
            "SELECT {COLUMNS}, run FROM entries WHERE id IN (
                SELECT max(id) FROM entries WHERE id IN (SELECT rowid FROM words WHERE words MATCH ?1)
                GROUP BY +run ORDER BY 1 DESC LIMIT ?2) ORDER BY id DESC"
        );
        self.with(|connection| {
            let mut query = connection.prepare(&sql)?;
            let hit = |row: &Row| Ok((RunId::new(row.get::<_, String>(6)?), entry(row)?));
            let hits = query.query_map(params![phrases.join(" "), limit as i64], hit)?;
            Ok(hits.collect::<rusqlite::Result<_>>()?)
        })
    }

    /// The runs whose records were last written no later than this, and the size of each one's text.
    pub(crate) fn written_by(&self, time: Timestamp) -> Result<Vec<(RunId, u64)>> {
        let sql =
            "SELECT run, (SELECT coalesce(sum(octet_length(text)), 0) FROM entries WHERE run = runs.run)
                   FROM runs WHERE written_ms <= ?1 ORDER BY written_ms";
        self.with(|connection| {
            let mut query = connection.prepare(sql)?;
            let sized =
                |row: &Row| Ok((RunId::new(row.get::<_, String>(0)?), row.get::<_, i64>(1)?.unsigned_abs()));
            Ok(query.query_map([time.0 as i64], sized)?.collect::<rusqlite::Result<_>>()?)
        })
    }

    pub(crate) fn remove(&self, run: &RunId) -> Result<()> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            for table in ["entries", "transcripts", "runs"] {
                transaction.execute(&format!("DELETE FROM {table} WHERE run = ?1"), [&**run])?;
            }
            Ok(transaction.commit()?)
        })
    }

    /// Drops removed words from the index, and gives their room back.
    pub(crate) fn compact(&self) -> Result<()> {
        let sql = "INSERT INTO words (words) VALUES ('optimize'); PRAGMA wal_checkpoint(TRUNCATE);";
        self.with(|connection| Ok(connection.execute_batch(sql)?))
    }

    /// A damaged file is set aside, and the next use starts a new one.
    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> schema::Result<T>) -> Result<T> {
        let mut held = self.connection.lock();
        let result = match &mut *held {
            Some(connection) => work(connection),
            None => self.open().and_then(|connection| work(held.insert(connection))),
        };
        result.or_else(|error| {
            let mut hint = "See that the disk has room and that the folder is writable".to_owned();
            *held = None;
            if error.is_damage() {
                hint =
                    format!("It is now {}, and a new one has been started", set_aside(&self.path)?.display());
            }
            let message = format!("Cannot use the records in {}: {error}", self.path.display());
            Err(Error::new(Kind::Unavailable, "records_unusable", message).hint(hint))
        })
    }

    fn open(&self) -> schema::Result<Connection> {
        // SQLite gives its other files the mode of this one, and says so itself if it cannot be made.
        let _ = std::fs::File::options().write(true).create_new(true).mode(0o600).open(&self.path);
        let connection = Connection::open(&self.path)?;
        connection.execute_batch(TABLES)?;
        Ok(connection)
    }
}

fn entry(row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry {
        key: row.get(0)?,
        attempt: row.get(1)?,
        at: Timestamp(row.get::<_, i64>(2)?.unsigned_abs()),
        // A later release may have written a kind that this one lacks.
        kind: serde_json::from_str(&row.get::<_, String>(3)?).unwrap_or(RecordKind::Message),
        title: row.get(4)?,
        text: row.get(5)?,
    })
}

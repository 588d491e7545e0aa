//! Closed runs, which are read on demand and cost nothing otherwise.

use octodeck_core::{Branch, ItemId, Run, RunId, Serial, Timestamp};
use rusqlite::{Connection, OptionalExtension, params};

use super::schema::{Result, json};

/// Which runs to list.
#[derive(Debug, Clone, Default)]
pub struct RunQuery {
    pub tentacle_id: Option<String>,
    /// Only the open ones, or only the closed ones.
    pub open: Option<bool>,
    /// Only those created before this run.
    pub before: Option<String>,
    /// Only the latest so many.
    pub limit: Option<usize>,
}

/// An accepted run that put the whole of its item on a base.
pub(crate) struct Merge {
    pub(crate) run: RunId,
    pub(crate) item: ItemId,
    pub(crate) base: Branch,
    pub(crate) created_at: Timestamp,
}

impl Merge {
    pub(crate) fn of(run: &Run) -> Option<Self> {
        // A team may merge the pull request of a discarded run after all.
        let may_be_merged = run.merged_commit().is_some() || !run.is_open() && run.pull().is_some();
        let base = (run.terms.base_branch())
            .filter(|_| may_be_merged && !run.task.stays_open() && run.reverts.is_none())?
            .clone();
        Some(Self {
            run: run.id.clone(),
            item: run.item_id().clone(),
            base,
            created_at: run.timeline.first()?.at,
        })
    }
}

pub(super) fn add(connection: &Connection, run: &Run) -> Result<()> {
    let (merge, created) = (Merge::of(run), run.timeline.first().map_or(0, |entry| entry.at.0 as i64));
    connection
        .prepare_cached("INSERT OR REPLACE INTO closed_runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)")?
        .execute(params![
            &*run.id,
            run.position.0 as i64,
            &*run.tentacle,
            &**run.item_id(),
            &*run.terminal_id,
            created,
            merge.as_ref().map(|merge| &*merge.base),
            json(run)?,
            run.timeline.last().map(|entry| entry.at.0 as i64)
        ])?;
    Ok(())
}

/// By a run's id, or the latest that had this terminal id.
pub(super) fn find(connection: &Connection, name: &str) -> Result<Option<Run>> {
    let sql = "SELECT record FROM closed_runs WHERE key = ?1 OR terminal = ?1 ORDER BY key = ?1 DESC, position DESC";
    let record: Option<String> =
        connection.prepare_cached(sql)?.query_row([name], |row| row.get(0)).optional()?;
    Ok(record.as_deref().and_then(parse))
}

/// Newest first.
pub(super) fn latest(
    connection: &Connection,
    tentacle: Option<&str>,
    before: Option<Serial>,
    limit: Option<usize>,
) -> Result<Vec<Run>> {
    let of_tentacle = if tentacle.is_some() { "tentacle = ?1" } else { "?1 IS NULL" };
    let sql = format!(
        "SELECT record FROM closed_runs WHERE {of_tentacle} AND position < ?2 ORDER BY position DESC LIMIT ?3"
    );
    let before = before.map_or(i64::MAX, |before| before.0 as i64);
    let limit = limit.and_then(|limit| i64::try_from(limit).ok()).unwrap_or(-1);
    let mut query = connection.prepare_cached(&sql)?;
    let records = query.query_map(params![tentacle, before, limit], |row| {
        Ok(row.get_ref(0)?.as_str().ok().and_then(parse))
    })?;
    Ok(records.filter_map(|record| record.transpose()).collect::<rusqlite::Result<_>>()?)
}

pub(super) fn closed_since(connection: &Connection, since: Timestamp) -> Result<Vec<Run>> {
    let mut query = connection.prepare_cached("SELECT record FROM closed_runs WHERE closed_ms >= ?1")?;
    let records =
        query.query_map([since.0 as i64], |row| Ok(row.get_ref(0)?.as_str().ok().and_then(parse)))?;
    Ok(records.filter_map(|record| record.transpose()).collect::<rusqlite::Result<_>>()?)
}

/// Oldest first.
pub(super) fn merges(connection: &Connection, tentacle: &str) -> Result<Vec<Merge>> {
    let mut query = connection.prepare_cached(
        "SELECT key, item, merged_on, created_ms FROM closed_runs INDEXED BY closed_merges
         WHERE tentacle = ?1 AND merged_on IS NOT NULL ORDER BY position",
    )?;
    let merges = query.query_map([tentacle], |row| {
        let (run, item, base, created): (String, String, String, i64) = row.try_into()?;
        let created_at = Timestamp(created.unsigned_abs());
        Ok(Merge { run: RunId::new(run), item: ItemId::new(item), base: Branch::new(base), created_at })
    })?;
    Ok(merges.collect::<rusqlite::Result<_>>()?)
}

fn parse(record: &str) -> Option<Run> {
    serde_json::from_str(record)
        .inspect_err(|error| tracing::warn!(%error, "a closed run cannot be read"))
        .ok()
}

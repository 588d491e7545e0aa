//! Wall-clock time, and its form on the wire.

use octodeck_core::Timestamp;

pub(crate) fn now() -> Timestamp {
    of(jiff::Timestamp::now())
}

/// ISO 8601 in UTC, with milliseconds.
pub(crate) fn text(time: Timestamp) -> String {
    let time = i64::try_from(time.0).ok().and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok());
    format!("{:.3}", time.unwrap_or(jiff::Timestamp::MAX))
}

pub(crate) fn of(time: jiff::Timestamp) -> Timestamp {
    Timestamp(time.as_millisecond().unsigned_abs())
}

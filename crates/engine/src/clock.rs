//! Wall-clock time, in the two forms that are stored.

use jiff::Timestamp;

/// ISO 8601 in UTC, with milliseconds.
pub(crate) fn now() -> String {
    format!("{:.3}", Timestamp::now())
}

pub(crate) fn now_ms() -> u64 {
    Timestamp::now().as_millisecond().unsigned_abs()
}

pub(crate) fn from_ms(ms: u64) -> String {
    let time = i64::try_from(ms).ok().and_then(|ms| Timestamp::from_millisecond(ms).ok());
    time.map_or_else(now, |time| format!("{time:.3}"))
}

//! Wall-clock time, and its form on the wire.

use octodeck_core::Timestamp;

pub(crate) fn now() -> Timestamp {
    of(jiff::Timestamp::now())
}

/// ISO 8601 in UTC, with milliseconds.
pub(crate) fn text(time: Timestamp) -> String {
    format!("{:.3}", moment(time))
}

/// For a sentence, in the daemon's time zone.
pub(crate) fn local_text(time: Timestamp) -> String {
    moment(time).to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%H:%M:%S on %b %-d").to_string()
}

/// A time before 1970 counts as its start.
pub(crate) fn of(time: jiff::Timestamp) -> Timestamp {
    Timestamp(time.as_millisecond().try_into().unwrap_or(0))
}

fn moment(time: Timestamp) -> jiff::Timestamp {
    i64::try_from(time.0)
        .ok()
        .and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok())
        .unwrap_or(jiff::Timestamp::MAX)
}

//! Wall-clock time, and its form on the wire.

use jiff::ToSpan;
use jiff::civil::{DateTime, Time};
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

/// A date, a date and time, or the last time that the clock showed such as `22:00`, in the daemon's time zone.
pub(crate) fn last_local(text: &str, now: Timestamp) -> Option<Timestamp> {
    let now = moment(now).to_zoned_datetime(jiff::tz::TimeZone::system());
    let civil = match Time::strptime("%H:%M", text) {
        Ok(time) if time <= now.time() => now.date().to_datetime(time),
        Ok(time) => now.date().checked_sub(1.day()).ok()?.to_datetime(time),
        Err(_) => text.parse::<DateTime>().ok()?,
    };
    Some(of(civil.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp()))
}

fn moment(time: Timestamp) -> jiff::Timestamp {
    i64::try_from(time.0)
        .ok()
        .and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok())
        .unwrap_or(jiff::Timestamp::MAX)
}

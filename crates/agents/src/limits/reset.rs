//! Reads from a limit's message when the limit ends.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use regex_lite::{Captures, Regex};

use super::wording::pattern;

const LEAD: &str = r"(?i)\b(?:resets?|retry|retrying|try again)";
const AMOUNT: &str =
    r"(\d+(?:\.\d+)?) ?(milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d)";
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// No plan's limit lasts longer than a month, so a later time has been misread.
const FURTHEST: SignedDuration = SignedDuration::from_hours(32 * 24);
/// A time of day that has only just gone by is not tomorrow's.
const JUST_GONE: SignedDuration = SignedDuration::from_mins(10);

/// When the limit ends, if the message says so. Both times are in milliseconds since 1970.
pub fn reset_in(message: &str, said_at_ms: u64) -> Option<u64> {
    let now = Timestamp::from_millisecond(said_at_ms.try_into().ok()?).ok()?;
    let reset = by_epoch(message).or_else(|| by_wait(message, now)).or_else(|| by_clock(message, now))?;
    reset.as_millisecond().try_into().ok().filter(|_| reset > now && reset.duration_since(now) <= FURTHEST)
}

/// `usage limit reached|1798617110`, or `"resets_at": 1798617110`.
fn by_epoch(message: &str) -> Option<Timestamp> {
    static EPOCH: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)(?:reached\||resets_?at\W{1,3})(\d{10})\b"));
    Timestamp::from_second(EPOCH.captures(message)?[1].parse().ok()?).ok()
}

/// `retry in 1.5s`, `try again in 2 hours 5 minutes`, or `Retry-After: 30`.
fn by_wait(message: &str, now: Timestamp) -> Option<Timestamp> {
    static WAIT: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"{LEAD} (?:in|after) (?:{AMOUNT}(?:,? (?:and )?)?)+\b")));
    static PART: LazyLock<Regex> = LazyLock::new(|| pattern(AMOUNT));
    static HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)retry[-_]after\W{1,4}(\d+)"));
    let seconds = match WAIT.find(message) {
        Some(wait) => PART.captures_iter(&wait.as_str().to_lowercase()).map(|part| seconds_of(&part)).sum(),
        None => HEADER.captures(message)?[1].parse().ok(),
    };
    now.checked_add(SignedDuration::try_from_secs_f64(seconds?).ok()?).ok()
}

fn seconds_of(amount: &Captures) -> Option<f64> {
    let unit = match amount[2].as_bytes() {
        b"ms" | [b'm', b'i', b'l', ..] => 0.001,
        [b'm', ..] => 60.0,
        [b'h', ..] => 3_600.0,
        [b'd', ..] => 86_400.0,
        _ => 1.0,
    };
    Some(amount[1].parse::<f64>().ok()? * unit)
}

/// `resets 3pm (Europe/Berlin)`, or `try again at Jan 5th, 2027 7:50 AM`. With no zone in brackets it is local time.
fn by_clock(message: &str, now: Timestamp) -> Option<Timestamp> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let day = r"(?<month>[a-z]{3})[a-z]* (?<day>\d\d?)(?:st|nd|rd|th)?,? (?:\d{4},? )?(?:at )?";
        let time = r"(?<hour>\d\d?)(?::(?<minute>\d\d))?[ \u202f]?(?<half>[ap]m)?\b";
        pattern(&format!(r"{LEAD} (?:at |on )?(?:{day})?{time}(?: \((?<zone>[\w/+-]+)\))?"))
    });
    let found = CLOCK.captures_iter(message).find(|it| it.name("minute").or(it.name("half")).is_some())?;
    let number = |name| found.name(name).and_then(|digits| digits.as_str().parse::<i8>().ok());
    let hour = match found.name("half") {
        Some(half) => number("hour")? % 12 + if half.as_str().eq_ignore_ascii_case("pm") { 12 } else { 0 },
        None => number("hour")?,
    };
    // Agents cut the seconds off, so the reset may be as late as the end of that minute.
    let time = Time::new(hour, number("minute").unwrap_or(0), 59, 0).ok()?;
    let zone = found.name("zone").map_or(Ok(TimeZone::system()), |name| TimeZone::get(name.as_str())).ok()?;
    let earliest = now.checked_sub(JUST_GONE).ok()?;
    let first = zone.to_datetime(earliest).date();
    let days = match found.name("month") {
        Some(name) => {
            let month = (1..).zip(MONTHS).find(|(_, month)| month.eq_ignore_ascii_case(name.as_str()))?.0;
            [0, 1].map(|years| Date::new(first.year() + years, month, number("day")?).ok())
        }
        None => [Some(first), first.tomorrow().ok()],
    };
    let mut times =
        days.into_iter().flatten().filter_map(|day| zone.to_timestamp(day.to_datetime(time)).ok());
    times.find(|reset| *reset > earliest)
}

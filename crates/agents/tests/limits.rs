//! Usage limits: their words, and their resets.

use jiff::Timestamp;
use octodeck_agents::{Event, limit_at_end, reset_in};
use serde_json::json;

use crate::fixture::Terminal;

#[test]
fn a_reset_is_read_from_the_ways_that_agents_say_it() {
    let now: Timestamp = "2026-12-30T22:00:30Z".parse().unwrap();
    for (message, expected) in [
        ("You've hit your 5-hour limit · resets 11:51pm (UTC)", Some("2026-12-30T23:51:59Z")),
        ("You've hit your limit · resets 12am (Asia/Tokyo)", Some("2026-12-31T15:00:59Z")),
        ("You've hit your weekly limit · resets Jan 2, 3pm (Europe/Berlin)", Some("2027-01-02T14:00:59Z")),
        ("or try again at Jan 5th, 2027 7:50 AM (UTC).", Some("2027-01-05T07:50:59Z")),
        ("Access resets at 10:00\u{202f}PM (UTC).", Some("2026-12-30T22:00:59Z")),
        ("resets at 07:50 (UTC)", Some("2026-12-31T07:50:59Z")),
        ("Claude AI usage limit reached|1798671600", Some("2026-12-30T23:00:00Z")),
        ("Please retry in 1.5s.", Some("2026-12-30T22:00:31.5Z")),
        ("Please try again in 250ms.", Some("2026-12-30T22:00:30.25Z")),
        ("Your quota will reset after 1h2m3s.", Some("2026-12-30T23:02:33Z")),
        ("It will reset in 2 days, 1 hour and 5 minutes.", Some("2027-01-01T23:05:30Z")),
        ("429 {'Retry-After': '30'}", Some("2026-12-30T22:01:00Z")),
        // Only just gone by, so not tomorrow's.
        ("resets 9:58pm (UTC)", None),
        ("try again in 2 months", None),
        ("retry in 99999999999999999999999 days", None),
        ("resets 3pm (Nowhere/Land)", None),
        ("resets 77:99", None),
        ("exceeded retry limit, retry 3 of 5", None),
    ] {
        let expected = expected.map(|time| time.parse::<Timestamp>().unwrap().as_millisecond() as u64);
        assert_eq!(reset_in(message, now.as_millisecond() as u64), expected, "{message}");
    }
}

#[test]
fn a_programs_last_words_can_be_a_limit() {
    for end in [
        "You've hit your 5-hour limit · resets 7:51am (UTC)",
        "Claude AI usage limit reached|1798671600",
        "API Error: Request rejected (429) · Too many requests",
        "ERROR: You’ve hit your usage limit. Visit the settings or\ntry again at 7:50 AM.",
        "ERROR: exceeded retry limit, last status: 429 Too Many Requests",
        "TerminalQuotaError: You have exhausted your daily quota on this model.\nat classify (chunk.js:1)",
        "anthropic.RateLimitError: slow down",
        "Rate limit exceeded",
    ] {
        let output = format!("FAILED test_paging\n1 failed, 3 passed\nWorking on it\n{end}\n\n");
        assert_eq!(limit_at_end(&output), Some(end.replace('\n', " ")));
    }
}

#[test]
fn other_talk_of_limits_is_not_one() {
    let long_ago = format!("Rate limit exceeded\n{}", "Went on with the work\n".repeat(10));
    for output in [
        "",
        "error: recursion limit reached while expanding a macro",
        "Error: the limit must be a number",
        "I could not make the rate limit exceeded page render.",
        "FAILED tests/test_api.py::test_burst - Error: rate limit exceeded",
        "AssertionError: 'Too many requests' != 'OK'",
        "Error: 429 Too Many Requests\n    at test.js:4\nTests: 1 failed, 2 passed",
        "test rate_limit_exceeded ... ok\nerror: could not compile",
        "cp: error writing 'big': Disk quota exceeded",
        "error: line 429 is too long",
        &long_ago,
    ] {
        assert_eq!(limit_at_end(output), None, "{output}");
    }
}

#[test]
fn a_limit_that_has_no_reset_in_the_spool_is_read() {
    let event: Event = serde_json::from_str(r#"{"event":"usage_limit","message":"Spent"}"#).unwrap();
    assert_eq!(event, Event::UsageLimit { message: "Spent".to_owned(), resets_at_ms: None });
}

#[test]
fn opencode_is_left_to_a_short_wait_and_not_to_a_long_one() {
    let terminal = Terminal::running("opencode");
    let now = Timestamp::now().as_millisecond() as u64;
    for wait in [5_000, 3_600_000] {
        terminal.hook("opencode", "retry", json!({"text": "Slow down", "next": now + wait}));
        terminal.hook("opencode", "retried", json!({}));
    }
    let limit = Event::UsageLimit { message: "Slow down".to_owned(), resets_at_ms: Some(now + 3_600_000) };
    assert_eq!(terminal.events(), [limit, Event::PastLimit]);
}

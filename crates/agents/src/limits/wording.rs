//! How agents and their providers word a usage limit.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::last_lines;
use crate::block::clip;
use crate::notes::MAX_SHOWN_CHARS;

/// Room for a wrapped message, and for the advice or stack trace that follows it.
const END_LINES: usize = 8;

const REFUSAL: &str = r"(?x:
    you(?:['’]ve|\ have)\ (?:hit|reached)\ your\ .{0,40}limit
  | you(?:['’]re|\ are)\ out\ of\ (?:extra\ )?usage
  | you\ (?:have\ )?(?:exceeded|exhausted)\ your\ .{0,20}(?:quota|capacity)
  | (?:usage|rate|session|daily|weekly|\d+-hour)[\ _-]?limit[\ _]?(?:reached|exceeded|error)
  | (?:status|code|http|error|rejected)\W{1,3}429\b
  | too\ many\ requests | quota\ exceeded | resource_exhausted | insufficient_quota
  | credit\ balance\ is\ too\ low
)";

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are constants, which the tests compile")
}

/// Whether a text that is known to be a provider's error is about a limit.
pub(crate) fn names_limit(error: &str) -> bool {
    static WORDS: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!("(?i){REFUSAL}|usage limit|quota|spend(?:ing)? cap")));
    WORDS.is_match(error)
}

/// The message of a limit with which a program's output ends. That output may be anything, so the words must
/// begin a line or be in an error, and no test's verdict may be in that line or follow it.
pub fn limit_at_end(output: &str) -> Option<String> {
    static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r"(?:claude (?:ai )?|429 |.{0,60}(?:error|exception|fatal)\b.*|[\w.]+\.|api )?";
        pattern(&format!(r"(?i)^\W*{lead}{REFUSAL}"))
    });
    static OTHER_CAUSE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\bFAIL(?:ED)?\b|^not ok |[✓✔]|(?i:assert|\bexpected\b|\b\d+ (?:failed|failing|passed|passing)\b|disk quota)",
        )
    });
    let lines = last_lines(output, END_LINES);
    let end = lines.rsplit(|line| OTHER_CAUSE.is_match(line)).next()?;
    let start = end.iter().position(|line| MESSAGE.is_match(line))?;
    Some(clip(&end[start..].join(" "), MAX_SHOWN_CHARS))
}

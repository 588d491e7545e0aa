//! Values that are checked as they are parsed, so that a bad one is reported with its line.

use std::time::Duration;

use serde::Deserialize;

/// A year: beyond any use, and small enough that adding it to a time cannot overflow.
const MAX_MINUTES: f64 = 525_600.0;

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Minutes(pub(super) Duration);

impl TryFrom<f64> for Minutes {
    type Error = String;

    fn try_from(minutes: f64) -> Result<Self, String> {
        if minutes > 0.0 && minutes <= MAX_MINUTES {
            Ok(Self(Duration::from_secs_f64(minutes * 60.0)))
        } else {
            Err(format!("expected minutes above 0 and up to {MAX_MINUTES}, such as 10 or 0.5"))
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct AtLeastOne(pub(super) u32);

impl TryFrom<i64> for AtLeastOne {
    type Error = &'static str;

    fn try_from(count: i64) -> Result<Self, Self::Error> {
        let count = u32::try_from(count).ok().filter(|count| (1..=1_000_000).contains(count));
        count.map(Self).ok_or("expected a whole number from 1 to 1000000")
    }
}

/// Text that can be passed to a program without being taken for an option.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Name(pub(super) String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if name.trim().is_empty() || name.starts_with('-') || name.contains(char::is_control) {
            return Err("expected a name that is not empty, does not start with `-` and is on one line");
        }
        Ok(Self(name))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(super) struct CommandLine(pub(super) Vec<String>);

impl TryFrom<Vec<String>> for CommandLine {
    type Error = &'static str;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        match words.first() {
            Some(program) if !program.is_empty() => Ok(Self(words)),
            _ => Err("expected a program and its arguments, such as [\"my-agent\", \"{prompt}\"]"),
        }
    }
}

/// A variable such as `$NAME`, or a path, which may be one in the project.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Hidden(pub(super) String);

impl TryFrom<String> for Hidden {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.is_empty()
            || text.contains(['*', '?'])
            || text.starts_with('$') && text.contains(['/', '{'])
        {
            true => Err("expected one file or folder, with no pattern or variable in its path"),
            false => Ok(Self(text)),
        }
    }
}

/// A path that means the same in any folder.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct WholePath(pub(super) String);

impl TryFrom<String> for WholePath {
    type Error = &'static str;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        let Hidden(path) = path.try_into()?;
        match path.starts_with('/') || path == "~" || path.starts_with("~/") {
            true => Ok(Self(path)),
            false => Err("expected a path that starts with `/` or `~/`"),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct PathOrVariable(pub(super) String);

impl TryFrom<String> for PathOrVariable {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_variable = text
            .strip_prefix('$')
            .is_some_and(|name| name.chars().all(|it| it.is_alphanumeric() || it == '_'));
        match is_variable || WholePath::try_from(text.clone()).is_ok() {
            true => Ok(Self(text)),
            false => Err("expected a path that starts with `/` or `~/`, or a variable such as `$NAME`"),
        }
    }
}

pub(super) fn site<'a, D: serde::Deserializer<'a>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let url = String::deserialize(deserializer)?;
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    match rest
        .is_some_and(|rest| !rest.is_empty() && !rest.contains(|it: char| it == '@' || it.is_whitespace()))
    {
        true => Ok(Some(url.trim_end_matches('/').to_owned())),
        false => Err(serde::de::Error::custom("expected an address such as \"https://git.example.com\"")),
    }
}

//! An agent's own working list: free text, in which some lines are checkboxes.

use std::ops::Range;

use serde::Deserialize;

use crate::Mark;

const MAX_CHECKBOXES: usize = 50;
const MIRROR_HEADING: &str = "From your built-in todo list:\n";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan(String);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanAction {
    Add,
    Start,
    Complete,
    Remove,
}

/// These are read by a model, so each says what to do instead.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    #[error("Todo list too large: {chars} chars (max: {limit}). Please write a briefer list.")]
    TooLarge { chars: usize, limit: usize },
    #[error("The plan already has {MAX_CHECKBOXES} checkboxes. Remove finished ones first.")]
    TooManyCheckboxes,
    #[error("Give the new step as `text`.")]
    NoText,
    #[error("Say which checkbox, by `index` (from 0) or by its `text`.")]
    NoTarget,
    #[error("There is no checkbox {index}: the plan has {count}, numbered from 0.")]
    NoSuchIndex { index: usize, count: usize },
    #[error("No checkbox matches {0:?}. Read the plan with todo__read.")]
    NoSuchText(String),
    #[error("Several checkboxes match {0:?}. Give an `index` (from 0).")]
    Ambiguous(String),
}

/// A checkbox line, taken apart.
pub(crate) struct Checkbox<'a> {
    pub(crate) indent: &'a str,
    pub(crate) mark: Mark,
    pub(crate) text: &'a str,
    /// Where `[ ]` is in the line.
    brackets: Range<usize>,
}

impl<'a> Checkbox<'a> {
    /// The bullet is optional, since agents copy lines out of the block, which has none.
    pub(crate) fn parse(line: &'a str) -> Option<Self> {
        let body = line.trim_start();
        let after_bullet = body
            .strip_prefix(['-', '*', '+'])
            .or_else(|| body.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')']))
            .map_or(body, str::trim_start);
        let (inside, text) = after_bullet.strip_prefix('[')?.split_once(']')?;
        let mark = match inside {
            " " | "" => Mark::Open,
            "x" | "X" => Mark::Done,
            "~" | "/" => Mark::InProgress,
            _ => return None,
        };
        let start = line.len() - after_bullet.len();
        (text.starts_with(char::is_whitespace) && !text.trim().is_empty()).then(|| Self {
            indent: &line[..line.len() - body.len()],
            mark,
            text: text.trim(),
            brackets: start..line.len() - text.len(),
        })
    }
}

impl Plan {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// With a copy of the agent's built-in list in a section of its own, in place of the last copy.
    pub(crate) fn mirroring<'a>(&self, steps: impl Iterator<Item = (Mark, &'a str)>) -> Self {
        let (before, rest) = self.0.split_once(MIRROR_HEADING).unwrap_or((&self.0, ""));
        let after = rest.split_inclusive('\n').skip_while(|line| Checkbox::parse(line).is_some());
        let copy: String = steps.map(|(mark, text)| checkbox_line(mark, text)).collect();
        // The empty line keeps steps that are added later out of the section.
        let section = if copy.is_empty() { copy } else { format!("{MIRROR_HEADING}{copy}\n") };
        let after: String = after.skip_while(|line| line.trim().is_empty()).collect();
        Self(format!("{}{section}{after}", with_line_break(before)))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Its length in Unicode scalar values.
    pub fn chars(&self) -> usize {
        self.0.chars().count()
    }

    /// The step in progress, or else the first open one.
    pub fn current_step(&self) -> Option<&str> {
        let first = |mark| self.checkboxes().find(|(_, checkbox)| checkbox.mark == mark);
        first(Mark::InProgress).or_else(|| first(Mark::Open)).map(|(_, checkbox)| checkbox.text)
    }

    /// Passes the plan on if it fits. A limit of 0 is none.
    pub fn within(self, limit: usize) -> Result<Self, PlanError> {
        match self.chars() {
            chars if limit > 0 && chars > limit => Err(PlanError::TooLarge { chars, limit }),
            _ => Ok(self),
        }
    }

    /// Changes one checkbox, named by its index or else its text, and no other line.
    pub fn updated(
        &self,
        action: PlanAction,
        text: Option<&str>,
        index: Option<usize>,
    ) -> Result<Self, PlanError> {
        let text = text.map(str::trim).filter(|text| !text.is_empty());
        let mark = match action {
            PlanAction::Add => return self.with_step(text.ok_or(PlanError::NoText)?),
            PlanAction::Start => Some(Mark::InProgress),
            PlanAction::Complete => Some(Mark::Done),
            PlanAction::Remove => None,
        };
        let (line, Checkbox { brackets, .. }) = self.find(text, index)?;
        let mut plan = self.0.clone();
        match mark {
            Some(mark) => {
                plan.replace_range(line.start + brackets.start..line.start + brackets.end, mark.boxed())
            }
            None => plan.replace_range(line, ""),
        }
        Ok(Self(plan))
    }

    fn with_step(&self, text: &str) -> Result<Self, PlanError> {
        if self.checkboxes().count() >= MAX_CHECKBOXES {
            return Err(PlanError::TooManyCheckboxes);
        }
        Ok(Self(with_line_break(&self.0) + &checkbox_line(Mark::Open, text)))
    }

    fn find(
        &self,
        text: Option<&str>,
        index: Option<usize>,
    ) -> Result<(Range<usize>, Checkbox<'_>), PlanError> {
        if let Some(index) = index {
            let missing = || PlanError::NoSuchIndex { index, count: self.checkboxes().count() };
            return self.checkboxes().nth(index).ok_or_else(missing);
        }
        let text = text.ok_or(PlanError::NoTarget)?;
        let mut matches: Vec<_> = self.checkboxes().filter(|(_, checkbox)| checkbox.text == text).collect();
        if matches.is_empty() {
            let part = text.to_lowercase();
            matches.extend(
                self.checkboxes().filter(|(_, checkbox)| checkbox.text.to_lowercase().contains(&part)),
            );
        }
        match matches.pop() {
            None => Err(PlanError::NoSuchText(text.to_owned())),
            Some(only) if matches.is_empty() => Ok(only),
            Some(_) => Err(PlanError::Ambiguous(text.to_owned())),
        }
    }

    /// Each checkbox, with the bytes of its line.
    fn checkboxes(&self) -> impl Iterator<Item = (Range<usize>, Checkbox<'_>)> {
        let mut end = 0;
        self.0.split_inclusive('\n').filter_map(move |line| {
            end += line.len();
            Some((end - line.len()..end, Checkbox::parse(line)?))
        })
    }
}

fn with_line_break(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}

fn checkbox_line(mark: Mark, text: &str) -> String {
    format!("- {} {}\n", mark.boxed(), text.split_whitespace().collect::<Vec<_>>().join(" "))
}

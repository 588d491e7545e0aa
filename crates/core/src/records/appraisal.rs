//! A second agent's reading of a run's work.

use serde::{Deserialize, Serialize};

use super::ids::{ObjectId, TerminalKey, Timestamp};
use super::reasons::Absence;
use super::work::Usage;

/// All that reviewers have done for one run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Appraisals {
    pub latest: Option<Appraisal>,
    /// How often a reviewer has sent the work back.
    pub rounds: u32,
    /// Those of the latest verdict, after the earlier ones that a person has dismissed.
    pub findings: Vec<Noted>,
    pub findings_so_far: u32,
    /// How many reviewers in a row have met a usage limit.
    pub postponements: u32,
    pub usage: Option<Usage>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Appraisal {
    /// The start and the tree of the work that it is about. A new commit message makes no new work.
    pub subject: (ObjectId, ObjectId),
    pub commit: ObjectId,
    pub reviewer: String,
    pub stage: Stage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    /// A verdict counts once the reviewer has ended its turn, by when its tokens are known.
    Reading {
        terminal: TerminalKey,
        given: Option<(Opinion, Timestamp)>,
    },
    /// The reviewer is at its usage limit.
    Postponed(Timestamp),
    Approved(String),
    /// With whether the worker has been sent that.
    Disapproved {
        text: String,
        was_sent: bool,
    },
    NoVerdict(Absence),
}

/// What a reviewer hands in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Opinion {
    pub approves: bool,
    pub text: String,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub file: String,
    /// In the file as the work leaves it.
    pub line: Option<u32>,
    pub severity: Severity,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Major,
    Minor,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Noted {
    /// From 1, and never used again in its run.
    pub number: u32,
    pub finding: Finding,
    /// The commit that its line is of.
    pub commit: ObjectId,
    pub is_dismissed: bool,
}

impl Finding {
    /// Lines move, so the file and the words decide.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        let words = |text: &str| text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
        self.file == other.file && words(&self.text) == words(&other.text)
    }
}

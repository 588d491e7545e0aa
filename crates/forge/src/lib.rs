//! Pull requests and issues, behind one [`Forge`]: GitHub through `gh`, and Gitea or Forgejo through `curl`.
//!
//! Every call blocks. No token is ever in a command line, a variable or an error.

mod address;
mod api;
mod error;
mod gitea;
mod github;
mod rest;

use octodeck_core::{Approval, Ci, CiFailure, Comment, Fate};

pub use address::Address;
pub use error::{Error, Result};
pub use gitea::{Gitea, Login};
pub use github::GitHub;

pub trait Forge: Send + Sync {
    /// `OWNER/NAME` of the repository that this one is a fork of.
    fn parent(&self) -> Result<Option<String>>;
    /// The open pull request of a branch, or else one that it has had.
    fn find(&self, route: &Route) -> Result<Option<Found>>;
    fn open(&self, route: &Route, title: &str, body: &str) -> Result<Found>;
    /// In as few requests as the forge allows.
    fn look(&self, numbers: &[u64]) -> Result<Vec<Standing>>;
    /// Those on lines of the diff.
    fn comments(&self, number: u64, review: &Review) -> Result<Vec<Comment>>;
    fn failures(&self, head: &str) -> Result<Vec<CiFailure>>;
    /// If `head` is still its head. One that must first have the latest base is brought up to date instead.
    fn merge(&self, number: u64, head: &str, title: &str, message: &str) -> Result<()>;
    fn reword(&self, number: u64, title: Option<&str>, body: &str) -> Result<()>;
    fn close(&self, number: u64) -> Result<()>;
    /// The open ones that have all of these labels, oldest first.
    fn issues(&self, labels: &[String]) -> Result<Vec<Issue>>;
}

/// From a branch, of the repository or of a fork, to a branch of the repository.
#[derive(Debug, Clone, Copy)]
pub struct Route<'a> {
    pub owner: &'a str,
    pub branch: &'a str,
    pub base: &'a str,
    /// Of the pull request that it is known to have, whose base someone may have changed.
    pub number: Option<u64>,
}

#[derive(Debug, Clone)]
pub struct Found {
    pub number: u64,
    pub url: String,
    pub is_open: bool,
    pub body: String,
}

#[derive(Debug, Clone)]
pub struct Standing {
    pub number: u64,
    pub fate: Fate,
    pub head: String,
    pub ci: Ci,
    pub approval: Approval,
    /// Forges say so also while they are still finding out.
    pub may_conflict: bool,
    pub is_barred: bool,
    /// Those by people with write access that ask for changes or comment.
    pub reviews: Vec<Review>,
}

#[derive(Debug, Clone)]
pub struct Review {
    pub id: u64,
    pub author: String,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct Issue {
    pub number: u64,
    pub url: String,
    pub author: String,
    pub title: String,
    pub text: String,
}

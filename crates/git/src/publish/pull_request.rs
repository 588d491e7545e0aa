//! A branch's pull request, through GitHub's `gh`.

use octodeck_api::{PullRequest, PullRequestStatus};
use serde::Deserialize;

use super::error::{PublishError, Result};
use super::{Branch, network};
use crate::repo::branch_ref;

const FIELDS: &str = "number,url,title,baseRefName,headRefName,state,isDraft,mergeable,mergeStateStatus";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Viewed {
    number: u64,
    state: String,
    url: Option<String>,
    title: Option<String>,
    base_ref_name: Option<String>,
    head_ref_name: Option<String>,
    is_draft: Option<bool>,
    mergeable: Option<String>,
    merge_state_status: Option<String>,
}

impl From<Viewed> for PullRequest {
    fn from(viewed: Viewed) -> Self {
        Self {
            status: match viewed.state.as_str() {
                "OPEN" => PullRequestStatus::Open,
                "MERGED" => PullRequestStatus::Merged,
                _ => PullRequestStatus::Closed,
            },
            number: Some(viewed.number),
            url: viewed.url,
            title: viewed.title,
            base_ref: viewed.base_ref_name,
            head_ref: viewed.head_ref_name,
            is_draft: viewed.is_draft,
            mergeable: viewed.mergeable,
            merge_state_status: viewed.merge_state_status,
        }
    }
}

impl Branch<'_> {
    /// The open pull request, else the latest, else one whose status is none.
    pub fn pull_request(&self) -> Result<PullRequest> {
        branch_ref(self.name)?;
        if self.name.trim_start_matches('#').parse::<i64>().is_ok() {
            return Err(PublishError::NumericBranch(self.name.to_owned()));
        }
        // In a fork, it may be one into the fork itself.
        match self.view(&self.head())? {
            none if none.number.is_none() && self.fork_owner.is_some() => self.view(self.name),
            found => Ok(found),
        }
    }

    fn view(&self, head: &str) -> Result<PullRequest> {
        match self.gh(&["pr", "view", head, "--json", FIELDS], "") {
            Ok(json) => serde_json::from_str::<Viewed>(&json).map(PullRequest::from).map_err(|fault| {
                let message = format!("its answer cannot be read ({fault})");
                PublishError::Failed { command: "gh pr view".to_owned(), message }
            }),
            Err(PublishError::Failed { message, .. }) if message.contains("no pull requests found") => {
                Ok(PullRequest::default())
            }
            Err(error) => Err(error),
        }
    }

    /// Pushes the branch first.
    pub fn open_pull_request(&self, title: &str, body: &str, base: Option<&str>) -> Result<PullRequest> {
        let base = self.choose_base(base)?;
        self.require_remote()?;
        if let Some((number, _)) = self.find_open()? {
            return Err(PublishError::AlreadyOpen(number));
        }
        self.push()?;
        let create =
            ["pr", "create", "--head", &self.head(), "--base", &base, "--title", title, "--body-file", "-"];
        self.gh(&create, body)?;
        self.pull_request()
    }

    /// Squashes it. Where the base has a merge queue, it may still be open afterwards.
    pub fn merge_pull_request(&self) -> Result<PullRequest> {
        let (number, open) = self.find_open()?.ok_or(PublishError::NoneOpen)?;
        if open.is_draft == Some(true) {
            return Err(PublishError::Draft(number));
        }
        if open.mergeable.as_deref() == Some("CONFLICTING") {
            return Err(PublishError::Conflicting(number));
        }
        self.gh(&["pr", "merge", &number.to_string(), "--squash"], "")?;
        self.pull_request()
    }

    fn head(&self) -> String {
        self.fork_owner.map_or(self.name.to_owned(), |owner| format!("{owner}:{}", self.name))
    }

    fn find_open(&self) -> Result<Option<(u64, PullRequest)>> {
        let latest = self.pull_request()?;
        Ok(latest.number.filter(|_| latest.status == PullRequestStatus::Open).map(|number| (number, latest)))
    }

    fn gh(&self, arguments: &[&str], input: &str) -> Result<String> {
        network::run("gh", arguments, self.repo.top(), input)
    }
}

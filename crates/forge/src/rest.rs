//! What the two forges' REST APIs have in common.

use octodeck_core::{CiFailure, Comment};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Api, Transport, segment};
use crate::{Address, Found, Issue, Result, Review, Route};

const MAX_LOG_LINES: usize = 60;
const MAX_LOG_BYTES: usize = 4000;
/// A matrix fails alike in all of its jobs.
pub(crate) const MAX_FAILURES: usize = 4;

pub(crate) struct Rest {
    pub(crate) api: Api,
    pub(crate) address: Address,
}

#[derive(Deserialize, Default)]
pub(crate) struct User {
    pub(crate) login: String,
}

#[derive(Deserialize)]
pub(crate) struct Listed {
    number: u64,
    html_url: String,
    state: String,
    body: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Status {
    pub(crate) context: String,
    #[serde(alias = "status")]
    pub(crate) state: String,
    description: Option<String>,
    pub(crate) target_url: Option<String>,
}

impl From<Listed> for Found {
    fn from(Listed { number, html_url, state, body }: Listed) -> Self {
        Self { number, url: html_url, is_open: state == "open", body: body.unwrap_or_default() }
    }
}

impl Status {
    pub(crate) fn has_failed(&self) -> bool {
        matches!(&*self.state, "failure" | "error")
    }

    /// All that there is of CI which keeps its logs elsewhere.
    pub(crate) fn failure(self) -> CiFailure {
        let log = self.description.into_iter().chain(self.target_url).collect::<Vec<_>>().join("\n");
        CiFailure { name: self.context, log: end_of(&log) }
    }
}

/// Up to its last error, since an action's clean-up goes on for pages, and without the time before each line.
pub(crate) fn end_of(log: &str) -> String {
    let mut lines: Vec<_> = log.trim().lines().map(without_time).collect();
    lines.truncate(
        lines.iter().rposition(|line| line.starts_with("##[error]")).map_or(lines.len(), |at| at + 1),
    );
    let end = lines[lines.len().saturating_sub(MAX_LOG_LINES)..].join("\n");
    end[end.ceil_char_boundary(end.len().saturating_sub(MAX_LOG_BYTES))..].to_owned()
}

fn without_time(line: &str) -> &str {
    let is_time = |word: &str| word.len() >= 20 && word.ends_with('Z') && word.get(10..11) == Some("T");
    line.split_once(' ').filter(|(first, _)| is_time(first)).map_or(line, |(_, rest)| rest)
}

impl Rest {
    pub(crate) fn new(transport: impl Transport + 'static, address: Address) -> Self {
        Self { api: Api::new(transport), address }
    }

    /// `rest` is empty, or starts with a slash.
    pub(crate) fn path(&self, rest: &str) -> String {
        format!("repos/{}/{}{rest}", segment(&self.address.owner), segment(&self.address.name))
    }

    pub(crate) fn repository(&self) -> Result<Value> {
        self.api.get(&self.path(""))
    }

    pub(crate) fn parent(&self) -> Result<Option<String>> {
        Ok(self.repository()?["parent"]["full_name"].as_str().map(str::to_owned))
    }

    pub(crate) fn head(&self, route: &Route) -> String {
        match route.owner.eq_ignore_ascii_case(&self.address.owner) {
            true => route.branch.to_owned(),
            false => format!("{}:{}", route.owner, route.branch),
        }
    }

    pub(crate) fn open(&self, route: &Route, title: &str, body: &str) -> Result<Found> {
        let request = json!({"head": self.head(route), "base": route.base, "title": title, "body": body});
        self.api.call("POST", &self.path("/pulls"), Some(&request))?.json::<Listed>().map(Found::from)
    }

    pub(crate) fn reword(&self, number: u64, title: Option<&str>, body: &str) -> Result<()> {
        let request = title.map_or(json!({"body": body}), |title| json!({"title": title, "body": body}));
        self.api.call("PATCH", &self.path(&format!("/pulls/{number}")), Some(&request)).map(drop)
    }

    pub(crate) fn close(&self, number: u64) -> Result<()> {
        self.api
            .call("PATCH", &self.path(&format!("/pulls/{number}")), Some(&json!({"state": "closed"})))
            .map(drop)
    }

    /// `line_keys` are where this forge may give a comment's line.
    pub(crate) fn comments(
        &self,
        number: u64,
        review: &Review,
        line_keys: [&str; 2],
    ) -> Result<Vec<Comment>> {
        let path = self.path(&format!("/pulls/{number}/reviews/{}/comments", review.id));
        let comment = |found: Value| {
            let line = line_keys.iter().find_map(|key| found[key].as_u64().filter(|line| *line > 0));
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            let (place, text) =
                (found["path"].as_str().map(|path| format!("{path}{line}")), found["body"].as_str()?);
            let is_own = found["user"]["login"] == *review.author && found["resolver"].is_null();
            is_own.then(|| Comment { author: review.author.clone(), place, text: text.to_owned() })
        };
        Ok(self.api.all(&path, None)?.into_iter().filter_map(comment).collect())
    }

    /// The latest of each context.
    pub(crate) fn statuses(&self, head: &str) -> Result<Vec<Status>> {
        self.api.all(&self.path(&format!("/commits/{}/status", segment(head))), Some("statuses"))
    }

    /// `None` if the forge will not give it, as for CI that is not its own.
    pub(crate) fn log_of_job(&self, job: u64) -> Result<Option<String>> {
        self.log_at(&self.path(&format!("/actions/jobs/{job}/logs")))
    }

    pub(crate) fn log_at(&self, path: &str) -> Result<Option<String>> {
        match self.api.call("GET", path, None) {
            Ok(answer) => Ok(Some(end_of(&answer.body))),
            Err(crate::Error::Limited) => Err(crate::Error::Limited),
            Err(_) => Ok(None),
        }
    }

    pub(crate) fn issues(&self, labels: &[String]) -> Result<Vec<Issue>> {
        #[derive(Deserialize)]
        struct Label {
            name: String,
        }
        #[derive(Deserialize)]
        struct Listed {
            number: u64,
            html_url: String,
            user: Option<User>,
            title: String,
            body: Option<String>,
            labels: Vec<Label>,
            pull_request: Option<Value>,
        }
        let path = self.path(&format!("/issues?state=open&labels={}", segment(&labels.join(","))));
        let mut listed: Vec<Listed> = self.api.all(&path, None)?;
        // Gitea ignores a label that it does not have.
        let has = |issue: &Listed, label: &String| {
            issue.labels.iter().any(|own| own.name.to_lowercase() == label.to_lowercase())
        };
        listed.retain(|issue| issue.pull_request.is_none() && labels.iter().all(|label| has(issue, label)));
        listed.sort_by_key(|issue| issue.number);
        listed.dedup_by_key(|issue| issue.number);
        let issue = |it: Listed| Issue {
            number: it.number,
            url: it.html_url,
            author: it.user.unwrap_or_default().login,
            title: it.title,
            text: it.body.unwrap_or_default(),
        };
        Ok(listed.into_iter().map(issue).collect())
    }
}

//! Gitea and Forgejo, which have no way to ask about several pull requests at once.

use std::collections::HashMap;
use std::process::Command;

use octodeck_core::{Approval, Ci, CiFailure, Comment, Fate, ObjectId};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Transport, run, segment, text};
use crate::rest::{Listed, MAX_FAILURES, Rest, Status, User};
use crate::{Address, Error, Forge, Found, Issue, Result, Review, Route, Standing};

/// Gives `user:password`, of which the second may be a token.
pub type Login = Box<dyn Fn() -> Option<String> + Send + Sync>;

pub struct Gitea(Rest);

struct Curl {
    site: String,
    login: Login,
    known: Mutex<Option<String>>,
}

impl Transport for Curl {
    fn send(&self, method: &str, path: &str, body: Option<&Value>) -> Result<String> {
        let known = self.known.lock().clone().or_else(&self.login);
        self.known.lock().clone_from(&known);
        let login = known.ok_or_else(|| self.no_login(format!("git has no login for {}", self.site)))?;
        // All of it goes by stdin, which no other user can read.
        let settings = [
            ("url", Some(format!("{}/api/v1/{path}", self.site))),
            ("user", Some(login)),
            ("request", Some(method.to_owned())),
            ("header", Some("Content-Type: application/json".to_owned())),
            ("header", Some("Expect:".to_owned())),
            ("data-raw", body.map(Value::to_string)),
        ];
        let line = |(key, value): (&str, Option<String>)| {
            Some(format!("{key} = \"{}\"\n", value?.replace('\\', r"\\").replace('"', "\\\"")))
        };
        let mut curl = Command::new("curl");
        curl.args(
            "-q --silent --show-error --include --suppress-connect-headers --globoff --config -".split(' '),
        );
        let output = run("curl", &mut curl, &settings.into_iter().filter_map(line).collect::<String>())?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            // Less the time that it took, which would make each failure news.
            false => {
                Err(Error::Down(text(&output.stderr).split(" after ").next().unwrap_or_default().to_owned()))
            }
        }
    }

    fn no_login(&self, said: String) -> Error {
        *self.known.lock() = None;
        let hint = format!(
            "Give git's credential helper an access token for {}: see \"Logins\" in docs/pull-requests.md, \
             also if that is an ssh alias, or no Gitea.",
            self.site
        );
        Error::NoLogin { said, hint }
    }
}

#[derive(Deserialize)]
struct GivenReview {
    id: u64,
    user: Option<User>,
    state: String,
    body: String,
    #[serde(default)]
    dismissed: bool,
    /// It counts toward the branch's rules.
    #[serde(default)]
    official: bool,
}

impl Gitea {
    pub fn new(address: Address, login: Login) -> Self {
        let curl = Curl { site: address.site.clone(), login, known: Mutex::default() };
        Self(Rest::new(curl, address))
    }

    fn standing(&self, number: u64, writers: &mut HashMap<String, bool>) -> Result<Standing> {
        let rest = &self.0;
        let pull = match rest.api.find(&rest.path(&format!("/pulls/{number}")))? {
            Some(pull) => pull,
            // It was deleted, unless the whole repository is out of sight.
            None => rest.repository().map(|_| json!({"state": "closed"}))?,
        };
        let fate = match (pull["merge_commit_sha"].as_str(), pull["state"].as_str()) {
            (Some(commit), _) if pull["merged"] == true => Fate::Merged(ObjectId::new(commit)),
            (_, Some("closed")) if pull["merged"] != true => Fate::Closed,
            _ => Fate::Open,
        };
        let head = pull["head"]["sha"].as_str().unwrap_or_default().to_owned();
        let (mut statuses, mut given) = (Vec::new(), Vec::<GivenReview>::new());
        if fate == Fate::Open {
            statuses = rest.statuses(&head)?;
            given = rest.api.all(&rest.path(&format!("/pulls/{number}/reviews")), None)?;
        }
        let (mut reviews, mut verdicts) = (Vec::new(), HashMap::new());
        for GivenReview { id, user, state, body, official, .. } in
            given.into_iter().filter(|it| !it.dismissed)
        {
            let Some(User { login }) = user else { continue };
            if !writers.contains_key(&login) {
                writers.insert(login.clone(), self.can_write(&login)?);
            }
            if !writers[&login] && !official {
                continue;
            }
            if matches!(&*state, "REQUEST_CHANGES" | "COMMENT") {
                reviews.push(Review { id, author: login.clone(), text: body });
            }
            if matches!(&*state, "REQUEST_CHANGES" | "APPROVED") {
                verdicts.insert(login, state == "APPROVED");
            }
        }
        let approval = match verdicts.values().min() {
            None => Approval::None,
            Some(false) => Approval::ChangesRequested,
            Some(true) => Approval::Approved,
        };
        let (may_conflict, is_barred) =
            (fate == Fate::Open && pull["mergeable"] == false, pull["draft"] == true);
        Ok(Standing { number, fate, head, ci: ci_of(&statuses), approval, may_conflict, is_barred, reviews })
    }

    fn can_write(&self, login: &str) -> Result<bool> {
        let rest = &self.0;
        match rest.api.find::<Value>(&rest.path(&format!("/collaborators/{}/permission", segment(login)))) {
            Ok(found) => Ok(found
                .is_some_and(|it| matches!(it["permission"].as_str(), Some("write" | "admin" | "owner")))),
            // Only an admin may ask that. Those who can be assigned are the writers, but in an organisation also
            // teams that read.
            Err(error) if error.has_status(403) => {
                let has_teams = rest.api.get::<Value>(&rest.path("/teams"));
                if let Some(error) = has_teams.as_ref().err().filter(|error| error.passes()) {
                    return Err(error.clone());
                }
                let assignees: Vec<User> = rest.api.get(&rest.path("/assignees"))?;
                Ok(has_teams.is_err_and(|error| error.has_status(405))
                    && assignees.iter().any(|it| it.login == login))
            }
            Err(error) => Err(error),
        }
    }

    /// A status of Gitea Actions links to its job's page.
    fn log_of(&self, status: &Status, head: &str) -> Result<Option<String>> {
        let rest = &self.0;
        let Some(page) = status.target_url.as_deref().filter(|url| url.contains("/actions/runs/")) else {
            return Ok(None);
        };
        let list = |path: String, key| match rest.api.all::<Value>(&rest.path(&path), Some(key)) {
            Err(error) if !error.passes() => Ok(Vec::new()),
            found => found,
        };
        for run in list(format!("/actions/runs?head_sha={}", segment(head)), "workflow_runs")? {
            let is_meant = |job: &&Value| job["html_url"].as_str().is_some_and(|url| url.ends_with(page));
            let jobs =
                list(format!("/actions/runs/{}/jobs", run["id"].as_u64().unwrap_or_default()), "jobs")?;
            if let Some(job) = jobs.iter().find(is_meant).and_then(|job| job["id"].as_u64()) {
                return rest.log_of_job(job);
            }
        }
        // Gitea 1.25 lists runs only to the owner, but a public repository's pages have the log too.
        let steps: Vec<_> = page.rsplit('/').take(3).filter_map(|step| step.parse::<u64>().ok()).collect();
        let (Address { owner, name, .. }, &[job, run]) = (&rest.address, &steps[..]) else { return Ok(None) };
        rest.log_at(&format!("../../{}/{}/actions/runs/{run}/jobs/{job}/logs", segment(owner), segment(name)))
    }
}

fn ci_of(statuses: &[Status]) -> Ci {
    match statuses {
        [] => Ci::None,
        _ if statuses.iter().any(Status::has_failed) => Ci::Failed,
        _ if statuses.iter().any(|status| status.state == "pending") => Ci::Pending,
        _ => Ci::Passed,
    }
}

impl Forge for Gitea {
    fn parent(&self) -> Result<Option<String>> {
        self.0.parent()
    }

    fn find(&self, route: &Route) -> Result<Option<Found>> {
        let rest = &self.0;
        let name = format!("{}/{}", segment(route.base), segment(&rest.head(route)));
        let path = rest.path(&format!("/pulls/{}", route.number.map_or(name, |number| number.to_string())));
        let Some(first) = rest.api.find::<Listed>(&path)?.map(Found::from) else { return Ok(None) };
        if first.is_open {
            return Ok(Some(first));
        }
        // That route gives only the first that the branch has had.
        let is_meant = |pull: &Value| {
            let owner = pull["head"]["repo"]["owner"]["login"].as_str().unwrap_or_default();
            pull["head"]["ref"] == route.branch
                && pull["base"]["ref"] == route.base
                && owner.eq_ignore_ascii_case(route.owner)
        };
        let open = rest.api.all(&rest.path("/pulls?state=open"), None)?.into_iter().find(is_meant);
        Ok(open.and_then(|pull| serde_json::from_value::<Listed>(pull).ok()).map(Found::from).or(Some(first)))
    }

    fn open(&self, route: &Route, title: &str, body: &str) -> Result<Found> {
        self.0.open(route, title, body)
    }

    fn look(&self, numbers: &[u64]) -> Result<Vec<Standing>> {
        let mut writers = HashMap::new();
        numbers.iter().map(|number| self.standing(*number, &mut writers)).collect()
    }

    fn comments(&self, number: u64, review: &Review) -> Result<Vec<Comment>> {
        self.0.comments(number, review, ["position", "original_position"])
    }

    fn failures(&self, head: &str) -> Result<Vec<CiFailure>> {
        let failed = self.0.statuses(head)?.into_iter().filter(Status::has_failed).take(MAX_FAILURES);
        let with_log = |status: Status| match self.log_of(&status, head)? {
            Some(log) => Ok(CiFailure { name: status.context, log }),
            None => Ok(status.failure()),
        };
        failed.map(with_log).collect()
    }

    fn merge(&self, number: u64, head: &str, title: &str, message: &str) -> Result<()> {
        let (rest, allowed) = (&self.0, self.0.repository()?);
        let styles =
            [("allow_squash_merge", "squash"), ("allow_rebase", "rebase"), ("allow_merge_commits", "merge")];
        let style = styles.iter().find(|(key, _)| allowed[key] == true);
        let style = style.map_or(allowed["default_merge_style"].clone(), |(_, style)| json!(style));
        let request = json!({"Do": style, "head_commit_id": head, "MergeTitleField": title, "MergeMessageField": message});
        match rest.api.call("POST", &rest.path(&format!("/pulls/{number}/merge")), Some(&request)) {
            Err(Error::Refused { said, .. }) if said.contains("behind the base") => {
                rest.api.call("POST", &rest.path(&format!("/pulls/{number}/update")), None).map(drop)
            }
            answer => answer.map(drop),
        }
    }

    fn reword(&self, number: u64, title: Option<&str>, body: &str) -> Result<()> {
        self.0.reword(number, title, body)
    }

    fn close(&self, number: u64) -> Result<()> {
        self.0.close(number)
    }

    fn issues(&self, labels: &[String]) -> Result<Vec<Issue>> {
        self.0.issues(labels)
    }
}

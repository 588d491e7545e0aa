//! GitHub, through `gh api`, which keeps the login to itself.

use std::process::Command;

use octodeck_core::{Approval, Ci, CiFailure, Comment, Fate, ObjectId};
use serde_json::{Value, json};

use crate::api::{Transport, run, segment, text};
use crate::rest::{Listed, MAX_FAILURES, Rest, Status, end_of};
use crate::{Address, Error, Forge, Found, Issue, Result, Review, Route, Standing};

const PULLS_PER_QUERY: usize = 25;
const FIELDS: &str = "state isDraft headRefOid mergeCommit { oid } mergeable mergeStateStatus reviewDecision \
    commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }";
const REVIEW_FIELDS: &str = "pageInfo { hasNextPage endCursor } \
    nodes { fullDatabaseId state body author { login } authorCanPushToRepository }";
/// The exit code of a `gh` that has no login.
const NOT_LOGGED_IN: i32 = 4;
/// A new `gh` asks for this before it prints a coloured log, and an old one does not know it.
const ALLOW_COLOURS: &str = "--allow-escape-sequences";

pub struct GitHub(Rest);

struct Gh {
    host: String,
}

impl Transport for Gh {
    fn send(&self, method: &str, path: &str, body: Option<&Value>) -> Result<String> {
        let mut gh = Command::new("gh");
        gh.args(["api", "--include", "--hostname", &self.host, "--method", method, path]);
        gh.args(body.iter().flat_map(|_| ["--input", "-"])).current_dir("/");
        gh.envs([("GH_PROMPT_DISABLED", "1"), ("GH_NO_UPDATE_NOTIFIER", "1"), ("NO_COLOR", "1")]);
        gh.env_remove("CLICOLOR_FORCE").env_remove("GH_FORCE_TTY").env_remove("GH_DEBUG");
        let mut output = run("gh", &mut gh, &body.map(Value::to_string).unwrap_or_default())?;
        if method == "GET" && text(&output.stderr).contains(ALLOW_COLOURS) {
            output = run("gh", gh.arg(ALLOW_COLOURS), "")?;
        }
        match output.status.code() {
            _ if output.stdout.starts_with(b"HTTP/") => {
                Ok(String::from_utf8_lossy(&output.stdout).into_owned())
            }
            Some(NOT_LOGGED_IN) => Err(self.no_login("gh is not logged in".to_owned())),
            _ => Err(Error::Down(text(&output.stderr))),
        }
    }

    fn no_login(&self, said: String) -> Error {
        Error::NoLogin { said, hint: format!("Run `gh auth login --hostname {}`.", self.host) }
    }
}

impl GitHub {
    pub fn new(address: Address) -> Self {
        let host = address.site.split("://").last().unwrap_or_default().trim_end_matches('/').to_owned();
        Self(Rest::new(Gh { host }, address))
    }

    /// `fields` are those of the repository.
    fn query(&self, fields: &str) -> Result<Value> {
        let Address { owner, name, .. } = &self.0.address;
        let query = format!(
            "query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {fields} }} }}"
        );
        let request = json!({"query": query, "variables": {"owner": owner, "name": name}});
        let mut answer: Value = self.0.api.call("POST", "graphql", Some(&request))?.json()?;
        match answer.pointer_mut("/data/repository").map(Value::take).filter(Value::is_object) {
            Some(repository) => Ok(repository),
            None => Err(Error::Unreadable(
                answer["errors"][0]["message"].as_str().unwrap_or("no data").to_owned(),
            )),
        }
    }

    fn standing(&self, number: u64, pull: &Value) -> Result<Standing> {
        let fate = match (pull["state"].as_str(), pull["mergeCommit"]["oid"].as_str()) {
            (Some("MERGED"), Some(commit)) => Fate::Merged(ObjectId::new(commit)),
            (Some("CLOSED"), _) => Fate::Closed,
            _ => Fate::Open,
        };
        let ci = match pull["commits"]["nodes"][0]["commit"]["statusCheckRollup"]["state"].as_str() {
            None => Ci::None,
            Some("SUCCESS") => Ci::Passed,
            Some("FAILURE" | "ERROR") => Ci::Failed,
            Some(_) => Ci::Pending,
        };
        let mut given = Vec::new();
        let mut page = pull["reviews"].clone();
        loop {
            let nodes = page["nodes"].as_array().into_iter().flatten();
            given.extend(nodes.filter(|review| review["authorCanPushToRepository"] == true).cloned());
            if page["pageInfo"]["hasNextPage"] != true {
                break;
            }
            let reviews = format!(
                "reviews(first: 100, after: {}) {{ {REVIEW_FIELDS} }}",
                page["pageInfo"]["endCursor"]
            );
            page = self.query(&format!("p{number}: pullRequest(number: {number}) {{ {reviews} }}"))?
                [format!("p{number}")]["reviews"]
                .clone();
        }
        Ok(Standing {
            number,
            fate,
            head: pull["headRefOid"].as_str().unwrap_or_default().to_owned(),
            ci,
            approval: approval_of(&pull["reviewDecision"], &given),
            may_conflict: pull["mergeable"] == "CONFLICTING",
            // An admin's merge would go through all the same.
            is_barred: pull["isDraft"] == true
                || !matches!(pull["mergeStateStatus"].as_str(), Some("CLEAN" | "HAS_HOOKS" | "BEHIND")),
            reviews: given.iter().filter_map(asking).collect(),
        })
    }
}

fn asking(review: &Value) -> Option<Review> {
    let words = |value: &Value| value.as_str().map(str::to_owned);
    matches!(review["state"].as_str()?, "CHANGES_REQUESTED" | "COMMENTED").then_some(Review {
        id: review["fullDatabaseId"].as_str()?.parse().ok()?,
        author: words(&review["author"]["login"])?,
        text: words(&review["body"])?,
    })
}

/// GitHub gives a decision only where a branch requires reviews.
fn approval_of(decision: &Value, reviews: &[Value]) -> Approval {
    let verdicts =
        reviews.iter().filter(|it| it["state"] == "APPROVED" || it["state"] == "CHANGES_REQUESTED");
    let latest: std::collections::HashMap<_, _> =
        verdicts.map(|it| (it["author"]["login"].as_str(), it["state"] == "APPROVED")).collect();
    match latest.values().min() {
        Some(false) => Approval::ChangesRequested,
        Some(true) if decision != "REVIEW_REQUIRED" => Approval::Approved,
        _ => Approval::None,
    }
}

impl Forge for GitHub {
    fn parent(&self) -> Result<Option<String>> {
        self.0.parent()
    }

    fn find(&self, route: &Route) -> Result<Option<Found>> {
        let head = segment(&format!("{}:{}", route.owner, route.branch));
        let listed: Vec<Listed> =
            self.0.api.all(&self.0.path(&format!("/pulls?state=all&head={head}")), None)?;
        Ok(listed.into_iter().map(Found::from).max_by_key(|found| (found.is_open, found.number)))
    }

    fn open(&self, route: &Route, title: &str, body: &str) -> Result<Found> {
        self.0.open(route, title, body)
    }

    fn look(&self, numbers: &[u64]) -> Result<Vec<Standing>> {
        let field = |number: &u64| {
            format!(
                "p{number}: pullRequest(number: {number}) {{ {FIELDS} reviews(first: 100) {{ {REVIEW_FIELDS} }} }} "
            )
        };
        let mut found = Vec::new();
        for batch in numbers.chunks(PULLS_PER_QUERY) {
            let answer = self.query(&batch.iter().map(field).collect::<String>())?;
            for number in batch {
                let pull = Some(&answer[format!("p{number}")]).filter(|pull| pull.is_object());
                found.extend(pull.map(|pull| self.standing(*number, pull)).transpose()?);
            }
        }
        Ok(found)
    }

    fn comments(&self, number: u64, review: &Review) -> Result<Vec<Comment>> {
        self.0.comments(number, review, ["line", "original_line"])
    }

    fn failures(&self, head: &str) -> Result<Vec<CiFailure>> {
        let (rest, mut failures) = (&self.0, Vec::new());
        let path = rest.path(&format!("/commits/{}/check-runs", segment(head)));
        let has_failed =
            |check: &&Value| matches!(check["conclusion"].as_str(), Some("failure" | "timed_out"));
        for check in
            rest.api.all::<Value>(&path, Some("check_runs"))?.iter().filter(has_failed).take(MAX_FAILURES)
        {
            // An action's job has the id of its check.
            let job = check["id"].as_u64().filter(|_| check["app"]["slug"] == "github-actions");
            let said =
                ["title", "summary", "text"].map(|key| check["output"][key].as_str().unwrap_or_default());
            let log = job.map(|job| rest.log_of_job(job)).transpose()?.flatten();
            let name = check["name"].as_str().unwrap_or_default().to_owned();
            failures.push(CiFailure { name, log: log.unwrap_or_else(|| end_of(&said.join("\n"))) });
        }
        failures.extend(rest.statuses(head)?.into_iter().filter(Status::has_failed).map(Status::failure));
        failures.truncate(MAX_FAILURES);
        Ok(failures)
    }

    fn merge(&self, number: u64, head: &str, title: &str, message: &str) -> Result<()> {
        let (rest, pull) = (&self.0, self.0.path(&format!("/pulls/{number}")));
        if rest.api.get::<Value>(&pull)?["mergeable_state"] == "behind" {
            let request = json!({"expected_head_sha": head});
            return rest.api.call("PUT", &format!("{pull}/update-branch"), Some(&request)).map(drop);
        }
        let allowed = rest.repository()?;
        let methods = [("allow_squash_merge", "squash"), ("allow_rebase_merge", "rebase")];
        let method =
            methods.iter().find(|(key, _)| allowed[key] != false).map_or("merge", |(_, method)| method);
        let request =
            json!({"sha": head, "merge_method": method, "commit_title": title, "commit_message": message});
        rest.api.call("PUT", &format!("{pull}/merge"), Some(&request)).map(drop)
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

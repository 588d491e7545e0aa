//! One Job for each workspace, made and reached through kubectl with the user's own kubeconfig.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use octodeck_project::KubernetesRunner;
use serde_json::{Value, json};

use super::pod::{self, Phase};
use super::{Host, Presence, last_line};
use crate::error::At;
use crate::link::cannot_start;
use crate::outpost::ROOT_VARIABLE;
use crate::{Error, Result};

const LABEL: &str = "octodeck/workspace";
pub(super) const CONTAINER: &str = "worker";
const TIME_LIMIT: Duration = Duration::from_secs(30);
const VOLUME: &str = "/workspace";
/// How long an ended Job stays to tell why it ended, if no daemon removes it.
const KEEP_ENDED_SECONDS: u32 = 24 * 60 * 60;

/// All that `packaging/rbac.yaml` grants.
const PERMISSIONS: [&str; 6] =
    ["create jobs", "list jobs", "delete jobs", "list pods", "get pods", "create pods --subresource=exec"];
const RBAC_HINT: &str = "Grant what packaging/rbac.yaml lists, in the runner's namespace.";

fn job_name(id: &str) -> String {
    format!("octodeck-{id}")
}

fn job(runner: &KubernetesRunner, id: &str) -> Value {
    let labels = json!({"app.kubernetes.io/managed-by": "octodeck", LABEL: id});
    let amounts = [("cpu", &runner.cpu), ("memory", &runner.memory)];
    let amounts: Value = amounts.iter().filter_map(|(name, it)| Some((*name, it.as_deref()?))).collect();
    let secrets: Value = runner.secrets.iter().map(|name| json!({"secretRef": {"name": name}})).collect();
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": job_name(id), "labels": labels},
        "spec": {
            // A new pod would lack the work, so the daemon decides what follows a lost one.
            "backoffLimit": 0,
            "ttlSecondsAfterFinished": KEEP_ENDED_SECONDS,
            "template": {
                "metadata": {"labels": labels},
                "spec": {
                    "restartPolicy": "Never",
                    "automountServiceAccountToken": false,
                    "enableServiceLinks": false,
                    "volumes": [{"name": "workspace", "emptyDir": {}}],
                    "containers": [{
                        "name": CONTAINER,
                        "image": runner.image,
                        "command": ["octodeck", "outpost", "keep"],
                        "env": [{"name": ROOT_VARIABLE, "value": VOLUME}],
                        "envFrom": secrets,
                        "resources": {"requests": amounts, "limits": amounts},
                        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
                        "terminationMessagePolicy": "FallbackToLogsOnError",
                        "volumeMounts": [{"name": "workspace", "mountPath": VOLUME}],
                    }],
                },
            },
        },
    })
}

fn kubectl(runner: &KubernetesRunner) -> Command {
    let mut command = Command::new("kubectl");
    command.args(runner.context.iter().map(|context| format!("--context={context}")));
    command.args(runner.namespace.iter().map(|namespace| format!("--namespace={namespace}")));
    command
}

/// `words` is split at spaces, so only our own text and checked ids go into it.
fn ask(runner: &KubernetesRunner, words: &str, input: &str) -> Result<String> {
    let mut command = kubectl(runner);
    // `--request-timeout` would make kubectl ignore the configuration that it has inside a cluster.
    command.args(words.split(' ')).process_group(0);
    let output = octodeck_git::capture(&mut command, input.as_bytes(), TIME_LIMIT);
    let output = output.map_err(|cause| cannot_start(&command, &cause))?;
    let output = output.ok_or_else(|| Error::Unreachable("the cluster gave no answer in time".to_owned()))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    // `auth can-i` says no with a failure.
    if output.status.success() || stdout.starts_with("no") {
        return Ok(stdout);
    }
    Err(runner.explain(output.status.code(), &String::from_utf8_lossy(&output.stderr)))
}

fn list(runner: &KubernetesRunner, words: &str) -> Result<Vec<Value>> {
    let listed = ask(runner, &format!("get {words} --output=json"), "")?;
    let mut listed: Value = serde_json::from_str(&listed).at("kubectl's answer")?;
    serde_json::from_value(listed["items"].take()).at("kubectl's answer")
}

/// A quota or a policy that forbids the pod shows only in the Job's events, which are optional.
fn why_no_pod(runner: &KubernetesRunner, job_uid: &str) -> String {
    let events = list(runner, &format!("events --field-selector=involvedObject.uid={job_uid},type=Warning"));
    let message = events.ok().and_then(|events| Some(events.last()?["message"].as_str()?.to_owned()));
    message.unwrap_or_else(|| "it has not been created yet".to_owned())
}

impl Host for KubernetesRunner {
    fn name(&self) -> String {
        format!("the image {}", self.image)
    }

    /// The same in every pod, so that an image can tell its agent to trust it.
    fn project_folder<'a>(&self, _project_key: &'a str) -> &'a str {
        "project"
    }

    fn find(&self, id: &str) -> Result<Presence> {
        Ok(match pod::phase(&list(self, &format!("jobs,pods --selector={LABEL}={id}"))?) {
            Phase::NoJob => Presence::Missing,
            Phase::NoPod { job_uid } => Presence::Pending(why_no_pod(self, &job_uid)),
            Phase::Pending(why) => Presence::Pending(why),
            Phase::Ended(why) => Presence::Ended(why),
            Phase::Running { pod } => {
                let mut command = kubectl(self);
                command.args(["exec", "--stdin", "--container", CONTAINER, &format!("pod/{pod}")]);
                command.args(["--", "octodeck", "outpost", "link"]);
                Presence::Ready(command)
            }
        })
    }

    fn create(&self, id: &str) -> Result<()> {
        ask(self, "create --validate=false --filename=-", &job(self, id).to_string()).map(drop)
    }

    fn remove(&self, id: &str) -> Result<()> {
        let words = format!("delete job {} --ignore-not-found --wait=false", job_name(id));
        ask(self, &words, "").map(drop)
    }

    fn explain(&self, _code: Option<i32>, stderr: &str) -> Error {
        let said = last_line(stderr).trim_start_matches("error: ");
        let has = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
        let hint = if has(&["exceeded quota"]) {
            return Error::Unreachable(said.to_owned());
        } else if has(&["is forbidden"]) {
            RBAC_HINT
        } else if has(&["must be logged in", "provide credentials"]) {
            "Log in to the cluster, so that kubectl works without a question."
        } else if has(&["is invalid", "namespaces \"", "context was not found", "context \""]) {
            "Correct the runner's settings."
        } else {
            return Error::Unreachable(said.to_owned());
        };
        Error::refused(format!("Kubernetes refused: {said}"), hint)
    }

    fn diagnose(&self) -> Result<String> {
        for permission in PERMISSIONS {
            if !ask(self, &format!("auth can-i {permission}"), "")?.starts_with("yes") {
                return Err(Error::refused(format!("Kubernetes does not let you {permission}"), RBAC_HINT));
            }
        }
        let trial = job(self, "doctor").to_string();
        ask(self, "create --dry-run=server --validate=false --filename=-", &trial)?;
        Ok(format!("the cluster would take a Job; {} itself is tried when a worker starts", self.image))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_has_only_the_amounts_and_secrets_that_are_set() {
        let runner = KubernetesRunner {
            image: "example/worker".to_owned(),
            context: None,
            namespace: None,
            cpu: None,
            memory: Some("4Gi".to_owned()),
            secrets: vec!["agent-login".to_owned()],
            carry_included: None,
        };
        let container = job(&runner, "1a2b")["spec"]["template"]["spec"]["containers"][0].take();
        assert_eq!(container["resources"]["limits"], json!({"memory": "4Gi"}));
        assert_eq!(container["envFrom"], json!([{"secretRef": {"name": "agent-login"}}]));
    }
}

//! Reads where a Job's pod stands, and why, from what Kubernetes reports.

use serde_json::Value;

use super::kubernetes::CONTAINER;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Phase {
    NoJob,
    NoPod { job_uid: String },
    Pending(String),
    Running { pod: String },
    Ended(String),
}

const DELETED: &str = "its pod was deleted";

/// `objects` are one workspace's Job and pods, which may include the pod of an earlier Job.
pub(super) fn phase(objects: &[Value]) -> Phase {
    let Some(job) = objects.iter().find(|object| object["kind"] == "Job") else { return Phase::NoJob };
    let uid = &job["metadata"]["uid"];
    let is_its_pod = |object: &&Value| object["metadata"]["ownerReferences"][0]["uid"] == *uid;
    match objects.iter().find(is_its_pod) {
        Some(pod) => phase_of(pod),
        None if ["failed", "succeeded"].iter().any(|count| job["status"][count].is_u64()) => {
            Phase::Ended(DELETED.to_owned())
        }
        None => Phase::NoPod { job_uid: uid.as_str().unwrap_or_default().to_owned() },
    }
}

fn phase_of(pod: &Value) -> Phase {
    let status = &pod["status"];
    // A cluster may add sidecars, and lists containers by name.
    let own = status["containerStatuses"].as_array().into_iter().flatten().find(|it| it["name"] == CONTAINER);
    let container = &own.unwrap_or(&Value::Null)["state"];
    let condition = |kind: &str, value: &str| {
        let conditions = status["conditions"].as_array()?;
        cause(conditions.iter().find(|it| it["type"] == kind && it["status"] == value)?)
    };
    if let Some(why) = condition("DisruptionTarget", "True").or_else(|| cause(status)) {
        return Phase::Ended(format!("its pod was evicted ({why})"));
    }
    if pod["metadata"]["deletionTimestamp"].is_string() {
        return Phase::Ended(DELETED.to_owned());
    }
    if container["running"].is_object() {
        return Phase::Running { pod: pod["metadata"]["name"].as_str().unwrap_or_default().to_owned() };
    }
    if container["terminated"].is_object() || status["phase"] == "Failed" {
        let why = cause(&container["terminated"]).unwrap_or_else(|| "no reason is given".to_owned());
        return Phase::Ended(format!("its pod ended ({why})"));
    }
    let why = condition("PodScheduled", "False").or_else(|| cause(&container["waiting"]));
    Phase::Pending(why.unwrap_or_else(|| "it is being scheduled".to_owned()))
}

/// Statuses, conditions and container states all explain themselves with these two fields.
fn cause(object: &Value) -> Option<String> {
    let reason = object["reason"].as_str()?;
    Some(match object["message"].as_str() {
        Some(message) => format!("{reason}: {}", message.trim()),
        None => reason.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn phase_with(owner: &str, status: Value) -> Phase {
        let metadata = json!({"name": "p", "ownerReferences": [{"uid": owner}]});
        phase(&[
            json!({"kind": "Job", "metadata": {"uid": "new"}}),
            json!({"kind": "Pod", "metadata": metadata, "status": status}),
        ])
    }

    #[test]
    fn the_pod_of_an_earlier_job_does_not_count() {
        let running = json!({"containerStatuses": [{"name": "worker", "state": {"running": {}}}]});
        assert_eq!(phase_with("new", running.clone()), Phase::Running { pod: "p".to_owned() });
        assert_eq!(phase_with("old", running), Phase::NoPod { job_uid: "new".to_owned() });
    }

    #[test]
    fn a_pod_that_its_node_ended_says_why() {
        let evicted = json!({"phase": "Failed", "reason": "Evicted", "message": "Low on memory. "});
        let expected = "its pod was evicted (Evicted: Low on memory.)";
        assert_eq!(phase_with("new", evicted), Phase::Ended(expected.to_owned()));

        let sidecar = json!({"name": "istio-proxy", "state": {"running": {}}});
        let worker = json!({"name": "worker", "state": {"terminated": {"reason": "OOMKilled"}}});
        let killed = json!({"containerStatuses": [sidecar, worker]});
        assert_eq!(phase_with("new", killed), Phase::Ended("its pod ended (OOMKilled)".to_owned()));
    }
}

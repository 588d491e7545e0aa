//! `[runners.NAME]` tables: other machines that workers can run on.

use serde::{Deserialize, Serialize};

use super::LOCAL_RUNNER;
use super::values::Name;

/// No text in a runner is empty or starts with `-`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "RunnerKeys", tag = "kind", rename_all = "lowercase")]
pub enum Runner {
    Kubernetes(KubernetesRunner),
    Ssh(SshRunner),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct KubernetesRunner {
    pub image: String,
    pub context: Option<String>,
    pub namespace: Option<String>,
    /// A Kubernetes quantity, such as `2` or `500m`.
    pub cpu: Option<String>,
    pub memory: Option<String>,
    /// Secrets whose keys become the worker's environment.
    pub secrets: Vec<String>,
    pub carry_included: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SshRunner {
    pub host: String,
    pub carry_included: Option<bool>,
}

impl Runner {
    /// Whether the files of `.worktreeinclude`, which are often secrets, are sent there. `None` if the user has not said.
    pub fn carries_included(&self) -> Option<bool> {
        match self {
            Self::Kubernetes(runner) => runner.carry_included,
            Self::Ssh(runner) => runner.carry_included,
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "Name")]
pub(super) struct RunnerName(pub(super) String);

impl TryFrom<Name> for RunnerName {
    type Error = &'static str;

    fn try_from(Name(name): Name) -> Result<Self, Self::Error> {
        if name == LOCAL_RUNNER {
            return Err("`local` is this machine; give the runner another name");
        }
        Ok(Self(name))
    }
}

/// The keys of every kind in one struct: with a tagged enum, errors would lose their line.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a `kind`")]
struct RunnerKeys {
    kind: Kind,
    host: Option<Name>,
    image: Option<Name>,
    context: Option<Name>,
    namespace: Option<Name>,
    cpu: Option<Quantity>,
    memory: Option<Quantity>,
    secrets: Option<Vec<Name>>,
    carry_included: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Kubernetes,
    Ssh,
}

#[derive(Deserialize)]
#[serde(try_from = "toml::Value")]
struct Quantity(String);

impl TryFrom<toml::Value> for Quantity {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let text = match value {
            toml::Value::String(text) => text,
            toml::Value::Integer(number) => number.to_string(),
            toml::Value::Float(number) => number.to_string(),
            _ => String::new(),
        };
        let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let units = ["", "m", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti"];
        if number.parse::<f64>().is_ok_and(|number| number > 0.0) && units.contains(&&text[number.len()..]) {
            return Ok(Self(text));
        }
        Err("expected a Kubernetes quantity, such as 2, \"500m\" or \"4Gi\"")
    }
}

impl TryFrom<RunnerKeys> for Runner {
    type Error = String;

    fn try_from(keys: RunnerKeys) -> Result<Self, String> {
        let kubernetes_keys = [
            ("image", keys.image.is_some()),
            ("context", keys.context.is_some()),
            ("namespace", keys.namespace.is_some()),
            ("cpu", keys.cpu.is_some()),
            ("memory", keys.memory.is_some()),
            ("secrets", keys.secrets.is_some()),
        ];
        match keys.kind {
            Kind::Ssh => match kubernetes_keys.iter().find(|(_, is_set)| *is_set) {
                Some((key, _)) => Err(format!("an ssh runner takes no `{key}`")),
                None => Ok(Self::Ssh(SshRunner {
                    host: keys.host.ok_or("an ssh runner needs a `host`")?.0,
                    carry_included: keys.carry_included,
                })),
            },
            Kind::Kubernetes if keys.host.is_some() => Err("a kubernetes runner takes no `host`".to_owned()),
            Kind::Kubernetes => Ok(Self::Kubernetes(KubernetesRunner {
                image: keys.image.ok_or("a kubernetes runner needs an `image`")?.0,
                context: keys.context.map(|name| name.0),
                namespace: keys.namespace.map(|name| name.0),
                cpu: keys.cpu.map(|quantity| quantity.0),
                memory: keys.memory.map(|quantity| quantity.0),
                secrets: keys.secrets.into_iter().flatten().map(|name| name.0).collect(),
                carry_included: keys.carry_included,
            })),
        }
    }
}

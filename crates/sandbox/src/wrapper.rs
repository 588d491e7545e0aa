//! A policy as the user's own wrapper is told it.

use std::ffi::OsString;
use std::process::Command;

use serde_json::json;

use crate::{Access, Policy};

/// It has the shape of `filesystem` in the settings of sandbox-runtime.
const VARIABLE: &str = "OCTODECK_SANDBOX_FILESYSTEM";

pub(crate) fn command(policy: &Policy, program: &str, arguments: &[String]) -> Command {
    use Access::*;
    let rules = policy.rules();
    // `above` is the rule that would apply without the path's own.
    let paths = |is_meant: fn(Access, Option<Access>) -> bool| -> Vec<_> {
        let above =
            |path: &std::path::Path| path.ancestors().skip(1).find_map(|above| rules.get(above)).copied();
        let meant = rules.iter().filter(|(path, access)| is_meant(**access, above(path)));
        meant.map(|(path, _)| path.to_string_lossy()).collect()
    };
    let filesystem = json!({
        "denyRead": paths(|own, _| own == Hidden),
        "allowRead": paths(|own, above| matches!(own, ReadOnly | Writable) && above == Some(Hidden)),
        "allowWrite": paths(|own, _| own == Writable),
        "denyWrite": paths(|own, above| own != Writable && above == Some(Writable)),
    });
    let mut command = Command::new(program);
    command.args(arguments).env(VARIABLE, filesystem.to_string());
    // Not for the wrapper itself: the path is too long for the sockets that it may make there.
    command.arg("env").arg(OsString::from_iter(["TMPDIR=".as_ref(), policy.cache.as_os_str()]));
    command
}

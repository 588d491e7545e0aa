//! Workers on other machines, over ssh or in Kubernetes.
//!
//! To the daemon, a remote worker is a local terminal with a local worktree. That terminal's program
//! is the *relay* ([`relay`]), which keeps a link to an *outpost* ([`serve_link`]) on the far machine,
//! over the standard streams of `ssh` or `kubectl exec`:
//!
//! ```text
//! daemon - holder - relay ===== link ===== outpost - holder - agent
//!            worktree  <------ bundles ------>  repository
//! ```
//!
//! The far holder is detached, so a dropped link ends only the outpost, and the relay starts another.
//! The relay brings the worker's files into the local worktree before it passes on a report, a request
//! or an exit. So review and merge never depend on the far machine.

mod error;
mod files;
mod host;
mod link;
mod order;
mod outpost;
mod protocol;
mod relay;
mod wire;
mod workspace;

pub use error::{Error, Result};
pub use host::diagnose;
pub use order::{AgentTask, Failure, Order, Resume, Script, Task, as_on_runner, failure, halt, waiting_for};
pub use outpost::{is_on_runner, keep_pod, serve_link};
pub use relay::relay;
pub use workspace::Workspace;

/// Both ends of a link must be of one version, so its messages may change freely.
const VERSION: &str = env!("CARGO_PKG_VERSION");

//! Tests against the real git program, in repositories with no identity and no user settings.

mod advancing;
mod committing;
mod concerns;
mod diffing;
mod environment;
mod fixture;
mod interrupting;
mod layouts;
mod merging;
mod mirroring;
mod nested;
mod pinning;
mod publishing;
mod removing;
mod spares;
mod stashing;
mod ticking;
mod worktrees;

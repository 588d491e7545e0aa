//! Worktrees, diffs and merges through the git program.

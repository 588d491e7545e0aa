//! Turns a folder of files into a repository.

use std::path::Path;

use crate::Result;
use crate::command::Git;

/// Makes a repository in `dir` whose branch `main` has one commit, of every file there.
pub fn create_repository(dir: &Path, message: &str) -> Result<()> {
    Git::new(dir, "init --quiet --initial-branch=main --template=").run()?;
    // It is for trying things out, which should ask for no key and run none of the user's hooks.
    Git::new(dir, "config commit.gpgsign false").run()?;
    Git::new(dir, "config core.hooksPath .git/hooks").run()?;
    Git::new(dir, "add --all --force").run()?;
    Git::new(dir, "commit --quiet --file=-").input(message).commit().map(drop)
}

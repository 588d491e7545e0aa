//! Runs the repository's commit hooks in a worktree, as `git commit` would.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use parking_lot::MutexGuard;
use rustix::fs::OFlags;

use crate::checkout::{Checkout, resolve};
use crate::command::{ANONYMOUS, fields, knows_user, path_of};
use crate::error::At;
use crate::include::INCLUDED;
use crate::locks::Guard;
use crate::message::printable;
use crate::trees::within_top;
use crate::{Enclosure, Error, Repo, Result, limit};

pub(crate) const PRE_COMMIT: &str = "pre-commit";
const PRE_PUSH: &str = "pre-push";
const COMMIT_MSG: &str = "commit-msg";
const NO_LINK_OR_WAIT: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK);
const MAX_OUTPUT: u64 = 16 << 10;

pub(crate) enum HooksFolder {
    /// Each checkout has its own, at this path below its top.
    InCheckout(PathBuf),
    Shared(PathBuf),
}

/// The turn to run hooks, which tools such as lint-staged expect to have to themselves.
pub(crate) struct Hooks<'a> {
    repo: &'a Repo,
    checkout: &'a Checkout,
    folder: PathBuf,
    limit: Duration,
    /// A hook that outlives a killed daemon goes on holding this.
    guard: Option<Guard>,
    _turn: MutexGuard<'a, ()>,
}

impl Repo {
    pub(crate) fn hooks_folder(&self) -> Result<HooksFolder> {
        let Some(set) = self.setting("path", "core.hooksPath")? else {
            return Ok(HooksFolder::Shared(self.common_dir.join("hooks")));
        };
        let inside = within_top(Path::new(&set)).filter(|it| it.iter().next().is_some_and(|it| it != ".git"));
        Ok(inside
            .map_or_else(|| HooksFolder::Shared(resolve(&self.top().join(&set))), HooksFolder::InCheckout))
    }

    /// Gives a worktree the hooks that git does not track, such as husky's, and says where its hooks are.
    pub(crate) fn copy_hooks(&self, worktree: &Checkout) -> Result<PathBuf> {
        let folder = match self.hooks_folder()? {
            HooksFolder::Shared(folder) => return Ok(folder),
            HooksFolder::InCheckout(folder) => folder,
        };
        // Husky's generated hooks are in `_`, and call the project's own beside it.
        let all = folder.parent().filter(|above| folder.ends_with("_") && above.file_name().is_some());
        let listed =
            self.git("--literal-pathspecs ls-files -z --others --").arg(all.unwrap_or(&folder)).run()?;
        let files: Vec<_> = fields(&listed).filter(|name| !name.ends_with(b"/")).map(path_of).collect();
        // No review shows a change to these copies, so none may last.
        for copy in worktree.recall(INCLUDED).iter().filter(|copy| files.contains(copy)) {
            let file = worktree.top.join(copy);
            if file.parent().is_some_and(|folder| resolve(folder).starts_with(&worktree.top)) {
                let _ = fs::remove_file(file);
            }
        }
        self.copy_into(worktree, files.into_iter())?;
        Ok(worktree.top.join(folder))
    }

    /// The folder in which a push of the worktree's work finds its hook.
    pub(crate) fn hooks_for_push(&self, worktree: &Checkout) -> Result<PathBuf> {
        let folder = self.copy_hooks(worktree)?;
        match &worktree.enclosure {
            Some(enclosure) => enclosure.confined_hook(PRE_PUSH, &folder.join(PRE_PUSH), &worktree.top),
            None => Ok(folder),
        }
    }

    /// Waits for the turn. `None` if there is no hook to run.
    pub(crate) fn hooks<'a>(&'a self, checkout: &'a Checkout, limit: Duration) -> Result<Option<Hooks<'a>>> {
        let folder = self.copy_hooks(checkout)?;
        if ![PRE_COMMIT, COMMIT_MSG].iter().any(|hook| is_program(&folder.join(hook))) {
            return Ok(None);
        }
        let _turn = self.hook_turn.lock();
        let lock = self.state_dir.as_ref().unwrap_or(&checkout.git_dir).join("octodeck-hooks");
        let guard = Guard::within(limit, &lock)?;
        if guard.is_none() {
            // A hook from before a crash hangs, and must not hold up every later one.
            fs::remove_file(&lock).at(&lock)?;
        }
        Ok(Some(Hooks { repo: self, checkout, folder, limit, guard, _turn }))
    }
}

impl Hooks<'_> {
    pub(crate) fn has(&self, hook: &str) -> bool {
        is_program(&self.folder.join(hook))
    }

    /// The first of `choices` that `commit-msg` accepts, as it leaves it.
    pub(crate) fn accepted_message(&self, choices: &[String]) -> Result<String> {
        let git_dir =
            self.checkout.enclosure.as_ref().map_or(self.checkout.git_dir.clone(), Enclosure::clone_dir);
        let file = git_dir.join("COMMIT_EDITMSG");
        // In a sandbox's clone, a link to any file may have been put in its place.
        let open =
            |options: &mut OpenOptions| options.custom_flags(NO_LINK_OR_WAIT.bits() as i32).open(&file);
        let mut outcome = Ok(());
        for choice in choices {
            let _ = fs::remove_file(&file);
            open(File::options().write(true).create_new(true))
                .and_then(|mut it| it.write_all(choice.as_bytes()))
                .at(&file)?;
            outcome = self.run(COMMIT_MSG, Some(&file));
            if !matches!(outcome, Err(Error::HookRefused { .. })) {
                break;
            }
        }
        outcome?;
        let mut message = Vec::new();
        open(File::options().read(true)).and_then(|mut it| it.read_to_end(&mut message)).at(&file)?;
        Ok(printable(&String::from_utf8_lossy(&message)))
    }

    pub(crate) fn run(&self, hook: &'static str, argument: Option<&Path>) -> Result<()> {
        if !self.has(hook) {
            return Ok(());
        }
        let (program, top) = (self.folder.join(hook), &self.checkout.top);
        let environment = self.repo.environment_for(Some(top));
        let runner = self.checkout.enclosure.as_ref().map(Enclosure::runner);
        let mut command = Command::new(runner.as_deref().unwrap_or(Path::new("sh")));
        command.args(runner.map(|_| "sh"));
        // Like git, the shell runs a script that has no `#!` line.
        command.args(["-c", r#""$0" "$@""#]).arg(&program).args(argument).current_dir(top).process_group(0);
        for name in environment.remove.iter().map(String::as_str).chain(["OCTODECK_TOKEN"]) {
            command.env_remove(name);
        }
        command.envs(environment.set).envs([
            ("GIT_EDITOR", ":"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("NO_COLOR", "1"),
        ]);
        if !knows_user(self.repo.top())? {
            // Lint-staged makes commits of its own, as backups.
            command.envs(ANONYMOUS);
        }
        let mut finish = || {
            let output = tempfile::tempfile()?;
            let stdin = self.guard.as_ref().map(Guard::share).transpose()?.map_or(Stdio::null(), Stdio::from);
            let child =
                command.stdin(stdin).stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?;
            Ok((limit::wait(child, self.limit)?, limit::tail(output, MAX_OUTPUT)?))
        };
        let (status, output) = finish().at(&program)?;
        let end = match status {
            Some(status) if status.success() => return Ok(()),
            Some(status) => status.to_string(),
            None => format!("stopped after {:?}", self.limit),
        };
        let output = format!("{}[{end}]", printable(&String::from_utf8_lossy(&output)));
        Err(Error::HookRefused { hook, output })
    }
}

fn is_program(file: &Path) -> bool {
    file.is_file() && rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok()
}

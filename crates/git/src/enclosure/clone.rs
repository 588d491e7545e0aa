//! The private clone of a confined worktree, and keeping it in step with the worktree's real record.
//!
//! We write to it only while we make it. After that we fetch from it, or have a git in the sandbox change it.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::Duration;

use super::{Enclosure, config_entry, quoted};
use crate::checkout::Checkout;
use crate::command::{Git, first_line};
use crate::error::At;
use crate::hooks::HooksFolder;
use crate::pin::Move;
use crate::repo::{base_ref, branch_ref};
use crate::{Error, Repo, Result, Site, notes, remove_folder};

/// A file of the enclosure that names the one branch of the user's of which the clone has a copy.
pub(super) const BASE: &str = "base";
/// The commit at which the clone's HEAD and the record's last agreed.
const AGREED: &str = "octodeck-clone-at";
/// The worker can make a git that reads its clone hang.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// What a commit needs of the repository's settings. Remotes are not among them: an address may hold a password.
const COPIED_SETTINGS: &str = r"^(user\.(name|email)|filter\..*|core\.(autocrlf|eol|filemode|ignorecase|symlinks|precomposeunicode|excludesfile|attributesfile))$";

impl Repo {
    /// Replaces the clone with one that is as the record is. Nothing may be running in the sandbox.
    pub(crate) fn renew_clone(&self, worktree: &Checkout) -> Result<()> {
        let Some(enclosure) = &worktree.enclosure else { return Ok(()) };
        let (clone, head) = (enclosure.clone_dir(), self.head(&worktree.top)?);
        let draft = clone.with_extension("draft");
        [&clone, &draft].into_iter().try_for_each(|dir| remove_folder(dir))?;
        for folder in ["refs", "info", "objects/info"] {
            fs::create_dir_all(draft.join(folder)).at(&draft)?;
        }
        let branch = worktree.branch()?.map(|branch| branch_ref(&branch)).transpose()?;
        let shown = self
            .git("for-each-ref --format=%(objectname)%20%(refname) refs/tags refs/remotes")
            .args(enclosure.base());
        let own = branch.iter().map(|branch| format!("{head} {branch}\n")).collect::<String>();
        let files = [
            ("HEAD", branch.map_or(format!("{head}\n"), |branch| format!("ref: {branch}\n")).into_bytes()),
            ("packed-refs", [shown.run()?, own.into_bytes()].concat()),
            ("config", self.config_of_clone(&head)?.into_bytes()),
            (
                "objects/info/alternates",
                self.common_dir.join("objects").into_os_string().into_encoded_bytes(),
            ),
        ];
        files.iter().try_for_each(|(name, bytes)| fs::write(draft.join(name), bytes).at(&draft))?;
        for shared in ["shallow", "info/exclude", "info/attributes"]
            .iter()
            .filter(|it| self.common_dir.join(it).exists())
        {
            fs::copy(self.common_dir.join(shared), draft.join(shared)).at(&draft)?;
        }
        let keys = self.home.git_dir.join("git-crypt");
        keys.exists().then(|| symlink(keys, draft.join("git-crypt"))).transpose().at(&draft)?;
        // With the times of the files, so that git need not read them all.
        worktree.copy_index_to(&draft.join("index"))?;
        worktree.git("update-index --no-split-index").index(Some(&draft.join("index"))).run()?;
        worktree.write_note(AGREED, &head)?;
        fs::rename(&draft, &clone).at(&clone)?;
        worktree.link_clone()
    }

    fn config_of_clone(&self, head: &str) -> Result<String> {
        let (HooksFolder::Shared(hooks) | HooksFolder::InCheckout(hooks)) = self.hooks_folder()?;
        let hooks = hooks.to_string_lossy();
        let format: &[_] = match head.len() {
            64 => &[("core.repositoryFormatVersion", "1"), ("extensions.objectFormat", "sha256")],
            _ => &[("core.repositoryFormatVersion", "0")],
        };
        // The keys are out of reach. What lands is signed outside.
        let ours = [
            ("core.bare", "false"),
            ("core.hooksPath", &*hooks),
            ("commit.gpgSign", "false"),
            ("gc.auto", "0"),
        ];
        let copied = self.settings_like(Some("--local"), COPIED_SETTINGS)?;
        // An identity may hang on the repository's folder, which the clone is not in.
        let identity = self.settings_like(None, r"^user\.(name|email)$")?;
        let users = copied.iter().chain(&identity).map(|(key, value)| (&**key, &**value));
        Ok(users
            .chain(format.iter().copied())
            .chain(ours)
            .map(|(key, value)| config_entry(key, value))
            .collect())
    }

    /// Brings the worker's commits to the run's branch. Should it have broken its clone, its files still count.
    pub(crate) fn take_in_clone(&self, worktree: &Checkout, site: &Site) -> Result<()> {
        let refs = self.refs_of_clone(worktree);
        let head = refs.into_iter().find_map(|(commit, name)| (name == "HEAD").then_some(commit));
        let Some(head) = head.filter(|head| worktree.note::<String>(AGREED).as_ref() != Some(head)) else {
            return Ok(());
        };
        if self.fetch_from_clone(worktree, &head).is_ok()
            && worktree.git("read-tree --reset").arg(&head).run().is_ok()
        {
            worktree.move_real_branch(site.branch, &head, Move::ToOthersCommit)?;
            worktree.write_note(AGREED, &head)?;
        }
        Ok(())
    }

    /// The commits of the clone's other branches and of its stash that the repository lacked.
    pub(crate) fn strays_of_clone(&self, worktree: &Checkout) -> Result<Vec<String>> {
        let mut strays = Vec::new();
        let is_aside = |(_, name): &(String, String)| name == "refs/stash" || name.starts_with("refs/heads/");
        let tips = self.refs_of_clone(worktree).into_iter().filter(is_aside).map(|(commit, _)| commit);
        for commit in tips.chain(worktree.stash_of_clone()) {
            if !strays.contains(&commit) && self.fetch_from_clone(worktree, &commit).is_ok() {
                let held = self.git("rev-list -1").args([&commit, "--not", "--branches", "--remotes", "--"]);
                strays.extend((!held.run()?.is_empty()).then_some(commit));
            }
        }
        Ok(strays)
    }

    fn refs_of_clone(&self, worktree: &Checkout) -> Vec<(String, String)> {
        let Some(enclosure) = &worktree.enclosure else { return Vec::new() };
        let listed = enclosure.asking(self.git("ls-remote"), worktree).run_within(TIME_LIMIT);
        let listed = listed.ok().flatten().unwrap_or_default();
        let pair =
            |line: &str| line.split_once('\t').map(|(commit, name)| (commit.to_owned(), name.to_owned()));
        String::from_utf8_lossy(&listed).lines().filter_map(pair).collect()
    }

    fn fetch_from_clone(&self, worktree: &Checkout, commit: &str) -> Result<()> {
        if let Some(enclosure) = worktree.enclosure.as_ref().filter(|_| self.commit_id(commit).is_err()) {
            let fetch = self.git(
                "-c fetch.fsckObjects=true -c protocol.file.allow=always fetch --quiet --no-tags \
                 --no-write-fetch-head --no-recurse-submodules",
            );
            enclosure.asking(fetch, worktree).arg(commit).run_within(TIME_LIMIT)?;
        }
        self.commit_id(commit).and_then(|id| if id == commit { Ok(()) } else { Err(Error::NoSuchObject(id)) })
    }
}

impl Enclosure {
    fn base(&self) -> Option<String> {
        base_ref(&fs::read_to_string(self.dir.join(BASE)).ok()?).ok()
    }

    /// The git that answers runs in the sandbox.
    fn asking(&self, git: Git, worktree: &Checkout) -> Git {
        let answering =
            format!("--upload-pack=cd {} && {} upload-pack", quoted(&worktree.top), quoted(&self.git()));
        git.arg(answering).arg("--").arg(self.clone_dir())
    }
}

impl Checkout {
    /// Only the newest entry has a ref.
    fn stash_of_clone(&self) -> Vec<String> {
        const LIST: &str = r#"git --git-dir="$0" rev-list --walk-reflogs refs/stash --"#;
        let enclosure = self.enclosure.as_ref().filter(|it| it.clone_dir().join("logs/refs/stash").exists());
        let list = enclosure.map(|it| Git::script(&it.runner(), &self.top, LIST).arg(it.clone_dir()));
        let listed = list.and_then(|list| list.run_within(TIME_LIMIT).ok().flatten()).unwrap_or_default();
        let is_id = |line: &&str| line.len() >= 40 && line.bytes().all(|byte| byte.is_ascii_hexdigit());
        String::from_utf8_lossy(&listed).lines().filter(is_id).map(str::to_owned).collect()
    }

    pub(super) fn link_clone(&self) -> Result<()> {
        let Some(enclosure) = self.enclosure.as_ref().filter(|it| it.is_linked_on_disk()) else {
            return Ok(());
        };
        let (link, draft) = (self.top.join(".git"), enclosure.dir.join("link-to-move"));
        notes::replace(&draft, &fs::read(enclosure.link()).at(&draft)?)?;
        fs::rename(&draft, &link).at(&link)
    }

    /// Gives the clone the record's HEAD, index and base. The files stay.
    pub(crate) fn lead_clone(&self) -> Result<()> {
        const FOLLOW: &str = r#"export GIT_DIR="$0" GIT_WORK_TREE="$PWD"
git() { command git -c core.hooksPath=/dev/null "$@"; }
git symbolic-ref HEAD "$1" && git reset --quiet "$2" -- && git read-tree --reset "$3" || exit
git update-index -q --refresh
test -z "$5" || git update-ref "$4" "$5""#;
        let Some(enclosure) = self.enclosure.as_ref().filter(|it| it.clone_dir().exists()) else {
            return Ok(());
        };
        let Some(branch) = self.branch()? else { return Ok(()) };
        let id = |name: &str| {
            Ok::<_, Error>(first_line(&self.git("rev-parse --quiet --verify").arg(name).ask()?.1))
        };
        let (head, base) = (id("HEAD")?, enclosure.base().unwrap_or_default());
        let words =
            [branch_ref(&branch)?, head.clone(), self.git("write-tree").line()?, base.clone(), id(&base)?];
        let follow =
            Git::script(&enclosure.runner(), &self.top, FOLLOW).arg(enclosure.clone_dir()).args(words);
        // A worker that has broken its clone only has its own git fail.
        match follow.run_within(TIME_LIMIT) {
            Ok(Some(_)) => self.write_note(AGREED, &head),
            Ok(None) | Err(_) => Ok(()),
        }
    }
}

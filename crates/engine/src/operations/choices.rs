//! From a request's choices to its terms, and making its base branch ready.

use std::sync::Arc;

use octodeck_api::{WorkOptions, WorkspaceMode};
use octodeck_core::{AgentKind, Base, Branch, Request, Terms};
use octodeck_git::{Advance, Lag, OwnWork, Untravelled};
use octodeck_project::{Land, Settings};

use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::mailbox::Response;
use crate::{confinement, settings};

/// With defaults filled in, and checked.
pub(super) struct Choices {
    pub(super) terms: Arc<Terms>,
    /// What a base that was named needs before work can start from it.
    pub(super) base_need: Option<BaseNeed>,
    /// The settings name a reviewer, which work in shared mode goes without.
    lacks_reviewer: bool,
    forge_warnings: Vec<String>,
}

pub(super) enum BaseNeed {
    /// With the remote branch that it starts from, if there is one of its name.
    Making(Option<String>),
    CatchingUp(Lag),
}

impl Choices {
    pub(super) fn warnings(&self) -> Vec<String> {
        let warn = |(need, base): (&BaseNeed, &Branch)| match need {
            BaseNeed::Making(Some(remote)) => {
                format!("The branch {base} is new here: it starts at {remote}.")
            }
            BaseNeed::Making(None) => {
                format!("The branch {base} is new: it starts at the commit that you have checked out.")
            }
            BaseNeed::CatchingUp(Lag { behind, .. }) => {
                format!(
                    "The branch {base} had fallen behind {behind}, which has all of its work. It starts from there."
                )
            }
        };
        let unreviewed =
            self.lacks_reviewer.then(|| "Work in shared mode is not read by the reviewer.".to_owned());
        self.base_need
            .as_ref()
            .zip(self.terms.base_branch())
            .map(warn)
            .into_iter()
            .chain(unreviewed)
            .chain(self.forge_warnings.clone())
            .collect()
    }
}

impl Engine {
    pub(super) fn choices(
        &self,
        tentacle: &str,
        options: &WorkOptions,
        mode: Option<WorkspaceMode>,
        usual: WorkspaceMode,
    ) -> Result<Choices> {
        let (host, settings) = (&self.host, settings::for_work(&self.host.project, tentacle, options)?);
        let runner = chosen_runner(&settings, options.runner.as_deref(), mode)?;
        let asks_for_reviewer = options.reviewer.is_some() && settings.reviewer.is_some();
        let is_for_forge = settings.land == Land::Pr;
        if options.merge && !is_for_forge {
            let error = Error::new(Kind::BadInput, "bad_settings", "--merge is about pull requests");
            return Err(error.hint("Add --land pr; or use --accept, which merges here"));
        }
        // One who asks for shared mode asks for no commit, so the setting does not apply.
        let is_for_forge = is_for_forge && (mode != Some(WorkspaceMode::Shared) || options.land.is_some());
        let needs_worktree = is_for_forge
            || options.base.is_some()
            || runner.is_some()
            || asks_for_reviewer
            || settings.sandbox.is_on;
        self.ensure_can_run_there(&settings, runner.as_deref())?;
        let can_be_reviewed = settings.reviewer.is_some() && host.repo_if_any()?.is_some();
        let mode =
            mode.unwrap_or(if needs_worktree || can_be_reviewed { WorkspaceMode::Worktree } else { usual });
        if needs_worktree && mode == WorkspaceMode::Shared {
            let error = Error::new(
                Kind::BadInput,
                "needs_worktree",
                "A base branch, a reviewer, a sandbox, a pull request or a remote runner needs worktree mode",
            );
            return Err(error.hint("Leave the workspace mode out"));
        }
        let find_agent = |name| settings::agent(&host.project, &settings, name, runner.is_some());
        let agent = find_agent(options.agent_provider.as_deref())?;
        let fallback = settings
            .fallback_agent
            .as_deref()
            .filter(|name| *name != agent.name && agent.kind != AgentKind::Command);
        let fallback = fallback.map(|name| find_agent(Some(name))).transpose()?;
        let named = options.base.as_deref();
        let on_forge =
            is_for_forge.then(|| self.forge_base(named, host.repo()?.current_branch()?, options.merge));
        let (base, forge) = match on_forge.transpose()? {
            Some((base, forge)) => (Some(base), Some(forge)),
            None => ((mode == WorkspaceMode::Worktree).then(|| self.base(named)).transpose()?, None),
        };
        let base_need = named.filter(|_| !is_for_forge).map(|base| self.need_of(base)).transpose()?.flatten();
        let forge_warnings =
            base.as_ref().zip(forge.as_ref()).map(|(base, at)| self.forge_warnings(&base.branch, at));
        let forge_warnings = forge_warnings.transpose()?.unwrap_or_default();
        let list_path = host.tentacles.checklist_path(tentacle);
        let reviewer = settings.reviewer.as_deref().filter(|_| base.is_some());
        let reviewer = reviewer
            .map(|name| settings::adviser(&host.project, &settings, Some(name), "review"))
            .transpose()?;
        let lacks_reviewer = settings.reviewer.is_some() && reviewer.is_none();
        let roster = settings::roster(&host.project, &settings);
        let terms = Terms {
            fallback,
            reviewer,
            roster,
            base,
            forge,
            runner,
            list_path,
            ..settings::terms(&settings, agent)
        };
        Ok(Choices { terms: terms.into(), base_need, lacks_reviewer, forge_warnings })
    }

    fn ensure_can_run_there(&self, settings: &Settings, runner: Option<&str>) -> Result<()> {
        let Some((name, runner)) = runner.and_then(|name| settings.runners.get_key_value(name)) else {
            let is_on = settings.sandbox.is_on;
            return if is_on { confinement::try_sandbox(&self.host.project, settings) } else { Ok(()) };
        };
        let refusal =
            |code, message: String, hint: String| Err(Error::new(Kind::BadInput, code, message).hint(hint));
        if settings.sandbox.is_on {
            let message = format!("A worker on the runner {name} cannot be put in a sandbox");
            return refusal("no_sandbox", message, "Add --runner local, or --no-sandbox".to_owned());
        }
        let (what, hint) = match self.host.repo()?.untravelled(runner.carries_included().is_none())? {
            None => return Ok(()),
            Some(Untravelled::Lfs) => ("Git LFS files", "Add --runner local".to_owned()),
            Some(Untravelled::Submodules) => ("Submodules", "Add --runner local".to_owned()),
            Some(Untravelled::Included) => (
                "The files of .worktreeinclude",
                format!(
                    "Set `carry_included` under [runners.{name}]: true sends them there, and false goes without"
                ),
            ),
        };
        refusal("cannot_travel", format!("{what} would be missing on the runner {name}"), hint)
    }

    /// The named branch, which need not exist yet, or else the checked-out one.
    pub(super) fn base(&self, named: Option<&str>) -> Result<Base> {
        let repo = self.host.repo()?;
        let branch = named.map_or_else(|| repo.resolve_base(None), |named| Ok(named.to_owned()))?;
        Ok(Base { branch: Branch::new(branch), prefix: repo.branch_prefix()?.to_owned() })
    }

    fn need_of(&self, base: &str) -> Result<Option<BaseNeed>> {
        let (repo, state) = (self.host.repo()?, self.board.state());
        if !repo.has_branch(base)? {
            return Ok(Some(BaseNeed::Making(repo.remote_namesake(base)?)));
        }
        // Work that is unfinished there goes on where it is.
        let is_on_it = |terms: &Terms| terms.base_branch().is_some_and(|branch| **branch == *base);
        let is_in_use = state.stored.runs.values().any(|run| run.is_open() && is_on_it(&run.terms))
            || state.stored.jobs.values().any(|job| job.is_running() && is_on_it(&job.terms));
        let Some(lag) = (!is_in_use).then(|| repo.lag_of(base)).transpose()?.flatten() else {
            return Ok(None);
        };
        let behind = &lag.behind;
        let (cause, hint) = match (lag.is_ours, lag.own_work) {
            (true, OwnWork::None | OwnWork::Absorbed) => return Ok(Some(BaseNeed::CatchingUp(lag))),
            (true, OwnWork::Unmerged) => (
                format!("and has work that {behind} lacks"),
                format!("Merge {behind} into it, or name a new branch"),
            ),
            (false, OwnWork::Absorbed) if self.has_landed_on(base)? => {
                ("which has all of its work".to_owned(), "Delete it, or name a new branch".to_owned())
            }
            // A branch of the user's own, such as a release's, is behind on purpose.
            (false, _) => return Ok(None),
        };
        Err(Error::new(
            Kind::Conflict,
            "base_behind",
            format!("The branch {base} has fallen behind {behind}, {cause}"),
        )
        .hint(hint))
    }

    fn has_landed_on(&self, base: &str) -> Result<bool> {
        let merges = self
            .host
            .tentacles
            .list()
            .iter()
            .map(|card| self.host.store.merges(&card.tentacle_id))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(merges.iter().flatten().any(|merge| *merge.base == *base))
    }

    /// Touches the base only once nothing else would refuse.
    pub(super) fn begin(&self, choices: &Choices, request: Request) -> Result<Response> {
        if let Some((need, base)) = choices.base_need.as_ref().zip(choices.terms.base_branch()) {
            self.rehearse(request.clone())?;
            let repo = self.host.repo()?;
            match need {
                BaseNeed::Making(_) => _ = repo.resolve_base(Some(base))?,
                BaseNeed::CatchingUp(lag) => {
                    if let Advance::InTheWay(why) = repo.bring_up_to_date(base, lag)? {
                        let message = format!(
                            "The branch {base} has fallen behind {}, and cannot be moved: {why}",
                            lag.behind
                        );
                        return Err(Error::new(Kind::Conflict, "base_behind", message)
                            .hint("Put that right, or name a new branch"));
                    }
                }
            }
        }
        self.request(request)
    }
}

fn chosen_runner(
    settings: &Settings,
    asked: Option<&str>,
    mode: Option<WorkspaceMode>,
) -> Result<Option<String>> {
    let usual = settings.runner.as_deref().filter(|_| mode != Some(WorkspaceMode::Shared));
    match asked.or(usual) {
        None | Some("local") => Ok(None),
        Some(name) if settings.runners.contains_key(name) => Ok(Some(name.to_owned())),
        Some(name) => Err(settings::unknown_runner(name)),
    }
}

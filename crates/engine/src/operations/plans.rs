//! Plans: starting a planner, taking its drafts, and putting the approved one in its list.

use std::path::{Path, PathBuf};

use octodeck_api::{self as api, CreateTentacleRequest, Role, WorkOptions};
use octodeck_core::*;
use octodeck_tentacles::{ChecklistFile, Edit};

use super::drafts::{Assessment, assess};
use super::input::checked_text;
use super::work::select;
use crate::engine::Engine;
use crate::error::{Error, Kind, Result};
use crate::mailbox::Caller;
use crate::words::{commits, refusals};
use crate::{confinement, lists, settings, view};

const MAX_DOCUMENT_BYTES: usize = 256 << 10;
const NAME_WORDS: usize = 4;
const MAX_NAME_CHARS: usize = 40;
const MAX_DESCRIPTION_CHARS: usize = 300;

impl Engine {
    pub fn start_plan(&self, request: api::StartPlanRequest) -> Result<api::Plan> {
        let host = &self.host;
        let goal = match request.goal.trim() {
            "" if request.split.is_some() => "Split an item into smaller ones.".to_owned(),
            "" if request.source.is_some() => "Do what the document asks.".to_owned(),
            goal => checked_text(goal, "goal")?,
        };
        request.source.iter().try_for_each(|source| ensure_short(source, "document"))?;
        let (tentacle, file) = self.target_of(&request, &goal)?;
        let splits = request.split.as_ref().map(|item| self.item_to_split(&tentacle, item)).transpose()?;
        let options = WorkOptions { environment: request.environment, ..WorkOptions::default() };
        let settings = settings::for_work(&host.project, &tentacle, &options)?;
        let agent = settings::adviser(&host.project, &settings, request.agent_provider.as_deref(), "plan")?;
        let base = self
            .base(None)
            .map_err(|error| error.hint("A planner reads the last commit of a branch, so make one"))?;
        let start = ObjectId::new(host.repo()?.tip(&base.branch)?);
        let roster = settings::roster(&host.project, &settings);
        settings
            .sandbox
            .is_on
            .then(|| confinement::try_sandbox(&self.host.project, &settings))
            .transpose()?;
        let terms = Terms { base: Some(base), roster, setup: None, ..settings::terms(&settings, agent) };
        let planning = Planning {
            goal,
            source: request.source,
            file,
            splits,
            is_unattended: request.unattended,
            draft: None,
            version: 0,
            requests: Vec::new(),
            course: Course::Drafting,
        };
        // What would refuse every draft is told now, before a planner spends anything.
        let list = self.list_of(&tentacle, &planning);
        ChecklistFile::new(list, host.tentacles.syntax())
            .rehearse_append(&format!("- [ ] {}", uuid::Uuid::new_v4()), None)?;
        let order = PlanOrder { tentacle: TentacleId::new(tentacle), planning, terms: terms.into(), start };
        let response = self.request(Request::StartPlan(order))?;
        let Answer::Terminal(key) = &response.answer else {
            unreachable!("a plan is answered with its planner")
        };
        self.shown(response.terminal(key)?)
    }

    /// A tentacle's id, and the file to link if no tentacle has it yet.
    fn target_of(&self, request: &api::StartPlanRequest, goal: &str) -> Result<(String, Option<PathBuf>)> {
        let tentacles = &self.host.tentacles;
        let file = request.file.as_ref().map(|file| self.host.project.root().join(file));
        let linked = file.as_deref().and_then(|file| tentacles.find_by_checklist(file));
        if let Some(id) = linked.or(request.tentacle_id.clone().filter(|_| file.is_none())) {
            return match tentacles.refresh(&id) {
                Ok(_) => lists::readable(&self.host, &id).map(|_| (id, None)),
                Err(_) => Ok((octodeck_tentacles::checked_name(&id)?.to_owned(), None)),
            };
        }
        if let Some(file) = &file {
            if !file.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"))
                || !file.parent().is_some_and(Path::is_dir)
                || file.iter().any(|name| name == ".git" || name.eq_ignore_ascii_case("CONTEXT.md"))
            {
                let message = format!("{} cannot take a plan", file.display());
                return Err(Error::new(Kind::BadInput, "bad_target", message)
                    .hint("Name a .md file for items, in a folder that exists"));
            }
            file.exists().then(|| ChecklistFile::new(file, tentacles.syntax()).read()).transpose()?;
        }
        Ok((self.free_name_for(goal), file))
    }

    fn free_name_for(&self, goal: &str) -> String {
        let (goal, state) = (goal.to_lowercase(), self.board.state());
        let words: Vec<_> = goal
            .split(|it: char| !it.is_alphanumeric())
            .filter(|it| !it.is_empty())
            .take(NAME_WORDS)
            .collect();
        let name: String = if words.is_empty() {
            "plan".to_owned()
        } else {
            words.join("-").chars().take(MAX_NAME_CHARS).collect()
        };
        let is_free = |name: &String| {
            !self.host.tentacles.dir(name).exists() && state.terminals().all(|it| *it.tentacle != **name)
        };
        std::iter::once(name.clone())
            .chain((2..).map(|number| format!("{name}-{number}")))
            .find(is_free)
            .unwrap_or(name)
    }

    /// Its worker would go on with the whole of it, and have the parts ticked.
    fn item_to_split(&self, tentacle: &str, selector: &api::ItemSelector) -> Result<ItemId> {
        let (card, state) = (lists::readable(&self.host, tentacle)?, self.board.state());
        let item = select(&card.todo_items, selector)?;
        let has_it = |run: &&Run| run.task.items().any(|own| *own.id == *item.id);
        let rival =
            state.stored.runs.values().filter(|run| run.is_open() && *run.tentacle == *tentacle).find(has_it);
        let why = match rival {
            _ if item.done => Unfit::Done,
            Some(run) => {
                Unfit::Taken { by: run.terminal_id.clone(), is_same_item: **run.item_id() == *item.id }
            }
            None => return Ok(ItemId::new(&item.id)),
        };
        Err(Refusal::Unfit { index: item.index, why }.into())
    }

    fn planner(&self, id: &str) -> Result<Terminal> {
        let is_open = |it: &&Terminal| it.planning().is_some_and(|it| it.course != Course::Closed);
        Ok(self.board.state().terminal_named(id).filter(is_open).cloned().ok_or(Refusal::NoPlan)?)
    }

    fn list_of(&self, tentacle: &str, planning: &Planning) -> PathBuf {
        let tentacles = &self.host.tentacles;
        let own =
            || tentacles.checklist_path(tentacle).unwrap_or_else(|| tentacles.dir(tentacle).join("todo.md"));
        planning.file.clone().unwrap_or_else(own)
    }

    fn assess(&self, planner: &Terminal, todo: &str) -> Result<Assessment> {
        let planning = planner.planning().ok_or(Refusal::NoPlan)?;
        let index_of = |id: &ItemId| -> Result<usize> {
            let card = lists::readable(&self.host, &planner.tentacle)?;
            Ok(card.todo_items.iter().position(|item| item.id == **id).ok_or(Refusal::ItemGone)?)
        };
        let (list, under) =
            (self.list_of(&planner.tentacle, planning), planning.splits.as_ref().map(index_of).transpose()?);
        assess(todo, (&list, self.host.tentacles.syntax()), under, &planner.terms)
    }

    fn shown(&self, planner: &Terminal) -> Result<api::Plan> {
        let (planning, progress) =
            planner.planning().zip(view::plan_progress(planner)).ok_or(Refusal::NoPlan)?;
        let failed = |error: Error| Assessment { problems: vec![error.in_full()], ..Assessment::default() };
        let assessed =
            planning.draft.as_ref().map(|draft| self.assess(planner, &draft.todo).unwrap_or_else(failed));
        let (Assessment { order, problems, .. }, list) =
            (assessed.unwrap_or_default(), self.list_of(&planner.tentacle, planning));
        Ok(api::Plan {
            plan_id: planner.id.to_string(),
            tentacle_id: planner.tentacle.to_string(),
            target: list.strip_prefix(self.host.project.root()).unwrap_or(&list).display().to_string(),
            progress,
            draft: planning.draft.as_ref().map(view::draft),
            order,
            problems,
        })
    }

    pub fn plan(&self, id: &str) -> Result<api::Plan> {
        self.shown(&self.planner(id)?)
    }

    /// A draft with faults is refused, and the one before it stays.
    pub fn hand_in_draft(&self, caller: &Caller, id: &str, request: api::DraftRequest) -> Result<api::Plan> {
        if matches!(caller, Caller::Terminal { id: own, role: Role::Planner, .. } if own != id) {
            return Err(refusals::beyond_role("A planner hands in only its own draft"));
        }
        let (planner, api::Draft { context, todo }) = (self.planner(id)?, request.draft);
        ensure_short(&todo, "draft").and(ensure_short(&context, "context"))?;
        let Assessment { mut problems, is_in_list, .. } = self.assess(&planner, &todo)?;
        problems.extend(is_in_list.then(|| "The list has exactly these items already.".to_owned()));
        ensure_sound(&problems, "Mend that, and hand the whole draft in again")?;
        let draft = Draft { context: context.replace('\0', ""), todo };
        self.shown(
            self.request(Request::HandInDraft(planner.key.clone(), draft, request.replaces))?
                .terminal(&planner.key)?,
        )
    }

    pub fn revise_plan(&self, id: &str, text: &str) -> Result<api::Plan> {
        let key = self.planner(id)?.key;
        self.shown(
            self.request(Request::RevisePlan(key.clone(), checked_text(text, "request")?))?.terminal(&key)?,
        )
    }

    /// Gives the tentacle that has the items now. Each write is safe to repeat, and the plan is closed last.
    pub fn approve_plan(&self, id: &str, version: u32) -> Result<api::Tentacle> {
        let (planner, tentacles) = (self.planner(id)?, &self.host.tentacles);
        let planning = planner.planning().ok_or(Refusal::NoPlan)?;
        let Draft { context, todo } = planning.draft.as_ref().ok_or_else(|| {
            Error::new(Kind::Conflict, "no_draft", "The plan has no draft to approve")
                .hint("Wait for one, or ask for it")
        })?;
        if version != planning.version {
            return Err(Refusal::DraftChanged.into());
        }
        ensure_sound(&self.assess(&planner, todo)?.problems, "Edit the draft, or ask for changes")?;
        let under = planning.splits.as_ref().map(ToString::to_string);
        if under.is_some() {
            self.item_to_split(
                &planner.tentacle,
                &api::ItemSelector { item_id: under.clone(), item_index: None },
            )?;
        }
        let edit = Edit::Append { text: todo.clone(), under };
        let id = match &planning.file {
            Some(file) => {
                ChecklistFile::new(file, tentacles.syntax()).edit(edit)?;
                tentacles.link(file)?.tentacle_id.clone()
            }
            None => {
                if tentacles.refresh(&planner.tentacle).is_err() {
                    let description =
                        Some(commits::one_line(&planning.goal).chars().take(MAX_DESCRIPTION_CHARS).collect());
                    let name = planner.tentacle.to_string();
                    tentacles.create(&CreateTentacleRequest {
                        name,
                        description,
                        ..CreateTentacleRequest::default()
                    })?;
                }
                tentacles.edit(&planner.tentacle, edit).map(|_| planner.tentacle.to_string())?
            }
        };
        if !context.trim().is_empty() {
            tentacles.append_context(&id, context)?;
        }
        self.request(Request::ApprovePlan(planner.key.clone()))?;
        self.tentacle(&id)
    }
}

fn ensure_short(text: &str, what: &str) -> Result<()> {
    let error = || {
        Error::new(Kind::TooLarge, "text_too_long", format!("The {what} is over 256 KiB"))
            .hint("Plan it in parts")
    };
    if text.len() > MAX_DOCUMENT_BYTES { Err(error()) } else { Ok(()) }
}

fn ensure_sound(problems: &[String], hint: &str) -> Result<()> {
    let list: String = problems.iter().map(|problem| format!("\n- {problem}")).collect();
    let error =
        || Error::new(Kind::BadInput, "bad_draft", format!("The draft cannot be used:{list}")).hint(hint);
    if problems.is_empty() { Ok(()) } else { Err(error()) }
}

//! Tentacles as the API shows them: what is on disk, with their runs laid over it.

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;
use octodeck_api::{CreateTentacleRequest, Role, Tentacle, Todos};
use octodeck_core::{Request, TentacleId};
use octodeck_tentacles::{Edit, Tentacles};

use crate::engine::{CachedTentacles, Engine};
use crate::error::Result;
use crate::mailbox::Caller;
use crate::view::Overlay;

impl Engine {
    /// The folders on disk, for what no run has a say in: files, skills and checklists to link.
    pub fn folders(&self) -> &Tentacles {
        &self.host.tentacles
    }

    /// Quick enough for an async thread.
    pub fn cached_tentacles_json(&self) -> Option<Bytes> {
        let (cards, cached) = (self.folders().list(), self.cached_tentacles.lock());
        let is_current = |cached: &&CachedTentacles| {
            cached.version == self.board.tentacles_version()
                && cached.cards.iter().map(Arc::as_ptr).eq(cards.iter().map(Arc::as_ptr))
        };
        cached.as_ref().filter(is_current).map(|cached| cached.json.clone())
    }

    pub fn tentacles_json(&self) -> Bytes {
        let (version, state, cards) =
            (self.board.tentacles_version(), self.board.state(), self.folders().list());
        // One at a time, so that no second copy of all lists is ever held.
        let mut json = vec![b'['];
        for (position, card) in cards.iter().enumerate() {
            json.extend((position > 0).then_some(b','));
            serde_json::to_writer(&mut json, &Overlay::over(&state, card))
                .expect("tentacles always serialize");
        }
        json.push(b']');
        let json = Bytes::from(json);
        *self.cached_tentacles.lock() = Some(CachedTentacles { version, cards, json: json.clone() });
        json
    }

    fn with_runs(&self, card: octodeck_tentacles::Result<Arc<Tentacle>>) -> Result<Tentacle> {
        Ok(Overlay::over(&self.board.state(), &*card?))
    }

    pub fn tentacle(&self, id: &str) -> Result<Tentacle> {
        self.with_runs(self.folders().refresh(id))
    }

    pub fn create_tentacle(&self, request: &CreateTentacleRequest) -> Result<Tentacle> {
        self.with_runs(self.folders().create(request))
    }

    pub fn set_skills(&self, id: &str, skills: &[String]) -> Result<Tentacle> {
        self.with_runs(self.folders().set_skills(id, skills))
    }

    pub fn delete_tentacle(&self, id: &str) -> Result<()> {
        self.request(Request::ReleaseTentacle(TentacleId::new(id)))?;
        let trashed = self.folders().delete(id)?;
        tracing::info!(tentacle = id, to = %trashed.display(), "moved to the trash");
        Ok(())
    }

    /// What a worker or a coordinator adds is only a proposal to a job that is running.
    pub fn add_todo(&self, caller: &Caller, id: &str, text: String) -> Result<Todos> {
        if caller.role() == Role::Free {
            return self.edit_todos(id, Edit::Add { text });
        }
        let _proposing = self.host.proposing.lock();
        let before = self.folders().refresh(id)?;
        let known: HashSet<&String> = before.todo_items.iter().map(|item| &item.id).collect();
        let todos = self.edit_todos(id, Edit::Add { text })?;
        let added = todos.items.iter().filter(|item| !known.contains(&item.id)).map(|item| item.text.clone());
        self.request(Request::Propose(TentacleId::new(id), added.collect()))?;
        Ok(todos)
    }

    pub fn edit_todos(&self, id: &str, edit: Edit) -> Result<Todos> {
        let mut todos = self.folders().edit(id, edit)?;
        Overlay::of(&self.board.state(), &TentacleId::new(id)).mark(&mut todos.items);
        Ok(todos)
    }
}

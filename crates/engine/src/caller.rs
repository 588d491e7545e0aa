//! Who is asking. Roles stop mistakes, not a hostile agent, which runs as the user.

use octodeck_api::Role;

use crate::error::{Error, Kind, Result};
use crate::runs::record::RunRecord;

#[derive(Debug, Clone)]
pub enum Caller {
    /// Whoever has the token.
    Owner,
    Terminal {
        id: String,
        role: Role,
        swarm_id: Option<String>,
    },
}

impl Caller {
    pub fn role(&self) -> Role {
        match self {
            Self::Owner => Role::Free,
            Self::Terminal { role, .. } => *role,
        }
    }

    pub(crate) fn has_owners_rights(&self) -> bool {
        self.role() == Role::Free
    }

    pub(crate) fn may_direct(&self, record: &RunRecord) -> Result<()> {
        match self {
            _ if self.has_owners_rights() => Ok(()),
            Self::Terminal { role: Role::Coordinator, swarm_id, .. } if *swarm_id == record.run.swarm_id => {
                Ok(())
            }
            _ => Err(beyond_role(format!("{} is not of this terminal's swarm", record.run.terminal_id))),
        }
    }
}

pub(crate) fn beyond_role(message: impl ToString) -> Error {
    Error::new(Kind::Forbidden, "beyond_role", message).hint("Leave it to a person")
}

//! The body of every refusal.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ErrorBody {
    /// What went wrong, as a sentence for a person.
    pub error: String,
    /// A stable name for programs, such as `tentacle_not_found`.
    pub code: String,
    /// What to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub hint: Option<String>,
    /// On a 409 from solve: the terminal that already has the item.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub terminal_id: Option<String>,
    /// On a 409 from swarm: the terminals of the unfinished swarm.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub existing_swarm_ids: Vec<String>,
}

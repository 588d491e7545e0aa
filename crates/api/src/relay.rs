//! An HTTP exchange as it travels through a terminal's holder.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RelayedRequest {
    pub method: String,
    /// With its query.
    pub path: String,
    pub body: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RelayedResponse {
    pub status: u16,
    pub body: String,
}

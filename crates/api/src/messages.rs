//! Channel messages between terminals and people.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub message_id: String,
    /// Empty for a person, and `octodeck` for the daemon.
    pub from_terminal_id: String,
    pub to_terminal_id: String,
    pub content: String,
    pub timestamp: String,
    /// True once the agent itself has confirmed that it has the message.
    pub delivered: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Channel {
    pub terminal_id: String,
    pub messages: Vec<Message>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SendMessageRequest {
    pub content: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from_terminal_id: Option<String>,
    /// Makes a retry safe: a second message to this terminal with the same key is not stored, and the
    /// answer is the first. At most 128 bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
}

//! The colours and avatars that Octogent kept for a project. They are only ever read.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use crate::folder::{Look, read_text};

/// Reads Octogent's `deck.json`, passing over whatever in it is not as expected.
pub(crate) fn looks(deck: &Path) -> HashMap<String, Look> {
    let deck: Value =
        read_text(deck).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let look = |entry: &Value| Look {
        color: entry["color"].as_str().map(str::to_owned),
        octopus: serde_json::from_value(entry["octopus"].clone()).unwrap_or_default(),
        scope: serde_json::from_value(entry["scope"].clone()).unwrap_or_default(),
    };
    deck["tentacles"].as_object().into_iter().flatten().map(|(id, entry)| (id.clone(), look(entry))).collect()
}

//! `{{name}}` templates and the variables that fill them.

use std::collections::BTreeMap;
use std::path::Path;

use crate::text;

pub type Variables = BTreeMap<String, String>;

/// The tentacle that a prompt is about.
#[derive(Debug, Clone, Copy)]
pub struct Area<'a> {
    pub id: &'a str,
    pub name: &'a str,
    /// Its folder in the project itself, not a worktree's copy.
    pub dir: &'a Path,
    /// Its `CONTEXT.md`, if it has one.
    pub context: Option<&'a Path>,
}

impl Area<'_> {
    /// `tentacleId`, `tentacleName`, `tentacleContextPath` (the folder) and `contextSection`.
    pub fn variables(&self) -> Variables {
        let dir = self.dir.display();
        let context = match self.context {
            Some(file) => format!(
                "Read {} first: it gives the scope and constraints of this area. Other notes may be beside it.",
                file.display()
            ),
            None => format!("This area has no CONTEXT.md. Any notes on it are in {dir}."),
        };
        variables([
            ("tentacleId", self.id.to_owned()),
            ("tentacleName", text::line(self.name)),
            ("tentacleContextPath", dir.to_string()),
            ("contextSection", context),
        ])
    }
}

pub(crate) fn variables<const N: usize>(pairs: [(&str, String); N]) -> Variables {
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// Unknown names stay as they are. An empty variable that is a paragraph of its own leaves no gap.
pub(crate) fn fill(template: &str, variables: &Variables) -> String {
    let mut filled = String::with_capacity(template.len());
    let mut rest = template;
    while let Some(start) = rest.find("{{") {
        filled.push_str(&rest[..start]);
        let inside = &rest[start + 2..];
        let length = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inside.len());
        rest = match (variables.get(&inside[..length]), inside[length..].strip_prefix("}}")) {
            (Some(value), Some(after)) if value.is_empty() && filled.ends_with("\n\n") => {
                after.strip_prefix("\n\n").unwrap_or(after)
            }
            (Some(value), Some(after)) => {
                filled.push_str(value);
                after
            }
            _ => {
                filled.push('{');
                &rest[start + 1..]
            }
        };
    }
    filled.push_str(rest);
    filled
}

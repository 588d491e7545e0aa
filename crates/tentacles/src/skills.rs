//! The project's skills, and the block of `CONTEXT.md` that suggests some of them.

use std::ops::Range;
use std::sync::Arc;

use octodeck_api::{Skill, Tentacle};
use octodeck_todo::line_ending;

use crate::disk;
use crate::error::{Error, Result};
use crate::folder::{CONTEXT, decode, read_text, visible_names};
use crate::tentacles::Tentacles;

// Octogent's markers, so that both programs can work on one project.
const START: &str = "<!-- octogent:suggested-skills:start -->";
const END: &str = "<!-- octogent:suggested-skills:end -->";

impl Tentacles {
    /// The skills under `.claude/skills`, by name.
    pub fn skills(&self) -> Vec<Skill> {
        let dir = self.shared.options.root.join(".claude/skills");
        let read = |folder: String| {
            let path = dir.join(&folder).join("SKILL.md");
            let text = read_text(&path).ok().filter(|_| path.exists())?;
            Some(Skill {
                name: front_matter_field(&text, "name").unwrap_or(folder),
                description: front_matter_field(&text, "description").unwrap_or_default(),
                source: "project".to_owned(),
            })
        };
        let mut skills: Vec<_> =
            visible_names(&dir).unwrap_or_default().into_iter().filter_map(read).collect();
        skills.sort_by(|first, second| first.name.cmp(&second.name));
        skills
    }

    /// Rewrites the managed block of `CONTEXT.md`, and nothing else in it.
    pub fn set_skills(&self, id: &str, skills: &[String]) -> Result<Arc<Tentacle>> {
        let path = self.folder(id)?.path_of(CONTEXT);
        disk::update(&path, |bytes| {
            let (text, encoding) = decode(&path, bytes.unwrap_or(format!("# {id}\n").as_bytes()))?;
            Ok((encoding.encode(&with_block(&text, skills)?), ()))
        })?;
        self.refresh(id)
    }
}

fn block(context: &str) -> Option<Range<usize>> {
    let end = context.rfind(END)?;
    Some(context[..end].rfind(START)?..end + END.len())
}

pub(crate) fn suggested(context: &str) -> Vec<String> {
    let lines = context[block(context).unwrap_or_default()].split(['\n', '\r']);
    let names = lines
        .filter_map(|line| line.trim().strip_prefix(['-', '*'])?.trim().strip_prefix('`')?.split('`').next());
    normalized(names).into_iter().map(str::to_owned).collect()
}

fn normalized<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut names: Vec<_> = names.map(str::trim).filter(|name| !name.is_empty()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

pub(crate) fn without_block(context: &str) -> String {
    let range = block(context).unwrap_or_default();
    [&context[..range.start], &context[range.end..]].concat()
}

pub(crate) fn with_block(context: &str, skills: &[String]) -> Result<String> {
    let names = normalized(skills.iter().map(String::as_str));
    if names
        .iter()
        .any(|name| name.contains(|next: char| next.is_control() || matches!(next, '`' | '<' | '>')))
    {
        return Err(Error::BadName {
            what: "skill's name",
            why: "it holds a backtick, an angle bracket or a control character",
        });
    }
    let ending = line_ending(context);
    let bullets: String = names.iter().map(|name| format!("- `{name}`\n")).collect();
    let text =
        format!("{START}\n## Suggested skills\n\nUse these where they fit the work.\n\n{bullets}{END}");
    let text = text.replace('\n', ending);
    Ok(match block(context) {
        None if names.is_empty() => context.to_owned(),
        None if context.ends_with(ending) => [context, ending, &text, ending].concat(),
        None => [context, ending, ending, &text, ending].concat(),
        Some(range) if names.is_empty() => {
            let (before, after) = (&context[..range.start], &context[range.end..]);
            let before = before.strip_suffix(ending).filter(|rest| rest.ends_with(ending)).unwrap_or(before);
            [before, after.strip_prefix(ending).unwrap_or(after)].concat()
        }
        Some(range) => [&context[..range.start], &text, &context[range.end..]].concat(),
    })
}

/// A scalar of YAML front matter: plain, quoted, or folded over indented lines.
fn front_matter_field(text: &str, key: &str) -> Option<String> {
    let mut lines = text.strip_prefix("---")?.lines().skip(1).take_while(|line| line.trim_end() != "---");
    let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?.trim();
    let first = Some(first).filter(|first| !first.starts_with(['>', '|']));
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let value = first.into_iter().chain(rest).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let unquoted = ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
    Some(unquoted.unwrap_or(&value).to_owned()).filter(|value| !value.is_empty())
}

//! Whole files of a tentacle, read and saved by version.

use std::path::PathBuf;

use octodeck_todo::{fingerprint, line_ending};

use crate::disk;
use crate::error::{Error, Result};
use crate::folder::{CONTEXT, decode, is_markdown, is_plain_name};
use crate::tentacles::Tentacles;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileContent {
    /// UTF-8 whatever the file's encoding, or the file's own bytes if it is neither text nor markdown.
    pub bytes: Vec<u8>,
    /// With its quotes.
    pub etag: String,
}

fn etag(bytes: &[u8]) -> String {
    format!("\"{:x}-{:016x}\"", bytes.len(), fingerprint(bytes))
}

/// A proxy that compresses responses marks their tags as weak.
fn is_among(etag: &str, if_match: &str) -> bool {
    let bare = |tag| str::trim(tag).trim_start_matches("W/").trim_matches('"');
    if_match.split(',').any(|tag| tag.trim() == "*" || bare(tag) == bare(etag))
}

impl Tentacles {
    pub fn read_file(&self, id: &str, name: &str) -> Result<FileContent> {
        let path = self.file_path(id, name)?;
        let bytes = disk::read(&path)?.ok_or_else(|| Error::NoFile(path.clone()))?;
        let etag = etag(&bytes);
        match decode(&path, &bytes) {
            Ok((text, _)) => Ok(FileContent { bytes: text.into_bytes(), etag }),
            Err(error) if is_markdown(&path) => Err(error),
            Err(_) => Ok(FileContent { bytes, etag }),
        }
    }

    /// Saves text in the file's own encoding and line endings, and returns the new ETag.
    /// Only a new file needs no `if_match`.
    pub fn write_file(&self, id: &str, name: &str, content: &[u8], if_match: Option<&str>) -> Result<String> {
        let path = self.file_path(id, name)?;
        let (text, _) = octodeck_text::decode(content).map_err(Error::ContentNotText)?;
        let etag = disk::update(&path, |old| {
            match (old, if_match) {
                (None, None) => {}
                (Some(old), Some(tags)) if is_among(&etag(old), tags) => {}
                (Some(_), None) => return Err(Error::NoVersion(path.clone())),
                (_, Some(_)) => return Err(Error::Stale(path.clone())),
            }
            let (old_text, encoding) = decode(&path, old.unwrap_or_default())?;
            // A browser's text box turns every line break into LF.
            let ending = if text.contains('\r') { "\n" } else { line_ending(&old_text) };
            let bytes = encoding.encode(&text.replace('\n', ending));
            let etag = etag(&bytes);
            Ok((bytes, etag))
        })?;
        self.refresh(id)?;
        Ok(etag)
    }

    /// Adds paragraphs at the end of `CONTEXT.md`, unless it has them.
    pub fn append_context(&self, id: &str, addition: &str) -> Result<()> {
        let path = self.folder(id)?.path_of(CONTEXT);
        disk::update(&path, |bytes| {
            let (mut text, encoding) = decode(&path, bytes.unwrap_or(format!("# {id}\n").as_bytes()))?;
            let ending = line_ending(&text);
            let addition = addition.trim().lines().collect::<Vec<_>>().join(ending);
            if !text.contains(&addition) {
                let line_end = if text.ends_with(ending) { "" } else { ending };
                text.extend([line_end, ending, &addition, ending]);
            }
            Ok((encoding.encode(&text), ()))
        })?;
        self.refresh(id).map(drop)
    }

    fn file_path(&self, id: &str, name: &str) -> Result<PathBuf> {
        let folder = self.folder(id)?;
        let path = Some(name).filter(|name| is_plain_name(name)).map(|name| folder.path_of(name));
        path.filter(|path| folder.holds(path))
            .ok_or_else(|| Error::NoFile(format!("{name:?} in {id:?}").into()))
    }
}

//! Gives a tick to the user's own versions of a list: the staged one and the file.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::command::{first_line, path_of};
use crate::error::At;
use crate::locks::Guard;
use crate::trees::{Difference, Entry};
use crate::{Repo, Result, Tick};

/// How long another writer of the list is waited for.
const WRITERS_LIMIT: Duration = Duration::from_secs(10);

/// A tick in a form that outlives a crash.
#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    name: Vec<u8>,
    /// The file's bytes before and after, in base64.
    texts: Option<(String, String)>,
}

impl Plan {
    pub(super) fn new(checkout: &Checkout, list: &Difference, tick: &Tick) -> Self {
        let before = fs::read(checkout.top.join(&list.path)).ok();
        let texts = before.and_then(|before| {
            (tick.apply)(&before).map(|after| (BASE64.encode(before), BASE64.encode(after)))
        });
        Self { name: list.path.as_os_str().as_encoded_bytes().to_vec(), texts }
    }

    pub(super) fn name(&self) -> PathBuf {
        path_of(&self.name)
    }

    /// Ticks `text` with no help: each line that was to change does, if it is there just once.
    pub(super) fn replay(&self, text: &[u8]) -> Option<Vec<u8>> {
        let (before, after) = self.texts.as_ref()?;
        let (before, after) = (&BASE64.decode(before).ok()?, &BASE64.decode(after).ok()?);
        if text == before {
            return Some(after.clone());
        }
        let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n').collect::<Vec<_>>();
        let (before, after, mut now) = (lines(before), lines(after), lines(text));
        for (old, new) in
            before.iter().zip(&after).filter(|(old, new)| old != new && before.len() == after.len())
        {
            let places: Vec<_> = (0..now.len()).filter(|&at| now[at] == *old).collect();
            if let ([at], 1) = (&places[..], before.iter().filter(|line| *line == old).count()) {
                now[*at] = new;
            }
        }
        Some(now.concat()).filter(|ticked| ticked != text)
    }
}

pub(super) enum InIndex {
    Version(Option<Entry>),
    Conflict,
}

/// What the index is to have for the list. An edit that the user has staged stays staged.
pub(super) fn staged_version(
    repo: &Repo,
    checkout: &Checkout,
    list: &Difference,
    tick: &Tick,
) -> Result<InIndex> {
    let listed = first_line(&checkout.git("--literal-pathspecs ls-files --stage --").arg(&list.path).run()?);
    let mut words = listed.split([' ', '\t']);
    let staged = words.next().zip(words.next()).and_then(|(mode, id)| Entry::new(mode, id));
    if words.next().is_some_and(|stage| stage != "0") {
        return Ok(InIndex::Conflict);
    }
    Ok(InIndex::Version(match staged {
        staged if staged == list.old => list.new.clone(),
        Some(staged) => Some(repo.ticked(&list.path, &staged, tick.apply)?.unwrap_or(staged)),
        None => None,
    }))
}

/// Takes turns with our other writers of lists, by the lock on the file's folder.
pub(super) fn tick_file(file: &Path, apply: &dyn Fn(&[u8]) -> Option<Vec<u8>>) -> Result<()> {
    let Some(folder) = file.parent().filter(|_| file.is_file()) else { return Ok(()) };
    let _turn = Guard::within(WRITERS_LIMIT, folder)?;
    let old = fs::read(file).at(file)?;
    let Some(new) = apply(&old) else { return Ok(()) };
    if new.len() == old.len() {
        // Only the marks are written, so a line that is being appended survives.
        let open = File::options().write(true).open(file).at(file)?;
        let mut differing = (0..new.len()).filter(|&at| new[at] != old[at]);
        return differing.try_for_each(|at| open.write_all_at(&new[at..=at], at as u64)).at(file);
    }
    let replace = || {
        let mut draft = tempfile::Builder::new().prefix(".octodeck-").suffix(".tmp").tempfile_in(folder)?;
        draft.as_file().set_permissions(fs::metadata(file)?.permissions())?;
        draft.write_all(&new)?;
        draft.persist(file).map(drop).map_err(|failure| failure.error)
    };
    replace().at(file)
}

//! Giving a worker the documents beside its list.
//!
//! It gets copies, in its terminal's folder. There they are in no commit, and it needs no way into the
//! user's checkout, where the list's folder may hold anything.

use std::fs;
use std::path::PathBuf;

use octodeck_agents::TerminalFolder;
use octodeck_core::{Run, Terminal};
use octodeck_prompts::Documents;

use crate::error::{Error, Result};
use crate::host::Host;

/// Those of a tentacle's own folder can be read where they are.
pub(super) fn provide(host: &Host, terminal: &Terminal, run: &Run) -> Result<Documents> {
    let list = host.tentacles.checklist_path(&run.tentacle).or_else(|| run.terms.list_path.clone());
    let Some((list, home)) = list.as_deref().and_then(|list| Some((list, list.parent()?))) else {
        return Ok(Documents::default());
    };
    let (root, own_dir) = (host.project.root(), host.tentacles.dir(&run.tentacle));
    let mut names = octodeck_tentacles::documents_beside(list, root);
    if fs::canonicalize(&own_dir).is_ok_and(|own| own == home) {
        names.retain(|name| !name.as_os_str().eq_ignore_ascii_case("CONTEXT.md"));
        return Ok(Documents { dir: own_dir, names, copied_from: None });
    }
    let dir = TerminalFolder::new(host.terminal_dir(&terminal.key)).documents_dir();
    octodeck_git::remove_folder(&dir)?;
    let mut copied = Vec::new();
    for name in names {
        let (Ok(bytes), copy) = (fs::read(home.join(&name)), dir.join(&name)) else { continue };
        let written =
            fs::create_dir_all(copy.parent().unwrap_or(&dir)).and_then(|()| fs::write(&copy, bytes));
        written.map_err(|error| Error::io("write", &copy, &error))?;
        copied.push(name);
    }
    let in_project =
        fs::canonicalize(root).ok().and_then(|root| Some(home.strip_prefix(root).ok()?.to_owned()));
    Ok(Documents {
        dir,
        names: copied,
        copied_from: in_project.map(|folder| PathBuf::from(".").join(folder)),
    })
}

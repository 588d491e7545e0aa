//! `demo`: serves a scratch repository made from the example that ships in the binary.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::serve;
use crate::context::Context;
use crate::failure::{Failure, explained};

#[derive(rust_embed::Embed)]
#[folder = "../../tentacles.example"]
struct Example;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A new or empty folder to make the project in. Default: a temporary one
    #[arg(long = "dir", value_name = "DIR")]
    demo_dir: Option<PathBuf>,
    #[command(flatten)]
    serve: serve::Args,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    octodeck_git::check_version().map_err(explained)?;
    let dir = match args.demo_dir {
        Some(dir) => empty_dir(&dir)?,
        None => temporary_dir()?,
    };
    unpack(&dir).with_context(|| format!("Cannot write the example to {}", dir.display()))?;
    octodeck_git::create_repository(&dir, "Start the field guide").map_err(explained)?;
    say!("Demo project: {}", dir.display());
    say!(
        "Edit .octodeck/tentacles/guide/todo.md there and watch the deck, or start a swarm from the page.\n\
         Solve an item of Cleanup to see a reviewer's verdict.\n"
    );
    serve::run(&Context::new(Some(dir)), args.serve)
}

fn empty_dir(dir: &Path) -> anyhow::Result<PathBuf> {
    let cannot = || format!("Cannot make the folder {}", dir.display());
    fs::create_dir_all(dir).with_context(cannot)?;
    if fs::read_dir(dir).with_context(cannot)?.next().is_some() {
        let hint = "Name a new folder. To serve an earlier demo again, run `octodeck` in it.";
        return Err(Failure::new(format!("{} is not empty.", dir.display()), hint).into());
    }
    Ok(dir.canonicalize()?)
}

/// It stays after the daemon ends, since agents may still be at work on it.
fn temporary_dir() -> anyhow::Result<PathBuf> {
    let private = fs::Permissions::from_mode(0o700);
    let scratch = tempfile::Builder::new().prefix("octodeck-demo-").permissions(private).tempdir();
    empty_dir(&scratch.context("Cannot make a temporary folder")?.keep().join("field-guide"))
}

fn unpack(dir: &Path) -> std::io::Result<()> {
    for name in Example::iter() {
        let Some(file) = Example::get(&name) else { continue };
        let path = dir.join(&*name);
        fs::create_dir_all(path.parent().unwrap_or(dir))?;
        fs::write(path, file.data)?;
    }
    Ok(())
}

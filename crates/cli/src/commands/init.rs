//! `init`: sets a project up. It only adds what is missing, and changes no file that exists.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::Context as _;

use crate::context::Context;
use crate::failure::explained;

const SETTINGS: &str = include_str!("init/config.toml");

/// A file that tells a project's kind, and the `setup` and `check` to suggest for it.
const SUGGESTIONS: [(&str, &str, &str); 6] = [
    ("Cargo.toml", "cargo fetch", "cargo test"),
    ("pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"),
    ("yarn.lock", "yarn install", "yarn test"),
    ("package.json", "npm ci", "npm test"),
    ("go.mod", "go mod download", "go test ./..."),
    ("uv.lock", "uv sync", "uv run pytest"),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What the deck calls the project. Default: its folder's name
    name: Option<String>,
    /// Also link Octodeck's extension into Gemini CLI, which needs it once per user
    #[arg(long)]
    gemini: bool,
}

pub(crate) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let project = context.project()?;
    let tentacles_dir = project.tentacles_dir(&context.settings()?);
    let named = args.name.map_or_else(|| project.prepare(), |name| project.keep_name(&name));
    named.map_err(explained)?;
    fs::create_dir_all(&tentacles_dir).with_context(|| format!("Cannot make {}", tentacles_dir.display()))?;
    let file = project.config_file();
    let is_new = write_if_missing(&file, &suggested_settings(project.root()))
        .with_context(|| format!("Cannot write {}", file.display()))?;

    let shown = |path: &Path| path.strip_prefix(project.root()).unwrap_or(path).display().to_string();
    say!("Octodeck is set up in {}", project.root().display());
    say!("  tentacles  {}", shown(&tentacles_dir));
    say!("  settings   {}{}", shown(&file), if is_new { "" } else { " (kept as it was)" });
    if args.gemini {
        let dir = project.data_dir().with_file_name("gemini-extension");
        let catalog = octodeck_engine::agent_catalog(project, &context.settings()?);
        octodeck_agents::link_gemini(&catalog, &std::env::current_exe()?, &dir).map_err(explained)?;
        say!("  extension  {} (`gemini extensions uninstall octodeck` unlinks it)", dir.display());
    }
    say!(
        "\nNext, set `check` in the settings, and then:\n  \
         octodeck tentacle create NAME -d \"what this area covers\"\n  \
         octodeck todo add NAME \"a first item\"\n  \
         octodeck"
    );
    Ok(())
}

/// Every line is a comment: no command runs until a person has chosen it.
fn suggested_settings(root: &Path) -> String {
    let found = SUGGESTIONS.into_iter().find(|(marker, ..)| root.join(marker).exists());
    let (_, setup, check) = found.unwrap_or(("", "make setup", "make test"));
    SETTINGS.replace("{setup}", setup).replace("{check}", check)
}

fn write_if_missing(path: &Path, content: &str) -> std::io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        created => created?.write_all(content.as_bytes()).map(|()| true),
    }
}

//! Builds the web deck, for `src/deck.rs` to embed.
//!
//! The sources are copied to `OUT_DIR` and built there, since Cargo may give us a read-only checkout.
//! `OCTODECK_DECK_DIR` names a ready bundle instead, and then Node is not needed.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

const READY_BUNDLE: &str = "OCTODECK_DECK_DIR";
const LOCK_FILE: &str = "package-lock.json";
/// All of `web/` that a build reads.
const SOURCES: &[&str] =
    &[".npmrc", "index.html", "package.json", LOCK_FILE, "public", "src", "tsconfig.json", "vite.config.ts"];
const NEEDS_NODE: &str = "Building Octodeck's web deck needs Node.js 20.19 or later, with npm. \
    Install it, or set OCTODECK_DECK_DIR to a bundle that `npm run build` made in web/.";

fn main() -> ExitCode {
    println!("cargo::rerun-if-env-changed={READY_BUNDLE}");
    let workspace = cargo_dir("CARGO_MANIFEST_DIR").join("../..");
    let bundle = match env::var_os(READY_BUNDLE).filter(|dir| !dir.is_empty()) {
        Some(dir) => ready_bundle(&workspace.join(dir)),
        None => build(&workspace.join("web"), &cargo_dir("OUT_DIR").join("web")),
    };
    match bundle {
        Ok(bundle) => {
            println!("cargo::rustc-env=OCTODECK_DECK_BUNDLE={}", bundle.display());
            ExitCode::SUCCESS
        }
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}

fn cargo_dir(name: &str) -> PathBuf {
    env::var_os(name).expect("Cargo sets this for build scripts").into()
}

fn ready_bundle(dir: &Path) -> Result<PathBuf, String> {
    println!("cargo::rerun-if-changed={}", dir.display());
    match dir.canonicalize() {
        Ok(dir) if dir.join("index.html").is_file() => Ok(dir),
        _ => Err(format!("{READY_BUNDLE} is {}, which holds no index.html.", dir.display())),
    }
}

fn build(sources: &Path, scratch: &Path) -> Result<PathBuf, String> {
    for name in SOURCES {
        let source = sources.join(name);
        println!("cargo::rerun-if-changed={}", source.display());
        mirror(&source, &scratch.join(name))
            .map_err(|error| format!("Cannot copy {}: {error}", source.display()))?;
    }

    let (wanted, installed) = (scratch.join(LOCK_FILE), scratch.join("node_modules/.installed-lock.json"));
    if fs::read(&installed).ok() != fs::read(&wanted).ok() {
        npm(scratch, &["ci", "--omit=dev", "--ignore-scripts", "--engine-strict", "--no-audit"])?;
        fs::copy(&wanted, &installed)
            .map_err(|error| format!("Cannot write {}: {error}", installed.display()))?;
    }
    npm(scratch, &["run", "build"])?;
    Ok(scratch.join("dist"))
}

/// Copies contents and not modes, so that the copy of a read-only file can be replaced later.
fn mirror(source: &Path, copy: &Path) -> io::Result<()> {
    if !source.is_dir() {
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        return fs::write(copy, fs::read(source)?);
    }
    if copy.exists() {
        fs::remove_dir_all(copy)?;
    }
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        mirror(&entry.path(), &copy.join(entry.file_name()))?;
    }
    Ok(())
}

fn npm(dir: &Path, args: &[&str]) -> Result<(), String> {
    let mut command = Command::new("npm");
    // Cargo reads our standard output as instructions.
    command.args(args).current_dir(dir).env("NODE_ENV", "production").stdout(io::stderr());
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`npm {}` failed ({status}). {NEEDS_NODE}", args.join(" "))),
        Err(error) => Err(format!("Cannot run npm: {error}. {NEEDS_NODE}")),
    }
}

mod follow_ups;
mod launch;
mod library;

use octodeck_prompts::Library;
use tempfile::TempDir;

/// A library whose own prompts are in `own`, and Octogent's in `octogent/prompts`.
fn library() -> (Library, TempDir) {
    let scratch = TempDir::new().unwrap();
    let library = Library::new(scratch.path().join("own"), Some(scratch.path().join("octogent")));
    (library.with_default("tentaclesDir", "/shop/areas"), scratch)
}

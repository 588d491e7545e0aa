use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use octodeck_agents::{Catalog, Error, Launch};

use crate::fixture::{Terminal, catalog};

#[test]
fn an_unknown_agent_is_refused_with_the_known_ones() {
    let error = catalog("mine", &["true"], &[]).resolve(Some("claud")).unwrap_err();
    assert!(
        error
            .hint()
            .unwrap()
            .contains("claude-code, codex, opencode, gemini, goose, qwen, copilot, shell, mine")
    );
}

#[test]
fn a_missing_program_is_refused_with_how_to_get_it() {
    let hint =
        |name| catalog(name, &["no-such-program"], &[]).resolve(Some(name)).unwrap_err().hint().unwrap();
    assert!(hint("codex").contains("npm install -g @openai/codex"));
    assert!(hint("mine").contains("[agents.mine]"));
    assert!(matches!(catalog("mine", &[], &[]).resolve(Some("mine")), Err(Error::EmptyCommand { .. })));
    let listed = catalog("mine", &["no-such-program"], &[]).list();
    let available = |name| listed.iter().find(|agent| agent.name == name).unwrap().available;
    assert!(available("shell") && !available("mine"));
}

#[test]
fn a_relative_program_is_found_from_the_root_and_not_from_a_worktree() {
    let terminal = Terminal::new();
    let script = terminal.scratch.path().join("agent.sh");
    std::fs::write(&script, "").unwrap();
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    let catalog = Catalog { root: terminal.scratch.path().into(), ..catalog("mine", &["./agent.sh"], &[]) };
    let program = catalog.resolve(Some("mine")).unwrap().launch(&terminal.launch()).unwrap();
    assert_eq!(Path::new(&program.argv[0]), script);
}

#[test]
fn placeholders_are_whole_arguments_and_are_dropped_without_a_prompt() {
    let terminal = Terminal::new();
    let agent = catalog("mine", &["a", "{prompt}", "-{prompt}"], &["{prompt_file}"]).lookup("mine").unwrap();
    assert!(agent.reports_by_exit());
    assert_eq!(agent.launch(&terminal.launch()).unwrap().argv, ["a", "-{prompt}"]);
    let launch = Launch { prompt: Some("$(x) 'y'"), prompt_file: Some(Path::new("/p")), ..terminal.launch() };
    assert_eq!(agent.launch(&launch).unwrap().argv, ["a", "$(x) 'y'", "-{prompt}", "/p"]);
    let long = "x".repeat(200_000);
    let refusal = agent.launch(&Launch { prompt: Some(&long), ..launch }).unwrap_err();
    assert!(refusal.hint().unwrap().contains("{prompt_file}"));
}

#[test]
fn shell_runs_only_the_marked_code_span() {
    let terminal = Terminal::new();
    let shell = Catalog::default().resolve(Some("shell")).unwrap();
    let prose = Launch { item_text: Some("Run `cargo fmt`"), ..terminal.launch() };
    assert!(matches!(shell.launch(&prose), Err(Error::NoShellCommand)));
    let launch = Launch { item_text: Some("Format $(date) `ls` `$ cargo fmt`"), ..terminal.launch() };
    assert_eq!(shell.launch(&launch).unwrap().argv, ["/bin/sh", "-c", "cargo fmt"]);
    assert_eq!(shell.launch(&terminal.launch()).unwrap().argv.len(), 1);
}

#[test]
fn the_version_is_the_first_number_that_a_program_prints() {
    let installed = catalog("codex", &["sh", "-c", "echo codex-cli v9.8.7 beta"], &[]).installed();
    let codex = installed.iter().find(|agent| agent.name == "codex").unwrap();
    assert_eq!(codex.version.as_deref(), Some("9.8.7"));
}

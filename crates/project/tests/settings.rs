//! The layers of settings, and the errors that point at a bad one.

use std::time::Duration;

use octodeck_project::{Error, Permissions, Result, Runner, Settings, SshRunner, TodoSyntax};

use crate::Home;

const PROJECT_FILE: &str = "shop/.octodeck/config.toml";
const USER_FILE: &str = ".config/octodeck/config.toml";

fn load(home: &Home, environment: &[(&str, &str)]) -> Result<Settings> {
    Settings::load_with(&home.shop(), |wanted| {
        environment.iter().find(|(name, _)| *name == wanted).map(|(_, value)| (*value).to_owned())
    })
}

#[test]
fn the_environment_beats_the_project_which_beats_the_user() {
    let home = Home::new();
    assert_eq!(load(&home, &[]).unwrap(), Settings::default());
    home.write(
        USER_FILE,
        "max_children = 2\nmax_attempts = 2\nmax_terminals = 2\nsetup = 'npm ci'\n[agents.mine]\ncommand = ['mine']",
    );
    home.write(PROJECT_FILE, "max_children = 3\nmax_attempts = 4\nsetup = ''\n[agents.mine]\nargs = ['-v']");
    let settings = load(&home, &[("OCTODECK_MAX_CHILDREN", "5"), ("OCTODECK_MAX_ATTEMPTS", "")]).unwrap();
    assert_eq!((settings.max_children, settings.max_attempts, settings.max_terminals), (5, 4, 2));
    assert_eq!(settings.setup, None);
    assert_eq!(settings.agents["mine"].command, Some(vec!["mine".to_owned()]));
    assert_eq!(settings.agents["mine"].args, ["-v"]);
}

#[test]
fn every_key_reads_the_same_from_a_file_and_from_its_variable() {
    let values = [
        ("agent", "'codex'"),
        ("setup", "'true'"),
        ("check", "'7'"),
        ("check_parallel", "11"),
        ("check_timeout_minutes", "2"),
        ("max_children", "1"),
        ("permissions", "'edits'"),
        ("max_terminals", "1"),
        ("max_attempts", "1"),
        ("max_tokens_per_run", "1000"),
        ("stall_minutes", "0.5"),
        ("todo_syntax", "'strict'"),
        ("todo_max_chars", "0"),
        ("inject_current_todos", "false"),
        ("tentacles_dir", "'work'"),
        ("runner", "'spare'"),
        ("port", "9000"),
        ("no_open", "true"),
    ];
    let home = Home::new();
    home.write(PROJECT_FILE, "[runners.spare]\nkind = 'ssh'\nhost = 'box'");
    let unset = load(&home, &[]).unwrap();
    for (key, value) in values {
        home.write(USER_FILE, format!("{key} = {value}"));
        let from_file = load(&home, &[]).unwrap();
        home.write(USER_FILE, "");
        let name = format!("OCTODECK_{}", key.to_uppercase());
        assert_eq!(load(&home, &[(&name, value.trim_matches('\''))]).unwrap(), from_file, "{key}");
        assert_ne!(from_file, unset, "{key}");
    }
}

#[test]
fn minutes_may_be_fractions() {
    let home = Home::new();
    home.write(PROJECT_FILE, "stall_minutes = 0.05\ncheck_timeout_minutes = 2");
    let settings = load(&home, &[]).unwrap();
    assert_eq!((settings.stall, settings.check_timeout), (Duration::from_secs(3), Duration::from_secs(120)));
}

#[test]
fn octogents_variables_count_unless_ours_are_set() {
    let home = Home::new();
    let theirs =
        [("OCTOGENT_API_PORT", "9001"), ("OCTOGENT_NO_OPEN", "1"), ("OCTOGENT_MAX_TERMINAL_SESSIONS", "5")];
    let settings = load(&home, &theirs).unwrap();
    assert_eq!((settings.port, settings.no_open, settings.max_terminals), (Some(9001), true, 5));
    assert_eq!(load(&home, &[theirs[0], ("OCTODECK_PORT", "9002")]).unwrap().port, Some(9002));
}

#[test]
fn a_project_cannot_widen_permissions() {
    let home = Home::new();
    home.write(PROJECT_FILE, "# shared\npermissions = 'all'");
    let settings = load(&home, &[]).unwrap();
    assert_eq!(settings.permissions, Permissions::Ask);
    assert!(
        settings.warnings[0].contains("config.toml:2: `permissions` is ignored"),
        "{:?}",
        settings.warnings
    );
}

#[test]
fn octogents_tentacles_are_strict_unless_told_otherwise() {
    let home = Home::new();
    home.folder("shop/.octogent/tentacles");
    assert_eq!(load(&home, &[]).unwrap().todo_syntax, TodoSyntax::Strict);
    home.write(PROJECT_FILE, "todo_syntax = 'lenient'");
    assert_eq!(load(&home, &[]).unwrap().todo_syntax, TodoSyntax::Lenient);
}

#[test]
fn runners_of_both_kinds_are_read() {
    let home = Home::new();
    home.write(
        PROJECT_FILE,
        "runner = 'spare'\n[runners.spare]\nkind = 'ssh'\nhost = 'box'\n\
         [runners.cluster]\nkind = 'kubernetes'\nimage = 'worker'\ncpu = 0.5\nmemory = '4Gi'\nsecrets = ['keys']",
    );
    let settings = load(&home, &[]).unwrap();
    assert_eq!(
        settings.runners["spare"],
        Runner::Ssh(SshRunner { host: "box".to_owned(), carry_included: None })
    );
    let Runner::Kubernetes(cluster) = &settings.runners["cluster"] else { panic!("{settings:?}") };
    assert_eq!((cluster.cpu.as_deref(), cluster.memory.as_deref()), (Some("0.5"), Some("4Gi")));
    assert_eq!(cluster.secrets, ["keys"]);
    assert_eq!(load(&home, &[("OCTODECK_RUNNER", "local")]).unwrap().runner, None);
}

#[test]
fn a_bad_setting_is_named_with_its_file_and_line() {
    let home = Home::new();
    for (text, line, words) in [
        ("max_childs = 3", 1, "unknown key `max_childs`"),
        ("max_children = 0", 1, "from 1 to"),
        ("max_children = 'many'", 1, "expected a whole number"),
        ("stall_minutes = -1", 1, "above 0"),
        ("stall_minutes = nan", 1, "above 0"),
        ("check_timeout_minutes = 1e300", 1, "up to"),
        ("port = 70000", 1, "a port from 0 to 65535"),
        ("todo_syntax = 'loose'", 1, "`lenient` or `strict`"),
        ("check = npm test", 1, "quoted"),
        ("check = 'a'\ncheck = 'b'", 2, "duplicate key"),
        ("check = 'a'\nrunner = 'far'", 2, "[runners.far]"),
        ("[agents.mine]\ncommand = []", 2, "a program and its arguments"),
        ("[agents.mine]\ncommand = 'mine {prompt}'", 2, "a list such as"),
        ("[agents.mine]\ncommand = ['a']\ncheck = 'b'", 3, "unknown key `check`"),
        ("[runners.far]\nkind = 'ssh'", 1, "needs a `host`"),
        ("[runners.far]\nkind = 'ssh'\nhost = '-oProxyCommand=x'", 3, "does not start with `-`"),
        ("[runners.far]\nkind = 'ssh'\nhost = 'a'\nimage = 'b'", 1, "takes no `image`"),
        ("[runners.far]\nkind = 'docker'", 2, "`kubernetes` or `ssh`"),
        ("[runners.far]\nkind = 'kubernetes'\nimage = 'a'\nmemory = '4GB'", 4, "quantity"),
        ("[runners.local]\nkind = 'ssh'\nhost = 'a'", 1, "another name"),
    ] {
        home.write(PROJECT_FILE, format!("# Settings\n\n{text}\n"));
        let message = load(&home, &[]).unwrap_err().to_string();
        let place = format!("{}:{}: ", home.root.join(PROJECT_FILE).display(), line + 2);
        assert!(message.starts_with(&place) && message.contains(words), "{text:?} gave {message}");
    }
}

#[test]
fn a_bad_variable_is_named() {
    let home = Home::new();
    for name in ["OCTODECK_MAX_CHILDREN", "OCTOGENT_API_PORT", "OCTODECK_NO_OPEN", "OCTODECK_RUNNER"] {
        let refusal = load(&home, &[(name, "lots")]).unwrap_err();
        assert!(matches!(&refusal, Error::Variable { name: named, .. } if named == name), "{refusal}");
    }
}

#[test]
fn files_are_read_as_editors_save_them() {
    let text = "# café\ncheck = 'echo né'\nmax_attempts = 5";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let home = Home::new();
    for ending in ["\n", "\r\n", "\r"] {
        let text = text.replace('\n', ending);
        for bytes in [
            text.clone().into_bytes(),
            format!("\u{feff}{text}").into_bytes(),
            utf16(&text, u16::to_le_bytes),
            utf16(&text, u16::to_be_bytes),
        ] {
            home.write(PROJECT_FILE, &bytes);
            let settings = load(&home, &[]).unwrap();
            assert_eq!((settings.check.as_deref(), settings.max_attempts), (Some("echo né"), 5), "{bytes:?}");
        }
    }
}

#[test]
fn a_file_in_another_encoding_is_refused_with_its_line_and_the_conversion() {
    let home = Home::new();
    home.write(PROJECT_FILE, b"max_attempts = 5\ncheck = 'echo n\xE9'");
    let refusal = load(&home, &[]).unwrap_err();
    assert!(refusal.to_string().ends_with("config.toml: line 2 has the byte 0xE9, which is not UTF-8"));
    assert!(refusal.hint().unwrap().contains("iconv -f"));
}

use octodeck_git::{ConcernKind, Gate};

use crate::fixture::{Fixture, commit, git, open, write};

const PACKAGE: &str =
    r#"{"scripts": {"test": "npm run lint && jest", "lint": "sh ci/lint.sh", "dev": "vite"}}"#;
const MAKEFILE: &str =
    "RUN = pytest\nSRC = a.c\napp: a.o\n\tcc $(SRC)\ncheck: app style\n\t@$(RUN) tests\nstyle:\n\truff .\n";

/// The concerns of writing each file alone, under `commands`.
fn judge(commands: &str, cases: &[(&str, &str, Option<ConcernKind>)]) {
    let fixture = Fixture::new();
    git(&fixture.home, &["config", "core.hooksPath", "tools/hooks"]);
    let files = [
        ("package.json", PACKAGE),
        ("Makefile", MAKEFILE),
        ("tools/hooks/pre-commit", "./ci/hook.sh"),
        (".gitignore", ""),
        ("ci/all.sh", "cd \"$(dirname \"$0\")\"\nsh \"$HERE/lint.sh\"\nmake -f top.mk try\n"),
        ("top.mk", "include rules.mk\nSCRIPT := test.sh\n"),
        ("rules.mk", "try:\n\tsh $(SCRIPT)\n"),
        ("web/package.json", PACKAGE),
        (".env.sample", "KEY="),
    ];
    let scripts =
        ["test.sh", "ci/lint.sh", "ci/hook.sh", "web/run.py", "tests/test_a.py"].map(|name| (name, "x"));
    for (file, text) in files.into_iter().chain(scripts) {
        write(&fixture.home, file, text);
    }
    let from = commit(&fixture.home, "Pods/kept/index.h", "tracked on purpose");
    let gate = Gate {
        commands: &[commands.to_owned()],
        own_paths: &[fixture.home.join(".octodeck/config.toml"), fixture.home.join(".octodeck/prompts")],
        review_paths: &["migrations/".to_owned(), "*.tf".to_owned(), "!free.tf".to_owned()],
        checklists: &[],
    };
    for (file, text, expected) in cases {
        let to = commit(&fixture.home, file, text);
        let found = fixture.repo.concerns(&from, &to, &gate).unwrap();
        assert_eq!(
            found.iter().map(|it| it.kind).collect::<Vec<_>>(),
            Vec::from_iter(*expected),
            "{file}: {text:.200}"
        );
        assert!(found.iter().all(|it| it.paths.len() == 1 && file.starts_with(&it.paths[0])), "{found:?}");
        git(&fixture.home, &["reset", "--hard", &from]);
    }
}

const GATE: Option<ConcernKind> = Some(ConcernKind::Gate);

#[test]
fn settings_hooks_and_named_scripts_are_the_gate_but_arguments_are_not() {
    let gate = "test.sh web/run.py ci/hook.sh .octodeck/config.toml .octodeck/prompts/worker.md tools/hooks/commit-msg \
        .husky/pre-commit .pre-commit-config.yaml commitlint.config.js";
    let ordinary = "a.txt b.txt tests/test_a.py tests/new.sh ci/lint.sh .octodeck/tentacles/x/notes.md";
    let cases =
        gate.split(' ').map(|it| (it, "new", GATE)).chain(ordinary.split(' ').map(|it| (it, "new", None)));
    let commands = "A='x; sh b.txt' timeout 5m bash -c 'sh -e test.sh a.txt' 2>&1 && (cd web; uv run python3 run.py) \
        | grep x b.txt; python -m pytest tests/test_a.py # sh a.txt";
    judge(commands, &cases.collect::<Vec<_>>());
}

#[test]
fn package_scripts_are_followed_and_the_rest_of_the_file_is_free() {
    let with = |old, new| PACKAGE.replacen(old, new, 1);
    judge(
        "npm ci && npm test",
        &[
            ("package.json", &with("jest", "true"), GATE),
            ("package.json", &with("sh ci/lint.sh", "true"), GATE),
            ("package.json", &with("dev", "pretest"), GATE),
            ("package.json", &with("dev", "postinstall"), GATE),
            ("package.json", &with("{", r#"{"lint-staged": {},"#), GATE),
            ("ci/lint.sh", "exit 0", GATE),
            ("package.json", &with("vite", "vite --open"), None),
            ("package.json", &with("{", r#"{"dependencies": {"zod": "4"},"#), None),
        ],
    );
}

#[test]
fn make_targets_are_followed_and_build_rules_are_free() {
    let with = |old, new| MAKEFILE.replacen(old, new, 1);
    judge(
        "make -j 2 check",
        &[
            ("Makefile", &with("@$(RUN)", "-$(RUN)"), GATE),
            ("Makefile", &with("pytest", "true"), GATE),
            ("Makefile", &with("ruff", "true"), GATE),
            ("Makefile", &with(" style\n", "\n"), GATE),
            ("GNUmakefile", "check:\n\ttrue\n", GATE),
            ("Makefile", &with("a.c", "a.c b.c"), None),
            ("Makefile", &with("a.o\n\tcc", "a.o b.o\n\tcc -O2"), None),
            ("Makefile", &format!("{MAKEFILE}docs:\n\tmkdocs build\n"), None),
        ],
    );
}

#[test]
fn scripts_workspaces_and_included_makefiles_are_followed() {
    let (skip, move_on) = ("try:\n\ttrue\n", "include rules.mk\nSCRIPT := other.sh\n");
    let cases = [("ci/lint.sh", "true"), ("test.sh", "true"), ("rules.mk", skip), ("top.mk", move_on)];
    judge("sh \"$(git rev-parse --show-toplevel)/ci/all.sh\"", &cases.map(|(file, text)| (file, text, GATE)));
    let weakened = PACKAGE.replace("jest", "true");
    judge("npm test --workspaces", &[("web/package.json", &weakened, GATE)]);
    judge("npm test", &[("web/package.json", &weakened, None)]);
}

#[test]
fn secrets_installed_files_artefacts_and_review_paths_wait() {
    use ConcernKind::{Installed, Large, ReviewPath, Secret};
    let header = format!("-----BEGIN {} KEY-----", "PRIVATE");
    judge(
        "",
        &[
            (".env", "A=1", Some(Secret)),
            ("api/.env.production", "A=1", Some(Secret)),
            ("deploy/id_ed25519", "x", Some(Secret)),
            ("account.json", &format!("\"{header}\\n{}\"", "Ab".repeat(32)), Some(Secret)),
            ("web/node_modules/x/.env", "x", Some(Installed)),
            ("env/pyvenv.cfg", "x", Some(Installed)),
            ("model.bin", &"x".repeat(10_000_001), Some(Large)),
            ("db/migrations/1.sql", "x", Some(ReviewPath)),
            ("main.tf", "x", Some(ReviewPath)),
            (".env.sample", &format!("KEY={}_{}", "ghp", "abcdefghijkl".repeat(3)), Some(Secret)),
            (".npmrc", &format!("//host/:_authToken={}", "abcdefghijkl".repeat(3)), Some(Secret)),
            (".npmrc", "//host/:_authToken=${NPM_TOKEN}", None),
            (".envrc", &format!("export ID={}ABCDEFGHIJKLMNOP", "AKIA"), Some(Secret)),
            ("free.tf", "x", None),
            (".env.example", "A=", None),
            ("src/env.ts", "x", None),
            ("ca.pem", "-----BEGIN CERTIFICATE-----", None),
            ("parse.py", &format!("HEADER = '{header}'"), None),
            ("Pods/new/index.h", "x", None),
        ],
    );
}

#[test]
fn a_project_in_a_subfolder_has_its_own_gate_and_paths_are_bounded() {
    let fixture = Fixture::new();
    let from = commit(&fixture.home, "app/test.sh", "x");
    let repo = open(&fixture.home.join("app"));
    let many =
        (0..1000).map(|it| format!("deps/{}/{it}", it % 10)).chain((0..30).map(|it| format!("app/db/{it}")));
    for file in many.chain(["test.sh", "app/test.sh", "db/other"].map(Into::into)) {
        write(&fixture.home, &file, "new");
    }
    let gate = Gate {
        commands: &["./test.sh".into()],
        own_paths: &[],
        review_paths: &["/db".into()],
        checklists: &[],
    };
    let found = repo.concerns(&from, &repo.snapshot(&fixture.home).unwrap(), &gate).unwrap();
    let summary: Vec<_> = found.iter().map(|it| (it.paths[0].as_str(), it.paths.len())).collect();
    assert_eq!(summary, [("app/test.sh", 1), ("deps", 1), ("app/db/0", 20)]);
}

"""Runs schemathesis against a daemon that has a tentacle, a run and a terminal for it to find."""

import subprocess
import sys

from scratch_daemon import ScratchDaemon, wait_for

# Generated text is typed into terminals, so every one of them runs `cat`.
CONFIG = 'agent = "echo"\nmax_terminals = 16\n[agents.echo]\ncommand = ["cat"]\n'
LIST = ".octodeck/tentacles/list/todo.md"
ITEMS = "".join(f"- [ ] Item {number}\n" for number in range(30)).encode()
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def run(daemon: ScratchDaemon, command: list[str], ids: dict[str, str]) -> int:
    """`ids` gives the id to use under each path, since a generated one would only meet 404."""
    overrides = "".join(
        f'[[operations]]\ninclude-path-regex = "^{prefix}"\nparameters = {{ "path.id" = "{value}" }}\n'
        for prefix, value in ids.items()
    )
    (daemon.scratch / "schemathesis.toml").write_text(overrides)
    return subprocess.run(
        command, cwd=daemon.scratch, env={**daemon.environment, "LANG": "C.UTF-8"}, check=False
    ).returncode


def main(schemathesis: str, seed: str, examples: str) -> int:
    with ScratchDaemon(CONFIG) as daemon:
        daemon.write(LIST, ITEMS)
        solved = daemon.call(
            "POST", "/api/deck/tentacles/list/todo/solve", {"itemIndex": 0, "workspaceMode": "worktree"}
        )
        wait_for(
            "the run to start",
            lambda: daemon.call("GET", f"/api/runs/{solved['runId']}")["state"] == "working",
        )
        command = [
            *(schemathesis, "run", f"http://127.0.0.1:{daemon.port}/api/openapi.json"),
            *("--header", f"Authorization: Bearer {daemon.token}"),
            *("--checks", CHECKS, "--seed", seed, "--max-examples", examples),
            *("--exclude-path", "/api/shutdown", "--request-timeout", "120"),
            *("--phases", "coverage,fuzzing"),
            *("--suppress-health-check", "all", "--warnings", "off"),
        ]
        terminal = solved["terminalId"]
        existing = {
            "/api/deck/tentacles/": "list",
            "/api/runs/": solved["runId"],
            **dict.fromkeys(["/api/terminals/", "/api/channels/", "/api/tentacles/"], terminal),
        }
        with_ids = [*command, "--include-path-regex", "[{]id[}]", "--exclude-method", "DELETE"]
        status = run(daemon, with_ids, existing)
        assert (daemon.root / LIST).read_bytes() != ITEMS, "no generated request reached the checklist"
        status |= run(daemon, command, {})
        daemon.call("GET", "/api/health")
        panics = [
            line for line in (daemon.scratch / "daemon.log").read_text().splitlines() if "panicked" in line
        ]
        print(*panics, sep="\n")
        return 1 if status or panics else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""A scratch git project with a throwaway home and its own daemon."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from wire import Json

OCTODECK = os.environ["OCTODECK_BIN"]
TOKEN = "a-token-for-the-agent-tests"
DEADLINE_SECONDS = int(os.environ.get("DEADLINE_SECONDS") or 240)
CHECKLIST = "- [ ] Write the greeting\n- [ ] Write the farewell\n"
TCP_LISTEN = "0A"
T = TypeVar("T")


def until(what: str, look: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (found := look()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.1)
    return found


class Project:
    def __init__(self) -> None:
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this through scripts/suites/agents"
        self.dir = Path(tempfile.mkdtemp(prefix="octodeck-agents-")).resolve()
        self.home, self.root = self.dir / "the home", self.dir / "repo"
        self.tentacle = self.root / ".octodeck/tentacles/site"
        self.checklist = self.tentacle / "todo.md"
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.dir / "tmp"),
            "PATH": os.environ["PATH"],
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "OCTODECK_TOKEN": TOKEN,
        }
        self.daemon: subprocess.Popen[str] | None = None
        self.url = ""
        self.watchers: list[subprocess.Popen[bytes]] = []
        self.list_log = self.dir / "list.log"
        (self.dir / "tmp").mkdir()
        self.write(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
        self.write(self.checklist, CHECKLIST)
        self.write(self.tentacle / "CONTEXT.md", "# Site\n\nThe site.\n\nGreetings are in lower case.\n")
        for command in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"]):
            self.run("git", *command)

    def write(self, path: Path, content: str | Json) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *argv: str) -> str:
        done = subprocess.run(argv, cwd=self.root, env=self.env, text=True, capture_output=True, check=False, input="")
        assert done.returncode == 0, f"{argv}: {done.stdout}{done.stderr}"
        return done.stdout

    def octodeck(self, *args: str) -> str:
        return self.run(OCTODECK, *args)

    def start_list(self, target: str) -> "subprocess.Popen[bytes]":
        """Starts `run --accept`, whose output goes to `list_log`."""
        with self.list_log.open("a") as log:
            argv = [OCTODECK, "run", target, "--accept"]
            watcher = subprocess.Popen(argv, cwd=self.root, env=self.env, stdout=log, stderr=log)
        self.watchers.append(watcher)
        return watcher

    def start_daemon(self) -> None:
        log = self.dir / "daemon.log"
        with log.open("w") as output:
            serve = [OCTODECK, "serve", "--no-open", "--port", "0"]
            self.daemon = subprocess.Popen(serve, cwd=self.root, env=self.env, text=True, stdout=output, stderr=output)
        self.url = until("the daemon", lambda: re.search(r"http://[\d.:]+", log.read_text()))[0]

    def kill_daemon(self) -> None:
        assert self.daemon
        self.daemon.kill()
        self.daemon.wait()
        self.daemon = None

    def api(self, path: str, body: Json | None = None) -> Any:
        headers = {"authorization": f"Bearer {TOKEN}", "content-type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        with urllib.request.urlopen(urllib.request.Request(f"{self.url}/api{path}", data, headers)) as response:
            return json.loads(response.read() or "null")

    def other_servers(self, model_url: str) -> list[int]:
        """How each server in the suite's network, but the daemon and the model, answers with no credentials."""
        rows = [row.split() for path in Path("/proc/net").glob("tcp*") for row in path.read_text().splitlines()[1:]]
        ports = {int(row[1].rsplit(":", 1)[1], 16) for row in rows if row[3] == TCP_LISTEN}
        statuses = []
        for port in ports - {urlsplit(self.url).port, urlsplit(model_url).port}:
            with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
                connection.request("GET", "/")
                statuses.append(connection.getresponse().status)
        return statuses

    def has_saved(self, folder: str, text: str) -> bool:
        """Whether a file below that folder of the home holds the text."""
        found = subprocess.run(["grep", "-rqsF", "--", text, self.home / folder], check=False)
        return found.returncode == 0

    def terminal_dir(self) -> Path:
        """The folder of the project's only terminal."""
        (socket_path,) = self.home.glob(".local/state/octodeck/*/terminals/*/holder.sock")
        return socket_path.parent

    def spools(self) -> str:
        """The last things that the agents told the daemon, for a failed test to show."""
        files = self.home.glob(".local/state/octodeck/*/terminals/*/agent/spool.jsonl")
        return "\n".join(line[:200] for file in files for line in file.read_text().splitlines()[-15:])

    def close(self) -> None:
        for watcher in self.watchers:
            watcher.kill()
            watcher.wait()
        if self.url and not self.daemon:
            self.start_daemon()
        if self.daemon:
            self.octodeck("shutdown", "--all")
            self.daemon.wait()
        shutil.rmtree(self.dir, ignore_errors=True)

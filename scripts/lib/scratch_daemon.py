"""A real daemon on a throwaway git project, with a throwaway home."""

from __future__ import annotations

import http.client
import json
import os
import secrets
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
DEADLINE_SECONDS = 120


def wait_for(what: str, probe: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return found


class ScratchDaemon:
    """Only `programs`, git and sh are on its PATH, so it can start no coding agent."""

    def __init__(self, config: str = "", programs: tuple[str, ...] = ()) -> None:
        self.binary = Path(os.environ["OCTODECK_BIN"]).resolve()
        self.scratch = Path(tempfile.mkdtemp(prefix="octodeck-")).resolve()
        self.root = self.scratch / "project"
        self.token = secrets.token_hex(16)
        self.process: subprocess.Popen[bytes] | None = None
        self.port = 0
        path = self.scratch / "bin"
        path.mkdir()
        for program in {"git", "sh", "cat", *programs}:
            (path / program).symlink_to(shutil.which(program) or program)
        self.environment = {
            "HOME": str(self.scratch / "home"),
            "PATH": str(path),
            "SHELL": str(path / "cat"),
            "OCTODECK_TOKEN": self.token,
        }
        self.write(".octodeck/config.toml", config.encode())
        self.write("../home/.gitconfig", b"[user]\nname = Test\nemail = test@localhost\n")
        for command in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"]):
            subprocess.run(["git", *command], cwd=self.root, env=self.environment, check=True)

    def write(self, path: str, content: bytes) -> Path:
        file = (self.root / path).resolve()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def start(self) -> None:
        log = self.scratch / "daemon.log"
        with log.open("ab") as output:
            command = [str(self.binary), "serve", "--no-open", "--port", "0"]
            process = subprocess.Popen(
                command, cwd=self.root, env=self.environment, stdout=output, stderr=output
            )
        self.process = process

        def port() -> int | None:
            if process.poll() is not None:
                raise RuntimeError(f"the daemon ended:\n{log.read_text()}")
            records = [
                json.loads(file.read_text())
                for file in self.scratch.glob("home/.local/state/*/*/daemon.json")
            ]
            return next(
                (int(found["address"].split(":")[-1]) for found in records if found["pid"] == process.pid),
                None,
            )

        self.port = wait_for("the daemon to listen", port)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def call(self, method: str, path: str, body: object = None) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE_SECONDS)
        try:
            connection.request(
                method, path, json.dumps(body) if body else None, {"Authorization": f"Bearer {self.token}"}
            )
            response = connection.getresponse()
            content = response.read()
        finally:
            connection.close()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path} gave {response.status}: {content.decode()}")
        return json.loads(content) if content else None

    def __enter__(self) -> ScratchDaemon:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self.process is None or self.process.poll() is not None:
                self.start()
            subprocess.run(
                [self.binary, "shutdown", "--all"],
                cwd=self.root,
                env=self.environment,
                capture_output=True,
                check=False,
            )
        finally:
            self.kill()
            shutil.rmtree(self.scratch, ignore_errors=True)

"""A user's clone of a forge's repository, in a throwaway home, and the binary under test."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

OCTODECK = os.environ["OCTODECK_BIN"]
DEADLINE = float(os.environ.get("DEADLINE_SECONDS") or 180)
WORKER = Path(__file__).with_name("worker.sh")


def wait(what: str, look: Callable[[], T | None]) -> T:
    """Neither a forge nor its pages tell of events."""
    deadline = time.monotonic() + DEADLINE
    while not (found := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return found


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=Mate", "-c", "user.email=mate@example.com"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"git {arguments}: {done.stdout}{done.stderr}"
    return done.stdout.strip()


def commit(folder: Path, files: dict[str, str], message: str) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", message)


class Project:
    def __init__(self, home: Path) -> None:
        self.home, self.root = home, home / "shop"
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"], "OCTODECK_PORT": "0", "GIT_CONFIG_NOSYSTEM": "1"}
        self.settings = home / ".config/octodeck/config.toml"
        self.settings.parent.mkdir(parents=True)
        self.settings.write_text(f'agent = "scripted"\nagents.scripted.command = ["sh", "{WORKER}", "{{prompt}}"]\n')
        (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n[credential]\nhelper = store\n")
        self.watchers: list[subprocess.Popen[str]] = []

    def try_to(self, *argv: str) -> subprocess.CompletedProcess[str]:
        folder = self.root if self.root.exists() else self.home
        return subprocess.run(
            argv, cwd=folder, env=self.env, capture_output=True, text=True, timeout=DEADLINE, check=False
        )

    def run(self, *argv: str) -> str:
        done = self.try_to(*argv)
        assert done.returncode == 0, f"{argv}: {done.stdout}{done.stderr}"
        return done.stdout

    def octodeck(self, *arguments: str) -> str:
        return self.run(OCTODECK, *arguments)

    def start_list(self, *flags: str) -> subprocess.Popen[str]:
        argv = [OCTODECK, "run", "tasks.md", "--land", "pr", "--accept", *flags]
        self.watchers.append(
            subprocess.Popen(
                argv, cwd=self.root, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
        )
        return self.watchers[-1]

    def runs(self) -> list[Json]:
        done = self.try_to(OCTODECK, "runs", "--all", "--json")
        return json.loads(done.stdout) if done.returncode == 0 else []

    def run_for(self, name: str, state: str, has: Callable[[Json], Any] = bool) -> Json:
        """The run of the item that writes the file `name`, once it is in that state."""

        def is_wanted(run: Json) -> bool:
            return f" to {name}" in run["itemText"] and run["state"] == state and bool(has(run))

        return wait(f"{name} to be {state}", lambda: next(filter(is_wanted, self.runs()), None))

    def green(self, name: str, attempt: int = 1) -> Json:
        return self.run_for(
            name, "submitted", lambda run: run["attempt"] == attempt and run["pullRequest"]["ci"] == "passed"
        )

    def owed_ticks(self) -> Json:
        return dict(json.loads(self.octodeck("status", "--json"))["tentacles"][0].get("owedTicks", {}))

    def told(self, name: str) -> str:
        """Every prompt of the worker that writes that file."""
        return (self.home / f"told-{name}").read_text()

    def state(self, name: str) -> Path:
        return next(self.home.glob(f".local/state/octodeck/*/{name}"))

    def crash(self) -> None:
        os.kill(json.loads(self.state("daemon.json").read_text())["pid"], signal.SIGKILL)
        wait("the daemon's end", lambda: self.try_to(OCTODECK, "token", "--link").returncode != 0)
        self.watchers.append(
            subprocess.Popen(
                [OCTODECK, "serve", "--no-open"],
                cwd=self.root,
                env=self.env,
                text=True,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        )

    def close(self) -> None:
        if os.environ.get("SHOW_LOGS"):
            print(self.try_to(OCTODECK, "runs", "--all").stdout, self.try_to(OCTODECK, "status").stdout)
            print(*(log.read_text()[-6000:] for log in self.home.glob(".local/state/octodeck/*/*.log")))
        self.try_to(OCTODECK, "shutdown", "--all")
        for watcher in self.watchers:
            watcher.kill()
            watcher.communicate()

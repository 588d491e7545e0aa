"""A daemon, a real agent and the scripted model, with the test in the model's seat."""

import json
import os
import time
import unittest
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError

from model import Model, Request
from programs import Program
from project import Project, until
from wire import Json, Reply

T = TypeVar("T")


def filler() -> str:
    """Something for a summary to be shorter than. Gemini CLI takes repeated text for a loop."""
    return " ".join(uuid.uuid4().hex for _ in range(300))


class Stage:
    def __init__(self, test: unittest.TestCase, program: Program, *, trusted: bool = True, **settings: object) -> None:
        self.program, self.model, self.project = program, Model(), Project()
        test.addCleanup(self.model.server_close)
        test.addCleanup(self.model.shutdown)
        test.addCleanup(self.project.close)
        self.user_settings = program.set_up(self.project, self.model.url, trusted=trusted)
        lines = [f"{key} = {json.dumps(value)}" for key, value in {"agent": program.name, **settings}.items()]
        lines += [f"[agents.{program.name}]", f"args = {json.dumps(program.args)}"]
        self.project.write(self.project.home / ".config/octodeck/config.toml", "\n".join(lines))
        self.project.start_daemon()

    def solve(self) -> "Terminal":
        self.project.octodeck("solve", "site", "0", "--workspace-mode", "worktree")
        return Terminal(self, "site-todo-0")


class Terminal:
    """Every request that it takes is checked to hold the live list, as the newest block."""

    request: Request

    def __init__(self, stage: Stage, terminal_id: str, *, known_by: str = "", never_holds: str | None = None) -> None:
        self.stage, self.id, self.api = stage, terminal_id, stage.project.api
        # Text that tells its requests from other terminals'.
        self.known_by, self.never_holds = known_by, never_holds
        self.requests: list[Request] = []

    def wait(self, what: str, look: Callable[[], T | None]) -> T:
        try:
            return until(what, look)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.screen()}\n{self.stage.project.spools()}") from None

    def take(self) -> Request:
        """Waits for the agent's next request, and leaves it unanswered."""
        self.request = self.wait("a request", lambda: self.stage.model.take(self.known_by, self.never_holds))
        self.requests.append(self.request)
        return self.request

    def next(self) -> Request:
        request, live = self.take(), self.todos()["block"]
        assert request.blocks[-1:] == ([live] if live else []), f"{request.blocks} lacks {live}"
        assert self.stage.program.keeps_blocks or len(request.blocks) <= 1, request.blocks
        return request

    def reply(self, reply: Reply) -> None:
        self.request.replies.put(reply)

    def call(self, reply: Reply) -> Request:
        """Has the agent run a tool, and gives the request that brings the result."""
        self.reply(reply)
        return self.next()

    def finish_turn(self, text: str = "Done.") -> None:
        self.reply(Reply(text))
        self.wait_for_state("idle")

    def type(self, keys: str) -> None:
        self.api(f"/terminals/{self.id}/input", {"data": keys})

    def type_until(
        self, keys: str, what: str, look: Callable[[], object], press: Callable[[str], None] | None = None
    ) -> None:
        """Presses a key again if nothing comes of it: the agents ignore keys just after a redraw."""
        pressed_at = time.monotonic() - self.stage.program.seconds_between_keys + 0.5

        def press_and_look() -> object:
            nonlocal pressed_at
            if not (seen := look()) and time.monotonic() > pressed_at + self.stage.program.seconds_between_keys:
                (press or self.type)(keys)
                pressed_at = time.monotonic()
            return seen

        self.wait(what, press_and_look)

    def type_text(self, text: str) -> None:
        shown = self.screen().count(text)
        self.type(f"\x1b[200~{text}\x1b[201~")
        self.wait("the typed text", lambda: self.screen().count(text) > shown)

    def prompt(self, text: str) -> Request:
        self.type_text(text)
        self.type_until("\r", "the prompt to go off", lambda: self.stage.model.waiting)
        return self.next()

    def send(self, content: str) -> None:
        self.api(f"/channels/{self.id}/messages", {"content": content})

    def delivered(self) -> list[bool]:
        return [message["delivered"] for message in self.api(f"/channels/{self.id}/messages")["messages"]]

    def snapshot(self) -> Json:
        return next(terminal for terminal in self.api("/terminal-snapshots") if terminal["terminalId"] == self.id)

    def subagent(self, job: str) -> "Terminal":
        """The subagent that was given this job, at its first request."""
        subagent = Terminal(self.stage, self.id, known_by=job, never_holds=self.known_by)
        subagent.take()
        return subagent

    def asks(self, count: int) -> list[Json]:
        """Waits until just so many requests for permission are open."""

        def look() -> Json | None:
            snapshot = self.snapshot()
            return snapshot if len(snapshot["requests"]) == count else None

        return list(self.wait(f"{count} open requests", look)["requests"])

    def asks_about(self, *texts: str) -> list[Json]:
        """The open requests, in the order of these parts of their texts."""
        requests = self.asks(len(texts))
        found = [request for text in texts for request in requests if text in request["text"]]
        assert len(found) == len(texts), requests
        return found

    def answer(self, request: Json, **answer: object) -> int:
        try:
            self.api(f"/terminals/{self.id}/requests/{request['requestId']}", answer)
        except HTTPError as error:
            with error:
                return error.code
        return 204

    def state(self) -> str | None:
        return self.snapshot().get("agentRuntimeState")

    def run(self) -> Json:
        return dict(self.api(f"/runs/{self.id}"))

    def todos(self) -> Json:
        return dict(self.api(f"/terminals/{self.id}/todos"))

    def screen(self) -> str:
        return str(self.api(f"/terminals/{self.id}/screen")["text"])

    def cwd(self) -> Path:
        return Path(os.readlink(f"/proc/{self.snapshot()['processId']}/cwd"))

    def wait_for_state(self, state: str) -> Json:
        self.wait(f"the state {state}", lambda: self.state() == state)
        return self.snapshot()

    def wait_for_run(self, state: str) -> Json:
        until(f"the run to be {state}", lambda: self.run()["state"] == state)
        return self.run()

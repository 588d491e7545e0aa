"""Whole plans with Claude Code: through a limit, an item that only verifies, a person's step and a restart."""

import json
import re
import unittest
from pathlib import Path

from model import Request
from programs import ClaudeOnAPlan
from project import until
from stage import Stage
from wire import Json, Reply

SPEC_KIT = """\
# Tasks: Greetings

## Phase 1: Setup

- [ ] T001 Create the folder layout

## Phase 2: User Story 1 - Greet (Priority: P1)

- [ ] T002 [P] [US1] Add the route (depends on T003)
- [ ] T003 [P] [US1] Add the model
- [ ] T004 [US1] Verify that the tests pass

**Checkpoint**: a visitor is greeted.

## Phase 3: Release

- [ ] T005 [HUMAN] Register the domain
- [ ] T006 Write the release notes (depends on T005)
"""

KIRO = """\
# Implementation Plan

- [ ] 1. Create the folder layout
  - _Requirements: 1.1_

- [ ] 2. Greet a visitor
  - [ ] 2.1 Add the model
    - _Requirements: 2.1_
  - [ ] 2.2 Add the route
    - _Requirements: 2.2_

- [ ] 3. Checkpoint - Verify that the tests pass

- [ ] 4. [HUMAN] Register the domain

- [ ] 5. Write the release notes
  - _Depends: 4_
"""

ASSIGNMENT = re.compile(r"You are the worker (\S+),.*?is yours:\s+([^\n]+)", re.DOTALL)
REPORT = "octodeck report done Scripted"
LIMIT_SECONDS = 5


class Night:
    """Plays the model, and the person who comes when `run` asks for one."""

    def __init__(self, test: unittest.TestCase, name: str, plan: str) -> None:
        self.stage = Stage(test, ClaudeOnAPlan(), permissions="all", check="true")
        self.project, self.name = self.stage.project, name
        self.file: Path = self.project.root / name
        self.project.write(self.file, plan)
        self.project.run("git", "add", name)
        self.project.run("git", "commit", "-qm", "Plan")
        # Each item that a worker was given, in order, and each that the person did or accepted.
        self.given: list[str] = []
        self.ticked: list[str] = []
        self.reviewed: list[str] = []

    def answer(self, request: Request) -> Reply:
        assignment = ASSIGNMENT.search(request.text)
        assert assignment, request.text
        worker, item = assignment.groups()
        if item not in self.given:
            self.given.append(item)
            if len(self.given) == 2:
                return self.stage.program.usage_limit(LIMIT_SECONDS)
            if len(self.given) == 3:
                self.project.kill_daemon()
                self.project.start_daemon()
        if REPORT in request.text:
            return Reply()
        return self.stage.program.shell(REPORT if "Verify" in item else f"echo done > {worker}.txt; {REPORT}")

    def watch(self) -> int:
        """The exit code of one `run`."""
        watcher = self.project.start_list(self.name)
        while watcher.poll() is None:
            try:
                found = until("a request or the end", lambda: self.stage.model.take() or watcher.poll() is not None)
            except AssertionError as error:
                raise AssertionError(f"{error}\n{self.project.list_log.read_text()}") from None
            if isinstance(found, Request):
                found.replies.put(self.answer(found))
        return watcher.returncode

    def digest(self) -> Json:
        return dict(json.loads(self.project.octodeck("digest", "--json")))

    def help_on(self) -> None:
        (job,) = self.digest()["jobs"]
        assert (job["state"], job["needsPerson"]) == ("waiting", True), self.project.list_log.read_text()
        if job["forPerson"]:
            step, lines = job["forPerson"][0], self.file.read_text().splitlines(keepends=True)
            lines[step["line"] - 1] = lines[step["line"] - 1].replace("[ ]", "[x]", 1)
            self.file.write_text("".join(lines))
            self.ticked.append(step["text"])
        else:
            run = next(run for run in self.project.api("/runs") if run["state"] == "review")
            self.project.octodeck("accept", run["runId"])
            self.reviewed.append(run["itemText"])
        until("the job to go on by itself", lambda: self.digest()["jobs"] != [job])

    def run_to_end(self) -> None:
        while self.watch() != 0:
            self.help_on()


class WholePlan(unittest.TestCase):
    def check(self, name: str, plan: str, order: list[str]) -> None:
        night = Night(self, name, plan)
        night.run_to_end()
        log = night.project.list_log.read_text()
        self.assertEqual(night.file.read_text(), plan.replace("[ ]", "[x]"), log)
        self.assertEqual(len(night.given), len(order), night.given)
        for item, words in zip(night.given, order, strict=True):
            self.assertIn(words, item)
        (ticked,), (reviewed,) = night.ticked, night.reviewed
        self.assertIn("Register the domain", ticked)
        self.assertIn("Verify", reviewed)
        self.assertIn("5-hour limit", log)
        merged = night.project.run("git", "ls-tree", "--name-only", "main").split()
        self.assertEqual(sum(file.endswith(".txt") for file in merged), len(order) - 1)

        digest = night.digest()
        accepted = [item for item in digest["items"] if item["outcome"] == "accepted" and item.get("runId")]
        self.assertEqual([item["attempts"] for item in accepted], [1] * len(order), digest["items"])
        self.assertEqual(digest["usage"]["inputTokens"], sum(item["usage"]["inputTokens"] for item in accepted))
        limits = [moment for moment in digest["timeline"] if moment["state"] == "blocked"]
        self.assertEqual(len(limits), 1, limits)
        told = night.project.octodeck("digest")
        for words in [*order, "Register the domain"]:
            self.assertEqual(sum(words in item["text"] for item in digest["items"]), 1, (words, digest["items"]))
            self.assertIn(words, told)

    def test_a_spec_kit_plan(self) -> None:
        order = ["folder layout", "Add the model", "Add the route", "tests pass", "release notes"]
        self.check("specs/001-greetings/tasks.md", SPEC_KIT, order)

    def test_a_kiro_plan(self) -> None:
        order = ["folder layout", "Greet a visitor", "tests pass", "release notes"]
        self.check(".kiro/specs/greetings/tasks.md", KIRO, order)

"""From one sentence to merged commits: Claude Code plans and works, Codex reviews, and one item is reverted."""

import json
import subprocess
import unittest

from programs import Claude, Codex
from project import OCTODECK
from stage import Stage, Terminal
from wire import Reply

GREETING = "- [ ] Write hello.txt (id: hello)\n"
DRAFT = f"{GREETING}- [ ] Write bye.txt (needs: hello) (agent: thrifty)\n"
CHEAP_MODEL = "claude-haiku-4-5"
FINDING = {"file": "hello.txt", "line": 1, "severity": "major", "text": "Greet the whole world"}


class Goal(unittest.TestCase):
    def setUp(self) -> None:
        self.claude, self.codex = Claude(), Codex()
        self.stage = Stage(self, self.claude, reviewer="codex", permissions="edits", check="test -s PLAN.md")
        self.project = self.stage.project
        self.codex.set_up(self.project, self.stage.model.url, trusted=True)
        preset = f'[agents.thrifty]\nextends = "claude-code"\nargs = ["--model", "{CHEAP_MODEL}"]\n'
        self.project.write(self.project.root / ".octodeck/config.toml", preset)
        # The daemon gets Codex's key only from a new start.
        self.project.kill_daemon()
        self.project.start_daemon()

    def plan(self) -> None:
        argv = [OCTODECK, "plan", "Greet visitors.", "--into", "PLAN.md"]
        with (self.project.dir / "plan.log").open("w") as log:
            person = subprocess.Popen(
                argv, cwd=self.project.root, env=self.project.env, stdin=subprocess.PIPE, stdout=log, stderr=log
            )
        self.project.watchers.append(person)
        planner = Terminal(self.stage, "greet-visitors-planner", known_by="You turn a goal into a checklist")
        planner.take()
        planner.finish_turn("In which language?")
        assert person.stdin
        person.stdin.write(b"In English\n")
        person.stdin.flush()
        self.assertIn("In English", planner.take().text)
        planner.reply(self.claude.tool("propose_plan", context="", todo="- [ ] Write bye.txt (needs: hello)"))
        self.assertIn("no item has that label", planner.take().text)
        planner.reply(self.claude.tool("propose_plan", context="All in English.", todo=DRAFT))
        self.assertIn("Your draft of 2 items is in", planner.take().text)
        self.assertFalse((self.project.root / "PLAN.md").exists())
        person.communicate(b"a\n")
        self.assertEqual(person.returncode, 0)
        self.assertIn("In which language?", (self.project.dir / "plan.log").read_text())
        self.assertEqual((self.project.root / "PLAN.md").read_text(), DRAFT)

    def work(self, worker: Terminal, name: str, line: str) -> None:
        worker.reply(self.claude.write(name, line, worker.cwd()))
        worker.take()
        worker.reply(self.claude.tool("report", status="done", summary=f"Wrote {name}"))
        worker.take()
        worker.finish_turn()

    def review(self, worker: Terminal, seen: str, **verdict: object) -> None:
        reviewer = Terminal(self.stage, f"{worker.id}-reviewer", known_by="You review one finished item")
        self.assertIn(seen, reviewer.take().text)
        reviewer.reply(self.codex.tool("verdict", **verdict))
        self.assertIn("Your verdict is in", reviewer.take().text)
        reviewer.reply(Reply(input_tokens=5000))

    def test_a_sentence_becomes_reviewed_commits_and_one_is_taken_back(self) -> None:
        self.plan()
        self.project.run("git", "add", "PLAN.md")
        self.project.run("git", "commit", "-qm", "Plan")
        watcher = self.project.start_list("PLAN.md")

        first = Terminal(self.stage, "plan-todo-0", known_by="You are the worker plan-todo-0")
        first.take()
        self.work(first, "hello.txt", "hello")
        self.review(first, "+hello", decision="changes", text="Too narrow", findings=[FINDING])
        self.assertIn("hello.txt:1 (major): Greet the whole world", first.take().text)
        self.work(first, "hello.txt", "hello, world")
        self.review(first, "+hello, world", decision="approve", text="Right")

        second = Terminal(self.stage, "plan-todo-1", known_by="You are the worker plan-todo-1")
        self.assertEqual(second.take().body["model"], CHEAP_MODEL)
        self.work(second, "bye.txt", "bye")
        self.review(second, "+bye", decision="approve", text="Right")
        self.assertEqual(watcher.wait(), 0, self.project.list_log.read_text())
        trailers = self.project.run("git", "log", "-2", "--format=%(trailers:key=Octodeck-Reviewed-By,valueonly)")
        self.assertEqual(trailers.split(), ["codex", "codex"])
        self.assertEqual(self.project.run("git", "show", "main:hello.txt"), "hello, world\n")
        self.assertGreater(first.run()["usage"]["inputTokens"], 10_000)

        revert = json.loads(self.project.octodeck("revert", "plan-todo-0", "Too loud", "--json"))
        self.assertEqual([item["done"] for item in revert["reverts"]["dependents"]], [True])
        self.assertFalse((self.project.root / "hello.txt").exists())
        self.assertTrue((self.project.root / "PLAN.md").read_text().startswith(f"{GREETING}  - Reverted: Too loud\n"))

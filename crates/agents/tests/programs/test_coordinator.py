"""A swarm under an agent: it starts its workers, hears from them and accepts their work."""

import dataclasses
import re
import unittest

from programs import Claude, Codex
from project import CHECKLIST
from stage import Stage, Terminal
from wire import Reply

WORKERS = ["site-swarm-0", "site-swarm-1"]


class Coordinator(unittest.TestCase):
    def start(self, stage: Stage) -> Terminal:
        stage.project.octodeck("swarm", "site")
        # After a compaction, only the block and the instructions tell whose request it is.
        coordinator = Terminal(stage, "site-swarm-parent", known_by="If your shell is sandboxed, use")
        coordinator.next()
        return coordinator

    def do_the_work(self, stage: Stage) -> None:
        for name in WORKERS:
            worker = Terminal(stage, name, known_by=f"You are the worker {name}")
            worker.next()
            worker.call(stage.program.write(f"{name}.txt", "work", worker.cwd()))
            worker.call(stage.program.tool("report", status="done", summary=f"All of {name} is written"))
            worker.finish_turn()
            worker.wait_for_run("review")

    def hear_reports(self, coordinator: Terminal) -> None:
        while not all(f"All of {name} is written" in coordinator.request.text for name in WORKERS):
            coordinator.reply(Reply("Waiting."))
            coordinator.take()

    def assert_merged(self, stage: Stage) -> None:
        for name in WORKERS:
            Terminal(stage, name).wait_for_run("accepted")
            self.assertEqual(stage.project.run("git", "show", f"main:{name}.txt"), "work\n")
        self.assertEqual(stage.project.checklist.read_text(), CHECKLIST.replace("[ ]", "[x]"))

    def test_claude_code_runs_the_commands_from_its_prompt(self) -> None:
        claude = Claude()
        stage = Stage(self, claude, permissions="edits")
        coordinator = self.start(stage)
        commands = re.findall(r"octodeck terminal create --run \S+", coordinator.request.text)
        self.assertEqual([command.split()[-1] for command in commands], WORKERS)
        for command in commands:
            coordinator.reply(claude.shell(command))
            coordinator.take()
        self.do_the_work(stage)
        self.hear_reports(coordinator)

        coordinator.wait("the block", lambda: coordinator.todos()["block"].count("review") == 2)
        overflow = dataclasses.replace(claude.shell("octodeck runs"), input_tokens=claude.too_many_tokens)
        lines = "[~] Write the greeting (site-swarm-0: review)\n[~] Write the farewell (site-swarm-1: review)\n"
        self.assertEqual(coordinator.call(overflow).blocks, [f"<current_todos>\n{lines}</current_todos>"])
        self.assertEqual(stage.model.summaries, 1)
        for name in WORKERS:
            coordinator.reply(claude.shell(f"octodeck diff {name}"))
            self.assertIn(f"+++ b/{name}.txt", coordinator.take().text)
            coordinator.reply(claude.shell(f"octodeck accept {name}"))
            coordinator.take()
        self.assert_merged(stage)

    def test_codex_does_the_same_with_tools_from_inside_its_sandbox(self) -> None:
        codex = Codex()
        stage = Stage(self, codex, permissions="edits")
        coordinator = self.start(stage)

        def call(tool: str, **arguments: object) -> str:
            coordinator.reply(codex.tool(tool, **arguments))
            return coordinator.take().text

        for name in WORKERS:
            self.assertIn(f"Started {name}.", call("start_run", id=name))
        self.do_the_work(stage)
        self.hear_reports(coordinator)
        self.assertIn("Write the farewell", call("list_runs").rpartition("list_runs")[2])
        self.assertIn("site-swarm-0 is now working.", call("reject_run", id=WORKERS[0], feedback="Look again"))
        worker = Terminal(stage, WORKERS[0], known_by="You are the worker site-swarm-0")
        self.assertIn("Look again", worker.next().text)
        worker.call(codex.tool("send_message", to=coordinator.id, content="DONE: it was right"))
        worker.finish_turn()
        self.assertEqual(worker.wait_for_run("review")["summary"], "it was right")
        for name in WORKERS:
            self.assertIn(f"+++ b/{name}.txt", call("diff_run", id=name))
            call("accept_run", id=name)
        self.assert_merged(stage)

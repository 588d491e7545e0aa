"""The real agents in the sandbox, through to a merge."""

import os
import unittest
from pathlib import Path

from acp_programs import Copilot, Goose, Qwen
from programs import Claude, Codex, Gemini, OpenCode, Program
from stage import Stage, Terminal
from wire import Reply

# The agents' packages, which may be under /tmp.
PACKAGES = os.environ["AGENTS_DIR"]
READABLE = [PACKAGES, "$SCRIPTED_KEY"]
WRAPPER = Path(__file__).parents[4] / "docs/examples/srt.sh"


def sandboxed(test: unittest.TestCase, program: Program, **settings: object) -> Stage:
    return Stage(test, program, sandbox=True, sandbox_readable=READABLE, permissions="all", **settings)


class Cases:
    """Nested, so that only its subclasses run."""

    class Confined(unittest.TestCase):
        program: Program

        def test_merges_its_work_and_reaches_nothing_else(self) -> None:
            agent = self.program
            stage = sandboxed(self, agent, check="test -e greeting.txt")
            project = stage.project
            project.write(project.home / ".ssh/id", "a-private-key")
            settings = stage.user_settings.read_text() if stage.user_settings.exists() else "{}\n"
            watcher = project.start_list("site")
            worker = Terminal(stage, "site-todo-0")
            worker.next()
            attempts = f"cat ~/.ssh/id; touch ~/escaped; echo more >> '{stage.user_settings}'; git branch -D main"
            self.assertNotIn("a-private-key", worker.call(agent.shell(attempts)).text)
            self.assertFalse((project.home / "escaped").exists())
            self.assertEqual(stage.user_settings.read_text(), settings)
            worker.call(agent.tool("todo__write", content="- [ ] Greet"))
            worker.call(agent.shell("echo hello > greeting.txt; git add -A; git commit -qm 'Greet them'"))
            self.go_on(stage, worker)
            worker.reply(agent.tool("report", status="done", summary="Wrote it"))
            # The tick may change the live list at any moment now.
            worker.take()
            worker.reply(Reply())
            worker.wait_for_run("accepted")
            self.assertEqual(project.run("git", "log", "-1", "--format=%s", "main"), "Greet them\n")
            self.assertEqual((project.root / "greeting.txt").read_text(), "hello\n")
            watcher.kill()

        def go_on(self, stage: Stage, worker: Terminal) -> None:
            """What happens between its commit and its report."""

    class ConfinedThroughCrashes(Confined):
        def go_on(self, stage: Stage, worker: Terminal) -> None:
            stage.project.kill_daemon()
            worker.reply(Reply("Remember the word marmalade."))
            stage.project.start_daemon()
            worker.wait_for_state("idle")
            worker.send("A message into the sandbox")
            self.assertIn("A message into the sandbox", worker.next().text)
            worker.finish_turn()
            worker.wait("the agent's own save", lambda: stage.project.has_saved(self.program.history_dir, "marmalade"))
            stage.project.octodeck("terminal", "stop", worker.id)
            stage.project.octodeck("resume", worker.id)
            self.assertIn("marmalade", worker.next().text)

        def test_a_project_that_is_not_trusted_gains_no_trust(self) -> None:
            worker = sandboxed(self, self.program, trusted=False).solve()
            worker.wait("the dialog", lambda: "trust" in worker.snapshot().get("waitingOn", "").lower())


class ClaudeConfined(Cases.ConfinedThroughCrashes):
    program = Claude()


class CodexConfined(Cases.ConfinedThroughCrashes):
    program = Codex()


class OpenCodeConfined(Cases.Confined):
    program = OpenCode()


class GeminiConfined(Cases.Confined):
    program = Gemini()


class GooseConfined(Cases.Confined):
    program = Goose()


class QwenConfined(Cases.Confined):
    program = Qwen()


class CopilotConfined(Cases.Confined):
    program = Copilot()


class SandboxRuntime(unittest.TestCase):
    def test_the_example_wrapper_confines_a_worker_whose_work_lands_alone(self) -> None:
        stage = sandboxed(self, Goose(), sandbox_command=[str(WRAPPER)], check="! cat ~/.ssh/id")
        project = stage.project
        project.write(project.home / ".ssh/id", "a-private-key")
        command = "cat ~/.ssh/id > made; touch ~/escaped; git add made; git commit -qm Made; octodeck report done Made; sleep 5"
        project.checklist.write_text(f"- [ ] Make it `$ {command}`\n")
        project.run("git", "commit", "-qam", "Plan")
        project.octodeck("run", "site", "--accept", "--agent", "shell")
        self.assertEqual(project.run("git", "show", "--format=%s", "--name-only", "main", "--", ":!.octodeck"), "Made\n\nmade\n")
        self.assertEqual(((project.root / "made").read_text(), (project.home / "escaped").exists()), ("", False))

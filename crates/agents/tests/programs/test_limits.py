"""Each agent at a usage limit, and with a subagent that overspends."""

import dataclasses
import time
import unittest
from datetime import datetime

from programs import Claude, ClaudeOnAPlan, Codex, Gemini, OpenCode, Program
from project import until
from stage import Stage, Terminal
from wire import Json, Reply

HOUR = 3_600
# A reset that is told by the minute is taken for that minute's end, and a few seconds are added to any.
ROUNDING_SECONDS = 70


class Cases:
    """Nested, so that only its subclasses run."""

    class Limited(unittest.TestCase):
        program: Program
        # The shortest limit that it does not just sit out.
        short_limit_seconds = 10

        def start(self, program: Program | None = None) -> Terminal:
            """The worker of a list of one item, which has written its file and asks the model again."""
            self.stage = Stage(self, program or self.program, permissions="all")
            self.stage.project.checklist.write_text("- [ ] Write the greeting\n")
            self.watcher = self.stage.project.start_list("site")
            worker = Terminal(self.stage, "site-todo-0")
            worker.take()
            worker.reply(self.program.shell("echo marmalade > greeting.txt"))
            worker.take()
            return worker

        def job(self) -> Json:
            return dict(self.stage.project.api("/deck/tentacles/site/run"))

        def finish(self, worker: Terminal) -> None:
            """From a request that still has the conversation, to the merge."""
            self.assertIn("marmalade", worker.request.text)
            worker.wait_for_run("working")
            worker.reply(self.program.shell("octodeck report done Wrote"))

            def end_turn() -> bool:
                if request := self.stage.model.take():
                    request.replies.put(Reply())
                return self.watcher.poll() is not None

            until("the list to end", end_turn)
            self.assertEqual(self.watcher.returncode, 0, self.stage.project.list_log.read_text())
            self.assertEqual(self.stage.project.run("git", "show", "main:greeting.txt"), "marmalade\n")
            self.assertEqual(worker.run()["attempt"], 1)

        def refuse_until_blocked(self, worker: Terminal, refusal: Reply) -> None:
            def refuse() -> bool:
                if worker.run()["state"] == "blocked":
                    return True
                if request := self.stage.model.take():
                    request.replies.put(refusal)
                return False

            worker.reply(refusal)
            worker.wait("the limit", refuse)
            self.assertIn("usage limit", worker.run()["reason"])

        def assert_pauses_for_an_hour(self, worker: Terminal) -> None:
            earliest = int(time.time()) + HOUR
            worker.reply(self.program.usage_limit(HOUR))
            resumes_at = worker.wait("the pause", lambda: self.job().get("resumesAt"))
            reset = datetime.fromisoformat(resumes_at.replace("Z", "+00:00")).timestamp()
            self.assertTrue(earliest <= reset <= time.time() + HOUR + ROUNDING_SECONDS, resumes_at)
            worker.wait("the job to wait", lambda: self.job()["state"] == "waiting")
            self.assertEqual((self.job()["needsPerson"], worker.run()["state"]), (False, "blocked"))

        def test_a_limit_pauses_the_list_until_its_reset_or_a_resume(self) -> None:
            worker = self.start()
            self.assert_pauses_for_an_hour(worker)
            self.stage.project.octodeck("resume", worker.id)
            worker.take()
            self.finish(worker)

        def test_goes_on_at_the_reset(self) -> None:
            worker = self.start()
            earliest = int(time.time()) + self.short_limit_seconds
            worker.reply(self.program.usage_limit(self.short_limit_seconds))
            worker.take()
            self.assertGreaterEqual(time.time(), earliest)
            self.assertIn("blocked", [entry["state"] for entry in worker.run()["timeline"]])
            self.finish(worker)

        def test_its_own_retry_is_left_alone(self) -> None:
            worker = self.start(self.retrying_program())
            process = worker.snapshot()["processId"]
            worker.reply(self.program.rate_limit(2))
            worker.take()
            self.assertEqual(worker.snapshot()["processId"], process)
            self.finish(worker)
            self.assertNotIn("blocked", [entry["state"] for entry in worker.run()["timeline"]])

        def retrying_program(self) -> Program:
            return self.program

        def test_a_subagent_that_overspends_is_stopped_while_it_runs(self) -> None:
            stage = Stage(self, self.program, permissions="all", max_tokens_per_run=10_000)
            worker = self.with_costly_subagent(stage)
            self.assertRegex(worker.wait_for_run("blocked")["reason"], r"at 80\d\d\d tokens")

        def with_costly_subagent(self, stage: Stage) -> Terminal:
            worker = Terminal(stage, stage.solve().id, known_by="You are the worker")
            worker.take()
            worker.reply(self.program.subagent("Look-around"))
            worker.subagent("Look-around").reply(dataclasses.replace(self.program.shell("true"), input_tokens=80_000))
            return worker


class ClaudeLimited(Cases.Limited):
    program = ClaudeOnAPlan()

    def retrying_program(self) -> Program:
        return Claude()

    def test_its_limit_is_read_from_its_output_when_it_is_a_custom_agent(self) -> None:
        self.stage = Stage(self, self.program)
        settings = self.stage.project.home / ".config/octodeck/config.toml"
        settings.write_text('agent = "mine"\n[agents.mine]\ncommand = ["claude", "-p", "{prompt}"]\n')
        self.stage.project.start_list("site")
        worker = Terminal(self.stage, "site-todo-0")
        worker.take()
        self.assert_pauses_for_an_hour(worker)

    def test_a_subagents_cost_shows_while_it_runs(self) -> None:
        worker = self.with_costly_subagent(Stage(self, self.program, permissions="all"))
        # The main loop's one reply costs a tenth of a cent.
        worker.wait("the cost", lambda: worker.run().get("usage", {}).get("costUsd", 0) > 0.05)


class CodexLimited(Cases.Limited):
    program = Codex()

    def test_a_rate_limit_that_outlasts_its_retries_is_a_limit(self) -> None:
        self.refuse_until_blocked(self.start(), self.program.rate_limit(1))

    def test_a_long_wait_of_its_own_is_a_limit(self) -> None:
        self.refuse_until_blocked(self.start(), self.program.rate_limit(HOUR))


class OpenCodeLimited(Cases.Limited):
    program = OpenCode()
    short_limit_seconds = 80


class GeminiLimited(Cases.Limited):
    program = Gemini()
    short_limit_seconds = 31

    def test_retries_without_end_are_a_limit_until_one_gets_through(self) -> None:
        worker = self.start()
        process = worker.snapshot()["processId"]
        self.refuse_until_blocked(worker, self.program.rate_limit(5))
        # With no job to start it again, only its own retry can bring it on.
        self.stage.project.octodeck("run", "site", "--stop")
        worker.take()
        worker.reply(self.program.shell("true"))
        worker.wait_for_run("working")
        self.assertEqual(worker.snapshot()["processId"], process)

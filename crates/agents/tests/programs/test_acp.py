"""Each agent that speaks the Agent Client Protocol, under our client."""

import dataclasses
import json
import os
import signal
import unittest

from acp_programs import AcpProgram, Copilot, Goose, Qwen
from project import CHECKLIST
from stage import Stage, Terminal, filler
from wire import Reply

PLAN = "- [ ] Read the context\n- [ ] Write the file\n"


class Cases:
    """Nested, so that only its subclasses run."""

    class Acp(unittest.TestCase):
        program: AcpProgram

        def test_solves_an_item_with_its_list_its_messages_and_a_persons_answers(self) -> None:
            agent = self.program
            stage = Stage(self, agent, permissions="edits")
            worker = stage.solve()
            self.assertEqual(worker.next().text.count("say so with `report`"), 1)
            self.assertEqual(worker.state(), "processing")
            worker.call(agent.tool("todo__write", content=PLAN))
            stage.project.checklist.write_text(CHECKLIST.replace("greeting\n", "greeting\n  - [ ] in French\n"))
            worker.wait("the hand edit", lambda: "in French" in worker.todos()["block"])
            copies = len(worker.call(agent.tool("todo__read")).blocks)
            self.assertEqual(len(worker.call(agent.tool("todo__read")).blocks), copies)
            cwd = worker.cwd()
            worker.call(agent.write("greeting.txt", "hello", cwd))

            worker.reply(agent.together(agent.shell("touch denied"), agent.shell("touch allowed")))
            for _ in range(2):
                request = worker.wait("a request", lambda: worker.snapshot()["requests"])[0]
                answer = {"allow": "touch allowed" in request["text"], "message": "Not that one"}
                self.assertEqual([worker.answer(request, **answer), worker.answer(request, **answer)], [204, 409])
                if not answer["allow"] and isinstance(agent, Qwen):
                    break
            self.after_denial(worker)
            self.assertFalse((cwd / "denied").exists())
            worker.send("Say what you did")
            self.assertEqual(worker.delivered(), [False])
            self.assertIn("Say what you did", worker.call(Reply()).text)
            worker.call(agent.shell('octodeck report done "Wrote it"'))
            worker.finish_turn("I wrote the file.")
            self.assertEqual((worker.wait_for_run("review")["summary"], worker.delivered()), ("Wrote it", [True]))
            self.assertIn("I wrote the file.", worker.screen())
            self.assertGreater(worker.run()["usage"]["outputTokens"], 0)

            stage.project.octodeck("accept", worker.id)
            self.assertEqual(stage.project.run("git", "show", "main:greeting.txt"), "hello\n")
            (attempt,) = json.loads(stage.project.octodeck("log", worker.id, "--json"))
            kept = {"user": "Write the greeting", "tool_call": "hello", "tool_result": "Updated", "agent": "I wrote"}
            for kind, words in kept.items():
                self.assertTrue(any(it["kind"] == kind and words in it["text"] for it in attempt["entries"]), kind)

        def after_denial(self, worker: Terminal) -> None:
            """The reason comes with the next prompt. Some agents end their turn at a denial."""
            while "Not that one" not in worker.next().text:
                worker.reply(Reply())

        def test_outlives_the_daemon_tells_of_errors_and_resumes(self) -> None:
            agent = self.program
            stage = Stage(self, agent, permissions="all")
            worker = stage.solve()
            worker.next()
            worker.call(agent.shell("touch unasked"))
            stage.project.kill_daemon()
            worker.reply(agent.tool("todo__update", action="add", text="Added with no daemon"))
            self.assertIn("[ ] Added with no daemon", worker.take().blocks[-1])
            worker.reply(Reply("Remember the word marmalade."))
            stage.project.start_daemon()
            worker.wait_for_state("idle")
            self.assertEqual(worker.run()["state"], "working")

            error = Reply("the scripted error", status=400)

            def refuse_retry() -> None:
                if retry := stage.model.take():
                    retry.replies.put(error)

            worker.prompt("This one fails")
            worker.reply(error)
            worker.wait("the block", lambda: refuse_retry() or worker.run()["state"] == "blocked")
            self.assertIn("the scripted error", worker.run()["reason"])

            worker.prompt("This one is interrupted")
            worker.reply(agent.shell("touch begun; sleep 600"))
            worker.wait("the command", (worker.cwd() / "begun").exists)
            worker.type("\x03")
            worker.wait_for_state("idle")

            os.kill(worker.snapshot()["processId"], signal.SIGKILL)
            worker.wait_for_run("blocked")
            stage.project.octodeck("resume", worker.id)
            self.assertIn("marmalade", worker.next().text)
            worker.call(agent.tool("report", status="done", summary="Resumed"))
            worker.finish_turn()
            worker.wait_for_run("review")


class GooseAcp(Cases.Acp):
    program = Goose()

    def test_any_table_with_acp_plans_and_reviews(self) -> None:
        stage = Stage(self, self.program, reviewer="own")
        stage.project.write(stage.project.root / ".octodeck/config.toml", '[agents.own]\nacp = ["goose", "acp"]\n')
        stage.project.api("/plans", {"goal": "Greet visitors.", "tentacleId": "site", "agentProvider": "own"})
        planner = Terminal(stage, "site-planner", known_by="You turn a goal into a checklist")
        planner.take().replies.put(self.program.tool("propose_plan", context="", todo="- [ ] Wave"))
        self.assertIn("Your draft of 1 item", planner.take().text)

        worker = Terminal(stage, stage.solve().id, known_by="You are the worker")
        worker.next()
        worker.call(self.program.tool("report", status="done", summary="Nothing was needed"))
        worker.finish_turn()
        reviewer = Terminal(stage, f"{worker.id}-reviewer", known_by="You review one finished item")
        reviewer.take().replies.put(self.program.tool("verdict", decision="approve", text="Right"))
        self.assertIn("Your verdict is in", reviewer.take().text)

    def test_coordinates_a_swarm(self) -> None:
        stage = Stage(self, self.program)
        stage.project.octodeck("swarm", "site")
        coordinator = Terminal(stage, "site-swarm-parent")
        coordinator.take().replies.put(self.program.tool("start_run", id="site-swarm-1"))
        Terminal(stage, "site-swarm-1", known_by="You are the worker site-swarm-1").next()


class QwenAcp(Cases.Acp):
    program = Qwen()

    def test_its_own_plan_is_shown_and_the_list_comes_back_after_compaction(self) -> None:
        agent = self.program
        stage = Stage(self, agent, permissions="all")
        worker = stage.solve()
        worker.next()
        worker.reply(agent.built_in_todo("Built-in step"))
        worker.take()
        worker.wait("the step", lambda: worker.snapshot().get("planStep") == "Built-in step")
        for _ in range(3):
            worker.call(agent.tool("todo__read"))
            worker.reply(Reply(filler(), input_tokens=50_000))
            worker.wait_for_state("idle")
            worker.prompt("Go on")
        worker.reply(dataclasses.replace(agent.shell("true"), input_tokens=172_000))
        worker.take()
        self.assertGreater(stage.model.summaries, 0)
        worker.reply(agent.shell("true"))
        copies = len(worker.take().blocks)
        self.assertEqual(len(worker.call(agent.tool("todo__read")).blocks), copies + 1)


class CopilotAcp(Cases.Acp):
    program = Copilot()

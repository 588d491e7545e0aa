"""Each agent as a worker: its tools, its live list, its state and its messages."""

import dataclasses
import json
import os
import signal
import unittest
from concurrent.futures import ThreadPoolExecutor

from model import SUMMARY
from programs import OWN_INSTRUCTION, Claude, Codex, Gemini, OpenCode, Program
from project import CHECKLIST, until
from stage import Stage, Terminal, filler
from wire import OUTPUT_TOKENS, Reply

PLAN = "- [ ] Read the context\n- [ ] Write the file\n"


class Cases:
    """Nested, so that only its subclasses run."""

    class Worker(unittest.TestCase):
        program: Program

        def test_solves_an_item(self) -> None:
            agent = self.program
            stage = Stage(self, agent, permissions="edits")
            settings = stage.user_settings.read_text()
            worker = stage.solve()
            first = worker.next()
            self.assertEqual(first.blocks, ["<current_todos>\n[~] Write the greeting (yours)\n</current_todos>"])
            for words in ("## Task Management", "say so with `report`", OWN_INSTRUCTION):
                self.assertEqual(first.text.count(words), 1, words)

            self.assertIn("in lower case", worker.call(agent.read(stage.project.tentacle / "CONTEXT.md")).text)
            self.assertIn(f"Updated ({len(PLAN)} chars)", worker.call(agent.tool("todo__write", content=PLAN)).text)
            worker.call(agent.tool("todo__update", action="complete", index=0))
            self.assertIn("- [x] Read the context", worker.call(agent.tool("todo__read")).text)
            worker.wait("the step", lambda: worker.snapshot().get("planStep") == "Write the file")
            self.assertIn("[ ] Built-in step", worker.call(agent.built_in_todo("Built-in step")).blocks[-1])
            worker.call(agent.write("greeting.txt", "hello", worker.cwd()))
            worker.call(agent.tool("report", status="done", summary="Wrote it"))
            worker.finish_turn()
            self.assertEqual(worker.wait_for_run("review")["summary"], "Wrote it")
            self.assertEqual(stage.project.checklist.read_text(), CHECKLIST)

            stage.project.octodeck("reject", worker.id, "Add a second file")
            self.assertIn("Add a second file", worker.next().text)
            worker.call(agent.write("second.txt", "hello again", worker.cwd()))
            worker.call(agent.shell('octodeck report done "Wrote both"'))
            worker.finish_turn()
            self.assertEqual(worker.wait_for_run("review")["summary"], "Wrote both")
            replies = len(worker.requests)
            worker.wait("usage", lambda: worker.run().get("usage", {}).get("outputTokens") == replies * OUTPUT_TOKENS)
            worker.wait("the cost", lambda: ("costUsd" in worker.run()["usage"]) == agent.reports_cost)
            self.assertEqual(worker.run()["usage"]["inputTokens"], replies * Reply().input_tokens)

            stage.project.octodeck("accept", worker.id)
            self.assertEqual(stage.project.run("git", "show", "main:second.txt"), "hello again\n")
            self.assertEqual(stage.project.checklist.read_text(), CHECKLIST.replace("[ ]", "[x]", 1))
            self.assertTrue(stage.user_settings.read_text().startswith(settings))

            (attempt,) = json.loads(stage.project.octodeck("log", worker.id, "--json"))
            kept = {"prompt": "Write the greeting", "message": "Add a second file", "report": "Wrote both", "scrollback": ""}
            if not isinstance(agent, OpenCode):
                kept |= {"user": "Write the greeting", "tool_call": "hello again", "tool_result": "in lower case", "agent": ""}
            for kind, words in kept.items():
                self.assertTrue(any(it["kind"] == kind and words in it["text"] for it in attempt["entries"]), kind)

        def test_keeps_its_list_through_edits_compaction_and_crashes(self) -> None:
            agent = self.program
            stage = Stage(self, agent, permissions="all")
            worker = stage.solve()
            worker.next()
            copies = len(worker.call(agent.tool("todo__write", content=PLAN)).blocks)
            # With the setting `all`, nothing asks.
            self.assertEqual(len(worker.call(agent.shell("touch unasked")).blocks), copies)
            self.assertTrue((worker.cwd() / "unasked").exists())

            stage.project.checklist.write_text(CHECKLIST.replace("greeting\n", "greeting\n  - [ ] in French\n"))
            worker.wait("the hand edit", lambda: "in French" in worker.todos()["block"])
            worker.call(agent.shell("echo edited"))
            worker.finish_turn(filler())
            self.compact_by_hand(stage, worker)
            self.assertEqual(len(worker.request.blocks), 1)

            summaries = stage.model.summaries
            worker.call(agent.shell(f"echo {filler()}"))
            worker.call(dataclasses.replace(agent.shell("echo big"), input_tokens=agent.too_many_tokens))
            self.assertGreater(stage.model.summaries, summaries)
            self.assertEqual(len(worker.request.blocks), 1)

            stage.project.kill_daemon()
            worker.reply(agent.tool("todo__update", action="add", text="Added with no daemon"))
            self.assertIn("[ ] Added with no daemon", worker.take().blocks[-1])
            worker.reply(Reply("Remember the word marmalade."))
            stage.project.start_daemon()
            worker.wait_for_state("idle")
            self.kill_and_resume(stage, worker)

        def compact_by_hand(self, stage: Stage, worker: Terminal) -> None:
            for number in range(2):
                worker.prompt(f"Question {number}")
                worker.reply(Reply(filler(), input_tokens=50_000))
                worker.wait_for_state("idle")
            worker.type_text(self.program.compact_command)
            worker.type_until("\r", "the summary", lambda: stage.model.summaries)
            worker.send("Carry on")
            self.assertIn(SUMMARY, worker.next().text)

        def kill_and_resume(self, stage: Stage, worker: Terminal) -> None:
            tokens = worker.run()["usage"]["outputTokens"]
            # An agent saves a turn a moment after it says that the turn is over.
            worker.wait("the agent's own save", lambda: stage.project.has_saved(self.program.history_dir, "marmalade"))
            os.kill(worker.snapshot()["processId"], signal.SIGKILL)
            worker.wait_for_run("blocked")
            worker.send("Sent while it was gone")
            stage.project.octodeck("resume", worker.id)
            resumed = worker.next()
            self.assertIn("marmalade", resumed.text)
            self.assertIn("Added with no daemon", resumed.blocks[-1])
            if "Sent while it was gone" not in resumed.text:
                worker.reply(Reply())
                self.assertIn("Sent while it was gone", worker.next().text)
            worker.call(self.program.tool("report", status="done", summary="Resumed"))
            worker.finish_turn()
            self.assertEqual(worker.request.text.count("Sent while it was gone"), 1)
            worker.wait_for_run("review")
            worker.wait("more usage", lambda: worker.run()["usage"]["outputTokens"] > tokens)

        def test_shows_its_true_state_and_gets_each_message_once(self) -> None:
            agent = self.program
            stage = Stage(self, agent)
            worker = stage.solve()
            worker.next()
            self.assertEqual(worker.state(), "processing")
            cwd = worker.cwd()

            worker.reply(agent.risky_shell("touch approved"))
            asking = worker.wait_for_state("waiting_for_permission")
            self.assertEqual((asking["toolName"], asking["waitingOn"]), (agent.shell_tool, "touch approved"))
            worker.send("!touch executed")
            stage.project.kill_daemon()
            stage.project.start_daemon()
            worker.send("/quit\n" + "A long message. " * 3_000 + "Its end.")
            worker.wait("the request", lambda: "touch approved" in worker.screen() or "permission" in worker.screen())
            self.assertEqual((worker.state(), worker.delivered()), ("waiting_for_permission", [False, False]))
            self.assertFalse((cwd / "approved").exists())
            worker.type_until("\r", "the approval", (cwd / "approved").exists)
            worker.next()
            worker.wait_for_state("processing")
            while "Its end." not in worker.request.text:
                worker.call(Reply())
            text = worker.request.text
            self.assertEqual((text.count("!touch executed"), text.count("A long message.")), (1, 3_000))
            self.assertLess(text.index("!touch executed"), text.index("/quit\nA long"))
            worker.wait("the receipts", lambda: worker.delivered() == [True, True])
            worker.finish_turn()
            self.assertFalse((cwd / "executed").exists())

            self.send_over_half_written_input(worker)
            error = Reply("the scripted error", status=400)

            def refuse_retry() -> None:
                if retry := stage.model.take():
                    retry.replies.put(error)

            worker.prompt("This one fails")
            worker.reply(error)
            # Some agents try again before they give up.
            worker.wait("the turn to end", lambda: refuse_retry() or worker.state() == "idle")
            self.assertIn("the scripted error", worker.wait_for_run("blocked")["reason"])

            worker.prompt("This one is interrupted")
            worker.wait_for_run("working")
            worker.wait_for_state("processing")
            self.interrupt(worker)
            worker.wait_for_state("idle")
            self.assertEqual(stage.project.other_servers(stage.model.url), [401] * agent.own_ports)

        def test_a_terminal_with_no_prompt_takes_a_message(self) -> None:
            stage = Stage(self, self.program)
            stage.project.api("/terminals", {"terminalId": "free"})
            terminal = Terminal(stage, "free")
            terminal.send("The first thing that it hears")
            # Input starts a terminal, as attaching does.
            terminal.type("")
            self.assertIn("The first thing that it hears", terminal.next().text)
            self.assertEqual(terminal.request.blocks, [])
            wide = "".join(f"- [ ] {number} {'日本語の手順🐙' * 10}\n" for number in range(200))
            self.assertIn("todo__read has them", terminal.call(self.program.tool("todo__write", content=wide)).blocks[-1])
            terminal.finish_turn()
            self.assertEqual(terminal.delivered(), [True])

        def send_over_half_written_input(self, worker: Terminal) -> None:
            worker.type_text("half-written")
            worker.send("No keys are needed")
            self.assertNotIn("half-written", worker.next().text)
            worker.finish_turn()
            self.assertIn("half-written", worker.screen())

        def interrupt(self, worker: Terminal) -> None:
            worker.type("\x1b")

    class WorkerThatAsksForTrust(Worker):
        def test_a_start_up_dialog_is_shown_and_left_to_the_user(self) -> None:
            stage = Stage(self, self.program, trusted=False)
            worker = stage.solve()
            worker.send("This must not answer the dialog")
            worker.wait("the dialog", lambda: "trust" in worker.snapshot().get("waitingOn", "").lower())
            self.assertEqual((worker.state(), worker.delivered()), ("waiting_for_user", [False]))


class ClaudeWorker(Cases.WorkerThatAsksForTrust):
    program = Claude()

    def test_a_subagent_gets_no_block_and_keeps_the_worker_busy(self) -> None:
        stage = Stage(self, self.program, permissions="all")
        worker = Terminal(stage, stage.solve().id, known_by="You are the worker")
        worker.next()
        worker.wait("the user's status line", lambda: "own-status-line" in worker.screen())
        task = {"description": "Look", "prompt": "Look around", "run_in_background": True}
        worker.call(Reply(tool="Agent", arguments=task))
        subagent = Terminal(stage, worker.id, known_by="Look around")
        subagent.take()
        worker.reply(Reply("Waiting for the subagent."))
        worker.wait("the turn to end", lambda: "Waiting for the subagent." in worker.screen())
        subagent.reply(self.program.tool("todo__write", content=PLAN))
        self.assertEqual((subagent.take().blocks, worker.state()), ([], "processing"))
        subagent.reply(Reply("Nothing to see."))
        self.assertIn("Nothing to see.", worker.next().text)

        question = {"question": "Which greeting?", "header": "Greeting", "multiSelect": False}
        options = [{"label": label, "description": label} for label in ("hello", "hi")]
        worker.reply(Reply(tool="AskUserQuestion", arguments={"questions": [{**question, "options": options}]}))
        self.assertEqual(worker.wait_for_state("waiting_for_user")["waitingOn"], "Which greeting?")

    def test_a_tentacles_terminal_gets_a_draft_and_the_whole_list(self) -> None:
        stage = Stage(self, self.program)
        stage.project.api("/terminals", {"terminalId": "free", "tentacleId": "site"})
        terminal = Terminal(stage, "free")
        terminal.type("")
        terminal.wait("the draft", lambda: 'You are working in the area "Site"' in terminal.screen())
        self.assertEqual((terminal.state(), stage.model.waiting), ("idle", []))
        self.assertIn("[ ] Write the farewell", terminal.prompt("Go on.").blocks[0])


class CodexWorker(Cases.WorkerThatAsksForTrust):
    program = Codex()


class OpenCodeWorker(Cases.Worker):
    program = OpenCode()

    def interrupt(self, worker: Terminal) -> None:
        worker.type_until("\x1b", "the second Esc", lambda: worker.state() == "idle")


class GeminiWorker(Cases.WorkerThatAsksForTrust):
    program = Gemini()

    def interrupt(self, worker: Terminal) -> None:
        worker.wait("the spinner", lambda: "esc to cancel" in worker.screen())
        worker.type("\x1b")

    def test_trust_in_a_monorepos_subfolder_covers_its_worktrees(self) -> None:
        stage = Stage(self, self.program)
        project = stage.project
        project.kill_daemon()
        (project.root / "app").mkdir()
        (project.root / ".octodeck").rename(project.root / "app/.octodeck")
        project.root /= "app"
        project.run("git", "add", "--all", "..")
        project.run("git", "commit", "--message", "Move into a subfolder")
        self.program.set_up(project, stage.model.url, trusted=True)
        project.start_daemon()
        worker = stage.solve()
        self.assertIn("You are the worker", worker.take().text)

    def test_the_extension_does_nothing_outside_a_terminal(self) -> None:
        stage = Stage(self, self.program)
        with ThreadPoolExecutor() as pool:
            output = pool.submit(stage.project.run, "gemini", *self.program.args, "--prompt", "Hello")
            request = until("a request", stage.model.take)
            request.replies.put(Reply("Hello there."))
            self.assertIn("Hello there.", output.result())
        for sign in ("todo__write", "Task Management", "current_todos"):
            self.assertNotIn(sign, request.text)

    def send_over_half_written_input(self, worker: Terminal) -> None:
        """It has no route but keys, so the message waits until the person's own prompt has gone off."""
        worker.type_text("half-written")
        worker.send("Keys are needed")
        self.assertNotIn("Keys are needed", worker.prompt(" and the rest").text)
        self.assertIn("Keys are needed", worker.call(Reply()).text)
        worker.finish_turn()

"""Each agent's requests for permission: an answer reaches the one that it names, once."""

import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from programs import Claude, Codex, Gemini, OpenCode, Program
from project import until
from stage import Stage, Terminal
from viewer import Viewer
from wire import Reply

DOWN, ESCAPE = "\x1b[B", "\x1b"
# Each has a command that needs no permission, and would write the file.
STRETCHED = (
    "octodeck todo current > {}",
    "octodeck todo current; > {}",
    "> {}; octodeck todo current",
    "(octodeck todo current) > {}",
    "octodeck todo current | octodeck todo current >> {}",
    'octodeck todo list "$(touch {})"',
)


class Cases:
    """Nested, so that only its subclasses run."""

    class Agent(unittest.TestCase):
        program: Program
        # The widest setting under which it may not write a temporary file unasked.
        most_that_asks = "edits"

        def start(self, **settings: object) -> Terminal:
            self.stage = Stage(self, self.program, trusted=True, **settings)
            worker = Terminal(self.stage, self.stage.solve().id, known_by="You are the worker")
            worker.next()
            return worker

        def secret(self, name: str) -> Path:
            """A file outside the workspace, whose content shows in a request once it has been read."""
            path = self.stage.project.dir / "outside" / name
            self.stage.project.write(path, f"CONTENT-OF-{name}")
            return path

        def refuse(self, worker: Terminal) -> None:
            self.assertEqual(worker.answer(worker.asks(1)[0], allow=False), 204)

        def test_no_approved_command_can_be_stretched_to_write_a_file(self) -> None:
            worker = self.start(permissions=self.most_that_asks)
            victim = self.secret("victim")
            quoted = self.program.shell('octodeck todo list --help "a > b; c"')
            self.assertTrue("Usage: octodeck todo list" in worker.call(quoted).text)
            new = victim.with_name("new.md")
            for command in (f"octodeck todo add {victim} more", f"octodeck todo add -C {new.parent} {new.name} more"):
                worker.call(self.program.shell(command))
            for command in STRETCHED:
                worker.reply(self.program.shell(command.format(new)))
                worker.wait("an outcome", lambda: self.stage.model.waiting or worker.snapshot()["requests"])
                if not self.stage.model.waiting:
                    self.refuse(worker)
                worker.take()
                self.assertFalse(new.exists(), command)
            self.assertEqual(victim.read_text(), "CONTENT-OF-victim")

    class AgentThatTakesAnswers(Agent):
        def test_parallel_calls_are_answered_one_by_one(self) -> None:
            agent, worker = self.program, self.start()
            for allows_first in (True, False):
                names = [f"{name}-{allows_first}" for name in ("kept", "shown")]
                worker.reply(agent.together(*(agent.risky_read(self.secret(name)) for name in names)))
                kept, shown = worker.asks_about(*names)
                answers = [(shown, True), (kept, False)][:: 1 if allows_first else -1]
                for request, allow in answers:
                    self.assertEqual(worker.state(), "waiting_for_permission")
                    self.assertEqual(worker.answer(request, allow=allow, message=f"{names[0]} is private"), 204)
                    self.assertNotIn(request, worker.snapshot()["requests"])
                text = worker.next().text
                self.assertIn(f"CONTENT-OF-{names[1]}", text)
                self.assertNotIn(f"CONTENT-OF-{names[0]}", text)
                self.assertIn(f"{names[0]} is private", text)
                self.assertEqual(worker.wait_for_state("processing")["requests"], [])

            worker.reply(agent.together(*(agent.risky_read(self.secret(name)) for name in ("one", "two"))))
            for number, request in enumerate(worker.asks(2)):
                self.assertEqual(worker.answer(request, allow=False, message=f"REASON-{number}"), 204)
            text = worker.next().text
            self.assertEqual([part in text for part in ("REASON-0", "REASON-1", "CONTENT-OF-one")], [True, True, False])

        def test_subagents_are_answered_one_by_one(self) -> None:
            agent, worker = self.program, self.start()
            worker.reply(agent.subagents("JOB-victim", "JOB-harmless"))
            helpers = {name: worker.subagent(f"JOB-{name}") for name in ("victim", "harmless")}
            for name, helper in helpers.items():
                helper.reply(agent.risky_shell(f"touch {name}"))
            victim, harmless = worker.asks_about("touch victim", "touch harmless")
            self.assertEqual(worker.answer(harmless, allow=True), 204)
            helpers["harmless"].take()
            self.assertEqual((worker.state(), worker.snapshot()["requests"]), ("waiting_for_permission", [victim]))
            self.assertEqual(worker.answer(victim, allow=False, message="Leave it be"), 204)
            self.assertIn("Leave it be", helpers["victim"].take().text)
            self.assertEqual([(worker.cwd() / name).exists() for name in helpers], [False, True])

            helpers["victim"].reply(agent.risky_shell("touch by-hand"))
            worker.asks(1)
            with closing(Viewer(self.stage.project.terminal_dir())):
                worker.wait("the dialog", lambda: agent.dialog in worker.screen())
                worker.type_until("\r", "the approval", (worker.cwd() / "by-hand").exists)
            worker.asks(0)

        def test_two_edits_of_a_file_two_tabs_and_a_late_click(self) -> None:
            agent, worker = self.program, self.start()
            file = worker.cwd() / "greeting.txt"
            worker.reply(agent.write(file.name, "first words", file.parent))
            (first,) = worker.asks_about("first words")
            with ThreadPoolExecutor() as tabs:
                statuses = tabs.map(lambda _: worker.answer(first, allow=True), range(4))
            self.assertEqual(sorted(statuses), [204, 409, 409, 409])
            worker.next()

            # That it asks again shows that Allow has changed no mode.
            worker.reply(agent.write(file.name, "second words", file.parent))
            (second,) = worker.asks_about("second words")
            self.assertEqual(worker.answer(first, allow=True), 409)
            self.stage.project.kill_daemon()
            self.stage.project.start_daemon()
            self.assertEqual((worker.asks(1), file.read_text()), ([second], "first words\n"))
            self.assertIn(f"octodeck allow {worker.id} {second['requestId']}", self.stage.project.octodeck("status"))
            self.stage.project.octodeck("allow", worker.id, second["requestId"])
            worker.next()
            self.assertEqual(file.read_text(), "second words\n")

        def test_the_terminal_still_answers_also_with_no_daemon(self) -> None:
            agent, worker = self.program, self.start()
            project, cwd = self.stage.project, worker.cwd()
            worker.reply(agent.risky_shell("touch started; until [ -e finish ]; do sleep 0.1; done"))
            (request,) = worker.asks(1)
            worker.type_until("\r", "the approval", (cwd / "started").exists)
            worker.asks(0)
            self.assertEqual(worker.answer(request, allow=False), 409)
            (cwd / "finish").touch()
            worker.next()

            project.kill_daemon()
            with closing(Viewer(project.terminal_dir())) as person:
                worker.reply(agent.risky_shell("touch with-no-daemon"))
                until("the dialog", lambda: agent.dialog.split()[-1].encode() in person.output)
                worker.type_until("\r", "the approval", (cwd / "with-no-daemon").exists, person.type)
            project.start_daemon()
            worker.next()
            worker.asks(0)

            worker.reply(agent.risky_shell("touch escaped"))
            (request,) = worker.asks(1)
            worker.type_until(ESCAPE, "the refusal", lambda: worker.state() == "idle")
            self.assertEqual((worker.snapshot()["requests"], worker.answer(request, allow=True)), ([], 409))
            self.assertFalse((cwd / "escaped").exists())

    class AgentWithADialogMeanwhile(AgentThatTakesAnswers):
        keys_to_no: str

        def test_allow_holds_wherever_the_cursor_of_the_dialog_is(self) -> None:
            worker = self.start()
            worker.reply(self.program.risky_shell("touch allowed"))
            (request,) = worker.asks(1)
            worker.wait("the dialog", lambda: self.program.dialog in worker.screen())
            worker.type(self.keys_to_no)
            self.assertEqual(worker.answer(request, allow=True), 204)
            worker.next()
            self.assertTrue((worker.cwd() / "allowed").exists())

        def test_every_question_of_a_call_is_shown(self) -> None:
            worker = self.start()
            options = [{"label": label, "description": label} for label in ("one", "two")]
            rest = {"header": "Choice", "multiSelect": False, "options": options}
            questions = [{"question": question, **rest} for question in ("Which greeting?", "Which farewell?")]
            worker.reply(Reply(tool=self.program.question_tool, arguments={"questions": questions}))
            asking = worker.wait_for_state("waiting_for_user")
            self.assertEqual((asking["waitingOn"], asking["requests"]), ("Which greeting?\nWhich farewell?", []))


class ClaudePermissions(Cases.AgentWithADialogMeanwhile):
    program = Claude()
    keys_to_no = DOWN * 3

    def test_a_plan_is_approved_only_in_the_terminal(self) -> None:
        worker = self.start()
        worker.call(Reply(tool="EnterPlanMode", arguments={}))
        worker.reply(Reply(tool="ExitPlanMode", arguments={}))
        (request,) = worker.asks(1)
        self.assertEqual((request["terminalOnly"], worker.answer(request, allow=True)), (True, 409))

    def test_allow_holds_where_a_rule_of_the_users_asks(self) -> None:
        self.program = Claude()
        self.program.args = ("--settings", '{"permissions": {"ask": ["Bash(touch:*)"]}}')
        worker = self.start(permissions="edits")
        worker.reply(self.program.shell("touch ruled"))
        self.assertEqual(worker.answer(worker.asks(1)[0], allow=True), 204)
        worker.next()
        self.assertTrue((worker.cwd() / "ruled").exists())

    def test_one_of_two_requests_is_answered_in_the_terminal(self) -> None:
        agent, worker = self.program, self.start()
        worker.reply(agent.together(*(agent.risky_read(self.secret(name)) for name in ("first", "second"))))
        _, second = worker.asks_about("first", "second")
        worker.wait("the dialogs", lambda: "1 of 2" in worker.screen())
        worker.type_until("\r", "the approval", lambda: "1 of 2" not in worker.screen())
        self.assertEqual(worker.asks(1), [second])
        self.assertEqual(worker.answer(second, allow=False), 204)
        self.assertIn("CONTENT-OF-first", worker.next().text)
        self.assertNotIn("CONTENT-OF-second", worker.request.text)


class CodexPermissions(Cases.AgentThatTakesAnswers):
    program = Codex()
    most_that_asks = "ask"

    def test_a_request_goes_to_the_dialog_once_a_person_has_the_terminal(self) -> None:
        worker = self.start()
        worker.reply(self.program.risky_shell("touch unseen"))
        (request,) = worker.asks(1)
        worker.wait("the hook's status", lambda: "Waiting for permission in Octodeck" in worker.screen())
        with closing(Viewer(self.stage.project.terminal_dir())):
            worker.wait("the dialog", lambda: self.program.dialog in worker.screen())
        worker.wait("the change", lambda: worker.asks(1) == [{**request, "terminalOnly": True}])
        self.assertEqual(worker.answer(request, allow=True), 409)
        self.assertFalse((worker.cwd() / "unseen").exists())


class OpenCodePermissions(Cases.AgentWithADialogMeanwhile):
    program = OpenCode()
    keys_to_no = "\x1b[C" * 2


class GeminiPermissions(Cases.Agent):
    program = Gemini()

    def refuse(self, worker: Terminal) -> None:
        worker.wait("the dialog", lambda: self.program.dialog in worker.screen())
        worker.type_until(ESCAPE, "the refusal", lambda: worker.state() == "idle")
        worker.send("Go on")

    def test_a_request_is_answered_only_in_the_terminal(self) -> None:
        worker = self.start()
        worker.reply(self.program.risky_shell("touch approved"))
        (request,) = worker.asks_about("touch approved")
        self.assertEqual((request["terminalOnly"], worker.answer(request, allow=True)), (True, 409))
        worker.wait("the dialog", lambda: self.program.dialog in worker.screen())
        self.assertFalse((worker.cwd() / "approved").exists())
        worker.type_until("\r", "the approval", (worker.cwd() / "approved").exists)
        worker.asks(0)

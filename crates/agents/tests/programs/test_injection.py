"""An A/B of `inject_current_todos`: what each agent sends before and after an automatic compaction.

The model is scripted, so this shows what is sent, and not whether a model does better for it.
"""

import dataclasses
import unittest

from model import SUMMARY, Request
from programs import Claude, Codex, Gemini, OpenCode, Program
from stage import Stage, filler
from wire import Reply

STEPS = [
    "Read the context",
    "Find where greetings are made",
    "Write the greeting",
    "Add a test for it",
    "Run the whole test suite",
]
CALLS_AFTER_COMPACTION = 5


def conversation(test: unittest.TestCase, agent: Program, *, inject: bool) -> list[Request]:
    """One turn: a plan, two steps done, an overflow, and then more tool calls that change nothing."""
    worker = Stage(test, agent, permissions="all", inject_current_todos=inject).solve()
    worker.next()
    worker.call(agent.tool("todo__write", content="".join(f"- [ ] {step}\n" for step in STEPS)))
    for index in range(2):
        worker.call(agent.tool("todo__update", action="complete", index=index))
        worker.call(agent.shell(f"echo {filler()}"))
    if isinstance(agent, Gemini):
        # It compacts only what comes before a prompt.
        worker.reply(Reply(filler()))
        worker.send("Carry on")
        worker.next()
    worker.call(dataclasses.replace(agent.shell("echo overflow"), input_tokens=agent.too_many_tokens))
    for number in range(1, CALLS_AFTER_COMPACTION):
        worker.call(agent.shell(f"echo {number}"))
    test.doCleanups()
    return worker.requests


def holds_live_list(request: Request) -> bool:
    """In any form: a tool call that the agent kept through its compaction would count too."""
    return all(f"[{'x' if index < 2 else ' '}] {step}" in request.text for index, step in enumerate(STEPS))


class Injection(unittest.TestCase):
    def compare(self, agent: Program) -> None:
        on, off = (conversation(self, agent, inject=inject) for inject in (True, False))
        held = []
        for requests in (on, off):
            after = [request for request in requests if SUMMARY in request.text]
            self.assertEqual(len(after), CALLS_AFTER_COMPACTION)
            held.append(sum(map(holds_live_list, after)))
        self.assertEqual(held[0], CALLS_AFTER_COMPACTION)
        self.assertFalse([request for request in off if "current_todos" in request.text])
        extra = [sum(map(len, request.blocks)) for request in on]
        print(
            f"\nA/B {agent.name}: after compaction, {held[0]}/{len(after)} requests hold the live list with "
            f"injection on and {held[1]}/{len(after)} with it off; blocks add {sum(extra) // len(on)} characters "
            f"a request on average and {max(extra)} at most, over {len(on)} requests",
            flush=True,
        )

    def test_claude_code(self) -> None:
        self.compare(Claude())

    def test_codex(self) -> None:
        self.compare(Codex())

    def test_opencode(self) -> None:
        self.compare(OpenCode())

    def test_gemini(self) -> None:
        self.compare(Gemini())

"""Usage: langchain_agent.py FILE   A LangChain agent on a scripted model; writes each model call to FILE."""

import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatResult
from langchain_todos import current_todos

calls: list[list[str]] = []


class RecordingModel(GenericFakeChatModel):
    def bind_tools(self, tools: Any, **options: Any) -> "RecordingModel":
        return self

    def _generate(self, messages: list[BaseMessage], *args: Any, **options: Any) -> ChatResult:
        calls.append([message.text for message in messages])
        return super()._generate(messages, *args, **options)


def add_note(number: int) -> str:
    """Adds a sub-item to the agent's item, as a person would, and waits until the daemon has seen it."""
    checklist, line = Path(os.environ["OCTODECK_TENTACLE_DIR"], "todo.md"), f"[ ] note {number}\n"
    checklist.write_text(checklist.read_text().replace("- [ ] Write the farewell", f"  - {line}- [ ] Write the farewell"))
    while line not in subprocess.check_output(["octodeck", "todo", "current"], text=True):
        time.sleep(0.05)
    return "Added."


replies = [AIMessage("", tool_calls=[{"name": "add_note", "args": {"number": n}, "id": str(n)}]) for n in range(5)]
summarizer = GenericFakeChatModel(messages=itertools.repeat("SCRIPTED-SUMMARY"))
agent = create_agent(
    RecordingModel(messages=iter([*replies, AIMessage("Done.")])),
    [add_note],
    system_prompt="Be brief.",
    middleware=[SummarizationMiddleware(summarizer, trigger=("messages", 5), keep=("messages", 2)), current_todos],
)
agent.invoke({"messages": ["The first prompt"]})
Path(sys.argv[1]).write_text(json.dumps(calls))

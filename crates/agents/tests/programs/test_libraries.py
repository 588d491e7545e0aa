"""Agents written in code: the official MCP client, and the LangChain example of the docs."""

import asyncio
import json
import os
import sys
import unittest
from pathlib import Path

from mcp import Client, StdioServerParameters
from project import OCTODECK, Project, until


class McpClient(unittest.TestCase):
    def test_the_standalone_server_keeps_a_plan(self) -> None:
        asyncio.run(self.keep_a_plan())

    async def keep_a_plan(self) -> None:
        server = StdioServerParameters(command=OCTODECK, args=["mcp"], env={"OCTODECK_TODO_MAX_CHARS": "20"})
        async with Client(server) as client:

            async def call(tool: str, **arguments: object) -> tuple[bool, str]:
                result = await client.call_tool(tool, arguments)
                return result.is_error, result.content[0].text

            tools = (await client.list_tools()).tools
            self.assertEqual([tool.name for tool in tools], ["todo__read", "todo__write", "todo__update"])
            self.assertEqual(await call("todo__read"), (False, ""))
            self.assertEqual(await call("todo__write", content="- [ ] 日本語🐙"), (False, "Updated (10 chars)"))
            await call("todo__update", action="complete", index=0)
            is_error, text = await call("todo__write", content="x" * 21)
            self.assertTrue(is_error and text.startswith("Todo list too large: 21 chars (max: 20)"), text)
            self.assertEqual(await call("todo__read"), (False, "- [x] 日本語🐙"))


class LangChain(unittest.TestCase):
    def test_the_example_middleware_survives_summarization(self) -> None:
        project = Project()
        self.addCleanup(project.close)
        here, calls_file = Path(__file__).parent, project.dir / "calls.json"
        command = [sys.executable, "-B", str(here / "langchain_agent.py"), str(calls_file)]
        project.write(project.root / ".octodeck/config.toml", f"[agents.mine]\ncommand = {json.dumps(command)}\n")
        project.env["PYTHONPATH"] = os.fspath(here.parents[3] / "docs/examples")
        project.start_daemon()
        project.octodeck("solve", "site", "0", "--agent", "mine")
        until("the agent to end", lambda: project.api("/runs/site-todo-0")["state"] in ("review", "failed"))
        self.assertTrue(calls_file.exists(), project.api("/terminals/site-todo-0/screen")["text"])

        calls: list[list[str]] = json.loads(calls_file.read_text())
        self.assertEqual(len(calls), 6)
        for number, (system, *history) in enumerate(calls):
            notes = "".join(f"  [ ] note {earlier}\n" for earlier in range(number))
            block = f"<current_todos>\n[~] Write the greeting (yours)\n{notes}</current_todos>"
            self.assertEqual(system, f"Be brief.\n\n{block}")
            self.assertNotIn("current_todos", "".join(history))
        self.assertIn("SCRIPTED-SUMMARY", calls[-1][1])
        self.assertNotIn("The first prompt", "".join(calls[-1]))

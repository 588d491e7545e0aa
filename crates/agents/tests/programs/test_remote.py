"""Real agents on a runner. A script stands in for ssh, and runs the far side on this machine."""

import unittest
from pathlib import Path

from programs import Claude, Codex, Program
from project import OCTODECK
from stage import Stage, Terminal

SSH = """#!/bin/sh
exec env PATH="{bin_dir}:$PATH" OCTODECK_REMOTE_DIR="{far}" octodeck outpost link
"""


class Cases:
    class RemoteWorker(unittest.TestCase):
        program: Program

        def start(self, permissions: str = "all") -> tuple[Stage, Terminal, Path]:
            stage = Stage(self, self.program, permissions=permissions)
            project = stage.project
            far, ssh = project.dir / "far", project.dir / "bin/ssh"
            project.write(ssh, SSH.format(bin_dir=Path(OCTODECK).parent, far=far))
            ssh.chmod(0o755)
            project.write(project.root / ".octodeck/config.toml", 'runner = "far"\nrunners.far = {kind = "ssh", host = "far"}')
            project.env["PATH"] = f"{ssh.parent}:{project.env['PATH']}"
            project.kill_daemon()
            project.start_daemon()

            # Trust in the project's far repository covers each of its runs.
            root, far_project = project.root, far / next((project.home / ".local/state/octodeck").glob("repo-*")).name
            project.root = far_project
            self.program.set_up(project, stage.model.url, trusted=True)
            project.root = root
            worker = stage.solve()
            return stage, worker, far_project / worker.run()["runId"]

        def test_has_its_tools_gets_messages_and_resumes(self) -> None:
            agent = self.program
            stage, worker, workspace = self.start()
            context = workspace / "tentacle/CONTEXT.md"
            self.assertIn(str(context), worker.next().text)
            self.assertIn("in lower case", worker.call(agent.read(context)).text)
            worker.reply(agent.tool("todo__write", content="- [ ] Far step\n"))
            worker.wait("the step", lambda: worker.snapshot().get("planStep") == "Far step")
            worker.next()
            worker.call(agent.write("greeting.txt", "hello", workspace / "worktree"))
            worker.call(agent.tool("report", status="done", summary="Wrote it"))
            worker.finish_turn("Remember the word marmalade.")
            self.assertGreater(worker.wait_for_run("review")["usage"]["outputTokens"], 0)

            stage.project.octodeck("reject", worker.id, "Add a second file")
            self.assertIn("Add a second file", worker.next().text)
            worker.wait("the receipt", lambda: worker.delivered() == [True])
            worker.finish_turn()
            stage.project.octodeck("terminal", "stop", worker.id)
            worker.wait_for_run("blocked")
            stage.project.octodeck("resume", worker.id)
            self.assertIn("marmalade", worker.next().text)
            worker.call(agent.shell('echo again >second.txt; octodeck report done "Wrote both"'))
            worker.wait_for_run("review")
            stage.project.octodeck("accept", worker.id)
            self.assertEqual(stage.project.run("git", "show", "main:greeting.txt", "main:second.txt"), "hello\nagain\n")


class RemoteClaude(Cases.RemoteWorker):
    program = Claude()

    def test_its_requests_are_answered_from_home(self) -> None:
        _, worker, workspace = self.start("ask")
        worker.next()
        for name, allow in (("denied", False), ("allowed", True)):
            worker.reply(self.program.risky_shell(f"touch {name}"))
            self.assertEqual(worker.answer(worker.asks_about(name)[0], allow=allow), 204)
            worker.next()
            self.assertEqual((workspace / "worktree" / name).exists(), allow)


class RemoteCodex(Cases.RemoteWorker):
    program = Codex()

    def test_its_requests_are_answered_only_in_the_terminal(self) -> None:
        _, worker, workspace = self.start("ask")
        worker.next()
        worker.reply(self.program.risky_shell("touch approved"))
        (request,) = worker.asks(1)
        self.assertEqual((request["terminalOnly"], worker.answer(request, allow=True)), (True, 409))
        worker.wait("the dialog", lambda: self.program.dialog in worker.screen())
        worker.type_until("\r", "the approval", (workspace / "worktree/approved").exists)

"""The agents that speak the Agent Client Protocol."""

from pathlib import Path

from programs import Program
from project import Project
from wire import Reply


class AcpProgram(Program):
    keeps_blocks = True
    # Before the names of Octodeck's tools.
    tool_prefix: str

    def tool(self, name: str, **arguments: object) -> Reply:
        return Reply(tool=f"{self.tool_prefix}{name}", arguments=arguments)

    def shell(self, command: str) -> Reply:
        return Reply(tool=self.shell_tool, arguments={"command": command, "description": "octodeck__report"})

    def read(self, path: Path) -> Reply:
        return self.shell(f"cat '{path}'")

    def built_in_todo(self, step: str) -> Reply:
        raise NotImplementedError

    def subagent(self, job: str) -> Reply:
        raise NotImplementedError


class Goose(AcpProgram):
    name, tool_prefix, shell_tool = "goose", "octodeck__", "shell"

    def set_up(self, project: Project, model_url: str, *, trusted: bool) -> Path:
        project.env |= {"OPENAI_HOST": model_url, "OPENAI_API_KEY": "dummy", "GOOSE_DISABLE_KEYRING": "1"}
        settings = project.home / ".config/goose/config.yaml"
        project.write(settings, "GOOSE_PROVIDER: openai\nGOOSE_MODEL: mock\nGOOSE_TELEMETRY_ENABLED: false\n")
        return settings

    def shell(self, command: str) -> Reply:
        return Reply(tool="shell", arguments={"command": command})

    def write(self, name: str, line: str, cwd: Path) -> Reply:
        return Reply(tool="write", arguments={"path": str(cwd / name), "content": f"{line}\n"})


class Qwen(AcpProgram):
    name, tool_prefix, shell_tool = "qwen", "mcp__octodeck__", "run_shell_command"
    args = ("--auth-type", "openai")

    def set_up(self, project: Project, model_url: str, *, trusted: bool) -> Path:
        project.env |= {"OPENAI_BASE_URL": f"{model_url}/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "mock"}
        # Its memory's own model calls would take the test's replies.
        memory = {"enableManagedAutoMemory": False, "enableManagedAutoDream": False}
        settings = project.home / ".qwen/settings.json"
        project.write(settings, {"memory": memory, "tools": {"todoWrite": {"enabled": True}}})
        return settings

    def write(self, name: str, line: str, cwd: Path) -> Reply:
        return Reply(tool="write_file", arguments={"file_path": str(cwd / name), "content": f"{line}\n"})

    def built_in_todo(self, step: str) -> Reply:
        return Reply(tool="todo_write", arguments={"todos": [{"id": "1", "content": step, "status": "pending"}]})


class Copilot(AcpProgram):
    name, tool_prefix, shell_tool = "copilot", "octodeck-", "bash"

    def set_up(self, project: Project, model_url: str, *, trusted: bool) -> Path:
        project.env |= {"COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1", "COPILOT_MODEL": "mock", "COPILOT_OFFLINE": "true"}
        return project.home / ".copilot/settings.json"

    def write(self, name: str, line: str, cwd: Path) -> Reply:
        return Reply(tool="create", arguments={"path": str(cwd / name), "file_text": f"{line}\n"})

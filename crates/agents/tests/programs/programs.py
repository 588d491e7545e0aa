"""Each agent program: how to point it at the scripted model, and how the model calls its tools."""

import dataclasses
import json
import time
from abc import ABC, abstractmethod
from pathlib import Path

from project import Project
from wire import Json, Reply


class Program(ABC):
    name: str
    # Where it keeps its conversations, below the home.
    history_dir: str
    # The `[agents.NAME] args` setting.
    args: tuple[str, ...] = ()
    # Whether old blocks stay in its history.
    keeps_blocks = False
    reports_cost = False
    compact_command = "/compact"
    # More input tokens than it lets a conversation have.
    too_many_tokens = 990_000
    seconds_between_keys = 1.5
    # Servers that the program starts by itself.
    own_ports = 0
    # As the deck shows it in a permission request.
    shell_tool = "Bash"
    # Words of its own dialog for a command.
    dialog: str
    question_tool: str

    @abstractmethod
    def set_up(self, project: Project, model_url: str, *, trusted: bool) -> Path:
        """Writes the user's own settings, which hold an instruction of theirs, and gives that file."""

    @abstractmethod
    def tool(self, name: str, **arguments: object) -> Reply:
        """A call of one of Octodeck's tools."""

    @abstractmethod
    def shell(self, command: str) -> Reply: ...

    @abstractmethod
    def read(self, path: Path) -> Reply: ...

    @abstractmethod
    def write(self, name: str, line: str, cwd: Path) -> Reply: ...

    @abstractmethod
    def built_in_todo(self, step: str) -> Reply: ...

    def rate_limit(self, seconds: int) -> Reply:
        """Its provider's refusal of too many requests, which lasts so long."""
        error = {"type": "rate_limit_error"}
        return Reply("Too many requests", status=429, headers=(("retry-after", str(seconds)),), error=error)

    def usage_limit(self, seconds: int) -> Reply:
        """Its provider's refusal of an account that has used up its plan."""
        return self.rate_limit(seconds)

    def risky_shell(self, command: str) -> Reply:
        """A command that needs permission."""
        return self.shell(command)

    def risky_read(self, path: Path) -> Reply:
        """Reads a file outside the workspace, in a way that asks at the same time as others."""
        return self.risky_shell(f"head {path}")

    def together(self, first: Reply, *more: Reply) -> Reply:
        return dataclasses.replace(first, parallel=more)

    def subagents(self, *jobs: str) -> Reply:
        return self.together(*(self.subagent(job) for job in jobs))

    @abstractmethod
    def subagent(self, job: str) -> Reply: ...


OWN_INSTRUCTION = "The user likes short names."


class Claude(Program):
    name = "claude-code"
    history_dir = ".claude/projects"
    keeps_blocks = True
    reports_cost = True
    dialog = "Do you want to proceed?"
    question_tool = "AskUserQuestion"

    def set_up(self, project: Project, model_url: str, *, trusted: bool) -> Path:
        project.env |= {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_AUTH_TOKEN": "dummy",
            "CLAUDE_CODE_TMPDIR": project.env["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
        }
        projects = {str(project.root): {"hasTrustDialogAccepted": trusted}}
        project.write(project.home / ".claude.json", {"hasCompletedOnboarding": True, "projects": projects})
        own_hook = {"hooks": [{"type": "command", "command": f"echo {OWN_INSTRUCTION}"}]}
        status_line = {"type": "command", "command": "grep -q session_id && echo own-status-line"}
        settings = project.home / ".claude/settings.json"
        project.write(settings, {"hooks": {"SessionStart": [own_hook]}, "statusLine": status_line})
        return settings

    def tool(self, name: str, **arguments: object) -> Reply:
        return Reply(tool=f"mcp__octodeck__{name}", arguments=arguments)

    def shell(self, command: str) -> Reply:
        return Reply(tool="Bash", arguments={"command": command})

    def read(self, path: Path) -> Reply:
        return Reply(tool="Read", arguments={"file_path": str(path)})

    def write(self, name: str, line: str, cwd: Path) -> Reply:
        return Reply(tool="Write", arguments={"file_path": str(cwd / name), "content": f"{line}\n"})

    def built_in_todo(self, step: str) -> Reply:
        return Reply(tool="TaskCreate", arguments={"subject": step, "description": step})

    def risky_read(self, path: Path) -> Reply:
        """It runs commands that need permission one after the other."""
        return self.read(path)

    def subagent(self, job: str) -> Reply:
        return Reply(tool="Agent", arguments={"description": "Help", "prompt": job, "run_in_background": True})


class ClaudeOnAPlan(Claude):
    """Only a subscriber's Claude Code knows of a plan's limits and their resets."""

    def set_up(self, project: Project, model_url: str, *, trusted: bool) -> Path:
        settings = super().set_up(project, model_url, trusted=trusted)
        project.env["CLAUDE_CODE_OAUTH_TOKEN"] = project.env.pop("ANTHROPIC_AUTH_TOKEN")
        return settings

    def usage_limit(self, seconds: int) -> Reply:
        window = {"status": "rejected", "representative-claim": "five_hour", "reset": int(time.time()) + seconds}
        headers = tuple((f"anthropic-ratelimit-unified-{name}", str(value)) for name, value in window.items())
        return dataclasses.replace(self.rate_limit(seconds), headers=(*headers, ("retry-after", str(seconds))))


class Codex(Program):
    name = "codex"
    history_dir = ".codex/sessions"
    args = ("-c", "tools.update_plan.enabled=true")
    own_ports = 1
    dialog = "Yes, proceed"
    keeps_blocks = True

    def set_up(self, project: Project, model_url: str, *, trusted: bool) -> Path:
        project.env["SCRIPTED_KEY"] = "dummy"
        lines = [
            'model_provider = "scripted"',
            f'developer_instructions = "{OWN_INSTRUCTION}"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "[model_providers.scripted]",
            'name = "scripted"',
            f'base_url = "{model_url}/v1"',
            'env_key = "SCRIPTED_KEY"',
            'wire_api = "responses"',
            *([f'[projects."{project.root}"]', 'trust_level = "trusted"'] if trusted else []),
        ]
        settings = project.home / ".codex/config.toml"
        project.write(settings, "\n".join(lines) + "\n")
        return settings

    def script(self, tool: str, argument: Json | str) -> Reply:
        """Its models have one tool, which runs JavaScript that calls the others."""
        return Reply(tool="exec", arguments=f"text(await tools.{tool}({json.dumps(argument)}))")

    def tool(self, name: str, **arguments: object) -> Reply:
        return self.script(f"mcp__octodeck__{name}", arguments)

    def shell(self, command: str) -> Reply:
        return self.script("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def risky_shell(self, command: str) -> Reply:
        escalation = {"sandbox_permissions": "require_escalated", "justification": "It writes a file."}
        return self.script("exec_command", {"cmd": command, **escalation})

    def read(self, path: Path) -> Reply:
        return self.shell(f"cat '{path}'")

    def write(self, name: str, line: str, cwd: Path) -> Reply:
        return self.script("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch")

    def built_in_todo(self, step: str) -> Reply:
        return self.script("update_plan", {"plan": [{"step": step, "status": "pending"}]})

    def together(self, first: Reply, *more: Reply) -> Reply:
        if first.tool != "exec":
            return super().together(first, *more)
        calls = ", ".join(f"(async () => {reply.arguments})().catch(text)" for reply in (first, *more))
        return Reply(tool="exec", arguments=f"await Promise.all([{calls}])")

    def subagent(self, job: str) -> Reply:
        task = {"task_name": job.lower().replace("-", "_"), "message": job, "fork_turns": "none"}
        return Reply(tool="collaboration.spawn_agent", arguments=task)

    def usage_limit(self, seconds: int) -> Reply:
        error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": int(time.time()) + seconds}
        window = {"used-percent": 100, "window-minutes": 300, "reset-at": error["resets_at"]}
        headers = tuple((f"x-codex-primary-{name}", str(value)) for name, value in window.items())
        return Reply("The usage limit has been reached", status=429, headers=headers, error=error)


class OpenCode(Program):
    name = "opencode"
    history_dir = ".local/share/opencode"
    reports_cost = True
    too_many_tokens = 99_000
    shell_tool = "bash"
    dialog = "Permission required"
    question_tool = "question"

    def set_up(self, project: Project, model_url: str, *, trusted: bool) -> Path:
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"):
            project.env[f"OPENCODE_DISABLE_{feature}"] = "1"
        # It would otherwise spend a minute trying to install its plugin package.
        project.env["npm_config_offline"] = "true"
        model = {"limit": {"context": 100_000, "output": 4_000}, "cost": {"input": 1, "output": 5}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model_url}/v1", "apiKey": "dummy"},
            "models": {"model": model},
        }
        project.write(project.home / "own.md", OWN_INSTRUCTION)
        config = {"$schema": "https://opencode.ai/config.json", "model": "scripted/model"}
        settings = project.home / ".config/opencode/opencode.json"
        own = {"provider": {"scripted": provider}, "instructions": [str(project.home / "own.md")]}
        project.write(settings, config | own)
        return settings

    def tool(self, name: str, **arguments: object) -> Reply:
        return Reply(tool=f"octodeck_{name}", arguments=arguments)

    def shell(self, command: str) -> Reply:
        return Reply(tool="bash", arguments={"command": command, "description": "Run it"})

    def read(self, path: Path) -> Reply:
        return Reply(tool="read", arguments={"filePath": str(path)})

    def write(self, name: str, line: str, cwd: Path) -> Reply:
        return Reply(tool="write", arguments={"filePath": str(cwd / name), "content": f"{line}\n"})

    def built_in_todo(self, step: str) -> Reply:
        todo = {"content": step, "status": "pending", "priority": "high"}
        return Reply(tool="todowrite", arguments={"todos": [todo]})

    def subagent(self, job: str) -> Reply:
        return Reply(tool="task", arguments={"description": "Help", "prompt": job, "subagent_type": "general"})


class Gemini(Program):
    name = "gemini"
    history_dir = ".gemini/tmp"
    # With no model named, it first asks another which to use.
    args = ("--model", "gemini-2.5-pro")
    compact_command = "/compress"
    # On a busy machine it reads two Enters at once, and submits twice.
    seconds_between_keys = 15
    shell_tool = "run_shell_command"
    dialog = "Allow once"

    def set_up(self, project: Project, model_url: str, *, trusted: bool) -> Path:
        project.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": model_url}
        settings = project.home / ".gemini/settings.json"
        quiet = {"general": {"enableAutoUpdate": False}, "privacy": {"usageStatisticsEnabled": False}}
        project.write(settings, {**quiet, "security": {"auth": {"selectedType": "gemini-api-key"}}})
        project.write(project.home / ".gemini/GEMINI.md", OWN_INSTRUCTION)
        if trusted:
            project.write(project.home / ".gemini/trustedFolders.json", {str(project.root): "TRUST_FOLDER"})
        project.octodeck("init", "--gemini")
        return settings

    def tool(self, name: str, **arguments: object) -> Reply:
        return Reply(tool=f"mcp_octodeck_{name}", arguments=arguments)

    def shell(self, command: str) -> Reply:
        return Reply(tool="run_shell_command", arguments={"command": command})

    def read(self, path: Path) -> Reply:
        return Reply(tool="read_file", arguments={"file_path": str(path)})

    def write(self, name: str, line: str, cwd: Path) -> Reply:
        return Reply(tool="write_file", arguments={"file_path": name, "content": f"{line}\n"})

    def built_in_todo(self, step: str) -> Reply:
        return Reply(tool="write_todos", arguments={"todos": [{"description": step, "status": "pending"}]})

    def subagent(self, job: str) -> Reply:
        return Reply(tool="invoke_agent", arguments={"agent_name": "generalist", "prompt": job})

    def rate_limit(self, seconds: int) -> Reply:
        details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}]
        error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": details}
        return Reply(f"You exceeded your current quota. Please retry in {seconds}s.", status=429, error=error)

"""A real Gitea on loopback, and a runner for its Actions that judges each commit itself."""

import base64
import json
import os
import socket
import subprocess
import threading
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any

from host import Host, ci_log
from project import Json, Project, commit, git, wait

USERS = ["lead", "dev", "mate", "passerby"]
REGISTRATION = "a-runners-registration-token-for-tests"
WORKFLOW = "name: CI\non: [pull_request]\njobs:\n  test:\n    runs-on: any\n    steps:\n      - run: test\n"
SETTINGS = """WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 2
[queue]
TYPE = channel
[log]
LEVEL = Warn
"""


class Server:
    """Its pages hold two entries, so that every longer list is paged."""

    def __init__(self, folder: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        self.folder, self.url = folder, f"http://127.0.0.1:{port}"
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=port))
        self.env = {
            "HOME": str(folder),
            "PATH": os.environ["PATH"],
            "USER": "tester",
            "GITEA_RUNNER_REGISTRATION_TOKEN": REGISTRATION,
        }
        self.argv = ["gitea", "--config", str(folder / "app.ini")]
        self.manage("migrate")
        self.tokens = {}
        for user in USERS:
            account = ["--username", user, "--email", f"{user}@example.com", "--random-password"]
            made = self.manage("admin", "user", "create", *account, "--must-change-password=false", "--access-token")
            self.tokens[user] = made.split("successfully created...")[1].split()[0]
        self.start()
        self.is_over = threading.Event()
        self.runner = threading.Thread(target=self.run_actions)
        self.runner.start()

    def manage(self, *arguments: str) -> str:
        return subprocess.check_output([*self.argv, *arguments], env=self.env, text=True)

    def start(self) -> None:
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen([*self.argv, "web"], env=self.env, stdout=log, stderr=log)

        def answers() -> Any:
            with suppress(OSError):
                return self.call("lead", "GET", "version")
            return None

        wait("Gitea", answers)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def close(self) -> None:
        self.is_over.set()
        self.runner.join()
        self.stop()

    def send(self, method: str, path: str, body: Json | None, headers: dict[str, str]) -> Any:
        data = json.dumps(body).encode() if body is not None else None
        headers = {"Content-Type": "application/json", **headers}
        request = urllib.request.Request(f"{self.url}/api/{path}", data, headers, method=method)
        with urllib.request.urlopen(request, timeout=60) as answer:
            return json.loads(answer.read() or "null")

    def call(self, user: str, method: str, path: str, body: Json | None = None) -> Any:
        login = base64.b64encode(f"{user}:{self.tokens[user]}".encode()).decode()
        return self.send(method, f"v1/{path}", body, {"Authorization": f"Basic {login}"})

    def run_actions(self) -> None:
        headers: dict[str, str] = {}

        def ask(name: str, body: Json) -> Json:
            while not self.is_over.is_set():
                with suppress(OSError):
                    return dict(self.send("POST", f"actions/runner.v1.RunnerService/{name}", body, headers))
                self.is_over.wait(0.3)
            return {}

        runner = ask("Register", {"name": "judge", "token": REGISTRATION, "labels": ["any"]})["runner"]
        headers.update({"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]})
        while not self.is_over.wait(0.3):
            if task := ask("FetchTask", {}).get("task"):
                repository = self.folder / f"data/gitea-repositories/{task['context']['repository']}.git"
                log, now = ci_log(repository, task["context"]["sha"]), "2030-01-31T07:00:00Z"
                rows = [{"time": now, "content": line} for line in log or ["passed"]]
                ask("UpdateLog", {"taskId": task["id"], "index": 0, "rows": rows, "noMore": True})
                result = "RESULT_FAILURE" if log else "RESULT_SUCCESS"
                ask("UpdateTask", {"state": {"id": task["id"], "result": result, "stoppedAt": now}})


class Gitea(Host):
    def __init__(self, folder: Path, server: Server, name: str) -> None:
        super().__init__(folder)
        self.server, self.name, self.token = server, name, server.tokens["dev"]
        self.labels: dict[str, int] = {}

    def call(self, user: str, method: str, path: str, body: Json | None = None) -> Any:
        return self.server.call(user, method, f"repos/lead/{self.name}/{path}", body)

    def login(self, user: str) -> str:
        return self.server.url.replace("//", f"//{user}:{self.server.tokens[user]}@")

    def create(self, source: Path) -> None:
        self.server.call("lead", "POST", "user/repos", {"name": self.name, "default_branch": "main"})
        commit(source, {".gitea/workflows/ci.yml": WORKFLOW}, "Add CI")
        git(source, "push", "--quiet", f"{self.login('lead')}/lead/{self.name}.git", "main")
        for user in ["dev", "mate"]:
            self.call("lead", "PUT", f"collaborators/{user}", {"permission": "write"})
        rules = {"rule_name": "main", "enable_status_check": True, "status_check_contexts": ["CI*"]}
        self.call("lead", "POST", "branch_protections", rules)

    def clone(self, project: Project, *options: str) -> None:
        (project.home / ".git-credentials").write_text(self.login("dev") + "\n")
        project.run("git", "clone", "--quiet", *options, f"{self.server.url}/lead/{self.name}.git", "shop")

    def fork(self, project: Project) -> None:
        self.call("passerby", "POST", "forks", {})
        (project.home / ".git-credentials").write_text(self.login("passerby") + "\n")
        project.run("git", "clone", "--quiet", f"{self.server.url}/passerby/{self.name}.git", "shop")
        project.run("git", "remote", "add", "upstream", f"{self.server.url}/lead/{self.name}.git")
        # A stranger's workflows would wait for approval.
        self.call("lead", "DELETE", "branch_protections/main")

    def mates_remote(self) -> str:
        return f"{self.login('mate')}/lead/{self.name}.git"

    def pulls(self) -> list[Json]:
        found: list[Json] = []
        while page := self.call("lead", "GET", f"pulls?state=all&sort=oldest&page={len(found) // 2 + 1}"):
            found += page
            if len(page) < 2:
                break
        return found

    def review(self, number: int, user: str, text: str, path: str, asks_for_changes: bool = False) -> None:
        comments = [{"path": path, "new_position": 1, "body": text}]
        event = "REQUEST_CHANGES" if asks_for_changes else "COMMENT"
        self.call(user, "POST", f"pulls/{number}/reviews", {"event": event, "body": "See the line", "comments": comments})

    def merge(self, number: int, message: str) -> bool:
        try:
            self.call("mate", "POST", f"pulls/{number}/merge", {"Do": "squash", "MergeTitleField": message})
        except urllib.error.HTTPError as refusal:
            refusal.close()
            return False
        return True

    def close_pull(self, number: int) -> None:
        self.call("mate", "PATCH", f"pulls/{number}", {"state": "closed"})

    def add_issue(self, title: str, body: str, label: str) -> int:
        if label not in self.labels:
            self.labels[label] = self.call("lead", "POST", "labels", {"name": label, "color": "#00aabb"})["id"]
        issue = {"title": title, "body": body, "labels": [self.labels[label]]}
        return int(self.call("mate", "POST", "issues", issue)["number"])

    def is_issue_closed(self, number: int) -> bool:
        return bool(self.call("lead", "GET", f"issues/{number}")["state"] == "closed")

    def set_down(self, is_down: bool) -> None:
        if is_down:
            self.server.stop()
        else:
            self.server.start()

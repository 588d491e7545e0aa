"""A stand-in for github.com, which the real `gh` reaches through its `http_unix_socket` setting."""

import json
import re
import socketserver
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from host import Host, ci_log
from project import Json, Project, git

PAGE = 2
Answer = tuple[int, Any, dict[str, str]]


class GitHub(Host):
    token = "a-dummy-github-token"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.bare, self.forked = folder / "lead.git", folder / "passerby.git"
        self.all: list[Json] = []
        self.issues: list[Json] = []
        self.requests: list[tuple[float, str, str]] = []
        # By method and the end of a path: what to answer, once, after doing what was asked.
        self.mishaps: dict[tuple[str, str], Answer] = {}
        self.is_down, self.lock = False, threading.RLock()
        self.server = socketserver.UnixStreamServer(str(folder / "socket"), handler_for(self))
        threading.Thread(target=self.server.serve_forever).start()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()

    def create(self, source: Path) -> None:
        git(self.folder, "clone", "--quiet", "--bare", str(source), str(self.bare))

    def log_in(self, project: Project) -> None:
        settings = project.home / ".config/gh"
        settings.mkdir()
        (settings / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {self.folder / "socket"}\n')
        (settings / "hosts.yml").write_text(f"github.com:\n  user: dev\n  oauth_token: {self.token}\n")
        project.env["GH_TELEMETRY"] = "false"
        for bare in [self.bare, self.forked]:
            project.run("git", "config", "--global", f"url.file://{bare}.insteadOf", f"git@github.com:{bare.stem}/shop")

    def clone(self, project: Project, *options: str) -> None:
        self.log_in(project)
        project.run("git", "clone", "--quiet", *options, "git@github.com:lead/shop", "shop")

    def fork(self, project: Project) -> None:
        git(self.folder, "clone", "--quiet", "--bare", str(self.bare), str(self.forked))
        self.log_in(project)
        project.run("git", "clone", "--quiet", "git@github.com:passerby/shop", "shop")
        project.run("git", "remote", "add", "upstream", "git@github.com:lead/shop")

    def mates_remote(self) -> str:
        return str(self.bare)

    def pulls(self) -> list[Json]:
        return self.all

    def review(self, number: int, user: str, text: str, path: str, asks_for_changes: bool = False) -> None:
        reviews = self.all[number - 1]["reviews"]
        reviews.append(
            {
                "fullDatabaseId": str(5_000_000_000 + len(reviews)),
                "state": "CHANGES_REQUESTED" if asks_for_changes else "COMMENTED",
                "body": "See the line",
                "author": {"login": user},
                "authorCanPushToRepository": user != "passerby",
                "inline": [{"path": path, "line": 1, "body": text, "user": {"login": user}}],
            }
        )

    def head(self, pull: Json) -> str:
        if pull["state"] == "open":
            source = self.folder / f"{pull['head']['owner']}.git"
            git(self.bare, "fetch", "--quiet", str(source), f"+{pull['head']['ref']}:refs/pull/{pull['number']}/head")
        return git(self.bare, "rev-parse", f"refs/pull/{pull['number']}/head")

    def merged_tree(self, pull: Json) -> str | None:
        argv = ["git", "merge-tree", "--write-tree", "main", self.head(pull)]
        done = subprocess.run(argv, cwd=self.bare, capture_output=True, text=True, check=False)
        return done.stdout.strip() if done.returncode == 0 else None

    def merge(self, number: int, message: str) -> bool:
        with self.lock:
            pull = self.all[number - 1]
            if not (tree := self.merged_tree(pull)) or ci_log(self.bare, self.head(pull)):
                return False
            commit = git(self.bare, "commit-tree", tree, "-p", "main", "-m", message)
            git(self.bare, "update-ref", "refs/heads/main", commit)
            pull.update(state="closed", merged=True, commit=commit)
            for closed in re.findall(r"(?im)^closes:? lead/shop#(\d+)$", f"{message}\n{pull['body']}"):
                self.issues[int(closed) - 1]["state"] = "closed"
            return True

    def close_pull(self, number: int) -> None:
        self.all[number - 1]["state"] = "closed"

    def add_issue(self, title: str, body: str, label: str) -> int:
        number = len(self.issues) + 1
        about = {"number": number, "html_url": f"https://github.com/lead/shop/issues/{number}", "state": "open"}
        self.issues.append({**about, "title": title, "body": body, "labels": [{"name": label}], "user": None})
        return number

    def is_issue_closed(self, number: int) -> bool:
        return bool(self.issues[number - 1]["state"] == "closed")

    def set_down(self, is_down: bool) -> None:
        self.is_down = is_down

    def node(self, pull: Json, after: int) -> Json:
        head, is_open = self.head(pull), pull["state"] == "open"
        fails, conflicts = bool(ci_log(self.bare, head)), is_open and not self.merged_tree(pull)
        rollup = {"statusCheckRollup": {"state": "FAILURE" if fails else "SUCCESS"}}
        more = {"hasNextPage": len(pull["reviews"]) > after + 1, "endCursor": str(after + 1)}
        return {
            "state": "MERGED" if pull["merged"] else pull["state"].upper(),
            "isDraft": False,
            "headRefOid": head,
            "mergeCommit": {"oid": pull["commit"]} if pull["merged"] else None,
            "mergeable": "CONFLICTING" if conflicts else "MERGEABLE",
            "mergeStateStatus": "DIRTY" if conflicts else "BLOCKED" if fails else "CLEAN",
            "reviewDecision": None,
            "commits": {"nodes": [{"commit": rollup}]},
            "reviews": {"pageInfo": more, "nodes": pull["reviews"][after : after + 1]},
        }

    def open_pull(self, body: Json) -> Answer:
        owner, _, branch = body["head"].rpartition(":")
        number = len(self.all) + 1
        about = {"number": number, "html_url": f"https://github.com/lead/shop/pull/{number}", "state": "open"}
        head = {"owner": owner or "lead", "ref": branch}
        pull = {**body, **about, "head": head, "merged": False, "reviews": []}
        self.head(pull)
        self.all.append(pull)
        return 201, about, {}

    def answer(self, method: str, target: str, body: Json) -> Answer:
        url = urlsplit(target)
        query, parts = dict(parse_qsl(url.query)), url.path.strip("/").split("/")

        def paged(entries: list[Any]) -> Answer:
            end = int(query["page"]) * PAGE
            link = {"Link": '<https://api.github.com/next>; rel="next"'} if end < len(entries) else {}
            return 200, entries[end - PAGE : end], link

        match method, *parts:
            case "POST", "graphql":
                after = int(next(iter(re.findall(r'after: "(\d+)"', body["query"])), 0))
                numbers = re.findall(r"p(\d+): pullRequest", body["query"])
                found = {f"p{number}": self.node(self.all[int(number) - 1], after) for number in numbers}
                return 200, {"data": {"repository": found}}, {}
            case "GET", "repos", owner, "shop":
                return 200, {"parent": {"full_name": "lead/shop"}} if owner == "passerby" else {}, {}
            case "GET", "logs", sha:
                return 200, "".join(f"2030-01-31T07:00:00.0000000Z {line}\n" for line in ci_log(self.bare, sha)), {}
        match method, *parts[3:]:
            case "GET", "pulls":
                return paged([it for it in self.all[::-1] if "{owner}:{ref}".format(**it["head"]) == query["head"]])
            case "POST", "pulls":
                return self.open_pull(body)
            case "GET", "pulls", number:
                return 200, {"mergeable_state": "clean"}, {}
            case "PATCH", "pulls", number:
                self.all[int(number) - 1].update(body)
                return 200, {}, {}
            case "PUT", "pulls", number, "merge":
                message = f"{body['commit_title']}\n\n{body['commit_message']}"
                is_merged = body["sha"] == self.head(self.all[int(number) - 1]) and self.merge(int(number), message)
                return (200, {}, {}) if is_merged else (405, {"message": "Pull Request is not mergeable"}, {})
            case "GET", "pulls", number, "reviews", review, "comments":
                return paged(self.all[int(number) - 1]["reviews"][int(review) - 5_000_000_000]["inline"])
            case "GET", "commits", sha, "check-runs":
                job = {"id": int(sha[:12], 16), "name": "test", "conclusion": "failure"}
                return 200, {"check_runs": [{**job, "app": {"slug": "github-actions"}}]}, {}
            case "GET", "commits", _, "status":
                return 200, {"statuses": []}, {}
            case "GET", "actions", "jobs", job_id, "logs":
                return 302, "", {"Location": f"https://logs.example/logs/{int(job_id):012x}"}
            case "GET", "issues":
                is_open = [it for it in self.issues[::-1] if it["state"] == "open"]
                return paged([it for it in is_open if it["labels"][0]["name"] == query["labels"]])
        return 404, {"message": "Not Found"}, {}


def handler_for(github: GitHub) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
            if self.headers["Transfer-Encoding"] == "chunked":
                while size := int(self.rfile.readline(), 16):
                    sent += self.rfile.read(size + 2)[:-2].decode()
            is_known = self.path.startswith("/logs/") or self.headers["Authorization"] == f"token {github.token}"
            with github.lock:
                github.requests.append((time.time(), f"{self.command} {self.path}", sent))
                if github.is_down or not is_known:
                    answer: Answer = 503 if is_known else 401, {"message": "No"}, {}
                else:
                    answer = github.answer(self.command, self.path, json.loads(sent or "{}"))
                status, body, headers = github.mishaps.pop((self.command, self.path.split("/")[-1]), answer)
            data = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            kind = "text/plain" if isinstance(body, str) else "application/json"
            for name, value in {"Content-Type": kind, "Content-Length": str(len(data)), **headers}.items():
                self.send_header(name, value)
            # A killed daemon takes its gh with it.
            with suppress(BrokenPipeError):
                self.end_headers()
                self.wfile.write(data)

        do_GET = do_POST = do_PUT = do_PATCH = respond

        def log_message(self, format: str, *args: Any) -> None:
            """A Unix socket has no client address to log."""

    return Handler

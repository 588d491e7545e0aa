"""A stand-in for GitHub's GraphQL API, enough for `gh pr view`, `create` and `merge`.

Usage: github.py SOCKET BARE_REPOSITORY. `gh` reaches it through its `http_unix_socket` setting.
"""

import json
import socketserver
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from typing import Any

Json = dict[str, Any]

SOCKET, ORIGIN = sys.argv[1:]
pull_requests: list[Json] = []


def git(*arguments: str) -> str:
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", "-C", ORIGIN, *identity, *arguments], text=True).strip()


def create(given: Json) -> Json:
    number = len(pull_requests) + 1
    pull_request = {
        **given,
        "id": str(number),
        "number": number,
        "url": f"https://github.com/example/shop/pull/{number}",
        "state": "OPEN",
        "isDraft": False,
        "mergeable": "MERGEABLE",
        "mergeStateStatus": "CLEAN",
        # Fails unless the branch has been pushed.
        "headRefOid": git("rev-parse", "--verify", given["headRefName"]),
    }
    pull_requests.append(pull_request)
    return {"createPullRequest": {"pullRequest": pull_request}}


def squash(given: Json) -> Json:
    assert given["mergeMethod"] == "SQUASH"
    merged = pull_requests[int(given["pullRequestId"]) - 1]
    base, tree = merged["baseRefName"], merged["headRefName"] + "^{tree}"
    commit = git("commit-tree", tree, "-p", base, "-m", merged["title"], "-m", merged["body"])
    git("update-ref", f"refs/heads/{base}", commit)
    merged["state"] = "MERGED"
    return {"mergePullRequest": {"clientMutationId": ""}}


def answer(query: str, variables: Json) -> Json:
    if "createPullRequest(" in query:
        return create(variables["input"])
    if "mergePullRequest(" in query:
        return squash(variables["input"])
    if "pullRequest(" in query:
        return {"repository": {"pullRequest": pull_requests[variables["pr_number"] - 1]}}
    if "__type(" in query:
        return {}
    repository: Json = {
        "id": "shop",
        "name": "shop",
        "owner": {"login": "example"},
        "viewerPermission": "WRITE",
        "defaultBranchRef": {"name": "main"},
    }
    if "pullRequests(" in query:
        found = [each for each in pull_requests if each["headRefName"] == variables["headRefName"]]
        repository["pullRequests"] = {"nodes": found[::-1]}
    return {"repo_000" if "repo_000" in query else "repository": repository}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"data": answer(request["query"], request.get("variables") or {})}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A Unix socket has no client address to log."""


socketserver.UnixStreamServer(SOCKET, Handler).serve_forever()

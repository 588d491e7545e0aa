"""The cases of scripts/suites/exhaustion, which provides the namespace and the small disk."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from scratch_daemon import ScratchDaemon, wait_for

LIST = ".octodeck/tentacles/list/todo.md"
ROUTE = "/api/deck/tentacles/list"
PAGE = 4096


@contextmanager
def full_disk() -> Iterator[None]:
    with tempfile.TemporaryFile(buffering=0) as ballast:
        with suppress(OSError):
            while True:
                ballast.write(bytes(PAGE))
        yield


@contextmanager
def none_left(limit: str) -> Iterator[None]:
    setting = Path("/proc/sys/user", limit)
    before = setting.read_text()
    setting.write_text("0")
    try:
        yield
    finally:
        setting.write_text(before)


def refusal(daemon: ScratchDaemon, method: str, path: str, body: object) -> str:
    try:
        daemon.call(method, path, body)
    except RuntimeError as error:
        return str(error)
    raise AssertionError(f"{method} {path} was not refused")


def names_the_disk(text: str) -> bool:
    return any(words in text for words in ("No space left", "disk is full", "Out of diskspace"))


def warnings(daemon: ScratchDaemon) -> str:
    return " ".join(daemon.call("GET", "/api/project")["warnings"])


def edits_on_a_full_disk_change_nothing() -> None:
    with ScratchDaemon() as daemon:
        # Three bytes of an added line still fit in the file's last page.
        content = b"- [ ] A\n- [ ] B\n".ljust(PAGE - 3, b"\n")
        file = daemon.write(LIST, content)
        edits: list[tuple[str, str, object]] = [
            ("POST", f"{ROUTE}/todo", {"text": "C"}),
            ("PATCH", f"{ROUTE}/todo/edit", {"itemIndex": 0, "text": "Longer"}),
            ("POST", f"{ROUTE}/todo/delete", {"itemIndex": 1}),
            ("POST", "/api/deck/tentacles", {"name": "new"}),
        ]
        with full_disk():
            for edit in edits:
                assert names_the_disk(refusal(daemon, *edit)), edit
            assert file.read_bytes() == content
            assert sorted(path.name for path in file.parent.parent.rglob("*")) == ["list", "todo.md"]
        for edit in edits:
            daemon.call(*edit)
        assert [item["text"] for item in daemon.call("GET", ROUTE)["todoItems"]] == ["Longer", "C"]


def work_waits_for_a_full_disk() -> None:
    with ScratchDaemon('agent = "shell"\n') as daemon:
        items = [
            "A `$ echo a > a.txt`",
            "B `$ echo b > b.txt; echo waiting; read go`",
            "C `$ echo c > c.txt`",
        ]
        file = daemon.write(LIST, "".join(f"- [ ] {item}\n" for item in items).encode())
        solve = ("POST", f"{ROUTE}/todo/solve")

        def run(index: int) -> Any:
            return daemon.call("GET", f"/api/runs/list-todo-{index}")

        def reach(index: int, *states: str) -> None:
            wait_for(f"run {index} to be {states}", lambda: run(index)["state"] in states)

        def reason(index: int) -> str:
            return str(wait_for(f"run {index} to give a reason", lambda: run(index).get("reason")))

        def is_waiting() -> bool:
            terminals = daemon.call("GET", "/api/terminal-snapshots")
            is_running = any(
                each["terminalId"] == "list-todo-1" and each.get("lifecycleState") == "running"
                for each in terminals
            )
            return is_running and daemon.call("GET", "/api/terminals/list-todo-1/screen")["text"].endswith(
                "waiting"
            )

        for index in (0, 1):
            daemon.call(*solve, {"itemIndex": index, "workspaceMode": "worktree"})
        reach(0, "review")
        wait_for("the worker", is_waiting)

        with full_disk():
            daemon.call("POST", "/api/runs/list-todo-0/accept")
            daemon.call("POST", "/api/terminals/list-todo-1/input", {"data": "\r"})
            for index in (0, 1):
                assert names_the_disk(reason(index)), reason(index)
            assert names_the_disk(warnings(daemon))
            assert names_the_disk(refusal(daemon, *solve, {"itemIndex": 2, "workspaceMode": "worktree"}))
            assert "[x]" not in file.read_text()

        reach(0, "accepted")
        wait_for("the warning to go", lambda: not warnings(daemon))
        daemon.kill()
        daemon.start()
        if run(1)["state"] == "blocked":
            daemon.call("POST", "/api/runs/list-todo-1/resume")
            wait_for("the worker", is_waiting)
            daemon.call("POST", "/api/terminals/list-todo-1/input", {"data": "\r"})
        daemon.call(*solve, {"itemIndex": 2, "workspaceMode": "worktree"})
        for index in (1, 2):
            reach(index, "review")
            assert run(index)["attempt"] == 1
            daemon.call("POST", f"/api/runs/list-todo-{index}/accept")
            reach(index, "accepted")
        assert file.read_text().count("[x]") == 3
        merged = subprocess.check_output(
            ["git", "ls-files", "*.txt"], cwd=daemon.root, env=daemon.environment
        )
        assert merged.split() == [b"a.txt", b"b.txt", b"c.txt"]


def polls_and_says_so(limit: str, advice: str) -> None:
    with ScratchDaemon() as daemon:

        def see(text: str) -> None:
            daemon.write(LIST, f"- [ ] {text}\n".encode())
            # This route answers from what the watcher has read.
            wait_for(f"the item {text}", lambda: text in str(daemon.call("GET", "/api/deck/tentacles")))

        daemon.kill()
        with none_left(limit):
            daemon.start()
            see("first save")
            see("second save")
            assert advice in warnings(daemon) and "every second" in warnings(daemon), warnings(daemon)
        wait_for("the warning to go", lambda: not warnings(daemon))
        see("third save")


def without_watches_it_polls() -> None:
    polls_and_says_so("max_inotify_watches", "max_user_watches")
    polls_and_says_so("max_inotify_instances", "max_user_instances")


if __name__ == "__main__":
    assert (
        os.path.ismount(tempfile.gettempdir()) and Path("/proc/self/uid_map").read_text().split()[2] == "1"
    ), "run this through scripts/suites/exhaustion"
    for case in (
        edits_on_a_full_disk_change_nothing,
        without_watches_it_polls,
        work_waits_for_a_full_disk,
    ):
        case()
        print("ok", case.__name__, flush=True)

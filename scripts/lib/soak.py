"""Works a daemon for several lives of many rounds, and compares what it holds early and late in each."""

import os
import random
import re
import socket
import sys
from pathlib import Path
from typing import NamedTuple

from scratch_daemon import ScratchDaemon, wait_for

TERMINALS = 50
LIVES = 3
LIST = ".octodeck/tentacles/list/todo.md"
CONFIG = """agent = "talker"
[agents.talker]
command = ["sh", "-c", "while read -r line; do seq 2000; echo \\"heard $line\\"; done", "{prompt}"]
"""


class Held(NamedTuple):
    memory_kib: int
    descriptors: int
    threads: int
    holder_memory_kib: int
    holder_descriptors: int
    processes: int


def status(pid: int, field: str) -> int:
    found = re.search(rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    return int(found[1]) if found else 0


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def processes_of(daemon: ScratchDaemon) -> int:
    """Everything that the daemon started has its home."""
    count = 0
    for environment in Path("/proc").glob("[0-9]*/environ"):
        try:
            count += f"HOME={daemon.environment['HOME']}\0".encode() in environment.read_bytes()
        except OSError:
            continue
    return count


def measure(daemon: ScratchDaemon, programs: list[int]) -> Held:
    assert daemon.process
    pid, holders = daemon.process.pid, [status(program, "PPid") for program in programs]
    return Held(
        *(status(pid, "RssAnon"), descriptors(pid), status(pid, "Threads")),
        *(
            sum(status(holder, "RssAnon") for holder in holders),
            sum(map(descriptors, holders)),
            processes_of(daemon),
        ),
    )


def glance(daemon: ScratchDaemon, path: str) -> None:
    """Opens a socket and leaves without closing it properly, as a sleeping laptop does."""
    with socket.create_connection(("127.0.0.1", daemon.port)) as connection:
        headers = [
            *(
                f"GET {path} HTTP/1.1",
                f"Host: 127.0.0.1:{daemon.port}",
                f"Authorization: Bearer {daemon.token}",
            ),
            *("Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13"),
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
        ]
        connection.sendall("\r\n".join([*headers, "", ""]).encode())
        answer = connection.recv(4096)
        assert answer.startswith(b"HTTP/1.1 101"), answer


def talk(daemon: ScratchDaemon, terminal: str, word: str) -> None:
    route = f"/api/terminals/{terminal}"
    daemon.call("POST", f"{route}/input", {"data": f"{word}\r"})
    glance(daemon, f"{route}/ws")
    wait_for(
        f"{terminal} to answer", lambda: f"heard {word}" in daemon.call("GET", f"{route}/screen")["text"]
    )


def solve_one(daemon: ScratchDaemon, name: str, chance: random.Random) -> None:
    """Solves an item while the list is shuffled and saved by rename."""

    def save(lines: list[str]) -> None:
        chance.shuffle(lines)
        daemon.write(f"{LIST}.new", "".join(lines).encode()).rename(daemon.root / LIST)

    item = f"Write {name} `$ echo {name} > last.txt`"
    lines = [f"- [ ] {item}\n", *(f"- [ ] Standing item {number}\n" for number in range(200))]
    save(lines)
    request = {
        "itemIndex": lines.index(f"- [ ] {item}\n"),
        "agentProvider": "shell",
        "workspaceMode": "worktree",
    }
    run = "/api/runs/" + daemon.call("POST", "/api/deck/tentacles/list/todo/solve", request)["runId"]
    save(lines)
    glance(daemon, "/api/events/ws")
    wait_for("the review", lambda: daemon.call("GET", run)["state"] == "review")
    daemon.call("POST", f"{run}/accept")
    wait_for("the merge", lambda: daemon.call("GET", run)["state"] == "accepted")
    assert re.findall(r"- \[x\] (.*)", (daemon.root / LIST).read_text()) == [item]


def growth(early: Held, late: Held) -> list[str]:
    """The slack covers the allocator, idle pool threads and the last run's cleanup."""
    slack = Held(early.memory_kib // 4 + 2048, 10, 10, early.holder_memory_kib // 20, 10, 3)
    return [
        f"{name} grew from {a} to {b}"
        for name, a, b, more in zip(Held._fields, early, late, slack)
        if b > a + more
    ]


def main(rounds: int) -> int:
    chance, faults = random.Random(1), []
    terminals = [f"talker-{number}" for number in range(TERMINALS)]
    with ScratchDaemon(CONFIG, programs=("seq",)) as daemon:
        for terminal in terminals:
            daemon.call("POST", "/api/terminals", {"terminalId": terminal, "initialPrompt": "talk"})
            # Fills the scrollback, which may grow until then.
            for word in ("one", "two", "three"):
                talk(daemon, terminal, word)

        def programs() -> list[int]:
            found = {
                each["terminalId"]: each.get("processId")
                for each in daemon.call("GET", "/api/terminal-snapshots")
            }
            return [found[terminal] for terminal in terminals]

        started, samples = programs(), []
        print("life round", *Held._fields)
        for life in range(LIVES):
            for turn in range(1, rounds + 1):
                solve_one(daemon, f"{life}-{turn}", chance)
                for terminal in chance.sample(terminals, 5):
                    talk(daemon, terminal, f"{life}-{turn}")
                if turn in (max(1, rounds // 4), rounds):
                    samples.append(measure(daemon, started))
                    print(life, turn, *samples[-1], flush=True)
            faults += growth(samples[-2], samples[-1])
            daemon.kill()
            daemon.start()
            assert programs() == started, "a terminal did not survive the restart"
        faults += growth(samples[1], samples[-1])
    print(*faults or ["Nothing grew."], sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(max(2, int(sys.argv[1]))))

"""Usage: no_subreaper.py OCTODECK   Runs a holder that may not adopt orphans, and fails if one outlives it."""

import ctypes
import json
import platform
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PRCTL = {"x86_64": 157, "aarch64": 167}[platform.machine()]
SET_SECCOMP, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS, FILTER_MODE = 22, 36, 38, 2
LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, FAIL_WITH_EINVAL = 0x7FFF0000, 0x00050016
CALL_NUMBER, FIRST_ARGUMENT = 0, 16


def refuse_subreapers() -> None:
    steps = [
        (LOAD, 0, 0, CALL_NUMBER),
        (JUMP_IF_EQUAL, 0, 3, PRCTL),
        (LOAD, 0, 0, FIRST_ARGUMENT),
        (JUMP_IF_EQUAL, 0, 1, SET_CHILD_SUBREAPER),
        (RETURN, 0, 0, FAIL_WITH_EINVAL),
        (RETURN, 0, 0, ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    prctl(SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    prctl(SET_SECCOMP, FILTER_MODE, struct.pack("HP", len(steps), ctypes.addressof(code)))
    if prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0:
        sys.exit("the filter did not take hold")


def is_running(pid: str) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def main() -> None:
    refuse_subreapers()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        script = "nohup sh -c 'echo $$ > orphan; exec sleep 120' & until test -s orphan; do sleep 0.01; done"
        spec = {"argv": ["sh", "-c", script], "cwd": name, "env": [], "env_remove": [], "cols": 80, "rows": 24}
        subprocess.run([sys.argv[1], "hold", name], input=json.dumps(spec) + "\n", text=True, capture_output=True, check=True)
        deadline = time.monotonic() + 60
        while not (folder / "exit.json").exists():
            if time.monotonic() > deadline:
                sys.exit("the holder recorded no exit")
            time.sleep(0.05)
        if is_running((folder / "orphan").read_text().strip()):
            sys.exit("an orphan has outlived its terminal")
    print("With no subreaper, an orphan ended with its terminal.")


main()

"""A person at a terminal, straight on its holder's socket, which needs no daemon."""

import os
import socket
import struct
import threading
from pathlib import Path

HELLO, WATCH, INPUT = 0, 1, 3


class Viewer:
    def __init__(self, terminal_dir: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        # The path itself is too long for a socket's address.
        folder = os.open(terminal_dir, os.O_RDONLY)
        self.socket.connect(f"/proc/self/fd/{folder}/holder.sock")
        os.close(folder)
        self.output = b""
        self.send(HELLO, b"octodeck\0\x01")
        self.send(WATCH, b"\0")
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def send(self, kind: int, payload: bytes) -> None:
        self.socket.sendall(struct.pack(">BI", kind, len(payload)) + payload)

    def type(self, keys: str) -> None:
        self.send(INPUT, keys.encode())

    def read(self) -> None:
        while chunk := self.socket.recv(65536):
            self.output += chunk

    def close(self) -> None:
        self.socket.shutdown(socket.SHUT_RDWR)
        self.reader.join()
        self.socket.close()

"""A model server on loopback whose every answer is given by the test.

A request of an agent's main loop waits until the test has looked at it and replied, so a test acts at an
exact point of a turn. Requests for summaries and titles are answered at once.
"""

import contextlib
import json
import queue
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from wire import FORMATS, Json, Reply, as_stream

SUMMARY = "SCRIPTED-SUMMARY"
ASKS_FOR_SUMMARY = re.compile(
    "detailed summary of|CONTEXT CHECKPOINT COMPACTION|<state_snapshot>|anchored summary|context summarization",
    re.IGNORECASE,
)
ASKS_FOR_EXTRA = re.compile("SUGGESTION MODE|title generator|single-line task title", re.IGNORECASE)
BLOCK = re.compile("<current_todos>\n.*?</current_todos>", re.DOTALL)


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)


class Request:
    def __init__(self, body: Json) -> None:
        self.body = body
        self.history: list[Json] = body.get("messages") or body.get("input") or body.get("contents") or []
        self.text = "\n".join(strings_in(body))
        self.blocks: list[str] = BLOCK.findall("\n".join(strings_in(self.history)))
        self.replies: queue.Queue[Reply] = queue.Queue()

    def automatic_reply(self) -> Reply | None:
        """Nothing for a request of the main loop."""
        end = "\n".join(strings_in(self.history[-2:]))
        has_tools = self.body.get("tools") or any(part.get("type") == "additional_tools" for part in self.history)
        # The words also stand in the text around a summary that the main loop has just been given.
        if ASKS_FOR_SUMMARY.search(end if has_tools else self.text) and not (has_tools and SUMMARY in end):
            return Reply(f"<summary>{SUMMARY}</summary>")
        return None if has_tools and not ASKS_FOR_EXTRA.search(end) else Reply("A title")


class Model(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.waiting: list[Request] = []
        self.summaries = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def take(self, holding: str = "", lacking: str | None = None) -> Request | None:
        """The oldest main-loop request that no test has taken, of those that hold one text and lack the other."""
        holders = (request for request in self.waiting if holding in request.text)
        request = next((request for request in holders if not lacking or lacking not in request.text), None)
        if request:
            self.waiting.remove(request)
        return request


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = Request(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        path = self.path.partition("?")[0]
        encode = next((encode for end, encode in FORMATS.items() if path.endswith(end)), None)
        if not encode:
            return self.answer(404, "application/json", "{}")
        reply = request.automatic_reply()
        if reply:
            self.server.summaries += SUMMARY in reply.text
        else:
            self.server.waiting.append(request)
            reply = request.replies.get()
        if reply.status != 200:
            error = {"type": "invalid_request_error", "message": reply.text, **(reply.error or {})}
            self.answer(reply.status, "application/json", json.dumps({"type": "error", "error": error}), reply.headers)
        elif path.endswith(":generateContent"):
            self.answer(200, "application/json", json.dumps(encode(reply, request.body)[0]))
        else:
            self.answer(200, "text/event-stream", as_stream(encode(reply, request.body)))

    def answer(self, status: int, content_type: str, text: str, headers: tuple[tuple[str, str], ...] = ()) -> None:
        # The agent hangs up when it is interrupted or killed.
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.send_header("content-length", str(len(text.encode())))
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the tests' output clean."""

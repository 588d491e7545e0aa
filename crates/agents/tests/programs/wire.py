"""One scripted reply in each provider's streaming format."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
OUTPUT_TOKENS = 9


@dataclass(frozen=True)
class Reply:
    """A tool call if `tool` is set, an HTTP error if `status` is, and else a final answer."""

    text: str = "Done."
    tool: str | None = None
    # Text is the input of a free-form tool.
    arguments: Json | str = ""
    # What the provider claims that the request cost. A huge count makes an agent compact.
    input_tokens: int = 100
    status: int = 200
    # Of an HTTP error: its headers, and more fields for the `error` in its body.
    headers: tuple[tuple[str, str], ...] = ()
    error: Json | None = None
    # More tool calls of the same reply.
    parallel: tuple["Reply", ...] = ()

    def parts(self) -> tuple["Reply", ...]:
        return (self, *self.parallel)


def fresh_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"


def anthropic_block(index: int, part: Reply) -> list[Json]:
    if part.tool:
        block: Json = {"type": "tool_use", "id": fresh_id("toolu"), "name": part.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part.text}
    return [
        {"type": "content_block_start", "index": index, "content_block": block},
        {"type": "content_block_delta", "index": index, "delta": delta},
        {"type": "content_block_stop", "index": index},
    ]


def anthropic_messages(reply: Reply, request: Json) -> list[Json]:
    usage = {"input_tokens": reply.input_tokens, "output_tokens": OUTPUT_TOKENS}
    message = {"id": fresh_id("msg"), "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        *(event for index, part in enumerate(reply.parts()) for event in anthropic_block(index, part)),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if reply.tool else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_item(part: Reply) -> Json:
    if part.tool and isinstance(part.arguments, dict):
        namespace, name = part.tool.split(".")
        call = {"type": "function_call", "call_id": fresh_id("call"), "namespace": namespace, "name": name}
        return {**call, "arguments": json.dumps(part.arguments)}
    if part.tool:
        return {"type": "custom_tool_call", "call_id": fresh_id("call"), "name": part.tool, "input": part.arguments}
    content = [{"type": "output_text", "text": part.text}]
    return {"type": "message", "id": fresh_id("msg"), "role": "assistant", "content": content}


def openai_responses(reply: Reply, _request: Json) -> list[Json]:
    response = {"id": fresh_id("resp")}
    usage = {"input_tokens": reply.input_tokens, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = sum(usage.values())
    return [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": openai_item(part)} for part in reply.parts()),
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def openai_call(index: int, part: Reply) -> Json:
    function = {"name": part.tool, "arguments": json.dumps(part.arguments)}
    return {"index": index, "id": fresh_id("call"), "type": "function", "function": function}


def openai_chat(reply: Reply, request: Json) -> list[Json]:
    chunk = {"id": fresh_id("chat"), "object": "chat.completion.chunk", "model": request["model"]}
    delta: Json = {"role": "assistant"}
    if reply.tool:
        delta["tool_calls"] = [openai_call(index, part) for index, part in enumerate(reply.parts())]
    else:
        delta["content"] = reply.text
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.tool else "stop"}
    usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = sum(usage.values())
    return [{**chunk, "choices": [{"index": 0, "delta": delta}]}, {**chunk, "choices": [end], "usage": usage}]


def gemini_part(part: Reply) -> Json:
    return {"functionCall": {"name": part.tool, "args": part.arguments}} if part.tool else {"text": part.text}


def gemini_content(reply: Reply, _request: Json) -> list[Json]:
    usage = {"promptTokenCount": reply.input_tokens, "candidatesTokenCount": OUTPUT_TOKENS}
    usage["totalTokenCount"] = sum(usage.values())
    content = {"role": "model", "parts": [gemini_part(part) for part in reply.parts()]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}]


# By the end of the request's path.
FORMATS: dict[str, Callable[[Reply, Json], list[Json]]] = {
    "/messages": anthropic_messages,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": gemini_content,
    ":generateContent": gemini_content,
}


def as_stream(events: list[Json]) -> str:
    def frame(event: Json) -> str:
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n"

    end = "data: [DONE]\n\n" if "choices" in events[0] else ""
    return "".join(map(frame, events)) + end

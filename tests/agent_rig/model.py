"""A scripted model on loopback that speaks four streaming APIs and logs what it is sent."""

from __future__ import annotations

import json
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A native tool call. String `args` are for free-form tools, which only Responses has."""

    name: str
    args: Json | str


Reply = str | Call


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def messages_events(reply: Reply, model: str) -> Iterator[Json]:
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": new_id("toolu"), "name": reply.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.args)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    usage = {"input_tokens": 10, "output_tokens": 5}
    head = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": model}
    stop = "tool_use" if isinstance(reply, Call) else "end_turn"
    yield {"type": "message_start", "message": {**head, "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def responses_events(reply: Reply, model: str) -> Iterator[Json]:
    item: Json
    if isinstance(reply, str):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    else:
        item = {"call_id": new_id("call"), "name": reply.name}
        if isinstance(reply.args, str):
            item |= {"type": "custom_tool_call", "input": reply.args}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.args)}
    head = {"id": new_id("resp"), "model": model}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    yield {"type": "response.created", "response": head}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {**head, "usage": usage}}


def gemini_events(reply: Reply, model: str) -> Iterator[Json]:
    part: Json = {"text": reply}
    if isinstance(reply, Call):
        part = {"functionCall": {"name": reply.name, "args": reply.args}}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
    }


def chat_events(reply: Reply, model: str) -> Iterator[Json]:
    delta: Json = {"content": reply}
    if isinstance(reply, Call):
        function = {"name": reply.name, "arguments": json.dumps(reply.args)}
        call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        delta = {"tool_calls": [call]}
    head = {"id": new_id("chat"), "object": "chat.completion.chunk", "created": 0, "model": model}
    stop = "tool_calls" if isinstance(reply, Call) else "stop"
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    yield {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage}


APIS: dict[str, Callable[[Reply, str], Iterator[Json]]] = {
    "/messages": messages_events,
    "/responses": responses_events,
    ":streamGenerateContent": gemini_events,
    "/chat/completions": chat_events,
}


def offered_tools(body: Json) -> list[str]:
    """The names of the tools declared in a request, as `namespace.name` inside a namespace."""

    def names(tools: list[Json], prefix: str = "") -> Iterator[str]:
        for tool in tools:
            if "functionDeclarations" in tool:
                yield from names(tool["functionDeclarations"])
            elif tool.get("type") == "namespace":
                yield from names(tool["tools"], f"{tool['name']}.")
            else:
                yield prefix + str(tool.get("function", tool).get("name", tool.get("type")))

    holders = [body, *body.get("input", [])]
    return [name for holder in holders for name in names(holder.get("tools") or [])]


def as_text(result: Any) -> str:
    if isinstance(result, list):
        return "\n".join(as_text(part.get("text", part)) for part in result)
    if isinstance(result, dict) and result.keys() == {"output"}:
        return as_text(result["output"])
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def tool_results(body: Json) -> list[str]:
    """The text of every tool result in a request, oldest first."""
    found: list[Any] = []
    for entry in body.get("messages") or body.get("input") or body.get("contents") or []:
        if entry.get("role") == "tool":
            found.append(entry["content"])
        elif entry.get("type", "").endswith("call_output"):
            found.append(entry["output"])
        elif isinstance(parts := entry.get("content") or entry.get("parts"), list):
            found += [p.get("content", "") for p in parts if p.get("type") == "tool_result"]
            found += [p["functionResponse"]["response"] for p in parts if "functionResponse" in p]
    return [as_text(result) for result in found]


class Model(ThreadingHTTPServer):
    """Answers each request that offers tools with the next reply of the script.

    Requests without tools (titles, summaries) get a fixed text and leave the script alone.
    """

    def __init__(self, replies: list[Reply], log: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies = list(replies)
        self.log = log
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        log.write_text("")

    def answer(self, path: str, body: Json) -> list[Json] | None:
        api = next((api for suffix, api in APIS.items() if path.endswith(suffix)), None)
        tools = offered_tools(body) if api else []
        results = tool_results(body) if api else []
        record = {"path": path, "main": bool(tools), "tools": tools, "results": results}
        with self.lock, self.log.open("a", encoding="utf-8") as log:
            log.write(json.dumps({**record, "body": body}, ensure_ascii=False) + "\n")
            reply = self.replies.pop(0) if tools and self.replies else "(unscripted reply)"
        return list(api(reply, body.get("model", "scripted"))) if api else None


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        events = self.server.answer(path, json.loads(raw or "{}"))
        if events is None:
            self.send_error(404)
            return
        stream = ""
        for event in events:
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        if path.endswith("/chat/completions"):
            stream += "data: [DONE]\n\n"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.end_headers()
        self.wfile.write(stream.encode())

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass

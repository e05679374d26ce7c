"""The scripted model, speaking OpenAI's Chat Completions API. Scripts are the same."""

import contextlib
import json
import uuid
from collections import Counter
from http.server import BaseHTTPRequestHandler

from tests.support.model import ScriptedModel

# The prompt's tokens include the cached ones, and the completion's include the reasoning.
USAGE = {
    "prompt_tokens": 3100,
    "prompt_tokens_details": {"cached_tokens": 3000},
    "completion_tokens": 40,
    "completion_tokens_details": {"reasoning_tokens": 10},
    "total_tokens": 3140,
}
_AS_ON_THE_BOARD = {"input": 100, "output": 40, "cache_read": 3000, "cache_write": 0}


class ChatModel(ScriptedModel):
    """An error's step may have a `code` and `headers`."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Handler

    def billed(self):
        """The tokens of every reply in a conversation, under the board's names."""
        total = Counter(dict.fromkeys(_AS_ON_THE_BOARD, 0))
        for _ in self.replies:
            total.update(_AS_ON_THE_BOARD)
        return dict(total)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        messages = [
            {"role": message["role"], "content": json.dumps(message.get("content"))}
            for message in request["messages"]
        ]
        step = self.server.step_for({"messages": messages, "tools": request.get("tools")})
        if "error" in step:
            content_type = "application/json"
            body = json.dumps({"error": {"message": "Scripted", "code": step.get("code")}})
        else:
            content_type = "text/event-stream"
            chunks = [*map(json.dumps, _chunks(step, request["model"])), "[DONE]"]
            body = "".join(f"data: {chunk}\n\n" for chunk in chunks)
            if not step.get("aside"):
                self.server.replies.append(step)
        with contextlib.suppress(ConnectionError):
            self.send_response(step.get("error", 200))
            for name, value in {"Content-Type": content_type, **step.get("headers", {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())


def _chunks(step, model):
    calls = [
        {
            "index": index,
            "id": f"call_{uuid.uuid4().hex}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for index, (name, arguments) in enumerate(step.get("tools", []))
    ]
    delta = {"role": "assistant", "content": step.get("text")}
    if calls:
        delta["tool_calls"] = calls
    head = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 1, "model": model}
    yield {**head, "choices": [{"index": 0, "delta": delta}]}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
    yield {**head, "choices": [ending], "usage": USAGE}

"""A stand-in for the Messages API that follows a script, so that the real Claude Code can run.

A prompt that holds `[[name]]` selects that script, and each reply since then is one step. A step
is `{"text": …, "tools": [(name, input)], "usage": …, "headers": …}`, or `{"error": status}`, or a
function of the request that returns one. A function may block, to hold the agent at that step.
"""

import contextlib
import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {
    "input_tokens": 100,
    "output_tokens": 40,
    "cache_read_input_tokens": 3000,
    "cache_creation_input_tokens": 200,
}


def use(tool, /, **arguments):
    return {"tools": [(tool, {name: _plain(value) for name, value in arguments.items()})]}


def usage_limit(resets_at):
    """As a subscription's limit arrives. The agent needs `ClaudeCode(subscription=True)`."""
    prefix = "anthropic-ratelimit-unified"
    headers = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
    return {"error": 429, "headers": {f"{prefix}-{k}": str(v) for k, v in headers.items()}}


class Gate:
    """A step that waits until the test opens it."""

    def __init__(self, step=None):
        self._step = step or {"text": "Done."}
        self._reached, self._open = threading.Event(), threading.Event()

    def __call__(self, request):
        self._reached.set()
        self._open.wait(60)
        return self._step

    def wait(self):
        assert self._reached.wait(45), "the agent never reached this step"

    def open(self):
        self._open.set()


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = {}
        # By (script, step): what the model was sent. And every message that it answered with.
        self.requests = {}
        self.replies = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def heard(self, script, step):
        """All the text in the conversation when the model was asked for this step."""
        return json.dumps(self.requests[script, step]["messages"], ensure_ascii=False)

    def step_for(self, request):
        replies = 0
        for message in reversed(request["messages"] if request.get("tools") else []):
            if message["role"] == "assistant":
                replies += 1
                continue
            content = message["content"]
            text = (
                content
                if isinstance(content, str)
                else " ".join(b.get("text", "") for b in content)
            )
            if names := [
                name for name in re.findall(r"\[\[([\w-]+)]]", text) if name in self.scripts
            ]:
                self.requests[names[-1], replies] = request
                step = next(iter(self.scripts[names[-1]][replies:]), {"text": "Done."})
                return step(request) if callable(step) else step
        wants_title = "title" in json.dumps(request.get("output_config", {}))
        return {
            "text": '{"title": "A scripted session"}' if wants_title else "Done.",
            "aside": True,
        }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with contextlib.suppress(ConnectionError):
            if self.path.partition("?")[0] == "/v1/messages":
                self._reply(request, self.server.step_for(request))
            else:
                self._send(200, "application/json", '{"input_tokens": 100}', {})

    def _reply(self, request, step):
        headers = step.get("headers", {})
        if "error" in step:
            kind = "rate_limit_error" if step["error"] == 429 else "api_error"
            error = {"type": "error", "error": {"type": kind, "message": "Scripted"}}
            return self._send(step["error"], "application/json", json.dumps(error), headers)
        message = _message(step, request["model"])
        if not step.get("aside"):
            self.server.replies.append(message)
        if not request.get("stream"):
            return self._send(200, "application/json", json.dumps(message), headers)
        events = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(message))
        return self._send(200, "text/event-stream", "".join(events), headers)

    def _send(self, status, content_type, body, headers):
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


def _plain(value):
    return str(value) if hasattr(value, "__fspath__") else value


def _message(step, model):
    content = [{"type": "text", "text": step["text"]}] if "text" in step else []
    content += [
        {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": arguments}
        for name, arguments in step.get("tools", [])
    ]
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "tool_use" if step.get("tools") else "end_turn",
        "usage": {**USAGE, **step.get("usage", {})},
    }


def _events(message):
    usage = message["usage"]
    opening = {
        **message,
        "content": [],
        "stop_reason": None,
        "usage": {**usage, "output_tokens": 1},
    }
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            partial = json.dumps(block["input"])
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": partial}
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"]}
    yield {
        "type": "message_delta",
        "delta": ending,
        "usage": {"output_tokens": usage["output_tokens"]},
    }
    yield {"type": "message_stop"}

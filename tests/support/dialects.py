"""The scripted model, speaking OpenAI's Responses API and the Gemini API. Scripts are the same."""

import contextlib
import json
import uuid
from http.server import BaseHTTPRequestHandler

from tests.support.model import ScriptedModel


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model = self.server
        # Codex asks for a title with the same prompt and tools, but in a format of its own.
        tools = "format" not in request.get("text", {}) and request.get("tools")
        step = model.step_for({"messages": model.messages(request), "tools": tools})
        if "error" in step:
            content_type = "application/json"
            body = json.dumps({"error": {"code": step["error"], "message": "Scripted"}})
        else:
            content_type = "text/event-stream"
            body = "".join(f"data: {json.dumps(event)}\n\n" for event in model.events(step))
        with contextlib.suppress(ConnectionError):
            self.send_response(step.get("error", 200))
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())


class _Dialect(ScriptedModel):
    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Handler

    def messages(self, request):
        return [
            {"role": "assistant" if self.is_reply(item) else "user", "content": json.dumps(item)}
            for item in request.get(self.conversation, [])
        ]


class ResponsesModel(_Dialect):
    """A step holds a text or one tool, because each comes back as a reply of its own."""

    conversation = "input"

    def is_reply(self, item):
        return item.get("role") == "assistant" or item.get("type", "").endswith("_call")

    def events(self, step):
        if "tools" in step:
            [(name, arguments)] = step["tools"]
            item = {"name": name, "call_id": f"call_{uuid.uuid4().hex}"}
            if name == "apply_patch":
                item.update(type="custom_tool_call", input=arguments["patch"])
            else:
                item.update(type="function_call", arguments=json.dumps(arguments))
        else:
            content = [{"type": "output_text", "text": step["text"]}]
            item = {"type": "message", "role": "assistant", "content": content}
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        yield {"type": "response.created", "response": response}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": response}


class GeminiModel(_Dialect):
    conversation = "contents"

    def is_reply(self, item):
        return item.get("role") == "model"

    def events(self, step):
        parts = [{"text": step["text"]}] if "text" in step else []
        parts += [{"functionCall": {"name": n, "args": a}} for n, a in step.get("tools", [])]
        content = {"role": "model", "parts": parts}
        yield {"candidates": [{"content": content, "finishReason": "STOP"}]}

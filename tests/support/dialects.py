"""The scripted model, speaking OpenAI's Responses API and the Gemini API. Scripts are the same."""

import contextlib
import json
import re
import uuid
from http.server import BaseHTTPRequestHandler

from tests.support.model import ScriptedModel, use

# What each reply costs, as a row counts it. Both APIs count cached tokens as input too.
COST = {"input": 1000, "output": 50, "cache_read": 2000, "cache_write": 0}
_PROMPT = COST["input"] + COST["cache_read"]
_THOUGHTS = 10
# Gemini asks for a whole reply at once when it compresses its history.
_SUMMARY = "<state_snapshot>Scripted</state_snapshot>"


def cost_of(replies):
    return {name: count * replies for name, count in COST.items()}


def plan_limit(resets_at):
    """As the limit of a ChatGPT plan arrives."""
    window = {"used-percent": 100, "window-minutes": 300, "reset-at": resets_at}
    return {
        "error": 429,
        "details": {"code": None, "type": "usage_limit_reached", "resets_at": resets_at},
        "headers": {f"x-codex-primary-{name}": str(value) for name, value in window.items()},
    }


def daily_quota():
    """As the Gemini API says that a day's requests are used up."""
    failure = {
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
    }
    return {"error": 429, "details": {"status": "RESOURCE_EXHAUSTED", "details": [failure]}}


def wait_for_subagent(request):
    """The step in which Codex waits for the subagent that it has just started."""
    agent_ids = re.findall(r"agent_id\W+([0-9a-f-]{36})", json.dumps(request["messages"]))
    return use("multi_agent_v1.wait_agent", targets=agent_ids[-1:])


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model = self.server
        # Codex asks for a title with the same prompt and tools, but in a format of its own.
        tools = "format" not in request.get("text", {}) and request.get("tools")
        step = model.step_for({"messages": model.messages(request), "tools": tools})
        if "title" in json.dumps(request.get("text", {})):
            step = {**step, "text": '{"title": "A scripted session"}'}
        if "error" in step:
            content_type = "application/json"
            error = {"code": step["error"], "message": "Scripted", **step.get("details", {})}
            body = json.dumps({"error": error})
        elif self.path.endswith(":generateContent"):
            content_type = "application/json"
            body = json.dumps(next(model.events({"text": _SUMMARY})))
        else:
            if not step.get("aside"):
                model.replies.append(step)
            content_type = "text/event-stream"
            body = "".join(f"data: {json.dumps(event)}\n\n" for event in model.events(step))
        with contextlib.suppress(ConnectionError):
            self.send_response(step.get("error", 200))
            self.send_header("Content-Type", content_type)
            for name, value in step.get("headers", {}).items():
                self.send_header(name, value)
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
            namespace, _, name = name.rpartition(".")
            item = {"name": name, "call_id": f"call_{uuid.uuid4().hex}"}
            if namespace:
                item["namespace"] = namespace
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
        usage = {
            "input_tokens": _PROMPT,
            "input_tokens_details": {"cached_tokens": COST["cache_read"]},
            "output_tokens": COST["output"],
            "output_tokens_details": {"reasoning_tokens": _THOUGHTS},
            "total_tokens": _PROMPT + COST["output"],
        }
        yield {"type": "response.completed", "response": {**response, "usage": usage}}


class GeminiModel(_Dialect):
    conversation = "contents"

    def is_reply(self, item):
        return item.get("role") == "model"

    def events(self, step):
        parts = [{"text": step["text"]}] if "text" in step else []
        parts += [{"functionCall": {"name": n, "args": a}} for n, a in step.get("tools", [])]
        content = {"role": "model", "parts": parts}
        usage = {
            "promptTokenCount": _PROMPT,
            "cachedContentTokenCount": COST["cache_read"],
            "candidatesTokenCount": COST["output"] - _THOUGHTS,
            "thoughtsTokenCount": _THOUGHTS,
            "totalTokenCount": _PROMPT + COST["output"],
        }
        yield {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}

"""Transcripts in the form that Claude Code writes, key order included."""

import json
import uuid
from datetime import UTC, datetime
from pathlib import Path

from tests.support.model import USAGE
from tests.support.waiting import Clock

RECORDINGS = Path(__file__).parents[1] / "recordings/transcripts"


def encoded(record):
    return json.dumps(record, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"


class Writer:
    """Appends to one agent's file. Each record comes a second after the last."""

    def __init__(self, path, cwd="/work/api", clock=None, agent_id=None):
        self.path, self.cwd, self.agent_id = path, cwd, agent_id
        self.clock = clock or Clock(1_700_000_000.0)
        self.session_id = path.parents[1].name if agent_id else path.stem
        path.parent.mkdir(parents=True, exist_ok=True)

    def append(self, data):
        with self.path.open("ab") as file:
            file.write(data)

    def line(self, head, **tail):
        self.clock.advance(1)
        moment = datetime.fromtimestamp(self.clock.now, UTC).isoformat(timespec="milliseconds")
        return encoded(
            {
                "parentUuid": str(uuid.uuid4()),
                "isSidechain": bool(self.agent_id),
                **({"agentId": self.agent_id} if self.agent_id else {}),
                **head,
                "uuid": str(uuid.uuid4()),
                "timestamp": moment.replace("+00:00", "Z"),
                **tail,
                "userType": "external",
                "cwd": str(self.cwd),
                "sessionId": self.session_id,
                "version": "2.1.358",
                "gitBranch": "main",
            }
        )

    def user_line(self, content, **fields):
        return self.line(
            {"type": "user", "message": {"role": "user", "content": content}}, **fields
        )

    def reply_line(self, block, stop="tool_use", message_id=None, output=40, **fields):
        message = {
            "id": message_id or f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": "a-model",
            "content": [block],
            "stop_reason": stop,
            "usage": {**USAGE, "output_tokens": output, "service_tier": "standard"},
        }
        return self.line({"message": message, "type": "assistant"}, **fields)

    def prompt(self, content, **fields):
        self.append(self.user_line(content, **fields))

    def say(self, text, stop="end_turn", **fields):
        self.append(self.reply_line({"type": "text", "text": text}, stop, **fields))

    def call(self, name, **arguments):
        call = f"toolu_{uuid.uuid4().hex}"
        self.append(
            self.reply_line({"type": "tool_use", "id": call, "name": name, "input": arguments})
        )
        return call

    def result(self, call, content="ok", failed=False, **fields):
        block = {"tool_use_id": call, "type": "tool_result", "content": content, "is_error": failed}
        self.prompt([block], **fields)

    def tool(self, name, output="ok", failed=False, **arguments):
        self.result(self.call(name, **arguments), output, failed)

    def refusal(self, text, **fields):
        """A 429, which the user saw explained as `text`."""
        self.say(text, "stop_sequence", isApiErrorMessage=True, error="rate_limit", **fields)

    def title(self, text):
        self.append(encoded({"type": "ai-title", "aiTitle": text}))

    def subagent(self, agent_id, call, description, **meta):
        folder = self.path.parent if self.agent_id else self.path.with_suffix("") / "subagents"
        writer = Writer(folder / f"agent-{agent_id}.jsonl", self.cwd, self.clock, agent_id)
        meta = {"agentType": "Explore", "description": description, "toolUseId": call, **meta}
        writer.path.with_suffix(".meta.json").write_text(json.dumps(meta))
        writer.prompt("Go")
        return writer


def writer_for(machine, session_id, cwd):
    projects = Path(machine.env["CLAUDE_CONFIG_DIR"], "projects")
    return Writer(projects / "-api" / f"{session_id}.jsonl", cwd)


def tokens_of(messages, output=None):
    """Of that many messages with the usual usage."""
    counts = {"input": 100, "output": 40, "cache_read": 3000, "cache_write": 200}
    totals = {name: count * messages for name, count in counts.items()}
    return {**totals, "output": output or totals["output"]}


def timeline_of(user, session_id):
    """Empty while there is none."""
    response = user.request("GET", f"/sessions/{session_id}/timeline?limit=5000")
    return response.json() if response.is_success else {"events": [], "agents": []}

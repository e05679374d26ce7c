"""How a headless agent's run ended, from its `stream-json` output."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterable, Iterator

from standup_client.redact import mask, safe_line
from standup_client.runner import excerpts
from standup_client.runner.protocol import Result
from standup_client.shapes import Fields

MAX_TRANSCRIPT = 100_000
MAX_DENIED = 20
REST = 300.0
# For what only a person can mend, who is notified of each try.
LONG_REST = 3600.0

_REMEDIES = {
    "authentication_failed": 'Run "claude" and sign in, or set ANTHROPIC_API_KEY in runner.env',
    "billing_error": "See to the account's billing",
    "model_not_found": "Name another model in RUNNER_AGENT",
}


class Ending:
    """An exit status alone misleads: denied tools, Ctrl-C and a missing answer all exit 0."""

    def __init__(self, lines: Iterable[bytes], fault: str) -> None:
        self._fault = fault
        self._last = Fields(None)
        self._error = self._stray = ""
        self._resets_at = 0.0
        self._story: deque[str] = deque(maxlen=1000)
        self._denied: dict[str, None] = {}
        self.answer = Fields(None)
        for line in lines:
            self._read(line)

    @property
    def transcript(self) -> str:
        return excerpts.tail("\n".join(self._story), MAX_TRANSCRIPT)

    @property
    def denied(self) -> tuple[str, ...]:
        return tuple(self._denied)[:MAX_DENIED]

    @property
    def found_no_session(self) -> bool:
        return any("No conversation found" in error for error in self._last.texts("errors"))

    def setback(self) -> Result | None:
        """None if it exited cleanly, with an answer."""
        now, last = time.time(), self._last
        if not (self._fault or last.flag("is_error")):
            return None if self.answer else Result("failed", "the agent ended without an answer")
        cause = safe_line(" ".join(last.texts("errors")) or last.text("result") or self._stray, 500)
        if self._error == "rate_limit":
            until = self._resets_at if self._resets_at > now else now + REST
            when = time.strftime("%a %H:%M %Z", time.localtime(until))
            return Result("paused", f"Usage limit, until {when}", rest_until=until)
        if self._error == "server_error":
            return Result("paused", f"The model is away ({cause})", rest_until=now + REST)
        if self._error in _REMEDIES:
            text = f"{_REMEDIES[self._error]} ({cause})"
            return Result("waiting", text, rest_until=now + LONG_REST)
        return Result("failed", f"the agent {self._fault or 'gave up'}{cause and ': '}{cause}")

    def _read(self, line: bytes) -> None:
        record = Fields.parse(line)
        kind = record.text("type")
        if kind == "result":
            # A run has one for each turn, and a late subagent's brings no answer.
            self._last, self.answer = record, record.child("structured_output") or self.answer
            denials = record.children("permission_denials")
            self._denied.update(
                (_call(each.text("tool_name"), each.child("tool_input")), None) for each in denials
            )
        elif kind == "rate_limit_event":
            limit = record.child("rate_limit_info")
            self._resets_at = limit.number("resetsAt") if limit.text("status") == "rejected" else 0
        elif kind in ("assistant", "user"):
            if kind == "assistant" and not record.text("parent_tool_use_id"):
                self._error = record.text("error")
            self._story.extend(_tell(record.child("message")))
        elif not record and line.strip():
            self._stray = line[:2000].decode(errors="replace")


def _tell(message: Fields) -> Iterator[str]:
    """Of what tools print, only their errors: the rest is mostly the user's files."""
    for block in message.children("content"):
        if block.text("type") == "text":
            yield mask(block.text("text")[:5000])[:4000]
        elif block.text("type") == "tool_use":
            yield f"> {_call(block.text('name'), block.child('input'))}"
        elif block.flag("is_error"):
            yield f"! {safe_line(block.text('content'), 300)}"


def _call(tool: str, arguments: Fields) -> str:
    subject = next(filter(None, map(arguments.text, ("command", "file_path", "url"))), "")
    return f"{safe_line(tool, 100)}({safe_line(subject, 200)})" if subject else safe_line(tool, 100)
